"""Numbers as people write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice

import numpy as np
from numpy.typing import NDArray

from c50compile.data.conventions import EITHER_WAY, GAP_WORDS
from c50compile.data.table import Floats
from c50compile.data.texts import Texts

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
_PUNCTUATED = re.compile(r"[^.,\n]*+[.,].*")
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
    return float(f"{sign}{_DIGIT_GROUPS.sub('', match[1])}.{match[2] or ''}{match[3] or ''}")


def numbers_in(texts: Sequence[str], mark: str) -> tuple[Floats, NDArray[np.bool_]]:
    """`number_in` of each text, and whether that is None. Unadorned numerals are read all at once."""
    texts = Texts.of(texts)
    numbers, strays = texts.numerals(mark), np.zeros(len(texts), bool)
    others = np.flatnonzero(np.isnan(numbers) & (texts.starts < texts.ends))
    if len(others) and (found := texts.picked(others).numbered()):
        spellings, rows = found
        meanings = [number_in(text, mark) for text in spellings]
        numbers[others] = np.array(meanings, np.float64)[rows]
        strays[others] = np.array([meaning is None for meaning in meanings])[rows]
    return numbers, strays


def has_leading_zero(texts: Sequence[str]) -> bool:
    """Whether some text is two or more digits, of which the first is 0."""
    texts = Texts.of(texts)
    zeros = np.flatnonzero(texts.bytes_at(texts.starts) == ord("0"))
    seconds = texts.starts[zeros] + 1
    likely = zeros[(texts.bytes_at(seconds) - ord("0") < 10) & (seconds < texts.ends[zeros])]
    return len(likely) > 0 and any(text.isascii() and text.isdigit() for text in texts.picked(likely))


def looks_like_number(text: str) -> bool:
    """Whether it is one under either decimal mark, or is a percentage or ends in its sign."""
    bare = text.removesuffix("%").removesuffix("-").rstrip()
    return not is_gap_word(bare) and any(number_in(bare, mark) is not None for mark in ".,")


def _readings(pattern: re.Pattern[str], texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """The texts that match, each with the decimal marks that it can be read by."""
    if not isinstance(texts, Texts) or b"." in texts.data or b"," in texts.data:
        for text in filterfalse(is_gap_word, filter(pattern.fullmatch, texts)):
            yield text, [mark for mark in ".," if number_in(text, mark) is not None]


def proven_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark of a column, if some of its numbers can be read in only one way."""
    proofs = (marks[0] for _, marks in _readings(_TELLING, texts) if len(marks) == 1)
    votes = Counter(islice(proofs, _VOTES))
    return max(".,", key=votes.__getitem__) if votes else None


def number_in_doubt(texts: Sequence[str]) -> str | None:
    """The first text such as 1,234 that is a different number under each decimal mark."""
    return next((text for text, marks in _readings(_PUNCTUATED, texts) if len(marks) == 2), None)
