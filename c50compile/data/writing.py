"""Writing tables, a batch of columns at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.columns import Copied, Measured
from c50compile.data.duck import literal, workspace
from c50compile.data.spelling import csv_cell, csv_text
from c50compile.data.table import Floats
from c50compile.data.texts import Texts
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

Columns = Sequence[Copied | Floats]  # Numbers come as [rows, columns].

# Bytes that may make `csv_cell` change a text: anywhere in it, and at either end.
_SPECIAL = np.array([chr(byte) in ',;\t"\r\n' for byte in range(256)])
_SPECIAL_EDGE = np.array([not 32 < byte < 127 or chr(byte) in "-+=@" for byte in range(256)])
_AS_THEY_COME = "FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0"
_ROW_GROUP_CELLS, _MOST_ROW_GROUP_ROWS = 2**22, 122_880


def csv_chunks(names: Sequence[str], batches: Iterable[Columns]) -> Iterator[bytes]:
    """The header waits for the first batch, so that input which fails at once gives no output."""
    header = csv_text([names])
    for columns in batches:
        yield header.encode() + _lines(columns)
        header = ""


def write_parquet(path: Path, names: Sequence[str], types: Sequence[str], batches: Iterable[Columns]) -> None:
    """`types` are SQL's. DuckDB can take rows from Python only all at once, so each batch waits in a file."""
    for name, times in Counter(map(str.lower, names)).items():
        if times > 1:
            raise C50Error(
                f"cannot write Parquet with {times} columns named like {shown(name)}; write CSV instead"
            )
    with workspace("write Parquet") as (connection, folder):
        # Or a column would be declared NOT NULL whenever this file happened to have no gap in it.
        connection.execute("SET disabled_optimizers = 'statistics_propagation'")
        quoted = ('"' + name.replace('"', '""') + '"' for name in names)
        selected = ", ".join(map("c{}::{} AS {}".format, range(len(names)), types, quoted))
        parts: list[str] = []
        for columns in batches:
            arrays = (array for column in columns for array in _arrays(column))
            connection.register("batch", {f"c{position}": array for position, array in enumerate(arrays)})
            parts.append(literal(folder / f"part{len(parts)}.parquet"))
            connection.execute(f"COPY (SELECT {selected} FROM batch) TO {parts[-1]} ({_AS_THEY_COME})")
        group = min(_ROW_GROUP_CELLS // len(names), _MOST_ROW_GROUP_ROWS)
        connection.execute(
            f"COPY (FROM read_parquet([{', '.join(parts)}], hive_partitioning = false)) "
            f"TO {literal(path.absolute())} (FORMAT parquet, ROW_GROUP_SIZE {group}, USE_TMP_FILE false)"
        )


def _arrays(column: Copied | Floats) -> Iterable[NDArray[Any]]:
    if not isinstance(column, Copied):
        return np.ascontiguousarray(column.T)
    texts = [text or None for text in column.texts] if isinstance(column.texts, Texts) else column.texts
    return [np.array(texts, object).take(column.rows)]


def _lines(columns: Columns) -> bytes:
    """All the columns' spellings are pooled, and then copied out in the order of the cells."""
    spellings, table, count = [], [], 0
    for column in columns:
        if isinstance(column, Copied):
            texts, rows = _written(column.texts), column.rows
        else:
            numbers = Measured(Kind.NUMBER, column.ravel()).spelled()
            texts, rows = Texts.of(numbers.texts), numbers.rows.reshape(column.shape)
        spellings.append(texts)
        table.append(np.arange(count, count + len(texts))[rows])
        count += len(texts)
    chosen = np.column_stack(table)
    cells = Texts.joining(spellings).picked(chosen.ravel()).packed(spacing=1)
    cells.data[cells.ends] = ord(",")
    cells.data[cells.ends.reshape(chosen.shape)[:, -1]] = ord("\n")
    return cells.data[: cells.ends[-1] + 1].tobytes() if len(cells) else b""


def _written(spellings: Sequence[str | None]) -> Texts:
    """`csv_cell` of each. Only those whose bytes could call for a change are looked at."""
    texts = spellings if isinstance(spellings, Texts) else Texts.of([text or "" for text in spellings])
    texts = texts.packed()
    is_special = _SPECIAL_EDGE[texts.bytes_at(texts.starts)] | _SPECIAL_EDGE[texts.bytes_at(texts.ends - 1)]
    is_special &= np.isnan(texts.numerals(".").numbers) & (texts.starts < texts.ends)
    is_special[np.searchsorted(texts.ends, np.flatnonzero(_SPECIAL.take(texts.data)), "right")] = True
    special = np.flatnonzero(is_special)
    positions = np.arange(len(texts))
    positions[special] = len(texts) + np.arange(len(special))
    return Texts.joining([texts, Texts.of(list(map(csv_cell, texts.picked(special))))]).picked(positions)
