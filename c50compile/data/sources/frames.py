"""Data in memory. No frame library is imported unless the caller has one of its frames."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from c50compile.data.columns import (
    Column,
    Spelled,
    from_array,
    from_distinct,
    from_list,
    from_objects,
)
from c50compile.data.sources.base import Batch, Source
from c50compile.data.spelling import Unreadable
from c50compile.data.texts import Texts
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import shown


class Frame(Source):
    label = "the data"

    def __init__(self, names: Iterable[Any], row_count: int, values: Callable[[int], Any]) -> None:
        """`values` gives the column at a position, as any array, series or list."""
        self.names = list(map(str, names))
        self.row_count, self.values = row_count, values

    def batches(self, positions: Sequence[int], copied: Sequence[int] = ()) -> Iterator[Batch]:
        yield Batch(range(1, self.row_count + 1), lambda position: column_of(self.values(position)))


def is_pandas(data: Any, class_name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, getattr(pandas, class_name))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def frame_of(data: Any) -> Frame:
    if isinstance(data, Frame):
        return data
    if is_pandas(data, "DataFrame"):
        return _of_pandas(data)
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


def _of_pandas(data: Any) -> Frame:
    keys = data.columns.tolist()
    if data.columns.is_unique:
        frame = Frame(keys, len(data), lambda position: data[keys[position]])
    else:
        frame = Frame(keys, len(data), lambda position: data.iloc[:, position])
    frame.unnamed = keys == list(range(len(keys)))
    return frame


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
    if (
        not isinstance(frame, narwhals.DataFrame)
        and hasattr(data, "__arrow_c_stream__")
        and "pyarrow" in sys.modules
    ):
        frame = narwhals.from_arrow(data, backend="pyarrow")
    if not isinstance(frame, narwhals.DataFrame):
        raise C50Error(
            f"cannot read rows from {type(data).__name__}; give a file's name, a pandas, Polars or Arrow "
            "frame, a NumPy array, or a dict of columns"
        )
    names = frame.columns
    return Frame(names, len(frame), lambda position: frame.get_column(names[position]))


def column_of(values: Any) -> Column:
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            raise Unreadable("lists or other nested values")
        return from_array(values)
    if is_pandas(values, "Series"):
        return _from_pandas(values)
    if isinstance(values, list | tuple | range):
        return from_list(values)
    if is_pandas(values, "Categorical") or is_pandas(values, "Index"):
        return _from_pandas(sys.modules["pandas"].Series(values))
    return _from_series(values)


def _from_pandas(series: Any) -> Column:
    """The common types are taken directly, since on a wide frame the cost of each call counts."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return from_array(series.to_numpy())
    array, name = series.array, dtype.name
    if name == "category":
        kind = Kind.ORDERED if dtype.ordered else Kind.CATEGORY
        return from_distinct(dtype.categories.tolist(), array.codes, kind).without_unused()
    if name in ("str", "string") and dtype.storage == "pyarrow":
        return _from_arrow_words(array.__arrow_array__())
    if name in ("object", "str", "string"):
        try:
            rows, distinct = array.factorize()
        except TypeError:
            raise Unreadable("lists or other nested values") from None
        return from_distinct(distinct.tolist(), rows)
    return _from_series(series)


def _from_series(values: Any) -> Column:
    import narwhals

    series = narwhals.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, narwhals.Series):
        return from_objects(values.to_pylist() if hasattr(values, "to_pylist") else values)
    dtype = series.dtype
    if dtype in (narwhals.String, narwhals.Categorical, narwhals.Enum):
        if series.implementation.is_polars():
            return _from_polars_words(series.to_native())
        return _from_arrow_words(series.to_arrow())
    if dtype == narwhals.Boolean:
        return from_array(np.ma.array(series.fill_null(False).to_numpy().astype(bool), mask=series.is_null()))
    if isinstance(dtype, narwhals.Datetime) and dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if dtype.is_integer() and series.null_count():
        known = series.drop_nulls()
        if known.is_empty() or max(known.max(), -known.min()) < MAX_INTEGER:
            return from_array(series.cast(narwhals.Float64).to_numpy())
    elif dtype.is_integer() or dtype.is_float() or dtype in (narwhals.Date, narwhals.Datetime):
        return from_array(series.to_numpy())
    return from_objects(series.to_list())


def _from_polars_words(series: Any) -> Column:
    polars = sys.modules["polars"]
    if series.dtype == polars.Enum:
        kind: Kind | None = Kind.ORDERED
    else:
        kind = Kind.CATEGORY if series.dtype == polars.Categorical else None
        series = series.cast(polars.Enum(series.unique().drop_nulls().cast(polars.String)))
    rows = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
    return from_distinct(series.dtype.categories.to_list(), rows, kind)


def _from_arrow_words(array: Any) -> Column:
    if hasattr(array, "chunks"):
        array = array.chunk(0) if array.num_chunks == 1 else _one_chunk(array)
    ordered = getattr(array.type, "ordered", None)  # Only a dictionary's type has it.
    if ordered is None:
        return Spelled.of(_arrow_texts(array))
    rows = array.indices.cast("int64").fill_null(-1).to_numpy()
    kind = Kind.ORDERED if ordered else Kind.CATEGORY
    return from_distinct(array.dictionary.to_pylist(), rows, kind).without_unused()


def _one_chunk(array: Any) -> Any:
    """Together, chunks of text may be too much for offsets of 32 bits."""
    return (array if hasattr(array.type, "ordered") else array.cast("large_string")).combine_chunks()


def _arrow_texts(array: Any) -> Texts:
    """Arrow lays text out as `Texts` does, so as a rule nothing is copied."""
    if array.type != sys.modules["pyarrow"].large_string():
        array = array.cast("large_string")
    _, offset_bytes, text_bytes = (array := array.fill_null("") if array.null_count else array).buffers()
    if not len(array):
        return Texts.of([])
    offsets = np.frombuffer(offset_bytes, np.int64, len(array) + 1, 8 * array.offset)
    return Texts(np.frombuffer(text_bytes or bytearray(), np.uint8), offsets[:-1], offsets[1:])
