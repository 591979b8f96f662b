"""Matching the values in a column with the levels of a category."""

import math
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np

from c50compile.data.columns import Spelled
from c50compile.data.conventions import TRUTHS, is_missing_word
from c50compile.data.parsing.numerals import plain_numeral
from c50compile.data.spelling import Unreadable
from c50compile.data.table import Floats
from c50compile.ir.schema import Input, Level
from c50compile.support.phrasing import listed, shown


def level_codes(levels: Sequence[Level | None], input: Input) -> Floats:
    code_of, unseen = input.positions.get, len(input.levels)
    return np.array([math.nan if level is None else code_of(level, unseen) for level in levels], np.float64)


def text_levels(column: Spelled, input: Input, *, is_sheet: bool) -> list[Level | None]:
    """What each spelling stands for: one of the input's levels, an unseen one, or None if it is missing."""
    known, texts, is_text = input.positions, column.texts, column.stored is None
    levels: list[Level | None] = [
        text if text in known else (text.strip() if is_sheet else text) or None for text in texts
    ]
    if (is_text and not is_sheet) or not known or known.keys() >= {*levels} - {None}:
        return levels
    likeness = _as_typed if is_text else _as_stored
    alike = {likeness(str(level)): level for level in reversed(input.levels)}
    if not is_text and {*texts} <= {"true", "false", ""} and not alike.keys() & {"true", "false"}:
        alike = _levels_of_booleans(input)
    return [v if v is None or v in known else alike.get(likeness(str(v)), v) for v in levels]


def _levels_of_booleans(input: Input) -> dict[object, Level]:
    """Libraries turn yes and no into booleans. No boolean is scored as an unseen category."""
    yes, no = ([v for v in input.levels if TRUTHS.get(str(v).lower()) == truth] for truth in (1, 0))
    if len(yes) != 1 or len(no) != 1:
        levels = listed([shown(str(level)) for level in input.levels])
        raise Unreadable(f"booleans, but the model knows it by {levels}")
    return {"true": yes[0], "false": no[0]}


def _as_typed(text: str) -> str:
    """A cell loses the spaces round it, and macOS may save an accent as a character of its own."""
    return unicodedata.normalize("NFC", text.strip())


def _as_stored(text: str) -> object:
    """A library that read "007" or "TRUE" from a file has kept the value and lost the spelling."""
    if text.lower() in ("true", "false"):
        return text.lower()
    numeral = None if is_missing_word(text) else plain_numeral(text, ".")
    if numeral is None:
        return text
    exact = Decimal(numeral)
    return exact if exact == exact.to_integral_value() else float(exact)  # Long codes must stay apart.
