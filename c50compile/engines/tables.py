"""Fitting SQL to a table in the user's database."""

import re
from dataclasses import replace

from c50compile.data.conventions import TRUTHS
from c50compile.data.names import find_columns
from c50compile.engines.registry import connected
from c50compile.engines.types import column_type
from c50compile.engines.urls import dialect_of
from c50compile.ir.schema import Input, Kind, level_text
from c50compile.plan.plan import Plan
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, option, shown
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialects import dialect_named
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import rows_to_score
from c50compile.targets.sql.spelling import Spelling

_TEXTS = {ColumnType.TEXT, ColumnType.PADDED, ColumnType.LABEL, ColumnType.ANY}
_NUMBERS = {ColumnType.DOUBLE, ColumnType.FLOAT, ColumnType.INTEGER, ColumnType.DECIMAL}
_TIMES = {ColumnType.DATE, ColumnType.TIMESTAMP, ColumnType.ZONED}
NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def in_dialect_of_url(backend: SqlBackend) -> SqlBackend:
    if backend.connect is None:
        return backend
    name = dialect_of(backend.connect)
    if backend.dialect and dialect_named(backend.dialect).name != name:
        raise C50Error(f"{option('connect')} names a {name} database, but the dialect is {backend.dialect}")
    return replace(backend, dialect=name)


def from_clause(backend: SqlBackend) -> str:
    """What stands after FROM, to read the rows that the backend's query scores."""
    if backend.table is None:
        raise C50Error(f"{option('connect')} reads the columns of a table; name it with {option('table')}")
    spelling = Spelling(dialect_named(backend.dialect or "duckdb"))
    return release_breaks(rows_to_score(spelling, backend.table, backend.where))


def fitted(backend: SqlBackend, plan: Plan) -> SqlBackend:
    """With the names and types of the table that it is to score. None of its rows is read."""
    backend = in_dialect_of_url(backend)
    assert backend.connect is not None
    table = from_clause(backend)
    with connected(backend.connect) as database:
        database.forbid_writes()
        described = database.describe(table)
    types = {name: column_type(database.dialect.name, type) for name, type in described.items()}
    inputs = [plan.schema.inputs[position] for position in plan.given]
    columns = real_names([backend.column.get(input.name, input.name) for input in inputs], list(types))
    for input, column in zip(inputs, columns, strict=True):
        if types[column] not in _types_for(input):
            raise C50Error(
                f"the column {shown(column)} is of the type {described[column]}, which cannot hold "
                f"{_values_of(input)}; convert it in a subquery given as {option('table')}, "
                f"or name another column with {option('column', f'{input.name}=COLUMN')}"
            )
    return replace(
        backend,
        keep=[real_names([name], list(types))[0] for name in backend.keep],
        column={
            **backend.column,
            **{input.name: name for input, name in zip(inputs, columns, strict=True) if name != input.name},
        },
        column_types=types,
    )


def real_names(wanted: list[str], names: list[str]) -> list[str]:
    """A column is found as it is in a file: by its name, or else whatever its case and spacing."""
    return [names[at] for at in find_columns(wanted, names, "the table")]


def _types_for(input: Input) -> set[ColumnType]:
    """Those from which the library can read the input."""
    if input.kind in (Kind.DATE, Kind.TIMESTAMP):
        return _TEXTS | _TIMES
    if not input.is_text:
        return _TEXTS | _NUMBERS | (set() if input.kind.has_levels else {ColumnType.BOOLEAN})
    levels = [str(level) for level in input.levels]
    truths = sorted(TRUTHS[level.lower()] for level in levels if level.lower() in TRUTHS)
    return (
        _TEXTS
        | (_NUMBERS if not levels or any(map(NUMERAL.fullmatch, levels)) else set())
        | ({ColumnType.BOOLEAN} if truths == [0, 1] else set())
    )


def _values_of(input: Input) -> str:
    if input.kind.has_levels:
        return f"the levels {listed([shown(level_text(level)) for level in input.levels])}"
    return f"{'an' if input.kind is Kind.INTEGER else 'a'} {input.kind}"
