"""From a source's columns to the codes of known inputs."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data import dates, numerals
from c50compile.data.columns import Column, Measured, Spelled, are_whole
from c50compile.data.conventions import TRUTHS
from c50compile.data.numerals import Flags
from c50compile.data.options import ReadOptions
from c50compile.data.sources.base import Batch, Source
from c50compile.data.spelling import Unreadable
from c50compile.data.table import Floats
from c50compile.data.texts import Texts
from c50compile.ir.schema import Input, Kind, Level
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import listed, shown
from c50compile.support.progress import log

Proof = Callable[[Texts], str | None]

_EXPECTED = {
    Kind.NUMBER: "numbers",
    Kind.FLOAT32: "numbers",
    Kind.INTEGER: "whole numbers up to 2^53",
    Kind.CATEGORY: "whole-number codes",
    Kind.ORDERED: "whole-number codes",
    Kind.BOOLEAN: "true or false",
    Kind.DATE: "dates",
    Kind.TIMESTAMP: "timestamps",
}
_ROWS_NAMED = 3


class Parsed(NamedTuple):
    """For each spelling of a column, its code and whether it has none."""

    codes: Floats
    strays: Flags


class Interpreter:
    """Reads one source, and remembers from batch to batch how it writes numbers and dates."""

    batch: Batch

    def __init__(self, source: Source, positions: Sequence[int], options: ReadOptions) -> None:
        self.source, self.options, self._positions = source, options, positions
        self._na_texts = {str(text).strip() for text in options.na}
        numbers = (numerals.number_in(text, ".") for text in self._na_texts)
        self._na_numbers = [number for number in numbers if number is not None and not math.isnan(number)]
        self._marks: dict[int, str] = {}
        self._orders: dict[int, str] = {}
        self._proofs: dict[Proof, set[str]] = {}
        self._short_years: set[int] = set()

    def name(self, position: int) -> str:
        return shown(self.source.names[position])

    def column(self, position: int) -> Column:
        try:
            column = self.batch.column(position)
        except Unreadable as fault:
            raise C50Error(
                f"{self.source.label}: {self.name(position)} holds {fault}; "
                "convert them to numbers or text, or in training leave the column out with --ignore"
            ) from None
        if not self._na_texts:
            return column
        if isinstance(column, Measured):
            return (
                replace(column, codes=self._without_na(column.codes))
                if column.kind is Kind.NUMBER
                else column
            )
        is_missing = np.zeros(len(column.texts), bool)
        for text in self._na_texts:
            is_missing[column.bare.equal_to(text)] = True
        return replace(column, texts=Texts.of(column.texts).blanking(is_missing))

    def _without_na(self, numbers: NDArray[Any]) -> NDArray[Any]:
        return np.where(np.isin(numbers, self._na_numbers), np.nan, numbers) if self._na_numbers else numbers

    def codes(self, position: int, input: Input, column: Column | None = None) -> NDArray[Any]:
        """An input's codes. Numbers that were stored as such come back as they are, in their own dtype."""
        column = self.column(position) if column is None else column
        if isinstance(column, Measured) and (codes := _measured_codes(column, input.kind)) is not None:
            return codes
        spelled = column if isinstance(column, Spelled) and not input.kind.has_levels else column.spelled()
        if input.kind.has_levels:
            return spelled.spread(level_codes(self.levels(position, input, spelled), input))
        return spelled.spread(self.strictly(position, input.kind, spelled))

    def levels(self, position: int, input: Input, column: Spelled) -> list[Level | None]:
        """What each spelling stands for: one of the input's levels, an unseen one, or None for a gap."""
        if input.levels and not isinstance(input.levels[0], str):
            numbers = self.strictly(position, input.kind, column).tolist()
            return [None if math.isnan(n) else int(n) if n.is_integer() else str(n) for n in numbers]
        known, texts = input.positions, list(column.texts)
        levels: list[Level | None] = [
            text if text in known else (text.strip() if column.loose else text) or None for text in texts
        ]
        if (column.all_text and not column.loose) or known.keys() >= {*levels} - {None}:
            return levels
        likeness = _as_typed if column.all_text else _as_stored
        alike = {likeness(str(level)): level for level in reversed(input.levels)}
        if not column.all_text and {*texts} <= {"true", "false", ""} and not alike.keys() & {"true", "false"}:
            alike = self._levels_of_booleans(position, input)
        return [v if v is None or v in known else alike.get(likeness(str(v)), v) for v in levels]

    def _levels_of_booleans(self, position: int, input: Input) -> dict[object, Level]:
        """Libraries turn yes and no into booleans. No boolean is scored as an unseen category."""
        yes, no = ([v for v in input.levels if TRUTHS.get(str(v).lower()) == truth] for truth in (1, 0))
        if len(yes) != 1 or len(no) != 1:
            raise C50Error(
                f"{self.source.label}: {self.name(position)} holds booleans, but the model knows it by "
                f"{listed([shown(str(level)) for level in input.levels])}; give those words instead"
            )
        return {"true": yes[0], "false": no[0]}

    def strictly(self, position: int, kind: Kind, column: Spelled) -> Floats:
        """Each spelling's code, where all have to be of one kind."""
        if kind is Kind.BOOLEAN:
            codes, strays = truths(column)
        elif kind in (Kind.DATE, Kind.TIMESTAMP):
            codes, strays = self.moments(position, column)
            codes = np.floor(codes / dates.DAY) if kind is Kind.DATE else codes
        else:
            codes, strays = self.numbers(position, column)
            for stray in np.flatnonzero(strays):
                if (code := _other_number(column.trimmed[int(stray)], kind)) is not None:
                    codes[stray], strays[stray] = code, False
        if kind is Kind.INTEGER:
            strays |= (np.floor(codes) < codes) | (np.abs(codes) > MAX_INTEGER)
        if strays.any():
            raise self.stray_error(position, column, strays, kind, "correct that, or make it a gap with --na")
        return codes

    def stray_error(self, position: int, column: Spelled, strays: Flags, kind: Kind, advice: str) -> C50Error:
        rows = np.flatnonzero(strays[column.rows])
        found = [
            f"{shown(column.trimmed[int(column.rows[row])])} ({self.place(row)})"
            for row in rows[:_ROWS_NAMED]
        ]
        return C50Error(
            f"{self.source.label}: {self.name(position)} should hold {_EXPECTED[kind]}, "
            f"but has {listed(found, total=len(rows))}; {advice}"
        )

    def place(self, row: int | np.integer) -> str:
        return f"{self.source.place} {self.batch.places[int(row)]}"

    def numbers(self, position: int, column: Spelled) -> Parsed:
        codes, strays = numerals.numbers_in(column.bare, self._mark(position, column))
        return Parsed(self._without_na(codes), strays)

    def _mark(self, position: int, column: Spelled) -> str:
        if not column.all_text and "." in "".join(column.texts):  # Stored numbers are spelled with a point.
            return "."
        if mark := self.options.decimal or self._marks.get(position):
            return mark
        mark = numerals.proven_mark(column.bare)
        if mark is None and (doubtful := numerals.number_in_doubt(column.bare)) is not None:
            mark = self._mark_of_others(position, column, doubtful)
        if mark is not None:
            self._marks[position] = mark
        return mark or "."

    def _mark_of_others(self, position: int, column: Spelled, doubtful: int) -> str:
        """1.234 is a fraction unless the file points to decimal commas. For 1,234 there has to be proof."""
        separator, text = self.source.separator, column.bare[doubtful]
        has_point = "." in text
        if has_point and separator is None:
            return "."
        marks = self._proven(numerals.proven_mark)
        if has_point and separator != ";" and "," not in marks:
            return "."
        if len(marks) == 1 and not (has_point and separator == ","):
            return next(iter(marks))
        readings = (f"{numerals.number_in(text, mark):.10g} (--decimal {mark})" for mark in ".,")
        raise self._doubt(position, column, doubtful, " or ".join(readings))

    def moments(self, position: int, column: Spelled) -> Parsed:
        moments = dates.Moments(column.bare)
        if moments.has_short_year and position not in self._short_years:
            self._short_years.add(position)
            log.warning(f"{self.name(position)} has two-digit years, which are taken to lie in 1969 to 2068")
        order = self._order(position, column, moments)
        return Parsed(moments.codes(order), moments.strays(order))

    def _order(self, position: int, column: Spelled, moments: dates.Moments) -> str:
        if order := self.options.date_order or self._orders.get(position):
            return order
        order = moments.proven_order()
        if order is None and (doubtful := moments.in_doubt()) is not None:
            if len(orders := self._proven(dates.proven_order)) != 1:
                readings = "day first (--date-order dmy) or month first (--date-order mdy)"
                raise self._doubt(position, column, doubtful, readings)
            (order,) = orders
        if order is not None:
            self._orders[position] = order
        return order or dates.ORDERS[0]

    def _proven(self, proof: Proof) -> set[str]:
        """What all the columns prove, as far as they had been read when it was first asked."""
        if proof not in self._proofs:
            columns = map(self.column, self._positions)
            found = (proof(c.bare) for c in columns if isinstance(c, Spelled) and c.all_text)
            self._proofs[proof] = set(filter(None, found))
        return self._proofs[proof]

    def _doubt(self, position: int, column: Spelled, spelling: int, readings: str) -> C50Error:
        text, place = column.bare[spelling], self.place(np.argmax(column.rows == spelling))
        return C50Error(
            f"{self.source.label}: in {self.name(position)}, {shown(text)} ({place}) could be {readings}; "
            "say which"
        )


def truths(column: Spelled) -> Parsed:
    words = map(str.lower, column.trimmed)
    codes = [math.nan if numerals.is_gap_word(word) else TRUTHS.get(word) for word in words]
    return Parsed(np.array(codes, np.float64), np.array([code is None for code in codes], bool))


def _other_number(text: str, kind: Kind) -> float | None:
    """scikit-learn's models take a boolean as a number, and C5.0's a time of day."""
    if kind is Kind.FLOAT32 and text.lower() in ("true", "false"):
        return TRUTHS[text.lower()]
    return dates.seconds_in(text) if kind is Kind.INTEGER else None


def level_codes(levels: Sequence[Level | None], input: Input) -> Floats:
    code_of, unseen = input.positions.get, len(input.levels)
    return np.array([math.nan if level is None else code_of(level, unseen) for level in levels], np.float64)


def _measured_codes(column: Measured, kind: Kind) -> NDArray[Any] | None:
    """None if the values have to be looked at one by one."""
    if column.kind is Kind.TIMESTAMP:
        if kind is Kind.DATE:
            return np.floor(column.codes / dates.DAY)  # type: ignore[no-any-return]
        return column.codes if kind is Kind.TIMESTAMP else None
    fits = kind.is_floating or kind is column.kind or (kind is Kind.INTEGER and are_whole(column.codes))
    return column.codes if fits else None


def _as_typed(text: str) -> str:
    """A cell loses the spaces round it, and macOS may save an accent as a character of its own."""
    return unicodedata.normalize("NFC", text.strip())


def _as_stored(text: str) -> object:
    """A library that read "007" or "TRUE" from a file has kept the value and lost the spelling."""
    if text.lower() in ("true", "false"):
        return text.lower()
    if text.isascii() and text.isdigit():
        return text.lstrip("0")
    number = None if numerals.is_gap_word(text) else numerals.number_in(text, ".")
    return text if number is None else number
