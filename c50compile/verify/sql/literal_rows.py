"""Rows written into a query as constants, in every dialect."""

import math
from collections.abc import Sequence
from datetime import date
from typing import Any

from c50compile.engines.columns import TableColumn, type_name
from c50compile.targets.sql.spelling import Spelling

_CAST = "CAST('{x}' AS {type})"
# NaN, and infinity. An engine without NaN stores NULL for it.
_NOT_FINITE = {
    "sqlite": ("NULL", "9e999"),
    "mysql": ("NULL", "NULL"),
    "sqlserver": ("NULL", "NULL"),
    "clickhouse": ("nan", "inf"),
    "oracle": ("BINARY_DOUBLE_NAN", "BINARY_DOUBLE_INFINITY"),
}


def literal_table(spelling: Spelling, name: str, columns: Sequence[TableColumn]) -> str:
    """`name AS (...)`, to follow WITH. Each row has a line."""
    dialect = spelling.dialect.name
    names = [spelling.name(column.name, qualified=False) for column in columns]
    types = [type_name(dialect, column.type) for column in columns]
    cells = [[_literal(spelling, value) for value in column.values] for column in columns]
    rows = [", ".join(row) for row in zip(*cells, strict=True)]
    values, listed = ",\n".join(f"  ({row})" for row in rows), ", ".join(names)
    match dialect:
        case "sqlite":
            return f"{name} ({listed}) AS (VALUES\n{values}\n)"
        case "mysql" | "oracle":  # MySQL and MariaDB write VALUES differently, and Oracle only from 23.
            ending = " FROM dual" * (dialect == "oracle")
            selects = " UNION ALL\n".join(f"  SELECT {row}{ending}" for row in rows)
            if dialect == "oracle":  # Its CHAR constants would be padded, and a bare NULL has no type.
                typed = ", ".join(f"CAST(NULL AS {type})" for type in types)
                selects = f"  SELECT {typed} FROM dual WHERE 1 = 0 UNION ALL\n{selects}"
            return f"{name} ({listed}) AS (\n{selects}\n)"
        case "bigquery":
            fields = ", ".join(map("{} {}".format, names, types))
            return f"{name} AS (SELECT * FROM UNNEST(ARRAY<STRUCT<{fields}>>[\n{values}\n]))"
        case "clickhouse":
            structure = ", ".join(map("{} Nullable({})".format, names, types))
            quoted = structure.replace("\\", "\\\\").replace("'", "\\'")
            return f"{name} AS (SELECT * FROM values('{quoted}',\n{values}\n))"
    casts = ",\n".join(f"  CAST(c{at} AS {types[at]}) AS {names[at]}" for at in range(len(names)))
    places = ", ".join(f"c{at}" for at in range(len(names)))
    return f"{name} AS (SELECT\n{casts}\nFROM (VALUES\n{values}\n) AS v ({places}))"


def _literal(spelling: Spelling, value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, date):
        return spelling.moment(value)
    if isinstance(value, bool | str):
        return spelling.constant(value)
    if isinstance(value, int):
        return str(value)
    if math.isfinite(value):
        return spelling.double(value)
    dialect = spelling.dialect.name
    casts = (_CAST.format(x=word, type=type_name(dialect, "double")) for word in ("NaN", "Infinity"))
    nan, infinity = _NOT_FINITE.get(dialect, casts)
    return nan if math.isnan(value) else "-" * (value < 0) + infinity
