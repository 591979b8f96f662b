"""Data whose values are codes already, or nearly: a matrix of floats, or one clean row.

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

_NUMBERS = frozenset({float, int, bool, np.float64, np.float32, np.int64, np.int32})
_MOMENTS = {Kind.DATE: date, Kind.TIMESTAMP: datetime}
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
        if type(data) is dict:
            return self._row(data)
        if is_pandas(data, "DataFrame"):
            if len(data) == 1 and data.columns.is_unique:
                values = data.to_numpy()
                if values.dtype.kind in "fiuO":
                    return self._row(dict(zip(data.columns.tolist(), values[0].tolist(), strict=True)))
        elif type(data).__module__.startswith("polars.dataframe") and len(data) == 1:
            return self._row(data.row(0, named=True))
        return None

    def _row(self, row: dict[str, Any]) -> Floats | None:
        if not self._tested or not row.keys() >= self._names:
            return None
        codes: list[Any] = [0.0] * self._width
        for at, name, is_floating, input in self._tested:
            value = row[name]
            if is_floating and type(value) in _NUMBERS:
                codes[at] = value
            elif (code := _plain_code(input, value)) is not None:
                codes[at] = code
            else:
                return None
        try:
            return np.array([codes], np.float64)
        except OverflowError:
            return None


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
