"""A tree while it is being learned: arrays that kernels can read and change."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.size import NEXT_TO_EMPTY
from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.support.kernels import lean_kernel, signed, subkernel

EMPTY_BELOW = NEXT_TO_EMPTY  # A branch with less weight is not entered, and is an empty leaf.

# A test's *route* holds the branch of every level. A *short* one, for a node that lacks most of many
# levels, holds only some levels (rising), then their branches, and then the branch of all the others.
# Its node's `cut` is the number of levels listed, and is NONE with a full route.
NODE = np.dtype(
    [
        ("column", np.int32),  # The input tested.
        ("branches", np.int32),  # 0 at a leaf, whose other fields but the label mean nothing.
        ("child", np.int32),  # The first branch's node. The others follow it.
        ("cut", np.int32),  # In a cut, ranks up to this one take the first branch and the rest the second.
        ("route", np.int64),  # NONE in a cut. Otherwise where the test's route starts in `routes`.
        ("missing", np.int32),  # The branch that missing values take, or NONE to share them among all.
        ("label", np.int32),  # The class. At an empty leaf, that of the node above.
    ]
)

Routes = NDArray[np.int32]

_ROOT = np.zeros(1, np.int64)


class ArrayTree(NamedTuple):
    """Node 0 is the root, and a node comes before its children. Pruning leaves nodes that nothing reaches."""

    nodes: Records  # Of NODE.
    counts: Floats  # [node, class]. For regression, the sums of w, w * y and w * y * y.
    routes: Routes

    def children(self, index: int) -> range:
        node = self.nodes[index]
        return range(node["child"], node["child"] + node["branches"])

    def levels_by_branch(self, index: int, size: int) -> Iterator[list[int]]:
        """The levels that take each branch of a test on a discrete input with `size` levels."""
        node = self.nodes[index]
        if node["route"] == NONE:
            return iter((list(range(node["cut"] + 1)), list(range(node["cut"] + 1, size))))
        assert node["cut"] == NONE, "only C5.0's kinds of test are asked about, and those have full routes"
        levels: list[list[int]] = [[] for _ in range(node["branches"])]
        for level, branch in enumerate(self.routes[node["route"] : node["route"] + size].tolist()):
            levels[branch].append(level)
        return iter(levels)

    def reading_order(self, *, mirrored: bool = False) -> Ints:
        """The nodes that the root reaches: a test, then each branch's subtree in turn, or from the last."""
        order = np.empty(len(self.nodes), np.int64)
        return order[: _list_nodes(self.nodes, mirrored, order, np.empty_like(order))]

    def compacted(self) -> "ArrayTree":
        """A copy with only the nodes that the root reaches, numbered alike whichever threads grew them."""
        return self.subtrees(_ROOT)[0]

    def subtrees(self, tops: Ints) -> tuple["ArrayTree", Ints]:
        """A copy of these nodes and then of all under them, level by level; and the numbers that they had."""
        kept = np.empty(len(self.nodes), np.int64)
        kept = kept[: _list_by_level(self.nodes, tops, kept, np.empty_like(kept))]
        nodes = self.nodes.take(kept)
        number_children(nodes, np.arange(len(kept)), len(tops))
        return ArrayTree(nodes, self.counts.take(kept, axis=0), self.routes), kept

    def parents(self) -> Ints:
        """Each node's parent. The root has 0, as have the nodes that it does not reach."""
        parents = np.zeros(len(self.nodes), np.int64)
        _list_by_level(self.nodes, _ROOT, np.empty_like(parents), parents)
        return parents


@subkernel
def branch_of(node: Any, routes: Routes, rank: int, size: int) -> int:
    """The branch that a rank takes at a test, or NONE for a missing value that is shared out."""
    if rank == size:
        return signed(node.missing)
    if node.route == NONE:
        return signed(rank > node.cut)
    if node.cut == NONE:
        return signed(routes[np.uint64(node.route + rank)])
    at, left = node.route, signed(node.cut)  # A short route: search its levels by halving.
    while left > 1:
        at += (left >> 1) * (routes[np.uint64(at + (left >> 1))] <= rank)
        left -= left >> 1
    return signed(routes[at + node.cut if node.cut and routes[at] == rank else node.route + 2 * node.cut])


@subkernel
def weigh(counts: Floats, index: int) -> tuple[float, float, int]:
    """A node's weight, its majority class's weight, and that class: the first on a tie.

    Weights are compared in single precision, so that the rounding of sums does not settle ties. As in
    C5.0, the total is rounded after each class is added, and the class's own weight is not rounded first.
    """
    total, most, majority = np.float32(0), np.float32(0), 0
    for label in range(counts.shape[1]):
        count = np.float32(counts[index, label])
        total = np.float32(total + counts[index, label])
        if count > most:
            most, majority = count, label
    return np.float64(total), np.float64(most), majority


@lean_kernel
def merge_branches(tree: ArrayTree, index: int, targets: Ints, size: int) -> None:
    """Renumber a test on `size` levels. Each branch takes the next free place or joins an earlier one."""
    node, filled = tree.nodes[index], 0
    for branch in range(node.branches):
        source, target = node.child + branch, node.child + targets[branch]
        is_joining = targets[branch] < filled
        for label in range(tree.counts.shape[1]):
            tree.counts[target, label] = tree.counts[source, label] + is_joining * tree.counts[target, label]
        if not is_joining:
            tree.nodes[target] = tree.nodes[source]
            filled += 1
    first, end = (0, size) if node.cut == NONE else (node.cut, 2 * node.cut + 1)
    for at in range(node.route + first, node.route + end):
        tree.routes[at] = targets[tree.routes[at]]
    node.branches, node.missing = filled, NONE if node.missing == NONE else targets[node.missing]


@lean_kernel
def number_children(nodes: Records, parents: Ints, first: int) -> int:
    """Give the branches of these nodes the numbers from `first` on. Gives the next number."""
    for parent in parents:
        nodes[parent].child = first
        first += nodes[parent].branches
    return first


@lean_kernel
def _list_by_level(nodes: Records, tops: Ints, order: Ints, parents: Ints) -> int:
    count, done = len(tops), 0
    while done < count:
        index = order[done] = tops[done] if done < len(tops) else order[done]
        for child in range(nodes[index].child, nodes[index].child + nodes[index].branches):
            order[count], parents[child] = child, index
            count += 1
        done += 1
    return count


@lean_kernel
def _list_nodes(nodes: Records, mirrored: bool, order: Ints, pending: Ints) -> int:
    pending[0], waiting, count = 0, 1, 0
    while waiting:
        waiting -= 1
        order[count] = pending[waiting]
        node = nodes[order[count]]
        count += 1
        for branch in range(node.branches):
            pending[waiting + branch] = node.child + (branch if mirrored else node.branches - 1 - branch)
        waiting += node.branches
    return count
