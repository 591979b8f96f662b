"""What CSV files and workbooks have in common: not every row under the header is data."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from c50compile.data import arrow
from c50compile.data.columns import Positions
from c50compile.data.conversion import arrow_of
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.shapes import Flags, may_have_spaces
from c50compile.data.sources.base import RowBatch, RowSource
from c50compile.data.sources.totals import Rows, find_totals, is_total_label, labelled_last_rows
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, option
from c50compile.support.progress import log

_PADDING = " \t\r\n\xa0\u3000\ufeff"
_END_CELLS, _FEWEST_END_ROWS = 2**10, 8  # How much of each end of a table is searched for signs of totals.
_PLACES_NAMED = 5
_COLUMNS_SCREENED = 32


class Sheet(RowSource):
    is_sheet = True

    def __init__(self, label: str, header: Sequence[str], options: ReadOptions) -> None:
        self.label, self._totals = label, options.totals
        self.names = [cell.lstrip("\ufeff").strip() for cell in header]
        self._top: list[RowBatch] = []  # The first batch that has rows,
        self._bottom: deque[RowBatch] = deque(maxlen=2)  # and the last two.

    @abstractmethod
    def _cells(self) -> Iterator[RowBatch]:
        """Every row under the header, with every column, in at least one batch."""

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        if self._totals == "drop" and not self.skips_totals:
            raise C50Error(
                f"{option('totals', 'drop')} does not apply where every row is scored; leave it out"
            )
        empty, repeats = _Places(self.place), _Places(self.place)
        for batch in self._cells():
            if len(batch.places):
                batch = self._without_padding(batch, empty, repeats)
            if len(batch.places) and not self._top:
                batch = self._without_ruling(batch)
            if len(batch.places):
                self._top = self._top or [batch]
                self._bottom.append(batch)
            yield batch
        if repeats.count:
            log.warning(f"{self.label}: passed over a repeat of the header in {repeats}")
        if not self.skips_totals:
            self._report_on_scoring(empty)

    def _without_padding(self, batch: RowBatch, empty: "_Places", repeats: "_Places") -> RowBatch:
        blank = headers = np.empty(0, np.intp)
        if self.skips_empty_rows:
            blank = _rows_like([""] * len(self.names), batch)
        if self.names[1:]:
            headers = _rows_like(self.names, batch)
        empty.add(batch, blank)
        repeats.add(batch, headers)
        return _without(batch, np.concatenate([blank, headers]))

    def _without_ruling(self, batch: RowBatch) -> RowBatch:
        """Short dashes also stand for missing values, and such a row is scored. It has no class to learn."""
        first = np.arange(1)
        if _words(batch.take(first).values(0))[0].strip("-"):
            return batch
        cells = [column[0] for column in self._columns(batch, first)]
        is_dashes = any(cells) and not "".join(cells).strip("-")
        if is_dashes and (self.skips_totals or max(map(len, cells)) > len("--")):
            log.warning(f"{self.label}: passed over {self.place} {batch.places[0]}, which holds only dashes")
            return _without(batch, first)
        return batch

    def _report_on_scoring(self, empty: "_Places") -> None:
        if not self._bottom:
            return
        last = self._bottom[-1]
        if empty.count and empty.first[0] < last.places[-1]:
            log.warning(f"{self.label}: no output for {empty}, where every cell is empty")
        rows = np.arange(len(last.places))[-_FEWEST_END_ROWS:]
        ends = self._columns(last, rows)
        notes = _note_count(ends, np.asarray(last.places))
        body = [cells[: len(cells) - notes] for cells in ends]
        totals = 0 if self._totals else labelled_last_rows(body)
        if count := notes + totals:
            looks = "look like {}, but are" if count > 1 else "looks like {}, but is"
            what = looks.format("totals" if totals else "notes")
            log.warning(
                f"{self.label}: {self._named(last, rows[-count:].tolist())} {what} scored as any row is"
            )

    def without_totals(self, batch: RowBatch) -> RowBatch:
        if not (self.skips_totals and self._top):
            return batch
        ends = self._ends(len(batch.places))
        places = batch.places
        notes = _note_count(ends, places)
        count = len(places) - notes
        totals: list[int] = []
        if self._totals != "keep":
            found = find_totals(
                lambda position: _trimmed(batch.values(position))[:count],
                [cells[: len(cells) - notes] for cells in ends],
                count,
            )
            totals = (
                sorted({*found.certain, *found.doubtful, *found.labelled}) if self._totals else found.certain
            )
            if found.doubtful and not self._totals:
                raise C50Error(
                    f"{self.label}: {self._named(batch, found.doubtful)} could be totals or data, since the "
                    f"label and the numbers do not agree; say which, with {option('totals', 'drop')} or "
                    f"{option('totals', 'keep')}"
                )
        if totals:
            advice = "" if self._totals else f"; to keep them, say {option('totals', 'keep')}"
            log.warning(f"{self.label}: passed over the totals in {self._named(batch, totals)}{advice}")
        under = range(count, len(places))
        if notes:
            log.warning(
                f"{self.label}: passed over the notes under the table, in {self._named(batch, under)}"
            )
        return _without(batch, np.array([*totals, *under], np.intp))

    def _ends(self, row_count: int) -> list[list[str]]:
        """For each column, its first cells and then its last."""
        most = max(_FEWEST_END_ROWS, _END_CELLS // len(self.names))
        parts = [
            self._columns(b, np.arange(max(0, len(b.places) - most), len(b.places))) for b in self._bottom
        ]
        bottom = [list(chain(*cells))[-most:] for cells in zip(*parts, strict=True)]
        (first,) = self._top
        top = self._columns(first, np.arange(min(most, len(first.places), row_count - len(bottom[0]))))
        return [above + below for above, below in zip(top, bottom, strict=True)]

    def _columns(self, batch: RowBatch, rows: Rows) -> list[list[str]]:
        chosen = batch.take(rows)
        return [_words(chosen.values(position)) for position in range(len(self.names))]

    def _named(self, batch: RowBatch, rows: Sequence[int]) -> "_Places":
        places = _Places(self.place)
        places.add(batch, np.array(rows, np.intp))
        return places


class _Places:
    """Lines or rows for a message, which names the first few."""

    def __init__(self, word: str) -> None:
        self._word, self.count, self.first = word, 0, list[int]()

    def add(self, batch: RowBatch, rows: Rows) -> None:
        self.count += len(rows)
        self.first += [batch.places[row] for row in rows[: _PLACES_NAMED - len(self.first)].tolist()]

    def __str__(self) -> str:
        return f"{self._word}{'s' * (self.count > 1)} {listed(list(map(str, self.first)), total=self.count)}"


def _note_count(ends: list[list[str]], places: Positions | range) -> int:
    """How many last rows are notes: a first cell and no other, under an empty row or a row of totals."""
    rows = list(zip(*ends, strict=True))[::-1]
    lone = next((at for at, row in enumerate(rows) if any(row[1:]) or is_total_label(row[0])), 0)
    if not lone or not any(cell.isalpha() for cell in rows[0][0]):
        return 0
    is_apart = places[-lone] > places[-lone - 1] + 1
    return lone if is_apart or any(map(is_total_label, rows[lone])) else 0


def _rows_like(cells: Sequence[str], batch: RowBatch) -> Rows:
    """Only the rows that match so far are looked at in each further column."""
    if batch.table is not None and any(
        map(_cannot_hold, batch.table.itercolumns(), cells[:_COLUMNS_SCREENED])
    ):
        return np.empty(0, np.intp)
    rows = np.flatnonzero(_equal(_trimmed(batch.values(0)), cells[0]))
    for position in range(1, len(cells)):
        if not len(rows):
            break
        rows = rows[_equal(_trimmed(batch.take(rows).values(position)), cells[position])]
    return rows


def _cannot_hold(column: pa.ChunkedArray, cell: str) -> bool:
    """Whether its bytes show at a glance that no row has this cell, padded or not."""
    if not cell:
        return not (column.null_count or any(map(may_have_spaces, column.chunks)))
    highest = max(cell.encode())  # A column of numbers has no byte as high as a letter.
    return all(arrow.utf8(chunk)[0].max(initial=0) < highest for chunk in column.chunks)


def _words(values: object) -> list[str]:
    cells = values if isinstance(values, pa.ChunkedArray) else arrow_of(values)
    return [cell.strip() if cell else "" for cell in cells.to_pylist()]


def _trimmed(values: object) -> pa.Array:
    return pc.utf8_trim(arrow_of(values), _PADDING)


def _equal(cells: pa.Array, text: str) -> Flags:
    return arrow.to_numpy(pc.equal(cells, arrow.text(text)), not text)


def _without(batch: RowBatch, rows: Rows) -> RowBatch:
    return batch.take(np.delete(np.arange(len(batch.places)), rows)) if len(rows) else batch
