"""Data whose values are codes already, or nearly: a matrix of floats, or a few clean rows.

Anything that needs judging, or a message, is declined here and goes the general way.
"""

import math
from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

import numpy as np

from c50compile.data.sources.frames import is_pandas
from c50compile.data.table import Floats
from c50compile.ir.schema import Input, Kind

_NUMBERS = frozenset({float, int, np.float64, np.float32, np.int64, np.int32})
_MOMENTS = {Kind.DATE: date, Kind.TIMESTAMP: datetime}
_FEW_ROWS = 32
_FEW_CELLS = 2**16  # A matrix of another dtype is converted if it is this small.


class Shortcuts:
    def __init__(self, inputs: tuple[Input, ...], tested: Sequence[int]) -> None:
        self._width = len(inputs)
        self._names = frozenset(inputs[at].name for at in tested)
        self._tested = [(at, inputs[at].name, inputs[at].kind.is_floating, inputs[at]) for at in tested]
        self._is_numeric = all(inputs[at].kind.is_floating for at in tested)

    def matrix(self, data: Any) -> Floats | None:
        if type(data) is np.ndarray:
            if self._is_numeric and data.ndim == 2 and data.shape[1] == self._width:
                if data.dtype == np.float64:
                    return data
                if data.dtype.kind in "fiu" and data.size <= _FEW_CELLS:
                    return data.astype(np.float64)
            return None
        rows = [data] if type(data) is dict else _few_rows(data)
        if not rows or not self._tested:
            return None
        codes = list(map(self._codes, rows))
        try:
            return None if None in codes else np.array(codes, np.float64)
        except OverflowError:
            return None

    def _codes(self, row: dict[str, Any]) -> list[float] | None:
        if not row.keys() >= self._names:
            return None
        codes = [0.0] * self._width
        for at, name, is_floating, input in self._tested:
            value = row[name]
            if is_floating and type(value) in _NUMBERS:
                codes[at] = value
            elif (code := _plain_code(input, value)) is not None:
                codes[at] = code
            else:
                return None
        return codes


def _few_rows(data: Any) -> list[dict[str, Any]] | None:
    """Where going by rows costs less than going by columns."""
    if type(data) is list:
        return data if len(data) <= _FEW_ROWS and all(type(row) is dict for row in data) else None
    if is_pandas(data, "Series"):
        names, values = data.index, data.to_numpy()[np.newaxis]
    elif is_pandas(data, "DataFrame") and _is_tiny(*data.shape):
        names, values = data.columns, data.to_numpy()
    elif type(data).__module__.startswith("polars.dataframe") and _is_tiny(*data.shape):
        return data.rows(named=True)  # type: ignore[no-any-return]
    else:
        return None
    if not names.is_unique or values.dtype.kind not in "fiuO":
        return None
    keys = names.tolist()
    return [dict(zip(keys, row, strict=True)) for row in values.tolist()]


def _is_tiny(rows: int, columns: int) -> bool:
    return rows <= _FEW_ROWS and (rows - 1) * columns <= _FEW_ROWS**2


def _plain_code(input: Input, value: Any) -> float | None:
    form = type(value)
    if form is str:
        return input.positions.get(value)
    if value is None or (form is float and value != value):
        return math.nan
    if form is bool:
        return float(value) if input.kind is Kind.BOOLEAN else None
    if form is int:
        return (
            float(value) if input.kind is Kind.INTEGER and abs(value) < 2**53 else input.positions.get(value)
        )
    if form is _MOMENTS.get(input.kind) and getattr(value, "tzinfo", None) is None:
        return input.encode(value)
    return None
