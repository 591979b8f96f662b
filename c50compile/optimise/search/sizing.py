"""Choosing a number of leaves by cross-validation. The folds' trees are only grown and pruned."""

import math
from itertools import product

import numpy as np

from c50compile.data.table import Dataset
from c50compile.learn.folds import stratified_folds
from c50compile.optimise.search.pruning import add_held_out_losses, weigh
from c50compile.optimise.search.schedule import Search
from c50compile.support import progress

_FOLDS = 5
_FEW_ROWS = 2000  # So few are dealt into folds twice.
_ENOUGH_HELD_OUT = 20_000
_LOWEST_PRICE = 0.7  # In errors.
# On a large table a standard error is small, and giving it up would leave many leaves that hold one row.
_HIGH_PARSIMONY, _ITS_LOWEST_PRICE = 1, 2.0
_FINER_STEPS = 32  # A target's squared error can be a tiny share of its variance.


def cross_validated_size(dataset: Dataset, search: Search, most: int, parsimony: float) -> int:
    """The size at the highest price for a leaf whose held-out loss is within `parsimony` standard errors of
    the least. It leaves the search with a grown tree of all the rows."""
    problem, tree, rows = search.problem, search.tree, search.tree.rows.copy()
    if len(rows) < _FOLDS:
        return most
    weight = float(tree.nodes["weight"][0])
    steps = np.arange(0 if len(problem.costs) else -_FINER_STEPS, 2 * np.log2(weight) + 2)
    prices = _LOWEST_PRICE * 2 ** (steps / 2)
    sums, held_out = np.zeros((len(prices), 2)), 0.0
    dealings = [stratified_folds(dataset, _FOLDS, seed) for seed in range(2 if len(rows) <= _FEW_ROWS else 1)]
    runs = list(product(dealings, range(_FOLDS)))[: math.ceil(_ENOUGH_HELD_OUT * _FOLDS / len(rows))]
    for run, (folds, fold) in enumerate(runs):
        progress.report("choosing the size of the tree", run / len(runs))
        is_held_out = folds == fold
        rows.take(is_held_out.argsort(kind="stable"), out=tree.rows, mode="wrap")
        tree.reset(problem, len(rows) - int(is_held_out.sum()))
        search.grow(most)
        add_held_out_losses(problem, tree, prices, np.zeros((len(tree.nodes), 4)), sums)
        held_out += weight - tree.nodes["weight"][0]
    progress.report("choosing the size of the tree", 1)

    losses, squares = sums.T
    # Neighbouring prices give much the same trees, so a dip at one alone is chance.
    losses = np.convolve([losses[0], *losses, losses[-1]], [0.25, 0.5, 0.25], "valid")
    best = losses.argmin()
    # The standard error is that of one run of each fold, however many there were.
    variance = max(0, squares[best] - losses[best] ** 2 / max(held_out, 1e-30)) * held_out / weight
    price = prices[np.flatnonzero(losses <= losses[best] + parsimony * np.sqrt(max(0, variance)))[-1]]
    if len(problem.costs) and parsimony >= _HIGH_PARSIMONY:
        price = max(price, _ITS_LOWEST_PRICE)
    tree.rows[:] = rows
    tree.reset(problem, len(rows))
    search.grow(most)
    listed = tree.listed()
    return max(2, weigh(tree.nodes, listed, len(listed), price))
