"""Writing what every PMML model has: its fields, its outputs and its predicates."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from c50compile.exchange.markup import XmlWriter
from c50compile.exchange.naming import unused_name
from c50compile.exchange.pmml.vocabulary import EXTENDER, ORDERS, may_divide_by_zero, spelled
from c50compile.ir.arithmetic import score_cut
from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.formulas import Formula, Operation, operands
from c50compile.ir.model import Committee, Definition, score_inputs
from c50compile.ir.schema import Input, Kind, Level, Value, level_text
from c50compile.ir.trees import Leaf
from c50compile.ir.values import values_of
from c50compile.ir.wording import condition_for

_OPERATORS = {"=": "equal", "!=": "notEqual", **{sign: name for name, sign in ORDERS.items()}}
_DATA_TYPES = {Kind.FLOAT32: "float", Kind.BOOLEAN: "boolean", Kind.DATE: "date", Kind.TIMESTAMP: "dateTime"}

# A field's name, a number, the attributes of a NormDiscrete, or a function's name and its operands.
Expression = str | float | dict[str, str] | tuple[Any, ...]
Output = dict[str, Any]  # An OutputField's attributes, and under "source" any Expression that it gives.


def number_output(name: str, **attributes: str) -> Output:
    return {"name": name, "optype": "continuous", "dataType": "double", **attributes}


def label_output(name: str, data_type: str, feature: str, **attributes: str) -> Output:
    return {"name": name, "optype": "categorical", "dataType": data_type, "feature": feature, **attributes}


def data_type_of(levels: Sequence[Level]) -> str:
    """Engines hold an integer in 32 bits, and a double holds every integer of ours."""
    if not levels or isinstance(levels[0], str):
        return "string"
    if isinstance(levels[0], bool):
        return "boolean"
    return "integer" if all(-(2**31) <= int(level) < 2**31 for level in levels) else "double"


def has_votes(model: Definition) -> bool:
    return isinstance(model.last, Committee) and model.last.mode == "vote"


class Document(XmlWriter):
    def __init__(self, model: Definition, output_prefix: str = "") -> None:
        super().__init__()
        self.model, self.schema, self.classes = model, model.schema, model.schema.target.classes
        self.output_prefix = output_prefix  # For the score's outputs, where later steps follow it.
        self.unseen_as_missing: set[str] = set()  # Inputs whose new categories are blended.
        self._taken = {model.schema.target.name, *model.schema.positions}
        self._names: dict[str, str] = {}
        names = [*map(self.probability_name, range(len(self.classes))), self.output_name("score")]
        self._scores = {
            input.name: name for input, name in zip(score_inputs(self.schema), names, strict=True)
        }

    def name(self, wanted: str) -> str:
        """For a field of our own, apart from the user's."""
        if wanted not in self._names:
            self._names[wanted] = unused_name(wanted, self._taken)
            self._taken.add(self._names[wanted])
        return self._names[wanted]

    def output_name(self, wanted: str) -> str:
        return self.name(self.output_prefix + wanted)

    def probability_name(self, label: int) -> str:
        return self.output_name(f"probability({level_text(self.classes[label])})")

    def hint(self, name: str, value: str = "true") -> None:
        self.leaf("Extension", extender=EXTENDER, name=name, value=value)

    def dictionaries(self) -> None:
        target, decide = self.schema.target, self.model.decide
        with self.element("DataDictionary"):
            for input in self.schema.given:
                self._data_field(input)
            self._target_field(target.name)
            if decide is not None:
                self._data_field(Input(self.name("decision"), Kind.CATEGORY, decide.outcomes))

    @property
    def class_type(self) -> str:
        """JPMML finds a probability by its class in a nested model only if the class is text."""
        own = data_type_of(self.classes)
        is_nested = self.output_prefix or (self.model.stages and not isinstance(self.model.last, Leaf))
        return "string" if is_nested or has_votes(self.model) or own == "double" else own

    def _target_field(self, name: str) -> None:
        if not self.classes:
            self._data_field(Input(name, Kind.NUMBER))
            return
        with self.element("DataField", name=name, optype="categorical", dataType=self.class_type):
            if data_type_of(self.classes) != self.class_type:
                self.hint("type", data_type_of(self.classes))
            for label in self.classes:
                self.leaf("Value", value=spelled(label))

    def _data_field(self, input: Input) -> None:
        optype = "categorical" if input.kind.is_discrete else "continuous"
        if input.kind in (Kind.ORDERED, Kind.DATE, Kind.TIMESTAMP):
            optype = "ordinal"
        data_type = (
            data_type_of(input.levels) if input.kind.has_levels else _DATA_TYPES.get(input.kind, "double")
        )
        if not (input.levels or input.kind is Kind.INTEGER or input.factor_code or input.factor_wording):
            self.leaf("DataField", name=input.name, optype=optype, dataType=data_type)
            return
        with self.element("DataField", name=input.name, optype=optype, dataType=data_type):
            if input.kind is Kind.INTEGER:
                self.hint("type", "integer")
            self._factor_hints(input)
            for level in input.levels:
                self.leaf("Value", value=spelled(level))

    def _derived_fields(self) -> None:
        used = {name for input in self.schema.derived if input.formula for name in operands(input.formula)}
        number = {"optype": "continuous", "dataType": "double"}
        with self.element("LocalTransformations"):
            for input in self.schema.inputs:
                if input.kind is Kind.FLOAT32 and input.name in used:
                    with self.element("DerivedField", name=self.name(f"double({input.name})"), **number):
                        self.leaf("FieldRef", field=input.name)
                elif input.formula is not None:
                    with self.element("DerivedField", name=input.name, **number):
                        self.hint("input")
                        self._factor_hints(input)
                        self._formula(input.formula)

    def _apply(self, function: str, left: Formula, right: Formula, **attributes: str) -> None:
        with self.element("Apply", function=function, invalidValueTreatment="asMissing", **attributes):
            self._formula(left)
            self._formula(right)

    def _formula(self, formula: Formula) -> None:
        if isinstance(formula, Operation) and may_divide_by_zero(formula):
            with self.element("Apply", function="if"):  # With no second choice, it gives a missing value.
                self._apply("notEqual", formula.right, 0.0, mapMissingTo="false")
                self._apply("/", formula.left, formula.right)
        elif isinstance(formula, Operation):
            self._apply(formula.sign, formula.left, formula.right)
        elif isinstance(formula, str):
            is_single = self.schema[formula].kind is Kind.FLOAT32
            self.leaf("FieldRef", field=self.name(f"double({formula})") if is_single else formula)
        else:
            self.leaf("Constant", spelled(float(formula)), dataType="double")

    @contextmanager
    def model_element(
        self,
        tag: str,
        uses: Sequence[str],
        targets: Sequence[str] = (),
        outputs: Sequence[Output] = (),
        *,
        is_number: bool,
        hints: dict[str, str] | None = None,
        start: float = 0.0,
        **attributes: str | None,
    ) -> Iterator[None]:
        """`uses` are the fields that it tests. The outermost model takes every input."""
        is_outermost = self.depth == 1
        if is_outermost:
            uses = [input.name for input in self.schema.given]
            if self.model.event is not None:
                hints = {**(hints or {}), "event": str(self.model.event)}
        with self.element(tag, functionName="regression" if is_number else "classification", **attributes):
            for name, value in (hints or {}).items():
                self.hint(name, value)
            with self.element("MiningSchema"):
                for name in targets:
                    self.leaf("MiningField", name=name, usageType="target")
                # The schema asks for at least one field.
                for name in uses or ([] if targets else [self.schema.inputs[0].name]):
                    way = "asMissing" if name in self.unseen_as_missing else "asIs"
                    has_levels = name in self.schema.positions and self.schema[name].kind.has_levels
                    self.leaf("MiningField", name=name, invalidValueTreatment=way if has_levels else None)
            if outputs:
                with self.element("Output"):
                    for output in outputs:
                        self._output(output)
            if start:
                with self.element("Targets"):
                    self.leaf("Target", field=targets[0] if targets else None, rescaleConstant=spelled(start))
            if is_outermost and self.schema.derived:
                self._derived_fields()
            yield

    def _output(self, output: Output) -> None:
        if "source" not in output:
            self.leaf("OutputField", **output)
            return
        kept = {name: output.get(name) for name in ("name", "optype", "dataType", "isFinalResult")}
        with self.element("OutputField", **kept, feature="transformedValue"):
            self._expression(output["source"])

    def _expression(self, expression: Expression) -> None:
        match expression:
            case str():
                self.leaf("FieldRef", field=expression)
            case dict():
                self.leaf("NormDiscrete", **expression)
            case (function, *parts):
                with self.element("Apply", function=function):
                    for part in parts:
                        self._expression(part)
            case float() | int():
                self._formula(float(expression))

    def _factor_hints(self, input: Input) -> None:
        for name, text in (("code", input.factor_code), ("wording", input.factor_wording)):
            if text is not None:
                self.hint(name, text)

    @contextmanager
    def segment(self, condition: Condition | None = None, **attributes: str | None) -> Iterator[None]:
        with self.element("Segment", **attributes):
            self.predicate(condition or And(()))
            yield

    def field_name(self, name: str) -> str:
        return self._scores.get(name, name)

    def predicate(self, condition: Condition) -> None:
        """It is true where the condition holds. Elsewhere it is false, or for a missing value unknown."""
        match condition:
            case And(()) | Or(()):
                self.leaf("True" if isinstance(condition, And) else "False")
            case And((only,)) | Or((only,)):
                self.predicate(only)
            case And(parts) | Or(parts):
                with self.element(
                    "CompoundPredicate", booleanOperator="and" if isinstance(condition, And) else "or"
                ):
                    for part in parts:
                        self.predicate(part)
            case IsMissing(name, negated):
                self.leaf("SimplePredicate", field=name, operator="isNotMissing" if negated else "isMissing")
            case In(name, values, negated):
                self._among(name, values, negated=negated)
            case Between(name, low, high, includes_low, includes_high):
                above = Compare(name, ">=" if includes_low else ">", low)
                self.predicate(And((above, Compare(name, "<=" if includes_high else "<", high))))
            case Compare(name, sign, float(constant) | int(constant)) if name in self._scores:
                cut = score_cut(constant, belongs_below=sign in ("<=", ">"))
                operator = _OPERATORS["<=" if sign[0] == "<" else ">"]
                self.leaf("SimplePredicate", field=self._scores[name], operator=operator, value=spelled(cut))
            case Compare(name, sign, _) if sign[0] in "<>" and self.schema[name].kind.has_levels:
                # A new category has no place in the order, so the levels are listed.
                self.predicate(condition_for(values_of(condition, self.schema[name]), self.schema[name]))
            case Compare(name, sign, value):
                self.leaf("SimplePredicate", field=name, operator=_OPERATORS[sign], value=spelled(value))

    def _among(self, name: str, values: Sequence[Value], *, negated: bool) -> None:
        input, texts = self.schema[name], list(map(spelled, values))
        # An array has no dates, and no sure way to quote a backslash or to keep unusual white space.
        if not input.kind.has_levels or any("\\" in text or not text.isprintable() for text in texts):
            tests = tuple(Compare(name, "!=" if negated else "=", value) for value in values)
            self.predicate(And(tests) if negated else Or(tests))
            return
        if input.is_text:
            texts = ['"' + text.replace('"', '\\"') + '"' for text in texts]
        item_type = {"string": "string", "integer": "int", "double": "real"}[data_type_of(input.levels)]
        with self.element("SimpleSetPredicate", field=name, booleanOperator="isNotIn" if negated else "isIn"):
            self.leaf("Array", " ".join(texts), n=str(len(texts)), type=item_type)

    def distribution(
        self, counts: Sequence[float] | None, shares: Sequence[float] = (), *, as_confidence: bool = False
    ) -> None:
        for label, value in enumerate(self.classes):
            share = spelled(float(shares[label])) if shares else None
            self.leaf(
                "ScoreDistribution",
                value=spelled(value),
                recordCount=spelled(float(counts[label])) if counts else "0",
                confidence=share if as_confidence else None,
                probability=share,
            )

    def answer(self, answer: float) -> str:
        return spelled(self.classes[int(answer)] if self.classes else float(answer))
