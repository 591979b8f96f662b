"""What every source of rows offers."""

import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from c50compile.data.arrow import from_numpy
from c50compile.data.columns import Column, Copied, Positions, Spelled, concatenated, narrowed
from c50compile.data.spelling import Unreadable

BATCH_CELLS = 2**19
_FEWEST_BATCH_ROWS, _MOST_BATCH_CELLS = 2**13, 2**24
_BYTES_IN_MEMORY = 2**26


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of the columns that were asked for. A column is made when it is called for."""

    places: Positions | range  # Each row's line or number, as the user would count it.
    values: Callable[[int], Any]  # An Arrow or NumPy array, a series or a list.
    exact: Callable[[int], Copied] | None = None  # A column to be copied, where `column` may round.

    def column(self, position: int) -> Column:
        from c50compile.data.sources.frames import column_of

        values = self.values(position)
        return values if isinstance(values, Column) else column_of(values)

    def take(self, rows: Positions) -> "Batch":
        return Batch(_as_array(self.places)[rows], lambda position: _taken(self.values(position), rows))


def _taken(values: Any, rows: Positions) -> Any:
    if isinstance(values, list):
        return [values[row] for row in rows.tolist()]
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values.take(from_numpy(rows))
    return Batch(rows, lambda _: values).column(0).take(rows)


def arrow_batches(record_batches: Iterable[pa.RecordBatch], positions: Sequence[int]) -> Iterator[Batch]:
    """Number the rows of record batches that hold just the columns at `positions`, in that order."""
    start = 1
    for records in record_batches:
        columns = dict(zip(positions, records.columns, strict=True))
        yield Batch(range(start, start := start + records.num_rows), columns.__getitem__)
    if start == 1:
        yield Batch(range(0), lambda _: [])


class Source(ABC):
    label: str  # What messages call it.
    names: list[str]
    place = "row"  # What a batch's places count.
    separator: str | None = None
    unnamed = False  # Its columns have only positions, and `names` are made up.
    skips_empty_rows = True  # Whether a row of empty cells is a spreadsheet's padding, or a row of gaps.
    skips_totals = True
    is_sheet = False  # Spaces round its cells mean nothing, and nor does a number's being text.

    @abstractmethod
    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        """All the rows, once, in at least one batch. `copied` are the columns wanted as `exact` text."""

    def stored_type(self, position: int) -> str:
        """The SQL type that a copy of this column should have."""
        return "VARCHAR"


def rows_per_batch(width: int) -> int:
    """A wide table's batches are larger, or each column would have too few cells to be worth a call."""
    width = max(4, width)
    return max(BATCH_CELLS // width, min(_FEWEST_BATCH_ROWS, _MOST_BATCH_CELLS // width))


@contextmanager
def all_rows(source: Source, positions: Sequence[int]) -> Iterator[Batch]:
    """Every row as one batch. Text takes far more room than its codes will, so most waits on disk."""
    batches = source.batches(positions)
    first, second = next(batches), next(batches, None)
    if second is None:
        yield first
        return
    batches = chain(iter([first, second]), batches)
    del first, second  # Each holds a block of the file.
    offsets: dict[int, list[int]] = {position: [] for position in positions}
    places = []
    with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as store:
        for batch in batches:
            places.append(_as_array(batch.places))
            for position, stored in offsets.items():
                stored.append(store.tell())
                pickle.dump(_to_store(batch, position), store, pickle.HIGHEST_PROTOCOL)

        def part(offset: int) -> Column:
            store.seek(offset)
            stored: Column | Unreadable = pickle.load(store)
            if isinstance(stored, Unreadable):
                raise stored
            return stored

        yield Batch(np.concatenate(places), lambda position: concatenated(list(map(part, offsets[position]))))


def _to_store(batch: Batch, position: int) -> Column | Unreadable:
    try:
        column = batch.column(position)
    except Unreadable as fault:
        return fault
    if isinstance(column, Spelled):
        return replace(column, rows=narrowed(column.rows, len(column.texts)))
    return column


def _as_array(places: Positions | range) -> Positions:
    return np.arange(places.start, places.stop) if isinstance(places, range) else places
