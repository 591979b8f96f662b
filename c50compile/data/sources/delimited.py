"""CSV and its kin: finding the separator and the header, and which rows are data.

Python's csv module reads the few rows that have to be looked at whole.
"""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from c50compile.data.columns import Spelled
from c50compile.data.sources.base import Batch, rows_per_batch
from c50compile.data.sources.sheets import HEAD_ROWS, TAIL_ROWS, Header, Row, Sheet, find_header, is_empty
from c50compile.data.sources.splitting import Block
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.limits import MAX_CELL_CHARACTERS
from c50compile.support.phrasing import shown
from c50compile.support.progress import log

_SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_CHARACTERS, _FEWEST_HEAD_LINES = 2**17, 20
_PIECE_CHARACTERS, _MOST_BLOCK_CHARACTERS = 2**16, 2**26


class _Data(NamedTuple):
    """The rows of a block that are data."""

    block: Block
    rows: NDArray[np.intp]
    first_line: int  # The block's.

    def place(self, row: int) -> int:
        return self.first_line + int(self.block.lines[row])

    def batch(self) -> Batch:
        block, rows = self.block, slice(None) if len(self.rows) == self.block.count else self.rows
        places = block.lines[:-1][rows] + self.first_line
        return Batch(places, lambda position: Spelled.of(block.cells(position, rows), loose=True))


class Delimited(Sheet):
    place = "line"
    separator: str

    def __init__(self, text: TextIO, label: str, wanted: Collection[str], separator: str | None) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        self.label = label
        head = _head(text)
        if head and "\0" in head[0]:
            raise C50Error(f"{label} is not a table of text; if it is UTF-16, say --encoding utf-16")
        head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
        self.separator = _likeliest_separator(head, wanted) if separator is None else _checked(separator)
        rows, ends = _head_rows(head, self.separator)
        header = find_header(rows, wanted)
        if header is None:
            raise C50Error(f"{label} is empty; it needs a header and rows")
        self._take_header(rows, header)
        self._header = rows[header.row]
        self._text, self._under_header = text, "".join(map(_ended, head[ends[header.row] :]))
        self._first_line = ends[header.row] + 1
        self._line_length = sum(map(len, head)) // len(head) + 1

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        """Each waits for the next, since only the very last row can be totals."""
        found = self._data(sorted({0, *positions, *copied}))
        data, first_cells = next(found), list[str]()
        for following in found:
            if len(following.rows):
                if len(data.rows):
                    first_cells = list(data.block.cells(0, data.rows[-TAIL_ROWS:]))
                    yield data.batch()
                data = following
        if len(data.rows):
            first_cells += data.block.cells(0, data.rows[-TAIL_ROWS:])
            last = data.rows[-1]
            if self._passes_over_totals(first_cells, self._row(data, last), data.place(last)):
                data = data._replace(rows=data.rows[:-1])
        yield data.batch()

    def _data(self, positions: list[int]) -> Iterator[_Data]:
        is_at_top = True
        for block, first_line in self._blocks(positions):
            data = _Data(block, np.arange(block.count), first_line)
            if len(doubtful := self._doubtful(block, positions)):
                # A spreadsheet may pad its table with a million rows that are all alike.
                _, kinds = block.written(doubtful).numbered()
                _, firsts = np.unique(kinds, return_index=True)
                is_data = np.array([self._is_data(data, row) for row in doubtful[firsts]])
                data = data._replace(rows=np.delete(data.rows, doubtful[~is_data[kinds]]))
            if is_at_top and len(data.rows):
                is_at_top, first = False, data.rows[0]
                if self._passes_over(self._row(data, first), data.place(first)):
                    data = data._replace(rows=data.rows[1:])
            yield data

    def _blocks(self, positions: list[int]) -> Iterator[tuple[Block, int]]:
        """All that is under the header, in at least one block, each with the line that it starts on."""
        most_rows = rows_per_batch(len(positions))
        row_size = self._line_length
        rest, line, is_stuck = self._under_header.encode(), self._first_line, False
        while True:
            size = min(most_rows * row_size, _MOST_BLOCK_CHARACTERS)
            more = list(self._pieces(max(size, len(rest)) if is_stuck else size - len(rest)))
            if is_stuck and (not more or len(rest) > MAX_CELL_CHARACTERS):
                problem = "a quote opens a cell here and does not close it; close it, or write it twice"
                raise LocatedError(problem, self.label, line)
            block = Block([rest, *more], self.separator, len(self.names), positions, most_rows)
            yield block, line
            if not (rest or more):
                return
            rest, line, is_stuck = block.rest(), line + int(block.lines[-1]), not block.count
            row_size = row_size if is_stuck else int(block.offsets[-1]) // block.count

    def _pieces(self, size: int) -> Iterator[bytes]:
        """Whole lines, of about so many characters in all. One large string would be slower to make."""
        piece = ""
        while size > 0 and (read := self._text.read(min(size, _PIECE_CHARACTERS))):
            piece, size = read, size - len(read)
            yield piece.encode()
        if piece and not piece.endswith("\n"):
            yield _ended(self._text.readline()).encode()

    def _doubtful(self, block: Block, positions: list[int]) -> NDArray[np.intp]:
        """The rows that may be empty, ragged, too long or a repeat of the header."""
        like_header = np.flatnonzero(~block.is_odd)
        for position in positions:
            if len(like_header):
                like_header = like_header[block.cells(position, like_header).equal_to(self._header[position])]
        is_doubtful = block.is_odd | (np.diff(block.offsets) > MAX_CELL_CHARACTERS)
        is_doubtful[like_header] = True
        return np.flatnonzero(is_doubtful)

    def _row(self, data: _Data, row: int) -> Row:
        try:
            return next(_reader(data.block.written(np.array([row])), self.separator)) or [""]
        except csv.Error:
            problem = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters; shorten it"
            raise LocatedError(problem, self.label, data.place(row)) from None

    def _is_data(self, data: _Data, at: int) -> bool:
        row, place, width = self._row(data, at), data.place(at), len(self.names)
        if is_empty(row):
            return len(row) == width and not self.skips_empty_rows
        if len(row) != width:
            advice = f"put quotes round any cell that holds {shown(self.separator)}"
            advice = advice if len(row) > width else "add the missing ones, or remove the line"
            cells = f"{len(row)} cells" if len(row) > 1 else f"1 cell, {shown(row[0])},"
            raise LocatedError(
                f"this row has {cells} but the header has {width}; {advice}", self.label, place
            )
        if row == self._header and width > 1:
            log.warning(f"{self.label}:{place}: passed over a repeat of the header, as any others will be")
            return False
        return True


def _ended(line: str) -> str:
    return line.removesuffix("\n") + "\n"


def _reader(lines: Iterable[str], separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _head(text: TextIO) -> list[str]:
    """The lines among which the header is looked for. Of very long ones a few are enough."""
    lines, size = list[str](), 0
    for line in islice(text, HEAD_ROWS):
        lines.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(lines) >= _FEWEST_HEAD_LINES:
            break
    return lines


def _checked(separator: str) -> str:
    separator = _SEPARATOR_NAMES.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise C50Error(f"--separator takes one character, or tab or space, not {shown(separator)}")
    return separator


def _head_rows(head: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The first rows, and the line that each ends on."""
    reader = _reader(head, separator)
    rows, ends = [], []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        pass  # If this is the right separator, the fault is reported when its line is read.
    return rows, ends


def _likeliest_separator(head: list[str], wanted: Collection[str]) -> str:
    usual, *others = _SEPARATORS
    if not (present := [other for other in others if any(other in line for line in head)]):
        return usual
    return max([usual, *present], key=lambda separator: _fitness(head, separator, wanted))


def _fitness(head: list[str], separator: str, wanted: Collection[str]) -> tuple[int, bool, int, int]:
    """How well a separator explains the first lines: by the names that it finds, then by even rows."""
    rows, _ = _head_rows(head, separator)
    header = find_header(rows, wanted) or Header(0, False, 0)
    width = len(rows[header.row]) if rows else 0
    even = sum(len(row) == width for row in rows[header.row :])
    return header.matches, width > 1, even, width
