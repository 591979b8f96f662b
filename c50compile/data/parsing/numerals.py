"""One number as people write it. The SQL target needs this too, so nothing heavy is imported here."""

import re
import unicodedata

from c50compile.data.conventions import is_missing_word

_WRITTEN = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?:[{group} '’][0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?!,))"
        rf"(?:[{mark}]([0-9]*))?(?:[eE]([-+]?[0-9]{{1,9}}))?"
    )
    for mark, group in (".,", ",.")
}
_CURRENCY = re.compile(r"^([-+(]?) ?[$€£¥₹] ?| ?[$€£¥₹]$")
_PERCENT = re.compile(r" ?%(?=\)?$)")
_DIGIT_GROUPS = re.compile(r"[^0-9]")


def plain_numeral(text: str, mark: str) -> str | None:
    """The number that a trimmed text spells, as a program would write it, with all its digits."""
    if is_missing_word(text):
        return "nan"
    if not text.isascii():
        # Full-width digits and no-break spaces are plain ones in disguise; a superscript is not.
        text = "".join(
            c if unicodedata.category(c) == "No" else unicodedata.normalize("NFKC", c) for c in text
        )
    text, currencies = _CURRENCY.subn(r"\1", text.replace("−", "-"))
    text, percents = (text, 0) if currencies else _PERCENT.subn("", text)
    sign = ""
    if text.startswith(("-", "+")):
        sign, text = text[0], text[1:]
    elif text.startswith("(") and text.endswith(")"):
        sign, text = "-", text[1:-1]
    if text.lower() in ("inf", "infinity"):
        return sign + text
    match = _WRITTEN[mark].fullmatch(text)
    if match is None or not (match[1] or match[2]):
        return None
    if match[3] and _DIGIT_GROUPS.search(match[1]):  # In 1.234e5 the point does not part thousands.
        return None
    return f"{sign}{_DIGIT_GROUPS.sub('', match[1])}.{match[2] or ''}e{int(match[3] or 0) - 2 * percents}"
