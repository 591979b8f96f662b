"""What every engine offers."""

import importlib
import signal
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Self

from c50compile.engines.columns import TableColumn, type_name
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.spelling import Spelling

_LONGEST_MESSAGE = 400  # Engines quote the statement, which can be megabytes.
_TABLE = "c50_rows_to_check"


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[tuple[Any, ...]]  # As the driver gives them: Decimal, date, bytes and so on.


class Engine(ABC):
    """A session in an engine, which ends with the `with` block."""

    def __init__(self, dialect: str, version: str, *errors: type[Exception]) -> None:
        """`version` is such as "SQLite 3.40.1". `errors` are what the driver raises."""
        self.dialect, self.version, self._errors = DIALECTS[dialect], version, errors
        self.spelling = Spelling(self.dialect)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:  # noqa: B027
        """An embedded engine that is slow to start is kept until Python exits."""

    @abstractmethod
    def query(self, sql: str) -> Result:
        """Run one statement. One that gives no table has no columns."""

    @abstractmethod
    def load(self, table: str, columns: Sequence[TableColumn]) -> None:
        """Make a temporary table."""

    def forbid_writes(self) -> None:  # noqa: B027
        """From here on a server refuses any change. Files are opened read-only in the first place."""

    def query_over(self, columns: Sequence[TableColumn], sql_for: Callable[[str], str]) -> Result:
        """Run a query on some rows. `sql_for` gives its text, from what must stand after its FROM."""
        try:
            self.load(_TABLE, columns)
        except C50Error as error:
            raise Unavailable(f"cannot load the rows into a temporary table: {error}") from None
        self.forbid_writes()
        return self.query(sql_for(_TABLE))

    def quoted(self, name: str) -> str:
        return release_breaks(self.spelling.quoted_name(name))

    def type_of(self, column: TableColumn) -> str:
        return type_name(self.dialect.name, column.type)

    def casts(self, columns: Sequence[TableColumn], pattern: str = "CAST({} AS {})") -> list[str]:
        """From the text in `c0`, `c1` and so on, to the columns' types and names."""
        return [
            f"{pattern.format(f'c{at}', self.type_of(column))} AS {self.quoted(column.name)}"
            for at, column in enumerate(columns)
        ]

    def explaining(self) -> AbstractContextManager[None]:
        return explaining(self.version, *self._errors)


@contextmanager
def explaining(product: str, *errors: type[Exception]) -> Iterator[None]:
    """A driver's errors become ours, but for those that only say that Ctrl-C stopped the query."""
    # Importing Polars makes a wait resume after Ctrl-C, so that no query could be cancelled.
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)
    try:
        yield
    except errors as error:
        earlier: BaseException | None = error
        while earlier is not None:
            if isinstance(earlier := earlier.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
        raise C50Error(f"{product} says: {brief(error)}") from None


def brief(error: Exception | str) -> str:
    """What an engine said, as one short line."""
    return str(error).strip().partition("\n")[0][:_LONGEST_MESSAGE]


def driver(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        library = module.partition(".")[0]
        package = '"psycopg[binary]"' if library == "psycopg" else library
        raise Unavailable(f"{library} is not installed; pip install {package}") from None
