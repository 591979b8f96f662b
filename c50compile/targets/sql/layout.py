"""Putting pieces of SQL together."""

import re
from collections.abc import Callable, Iterable, Sequence

# Stands for a line break of the user's own until the text is finished, so that indenting leaves it alone.
_HELD_BREAK = "\0"
# Engines limit how deep an expression is, and `a + b + c` is as deep as it is long.
_GROUP = 24
# These stand around a long part until the text is finished. No valid text holds a lone surrogate.
OPEN_PART, CLOSE_PART = "\ud800", "\ud801"
OPEN_REFERENCE, CLOSE_REFERENCE = "\ud802", "\ud803"  # Around the number of a named value.
_USUAL_NAME = 18
_SHORT_LINE = 110
_SHORT_TERM = 40
_BLANK = re.compile(r"\{([a-z_]+)\}")


def filled(pattern: str, **values: str) -> str:
    """Unlike `str.format`, it leaves the braces of a regular expression alone."""
    return _BLANK.sub(lambda blank: values[blank[1]], pattern)


def hold_breaks(text: str) -> str:
    return text.replace("\n", _HELD_BREAK)


def release_breaks(text: str) -> str:
    return text.replace(_HELD_BREAK, "\n")


def with_parts(text: str, change: Callable[[str], str]) -> str:
    """The text with each of its long parts changed, the innermost first."""
    open_parts: list[list[str]] = [[]]
    for piece in re.split(f"([{OPEN_PART}{CLOSE_PART}])", text):
        if piece == OPEN_PART:
            open_parts.append([])
        else:
            piece = change("".join(open_parts.pop())) if piece == CLOSE_PART else piece
            open_parts[-1].append(piece)
    return "".join(open_parts[0])


def indented(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def comment(text: str) -> str:
    """Users' text must not end the comment, carry it over a line, or wake a client's variables."""
    return "-- " + "".join(c if c.isprintable() and c not in "\\$&" else "_" for c in text)


def remarked(text: str, remark: str) -> str:
    """With a comment at the end of its first line. Unless it has several, nothing more can follow on it."""
    if not remark:
        return text
    first, line_break, rest = text.partition("\n")
    return f"{first}  {comment(remark)}{line_break}{rest}"


def listed(items: Sequence[str], remarks: Iterable[str] = (), between: str = ",") -> str:
    """One item to a line, indented."""
    ends, notes = [between] * (len(items) - 1) + [""], iter(remarks)
    return "\n".join(
        indented(remarked(x + end, next(notes, ""))) for x, end in zip(items, ends, strict=False)
    )


def joined(parts: Sequence[str], operator: str, space: str = " ") -> str:
    """Parts with an associative operator between them, bracketed in groups."""
    glue = f"{space}{operator} "
    opening, closing = (OPEN_PART, CLOSE_PART) if operator == "+" else ("(", ")")
    while len(parts) > _GROUP:
        parts = [
            opening + glue.join(parts[at : at + _GROUP]) + space.strip(" ") + closing
            for at in range(0, len(parts), _GROUP)
        ]
    return glue.join(parts)


def summed(terms: Sequence[str]) -> str:
    """Long terms get a line each, and may end in a comment."""
    if all(len(term) <= _SHORT_TERM and "--" not in term for term in terms):
        return joined(terms, "+") or "0"
    return f"{OPEN_PART}\n{indented(joined(terms, '+', chr(10)))}\n{CLOSE_PART}"


def total(terms: Sequence[str]) -> str:
    """A sum that can stand as an operand."""
    text = summed(terms)
    return text if text.startswith(f"{OPEN_PART}\n") or len(terms) < 2 else f"({text})"


def _is_short(text: str) -> bool:
    return "\n" not in text and len(text) + _USUAL_NAME * text.count(OPEN_REFERENCE) < _SHORT_LINE


def any_of(conditions: Sequence[str]) -> str:
    return conditions[0] if len(conditions) == 1 else f"({joined(conditions, 'OR')})"


def all_of(conditions: Sequence[str]) -> str:
    return joined(conditions, "AND") or "1 = 1"


def case(
    whens: Sequence[tuple[str, str]],
    otherwise: str | None = None,
    subject: str = "",
    remarks: Sequence[str] = (),
    *,
    in_lines: bool = False,
) -> str:
    if not whens:
        return otherwise or "NULL"
    clauses = [f"WHEN {condition} THEN {value}" for condition, value in whens]
    if otherwise is not None:
        clauses.append(f"ELSE {otherwise}")
    opening, line = f"CASE {subject}".rstrip(), " ".join(clauses)
    if not (in_lines or any(remarks)) and (len(whens) == 1 or _is_short(line)):
        return f"{opening} {line} END"
    return f"{opening}\n{listed(clauses, remarks, between='')}\nEND"


def coalesce(values: Sequence[str]) -> str:
    if len(values) == 1:
        return values[0]
    line = ", ".join(values)
    return f"COALESCE({line})" if _is_short(line) or len(values) == 2 else f"COALESCE(\n{listed(values)}\n)"
