"""Pruning at a price for each leaf, or to a number of leaves."""

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.tree import BinaryTree, collapse, list_nodes
from c50compile.support.kernels import lean_kernel, signed

_HALVINGS = 16
_LOWEST_PRICE = 1e-12


@lean_kernel
def weigh(nodes: Records, order: Ints, count: int, price: float) -> int:
    """Note in each listed node the `leaves` and `total` of its cheapest pruning. Gives the root's leaves."""
    for at in range(count - 1, -1, -1):
        node = nodes[order[at]]
        node.leaves, node.total = 1, node.cost + price
        if node.left != NONE:
            left, right = nodes[node.left], nodes[node.right]
            if left.total + right.total < node.total:
                node.leaves, node.total = left.leaves + right.leaves, left.total + right.total
    return signed(nodes[order[0]].leaves)


@lean_kernel
def prune(nodes: Records, spare: Ints, order: Ints, root: int, price: float, most: int) -> float:
    """Prune at `price`, raised if more than `most` leaves would stay. Gives the price that was needed."""
    count = list_nodes(nodes, root, order)
    leaves = weigh(nodes, order, count, price)
    if leaves > most:
        high = nodes[root].cost
        for _ in range(_HALVINGS):
            middle = np.sqrt(max(price, _LOWEST_PRICE) * high)
            if weigh(nodes, order, count, middle) >= most:
                price = middle
            else:
                high = middle
        leaves = weigh(nodes, order, count, price)
    for at in range(count):
        if nodes[order[at]].leaves == 1 and nodes[order[at]].left != NONE:
            collapse(nodes, spare, order[at])
    # No price gives every size, so the last few go one by one.
    for _ in range(leaves - most):
        weakest, least = root, np.inf
        for at in range(count):
            node = nodes[order[at]]
            if node.left != NONE and nodes[node.left].left == NONE and nodes[node.right].left == NONE:
                saving = node.cost - nodes[node.left].cost - nodes[node.right].cost
                if saving < least:
                    weakest, least = order[at], saving
        collapse(nodes, spare, weakest)
    return price


@lean_kernel
def add_held_out_losses(
    problem: Problem, tree: BinaryTree, prices: Floats, by_node: Floats, by_price: Floats
) -> None:
    """The rows after the root's are held out. For the tree at each price, add their losses and the squares
    of those to `by_price[price]`. `by_node` is room for four numbers a node, all zero."""
    nodes = tree.nodes
    for at in range(nodes[0].end, len(tree.rows)):
        row, index = tree.rows[at], signed(0)
        while index != NONE:
            node = nodes[index]
            error = (
                problem.costs[node.label, row.label] if len(problem.costs) else (row.answer - node.value) ** 2
            )
            by_node[index, 0] += row.weight * error
            by_node[index, 1] += row.weight * error * error
            goes_right = node.left != NONE and tree.sides[index, problem.bins[row.position, node.column]]
            index = signed(node.right if goes_right else node.left)
    count = list_nodes(nodes, signed(0), tree.order)
    for step in range(len(prices)):
        weigh(nodes, tree.order, count, prices[step])
        for power in range(2):
            for at in range(count - 1, -1, -1):
                index = tree.order[at]
                node, pruned = nodes[index], by_node[:, 2 + power]
                pruned[index] = (
                    by_node[index, power] if node.leaves == 1 else pruned[node.left] + pruned[node.right]
                )
            by_price[step, power] += by_node[0, 2 + power]
