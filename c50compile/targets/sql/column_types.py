"""The types of a table's columns, as far as they matter to a query that scores it."""

from enum import StrEnum


class ColumnType(StrEnum):
    DOUBLE = "double"
    FLOAT = "float"  # Of four bytes.
    INTEGER = "integer"
    DECIMAL = "decimal"
    TEXT = "text"
    PADDED = "padded text"  # A char(n).
    LABEL = "label"  # An enum or a UUID, which is text only after a cast.
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    ZONED = "timestamp with a zone"
    ANY = "any"  # In SQLite, a column whose declaration does not tell what it holds.
    OTHER = "other"  # No input can be read from it.
