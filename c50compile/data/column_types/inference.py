"""Deciding what type a column of training data has."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, filterfalse, islice, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.column_types.declarations import Declaration, types_option
from c50compile.data.columns import Column, Measured, Spelled
from c50compile.data.conventions import is_missing_word
from c50compile.data.parsing import dates
from c50compile.data.parsing.levels import level_codes
from c50compile.data.parsing.numbers import are_whole, fit_doubles, looks_like_number
from c50compile.data.parsing.parser import ColumnParser, truths
from c50compile.data.parsing.shapes import Flags, Shapes
from c50compile.ir.schema import Input, Kind, Level
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, option, shown

_NOT_A_WORD = re.compile(r"\W{0,3}\d|\W?inf(?:inity)?$|true$|false$|[a-z]{3,9}\.? \d", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"\s*-?[0-9]+\s*|")
_CODE = re.compile(r"\s*[-+]?[0-9]+(?:[.,]00?)?\s*")  # 1E3, 1.000 and 100% are names, and not codes.
_SAMPLE = 200  # Spellings, among which a column of numbers or dates has at least one.
_FEW_ROWS = 2
_FEW_SHARE = 0.1
_MANY_VALUES_PER_WORD = 5


class Typed(NamedTuple):
    input: Input
    codes: NDArray[Any]


def declared_type(parser: ColumnParser, position: int, column: Column, declaration: Declaration) -> Typed:
    if declaration.kind.has_levels:
        return _with_levels(parser, position, parser.spelled(position, column), declaration)
    input = Input(parser.source.names[position], declaration.kind, width=declaration.width)
    codes = parser.codes(position, replace(input, decimal=None), column)
    if declaration.width is not None:
        limits = np.iinfo(declaration.width)
        strays = (np.floor(codes) < codes) | (codes < limits.min) | (codes > limits.max)
        if strays.any():
            expected = f"whole numbers from {limits.min} to {limits.max}"
            column = column.spelled()
            raise parser.stray_error(position, column, strays, expected, "declare a wider type")
    return Typed(input, codes)


def inferred_values(parser: ColumnParser, position: int, column: Column) -> Column:
    """Booleans, numbers or timestamps, if that is what the column holds; otherwise its numbered spellings."""
    if isinstance(column, Measured):
        is_codes = column.codes.dtype.kind in "iu" and not fit_doubles(column.codes)
        return column.spelled() if is_codes else column
    if column.declared is None and _are_plain_numerals(column):
        if _are_codes(parser, column):
            return column.spelled()
        return _checked(parser, position, column, Kind.NUMBER) or column.spelled()
    column = column.spelled()
    return _measured(parser, position, column) or column


def inferred_type(parser: ColumnParser, position: int, values: Column) -> Typed:
    """`values` are the `inferred_values`."""
    name = parser.source.names[position]
    if isinstance(values, Measured):
        is_date = values.kind is Kind.TIMESTAMP and _are_midnights(values.codes)
        input = Input(name, Kind.DATE if is_date else values.kind)
        return Typed(input, parser.codes(position, input, values))
    if values.declared is not None:
        return _with_levels(parser, position, values, Declaration(values.declared))
    return _category(name, Kind.CATEGORY, _words(parser, values), values)


def found_levels(parser: ColumnParser, position: int, input: Input) -> Input:
    """A category that lists no levels, with those that training would give it. Any other input as it is."""
    if input.levels or not input.kind.has_levels:
        return input
    found = _with_levels(parser, position, parser.spelled(position), Declaration(input.kind)).input
    return replace(input, levels=found.levels)


def _are_midnights(codes: NDArray[Any]) -> bool:
    return not (np.abs(codes - np.rint(codes / dates.DAY) * dates.DAY) > 0).any()


def _measured(parser: ColumnParser, position: int, column: Spelled) -> Measured | None:
    if column.declared is not None and column.stored is None:
        return None
    sample = list(islice(_filled(column), _SAMPLE))
    if not any(map(_NOT_A_WORD.match, sample)):
        return None
    if all(text.lower() in ("true", "false") for text in sample):
        codes, strays = truths(column)
        return None if strays.any() else Measured(Kind.BOOLEAN, column.spread(codes))
    if column.declared is not None:
        return None
    # Words are ruled out first, so that a column of them is never held up by a doubt about "1,234".
    if _mostly(Kind.NUMBER, sample, sample, column) and not _are_codes(parser, column):
        return _checked(parser, position, column, Kind.NUMBER)
    if _mostly(Kind.TIMESTAMP, sample, [text for text in sample if not text.isdigit()], column):
        return _checked(parser, position, column, Kind.TIMESTAMP)
    return None


def _are_plain_numerals(column: Spelled) -> bool:
    numbers = column.numerals().plain if column.starts_plainly() else None
    return numbers is not None and not (np.isnan(numbers[:1]).all() and np.isnan(numbers).all())


def _filled(column: Spelled) -> Iterator[str]:
    parts = (column.part(start, start + _SAMPLE) for start in range(0, len(column.spellings), _SAMPLE))
    return filterfalse(is_missing_word, map(str.strip, chain.from_iterable(parts)))


def _are_codes(parser: ColumnParser, column: Spelled) -> bool:
    """Digits are codes if a number would lose some, or if a source that has numbers stores them as text.

    A cell of only spaces is reason enough for pandas to leave numbers as text, so it shows nothing.
    """
    if column.numerals().are_codes():
        return True
    if parser.source.is_sheet or column.stored is not None:
        return False
    return all(map(_WHOLE_NUMBER.fullmatch, column.part(0, _SAMPLE))) and all(
        map(_WHOLE_NUMBER.fullmatch, column.spelled().texts)
    )


def _resemble(kind: Kind, texts: pa.Array) -> Flags:
    return Shapes(texts).each(looks_like_number) if kind is Kind.NUMBER else dates.look_like_dates(texts)


def _mostly(kind: Kind, sample: list[str], telling: list[str], column: Spelled) -> bool:
    """Whether it is a column of such values, perhaps with a few mistakes, and not one of words."""
    if not _resemble(kind, arrow.texts(telling)).any():
        return False
    return bool(_resemble(kind, arrow.texts(sample)).all()) or _has_few_words(kind, column)


def _has_few_words(kind: Kind, column: Spelled) -> bool:
    column = column.spelled()
    rows, is_value = column.counts(), _resemble(kind, column.array)
    is_word = ~is_value & ~Shapes(column.array).each(is_missing_word)
    if is_value.sum() > _MANY_VALUES_PER_WORD * max(2, is_word.sum()):
        return True
    value_rows, word_rows = float(rows[is_value].sum()), float(rows[is_word].sum())
    return value_rows > word_rows and word_rows <= max(_FEW_ROWS, _FEW_SHARE * (value_rows + word_rows))


def _checked(parser: ColumnParser, position: int, column: Spelled, kind: Kind) -> Measured | None:
    """The column's values. A few strays among them are an error, and many make it a column of words."""
    codes, strays = (parser.numbers if kind is Kind.NUMBER else parser.moments)(position, column)
    if not strays.any():
        return Measured(kind, column.spread(codes))
    if not _has_few_words(kind, column):
        return None
    as_category = types_option(parser.source.names[position], "category")
    advice = f"correct that, make it a missing value with {option('na')}, or say {as_category}"
    expected = "numbers" if kind is Kind.NUMBER else "dates"
    raise parser.stray_error(position, column, column.spread(strays), expected, advice)


def _words(parser: ColumnParser, column: Spelled) -> list[Level | None]:
    texts = map(str.strip, column.texts) if parser.source.is_sheet else column.texts
    return [text or None for text in texts]


def _with_levels(parser: ColumnParser, position: int, column: Spelled, declaration: Declaration) -> Typed:
    name, kind, listing = parser.source.names[position], declaration.kind, declaration.levels
    is_text = column.stored is None and not parser.source.is_sheet
    numbers = None if is_text else _whole_numbers(parser, column)
    if not listing:
        return _category(name, kind, numbers or _words(parser, column), column)
    order = (numbers and _whole_numbers(parser, Spelled(list(listing), None))) or listing
    input = Input(name, kind, tuple(dict.fromkeys(level for level in order if level is not None)))
    values, counts = parser.levels(position, input, column), column.counts()
    others = {
        v: None
        for v, n in zip(values, counts, strict=True)
        if n and v is not None and v not in input.positions
    }
    if others:
        raise C50Error(
            f"{parser.source.label}: {shown(name)} has {listed([shown(str(value)) for value in others])}, "
            f"which its declared levels do not list; add that, or make it a missing value with {option('na')}"
        )
    return Typed(input, column.spread(level_codes(values, input)))


def _whole_numbers(parser: ColumnParser, column: Spelled) -> list[Level | None] | None:
    """Levels are integers where the source stores integers, or where a file spells nothing else."""
    numerals = column.numerals()
    numbers, strays = numerals.parsed(parser.options.decimal or ".")
    if strays.any() or not are_whole(numbers) or np.isnan(numbers).all() or numerals.are_codes():
        return None
    stored = repeat(False) if column.stored is None else column.stored.tolist()
    for text, number, is_stored in zip(column.texts, numbers.tolist(), stored, strict=False):
        if not (is_stored or number != number or _CODE.fullmatch(text)):
            return None
    return [None if number != number else int(number) for number in numbers.tolist()]


def _category(name: str, kind: Kind, values: Sequence[Level | None], column: Spelled) -> Typed:
    found: dict[Any, None] = dict.fromkeys(values)
    found.pop(None, None)
    input = Input(name, kind, tuple(found if column.declared is Kind.ORDERED else sorted(found)))
    return Typed(input, column.spread(level_codes(values, input)))
