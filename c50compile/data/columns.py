"""Columns as a source holds them, before any has been given a type."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from itertools import count
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import is_null
from c50compile.data.texts import Run, Texts
from c50compile.errors import C50Error
from c50compile.ir.schema import Input, Kind, Level, level_text
from c50compile.limits import MAX_INTEGER

Positions = NDArray[np.integer]

_FEW_VALUES = 2_000
_OWN_VALUE_SHARE = 0.4
_CELLS_PER_SPELLING = 8  # With fewer, numbering the spellings costs more than it saves.
_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")


class Unreadable(Exception):
    """A column holds something that no input can be. The argument says what."""


@dataclass(frozen=True, eq=False)
class Measured:
    """Numbers, booleans or timestamps that were stored as such: their codes, in any numeric dtype."""

    kind: Kind
    codes: NDArray[Any]

    def take(self, rows: Positions) -> "Measured":
        return Measured(self.kind, self.codes[rows])

    def spelled(self) -> "Spelled":
        codes, rows = _distinct(self.codes)
        values = codes.tolist() if self.kind.is_floating else map(Input("", self.kind).decode, codes.tolist())
        texts = list(map(text_of, values))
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

    @cached_property
    def trimmed(self) -> Sequence[str]:
        return self.texts.trimmed() if isinstance(self.texts, Texts) else list(map(str.strip, self.texts))

    def spread(self, codes: NDArray[Any]) -> NDArray[Any]:
        """Each row's code, from each text's."""
        return codes if self.in_order else codes[self.rows]

    def counts(self) -> Positions:
        """How many rows have each of `texts`."""
        return np.bincount(self.rows % max(1, len(self.texts)), minlength=len(self.texts))

    def take(self, rows: Positions | slice) -> "Spelled":
        """These rows. Spellings that none of them has become gaps, unless they are part of an order."""
        taken = replace(self, rows=self.rows[rows], in_order=False)
        if self.declared is Kind.ORDERED:
            return taken
        used = taken.counts().tolist()
        return replace(taken, texts=[text if n else "" for text, n in zip(self.texts, used, strict=True)])

    def spelled(self) -> "Spelled":
        return self


@dataclass(frozen=True, eq=False)
class Cells:
    """A column as it was split from a file of text. Its spellings are numbered once it is whole."""

    runs: list[Run]
    kept: Positions | None = None  # The rows that count, if not all do.

    def take(self, rows: Positions) -> "Cells":
        return Cells(self.runs, rows if self.kept is None else self.kept[rows])

    def spelled(self) -> Spelled:
        texts = Texts.joining(self.runs)
        texts = texts if self.kept is None else texts.picked(self.kept)
        if found := texts.numbered(max(_FEW_VALUES, len(texts) // _CELLS_PER_SPELLING)):
            return Spelled(*found, loose=True)
        return Spelled(texts, np.arange(len(texts)), loose=True, in_order=True)


Column = Measured | Spelled


class Copied(NamedTuple):
    """A column on its way to a file. NULL is None, or in `Texts` the empty text."""

    texts: Sequence[str | None]
    rows: Positions

    @classmethod
    def of(cls, column: Column | Cells) -> "Copied":
        spelled = column.spelled()
        return cls(Texts.of(spelled.texts), spelled.rows)


class Numbering:
    """Gives each distinct value the next number, as the values of a column come in.

    Once it is plain that they seldom repeat, looking them up is a waste, and each gets a number of its own.
    """

    def __init__(self, values: Iterable[Any] = ()) -> None:
        self._numbers: dict[Any, int] = defaultdict(count().__next__)
        self._rows: list[int] = []
        self._rest: list[Any] = []
        self.extend(values)

    def extend(self, values: Iterable[Any]) -> None:
        if len(self._numbers) > max(_FEW_VALUES, _OWN_VALUE_SHARE * len(self._rows)):
            self._rest += values
        else:
            self._rows += map(self._numbers.__getitem__, values)

    def result(self) -> tuple[list[Any], Positions]:
        values = [*self._numbers, *self._rest]
        rows = np.fromiter(self._rows, np.int32, len(self._rows))
        return values, np.append(rows, np.arange(len(self._numbers), len(values), dtype=np.int32))


def _distinct(codes: NDArray[Any]) -> tuple[NDArray[Any], Positions]:
    """The distinct codes, and each row's position among them. Integers in a short range need no sorting."""
    if codes.dtype.kind == "i" and len(codes) and int(codes.max()) - int(low := codes.min()) < len(codes):
        steps = np.subtract(codes, low, dtype=np.intp)
        occurs = np.bincount(steps) > 0
        return np.flatnonzero(occurs) + low, (np.cumsum(occurs) - 1).take(steps)
    return np.unique(codes, return_inverse=True)


def text_of(value: Any) -> str:
    """A value as it would stand in a CSV file."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return "" if value != value else repr(float(value)).removesuffix(".0")
    if isinstance(value, list | dict | tuple | set | np.ndarray | timedelta | np.timedelta64 | complex):
        raise Unreadable(f"values of type {type(value).__name__}")
    if is_null(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return level_text(bool(value))
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        return text_of(float(value))
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise Unreadable("bytes that are not UTF-8 text") from None
    return str(value)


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
    try:
        distinct, rows = Numbering(values).result()
    except TypeError:
        raise Unreadable("lists or other nested values") from None
    return from_distinct(distinct, rows)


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


def concatenated(parts: Sequence[Column | Cells]) -> Column | Cells:
    if cells := [part for part in parts if isinstance(part, Cells)]:
        return Cells([run for part in cells for run in part.runs])
    measured = [part for part in parts if isinstance(part, Measured)]
    if len(measured) == len(parts) and len({part.kind for part in measured}) == 1:
        return Measured(measured[0].kind, np.concatenate([part.codes for part in measured]))
    spelled = [part.spelled() for part in parts]
    texts: list[str] = []
    rows = []
    for part in spelled:
        rows.append(part.rows % max(1, len(part.texts)) + len(texts))
        texts += part.texts
    return Spelled(texts, np.concatenate(rows), all(part.all_text for part in spelled), spelled[0].loose)


def plain_labels(labels: NDArray[Any]) -> tuple[Level, ...]:
    """An array of distinct class labels, as a model holds them: all booleans, all integers or all text."""
    values = [label.item() if isinstance(label, np.generic) else label for label in labels.tolist()]
    if all(isinstance(value, bool) for value in values):
        return tuple(values)
    if all(
        isinstance(value, int | float) and value % 1 == 0 and abs(value) <= MAX_INTEGER for value in values
    ):
        return tuple(map(int, values))
    texts = tuple(map(text_of, values))
    if "" in texts:
        raise C50Error("a class label is empty or missing; leave those rows out, or give the class a name")
    return texts
