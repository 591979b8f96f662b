"""The terminals of grammar/c50.lark, and a cursor that takes them from a text."""

import re
from typing import NamedTuple

from c50compile.language.places import Word, word_at
from c50compile.language.spelling import QUOTED

_WORD = rf"(?>{QUOTED}|\d{{4}}-\d\d-\d\d[T ]\d\d:\d\d[\w.:+]*+|(?:[\w.+]++|-(?!>))++)"
_WORD_ENDS = r"(?![\w.+]|-(?!>))"
# A line that starts with `and`, `or`, `->`, `)` or `{` carries on the line before it.
_BLANKS = r"[^\S\n]*+(?:\n\s*+(?=(?:and|or)(?![\w.+-])|->|[){]))?"
_BLANKS_AND_LINES = r"\s*+"


class Token(NamedTuple):
    description: str  # For messages.
    pattern: re.Pattern[str]  # The token is its first group, and the blanks after it follow.


def _token(description: str, pattern: str, after: str = _BLANKS) -> Token:
    return Token(description, re.compile(f"({pattern}){after}"))


def _keyword(word: str, after: str = _BLANKS) -> Token:
    return _token(f"`{word}`", word + _WORD_ENDS, after)


WORD = _token("a name or value", _WORD)
NAME = _token(WORD.description, rf"(?!(?:always|never|else|otherwise){_WORD_ENDS}){_WORD}", r"[^\S\n]*+:\s*+")
OPERATOR = _token("a comparison", "[<>=!]++")
DETAILS = _token("figures in brackets", rf'\((?:[^(){{}}">]++|{QUOTED})*+\)')
LINE_END = _token("the end of the line", "\n", _BLANKS_AND_LINES)
FILE_END = _token("the end of the file", r"\Z", "")
OPEN = _token("`{`", r"\{", _BLANKS_AND_LINES)
CLOSE = _token("`}`", r"\}")
OPEN_BRACKET = _token("`(`", r"\(", _BLANKS_AND_LINES)
CLOSE_BRACKET = _token("`)`", r"\)")
COLON = _token("`:`", ":")
COMMA = _token("`,`", ",", _BLANKS_AND_LINES)
ARROW = _token("`->`", "->", _BLANKS_AND_LINES)
AND = _keyword("and", _BLANKS_AND_LINES)
OR = _keyword("or", _BLANKS_AND_LINES)
COUNTS = _token("`counts`", r"counts(?=[^\S\n]*+\()")
SOFT = _token("`soft`", r"soft(?=[^\S\n]++[-+.\d])")

# Tokens that come together on most lines of a large file, and so are taken in one step.
LISTED = re.compile(rf"{WORD.pattern.pattern}(,{_BLANKS_AND_LINES})?")
ANSWER = re.compile(rf"({_WORD}){_BLANKS}(override{_WORD_ENDS}{_BLANKS})?(?:{DETAILS.pattern.pattern})?")
BETWEEN_LINES = re.compile(rf"(\n\s*+)?(\}}{_BLANKS})?")


class Cursor:
    """It always stands at the start of a token. What is a keyword depends on what is asked for."""

    def __init__(self, code: str, offset: int) -> None:
        self.code, self.offset = code, offset
        self.expected: list[str] = []  # What has been asked for here, and not found.

    def skip(self, token: Token) -> bool:
        if found := token.pattern.match(self.code, self.offset):
            self.offset = found.end()
            self.expected.clear()
            return True
        self.expected.append(token.description)
        return False

    def take(self, token: Token) -> Word | None:
        if found := token.pattern.match(self.code, self.offset):
            word, self.offset = word_at(self.offset, found[1]), found.end()
            self.expected.clear()
            return word
        self.expected.append(token.description)
        return None

    def take_keyword(self, *keywords: str) -> Word | None:
        if (found := WORD.pattern.match(self.code, self.offset)) and found[1] in keywords:
            return self.take(WORD)
        self.expected += [f"`{keyword}`" for keyword in keywords]
        return None
