"""A tree's route as one CASE, which has a WHEN for every branch of a node but the last."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from c50compile.ir.schema import Level, level_text
from c50compile.ir.values import KNOWN, NOTHING
from c50compile.plan.routes import Route, RouteBranch, RouteNode
from c50compile.support.phrasing import counted, listed, weight_text
from c50compile.targets.sql.conditions import InputValue, Readers
from c50compile.targets.sql.dialect import Limits
from c50compile.targets.sql.layout import CLOSE_PART, OPEN_PART, all_of, remarked

_MOST_COUNTS = 4


class _Pending(NamedTuple):
    """A branch that is still to be written."""

    branch: RouteBranch
    conditions: tuple[str, ...]  # None for an ELSE.
    depth: int


def tree_case(
    route: Route,
    readers: Readers,
    values: Sequence[str],
    limits: Limits,
    *,
    labels: Sequence[Level] | None = None,
    remarks: Sequence[str] | None = None,
) -> str:
    """The value of the leaf that a row reaches. A line has its leaf's remark, or with `labels` its counts."""
    if route.root < 0:
        return values[~route.root]
    lines, parts = ["CASE"], _parts(route, limits.part_size)

    def branches(index: int, above: tuple[str, ...], depth: int) -> list[_Pending]:
        """Last first."""
        node = route.nodes[index]
        ordered = _ordered(route, node, limits.nesting - depth)
        tests = [(test,) for test in _tests(ordered, readers[node.input])] + [()]
        return [_Pending(b, (*above, *test), depth) for b, test in zip(ordered, tests, strict=True)][::-1]

    pending: list[_Pending | str] = ["END", *branches(route.root, (), 1)]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            lines.append(item)
            continue
        branch, conditions, depth = item
        margin = "  " * depth
        opening = f"{margin}WHEN {all_of(conditions)} THEN" if conditions else f"{margin}ELSE"
        if branch.child < 0:
            remark = remarks[~branch.child] if remarks else "" if labels is None else _counts(branch, labels)
            lines.append(remarked(f"{opening} {values[~branch.child]}", remark))
        elif branch.child in parts:
            lines.append(f"{opening} {OPEN_PART}CASE")
            pending += [f"{margin}END{CLOSE_PART}", *branches(branch.child, (), 1)]
        elif not conditions or depth + route.nesting[branch.child] > limits.nesting:
            # Where it would nest too deep, the branch's test is repeated before each test below it.
            pending += branches(branch.child, conditions, depth)
        else:
            lines.append(f"{opening} CASE")
            pending += [f"{margin}END", *branches(branch.child, (), depth + 1)]
    return "\n".join(lines)


def rows_by_leaf(route: Route) -> list[str]:
    """How many training rows reached each, as a remark."""
    rows = [0.0] * len(route.leaves)
    for node in route.nodes:
        for branch in node.branches:
            if branch.child < 0:
                rows[~branch.child] += sum(branch.counts or ())
    return [counted(count, "row") if count else "" for count in rows]


def _parts(route: Route, size: int | None) -> set[int]:
    """The nodes whose subtrees are set apart: those with more than `size` tests that are not in a part."""
    if size is None:
        return set()
    tests = [0] * len(route.nodes)
    for index, node in reversed(list(enumerate(route.nodes))):
        below = (tests[branch.child] for branch in node.branches if branch.child >= 0)
        tests[index] = len(node.branches) - 1 + sum(count for count in below if count <= size)
    return {index for index, count in enumerate(tests) if count > size}


def _ordered(route: Route, node: RouteNode, room: int) -> list[RouteBranch]:
    """The last branch needs no test and no CASE of its own. That is the branch of a missing value, which then
    needs no mention, unless there is no `room` to nest the others."""
    last = next((branch for branch in node.branches if branch.values.has_missing), None)
    others = [branch for branch in node.branches if branch is not last]
    if last is not None and all(b.child < 0 or route.nesting[b.child] <= room for b in others):
        return [*others, last]
    return route.chain_order(node)


def _tests(branches: Sequence[RouteBranch], reader: InputValue) -> Iterator[str]:
    """For each branch but the last. A range leaves out a bound that the test before it has settled."""
    taken = NOTHING
    for branch in branches[:-1]:
        values = branch.values
        if not reader.input.kind.is_discrete and len(branches) > 2:
            taken |= values
            if taken.edges and len(taken.edges) < len(values.edges):
                values = (taken & KNOWN).with_missing(values.has_missing)
        yield reader.condition(values)


def _counts(branch: RouteBranch, labels: Sequence[Level]) -> str:
    if not branch.counts or not any(branch.counts):
        return ""
    if not labels:
        return counted(branch.counts[0], "row")
    pairs = sorted(zip(branch.counts, labels, strict=True), key=lambda pair: -pair[0])
    colon = ":" * any(level_text(label)[-1:].isdigit() for label in labels)  # Or two numbers run together.
    return listed(
        [f"{level_text(label)}{colon} {weight_text(count)}" for count, label in pairs if count], _MOST_COUNTS
    )
