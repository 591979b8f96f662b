"""From what a source hands over to a column. No digit of a whole number is lost on the way."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.columns import Column, Measured, Positions, Spelled
from c50compile.data.parsing.numbers import fit_doubles
from c50compile.data.spelling import Unreadable, text_of
from c50compile.ir.schema import Kind

_FIRST_DAY, _LAST_DAY = np.datetime64("0001-01-01"), np.datetime64("9999-12-31")
_NOT_A_TIME = np.int64(np.iinfo(np.int64).min)
_INTEGERS, _FLOATS = (int, np.int64, np.int32), (float, np.float64, np.float32)
NESTED = "lists or other nested values"


def column_of(values: Any) -> Column:
    """`values` is an Arrow or NumPy array, a list, or a column already."""
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _from_arrow(arrow.whole(values))
    return values if isinstance(values, Measured | Spelled) else _from_list(values)


def arrow_of(values: Any) -> pa.Array:
    """A column to be copied to the output: as it is if it is Arrow's, and otherwise as text."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return arrow.whole(values)
    column = column_of(values).spelled()
    is_empty = np.array([not text for text in column.texts], bool)
    return column.array.take(arrow.from_numpy(column.positions(), column.spread(is_empty)))


def from_distinct(values: Sequence[Any], rows: Positions) -> Spelled:
    """`rows` are positions in `values`, with -1 for a missing value."""
    is_text = set(map(type, values)) <= {str}
    texts, rows = ["", *(values if is_text else map(text_of, values))], np.add(rows, 1, dtype=np.int32)
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise Unreadable("texts that are not valid Unicode") from None
    if is_text:
        return Spelled(texts, rows)
    pairs = zip([None, *values], texts, strict=True)
    stored = np.array([bool(text) and not isinstance(value, str | bytes) for value, text in pairs])
    return Spelled(texts, rows, stored if stored.any() else None)


def categorical(levels: Sequence[Any], rows: Positions, *, is_ordered: bool = False) -> Spelled:
    """A column that its source declares to be a category. `rows` are as for `from_distinct`."""
    declared = Kind.ORDERED if is_ordered else Kind.CATEGORY
    return replace(from_distinct(levels, rows), declared=declared).without_unused()


def _from_list(values: Sequence[Any]) -> Column:
    types = set(map(type, values))
    if types in ({int}, {bool}) and (array := np.array(values)).dtype.kind in "ib":
        return _from_numpy(array)
    if types - {type(None)} and types <= {*_INTEGERS, *_FLOATS, type(None)}:
        with suppress(OverflowError):
            numbers = np.array(values, np.float64)
            if types.isdisjoint(_INTEGERS) or fit_doubles(numbers):
                return Measured(Kind.NUMBER, numbers)
    return _from_objects(values, has_booleans=bool(types & {bool, np.bool_}))


def _from_objects(values: Iterable[Any], *, has_booleans: bool) -> Spelled:
    """As a key, True is 1. So among booleans, each value is paired with its type."""
    numbers: dict[Any, int] = defaultdict(count().__next__)
    keys = ((value, type(value)) for value in values) if has_booleans else values
    try:
        rows = np.fromiter(map(numbers.__getitem__, keys), np.intp)
    except TypeError:
        raise Unreadable(NESTED) from None
    return from_distinct([key[0] for key in numbers] if has_booleans else list(numbers), rows)


def _from_numpy(array: NDArray[Any]) -> Column:
    if array.ndim != 1:
        raise Unreadable(NESTED)
    if isinstance(array, np.ma.MaskedArray):
        if array.dtype.kind in "fiub":
            return _from_arrow(arrow.from_numpy(array.data, np.ma.getmaskarray(array)))
        array = array.filled(np.datetime64("NaT")) if array.dtype.kind == "M" else array
    match array.dtype.kind:
        case "f" | "i" | "u":
            return Measured(Kind.NUMBER, array, array.dtype.name if array.itemsize < 8 else None)
        case "b":
            return Measured(Kind.BOOLEAN, array)
        case "M":
            days = array.astype("datetime64[D]")
            if ((days < _FIRST_DAY) | (days > _LAST_DAY)).any():
                raise Unreadable("dates outside the years 1 to 9999")
            microseconds = array.astype("datetime64[us]").view(np.int64)
            return Measured(Kind.TIMESTAMP, np.where(np.isnat(array), np.nan, microseconds))
        case "m":
            raise Unreadable("durations")
    return _from_list(array.tolist())


def _from_arrow(array: pa.Array) -> Column:
    stored, types = array.type, pa.types
    if types.is_string(stored) or types.is_large_string(stored):
        return Spelled(array, None)
    if types.is_integer(stored) or types.is_floating(stored) or types.is_boolean(stored):
        return _from_arrow_numbers(array)
    if types.is_dictionary(stored):
        rows = arrow.to_numpy(array.indices.cast(pa.int64()), -1)
        return categorical(array.dictionary.to_pylist(), rows, is_ordered=stored.ordered)
    if types.is_timestamp(stored) or types.is_date(stored):  # Arrow holds a moment with a zone in UTC.
        unit = stored.unit if types.is_timestamp(stored) else "D" if types.is_date32(stored) else "ms"
        ticks = array.view(pa.int32() if unit == "D" else pa.int64()).cast(pa.int64())
        return _from_numpy(arrow.to_numpy(ticks, _NOT_A_TIME).view(f"datetime64[{unit}]"))
    if types.is_decimal(stored):  # By way of text it is rounded as the same number in a CSV file is.
        texts, rows = arrow.numbered(array.cast(pa.string()))
        return Spelled(texts, rows, stored=np.ones(len(texts), bool))
    if types.is_string_view(stored):
        return Spelled(array.cast(pa.large_string()), None)
    if types.is_nested(stored):
        raise Unreadable(NESTED)
    if types.is_duration(stored) or types.is_interval(stored):
        raise Unreadable("durations")
    return _from_list(array.to_pylist())


def _from_arrow_numbers(array: pa.Array) -> Column:
    values = arrow.to_numpy(array, False)
    column = _from_numpy(values)
    if not array.null_count:
        return column
    if values.dtype.kind in "iu" and not fit_doubles(values):
        distinct, rows = arrow.numbered(array)
        return from_distinct(distinct.to_pylist(), rows)
    assert isinstance(column, Measured)
    return Measured(column.kind, arrow.to_numpy(array, np.nan), column.dtype)
