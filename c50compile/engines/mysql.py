"""MySQL and MariaDB, through PyMySQL."""

import configparser
import os
import ssl
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from c50compile.engines.columns import TableColumn
from c50compile.engines.database import CONNECT_SECONDS, Database, failure_to_connect, rows_of
from c50compile.engines.engine import driver
from c50compile.engines.urls import UNREADABLE, refuse_stray_password, unambiguous
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.files import note_read
from c50compile.support.phrasing import shown

pymysql = driver("pymysql")

_TYPES = pymysql.constants.FIELD_TYPE
_TYPE_NAMES = {
    getattr(_TYPES, code): name
    for name, codes in {
        "bigint": "TINY SHORT INT24 LONG LONGLONG YEAR",
        "decimal": "DECIMAL NEWDECIMAL",
        "text": "VARCHAR VAR_STRING STRING TINY_BLOB MEDIUM_BLOB LONG_BLOB BLOB",
        **{
            name: name.upper() for name in ("float", "double", "bit", "date", "datetime", "timestamp", "time")
        },
    }.items()
    for code in codes.split()
}
_TLS_OPTIONS = ("ssl", "ssl_mode", "ssl_ca", "ssl_cert", "ssl_key")
_OPTIONS = ("user", "password", "unix_socket", "read_default_file", "charset", *_TLS_OPTIONS)
_FILES = ("read_default_file", "ssl_ca", "ssl_cert", "ssl_key")
_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
_MODES_BY_SWITCH = {"true": "VERIFY_IDENTITY", "1": "VERIFY_IDENTITY", "false": "DISABLED", "0": "DISABLED"}


class MySql(Database):
    def __init__(self, url: str) -> None:
        self._reconnect = partial(MySql, url)
        settings = _settings(url)
        note_read(*(os.path.expanduser(settings[key]) for key in _FILES if key in settings))
        password = settings.pop("password", "")
        try:
            tls = _tls({key: settings.pop(key) for key in _TLS_OPTIONS if key in settings})
            # Given the password as text, the driver would send Latin-1, unlike MySQL's own client.
            self._connection = pymysql.connect(password=password.encode(), **settings, **tls)
        except configparser.Error:  # It would quote the line.
            raise Unavailable(
                "cannot connect to MySQL: its option file must have [client] on a line, "
                "and then lines such as user=NAME"
            ) from None
        except (pymysql.Error, OSError, UnicodeError, RuntimeError) as error:
            raise failure_to_connect("MySQL", error, password) from None
        self._connection.decoders[_TYPES.BIT] = lambda bits: int.from_bytes(bits, "big")
        banner = self._connection.get_server_info().removeprefix("5.5.5-")
        product = "MariaDB" if "MariaDB" in banner else "MySQL"
        super().__init__("mysql", f"{product} {banner.partition('-')[0]}", pymysql.Error)

    def _execute(self, sql: str) -> Any:
        cursor = self._connection.cursor()
        thread = self._connection.thread_id()
        try:
            cursor.execute(sql)
        except KeyboardInterrupt:  # The server would carry on with it.
            with suppress(C50Error), self._reconnect() as other:
                other.query(f"KILL QUERY {thread}")
            raise
        return cursor

    def forbid_writes(self) -> None:
        self.query("SET SESSION TRANSACTION READ ONLY")
        self.query("START TRANSACTION READ ONLY")

    def _execute_exactly(self, sql: str) -> tuple[Any, list[bool]]:
        """The server sends a FLOAT with only six digits, so a query that has one is run again, widened."""
        cursor = self._execute(sql)
        described = cursor.description or ()
        singles = [column[1] == _TYPES.FLOAT for column in described]
        if any(singles):
            names = ", ".join(f"c{at}" for at in range(len(singles)))
            widened = ", ".join(
                f"c{at}{' + 0e0' * singles[at]} AS {self.quoted(column[0])}"
                for at, column in enumerate(described)
            )
            query = sql.rstrip().removesuffix(";")
            cursor = self._execute(f"WITH c50_query ({names}) AS ({query}\n) SELECT {widened} FROM c50_query")
        return cursor, singles

    def describe(self, table: str) -> dict[str, str]:
        with self.explaining():
            columns = self._execute(f"SELECT * FROM {table} AS t LIMIT 0").description
        return {column[0]: _TYPE_NAMES.get(column[1], "other") for column in columns}

    def _insert(self, table: str, columns: Sequence[TableColumn]) -> None:
        rows = [[value if value == value else None for value in row] for row in rows_of(columns)]  # No NaN.
        marks = ", ".join(["%s"] * len(columns))
        self._connection.cursor().executemany(f"INSERT INTO {table} VALUES ({marks})", rows)


def _settings(url: str) -> dict[str, Any]:
    """The driver's arguments. It reads no URLs itself."""
    try:
        parts = urlsplit(f"//{unambiguous(url)}", allow_fragments=False)
        port = parts.port
    except ValueError:
        raise Unavailable(UNREADABLE) from None
    named = {
        "host": parts.hostname,
        "user": parts.username,
        "password": parts.password,
        "database": parts.path.removeprefix("/"),
    }
    pairs = parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True)
    options = {key.lower().replace("-", "_"): value for key, value in pairs}
    given = {key: unquote(value) for key, value in named.items() if value} | options
    refuse_stray_password(given)
    if options.keys() - {*_OPTIONS, "host", "database"}:
        raise Unavailable(f"a mysql URL takes only these options, with & between them: {', '.join(_OPTIONS)}")
    if not given.get("charset", "utf8").lower().startswith("utf8"):
        raise Unavailable("text is read as UTF-8, whatever a table holds; leave charset out of the URL")
    return given | {"port": port or 0, "charset": "utf8mb4", "connect_timeout": CONNECT_SECONDS}


def _tls(options: dict[str, str]) -> dict[str, Any]:
    """The driver's arguments. Given only the name of a certificate authority, it would verify nothing."""
    authority = options.get("ssl_ca")
    mode = "REQUIRED" if options else "PREFERRED"
    if "ssl" in options:
        mode = _MODES_BY_SWITCH.get(options["ssl"].lower(), "")
    mode = options.get("ssl_mode", mode).upper()
    if mode not in _MODES:
        raise Unavailable(f"in a mysql URL, ssl is true or false, and ssl-mode one of {', '.join(_MODES)}")
    if mode == "DISABLED":
        if options.keys() - {"ssl", "ssl_mode"}:
            raise Unavailable("the URL both turns TLS off and names a certificate; leave one out")
        return {"ssl_disabled": True}
    files = {
        name: os.path.expanduser(options[f"ssl_{name}"])
        for name in ("cert", "key")
        if f"ssl_{name}" in options
    }
    for key in options.keys() & _FILES:
        if not os.path.isfile(os.path.expanduser(options[key])):
            raise Unavailable(f"there is no file {shown(options[key])}, which the URL gives as {key}")
    if authority is None and not mode.startswith("VERIFY"):
        # The driver then verifies if an option file names an authority.
        return {"ssl": {"check_hostname": True, **files}} if mode == "REQUIRED" or files else {}
    context = ssl.create_default_context(cafile=authority and os.path.expanduser(authority))
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes itself would fail.
    context.check_hostname = mode != "VERIFY_CA"
    if "cert" in files:
        context.load_cert_chain(files["cert"], files.get("key"))
    return {"ssl": context}
