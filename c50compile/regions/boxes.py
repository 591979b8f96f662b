"""Boxes of rows, and a row to show for each."""

import math
from collections.abc import Sequence
from datetime import date, datetime

from c50compile.ir.schema import Input, Kind, Row
from c50compile.ir.values import ANYTHING, MISSING, ValueSet, up_to
from c50compile.plan.rules import AllOf, Check
from c50compile.support.limits import MAX_INTEGER

Box = dict[int, ValueSet]  # By the input's position. No set is empty; an input left out can be anything.

_MOST_BOXES = 2048
_DAY, _SECOND = 86_400e6, 1e6


class TooCostly(Exception):
    """An exact answer would take too long."""


def domain(input: Input) -> ValueSet:
    """The codes that stand for a value or a missing value: none does for the day after the last date."""
    match input.kind:
        case Kind.INTEGER:
            first, last = -MAX_INTEGER + 1.0, float(MAX_INTEGER)
        case Kind.DATE:
            first, last = input.encode(date.min), input.encode(date.max)
        case Kind.TIMESTAMP:
            first, last = input.encode(datetime.min), math.nextafter(input.encode(datetime.max), 0)
        case _:
            return ANYTHING
    return (up_to(input, last) - up_to(input, first, inclusive=False)) | MISSING


def beyond(input: Input, edge: float) -> float:
    """The first code above an edge."""
    above = math.nextafter(edge, math.inf)
    return above if input.kind.is_floating else max(above, edge + 1)


def overlap(box: Box, other: Box) -> Box | None:
    both = box | other
    for input in box.keys() & other.keys():
        both[input] = box[input] & other[input]
        if not both[input]:
            return None
    return both


def boxes_of(predicate: AllOf | None) -> list[Box]:
    """Boxes that together hold just the rows that satisfy a predicate. They can overlap."""
    if predicate is None:
        return []
    boxes = [{part.input: part.values for part in predicate.parts if isinstance(part, Check)}]
    for part in predicate.parts:
        if not isinstance(part, Check):
            options = [box for option in part.parts for box in boxes_of(option)]
            if len(boxes) * len(options) > max(_MOST_BOXES, len(options)):
                raise TooCostly
            boxes = [
                both for box in boxes for option in options if (both := overlap(box, option)) is not None
            ]
    return boxes


def is_possible(box: Box, inputs: Sequence[Input]) -> bool:
    return all(values & domain(inputs[input]) for input, values in box.items())


def example_row(box: Box, inputs: Sequence[Input], elsewhere: ValueSet = ANYTHING) -> Row:
    sets = ((box.get(at, elsewhere), input) for at, input in enumerate(inputs))
    return tuple(
        None if values == MISSING else input.decode(example_code(values, input)) for values, input in sets
    )


def example_code(values: ValueSet, input: Input) -> float:
    """A member that is easy to read; a missing value or an unseen category only if there is no other."""
    possible = values & domain(input)
    for low, high in possible.spans():
        if input.kind.is_discrete:
            return 0.0 if low is None else low + 1
        if possible.has(0.0) and (input.kind.is_floating or not values.edges):
            return 0.0
        if input.kind.is_floating:
            return _round_number(-math.inf if low is None else low, high, possible)
        assert low is not None
        return _whole_code(low, high, input, is_open_below=low not in values.edges)
    return math.nan


def _round_number(low: float, high: float, values: ValueSet) -> float:
    if low == -math.inf:
        aim = high - max(1, abs(high) / 4)
    else:
        aim = low + max(1, abs(low) / 4) if high == math.inf else low / 2 + high / 2
    rounded = (float(f"{aim:.{digits}e}") for digits in range(17))
    return next((number for number in rounded if math.isfinite(number) and values.has(number)), high)


def _whole_code(low: float, high: float, input: Input, *, is_open_below: bool) -> float:
    """The member nearest to the edge that the model drew."""
    for step in (_DAY, _SECOND, 1.0) if input.kind is Kind.TIMESTAMP else (1.0,):
        code = (high // step if is_open_below else low // step + 1) * step
        if low < code <= high:
            return code
    return high
