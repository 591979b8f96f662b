"""CSV and its kin. Python's csv module splits the cells, and nothing is guessed of what they mean."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any, TextIO

from c50compile.data.columns import Positions, Spelled
from c50compile.data.sources.sheets import HEAD_ROWS, Cells, Header, Sheet, find_header, is_empty
from c50compile.data.wording import shown
from c50compile.errors import C50Error, LocatedError
from c50compile.limits import MAX_CELL_CHARACTERS
from c50compile.progress import log

_SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
# Few enough to stay in the processor's cache, and not to wake the garbage collector.
_RUN_LINES, _RUN_CELLS = 256, 2**16


class Delimited(Sheet):
    place = "line"

    def __init__(self, text: TextIO, label: str, wanted: Collection[str], separator: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.label = label
        head = list(islice(text, HEAD_ROWS))
        if head and "\0" in head[0]:
            raise C50Error(f"{label} is not a table of text; if it is UTF-16, say --encoding utf-16")
        head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
        candidates = _SEPARATORS if separator is None else (_checked(separator),)
        self.separator = max(candidates, key=lambda candidate: _fitness(head, candidate, wanted))
        rows, ends = _head_rows(head, self.separator)
        header = find_header(rows, wanted)
        if header is None:
            raise C50Error(f"{label} is empty; it needs a header and rows")
        self._take_header(rows, header)
        self._header = rows[header.row]
        self._lines_read = ends[header.row]
        self._lines = chain(head[self._lines_read :], text)

    def _column(self, values: list[Any], rows: Positions) -> Spelled:
        return Spelled(values, rows, loose=True)

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Iterator[Cells]:
        assert self.separator is not None
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _runs(self) -> Iterator[tuple[list[Cells], Sequence[int]]]:
        size = min(_RUN_LINES, 1 + _RUN_CELLS // len(self.names))
        while lines := list(islice(self._lines, size)):
            try:
                rows = list(self._reader(lines, strict=True))
            except csv.Error:
                rows = []
            if len(rows) == len(lines) and self._are_plain(rows):
                yield rows, range(self._lines_read + 1, self._lines_read + len(rows) + 1)
                self._lines_read += len(rows)
            else:
                yield self._one_by_one(lines)

    def _are_plain(self, rows: list[Cells]) -> bool:
        if set(map(len, rows)) != {len(self.names)} or self._header in rows:
            return False
        return all(map(itemgetter(0), rows)) or all(map(any, rows))

    def _one_by_one(self, lines: list[str]) -> tuple[list[Cells], list[int]]:
        """The rows that start in these lines, where some are empty, ragged, or run over several lines."""
        rows, places, record = [], [], list[str]()
        end = self._lines_read + len(lines)

        def recorded() -> Iterator[str]:
            for line in chain(lines, self._lines):
                record.append(line)
                yield line
            record.append("")  # Reached within a row only if a quote is still open.

        reader = self._reader(recorded(), strict=False)
        while self._lines_read < end:
            place = self._lines_read + 1
            try:
                row = next(reader)
                # Leniency lets spaces follow a closing quote, but would let a stray quote swallow rows.
                if len(record) > 1:
                    next(self._reader(record, strict=True))
            except csv.Error:
                problem = "a quote opens a cell here and does not close it; close it, or write it twice"
                raise LocatedError(problem, self.label, place) from None
            self._lines_read += len(record)
            record.clear()
            if len(self.names) == 1 and not row:
                row = [""]
            if self._is_data(row, place):
                rows.append(row)
                places.append(place)
        return rows, places

    def _is_data(self, row: Cells, place: int) -> bool:
        width = len(self.names)
        if is_empty(row):
            return len(row) == width and not self.skips_empty_rows
        if len(row) != width:
            advice = f"put quotes round any cell that holds {shown(self.separator or '')}"
            advice = advice if len(row) > width else "add the missing ones, or remove the line"
            cells = f"{len(row)} cells" if len(row) > 1 else f"1 cell, {shown(row[0])},"
            raise LocatedError(
                f"this row has {cells} but the header has {width}; {advice}", self.label, place
            )
        if row == self._header and width > 1:
            log.warning(f"{self.label}:{place}: passed over a repeat of the header")
            return False
        return True


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise C50Error(f"--separator takes one character, or tab or space, not {shown(separator)}")
    return separator


def _head_rows(head: list[str], separator: str) -> tuple[list[Cells], list[int]]:
    """The first rows, and the line that each ends on."""
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # If this is the right separator, the fault is reported when its line is read.
    return rows, ends


def _fitness(head: list[str], separator: str, wanted: Collection[str]) -> tuple[int, bool, int, int]:
    """How well a separator explains the first lines: by the names that it finds, then by even rows."""
    if not any(separator in line for line in head) and separator != _SEPARATORS[0]:
        return (-1, False, 0, 0)
    rows, _ = _head_rows(head, separator)
    header = find_header(rows, wanted) or Header(0, False, 0)
    width = len(rows[header.row]) if rows else 0
    even = sum(len(row) == width for row in rows[header.row :])
    return header.matches, width > 1, even, width
