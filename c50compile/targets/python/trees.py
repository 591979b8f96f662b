"""A tree's route as `if` statements."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate

from c50compile.ir.values import union
from c50compile.plan.routes import Route, RouteBranch, RouteLeaf, Step
from c50compile.targets.python.conditions import Conditions
from c50compile.targets.python.syntax import INDENT

_MOST_BRANCHES = 8  # More are halved, and not tried one by one.
# CPython 3.11 gives a comparison its fast form only if the jump after it is short. So a block of more
# nodes than this stands under an `else`.
_LONG_BLOCK = 20

_Branches = (
    Step | tuple[int, Sequence[RouteBranch]]
)  # A whole step, or an input and some branches of a node on it.


def route_lines(
    route: Route,
    conditions: Conditions,
    write_leaf: Callable[[RouteLeaf, int], list[str]],
    depth: int,
    fetch: Callable[[int], str | None],
) -> list[str]:
    """Every leaf returns or breaks, so the largest branch needs no `else` and carries on at the same
    depth. However deep the tree, the code nests about log2 of its leaves."""
    leaf_lines = cache(lambda step, depth: write_leaf(route.leaves[~step], depth))

    def size(branch: RouteBranch) -> int:
        return route.sizes[branch.child] + 1 if branch.child >= 0 else 1

    lines: list[str] = []
    # Each task has its depth, and the inputs that were fetched on the way to it.
    pending: list[tuple[str | _Branches, int, frozenset[int]]] = [(route.root, depth, frozenset())]
    while pending:
        task, depth, fetched = pending.pop()
        if isinstance(task, str):
            lines.append(INDENT * depth + task)
        elif isinstance(task, int) and task < 0:
            lines += leaf_lines(task, depth)
        else:
            input, branches = (
                (route.nodes[task].input, route.nodes[task].branches) if isinstance(task, int) else task
            )
            if input not in fetched and (fetching := fetch(input)):
                lines.append(INDENT * depth + fetching)
                fetched |= {input}
            groups = (
                _halves(branches, size)
                if len(branches) > _MOST_BRANCHES
                else [[branch] for branch in branches]
            )
            largest = max(reversed(groups), key=lambda group: sum(map(size, group)))
            pending.append((_task(input, largest), depth, fetched))
            for group in reversed(groups):
                if group is not largest:
                    values = union(branch.values for branch in group)
                    opening = [f"if {conditions.test(input, values)}:"]
                    if sum(map(size, group)) > _LONG_BLOCK:
                        opening = [f"if {conditions.test(input, ~values)}:", f"{INDENT}pass", "else:"]
                    pending.append((_task(input, group), depth + 1, fetched))
                    pending += [(line, depth, fetched) for line in reversed(opening)]
    return lines


def _task(input: int, branches: Sequence[RouteBranch]) -> _Branches:
    return branches[0].child if len(branches) == 1 else (input, branches)


def _halves(
    branches: Sequence[RouteBranch], size: Callable[[RouteBranch], int]
) -> list[Sequence[RouteBranch]]:
    running = list(accumulate(map(size, branches)))
    middle = min(range(1, len(branches)), key=lambda at: abs(2 * running[at - 1] - running[-1]))
    return [branches[:middle], branches[middle:]]
