"""When a condition holds, for the reference evaluator. It compares users' own values, and never codes."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or
from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind, Schema, Value

Values = Mapping[str, Any]  # By input name, with None for every kind of missing value.
Test = Callable[[Values], bool]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def truth_of(condition: Condition, schema: Schema) -> Test:
    if isinstance(condition, And | Or):
        return _joined([truth_of(part, schema) for part in condition.parts], isinstance(condition, Or))
    input = schema[condition.input]
    match condition:
        case Compare(_, "=" | "!=" as sign, constant):
            return _among(input, (constant,), negated=sign == "!=")
        case Compare(_, sign, constant):
            return _in_order(input, sign, constant)
        case Between(_, low, high, includes_low, includes_high):
            above = _in_order(input, ">=" if includes_low else ">", low)
            return _joined([above, _in_order(input, "<=" if includes_high else "<", high)], False)
        case In(_, constants, negated):
            return _among(input, constants, negated=negated)
        case IsMissing(name, negated):
            return lambda values: (values[name] is None) != negated


def _joined(tests: list[Test], deciding: bool) -> Test:
    """One part that is false decides an `and`, and one that is true an `or`."""

    def joined(values: Values) -> bool:
        for test in tests:
            if test(values) == deciding:
                return deciding
        return not deciding

    return joined


def _among(input: Input, constants: tuple[Value, ...], *, negated: bool) -> Test:
    name, members = input.name, {as_compared(input, constant) for constant in constants}
    if input.kind is Kind.FLOAT32:
        return lambda values: (x := values[name]) is not None and (to_float32(x) in members) != negated
    return lambda values: (x := values[name]) is not None and (x in members) != negated


def _in_order(input: Input, sign: str, constant: Value) -> Test:
    name, compare, bound = input.name, _ORDERS[sign], as_compared(input, constant)
    if input.kind.has_levels:
        rank = input.positions
        return lambda values: (x := values[name]) in rank and compare(rank[x], rank[bound])
    if input.kind is Kind.FLOAT32:
        return lambda values: (x := values[name]) is not None and compare(to_float32(x), bound)
    return lambda values: (x := values[name]) is not None and compare(x, bound)


def as_compared(input: Input, value: Any) -> Any:
    """A float32 input's values and constants are both rounded before they meet."""
    return to_float32(value) if input.kind is Kind.FLOAT32 else value
