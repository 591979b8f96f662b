"""The table of inputs: how much each matters, what it is derived from, and what a notice calls it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from c50compile.analysis.outline import plain
from c50compile.analysis.report.tables import Grid, Heading, TableCell, grid, known, meter
from c50compile.analysis.show.summary import Summary
from c50compile.ir.factors import expected_scores
from c50compile.ir.model import Definition
from c50compile.ir.size import used_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Split, Tree
from c50compile.language.printer import formula_text

if TYPE_CHECKING:
    from c50compile.analysis.report.importance import Importance
    from c50compile.data.table import Dataset

_LOSSES = {"AUC": ("AUC lost", "z.4f"), "error": ("error added", "z.2%"), "RMSE": ("RMSE added", "z,.4g")}


@dataclass(frozen=True)
class Inputs:
    table: Grid
    importance: "Importance | None"
    has_gains: bool
    unused: list[str]
    factors: Grid


def inputs(summary: Summary, dataset: "Dataset | None") -> Inputs:
    """The most important first: by permutation on a dataset, or else by the trees' splits, or by usage."""
    model, importance, changed = summary.model, None, {}
    if dataset is None:
        figures, (label, style) = split_gains(model), ("share of gain", ".1%")
    else:
        from c50compile.analysis.report.importance import permutation_importance

        importance = permutation_importance(model, dataset)
        figures = {name: effect.loss for name, effect in importance.effects.items()}
        changed = {name: effect.changed for name, effect in importance.effects.items()}
        label, style = _LOSSES[importance.measure]
    names = {model.schema.inputs[at].name for at in used_inputs(model)}
    used = [usage for usage in summary.usage if usage.input in names]
    used.sort(key=lambda usage: -figures.get(usage.input, 0))
    greatest = max(0.0, *figures.values(), 0.0) or 1.0
    columns = [Heading("input", "prose"), Heading(label), Heading("", "bar")]
    columns += map(Heading, ("decisions changed" if model.decide else "answers changed", "usage", "tests"))
    rows = (
        (
            TableCell(plain(usage.input), note=_definition(model, usage.input) or usage.type),
            known(figures.get(usage.input), style),
            meter(figures.get(usage.input, 0) / greatest if figures else usage.usage),
            known(changed.get(usage.input), ".1%"),
            known(usage.usage, ".1%"),
            f"{usage.tests:,}",
        )
        for usage in used
    )
    unused = [plain(input.name) for input in model.schema.inputs if input.name not in names]
    return Inputs(grid(columns, rows), importance, bool(figures), unused, _factors(model))


def split_gains(model: Definition) -> dict[str, float]:
    """Each input's share of the variance in scores that the trees' splits account for, by their counts."""
    reading, gains = model.for_terms if isinstance(model.last, Sum) else model, dict[str, float]()
    for tree in model.parts():
        if not isinstance(tree, Tree):
            continue
        scores = expected_scores(reading, tree)
        for child, parent in enumerate(tree.parents[1:], 1):
            split = tree.nodes[parent]
            assert isinstance(split, Split)
            steps = (after - before for after, before in zip(scores[child], scores[parent], strict=True))
            gains[split.input] = gains.get(split.input, 0) + tree.weights[child] * sum(s * s for s in steps)
    total = sum(gains.values())
    return {name: gain / total for name, gain in gains.items()} if 0 < total < float("inf") else {}


def _definition(model: Definition, name: str) -> str | None:
    formula = model.schema[name].formula
    return None if formula is None else f"= {formula_text(formula)}"


def _factors(model: Definition) -> Grid:
    rows = [
        [text and plain(text) for text in (input.name, input.factor_code, input.factor_wording)]
        for input in model.schema.inputs
        if input.factor_code or input.factor_wording
    ]
    return grid([Heading("input", "name"), Heading("code", "name"), Heading("wording", "prose")], rows)
