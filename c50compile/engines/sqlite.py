"""SQLite."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from c50compile.engines.columns import TableColumn
from c50compile.engines.database import Database, rows_of
from c50compile.engines.engine import brief
from c50compile.engines.urls import database_file
from c50compile.support.errors import Unavailable

_STEPS_BETWEEN_SIGNALS = 1_000_000


class Sqlite(Database):
    def __init__(self, url: str | None = None) -> None:
        super().__init__("sqlite", f"SQLite {sqlite3.sqlite_version}", sqlite3.Error)
        self._reconnect = partial(Sqlite, url)
        file = database_file(url)
        try:
            self._connection = sqlite3.connect(f"{file.as_uri()}?mode=ro" if file else ":memory:", uri=True)
        except sqlite3.Error as error:
            raise Unavailable(f"cannot open {file}: {brief(error)}") from None
        # Python notices Ctrl-C only while it runs, and an error in this handler stops the query.
        self._connection.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)

    @contextmanager
    def explaining(self) -> Iterator[None]:
        with super().explaining():
            try:
                yield
            except sqlite3.OperationalError as error:
                if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_INTERRUPT:
                    raise KeyboardInterrupt from None
                raise

    def describe(self, table: str) -> dict[str, str]:
        # A temporary view is no part of the file, and tells the declared types of a subquery's columns too.
        self.query(f"CREATE TEMPORARY VIEW c50_described AS SELECT * FROM {table} AS t")
        try:
            return dict(self.query("SELECT name, type FROM pragma_table_info('c50_described')").rows)
        finally:
            self.query("DROP VIEW temp.c50_described")

    def _insert(self, table: str, columns: Sequence[TableColumn]) -> None:
        marks = ", ".join("?" * len(columns))
        self._connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows_of(columns))
