"""The SQL target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from c50compile.ir.schema import Schema
from c50compile.plan.plan import Plan
from c50compile.support.errors import C50Error
from c50compile.targets.base import Backend, Files
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.dialects import dialect_named
from c50compile.targets.sql.naming import as_stored
from c50compile.targets.sql.options import SqlOptions
from c50compile.targets.sql.statement import Request, statement

FORMS = ("select", "expression", "view")
DEFAULT_TABLE = "data"


@dataclass(frozen=True)
class SqlBackend(SqlOptions, Backend):
    suffix = ".sql"

    column_types: Mapping[str, ColumnType] | None = None  # Of the table, by name, if it has been looked at.

    def __post_init__(self) -> None:
        if self.form not in (None, *FORMS):
            raise C50Error(f'SQL has no form "{self.form}"; its forms are {", ".join(FORMS)}')
        if self.view is not None and self.form not in (None, "view"):
            raise C50Error(f"--view does not go with --form {self.form}")
        if self.form == "expression" and ((self.table and not self.connect) or self.where or self.keep):
            raise C50Error("an expression has no FROM; leave out --table, --where and --keep")

    @property
    def _dialect(self) -> Dialect:
        return dialect_named(self.dialect or "duckdb")

    @property
    def title(self) -> str:
        return f"sql ({self._dialect.name})"

    def _renamed(self, schema: Schema) -> Schema:
        inputs = (replace(input, name=self.column.get(input.name, input.name)) for input in schema.inputs)
        return Schema(schema.target, tuple(inputs))

    def stored(self, schema: Schema) -> Schema:
        """With each input under the name of the column that it is read from."""
        return as_stored(self._dialect, self._renamed(schema))

    def text(self, plan: Plan) -> str:
        plan = replace(plan, schema=self._renamed(plan.schema))
        form = self.form or ("view" if self.view else "select")
        keep = [self.keep] if isinstance(self.keep, str) else list(dict.fromkeys(self.keep))
        table = DEFAULT_TABLE if self.table is None else self.table
        return statement(plan, self._dialect, Request(form, table, self.where, keep, self.view or "scored"))

    def emit(self, plan: Plan, file_name: str) -> Files:
        return {file_name: self.text(plan)}
