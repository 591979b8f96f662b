"""CSV and its kin: finding the separator, and having pyarrow split the rows into cells of text.

Python's csv module reads the first rows, among which the header is looked for, since they can be ragged.
"""

import csv
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from c50compile.data import arrow
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.numbers import looks_like_number
from c50compile.data.sources.base import RowBatch, joined, rows_per_batch
from c50compile.data.sources.csv_blocks import BlockCutter, CsvBlock
from c50compile.data.sources.header import HEAD_ROWS, HeaderRow, find_header, is_empty, likeliest_header
from c50compile.data.sources.sheet import Sheet
from c50compile.data.threads import map_ahead
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.limits import MAX_CELL_CHARACTERS
from c50compile.support.phrasing import option, shown

_SEPARATORS = (",", ";", "\t", "|")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_HEAD_CHARACTERS, _FEWEST_HEAD_LINES = 2**17, 20
_FEWEST_BLOCK_ROWS = 2**9  # Each column of each block costs a call.
_FIRST_BLOCK_CHARACTERS, _MOST_BLOCK_CHARACTERS = 2**19, 2**23
_FEWEST_BLOCKS = 4
_MOST_BATCH_BYTES = 2**26


class Delimited(Sheet):
    place = "line"

    def __init__(self, text: TextIO, label: str, wanted: Collection[str], options: ReadOptions) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
        head = _head(text)
        if head and "\0" in head[0]:
            raise C50Error(
                f"{label} is not a table of text; if it is UTF-16, say {option('encoding', 'utf-16')}"
            )
        head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
        given = options.separator
        self._separator = _likeliest_separator(head, wanted) if given is None else _checked(given)
        rows, lines = _head_rows(head, self._separator)
        header = find_header(rows, lines[:-1], wanted, label, options.header_row)
        super().__init__(label, rows[header], options)
        self._text, self._first_line = text, lines[header + 1]
        self._under_header = head[self._first_line - 1 :]
        if len(self.names) > 1:
            self.separator = self._separator
        elif given is None and all(
            looks_like_number(line.strip()) for line in self._under_header if "," in line
        ):
            self._separator = ";"  # A lone column has no separator, and may have decimal commas.
        self._line_length = sum(map(len, head)) // len(head) + 1
        self._blocks = BlockCutter(self._separator, label)
        names = list(map(str, range(len(self.names))))
        self._reading = pa.csv.ReadOptions(use_threads=False, block_size=2**31 - 1, column_names=names)
        self._as_text = pa.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,  # Python has decoded it.
        )

    def _cells(self) -> Iterator[RowBatch]:
        most_rows = rows_per_batch(len(self.names))
        start = "".join(line.removesuffix("\n") + "\n" for line in self._under_header)
        blocks = self._blocks.cut(start, self._text, self._first_line, self._block_sizes(most_rows))
        parts, rows, size = [RowBatch(range(0), lambda _: pa.nulls(0, pa.string()))], 0, 0
        for block_size, part in map_ahead(lambda block: (len(block.text), self._split(block)), blocks):
            if rows > most_rows // 2 or size >= _MOST_BATCH_BYTES:
                yield joined(parts)
                parts, rows, size = [], 0, 0
            parts.append(part)
            rows, size = rows + len(part.places), size + block_size
        yield joined(parts)

    def _block_sizes(self, most_rows: int) -> Iterator[int]:
        """Small at first, so that a short file is shared among the cores too, and in the end a batch each."""
        least = max(_FIRST_BLOCK_CHARACTERS, _FEWEST_BLOCK_ROWS * self._line_length)
        most, done = min(most_rows * self._line_length, _MOST_BLOCK_CHARACTERS), 0
        while True:
            yield (size := min(max(least, done // _FEWEST_BLOCKS), most))
            done += size

    def _split(self, block: CsvBlock) -> RowBatch:
        ragged: list[Any] = []

        def note(row: Any) -> str:
            ragged.append(row)
            return "skip"

        skips_blank = len(self.names) > 1  # In a lone column, a blank line is an empty cell.
        parsing = pa.csv.ParseOptions(
            delimiter=self._blocks.delimiter,
            newlines_in_values=bool(block.inner_lines),
            ignore_empty_lines=skips_blank,
            invalid_row_handler=note,
        )
        table = pa.csv.read_csv(pa.BufferReader(block.text), self._reading, parsing, self._as_text)
        places: Any = range(block.first_line, block.first_line + block.line_count)
        if table.num_rows < block.line_count:
            places = block.row_lines(skip_blank=skips_blank)
            for row in ragged:
                if row.text.strip(self._blocks.delimiter):  # Padding can run to a million rows.
                    self._refuse_unless_empty(row.text, int(places[row.number - 1]))
            places = np.delete(places, [row.number - 1 for row in ragged])
        if len(block.text) > MAX_CELL_CHARACTERS:
            self._refuse_long_cells(table, places)
        return RowBatch(places, table.column, table)

    def _refuse_unless_empty(self, text: str, line: int) -> None:
        """A row with the wrong number of cells."""
        cells = next(csv.reader([text[:MAX_CELL_CHARACTERS]], delimiter=self._blocks.delimiter))
        if not is_empty(cells):
            width, advice = len(self.names), f"put quotes round any cell that holds {shown(self._separator)}"
            advice = advice if len(cells) > width else "add the missing ones, or remove the line"
            found = f"{len(cells)} cells" if len(cells) > 1 else f"1 cell, {shown(cells[0])},"
            raise LocatedError(f"this row has {found} but the header has {width}; {advice}", self.label, line)

    def _refuse_long_cells(self, table: pa.Table, places: Any) -> None:
        for column in table.columns:
            if column.nbytes <= MAX_CELL_CHARACTERS:
                continue
            is_long = arrow.to_numpy(arrow.whole(pc.utf8_length(column)), 0) > MAX_CELL_CHARACTERS
            if is_long.any():
                problem = f"a cell is past the limit of {MAX_CELL_CHARACTERS:,} characters; shorten it"
                raise LocatedError(problem, self.label, int(places[is_long.argmax()]))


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
    if len(separator) != 1 or separator in '"\r\n\0':
        raise C50Error(f"{option('separator')} takes one character, or tab or space, not {shown(separator)}")
    return separator


def _head_rows(head: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows; and the line that each starts on, and then the line after them."""
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    rows, lines = [], [1]
    try:
        for row in reader:
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error:
        pass  # If this is the right separator, the fault is reported when its line is read.
    return rows, lines


def _likeliest_separator(head: list[str], wanted: Collection[str]) -> str:
    usual, *others = _SEPARATORS
    if not (present := [other for other in others if any(other in line for line in head)]):
        return usual
    return max([usual, *present], key=lambda separator: _fitness(head, separator, wanted))


def _fitness(head: list[str], separator: str, wanted: Collection[str]) -> tuple[int, bool, int, int]:
    """How well a separator explains the first lines: by the names that it finds, then by even rows."""
    rows, _ = _head_rows(head, separator)
    header = likeliest_header(rows, wanted) or HeaderRow(0, 0)
    width = len(rows[header.row]) if rows else 0
    even = sum(len(row) == width for row in rows[header.row :])
    return header.matches, width > 1, even, width
