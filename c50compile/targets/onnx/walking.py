"""Routes in standard operators: all rows step down all trees together, one level at a time."""

from collections.abc import Sequence

import numpy as np

from c50compile.plan.routes import Route
from c50compile.targets.onnx.columns import InputTensors, cuts
from c50compile.targets.onnx.graph import Tensor
from c50compile.targets.onnx.two_way import two_way

_PLACE = np.dtype(np.int32)


def walked_leaves(columns: InputTensors, routes: Sequence[Route]) -> Tensor:
    """Of shape [N, routes]: the leaf that each row ends at, counted through all the routes."""
    graph = columns.graph
    tested = sorted({node.input for route in routes for node in route.nodes})
    matrix, slots = columns.side_by_side(tested)
    # Each column comes twice, the second time with its missing values below every edge.
    matrix = graph.gather(matrix, [slots[at] for at in tested], axis=1)
    lowered = graph.op("Where", graph.op("Equal", matrix, matrix), matrix, -np.inf)
    matrix = graph.concat([matrix, lowered], axis=1)
    slots = {input: slot for slot, input in enumerate(tested)}

    # The leaves come first, and lead to themselves.
    nodes = [(0, 0.0, leaf, leaf) for leaf in range(sum(len(route.leaves) for route in routes))]
    roots, first_leaf = [], 0
    for route in routes:
        first_cut = len(nodes)
        tests = two_way(route.nodes, columns)
        leaves = range(first_leaf, first_leaf + len(route.leaves))
        places = [*range(first_cut, first_cut + len(tests)), *reversed(leaves)]  # By step.
        nodes += [
            (slots[cut.input] + len(slots) * cut.missing_is_low, cut.edge, places[cut.high], places[cut.low])
            for cut in tests
        ]
        roots.append(places[route.root])
        first_leaf += len(route.leaves)

    slot_list, edge_list, highs, lows = zip(*nodes, strict=True)
    slot_of, edge_of = graph.constant(slot_list, _PLACE), graph.constant(cuts(edge_list, matrix.dtype))
    children = graph.constant(np.column_stack([highs, lows]).ravel(), _PLACE)
    at = columns.repeated(np.array(roots, _PLACE))
    level = {root for root in roots if root >= first_leaf}
    while level:
        values = graph.op("GatherElements", matrix, graph.gather(slot_of, at), axis=1)
        is_low = graph.op("LessOrEqual", values, graph.gather(edge_of, at))
        twice = graph.op("Add", at, at)  # onnxruntime multiplies [N, 1] by a number a row at a time.
        at = graph.gather(children, graph.op("Add", twice, graph.cast(is_low, _PLACE)))
        level = {child for node in level for child in nodes[node][2:] if child >= first_leaf}
    return at
