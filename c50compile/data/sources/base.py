"""What every source of rows offers."""

import pickle
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import IO

import numpy as np

from c50compile.data.columns import Cells, Column, Copied, Positions, Spelled, Unreadable, concatenated

BATCH_CELLS = 2**20
_FEWEST_BATCH_ROWS = 1024
_CELLS_IN_MEMORY = 2**23


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of the columns that were asked for. A column is made when it is called for."""

    places: Positions | range  # Each row's line or number, as the user would count it.
    column: Callable[[int], Column | Cells]
    exact: Callable[[int], Copied] | None = None  # A column to be copied, where `column` may round.

    def take(self, rows: Positions) -> "Batch":
        return Batch(_as_array(self.places)[rows], lambda position: self.column(position).take(rows))


class Source(ABC):
    label: str  # What messages call it.
    names: list[str]
    place = "row"  # What a batch's places count.
    separator: str | None = None
    totals_place: int | None = None  # Of a last row that looks like totals. Known once all are read.
    unnamed = False  # Its columns have only positions, and `names` are made up.
    skips_empty_rows = True  # Whether a row of empty cells is a spreadsheet's padding, or a row of gaps.

    @abstractmethod
    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        """All the rows, once, in at least one batch. `copied` are the columns wanted as `exact` text."""

    def stored_type(self, position: int) -> str:
        """The SQL type that a copy of this column should have."""
        return "VARCHAR"


def rows_per_batch(width: int) -> int:
    return max(_FEWEST_BATCH_ROWS, BATCH_CELLS // max(4, width))


@contextmanager
def all_rows(source: Source, positions: Sequence[int]) -> Iterator[Batch]:
    """Every row as one batch. Text takes far more room than its codes will, so most waits on disk."""
    held: list[Batch] = []
    offsets: dict[int, list[int]] = {position: [] for position in positions}
    faults: dict[int, Unreadable] = {}
    places: list[Positions | range] = []
    with tempfile.SpooledTemporaryFile(1) as store:  # A file only once it is written to.
        for batch in source.batches(positions):
            is_held = len(held) == len(places) and sum(map(len, places)) * len(positions) <= _CELLS_IN_MEMORY
            places.append(batch.places)
            if is_held:
                held.append(batch)
                continue
            for position, stored in offsets.items():
                stored.append(store.tell())
                try:
                    _dump(batch.column(position), store)
                except Unreadable as fault:
                    faults[position] = fault

        def column(position: int) -> Column | Cells:
            if position in faults:
                raise faults[position]
            parts = [batch.column(position) for batch in held]
            return concatenated(parts + [_load(store, offset) for offset in offsets[position]])

        yield held[0] if len(places) == 1 else Batch(np.concatenate(list(map(_as_array, places))), column)


def _as_array(places: Positions | range) -> Positions:
    return np.arange(places.start, places.stop) if isinstance(places, range) else places


def _dump(column: Column | Cells, store: IO[bytes]) -> None:
    """Texts are stored as one string where they can be, which is several times quicker."""
    joined = None
    if isinstance(column, Spelled) and (text := "\0".join(column.texts)).count("\0") == len(column.texts) - 1:
        column, joined = replace(column, texts=[]), text
    pickle.dump((column, joined), store, pickle.HIGHEST_PROTOCOL)


def _load(store: IO[bytes], offset: int) -> Column | Cells:
    store.seek(offset)
    column: Column | Cells
    column, joined = pickle.load(store)
    return (
        replace(column, texts=joined.split("\0"))
        if isinstance(column, Spelled) and joined is not None
        else column
    )
