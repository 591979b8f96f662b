"""Deciding what type a column of training data has."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data import dates, numerals
from c50compile.data.columns import Column, Measured, Spelled, are_whole
from c50compile.data.declarations import Declaration
from c50compile.data.interpreter import Interpreter, Parsed, level_codes, truths
from c50compile.data.numerals import Flags
from c50compile.ir.schema import Input, Kind, Level
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, shown

_NOT_A_WORD = re.compile(r"\W{0,3}\d|\W?inf(?:inity)?$|true$|false$|[a-z]{3,9}\.? \d", re.IGNORECASE)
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
            column = column.spelled()
            return _category(name, Kind.CATEGORY, _words(column), column)
        column = measured
    is_date = column.kind is Kind.TIMESTAMP and _are_midnights(column.codes)
    input = Input(name, Kind.DATE if is_date else column.kind)
    return Typed(input, reader.codes(position, input, column))


def _are_midnights(codes: NDArray[Any]) -> bool:
    return not (np.abs(codes - np.rint(codes / dates.DAY) * dates.DAY) > 0).any()


def measured_values(reader: Interpreter, position: int, column: Spelled) -> Measured | None:
    """The booleans, numbers or timestamps that the column spells, if that is what it holds."""
    if column.declared is not None and column.all_text:
        return None
    if not any(map(_NOT_A_WORD.match, _sample(column))):
        return None
    if all(text.lower() in ("true", "false") for text in _sample(column)):
        codes, strays = truths(column)
        return None if strays.any() else Measured(Kind.BOOLEAN, column.spread(codes))
    if column.declared is not None:
        return None
    numbers = _Judge(reader, position, column, Kind.NUMBER, numerals.look_like_numbers, reader.numbers)
    if numerals.are_unadorned(column.bare, "."):
        return None if _are_codes(column) else numbers.parsed()
    sample = list(_sample(column))
    if not _are_codes(column) and (measured := numbers.measured(sample)):
        return measured
    if not dates.look_like_dates([text for text in sample if not text.isdigit()]).any():
        return None
    moments = _Judge(reader, position, column, Kind.TIMESTAMP, dates.look_like_dates, reader.moments)
    return moments.measured(sample)


def _sample(column: Spelled) -> Iterator[str]:
    return islice(filterfalse(numerals.is_gap_word, map(str.strip, column.texts)), _SAMPLE)


def _are_codes(column: Spelled) -> bool:
    """Digits are codes if some start with a zero, or if a source that has numbers stores them as text."""
    if column.bare.numerals(".").has_leading_zero:
        return True
    return column.all_text and not column.loose and all(map(_DIGITS_ONLY.fullmatch, column.trimmed))


class _Judge(NamedTuple):
    """Tells a column of values with a few mistakes in it from a column of words."""

    reader: Interpreter
    position: int
    column: Spelled
    kind: Kind
    resemble: Callable[[Sequence[str]], Flags]
    parse: Callable[[int, Spelled], Parsed]

    def measured(self, sample: list[str]) -> Measured | None:
        # Asked first, so that a column of words is never held up by a doubt about "1,234".
        likely = self.resemble(sample)
        return self.parsed() if likely.all() or (likely.any() and self._has_few_words()) else None

    def parsed(self) -> Measured | None:
        reader, position, column, kind = self.reader, self.position, self.column, self.kind
        codes, strays = self.parse(position, column)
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
        texts, positions = self.column.bare.numbered()
        rows = np.bincount(positions, self.column.counts())
        is_value = self.resemble(texts)
        is_word = ~is_value & ~numerals.are_gap_words(texts)
        if is_value.sum() > _MANY_VALUES_PER_WORD * max(2, is_word.sum()):
            return True
        value_rows, word_rows = float(rows[is_value].sum()), float(rows[is_word].sum())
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
    numbers, strays = numerals.numbers_in(column.bare, ".")
    if strays.any() or not are_whole(numbers) or np.isnan(numbers).all():
        return None
    return [None if number != number else int(number) for number in numbers.tolist()]


def _category(name: str, kind: Kind, values: Sequence[Level | None], column: Spelled) -> Typed:
    found: dict[Any, None] = dict.fromkeys(values)
    found.pop(None, None)
    input = Input(name, kind, tuple(found if column.declared is Kind.ORDERED else sorted(found)))
    return Typed(input, column.spread(level_codes(values, input)))
