"""Putting pieces of SQL together."""

import re
from collections.abc import Callable, Iterable, Sequence

# Stands for a line break of the user's own until the text is finished, so that indenting leaves it alone.
_HELD_BREAK = "\0"
# Engines limit how deep an expression is, and `a + b + c` is as deep as it is long.
_GROUP = 24
# These stand around a long part until the text is finished. No valid text holds a lone surrogate.
OPEN_PART, CLOSE_PART = "\ud800", "\ud801"
_LINE = 100
# SQLite 3.40 counts the rows of a VALUES in 16 bits. Past that it scans them, where it should make an index.
_MOST_ROWS = 20_000


def hold_breaks(text: str) -> str:
    return text.replace("\n", _HELD_BREAK)


def release_breaks(text: str) -> str:
    return text.replace(_HELD_BREAK, "\n")


def finished(text: str, long_part: str) -> str:
    opening, closing = long_part.split("{x}")
    return release_breaks(text).replace(OPEN_PART, opening).replace(CLOSE_PART, closing)


def with_parts(text: str, change: Callable[[str], str]) -> str:
    """The text with each of its long parts changed, the innermost first."""
    open_parts = [""]
    for piece in re.split(f"([{OPEN_PART}{CLOSE_PART}])", text):
        if piece == OPEN_PART:
            open_parts.append("")
        else:
            piece = change(open_parts.pop()) if piece == CLOSE_PART else piece
            open_parts[-1] += piece
    return open_parts[0]


def indented(text: str) -> str:
    """Long text stays at the margin, since its indentation would count against the engine's limit."""
    return "  " + (text if len(text) > 10_000 else text.replace("\n", "\n  "))


def listed(items: Iterable[str]) -> str:
    return ",\n".join(map(indented, items))


def joined(parts: Sequence[str], operator: str, space: str = " ") -> str:
    """Parts with an associative operator between them, bracketed in groups."""
    glue = f"{space}{operator} "
    opening, closing = (OPEN_PART, CLOSE_PART) if operator == "+" else ("(", ")")
    while len(parts) > _GROUP:
        parts = [
            opening + glue.join(parts[at : at + _GROUP]) + closing for at in range(0, len(parts), _GROUP)
        ]
    return glue.join(parts)


def total(terms: Sequence[str]) -> str:
    """A sum that can stand as an operand."""
    if len(terms) < 2:
        return terms[0] if terms else "0"
    if sum(map(len, terms)) < _LINE:
        return f"({joined(terms, '+')})"
    return OPEN_PART + joined(terms, "+", "\n") + CLOSE_PART


def any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({joined(conditions, 'OR')})"


def all_of(conditions: Sequence[str]) -> str:
    return joined(conditions, "AND") or "1 = 1"


def case(whens: Sequence[tuple[str, str]], otherwise: str | None = None, subject: str = "") -> str:
    if not whens:
        return otherwise or "NULL"
    clauses = [f"WHEN {condition} THEN {value}" for condition, value in whens]
    if otherwise is not None:
        clauses.append(f"ELSE {otherwise}")
    opening = f"CASE {subject}".rstrip()
    if subject or len(whens) == 1 or sum(map(len, clauses)) < _LINE:
        return f"{opening} {' '.join(clauses)} END"
    return "\n".join((opening, indented("\n".join(clauses)), "END"))


def coalesce(values: Sequence[str]) -> str:
    if len(values) == 1:
        return values[0]
    return (
        f"COALESCE({', '.join(values)})" if sum(map(len, values)) < _LINE else f"COALESCE(\n{listed(values)})"
    )


def values_table(rows: Sequence[str], between: str = ",") -> str:
    """A query that gives these rows, each of which is in brackets."""
    parts = [
        f"VALUES\n{between.join(rows[at : at + _MOST_ROWS])}\n" for at in range(0, len(rows), _MOST_ROWS)
    ]
    return parts[0] if len(parts) == 1 else " UNION ALL ".join(f"SELECT * FROM ({part})" for part in parts)


def comment(text: str) -> str:
    """Users' text must not end the comment, carry it over a line, or wake a client's variables."""
    return "-- " + "".join(c if c.isprintable() and c not in "\\$&" else "_" for c in text)
