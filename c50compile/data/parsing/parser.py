"""From a source's columns to the codes of known inputs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, partial
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.columns import Column, Measured, Spelled
from c50compile.data.conventions import TRUTHS, is_missing_word
from c50compile.data.conversion import column_of
from c50compile.data.options import ReadOptions
from c50compile.data.parsing import dates
from c50compile.data.parsing.ambiguity import Ambiguity, Cell, Parsed, only
from c50compile.data.parsing.levels import level_codes, text_levels
from c50compile.data.parsing.numbers import MARKS, are_whole, number_in
from c50compile.data.parsing.numerals import plain_numeral
from c50compile.data.parsing.shapes import Flags, trimmed
from c50compile.data.sources.base import RowBatch, RowSource
from c50compile.data.spelling import Unreadable
from c50compile.data.table import Floats
from c50compile.ir.schema import Input, Kind, Level
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import listed, option, shown
from c50compile.support.progress import log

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


class ColumnParser:
    """Reads the columns of one source, and remembers from batch to batch how it writes numbers and dates."""

    batch: RowBatch

    def __init__(self, source: RowSource, positions: Sequence[int], options: ReadOptions) -> None:
        self.source, self.options, self.positions = source, options, positions
        self._na_texts = sorted({str(text).strip() for text in options.na})
        numbers = (number_in(text, ".") for text in self._na_texts)
        self._na_numbers = [number for number in numbers if number is not None and not math.isnan(number)]
        self.marks = Ambiguity("decimal", source.label, _numbers_meant)
        self.orders = Ambiguity("date_order", source.label, _dates_meant)
        self._short_years: set[int] = set()

    def name(self, position: int) -> str:
        return shown(self.source.names[position])

    def place(self, row: int | np.integer) -> str:
        return f"{self.source.place} {self.batch.places[int(row)]}"

    def column(self, position: int) -> Column:
        try:
            column = column_of(self.batch.values(position))
        except Unreadable as fault:
            raise C50Error(
                f"{self.source.label}: {self.name(position)} holds {fault}; convert them to numbers or text, "
                f"or in training leave the column out with {option('ignore')}"
            ) from None
        if not self._na_texts:
            return column
        if isinstance(column, Spelled):
            texts = column.array
            is_missing = pc.is_in(trimmed(texts), arrow.texts(self._na_texts).cast(texts.type))
            return replace(column, spellings=pc.if_else(is_missing, pa.nulls(1, texts.type)[0], texts))
        return replace(column, codes=self._without_na(column.codes)) if column.kind is Kind.NUMBER else column

    def _without_na(self, numbers: NDArray[Any]) -> NDArray[Any]:
        return np.where(np.isin(numbers, self._na_numbers), np.nan, numbers) if self._na_numbers else numbers

    def codes(self, position: int, input: Input, column: Column | None = None) -> NDArray[Any]:
        """An input's codes. Numbers that were stored as such come back as they are, in their own dtype."""
        column = self.column(position) if column is None else column
        if isinstance(column, Measured) and (codes := _measured_codes(column, input.kind)) is not None:
            return codes
        if input.kind.has_levels:
            column = self.spelled(position, column)
            return column.spread(level_codes(self.levels(position, input, column), input))
        # Parsing a numeral costs about as much as numbering it.
        is_numerals = isinstance(column, Spelled) and (input.kind.is_floating or input.kind is Kind.INTEGER)
        spelled = column if isinstance(column, Spelled) and is_numerals else column.spelled()
        return spelled.spread(self.strictly(position, input, spelled))

    def levels(self, position: int, input: Input, column: Spelled, expected: str = "") -> list[Level | None]:
        """What each spelling stands for: one of the input's levels, an unseen one, or None if missing."""
        if input.is_text:
            try:
                return text_levels(column, input, is_sheet=self.source.is_sheet)
            except Unreadable as fault:
                where = f"{self.source.label}: {self.name(position)}"
                raise C50Error(f"{where} holds {fault}; give those words instead") from None
        numbers = self.strictly(position, input, column, expected).tolist()
        return [
            None
            if math.isnan(n)
            else int(n)
            if n.is_integer() and _is_exact(column, at, n)
            else column.trimmed(at)
            for at, n in enumerate(numbers)
        ]

    def spelled(self, position: int, column: Column | None = None) -> Spelled:
        """A column that is to be matched with levels. pandas makes floats of long codes if one is missing."""
        column = self.column(position) if column is None else column
        if isinstance(column, Measured) and column.kind is Kind.NUMBER and column.codes.dtype.kind == "f":
            sizes, exact = np.abs(column.codes), 2.0 ** (np.finfo(column.codes.dtype).nmant + 1)
            if (is_rounded := (sizes > exact) & (sizes < np.inf)).any():
                raise C50Error(
                    f"{self.source.label}: {self.name(position)} holds codes as floating-point numbers, "
                    f"and in {self.place(is_rounded.argmax())} one is too long to have kept its last digits; "
                    "store the column as text or as integers"
                )
        return column.spelled()

    def strictly(self, position: int, input: Input, column: Spelled, expected: str = "") -> Floats:
        """Each spelling's code, where all have to be of the input's kind. An error calls that `expected`."""
        kind = input.kind
        if kind is Kind.BOOLEAN:
            codes, strays = truths(column)
        elif kind in (Kind.DATE, Kind.TIMESTAMP):
            codes, strays = self.moments(position, column, input.date_order)
            codes = np.floor(codes / dates.DAY) if kind is Kind.DATE else codes
        else:
            codes, strays = self.numbers(position, column, input.decimal)
            if kind in (Kind.FLOAT32, Kind.INTEGER) and strays.any():
                others = np.array([_other_number(text.strip(), kind) for text in column.texts], np.float64)
                codes, strays = np.where(strays, others, codes), strays & np.isnan(others)
        if kind is Kind.INTEGER:
            strays = strays | (np.floor(codes) < codes)
            for at in np.flatnonzero(np.abs(codes) >= MAX_INTEGER).tolist():
                strays[at] = not _is_exact(column, at, codes[at])
        if strays.any():
            advice = f"correct that, or make it a missing value with {option('na')}"
            raise self.stray_error(
                position, column, column.spread(strays), expected or _EXPECTED[kind], advice
            )
        return codes

    def stray_error(
        self, position: int, column: Spelled, strays: Flags, expected: str, advice: str
    ) -> C50Error:
        """`strays` are flags of rows."""
        rows, spellings = np.flatnonzero(strays), column.positions()
        found = [
            f"{shown(column.trimmed(int(spellings[row])))} ({self.place(row)})" for row in rows[:_ROWS_NAMED]
        ]
        return C50Error(
            f"{self.source.label}: {self.name(position)} should hold {expected}, "
            f"but has {listed(found, total=len(rows))}; {advice}"
        )

    def _cell(self, position: int, column: Spelled, spelling: int) -> Cell:
        row = spelling if column.rows is None else np.argmax(column.rows == spelling)
        return Cell(self.source.names[position], column.trimmed(spelling), self.place(row))

    def numbers(self, position: int, column: Spelled, record: str | None = None) -> Parsed:
        """`record` is the decimal mark that the input had in training."""
        numerals, mark = column.numerals(), self.options.decimal
        if mark is not None:
            codes, strays = numerals.parsed(mark)
        else:
            evidence = numerals.evidence() if record == "," else numerals.quick_evidence()
            cell = partial(self._cell, position, column)
            way = self.marks.choose(position, evidence, record, cell, self._guess_mark)
            codes, strays = numerals.parsed(way or ".")
        return Parsed(self._without_na(codes), strays)

    def _guess_mark(self, doubt: Cell) -> str | None:
        """Programs write points, in frames and between commas. Elsewhere another column has to show it."""
        if "." in doubt.text and not self.source.is_sheet:
            return "."
        if "." in doubt.text and self.source.separator == ",":
            return None if "," in self._proven_marks else "."
        return only(self._proven_marks)

    @cached_property
    def _proven_marks(self) -> set[str]:
        """What all the columns prove, in the batch in which it is first asked."""
        found = (column.numerals().quick_evidence().way for column in self._text_columns())
        return self.marks.proven_ways() | set(filter(None, found))

    def moments(self, position: int, column: Spelled, record: str | None = None) -> Parsed:
        """`record` is the order of day and month that the input had in training."""
        moments = dates.Moments(column.array)
        if moments.has_short_year and position not in self._short_years:
            self._short_years.add(position)
            log.warning(f"{self.name(position)} has two-digit years, which are taken to lie in 1969 to 2068")
        order = self.options.date_order or self.orders.choose(
            position,
            moments.evidence(),
            record,
            partial(self._cell, position, column),
            lambda _: only(self._proven_orders),
        )
        return moments.parsed(order or dates.ORDERS[0])

    @cached_property
    def _proven_orders(self) -> set[str]:
        found = (dates.Moments(column.array).evidence().way for column in self._text_columns())
        return self.orders.proven_ways() | set(filter(None, found))

    def _text_columns(self) -> Iterator[Spelled]:
        return (column for column in map(self.column, self.positions) if isinstance(column, Spelled))

    def with_record(self, position: int, input: Input) -> Input:
        """The input, with a record of how this source spells it. All the columns must have been read."""
        if input.kind in (Kind.DATE, Kind.TIMESTAMP):
            order = self.options.date_order or self.orders.way_of(position) or only(self.orders.proven_ways())
            return replace(input, date_order=cast(Any, order))
        if input.is_text or input.kind is Kind.BOOLEAN:
            return input
        mark = self.options.decimal or self.marks.way_of(position) or self._common_mark
        return replace(input, decimal=",") if mark == "," else input

    @cached_property
    def _common_mark(self) -> str | None:
        return only(self.marks.proven_ways())


def truths(column: Spelled) -> Parsed:
    words = (text.strip().lower() for text in column.texts)
    codes = [math.nan if is_missing_word(word) else TRUTHS.get(word) for word in words]
    return Parsed(np.array(codes, np.float64), np.array([code is None for code in codes], bool))


def _numbers_meant(text: str) -> dict[str, str]:
    return {mark: f"{number_in(text, mark):.10g}" for mark in MARKS}


def _dates_meant(text: str) -> dict[str, str]:
    return {"dmy": "day first", "mdy": "month first"}


def _is_exact(column: Spelled, spelling: int, whole: float) -> bool:
    """Whether a whole number is just what was written. The double nearest to 2^53 + 1 is 2^53."""
    if abs(whole) != MAX_INTEGER:
        return abs(whole) < MAX_INTEGER
    numerals = (plain_numeral(column.trimmed(spelling), mark) for mark in MARKS)
    return any(numeral is not None and Decimal(numeral) == int(whole) for numeral in numerals)


def _other_number(text: str, kind: Kind) -> float | None:
    """scikit-learn's models take a boolean as a number, and C5.0's a time of day."""
    if kind is Kind.INTEGER:
        return dates.seconds_in(text)
    return TRUTHS[text.lower()] if text.lower() in ("true", "false") else None


def _measured_codes(column: Measured, kind: Kind) -> NDArray[Any] | None:
    """None if the values have to be looked at one by one."""
    if column.kind is Kind.TIMESTAMP:
        if kind is Kind.DATE:
            return np.floor(column.codes / dates.DAY)  # type: ignore[no-any-return]
        return column.codes if kind is Kind.TIMESTAMP else None
    fits = kind.is_floating or kind is column.kind or (kind is Kind.INTEGER and are_whole(column.codes))
    return column.codes if fits else None
