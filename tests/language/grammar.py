"""The published grammar, as lark reads it. The library's own parser must accept the same texts."""

from functools import cache
from pathlib import Path

from lark import Lark, UnexpectedInput

GRAMMAR = (Path(__file__).parents[2] / "grammar" / "c50.lark").read_text(encoding="utf-8")


@cache
def _parser():
    return Lark(GRAMMAR, parser="lalr")


def fits_grammar(code):
    try:
        _parser().parse(code)
    except UnexpectedInput:
        return False
    return True
