"""The engines by dialect. Each is imported only when it is asked for."""

import importlib
from typing import Any

from c50compile.engines.database import Database
from c50compile.engines.engine import Engine
from c50compile.engines.urls import dialect_of
from c50compile.support.errors import Unavailable
from c50compile.support.phrasing import option
from c50compile.targets.sql.dialect import Dialect

_CLASSES = {
    "duckdb": "DuckDb",
    "sqlite": "Sqlite",
    "postgres": "Postgres",
    "mysql": "MySql",
    "clickhouse": "ClickHouse",
    "spark": "Spark",
    "bigquery": "BigQuery",
}

RUNNABLE = tuple(_CLASSES)


def connected(url: str) -> Database:
    database: Database = _class_of(dialect_of(url))(url)
    return database


def opened(dialect: Dialect, url: str | None = None) -> Engine:
    """The database at a URL, or else one of our own."""
    if dialect.name not in RUNNABLE:
        raise Unavailable(
            f"c50compile cannot run {dialect.product}; "
            f"emit the SQL with {option('self_test', True)}, and run that there"
        )
    engine_class = _class_of(dialect.name)
    if url is None and dialect.name in ("postgres", "mysql"):
        from c50compile.engines.servers import own_server

        url = own_server(dialect.name)
    engine: Engine = engine_class(url) if url else engine_class()
    return engine


def _class_of(dialect: str) -> Any:
    return getattr(importlib.import_module(f"c50compile.engines.{dialect}"), _CLASSES[dialect])
