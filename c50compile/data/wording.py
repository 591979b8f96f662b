"""Users' names and values, as they are shown in messages."""

import json
from collections.abc import Sequence

_LONGEST = 60


def shown(text: str) -> str:
    """Quoted, shortened, and with nothing in it that could steer a terminal."""
    short = text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
    return json.dumps(short, ensure_ascii=not short.isprintable())


def listed(items: Sequence[str], most: int = 5, total: int | None = None) -> str:
    """The first few items, and how many more there are."""
    more = (len(items) if total is None else total) - min(most, len(items))
    return ", ".join(items[:most]) + (f" and {more:,} more" if more else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
