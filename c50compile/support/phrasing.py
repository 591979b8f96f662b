"""Users' text, lists, counts and options, as they are put into messages."""

import json
from collections.abc import Sequence
from contextvars import ContextVar

from c50compile.support.secrets import redacted

_LONGEST = 60
_LONGEST_URL = 4000

# The command line sets this, so that messages name its flags and not Python's keywords.
on_command_line = ContextVar("on_command_line", default=False)


def printable(text: str) -> str:
    """With nothing in it that could steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def shortened(text: str) -> str:
    """A password goes first, since a URL that has been cut short may no longer show that it holds one."""
    text = redacted(text[:_LONGEST_URL])
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."


def shown(text: str) -> str:
    """Quoted, shortened, and printable."""
    short = shortened(text)
    return json.dumps(short, ensure_ascii=not short.isprintable())


def listed(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    more = (len(items) if total is None else total) - min(most, len(items))
    return ", ".join(items[:most]) + (f" and {more:,} more" if more else "")


def weight_text(weight: float) -> str:
    """A number of rows, which may be a fraction."""
    if 0 < weight < 0.1:
        return f"{weight:.2g}"
    return f"{weight:,.1f}".removesuffix(".0")


def counted(count: float, one: str, many: str = "") -> str:
    number = weight_text(count)
    return f"{number} {one if number == '1' else many or one + 's'}"


def option(name: str, value: object = None) -> str:
    """An option as this user would type it: `--date-order dmy`, or in Python `date_order="dmy"`."""
    if on_command_line.get():
        return flag(name, value) + ("" if value is None or isinstance(value, bool) else f" {value}")
    if value is None:
        return name
    return f"{name}={json.dumps(value, ensure_ascii=False) if isinstance(value, str) else value}"


def named(name: str, value: object) -> str:
    """An option without its value, which may be long or secret; but a switch says which way it was set."""
    return option(name, value if isinstance(value, bool) else None)


def flag(name: str, value: object = None) -> str:
    """An option as the command line spells it."""
    if name == "regression" and value is False:
        return "--classification"
    return f"--{'no-' if value is False else ''}{name.replace('_', '-')}"
