"""Writing tables, a batch of columns at a time."""

import string
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from c50compile.data.columns import Copied
from c50compile.data.conventions import FORMULA, HARMLESS, NEEDS_QUOTES
from c50compile.data.duck import literal, workspace
from c50compile.data.texts import Texts
from c50compile.errors import C50Error
from c50compile.limits import MAX_CELL_CHARACTERS
from c50compile.phrasing import shown

Batches = Iterable[Sequence[Copied]]

_PLAIN = (string.ascii_letters + string.digits + "._:/-").encode()
_AS_WRITTEN = (
    "auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"', new_line = '\\n', "
    "allow_quoted_nulls = false, "
    f"max_line_size = {MAX_CELL_CHARACTERS}, buffer_size = {2 * MAX_CELL_CHARACTERS}"
)


def spreadsheet_safe(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. Numbers and bare signs need none."""
    return "'" + text if FORMULA.match(text) and not HARMLESS.fullmatch(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A small table, its header first, as CSV that is safe to open in a spreadsheet."""
    return "".join(
        ",".join("" if cell is None else _safe_cell(str(cell)) for cell in row) + "\n" for row in rows
    )


def csv_chunks(names: Sequence[str], batches: Batches) -> Iterator[bytes]:
    """The header waits for the first batch, so that input which fails at once gives no output."""
    header = csv_text([names])
    for columns in batches:
        yield header.encode() + _lines(columns, _safe_cell)
        header = ""


def write_parquet(path: Path, names: Sequence[str], types: Sequence[str], batches: Batches) -> None:
    """`types` are SQL's. DuckDB can take rows from Python only all at once, so they go by way of a file."""
    for name, count in Counter(map(str.lower, names)).items():
        if count > 1:
            raise C50Error(
                f"cannot write Parquet with {count} columns named like {shown(name)}; write CSV instead"
            )
    with workspace("write Parquet") as (connection, folder):
        rows = folder / "rows.csv"
        with rows.open("wb") as file:
            for columns in batches:
                file.write(_lines(columns, _cell))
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


def _cell(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def _safe_cell(text: str) -> str:
    return _cell(spreadsheet_safe(text)) if text else ""


def _lines(columns: Sequence[Copied], cell: Callable[[str], str]) -> bytes:
    from c50compile.data.text_kernels import place_texts

    cells = [_written(texts, cell).picked(rows) for texts, rows in columns]
    sizes = np.full(len(cells[0]), len(cells), np.int64)
    for texts in cells:
        sizes += texts.ends - texts.starts
    lines, cursors = np.empty(sizes.sum(), np.uint8), np.cumsum(sizes) - sizes
    for texts, after in zip(cells, b"," * (len(cells) - 1) + b"\n", strict=True):
        place_texts(np.frombuffer(texts.data, np.uint8), texts.starts, texts.ends, after, cursors, lines)
    return lines.tobytes()


def _written(texts: Sequence[str | None], cell: Callable[[str], str]) -> Texts:
    """Each spelling is quoted once, and a column of plain codes or numbers not at all."""
    if not isinstance(texts, Texts):
        return Texts.of(["" if text is None else cell(text) for text in texts])
    if not texts.data.translate(None, _PLAIN):
        is_signed = (texts.bytes_at(texts.starts) == ord("-")) & (texts.starts < texts.ends)
        if not np.isnan(texts.picked(np.flatnonzero(is_signed)).numerals(".")).any():
            return texts
    return Texts.of([text and cell(text) for text in texts])
