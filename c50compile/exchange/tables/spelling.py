"""Writing cells."""

import math
import re
import sys
from collections.abc import Callable, Iterable
from datetime import date, datetime
from decimal import Decimal

from c50compile.ir.conditions import Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.schema import Input, Kind, Value
from c50compile.ir.values import ANYTHING, KNOWN, ValueSet
from c50compile.ir.wording import condition_for
from c50compile.language.spelling import quoted, value_text

Spell = Callable[[Value], str]

_NUMBERS = (Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER)
_NOT_IN_FEEL = {r"\b": r"\u0008", r"\f": r"\u000c"}


def sheet_constant(value: Value) -> str:
    if isinstance(value, str):
        return re.sub(r"\\.", lambda escape: _NOT_IN_FEEL.get(escape[0], escape[0]), quoted(value))
    return value_text(value)


def feel_constant(value: Value) -> str:
    if isinstance(value, date):
        return f'{"date and time" if isinstance(value, datetime) else "date"}("{value.isoformat()}")'
    text = sheet_constant(value)
    return format(Decimal(text), "f") if isinstance(value, float) else text  # FEEL 1.3 has no exponents.


def listing(values: Iterable[Value], spell: Spell = sheet_constant) -> str:
    return ", ".join(map(spell, values))


def cell_parts(values: ValueSet, input: Input, spell: Spell) -> list[str]:
    """The tests that a cell lists. Each is a whole cell too."""
    if values == ANYTHING:
        return ["-"]
    null = ["null"] * values.has_missing
    known = _alternatives(values.with_missing(False), input)
    match known:
        case [IsMissing()]:
            excluded: list[Value] | None = []
        case [Compare(_, "!=", value)]:
            excluded = [value]
        case [In(_, listed, True)]:
            excluded = list(listed)
        case _:
            excluded = _points(KNOWN - values, input) if input.kind in _NUMBERS else None
    if excluded is not None:
        return [f"not({', '.join([*map(spell, excluded), *['null'] * (not null)])})"]
    return [_test(part, spell) for part in known] + null


def _alternatives(known: ValueSet, input: Input) -> list[Condition]:
    condition = condition_for(known, input)
    return list(condition.parts) if isinstance(condition, Or) else [condition]


def _points(known: ValueSet, input: Input) -> list[Value] | None:
    parts = _alternatives(known, input)
    points = [part.value for part in parts if isinstance(part, Compare) and part.operator == "="]
    return points if len(points) == len(parts) else None


def _test(condition: Condition, spell: Spell) -> str:
    match condition:
        case In(_, values):
            return listing(values, spell)
        case Compare(_, "=", value):
            return spell(value)
        case Compare(_, operator, value):
            value, includes = _finite(value, "=" in operator, spell)
            return f"{operator[0]}{'=' * includes} {spell(value)}"
        case Between(_, low, high, includes_low, includes_high):
            low, includes_low = _finite(low, includes_low, spell)
            high, includes_high = _finite(high, includes_high, spell)
            return f"{'[' if includes_low else '('}{spell(low)}..{spell(high)}{']' if includes_high else ')'}"
    raise AssertionError(f"{condition} is no stretch of values")


def _finite(bound: Value, includes: bool, spell: Spell) -> tuple[Value, bool]:
    """FEEL has no infinity, but the greatest double makes the same cut from its other side."""
    if spell is feel_constant and isinstance(bound, float) and math.isinf(bound):
        return math.copysign(sys.float_info.max, bound), not includes
    return bound, includes
