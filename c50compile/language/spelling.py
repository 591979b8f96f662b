"""How names and values are written."""

import json
import re
from datetime import date, datetime
from functools import lru_cache
from typing import Literal

from c50compile.ir.schema import Input, Kind, Value

DECIMAL_MARKS: dict[str, Literal[".", ","] | None] = {"point": ".", "comma": ",", "unknown": None}

# Words that would be read as something else in at least one place where a name or level can stand.
RESERVED = frozenset(
    "always and committee else false inf never number or otherwise rules tree true".split()  # noqa: SIM905
)

QUOTED = r'"(?:[^"\\\n]++|\\.)*+"'

_PLAIN = re.compile(r"[^\W\d]\w*")


def has_decimal_mark(input: Input) -> bool:
    """Whether a file spells its values as numbers."""
    return not input.is_text and input.kind not in (Kind.BOOLEAN, Kind.DATE, Kind.TIMESTAMP)


def has_date_order(input: Input) -> bool:
    return input.kind in (Kind.DATE, Kind.TIMESTAMP)


def quoted(text: str) -> str:
    """As in JSON. Whatever cannot be seen is escaped, so that a reviewer sees it."""
    spelling = json.dumps(text, ensure_ascii=False)
    if spelling.isprintable():
        return spelling
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in spelling)


@lru_cache(2**14)
def name_text(name: str) -> str:
    return name if _PLAIN.fullmatch(name) and name not in RESERVED else quoted(name)


def number_text(number: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def value_text(value: Value) -> str:
    if isinstance(value, str):
        return name_text(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, date | datetime):
        return value.isoformat()
    return number_text(value)
