"""Pruning a finished tree by its counts."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.floats import rounded, significant
from c50compile.ir.model import Definition
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf, Tree, in_reading_order
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning import methods


def pruned(model: Definition, options: LearnOptions) -> Definition:
    """Tests that the counts do not support go first. Then the weakest go, down to the limit on leaves."""
    if not model.schema.target.is_regression and options.pruning != "none":
        tree = tree_of(model)
        confidence = options.pruning_confidence
        estimates = methods.bounded_losses(_counts(tree), model.costs, confidence)
        cut = methods.cut_where_better(np.array(tree.parents), estimates)
        model = cut_off(model, np.flatnonzero(cut).tolist())
    tree = tree_of(model)
    if options.max_leaves is None or len(tree.nodes) == 1:
        return model
    parents, weights = np.array(tree.parents), np.array(tree.weights)
    prices = methods.collapse_prices(parents, _losses(model, options), weights)
    added = np.bincount(parents[1:], weights[1:] > EMPTY_WEIGHT, len(parents)) - 1
    # No test is dearer than the one above it, so the dearest always make a tree. One that would pass
    # the limit is passed over, and so is all under it.
    kept, room = set[int](), options.max_leaves - 1
    for index in np.argsort(-prices, kind="stable").tolist():
        if prices[index] > 0 and added[index] <= room and (not index or parents[index] in kept):
            kept.add(index)
            room -= added[index]
    return cut_off(model, set(range(len(parents))) - kept)


def loss(model: Definition, options: LearnOptions) -> float:
    """On the rows that its leaves count."""
    return float(_losses(model, options)[[isinstance(node, Leaf) for node in tree_of(model).nodes]].sum())


def cut_off(model: Definition, indices: Iterable[int]) -> Definition:
    """Make leaves of these nodes."""
    tree = tree_of(model)
    nodes, is_regression = list(tree.nodes), model.schema.target.is_regression
    answers = _means(tree) if is_regression else np.zeros(len(nodes))
    for index in indices:
        if not isinstance(nodes[index], Leaf):
            answer = significant(float(answers[index])) if is_regression else 0
            nodes[index] = Leaf(answer, tuple(map(rounded, tree.counts[index] or ())))
    tree = replace(tree, nodes=in_reading_order(nodes))
    return replace(model, body=tree if is_regression else labelled_by_counts(tree, model.costs))


def tree_of(model: Definition) -> Tree:
    assert isinstance(model.body, Tree)
    return model.body


def _counts(tree: Tree) -> Floats:
    return np.array(tree.counts, np.float64)


def _losses(model: Definition, options: LearnOptions) -> Floats:
    """Those by which the learner itself keeps to a limit."""
    tree = tree_of(model)
    if model.schema.target.is_regression:
        return methods.squared_losses(_means(tree), np.array(tree.weights))
    losses = methods.brier_losses if options.algorithm in ("cart", "chaid") else methods.leaf_losses
    return losses(_counts(tree), model.costs)


def _means(tree: Tree) -> Floats:
    weights = np.array(tree.weights)
    sums = weights * [node.answer if isinstance(node, Leaf) else 0 for node in tree.nodes]
    for index in range(len(sums) - 1, 0, -1):
        sums[tree.parents[index]] += sums[index]
    return np.asarray(sums / np.maximum(weights, EMPTY_WEIGHT))
