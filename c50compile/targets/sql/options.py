"""The options of the SQL target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from c50compile.support.options import Options, declare

_EMIT = ("emit",)


@dataclass(frozen=True)
class SqlOptions(Options):
    dialect: str | None = declare(
        None,
        "duckdb (the default), sqlite, postgres, mysql, clickhouse, spark, sqlserver, bigquery, snowflake, "
        "oracle or trino.",
        "NAME",
    )
    table: str | None = declare(
        None, "The table to score, by default `data`, or a subquery in brackets.", "NAME"
    )
    where: str | None = declare(None, "Score only the rows that meet this condition.", "SQL", commands=_EMIT)
    keep: Sequence[str] = declare((), "Keep this column, not all.", "COL", commands=_EMIT)
    column: Mapping[str, str] = declare({}, "Read an input from a column of another name.", "INPUT=COLUMN")
    form: Literal["select", "expression", "view", "dbt"] | None = declare(None, "By default select.", "FORM")
    gives: str | None = declare(
        None,
        "The output that an expression gives: prediction (the default), p_CLASS, decision and so on.",
        "OUTPUT",
        commands=_EMIT,
    )
    view: str | None = declare(None, "Write CREATE VIEW, with this name.", "NAME", commands=_EMIT)
    connect: str | None = declare(
        None,
        "The database, such as postgresql://user@host/db. `emit` fits the SQL to the table's names and types "
        "there, and `verify` runs it there.",
        "URL",
        secret=True,
    )
    self_test: bool = declare(
        False,
        "Write a query that checks itself on built-in rows, and returns those that differ.",
        commands=_EMIT,
    )
