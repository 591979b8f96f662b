"""PMML's fields as inputs. What the file does to a value before testing it is folded into the tests."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime

from c50compile.exchange.markup import Element
from c50compile.exchange.pmml.vocabulary import ORDERS, array_items, hints, number_in, number_of, refuse_other
from c50compile.ir.schema import Input, Kind, Level
from c50compile.ir.values import KNOWN, MISSING, NOTHING, ValueSet, exactly, union, up_to
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

_KINDS = {
    "double": Kind.NUMBER,
    "float": Kind.FLOAT32,
    "integer": Kind.INTEGER,
    "string": Kind.CATEGORY,
    "boolean": Kind.BOOLEAN,
    "date": Kind.DATE,
    "dateTime": Kind.TIMESTAMP,
}
_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class TestedField:
    """What predicates see of an input. The sets are of the input's codes, and between them hold all."""

    input: Input
    seen_as: Input  # Its type after any cast.
    kept: ValueSet = KNOWN
    missing: ValueSet = MISSING
    replaced: tuple[tuple[ValueSet, float], ...] = ()  # Each with the code that stands in for it.
    invalid: ValueSet = NOTHING  # By the DataField, for the MiningField of any model to treat.
    is_widened: bool = False  # Cast to a double: constants are then not rounded to meet a float32.

    def where(self, seen: ValueSet) -> ValueSet:
        """The input's values for which the field is in this set."""
        own = seen
        if self.input.kind is Kind.INTEGER and self.seen_as.kind is not Kind.INTEGER:
            own = union(
                up_to(self.input, high) - (NOTHING if low is None else up_to(self.input, low))
                for low, high in seen.spans()
            )
        if self.kept != KNOWN:
            own &= self.kept
        for part, code in self.replaced:
            if seen.has(code):
                own |= part
        return own

    def replacing(self, values: ValueSet, code: float) -> "TestedField":
        """With these values replaced by a code, or if that is NaN taken as missing."""
        rest = replace(self, kept=self.kept - values, missing=self.missing - values)
        if math.isnan(code):
            return replace(rest, missing=rest.missing | values)
        return replace(rest, replaced=(*self.replaced, (values, code)))


class Mentions:
    """The constants that predicates compare each field with, as a file need not list its categories."""

    def __init__(self, root: Element) -> None:
        self.constants: dict[str | None, dict[str, None]] = defaultdict(dict)
        self.in_order: set[str | None] = set()
        for test in (*root.iter("SimplePredicate"), *root.iter("NormDiscrete")):
            if test.get("operator") in ORDERS:
                self.in_order.add(test.get("field"))
            elif value := test.get("value"):
                self.constants[test.get("field")][value] = None
        for test in root.iter("SimpleSetPredicate"):
            assert isinstance(test, Element)
            self.constants[test.get("field")] |= dict.fromkeys(array_items(test.required_child("Array")))
        for use in root.iter("MiningField"):
            for attribute in ("missingValueReplacement", "invalidValueReplacement"):
                if value := use.get(attribute):
                    self.constants[use.get("name")][value] = None


def listed_values(declared: Element, property: str = "valid") -> list[str]:
    values = declared.children("Value")
    return [one.required("value") for one in values if one.get("property", "valid") == property]


def boolean_in(element: Element, text: str) -> bool:
    if text.lower() not in _BOOLEANS:
        raise element.error(f"has {shown(text)} where true or false must be")
    return _BOOLEANS[text.lower()]


def input_of(declared: Element, mentions: Mentions) -> Input:
    name, optype = declared.required("name"), declared.get("optype")
    kind = _KINDS[refuse_other(declared, "dataType", *_KINDS)]
    if kind is Kind.NUMBER and hints(declared).get("type") == "integer":
        return Input(name, Kind.INTEGER)
    texts = [*listed_values(declared), *mentions.constants[name]]
    with_levels = Kind.ORDERED if optype == "ordinal" and listed_values(declared) else Kind.CATEGORY
    levels: list[Level]
    if kind is Kind.CATEGORY:
        levels = [*texts, *listed_values(declared, "missing"), *listed_values(declared, "invalid")]
        return Input(name, with_levels, tuple(level for level in dict.fromkeys(levels) if level))
    is_listed = optype != "continuous" and listed_values(declared)
    is_unordered = with_levels is Kind.ORDERED or name not in mentions.in_order
    if kind in (Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER) and is_listed and is_unordered:
        numbers = [number_in(declared, text) for text in texts]
        for text in (*listed_values(declared, "missing"), *listed_values(declared, "invalid")):
            with suppress(C50Error):
                numbers.append(number_in(declared, text))
        if all(number.is_integer() for number in numbers):
            return Input(name, with_levels, tuple(dict.fromkeys(map(int, numbers))))
    return Input(name, kind)


def with_wording(input: Input, declared: Element) -> Input:
    stated = hints(declared)
    return replace(
        input, factor_code=stated.get("code") or None, factor_wording=stated.get("wording") or None
    )


def code_in(element: Element, text: str, input: Input) -> float:
    if input.is_text:
        return input.encode(text)
    if input.kind is Kind.BOOLEAN:
        return float(boolean_in(element, text))
    if input.kind in (Kind.DATE, Kind.TIMESTAMP):
        try:
            return input.encode((date if input.kind is Kind.DATE else datetime).fromisoformat(text))
        except (ValueError, TypeError):
            raise element.error(f"has {shown(text)} where a {input.kind} without a zone must be") from None
    number = number_in(element, text)
    return input.encode(number) if input.kind.has_levels else number


def among(element: Element, texts: list[str], input: Input) -> ValueSet:
    codes = {code_in(element, text, input) for text in texts if text}
    if input.kind.has_levels:
        codes.discard(len(input.levels))
    return union(exactly(input, code) for code in codes)


def prepared(declared: Element, use: Element, input: Input) -> tuple[TestedField, ValueSet]:
    """The field as the model sees it, and the values for which the model gives no prediction."""
    field = TestedField(input, input).replacing(_marked(declared, "missing", input), math.nan)
    invalid = field.kept & (_marked(declared, "invalid", input) | ~_valid(declared, input))
    refused = field.missing if use.get("missingValueTreatment") == "returnInvalid" else NOTHING
    if use.get("invalidValueTreatment", "returnInvalid") == "returnInvalid":
        refused |= invalid
    return treated(replace(field, invalid=invalid), use), refused


def changes_values(use: Element) -> bool:
    return bool(
        use.get("missingValueReplacement")
        or use.get("invalidValueReplacement")
        or use.get("invalidValueTreatment") == "asMissing"
        or use.get("outliers", "asIs") != "asIs"
    )


def treated(field: TestedField, use: Element) -> TestedField:
    """With a MiningField's treatment of invalid values, of outliers and of missing values."""
    way = refuse_other(use, "invalidValueTreatment", "returnInvalid", "asIs", "asMissing", "asValue")
    if way == "asMissing":
        field = field.replacing(field.invalid & field.kept, math.nan)
    elif way == "asValue" or (way == "asIs" and use.get("invalidValueReplacement")):
        code = code_in(use, use.required("invalidValueReplacement"), field.seen_as)
        field = field.replacing(field.invalid & field.kept, code)
    seen = field.seen_as
    if (way := refuse_other(use, "outliers", "asIs", "asMissingValues", "asExtremeValues")) != "asIs":
        low, high = number_of(use, "lowValue", -math.inf), number_of(use, "highValue", math.inf)
        for outside, bound in ((up_to(seen, low, inclusive=False), low), (KNOWN - up_to(seen, high), high)):
            stand_in = bound if way == "asExtremeValues" else math.nan
            field = field.replacing(field.where(outside) & field.kept, stand_in)
    if text := use.get("missingValueReplacement"):
        field = field.replacing(field.missing, code_in(use, text, seen))
    return field


def _marked(declared: Element, property: str, input: Input) -> ValueSet:
    values = NOTHING
    for text in listed_values(declared, property):
        with suppress(C50Error):  # A mark such as "NA" in a column of numbers is no value of the input.
            values |= among(declared, [text], input)
    return values


def _valid(declared: Element, input: Input) -> ValueSet:
    listed, intervals = listed_values(declared), declared.children("Interval")
    if not (listed or intervals):
        return KNOWN
    valid = among(declared, listed, input)
    for interval in intervals if not input.kind.is_discrete else ():
        closure = refuse_other(interval, "closure", "closedClosed", "closedOpen", "openClosed", "openOpen")
        inside = KNOWN
        if interval.get("rightMargin") is not None:
            inside = up_to(input, number_of(interval, "rightMargin"), inclusive=closure.endswith("Closed"))
        if interval.get("leftMargin") is not None:
            inside -= up_to(input, number_of(interval, "leftMargin"), inclusive=closure.startswith("open"))
        valid |= inside
    return valid
