"""The page's tables, as prepared text. One template lays them all out, for a screen, a phone and paper."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from c50compile.analysis.show.colours import Segment

# "name" and "answer" are short text. "condition" and "prose" wrap, and take the room that is left.
Style = Literal["figure", "name", "answer", "condition", "prose", "bar"]


class Column(NamedTuple):
    label: str  # Never users' text: it also goes into the style sheet.
    style: Style = "figure"


class Cell(NamedTuple):
    text: str
    colour: str | None = None  # Of a swatch before the text.
    key: str | None = None  # The number that it sorts by.
    bar: str | None = None  # The stops of a CSS gradient.
    note: str | None = None  # In faint letters after the text.


class Grid(NamedTuple):
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]


def grid(columns: Sequence[Column | str], rows: Iterable[Iterable[Cell | str | None]]) -> Grid:
    """A figure that is not known is None. A column with nothing else is left out."""
    cells = [list(row) for row in rows]
    kept = [at for at in range(len(columns)) if any(row[at] is not None for row in cells)]

    def whole(cell: Cell | str | None) -> Cell:
        return cell if isinstance(cell, Cell) else Cell("-" if cell is None else cell)

    headings = [Column(column) if isinstance(column, str) else column for column in columns]
    return Grid([headings[at] for at in kept], [[whole(row[at]) for at in kept] for row in cells])


def known(number: float | None, style: str) -> str | None:
    return None if number is None else format(number, style)


def gradient(segments: Iterable[Segment]) -> str:
    return ",".join(f"{each.colour} {each.start:.1%} {each.end:.1%}" for each in segments)


def meter(share: float | None) -> Cell | None:
    """A bar that fills so much of its cell."""
    if share is None:
        return None
    end = min(1.0, max(0.0, share))
    return Cell("", bar=gradient([Segment("var(--accent)", 0, end), Segment("transparent", end, 1)]))
