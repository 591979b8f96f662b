"""CSV and its kin, split into cells a block of lines at a time. Nothing is guessed of what they mean.

NumPy's reader takes the blocks in which each line is simply one row. It cannot say where a row began or
why it is wrong, so the others go through Python's csv module, as does the first row.
"""

import csv
import io
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TextIO

import numpy as np

from c50compile.data.columns import Cells, Positions
from c50compile.data.sources.base import Batch, rows_per_batch
from c50compile.data.sources.blocks import Block, Splitter
from c50compile.data.sources.sheets import HEAD_ROWS, TAIL_ROWS, Header, Row, Sheet, find_header, is_empty
from c50compile.data.texts import Texts
from c50compile.errors import C50Error, LocatedError
from c50compile.limits import MAX_CELL_CHARACTERS
from c50compile.phrasing import shown
from c50compile.progress import log

_SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
# A block stays in the processor's cache, unless it would then give each column too few cells.
_BLOCK_CHARACTERS, _FEWEST_BLOCK_LINES = 2**18, 256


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
        self._text, self._unsplit = text, deque(head[self._lines_read :])
        self._line_length = sum(map(len, head)) // len(head) + 1

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        slots = {position: slot for slot, position in enumerate(sorted({0, *positions, *copied}))}
        size = rows_per_batch(len({*positions, *copied}))
        blocks: list[Block] = []
        places: list[Positions] = []
        for block, lines in self._blocks(list(slots), size):
            if sum(map(len, places)) >= size:
                yield _batch(slots, blocks, places)
                blocks, places = [], []
            blocks.append(block)
            places.append(lines)
        yield _batch(slots, blocks, places)

    def _blocks(self, positions: list[int], most_lines: int) -> Iterator[tuple[Block, Positions]]:
        """The rows under the header, some at a time, and the line that each starts on."""
        assert self.separator is not None
        splitter = Splitter(self._header, self.separator, positions)
        size = max(_BLOCK_CHARACTERS, _FEWEST_BLOCK_LINES * self._line_length)
        size = min(size, most_lines * self._line_length, MAX_CELL_CHARACTERS // 2)
        rows, lines = self._first_row()
        recent = deque([Block.of(rows, positions)], maxlen=2)
        yield recent[0], np.array(lines, np.int64)
        last_line = max(lines, default=0)
        while text := "".join((*self._unsplit, self._text.read(size), self._text.readline())):
            self._unsplit.clear()
            if (block := splitter.split(text)) is None:
                self._unsplit.extend(io.StringIO(text))
                rows, lines = self._one_by_one(len(self._unsplit))
                block, places = Block.of(rows, positions), np.array(lines, np.int64)
            else:
                places = np.arange(block.sizes.shape[1]) + self._lines_read + 1
                self._lines_read += len(places)
            if len(places):
                recent.append(block)
                last_line = int(places[-1])
                yield block, places
        firsts = Texts.joining([block.column(0) for block in recent])
        self._note_totals(list(firsts.picked(np.arange(len(firsts))[-TAIL_ROWS:])), last_line)

    def _first_row(self) -> tuple[list[Row], list[int]]:
        """The row under the header, unless there is none or it holds only dashes; and its line."""
        while self._unsplit or (line := self._text.readline()):
            if not self._unsplit:
                self._unsplit.append(line)
            rows, lines = self._one_by_one(1)
            if rows:
                return ([], []) if self._passes_over(rows[0], lines[0]) else (rows, lines)
        return [], []

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Iterator[Row]:
        assert self.separator is not None
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _one_by_one(self, line_count: int) -> tuple[list[Row], list[int]]:
        """The rows that start in the next lines, where some may be empty, ragged, or run over several."""
        rows, places, record = [], [], list[str]()
        end = self._lines_read + line_count

        def recorded() -> Iterator[str]:
            while line := self._unsplit.popleft() if self._unsplit else self._text.readline():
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
                if record and len(record[0]) > MAX_CELL_CHARACTERS:
                    problem = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters; shorten it"
                raise LocatedError(problem, self.label, place) from None
            self._lines_read += len(record)
            record.clear()
            if len(self.names) == 1 and not row:
                row = [""]
            if self._is_data(row, place):
                rows.append(row)
                places.append(place)
        return rows, places

    def _is_data(self, row: Row, place: int) -> bool:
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


def _batch(slots: dict[int, int], blocks: list[Block], places: list[Positions]) -> Batch:
    return Batch(np.concatenate(places), lambda at: Cells([block.column(slots[at]) for block in blocks]))


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise C50Error(f"--separator takes one character, or tab or space, not {shown(separator)}")
    return separator


def _head_rows(head: list[str], separator: str) -> tuple[list[Row], list[int]]:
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
