"""Numbers as people write them."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from c50compile.data.table import Floats

_GAP_WORDS = (
    *("", "?", "-", "--", ".", "–", "—", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil", "missing"),
    *("#n/a", "#na", "#null!", "<na>", "(null)", "\\n"),
)
# What stands for a gap among numbers, booleans or dates. Among words it is one more word.
_AS_NAN = {form: "nan" for word in _GAP_WORDS for form in (word, word.upper(), word.title())} | {"NaN": "nan"}

_PLAIN = {mark: re.compile(rf"[-+0-9eEna\n{mark}]*") for mark in ".,"}
_WRITTEN = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?!,))"
        rf"(?:[{mark}]([0-9]*))?([eE][-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_CURRENCY = re.compile(r"^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹]$")
_DIGIT_GROUPS = re.compile(r"[^0-9]")
_SAMPLE = 200


def is_gap_word(text: str) -> bool:
    return text.lower() in _AS_NAN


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


def numbers_in(texts: Sequence[str], mark: str) -> list[float | None] | Floats:
    """`number_in` of each text. Plain numbers, the usual case, are converted together."""
    plain = "\n".join(map(_AS_NAN.get, texts, texts))
    if _PLAIN[mark].fullmatch(plain) and plain.count("\n") == len(texts) - 1:
        try:
            return np.fromiter(map(float, plain.replace(",", ".").split("\n")), np.float64, len(texts))
        except ValueError:
            pass
    return [number_in(text, mark) for text in texts]


def looks_like_number(text: str) -> bool:
    """Whether it is one under either decimal mark, or is a percentage or ends in its sign."""
    bare = text.removesuffix("%").removesuffix("-").rstrip()
    return not is_gap_word(bare) and any(number_in(bare, mark) is not None for mark in ".,")


def _punctuated(texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """The numbers that depend on the decimal mark, each with the marks that it can be read by."""
    for text in texts:
        if ("." in text or "," in text) and not is_gap_word(text):
            yield text, [mark for mark in ".," if number_in(text, mark) is not None]


def proven_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark of a column, if some of its numbers can be read in only one way."""
    proofs = (marks[0] for _, marks in _punctuated(texts) if len(marks) == 1)
    votes = Counter(islice(proofs, _SAMPLE))
    return max(".,", key=votes.__getitem__) if votes else None


def number_in_doubt(texts: Sequence[str]) -> str | None:
    """The first text such as 1,234 that is a different number under each decimal mark."""
    return next((text for text, marks in _punctuated(texts) if len(marks) == 2), None)
