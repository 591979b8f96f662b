"""PostgreSQL, through psycopg."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from c50compile.engines.columns import TableColumn
from c50compile.engines.database import CONNECT_SECONDS, Database, failure_to_connect, rows_of
from c50compile.engines.engine import driver
from c50compile.engines.urls import UNREADABLE, refuse_stray_password, unambiguous
from c50compile.support.errors import Unavailable
from c50compile.support.files import note_read

psycopg = driver("psycopg")


class _Unpadded(psycopg.adapt.Loader):  # type: ignore[name-defined, misc]
    """The spaces that fill a `char(n)` are no part of its value: PostgreSQL drops them when it compares."""

    def load(self, data: Any) -> str:
        return bytes(data).decode().rstrip(" ")


class Postgres(Database):
    def __init__(self, url: str) -> None:
        self._reconnect = partial(Postgres, url)
        settings = _settings(url)
        try:
            self._connection = psycopg.connect(psycopg.conninfo.make_conninfo(**settings))
        except (psycopg.Error, UnicodeError) as error:
            raise failure_to_connect("PostgreSQL", error, settings.get("password")) from None
        self._connection.adapters.register_loader("bpchar", _Unpadded)
        version = self._connection.info.parameter_status("server_version").split()[0]
        super().__init__("postgres", f"PostgreSQL {version}", psycopg.Error)

    def _execute(self, sql: str) -> Any:
        # A prepared statement is a single one, so it cannot commit and carry on.
        return self._connection.execute(sql, prepare=True)

    def forbid_writes(self) -> None:
        self.query("SET TRANSACTION READ ONLY")

    def prepare_for_passes(self) -> None:
        self.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        self.query("SET LOCAL jit = off")  # A large CASE is slow to compile.
        # It expects a CASE to have very many values, and would sort the whole table to group by one.
        self.query("SET LOCAL enable_sort = off")

    @contextmanager
    def scanning_in_order(self) -> Iterator[None]:
        self.query("SET LOCAL synchronize_seqscans = off")
        self.query("SET LOCAL max_parallel_workers_per_gather = 0")
        yield
        self.query("SET LOCAL max_parallel_workers_per_gather = DEFAULT")

    def batches(self, sql: str) -> Iterator[Any]:
        if not re.match(r"[\s(]*(select|with)\b", sql, re.IGNORECASE):  # COPY takes nothing else.
            yield from super().batches(sql)
            return
        from c50compile.engines.postgres_copy import copied_batches

        self.query("SET extra_float_digits = 3")
        with self.explaining():
            yield from copied_batches(self._connection, sql)

    def _execute_exactly(self, sql: str) -> tuple[Any, list[bool]]:
        self.query("SET extra_float_digits = 3")  # A server can be set to round what it sends.
        cursor, single = self._execute(sql), psycopg.postgres.types["float4"].oid
        return cursor, [column.type_code == single for column in cursor.description or ()]

    def describe(self, table: str) -> dict[str, str]:
        with self.explaining():
            columns = self._execute(f"SELECT * FROM {table} AS t LIMIT 0").description or ()
        codes = ",".join(str(column.type_code) for column in columns)
        named = self.query(
            "SELECT oid, CASE typtype WHEN 'e' THEN 'enum' ELSE format_type(oid, NULL) END "
            f"FROM pg_catalog.pg_type WHERE oid = ANY ('{{{codes}}}')"
        )
        types = dict(named.rows)
        return {column.name: types[column.type_code] for column in columns}

    def _insert(self, table: str, columns: Sequence[TableColumn]) -> None:
        with self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows_of(columns):
                copy.write_row(row)


def _settings(url: str) -> dict[str, Any]:
    """The URL as libpq reads it."""
    try:
        given = psycopg.conninfo.conninfo_to_dict(f"postgresql://{unambiguous(url)}")
    except (psycopg.Error, UnicodeError):  # Its message quotes what it could not read.
        raise Unavailable(f"{UNREADABLE}; its options are libpq's, with ? before the first") from None
    refuse_stray_password(given)
    note_read(*(given[key] for key in ("passfile", "sslrootcert", "sslcert", "sslkey") if key in given))
    defaults: dict[str, Any] = {"connect_timeout": CONNECT_SECONDS}
    if "sslrootcert" in given and "PGSSLMODE" not in os.environ:
        # By itself libpq would not check the host's name, and would go on without TLS if the check failed.
        defaults["sslmode"] = "verify-full"
    return {**defaults, **given, "client_encoding": "utf8"}
