"""Judging a test by the subtree that grows under it, and not by its own gain."""

import numpy as np

from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.best_first.grower import grow, propose
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.splitter import Histogram
from c50compile.learn.best_first.tree import (
    BinaryTree,
    collapse,
    free_subtree,
    list_nodes,
    split_rows,
    take_node,
)
from c50compile.optimise.search.pruning import prune
from c50compile.optimise.search.refining import adopt, refine
from c50compile.support.kernels import lean_kernel, signed, subkernel

_LEAST_SAVING = 0.5  # In nats.


@lean_kernel
def look_ahead(
    problem: Problem, tree: BinaryTree, histogram: Histogram, walkers: Records, pending: Ints,
    price: float, rivals: int, largest: int,
) -> None:  # fmt: skip
    """From the root down, regrow each subtree of at most `largest` leaves from the best tests on `rivals`
    other columns. One takes its place if it costs less, counting `price` for each leaf."""
    nodes, columns = tree.nodes, problem.columns
    pending[0], waiting = 0, signed(nodes[0].left != NONE)
    while waiting:
        waiting -= 1
        index = pending[waiting]
        node = nodes[index]
        leaves, total = _size_and_total(tree, index, price)
        barred = pending[len(nodes) :]
        barred[0] = node.column
        for tried in range(1, rivals + 1 if 3 <= leaves <= largest else 0):
            if not tree.spare[0] or node.left == NONE:
                break
            rival = take_node(tree.spare)
            _copy_as_leaf(tree, index, rival)
            for at in range(tried):
                columns[barred[at]].is_barred = True
            score = propose(problem, tree, histogram, rival)
            for at in range(tried):
                columns[barred[at]].is_barred = False
            if score <= price / 2:
                free_subtree(nodes, tree.spare, rival)
                break
            barred[tried] = nodes[rival].column
            grow(problem, tree, histogram, rival, 2 * leaves + 2, price / 2)
            prune(nodes, tree.spare, tree.order, rival, price / 2, len(nodes))
            refine(problem, tree, histogram, walkers, rival, price / 2)
            prune(nodes, tree.spare, tree.order, rival, price, len(nodes))
            if nodes[rival].total < total - _LEAST_SAVING * node.unit:
                total = nodes[rival].total
                collapse(nodes, tree.spare, index)
                adopt(tree, index, rival)
            else:
                free_subtree(nodes, tree.spare, rival)
        node.score = np.nan
        if node.left != NONE:
            split_rows(problem, tree, index)  # The rivals have shuffled its rows.
            for child in (node.left, node.right):
                pending[waiting] = child
                waiting += nodes[child].left != NONE


@subkernel
def _size_and_total(tree: BinaryTree, root: int, price: float) -> tuple[int, float]:
    count, total = list_nodes(tree.nodes, root, tree.order), 0.0
    for at in range(count):
        node = tree.nodes[tree.order[at]]
        total += node.cost + price if node.left == NONE else 0.0
    return (count + 1) // 2, total


@subkernel
def _copy_as_leaf(tree: BinaryTree, index: int, copy: int) -> None:
    tree.nodes[copy] = tree.nodes[index]
    tree.nodes[copy].left, tree.nodes[copy].score = NONE, np.nan
    for label in range(tree.counts.shape[1]):
        tree.counts[copy, label] = tree.counts[index, label]
    for label in range(tree.losses.shape[1]):
        tree.losses[copy, label] = tree.losses[index, label]
