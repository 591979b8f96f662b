"""A route as two-way tests, each `value <= edge`.

With one kind of test, onnxruntime takes its fastest loop, and none of its rewriting of equality
tests, which has given wrong answers, applies. A set is a search among its edges.
"""

import math
from typing import NamedTuple

from c50compile.plan.routes import Route, RouteBranch, RouteNode, Step
from c50compile.targets.onnx.columns import Columns


class Cut(NamedTuple):
    input: int
    edge: float
    low: Step
    high: Step
    gap_is_low: bool


def two_way(route: Route, columns: Columns) -> list[Cut]:
    """RouteNode i starts at cut i. Several cuts of one fork can lead to the same step."""
    found = [Cut(0, 0.0, 0, 0, False)] * len(route.nodes)

    def search(at: int, input: int, edges: list[float], steps: list[Step], gap: int) -> None:
        middle = len(edges) // 2
        sides = []
        for start, end in ((0, middle), (middle + 1, len(edges))):
            sides.append(steps[start] if start == end else len(found))
            if start < end:
                found.append(found[at])
                search(sides[-1], input, edges[start:end], steps[start : end + 1], gap - start)
        found[at] = Cut(input, edges[middle], sides[0], sides[1], 0 <= gap <= middle)

    for at, fork in enumerate(route.nodes):
        if columns.inputs[fork.input].kind.has_levels:
            arms = (
                RouteBranch(columns.translated(fork.input, arm.values), arm.child) for arm in fork.branches
            )
            fork = RouteNode(fork.input, tuple(arms))
        (edges, steps), gap_step = fork.segments(), fork.missing_child
        if gap_step is not None and gap_step not in steps:  # NaN alone is not `<= inf`.
            edges, steps = [*edges, math.inf], [*steps, gap_step]
        gap = max((place for place, step in enumerate(steps) if step == gap_step), default=-1)
        search(at, fork.input, edges, steps, gap)
    return found
