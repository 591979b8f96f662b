"""Parquet files."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from c50compile.data.columns import Column, Copied, from_array
from c50compile.data.duck import literal
from c50compile.data.sources.base import Batch, Source, rows_per_batch
from c50compile.data.spelling import Unreadable
from c50compile.support import progress

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_AS_THEY_ARE = {
    *("boolean", "float", "double", "date", "timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"),
    *(sign + size for sign in ("", "u") for size in ("tinyint", "smallint", "integer", "bigint")),
}
_CONVERSIONS = {
    "decimal": "{}::VARCHAR::DOUBLE",  # By way of text it is rounded as the same number in a CSV file is.
    "timestamp with time zone": "make_timestamp(epoch_us({}))",
    "null": "{}::DOUBLE",
}
_UNREADABLE = {"list", "array", "struct", "map", "union", "blob", "interval"}


class Parquet(Source):
    def __init__(
        self, content: BinaryIO, path: Path | None, label: str, connection: "DuckDBPyConnection", folder: Path
    ) -> None:
        """`path` is where `content` lies as it is, if anywhere."""
        self.label, self._connection = label, connection
        # DuckDB would take such a name for a pattern.
        if path is None or set(str(path := path.resolve())) & set("*?[") or not str(path).isprintable():
            path = folder / "input.parquet"
            with path.open("wb") as copy:
                shutil.copyfileobj(content, copy)
        self._scan = f"read_parquet({literal(path)}, hive_partitioning = false)"
        relation = connection.sql(f"FROM {self._scan}")
        self.names, self._types = self._stored_names(path), relation.types
        ((self._row_count,),) = relation.aggregate("count(*)").fetchall()

    def _stored_names(self, path: Path) -> list[str]:
        """DuckDB renames a column whose name differs from another's only in case."""
        query = f"SELECT name, coalesce(num_children, 0) FROM parquet_schema({literal(path)}) OFFSET 1"
        names, nested = [], 0
        for name, children in self._connection.execute(query).fetchall():
            if nested:
                nested -= 1
            else:
                names.append(name)
            nested += children
        return names

    def stored_type(self, position: int) -> str:
        stored = self._types[position]
        return "VARCHAR" if stored.id == "null" else str(stored)

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        selected = [f"{self._expression(position)} AS c{position}" for position in set(positions)]
        selected += [f"#{position + 1}::VARCHAR AS t{position}" for position in set(copied)]
        size = rows_per_batch(len(selected))
        for start in range(0, max(1, self._row_count), size):
            query = f"SELECT {', '.join(selected) or 1} FROM {self._scan} LIMIT {size} OFFSET {start}"
            places = range(start + 1, min(start + size, self._row_count) + 1)
            yield self._batch(places, self._connection.execute(query).fetchnumpy())
            progress.report("reading", (places.stop - 1) / max(1, self._row_count))

    def _expression(self, position: int) -> str:
        stored = self._types[position].id
        form = "{}" if stored in _AS_THEY_ARE else _CONVERSIONS.get(stored, "{}::VARCHAR")
        return form.format(f"#{position + 1}")

    def _batch(self, places: range, arrays: dict[str, NDArray[Any] | Any]) -> Batch:
        def column(position: int) -> Column:
            if (stored := self._types[position].id) in _UNREADABLE:
                raise Unreadable(f"values of type {stored}")
            return from_array(arrays[f"c{position}"])

        return Batch(
            places, column, lambda position: Copied(arrays[f"t{position}"].tolist(), np.arange(len(places)))
        )
