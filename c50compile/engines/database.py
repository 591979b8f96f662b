"""An engine that a URL can name, and so one that may hold the user's tables. Nothing is ever committed."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from c50compile.engines.columns import TableColumn
from c50compile.engines.engine import Engine, Result, brief
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.secrets import HIDDEN

CONNECT_SECONDS = 10
NO_TABLE = "the query gives no table; write one SELECT"


class Database(Engine):
    """Its driver follows Python's DB-API."""

    _connection: Any
    _reconnect: Callable[[], "Database"]

    def close(self) -> None:
        self._connection.close()

    def _execute(self, sql: str) -> Any:
        """A cursor."""
        return self._connection.execute(sql)

    def query(self, sql: str) -> Result:
        with self.explaining():
            cursor = self._execute(sql)
            if cursor.description is None:
                return Result([], [])
            return Result([column[0] for column in cursor.description], list(cursor.fetchall()))

    def batches(self, sql: str) -> Iterator[Any]:
        """A query's rows as Arrow record batches, of which there is at least one. No digit is lost."""
        from c50compile.engines.arrow import batches_of

        with self.explaining():
            cursor, singles = self._execute_exactly(sql)
            if cursor.description is None:
                raise C50Error(NO_TABLE)
            yield from batches_of(cursor, singles)

    def prepare_for_passes(self) -> None:
        """From here on every query sees the same rows, and is planned as suits ours. Call it first."""

    def scanning_in_order(self) -> AbstractContextManager[None]:
        """Meanwhile, a table's rows come in the order in which they are stored."""
        return nullcontext()

    def _execute_exactly(self, sql: str) -> tuple[Any, list[bool]]:
        """A cursor whose numbers have all their digits, and which of its columns hold 4-byte floats.
        A driver gives such a float as the double that has the same digits, which is another number."""
        cursor = self._execute(sql)
        return cursor, [False] * len(cursor.description or ())

    @abstractmethod
    def describe(self, table: str) -> dict[str, str]:
        """Each column's name, and its type as the engine spells it. `table` is what stands after FROM.
        No row is read."""

    def load(self, table: str, columns: Sequence[TableColumn]) -> None:
        definitions = ", ".join(f"{self.quoted(column.name)} {self.type_of(column)}" for column in columns)
        self.query(f"CREATE TEMPORARY TABLE {table} ({definitions})")
        with self.explaining():
            self._insert(table, columns)

    @abstractmethod
    def _insert(self, table: str, columns: Sequence[TableColumn]) -> None: ...

    def query_over(self, columns: Sequence[TableColumn], sql_for: Callable[[str], str]) -> Result:
        # A session that has been made read-only cannot load any more rows.
        with self._reconnect() as session:
            return Engine.query_over(session, columns, sql_for)


def rows_of(columns: Sequence[TableColumn]) -> list[tuple[Any, ...]]:
    """Dates go as text, which every driver passes on unchanged."""
    values = (c.as_text() if c.type in ("date", "timestamp", "zoned") else c.values for c in columns)
    return list(zip(*values, strict=True))


def failure_to_connect(product: str, error: Exception, password: str | None) -> Unavailable:
    message = str(error).replace(password, HIDDEN) if password else str(error)
    return Unavailable(f"cannot connect to {product}: {brief(message)}")
