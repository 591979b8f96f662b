"""The six engines that can be run: loading rows into each, and querying it."""

import atexit
import json
import math
import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from c50compile.data.databases import Result, brief, connected, driver
from c50compile.support.errors import C50Error, Unavailable
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.running.servers import throwaway_server
from c50compile.targets.sql.spelling import Spelling

RUNNABLE = ("duckdb", "sqlite", "postgres", "mysql", "clickhouse", "spark")

# What each engine calls a type, in the order of RUNNABLE.
_TYPES = {
    "double": ("DOUBLE", "REAL", "float8", "DOUBLE", "Float64", "DOUBLE"),
    "whole": ("BIGINT", "INTEGER", "bigint", "BIGINT", "Int64", "BIGINT"),
    "text": ("VARCHAR", "TEXT", "text", "TEXT CHARACTER SET utf8mb4", "String", "STRING"),
    "boolean": ("BOOLEAN", "INTEGER", "boolean", "BOOLEAN", "Bool", "BOOLEAN"),
    "date": ("DATE", "TEXT", "date", "DATE", "Date32", "DATE"),
    "timestamp": ("TIMESTAMP", "TEXT", "timestamp", "DATETIME(6)", "DateTime64(6, 'UTC')", "TIMESTAMP_NTZ"),
}

_TABLE = "c50_rows_to_check"

_until_exit = ExitStack()
atexit.register(_until_exit.close)


class Column(NamedTuple):
    name: str
    type: str  # A key of _TYPES.
    values: Sequence[Any]

    def as_text(self) -> list[str | None]:
        """Unlike JSON's numbers, text keeps NaN, infinities and all digits in every engine."""
        return list(map(_text, self.values))


class Engine(ABC):
    def __init__(self, dialect: Dialect, version: str) -> None:
        self.dialect, self.version, self._spelling = dialect, version, Spelling(dialect)

    @abstractmethod
    def query(self, sql: str) -> Result: ...

    @abstractmethod
    def load(self, table: str, columns: Sequence[Column]) -> None:
        """Make a temporary table."""

    def forbid_writes(self) -> None:  # noqa: B027
        """Only a user's own database has anything to protect."""

    def query_over(self, columns: Sequence[Column], sql_for: Callable[[str], str]) -> Result:
        """Run a query on some rows. `sql_for` gives its text, from what must stand after its FROM."""
        try:
            self.load(_TABLE, columns)
        except C50Error as error:
            raise Unavailable(f"cannot load the rows into a temporary table: {error}") from None
        self.forbid_writes()
        return self.query(sql_for(_TABLE))

    def _name(self, column: Column) -> str:
        return release_breaks(self._spelling.name(column.name))

    def _type(self, column: Column) -> str:
        return _TYPES[column.type][RUNNABLE.index(self.dialect.name)]

    def _casts(self, columns: Sequence[Column], pattern: str = "CAST({} AS {})") -> str:
        """From the columns of `_as_text` to their types and names."""
        return ", ".join(
            f"{pattern.format(f'c{at}', self._type(c))} AS {self._name(c)}" for at, c in enumerate(columns)
        )


@contextmanager
def _as_text(columns: Sequence[Column]) -> Iterator[str]:
    """A file of JSON lines in which every value is text."""
    keys = [f"c{at}" for at in range(len(columns))]
    texts = [column.as_text() for column in columns]
    with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
        path = Path(folder, "rows.json")
        with path.open("w", encoding="ascii") as file:
            file.writelines(
                json.dumps(dict(zip(keys, row, strict=True))) + "\n" for row in zip(*texts, strict=True)
            )
        yield str(path)


def _text(value: object) -> str | None:
    if isinstance(value, bool) or (isinstance(value, float) and not math.isfinite(value)):
        return json.dumps(value)
    return None if value is None else str(value)


class _Connected(Engine):
    def __init__(self, dialect: Dialect, url: str, cleanup: ExitStack) -> None:
        self._url, self._database = url, cleanup.enter_context(connected(url))
        super().__init__(dialect, self._database.version)

    def query(self, sql: str) -> Result:
        return self._database.query(sql)

    def forbid_writes(self) -> None:
        self._database.forbid_writes()

    def query_over(self, columns: Sequence[Column], sql_for: Callable[[str], str]) -> Result:
        # A connection that has been made read-only cannot load any more rows.
        with opened(self.dialect, self._url) as fresh:
            return Engine.query_over(fresh, columns, sql_for)

    def load(self, table: str, columns: Sequence[Column]) -> None:
        name, connection = self.dialect.name, self._database.connection
        definitions = ", ".join(f"{self._name(column)} {self._type(column)}" for column in columns)
        self.query(f"CREATE TEMPORARY TABLE {table} ({definitions})")
        rows = list(zip(*map(self._for_driver, columns), strict=True))
        with self._database.explaining():
            if name == "postgres":
                with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            else:
                marks = ", ".join(["?" if name == "sqlite" else "%s"] * len(columns))
                connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    def _for_driver(self, column: Column) -> Sequence[object]:
        if column.type in ("date", "timestamp"):
            return [value and str(value) for value in column.values]
        if self.dialect.name == "mysql":  # It has no NaN.
            return [value if value == value else None for value in column.values]
        return column.values


class _DuckDb(_Connected):
    """Rows go in as a JSON array for each column."""

    _prepared = ""

    def query(self, sql: str) -> Result:
        with self._database.explaining():  # It would run every statement, and a COPY can write a file.
            if len(self._database.connection.extract_statements(sql)) > 1:
                raise C50Error("there is more than one statement here; keep only the query")
        return super().query(sql)

    def load(self, table: str, columns: Sequence[Column]) -> None:
        self.query(f"CREATE TEMPORARY TABLE {table} AS {self._unnested(columns, self._arrays(columns))}")

    def query_over(self, columns: Sequence[Column], sql_for: Callable[[str], str]) -> Result:
        """A large model is slow to plan, and with the rows as its parameters it is planned only once."""
        sql = sql_for(self._unnested(columns, [f"${at + 1}" for at in range(len(columns))]))
        if sql != self._prepared:
            self.query(f"PREPARE c50_scoring AS {sql}")
            self._prepared = sql
        return super().query(f"EXECUTE c50_scoring({', '.join(self._arrays(columns))})")

    def _arrays(self, columns: Sequence[Column]) -> list[str]:
        return [self._spelling.text(json.dumps(list(column.values), default=str)) for column in columns]

    def _unnested(self, columns: Sequence[Column], arrays: Sequence[str]) -> str:
        items = (
            f"unnest({array}::VARCHAR::JSON::{self._type(column)}[]) AS {self._name(column)}"
            for column, array in zip(columns, arrays, strict=True)
        )
        return f"(SELECT {', '.join(items)})"


class _ClickHouse(Engine):
    def __init__(self, dialect: Dialect) -> None:
        self._session = _clickhouse_session()
        super().__init__(dialect, "ClickHouse")
        self.version += " " + ".".join(self.query("SELECT version()").rows[0][0].split(".")[:2])

    def query(self, sql: str) -> Result:
        try:
            answer = self._session.query(sql, "JSONCompactEachRowWithNames").bytes()
        except RuntimeError as error:
            raise C50Error(f"{self.version} says: {brief(error)}") from None
        columns, *rows = [json.loads(line) for line in answer.split(b"\n") if line] or [[]]
        return Result(columns, list(map(tuple, rows)))

    def load(self, table: str, columns: Sequence[Column]) -> None:
        structure = ", ".join(f"c{at} Nullable(String)" for at in range(len(columns)))
        casts = self._casts(columns, "CAST({} AS Nullable({}))")
        self.query(f"DROP TEMPORARY TABLE IF EXISTS {table}")
        with _as_text(columns) as path:
            self.query(
                f"CREATE TEMPORARY TABLE {table} AS SELECT {casts} "
                f"FROM file({self._spelling.text(path)}, JSONEachRow, '{structure}') AS rows "
                "SETTINGS precise_float_parsing = 1, prefer_column_name_to_alias = 1"
            )


@cache
def _clickhouse_session() -> Any:
    session = driver("chdb.session").Session()
    atexit.register(session.close)  # After chdb's own hook is registered, so as to run before it.
    session.query("SET output_format_json_quote_64bit_integers = 0")
    return session


class _Spark(Engine):
    def __init__(self, dialect: Dialect, cleanup: ExitStack) -> None:
        self._session, self._cleanup = spark_session(), cleanup
        super().__init__(dialect, f"Spark {self._session.version}")

    def query(self, sql: str) -> Result:
        errors = (
            driver("pyspark.errors").PySparkException,
            driver("py4j.protocol").Py4JError,
        )
        try:
            frame = self._session.sql(sql)
            return Result(frame.columns, list(map(tuple, frame.collect())))
        except errors as error:
            raise C50Error(f"{self.version} says: {brief(error)}") from None

    def load(self, table: str, columns: Sequence[Column]) -> None:
        structure = ", ".join(f"c{at} STRING" for at in range(len(columns)))
        rows = self._session.read.schema(structure).json(
            Path(self._cleanup.enter_context(_as_text(columns))).as_uri()
        )
        casts = [
            f"CAST(c{at} AS {self._type(column)}) AS {self._name(column)}"
            for at, column in enumerate(columns)
        ]
        rows.selectExpr(*casts).createOrReplaceTempView(table)
        self._cleanup.callback(self._session.catalog.dropTempView, table)


@cache
def spark_session(cores: int = 1) -> Any:
    """The caller's own session if there is one, or else a local one that no other machine can reach."""
    sessions = driver("pyspark.sql").SparkSession
    if (active := sessions.getActiveSession()) is not None:
        return active
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        raise Unavailable("Spark needs Java 17 or later, and there is no java on the PATH")
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.log.level": "OFF",
        "spark.sql.warehouse.dir": _until_exit.enter_context(
            tempfile.TemporaryDirectory(prefix="c50compile-")
        ),
    }
    try:
        session = sessions.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()
    except RuntimeError as error:
        raise Unavailable(f"Spark would not start: {brief(error)}") from None
    _until_exit.callback(session.stop)
    return session


@cache
def own_server(dialect: str) -> str:
    """Starting a server takes seconds, so it is kept until Python exits."""
    return _until_exit.enter_context(throwaway_server(dialect))


@contextmanager
def opened(dialect: Dialect, url: str | None = None) -> Iterator[Engine]:
    """The database at a URL, or else one of our own."""
    name = dialect.name
    if name not in RUNNABLE:
        raise Unavailable(
            f"c50compile cannot run {dialect.product}; compare its answers there with those of `predict`"
        )
    with ExitStack() as cleanup:
        if name == "clickhouse":
            yield _ClickHouse(dialect)
        elif name == "spark":
            yield _Spark(dialect, cleanup)
        elif name == "duckdb":
            yield _DuckDb(dialect, url or "duckdb://", cleanup)
        else:
            yield _Connected(dialect, url or ("sqlite://" if name == "sqlite" else own_server(name)), cleanup)
