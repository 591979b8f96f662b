"""Best-first growth: the leaf whose test scores highest is split next."""

import numpy as np

from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.splitter import ENTROPY, SQUARES, Histogram, choose_test
from c50compile.learn.best_first.tree import BinaryTree, list_nodes, split_rows, take_node
from c50compile.support.kernels import lean_kernel, signed, subkernel


@lean_kernel
def grow(problem: Problem, tree: BinaryTree, histogram: Histogram, root: int, most: int, bar: float) -> None:
    """Split leaves under `root` until it has `most`, or no test scores above `bar`."""
    nodes, heap = tree.nodes, tree.order
    count = list_nodes(nodes, root, heap)
    leaves, waiting, offered = (count + 1) // 2, signed(0), 0
    while leaves < most and tree.spare[0] >= 2:
        for at in range(offered, count):  # The heap takes the place of the list, as that is read.
            index = heap[at]
            if nodes[index].left == NONE and propose(problem, tree, histogram, index) > bar:
                _push(nodes, heap, waiting, index)
                waiting += 1
        if not waiting:
            break
        index = heap[0]
        waiting -= 1
        _drop_first(nodes, heap, waiting)
        node = nodes[index]
        node.left, node.right = take_node(tree.spare), take_node(tree.spare)
        nodes[node.left].left = nodes[node.right].left = NONE
        split_rows(problem, tree, index)
        heap[waiting], heap[waiting + 1] = node.left, node.right
        leaves, offered, count = leaves + 1, waiting, waiting + 2


@subkernel
def propose(problem: Problem, tree: BinaryTree, histogram: Histogram, index: int) -> float:
    """Give a leaf its best test, unless it has it already. Returns the score, or minus infinity."""
    node = tree.nodes[index]
    if node.score != node.score:
        node.score = -np.inf
        is_pure = tree.counts[index, node.label] >= node.weight if len(problem.costs) else not node.unit
        if not is_pure and node.weight >= problem.min_split and node.depth < problem.max_depth:
            criterion = signed(ENTROPY if len(problem.costs) else SQUARES)
            score = choose_test(problem, tree, histogram, index, criterion, problem.min_score)
            if score > problem.min_score:
                node.score = score * node.unit
    return float(node.score)


@subkernel
def _push(nodes: Records, heap: Ints, size: int, index: int) -> None:
    at = size
    while at and nodes[heap[(at - 1) >> 1]].score < nodes[index].score:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = index


@subkernel
def _drop_first(nodes: Records, heap: Ints, size: int) -> None:
    """`size` is that which the heap has afterwards."""
    at, child, index = 0, 1, heap[size]
    while child < size:
        child += child + 1 < size and nodes[heap[child + 1]].score > nodes[heap[child]].score
        if nodes[heap[child]].score <= nodes[index].score:
            break
        heap[at] = heap[child]
        at, child = child, 2 * child + 1
    heap[at] = index
