"""The options of the SQL target. `--form` is shared with C."""

import click

_DIALECT = click.Option(
    ["--dialect"],
    metavar="NAME",
    help="SQL: duckdb (the default), sqlite, postgres, mysql, clickhouse, spark, sqlserver, bigquery, "
    "snowflake, oracle or trino.",
)

EMIT = [
    _DIALECT,
    click.Option(
        ["--table"], metavar="NAME", help="SQL: the table to score, or a subquery in brackets. [data]"
    ),
    click.Option(["--where"], metavar="SQL", help="SQL: score only the rows that meet this condition."),
    click.Option(
        ["--keep"], metavar="COL", multiple=True, help="SQL: keep this column, not all. Can be repeated."
    ),
    click.Option(["--view"], metavar="NAME", help="SQL: write CREATE VIEW, with this name."),
]

VERIFY = [
    _DIALECT,
    click.Option(
        ["--connect"], metavar="URL", help="SQL: run in this database, such as postgresql://user@host/db."
    ),
    click.Option(
        ["--table"], metavar="NAME", help="SQL: with --connect, also check a sample of this table in place."
    ),
]
