"""Numbers as people write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from c50compile.data.conventions import EITHER_WAY, GAP_WORDS
from c50compile.data.table import Floats
from c50compile.data.texts import Texts

Flags = NDArray[np.bool_]

_WRITTEN = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?!,))"
        rf"(?:[{mark}]([0-9]*))?([eE][-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_CURRENCY = re.compile(r"^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹]$")
_DIGIT_GROUPS = re.compile(r"[^0-9]")
_TELLING = re.compile(rf"(?!{EITHER_WAY}$)[^.,\n]*+[.,].*")
_SHAPE = bytes.maketrans(b"23456789", b"11111111")
_ADORNMENTS = ".,+-−()$€£¥₹ '’\u00a0\u202f"
_VOTES = 9  # So that one mistyped number does not decide a column's mark.


def is_gap_word(text: str) -> bool:
    return text.lower() in GAP_WORDS


def number_in(text: str, mark: str) -> float | None:
    """The number that a trimmed text spells with this decimal mark; NaN for a gap, None for anything else."""
    if is_gap_word(text):
        return math.nan
    if not text.isascii():
        # Full-width digits and no-break spaces are plain ones in disguise; a superscript is not.
        text = "".join(
            c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text
        )
    text = _CURRENCY.sub(r"\1", text.replace("−", "-"))
    sign = ""
    if text.startswith(("-", "+")):
        sign, text = text[0], text[1:]
    elif text.startswith("(") and text.endswith(")"):
        sign, text = "-", text[1:-1]
    if text.lower() in ("inf", "infinity"):
        return float(sign + text)
    match = _WRITTEN[mark].fullmatch(text)
    if match is None or not (match[1] or match[2]):
        return None
    if match[3] and _DIGIT_GROUPS.search(match[1]):  # In 1.234e5 the point does not part thousands.
        return None
    return float(f"{sign}{_DIGIT_GROUPS.sub('', match[1])}.{match[2] or ''}{match[3] or ''}")


def _shapes(texts: Sequence[str]) -> tuple[Texts, NDArray[np.int64]]:
    """Whether a text is a number hangs only on its shape, such as $1,101.10, and a column has few of those.

    Gives the distinct shapes, and each text's position among them.
    """
    return Texts.of(texts).translated(_SHAPE).numbered()


def _by_shape(test: Callable[[str], bool], texts: Sequence[str]) -> Flags:
    shapes, positions = _shapes(texts)
    return np.fromiter(map(test, shapes), bool, len(shapes)).take(positions)


def _others(texts: Texts, mark: str) -> NDArray[np.intp]:
    """The positions of the texts that are neither empty nor unadorned numerals."""
    numbers, read, empty, _ = texts.numerals(mark)
    if read + empty == len(texts):
        return np.empty(0, np.intp)
    return np.flatnonzero(np.isnan(numbers) & (texts.starts < texts.ends))


def are_unadorned(texts: Texts, mark: str) -> bool:
    """Whether they are numerals such as -1.5e3, and perhaps gaps: what programs write."""
    if not texts.numerals(mark).read:
        return False
    others = _others(texts, mark)
    return not len(others) or all(map(is_gap_word, texts.picked(others).numbered()[0]))


def numbers_in(texts: Texts, mark: str) -> tuple[Floats, Flags]:
    """`number_in` of each text, and whether that is None."""
    numbers, strays = texts.numerals(mark).numbers.copy(), np.zeros(len(texts), bool)
    if len(others := _others(texts, mark)):
        numbers[others], strays[others] = _adorned_numbers(texts.picked(others), mark)
    return numbers, strays


def _adorned_numbers(texts: Texts, mark: str) -> tuple[Floats, Flags]:
    """A text's shape gives its sign, and its digits its size, unless it has letters or unusual digits."""
    shapes, positions = _shapes(texts)
    meanings = [number_in(shape, mark) for shape in shapes]
    examples = np.array(meanings, np.float64).take(positions)
    is_usual = np.array([not shape.strip("01" + _ADORNMENTS) for shape in shapes]).take(positions)
    all_but_digits = bytes(byte for byte in range(255) if chr(byte) not in "0123456789" + mark)
    sizes = texts.translated(None, all_but_digits).numerals(mark).numbers
    numbers = np.where(is_usual & ~np.isnan(examples), np.copysign(sizes, examples), np.nan)
    unread = np.flatnonzero(np.isnan(numbers) & ~np.isnan(examples))
    numbers[unread] = [number_in(text, mark) for text in texts.picked(unread)]
    return numbers, np.array([meaning is None for meaning in meanings]).take(positions)


def are_gap_words(texts: Sequence[str]) -> Flags:
    return _by_shape(is_gap_word, texts)


def look_like_numbers(texts: Sequence[str]) -> Flags:
    """Whether each is one under either decimal mark, or is a percentage or ends in its sign."""

    def looks_like_number(text: str) -> bool:
        bare = text.removesuffix("%").removesuffix("-").rstrip()
        return not is_gap_word(bare) and any(number_in(bare, mark) is not None for mark in ".,")

    return _by_shape(looks_like_number, texts)


def proven_mark(texts: Texts) -> str | None:
    """The decimal mark of a column, if some of its numbers can be read in only one way."""
    if not _is_punctuated(texts):
        return None
    for mark in ".,":
        if are_unadorned(texts, mark):
            return mark if any(_TELLING.fullmatch(text) and not is_gap_word(text) for text in texts) else None
    shapes, positions = _shapes(texts)
    counted = zip(map(_possible_marks, shapes), np.bincount(positions).tolist(), strict=True)
    votes = Counter[str]()
    for marks, count in islice(((marks, count) for marks, count in counted if len(marks) == 1), _VOTES):
        votes[marks] += count
    return max(".,", key=votes.__getitem__) if votes else None


def number_in_doubt(texts: Texts) -> int | None:
    """The position of the first text such as 1,234 that is a different number under each decimal mark."""
    if not _is_punctuated(texts):
        return None
    shapes, positions = _shapes(texts)
    doubtful = (at for at, shape in enumerate(shapes) if len(_possible_marks(shape)) == 2)
    return next((int(np.argmax(positions == at)) for at in doubtful), None)


def _is_punctuated(texts: Texts) -> bool:
    """A quick look at the bytes, which may be true of some that belong to no text."""
    data = texts.data.tobytes()
    return b"." in data or b"," in data


def _possible_marks(text: str) -> str:
    """The decimal marks that it can be read by, if it has a point or a comma."""
    if ("." not in text and "," not in text) or is_gap_word(text):
        return ""
    return "".join(mark for mark in ".," if number_in(text, mark) is not None)
