"""What is known while a file is read: its inputs, its classes, and the fields that each model can name."""

import math
from dataclasses import dataclass, replace
from dataclasses import field as with_default
from typing import cast

from c50compile.exchange.markup import Element
from c50compile.exchange.naming import unused_name
from c50compile.exchange.pmml.fields import (
    TestedField,
    among,
    boolean_in,
    changes_values,
    listed_values,
    treated,
    with_wording,
)
from c50compile.exchange.pmml.vocabulary import (
    FUNCTIONS,
    hints,
    may_divide_by_zero,
    number_in,
    number_of,
    refuse_other,
)
from c50compile.ir.conditions import And, Compare, Condition, IsMissing, or_missing
from c50compile.ir.formulas import Formula, Operation, Sign, operands
from c50compile.ir.model import Costs, Threshold
from c50compile.ir.schema import Input, Kind, Level, Target
from c50compile.ir.values import KNOWN, MISSING, NOTHING, ValueSet
from c50compile.ir.wording import condition_for
from c50compile.support.errors import suggestion
from c50compile.support.limits import MAX_NESTING, MAX_OPERATIONS
from c50compile.support.phrasing import shown

Region = dict[str, ValueSet]  # Rows, by the values that they may have of some inputs.

_NUMERIC = {Kind.INTEGER: "integer", Kind.FLOAT32: "float", Kind.NUMBER: "double"}  # Ever wider.
_MOST_FUNCTIONS = 3 * MAX_OPERATIONS  # A division takes three.


class Classes:
    """A target's classes, as declared or else as the model's scores name them."""

    def __init__(self, declared: Element | None, model: Element) -> None:
        self._type = (
            "string" if declared is None else hints(declared).get("type", declared.get("dataType", "string"))
        )
        texts = [] if declared is None else listed_values(declared)
        if not texts:
            attributes = {"ScoreDistribution": "value", "RegressionTable": "targetCategory"}
            named = (
                one.get(attributes.get(one.tag, "score"), one.get("defaultScore")) for one in model.iter()
            )
            texts = list(filter(None, dict.fromkeys(named)))
        self.labels = tuple(dict.fromkeys(self._label(model, text) for text in texts))
        if len(set(map(type, self.labels))) > 1:
            self._type, self.labels = "string", tuple(texts)
        self._positions = {text: self.labels.index(self._label(model, text)) for text in texts}

    def _label(self, element: Element, text: str) -> Level:
        if self._type == "boolean":
            return boolean_in(element, text)
        if self._type in _NUMERIC.values():
            return int(number) if (number := number_in(element, text)).is_integer() else repr(number)
        return text

    def position(self, element: Element, attribute: str) -> int:
        if (text := element.required(attribute)) not in self._positions:
            if (label := self._label(element, text)) not in self.labels:
                raise element.error(f"names the class {shown(text)}, which the target does not list")
            self._positions[text] = self.labels.index(label)
        return self._positions[text]


@dataclass
class Gathered:
    """The parts of a definition that are gathered on the way."""

    target: Target
    classes: Classes | None
    inputs: dict[str, Input] = with_default(default_factory=dict)
    # Where the standard gives no prediction: for invalid values, and where trees that cannot say so end.
    invalid: list[tuple[str, Condition]] = with_default(default_factory=list)
    unanswered: list[Region] = with_default(default_factory=list)
    reasons: set[str] = with_default(default_factory=set)
    node_count: int = 0
    blends: bool = False
    threshold: Threshold | None = None
    costs: Costs | None = None
    event: int | None = None
    # Below and above each cut of a number, as the file spells it; by the input and the cut's edge.
    cuts: dict[tuple[str, float], tuple[Compare, Compare]] = with_default(default_factory=dict)
    _conditions: dict[tuple[str, ValueSet], Condition] = with_default(default_factory=dict)

    def position(self, element: Element, attribute: str) -> int:
        if self.classes is None:
            raise element.error("gives a class, and the model as a whole gives a number")
        return self.classes.position(element, attribute)

    def condition(self, name: str, values: ValueSet) -> Condition:
        if len(values.edges) == 1 and (sides := self.cuts.get((name, values.edges[0]))):
            side = sides[not values.starts_inside]
            return or_missing(name, side) if values.has_missing else side
        if (known := self._conditions.get((name, values))) is None:
            known = self._conditions[name, values] = condition_for(values, self.inputs[name])
        return known


class Scope:
    """Derived fields are read when first tested, so that one which nothing uses is no obstacle."""

    def __init__(
        self, gathered: Gathered, fields: dict[str, TestedField], parent: "Scope | None" = None
    ) -> None:
        self.gathered, self.fields, self._parent = gathered, fields, parent
        self._derived: dict[str, Element] = {}
        self._depth: list[str] = parent._depth if parent else []

    def declare(self, transformations: Element | None) -> None:
        for derived in () if transformations is None else transformations.children("DerivedField"):
            self._derived[derived.required("name")] = derived
            if "input" in hints(derived):
                self.field(derived, "name")

    def inside(self, model: Element) -> "Scope":
        """For a segment's model."""
        inner = Scope(self.gathered, {}, self)
        for use in model.required_child("MiningSchema").children("MiningField"):
            if use.get("usageType", "active") == "active" and changes_values(use):
                inner.fields[use.required("name")] = treated(self.field(use, "name"), use)
        inner.declare(model.child("LocalTransformations"))
        return inner

    def field(self, element: Element, attribute: str = "field") -> TestedField:
        name = element.required(attribute)
        if name in self.fields:
            return self.fields[name]
        if name in self._derived:
            if name in self._depth or len(self._depth) > MAX_NESTING:
                raise element.error(f"derives {shown(name)} from itself, or through too many others")
            self._depth.append(name)
            self.fields[name] = self._derive(self._derived[name])
            self._depth.pop()
        elif self._parent is not None:
            self.fields[name] = self._parent.field(element, attribute)
        else:
            raise element.error(f"uses {shown(name)}, which is no input{suggestion(name, self.fields)}")
        return self.fields[name]

    def _derive(self, derived: Element) -> TestedField:
        expression = next(
            (one for one in derived.children() if one.tag not in ("Extension", "Value")), derived
        )
        name, data_type = derived.required("name"), derived.get("dataType")
        match expression.tag:
            case "FieldRef":
                return self._cast(expression, data_type)
            case "NormDiscrete":
                source = self.field(expression)
                hot = source.where(among(expression, [expression.required("value")], source.seen_as))
                field = TestedField(source.input, Input(name, Kind.NUMBER), NOTHING, source.missing)
                field = field.replacing(hot, 1.0).replacing(~(hot | source.missing), 0.0)
                return field.replacing(source.missing, number_of(expression, "mapMissingTo", math.nan))
            case "Apply":
                if sum(1 for _ in expression.iter("Apply")) > _MOST_FUNCTIONS:
                    raise expression.error(f"has more than {_MOST_FUNCTIONS} functions, which is the limit")
                divisions: list[Element] = []
                formula, _ = self._formula(expression, divisions)
                input = Input(unused_name(name, self.gathered.inputs), Kind.NUMBER, formula=formula)
                self.gathered.inputs[input.name] = with_wording(input, derived)
                if divisions:
                    given = (IsMissing(one, negated=True) for one in dict.fromkeys(operands(formula)))
                    self.gathered.invalid.append((input.name, And((IsMissing(input.name), *given))))
                is_single = refuse_other(derived, "dataType", "double", "float") == "float"
                return TestedField(input, replace(input, kind=Kind.FLOAT32) if is_single else input)
        raise expression.error("cannot be imported; work this field out in the data, and make it an input")

    def _cast(self, reference: Element, data_type: str | None) -> TestedField:
        field = self.field(reference)
        seen = field.seen_as
        if text := reference.get("mapMissingTo"):
            if seen.kind not in _NUMERIC:
                raise reference.error("has a mapMissingTo, which can be imported only for a number")
            field = field.replacing(field.missing, number_in(reference, text))
        if seen.kind in _NUMERIC and data_type == "float":
            return replace(field, seen_as=replace(seen, kind=Kind.FLOAT32))
        if seen.kind in _NUMERIC and data_type == "double":
            return replace(field, is_widened=True)
        if data_type not in (None, _NUMERIC.get(seen.kind)):
            raise reference.error(f"casts a {seen.kind} to {data_type}, which cannot be imported")
        return field

    def _formula(self, expression: Element, divisions: list[Element]) -> tuple[Formula, Kind]:
        """With the type of its result. `divisions` gains those that leave a row without a prediction."""
        if expression.tag == "Constant":
            text = (expression.text or "").strip()
            implied = "integer" if text.lstrip("+-").isdigit() else "double"
            kinds = {name: kind for kind, name in _NUMERIC.items()}
            data_type = refuse_other(expression, "dataType", implied, "double", "integer")
            return number_in(expression, text), kinds[data_type]
        if expression.tag == "FieldRef":
            field = self._cast(expression, None)
            is_plain = (field.kept, field.missing, field.seen_as) == (KNOWN, MISSING, field.input)
            if not is_plain or field.input.kind not in _NUMERIC:
                raise expression.error("is an operand that is no number, or is replaced or rounded first")
            return field.input.name, Kind.NUMBER if field.is_widened else field.input.kind
        parts = [one for one in expression.children() if one.tag != "Extension"]
        if expression.tag != "Apply" or expression.get("mapMissingTo") or expression.get("defaultValue"):
            raise expression.error("cannot be part of a derived input, which has only + - * /")
        if expression.get("function") == "if":
            return self._guarded_division(expression, divisions)
        sign = cast(Sign, refuse_other(expression, "function", *FUNCTIONS))
        if len(parts) != 2:
            raise expression.error("must have two operands")
        (left, left_kind), (right, right_kind) = (self._formula(part, divisions) for part in parts)
        kind = max(left_kind, right_kind, key=list(_NUMERIC).index)
        if kind is Kind.FLOAT32 or (kind is Kind.INTEGER and sign == "/"):
            raise expression.error(f"works in {_NUMERIC[kind]}s, and a derived input in doubles")
        if may_divide_by_zero(operation := Operation(sign, left, right)):
            divisions.append(expression)
        return operation, kind

    def _guarded_division(self, choice: Element, divisions: list[Element]) -> tuple[Formula, Kind]:
        """`if` the divisor is not 0, the quotient: which is what a derived input's division means."""
        parts = choice.children("Apply")
        if [part.get("function") for part in parts] == ["notEqual", "/"] and len(choice) == 2:
            quotient, kind = self._formula(parts[1], divisions)
            compared = [self._formula(operand, [])[0] for operand in parts[0].children()]
            if isinstance(quotient, Operation) and compared == [quotient.right, 0.0]:
                if parts[1] in divisions:
                    divisions.remove(parts[1])
                return quotient, kind
        raise choice.error("has a condition, and a derived input has only + - * /")
