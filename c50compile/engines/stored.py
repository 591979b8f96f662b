"""A table that stays in its engine: behind a URL, a DuckDB relation, a Spark frame or a DB-API connection."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c50compile.data.names import find_columns
from c50compile.engines.engine import brief, driver
from c50compile.engines.registry import connected
from c50compile.engines.types import column_type
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialects import dialect_named
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import rows_to_score
from c50compile.targets.sql.spelling import Spelling

_SPARK_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), ColumnType.INTEGER),
    "double": ColumnType.DOUBLE,
    "float": ColumnType.FLOAT,
    "string": ColumnType.TEXT,
    "boolean": ColumnType.BOOLEAN,
    "date": ColumnType.DATE,
}


@dataclass(frozen=True)
class StoredTable:
    spelling: Spelling
    rows: str  # What stands after FROM.
    names: list[str]
    types: Mapping[str, ColumnType]  # Those that are known.
    fetch: Callable[[str], Any]  # From a query to an Arrow table.
    fetch_in_order: Callable[[str], Any]  # Likewise, with the table scanned in the same order every time.
    label: str = "the table"

    def column(self, wanted: str) -> str:
        """A column is found as it is in a file: by its name, or else whatever its case and spacing."""
        return self.names[find_columns([wanted], self.names, self.label)[0]]

    def quoted(self, name: str) -> str:
        return release_breaks(self.spelling.quoted_name(name))

    def first_rows(self, count: int, columns: str = "*", rest: str = "") -> str:
        """A query that stops after so many. `rest` follows the table, whose alias is t."""
        query = f"{columns} FROM {self.rows} t {rest}"
        match self.spelling.dialect.name:
            case "sqlserver":
                return f"SELECT TOP {count} {query}"
            case "oracle":
                return f"SELECT {query} FETCH FIRST {count} ROWS ONLY"
        return f"SELECT {query} LIMIT {count}"


@contextmanager
def in_database(url: str, table: str) -> Iterator[StoredTable]:
    from c50compile.engines.arrow import table_of

    with connected(url) as database:
        database.forbid_writes()
        database.hold_snapshot()
        rows = release_breaks(rows_to_score(database.spelling, table, None))
        types = {
            name: column_type(database.dialect.name, type) for name, type in database.describe(rows).items()
        }

        def fetch(sql: str) -> Any:
            return table_of(database.batches(sql))

        def fetch_in_order(sql: str) -> Any:
            with database.scanning_in_order():
                return fetch(sql)

        yield StoredTable(database.spelling, rows, list(types), types, fetch, fetch_in_order)


@contextmanager
def of_relation(relation: Any, label: str = "the relation", connection: Any = None) -> Iterator[StoredTable]:
    """A relation does not tell its `connection`, which is what can stop a query."""
    import duckdb

    from c50compile.engines.duckdb import interruptibly

    view = _view_name()

    def fetch(sql: str) -> Any:
        with _explaining("DuckDB", duckdb.Error, OSError):
            work = relation.query(view, sql).to_arrow_table
            return work() if connection is None else interruptibly(work, connection)

    pairs = zip(relation.columns, relation.types, strict=True)
    types = {name: column_type("duckdb", str(type)) for name, type in pairs}
    try:
        yield StoredTable(_spelling("duckdb"), view, list(types), types, fetch, fetch, label)
    finally:
        with suppress(duckdb.Error):  # The connection may be gone, and the view with it.
            relation.query(view, f"DROP VIEW {view}")


@contextmanager
def of_parquet(files: list[str], label: str, megabytes: int) -> Iterator[StoredTable]:
    """DuckDB may keep so much in memory, and spills the rest into a temporary folder."""
    import tempfile

    import duckdb

    with tempfile.TemporaryDirectory(prefix="c50compile-") as folder:
        settings: dict[str, Any] = {
            "memory_limit": f"{megabytes}MB",
            "temp_directory": folder,
            "autoinstall_known_extensions": False,
            "enable_external_file_cache": False,
        }
        with duckdb.connect(config=settings) as connection:
            connection.execute("SET enable_progress_bar = false")
            with _explaining("DuckDB", duckdb.Error):
                relation = connection.read_parquet(
                    files, union_by_name=True, hive_partitioning=Path(label).expanduser().is_dir()
                )
            with of_relation(relation, label, connection) as table:
                yield table


@contextmanager
def of_spark_frame(frame: Any) -> Iterator[StoredTable]:
    if not hasattr(type(frame), "toArrow"):
        raise C50Error("a frame can stay in Spark from version 4 on; upgrade, or give `frame.toPandas()`")
    session, view = frame.sparkSession, _view_name()
    errors = [driver("pyspark.errors").PySparkException]
    if ".connect." not in type(frame).__module__:  # Spark Connect has no Java gateway.
        errors.append(driver("py4j.protocol").Py4JError)

    def fetch(sql: str) -> Any:
        with _explaining("Spark", *errors):
            return session.sql(sql).toArrow()

    with _explaining("Spark", *errors):
        types = {name: _SPARK_TYPES[type] for name, type in frame.dtypes if type in _SPARK_TYPES}
        frame.createTempView(view)
    try:
        yield StoredTable(_spelling("spark"), view, frame.columns, types, fetch, fetch, "the frame")
    finally:
        with suppress(*errors, OSError):
            session.catalog.dropTempView(view)


@contextmanager
def of_connection(connection: Any, dialect: str, table: str) -> Iterator[StoredTable]:
    """The connection is the caller's, and so are its transaction and its settings."""
    from c50compile.engines.arrow import batches_of, table_of

    spelling = _spelling(dialect)
    rows = release_breaks(rows_to_score(spelling, table, None))

    def fetch(sql: str) -> Any:
        errors = getattr(connection, "Error", Exception)
        with _explaining(spelling.dialect.product, errors), closing(connection.cursor()) as cursor:
            cursor.execute(sql)
            return table_of(batches_of(cursor, [False] * len(cursor.description)))

    yield StoredTable(
        spelling, rows, fetch(f"SELECT * FROM {rows} t WHERE 1 = 0").column_names, {}, fetch, fetch
    )


def stored_table(
    data: Any, connect: str | None, table: str | None, dialect: str | None
) -> AbstractContextManager[StoredTable] | None:
    """None if `data` is for the library to read."""
    library, kind = type(data).__module__.lstrip("_").partition(".")[0], type(data).__name__
    is_connection = callable(getattr(type(data), "cursor", None))
    if is_connection and connect is None:
        if table is None or dialect is None:
            raise C50Error(f"a connection needs both {option('table')} and {option('dialect')}")
        return of_connection(data, dialect, table)
    if dialect is not None:
        raise C50Error(f"{option('dialect')} is for a connection that is given in Python; leave it out")
    if connect is not None or table is not None:
        if connect is None or table is None:
            raise C50Error(
                f"{option('connect')} and {option('table')} go together: "
                "give the database's URL, and the name of a table in it"
            )
        if data is not None:
            raise C50Error(f"give either a file or {option('table')}, not both")
        return in_database(connect, table)
    if (library, kind) == ("duckdb", "DuckDBPyRelation"):
        return of_relation(data)
    return of_spark_frame(data) if library == "pyspark" and hasattr(type(data), "sparkSession") else None


def _spelling(dialect: str) -> Spelling:
    return Spelling(dialect_named(dialect))


def _view_name() -> str:
    return f"c50_{uuid.uuid4().hex}"


@contextmanager
def _explaining(product: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise C50Error(f"{product} says: {brief(error)}") from None
