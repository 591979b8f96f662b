"""BigQuery's SQL, run on this machine by ZetaSQL."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import cache
from importlib.metadata import version
from typing import Any

from c50compile.engines.columns import TableColumn
from c50compile.engines.engine import Engine, Result, driver
from c50compile.engines.zetasql import Refusal, Service
from c50compile.ir.schema import EPOCH

_messages = driver("zetasql.wasi._pb2.zetasql.local_service.local_service_pb2")

# For each of our types, ZetaSQL's name for it, and the field of a cell that holds it.
_TYPES = {
    "double": ("TYPE_DOUBLE", "double_value"),
    "whole": ("TYPE_INT64", "int64_value"),
    "text": ("TYPE_STRING", "string_value"),
    "boolean": ("TYPE_BOOL", "bool_value"),
    "date": ("TYPE_DATE", "date_value"),
    "timestamp": ("TYPE_DATETIME", "datetime_value"),
}
# Where a DATETIME's year, month, day, hour, minute and second lie in its packed form.
_SHIFTS = (26, 22, 17, 12, 6, 0)
_CELLS_AT_ONCE = 50_000  # The evaluator has 128 MB for a query.


class BigQuery(Engine):
    def __init__(self) -> None:
        super().__init__("bigquery", f"ZetaSQL (zetasql {version('zetasql')})", Refusal)
        self._tables: dict[str, Sequence[TableColumn]] = {}

    def load(self, table: str, columns: Sequence[TableColumn]) -> None:
        self._tables[table] = columns

    def query(self, sql: str) -> Result:
        request = _messages.EvaluateQueryRequest(sql=sql)
        request.options.language_options.ParseFromString(_language())
        request.simple_catalog.builtin_function_options.language_options.ParseFromString(_language())
        for name, columns in self._tables.items():
            _add_table(request, name, columns)
        with self.explaining():
            response = _messages.EvaluateQueryResponse.FromString(_service().call("EvaluateQuery", request))
        rows = [tuple(map(_value_in, row.cell)) for row in response.content.table_data.row]
        return Result([column.name for column in response.prepared.columns], rows)

    def query_over(self, columns: Sequence[TableColumn], sql_for: Callable[[str], str]) -> Result:
        step, parts = max(1, _CELLS_AT_ONCE // len(columns)), []
        for start in range(0, max(1, len(columns[0].values)), step):
            some = [column._replace(values=column.values[start : start + step]) for column in columns]
            parts.append(super().query_over(some, sql_for))
        return Result(parts[0].columns, [row for part in parts for row in part.rows])


@cache
def _service() -> Service:
    return Service()


@cache
def _language() -> bytes:
    """The released features, as BigQuery's users see them, and collations."""
    language = _messages.EvaluateQueryRequest().options.language_options
    request = _messages.LanguageOptionsRequest(maximum_features=True)
    language.ParseFromString(_service().call("GetLanguageOptions", request))
    language.product_mode = "PRODUCT_EXTERNAL"
    language.enabled_language_features.extend(["FEATURE_ANNOTATION_FRAMEWORK", "FEATURE_COLLATION_SUPPORT"])
    return bytes(language.SerializeToString())


def _add_table(request: Any, name: str, columns: Sequence[TableColumn]) -> None:
    table, content = request.simple_catalog.table.add(name=name), request.table_content[name].table_data
    content.SetInParent()
    for column in columns:
        table.column.add(name=column.name, type={"type_kind": _TYPES[column.type][0]})
    for values in zip(*(column.values for column in columns), strict=True):
        content.row.add(cell=[_cell(c.type, value) for c, value in zip(columns, values, strict=True)])


def _cell(type: str, value: Any) -> dict[str, Any]:
    if value is None:
        return {}
    if type == "timestamp":
        packed = sum(part << shift for part, shift in zip(value.timetuple(), _SHIFTS, strict=False))
        value = {"bit_field_datetime_seconds": packed, "nanos": value.microsecond * 1000}
    elif type == "date":
        value = (value - EPOCH.date()).days
    return {_TYPES[type][1]: value}


def _value_in(cell: Any) -> Any:
    field = cell.WhichOneof("value")
    if field == "date_value":
        return EPOCH.date() + timedelta(cell.date_value)
    if field == "datetime_value":
        rest, parts = cell.datetime_value.bit_field_datetime_seconds, []
        for shift in _SHIFTS:
            part, rest = divmod(rest, 1 << shift)
            parts.append(part)
        return datetime(*parts).replace(microsecond=cell.datetime_value.nanos // 1000)
    return field and getattr(cell, field)
