"""From value sets back to conditions, as a person would write them."""

import math
from contextlib import suppress
from datetime import datetime

from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.floats import float32_above, significant, to_float32
from c50compile.ir.schema import Input, Kind, Value
from c50compile.ir.values import ANYTHING, KNOWN, ValueSet
from c50compile.support.limits import MAX_INTEGER

_LEAST_NORMAL_FLOAT32 = 2.0**-126


def condition_for(values: ValueSet, input: Input) -> Condition:
    """A condition that exactly these values satisfy."""
    if values == ANYTHING:
        return And(())
    known = values.with_missing(False)
    parts: list[Condition] = []
    if known == KNOWN:
        parts.append(IsMissing(input.name, negated=True))
    elif input.kind.is_discrete and known:
        parts.append(_members(known, input))
    else:
        parts += [_stretch(low, high, input) for low, high in known.spans()]
    if values.has_missing:
        parts.append(IsMissing(input.name))
    return parts[0] if len(parts) == 1 else Or(tuple(parts))


def shortest_float32(single: float) -> float:
    """The double with the fewest digits that rounds to this float32."""
    fewest = 6 if abs(single) >= _LEAST_NORMAL_FLOAT32 else 1  # Six digits show any shorter spelling too.
    return next(
        short for digits in range(fewest, 10) if to_float32(short := significant(single, digits)) == single
    )


def _members(values: ValueSet, input: Input) -> Condition:
    negated = input.kind.has_levels and values.has(len(input.levels))
    listed = tuple(_value(code, input) for code in (~values if negated else values).codes(input))
    if len(listed) == 1:
        return Compare(input.name, "!=" if negated else "=", listed[0])
    return In(input.name, listed, negated)


def _stretch(low: float | None, high: float, input: Input) -> Condition:
    if low is None:
        strict, last = _edge(high, input)
        return Compare(input.name, "<" if strict else "<=", last)
    includes_low, first = _edge(low, input)
    if high == math.inf:
        return Compare(input.name, ">=" if includes_low else ">", first)
    strict, last = _edge(high, input)
    if _after(low, input) == (to_float32(high) if input.kind is Kind.FLOAT32 else high):
        return Compare(input.name, "=", _value(high, input))
    return Between(input.name, first, last, includes_low, not strict)


def _after(edge: float, input: Input) -> float:
    """The least code above an edge."""
    if input.kind is Kind.FLOAT32:
        return float32_above(to_float32(edge))
    return math.nextafter(edge, math.inf) + 0.0 if input.kind is Kind.NUMBER else edge + 1


def _edge(edge: float, input: Input) -> tuple[bool, Value]:
    """`code <= edge` as `(strict, constant)`, with whichever constant is the rounder."""
    if input.kind is Kind.INTEGER:
        strict = (edge + 1) % 10 == 0 or (edge + 1) % 25 == 0 or edge < -MAX_INTEGER
        return strict, int(edge) + strict
    after = _after(edge, input)
    choices = [(False, edge), (True, after)] if math.isfinite(after) else [(False, edge)]
    spellings = []
    for strict, code in choices:
        with suppress(OverflowError):  # One of the two can lie off the calendar.
            spellings.append((strict, _value(code, input)))
    if not spellings:
        return False, datetime.max
    return min(spellings, key=lambda spelling: len(str(spelling[1])) + 3 * spelling[0])


def _value(code: float, input: Input) -> Value:
    value = shortest_float32(to_float32(code)) if input.kind is Kind.FLOAT32 else input.decode(code)
    assert value is not None
    return value
