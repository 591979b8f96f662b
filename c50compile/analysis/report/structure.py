"""The model itself on the page: its trees node by node, and its rules and leaves as a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from c50compile.analysis.outline import (
    OutlineLine,
    Part,
    answer_text,
    depth_within,
    leaves_below,
    parts_of,
    plain,
)
from c50compile.analysis.report.tables import Grid, Heading, Style, TableCell, gradient, grid, known
from c50compile.analysis.show.colours import class_bar, class_colour
from c50compile.analysis.show.listing import cell_text, list_rules
from c50compile.ir.model import Committee, Definition
from c50compile.ir.trees import Counts, Leaf, Tree
from c50compile.support.phrasing import counted, weight_text

if TYPE_CHECKING:
    from c50compile.data.table import Dataset

# Past these, a browser grows slow. The page says what it leaves out.
_MOST_NODES = 20_000
_MOST_RULES = 10_000
_MOST_MEMBERS = 10  # Of a forest or a sum, whose trees nobody reads one by one.

_NODES_OPEN = 64
_MOST_CLASSES_COUNTED = 6
_TEXT_STYLES: dict[str, Style] = {"id": "name", "condition": "condition", "class": "answer"}


class Node(NamedTuple):
    line: OutlineLine
    id: str
    is_shown: bool
    is_open: bool | None  # None if there is nothing under it to open.
    answer: TableCell | None
    leaves: str
    cover: str | None
    event_rate: str | None
    bar: str
    counts: str


@dataclass(frozen=True)
class TreeView:
    part: Part
    size: str
    nodes: list[Node]
    depth_shown: int | None  # None if the tree is there whole.


@dataclass(frozen=True)
class Structure:
    parts: list[Part]
    trees: list[TreeView]
    trees_left_out: int
    rules: Grid
    rules_left_out: int
    members: list[int]  # Those that the table of rules has.


def structure(model: Definition, dataset: "Dataset | None") -> Structure:
    """A scorecard is all in the table, and the leaves of another sum are no rules."""
    parts = parts_of(model)
    is_voted = isinstance(model.last, Committee) and model.last.mode == "vote"
    shown = parts if is_voted or model.is_scorecard else parts[: len(model.stages) + _MOST_MEMBERS]
    trees = [] if model.is_scorecard else [part for part in parts if isinstance(part.body, Tree)]
    views = list(_tree_views([part for part in trees if part in shown]))
    listed = [part for part in parts if model.is_scorecard or not part.is_term]
    most = min(_MOST_RULES, sum(_rule_count(part) for part in listed if part in shown))
    records = list_rules(model, dataset, most=most).records() if most else []
    return Structure(
        parts,
        views,
        len(trees) - len(views),
        _rule_grid(model, records),
        sum(map(_rule_count, listed)) - len(records),
        sorted({record["member"] for record in records if record.get("member")}),
    )


def answer_cell(model: Definition, answer: float) -> TableCell:
    colour = None if model.schema.target.is_regression else class_colour(int(answer))
    return TableCell(answer_text(model, answer), colour)


def _tree_views(parts: list[Part]) -> Iterator[TreeView]:
    room = _MOST_NODES
    for part in parts:
        assert isinstance(part.body, Tree)
        if part is not parts[0] and len(part.body.nodes) > room:
            return
        depth, leaves = depth_within(part.lines, room), leaves_below(part.body)
        nodes = list(_nodes(part, leaves, depth))
        room -= len(nodes)
        size = counted(leaves[0], "leaf", "leaves")
        yield TreeView(part, size, nodes, depth if len(nodes) < len(leaves) else None)


def _nodes(part: Part, leaves: list[int], deepest: int) -> Iterator[Node]:
    model, open_depth = part.model, depth_within(part.lines, _NODES_OPEN)
    for line, below in zip(part.lines, leaves, strict=True):
        if line.depth > deepest:
            continue
        counts = None if model.schema.target.is_regression else line.counts
        yield Node(
            line,
            plain(line.id),
            line.depth <= open_depth,
            None if line.answer is not None or line.depth == deepest else line.depth < open_depth,
            None if line.answer is None else answer_cell(model, line.answer),
            counted(below, "leaf", "leaves"),
            None if line.cover is None else weight_text(line.cover),
            known(line.event_rate, ".1%"),
            gradient(class_bar(counts)),
            _counts_text(model, counts or ()),
        )


def _counts_text(model: Definition, counts: Counts) -> str:
    """A few classes keep their order. Of many, the heaviest come first, and the rest are added up."""
    present = [(label, count) for label, count in enumerate(counts) if count]
    if len(counts) > _MOST_CLASSES_COUNTED:
        present.sort(key=lambda pair: -pair[1])
    named = present if len(present) <= _MOST_CLASSES_COUNTED + 1 else present[:_MOST_CLASSES_COUNTED]
    pairs = [(answer_text(model, label), count) for label, count in named]
    if rest := present[len(named) :]:
        pairs.append(("all others", sum(count for _, count in rest)))
    return ", ".join(f"{name}\N{NO-BREAK SPACE}{weight_text(count)}" for name, count in pairs)


def _rule_count(part: Part) -> int:
    """How many rows the table of rules has for it."""
    if isinstance(part.body, Tree):
        return sum(isinstance(node, Leaf) for node in part.body.nodes)
    return len(part.body.rules) + isinstance(part.body.otherwise, Leaf)


def _rule_grid(model: Definition, records: list[dict[str, Any]]) -> Grid:
    colours = {label: class_colour(at) for at, label in enumerate(model.schema.target.classes)}

    def cell(column: str, value: Any) -> TableCell | None:
        if value is None:
            return None
        if column in _TEXT_STYLES:
            return TableCell(plain(cell_text(column, value)), colours[value] if column == "class" else None)
        return TableCell(cell_text(column, value), key=f"{value:.6g}")

    names = list(records[0]) if records else []
    columns = [
        Heading(name.replace("_", " "), "answer" if name in ("value", "points") else "figure")
        if name not in _TEXT_STYLES
        else Heading(name, _TEXT_STYLES[name])
        for name in names
    ]
    return grid(columns, (map(cell, names, record.values()) for record in records))
