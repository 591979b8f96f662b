"""The types that users give to columns, such as `integer` or `ordered:low,mid,high`."""

import csv
import re
from typing import NamedTuple, cast, get_args

from c50compile.ir.schema import IntegerType, Kind
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import on_command_line, option, shown

_WIDTHS = get_args(IntegerType)
_KINDS = [*(kind.value for kind in Kind), *_WIDTHS]
_WITH_LEVELS = re.compile(r"(.*?)=((?:ordered|category):.*)", re.DOTALL)


class Declaration(NamedTuple):
    kind: Kind
    levels: tuple[str, ...] = ()
    width: IntegerType | None = None


def split_declaration(pair: str) -> tuple[str, str]:
    """`COL=TYPE` as its two parts. Both a name and a level may hold an equals sign."""
    if match := _WITH_LEVELS.fullmatch(pair):
        return match[1], match[2]
    name, equals, kind = pair.rpartition("=")
    if not equals:
        raise C50Error(f"{option('types')} takes COL=TYPE, such as zip=category, not {shown(pair)}")
    return name, kind


def parse_declaration(column: str, text: object) -> Declaration:
    word, _, listing = str(text).partition(":")
    word = word.strip().lower()
    if word not in _KINDS:
        advice = suggestion(word, _KINDS) or f"; the types are {', '.join(_KINDS)}"
        raise C50Error(f"the type of {shown(column)} cannot be {shown(str(text))}{advice}")
    cells = next(csv.reader([" ".join(listing.splitlines())], skipinitialspace=True), [])
    levels = tuple(cell.strip() for cell in cells)
    kind, width = (Kind.NUMBER, cast(IntegerType, word)) if word in _WIDTHS else (Kind(word), None)
    if levels and not kind.has_levels:
        raise C50Error(f"{shown(column)} is declared {word}; only category and ordered list their levels")
    if "" in levels or len(set(levels)) < len(levels):
        raise C50Error(f"the levels declared for {shown(column)} must all differ, and none can be empty")
    return Declaration(kind, levels, width)


def types_option(column: str, kind: str) -> str:
    """A declaration as this user would type it."""
    is_flag = on_command_line.get()
    return option("types", shown(f"{column}={kind}") if is_flag else {column: kind})
