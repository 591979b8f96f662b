"""The SQL target, together with an engine to run it in."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any

from c50compile.engines.engine import Engine
from c50compile.engines.registry import opened
from c50compile.engines.tables import fitted, in_dialect_of_url
from c50compile.ir.formulas import operands
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.plan.plan import Plan
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.phrasing import option
from c50compile.targets.base import Backend, Files, Narrowing, Score
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialects import dialect_named
from c50compile.verify.answer_key import AnswerKey
from c50compile.verify.results import Status, TargetResult
from c50compile.verify.sql.emitted import Emitted
from c50compile.verify.sql.in_place import check_in_place
from c50compile.verify.sql.scoring import scorer
from c50compile.verify.sql.storage import storage_of

# These stop with an error where arithmetic overflows, or underflows. So their operands are kept moderate.
_STOPS_AT_OVERFLOW = ("postgres", "mysql", "bigquery", "sqlserver")
_LARGEST_OPERAND = 1e30


def runnable(backend: Backend, schema: Schema | None = None) -> Backend:
    """The other targets run what they emit by themselves."""
    backend = SqlRunner(backend) if isinstance(backend, SqlBackend) else backend
    return backend.for_schema(schema) if schema and isinstance(backend, SqlRunner) else backend


class SqlRunner(Backend):
    suffix = SqlBackend.suffix
    _operands: frozenset[str] = frozenset()

    def __init__(self, backend: SqlBackend) -> None:
        self.backend = in_dialect_of_url(backend)
        self.dialect = dialect_named(self.backend.dialect or "duckdb")

    @property
    def title(self) -> str:
        return self.backend.title

    def for_schema(self, schema: Schema) -> "SqlRunner":
        runner = copy(self)
        runner._operands = frozenset(name for i in schema.derived for name in operands(i.formula or 0.0))
        return runner

    def fitted(self, plan: Plan) -> "SqlRunner":
        """One whose SQL, and whose probes, have the names and types of the user's table."""
        backend = fitted(self.backend, plan)
        read = {backend.column.get(name, name) for name in plan.schema.positions}
        # Its other columns may have the names of outputs that only `verify` asks for.
        types = {name: type for name, type in (backend.column_types or {}).items() if name in read}
        return SqlRunner(replace(backend, column_types=types)).for_schema(plan.schema)

    def emit(self, plan: Plan, file_name: str) -> Files:
        return self.backend.emit(plan, file_name)

    def for_file(self, path: Path) -> "SqlRunner":
        """With the dialect that a file was written in, unless one was chosen."""
        return SqlRunner(replace(self.backend, dialect=self.backend.dialect or Emitted.read(path).dialect))

    def engine(self) -> Engine:
        return opened(self.dialect, self.backend.connect)

    @contextmanager
    def started(self, path: Path, schema: Schema) -> Iterator[Score]:
        emitted = self.read(path)
        if emitted.is_fitted and self.backend.column_types is None:
            raise Unavailable(
                f"{path} is fitted to a table; check it with {option('connect')} and {option('table')}"
            )
        with self.engine() as engine:
            yield scorer(engine, emitted, self.backend.stored(schema), self.backend.column_types or {})

    def check_in_place(self, source: Plan | Path, key: AnswerKey, count: int, title: str) -> TargetResult:
        """On the first rows of the user's own table."""
        try:
            if isinstance(source, Path):
                emitted = self.read(source)
            else:
                # The table may have columns named as outputs that the user will never ask for.
                outputs = replace(source.outputs, prefix="c50_output_")
                emitted = Emitted("the query", self.backend.text(replace(source, outputs=outputs)))
        except C50Error as refusal:
            return TargetResult(title, Status.NOT_CHECKED, note=str(refusal))
        return check_in_place(title, self.backend, emitted, key, count, all_outputs=isinstance(source, Path))

    def read(self, path: Path) -> Emitted:
        emitted = Emitted.read(path)
        if emitted.dialect not in (None, self.dialect.name):
            raise Unavailable(
                f"{path} is for {emitted.dialect}; check it with {option('dialect', emitted.dialect)}"
            )
        return emitted

    def narrowing(self, input: Input) -> Narrowing | None:
        types = self.backend.column_types or {}
        type = types.get(self.backend.column.get(input.name, input.name), ColumnType.ANY)
        stored = storage_of(input, type).narrowing
        if (
            input.name in self._operands
            and input.kind.is_floating
            and self.dialect.name in _STOPS_AT_OVERFLOW
        ):
            moderate = partial(_moderate, self.dialect.name == "postgres")
            return moderate if stored is None else lambda value: stored(moderate(value))
        if stored:
            return stored
        if input.kind.is_floating and not self.dialect.has_infinity:
            return partial(_within, -sys.float_info.max, sys.float_info.max)
        if input.kind in (Kind.DATE, Kind.TIMESTAMP) and self.dialect.name == "clickhouse":
            kind = date if input.kind is Kind.DATE else datetime  # Its calendar is shorter.
            return partial(_within, kind(1900, 1, 1), kind(2299, 12, 31))
        return None


def _within(low: Any, high: Any, value: Any) -> Any:
    return min(max(value, low), high)


def _moderate(keeps_infinity: bool, value: float) -> float:
    if not value or (keeps_infinity and math.isinf(value)):
        return value
    return math.copysign(_within(1 / _LARGEST_OPERAND, _LARGEST_OPERAND, abs(value)), value)
