"""A table that stays in its engine: behind a URL, a DuckDB relation, a Spark frame or a DB-API connection."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c50compile.data.names import find_columns
from c50compile.engines.engine import explaining
from c50compile.engines.registry import connected
from c50compile.engines.types import SPARK_TYPES, column_type
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialects import dialect_named
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import rows_to_score
from c50compile.targets.sql.spelling import Spelling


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
        database.prepare_for_passes()
        rows = _rows(database.spelling, table)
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
    """Only its `connection` can stop a query. A relation does not tell it, and most have the default one."""
    import duckdb

    from c50compile.engines.duckdb import interruptibly

    view = _view_name()

    def fetch(sql: str) -> Any:
        with explaining("DuckDB", duckdb.Error, OSError):
            query = relation.query(view, sql)
            return interruptibly(query.to_arrow_table, connection or duckdb.default_connection())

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
            with explaining("DuckDB", duckdb.Error):
                relation = connection.read_parquet(
                    files, union_by_name=True, hive_partitioning=Path(label).expanduser().is_dir()
                )
            with of_relation(relation, label, connection) as table:
                yield table


@contextmanager
def of_spark_frame(frame: Any) -> Iterator[StoredTable]:
    if not hasattr(type(frame), "toArrow"):
        raise C50Error("a frame can stay in Spark from version 4 on; upgrade, or give `frame.toPandas()`")
    from c50compile.engines.spark import compiling_short_methods, spark_errors

    session, view, errors = frame.sparkSession, _view_name(), spark_errors(frame)

    def fetch(sql: str) -> Any:
        with explaining("Spark", *errors), compiling_short_methods(session):
            return session.sql(sql).toArrow()

    with explaining("Spark", *errors):
        types = {name: SPARK_TYPES[type] for name, type in frame.dtypes if type in SPARK_TYPES}
        frame.createTempView(view)
    try:
        yield StoredTable(_spelling("spark"), view, frame.columns, types, fetch, fetch, "the frame")
    finally:
        with suppress(*errors):
            session.catalog.dropTempView(view)


@contextmanager
def of_duckdb_connection(connection: Any, table: str) -> Iterator[StoredTable]:
    """Its cursors are other connections, which would not see its temporary tables."""
    import duckdb

    with explaining("DuckDB", duckdb.Error):
        relation = connection.sql(f"SELECT * FROM {_rows(_spelling('duckdb'), table)} t")
    with of_relation(relation, "the table", connection) as found:
        yield found


@contextmanager
def of_connection(connection: Any, dialect: str, table: str) -> Iterator[StoredTable]:
    """The connection is the caller's, and so are its transaction and its settings."""
    from c50compile.engines.arrow import batches_of, table_of

    spelling = _spelling(dialect)
    rows = _rows(spelling, table)

    def fetch(sql: str) -> Any:
        errors = getattr(connection, "Error", Exception)
        with explaining(spelling.dialect.product, errors), closing(connection.cursor()) as cursor:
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
        if library == "duckdb" and dialect_named(dialect).name == "duckdb":
            return of_duckdb_connection(data, table)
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


def _rows(spelling: Spelling, table: str) -> str:
    return release_breaks(rows_to_score(spelling, table, None))
