"""What each decision threshold of a two-class model would give in precision and recall."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.arithmetic import TIE
from c50compile.ir.model import Definition, Threshold
from c50compile.ir.trees import Tree
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer

_MOST_POINTS = 200
_STEPS = 10_000  # Thresholds have at most four decimals.


class Point(NamedTuple):
    threshold: float
    precision: float
    recall: float
    flagged: float  # The share of all rows that get the class.


@dataclass(frozen=True)
class Tradeoff:
    label: int  # The class that the model's threshold names, or else the event.
    base_rate: float
    points: list[Point]  # By rising threshold.


def tradeoff(model: Definition, dataset: Dataset) -> Tradeoff | None:
    """None unless there are two classes, and rows of the one in question."""
    if model.event_class is None:
        return None
    weights = np.ones(len(dataset.answers)) if dataset.weights is None else dataset.weights
    label = model.event_class if model.threshold is None else model.threshold.label
    if not (dataset.answers == label).any():
        return None
    chances, groups = np.unique(_chances(model, dataset, label), return_inverse=True)
    flagged, found = (
        np.bincount(groups, own)[::-1].cumsum()[::-1]
        for own in (weights, weights * (dataset.answers == label))
    )
    # Points are spread evenly over the rows and over the class, so that neither end of the curve is coarse.
    progress = 2 - flagged / flagged[0] - found / found[0]
    spread = np.searchsorted(progress, np.linspace(0, progress[-1], _MOST_POINTS))
    picked = range(len(chances)) if len(chances) <= _MOST_POINTS else np.unique(spread).tolist()
    points = {}
    for at in picked:
        threshold = _short_decimal(chances[at - 1] if at else 0, chances[at])
        first = int(np.searchsorted(chances, threshold - TIE))
        if first < len(chances):
            figures = (found[first] / flagged[first], found[first] / found[0], flagged[first] / flagged[0])
            points[first] = Point(threshold, *map(float, figures))
    return Tradeoff(label, float(found[0] / flagged[0]), list(points.values())) if points else None


def _chances(model: Definition, dataset: Dataset, label: int) -> Floats:
    """Each row's probability of the class; 0 or 1 where no threshold moves the answer, as by a policy."""

    def scored(threshold: float) -> tuple[Floats, Floats]:
        moved = replace(model, threshold=Threshold(label, threshold))
        plan = lower(moved, Outputs(probabilities=True, decision=False))
        answers, probabilities, *_ = Scorer(plan).score(dataset.table)
        assert probabilities is not None
        return answers, probabilities[:, label]

    at_lowest, chances = scored(1 / _STEPS)
    if not model.stages and not isinstance(model.last, Tree):
        return chances
    return np.where(scored(1)[0] == label, 1, np.where(at_lowest == label, chances, 0))


def _short_decimal(low: float, high: float) -> float:
    """Above `low` and at most `high`, if four decimals allow; and never 0."""
    for scale in (10, 100, 1000, _STEPS):
        if (decimal := np.floor((high + TIE) * scale) / scale) > low + TIE:
            break
    return max(float(decimal), 1 / _STEPS)
