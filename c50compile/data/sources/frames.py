"""Data in memory. No frame library is imported unless the caller has one of its frames."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from c50compile.data.columns import Spelled
from c50compile.data.conversion import NESTED, categorical, from_distinct
from c50compile.data.sources.base import RowBatch, RowSource
from c50compile.data.spelling import Unreadable
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

_LOOKUP_COST = 3  # pandas hands over so many columns in turn in the time that it looks up one.


class Frame(RowSource):
    label = "the data"

    def __init__(self, names: Iterable[Any], row_count: int, values: Callable[[int], Any]) -> None:
        """`values` gives the column at a position, as any array, series or list."""
        self.names = list(map(str, names))
        self.row_count, self.values = row_count, values

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        yield RowBatch(range(1, self.row_count + 1), lambda position: _plain(self.values(position)))


class _PandasFrame(Frame):
    def __init__(self, data: Any) -> None:
        keys = data.columns.tolist()
        super().__init__(keys, len(data), lambda position: data.iloc[:, position])
        self._data, self.unnamed = data, keys == list(range(len(keys)))

    def batches(self, positions: Sequence[int]) -> Iterator[RowBatch]:
        if _LOOKUP_COST * len(positions) > len(self.names):
            self.values = [series for _, series in self._data.items()].__getitem__
        return super().batches(positions)


def is_pandas(data: Any, class_name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, getattr(pandas, class_name))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def frame_of(data: Any) -> Frame:
    if isinstance(data, Frame):
        return data
    if is_pandas(data, "DataFrame"):
        return _PandasFrame(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return Frame(data.column_names, data.num_rows, data.column)
    if isinstance(data, Mapping) or is_pandas(data, "Series"):
        return _of_mapping(dict(data))
    if isinstance(data, list | tuple) and data and all(isinstance(row, Mapping) for row in data):
        keys = list({key: None for row in data for key in row})
        return Frame(keys, len(data), lambda position: [row.get(keys[position]) for row in data])
    if isinstance(data, list | tuple):
        return _of_array(np.array(data, dtype=object))
    if isinstance(data, np.ndarray):
        return _of_array(np.asarray(data) if isinstance(data, np.matrix) else data)
    return _of_other_frame(data)


def _of_mapping(data: dict[Any, Any]) -> Frame:
    columns = list(data.values())
    if all(map(_is_scalar, columns)):
        return Frame(data, 1, lambda position: [columns[position]])
    lengths = {str(key): None if _is_scalar(column) else len(column) for key, column in data.items()}
    first, row_count = next((name, length) for name, length in lengths.items() if length is not None)
    for name, length in lengths.items():
        if length != row_count:
            has = "is a single value" if length is None else f"has {length:,}"
            raise C50Error(f"the column {shown(first)} has {row_count:,} values, but {shown(name)} {has}")
    return Frame(data, row_count, columns.__getitem__)


def _of_array(array: Any) -> Frame:
    if fields := array.dtype.names:
        return Frame(fields, array.size, lambda position: array[fields[position]].reshape(-1))
    if array.ndim == 1 and all(map(_is_scalar, array[:1])):
        array = array[np.newaxis]
    if array.ndim != 2:
        raise C50Error("an array or list must hold rows of equal length, with one value for each column")
    frame = Frame((f"x{n}" for n in range(array.shape[1])), len(array), lambda position: array[:, position])
    frame.unnamed = True
    return frame


def _of_other_frame(data: Any) -> Frame:
    import narwhals

    frame = narwhals.from_native(data, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, narwhals.DataFrame) and hasattr(data, "__arrow_c_stream__"):
        frame = narwhals.from_arrow(data, backend="pyarrow")
    if not isinstance(frame, narwhals.DataFrame):
        raise C50Error(
            f"cannot read rows from {type(data).__name__}; give a file's name, a pandas, Polars or Arrow "
            "frame, a NumPy array, or a dict of columns"
        )
    names = frame.columns
    return Frame(names, len(frame), lambda position: frame.get_column(names[position]))


def _plain(values: Any) -> Any:
    """A column of any library, in one of the forms that `column_of` takes."""
    if is_pandas(values, "Series") or is_pandas(values, "Index"):
        dtype = values.dtype
        return (
            values.to_numpy()
            if isinstance(dtype, np.dtype) and dtype.kind != "O"
            else _of_pandas_array(values.array)
        )
    if isinstance(values, np.ndarray | list | pa.Array | pa.ChunkedArray | Spelled):
        return values
    if is_pandas(values, "Categorical"):
        return _of_pandas_array(values)
    return list(values) if isinstance(values, tuple | range) else _of_other_series(values)


def _of_pandas_array(array: Any) -> Any:
    dtype = array.dtype
    if is_pandas(dtype, "CategoricalDtype"):
        return categorical(dtype.categories.tolist(), array.codes, is_ordered=dtype.ordered)
    if dtype.kind == "M":
        return pa.array(array)
    if dtype.kind in "iufb" or getattr(dtype, "storage", None) == "pyarrow":
        return array.__arrow_array__() if hasattr(array, "__arrow_array__") else np.asarray(array)
    try:
        rows, distinct = array.factorize()
    except TypeError:
        raise Unreadable(NESTED) from None
    values = distinct.tolist()
    if dtype.kind == "O" and any(not isinstance(value, str) and value in (0, 1) for value in values):
        return array.tolist()  # pandas takes True and 1 for one value.
    return from_distinct(values, rows)


def _of_other_series(values: Any) -> Any:
    import narwhals

    series = narwhals.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, narwhals.Series):
        return list(values)
    if series.dtype in (narwhals.Object, narwhals.Int128, narwhals.UInt128):  # Arrow has no such types.
        return series.to_list()
    return series.to_arrow()
