"""Several learners, cross-validated on the same folds."""

import statistics
import time
from collections.abc import Mapping
from dataclasses import dataclass

from c50compile.analysis.evaluation import cross_validate
from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.ir.size import Size, size_of
from c50compile.learn.folds import Folds
from c50compile.learn.options import LearnOptions
from c50compile.learn.train import learn


@dataclass(frozen=True)
class Standing:
    learner: str
    error: float  # The share of rows that are wrong; for regression, the root mean squared error.
    standard_error: float
    mean_cost: float | None
    leaves: float  # The mean over the folds, as are the rules.
    rules: float
    seconds: float  # Of the quickest fit, since the first also loads the learner.


def compare(dataset: Dataset, learners: Mapping[str, LearnOptions], folds: Folds) -> list[Standing]:
    """Best first: by cost if all have costs, and otherwise by error."""
    standings = [_standing(name, dataset, options, folds) for name, options in learners.items()]
    by_cost = all(standing.mean_cost is not None for standing in standings)
    return sorted(standings, key=lambda s: ((s.mean_cost or 0) if by_cost else s.error, s.leaves + s.rules))


def _standing(name: str, dataset: Dataset, options: LearnOptions, folds: Folds) -> Standing:
    sizes: list[Size] = []
    seconds: list[float] = []

    def timed(rows: Dataset) -> Definition:
        start = time.perf_counter()
        model = learn(rows, options)
        seconds.append(time.perf_counter() - start)
        sizes.append(size_of(model))
        return model

    evaluation = cross_validate(dataset, timed, folds)
    assert evaluation.standard_error is not None
    return Standing(
        name,
        evaluation.error,
        evaluation.standard_error,
        evaluation.mean_cost,
        statistics.fmean(size.leaves for size in sizes),
        statistics.fmean(size.rules for size in sizes),
        min(seconds),
    )
