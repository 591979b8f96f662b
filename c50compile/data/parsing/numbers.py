"""Numbers as people write them."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.conventions import EITHER_WAY, is_missing_word
from c50compile.data.parsing.ambiguity import Evidence, Parsed
from c50compile.data.parsing.numerals import plain_numeral
from c50compile.data.parsing.shapes import Flags, Shapes
from c50compile.data.table import Floats
from c50compile.support.limits import MAX_INTEGER

MARKS = (".", ",")
HEAD = 8  # Most questions about a column are settled by its first texts.

_PLAIN = {mark: re.compile(rf"-?[0-9]+(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?") for mark in MARKS}
_PROVES_POINT = re.compile(rf"(?!{EITHER_WAY}$).*\..*")
_ADORNMENTS = ".,+-−()%$€£¥₹ '’\u00a0\u202f"
_ZERO, _POINT = b"0."


def number_in(text: str, mark: str) -> float | None:
    """The number that a trimmed text spells with this decimal mark; NaN if it is missing, and else None."""
    numeral = plain_numeral(text, mark)
    return None if numeral is None else float(numeral)


def looks_like_number(text: str) -> bool:
    """Whether it is one under either decimal mark, or would be but for a sign at its end."""
    bare = text.removesuffix("-").rstrip()
    return not is_missing_word(bare) and any(number_in(bare, mark) is not None for mark in MARKS)


def are_plain(texts: Iterable[str]) -> bool:
    """Whether all but the empty ones are numbers as programs write them."""
    return all(map(_PLAIN["."].fullmatch, filter(None, texts)))


class Numerals:
    """`number_in` for a whole array of texts."""

    def __init__(self, texts: pa.Array, stored: Flags | None = None) -> None:
        """The `stored` ones spell numbers that were not text in the source, so their mark is the point."""
        self._texts, self._stored = texts, stored
        self._head = arrow.words(texts[:HEAD])
        self.plain: Floats | None = None  # The numbers, if all are written as programs write them.
        if are_plain(self._head):
            with suppress(pa.ArrowInvalid):
                self.plain = _doubles(texts)

    @cached_property
    def shapes(self) -> Shapes:
        return Shapes(self._texts)

    def evidence(self) -> Evidence:
        """Of the decimal mark."""
        if self.plain is not None and _POINT not in arrow.utf8(self._texts)[0]:
            return Evidence()
        with_point, with_comma = (self._examples(mark) for mark in MARKS)
        if self._stored is not None:
            with_point[self._stored] = with_comma[self._stored] = np.nan
        return Evidence.of(MARKS, with_point, with_comma)

    def quick_evidence(self) -> Evidence:
        """The same for less work, where doubtful texts do not matter once the point is proven."""
        if self.plain is not None and self._stored is None:
            for at, text in enumerate(self._head):
                if _PROVES_POINT.fullmatch(text):
                    return Evidence(".", at)
        return self.evidence()

    def _examples(self, mark: str) -> Floats:
        return self.shapes.each(lambda shape: number_in(shape, mark), float)

    def parsed(self, mark: str) -> Parsed:
        """The codes may be shared, so they are not to be changed."""
        if self.plain is not None and mark == ".":
            return Parsed(self.plain, np.zeros(len(self.plain), bool))
        parsed = self._parsed_by_shape(mark)
        if mark == "." or self._stored is None:
            return parsed
        pairs = zip(self.parsed("."), parsed, strict=True)
        return Parsed(*(np.where(self._stored, *pair) for pair in pairs))

    def _parsed_by_shape(self, mark: str) -> Parsed:
        shapes, numbers = self.shapes, self._examples(mark)
        strays, is_number = shapes.each(lambda shape: number_in(shape, mark) is None), ~np.isnan(numbers)
        is_plain = is_number & shapes.each(_PLAIN[mark].fullmatch)
        is_adorned = is_number & ~is_plain & shapes.each(lambda shape: not shape.strip("01" + _ADORNMENTS))
        is_percentage = shapes.each(lambda shape: "%" in shape)

        def picked(flags: Flags) -> pa.Array:
            return shapes.texts.filter(arrow.from_numpy(flags))

        numbers[is_plain] = _doubles(_with_point(picked(is_plain), mark))
        adornments = set(_ADORNMENTS).intersection("".join(shapes.distinct)) - {mark}
        for chosen, exponent in ((is_adorned & ~is_percentage, "e0"), (is_adorned & is_percentage, "e-2")):
            if chosen.any():
                digits = picked(chosen)
                for adornment in adornments:
                    digits = pc.replace_substring(digits, adornment, "")
                digits = pc.binary_replace_slice(_with_point(digits, mark), 2**31, 2**31, exponent)
                numbers[chosen] = np.copysign(_doubles(digits), numbers[chosen])  # The shape gives the sign.
        if (is_rare := is_number & ~is_plain & ~is_adorned).any():
            numbers[is_rare] = [number_in(text, mark) for text in arrow.words(picked(is_rare))]
        return Parsed(numbers, strays)

    def are_codes(self) -> bool:
        """Whether some are digits that a double would not keep: led by a zero, or too many."""
        if self.plain is not None and not self._may_hide_digits(self.plain):
            return False
        shapes = self.shapes
        if any(re.fullmatch("0[0-9]+", shape) for shape in shapes.distinct):
            return True
        if any(re.search("[0-9][.,]0*[1-9]|[0-9][eE]", shape) for shape in shapes.distinct):
            return False  # Among fractions, a large whole number is one more measurement.
        is_long = shapes.each(re.compile(r"[-+]?[0-9]{16,}(?:\.0)?").fullmatch)
        return not fit_doubles(_doubles(shapes.texts.filter(arrow.from_numpy(is_long))))

    def _may_hide_digits(self, numbers: Floats) -> bool:
        whole = np.flatnonzero(np.floor(numbers) == numbers)
        if not len(whole):
            return False
        data, offsets = arrow.utf8(self._texts)
        zeros = whole[data.take(offsets.take(whole)) == _ZERO]
        starts = offsets.take(zeros)
        is_padded = (offsets.take(zeros + 1) > starts + 1) & (data.take(starts + 1, mode="clip") != _POINT)
        return bool(is_padded.any()) or not fit_doubles(numbers.take(whole))


def _with_point(texts: pa.Array, mark: str) -> pa.Array:
    return texts if mark == "." else pc.replace_substring(texts, mark, ".")


def _doubles(texts: pa.Array) -> Floats:
    return arrow.to_numpy(texts.cast(pa.float64()), math.nan)


def fit_doubles(numbers: NDArray[Any]) -> bool:
    """Whether whole numbers are small enough to be told apart as doubles."""
    least, most = np.fmin.reduce(numbers, initial=0), np.fmax.reduce(numbers, initial=0)
    return float(least) > -MAX_INTEGER and float(most) < MAX_INTEGER


def are_whole(numbers: NDArray[Any]) -> bool:
    return not (np.floor(numbers) < numbers).any() and fit_doubles(numbers)
