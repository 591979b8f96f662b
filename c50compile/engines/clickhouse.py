"""ClickHouse, embedded as chdb."""

import atexit
import json
from collections.abc import Sequence
from functools import cache
from typing import Any

from c50compile.engines.columns import TableColumn, json_lines
from c50compile.engines.engine import Engine, Result, driver


class ClickHouse(Engine):
    def __init__(self) -> None:
        self._session = _session()
        super().__init__("clickhouse", "ClickHouse", RuntimeError)
        self.version += " " + ".".join(self.query("SELECT version()").rows[0][0].split(".")[:2])

    def query(self, sql: str) -> Result:
        with self.explaining():
            answer = self._session.query(sql, "JSONCompactEachRowWithNames").bytes()
        columns, *rows = [json.loads(line) for line in answer.split(b"\n") if line] or [[]]
        return Result(columns, list(map(tuple, rows)))

    def load(self, table: str, columns: Sequence[TableColumn]) -> None:
        structure = ", ".join(f"c{at} Nullable(String)" for at in range(len(columns)))
        casts = ", ".join(self.casts(columns, "CAST({} AS Nullable({}))"))
        self.query(f"DROP TEMPORARY TABLE IF EXISTS {table}")
        with json_lines(columns) as path:
            self.query(
                f"CREATE TEMPORARY TABLE {table} AS SELECT {casts} "
                f"FROM file({self.spelling.text(str(path))}, JSONEachRow, '{structure}') AS rows "
                "SETTINGS precise_float_parsing = 1, prefer_column_name_to_alias = 1"
            )


@cache
def _session() -> Any:
    session = driver("chdb.session").Session()
    atexit.register(session.close)  # After chdb's own hook is registered, so as to run before it.
    session.query("SET output_format_json_quote_64bit_integers = 0")
    return session
