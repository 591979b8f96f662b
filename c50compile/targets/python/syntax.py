"""Names, literals and long lines in Python source."""

import builtins
import keyword
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

INDENT = "    "
WIDTH = 88

_LONGEST_NAME = 40
# What the generated functions use beside inputs, and the letters that linters take for digits.
_RESERVED = frozenset(
    (
        *keyword.kwlist,
        *(name for name, value in vars(builtins).items() if getattr(value, "__module__", "") == "builtins"),
        *("values", "row", "fired", "totals", "total", "margin", "isnan", "bisect_left", "predict_values"),
        *("nan", "exp", "result", "answer", "label", "second", "points", "terms", "lost"),
        *("allowed", "leaves", "votes", "vote"),
        *("l", "o", "i"),
    )
)


def local_names(columns: Iterable[str]) -> list[str]:
    """A distinct variable for each column. None begins with an underscore, as our own names do."""
    taken, names = set(_RESERVED), []
    for column in columns:
        spelled = "".join(map(_in_name, unicodedata.normalize("NFKC", column).lower()))
        stem = re.sub("_+", "_", spelled).strip("_")[:_LONGEST_NAME]
        if not stem.isidentifier() or unicodedata.normalize("NFKC", stem) != stem:
            stem = "x" + re.sub("[^0-9a-z_]", "", stem)
        name, count = stem, 1
        while name in taken:
            count += 1
            name = f"{stem}_{count}"
        taken.add(name)
        names.append(name)
    return names


def _in_name(character: str) -> str:
    # An old Unicode table, so that old Pythons know every letter that we keep.
    return character if unicodedata.ucd_3_2_0.category(character) in ("Ll", "Lo", "Nd") else "_"


def literal(value: Any) -> str:
    """Text, a number, None, or a tuple or dict of them."""
    kind = type(value)
    if kind is str:
        written = repr(value)
        return written if '"' in value else f'"{written[1:-1]}"'
    if kind is tuple:
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    if kind is dict:
        return f"{{{', '.join(_entries(value))}}}"
    if isinstance(value, float):
        return repr(float(value)) if math.isfinite(value) else f'float("{value}")'
    return repr(value)


def _entries(mapping: dict[Any, Any]) -> list[str]:
    return [f"{literal(key)}: {literal(value)}" for key, value in mapping.items()]


def bracketed(opening: str, items: Sequence[str], closing: str, depth: int = 0) -> list[str]:
    """Items between brackets: on one line if they fit, and otherwise filling lines of their own."""
    margin = INDENT * depth
    lone = "," if len(items) == 1 and re.search(r"(?<!\w)\($", opening) else ""
    line = f"{margin}{opening}{', '.join(items)}{lone}{closing}"
    if len(line) <= WIDTH or not items:
        return [line]
    lines = [margin + opening]
    for item in items:
        if len(lines) > 1 and len(lines[-1]) + len(item) + 2 <= WIDTH:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{margin}{INDENT}{item},")
    return [*lines, margin + closing]


def statement(opening: str, value: Any, closing: str = "", depth: int = 0) -> list[str]:
    """A literal between two pieces of text, broken over lines if it is long."""
    line = f"{INDENT * depth}{opening}{literal(value)}{closing}"
    if len(line) <= WIDTH or not value or not isinstance(value, tuple | dict):
        return [line]
    if isinstance(value, dict):
        return bracketed(opening + "{", _entries(value), "}" + closing, depth)
    items = [literal(item) for item in value]
    if all(len(item) + len(INDENT) * (depth + 1) < WIDTH for item in items):
        return bracketed(opening + "(", items, ")" + closing, depth)
    inner = [line for item in value for line in statement("", item, ",", depth + 1)]
    return [f"{INDENT * depth}{opening}(", *inner, f"{INDENT * depth}){closing}"]
