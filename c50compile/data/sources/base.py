"""What every source of rows offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from c50compile.data import arrow
from c50compile.data.columns import Positions
from c50compile.data.conversion import column_of
from c50compile.ir.schema import Schema

BATCH_CELLS = 2**19
_FEWEST_BATCH_ROWS, _MOST_BATCH_CELLS = 2**13, 2**24


@dataclass(frozen=True, eq=False)
class RowBatch:
    """Some rows of the columns that were asked for."""

    places: Positions | range  # Each row's line or number, as the user would count it.
    values: Callable[[int], Any]  # The column at a position, in any form that `column_of` takes.
    table: pa.Table | None = None  # All the columns, if Arrow holds them. It joins them in one call.

    def places_of(self, rows: Positions) -> Positions:
        return rows + self.places.start if isinstance(self.places, range) else self.places[rows]

    def take(self, rows: Positions) -> "RowBatch":
        is_slice = len(rows) and rows[-1] - rows[0] == len(rows) - 1 and (np.diff(rows) == 1).all()
        part = slice(int(rows[0]), int(rows[-1]) + 1) if is_slice else None

        def taken(position: int) -> Any:
            values = self.values(position)
            if isinstance(values, pa.Array | pa.ChunkedArray):
                if part:
                    return values[part]
                if values.type == pa.string_view():  # As Polars has text. Arrow cannot take from it.
                    values = values.cast(pa.large_string())
                return values.take(arrow.from_numpy(rows))
            if isinstance(values, list):
                return [values[row] for row in rows.tolist()]
            return column_of(values).take(rows)

        return RowBatch(self.places_of(rows), taken)


class RowSource(ABC):
    label: str  # What messages call it.
    names: list[str]
    place = "row"  # What a batch's places count.
    separator: str | None = None  # What parts its cells, if it is a text file with several columns.
    unnamed = False  # Its columns have only positions, and `names` are made up.
    is_sheet = False  # Spaces round its cells mean nothing, and nor does a number's being text.

    # A reader sets these before it asks for batches.
    schema: Schema | None = None  # That of the model which the rows are for, if there is one yet.
    skips_empty_rows = True  # Whether a row of empty cells is padding, or a row of missing values.
    skips_totals = True

    @abstractmethod
    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        """All the rows, once, in at least one batch. Several can hold only Arrow arrays or lists."""

    def without_totals(self, batch: RowBatch) -> RowBatch:
        """`batch` has all the rows, since only they can show which of them are totals."""
        return batch


def rows_per_batch(width: int) -> int:
    """A wide table's batches are larger, or each column would have too few cells to be worth a call."""
    width = max(4, width)
    return max(BATCH_CELLS // width, min(_FEWEST_BATCH_ROWS, _MOST_BATCH_CELLS // width))


def arrow_batches(record_batches: Iterable[pa.RecordBatch], positions: Sequence[int]) -> Iterator[RowBatch]:
    """Number the rows of record batches that hold just the columns at `positions`, in that order."""
    start = 1
    for records in record_batches:
        columns = dict(zip(positions, records.columns, strict=True))
        yield RowBatch(range(start, start := start + records.num_rows), columns.__getitem__)
    if start == 1:
        yield RowBatch(range(0), lambda _: [])


def all_rows(source: RowSource, positions: Sequence[int]) -> RowBatch:
    return source.without_totals(joined(list(source.batches(positions))))


def joined(batches: Sequence[RowBatch]) -> RowBatch:
    batches = [batch for batch in batches if len(batch.places)] or batches[:1]
    if len(batches) == 1:
        return batches[0]
    places: Any = [batch.places for batch in batches]
    if all(isinstance(part, range) for part in places) and places[-1].stop - places[0].start == sum(
        map(len, places)
    ):
        places = range(places[0].start, places[-1].stop)
    else:
        places = np.concatenate([np.arange(p.start, p.stop) if isinstance(p, range) else p for p in places])
    if all(batch.table is not None for batch in batches):
        table = pa.concat_tables([batch.table for batch in batches])
        return RowBatch(places, table.column, table)
    return RowBatch(places, lambda position: _joined([batch.values(position) for batch in batches]))


def _joined(parts: Sequence[Any]) -> Any:
    if not any(isinstance(part, list) or part.type != parts[0].type for part in parts):
        chunks = (part.chunks if isinstance(part, pa.ChunkedArray) else [part] for part in parts)
        return pa.chunked_array(list(chain.from_iterable(chunks)), parts[0].type)
    return list(chain.from_iterable(part if isinstance(part, list) else part.to_pylist() for part in parts))
