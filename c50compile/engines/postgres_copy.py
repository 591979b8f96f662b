"""From PostgreSQL's COPY to Arrow, with no Python object for each cell."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyarrow import csv

from c50compile.engines.arrow import array_of
from c50compile.engines.engine import driver

psycopg = driver("psycopg")

_BATCH_BYTES = 2**22
_PARSED_BY_ARROW = {
    psycopg.postgres.types[name].oid: type
    for names, type in (
        ("int2 int4 int8", pa.int64()),
        ("float4", pa.float32()),
        ("float8", pa.float64()),
        ("bool", pa.bool_()),
        ("text varchar", pa.string()),
    )
    for name in names.split()
}


def copied_batches(connection: Any, sql: str) -> Iterator[Any]:
    query = re.sub(r";\s*(--[^\n]*\s*)*$", "", sql)
    # A prepared statement is a single one, so it cannot commit and carry on.
    described = connection.execute(f"SELECT * FROM (\n{query}\n) AS c50_query LIMIT 0", prepare=True)
    columns = described.description
    with connection.cursor().copy(f"COPY (\n{query}\n) TO STDOUT (FORMAT csv)") as copy:
        for lines in _in_batches(connection, copy):
            yield _parsed(connection, lines, columns)


def _in_batches(connection: Any, copy: Any) -> Iterator[bytearray]:
    """Whole lines, in at least one batch. Those that have arrived are taken straight from libpq, at half
    the cost. The driver waits for the others, and cancels the query at Ctrl-C."""
    take, lines = connection.pgconn.get_copy_data, bytearray()
    while True:
        size, line = take(1)
        if size < 0 or not (size or (line := copy.read())):
            break
        if len(lines) > _BATCH_BYTES:
            yield lines
            lines = bytearray()
        lines += line
    for result in list(iter(connection.pgconn.get_result, None)):
        if result.status != psycopg.pq.ExecStatus.COMMAND_OK:
            raise psycopg.errors.error_from_result(result)
    yield lines


def _parsed(connection: Any, text: bytearray, columns: Sequence[Any]) -> Any:
    types = {str(at): _PARSED_BY_ARROW.get(own.type_code, pa.string()) for at, own in enumerate(columns)}
    # The header keeps Arrow from taking the start of a first cell for a byte order mark.
    lines = pa.py_buffer(f"{','.join(types)}\n".encode() + text)
    table = csv.read_csv(
        lines,
        csv.ReadOptions(block_size=min(len(lines) + 1, 2**31 - 1), use_threads=False),
        csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
        csv.ConvertOptions(
            column_types=types,
            null_values=[""],
            true_values=["t"],
            false_values=["f"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        ),
    )
    arrays = [
        array if column.type_code in _PARSED_BY_ARROW else _loaded(connection, array, column.type_code)
        for column, array in zip(columns, (chunks.combine_chunks() for chunks in table.columns), strict=True)
    ]
    return pa.record_batch(arrays, names=[column.name for column in columns])


def _loaded(connection: Any, texts: Any, type_code: int) -> Any:
    """The driver reads each distinct value once."""
    loader = psycopg.adapt.Transformer(connection).get_loader(type_code, psycopg.pq.Format.TEXT)
    encoded = texts.dictionary_encode()
    values = [loader.load(text) for text in encoded.dictionary.cast(pa.binary()).to_pylist()]
    return array_of(values).take(encoded.indices)
