"""Cutting a large tree into functions, since an optimiser's time grows faster than a function's length."""

from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from c50compile.ir.values import union
from c50compile.plan.routes import Route, RouteBranch, RouteNode

_MOST_TESTS_IN_ONE = 2048
_SUBTREE_TESTS = 256
_GROUP_ARMS = 64


class Subtrees(NamedTuple):
    route: Route  # With the same meaning and exits as the one given.
    roots: list[int]  # The forks that start functions of their own, each after those below it.
    depth: int  # The most of them on one path.


def subtrees_of(route: Route) -> Subtrees:
    if sum(len(fork.branches) - 1 for fork in route.nodes) <= _MOST_TESTS_IN_ONE:
        return Subtrees(route, [], 0)
    route = _without_wide_forks(route)
    roots, tests, depths = [], [len(fork.branches) - 1 for fork in route.nodes], [0] * len(route.nodes)
    for index in reversed(range(len(route.nodes))):
        for child in (arm.child for arm in route.nodes[index].branches if arm.child >= 0):
            is_cut = max(tests[child], tests[index]) >= _SUBTREE_TESTS
            if is_cut:
                roots.append(child)
            else:
                tests[index] += tests[child]
            depths[index] = max(depths[index], depths[child] + is_cut)
    return Subtrees(route, roots, depths[0])


def _without_wide_forks(route: Route) -> Route:
    """A fork of very many arms becomes a choice among groups of them, and then a fork for each group."""
    group_counts = [len(fork.branches) // _GROUP_ARMS for fork in route.nodes]
    group_counts = [count if count > 1 else 0 for count in group_counts]
    if not any(group_counts):
        return route
    places = list(accumulate((1 + count for count in group_counts), initial=0))
    forks = []
    for fork, count, place in zip(route.nodes, group_counts, places, strict=False):
        arms = tuple(arm if arm.child < 0 else replace(arm, child=places[arm.child]) for arm in fork.branches)
        groups = [arms[at * len(arms) // count : (at + 1) * len(arms) // count] for at in range(count)]
        choices = (
            RouteBranch(union(arm.values for arm in group), at) for at, group in enumerate(groups, place + 1)
        )
        forks += [RouteNode(fork.input, each) for each in (tuple(choices) or arms, *groups)]
    return Route(route.root, tuple(forks), route.leaves)
