"""A tree's route as `if` statements."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate

from c50compile.ir.values import union
from c50compile.plan.routes import Route, RouteBranch, RouteLeaf, Step
from c50compile.targets.python.conditions import PythonConditions
from c50compile.targets.python.syntax import INDENT

_MOST_BRANCHES = 8  # More are halved, and not tried one by one.
_TABLE_FACTOR = 3  # A tree of one node can have so many times more, as it reads as a table.
_SMALL = 16  # A subtree of so few nodes cannot nest too deep, whichever of its branches comes last.

Group = Sequence[RouteBranch]
_Part = Step | tuple[int, Group]  # A whole step, or an input and some branches of a node on it.


def route_lines(
    route: Route,
    conditions: PythonConditions,
    write_leaf: Callable[[RouteLeaf, int], list[str]],
    depth: int,
    fetch: Callable[[int], str | None],
    *,
    leaves_jump: bool,
) -> list[str]:
    """A node's last branch carries on at the same depth: after the others if `leaves_jump`, by `return` or
    `break`, and otherwise as their `elif`. That branch is the largest, so the code nests about log2 of the
    leaves. In a small subtree it is the one that missing values take, so that no test is negated."""
    leaf_lines = cache(lambda step, depth: write_leaf(route.leaves[~step], depth))

    def size(group: Group) -> int:
        return sum(route.sizes[branch.child] + 1 if branch.child >= 0 else 1 for branch in group)

    def standing(group: Group) -> tuple[int, bool]:
        return max(size(group), _SMALL), any(branch.values.has_missing for branch in group)

    lines: list[str] = []
    # Each part has its depth, the inputs fetched on the way to it, and whether it follows an `if`.
    pending: list[tuple[str | _Part, int, frozenset[int], bool]] = [(route.root, depth, frozenset(), False)]
    while pending:
        part, depth, fetched, follows = pending.pop()
        if isinstance(part, str):
            lines.append(f"{INDENT * depth}{'elif' if follows else 'if'} {part}:")
        elif isinstance(part, int) and part < 0:
            lines += [f"{INDENT * depth}else:"] * follows + leaf_lines(part, depth + follows)
        else:
            input, branches = (
                (route.nodes[part].input, route.nodes[part].branches) if isinstance(part, int) else part
            )
            if input not in fetched and (fetching := fetch(input)):
                lines.append(INDENT * depth + fetching)
                fetched |= {input}
            most = _MOST_BRANCHES * (_TABLE_FACTOR if len(route.nodes) == 1 else 1)
            groups = _halves(branches, size) if len(branches) > most else [[b] for b in branches]
            last = max(reversed(groups), key=standing)
            pending.append((_part(input, last), depth, fetched, not leaves_jump))
            for at, group in reversed(list(enumerate(group for group in groups if group is not last))):
                test = conditions.test(input, union(branch.values for branch in group))
                pending.append((_part(input, group), depth + 1, fetched, False))
                pending.append((test, depth, fetched, not leaves_jump if at else follows))
    return lines


def _part(input: int, group: Group) -> _Part:
    return group[0].child if len(group) == 1 else (input, group)


def _halves(branches: Group, size: Callable[[Group], int]) -> list[Group]:
    running = list(accumulate(size([branch]) for branch in branches))
    middle = min(range(1, len(branches)), key=lambda at: abs(2 * running[at - 1] - running[-1]))
    return [branches[:middle], branches[middle:]]
