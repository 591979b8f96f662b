"""Cutting a large tree into functions, since an optimiser's time grows faster than a function's length."""

from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from c50compile.ir.values import union
from c50compile.plan.routes import Route, RouteBranch, RouteNode

_MOST_TESTS_IN_ONE = 2048
_SUBTREE_TESTS = 256
_GROUP_BRANCHES = 64


class Subtrees(NamedTuple):
    route: Route  # With the same meaning and leaves as the one given.
    roots: list[int]  # The nodes that start functions of their own, each after those below it.
    depth: int  # The most of them on one path.


def subtrees_of(route: Route) -> Subtrees:
    if sum(len(node.branches) - 1 for node in route.nodes) <= _MOST_TESTS_IN_ONE:
        return Subtrees(route, [], 0)
    route = _without_wide_nodes(route)
    roots, tests, depths = [], [len(node.branches) - 1 for node in route.nodes], [0] * len(route.nodes)
    for index in reversed(range(len(route.nodes))):
        for child in (branch.child for branch in route.nodes[index].branches if branch.child >= 0):
            is_cut = max(tests[child], tests[index]) >= _SUBTREE_TESTS
            if is_cut:
                roots.append(child)
            else:
                tests[index] += tests[child]
            depths[index] = max(depths[index], depths[child] + is_cut)
    return Subtrees(route, roots, depths[0])


def _without_wide_nodes(route: Route) -> Route:
    """A node of very many branches becomes a choice among groups of them, and then a node for each group."""
    group_counts = [len(node.branches) // _GROUP_BRANCHES for node in route.nodes]
    group_counts = [count if count > 1 else 0 for count in group_counts]
    if not any(group_counts):
        return route
    places = list(accumulate((1 + count for count in group_counts), initial=0))
    nodes = []
    for node, count, place in zip(route.nodes, group_counts, places, strict=False):
        branches = tuple(
            branch if branch.child < 0 else replace(branch, child=places[branch.child])
            for branch in node.branches
        )
        groups = [
            branches[at * len(branches) // count : (at + 1) * len(branches) // count] for at in range(count)
        ]
        choices = (
            RouteBranch(union(branch.values for branch in group), at)
            for at, group in enumerate(groups, place + 1)
        )
        nodes += [RouteNode(node.input, each) for each in (tuple(choices) or branches, *groups)]
    return Route(route.root, tuple(nodes), route.leaves)
