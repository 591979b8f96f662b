"""A route's cuts on the numbers that the graph holds, each `value <= edge`.

With one kind of test, onnxruntime takes its fastest loop, and none of its rewriting of equality
tests, which has given wrong answers, applies. A set is a search among its edges.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from c50compile.plan.binary import binary_cuts
from c50compile.plan.routes import RouteBranch, RouteNode, Step
from c50compile.targets.onnx.columns import InputTensors

_LEAST_MIRRORED = 1e-37  # Nearer zero, a processor that flushes tiny numbers would move the cut.


class TwoWay(NamedTuple):
    input: int
    edge: float
    low: Step
    high: Step
    missing_is_low: bool
    is_mirrored: bool = False  # Whether it tests the input's negative.


def two_way(nodes: Sequence[RouteNode], columns: InputTensors) -> list[TwoWay]:
    """Numbered as `binary_cuts` numbers them."""

    def translated(node: RouteNode) -> RouteNode:
        if not columns.inputs[node.input].kind.has_levels:
            return node
        branches = (RouteBranch(columns.translated(node.input, b.values), b.child) for b in node.branches)
        return RouteNode(node.input, tuple(branches))

    return [
        TwoWay(input, math.inf, high, low, False)  # NaN alone is not `<= inf`.
        if edge is None
        else TwoWay(input, edge, low, high, missing_is_low)
        for (input, edge, missing_is_low), low, high in binary_cuts(list(map(translated, nodes)))
    ]


def with_most_rows_high(tests: Sequence[TwoWay], nodes: Sequence[RouteNode]) -> list[TwoWay]:
    """Where most training rows went low, the cut is mirrored, so that they go high. onnxruntime keeps the
    high child beside its parent, and has one jump for all nodes, which is then mispredicted less."""
    turned = list(tests)
    for at, (test, node) in enumerate(zip(tests, nodes, strict=False)):
        rows = {b.child: (sum(b.counts or ()), b.values.has_missing) for b in node.branches}
        is_plain = rows.keys() == {test.low, test.high} and _LEAST_MIRRORED < abs(test.edge) < math.inf
        if is_plain and rows[test.low] > rows[test.high]:
            edge = math.nextafter(-test.edge, -math.inf)
            turned[at] = TwoWay(test.input, edge, test.high, test.low, node.missing_child == test.high, True)
    return turned
