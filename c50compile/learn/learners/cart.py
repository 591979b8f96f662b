"""CART (Breiman, Friedman, Olshen and Stone, 1984): binary trees, pruned by cost-complexity."""

from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition
from c50compile.learn.arrays import NONE, Ints, Weights
from c50compile.learn.counting.ranking import Ranked, Samples, rank
from c50compile.learn.folds import stratified_folds
from c50compile.learn.growth.grower import Grower
from c50compile.learn.learners.finishing import finished, pruned, stopping_for
from c50compile.learn.monotone import signs_by_column
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning.cutting_back import cut_off
from c50compile.learn.pruning.methods import cheapest_classes, collapse_prices, leaf_losses, regression_losses
from c50compile.learn.splitters.cart import CartSplitter
from c50compile.learn.trees.nodes import ArrayTree, branch_of
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support import progress
from c50compile.support.kernels import lean_kernel
from c50compile.support.phrasing import option

_MIN_SPLIT = 5
_FOLDS = 10


class _Path(NamedTuple):
    """A tree, and for each test the alpha from which it is pruned away."""

    tree: ArrayTree
    alphas: Floats
    weights: Floats

    @classmethod
    def of(cls, data: Ranked, tree: ArrayTree, options: LearnOptions) -> "_Path":
        if data.class_count:
            losses, weights = leaf_losses(tree.counts, options.costs), tree.counts.sum(axis=1)
        else:  # The copy is contiguous, so one compiled kernel serves both.
            losses, weights = regression_losses(tree.counts), tree.counts[:, 0].copy()
        return cls(tree, collapse_prices(tree.parents(), losses, weights) / weights[0], weights)


def learn_cart(dataset: Dataset, options: LearnOptions) -> Definition:
    weights, min_leaf = row_weights(dataset).astype(np.float32), float(options.min_leaf or 0)
    stopping = stopping_for(options, min_leaf, _MIN_SPLIT)
    if options.alpha and not dataset.target.is_regression:
        # A lighter node cannot lose enough to pay for a second leaf.
        worst = (1 - 1 / len(dataset.target.classes)) * float(np.max(options.costs or 1))
        stopping = stopping._replace(
            min_weight=max(stopping.min_weight, options.alpha * len(weights) / worst)
        )
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        directions = signs_by_column(data.schema, options)
        splitter = CartSplitter.of(data, options.costs, min_leaf, options.min_gain or 0, directions)
        grower = Grower(data, splitter, stopping, workers)
        grower.grow(weights)
        tree = pruned(grower, weights, options)
        if options.pruning == "cost-complexity" and len(tree.nodes) > 1:
            path = _Path.of(data, tree, options)
            alpha = options.alpha
            if alpha is None:
                alpha = _cross_validated_alpha(dataset, grower, weights, path, options)
                progress.log.info("cross-validation chose %s", option("alpha", alpha))
            tree = cut_off(tree, path.alphas <= alpha)
    return finished(data, tree, options)


def _cross_validated_alpha(
    dataset: Dataset, grower: Grower, weights: Weights, path: _Path, options: LearnOptions
) -> float:
    """That of the smallest tree on the path whose held-out loss is within one standard error of the least."""
    steps = np.unique(np.maximum(path.alphas, 0))
    steps = steps[np.append(steps[1:] > steps[:-1] * (1 + 1e-4), True)]
    # Each tree stands for the geometric middle of the alphas at which it is best.
    alphas = np.append(np.sqrt(steps[:-1]) * np.sqrt(steps[1:]), np.inf)
    count = min(options.prune_folds or _FOLDS, len(weights))
    folds, sums = stratified_folds(dataset, count, options.prune_seed or 0), np.zeros((2, len(alphas)))
    for fold in range(count):
        progress.report("choosing the size of the tree", fold / count)
        tree = grower.grow(weights * (folds != fold), task=None)
        held_out = np.flatnonzero(folds == fold)
        sums += _held_out_losses(
            grower.data, _Path.of(grower.data, tree, options), held_out, weights, alphas, options
        )
    progress.report("choosing the size of the tree", 1)
    losses, squares = sums
    best = int(losses.argmin())
    bar = losses[best] + np.sqrt(max(0, squares[best] - losses[best] ** 2 / len(weights)))
    alpha = alphas[np.flatnonzero(losses <= bar + 1e-12 * losses[-1])[-1]]
    return significant(min(alpha, 2 * steps[-1]), 6)


def _held_out_losses(
    data: Ranked, path: _Path, rows: Ints, weights: Weights, alphas: Floats, options: LearnOptions
) -> Floats:
    """For the best tree at each alpha, the sum of these rows' losses, and the sum of their squares."""
    tree = path.tree
    if data.class_count:
        answers = cheapest_classes(tree.counts, options.costs).astype(np.float64)
    else:
        answers = tree.counts[:, 1] / tree.counts[:, 0]
    costs = 1 - np.eye(data.class_count) if options.costs is None else np.array(options.costs, np.float64)
    by_node = np.zeros((len(tree.nodes), 2))
    _add_losses(
        data.samples, tree, path.weights, answers, costs, rows.copy(), np.zeros_like(rows), weights, by_node
    )
    # A node is a leaf from its own alpha up to its parent's.
    begins = np.searchsorted(alphas, path.alphas)
    ends = begins[tree.parents()]
    ends[0] = size = len(alphas)
    changes = [np.bincount(begins, sums, size + 1) - np.bincount(ends, sums, size + 1) for sums in by_node.T]
    return np.cumsum(changes, axis=1)[:, :size]


@lean_kernel
def _add_losses(
    samples: Samples, tree: ArrayTree, node_weights: Floats, answers: Floats, costs: Floats,
    rows: Ints, places: Ints, weights: Weights, by_node: Floats,
) -> None:  # fmt: skip
    """Charge each row to every node on its way, as if that were its leaf. `places` start at the root.

    All rows take one step at a time, so that the processor can fetch the nodes of many at once.
    """
    walking = len(rows)
    while walking:
        arrived, walking = walking, 0
        for at in range(arrived):
            row, index = rows[at], places[at]
            if len(samples.numbers):
                loss = weights[row] * (samples.numbers[row] - answers[index]) ** 2
            else:
                loss = weights[row] * costs[int(answers[index]), samples.labels[row]]
            by_node[index, 0] += loss
            by_node[index, 1] += loss * loss
            node = tree.nodes[index]
            if node.branches:
                branch = branch_of(
                    node, tree.routes, samples.ranks[node.column, row], samples.sizes[node.column]
                )
                if branch == NONE:
                    branch = int(node_weights[node.child + 1] > node_weights[node.child])
                rows[walking], places[walking] = row, node.child + branch
                walking += 1
