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


class TwoWay(NamedTuple):
    input: int
    edge: float
    low: Step
    high: Step
    missing_is_low: bool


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
