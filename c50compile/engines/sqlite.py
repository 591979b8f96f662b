"""SQLite."""

import sqlite3
from collections.abc import Sequence
from functools import partial

from c50compile.engines.columns import Column
from c50compile.engines.database import Database, rows_of
from c50compile.engines.engine import brief
from c50compile.engines.urls import database_file
from c50compile.support.errors import Unavailable


class Sqlite(Database):
    def __init__(self, url: str | None = None) -> None:
        super().__init__("sqlite", f"SQLite {sqlite3.sqlite_version}", sqlite3.Error)
        self._reconnect = partial(Sqlite, url)
        file = database_file(url)
        try:
            self._connection = sqlite3.connect(f"{file.as_uri()}?mode=ro" if file else ":memory:", uri=True)
        except sqlite3.Error as error:
            raise Unavailable(f"cannot open {file}: {brief(error)}") from None

    def _insert(self, table: str, columns: Sequence[Column]) -> None:
        marks = ", ".join("?" * len(columns))
        self._connection.executemany(f"INSERT INTO {table} VALUES ({marks})", rows_of(columns))
