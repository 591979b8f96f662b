"""Sparse traversal: blending in large trees, where a Loop follows only the few paths that a row takes.

The trees become one network of two-way nodes. A known value takes one way, and a missing value takes both,
each with its share. Where weight is to be shared out whatever the row, a node tests a column that is always
missing. Leaves do that too, among sinks: one for each class of each tree, and one for the tree's support.
"""

from collections.abc import Sequence
from itertools import accumulate, compress
from typing import Any, NamedTuple

import numpy as np
import onnx

from c50compile.ir.values import MISSING
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.plan.routes import RouteNode
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.graph import BOOL, DOUBLE, INT, Graph, Tensor, declared
from c50compile.targets.onnx.two_way import two_way

_PLACE = np.dtype(np.int32)
_MISSING = -1  # In the place of an input: the column of missing values.


class _Node(NamedTuple):
    input: int
    edge: float
    low: int
    high: int
    low_share: float
    high_share: float


_UNUSED = _Node(_MISSING, 0.0, 0, 0, 0.0, 0.0)


class _Network:
    """The sinks come first, then each tree's nodes in their own order, then the nodes that those need."""

    def __init__(self, trees: Sequence[Blending], columns: InputTensors) -> None:
        self.width = sum_count(trees)
        self.sink_count = self.width * len(trees)
        *self.roots, count = accumulate((len(tree.nodes) for tree in trees), initial=self.sink_count)
        self.nodes = [_UNUSED] * count
        searches: dict[int, RouteNode] = {}
        for number, (tree, root) in enumerate(zip(trees, self.roots, strict=True)):
            for at, node in enumerate(tree.nodes, root):
                if isinstance(node, BlendLeaf):
                    amounts = (*node.scores, node.support if tree.prior else 0.0)
                    sinks = compress(enumerate(amounts, number * self.width), amounts)
                    self.nodes[at] = self._sharing(list(sinks))
                elif _is_plain_cut(node) and not columns.inputs[node.input].kind.has_levels:
                    low, high = sorted(node.branches, key=lambda branch: not branch.values.starts_inside)
                    children = (root + low.child, root + high.child)
                    self.nodes[at] = _Node(node.input, low.values.edges[0], *children, low.share, high.share)
                else:
                    searches[at] = self._as_node(node, root)
        self._add_searches(searches, columns)

    def _added(self, node: _Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def _sharing(self, shares: Sequence[tuple[int, float]]) -> _Node:
        """A node that hands each target its share, through more nodes if there are over two.
        It halves its work, so it goes only a few calls deep."""

        def way(half: Sequence[tuple[int, float]]) -> tuple[int, float]:
            if len(half) > 1:
                return self._added(self._sharing(half)), 1.0
            return half[0] if half else (0, 0.0)

        middle = len(shares) // 2
        (low, low_share), (high, high_share) = way(shares[:middle]), way(shares[middle:])
        return _Node(_MISSING, 0.0, low, high, low_share, high_share)

    def _as_node(self, node: BlendNode, root: int) -> RouteNode:
        """Its leaves are numbered as the nodes that they lead to."""
        shares = [(root + branch.child, branch.share) for branch in node.branches if branch.share]
        shared = self._added(self._sharing(shares)) if node.blended else 0
        return node.as_route_node(lambda child: ~(root + child), ~shared)

    def _add_searches(self, searches: dict[int, RouteNode], columns: InputTensors) -> None:
        cuts = two_way(list(searches.values()), columns)
        places = [*searches, *(self._added(_UNUSED) for _ in cuts[len(searches) :])]
        for place, cut in zip(places, cuts, strict=True):
            low, high = (places[step] if step >= 0 else ~step for step in (cut.low, cut.high))
            self.nodes[place] = _Node(
                cut.input, cut.edge, low, high, cut.missing_is_low, not cut.missing_is_low
            )


def _is_plain_cut(node: BlendNode) -> bool:
    return node.blended == MISSING and [len(branch.values.edges) for branch in node.branches] == [1, 1]


def sum_count(trees: Sequence[Blending]) -> int:
    """For each tree: its scores, and its support."""
    return next(len(node.scores) for node in trees[0].nodes if isinstance(node, BlendLeaf)) + 1


def traversed_sums(columns: InputTensors, trees: Sequence[Blending]) -> Tensor:
    """Of shape [trees, classes + 1, N]: the scores, and then the support."""
    graph, network = columns.graph, _Network(trees, columns)
    matrix, slots = columns.side_by_side({node.input for node in network.nodes} - {_MISSING})
    matrix = graph.concat([columns.repeated(np.array([np.nan])), graph.cast(matrix, DOUBLE)], axis=1)
    slots = {_MISSING: 0} | {input: slot + 1 for input, slot in slots.items()}
    step = _step(graph, network, matrix, slots)

    rows = graph.cast(graph.op("Range", 0, graph.squeeze(columns.row_count, 0), 1), _PLACE)
    starts = (
        columns.repeated(np.array(network.roots, _PLACE)),
        graph.op("Expand", graph.unsqueeze(rows, 1), np.array([1, len(trees)], INT)),
        columns.repeated(np.ones(len(trees))),
        columns.repeated(np.zeros(network.sink_count + 1)),
    )
    operands = [None, graph.constant(True), *(_flat(graph, start) for start in starts)]
    *_, sums = graph.several("Loop", operands, [start.dtype for start in starts], body=step)
    by_row = graph.op("Reshape", sums, np.array([-1, network.sink_count + 1], INT))
    by_row, _ = graph.split(by_row, [network.sink_count, 1], axis=1)
    return graph.op("Reshape", graph.transpose(by_row), np.array([len(trees), network.width, -1], INT))


def _step(graph: Graph, network: _Network, matrix: Tensor, slots: dict[int, int]) -> onnx.GraphProto:
    """The Loop's body. It carries each open path's node, row and weight, and each row's sums by sink.
    A row has one spare sum after those, for the weights of paths that are not yet at a sink."""
    values, stride = _flat(graph, matrix), graph.cast(graph.gather(graph.op("Shape", matrix), 1), _PLACE)
    body, spare = Graph(outer=graph), network.sink_count
    given = [declared(body.fresh(dtype), []) for dtype in (INT, BOOL)]
    at, row, weight, sums = (body.fresh(dtype) for dtype in (_PLACE, _PLACE, DOUBLE, DOUBLE))
    given += [declared(carried, [None]) for carried in (at, row, weight, sums)]
    inputs, edges, lows, highs, low_shares, high_shares = zip(*network.nodes, strict=True)

    def here(table: Sequence[float], dtype: np.dtype[Any]) -> Tensor:
        return body.op("GatherElements", np.array(table, dtype), at)

    place = body.op("Add", body.op("Mul", row, stride), here([slots[input] for input in inputs], _PLACE))
    value, edge = body.op("GatherElements", values, place), here(edges, DOUBLE)
    is_missing = body.cast(body.op("Not", body.op("Equal", value, value)), DOUBLE)

    def passed_on(comparison: str, shares: Sequence[float]) -> Tensor:
        whole = body.cast(body.op(comparison, value, edge), DOUBLE)
        return body.op("Mul", weight, body.op("Add", whole, body.op("Mul", is_missing, here(shares, DOUBLE))))

    children, rows = body.concat([here(lows, _PLACE), here(highs, _PLACE)]), body.concat([row, row])
    weights = body.concat([passed_on("LessOrEqual", low_shares), passed_on("Greater", high_shares)])
    sinks = body.op("Add", body.op("Mul", rows, spare + 1), body.op("Min", children, spare))
    sums = body.op("ScatterElements", sums, sinks, weights, reduction="add")
    is_open = body.op("And", body.op("GreaterOrEqual", children, spare), body.cast(weights, BOOL))
    kept = body.squeeze(body.op("NonZero", is_open), 0)
    paths = [body.op("GatherElements", each, kept) for each in (children, rows, weights)]
    return body.as_body(given, [body.cast(body.op("Size", kept), BOOL), *paths, sums])


def _flat(graph: Graph, tensor: Tensor) -> Tensor:
    return graph.op("Reshape", tensor, np.array([-1], INT))
