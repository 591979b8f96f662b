"""Tree alternating optimisation (Carreira-Perpinan and Tavallali, 2018).

With the rest of the tree held still, each row at a node has a loss in the left subtree and one in the right.
The best test for that node is the one that sends rows where they lose least.
"""

from typing import Any

import numpy as np

from c50compile.learn.arrays import NONE, Records
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.splitter import ROUTING, Histogram, choose_test
from c50compile.learn.best_first.tree import BinaryTree, collapse, free_subtree, list_nodes, split_rows
from c50compile.support.kernels import large_subkernel, lean_kernel, signed, subkernel

_LEAST_SAVING = 0.02  # In nats.
WALKER = np.dtype([("at", np.uint32), ("position", np.uint32), ("node", np.uint32)])
ROWS_AT_ONCE = 256


@lean_kernel
def refine(
    problem: Problem, tree: BinaryTree, histogram: Histogram, walkers: Records, root: int, price: float
) -> int:
    """One pass from `root` down. A test gives way to one of its subtrees if that loses less than the price
    of the other's leaves. Gives the number of changes."""
    nodes, rows, pending = tree.nodes, tree.rows, tree.order
    for at in range(list_nodes(nodes, root, pending) - 1, -1, -1):
        node = nodes[pending[at]]
        node.leaves = 1 if node.left == NONE else nodes[node.left].leaves + nodes[node.right].leaves
        for place in range(node.start, node.end if node.left == NONE else node.start):
            rows[place].loss = _loss(tree, pending[at], rows[place])
    waiting, changes = 1, 0
    while waiting:
        waiting -= 1
        index = pending[waiting]
        node = nodes[index]
        if node.left == NONE:
            continue
        if node.weight < problem.min_split:
            collapse(nodes, tree.spare, index)
            continue
        # Losses are counted from that of sending all rows to the right.
        held, all_left, ideal, left_weight = _compare_sides(problem, tree, walkers, index)
        left, right, margin = signed(node.left), signed(node.right), _LEAST_SAVING * node.unit
        is_allowed = min(left_weight, node.weight - left_weight) >= problem.min_leaf
        best = bar = held - margin if is_allowed else np.inf
        if ideal < bar:
            best = -choose_test(problem, tree, histogram, index, signed(ROUTING), -bar)
        only_left, only_right = all_left - price * nodes[right].leaves, -price * nodes[left].leaves
        is_dropped = min(only_left, only_right) < best
        changes += is_dropped or best < bar
        sides, column, is_mirrored = tree.sides[index], np.uint64(node.column), node.left != left
        for place in range(node.start, node.end):
            row = rows[np.uint64(place)]
            goes_right = (sides[problem.bins[row.position, column]] != 0) != is_mirrored
            row.loss -= row.amount * (only_right < only_left if is_dropped else goes_right)
        if is_dropped:
            free_subtree(nodes, tree.spare, left if only_right < only_left else right)
            adopt(tree, index, right if only_right < only_left else left)
            waiting += 1
        else:
            split_rows(problem, tree, index)
            pending[waiting], pending[waiting + 1] = node.left, node.right
            waiting += 2
        node.score = np.nan
    return changes


@subkernel
def adopt(tree: BinaryTree, index: int, other: int) -> None:
    """A node takes over another's test and children, and the other is freed."""
    node, giver = tree.nodes[index], tree.nodes[other]
    node.left, node.right, node.column, giver.left = giver.left, giver.right, giver.column, NONE
    for bin in range(tree.sides.shape[1]):
        tree.sides[index, bin] = tree.sides[other, bin]
    free_subtree(tree.nodes, tree.spare, other)


@subkernel
def _loss(tree: BinaryTree, leaf: int, row: Any) -> float:
    at = np.uint64(leaf)
    loss = tree.losses[at, row.label] if tree.losses.shape[1] else (row.answer - tree.nodes[at].value) ** 2
    return float(row.weight * loss)


@large_subkernel
def _compare_sides(
    problem: Problem, tree: BinaryTree, walkers: Records, index: int
) -> tuple[float, float, float, float]:
    """Each row has its loss where it is now. Make that its loss on the left, and its amount that less its
    loss on the right. Gives the sums of the amounts that go left, of all, and of the negative ones; and the
    weight that goes left."""
    nodes, rows, bins, node = tree.nodes, tree.rows, problem.bins, tree.nodes[index]
    sides, column = tree.sides[index], np.uint64(node.column)
    held = total = ideal = left_weight = 0.0
    for start in range(node.start, node.end, len(walkers)):
        walking = count = min(len(walkers), node.end - start)
        for at in range(count):
            walker, position = walkers[at], rows[np.uint64(start + at)].position
            walker.at, walker.position = start + at, position
            walker.node = node.right + signed(sides[bins[position, column]]) * (node.left - node.right)
        # All take one step at a time, so that the processor can fetch for many at once.
        while walking:
            arrived, walking = walking, 0
            for at in range(arrived):
                place, position, here = walkers[at].at, walkers[at].position, walkers[at].node
                test, walker = nodes[here], walkers[np.uint64(walking)]
                side = signed(tree.sides[here, bins[position, np.uint32(test.column)]])
                rows[place].amount = here
                walker.at, walker.position = place, position
                walker.node = test.left + side * (test.right - test.left)
                walking += test.left != NONE
        for at in range(count):
            row = rows[np.uint64(start + at)]
            side = signed(sides[bins[row.position, column]])
            rise = _loss(tree, signed(row.amount), row) - row.loss
            row.loss, row.amount = row.loss + side * rise, (2 * side - 1) * rise
            held, total = held + (1 - side) * row.amount, total + row.amount
            ideal, left_weight = ideal + min(row.amount, 0.0), left_weight + (1 - side) * row.weight
    return held, total, ideal, left_weight
