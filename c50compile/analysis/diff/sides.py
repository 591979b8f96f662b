"""Two models over one set of inputs, though each has its own columns, levels and classes."""

import math
from functools import cached_property

from c50compile.ir.conditions import In
from c50compile.ir.model import Definition
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Kind, Level, Row, Schema, Target, level_text
from c50compile.ir.values import MISSING, NOTHING, ValueSet, union, up_to, values_of
from c50compile.language.spelling import quoted
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs, Plan
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.support.errors import C50Error

Answer = str | float  # A class as it is spelled, or for regression the number.

_NUMERIC = {Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER}
ROUNDING = 1e-12  # Means and blends of the same numbers can be summed in another order.


def is_same(old: Answer, new: Answer) -> bool:
    if isinstance(old, str) or isinstance(new, str):
        return old == new
    return math.isclose(old, new, rel_tol=ROUNDING)


def joint_schema(old: Schema, new: Schema) -> Schema:
    """The rows that both models can be given."""
    if old.target.is_regression != new.target.is_regression:
        raise C50Error("one model predicts classes and the other a number; give two models of one target")
    inputs = {input.name: input for input in old.inputs}
    for input in new.inputs:
        inputs[input.name] = _joint_input(inputs.get(input.name, input), input)
    return Schema(Target(old.target.name), tuple(inputs.values()))


def _joint_input(old: Input, new: Input) -> Input:
    if old == new:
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

    def __init__(self, model: Definition, joint: Schema) -> None:
        self.model, self.joint = model, joint
        self.positions = [joint.positions[input.name] for input in model.schema.inputs]
        self.labels = tuple(map(level_text, model.schema.target.classes))
        self._reference = Reference(model)
        # Where the levels differ: the model's own code for each joint one.
        self.recoded: dict[int, list[int]] = {}
        self._as_joint: dict[int, dict[int, Level]] = {}  # And the joint level for each of its own codes.
        for at, own in enumerate(model.schema.inputs):
            levels = joint[own.name].levels
            if own.levels != levels:
                codes = {level_text(level): code for code, level in enumerate(own.levels)}
                unseen = len(own.levels)
                self.recoded[at] = [*(codes.get(level_text(level), unseen) for level in levels), unseen]
                self._as_joint[at] = dict(zip(self.recoded[at], levels, strict=False))

    @cached_property
    def plan(self) -> Plan:
        return lower(self.model, Outputs(reason=available_outputs(self.model).reason))

    def answer(self, answer: float) -> Answer:
        return self.labels[int(answer)] if self.labels else float(answer)

    def decide(self, row: Row) -> tuple[Answer, str]:
        """The answer and its reason."""
        values = [row[position] for position in self.positions]
        for at, codes in self.recoded.items():
            if values[at] is not None:
                joint_code = self.joint.inputs[self.positions[at]].encode(values[at])
                values[at] = self.model.schema.inputs[at].decode(codes[int(joint_code)])
        decision = self._reference.predict(tuple(values))
        return self.answer(decision.answer), decision.reason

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
