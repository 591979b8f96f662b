"""A tree's route as one CASE. At each fork the arm that would nest deepest carries on as an else-if."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from c50compile.ir.schema import Level, level_text
from c50compile.ir.values import union
from c50compile.plan.routes import Route, RouteBranch, RouteNode
from c50compile.targets.sql.dialect import Limits
from c50compile.targets.sql.layout import CLOSE_PART, OPEN_PART, all_of, comment
from c50compile.targets.sql.readers import Reader, Readers

_FEW_ARMS = 64
_DEEPEST_TWO_WAY = 100


class _Pending(NamedTuple):
    """An arm that is still to be written."""

    arm: RouteBranch
    conditions: tuple[str, ...]  # None for an ELSE.
    depth: int


def chain(
    route: Route, readers: Readers, values: Sequence[str], limits: Limits, labels: Sequence[Level] | None
) -> str:
    """The value of the exit that a row reaches. With `labels` it is laid out for reading, with counts."""
    if route.root < 0:
        return values[~route.root]
    lines, parts = ["CASE"], _parts(route, limits.part_size)
    pending: list[_Pending | str] = ["END", *_arms(route, route.root, readers, (), 1)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            lines.append(item)
            continue
        arm, conditions, depth = item
        margin = " " if labels is None else "  " * depth
        opening = f"{margin}WHEN {all_of(conditions)} THEN" if conditions else f"{margin}ELSE"
        if arm.child < 0:
            if conditions or values[~arm.child] != "NULL":
                lines.append(f"{opening} {values[~arm.child]}{_remark(arm, labels)}")
        elif arm.child in parts:
            lines.append(f"{opening} {OPEN_PART}CASE")
            pending += [f"{margin}END{CLOSE_PART}", *_arms(route, arm.child, readers, (), 1)]
        elif not conditions or depth + route.nesting[arm.child] > limits.nesting:
            # Where it would nest too deep, the arm's test is repeated before each test below it.
            pending += _arms(route, arm.child, readers, conditions, depth)
        else:
            lines.append(f"{opening} CASE")
            pending += [f"{margin}END", *_arms(route, arm.child, readers, (), depth + 1)]
    return "\n".join(lines)


def _parts(route: Route, size: int | None) -> set[int]:
    """The forks whose subtrees are set apart: those with more than `size` tests that are not in a part."""
    if size is None:
        return set()
    tests = [0] * len(route.nodes)
    for index, fork in reversed(list(enumerate(route.nodes))):
        below = (tests[arm.child] for arm in fork.branches if arm.child >= 0)
        tests[index] = len(fork.branches) - 1 + sum(count for count in below if count <= size)
    return {index for index, count in enumerate(tests) if count > size}


def two_way(route: Route, readers: Readers, values: Sequence[str], pattern: str) -> str | None:
    """The same as nested two-way choices; None if they would nest too deep."""
    subtrees: dict[int, tuple[int, str]] = {}  # Each with its height.

    def taken(step: int) -> tuple[int, str]:
        return (0, values[~step]) if step < 0 else subtrees.pop(step)

    for index in reversed(range(len(route.nodes))):
        fork = route.nodes[index]
        arms = _ordered(route, fork, readers[fork.input])
        height, text = taken(arms[-1].child)
        for arm, test in reversed(list(zip(arms, _tests(arms, readers[fork.input]), strict=False))):
            below, value = taken(arm.child)
            height, text = max(height, below) + 1, pattern.format(test=test, x=value, y=text)
            if height > _DEEPEST_TWO_WAY:
                return None
        subtrees[index] = (height, text)
    return taken(route.root)[1]


def _arms(route: Route, index: int, readers: Readers, above: tuple[str, ...], depth: int) -> list[_Pending]:
    """A fork's arms, last first."""
    fork = route.nodes[index]
    reader = readers[fork.input]
    arms = _ordered(route, fork, reader)
    tests = [(test,) for test in _tests(arms, reader)] + [()]
    return [_Pending(arm, (*above, *test), depth) for arm, test in zip(arms, tests, strict=True)][::-1]


def _ordered(route: Route, fork: RouteNode, reader: Reader) -> list[RouteBranch]:
    """Gaps are taken out of the way just before the first test that they could slip through."""
    *arms, last = route.chain_order(fork)
    if last.child < 0:
        last = max(reversed(fork.branches), key=lambda arm: (arm.values.has_missing, len(arm.values.edges)))
        arms = [arm for arm in fork.branches if arm is not last]
    return [
        *sorted(arms, key=lambda arm: 1 if arm.values.has_missing else 2 * reader.admits_gaps(arm.values)),
        last,
    ]


def _tests(arms: Sequence[RouteBranch], reader: Reader) -> Iterator[str]:
    """For each arm but the last, the shorter of "it is this arm" and "it is no later one"."""
    gap_taken_at = next((at for at, arm in enumerate(arms) if arm.values.has_missing), -1)
    for at, arm in enumerate(arms[:-1]):
        candidates = [arm.values]
        if arm.values.has_missing or (len(arm.values.edges) > 1 and len(arms) <= _FEW_ARMS):
            candidates.append(
                (~union(later.values for later in arms[at + 1 :])).with_missing(arm.values.has_missing)
            )
        yield min(
            (reader.condition(values, gap_can_arrive=at <= gap_taken_at) for values in candidates), key=len
        )


def _remark(arm: RouteBranch, labels: Sequence[Level] | None) -> str:
    if labels is None or not arm.counts or not any(arm.counts):
        return ""
    names = [level_text(label) for label in labels] or ["rows:"]
    counts = (
        f"{name} {round(count, 1):.12g}" for name, count in zip(names, arm.counts, strict=True) if count
    )
    return "  " + comment(", ".join(counts))
