"""Conditions on inputs, as people write them.

A missing value satisfies `is missing` and nothing else. An unseen category satisfies only `!=`, `not in`
and `is not missing`. Constants are values of the input's own type, never codes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from c50compile.ir.schema import Value

Operator = Literal["<", "<=", ">", ">=", "=", "!="]


@dataclass(frozen=True, slots=True)
class Compare:
    input: str
    operator: Operator
    value: Value


@dataclass(frozen=True, slots=True)
class Between:
    """`low < input <= high`, with either operator on either side."""

    input: str
    low: Value
    high: Value
    includes_low: bool = False
    includes_high: bool = True


@dataclass(frozen=True, slots=True)
class In:
    input: str
    values: tuple[Value, ...]
    negated: bool = False


@dataclass(frozen=True, slots=True)
class IsMissing:
    input: str
    negated: bool = False


@dataclass(frozen=True, slots=True)
class And:
    """With no parts, it always holds."""

    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class Or:
    parts: tuple["Condition", ...]


Atom = Compare | Between | In | IsMissing
Condition = Atom | And | Or


def all_of(parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else And(tuple(parts))


def one_of(input: str, values: tuple[Value, ...]) -> Condition:
    return Compare(input, "=", values[0]) if len(values) == 1 else In(input, values)


def or_missing(input: str, condition: Condition) -> Condition:
    """How a tree's branch is marked as the one that missing values take."""
    parts = condition.parts if isinstance(condition, Or) else (condition,)
    return Or((*parts, IsMissing(input)))


def atoms(condition: Condition) -> Iterator[Atom]:
    if isinstance(condition, And | Or):
        for part in condition.parts:
            yield from atoms(part)
    else:
        yield condition


def inputs_in(condition: Condition) -> set[str]:
    return {atom.input for atom in atoms(condition)}
