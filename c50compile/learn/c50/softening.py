"""Soft thresholds: how far each cut could move before the subtrees' errors would show it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from c50compile import progress
from c50compile.data.table import Floats
from c50compile.learn.c50.classifying import Classifier
from c50compile.learn.nodes import NONE, ArrayTree
from c50compile.learn.ranking import NUMERIC, Codes, Ranked, Weights
from c50compile.learn.workers import Workers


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
        ranks, places = np.unique(data.cases.ranks[node["column"], rows], return_inverse=True)
        values = data.values_of(node["column"])[ranks]
        first, end = values.searchsorted(-np.inf, "right"), values.searchsorted(np.inf)
        above = int(ranks.searchsorted(node["cut"], "right"))
        if not first < above < end:
            continue
        labels = data.cases.labels[rows]
        low_errors, high_errors = (
            np.bincount(places, row_weights * (classifier.classify(rows, top=child).predicted != labels))
            for child in tree.children(index)
        )
        known, wrong = float(row_weights.sum(dtype=float)), errors[index]
        tolerance = math.sqrt(max(0.0, wrong * (known - wrong)) / (known + 0.001))
        down = _reach(low_errors[first:above][::-1], high_errors[first:above][::-1], tolerance)
        up = _reach(high_errors[above:end], low_errors[above:end], tolerance)
        low, high = float(values[above - 1 - down]), float(values[above + up])
        if math.isfinite(high - low):
            bounds[index] = low, values[above - 1] / 2 + values[above] / 2, high
    progress.report("softening the cuts", 1)
    return bounds


def _reach(own: Floats, other: Floats, tolerance: float) -> int:
    """Going away from the cut: the first value by which the other side's subtree has done clearly worse."""
    own, other = own.cumsum(), other.cumsum()
    is_clear = (other > 2 * own + 1) | (other - own > tolerance)
    is_clear[-1] = True
    return int(is_clear.argmax())


def _errors(data: Ranked, tree: ArrayTree, weights: Weights) -> list[float]:
    """Each subtree's training errors. As in C5.0, the first test on a path to meet a gap counts as having none."""
    is_blocking = np.zeros(len(tree.nodes), np.bool_)
    if data.has_gaps.any():
        for index, _, _, meets_first_gap in _known_rows(data, tree, weights):
            is_blocking[index] = meets_first_gap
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
    """Each test, the rows that reach it with a value and their weights, and if it is the first to meet a gap."""
    weighty = np.flatnonzero(weights > 0).astype(np.uint32)
    pending = [(0, weighty, weights[weighty], False)] if tree.nodes["branches"][0] else []
    while pending:
        index, rows, row_weights, gaps_above = pending.pop()
        node = tree.nodes[index]
        ranks = data.cases.ranks[node["column"], rows]
        known: NDArray[np.bool_] = ranks < data.cases.sizes[node["column"]]
        gap_rows, gap_weights = rows[~known], row_weights[~known]
        rows, row_weights, ranks = rows[known], row_weights[known], ranks[known]
        yield index, rows, row_weights, len(gap_rows) > 0 and not gaps_above
        branches = ranks > node["cut"] if node["route"] == NONE else tree.routes[node["route"] + ranks]
        totals = np.bincount(branches, row_weights, node["branches"])
        for branch, child in enumerate(tree.children(index)):
            if tree.nodes["branches"][child] and totals[branch] > 0:
                own, share = branches == branch, np.float32(totals[branch] / totals.sum())
                child_rows = np.concatenate([rows[own], gap_rows])
                child_weights = np.concatenate([row_weights[own], gap_weights * share])
                pending.append((child, child_rows, child_weights, gaps_above or len(gap_rows) > 0))
