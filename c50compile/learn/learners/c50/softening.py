"""Soft thresholds: how far each cut could move before the subtrees' errors would show it."""

import math
from collections.abc import Iterator

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Codes, Ints, Mask, Weights
from c50compile.learn.counting.ranking import NUMERIC, Ranked
from c50compile.learn.trees.classifying import Classifier
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.learn.workers import Workers
from c50compile.support import progress

_FIRST_TRY = 128  # Rows.


def soft_bounds(
    data: Ranked, tree: ArrayTree, weights: Weights, costs: Floats | None, workers: Workers
) -> Floats:
    """By node of a compacted tree: the low bound, middle and high bound of its cut, or NaN."""
    bounds = np.full((len(tree.nodes), 3), np.nan)
    classifier, errors = Classifier(data, tree, workers, costs), _errors(data, tree, weights)
    test_count = np.count_nonzero(tree.nodes["branches"])
    for done, (index, rows, row_weights, _) in enumerate(_known_rows(data, tree, weights)):
        progress.report("softening the cuts", done / test_count)
        node = tree.nodes[index]
        if data.styles[node["column"]] != NUMERIC:
            continue
        known, wrong = float(row_weights.sum(dtype=float)), errors[index]
        tolerance = math.sqrt(max(0.0, wrong * (known - wrong)) / (known + 0.001))
        values = data.values_of(node["column"])
        ranks = data.samples.ranks[node["column"], rows].astype(np.int64)
        is_finite, is_low = np.isfinite(values[ranks]), ranks <= node["cut"]
        sides, subtrees = (is_finite & is_low, is_finite & ~is_low), tuple(tree.children(index))
        if not all(side.any() for side in sides):
            continue
        (below, low), (above, high) = (
            values[
                _reach(classifier, rows[side], row_weights[side], sign * ranks[side], tops, tolerance) * sign
            ].tolist()
            for side, sign, tops in zip(sides, (-1, 1), (subtrees, subtrees[::-1]), strict=True)
        )
        if math.isfinite(high - low):
            bounds[index] = low, below / 2 + above / 2, high
    progress.report("softening the cuts", 1)
    return bounds


def _reach(
    classifier: Classifier,
    rows: Codes,
    weights: Weights,
    places: Ints,
    tops: tuple[int, ...],
    tolerance: float,
) -> Ints:
    """Going away from the cut by rising `places`: the first place, and the first by which the other side's
    subtree has done clearly worse than their own. It is usually near, so near rows are tried first."""
    first, last = int(places.min()), int(places.max())
    width = 1 + _FIRST_TRY * (last - first) // len(rows)
    while True:
        near = np.flatnonzero(places <= first + width)
        distinct, groups = np.unique(places[near], return_inverse=True)
        own, other = (
            np.bincount(groups, weights[near] * classifier.is_wrong(rows[near], top=top)).cumsum()
            for top in tops
        )
        is_clear = (other > 2 * own + 1) | (other - own > tolerance) | (distinct == last)
        if is_clear.any():
            return distinct[[0, is_clear.argmax()]]
        width *= 8


def _errors(data: Ranked, tree: ArrayTree, weights: Weights) -> list[float]:
    """Each subtree's training errors. As in C5.0, a path's first test to meet a missing value counts none."""
    is_blocking = np.zeros(len(tree.nodes), np.bool_)
    if data.has_missing.any():
        for index, _, _, meets_first_missing in _known_rows(data, tree, weights):
            is_blocking[index] = meets_first_missing
    wrong = tree.counts.sum(axis=1) - tree.counts[np.arange(len(tree.nodes)), tree.nodes["label"]]
    errors: list[float] = np.where(tree.nodes["branches"] == 0, wrong, 0).tolist()
    for index, parent in reversed(list(enumerate(tree.parents().tolist()))):
        if is_blocking[index]:
            errors[index] = 0.0
        if index:
            errors[parent] += errors[index]
    return errors


def _known_rows(
    data: Ranked, tree: ArrayTree, weights: Weights
) -> Iterator[tuple[int, Codes, Weights, bool]]:
    """Each test, its rows with a value, their weights, and whether it is the first that any row lacks."""
    weighty = np.flatnonzero(weights > 0).astype(np.uint32)
    pending = [(0, weighty, weights[weighty], False)] if tree.nodes["branches"][0] else []
    while pending:
        index, rows, row_weights, missing_above = pending.pop()
        node = tree.nodes[index]
        ranks = data.samples.ranks[node["column"], rows]
        known: Mask = ranks < data.samples.sizes[node["column"]]
        missing_rows, missing_weights = rows[~known], row_weights[~known]
        rows, row_weights, ranks = rows[known], row_weights[known], ranks[known]
        yield index, rows, row_weights, len(missing_rows) > 0 and not missing_above
        branches = ranks > node["cut"] if node["route"] == NONE else tree.routes[node["route"] + ranks]
        totals = np.bincount(branches, row_weights, node["branches"])
        for branch, child in enumerate(tree.children(index)):
            if tree.nodes["branches"][child] and totals[branch] > 0:
                own, share = branches == branch, np.float32(totals[branch] / totals.sum())
                child_rows = np.concatenate([rows[own], missing_rows])
                child_weights = np.concatenate([row_weights[own], missing_weights * share])
                pending.append((child, child_rows, child_weights, missing_above or len(missing_rows) > 0))
