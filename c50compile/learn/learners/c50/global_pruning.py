"""C5.0's last pass: cut the subtrees that save least per leaf, until one standard error has been spent."""

import math

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Ints, Records, Weights
from c50compile.learn.trees.nodes import ArrayTree, weigh
from c50compile.support.kernels import lean_kernel

_LIGHT_TEST = 0.1
_LIGHT_LEAF = 1e-3


def leaf_errors(tree: ArrayTree) -> Weights:
    """By node: the weight that is not of its majority class."""
    errors = np.empty(len(tree.nodes), np.float32)
    _fill_errors(tree.counts, errors)
    return errors


def prune_globally(tree: ArrayTree, errors: float, row_count: int) -> None:
    """`errors` is the weight of the training rows that the tree gets wrong."""
    budget = math.sqrt(max(0.0, errors * (1 - errors / row_count)))
    order = tree.reading_order(mirrored=True)[::-1]  # Children first, and branches in order.
    tests = order[tree.nodes["branches"][order] > 0]
    weights, own = tree.counts.sum(axis=1), leaf_errors(tree)
    below, leaves = own.copy(), (weights > _LIGHT_LEAF).astype(np.int64)
    scratch = np.zeros((2, len(tree.nodes)), np.int64)
    count = len(tests)
    while budget > 0:
        count, budget = _cut_cheapest(tree.nodes, tests, count, weights, own, below, leaves, budget, scratch)


@lean_kernel
def _fill_errors(counts: Floats, errors: Weights) -> None:
    # Under boosting many subtrees save the same weight, and the last bit of these decides which is cut.
    for index in range(len(errors)):
        weight, right, _ = weigh(counts, index)
        errors[index] = weight - right


@lean_kernel
def _cut_cheapest(
    nodes: Records, tests: Ints, count: int, weights: Floats, own: Weights, below: Weights, leaves: Ints,
    budget: float, scratch: Ints,
) -> tuple[int, float]:  # fmt: skip
    """Make one round of cuts among the first `count` tests. Gives how many remain, and the budget left."""
    selected, inner = scratch[0], scratch[1]
    chosen, least = 0, np.float32(np.inf)
    for position in range(count):
        index = tests[position]
        node = nodes[index]
        below[index], leaves[index], inner[index] = 0, 0, 0
        for child in range(node.child, node.child + node.branches):
            below[index] += below[child]
            leaves[index] += leaves[child]
            if nodes[child].branches:
                inner[index] += inner[child] + 1
        cost = own[index] - below[index]
        if cost > budget or leaves[index] < 2 or weights[index] <= _LIGHT_TEST:
            continue
        # The least rate is remembered in single precision, as in C5.0, where this settles ties.
        rate = np.float64(cost) / (leaves[index] - 1)
        if rate <= least:
            while chosen and (rate < least or selected[chosen - 1] >= position - inner[index]):
                chosen -= 1
            selected[chosen], least = position, np.float32(rate)
            chosen += 1
    spent = 0.0
    for choice in range(chosen):
        spent += own[tests[selected[choice]]] - below[tests[selected[choice]]]
    if not chosen or spent > budget:
        return count, 0.0

    kept = choice = 0
    for position in range(count):
        index = tests[position]
        if choice < chosen and position == selected[choice]:
            nodes[index].branches, below[index], leaves[index] = 0, own[index], 1
            kept -= inner[index]
            choice += 1
        else:
            tests[kept] = index
            kept += 1
    return kept, budget - spent
