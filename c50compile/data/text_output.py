"""Arrow's batches as CSV or JSON Lines.

pyarrow's own CSV writer quotes every text, spells 12345678901 with an exponent, and lets formulas through.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.conventions import HARMLESS
from c50compile.data.spelling import csv_cell, number_text, spreadsheet_safe
from c50compile.support.phrasing import counted
from c50compile.support.progress import log

# Bytes that may make `csv_cell` change a text: anywhere in it, and at either end.
_SPECIAL = np.array([chr(byte) in ',;\t"\r\n' for byte in range(256)])
_SPECIAL_EDGE = np.array([not 32 < byte < 127 or chr(byte) in "-+=@" for byte in range(256)])
_SPELLED_ALIKE = (1e-4, 1e10)  # Between these sizes Arrow spells a number as Python does.

_json = partial(json.dumps, ensure_ascii=False, default=str)


def write_delimited(separator: str, file: IO[bytes], batches: Iterable[pa.RecordBatch]) -> None:
    """The header waits for the first batch, so that input which fails at once gives no output."""
    guarded = 0
    for number, batch in enumerate(batches):
        if not number:
            file.write((separator.join(map(csv_cell, batch.schema.names)) + "\n").encode())
            guarded += sum(spreadsheet_safe(name) != name for name in batch.schema.names)
        columns = []
        for position, column in enumerate(batch.columns, 1):
            values, rows = _distinct(column)
            cells = _spelled(values)
            if not _is_plain(values.type):
                cells, is_guarded = _csv_cells(cells)
                guarded += _spread(arrow.from_numpy(is_guarded), rows).true_count
            columns.append(_ended(cells, rows) if position == batch.num_columns else _spread(cells, rows))
        file.write(_bytes(_joined(columns, separator) if columns[1:] else columns[0]))
    if guarded:
        log.warning(
            f"put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula; "
            "for the exact text, write a .parquet, .arrow or .jsonl file"
        )


def write_json_lines(file: IO[bytes], batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        members = []
        for name, column in zip(batch.schema.names, batch.columns, strict=True):
            values, rows = _distinct(column)
            cells = _spelled(values)
            if pa.types.is_floating(values.type):  # JSON has no infinity.
                cells = pc.if_else(pc.is_finite(values), cells, pa.nulls(len(cells), cells.type))
            elif not (_is_plain(values.type) or pa.types.is_nested(values.type)):
                cells = _mapped(_json, cells)
            members.append(_joined([arrow.text(_json(name)), _spread(cells, rows)], ":", "null"))
        file.write(_bytes(_joined([arrow.text("{"), _joined(members, ","), arrow.text("}\n")], "")))


def _is_plain(type: pa.DataType) -> bool:
    """Whether its values need neither quotes nor a guard."""
    return any(test(type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean))


def _distinct(column: pa.Array) -> tuple[pa.Array, pa.Array | None]:
    """Values, and if they repeat, each row's position among them. A model has few probabilities."""
    if pa.types.is_float64(column.type):
        column = column.dictionary_encode()
    return (column.dictionary, column.indices) if pa.types.is_dictionary(column.type) else (column, None)


def _spread(values: pa.Array, rows: pa.Array | None) -> pa.Array:
    return values if rows is None else values.take(rows)


def _spelled(values: pa.Array) -> pa.Array:
    type = values.type
    if pa.types.is_nested(type):
        return _mapped(_json, values)
    if pa.types.is_duration(type) or isinstance(type, pa.BaseExtensionType):
        return _mapped(str, values)
    try:
        cells = values.cast(pa.string())
    except pa.ArrowInvalid:  # Bytes that are not text.
        return _mapped(bytes.hex, values)
    if pa.types.is_temporal(type):
        return pc.replace_substring_regex(cells, r"\.0+\b|\.0+(Z)", r"\1")
    if pa.types.is_floating(type):
        sizes, (least, most) = np.abs(arrow.to_numpy(values, 0), dtype=float), _SPELLED_ALIKE
        is_usual = (sizes == 0) | ((sizes >= least) & (sizes < most))
        return _rewritten(cells, ~is_usual, lambda cell: number_text(float(cell)))
    return cells


def _csv_cells(cells: pa.Array) -> tuple[pa.Array, NDArray[np.bool_]]:
    """`csv_cell` of each, and which were formulas. Only those whose bytes give cause are looked at."""
    data, offsets = arrow.utf8(cells)
    is_special, is_guarded = np.zeros(len(cells), bool), np.zeros(len(cells), bool)
    if len(data):
        for edge in (offsets[:-1], offsets[1:] - 1):
            is_special |= _SPECIAL_EDGE.take(data.take(edge, mode="clip"))
        rows = np.flatnonzero(is_special)
        is_number = pc.match_substring_regex(cells.take(arrow.from_numpy(rows)), rf"^(?:{HARMLESS.pattern})$")
        is_special[rows] = ~arrow.to_numpy(is_number, True)
        is_special |= (data.take(offsets[:-1], mode="clip") <= 32) | (data.take(offsets[1:] - 1) <= 32)
        is_special[np.searchsorted(offsets, np.flatnonzero(_SPECIAL.take(data)), "right") - 1] = True
        is_special &= (offsets[:-1] < offsets[1:]) & arrow.to_numpy(cells.is_valid())
    special = cells.filter(arrow.from_numpy(is_special)).dictionary_encode()
    were_formulas = np.array(
        [spreadsheet_safe(text) != text for text in special.dictionary.to_pylist()], bool
    )
    is_guarded[is_special] = were_formulas[arrow.to_numpy(special.indices)]
    return _rewritten(cells, is_special, csv_cell), is_guarded


def _rewritten(cells: pa.Array, chosen: NDArray[np.bool_], rewrite: Callable[[str], str]) -> pa.Array:
    if not chosen.any():
        return cells
    mask = arrow.from_numpy(chosen)
    distinct = cells.filter(mask).dictionary_encode()
    return pc.replace_with_mask(cells, mask, _mapped(rewrite, distinct.dictionary).take(distinct.indices))


def _mapped(spell: Callable[..., str], values: pa.Array) -> pa.Array:
    """Nulls stay null."""
    texts = arrow.texts(["" if value is None else spell(value) for value in values.to_pylist()])
    return pc.if_else(values.is_valid(), texts, pa.nulls(len(texts), texts.type))


def _joined(parts: Sequence[pa.Array | pa.Scalar], separator: str, null: str = "") -> pa.Array:
    return pc.binary_join_element_wise(
        *parts, arrow.text(separator), null_handling="replace", null_replacement=null
    )


def _ended(cells: pa.Array, rows: pa.Array | None) -> pa.Array:
    """The last column, with the line ends. Adding those before it is spread saves a pass over the rows."""
    line_end = arrow.text("\n")
    return pc.coalesce(_spread(_joined([cells, line_end], ""), rows), line_end)


def _bytes(lines: pa.Array) -> memoryview:
    return arrow.utf8(lines)[0].data
