"""Two models over one set of inputs, though each has its own columns, levels and classes."""

from collections.abc import Hashable, Sequence
from functools import cached_property

from c50compile.analysis.diff.aspects import Answer, RowResult
from c50compile.ir.conditions import In
from c50compile.ir.formulas import operands
from c50compile.ir.model import Definition
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import Input, Kind, Level, Row, Schema, Target, level_text
from c50compile.ir.values import MISSING, NOTHING, ValueSet, union, up_to, values_of
from c50compile.language.spelling import quoted
from c50compile.plan.bands import Bands
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.lower_decision import banded
from c50compile.plan.plan import Plan
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.regions.derived import inlined
from c50compile.support.errors import C50Error

_NUMERIC = {Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER}


def sides_of(old: Definition, new: Definition) -> tuple["Side", "Side"]:
    """Over the rows that both can be given. Given inputs are matched by name, and derived ones by formula."""
    schemas = old.schema, new.schema
    if old.schema.target.is_regression != new.schema.target.is_regression:
        raise C50Error("one model predicts classes and the other a number; give two models of one target")
    keys = [[_identity(schema, input) for input in schema.inputs] for schema in schemas]
    inputs: dict[Hashable, Input] = {}
    for input in (*old.schema.given, *new.schema.given):
        inputs[input.name] = _joint_input(inputs.get(input.name, input), input)
    for which, own, other in (("old", 0, 1), ("new", 1, 0)):
        for key, input in zip(keys[own], schemas[own].inputs, strict=True):
            if key not in inputs:
                name, twin = input.name, schemas[other].positions.get(input.name)
                is_taken = twin is not None and keys[other][twin] != key
                while is_taken or any(name == each.name for each in inputs.values()):
                    name, is_taken = f"{name} ({which})", False
                inputs[key] = Input(name, Kind.NUMBER, formula=inlined(schemas[own], input.name))
    labels = dict.fromkeys(level_text(label) for schema in schemas for label in schema.target.classes)
    joint = Schema(Target(old.schema.target.name, tuple(labels)), tuple(inputs.values()))
    positions = {key: position for position, key in enumerate(inputs)}
    old_positions, new_positions = ([positions[key] for key in own] for own in keys)
    return Side(old, joint, old_positions), Side(new, joint, new_positions)


def _identity(schema: Schema, input: Input) -> Hashable:
    if input.formula is None:
        return input.name
    formula = inlined(schema, input.formula)
    return formula, tuple(schema[name].kind is Kind.FLOAT32 for name in operands(formula))


def _joint_input(old: Input, new: Input) -> Input:
    if (old.kind, old.levels) == (new.kind, new.levels):
        return old
    if old.kind.has_levels and new.kind.has_levels:
        levels: tuple[Level, ...] = old.levels + new.levels
        if len({type(level) for level in levels}) > 1:
            levels = tuple(map(level_text, levels))
        return Input(old.name, Kind.CATEGORY, tuple(dict.fromkeys(levels)))
    if {old.kind, new.kind} <= _NUMERIC:
        return Input(old.name, Kind.INTEGER if Kind.INTEGER in (old.kind, new.kind) else Kind.NUMBER)
    raise C50Error(
        f"the input {quoted(old.name)} has the type {old.kind} in one model and {new.kind} in the other, "
        "so no row fits both; give it one type"
    )


class Side:
    """One of the models, taking joint rows and giving joint sets."""

    def __init__(self, model: Definition, joint: Schema, positions: Sequence[int]) -> None:
        self.model, self.joint, self.positions = model, joint, positions
        self.labels = tuple(map(level_text, model.schema.target.classes))
        in_joint = {level_text(label): at for at, label in enumerate(joint.target.classes)}
        self.class_positions = [in_joint[label] for label in self.labels]
        self._references = {False: Reference(model), True: Reference(model.underived)}
        # Where the levels differ: the model's own code for each joint one.
        self.recoded: dict[int, list[int]] = {}
        self._as_joint: dict[int, dict[int, Level]] = {}  # And the joint level for each of its own codes.
        for at, own in enumerate(model.schema.inputs):
            levels = joint.inputs[positions[at]].levels
            if own.levels != levels:
                codes = {level_text(level): code for code, level in enumerate(own.levels)}
                unseen = len(own.levels)
                self.recoded[at] = [*(codes.get(level_text(level), unseen) for level in levels), unseen]
                self._as_joint[at] = dict(zip(self.recoded[at], levels, strict=False))

    @cached_property
    def plan(self) -> Plan:
        return lower(self.model, available_outputs(self.model))

    @cached_property
    def bands(self) -> tuple[Bands, ...]:
        return () if self.model.decide is None else banded(self.model)[1]

    @property
    def event(self) -> str | None:
        return None if self.model.event_class is None else self.labels[self.model.event_class]

    def answer(self, answer: float) -> Answer:
        return self.labels[int(answer)] if self.labels else float(answer)

    def levels(self, prediction: Prediction) -> tuple[int, ...]:
        score = prediction.answer if prediction.points is None else prediction.points
        return tuple(
            b.level(score if b.label is None else prediction.probabilities[b.label]) for b in self.bands
        )

    def fixed(self, outcome: Outcome) -> RowResult:
        """Its decision is still to be made."""
        said = self.answer(outcome.answer), outcome.reason or ""
        return RowResult(*said, self._in_joint_order(outcome.probabilities or ()), None, outcome.bands, *said)

    def _in_joint_order(self, probabilities: Sequence[float]) -> tuple[float, ...]:
        joint = [0.0] * len(self.joint.target.classes)
        for position, probability in zip(self.class_positions, probabilities, strict=True):
            joint[position] = probability
        return tuple(joint)

    def result(self, row: Row, *, as_given: bool = False) -> RowResult:
        """With `as_given`, the row's derived inputs are taken on trust."""
        values = [row[position] for position in self.positions]
        for at, codes in self.recoded.items():
            if values[at] is not None:
                joint_code = self.joint.inputs[self.positions[at]].encode(values[at])
                values[at] = self.model.schema.inputs[at].decode(codes[int(joint_code)])
        reference, own = self._references[as_given], tuple(values)
        prediction = reference.predict(own)
        said, decision = (
            (self.answer(prediction.answer), prediction.reason),
            reference.decision(own, prediction),
        )
        outcome, why = (decision.outcome, decision.reason) if decision else said
        probabilities, levels = self._in_joint_order(prediction.probabilities), self.levels(prediction)
        return RowResult(*said, probabilities, prediction.points, levels, outcome, why)

    def lifted(self, at: int, values: ValueSet) -> ValueSet:
        """A set of the model's input at this position, in joint codes."""
        input, missing = self.joint.inputs[self.positions[at]], MISSING if values.has_missing else NOTHING
        if at in self.recoded:
            return self._recoded(at, values)
        if input.kind is Kind.INTEGER and self.model.schema.inputs[at].kind is not Kind.INTEGER:
            spans = values.spans()
            return missing | union(
                up_to(input, high) - (NOTHING if low is None else up_to(input, low)) for low, high in spans
            )
        return values

    def _recoded(self, at: int, values: ValueSet) -> ValueSet:
        own, input = self.model.schema.inputs[at], self.joint.inputs[self.positions[at]]
        if values.has(len(own.levels)):  # As in `x != a`, the few that are left out are quicker to list.
            return ~self._recoded(at, ~values)
        levels = [self._as_joint[at][code] for code in values.codes(own)]
        return values_of(In(input.name, tuple(levels)), input).with_missing(values.has_missing)

    def lifted_predicate(self, predicate: AllOf) -> AllOf | None:
        parts: list[Check | AnyOf] = []
        for part in predicate.parts:
            if isinstance(part, AnyOf):
                parts.append(AnyOf(tuple(filter(None, map(self.lifted_predicate, part.parts)))))
            elif values := self.lifted(part.input, part.values):
                parts.append(Check(self.positions[part.input], values))
            else:
                return None
        return AllOf(tuple(parts))
