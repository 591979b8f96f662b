"""Blending, with data rows on the last axis. Weights are pushed down every tree a level at a time, unless
the trees are large enough for `sparse_traversal`."""

from collections.abc import Sequence

import numpy as np

from c50compile.ir.arithmetic import TIE
from c50compile.ir.schema import Kind
from c50compile.ir.values import KNOWN, NOTHING
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.plan.rules import Check
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, Graph, Tensor, column
from c50compile.targets.onnx.sparse_traversal import sum_count, traversed_sums
from c50compile.targets.onnx.truths import Truths

# Up to so many nodes, in all or in the mean tree, working them all out is about as fast as following paths.
_MOST_LEVELLED_NODES, _MOST_LEVELLED_NODES_EACH = 8000, 1000
_NODES_PER_BYTE = 2  # Paths take far less room than that, unless nearly every input is missing.
_SPARSE_COST = 16  # A stored score takes about as long as this many in a whole table.

_Place = tuple[int, int]  # A tree, and a node of it.


def _follows_paths(columns: InputTensors, trees: Sequence[Blending]) -> bool:
    """Whether to go only where each row goes, which takes a Loop, or to work out every node for every row."""
    nodes = [node for tree in trees for node in tree.nodes]
    is_small = len(nodes) <= max(_MOST_LEVELLED_NODES, _MOST_LEVELLED_NODES_EACH * len(trees))
    if is_small or columns.signature.profile == "core":
        return False
    return not any(isinstance(node, BlendNode) and node.soft for node in nodes)


def row_bytes(columns: InputTensors, trees: Sequence[Blending]) -> int:
    node_count = sum(len(tree.nodes) for tree in trees)
    if _follows_paths(columns, trees):
        return node_count // _NODES_PER_BYTE + DOUBLE.itemsize * len(trees) * sum_count(trees)
    return DOUBLE.itemsize * node_count


def blended_sums(columns: InputTensors, trees: Sequence[Blending]) -> tuple[Tensor, Tensor]:
    """The leaves' scores, of shape [trees, classes, N], and their support, of shape [trees, 1, N]."""
    sums = traversed_sums(columns, trees) if _follows_paths(columns, trees) else _level_sums(columns, trees)
    scores, support = columns.graph.split(sums, [sum_count(trees) - 1, 1], axis=1)
    return scores, support


def _level_sums(columns: InputTensors, trees: Sequence[Blending]) -> Tensor:
    graph = columns.graph
    weights, places = _weights(columns, trees)
    sums = []
    for number, tree in enumerate(trees):
        leaves = {at: node for at, node in enumerate(tree.nodes) if isinstance(node, BlendLeaf)}
        table = np.array([(*leaf.scores, leaf.support) for leaf in leaves.values()], DOUBLE).T
        rows = np.array([places[number, at] for at in leaves])
        sums.append(graph.unsqueeze(_product(graph, table, weights, rows), 0))
    return graph.concat(sums)


def _product(graph: Graph, table: np.ndarray, weights: Tensor, rows: np.ndarray) -> Tensor:
    """`table @ weights[rows]`. With many classes the table is nearly all 0, and only the rest is stored:
    in runs of equal length, each of one class, whose sums are then added up by class."""
    labels, leaves = np.nonzero(table)
    class_count = len(table)
    if _SPARSE_COST * len(labels) + 2 * class_count**2 >= table.size or not len(labels):
        return graph.op("MatMul", table, graph.gather(weights, rows))
    length = -(-len(labels) // class_count)
    entries = np.bincount(labels, minlength=class_count)
    runs = -(-entries // length)
    padding = runs * length - entries
    places = np.arange(len(labels)) + (np.cumsum(padding) - padding)[labels]
    factors, sources = np.zeros(runs.sum() * length, DOUBLE), np.zeros(runs.sum() * length, INT)
    factors[places], sources[places] = table[labels, leaves], rows[leaves]
    run_sums = graph.op(
        "MatMul", factors.reshape(-1, 1, length), graph.gather(weights, sources.reshape(-1, length))
    )
    return graph.op("MatMul", np.repeat(np.eye(class_count), runs, axis=1), graph.squeeze(run_sums, 1))


def _weights(columns: InputTensors, trees: Sequence[Blending]) -> tuple[Tensor, dict[_Place, int]]:
    """The weight that reaches each node but the roots, and the row of the result that holds it."""
    graph = columns.graph
    places: dict[_Place, int] = {}
    nodes: list[BlendNode] = []
    parents_by_level = []
    level = [(number, 0) for number in range(len(trees))]
    while True:
        below, parents = [], []
        for parent, (number, at) in enumerate(level):
            if isinstance(node := trees[number].nodes[at], BlendNode):
                nodes.append(node)
                below += [(number, branch.child) for branch in node.branches]
                parents += [parent] * len(node.branches)
        if not below:
            break
        places.update({place: len(places) + offset for offset, place in enumerate(below)})
        parents_by_level.append(parents)
        level = below
    first, *shares = graph.split(_shares(columns, nodes), [len(parents) for parents in parents_by_level])
    weights = [first]
    for share, parents in zip(shares, parents_by_level[1:], strict=True):
        weights.append(graph.op("Mul", graph.gather(weights[-1], parents), share))
    return graph.concat(weights), places


def _shares(columns: InputTensors, nodes: Sequence[BlendNode]) -> Tensor:
    """For each branch of each node, the part of the node's weight that it gets."""
    graph = columns.graph
    numbers: dict[Check, int] = {}
    whole, shared, between = [], [], []
    for node in nodes:
        rest = node.blended
        if node.soft:
            between.append(numbers.setdefault(Check(node.input, rest & KNOWN), len(numbers)))
            rest = NOTHING.with_missing(rest.has_missing)
        shared += [numbers.setdefault(Check(node.input, rest), len(numbers))] * len(node.branches)
        whole += [
            numbers.setdefault(Check(node.input, branch.values), len(numbers)) for branch in node.branches
        ]
    truths = Truths(columns).matrix(list(numbers))
    ones = graph.cast(truths, DOUBLE)
    fractions = column([branch.share for node in nodes for branch in node.branches], DOUBLE)
    shares = graph.op(
        "Add", graph.gather(ones, whole), graph.op("Mul", graph.gather(ones, shared), fractions)
    )
    if not between:
        return shares
    inside = graph.gather(truths, between)
    first = graph.op("Where", inside, _first_shares(columns, [node for node in nodes if node.soft]), 0)
    second = graph.op("Sub", graph.cast(inside, DOUBLE), first)
    none = graph.op("Mul", graph.gather(ones, [0]), 0)
    rows, softs = [], 0
    for node in nodes:
        softs += node.soft is not None
        rows += [softs, softs + len(between)] if node.soft else [0] * len(node.branches)
    return graph.op("Add", shares, graph.gather(graph.concat([none, first, second]), rows))


def _first_shares(columns: InputTensors, nodes: Sequence[BlendNode]) -> Tensor:
    """What the first branch of each soft cut gets, for values between its bounds."""
    graph = columns.graph
    rows = {input: row for row, input in enumerate(dict.fromkeys(node.input for node in nodes))}

    def values_of(at: int) -> Tensor:
        vector = columns.vector(at)
        rounded = graph.cast(vector, FLOAT) if columns.inputs[at].kind is Kind.FLOAT32 else vector
        return graph.unsqueeze(graph.cast(rounded, DOUBLE), 0)

    values = graph.gather(graph.concat([values_of(at) for at in rows]), [rows[node.input] for node in nodes])
    softs = [node.soft for node in nodes if node.soft]
    table = np.array(
        [(soft.low, soft.cut, soft.high, soft.low_slope, soft.high_slope) for soft in softs], DOUBLE
    )
    low, cut, high, low_slope, high_slope = table.T[:, :, None]
    below = graph.op("Sub", 1, graph.op("Mul", graph.op("Sub", values, low), low_slope))
    above = graph.op("Mul", graph.op("Sub", high, values), high_slope)
    return graph.op("Where", graph.op("LessOrEqual", values, cut), below, above)


def blended_classes(graph: Graph, trees: Sequence[Blending], scores: Tensor, class_count: int) -> Tensor:
    """Of shape [trees, 1, N]."""
    preference = np.tile(np.arange(class_count, 0, -1, dtype=FLOAT), (len(trees), 1))
    if (costs := trees[0].costs) is None:
        preference[range(len(trees)), [tree.tie_class for tree in trees]] = class_count + 1
        merit = scores
    else:
        scored = graph.op("Greater", scores, TIE)
        savings = graph.op("MatMul", -np.array(costs, DOUBLE), graph.op("Where", scored, scores, 0))
        merit = graph.op("Where", scored, savings, -np.inf)
    tied = graph.op("GreaterOrEqual", merit, graph.op("Sub", graph.greatest(merit, 1), TIE))
    return graph.op("ArgMax", graph.op("Mul", graph.cast(tied, FLOAT), preference[:, :, None]), axis=1)


def smoothed(graph: Graph, trees: Sequence[Blending], scores: Tensor, support: Tensor) -> Tensor:
    """Of the shape of the scores. A tree without a prior takes its own scores for one."""
    priors = [tree.prior for tree in trees if tree.prior]
    if not priors:
        return scores
    prior = np.array([tree.prior or [0] * len(priors[0]) for tree in trees], DOUBLE)[:, :, None]
    own = np.array([tree.prior is None for tree in trees], DOUBLE)[:, None, None]
    weighted = graph.op("Mul", scores, graph.op("Add", support, own))
    return graph.op("Div", graph.op("Add", weighted, prior), graph.op("Add", support, 1))
