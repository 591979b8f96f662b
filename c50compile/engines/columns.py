"""Rows of ours on their way into an engine."""

import json
import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

_KINDS = ("double", "whole", "text", "boolean", "date", "timestamp")
_TYPES = {
    "duckdb": ("DOUBLE", "BIGINT", "VARCHAR", "BOOLEAN", "DATE", "TIMESTAMP"),
    "sqlite": ("REAL", "INTEGER", "TEXT", "INTEGER", "TEXT", "TEXT"),
    "postgres": ("float8", "bigint", "text", "boolean", "date", "timestamp"),
    "mysql": ("DOUBLE", "BIGINT", "TEXT CHARACTER SET utf8mb4", "BOOLEAN", "DATE", "DATETIME(6)"),
    "clickhouse": ("Float64", "Int64", "String", "Bool", "Date32", "DateTime64(6, 'UTC')"),
    "spark": ("DOUBLE", "BIGINT", "STRING", "BOOLEAN", "DATE", "TIMESTAMP_NTZ"),
    "trino": ("DOUBLE", "BIGINT", "VARCHAR", "BOOLEAN", "DATE", "TIMESTAMP(6)"),
    "sqlserver": ("FLOAT", "BIGINT", "NVARCHAR(MAX)", "BIT", "DATE", "DATETIME2"),
    "bigquery": ("FLOAT64", "INT64", "STRING", "BOOL", "DATE", "DATETIME"),
    "snowflake": ("DOUBLE", "BIGINT", "VARCHAR", "BOOLEAN", "DATE", "TIMESTAMP_NTZ"),
    "oracle": ("BINARY_DOUBLE", "NUMBER", "VARCHAR2(4000)", "NUMBER", "DATE", "TIMESTAMP"),
}
# Only the columns of a user's table have these.
_STORED_TYPES = {
    "single": {"duckdb": "FLOAT", "postgres": "real", "mysql": "FLOAT"},
    "zoned": {"duckdb": "TIMESTAMPTZ", "postgres": "timestamptz"},
}


class TableColumn(NamedTuple):
    name: str
    type: str  # One of _KINDS or _STORED_TYPES.
    values: Sequence[Any]

    def as_text(self) -> list[str | None]:
        """Unlike JSON's numbers, text keeps NaN, infinities and all digits in every engine."""
        return list(map(_text, self.values))


def type_name(dialect: str, kind: str) -> str:
    return _STORED_TYPES[kind][dialect] if kind in _STORED_TYPES else _TYPES[dialect][_KINDS.index(kind)]


@contextmanager
def json_lines(columns: Sequence[TableColumn]) -> Iterator[Path]:
    """A file in which every value is text, under the keys `c0`, `c1` and so on."""
    keys = [f"c{at}" for at in range(len(columns))]
    rows = zip(*(column.as_text() for column in columns), strict=True)
    with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
        path = Path(folder, "rows.json")
        with path.open("w", encoding="ascii") as file:
            file.writelines(json.dumps(dict(zip(keys, row, strict=True))) + "\n" for row in rows)
        yield path


def _text(value: object) -> str | None:
    if isinstance(value, bool) or (isinstance(value, float) and not math.isfinite(value)):
        return json.dumps(value)
    return None if value is None else str(value)
