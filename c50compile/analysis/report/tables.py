"""The page's tables, as prepared text. One template lays them all out, for a screen, a phone and paper."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from c50compile.analysis.show.colours import Segment

# "name" and "answer" are short text. "condition" and "prose" wrap, and take the room that is left.
Style = Literal["figure", "name", "answer", "condition", "prose", "bar"]


class Heading(NamedTuple):
    label: str  # Never users' text: it also goes into the style sheet.
    style: Style = "figure"


class TableCell(NamedTuple):
    text: str
    colour: str | None = None  # Of a swatch before the text.
    key: str | None = None  # The number that it sorts by.
    bar: str | None = None  # The stops of a CSS gradient.
    note: str | None = None  # In faint letters after the text.


class Grid(NamedTuple):
    columns: Sequence[Heading]
    rows: Sequence[Sequence[TableCell]]


def grid(columns: Sequence[Heading | str], rows: Iterable[Iterable[TableCell | str | None]]) -> Grid:
    """A figure that is not known is None. A column with nothing else is left out."""
    cells = [list(row) for row in rows]
    kept = [at for at in range(len(columns)) if any(row[at] is not None for row in cells)]

    def whole(cell: TableCell | str | None) -> TableCell:
        return cell if isinstance(cell, TableCell) else TableCell("-" if cell is None else cell)

    headings = [Heading(column) if isinstance(column, str) else column for column in columns]
    return Grid([headings[at] for at in kept], [[whole(row[at]) for at in kept] for row in cells])


def known(number: float | None, style: str) -> str | None:
    return None if number is None else format(number, style)


def gradient(segments: Iterable[Segment]) -> str:
    return ",".join(f"{each.colour} {each.start:.1%} {each.end:.1%}" for each in segments)


def meter(share: float | None) -> TableCell | None:
    """A bar that fills so much of its cell."""
    if share is None:
        return None
    end = min(1.0, max(0.0, share))
    return TableCell("", bar=gradient([Segment("var(--accent)", 0, end), Segment("transparent", end, 1)]))
