"""What CSV files and workbooks have in common: rows of cells, with a header somewhere near the top."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from c50compile.data.conventions import GAP_WORDS
from c50compile.data.names import folded
from c50compile.data.sources.base import Source
from c50compile.support.phrasing import counted
from c50compile.support.progress import log

HEAD_ROWS = 100  # The header is among these.
TAIL_ROWS = 256  # A row of totals is told from these.
_TOTALS = ("total", "totals", "grand total", "sum")

Row = list[Any]


class Header(NamedTuple):
    """The greater of two is the likelier header."""

    matches: int
    is_full: bool
    earliness: int

    @property
    def row(self) -> int:
        return -self.earliness


def is_empty(cells: Row) -> bool:
    return not any(cell != "" and not (isinstance(cell, str) and cell.isspace()) for cell in cells)


def _is_ruling(cells: Row) -> bool:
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

    def _passes_over(self, first_row: Row, place: int) -> bool:
        """Whether the row under the header is only a line of dashes."""
        if is_ruling := self.skips_empty_rows and _is_ruling(first_row):
            log.warning(f"{self.label}: passed over {self.place} {place}, which holds only dashes")
        return is_ruling

    def _passes_over_totals(self, first_cells: Row, last_row: Row, place: int) -> bool:
        """A last row is totals if it is the only one to be called so, and has no other words in it.

        `first_cells` are those of the last rows, itself included.
        """
        firsts = list(map(_label, first_cells[-TAIL_ROWS:]))
        if len(firsts) < 3 or firsts[-1] not in _TOTALS or firsts.count(firsts[-1]) > 1:
            return False
        words = {label for label in map(_label, last_row) if not any(map(str.isdigit, label))}
        if not words <= {*_TOTALS, *GAP_WORDS, "all"}:
            return False
        where = f"{self.place} {place}"
        if self.skips_totals:
            log.warning(
                f"{self.label}: passed over {where}, which is a row of totals; if it is data, move it up"
            )
        else:
            log.warning(f"{self.label}: {where} looks like totals, but is scored as any row is")
        return self.skips_totals


def _label(cell: Any) -> str:
    return str(cell).strip(" :").lower()
