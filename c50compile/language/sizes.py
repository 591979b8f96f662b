"""Refusing a text that is far past the limits, without the wait of parsing it."""

import re
from itertools import accumulate, islice

from c50compile.language.mistakes import Mistake, place_in
from c50compile.language.spelling import QUOTED
from c50compile.limits import MAX_DEPTH, MAX_INPUTS, MAX_LEVELS, MAX_MEMBERS, MAX_NESTING, MAX_NODES

_QUICK_TO_PARSE = 500_000  # Characters.

_COUNTED = [
    (r"->|\{[^\S\n]*+\n", MAX_NODES, "nodes and rules"),
    (r"\n[^\S\n]*+input\s++[^\s:<>=!]++\s*+:", MAX_INPUTS, "inputs"),
    (r"\n[^\S\n]*+(?:tree|rules)\b[^\n<>={]*+\{", MAX_MEMBERS + MAX_NESTING, "committee members"),
]
_LIST = re.compile(r",(?:\s*+[^,\n(){}]*+,){%d,}+" % (MAX_LEVELS // 100))  # noqa: UP031
_STEPS = {ord(bracket): 1 if bracket in "{(" else -1 for bracket in "{()}"}
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in _STEPS)


def refuse_oversized(code: str) -> None:
    """These counts are rough, and err toward letting a text through: reading it makes the exact ones."""
    if len(code) <= _QUICK_TO_PARSE:
        return
    if '"' in code:
        code = re.sub(QUOTED, lambda text: "_" * len(text[0]), code)
    for pattern, most, what in _COUNTED:
        if found := next(islice(re.finditer(pattern, code), most, None), None):
            raise Mistake(place_in(code, found.end() - 1), f"this model is past the limit of {most:,} {what}")
    for found in _LIST.finditer(code):
        if found[0].count(",") > MAX_LEVELS:
            raise Mistake(
                place_in(code, found.start()), f"this list is past the limit of {MAX_LEVELS:,} values"
            )
    deepest = MAX_DEPTH + 3 * MAX_NESTING
    brackets = code.encode(errors="replace").translate(None, _NOT_BRACKETS)
    for position, depth in enumerate(accumulate(map(_STEPS.__getitem__, brackets))):
        if depth > deepest:
            found = next(islice(re.finditer(r"[{()}]", code), position, None))
            raise Mistake(place_in(code, found.start()), f"this nests deeper than the limit of {MAX_DEPTH:,}")
