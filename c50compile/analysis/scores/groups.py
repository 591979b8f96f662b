"""Scored rows, counted in groups that are alike in their outputs and their true class.

It is what `GROUP BY` gives over a scoring query, and every measure of classes is made from it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from c50compile.analysis.scores.tallying import tallied
from c50compile.data import arrow
from c50compile.data.table import Dataset, Floats, Selection
from c50compile.ir.model import Definition
from c50compile.ir.trees import Tree
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs, Plan
from c50compile.scoring.lookup import Positions
from c50compile.scoring.scorer import Scorer

_BATCH_CELLS = 2**18  # So that a batch and the work on it stay in the processor's cache.
_FEWEST_BATCH_ROWS = 4096
_GREATEST_WEIGHT = 1e100
_TRUTH, _ANSWER, _DECISION, _PROBABILITIES = range(4)


class Groups(NamedTuple):
    keys: Floats  # [group, column]: the true class, the answer, the decision, and each class's probability.
    weights: Floats
    squares: Floats  # The sum of the rows' squared weights, which sets the width of an interval.

    @property
    def truths(self) -> Positions:
        return self.keys[:, _TRUTH].astype(np.intp)

    @property
    def answers(self) -> Positions:
        return self.keys[:, _ANSWER].astype(np.intp)

    @property
    def numbers(self) -> Floats:
        """A regression's answers."""
        return self.keys[:, _ANSWER]

    @property
    def decisions(self) -> Positions:
        """Positions in the model's outcomes; all 0 if it has none."""
        return self.keys[:, _DECISION].astype(np.intp)

    @property
    def probabilities(self) -> Floats:
        return self.keys[:, _PROBABILITIES:]

    def take(self, chosen: Selection) -> "Groups":
        return Groups(*(part[chosen] for part in self))


def plan_to_measure(model: Definition) -> Plan:
    """A tree of classes keeps its reasons, so that a table can be `tallied` by them."""
    has_classes = not model.schema.target.is_regression
    return lower(model, Outputs(has_classes, has_classes and isinstance(model.body, Tree), points=False))


def scored_groups(plan: Plan, dataset: Dataset) -> Groups:
    """By a `plan_to_measure`."""
    return merged(_batches(plan, tallied(plan, _with_moderate_weights(dataset))))


def _with_moderate_weights(dataset: Dataset) -> Dataset:
    """Weights are squared, so ones of a wild scale are counted relative to the greatest."""
    if dataset.tally is not None or dataset.weights is None:
        return dataset
    greatest = dataset.weights.max()
    is_moderate = 1 / _GREATEST_WEIGHT < greatest < _GREATEST_WEIGHT
    return dataset if is_moderate else replace(dataset, weights=dataset.weights / greatest)


def _batches(plan: Plan, dataset: Dataset) -> Iterator[Groups]:
    scorer, width = Scorer(plan), _PROBABILITIES + len(plan.schema.target.classes)
    size = max(_FEWEST_BATCH_ROWS, _BATCH_CELLS // width)
    for start in range(0, dataset.table.row_count, size):
        rows = slice(start, start + size)
        scores = scorer.score(dataset.table.take(rows))
        keys = np.empty((len(scores.answers), width))
        keys[:, _TRUTH], keys[:, _ANSWER] = dataset.answers[rows], scores.answers
        keys[:, _DECISION] = 0 if scores.decisions is None else scores.decisions
        if scores.probabilities is not None:
            keys[:, _PROBABILITIES:] = scores.probabilities
        weights = None if dataset.weights is None else dataset.weights[rows]
        squares = None if weights is None else weights**2
        yield _grouped(keys, weights, squares if dataset.tally is None else dataset.tally.squares[rows])


def merged(parts: Iterable[Groups]) -> Groups:
    """Parts are regrouped as they pile up, to save memory. A group may still stand twice."""
    pending: list[Groups] = []
    size = 0
    for part in parts:
        pending.append(part)
        size += len(part.keys)
        if size > 4 * len(pending[0].keys):
            pending = [_grouped(*_joined(pending))]
            size = len(pending[0].keys)
    return _joined(pending)


def _joined(parts: Sequence[Groups]) -> Groups:
    return Groups(*map(np.concatenate, zip(*parts, strict=True)))


def _grouped(keys: Floats, weights: Floats | None, squares: Floats | None) -> Groups:
    """Each row of keys is hashed as one string of bytes, which needs no sort."""
    count, width = keys.shape
    records = pa.Array.from_buffers(pa.binary(keys.itemsize * width), count, [None, pa.py_buffer(keys)])
    encoded = records.dictionary_encode()
    places = arrow.to_numpy(encoded.indices)
    distinct = np.frombuffer(encoded.dictionary.buffers()[1], np.float64, len(encoded.dictionary) * width)
    totals = np.bincount(places, weights).astype(np.float64)
    squared = totals if squares is None else np.bincount(places, squares).astype(np.float64)
    return Groups(distinct.reshape(-1, width), totals, squared)
