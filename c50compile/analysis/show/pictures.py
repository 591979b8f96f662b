"""A tree as a picture: SVG that is laid out here, or DOT for Graphviz to lay out."""

from dataclasses import dataclass
from itertools import accumulate

from rich.cells import cell_len, set_cell_size

from c50compile.analysis.outline import Part, answer_text, leaves_below, parts_of, plain, rate_text
from c50compile.analysis.show.colours import Segment, class_bar, class_colour
from c50compile.ir.model import Definition
from c50compile.ir.trees import Tree
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option, weight_text
from c50compile.support.templates import render

# In pixels. Text is set in a fixed-width font, so that its width is known without measuring it.
_CHARACTER, _PADDING, _MARGIN = 7.3, 10, 16
_CARD_HEIGHT, _ROW_HEIGHT, _COLUMN_SPACING, _LEGEND_HEIGHT, _SWATCH = 50, 60, 28, 22, 16
_MOST_CHARACTERS = 44
_LEAST_WIDTH = 360


@dataclass
class _Card:
    """A node: the test that leads to it, and under that its answer and its weight."""

    id: str
    parent: int | None
    depth: int
    test: str
    full_test: str
    answer: str
    note: str
    colour: str | None  # Of a leaf's class.
    bar: list[Segment]
    x: float = 0
    y: float = 0
    width: float = 0


def to_svg(model: Definition, member: int | None = None, depth: int | None = None) -> str:
    """The root is at the left, so that every test has a line of its own and the picture grows downward."""
    part = tree_part(model, member)
    cards = _cards(part, depth)
    widths = [0.0] * (max(card.depth for card in cards) + 1)
    for card in cards:
        characters = max(cell_len(card.test), cell_len(f"{card.answer} {card.note}") + 1)
        widths[card.depth] = max(widths[card.depth], round(characters * _CHARACTER) + 2 * _PADDING)
    lefts = list(accumulate((width + _COLUMN_SPACING for width in widths), initial=float(_MARGIN)))
    width = max(lefts[-1] - _COLUMN_SPACING + _MARGIN, _LEAST_WIDTH)
    legend = _legend(part.model, width)
    top = legend[-1][1] + _LEGEND_HEIGHT + _PADDING if legend else _MARGIN

    children: list[list[_Card]] = [[] for _ in cards]
    for card in cards[1:]:
        children[card.parent or 0].append(card)
    for row, card in enumerate(card for card, below in zip(cards, children, strict=True) if not below):
        card.y = top + row * _ROW_HEIGHT
    for card, below in zip(reversed(cards), reversed(children), strict=True):
        card.x, card.width = lefts[card.depth], widths[card.depth]
        if below:
            card.y = round((below[0].y + below[-1].y) / 2)
    return render(
        "report/tree.svg.j2",
        title=f"Decision tree for {plain(model.schema.target.name)}",
        width=width,
        height=cards[-1].y + _CARD_HEIGHT + _MARGIN,
        legend=legend,
        cards=cards,
        card_height=_CARD_HEIGHT,
        padding=_PADDING,
        spacing=_COLUMN_SPACING,
    )


def to_dot(model: Definition, member: int | None = None, depth: int | None = None) -> str:
    def string(text: str) -> str:
        return text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")

    return render("report/tree.dot.j2", cards=_cards(tree_part(model, member), depth), string=string)


def tree_part(model: Definition, member: int | None) -> Part:
    part = parts_of(model, member)[-1]
    if part.member is not None and member is None:
        kind = "a sum of trees" if part.is_term else "a committee"
        raise C50Error(f"this is {kind}; draw one with {option('member', 1)} to {part.member}")
    if not isinstance(part.body, Tree):
        raise C50Error("rules have no picture; list them as rules, or see them in the report")
    return part


def _cards(part: Part, depth: int | None) -> list[_Card]:
    model, tree = part.model, part.body
    assert isinstance(tree, Tree)
    leaves, has_classes = leaves_below(tree), not model.schema.target.is_regression
    cards, places = list[_Card](), dict[int, int]()
    for index, line in enumerate(part.lines):
        if depth is not None and line.depth > depth:
            continue
        notes = []
        if line.cover is not None:
            notes.append(
                counted(line.cover, "row") if part.counts_rows else f"weight {weight_text(line.cover)}"
            )
        if line.event_rate is not None:
            notes.append(_shortened(rate_text(part, line.event_rate)))
        if line.hand_set:
            notes.append("set by hand")
        if line.answer is None and line.depth == depth:
            notes.append(counted(leaves[index], "leaf", "leaves"))
        places[index] = len(cards)
        cards.append(
            _Card(
                plain(line.id),
                places[tree.parents[index]] if index else None,
                line.depth,
                _shortened(line.test),
                line.test,
                "" if line.answer is None else _shortened(answer_text(model, line.answer)),
                ", ".join(notes),
                class_colour(int(line.answer)) if has_classes and line.answer is not None else None,
                class_bar(line.counts) if has_classes else [],
            )
        )
    return cards


def _shortened(text: str) -> str:
    return text if cell_len(text) <= _MOST_CHARACTERS else set_cell_size(text, _MOST_CHARACTERS - 1) + "…"


def _legend(model: Definition, width: float) -> list[tuple[float, float, str, str]]:
    """Each class's place, colour and label, in as many lines as they need."""
    entries, x, y = [], float(_MARGIN), float(_MARGIN)
    for label in range(len(model.schema.target.classes)):
        text = _shortened(answer_text(model, label))
        room = _SWATCH + round(cell_len(text) * _CHARACTER) + _MARGIN
        if x + room > width and x > _MARGIN:
            x, y = _MARGIN, y + _LEGEND_HEIGHT
        entries.append((x, y, class_colour(label), text))
        x += room
    return entries
