import fcntl
import importlib
import os
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import pytest

from c50compile.engines.registry import RUNNABLE, connected, opened
from c50compile.engines.servers import own_server
from c50compile.support.errors import Unavailable
from c50compile.targets.sql.dialects import DIALECTS


def do_without(why):
    """Skip a test whose engine is not there. In CI, where all of them must be, fail it."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def require(found, what):
    if not found:
        do_without(f"{what} is not installed")


def _cases(names):
    """Only the embedded engines start and answer quickly."""
    return [
        pytest.param(name, marks=() if name in ("duckdb", "sqlite") else pytest.mark.long) for name in names
    ]


@pytest.fixture(params=_cases(RUNNABLE))
def dialect(request):
    """The name of each dialect whose engine can be run. Servers and Spark start once for the whole run."""
    try:
        with opened(DIALECTS[request.param]) as engine:
            if request.param == "bigquery":
                _compile_zetasql(type(engine))
            return request.param
    except Unavailable as absence:
        do_without(f"{request.param}: {absence}")


@cache
def _compile_zetasql(engine_class):
    """One process compiles it, and the others wait and find it in the cache."""
    with Path(tempfile.gettempdir(), f"c50compile-tests-{os.getuid()}.lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        engine_class().query("SELECT 1")


def only(*names):
    """Run a test in these engines alone."""
    return pytest.mark.parametrize("dialect", _cases(names), indirect=True)


connectable = only("duckdb", "sqlite", "postgres", "mysql")


@pytest.fixture
def stock(dialect, tmp_path):
    """A function that makes the table `stock`, from SQL for its columns and rows, and gives the URL."""

    def make(columns, rows):
        statements = [f"CREATE TABLE stock ({columns})", *([f"INSERT INTO stock VALUES {rows}"] * bool(rows))]
        if dialect in ("postgres", "mysql"):
            commit(own_server(dialect), "DROP TABLE IF EXISTS stock", *statements)
            return own_server(dialect)
        file = tmp_path / "shop.db"
        file.unlink(missing_ok=True)
        with closing(
            importlib.import_module(dialect.replace("sqlite", "sqlite3")).connect(file)
        ) as connection:
            for statement in statements:
                connection.execute(statement)
            connection.commit()
        return f"{dialect}:///{file}"

    return make


def commit(url, *statements):
    with connected(url) as database:
        for statement in (*statements, "COMMIT"):
            database.query(statement)
