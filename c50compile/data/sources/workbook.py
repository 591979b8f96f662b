"""Excel and OpenDocument workbooks: choosing the sheet, and its cells as the user sees them."""

import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import IO, Any, NamedTuple

import python_calamine as calamine

from c50compile.data.names import folded
from c50compile.data.options import ReadOptions
from c50compile.data.sources.base import RowBatch
from c50compile.data.sources.header import HEAD_ROWS, find_header, is_empty, likeliest_header
from c50compile.data.sources.sheet import Sheet
from c50compile.data.sources.workbook_markup import Markup, cell_name, markup_reader, refuse_sparse
from c50compile.data.spelling import text_of
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import counted, listed, option, shown
from c50compile.support.progress import log


class Workbook(Sheet):
    def __init__(self, content: IO[bytes], label: str, wanted: Collection[str], options: ReadOptions) -> None:
        grid = _chosen(_Book(content, label), wanted, options)
        places = range(1, len(grid.head) + 1)
        at = find_header(grid.head_for(wanted), places, wanted, label, options.header_row)
        self._grid, self._first, self._rows = grid, at + 1, grid.rows()[at + 1 :]
        header = grid.head[at]
        width = _table_width(header, self._rows, wanted)
        super().__init__(label, header[:width], options)
        self._refuse_uncalculated(range(at, at + 1), range(width))
        if width < len(header):
            log.warning(f"{label}: passed over the cells beside the table, right of {cell_name(at, width)}")
        if hidden := grid.markup.hidden_rows:
            log.warning(f"{label}: read {counted(hidden, 'hidden or filtered row')} with the others")

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        self._refuse_uncalculated(range(self._first, sys.maxsize), {*positions})
        return super().batches(positions)

    def _refuse_uncalculated(self, rows: range, columns: Collection[int]) -> None:
        for row, column in self._grid.markup.uncalculated:
            if row in rows and column in columns:
                raise C50Error(
                    f"{self.label}: the formula in cell {cell_name(row, column)} of the sheet "
                    f"{shown(self._grid.name)} has no stored value; open the workbook in a spreadsheet "
                    "program, recalculate it and save it"
                )

    def _cells(self) -> Iterator[RowBatch]:
        rows = self._rows
        places = range(self._first + 1, self._first + 1 + len(rows))
        yield RowBatch(places, lambda position: _plain([row[position] for row in rows]))


def _table_width(header: list[str], rows: list[list[Any]], wanted: Collection[str]) -> int:
    """What lies past an empty column, and stops well short of the last row, is another table."""
    keys, names = set(map(folded, wanted)), list(map(folded, header))
    for at in range(1, len(names) - 1):
        if not names[at] and names[at - 1] and any(names[at:]) and keys & {*names[at:]} <= {*names[:at]}:
            is_apart = all(row[at] is None for row in rows)
            if is_apart and all(cell is None for row in rows[len(rows) // 2 :] for cell in row[at:]):
                return at if rows[1:] else len(names)
    return len(names)


class _Grid:
    """One sheet's cells."""

    def __init__(self, name: str, sheet: Any, markup: Markup) -> None:
        self.name, self._sheet, self.markup = name, sheet, markup
        self.height: int = sheet.height
        self.head = [list(map(text_of, _plain(row))) for row in self.rows(HEAD_ROWS)]

    def head_for(self, wanted: Collection[str]) -> list[list[str]]:
        """A name that is merged over the tiers of a header stands in the lowest, with the other names."""
        head, keys = [list(row) for row in self.head], set(map(folded, wanted))
        for (top, left), (bottom, _) in self.markup.merged:
            if bottom < len(head) and left < len(head[top]) and folded(head[top][left]) in keys:
                for row in head[top:bottom]:
                    row[left] = ""
        return head

    def rows(self, most: int | None = None) -> list[list[Any]]:
        rows: list[list[Any]] = self._sheet.to_python(False, most, preserve_errors=True, empty_as_none=True)
        height = max((row + 1 for row, _ in self.markup.exact), default=0)
        width = max((column + 1 for _, column in self.markup.exact), default=0)
        rows += ([] for _ in range(len(rows), min(height, most or height)))
        width = max(width, len(rows[0])) if rows else 0
        for row in rows:
            row += [None] * (width - len(row))
        for (row_at, column), value in self.markup.exact.items():
            if row_at < len(rows):
                rows[row_at][column] = value
        for (top, left), (bottom, right) in self.markup.merged:
            # Merged across the whole sheet, it is a title or a note, and no value of each column.
            if top < len(rows) and left < width and (right - left + 1 < width or left == right):
                span = slice(left, min(right + 1, width))
                for row in rows[top : bottom + 1]:
                    row[span] = [rows[top][left]] * len(row[span])
        return rows


def _plain(cells: list[Any]) -> list[Any]:
    """Errors such as #DIV/0! and durations become the text that a CSV file would have."""
    if {calamine.CellError, timedelta}.isdisjoint(map(type, cells)):
        return cells
    return [
        c.value if isinstance(c, calamine.CellError) else _clock(c) if isinstance(c, timedelta) else c
        for c in cells
    ]


def _clock(duration: timedelta) -> str:
    hours, rest = divmod(abs(duration), timedelta(hours=1))
    return f"{'-' * (duration.days < 0)}{hours}{str(rest).removeprefix('0')}"


class _Book:
    def __init__(self, content: IO[bytes], label: str) -> None:
        self.label = label
        with self._reading():
            self._markup_of = markup_reader(content, label)
            content.seek(0)
            self._book = calamine.CalamineWorkbook.from_filelike(content)
        sheets = [
            sheet for sheet in self._book.sheets_metadata if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        ]
        self.names = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == calamine.SheetVisibleEnum.Visible]

    def grid(self, name: str) -> _Grid:
        with self._reading():
            markup = self._markup_of(name)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=not markup.has_merged)
            if not markup.has_merged:
                markup.merged = sheet.merged_cell_ranges
            if not markup.is_measured and sheet.end is not None:
                filled = sum(len(row) - row.count(None) for row in sheet.iter_rows(empty_as_none=True))
                refuse_sparse(self.label, name, *sheet.end, filled)
            return _Grid(name, sheet, markup)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except calamine.PasswordError:
            raise C50Error(f"{self.label} is protected by a password; save a copy without one") from None
        except C50Error:
            raise
        except (calamine.CalamineError, SyntaxError, LookupError, ValueError, RuntimeError) as error:
            raise C50Error(
                f"{self.label} is not a workbook that can be read ({error}); save it again as .xlsx or CSV"
            ) from None


class _Candidate(NamedTuple):
    grid: _Grid
    header: int
    matches: int

    @property
    def has_rows(self) -> bool:
        return not all(map(is_empty, self.grid.head[self.header + 1 :]))

    def describes(self, other: "_Candidate") -> bool:
        """Whether one of its columns lists the other's columns, as a data dictionary does."""
        names = set(map(folded, other.grid.head[other.header])) - {""}
        listings = (names.intersection(map(folded, cells)) for cells in zip(*self.grid.head, strict=True))
        return any(len(found) > max(1, len(names) // 2) for found in listings)


def _chosen(book: _Book, wanted: Collection[str], options: ReadOptions) -> _Grid:
    """The sheet that was named, or else the one visible sheet that has rows under the wanted names."""
    if options.sheet is not None:
        if options.sheet not in book.names:
            advice = suggestion(options.sheet, book.names) or f"; its sheets are {_listed(book.names)}"
            raise C50Error(f"{book.label} has no sheet {shown(options.sheet)}{advice}")
        return book.grid(options.sheet)
    found = [
        _Candidate(grid, *header)
        for grid in map(book.grid, book.visible)
        if (header := likeliest_header(grid.head, wanted))
    ]
    most = max((candidate.matches for candidate in found), default=0)
    if not most and (hidden := [name for name in book.names if name not in book.visible]):
        log.warning(
            f"{book.label}: did not look at the hidden {_listed(hidden)}; {option('sheet')} reads one"
        )
    if not found:
        raise C50Error(f"{book.label} is empty; it needs a header and rows")
    found = [
        one for one in found if not any(one.describes(other) for other in found if other is not one)
    ] or found
    best = max((candidate.matches, candidate.has_rows) for candidate in found)
    first, *alike = (candidate.grid for candidate in found if (candidate.matches, candidate.has_rows) == best)
    if alike and best[0]:
        names = _listed([grid.name for grid in (first, *alike)])
        longest = max(first, *alike, key=lambda grid: grid.height)
        raise C50Error(
            f"{book.label} has the columns in more than one sheet: {names}; "
            f"say which, as in {option('sheet', longest.name)}"
        )
    if book.visible[1:]:
        log.info(f"{book.label}: read the sheet {shown(first.name)}")
    return first


def _listed(names: list[str]) -> str:
    return listed(list(map(shown, names)))
