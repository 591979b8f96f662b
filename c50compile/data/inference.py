"""Deciding what type a column of training data has."""

import re
from collections.abc import Callable
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data import dates, numerals
from c50compile.data.columns import Column, Measured, Spelled, are_whole
from c50compile.data.declarations import Declaration
from c50compile.data.interpreter import Interpreter, Parsed, level_codes, truths
from c50compile.errors import C50Error
from c50compile.ir.schema import Input, Kind, Level
from c50compile.phrasing import listed, shown

_NOT_A_WORD = re.compile(r"\W{0,3}\d|\W?inf(?:inity)?$|true$|false$|[a-z]{3,9}\.? \d", re.IGNORECASE)
_UNADORNED = re.compile(r"(?:-?[0-9]++(?:[.,][0-9]++)?(?:[eE][-+]?[0-9]++)?\n)++")
_DIGITS_ONLY = re.compile(r"(?:-?[0-9]+)?")
_SAMPLE = 200  # Spellings, among which a column of numbers or dates has at least one.
_FEW_ROWS = 2
_FEW_SHARE = 0.1
_MANY_VALUES_PER_WORD = 5


class Typed(NamedTuple):
    input: Input
    codes: NDArray[Any]


def typed(reader: Interpreter, position: int, column: Column, declaration: Declaration | None) -> Typed:
    name = reader.source.names[position]
    if declaration is not None:
        if declaration.kind.has_levels:
            return _with_levels(reader, position, column.spelled(), declaration)
        input = Input(name, declaration.kind)
        return Typed(input, reader.codes(position, input, column))
    if isinstance(column, Spelled):
        measured = measured_values(reader, position, column)
        if measured is None:
            if column.declared is not None:
                return _with_levels(reader, position, column, Declaration(column.declared))
            return _category(name, Kind.CATEGORY, _words(column), column)
        column = measured
    is_date = column.kind is Kind.TIMESTAMP and not (np.fmod(column.codes, dates.DAY) ** 2 > 0).any()
    input = Input(name, Kind.DATE if is_date else column.kind)
    return Typed(input, reader.codes(position, input, column))


def measured_values(reader: Interpreter, position: int, column: Spelled) -> Measured | None:
    """The booleans, numbers or timestamps that the column spells, if that is what it holds."""
    if column.declared is not None and column.all_text:
        return None
    sample = list(islice(filterfalse(numerals.is_gap_word, map(str.strip, column.texts)), _SAMPLE))
    if not any(map(_NOT_A_WORD.match, sample)):
        return None
    if all(text.lower() in ("true", "false") for text in sample):
        codes, strays = truths(column)
        return None if strays.any() else Measured(Kind.BOOLEAN, column.spread(codes))
    if column.declared is not None:
        return None
    if any(map(numerals.looks_like_number, sample)) and not _are_codes(column):
        judge = _Judge(reader, position, column, Kind.NUMBER, numerals.looks_like_number)
        if measured := judge.measured(sample, reader.numbers):
            return measured
    if any(dates.looks_like_date(text) for text in sample if not text.isdigit()):
        return _Judge(reader, position, column, Kind.TIMESTAMP, dates.looks_like_date).measured(
            sample, reader.moments
        )
    return None


def _are_codes(column: Spelled) -> bool:
    """Digits are codes if some start with a zero, or if a source that has numbers stores them as text."""
    if numerals.has_leading_zero(column.trimmed):
        return True
    return column.all_text and not column.loose and all(map(_DIGITS_ONLY.fullmatch, column.trimmed))


class _Judge(NamedTuple):
    """Tells a column of values with a few mistakes in it from a column of words."""

    reader: Interpreter
    position: int
    column: Spelled
    kind: Kind
    resembles: Callable[[str], bool]

    def measured(self, sample: list[str], parse: Callable[[int, Spelled], Parsed]) -> Measured | None:
        reader, position, column, kind, resembles = self
        # Asked first, so that a column of words is never held up by a doubt about "1,234".
        is_plain = kind is Kind.NUMBER and _UNADORNED.fullmatch("\n".join(sample) + "\n")
        if not is_plain and not all(map(resembles, sample)) and not self._has_few_words():
            return None
        codes, strays = parse(position, column)
        if not strays.any():
            return Measured(kind, column.spread(codes))
        if not self._has_few_words():
            return None
        name = reader.source.names[position]
        advice = f"correct that, make it a gap with --na, or say --types {shown(name + '=category')}"
        raise reader.stray_error(
            position, column, strays, Kind.DATE if kind is Kind.TIMESTAMP else kind, advice
        )

    def _has_few_words(self) -> bool:
        values, words = set(), set()
        value_rows = word_rows = 0
        for text, rows in zip(self.column.trimmed, self.column.counts().tolist(), strict=True):
            if text in values or (text not in words and self.resembles(text)):
                values.add(text)
                value_rows += rows
            elif not numerals.is_gap_word(text):
                words.add(text)
                word_rows += rows
        if len(values) > _MANY_VALUES_PER_WORD * max(2, len(words)):
            return True
        return value_rows > word_rows and word_rows <= max(_FEW_ROWS, _FEW_SHARE * (value_rows + word_rows))


def _words(column: Spelled) -> list[Level | None]:
    return [text or None for text in (column.trimmed if column.loose else column.texts)]


def _with_levels(reader: Interpreter, position: int, column: Spelled, declaration: Declaration) -> Typed:
    name, (kind, listing) = reader.source.names[position], declaration
    values = _whole_numbers(column) or _words(column)
    if not listing:
        return _category(name, kind, values, column)
    is_numbered = any(isinstance(value, int) for value in values)
    order = (is_numbered and _whole_numbers(Spelled(list(listing), column.rows, loose=True))) or listing
    input = Input(name, kind, tuple(dict.fromkeys(level for level in order if level is not None)))
    values, counts = reader.levels(position, input, column), column.counts()
    others = {
        v: None
        for v, n in zip(values, counts, strict=True)
        if n and v is not None and v not in input.positions
    }
    if others:
        raise C50Error(
            f"{reader.source.label}: {shown(name)} has {listed([shown(str(value)) for value in others])}, "
            "which its declared levels do not list; add that, or make it a gap with --na"
        )
    return Typed(input, column.spread(level_codes(values, input)))


def _whole_numbers(column: Spelled) -> list[Level | None] | None:
    """Levels are integers where the source stores integers, or where a file spells nothing else."""
    if (column.all_text and not column.loose) or _are_codes(column):
        return None
    numbers, strays = numerals.numbers_in(column.trimmed, ".")
    if strays.any() or not are_whole(numbers) or np.isnan(numbers).all():
        return None
    return [None if number != number else int(number) for number in numbers.tolist()]


def _category(name: str, kind: Kind, values: list[Level | None], column: Spelled) -> Typed:
    found: list[Any] = [value for value in dict.fromkeys(values) if value is not None]
    input = Input(name, kind, tuple(found if column.declared is Kind.ORDERED else sorted(found)))
    return Typed(input, column.spread(level_codes(values, input)))
