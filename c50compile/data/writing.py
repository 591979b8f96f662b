"""Writing tables, a batch of columns at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from c50compile.data.columns import Spelled
from c50compile.data.duck import literal, workspace
from c50compile.limits import MAX_CELL_CHARACTERS

Batches = Iterable[Sequence[Spelled]]

_FORMULA = re.compile(r"[\t\r]|\s*[-+=@＝＋－＠]")
_HARMLESS = re.compile(r"\s*[-+]+\s*|\s*[-+](?:[0-9.,]+(?:[eE][-+]?[0-9]+)?|inf)\s*")
_AS_WRITTEN = (
    "auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', "
    f"max_line_size = {MAX_CELL_CHARACTERS}, buffer_size = {2 * MAX_CELL_CHARACTERS}"
)


def spreadsheet_safe(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. Numbers and bare signs need none."""
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A small table, its header first, as CSV that is safe to open in a spreadsheet."""
    return _lines(["" if cell is None else spreadsheet_safe(str(cell)) for cell in row] for row in rows)


def csv_chunks(names: Sequence[str], batches: Batches) -> Iterator[bytes]:
    """The header waits for the first batch, so that input which fails at once gives no output."""
    header = csv_text([names])
    for columns in batches:
        cells = (_cells(list(map(spreadsheet_safe, column.texts)), column) for column in columns)
        yield (header + _lines(zip(*cells, strict=True))).encode()
        header = ""


def write_parquet(path: Path, names: Sequence[str], types: Sequence[str], batches: Batches) -> None:
    """`types` are SQL's. DuckDB can take rows from Python only all at once, so they go by way of a file."""
    with workspace("write Parquet") as (connection, folder):
        rows = folder / "rows.csv"
        with rows.open("wb") as file:
            for columns in batches:
                file.write(_lines(zip(*(_cells(c.texts, c) for c in columns), strict=True)).encode())
        columns_as_text = ", ".join(f"c{position}: 'VARCHAR'" for position in range(len(names)))
        selected = ", ".join(
            f'CAST(c{position} AS {kind}) AS "{name.replace(chr(34), chr(34) * 2)}"'
            for position, (name, kind) in enumerate(zip(names, types, strict=True))
        )
        connection.execute(
            f"COPY (SELECT {selected} FROM read_csv({literal(rows)}, columns = {{{columns_as_text}}}, "
            f"{_AS_WRITTEN})) "
            f"TO {literal(path.absolute())} (FORMAT parquet, USE_TMP_FILE false)"
        )


def _cells(texts: list[str], column: Spelled) -> list[str]:
    cells: list[str] = np.array(texts, dtype=object).take(column.rows).tolist()
    return cells


def _lines(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
