"""Tidying a pruned tree: the branches of a test that come to the same thing become one."""

import numpy as np
from numpy.typing import NDArray

from c50compile.learn.c50.judge import GROUPS, MULTIWAY
from c50compile.learn.nodes import EMPTY_BELOW, ArrayTree
from c50compile.learn.ranking import Ints


def tidied(tree: ArrayTree, kinds: Ints, sizes: Ints, *, merge_multiway: bool) -> ArrayTree:
    """Merge leaves of one class under a test of groups, and the empty ones (or all) under a multiway test.

    Takes a compacted tree, and changes it.
    """
    nodes = tree.nodes
    branches, columns = nodes["branches"], nodes["column"]
    is_mergeable = (kinds == GROUPS) | ((kinds == MULTIWAY) & (sizes > 2))
    tests = np.flatnonzero((branches > 0) & is_mergeable[columns])
    if not len(tests):
        return tree.compacted()
    is_empty = (tree.counts.sum(axis=1) < EMPTY_BELOW).tolist()
    labels, is_leaf = nodes["label"].tolist(), (branches == 0).tolist()
    unreachable = _unreachable_branches(tree, kinds, sizes)
    for index in tests[::-1].tolist():
        column, count, child, *_ = nodes[index].item()
        is_groups = kinds[column] == GROUPS
        places: dict[object, int] = {}
        targets = []
        for node in range(child, child + count - (index in unreachable)):
            merges = is_leaf[node] and (is_groups or merge_multiway or is_empty[node])
            key = (labels[node], is_groups or is_empty[node]) if merges else node
            targets.append(places.setdefault(key, len(places)))
        if len(places) == count:
            continue
        if index in unreachable:
            targets.append(targets[-1])
        tree.merge_branches(index, targets, sizes[column])
        is_leaf[index] = len(places) == 1 and is_leaf[child]
        branches[index] = 0 if is_leaf[index] else len(places)
    return tree.compacted()


def _unreachable_branches(tree: ArrayTree, kinds: Ints, sizes: Ints) -> set[int]:
    """The tests of groups whose last branch has only levels that the tests above have ruled out."""
    unreachable = set()
    records, kind_of = tree.nodes.tolist(), kinds.tolist()
    pending: list[tuple[int, dict[int, NDArray[np.bool_]]]] = [(0, {})]
    while pending:
        index, possible = pending.pop()
        column, count, child, _, route, _, _ = records[index]
        tests = [branch for branch in range(count) if records[child + branch][1]]
        if kind_of[column] != GROUPS:
            pending += [(child + branch, possible) for branch in tests]
            continue
        levels = tree.routes[route : route + sizes[column]]
        if (
            column in possible
            and count - 1 not in tests
            and not (levels[possible[column]] == count - 1).any()
        ):
            unreachable.add(index)
        for branch in tests:
            pending.append(
                (child + branch, {**possible, column: (levels == branch) & possible.get(column, True)})
            )
    return unreachable
