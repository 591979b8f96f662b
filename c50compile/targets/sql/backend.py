"""The SQL target."""

from collections.abc import Mapping
from dataclasses import dataclass

from c50compile.ir.schema import Schema
from c50compile.plan.plan import Plan
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.base import Backend, Files
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.dialects import dialect_named
from c50compile.targets.sql.naming import as_stored
from c50compile.targets.sql.options import SqlOptions
from c50compile.targets.sql.statement import Request, statement

DEFAULT_TABLE = "data"


@dataclass(frozen=True)
class SqlBackend(SqlOptions, Backend):
    suffix = ".sql"

    column_types: Mapping[str, ColumnType] | None = None  # Of the table, by name, if it has been looked at.

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.view is not None and self.form not in (None, "view"):
            raise C50Error(f"{option('view')} does not go with {option('form', self.form)}")
        if self.form == "expression" and ((self.table and not self.connect) or self.where or self.keep):
            raise C50Error(
                "an expression has no FROM; leave out "
                f"{option('table')}, {option('where')} and {option('keep')}"
            )
        if self.gives is not None and self.form != "expression":
            raise C50Error(f"{option('gives')} is only for {option('form', 'expression')}")

    @property
    def _dialect(self) -> Dialect:
        return dialect_named(self.dialect or "duckdb")

    @property
    def title(self) -> str:
        return f"sql ({self._dialect.name})"

    def stored(self, schema: Schema) -> Schema:
        """The given inputs, each under the name of the column that it is read from."""
        return as_stored(self._dialect, schema, self.column)

    def text(self, plan: Plan) -> str:
        request = Request(
            self.form or ("view" if self.view else "select"),
            DEFAULT_TABLE if self.table is None else self.table,
            self.where,
            list(dict.fromkeys(self.keep)),
            self.view or "scored",
            self.column,
            self.column_types,
            self.gives,
        )
        return statement(plan, self._dialect, request)

    def emit(self, plan: Plan, file_name: str) -> Files:
        return {file_name: self.text(plan)}
