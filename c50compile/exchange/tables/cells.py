"""Reading the text of one cell, before its column's type is known."""

import math
import re
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import lark

from c50compile.ir.conditions import Operator
from c50compile.ir.schema import Value
from c50compile.language.words import MOMENT
from c50compile.support.phrasing import option, shown


class CellFault(Exception):
    """What is wrong with a cell, and what to do. Whoever catches it knows the cell's place."""


class Constant(NamedTuple):
    value: Value | None  # Numbers are floats. None is `null`.
    word: str | None = None  # As it was typed, if that was without quotes.


class UnaryComparison(NamedTuple):
    operator: Operator
    constant: Constant


class Interval(NamedTuple):
    low: Constant
    high: Constant
    includes_low: bool
    includes_high: bool


class UnaryTests(NamedTuple):
    """It holds if one of its tests does, or if negated, none."""

    tests: tuple[UnaryComparison | Interval, ...]
    negated: bool = False

    @property
    def constants(self) -> list[Constant]:
        return [part for test in self.tests for part in test if isinstance(part, Constant)]

    @property
    def has_order(self) -> bool:
        return any(isinstance(test, Interval) or test.operator[0] in "<>" for test in self.tests)


ANY = UnaryTests((), negated=True)

# "feel" is DMN's own language, where a word without quotes is a variable. The others are a sheet's, and
# say what is known of its decimal mark.
Notation = Literal["feel", ".", ",", "probably .", "unknown"]

_ANY_WORDS = {"", "-", "--", "–", "—", "−", "*", "any", "else", "otherwise"}
_OPERATORS: dict[str, Any] = {"=<": "<=", "≤": "<=", "=>": ">=", "≥": ">=", "==": "=", "<>": "!=", "≠": "!="}
_KEYWORDS = {"true": True, "false": False, "null": None}
_NUMBER = re.compile(r"([-+]?) ?((?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]{1,4})?|inf)( ?%)?")
_CODE = re.compile(r"0[0-9]+")
_ESCAPE = re.compile(r"""\\(?:u([0-9a-fA-F]{4})|U((?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|([nrt"'\\]))""")
_QUOTED = r'"(?:[^"\\]|\\.)*+"|[“„][^“”„]*+[“”]'
_FIGURES = re.compile(rf"{_QUOTED}|(?<![\w:])([0-9]++(?:[.,][0-9]++)++)", re.DOTALL)
_WITH_POINT = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]+)?")
_WITH_COMMA = re.compile(r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?|[0-9]+,[0-9]+")
_SHEET_ERROR = re.compile(r"#(?:REF!|NAME\?|VALUE!|DIV/0!|NUM!|NULL!|N/A|SPILL!)")
_FORMS = 'write a test such as < 18, [18..65), "a", "b", not("c") or -'


def read_cell(text: str, notation: Notation) -> UnaryTests:
    text = text.strip()
    if text in ("", "-") or (notation != "feel" and text.casefold() in _ANY_WORDS):
        return ANY
    try:
        tree = _parser().parse(_with_plain_numbers(text, notation))
    except lark.UnexpectedInput as error:
        is_cut = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        fault = "ends too soon" if is_cut else "cannot be read"
        raise CellFault(f"{shown(text)} {fault}; {_FORMS}") from None
    listing: Any = tree.children[0]
    return UnaryTests(tuple(_test(test, notation) for test in listing.children), tree.data == "negated")


def read_constant(text: str, notation: Notation) -> Constant:
    """A cell that holds one value, as an outcome does. In a sheet, any text is one."""
    text = text.strip()
    if notation != "feel" and not text.startswith(('"', "“", "„")):
        is_number = _NUMBER.fullmatch(text.replace(",", "").replace(".", ""))
        return _word(_with_plain_numbers(text, notation) if is_number else text, notation)
    match read_cell(text, notation):
        case UnaryTests([UnaryComparison("=", constant)], False):
            return constant
    raise CellFault(f'{shown(text)} is not one value; write one such as "approve" or 12')


@cache
def _parser() -> lark.Lark:
    grammar = (files("c50compile.grammar") / "cells.lark").read_text(encoding="utf-8")
    return lark.Lark(grammar, parser="lalr", start="cell")


def _with_plain_numbers(text: str, notation: Notation) -> str:
    """A comma between digits may part a list, group thousands, or be the decimal mark."""

    def plain(found: re.Match[str]) -> str:
        if (figures := found[1]) is None:
            return found[0]
        if notation == "." and _WITH_POINT.fullmatch(figures):
            return figures.replace(",", "")
        if notation == "," and _WITH_COMMA.fullmatch(figures):
            return figures.replace(".", "").replace(",", ".")
        may_be_one = _WITH_POINT.fullmatch(figures) or _WITH_COMMA.fullmatch(figures)
        if may_be_one and notation != "." and ("," in figures or notation == "unknown"):
            raise CellFault(
                f"{shown(figures)} can be read in more than one way; name the decimal mark with "
                f"{option('decimal')}, or for a list put a space after each comma"
            )
        return figures

    return text if notation == "feel" else _FIGURES.sub(plain, text)


def _test(test: Any, notation: Notation) -> UnaryComparison | Interval:
    constants = [_constant(t, notation) for t in test.children if t.type in ("TEXT", "MOMENT", "WORD")]
    signs = [_OPERATORS.get(token, str(token)) for token in test.children if token.type == "OPERATOR"]
    if test.data == "interval":
        return Interval(constants[0], constants[1], test.children[0] == "[", test.children[-1] == "]")
    if test.data == "closed":
        return Interval(constants[0], constants[1], True, True)
    if test.data == "bounded":
        (below, high), (above, low) = sorted(zip(signs, constants, strict=True), key=lambda pair: pair[0])
        if (below[0], above[0]) != ("<", ">"):
            raise CellFault("`and` joins a lower and an upper bound, as in >= 18 and < 65")
        return Interval(low, high, above == ">=", below == "<=")
    return UnaryComparison(signs[0] if signs else "=", constants[0])


def _constant(token: lark.Token, notation: Notation) -> Constant:
    if token.type == "WORD":
        return _word(token.strip(), notation)
    if token.type == "MOMENT":
        moment = _moment(token.split('"')[1])
        return Constant(datetime.fromisoformat(moment.isoformat()) if "and" in token else moment)
    if not (text := _unescaped(token[1:-1]) if token[0] == '"' else token[1:-1]):
        raise CellFault("empty text is a missing value here; write null")
    return Constant(text)


def _word(word: str, notation: Notation) -> Constant:
    keyword = word if notation == "feel" else word.casefold()
    if keyword in _KEYWORDS:
        return Constant(_KEYWORDS[keyword], word)
    number = _NUMBER.fullmatch(word.replace("−", "-"))
    if notation == "feel" and not (number and number[2] != "inf" and not number[3]):
        raise CellFault(f"{shown(word)} is a variable or a formula, and only constants can be imported")
    if number and (notation == "feel" or not _CODE.fullmatch(word)):
        value = (
            float(Decimal(number[1] + number[2]).scaleb(-2)) if number[3] else float(number[1] + number[2])
        )
        if math.isinf(value) and number[2] != "inf":
            raise CellFault(f"{shown(word)} is too large for a number")
        return Constant(value, word)
    if _SHEET_ERROR.fullmatch(word):
        raise CellFault(f"{word} is a spreadsheet's error; mend the formula, or type the value")
    return Constant(_moment(word) if MOMENT.fullmatch(word) else word, word)


def _moment(text: str) -> date:
    if not MOMENT.fullmatch(text):
        raise CellFault(f"{shown(text)} is no date such as 2024-01-31 or 2024-01-31T17:30:00, with no zone")
    try:
        return datetime.fromisoformat(text) if ":" in text else date.fromisoformat(text)
    except ValueError as error:
        raise CellFault(f"{shown(text)} is no date: {error}") from None


def _unescaped(text: str) -> str:
    def character(found: re.Match[str]) -> str:
        if found[3]:
            return {"n": "\n", "r": "\r", "t": "\t"}.get(found[3], found[3])
        return chr(int(found[1] or found[2], 16))

    try:
        return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeError:
        raise CellFault(r"this text holds half of a \u pair, which is no character; remove it") from None
