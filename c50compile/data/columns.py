"""Columns as a source holds them, before any has been given a type."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.parsing.numbers import HEAD, Numerals, are_plain
from c50compile.data.parsing.shapes import Flags
from c50compile.data.spelling import number_text, text_of
from c50compile.ir.schema import Input, Kind

Positions = NDArray[np.integer]

_FEW_SPELLINGS = 64  # So few are made Python strings all at once.
_SHORT_NUMERAL = 6  # Numerals of so few bytes repeat, and numbering one costs less than parsing it.


@dataclass(frozen=True, eq=False)
class Measured:
    """Numbers, booleans or timestamps that were stored as such: their codes, in any numeric dtype."""

    kind: Kind
    codes: NDArray[Any]
    dtype: str | None = None  # As it was stored. Missing values make `codes` floats.

    def take(self, rows: Positions) -> "Measured":
        return replace(self, codes=self.codes[rows])

    def spelled(self) -> "Spelled":
        wide = np.float64 if self.codes.dtype.kind == "f" else self.codes.dtype.newbyteorder("=")
        distinct, rows = arrow.numbered(arrow.from_numpy(self.codes.astype(wide, copy=False)))
        if self.kind.is_floating:
            texts = list(map(number_text, distinct.to_pylist()))
        else:
            texts = list(map(text_of, map(Input("", self.kind).decode, distinct.to_pylist())))
        return Spelled(texts, rows, stored=np.ones(len(texts), bool))


@dataclass(eq=False)
class Spelled:
    """Text, held so that work on it is done once for each spelling rather than for each row.

    A spelling may be listed more than once. The empty one, or a null, is a missing value.
    """

    spellings: list[str] | pa.Array
    rows: Positions | None  # Each row's position among them. None: row i has the ith.
    stored: Flags | None = None  # The spellings of values that were not text. None if there are none.
    declared: Kind | None = None  # CATEGORY, or ORDERED as the spellings are, if the source says so.
    _numerals: Numerals | None = field(default=None, init=False)

    @cached_property
    def texts(self) -> list[str]:
        return self.spellings if isinstance(self.spellings, list) else arrow.words(self.spellings)

    @property
    def array(self) -> pa.Array:
        return arrow.texts(self.spellings) if isinstance(self.spellings, list) else self.spellings

    def numerals(self) -> Numerals:
        # Not a cached_property, since in Python 3.11 threads would wait for each other.
        if self._numerals is None:
            self._numerals = Numerals(self.array, self.stored)
        return self._numerals

    def part(self, start: int, stop: int) -> Sequence[str]:
        """Some of `texts`, without making a Python string of every other."""
        part = (self.texts if len(self.spellings) <= _FEW_SPELLINGS else self.spellings)[start:stop]
        return part if isinstance(part, list) else arrow.words(part)

    def starts_plainly(self) -> bool:
        """Whether its first spellings are numbers as programs write them."""
        return are_plain(self.part(0, HEAD))

    def trimmed(self, spelling: int) -> str:
        return self.part(spelling, spelling + 1)[0].strip()

    def spread(self, codes: NDArray[Any]) -> NDArray[Any]:
        """Each row's code, from each spelling's."""
        return codes if self.rows is None else arrow.taken(codes, self.rows)

    def positions(self) -> Positions:
        """Each row's spelling."""
        return np.arange(len(self.spellings)) if self.rows is None else self.rows

    def counts(self) -> Positions:
        """How many rows have each spelling."""
        return np.bincount(self.positions(), minlength=len(self.spellings))

    def take(self, rows: Positions) -> "Spelled":
        return replace(self, rows=self.positions()[rows]).without_unused()

    def without_unused(self) -> "Spelled":
        """Spellings that no row has become missing values, unless they are part of an order."""
        if self.declared is Kind.ORDERED:
            return self
        used = self.counts().tolist()
        return replace(self, spellings=[text if n else "" for text, n in zip(self.texts, used, strict=True)])

    def spelled(self) -> "Spelled":
        """With its spellings numbered, so that each is looked at once."""
        return self if self.rows is not None else Spelled(*arrow.numbered_texts(self.array))


Column = Measured | Spelled


def prepared(column: Column, kind: Kind | None = None) -> Column:
    """With its numerals read or its texts numbered: the slowest part of reading, which any thread may do."""
    if not isinstance(column, Spelled) or column.rows is not None:
        return column
    may_be_numbers = kind is None or kind.is_floating or kind is Kind.INTEGER
    if not may_be_numbers or not column.starts_plainly():
        return column.spelled()
    if len(column.spellings) >= arrow.MANY and arrow.longest(column.array) <= _SHORT_NUMERAL:
        column = column.spelled()
    return column.spelled() if column.numerals().plain is None else column
