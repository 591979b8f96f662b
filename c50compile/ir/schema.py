"""Typed inputs and the target.

A *value* is what users hold: a float, int, bool, str, date or datetime, or None for a missing value.
Its *code* is one double, which is what tables, plans and kernels hold:

    number, float32, integer    the number itself
    date                        days since 1970-01-01
    timestamp                   microseconds since 1970-01-01 00:00
    boolean                     0 or 1
    category, ordered           the level's position; `len(levels)` for an unseen one
    a missing value             NaN
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import Literal, SupportsFloat, cast

from c50compile.ir.formulas import Formula, operands
from c50compile.ir.source import Source

Level = str | int  # bool included. One input's levels, or the classes, all have the same type.
Value = float | int | str | date | datetime
Row = tuple[Value | None, ...]  # In the order of the schema's inputs. Derived ones are not read from it.
IntegerType = Literal["int8", "uint8", "int16", "uint16"]

EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)


class Kind(StrEnum):
    NUMBER = "number"
    FLOAT32 = "float32"
    INTEGER = "integer"
    CATEGORY = "category"
    ORDERED = "ordered"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"

    @cached_property
    def has_levels(self) -> bool:
        return self in (Kind.CATEGORY, Kind.ORDERED)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether its codes name values, as against measuring them."""
        return self in (Kind.CATEGORY, Kind.ORDERED, Kind.BOOLEAN)

    @cached_property
    def is_floating(self) -> bool:
        """Whether its codes can be fractional or infinite."""
        return self in (Kind.NUMBER, Kind.FLOAT32)


def is_missing(value: object) -> bool:
    return value is None or value == "" or value != value


def level_text(level: Level) -> str:
    """A level or class as it is spelled in a table or a column's name."""
    return str(level).lower() if isinstance(level, bool) else str(level)


@dataclass(frozen=True)
class Input:
    name: str
    kind: Kind
    levels: tuple[Level, ...] = ()  # Only for category and ordered: all str (never empty) or all int.
    source: Source | None = field(default=None, compare=False, repr=False)
    # How the training file spelled this input, which settles `1.250` and `01/02/2024` in later files.
    # None: it is not known.
    decimal: Literal[".", ","] | None = field(default=".", compare=False)
    date_order: Literal["dmy", "mdy"] | None = field(default=None, compare=False)
    # A number that training held in a small integer type. It means what any number means; only C takes
    # notice, and gives its struct that type, or with `nullable` one that has room for a missing value.
    width: IntegerType | None = field(default=None, compare=False)
    nullable: bool = field(default=False, compare=False)
    formula: Formula | None = None  # Makes it a derived input, which is a number.
    # What a notice calls it, where it is a factor.
    factor_code: str | None = None
    factor_wording: str | None = None

    @property
    def as_factor(self) -> str:
        """What the outputs `factor_1` and so on hold for it."""
        return self.factor_code or self.factor_wording or self.name

    @cached_property
    def positions(self) -> dict[Value, int]:
        return {level: position for position, level in enumerate(self.levels)}

    @property
    def is_text(self) -> bool:
        """Whether its values are text, as against numbers, which a category's levels can also be."""
        return self.kind.has_levels and not (self.levels and isinstance(self.levels[0], int))

    @property
    def code_count(self) -> int:
        """How many codes a discrete input has, the unseen one included."""
        return 2 if self.kind is Kind.BOOLEAN else len(self.levels) + 1

    def encode(self, value: Value | None) -> float:
        if type(value) is float and self.kind.is_floating:
            return value
        if value is None or is_missing(value):
            return math.nan
        if self.kind.has_levels:
            return float(self.positions.get(value, len(self.levels)))
        if isinstance(value, datetime):
            return float((value - EPOCH) // _MICROSECOND)
        if isinstance(value, date):
            return float((value - EPOCH.date()).days)
        return float(cast(SupportsFloat, value))

    def decode(self, code: float) -> Value | None:
        """The value with this code. The unseen code gives a made-up level."""
        if math.isnan(code):
            return None
        if self.kind.is_floating:
            return code
        if self.kind.has_levels:
            return self.levels[int(code)] if code < len(self.levels) else self.unseen_level
        match self.kind:
            case Kind.BOOLEAN:
                return bool(code)
            case Kind.INTEGER:
                return int(code)
            case Kind.DATE:
                return EPOCH.date() + timedelta(days=int(code))
        return EPOCH + int(code) * _MICROSECOND

    @cached_property
    def unseen_level(self) -> Level:
        """Some value of the levels' type that is not one of them."""
        if not self.is_text:
            return next(number for number in range(len(self.levels) + 1) if number not in self.positions)
        text = "unseen"
        while text in self.positions:
            text += "_"
        return text


@dataclass(frozen=True)
class Target:
    name: str
    classes: tuple[Level, ...] = ()  # Empty for regression; otherwise all str, all int or all bool.
    source: Source | None = field(default=None, compare=False, repr=False)

    @property
    def is_regression(self) -> bool:
        return not self.classes


@dataclass(frozen=True)
class Schema:
    target: Target
    inputs: tuple[Input, ...]  # Derived ones come last.

    @cached_property
    def given(self) -> tuple[Input, ...]:
        """The inputs that users' rows hold."""
        return tuple(input for input in self.inputs if input.formula is None)

    @property
    def derived(self) -> tuple[Input, ...]:
        return self.inputs[len(self.given) :]

    def with_operands(self, positions: Iterable[int]) -> tuple[int, ...]:
        """These inputs and all that they are derived from, in order."""
        needed = set(positions)
        for position in reversed(range(len(self.given), len(self.inputs))):
            if position in needed and (formula := self.inputs[position].formula) is not None:
                needed.update(self.positions[name] for name in operands(formula))
        return tuple(sorted(needed))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {input.name: position for position, input in enumerate(self.inputs)}

    def __getitem__(self, name: str) -> Input:
        return self.inputs[self.positions[name]]
