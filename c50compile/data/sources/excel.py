"""Excel and OpenDocument workbooks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, BinaryIO

import numpy as np

from c50compile.data.columns import from_objects
from c50compile.data.sources.base import Batch
from c50compile.data.sources.sheets import HEAD_ROWS, TAIL_ROWS, Row, Sheet, find_header, is_empty
from c50compile.support.errors import C50Error, Unavailable, suggestion
from c50compile.support.phrasing import listed, shown
from c50compile.support.progress import log


class Workbook(Sheet):
    def __init__(self, content: BinaryIO, label: str, wanted: Collection[str], sheet: str | None) -> None:
        self.label = label
        sheets = _sheets(content, label, sheet)
        heads = {
            name: [list(map(_heading, row)) for row in rows[:HEAD_ROWS]] for name, rows in sheets.items()
        }
        headers = {name: header for name, head in heads.items() if (header := find_header(head, wanted))}
        if not headers:
            raise C50Error(f"{label} is empty; it needs a header and rows")
        best = max(header[:2] for header in headers.values())
        chosen, *alike = (name for name, header in headers.items() if header[:2] == best)
        if alike and headers[chosen].matches:
            others = listed([shown(name) for name in alike])
            log.warning(f"{label}: read the sheet {shown(chosen)} and not {others}; --sheet chooses")
        self._take_header(heads[chosen], headers[chosen])
        self._rows, self._first = sheets[chosen], headers[chosen].row + 1

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        numbered = enumerate(self._rows[self._first :], self._first + 1)
        places = [place for place, row in numbered if not (self.skips_empty_rows and is_empty(row))]
        if places and self._passes_over(self._rows[places[0] - 1], places[0]):
            del places[0]
        rows = [self._rows[place - 1] for place in places]
        if rows and self._passes_over_totals([row[0] for row in rows[-TAIL_ROWS:]], rows[-1], places[-1]):
            del rows[-1], places[-1]
        yield Batch(
            np.array(places, np.int64),
            lambda position: replace(from_objects([row[position] for row in rows]), loose=True),
        )


def _heading(cell: Any) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float | timedelta) else str(cell)


def _sheets(content: BinaryIO, label: str, only: str | None) -> dict[str, list[Row]]:
    try:
        from python_calamine import CalamineError, CalamineWorkbook
    except ImportError:
        raise Unavailable(f"to read {label}, install the Excel reader: pip install python-calamine") from None
    try:
        book = CalamineWorkbook.from_filelike(content)
        names = book.sheet_names
        if only is not None and only not in names:
            advice = suggestion(only, names) or f"; its sheets are {listed([shown(name) for name in names])}"
            raise C50Error(f"{label} has no sheet {shown(only)}{advice}")
        chosen = names if only is None else [only]
        return {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in chosen
        }
    except CalamineError as error:
        raise C50Error(
            f"{label} is not a workbook that can be read ({error}); unpack or save it again"
        ) from None
