"""Finished SQL, line by line: wrapped for a reader, or squeezed for an engine that takes little text."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache

from c50compile.targets.sql.dialect import Dialect

WIDEST = 160
# Where a line is best broken, and then where it may be.
_BREAKS = (r" (?=(?:AND|OR|THEN|ELSE|WHEN|\+) )", r"(?<=,) ", r" ")


def wrapped(text: str, dialect: Dialect) -> str:
    """Only a name or a string that is itself too long stays so."""
    return "\n".join(
        line if len(line) <= WIDEST else "\n".join(_pieces(line, dialect)) for line in text.split("\n")
    )


def squeezed(text: str, dialect: Dialect) -> str:
    """With no comments, and no space that an operator or a comma makes needless."""
    for needless in (r"--.*", r"(?<=[,\n<>=*+])\s+| +(?=[\n<>=*+])"):
        text = re.sub(rf"({_quoted(dialect).pattern})|{needless}", lambda found: found[1] or "", text)
    return text


@cache
def _quoted(dialect: Dialect) -> re.Pattern[str]:
    """A string or a quoted name. One with a doubled quote in it is found as two."""
    names = dialect.names
    kinds = [("''", dialect.literals.escaping == "backslash"), (names.quotes, names.backslashes)]
    kinds += [(names.unqualified_quotes, False)] if names.unqualified_quotes else []
    patterns = []
    for quotes, backslashes in kinds:
        opening, closing = map(re.escape, quotes)
        inside = rf"[^{closing}\\]|\\." if backslashes else f"[^{closing}]|{closing}{closing}"
        patterns.append(f"{opening}(?:{inside})*+{closing}")
    return re.compile("|".join(patterns))


def _pieces(line: str, dialect: Dialect) -> Iterator[str]:
    masked = re.sub(
        rf"(--.*)|{_quoted(dialect).pattern}", lambda found: found[1] or "x" * len(found[0]), line
    )
    comment_at = masked.find("--")
    end = len(masked[:comment_at].rstrip()) if comment_at >= 0 else len(line)
    margin = " " * (len(line) - len(line.lstrip()))
    start, lead = 0, ""
    while len(lead) + end - start > WIDEST and (at := _break(masked, start, end, WIDEST - len(lead))):
        yield lead + line[start:at].rstrip()
        start, lead = at + 1, margin + "    "
    code, remark = lead + line[start:end], line[comment_at + 3 :] if comment_at >= 0 else ""
    if not remark or len(code) + len(remark) + 5 <= WIDEST:
        yield code + (f"  -- {remark}" if remark else "")
        return
    if code:
        yield code
        margin += "    "
    yield from textwrap.wrap(remark, WIDEST, initial_indent=f"{margin}-- ", subsequent_indent=f"{margin}-- ")


def _break(masked: str, start: int, end: int, room: int) -> int | None:
    for pattern in _BREAKS:
        found = list(re.compile(pattern).finditer(masked, start + room // 3, start + room))
        if found:
            return found[-1].start()
    later = masked.find(" ", start + room, end)
    return later if later >= 0 else None
