"""Probes as a column of some type holds them. SQL that is fitted to a table takes no other types."""

import math
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

import numpy as np

from c50compile.data.conventions import TRUTHS
from c50compile.engines.tables import NUMERAL
from c50compile.ir.floats import FLOAT32_MAX
from c50compile.ir.schema import Input, Kind, is_missing
from c50compile.support.limits import MAX_INTEGER
from c50compile.targets.base import Narrowing
from c50compile.targets.sql.column_types import ColumnType

_MOST_EXACT_IN_FLOAT32 = 2**24


class StoredAs(NamedTuple):
    type: str  # Of a `TableColumn`.
    narrowing: Narrowing | None = None  # To the nearest value that the column can hold, if there is one.
    to_cell: Callable[[Any], Any] | None = None  # From such a value.

    def cell(self, value: Any) -> Any:
        """A missing value stays NaN, or the empty string, only where the column can hold that."""
        if is_missing(value):
            own = {"double": float, "single": float, "text": str}.get(self.type)
            return value if type(value) is own and self.to_cell is None else None
        return value if self.to_cell is None else self.to_cell(value)


def storage_of(input: Input, type: ColumnType = ColumnType.ANY) -> StoredAs:
    if type is ColumnType.ANY:
        return StoredAs(_own_type(input))
    if type in (ColumnType.TEXT, ColumnType.LABEL, ColumnType.PADDED):
        if input.is_text:
            return StoredAs("text", _unpadded if type is ColumnType.PADDED else None)
        return StoredAs("text", _finite if input.kind.is_floating else None, str)
    if input.is_text:
        return _of_levels(input, type)
    if input.kind in (Kind.DATE, Kind.TIMESTAMP):
        return _of_times(input, type)
    return _of_numbers(input, type)


def _own_type(input: Input) -> str:
    if input.kind.has_levels:
        return "text" if input.is_text else "whole"
    return "double" if input.kind.is_floating else "whole" if input.kind is Kind.INTEGER else str(input.kind)


def _of_numbers(input: Input, type: ColumnType) -> StoredAs:
    own = float if input.kind.is_floating else bool if input.kind is Kind.BOOLEAN else int
    match type:
        case ColumnType.BOOLEAN:
            return StoredAs("boolean", lambda value: own(value > 0.5), bool)
        case ColumnType.INTEGER:
            return StoredAs("whole", lambda value: own(_whole(value)), int)
        case ColumnType.FLOAT if own is float:
            return StoredAs("single", lambda value: float(np.float32(_clipped(FLOAT32_MAX, value))))
        case ColumnType.FLOAT:
            return StoredAs("single", lambda value: own(_clipped(_MOST_EXACT_IN_FLOAT32, value)), float)
        case ColumnType.DOUBLE if own is float:
            return StoredAs("double")
    return StoredAs("double", _finite if own is float else None, float)


def _of_levels(input: Input, type: ColumnType) -> StoredAs:
    """Of the levels that are one number, such as 01 and 1, the library takes the first."""
    levels = [str(level) for level in input.levels]
    cells: dict[str, Any] = {level: float(level) for level in levels if NUMERAL.fullmatch(level)}
    kind = "double"
    if type is ColumnType.BOOLEAN:
        kind, cells = (
            "boolean",
            {word: bool(TRUTHS[word.lower()]) for word in levels if word.lower() in TRUTHS},
        )
    elif type is ColumnType.INTEGER:
        kind, cells = "whole", {level: int(n) for level, n in cells.items() if _whole(n) == n}
    elif type is ColumnType.FLOAT:
        kind, cells = "single", {level: n for level, n in cells.items() if np.float32(n).item() == n}
    first = {cell: level for level, cell in reversed(cells.items())}
    if type is ColumnType.BOOLEAN:
        return StoredAs(kind, lambda level: first.get(cells.get(level)), cells.get)
    unseen = next(number for number in range(len(first) + 1) if number not in first)
    return StoredAs(
        kind,
        lambda level: first.get(cells.get(level), input.unseen_level),
        lambda level: cells.get(level, unseen if kind == "whole" else float(unseen)),
    )


def _of_times(input: Input, type: ColumnType) -> StoredAs:
    def moment(value: date) -> datetime:
        """A day's last second is the likeliest to be taken for another day."""
        return value if isinstance(value, datetime) else datetime.combine(value, time(23, 59, 59))

    if type is ColumnType.ZONED:
        return StoredAs("zoned", None, lambda value: moment(value).replace(tzinfo=UTC))
    if type is ColumnType.TIMESTAMP:
        return StoredAs("timestamp", None, moment)
    if input.kind is Kind.DATE:
        return StoredAs("date")
    return StoredAs("date", lambda value: datetime.combine(value.date(), time()), datetime.date)


def _clipped(largest: float, value: float) -> float:
    return min(max(value, -largest), largest)


def _finite(value: float) -> Any:
    return _clipped(sys.float_info.max, value)


def _whole(value: float) -> int:
    """Upward, so that the probe just above a cut stays above it."""
    return math.ceil(_clipped(MAX_INTEGER, value))


def _unpadded(text: Any) -> Any:
    return text.rstrip(" ") or None
