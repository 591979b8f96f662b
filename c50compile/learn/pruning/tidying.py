"""Tidying a pruned tree: the branches of a test that come to the same thing become one."""

import numpy as np

from c50compile.learn.arrays import NONE, Ints
from c50compile.learn.splitters.c50 import GROUPS, MULTIWAY
from c50compile.learn.trees.nodes import EMPTY_BELOW, ArrayTree, merge_branches, weigh
from c50compile.support.kernels import lean_kernel, subkernel


def tidied(tree: ArrayTree, kinds: Ints, sizes: Ints, *, merge_multiway: bool) -> ArrayTree:
    """Merge leaves of one class under a test of groups, and the empty ones (or all) under a multiway test.

    Takes a compacted tree, and changes it.
    """
    room = max(len(tree.nodes), 2 * tree.counts.shape[1])
    _tidy(tree, tree.parents(), kinds, sizes, merge_multiway, np.empty((3, room), np.int64))
    return tree.compacted()


@lean_kernel
def _tidy(
    tree: ArrayTree, parents: Ints, kinds: Ints, sizes: Ints, merge_multiway: bool, scratch: Ints
) -> None:
    targets, places = scratch[0], scratch[1]  # Places are by class, and by whether the leaf is empty.
    for index in range(len(tree.nodes) - 1, -1, -1):
        node = tree.nodes[index]
        if not node.branches:
            continue
        size, is_groups = sizes[node.column], kinds[node.column] == GROUPS
        if not (is_groups or (kinds[node.column] == MULTIWAY and size > 2)):
            continue
        for key in range(2 * tree.counts.shape[1]):
            places[key] = NONE
        count = 0
        for branch in range(node.branches):
            child = tree.nodes[node.child + branch]
            is_last = branch == node.branches - 1
            if (
                is_groups
                and is_last
                and not child.branches
                and _is_ruled_out(tree, parents, index, size, scratch[2])
            ):
                targets[branch] = targets[branch - 1]
                continue
            merges_freely = is_groups or weigh(tree.counts, node.child + branch)[0] < EMPTY_BELOW
            targets[branch] = count
            if not child.branches and (merges_freely or merge_multiway):
                key = 2 * child.label + merges_freely
                if places[key] == NONE:
                    places[key] = count
                targets[branch] = places[key]
            count += targets[branch] == count
        if count < node.branches:
            merge_branches(tree, index, targets, size)
            if count == 1 and not tree.nodes[node.child].branches:
                node.branches = 0


@subkernel
def _is_ruled_out(tree: ArrayTree, parents: Ints, index: int, size: int, taken: Ints) -> bool:
    """Whether the tests above let none of the levels of a test's last branch through."""
    node, count = tree.nodes[index], 0
    while index:
        if tree.nodes[parents[index]].column == node.column:
            taken[count] = index
            count += 1
        index = parents[index]
    for level in range(size):
        is_possible = tree.routes[node.route + level] == node.branches - 1
        for position in range(count * is_possible):
            above = tree.nodes[parents[taken[position]]]
            is_possible &= above.child + tree.routes[above.route + level] == taken[position]
        if is_possible:
            return False
    return count > 0
