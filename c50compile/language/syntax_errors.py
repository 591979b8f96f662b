"""Saying what is wrong with text that does not fit the grammar."""

import re
import unicodedata
from collections.abc import Collection

from c50compile.language.mistakes import Mistake
from c50compile.language.spelling import QUOTED, RESERVED
from c50compile.language.words import listing
from c50compile.support.errors import suggestion
from c50compile.support.phrasing import shown

# Any other terminal is a keyword, named as it is spelled.
_DESCRIPTIONS = {
    **dict.fromkeys(("WORD", "WORDS"), "a name or value"),
    "OPERATOR": "a comparison",
    "OPERAND": "an input or a number",
    "EQUALS": "`=`",
    **dict.fromkeys(("PLUS", "MINUS", "TIMES_OR_OVER"), "one of + - * /"),
    "COLON": "`:`",
    "COMMA": "`,`",
    "ARROW": "`->`",
    "DETAILS": "figures in brackets",
    **dict.fromkeys(("OPEN", "OPEN_SET"), "`{`"),
    "OPEN_BRACKET": "`(`",
    "CLOSE_BRACKET": "`)`",
    "NL": "the end of the line",
    **dict.fromkeys(("CLOSE", "CLOSE_SET"), "`}`"),
    "$END": "the end of the file",
}
_UNMENTIONED = {
    "LEAF_LINE",
    "SPLIT_LINE",
    "COMPARISON",
    "CONJUNCTION",
    "MEMBERSHIP",
    "OR_MISSING",
    "SCORE",
    "PROBABILITIES",
}

_CHARACTERS = {
    **dict.fromkeys("“”„‟«»‘’", 'this is a curly quote, as word processors make; write a plain "'),
    **dict.fromkeys("'`", 'text goes in double quotes; write "'),
    **dict.fromkeys("–—−", "this is a dash, as word processors make; write a plain -"),
    **dict.fromkeys("[]", "sets go in braces, as in x in {a, b}"),
    **{
        sign: f"write {plain} for {sign}"
        for sign, plain in zip("≤≥≠→", ("<=", ">=", "!=", "->"), strict=True)
    },
    '"': 'this quote is not closed on its line; add a "',
    "&": "write `and`",
    "|": "write `or`",
    ";": "there are no semicolons; end the line, or separate with commas",
    "%": "there are no percentages; write 0.45 for 45%, or put text in quotes",
}

# What the line up to the mistake, then ‸, then the rest of the line looks like; and what to say.
_HABITS = [
    (r"‸\s*(?://|--|/\*)|^\s*--.*‸", "comments start with #"),
    (
        r"^\s*derive\b.*=.*(?:\w\s*‸\(|‸[\^%<>]|\*‸\*)",
        "a formula has only + - * /, brackets, inputs and numbers",
    ),
    (r"^\s*derive\s+\S+\s*‸(?!.*=)", "write the name, = and a formula, as in `derive ratio = debt / income`"),
    (r"^\s*decide\s*‸", "list the outcomes, as in `decide approve, refer, decline {`"),
    (r"\bprobability\s*‸\(", "write `probability`, a class and a comparison, as in probability bad >= 0.2"),
    (r"\bis\s+(?:not\s+)?‸", "write `is missing` or `is not missing`; to compare with a value, write ="),
    (r"\bin\s*‸", "sets go in braces, as in x in {a, b}"),
    (r"^\s*if\s+‸|‸then\b", "there is no `if` or `then`; write the condition, then `->` and the answer"),
    (r"(?:^|[:(]|\b(?:and|or)\b)\s*not\s*‸", "there is no `not` before a condition; use != or `not in`"),
    (r"‸between\b", "write a range as in 1 <= x <= 5"),
    (r"‸=>|=>\s*\S+\s*‸", "an answer follows `->`"),
    (r"->\s*‸\{", "a nested test needs no `->`; remove it"),
    (r"[<>=]\s*[-+]?\d+‸,\d", "write numbers with a decimal point and no separators, as in 1234.5"),
    (r"‸(?:AND|OR|IN|IS|NOT)\b", "keywords are written in lower case"),
    (r"^\s*(?:input|target)\s+\S+\s*‸$", "add a colon, then its type or classes, as in `input age: number`"),
    (r"^\s*(?:input|target)\s+\S+\s+‸(?!.*:)", "a colon follows the name, as in `input age: number`"),
    (r"->\s*\S+\s*‸\(", "these brackets are not closed; add `)`"),
    (r"‸(?:tree|rules|committee)\b.*\{\s*$", "a model inside rules follows `otherwise`"),
    (r"^\s*(?:tree|rules|committee)\b[^<>=]*‸.*\{\s*$", "a model inside rules follows `otherwise`"),
]
_BRACES = re.compile(rf"{QUOTED}|[{{}}]")
_PIECE = re.compile(rf"{QUOTED}|-?\w[\w.]*|[<>=!]+|->|\S")
_NEARBY = 200


def explained(code: str, offset: int, terminals: Collection[str]) -> Mistake:
    """`terminals` are those of the grammar that could have stood at the offset."""
    if offset == len(code):
        if (opening := _unclosed_brace(code)) is not None:
            return Mistake(opening, "this { is never closed; add its }")
        offset = len(code.rstrip())
    before = code[max(code.rfind("\n", 0, offset) + 1, offset - _NEARBY) : offset]
    after = code[offset : offset + _NEARBY].partition("\n")[0]
    return Mistake(offset, _habit(f"{before}‸{after}") or _stray(before, after, _described(terminals)))


def _described(terminals: Collection[str]) -> list[str]:
    """Keywords, and then the rest."""
    names = {name.lstrip("_") for name in terminals} - _UNMENTIONED
    keywords = [f"`{name.lower()}`" for name in sorted(names - _DESCRIPTIONS.keys())]
    return [*keywords, *dict.fromkeys(text for name, text in _DESCRIPTIONS.items() if name in names)]


def _unclosed_brace(code: str) -> int | None:
    openings = []
    for found in _BRACES.finditer(code):
        if found[0] == "{":
            openings.append(found.start())
        elif found[0] == "}":
            del openings[-1:]
    return openings[-1] if openings else None


def _habit(line: str) -> str | None:
    if (character := line.rpartition("‸")[2][:1]) in _CHARACTERS and not re.search("‸" + QUOTED, line):
        return _CHARACTERS[character]
    return next((message for pattern, message in _HABITS if re.search(pattern, line)), None)


def _stray(before: str, after: str, expected: list[str]) -> str:
    found = next(iter(_PIECE.findall(after)), "")
    if found == "}" and "`target`" in expected:
        return "this } closes nothing; remove it"
    if len(found) == 1 and not re.match(r"[\w(){}<>=!,:.+-]", found):
        name = unicodedata.name(found, f"U+{ord(found):04X}").lower()
        return f"{shown(found)} ({name}) can only stand inside double quotes; quote the text, or remove it"
    keywords, advice = re.findall(r"`(\w+)`", " ".join(expected)), ""
    if word := re.match(r"\w+", found):
        advice = suggestion(word[0], keywords) if word[0] not in keywords else ""
        if not advice and re.search(r"\w\s+$", before):
            advice = "; text with spaces goes in double quotes"
    if (
        (last := re.search(r"(\w+)\s*$", before))
        and last[1] in RESERVED
        and _DESCRIPTIONS["WORD"] not in expected
    ):
        advice = f'; if "{last[1]}" is a name or level here, put it in quotes'
    wanted = "a condition" if "`always`" in expected else listing(expected, 20)
    return f"expected {wanted}, but found {shown(found) if found else 'the end of the line'}{advice}"
