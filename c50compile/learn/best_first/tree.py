"""A binary tree that knows its rows. Each node has a slice of them, and what they cost if it is a leaf."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.splitters.entropy import lg
from c50compile.support.kernels import large_subkernel, lean_kernel, signed, subkernel

# The rest of a row's loss is the cost of its error. Log loss tells apart trees that make the same errors.
_LOG_LOSS_SHARE = 0.15
LN_2 = math.log(2)

NODE = np.dtype(
    [
        ("left", np.int32),  # NONE at a leaf.
        ("right", np.int32),
        ("column", np.int32),  # At a leaf, that of the test which is proposed for it.
        ("depth", np.int32),
        ("start", np.int64),  # Its slice of `rows`.
        ("end", np.int64),
        ("label", np.int64),  # The cheapest class.
        ("weight", np.float64),
        ("value", np.float64),  # The mean answer, or the share of the second class, within the bounds.
        ("low", np.float64),  # Bounds that keep the tree monotone.
        ("high", np.float64),
        ("cost", np.float64),  # The loss of its rows, as a leaf.
        ("unit", np.float64),  # The cost of a nat: 1 with classes, and otherwise twice its variance.
        ("score", np.float64),  # That of the proposed test, as a cost. NaN until one is sought.
        ("leaves", np.int64),  # These two are of its subtree, as pruning last found them.
        ("total", np.float64),  # The leaves' costs and their price.
    ]
)


class BinaryTree(NamedTuple):
    """Node 0 is the root. The others lie in any order, since the search frees nodes and takes them again."""

    nodes: Records  # Of NODE.
    sides: NDArray[np.uint8]  # [node, bin]: 0 for left and 1 for right.
    counts: Floats  # [node, class]. For regression, the sums of w, w * y and w * y * y.
    losses: Floats  # [node, class]: the loss of a row of weight 1, if the node is a leaf.
    rows: Records  # Of ROW.
    moved: Records  # Room for as many rows.
    spare: Ints  # How many nodes are free, and then those nodes.
    order: Ints  # Room for a list of nodes.

    @classmethod
    def of(cls, problem: Problem, rows: Records, most_leaves: int) -> "BinaryTree":
        """A single leaf that has all these rows."""
        room, classes = 2 * most_leaves, len(problem.costs)
        tree = cls(
            np.zeros(room, NODE),
            np.zeros((room, problem.columns["size"].max() + 1), np.uint8),
            np.zeros((room, classes or 3)),
            np.zeros((room, classes)),
            rows,
            np.empty_like(rows),
            np.empty(room, np.int64),
            np.empty(room, np.int64),
        )
        tree.reset(problem, len(rows))
        return tree

    def reset(self, problem: Problem, row_count: int) -> None:
        """Make it a single leaf, with this many of the first rows."""
        self.spare[0], self.spare[1:] = len(self.nodes) - 1, np.arange(len(self.nodes) - 1, 0, -1)
        root = self.nodes[0]
        root["left"], root["end"], root["low"], root["high"] = NONE, row_count, -np.inf, np.inf
        recount(problem, self)

    def listed(self) -> Ints:
        """The nodes level by level, so that a node's children are side by side."""
        return self.order[: list_nodes(self.nodes, 0, self.order)].copy()


@lean_kernel
def list_nodes(nodes: Records, root: int, order: Ints) -> int:
    order[0], count, at = root, 1, 0
    while at < count:
        node = nodes[order[at]]
        if node.left != NONE:
            order[count], order[count + 1] = node.left, node.right
            count += 2
        at += 1
    return count


@subkernel
def take_node(spare: Ints) -> int:
    spare[0] -= 1
    return signed(spare[spare[0] + 1])


@large_subkernel
def free_subtree(nodes: Records, spare: Ints, root: int) -> None:
    at = end = spare[0] + 1
    spare[end] = root
    while at <= end:
        node = nodes[spare[at]]
        if node.left != NONE:
            spare[end + 1], spare[end + 2], node.left = node.left, node.right, NONE
            end += 2
        at += 1
    spare[0] = end


@subkernel
def collapse(nodes: Records, spare: Ints, index: int) -> None:
    """Make a leaf of a test."""
    node = nodes[index]
    free_subtree(nodes, spare, signed(node.left))
    free_subtree(nodes, spare, signed(node.right))
    node.left = NONE


@lean_kernel
def recount(problem: Problem, tree: BinaryTree) -> None:
    """Send the root's rows down again, after their weights or the tests were set from outside."""
    root = signed(0)
    _count(problem, tree, root)
    _settle(problem, tree, root)
    for at in range(list_nodes(tree.nodes, root, tree.order)):
        if tree.nodes[tree.order[at]].left != NONE:
            split_rows(problem, tree, tree.order[at])


@large_subkernel
def split_rows(problem: Problem, tree: BinaryTree, index: int) -> None:
    """Deal a test's rows to its two children, and bring all that those know of them up to date."""
    nodes, rows, moved = tree.nodes, tree.rows, tree.moved
    node = nodes[index]
    sides, column = tree.sides[index], np.uint64(node.column)
    middle, waiting = node.start, 0
    for at in range(node.start, node.end):  # Each row is written to both sides, which spares a branch.
        moved[np.uint64(waiting)] = rows[np.uint64(at)]
        row = moved[np.uint64(waiting)]
        side = signed(sides[problem.bins[row.position, column]])
        rows[np.uint64(middle)] = row
        middle, waiting = middle + 1 - side, waiting + side
    for at in range(waiting):
        rows[np.uint64(middle + at)] = moved[at]

    left, right = nodes[node.left], nodes[node.right]
    left.start, left.end, right.start, right.end = node.start, middle, middle, node.end
    for child in (signed(node.left), signed(node.right)):
        nodes[child].depth, nodes[child].low, nodes[child].high = node.depth + 1, node.low, node.high
        _count(problem, tree, child)
    direction = problem.columns[column].direction
    if direction:
        between = node.value
        if direction * (right.value - left.value) >= 0:
            between = (left.value + right.value) / 2
        if direction > 0:
            left.high, right.low = between, between
        else:
            left.low, right.high = between, between
    for child in (signed(node.left), signed(node.right)):
        _settle(problem, tree, child)


@subkernel
def _count(problem: Problem, tree: BinaryTree, index: int) -> None:
    node, counts, weight = tree.nodes[index], tree.counts[index], 0.0
    for label in range(len(counts)):
        counts[label] = 0.0
    for at in range(node.start, node.end):
        row = tree.rows[np.uint64(at)]
        weight += row.weight
        counts[row.label] += row.weight
        if not len(problem.costs):
            amount = np.float64(row.weight) * row.answer
            counts[1] += amount
            counts[2] += amount * row.answer
    node.weight, node.score = weight, np.nan
    node.value = min(max(counts[1] / max(weight, 1e-300), node.low), node.high)


@subkernel
def _settle(problem: Problem, tree: BinaryTree, index: int) -> None:
    """Choose a counted node's answer, and work out its losses."""
    node, counts, losses = tree.nodes[index], tree.counts[index], tree.losses[index]
    node.value, classes = min(max(node.value, node.low), node.high), len(problem.costs)
    if not classes:
        node.cost = max(counts[2] - node.value * (2 * counts[1] - node.value * node.weight), 0.0)
        node.unit = 2 * node.cost / node.weight if node.cost > 1e-12 * counts[2] else 0.0
        return
    expected = losses  # The counts that its value stands for.
    for label in range(classes):
        expected[label] = counts[label]
    if node.value == node.low or node.value == node.high:
        expected[0], expected[1] = node.weight * (1 - node.value), node.weight * node.value
    least, node.label = np.inf, 0
    for answer in range(classes):
        if expected[answer] > 0:
            cost = 0.0
            for label in range(classes):
                cost += problem.costs[answer, label] * expected[label]
            if cost < least:
                least, node.label = cost, answer
    node.cost, node.unit, all_bits = 0.0, 1.0, lg(node.weight + 1)
    for label in range(classes):
        log_loss = LN_2 * (all_bits - lg(expected[label] + 1 / classes))
        losses[label] = (1 - _LOG_LOSS_SHARE) * problem.costs[node.label, label] + _LOG_LOSS_SHARE * log_loss
        node.cost += counts[label] * losses[label]
