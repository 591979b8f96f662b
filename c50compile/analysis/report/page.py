"""A model as one HTML page that needs nothing else, and as a fragment for a notebook."""

import base64
import hashlib
from dataclasses import dataclass
from typing import TYPE_CHECKING

from c50compile import __version__
from c50compile.analysis.outline import answer_text, depth_within, parts_of, plain
from c50compile.analysis.report.decisions import decisions
from c50compile.analysis.report.inputs import inputs
from c50compile.analysis.report.structure import answer_cell, structure
from c50compile.analysis.report.tables import Grid, Heading, grid
from c50compile.analysis.show.listing import cell_text
from c50compile.analysis.show.pictures import to_svg
from c50compile.analysis.show.summary import summarise
from c50compile.ir.model import Definition
from c50compile.ir.size import headline
from c50compile.ir.trees import Tree
from c50compile.language.spelling import number_text
from c50compile.support.bulk import in_bulk
from c50compile.support.phrasing import counted, weight_text
from c50compile.support.templates import render

if TYPE_CHECKING:
    from c50compile.data.table import Dataset

_RULES_SHOWN = 50
_NOTEBOOK_NODES = 63
_NOTEBOOK_RULES = 25


@dataclass(frozen=True)
class FileNames:
    """What the page calls its model and its data: files' names, without their folders."""

    model: str | None = None
    data: str | None = None
    is_training_data: bool = False  # False if that is not known.


@in_bulk()
def report_html(model: Definition, dataset: "Dataset | None" = None, origin: FileNames | None = None) -> str:
    """With a dataset, the page also says how the model and each of its rules do on it."""
    # Usage and importance need the rows themselves.
    rows = None if dataset is None or dataset.tally else dataset
    summary, measured = summarise(model, None if rows is None else rows.table), None
    if dataset is not None:
        from c50compile.analysis.report.results import results

        measured = results(model, dataset)
    script, event = render("report/report.js"), model.event_class
    return render(
        "report/report.html.j2",
        origin=origin or FileNames(),
        version=__version__,
        model=model,
        target=plain(model.schema.target.name),
        classes=[answer_cell(model, label) for label in range(len(model.schema.target.classes))],
        event=None if event is None else answer_text(model, event),
        summary=summary,
        facts=summary.facts(),
        costs=_costs(model),
        results=measured,
        decisions=decisions(model, dataset),
        inputs=inputs(summary, rows),
        structure=structure(model, dataset),
        rules_shown=_RULES_SHOWN,
        style=render("report/report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        plain=plain,
        counted=counted,
        weight_text=weight_text,
    )


def _costs(model: Definition) -> Grid:
    rows = (
        (answer_text(model, predicted), answer_text(model, true), number_text(cost))
        for predicted, row in enumerate(model.costs or ())
        for true, cost in enumerate(row)
        if predicted != true and cost != 1
    )
    return grid([Heading("predicted", "name"), Heading("true", "name"), "cost"], rows)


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
