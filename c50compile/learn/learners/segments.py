"""Segments: a tree that is grown best first to rank rows, and whose probabilities are shrunk."""

import math
from dataclasses import replace

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition
from c50compile.ir.trees import Leaf
from c50compile.learn.arrays import NONE, Ints
from c50compile.learn.best_first.conversion import to_array_tree
from c50compile.learn.best_first.grower import grow
from c50compile.learn.best_first.problem import Problem, problem_of, rows_of
from c50compile.learn.best_first.quantiles import quantile_bins
from c50compile.learn.best_first.splitter import Histogram
from c50compile.learn.best_first.tree import BinaryTree, recount
from c50compile.learn.counting.ranking import rank
from c50compile.learn.folds import stratified_folds
from c50compile.learn.options import LearnOptions
from c50compile.learn.trees.conversion import to_tree
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support import progress
from c50compile.support.phrasing import option

_LEAST_LEAF = 5
_MOST_LEAVES = 256  # Unless more are asked for.
_SHRINKAGE = 12.0  # A test counts half where a node can expect so many rows outside the commonest class.
_FOLDS = 5
_ENOUGH_HELD_OUT = 2000  # Rows outside the commonest class.
_FORGONE = 0.01  # The share of the best fall in log loss that is given up for fewer leaves.
_DIGITS = 4


def learn_segments(dataset: Dataset, options: LearnOptions) -> Definition:
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
    weights = row_weights(dataset)
    bins, least = quantile_bins(data, weights), max(_LEAST_LEAF, math.isqrt(len(weights)) // 2)
    problem = problem_of(data, bins, weights, options, min_leaf=least)
    most = min(options.max_leaves or _MOST_LEAVES, data.row_count)
    tree, histogram = BinaryTree.of(problem, rows_of(data, weights), most), Histogram.of(problem)
    if options.max_leaves is None and data.row_count >= _FOLDS:
        most = _best_size(dataset, problem, tree, histogram, most)
        progress.log.info("held-out log loss chose %s", option("max_leaves", most))
    grow(problem, tree, histogram, 0, most, 0.0)

    grown = to_array_tree(data, bins, tree, weights)
    body, probabilities = to_tree(data, grown), shrunk(grown.counts, grown.parents())[grown.reading_order()]
    nodes = (
        replace(node, probabilities=_rounded(own)) if isinstance(node, Leaf) else node
        for node, own in zip(body.nodes, probabilities.tolist(), strict=True)
    )
    body = labelled_by_counts(replace(body, nodes=tuple(nodes)), options.costs)
    return Definition(data.schema, body, options.missing, options.costs)


def shrunk(counts: Floats, parents: Ints) -> Floats:
    """Each node's probabilities, by hierarchical shrinkage (Agarwal and others, 2022). Parents come first."""
    weights = counts.sum(axis=1)
    raw = counts / weights[:, None]
    result, strength = raw.copy(), _SHRINKAGE / max(1 - raw[0].max(), 1e-12)
    for index, parent in enumerate(parents.tolist()[1:], 1):
        result[index] = result[parent] + (raw[index] - raw[parent]) / (1 + strength / weights[parent])
    return np.asarray(result, np.float64)


def _rounded(probabilities: list[float]) -> tuple[float, ...]:
    """The greatest makes up the rest, so that a small one keeps its digits."""
    short, top = [significant(own, _DIGITS) for own in probabilities], int(np.argmax(probabilities))
    short[top] = significant(1 - (sum(short) - short[top]))
    return tuple(short)


def _best_size(dataset: Dataset, problem: Problem, tree: BinaryTree, histogram: Histogram, most: int) -> int:
    """A tree that is grown best first holds all the smaller ones, so each fold needs only one."""
    rows, folds, falls = tree.rows.copy(), stratified_folds(dataset, _FOLDS), np.zeros(most)
    rarer = len(rows) - np.bincount(rows["label"]).max()
    for fold in range(min(_FOLDS, math.ceil(_ENOUGH_HELD_OUT * _FOLDS / max(rarer, 1)))):
        progress.report("choosing the size of the tree", fold / _FOLDS)
        training, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        rows.take(training, out=tree.rows[: len(training)], mode="wrap")
        tree.reset(problem, len(training))
        grow(problem, tree, histogram, 0, most, 0.0)
        # The children of the kth test to be made are the nodes 2k + 1 and 2k + 2.
        listed = tree.listed()
        tests = listed[tree.nodes["left"][listed] != NONE]
        tests = tests[tree.nodes["left"][tests].argsort()]
        probabilities = shrunk(tree.counts[: len(listed)], np.append(0, tests.repeat(2)))

        rows.take(held_out, out=tree.rows[: len(held_out)], mode="wrap")
        tree.nodes["end"][0] = len(held_out)
        recount(problem, tree)
        losses = -(tree.counts[: len(listed)] * np.log(np.maximum(probabilities, 1e-12))).sum(axis=1)
        falls[1 : len(tests) + 1] += losses[tests] - losses[1::2] - losses[2::2]
    progress.report("choosing the size of the tree", 1)
    tree.rows[:] = rows
    tree.reset(problem, len(rows))
    totals = falls.cumsum()
    return int(np.argmax(totals >= (1 - _FORGONE) * totals.max())) + 1
