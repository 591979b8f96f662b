"""What CSV files and workbooks have in common: rows of cells, with a header somewhere near the top."""

from abc import abstractmethod
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from c50compile.data.columns import Numbering, Positions, Spelled
from c50compile.data.names import folded
from c50compile.data.sources.base import Batch, Source, rows_per_batch
from c50compile.data.wording import counted
from c50compile.progress import log

HEAD_ROWS = 100  # The header is among these.
_TOTALS = ("total", "totals", "grand total", "sum")

Cells = list[Any]


class Header(NamedTuple):
    """The greater of two is the likelier header."""

    matches: int
    is_full: bool
    earliness: int

    @property
    def row(self) -> int:
        return -self.earliness


def is_empty(cells: Cells) -> bool:
    return not any(cell != "" and not (isinstance(cell, str) and cell.isspace()) for cell in cells)


def _is_ruling(cells: Cells) -> bool:
    return not is_empty(cells) and not any(str(cell).strip("- ") for cell in cells)


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str]) -> Header | None:
    """The first row that holds most of the wanted names, and is not just a title. None if all are empty."""
    keys = set(map(folded, wanted))
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    usual = sorted(filter(None, filled))
    best = None
    for position, row in enumerate(rows):
        if filled[position]:
            matches = len(keys.intersection(map(folded, set(row))))
            header = Header(matches, 2 * filled[position] > usual[len(usual) // 2], -position)
            best = header if best is None else max(best, header)
            if header.is_full and matches == len(keys):
                break
    return best


class Sheet(Source):
    def _take_header(self, rows: Sequence[Sequence[str]], header: Header) -> None:
        self.names = [cell.lstrip("\ufeff").strip() for cell in rows[header.row]]
        above = sum(not is_empty(list(row)) for row in rows[: header.row])
        if above and header.matches:
            log.info(f"{self.label}: passed over {counted(above, self.place)} above the header")

    @abstractmethod
    def _runs(self) -> Iterator[tuple[list[Cells], Sequence[int]]]:
        """The rows under the header, a few at a time, each as wide as it; and their places."""

    @abstractmethod
    def _column(self, values: list[Any], rows: Positions) -> Spelled: ...

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        wanted = sorted({*positions, *copied})
        size = rows_per_batch(len(wanted))
        numberings = {position: Numbering() for position in wanted}
        places: list[int] = []
        for rows, run_places in self._data_runs():
            if len(places) >= size:
                yield self._batch(numberings, places)
                numberings, places = {position: Numbering() for position in wanted}, []
            places += run_places
            columns = list(zip(*rows, strict=True))
            for position, numbering in numberings.items():
                numbering.extend(columns[position])
        yield self._batch(numberings, places)

    def _data_runs(self) -> Iterator[tuple[list[Cells], Sequence[int]]]:
        """The runs, without a row of dashes under the header, and with a row of totals at the end noted."""
        recent: deque[list[Cells]] = deque(maxlen=2)
        last_place = 0
        for rows, places in self._runs():
            if rows and not recent and self.skips_empty_rows and _is_ruling(rows[0]):
                log.warning(f"{self.label}: passed over {self.place} {places[0]}, which holds only dashes")
                rows, places = rows[1:], places[1:]
            if rows:
                recent.append(rows)
                last_place = places[-1]
                yield rows, places
        firsts = [str(row[0]).strip(" :").lower() for rows in recent for row in rows]
        if len(firsts) > 2 and firsts[-1] in _TOTALS and firsts.count(firsts[-1]) == 1:
            self.totals_place = last_place

    def _batch(self, numberings: dict[int, Numbering], places: list[int]) -> Batch:
        results = {position: numbering.result() for position, numbering in numberings.items()}
        return Batch(np.array(places, np.int64), lambda position: self._column(*results[position]))
