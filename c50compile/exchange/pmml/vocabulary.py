"""The words that reading, writing and checking PMML share."""

import math
import re
from datetime import date, datetime

from c50compile.exchange.markup import Element
from c50compile.ir.formulas import Operation
from c50compile.ir.schema import Value, level_text
from c50compile.language.requirements import of_amount, of_reason
from c50compile.support.phrasing import shown

NO_PREDICTION = "no prediction"  # The class or the outcome for rows that the standard leaves unanswered.
PREDICTED = "predicted"  # The outcome for the others.
INVALID = "invalid_"  # Starts the name of a rule for the values that a file does not allow an input.
EXTENDER = "c50compile"  # Of extensions that tell how a model was stated. No engine needs them.
TIE_WEIGHT = 1e-9  # Of a forest's last segment, which only settles ties.

ORDERS = {"lessThan": "<", "lessOrEqual": "<=", "greaterThan": ">", "greaterOrEqual": ">="}
FUNCTIONS = ("+", "-", "*", "/")

_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*)"|(\S+)')


def tie_weights(class_count: int, winner: int) -> dict[int, float]:
    """For rules that always fire, and settle tied votes. Each is less than the thousandth that counts."""
    order = sorted(range(class_count), key=lambda label: label != winner)
    return {label: (class_count - rank) / 1e7 for rank, label in enumerate(order)}


def may_divide_by_zero(operation: Operation) -> bool:
    return operation.sign == "/" and (isinstance(operation.right, str | Operation) or not operation.right)


def spelled(value: Value) -> str:
    if isinstance(value, date | datetime):
        return value.isoformat()
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace("inf", "INF")
    return level_text(value)


def number_in(element: Element, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise element.error(f"has {shown(text)} where a number must be")
    return number


def number_of(element: Element, attribute: str, default: float | None = None) -> float:
    if default is not None and element.get(attribute) is None:
        return default
    return number_in(element, element.required(attribute))


def amount_of(element: Element, attribute: str, default: float | None = None) -> float:
    """A count, a weight or a confidence."""
    if fault := of_amount(amount := number_of(element, attribute, default), attribute):
        raise element.error(f"is not valid: {fault}")
    return amount


def array_items(array: Element) -> list[str]:
    return [bare or quoted.replace('\\"', '"') for quoted, bare in _ARRAY_ITEM.findall(array.text or "")]


def hints(element: Element) -> dict[str, str]:
    ours = (one for one in element.children("Extension") if one.get("extender") == EXTENDER)
    return {one.required("name"): one.get("value", "") for one in ours}


def reason_of(element: Element, taken: set[str]) -> str | None:
    """Its id, if that is a name and not just a number."""
    name = element.get("id")
    if not name or name.isdigit() or name in taken or of_reason(name):
        return None
    taken.add(name)
    return name


def refuse_other(element: Element, attribute: str, *kept: str) -> str:
    """The attribute's value, which must be one of those that can be kept. The first is its default."""
    if (value := element.get(attribute, kept[0])) not in kept:
        raise element.error(f"has {attribute}={shown(value)}, and only {', '.join(kept)} can be imported")
    return value
