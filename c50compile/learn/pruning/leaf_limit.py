"""The pruning with the least loss among all that have at most so many leaves."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Costs
from c50compile.ir.trees import EMPTY_WEIGHT
from c50compile.learn.arrays import NONE, Ints
from c50compile.learn.pruning.methods import (
    NOISE,
    brier_losses,
    cheapest_classes,
    leaf_losses,
    regression_losses,
)
from c50compile.learn.trees.nodes import ArrayTree, merge_branches
from c50compile.support import progress
from c50compile.support.kernels import kernel, lean_kernel, subkernel

_EFFORT_PER_CALL = 2**27  # Between chances to notice Ctrl-C.


class Objective(NamedTuple):
    """What a pruning is measured by. Each takes the counts of some nodes, the root first."""

    weights: Callable[[Floats], Floats]
    losses: Callable[[Floats], Floats]  # Of each as a leaf.
    answers: Callable[[Floats], Ints]  # Branches with the same one are merged first.
    is_squared: bool  # Then merging branches of one answer is not free.

    @classmethod
    def of_errors(cls, costs: Costs | None) -> "Objective":
        return cls(_totals, partial(leaf_losses, costs=costs), partial(cheapest_classes, costs=costs), False)

    @classmethod
    def of_probabilities(cls, costs: Costs | None) -> "Objective":
        return cls(_totals, partial(brier_losses, costs=costs), partial(cheapest_classes, costs=costs), True)

    @classmethod
    def of_regression(cls) -> "Objective":
        return cls(
            lambda counts: counts[:, 0],
            regression_losses,
            lambda counts: np.zeros(len(counts), np.int64),
            True,
        )


def _totals(counts: Floats) -> Floats:
    return np.asarray(counts.sum(axis=1))


def within(tree: ArrayTree, sizes: Ints, objective: Objective, limit: int) -> ArrayTree:
    """For a compacted tree. Branches of a wide test may be merged, to keep the rest of it."""
    if (
        np.count_nonzero((tree.nodes["branches"] == 0) & (objective.weights(tree.counts) > EMPTY_WEIGHT))
        <= limit
    ):
        return tree
    parents, counts, places = _as_binary(tree, objective)
    ends = best_within(parents, objective.losses(counts), limit)[places]
    tree.nodes["branches"][ends != NONE] = 0
    keys = np.where(ends == NONE, ~np.arange(len(ends)), ends)
    # Merging moves a test's children, so deeper tests go first.
    for index in np.flatnonzero(tree.nodes["branches"] > 2)[::-1].tolist():
        branches: dict[int, int] = {}
        targets = [branches.setdefault(key, len(branches)) for key in keys[tree.children(index)].tolist()]
        if len(branches) < len(targets):
            merge_branches(tree, index, np.array(targets, np.int64), sizes[tree.nodes["column"][index]])
    tree = tree.compacted()
    np.copyto(tree.nodes["label"], objective.answers(tree.counts), "unsafe", tree.counts.any(axis=1))
    return tree


def _as_binary(tree: ArrayTree, objective: Objective) -> tuple[Ints, Floats, Ints]:
    """The tree with its wide tests spelled out as binary ones: the parents and counts of its nodes, and
    the place among them of each original node. Empty leaves are left out, and have the root's place.

    The added nodes are *pools* of several branches of a test. Pruned, a pool makes those one leaf. Branches
    of one class pool first, since that changes no answer; the lightest classes pool next.
    """
    weights, tests = objective.weights(tree.counts), tree.parents()
    children = np.flatnonzero(weights[1:] > EMPTY_WEIGHT) + 1
    losses = objective.losses(tree.counts)
    merits = losses[children]  # Those with the most are the last to be pooled.
    if objective.is_squared:  # What a branch saves by standing apart from all its siblings.
        others = objective.losses(
            np.vstack([tree.counts[0], tree.counts[tests[children]] - tree.counts[children]])
        )
        merits = losses[tests[children]] - merits - others[1:]
    children = children[np.argsort(-merits, kind="stable")]
    keys = tests[children] * tree.counts.shape[1] + objective.answers(tree.counts)[children]
    _, firsts, groups, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    group_tests = tests[children[firsts]]
    order = np.lexsort((firsts, -np.bincount(groups, weights[children]), group_tests))
    children = children[np.argsort(np.argsort(order)[groups], kind="stable")]
    return _spell_out(tree.counts, np.bincount(group_tests), sizes[order], children)


@kernel
def _spell_out(
    tree_counts: Floats, group_counts: Ints, group_sizes: Ints, children: Ints
) -> tuple[Ints, Floats, Ints]:
    """The tests' groups of one class, and the groups' children, are each listed in turn."""
    parents, places = np.zeros(2 * len(tree_counts), np.int64), np.zeros(len(tree_counts), np.int64)
    is_pool = np.ones(len(parents), np.bool_)
    size, group, child = 1, 0, 0
    for test in range(len(group_counts)):
        rest = places[test]
        for groups_left in range(group_counts[test], 0, -1):
            top = rest
            if groups_left > 2:  # All but the last two leave the others to a pool.
                parents[size], rest, size = top, size, size + 1
            if group_counts[test] > 1 and group_sizes[group] > 1:
                parents[size], top, size = top, size, size + 1
            for children_left in range(group_sizes[group], 0, -1):
                above = top
                if children_left > 2:
                    parents[size], top, size = above, size, size + 1
                parents[size], places[children[child]], is_pool[size] = above, size, False
                size, child = size + 1, child + 1
            group += 1
    counts, is_pool[0] = np.zeros((size, tree_counts.shape[1])), False
    for node in range(len(places) - 1, -1, -1):  # The root comes last, as empty leaves share its place.
        for label in range(counts.shape[1]):
            counts[places[node], label] = tree_counts[node, label]
    for node in range(size - 1, 0, -1):
        for label in range(counts.shape[1] * is_pool[parents[node]]):
            counts[parents[node], label] += counts[node, label]
    return parents[:size], counts, places


class _Tables(NamedTuple):
    """For each node, its least losses with 1, 2... leaves, which start in `least` at `starts[node]`."""

    least: Floats
    starts: Ints
    lengths: Ints
    firsts: Ints  # Its children, or NONE.
    seconds: Ints


def best_within(parents: Ints, losses: Floats, limit: int) -> Ints:
    """By node, the leaf of the best pruning that it is or is under, or NONE if it stays a test.

    No node may have over two children. A knapsack over the tree (Bohanec and Bratko, 1994).
    """
    lengths = np.zeros_like(parents)
    firsts, seconds = np.full_like(parents, NONE), np.full_like(parents, NONE)
    _lay_out(parents, min(limit, len(parents)), lengths, firsts, seconds)
    tables = _Tables(np.empty(lengths.sum()), lengths.cumsum() - lengths, lengths, firsts, seconds)
    unfilled = len(parents)
    while unfilled:
        unfilled = _fill_some(tables, losses, unfilled)
        progress.report("choosing the leaves", 1 - unfilled / len(parents))
    allowances, ends = np.zeros_like(parents), np.full_like(parents, NONE)
    at_root = tables.least[: lengths[0]]
    allowances[0] = 1 + np.argmax(at_root <= at_root.min() + NOISE * np.abs(losses).max())
    _share_out(tables, parents, allowances, ends)
    return ends


@lean_kernel
def _lay_out(parents: Ints, limit: int, lengths: Ints, firsts: Ints, seconds: Ints) -> None:
    for node in range(len(parents) - 1, -1, -1):
        lengths[node], parent = min(max(lengths[node], 1), limit), parents[node]
        if node:
            firsts[parent], seconds[parent] = node, firsts[parent]
            lengths[parent] += lengths[node]


@lean_kernel
def _fill_some(tables: _Tables, losses: Floats, node: int) -> int:
    """Fill in the tables before a node's, from the last, up to _EFFORT_PER_CALL. Gives how many are left."""
    effort = 0
    while node and effort < _EFFORT_PER_CALL:
        node -= 1
        tables.least[tables.starts[node]] = losses[node]
        for leaves in range(2, tables.lengths[node] + 1):
            tables.least[tables.starts[node] + leaves - 1] = _best_share(tables, node, leaves)[0]
        effort += tables.lengths[node] ** 2
    return node


@lean_kernel
def _share_out(tables: _Tables, parents: Ints, allowances: Ints, ends: Ints) -> None:
    """Pass the root's allowance of leaves down."""
    for node in range(len(parents)):
        if allowances[node] < 2:
            ends[node] = node if allowances[node] else ends[parents[node]]
            continue
        allowances[tables.firsts[node]] = share = _best_share(tables, node, allowances[node])[1]
        if tables.seconds[node] != NONE:
            allowances[tables.seconds[node]] = allowances[node] - share


@subkernel
def _best_share(tables: _Tables, node: int, leaves: int) -> tuple[float, int]:
    """The least loss of a node's children with so many leaves between them, and how many the first has.

    On a tie, the smaller subtree has as few as it can.
    """
    least, starts, lengths = tables.least, tables.starts, tables.lengths
    first, second = tables.firsts[node], tables.seconds[node]
    if second == NONE:
        return least[starts[first] + leaves - 1], leaves
    best_loss, best, is_first_larger = np.inf, 0, lengths[first] >= lengths[second]
    for share in range(max(1, leaves - lengths[second]), min(lengths[first], leaves - 1) + 1):
        loss = least[starts[first] + share - 1] + least[starts[second] + leaves - share - 1]
        if loss < best_loss or (loss == best_loss and is_first_larger):
            best_loss, best = loss, share
    return best_loss, best
