"""From a driver's rows to Arrow."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

import pyarrow

from c50compile.data.spelling import Unreadable, text_of

_BATCH_ROWS = 2**15


def batches_of(cursor: Any, singles: Sequence[bool]) -> Iterator[Any]:
    """A DB-API cursor's rows, in at least one batch."""
    names = [column[0] for column in cursor.description]
    yield record_batch(names, cursor.fetchmany(_BATCH_ROWS), singles)
    while rows := cursor.fetchmany(_BATCH_ROWS):
        yield record_batch(names, rows, singles)


def record_batch(names: Sequence[str], rows: Sequence[Any], singles: Sequence[bool]) -> Any:
    """`singles` tells which columns hold 4-byte floats."""
    if rows and isinstance(rows[0], Mapping):  # A user's connection can be set to give these.
        rows = [list(row.values()) for row in rows]
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    arrays = [
        pyarrow.array(values, pyarrow.float32()) if is_single else array_of(values)
        for values, is_single in zip(columns, singles, strict=True)
    ]
    return pyarrow.record_batch(arrays, names=list(names))


def table_of(batches: Iterable[Any]) -> Any:
    """A column's type is that of its values, so it can change from one batch to the next."""
    parts = list(batches)
    columns = []
    for chunks in zip(*(part.columns for part in parts), strict=True):
        is_uniform = len({chunk.type for chunk in chunks}) == 1
        columns.append(
            pyarrow.chunked_array(chunks)
            if is_uniform
            else array_of([value for chunk in chunks for value in chunk.to_pylist()])
        )
    return pyarrow.table(columns, names=parts[0].schema.names)


def array_of(values: Sequence[Any]) -> Any:
    """What has no one type in Arrow becomes text: numbers among words in SQLite, a decimal that is NaN."""
    types = set(map(type, values)) - {type(None)}
    # Arrow would make 1.0 of a True beside a float, and bytes of a UUID.
    if (len(types) <= 1 and UUID not in types) or types == {int, float}:
        with suppress(ValueError, TypeError, OverflowError):
            return pyarrow.array(values)
    return pyarrow.array([None if value is None else _text(value) for value in values], pyarrow.string())


def _text(value: object) -> str:
    try:
        return text_of(value)
    except Unreadable:  # It may be in a column that is never read.
        return str(value)
