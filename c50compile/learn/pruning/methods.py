"""Ways of pruning that need only a tree's shape and counts, and so serve every learner.

A shape is each node's parent: the root is node 0 and its own parent, and parents come before their children.
"""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import Costs
from c50compile.ir.trees import EMPTY_WEIGHT
from c50compile.learn.arrays import Mask
from c50compile.support.kernels import kernel

Parents = NDArray[np.integer]

NOISE = 1e-14  # Losses closer than this share of the greatest are equal.


def leaf_losses(counts: Floats, costs: Costs | None) -> Floats:
    """What each node's training rows would cost if it were a leaf."""
    if costs is None:
        return np.asarray(counts.sum(axis=1) - counts.max(axis=1))
    return np.asarray(_losses_by_answer(counts, costs).min(axis=1))


def brier_losses(counts: Floats, costs: Costs | None) -> Floats:
    """The squared error of each node's probabilities, which is its weight times its Gini impurity.

    As when CART grows, a class weighs as much as it costs to miss.
    """
    counts = counts if costs is None else counts * np.sum(costs, axis=0)
    weights = counts.sum(axis=1)
    return np.asarray(weights - (counts**2).sum(axis=1) / np.maximum(weights, np.finfo(np.float64).tiny))


def regression_losses(counts: Floats) -> Floats:
    """`squared_losses`, from the counts of an `ArrayTree`."""
    return squared_losses(counts[:, 1] / np.maximum(counts[:, 0], np.finfo(np.float64).tiny), counts[:, 0])


def squared_losses(means: Floats, weights: Floats) -> Floats:
    """The same for regression: the squared error, less the part of it that no pruning changes."""
    return np.asarray(-weights * (means - means[0]) ** 2)


def cheapest_classes(counts: Floats, costs: Costs | None) -> NDArray[np.intp]:
    return np.asarray(
        counts.argmax(axis=1) if costs is None else _losses_by_answer(counts, costs).argmin(axis=1)
    )


def _losses_by_answer(counts: Floats, costs: Costs) -> Floats:
    # A leaf never answers with a class that it has not seen.
    unseen = (counts <= 0) & counts.any(axis=1, keepdims=True)
    return np.where(unseen, np.inf, counts @ np.array(costs).T)


def bounded_losses(counts: Floats, costs: Costs | None, confidence: float) -> Floats:
    """Each node's errors at the top of their two-sided normal interval, times what one costs there."""
    z = NormalDist().inv_cdf(1 - confidence / 2)
    weights = counts.sum(axis=1)
    errors = np.maximum(weights - counts[np.arange(len(counts)), cheapest_classes(counts, costs)], 0)
    tiny = np.finfo(np.float64).tiny
    bounds = errors + z * np.sqrt(errors * np.maximum(weights - errors, 0) / np.maximum(weights, tiny))
    return np.asarray(bounds * (leaf_losses(counts, costs) / np.maximum(errors, tiny)))


def cut_where_better(parents: Parents, estimates: Floats) -> Mask:
    """From the leaves up, cut each subtree whose leaves' estimates exceed its root's own."""
    own, above = estimates.tolist(), parents.tolist()
    below = [0.0] * len(above)
    is_split = _is_split(parents).tolist()
    cut = np.zeros(len(above), np.bool_)
    for node in reversed(range(len(above))):
        cut[node] = is_split[node] and below[node] > own[node]
        below[above[node]] += below[node] if is_split[node] and not cut[node] else own[node]
    return cut


def collapse_prices(parents: Parents, losses: Floats, weights: Floats) -> Floats:
    """For each split, the price per leaf from which it is pruned away; -inf for leaves.

    This is the whole minimal cost-complexity path (Breiman et al., 1984, chapter 3): the best tree at
    a price keeps the splits that are dearer than it.
    """
    later = parents[1:]
    savings = losses - np.bincount(later, losses[1:], len(parents))
    savings[savings < NOISE * np.abs(losses).max()] = 0
    added = np.maximum(np.bincount(later, weights[1:] > EMPTY_WEIGHT, len(parents)) - 1.0, 1)
    return _pooled_prices(parents.astype(np.int64), _is_split(parents), savings, added)


@kernel
def _pooled_prices(parents: Parents, is_split: Mask, savings: Floats, added: Floats) -> Floats:
    """From the leaves up, each split pools with the dearer ones below it, which cannot outlast it."""
    prices = np.full(len(parents), -np.inf)
    # Skew heaps of the pools below each node, dearest first. -1 is the empty heap.
    tops, lefts, rights = np.full(len(parents), -1), np.full(len(parents), -1), np.full(len(parents), -1)
    for node in range(len(parents) - 1, -1, -1):
        if not is_split[node]:
            continue
        top = tops[node]
        while top >= 0 and prices[top] > savings[node] / added[node]:
            savings[node] += savings[top]
            added[node] += added[top]
            top = _merged_heaps(lefts[top], rights[top], lefts, rights, prices)
        prices[node] = savings[node] / added[node]
        lefts[node] = top
        if node:
            tops[parents[node]] = _merged_heaps(tops[parents[node]], node, lefts, rights, prices)
    for node in range(1, len(parents)):
        prices[node] = min(prices[node], prices[parents[node]])
    return prices


@kernel
def _merged_heaps(first: int, second: int, lefts: Parents, rights: Parents, keys: Floats) -> int:
    top, last = -1, -1
    while first >= 0 or second >= 0:
        if first < 0 or (second >= 0 and keys[second] > keys[first]):
            first, second = second, first
        if last < 0:
            top = first
        else:
            lefts[last] = first
        if second < 0:
            break
        last, first = first, rights[first]
        rights[last] = lefts[last]
    return top


def _is_split(parents: Parents) -> Mask:
    return np.bincount(parents[1:], minlength=len(parents)) > 0
