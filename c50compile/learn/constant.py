"""Telling the user why a learned model tests nothing."""

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.schema import level_text
from c50compile.learn.options import LearnOptions
from c50compile.learn.weights import class_totals, weighted_by_class
from c50compile.support.phrasing import counted, listed, named, option, shown

_LIMITS = ("max_leaves", "min_cases", "min_split", "min_leaf", "min_gain", "min_cover", "alpha", "confidence")
_FEW_ROWS = 10
_UNEVEN = 0.7  # From this share of the commonest class on, a test can matter without changing any answer.


def why_constant(model: Definition, dataset: Dataset, options: LearnOptions) -> str | None:
    """None if the model has any test."""
    if any(part.rules if isinstance(part, Ruleset) else part.nodes[1:] for part in model.parts()):
        return None
    head = "the model gives every row the same answer"
    if limits := [named(name, None) for name in _LIMITS if getattr(options, name) is not None]:
        return f"{head}: no test was worth keeping under {listed(limits)}; try without"
    if dataset.table.row_count < _FEW_ROWS:
        return f"{head}: {counted(dataset.table.row_count, 'row')} are too few to support a test"
    if options.algorithm == "chaid":
        return f"{head}: no column's groups differ significantly; a higher {option('significance')} asks less"
    if not dataset.target.is_regression and (options.pruning != "none" or options.algorithm == "compact"):
        totals = class_totals(weighted_by_class(dataset, model.class_weights))
        if (share := totals.max() / totals.sum()) >= _UNEVEN:
            label = shown(level_text(dataset.target.classes[totals.argmax()]))
            others = ", scorecard or chaid" if len(totals) == 2 else " or chaid"
            return (
                f"{head}: {share:.1%} of the rows are {label}, and {options.algorithm} keeps only tests that "
                f"save errors. For a rare event use {option('algorithm', 'segments')}{others}, "
                f"which find rates, or give {option('class_weights', 'balanced')} or {option('costs')}"
            )
    return f"{head}: no test on these columns tells enough about {shown(dataset.target.name)} to be kept"
