"""Reaching a database by its URL. Nothing is ever committed, and no message holds a password."""

import configparser
import importlib
import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from c50compile.support.errors import C50Error, Unavailable

_SCHEMES = {
    "duckdb": "duckdb",
    "sqlite": "sqlite",
    "postgres": "postgres",
    "postgresql": "postgres",
    "mysql": "mysql",
    "mariadb": "mysql",
}
_EXAMPLES = "postgresql://user@host/db, mysql://user@host/db, sqlite:///file.db or duckdb:///file.duckdb"
_MYSQL_OPTIONS = ("unix_socket", "read_default_file", "ssl_ca", "ssl_cert", "ssl_key", "password")
_STRAY_PASSWORD = re.compile(r"(password|pwd)\s*=", re.IGNORECASE)
_CONNECT_SECONDS = 10
_LONGEST_MESSAGE = 400  # Engines quote the statement, which can be megabytes.


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[tuple[Any, ...]]  # As the driver gives them: Decimal, date, bytes and so on.


@dataclass(frozen=True)
class Database:
    dialect: str
    version: str  # Such as "SQLite 3.40.1".
    connection: Any = field(repr=False)
    error: type[Exception] = field(repr=False)

    def query(self, sql: str) -> Result:
        """Run one statement. One that gives no table has no columns."""
        with self.explaining():
            if self.dialect == "mysql":
                cursor = self.connection.cursor()
                cursor.execute(sql)
            elif self.dialect == "postgres":
                # A prepared statement is a single one, so it cannot commit and carry on.
                cursor = self.connection.execute(sql, prepare=True)
            else:
                cursor = self.connection.execute(sql)
            if cursor.description is None:
                return Result([], [])
            return Result([column[0] for column in cursor.description], list(cursor.fetchall()))

    def forbid_writes(self) -> None:
        """From here on the server refuses any change. Files are opened read-only in the first place."""
        if self.dialect == "postgres":
            self.query("SET TRANSACTION READ ONLY")
        elif self.dialect == "mysql":
            self.query("SET SESSION TRANSACTION READ ONLY")
            self.query("START TRANSACTION READ ONLY")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except self.error as error:
            raise C50Error(f"{self.version} says: {brief(error)}") from None


def brief(error: Exception) -> str:
    """What an engine said, as one short line."""
    return str(error).strip().partition("\n")[0][:_LONGEST_MESSAGE]


def dialect_of(url: str) -> str:
    scheme, separator, _ = url.partition("://")
    # SQLAlchemy's URLs name a driver after a plus sign.
    dialect = _SCHEMES.get(scheme.partition("+")[0].lower())
    if dialect is None or not separator:
        raise C50Error(f"--connect takes a URL such as {_EXAMPLES}")
    return dialect


@contextmanager
def connected(url: str) -> Iterator[Database]:
    """`sqlite://` and `duckdb://`, with no file, are empty databases in memory."""
    database = _OPENERS[dialect_of(url)](url)
    with closing(database.connection):
        yield database


def read_query(url: str, sql: str) -> Result:
    """The rows of a user's query, which is not allowed to change the database."""
    with connected(url) as database:
        database.forbid_writes()
        result = database.query(sql)
    if not result.columns:
        raise C50Error("the query gives no table; write a SELECT")
    return result


def driver(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        library = module.partition(".")[0]
        package = '"psycopg[binary]"' if library == "psycopg" else library
        raise Unavailable(f"{library} is not installed; pip install {package}") from None


def _file(url: str) -> Path | None:
    """Three slashes come before a relative path, and so four before an absolute one."""
    name = unquote(url.partition("://")[2].removeprefix("/"))
    if name in ("", ":memory:"):
        return None
    if re.search("[@=]", name) and not Path(name).is_file():
        raise Unavailable("this kind of database is a file, with no user, host or options: sqlite:///file.db")
    if not Path(name).is_file():
        raise Unavailable(f"there is no database file {name}; an absolute path comes after four slashes")
    return Path(name).resolve()


def _sqlite(url: str) -> Database:
    import sqlite3

    file = _file(url)
    try:
        connection = sqlite3.connect(f"{file.as_uri()}?mode=ro" if file else ":memory:", uri=True)
    except sqlite3.Error as error:
        raise Unavailable(f"cannot open {file}: {brief(error)}") from None
    return Database("sqlite", f"SQLite {sqlite3.sqlite_version}", connection, sqlite3.Error)


def _duckdb(url: str) -> Database:
    import duckdb

    file = _file(url)
    try:
        connection = duckdb.connect(
            file or ":memory:", read_only=file is not None, config={"autoinstall_known_extensions": False}
        )
    except duckdb.Error as error:
        raise Unavailable(f"cannot open {file}: {brief(error)}") from None
    connection.execute("SET enable_progress_bar = false")
    return Database("duckdb", f"DuckDB {duckdb.__version__}", connection, duckdb.Error)


def _server(url: str, database_key: str) -> dict[str, Any]:
    """A URL as a driver's arguments. Drivers' own parsers quote what they cannot read, password and all."""
    try:
        parts = urlsplit(url)
        named = {"host": parts.hostname, "user": parts.username, "password": parts.password}
        port = parts.port
        if "@" in parts.path + parts.query + parts.fragment:
            raise ValueError
    except ValueError:
        raise Unavailable(
            "cannot read the URL; in a password, write / as %2F, ? as %3F, # as %23, @ as %40 and [ as %5B"
        ) from None
    named[database_key] = parts.path.removeprefix("/")
    given = {key: unquote(value) for key, value in named.items() if value}
    given |= dict(parse_qsl(parts.query.replace("+", "%2B")))
    # A server that does not know a name repeats it, along with whatever was run into it.
    if any(_STRAY_PASSWORD.search(value) for key, value in given.items() if key != "password"):
        raise Unavailable("cannot read the URL; put ? before its first option, and & before each other one")
    return ({"port": port} if port else {}) | given


def _connect(
    connect: Callable[..., Any], refusal: type[Exception], title: str, arguments: dict[str, Any]
) -> Any:
    try:
        return connect(**{"connect_timeout": _CONNECT_SECONDS} | arguments)
    except configparser.Error:  # It would quote the line.
        message = "its option file must have [client] on a line, and then lines such as user=NAME"
    except (refusal, OSError, UnicodeError, RuntimeError) as error:
        message = str(error)
        if password := arguments.get("password"):
            message = message.replace(password, "***")
    raise Unavailable(f"cannot connect to {title}: {brief(Exception(message))}")


def _postgres(url: str) -> Database:
    psycopg = driver("psycopg")

    def connect(**arguments: Any) -> Any:
        # As libpq's options alone: the driver's own `autocommit` would undo `forbid_writes`.
        return psycopg.connect(psycopg.conninfo.make_conninfo(**arguments))

    arguments = _server(url, "dbname") | {"client_encoding": "utf8"}
    connection = _connect(connect, psycopg.Error, "PostgreSQL", arguments)
    version = connection.info.parameter_status("server_version").split()[0]
    return Database("postgres", f"PostgreSQL {version}", connection, psycopg.Error)


def _mysql(url: str) -> Database:
    pymysql = driver("pymysql")
    arguments = _server(url, "database")
    if set(arguments) - {"host", "port", "user", "database", *_MYSQL_OPTIONS}:
        raise Unavailable(f"a mysql URL takes only these options: {', '.join(_MYSQL_OPTIONS)}")

    def connect(password: str = "", **others: Any) -> Any:
        # Given text, the driver would send Latin-1, unlike MySQL's own client.
        return pymysql.connect(password=password.encode(), charset="utf8mb4", **others)

    connection = _connect(connect, pymysql.Error, "MySQL", arguments)
    banner = connection.get_server_info().removeprefix("5.5.5-")
    product = "MariaDB" if "MariaDB" in banner else "MySQL"
    return Database("mysql", f"{product} {banner.partition('-')[0]}", connection, pymysql.Error)


_OPENERS: dict[str, Callable[[str], Database]] = {
    "sqlite": _sqlite,
    "duckdb": _duckdb,
    "postgres": _postgres,
    "mysql": _mysql,
}
