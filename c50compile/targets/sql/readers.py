"""Conditions on one input. Each is true for exactly the values of its set, and otherwise false or NULL."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from typing import cast

from c50compile.data.conventions import TRUTHS
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.ir.values import KNOWN, ValueSet
from c50compile.plan.comparisons import spelled
from c50compile.targets.sql.layout import all_of, any_of, case
from c50compile.targets.sql.scopes import Holds, Scope
from c50compile.targets.sql.spelling import Spelling

NEVER = "1 = 0"
_HIGHEST = sys.float_info.max


@dataclass(frozen=True)
class Reader:
    """An input as some SQL sees it.

    Testing for a gap is dearer than comparing, so `value` may let some gaps (NaN, an empty string) pose
    as the code `impostor`. Only a set that holds that code then needs the `known` test as well.
    """

    spelling: Spelling
    input: Input
    value: str
    known: str
    missing: str
    impostor: float | None = None
    is_coded: bool = False  # Whether `value` is the input's code, as against the user's own value.
    source: str | None = None  # A cheaper thing than `value` to test for NULL.

    @classmethod
    def plain(cls, spelling: Spelling, input: Input, value: str, *, is_coded: bool = False) -> "Reader":
        return cls(spelling, input, value, f"{value} IS NOT NULL", f"{value} IS NULL", None, is_coded)

    @property
    def is_text(self) -> bool:
        return self.input.is_text and not self.is_coded

    def admits_gaps(self, values: ValueSet) -> bool:
        """Whether comparisons alone would let some gaps into a set."""
        return self.impostor is not None and values.has(self.impostor)

    def condition(self, values: ValueSet, *, gap_can_arrive: bool = True) -> str:
        return all_of(self.conjuncts(values, gap_can_arrive=gap_can_arrive))

    def conjuncts(self, values: ValueSet, *, gap_can_arrive: bool = True) -> list[str]:
        takes_gap = values.has_missing and gap_can_arrive
        if not values.edges:
            if values.starts_inside:
                return [self.known] if gap_can_arrive and not values.has_missing else []
            return [self.missing if takes_gap else NEVER]
        tests = self._membership(values) if self.input.kind.is_discrete else self._ranges(values)
        if takes_gap:
            missing = f"{self.source or self.value} IS NULL" if self.admits_gaps(values) else self.missing
            return [any_of([all_of(tests), missing])]
        return [*tests, self.known] if gap_can_arrive and self.admits_gaps(values) else tests

    def _membership(self, values: ValueSet) -> list[str]:
        input = self.input
        if input.kind is Kind.BOOLEAN and not self.is_coded:
            return [f"{self.value} = {self.spelling.constant(values.has(1))}"]
        negated = input.kind.has_levels and values.has(len(input.levels))
        codes = (KNOWN - values if negated else values).codes(input)
        return [self.spelling.member(self.value, list(map(self._level, codes)), negated=negated)]

    def _level(self, code: int) -> str:
        if self.is_coded:
            return str(code)
        level = self.input.levels[code]
        if isinstance(level, str):
            return self.spelling.text(level + self.spelling.dialect.reading.text_end)
        return self.spelling.bound(float(level))

    def _ranges(self, values: ValueSet) -> list[str]:
        for negated, points in ((False, values), (True, KNOWN - values)):
            if (codes := self._points(points)) is not None:
                return [self.spelling.member(self.value, list(map(self._constant, codes)), negated=negated)]
        ranges = [
            ([] if low is None else [self._above(low)]) + ([] if high == math.inf else [self._at_most(high)])
            for low, high in values.spans()
        ]
        return ranges[0] if len(ranges) == 1 else [any_of([all_of(tests) for tests in ranges])]

    def _points(self, values: ValueSet) -> list[float] | None:
        """The members of a set, if each of its stretches is one finite value."""
        if values.starts_inside or len(values.edges) % 2:
            return None
        lows, highs = values.edges[::2], values.edges[1::2]
        step = (lambda low: math.nextafter(low, math.inf)) if self.input.kind.is_floating else (1.0).__add__
        return list(highs) if list(map(step, lows)) == list(highs) else None

    def _at_most(self, edge: float) -> str:
        strict, constant = self._spelled(edge)
        return self.spelling.compare(self.value, "<" if strict else "<=", constant)

    def _above(self, edge: float) -> str:
        strict, constant = self._spelled(edge)
        return self.spelling.compare(self.value, ">=" if strict else ">", constant)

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
        return self.spelling.bound(code)

    def clean(self) -> str:
        """The value, or NULL for any gap."""
        return self.value if self.impostor is None else case([(self.known, self.value)])

    def code(self, *, unseen_as_gap: bool) -> str:
        """The input's code as a number, or NULL for any gap."""
        input, reading = self.input, self.spelling.dialect.reading
        if input.kind.has_levels:
            whens = [(self._level(code), str(code)) for code in range(len(input.levels))]
            code = case(whens, None if unseen_as_gap else str(len(input.levels)), self.value)
            if unseen_as_gap and self.impostor in (None, len(input.levels)):
                return code
            return case([(self.known, code)])
        if input.kind is Kind.BOOLEAN:
            return case(
                [(self.spelling.constant(truth), str(int(truth))) for truth in (False, True)],
                None,
                self.value,
            )
        if input.kind in (Kind.DATE, Kind.TIMESTAMP):
            pattern = reading.days if input.kind is Kind.DATE else reading.microseconds
            return f"({self.spelling.double(1)} * {pattern.format(x=self.value)})"
        return self.clean()


@dataclass(frozen=True)
class _FilledText(Reader):
    """Text in which every gap is the empty string, and so is one more level."""

    def admits_gaps(self, values: ValueSet) -> bool:
        return False

    def conjuncts(self, values: ValueSet, *, gap_can_arrive: bool = True) -> list[str]:
        if not values.edges:
            return super().conjuncts(values, gap_can_arrive=gap_can_arrive)
        negated = values.has(len(self.input.levels))
        items = list(map(self._level, (KNOWN - values if negated else values).codes(self.input)))
        items += [self.spelling.text("")] * (gap_can_arrive and values.has_missing != negated)
        return [self.spelling.member(self.value, items, negated=negated)]


@dataclass(frozen=True)
class _FilledNumber(Reader):
    """A number in two more columns, where gaps are the lowest and the highest double. Each comparison
    takes the column in which gaps fall on the side that they should."""

    filled: Callable[[float], Reader] = field(kw_only=True)

    def conjuncts(self, values: ValueSet, *, gap_can_arrive: bool = True) -> list[str]:
        edges, takes_gap = values.edges, values.has_missing and gap_can_arrive
        is_one_stretch = len(edges) == 1 or (len(edges) == 2 and not values.starts_inside and not takes_gap)
        if not is_one_stretch or any(abs(edge) >= _HIGHEST for edge in edges):
            return super().conjuncts(values, gap_can_arrive=gap_can_arrive)
        ((low, high),), outside = values.spans(), -_HIGHEST if takes_gap else _HIGHEST
        above = [] if low is None else [self.filled(-outside)._above(low)]
        return above + ([] if high == math.inf else [self.filled(outside)._at_most(high)])


def levels_for_booleans(input: Input) -> dict[bool, str]:
    """The levels, such as yes and no, that a database may hold as booleans."""
    words = (str(level) for level in reversed(input.levels))
    return {bool(TRUTHS[word.lower()]): word for word in words if word.isalpha() and word.lower() in TRUTHS}


def _of_text(spelling: Spelling, input: Input, value: str) -> Reader:
    reading = spelling.dialect.reading
    if reading.empty_is_null:
        return Reader.plain(spelling, input, value)
    empty = spelling.text(reading.text_end)
    missing = f"COALESCE({value}, {empty}) = {empty}"
    return Reader(spelling, input, value, f"{value} <> {empty}", missing, len(input.levels))


def column_reader(spelling: Spelling, input: Input, column: str, *, lenient: bool = False) -> Reader:
    """Reads the table's column afresh at every test."""
    reading = spelling.dialect.reading
    if input.is_text:
        text = column
        if reading.worded and (levels := levels_for_booleans(input)):
            words = {name: spelling.text(levels.get(name == "true", name)) for name in ("true", "false")}
            text = reading.worded.format(x=column, **words)
        return replace(_of_text(spelling, input, reading.text.format(x=text)), source=column)
    patterns = {Kind.BOOLEAN: reading.boolean, Kind.DATE: reading.date, Kind.TIMESTAMP: reading.timestamp}
    if input.kind in patterns:
        return Reader.plain(spelling, input, patterns[input.kind].format(x=column))
    value = ((lenient and reading.lenient_number) or reading.number).format(x=column)
    if reading.impostor is None:
        return Reader.plain(spelling, input, value)
    known, missing = reading.number_known.format(x=column), reading.number_missing.format(x=column)
    return Reader(spelling, input, value, known, missing, input.encode(reading.impostor), source=column)


def misreading(spelling: Spelling, input: Input, column: str) -> str | None:
    """A condition that is never true, but stops the query if the column holds what its input cannot be."""
    checks = spelling.dialect.checks
    if checks is None or input.is_text:
        return None
    kind = input.kind if input.kind in (Kind.BOOLEAN, Kind.DATE, Kind.TIMESTAMP) else Kind.NUMBER
    pattern = checks.no_number if kind is Kind.NUMBER else checks.unread
    test = pattern.format(x=column, value=column_reader(spelling, input, column).value)
    message = spelling.text(f"the column {input.name} holds text that is no {kind}")
    return checks.failure.format(test=test, x=column, message=message)


def column_of(spelling: Spelling, input: Input, *, qualified: bool) -> str:
    return "t." * qualified + spelling.name(input.name, qualified=qualified)


class Readers(dict[int, Reader]):
    """A reader for each input, by position, made when it is first wanted."""

    def __init__(self, make: Callable[[int], Reader]) -> None:
        self._make = make

    def __missing__(self, position: int) -> Reader:
        self[position] = self._make(position)
        return self[position]

    @classmethod
    def of_columns(cls, spelling: Spelling, schema: Schema, *, qualified: bool, lenient: bool) -> "Readers":
        def make(position: int) -> Reader:
            input = schema.inputs[position]
            column = column_of(spelling, input, qualified=qualified)
            return column_reader(spelling, input, column, lenient=lenient)

        return cls(make)

    def bound(self, scope: Scope) -> "Readers":
        """Readers of values that are converted once for each row."""

        def make(position: int) -> Reader:
            reader = self[position]
            hint = reader.input.name
            if reader.is_text:
                return _of_text(reader.spelling, reader.input, scope.bind(reader.value, Holds.OTHER, hint))
            return Reader.plain(reader.spelling, reader.input, scope.bind(reader.clean(), Holds.DOUBLE, hint))

        return Readers(make)

    def filled(self, scope: Scope) -> "Readers":
        """As `bound`, but with stand-ins for gaps, so that tests need not look out for NULL."""
        bound, spelling = self.bound(scope), scope.spelling

        def make(position: int) -> Reader:
            input = self[position].input
            if self[position].is_text:
                value = scope.bind(f"COALESCE({self[position].value}, '')", Holds.OTHER, input.name)
                return _FilledText(
                    spelling, input, value, f"{value} <> ''", f"{value} = ''", len(input.levels)
                )
            reader = bound[position]
            if not (input.kind.is_floating or input.kind is Kind.INTEGER):
                return reader

            @cache
            def filled(stand_in: float) -> Reader:
                hint = f"{input.name[:16]} or {'max' if stand_in > 0 else 'min'}"
                value = f"COALESCE({reader.value}, {spelling.double(stand_in)})"
                return replace(reader, value=scope.bind(value, Holds.DOUBLE, hint))

            return _FilledNumber(spelling, input, reader.value, reader.known, reader.missing, filled=filled)

        return Readers(make)

    def coded(self, scope: Scope, unseen_matters: Callable[[int], bool]) -> "Readers":
        """Readers of codes. Where an unseen category does not matter, it becomes a gap."""

        def make(position: int) -> Reader:
            reader = self[position]
            code = reader.code(unseen_as_gap=not unseen_matters(position))
            holds = Holds.WHOLE if reader.input.kind.is_discrete else Holds.DOUBLE
            return Reader.plain(
                reader.spelling, reader.input, scope.bind(code, holds, reader.input.name), is_coded=True
            )

        return Readers(make)
