"""How C5.0 classifies rows while it trains. Unlike a finished model, it does not smooth."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.trees import EMPTY_WEIGHT
from c50compile.learn.arrays import NONE, Codes, Ints, Mask, Weights
from c50compile.learn.counting.ranking import NUMERIC, Ranked, Samples, rank_in_row
from c50compile.learn.trees.nodes import ArrayTree, branch_of
from c50compile.learn.workers import Workers
from c50compile.support.kernels import lean_kernel

_LEAST_SHARE = 0.01  # A smaller part of a row goes no further than a threshold.
_ROWS_PER_TASK = 2**15
# A row with missing values may reach most of the leaves, so calls are not measured in rows.
_SHARES_PER_CALL = 2**25


class Predictions(NamedTuple):
    predicted: NDArray[np.int32]
    confidence: Weights


class _Lookup(NamedTuple):
    weights: Floats  # By node.
    shares: Weights  # [node, class]. An empty leaf has those of its parent.
    soft: Floats  # As for `to_tree`, or empty.
    costs: Floats  # Or empty.
    styles: Ints
    values: Floats
    value_starts: Ints


class Classifier:
    def __init__(
        self,
        data: Ranked,
        tree: ArrayTree,
        workers: Workers,
        costs: Floats | None,
        soft: Floats | None = None,
    ) -> None:
        self._samples, self._tree, self._workers = data.samples, tree, workers
        weights = tree.counts.sum(axis=1)
        scoring = np.where(weights < EMPTY_WEIGHT, tree.parents(), np.arange(len(weights)))
        shares = tree.counts[scoring].astype(np.float32) / weights[scoring, None].astype(np.float32)
        soft, costs = (np.empty((0, 0)) if array is None else array for array in (soft, costs))
        self._lookup = _Lookup(weights, shares, soft, costs, data.styles, data.values, data.value_starts)

    def classify(self, rows: Codes | None = None, *, top: int = 0, hidden: int = NONE) -> Predictions:
        """By the subtree under `top`, as if the column `hidden` held only missing values."""
        listed = np.arange(len(self._samples.labels), dtype=np.uint32) if rows is None else rows
        predictions = Predictions(np.empty(len(listed), np.int32), np.empty(len(listed), np.float32))
        nodes, classes = self._tree.counts.shape

        def classify_from(start: int) -> None:
            end = min(start + _ROWS_PER_TASK, len(listed))
            while start < end:
                self._workers.check_stop()
                start += _classify(
                    self._samples, self._tree, self._lookup, listed[start:end], top, hidden,
                    predictions.predicted[start:end], predictions.confidence[start:end],
                    np.empty(nodes, np.int64), np.empty(nodes, np.float32), np.zeros((2, classes)),
                )  # fmt: skip

        self._workers.map(classify_from, range(0, len(listed), _ROWS_PER_TASK))
        return predictions

    def is_wrong(self, rows: Codes, *, top: int = 0) -> Mask:
        return np.asarray(self.classify(rows, top=top).predicted != self._samples.labels[rows])


@lean_kernel
def _classify(
    samples: Samples, tree: ArrayTree, lookup: _Lookup, rows: Codes, top: int, hidden: int,
    predicted: NDArray[np.int32], confidence: Weights, pending: Ints, parts: Weights, scratch: Floats,
) -> int:  # fmt: skip
    """Classify `rows` in turn, stopping early after _SHARES_PER_CALL. Gives how many were done.

    A row is split among branches at a missing value or a soft cut. `pending` and `parts` are the stack of
    the nodes that it has yet to visit, and how much of it reaches each.
    """
    totals, losses, effort = scratch[0], scratch[1], 0
    for position in range(len(rows)):
        if effort > _SHARES_PER_CALL:
            return position
        row, index, part, waiting = rows[position], top, np.float32(1), 0
        while True:
            node = tree.nodes[np.uint64(index)]
            if not node.branches:
                effort += len(totals)
                for label in range(len(totals)):
                    totals[label] += part * lookup.shares[index, label]
            else:
                column = np.uint32(node.column)
                size = samples.sizes[column]
                rank = size if column == hidden else rank_in_row(samples, row, node.column)
                branch = branch_of(node, tree.routes, rank, size)
                if branch == NONE:
                    for child in range(node.child, node.child + node.branches):
                        if lookup.weights[child] > EMPTY_WEIGHT:
                            pending[waiting] = child
                            parts[waiting] = part * lookup.weights[child] / lookup.weights[index]
                            waiting += 1
                elif len(lookup.soft) and lookup.soft[index, 0] == lookup.soft[index, 0]:
                    value = lookup.values[lookup.value_starts[column] + rank]
                    low, middle, high = lookup.soft[index, 0], lookup.soft[index, 1], lookup.soft[index, 2]
                    slope = (value - middle) / (middle - low if value <= middle else high - middle)
                    low_share = 1.0 if value <= low else 0.0 if value >= high else 0.5 - 0.5 * slope
                    for side in range(2):
                        pending[waiting] = node.child + side
                        parts[waiting] = part * (1 - low_share if side else low_share)
                        waiting += parts[waiting] >= _LEAST_SHARE
                elif part >= _LEAST_SHARE or lookup.styles[column] != NUMERIC:
                    index = node.child + branch
                    continue
            if not waiting:
                break
            waiting -= 1
            index, part = pending[waiting], parts[waiting]

        best, all_losses = 0, 0.0
        for label in range(len(totals)):
            losses[label] = -totals[label]
        if len(lookup.costs):
            for label in range(len(totals)):
                losses[label] = 0.0
                for true in range(len(totals)):
                    losses[label] += lookup.costs[label, true] * totals[true]
                all_losses += losses[label]
        for label in range(len(totals)):
            if losses[label] < losses[best]:
                best = label
        predicted[position] = best
        confidence[position] = 1 - losses[best] / all_losses if all_losses > 0 else totals[best]
        for label in range(len(totals)):
            totals[label] = 0.0
    return len(rows)
