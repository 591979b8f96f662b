"""The options of one C5.0 fit, with defaults filled in and costs turned into weights."""

from dataclasses import dataclass

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.learn.arrays import Mask, Weights
from c50compile.learn.options import LearnOptions
from c50compile.learn.weights import row_weights


@dataclass(frozen=True, eq=False)
class Settings:
    options: LearnOptions
    min_cases: float  # In the units of the weights, so rescaled under two-class costs.
    grouping: bool
    global_pruning: bool
    usable: Mask  # By column: False once winnowed out.
    costs: Floats | None  # [predicted, true]. None if all mistakes cost 1.
    multipliers: Floats  # By class: what two-class costs multiply its rows' weights by. Otherwise ones.

    @classmethod
    def of(cls, dataset: Dataset, options: LearnOptions) -> "Settings":
        classes = len(dataset.target.classes)
        costs = None if options.costs is None else np.array(options.costs, np.float64)
        if costs is not None and np.array_equal(costs, 1 - np.eye(classes)):
            costs = None
        multipliers = np.ones(classes) if costs is None else _multipliers(dataset, costs)
        min_cases = 2 if options.min_cases is None else options.min_cases
        return cls(
            options,
            min_cases=float(np.float32(min_cases * multipliers.min())),
            grouping=options.grouping is not False,
            global_pruning=options.global_pruning is not False and costs is None,
            usable=np.ones(len(dataset.table.inputs), np.bool_),
            costs=costs,
            multipliers=multipliers,
        )

    def starting_weights(self, dataset: Dataset) -> Weights:
        """Weights average 1, so that `min_cases` counts average rows."""
        weights = row_weights(dataset)
        if self.costs is not None:
            weights = weights * self.multipliers[dataset.answers.astype(np.intp)]
        return weights.astype(np.float32)


def _multipliers(dataset: Dataset, costs: Floats) -> Floats:
    """With two classes, each weighs as much as it costs to miss, and the total weight stays the same."""
    if len(costs) != 2 or not (costs[1, 0] > 0 and costs[0, 1] > 0):
        return np.ones(len(costs))
    missing = np.array([costs[1, 0], costs[0, 1]])
    totals = np.bincount(dataset.answers.astype(np.intp), row_weights(dataset), minlength=2)
    return np.asarray(missing * totals.sum() / (missing @ totals), np.float32).astype(np.float64)
