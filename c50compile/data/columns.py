"""Columns as a source holds them, before any has been given a type."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.spelling import Unreadable, number_text, text_of
from c50compile.data.texts import Texts
from c50compile.ir.schema import Input, Kind
from c50compile.support.limits import MAX_INTEGER

Positions = NDArray[np.integer]

_FEW_WORDS = 32  # So many are quicker to work on as Python's strings.
_FEW_VALUES = 2_000
_CELLS_PER_SPELLING = 8  # With fewer, numbering the spellings costs more than it saves.
_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")


@dataclass(frozen=True, eq=False)
class Measured:
    """Numbers, booleans or timestamps that were stored as such: their codes, in any numeric dtype."""

    kind: Kind
    codes: NDArray[Any]

    def take(self, rows: Positions) -> "Measured":
        return Measured(self.kind, self.codes[rows])

    def spelled(self) -> "Spelled":
        codes, rows = _distinct(self.codes)
        if self.kind.is_floating:
            texts = list(map(number_text, codes.tolist()))
        else:
            texts = list(map(text_of, map(Input("", self.kind).decode, codes.tolist())))
        return Spelled(texts, rows, all_text=False)


@dataclass(frozen=True, eq=False)
class Spelled:
    """Text, held so that work on it is done for each spelling rather than for each row.

    A spelling may be listed more than once. The empty one is a gap.
    """

    texts: Sequence[str]
    rows: Positions  # In `texts`; -1 is the last.
    all_text: bool = True  # False if some values were stored as numbers, booleans or dates.
    loose: bool = False  # Cells of a sheet: spaces round them mean nothing, and nor does being text.
    declared: Kind | None = None  # CATEGORY, or ORDERED as `texts` are, if the source says so.
    in_order: bool = False  # Row i has text i.

    @classmethod
    def of(cls, cells: Texts, *, loose: bool = False) -> "Spelled":
        """Each row's text. The result is a copy, so whatever else lies round `cells` can be freed."""
        if found := cells.numbered_within(_most_spellings(len(cells))):
            texts, rows = found
            return cls(texts[:] if len(texts) <= _FEW_WORDS else texts.packed(), rows, loose=loose)
        return cls(cells.packed(), np.arange(len(cells)), loose=loose, in_order=True)

    @cached_property
    def trimmed(self) -> Sequence[str]:
        return self.texts.trimmed() if isinstance(self.texts, Texts) else list(map(str.strip, self.texts))

    @cached_property
    def bare(self) -> Texts:
        """`trimmed`, for reading as numbers or dates."""
        return Texts.of(self.trimmed)

    def spread(self, codes: NDArray[Any]) -> NDArray[Any]:
        """Each row's code, from each text's."""
        return codes if self.in_order else codes[self.rows]

    def counts(self) -> Positions:
        """How many rows have each of `texts`."""
        counts = np.bincount(np.add(self.rows, 1, dtype=np.intp), minlength=len(self.texts) + 1)
        counts[-1] += counts[0]
        return counts[1:]

    def take(self, rows: Positions) -> "Spelled":
        if self.in_order:
            return replace(self, texts=Texts.of(self.texts).picked(rows), rows=np.arange(len(rows)))
        return replace(self, rows=self.rows[rows]).without_unused()

    def without_unused(self) -> "Spelled":
        """Spellings that no row has become gaps, unless they are part of an order."""
        if self.declared is Kind.ORDERED:
            return self
        used = self.counts().tolist()
        return replace(self, texts=[text if n else "" for text, n in zip(self.texts, used, strict=True)])

    def spelled(self) -> "Spelled":
        """With its spellings numbered, even if they seldom repeat."""
        if not self.in_order:
            return self
        texts, rows = Texts.of(self.texts).numbered()
        return replace(self, texts=texts, rows=rows, in_order=False)


Column = Measured | Spelled


class Copied(NamedTuple):
    """A column on its way to a file. NULL is None, or in `Texts` the empty text."""

    texts: Sequence[str | None]
    rows: Positions

    @classmethod
    def of(cls, column: Column) -> "Copied":
        spelled = column if isinstance(column, Spelled) else column.spelled()
        return cls(Texts.of(spelled.texts), spelled.rows)

    def take(self, rows: slice) -> "Copied":
        """These rows, with no more spellings than they could use."""
        texts, chosen = self.texts, self.rows[rows]
        if len(texts) <= len(chosen):
            return Copied(texts, chosen)
        own = texts.picked(chosen) if isinstance(texts, Texts) else [texts[at] for at in chosen.tolist()]
        return Copied(own, np.arange(len(chosen)))


def _most_spellings(row_count: int) -> int:
    return max(_FEW_VALUES, row_count // _CELLS_PER_SPELLING)


def _distinct(codes: NDArray[Any]) -> tuple[NDArray[Any], Positions]:
    """The distinct codes, and each row's position among them. They are numbered as texts of bytes."""
    bounds = np.arange(len(codes) + 1) * codes.itemsize
    as_bytes = np.require(codes, requirements=["C", "W"]).view(np.uint8)
    distinct, rows = Texts(as_bytes, bounds[:-1], bounds[1:]).numbered()
    return codes[distinct.starts // codes.itemsize], rows


def from_distinct(values: Sequence[Any], rows: Positions, declared: Kind | None = None) -> Spelled:
    """`rows` are positions in `values`, with -1 for a gap."""
    if set(map(type, values)) <= {str}:
        return Spelled([*values, ""], rows, declared=declared)
    texts = [text_of(value) for value in values]
    all_text = all(isinstance(value, str | bytes) for value, text in zip(values, texts, strict=True) if text)
    return Spelled([*texts, ""], rows, all_text, declared=declared)


def from_list(values: Sequence[Any]) -> Column:
    types = set(map(type, values))
    if types in ({int}, {bool}) and (array := np.array(values)).dtype.kind in "ib":
        return from_array(array)
    if types - {type(None)} and types <= {int, float, type(None)}:
        with suppress(OverflowError):
            numbers = np.array(values, np.float64)
            if int not in types or fits_doubles(numbers):
                return Measured(Kind.NUMBER, numbers)
    return from_objects(values)


def from_objects(values: Iterable[Any]) -> Spelled:
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        rows = np.fromiter(map(numbers.__getitem__, values), np.intp)
    except TypeError:
        raise Unreadable("lists or other nested values") from None
    return from_distinct(list(numbers), rows)


def from_array(array: NDArray[Any]) -> Column:
    if isinstance(array, np.ma.MaskedArray):
        return _from_masked(array)
    match array.dtype.kind:
        case "f" | "i" | "u":
            return Measured(Kind.NUMBER, array)
        case "b":
            return Measured(Kind.BOOLEAN, array)
        case "M":
            days = array.astype("datetime64[D]")
            if ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
                raise Unreadable("dates outside the years 1 to 9999")
            microseconds = array.astype("datetime64[us]").view(np.int64)
            return Measured(Kind.TIMESTAMP, np.where(np.isnat(array), np.nan, microseconds))
        case "m":
            raise Unreadable("durations")
    return from_list(array.tolist())


def _from_masked(array: "np.ma.MaskedArray[Any, Any]") -> Column:
    gaps = np.ma.getmaskarray(array)
    if array.dtype.kind in "fiubM":
        column = from_array(array.filled(np.zeros(1, array.dtype)[0]))
        assert isinstance(column, Measured)
        if array.dtype.kind not in "iu" or fits_doubles(column.codes):
            return Measured(column.kind, np.where(gaps, np.nan, column.codes))
    return from_objects(array.tolist())


def fits_doubles(numbers: NDArray[Any]) -> bool:
    """Whether whole numbers are small enough to be told apart as doubles."""
    return not ((numbers >= MAX_INTEGER) | (numbers <= -MAX_INTEGER)).any()


def are_whole(numbers: NDArray[Any]) -> bool:
    return not (np.floor(numbers) < numbers).any() and fits_doubles(numbers)


def narrowed(positions: Positions, count: int) -> Positions:
    """Positions among so many things, in as little memory as will do."""
    return positions.astype(np.min_scalar_type(-count - 1))


def concatenated(parts: Sequence[Column]) -> Column:
    measured = [part for part in parts if isinstance(part, Measured)]
    if len(measured) == len(parts) and len({part.kind for part in measured}) == 1:
        return Measured(measured[0].kind, np.concatenate([part.codes for part in measured]))
    spelled = [part if isinstance(part, Spelled) else part.spelled() for part in parts]
    all_text, loose = all(part.all_text for part in spelled), spelled[0].loose
    texts = Texts.joining([Texts.of(part.texts) for part in spelled])
    found = texts.numbered_within(_most_spellings(sum(len(part.rows) for part in spelled)))
    texts, numbers = found or (texts, np.arange(len(texts)))
    by_part = np.split(narrowed(numbers, len(texts)), np.cumsum([len(part.texts) for part in spelled[:-1]]))
    rows = np.concatenate([part.spread(own) for part, own in zip(spelled, by_part, strict=True)])
    if found:
        return Spelled(texts, rows, all_text, loose)
    return Spelled(texts.picked(rows), np.arange(len(rows)), all_text, loose, in_order=True)


def arrow_of(values: Any) -> pa.Array:
    """A column to be copied to the output: as it is if it is Arrow's, and otherwise as text."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return arrow.whole(values)
    column = (values if isinstance(values, Column) else from_list(list(values))).spelled()
    texts = list(column.texts)
    is_empty = np.array([not text for text in texts], bool)
    return arrow.texts(texts).take(arrow.from_numpy(column.rows % max(1, len(texts)), is_empty[column.rows]))
