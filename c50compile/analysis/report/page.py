"""A model as one HTML page that needs nothing else, and as a fragment for a notebook."""

import base64
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from c50compile.analysis.outline import Part, answer_text, depth_within, leaves_below, parts_of, plain
from c50compile.analysis.show.colours import class_bar, class_colour
from c50compile.analysis.show.listing import TEXT_COLUMNS, Listing, cell_text, list_rules
from c50compile.analysis.show.pictures import to_svg
from c50compile.analysis.show.summary import summarise
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.schema import level_text
from c50compile.ir.size import headline
from c50compile.ir.trees import Leaf, Tree
from c50compile.language.spelling import value_text
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import counted, weight_text
from c50compile.support.templates import render

if TYPE_CHECKING:
    from c50compile.analysis.evaluation import Evaluation
    from c50compile.data.table import Dataset

# Past these, a browser grows slow. The page says what it leaves out.
_MOST_NODES = 20_000
_MOST_RULES = 10_000
_WIDEST_MATRIX = 30

_NODES_OPEN = 40
_RULES_SHOWN = 50
_NOTEBOOK_NODES = 63
_NOTEBOOK_RULES = 25


@dataclass(frozen=True)
class _TreeView:
    title: str
    size: str
    nodes: list[dict[str, Any]]
    depth_shown: int | None  # None if the tree is there whole.


@in_bulk()
def report_html(model: Definition, dataset: "Dataset | None" = None) -> str:
    """With a dataset, the page also says how the model and each of its rules do on it."""
    summary = summarise(model, None if dataset is None else dataset.table)
    trees = [part for part in parts_of(model) if isinstance(part.body, Tree)]
    views, script = list(_tree_views(trees)), render("report/report.js")
    return render(
        "report/report.html.j2",
        target=plain(model.schema.target.name),
        summary=summary,
        facts=summary.facts(),
        legend=_legend(model),
        trees=views,
        trees_left_out=len(trees) - len(views),
        rules=_rule_table(model, list_rules(model, dataset, most=_MOST_RULES)),
        rules_shown=_RULES_SHOWN,
        results=None if dataset is None else _results(model, dataset),
        style=render("report/report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        plain=plain,
    )


def notebook_html(model: Definition) -> str:
    """The top of the tree, or the first rules. It has no script, and no style that reaches outside it."""
    parts = parts_of(model)
    first = next((part for part in parts if part.member == 1), parts[-1])
    picture = None
    if isinstance(first.body, Tree):
        picture = to_svg(model, first.member, depth_within(first.lines, _NOTEBOOK_NODES))
    rulesets = [p for p in parts if not isinstance(p.body, Tree) and p.member in (None, 1)]
    lines = [line for part in rulesets for line in part.lines if line.answer is not None]
    return render(
        "report/notebook.html.j2",
        target=plain(model.schema.target.name),
        headline=headline(model),
        is_committee=first.member is not None,
        picture=picture,
        rules=[
            (plain(line.id), line.test, answer_text(model, line.answer or 0), line.cover, line.confidence)
            for line in lines[:_NOTEBOOK_RULES]
        ],
        more=max(0, len(lines) - _NOTEBOOK_RULES),
        cell_text=cell_text,
    )


def _legend(model: Definition) -> list[tuple[str, str]]:
    return [(answer_text(model, c), class_colour(c)) for c in range(len(model.schema.target.classes))]


def _tree_views(parts: list[Part]) -> Iterator[_TreeView]:
    room = _MOST_NODES
    for part in parts:
        assert isinstance(part.body, Tree)
        if part is not parts[0] and len(part.body.nodes) > room:
            return
        depth, leaves = depth_within(part.lines, room), leaves_below(part.body)
        nodes = list(_nodes(part, leaves, depth))
        room -= len(nodes)
        size = counted(leaves[0], "leaf", "leaves")
        yield _TreeView(part.title.capitalize(), size, nodes, depth if len(nodes) < len(leaves) else None)


def _nodes(part: Part, leaves: list[int], deepest: int) -> Iterator[dict[str, Any]]:
    model, open_depth = part.model, depth_within(part.lines, _NODES_OPEN)
    has_classes = not model.schema.target.is_regression
    for line, below in zip(part.lines, leaves, strict=True):
        if line.depth > deepest:
            continue
        counts = line.counts if has_classes else None
        stops = (f"{s.colour} {s.start:.1%} {s.end:.1%}" for s in class_bar(counts))
        heaviest = sorted(((n, label) for label, n in enumerate(counts or ()) if n), reverse=True)[:8]
        yield {
            "line": line,
            "id": plain(line.id),
            "is_shown": line.depth <= open_depth,
            "is_open": None if line.answer is not None or line.depth == deepest else line.depth < open_depth,
            "answer": None if line.answer is None else answer_text(model, line.answer),
            "colour": class_colour(int(line.answer)) if has_classes and line.answer is not None else None,
            "leaves": counted(below, "leaf", "leaves"),
            "cover": "" if line.cover is None else weight_text(line.cover),
            "bar": ",".join(stops),
            "mix": ", ".join(f"{answer_text(model, label)} {weight_text(n)}" for n, label in heaviest),
        }


def _rule_table(model: Definition, listing: Listing) -> dict[str, Any]:
    colours = {label: class_colour(at) for at, label in enumerate(model.schema.target.classes)}

    def cell(column: str, value: Any) -> tuple[str, Any, str | None]:
        """Its text, the number that it sorts by, and the colour of its class."""
        is_text = column in TEXT_COLUMNS
        number = None if is_text or value is None else f"{value:.6g}"
        return plain(cell_text(column, value)), number, colours[value] if column == "class" else None

    return {
        "columns": [(name, name in TEXT_COLUMNS) for name in listing.columns],
        "rows": [list(map(cell, listing.columns, row)) for row in listing.rows],
        "left_out": sum(map(_deciding_count, model.parts())) - len(listing),
    }


def _deciding_count(part: Tree | Ruleset) -> int:
    """How many rows the table of rules has for it."""
    if isinstance(part, Tree):
        return sum(isinstance(node, Leaf) for node in part.nodes)
    return len(part.rules) + isinstance(part.otherwise, Leaf)


def _results(model: Definition, dataset: "Dataset") -> dict[str, Any]:
    from c50compile.analysis.evaluation import evaluate
    from c50compile.analysis.report.tradeoff import tradeoff

    evaluation, curve = evaluate(model, dataset), tradeoff(model, dataset)
    labels = [plain(level_text(figures.label)) for figures in evaluation.classes]
    mistakes = evaluation.commonest_mistakes(_WIDEST_MATRIX)
    return {
        "evaluation": evaluation,
        "labels": labels,
        "matrix": _matrix(evaluation) if len(labels) <= _WIDEST_MATRIX else None,
        "mistakes": [(labels[true], labels[given], weight_text(rows)) for true, given, rows in mistakes],
        "curve": curve,
        "curve_label": curve and value_text(model.schema.target.classes[curve.label]),
        "weight_text": weight_text,
    }


def _matrix(evaluation: "Evaluation") -> list[list[tuple[str, float]]]:
    """Each cell's count, and its share of the true class."""
    return [
        [(weight_text(count), count / (figures.rows or 1)) for count in row]
        for figures, row in zip(evaluation.classes, evaluation.confusion, strict=True)
    ]
