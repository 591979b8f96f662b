"""Finding the header of a CSV file or a sheet, which may lie under titles, notes or names of groups."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from c50compile.data.conventions import MISSING_WORDS
from c50compile.data.names import folded
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option
from c50compile.support.progress import log

HEAD_ROWS = 100  # The header is among these.
_ROWS_COMPARED = 5  # So many rows under a row show whether it heads them.
_FIGURES = re.compile(r"\W*\d[\d\W]*(?:[eET][\d\W]+Z?)?")  # A number or a date, however it is written.

Cells = Sequence[Sequence[str]]


class HeaderRow(NamedTuple):
    row: int
    matches: int  # How many of the wanted names it holds.


def likeliest_header(rows: Cells, wanted: Collection[str]) -> HeaderRow | None:
    """None if all the rows are empty."""
    return next(iter(_Head(rows, wanted).readings()), None)


def find_header(
    rows: Cells, places: Sequence[int], wanted: Collection[str], label: str, header_row: int | None
) -> int:
    """The header's position in `rows`. `places` are their lines, or their numbers in a sheet."""
    if header_row is not None:
        if header_row not in places or is_empty(rows[places.index(header_row)]):
            raise C50Error(
                f"{label}: {option('header_row', header_row)} is empty, or is not among the first "
                f"{len(rows)} rows; give the row that holds the columns' names"
            )
        return places.index(header_row)
    readings = _Head(rows, wanted).readings()
    if not readings:
        raise C50Error(f"{label} is empty; it needs a header and rows")
    if len(readings) > 1:
        choices = " or ".join(option("header_row", places[header.row]) for header in readings)
        raise C50Error(f"{label} has two rows that could each be the header; say which, with {choices}")
    (header,) = readings
    if header.matches and (above := sum(not is_empty(row) for row in rows[: header.row])):
        log.info(f"{label}: passed over {counted(above, 'row')} above the header")
    return header.row


def is_empty(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


class _Head:
    """The first rows of a table, as evidence of where its header is."""

    def __init__(self, rows: Cells, wanted: Collection[str]) -> None:
        self._rows, self._keys = rows, set(map(folded, wanted))
        widths = {at: width for at, row in enumerate(rows) if (width := sum(map(bool, map(str.strip, row))))}
        usual = sorted(widths.values())[len(widths) // 2] if widths else 0
        self._filled = list(widths)
        self._full = [at for at, width in widths.items() if 2 * width > usual]  # The others may be titles.

    def readings(self) -> list[HeaderRow]:
        """The first full row with the most wanted names, or a better one under it, or both if in doubt."""
        best, best_rank = None, (-1, False)
        for at in self._filled:
            matches = len(self._matched(at))
            rank = (matches, at in self._full)
            if rank > best_rank and not (matches and self._is_data(at)):
                best, best_rank = HeaderRow(at, matches), rank
                if rank == (len(self._keys), True):
                    break
        if best is None or not best.matches:
            return [HeaderRow(at, 0) for at in self._full[:1]]
        rival = next((at for at in self._full if at > best.row and self._is_rival(at, best)), None)
        if rival is None:
            return [best]
        between = [at for at in self._full if best.row < at < rival]
        is_a_table = len(between) > 1 and self._heads(best.row, between)
        if len(self._names(rival)) > len(self._names(best.row)) and not is_a_table:
            return [HeaderRow(rival, best.matches)]
        return [best, HeaderRow(rival, best.matches)]

    def _names(self, at: int) -> set[str]:
        return set(map(folded, set(self._rows[at]))) - {""}

    def _matched(self, at: int) -> set[str]:
        return self._keys & self._names(at)

    def _figures(self, at: int) -> set[int]:
        return {column for column, cell in enumerate(self._rows[at]) if _FIGURES.fullmatch(cell)}

    def _under(self, at: int) -> list[int]:
        return [other for other in self._full if other > at][:_ROWS_COMPARED]

    def _heads(self, at: int, under: list[int]) -> bool:
        """Whether it has a word where most of the rows under it have figures."""
        figures = list(map(self._figures, under))
        return any(
            2 * sum(column in row for row in figures) > len(under)
            for column, cell in enumerate(self._rows[at])
            if cell.strip().lower() not in MISSING_WORDS and not _FIGURES.fullmatch(cell)
        )

    def _is_data(self, at: int) -> bool:
        """A row of data can hold a wanted name as a value, as when the target is spam or ham."""
        above = [other for other in self._full if other < at]
        if not above or len(self._matched(at)) > 1:
            return False
        figures, neighbours = self._figures(at), [above[-1], *self._under(at)[:1]]
        if figures and any(figures == self._figures(other) for other in neighbours):
            return True
        row = self._rows[at]
        column = next(column for column, cell in enumerate(row) if folded(cell) in self._keys)
        alike = sum(other != row and other[column : column + 1] == [row[column]] for other in self._rows)
        return alike > 1

    def _is_rival(self, at: int, best: HeaderRow) -> bool:
        """Whether a later row, which is no mere repeat of the header, looks as much like one."""
        if any(map(_FIGURES.fullmatch, self._rows[at])) or len(self._matched(at)) < best.matches:
            return False
        if self._names(at) == self._names(best.row):
            return list(map(folded, self._rows[at])) != list(map(folded, self._rows[best.row]))
        has_more_names = len(self._names(at)) > len(self._names(best.row))
        return (has_more_names or self._heads(at, self._under(at))) and not self._is_data(at)
