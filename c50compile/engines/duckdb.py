"""DuckDB."""

import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import duckdb

from c50compile.engines.columns import TableColumn
from c50compile.engines.database import NO_TABLE, Database
from c50compile.engines.engine import Result, brief
from c50compile.engines.urls import database_file
from c50compile.support.errors import C50Error, Unavailable


def interruptibly(work: Callable[[], Any], connection: Any) -> Any:
    """DuckDB notices Ctrl-C only between its tasks, which can be long. So it works in another thread."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        try:
            return future.result()
        except KeyboardInterrupt:
            while not future.done():  # The query may not have begun yet.
                connection.interrupt()
                wait([future], 0.05)
            raise


class DuckDb(Database):
    """Rows go in as a JSON array for each column."""

    def __init__(self, url: str | None = None) -> None:
        # An error that comes part of the way through an Arrow stream is an OSError.
        super().__init__("duckdb", f"DuckDB {duckdb.__version__}", duckdb.Error, OSError)
        file, self._prepared = database_file(url), ""
        try:
            self._connection = duckdb.connect(
                file or ":memory:", read_only=file is not None, config={"autoinstall_known_extensions": False}
            )
        except duckdb.Error as error:
            raise Unavailable(f"cannot open {file}: {brief(error)}") from None
        self.query("SET enable_progress_bar = false")

    def _execute(self, sql: str) -> Any:
        # It would run them all. Text with no semicolon is not parsed twice, as it can be megabytes of rows.
        if ";" in sql and len(self._connection.extract_statements(sql)) > 1:
            raise C50Error("there is more than one statement here; keep only the query")
        return super()._execute(sql)

    def batches(self, sql: str) -> Iterator[Any]:
        import pyarrow

        with self.explaining():
            # Even on a read-only database, a COPY can write a file.
            kinds = [statement.type for statement in self._connection.extract_statements(sql)]
            if kinds != [duckdb.StatementType.SELECT]:
                raise C50Error(NO_TABLE)
            table = interruptibly(lambda: self._connection.sql(sql).to_arrow_table(), self._connection)
            yield from table.to_batches() or [pyarrow.RecordBatch.from_pylist([], table.schema)]

    def describe(self, table: str) -> dict[str, str]:
        return {row[0]: row[1] for row in self.query(f"DESCRIBE SELECT * FROM {table} AS t").rows}

    def _insert(self, table: str, columns: Sequence[TableColumn]) -> None:
        self.query(f"INSERT INTO {table} {self._unnested(columns, self._arrays(columns))}")

    def query_over(self, columns: Sequence[TableColumn], sql_for: Callable[[str], str]) -> Result:
        """A large model is slow to plan, and with the rows as its parameters it is planned only once."""
        sql = sql_for(self._unnested(columns, [f"${at + 1}" for at in range(len(columns))]))
        if sql != self._prepared:
            self.query(f"PREPARE c50_scoring AS {sql}")
            self._prepared = sql
        return self.query(f"EXECUTE c50_scoring({', '.join(self._arrays(columns))})")

    def _arrays(self, columns: Sequence[TableColumn]) -> list[str]:
        return [self.spelling.text(json.dumps(list(column.values), default=str)) for column in columns]

    def _unnested(self, columns: Sequence[TableColumn], arrays: Sequence[str]) -> str:
        items = (
            f"unnest({array}::VARCHAR::JSON::{self.type_of(column)}[]) AS {self.quoted(column.name)}"
            for column, array in zip(columns, arrays, strict=True)
        )
        return f"(SELECT {', '.join(items)})"
