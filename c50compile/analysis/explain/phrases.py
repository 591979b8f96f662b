"""Conditions in plain words."""

from collections.abc import Callable, Iterator

from c50compile.analysis.outline import plain
from c50compile.ir.conditions import And, Atom, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.floats import significant
from c50compile.ir.schema import Value
from c50compile.ir.truth import Values
from c50compile.language.spelling import value_text
from c50compile.support.phrasing import listed

_COMPARISONS = {"<": "below ", "<=": "at most ", ">": "above ", ">=": "at least ", "=": "", "!=": "not "}
_MOST_VALUES_TOLD = 8
_LEAST_DIGITS = 6


def value_phrase(value: Value) -> str:
    return plain(value) if isinstance(value, str) and "," not in value else value_text(value)


def fact(name: str, values: Values) -> str:
    """Such as "age is 25"."""
    return f"{plain(name)} is {'missing' if values[name] is None else value_phrase(_shortened(values[name]))}"


def _shortened(value: Value, fits: Callable[[Value], bool] = lambda _: True) -> Value:
    """A worked-out number without its long tail, but with the digits that it needs to fit."""
    if not isinstance(value, float) or significant(value, 12) == value:
        return value
    return next(filter(fits, (significant(value, digits) for digits in range(_LEAST_DIGITS, 17))), value)


def condition_phrase(condition: Condition) -> str:
    """Such as "age is at most 30"."""
    if isinstance(condition, And | Or):
        phrases = (
            f"({condition_phrase(p)})" if isinstance(p, And | Or) else condition_phrase(p)
            for p in condition.parts
        )
        return " and ".join(phrases) if isinstance(condition, And) else " or ".join(phrases)
    return f"{plain(condition.input)} is {_demand(condition)}"


def because(
    condition: Condition, values: Values, holds: Callable[[Condition, Values], bool]
) -> Iterator[str]:
    """The facts of a row that make a condition hold, such as "age is 25, which is at most 30"."""
    if isinstance(condition, And):
        for part in condition.parts:
            yield from because(part, values, holds)
    elif isinstance(condition, Or):
        yield from because(next(part for part in condition.parts if holds(part, values)), values, holds)
    elif (value := values[condition.input]) is None or (
        isinstance(condition, Compare) and condition.operator == "="
    ):
        yield condition_phrase(condition)
    else:
        value = _shortened(value, lambda short: holds(condition, {condition.input: short}))
        yield f"{plain(condition.input)} is {value_phrase(value)}, which is {_demand(condition)}"


def _demand(atom: Atom) -> str:
    match atom:
        case Compare(_, operator, value):
            return _COMPARISONS[operator] + value_phrase(value)
        case Between(_, low, high, includes_low, includes_high):
            above = _COMPARISONS[">=" if includes_low else ">"]
            below = _COMPARISONS["<=" if includes_high else "<"]
            return f"{above}{value_phrase(low)} and {below}{value_phrase(high)}"
        case In(_, values, negated):
            told = [value_phrase(value) for value in values[:_MOST_VALUES_TOLD]]
            return f"{'none' if negated else 'one'} of {listed(told, len(told), len(values))}"
        case IsMissing(_, negated):
            return "not missing" if negated else "missing"
