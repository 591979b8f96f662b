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

_PLAIN = {mark: f"0123456789+-eEna{mark}".encode() for mark in ".,"}
_WRITTEN = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?!,))"
        rf"(?:[{mark}]([0-9]*))?([eE][-+]?[0-9]+)?"
    )
    for mark, group in (".,", ",.")
}
_CURRENCY = re.compile(r"^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹]$")
_DIGIT_GROUPS = re.compile(r"[^0-9]")
_EITHER_WAY = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_TELLING = re.compile(rf"^(?!{_EITHER_WAY}$)[^.,\n]*+[.,].*", re.MULTILINE)
_PUNCTUATED = re.compile(r"^[^.,\n]*+[.,].*", re.MULTILINE)
_VOTES = 9  # So that one mistyped number does not decide a column's mark.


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
    """`number_in` of each text."""
    plain = plain_numbers(texts, mark)
    return [number_in(text, mark) for text in texts] if plain is None else plain


def plain_numbers(texts: Sequence[str], mark: str) -> Floats | None:
    """All the texts at once, if they are gaps and unadorned numbers, as they nearly always are."""
    texts = list(map(_AS_NAN.get, texts, texts))
    # `float` would also take underscores, and other scripts' digits.
    if "".join(texts).encode(errors="replace").translate(None, _PLAIN[mark]):
        return None
    if mark == ",":
        texts = [text.replace(",", ".") for text in texts]
    try:
        return np.fromiter(map(float, texts), np.float64, len(texts))
    except ValueError:
        return None


def looks_like_number(text: str) -> bool:
    """Whether it is one under either decimal mark, or is a percentage or ends in its sign."""
    bare = text.removesuffix("%").removesuffix("-").rstrip()
    return not is_gap_word(bare) and any(number_in(bare, mark) is not None for mark in ".,")


def _readings(pattern: re.Pattern[str], texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """The texts that match, each with the decimal marks that it can be read by."""
    joined = "\n".join(texts)
    for match in pattern.finditer(joined if "." in joined or "," in joined else ""):
        if not is_gap_word(text := match[0]):
            yield text, [mark for mark in ".," if number_in(text, mark) is not None]


def proven_mark(texts: Sequence[str]) -> str | None:
    """The decimal mark of a column, if some of its numbers can be read in only one way."""
    proofs = (marks[0] for _, marks in _readings(_TELLING, texts) if len(marks) == 1)
    votes = Counter(islice(proofs, _VOTES))
    return max(".,", key=votes.__getitem__) if votes else None


def number_in_doubt(texts: Sequence[str]) -> str | None:
    """The first text such as 1,234 that is a different number under each decimal mark."""
    return next(
        (text for text, marks in _readings(_PUNCTUATED, texts) if len(marks) == 2 and text in texts), None
    )
