"""What the engines call their types."""

import re

from c50compile.targets.sql.column_types import ColumnType

# The first pattern that matches the whole name counts.
_NAMES = {
    ColumnType.DOUBLE: "double( precision)?",
    ColumnType.FLOAT: "float|real",
    ColumnType.INTEGER: "u?(tiny|small|big|huge)int|u?integer|bit",
    ColumnType.DECIMAL: r"(decimal|numeric)(\(.*\))?",
    ColumnType.TEXT: "text|varchar|character varying",
    ColumnType.PADDED: "character",
    ColumnType.LABEL: r"enum(\(.*\))?|uuid|citext|name",
    ColumnType.BOOLEAN: "boolean",
    ColumnType.DATE: "date",
    ColumnType.TIMESTAMP: "datetime|timestamp(_s|_ms|_ns| without time zone)?",
    ColumnType.ZONED: "timestamp with time zone",
}
# SQLite takes any name, and goes by its parts: https://www.sqlite.org/datatype3.html, section 3.1.
_AFFINITIES = {
    ColumnType.INTEGER: ".*int.*",
    ColumnType.TEXT: ".*(char|clob|text).*",
    ColumnType.DOUBLE: ".*(real|floa|doub).*",
    ColumnType.ANY: ".*",
}
SPARK_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), ColumnType.INTEGER),
    "double": ColumnType.DOUBLE,
    "float": ColumnType.FLOAT,
    "string": ColumnType.TEXT,
    "boolean": ColumnType.BOOLEAN,
    "date": ColumnType.DATE,
}


def column_type(dialect: str, name: str) -> ColumnType:
    """`name` is as `Database.describe` gives it."""
    if dialect != "mysql" and name.lower() == "bit":  # A string of bits, where MySQL's is a number.
        return ColumnType.OTHER
    patterns = _AFFINITIES if dialect == "sqlite" else _NAMES
    found = (type for type, pattern in patterns.items() if re.fullmatch(pattern, name, re.I | re.S))
    return next(found, ColumnType.OTHER)
