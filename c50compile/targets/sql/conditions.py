"""Conditions on the inputs. Each is true for exactly the values of its set, and otherwise false or NULL."""

import math
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import cast

from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import KNOWN, ValueSet
from c50compile.plan.comparisons import spelled
from c50compile.plan.rules import AllOf, AnyOf, Check
from c50compile.targets.sql.layout import all_of, any_of, case
from c50compile.targets.sql.spelling import Spelling

_NEVER = "1 = 0"
_HIGHEST = sys.float_info.max
_SHALLOW = 2


@dataclass(frozen=True)
class InputValue:
    """An input as some SQL sees it. The value is NULL where it is missing."""

    spelling: Spelling
    input: Input
    value: str
    is_coded: bool = False  # Whether `value` is the input's code, as against the user's own value.

    def condition(self, values: ValueSet) -> str:
        if not values.edges:
            if values.starts_inside:
                return all_of([] if values.has_missing else [f"{self.value} IS NOT NULL"])
            return f"{self.value} IS NULL" if values.has_missing else _NEVER
        test = self._membership(values) if self.input.kind.is_discrete else self._ranges(values)
        return any_of([test, f"{self.value} IS NULL"]) if values.has_missing else test

    def _membership(self, values: ValueSet) -> str:
        input = self.input
        if input.kind is Kind.BOOLEAN and not self.is_coded:
            return f"{self.value} = {self.spelling.constant(values.has(1))}"
        negated = input.kind.has_levels and values.has(len(input.levels))
        codes = (KNOWN - values if negated else values).codes(input)
        return self.spelling.member(self.value, list(map(self._level, codes)), negated=negated)

    def _level(self, code: int) -> str:
        if self.is_coded:
            return str(code)
        level = self.input.levels[code]
        if isinstance(level, str):
            return self.spelling.text(level + self.spelling.dialect.reading.text_end)
        return self.spelling.number(float(level))

    def _ranges(self, values: ValueSet) -> str:
        for negated, points in ((False, values), (True, KNOWN - values)):
            if (codes := self._points(points)) is not None:
                return self.spelling.member(self.value, list(map(self._constant, codes)), negated=negated)
        return any_of(
            [
                all_of(
                    ([] if low is None else [self._above(low)])
                    + ([] if high == math.inf else [self._at_most(high)])
                )
                for low, high in values.spans()
            ]
        )

    def _points(self, values: ValueSet) -> list[float] | None:
        """The members of a set, if each of its stretches is one finite value."""
        if values.starts_inside or len(values.edges) % 2:
            return None
        lows, highs = values.edges[::2], values.edges[1::2]
        step = (lambda low: math.nextafter(low, math.inf)) if self.input.kind.is_floating else (1.0).__add__
        return list(highs) if list(map(step, lows)) == list(highs) else None

    def _at_most(self, edge: float) -> str:
        strict, constant = self._spelled(edge)
        return f"{self.value} {'<' if strict else '<='} {constant}"

    def _above(self, edge: float) -> str:
        strict, constant = self._spelled(edge)
        return f"{self.value} {'>=' if strict else '>'} {constant}"

    def _spelled(self, edge: float) -> tuple[bool, str]:
        if edge == -math.inf:  # Not every engine can write an infinity.
            return True, self._constant(-_HIGHEST)
        strict, constant = spelled(edge) if self.input.kind.is_floating else (False, edge)
        try:
            return strict, self._constant(constant)
        except OverflowError:  # Just outside the calendar: its first or last moment says the same.
            if edge < 0:
                return True, self._constant(max(edge + 1, math.nextafter(edge, 0)))
            return False, self._constant(math.nextafter(edge, 0))

    def _constant(self, code: float) -> str:
        if self.input.kind in (Kind.DATE, Kind.TIMESTAMP) and not self.is_coded:
            return self.spelling.moment(cast(date, self.input.decode(code)))
        return self.spelling.number(code)

    def code(self, *, unseen_as_missing: bool = False) -> str:
        """The input's code as a number, or NULL."""
        input, reading = self.input, self.spelling.dialect.reading
        if input.kind.has_levels:
            whens = [(self._level(code), str(code)) for code in range(len(input.levels))]
            if unseen_as_missing:
                return case(whens, None, self.value)
            return case([(f"{self.value} IS NOT NULL", case(whens, str(len(input.levels)), self.value))])
        if input.kind is Kind.BOOLEAN:
            return case(
                [(self.spelling.constant(truth), str(int(truth))) for truth in (False, True)],
                None,
                self.value,
            )
        if input.kind in (Kind.DATE, Kind.TIMESTAMP):
            pattern = reading.days if input.kind is Kind.DATE else reading.microseconds
            return f"({self.spelling.double(1)} * {pattern.format(x=self.value)})"
        return self.value


Readers = Mapping[int, InputValue]  # By the input's position.


def condition(predicate: AllOf, readers: Readers) -> str:
    return all_of(
        [
            readers[part.input].condition(part.values)
            if isinstance(part, Check)
            else any_of([condition(option, readers) for option in sorted(part.parts, key=_deepest_first)])
            for part in sorted(predicate.parts, key=_deepest_first)
        ]
    )


def _deepest_first(part: Check | AllOf | AnyOf) -> int:
    """A parser has the least left pending that way, and SQLite's has little room. Shallow parts stay put."""
    return -max(_depth(part), _SHALLOW)


def _depth(part: Check | AllOf | AnyOf) -> int:
    return 0 if isinstance(part, Check) else 1 + max(map(_depth, part.parts), default=0)
