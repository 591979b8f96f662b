"""How single values are spelled in a table."""

from collections.abc import Iterable
from datetime import date, timedelta
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.conventions import FORMULA, HARMLESS, NEEDS_QUOTES
from c50compile.data.table import is_null
from c50compile.ir.schema import Level, level_text
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_INTEGER


class Unreadable(Exception):
    """A column holds something that no input can be. The argument says what."""


def number_text(number: float) -> str:
    return repr(number).removesuffix(".0") if number == number else ""


def text_of(value: Any) -> str:
    """A value as it would stand in a CSV file."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, float):
        return number_text(float(value))
    if isinstance(value, list | dict | tuple | set | np.ndarray | timedelta | np.timedelta64 | complex):
        raise Unreadable(f"values of type {type(value).__name__}")
    if is_null(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return level_text(bool(value))
    if isinstance(value, Integral):
        return str(value)
    if isinstance(value, Real):
        return text_of(float(value))
    if isinstance(value, date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise Unreadable("bytes that are not UTF-8 text") from None
    return str(value)


def plain_labels(labels: NDArray[Any]) -> tuple[Level, ...]:
    """An array of distinct class labels, as a model holds them: all booleans, all integers or all text."""
    values = [label.item() if isinstance(label, np.generic) else label for label in labels.tolist()]
    if all(isinstance(value, bool) for value in values):
        return tuple(values)
    if all(
        isinstance(value, int | float) and value % 1 == 0 and abs(value) <= MAX_INTEGER for value in values
    ):
        return tuple(map(int, values))
    texts = tuple(map(text_of, values))
    if "" in texts:
        raise C50Error("a class label is empty or missing; leave those rows out, or give the class a name")
    return texts


def spreadsheet_safe(text: str) -> str:
    """An apostrophe keeps a spreadsheet from running text as a formula. Numbers and bare signs need none."""
    return "'" + text if FORMULA.match(text) and not HARMLESS.fullmatch(text) else text


def csv_cell(text: str) -> str:
    text = spreadsheet_safe(text)
    return '"' + text.replace('"', '""') + '"' if text and NEEDS_QUOTES.search(text) else text


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """A small table, its header first, as CSV that is safe to open in a spreadsheet."""
    return "".join(
        ",".join("" if cell is None else csv_cell(str(cell)) for cell in row) + "\n" for row in rows
    )
