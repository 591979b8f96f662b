"""The SQL target."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

from c50compile.data.databases import dialect_of
from c50compile.ir.schema import Input, Kind, Row, Schema
from c50compile.plan.plan import Plan
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.base import Answers, Backend, Files, Narrowing, Score
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.dialects import dialect_named
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import as_stored, rows_to_score
from c50compile.targets.sql.options import SqlOptions
from c50compile.targets.sql.running.engines import opened
from c50compile.targets.sql.running.files import Emitted
from c50compile.targets.sql.running.scoring import score_sample, scorer
from c50compile.targets.sql.spelling import Spelling
from c50compile.targets.sql.statement import Request, statement

FORMS = ("select", "expression", "view")
DEFAULT_TABLE = "data"


@dataclass(frozen=True)
class SqlBackend(SqlOptions, Backend):
    suffix = ".sql"

    def __post_init__(self) -> None:
        if self.form not in (None, *FORMS):
            raise C50Error(f'SQL has no form "{self.form}"; its forms are {", ".join(FORMS)}')
        if self.view is not None and self.form not in (None, "view"):
            raise C50Error(f"--view does not go with --form {self.form}")
        if self.form == "expression" and (self.table or self.where or self.keep):
            raise C50Error("an expression has no FROM; leave out --table, --where and --keep")
        name = self._dialect.name
        if self.connect is not None and dialect_of(self.connect) != name:
            raise C50Error(
                f"--connect names a {dialect_of(self.connect)} database, but the dialect is {name}"
            )

    @property
    def _dialect(self) -> Dialect:
        return dialect_named(self.dialect or (dialect_of(self.connect) if self.connect else "duckdb"))

    @property
    def title(self) -> str:
        return f"sql ({self._dialect.name})"

    def for_file(self, path: Path) -> "SqlBackend":
        """With the dialect that a file was written in, unless one was chosen."""
        return self if self.dialect or self.connect else replace(self, dialect=Emitted.read(path).dialect)

    def text(self, plan: Plan) -> str:
        form = self.form or ("view" if self.view else "select")
        keep = [self.keep] if isinstance(self.keep, str) else list(dict.fromkeys(self.keep))
        table = DEFAULT_TABLE if self.table is None else self.table
        return statement(plan, self._dialect, Request(form, table, self.where, keep, self.view or "scored"))

    def emit(self, plan: Plan, file_name: str) -> Files:
        return {file_name: self.text(plan)}

    @contextmanager
    def started(self, path: Path, schema: Schema) -> Iterator[Score]:
        emitted = self._read(path)
        with opened(self._dialect, self.connect) as engine:
            yield scorer(engine, emitted, as_stored(self._dialect, schema))

    def run_in_place(self, source: Plan | Path, schema: Schema, count: int) -> tuple[list[Row], Answers]:
        """The first rows of the user's own table as the database holds them, and the SQL's answers for them.
        The table is `table`, or else the one that the file names. Nothing is written."""
        if self.connect is None:
            raise C50Error("to check a table in place, name its database with --connect")
        emitted = self._read(source) if isinstance(source, Path) else Emitted("the query", self.text(source))
        table = emitted.table
        if self.table is not None:
            table = release_breaks(rows_to_score(Spelling(self._dialect), self.table, self.where))
        if table is None:
            raise C50Error("an expression names no table; name one with --table")
        with opened(self._dialect, self.connect) as engine:
            return score_sample(engine, emitted, as_stored(self._dialect, schema), table, count)

    def _read(self, path: Path) -> Emitted:
        emitted = Emitted.read(path)
        if emitted.dialect not in (None, self._dialect.name):
            raise Unavailable(
                f"{path} was written for {emitted.dialect}; check it with --dialect {emitted.dialect}"
            )
        return emitted

    def narrowing(self, input: Input) -> Narrowing | None:
        if input.kind.is_floating and not self._dialect.has_infinity:
            return partial(_within, -sys.float_info.max, sys.float_info.max)
        if input.kind in (Kind.DATE, Kind.TIMESTAMP) and self._dialect.name == "clickhouse":
            kind = date if input.kind is Kind.DATE else datetime  # Its calendar is shorter.
            return partial(_within, kind(1900, 1, 1), kind(2299, 12, 31))
        return None


def _within(low: Any, high: Any, value: Any) -> Any:
    return min(max(value, low), high)
