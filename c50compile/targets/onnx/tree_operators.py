"""Routes as the tree operators of `ai.onnx.ml`, version 3. Later versions are new, and have had faults."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from onnx import numpy_helper

from c50compile.ir.schema import Level
from c50compile.plan.routes import Route, Step
from c50compile.targets.onnx.columns import InputTensors, cuts
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, ML_DOMAIN, TEXT, Tensor
from c50compile.targets.onnx.two_way import TwoWay, two_way, with_most_rows_high

EXACT_IN_FLOAT32 = 2**24
# Mirrored cuts need the columns' negatives, which only enough trees repay.
_LEAST_MIRRORED_TREES, _MOST_COLUMNS_A_TREE = 8, 2

# By route and by leaf: pairs of a column of the result, and a whole number to add to it.
Weights = Sequence[Sequence[Sequence[tuple[int, int]]]]


def leaf_sums(
    columns: InputTensors, routes: Sequence[Route], weights: Weights, width: int, wide: bool = False
) -> Tensor:
    """Of shape [N, width], in float32. If `wide`, they are added in doubles, and rounded once."""
    matrix, attributes = _ensemble(columns, routes, weights, "target", wide)
    return columns.graph.several("TreeEnsembleRegressor", [matrix], [FLOAT], n_targets=width, **attributes)[0]


def exact_sums(columns: InputTensors, routes: Sequence[Route], weights: Weights, width: int) -> Tensor:
    """Of shape [N, width], in doubles. The operator gives float32, so larger sums are added as digits."""
    graph, sizes = columns.graph, np.zeros((len(routes), width), INT)
    for tree, leaves in enumerate(weights):
        for at, amount in chain.from_iterable(leaves):
            sizes[tree, at] = max(sizes[tree, at], abs(amount))
    if sizes.sum(axis=0).max() <= EXACT_IN_FLOAT32:
        return graph.cast(leaf_sums(columns, routes, weights, width), DOUBLE)
    base = 2 * (EXACT_IN_FLOAT32 // int(np.count_nonzero(sizes, axis=0).max()))
    count = len(_digits(int(sizes.max()), base))

    def in_digits(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        digits = ((at, enumerate(_digits(amount, base))) for at, amount in pairs)
        return [(place * width + at, digit) for at, own in digits for place, digit in own if digit]

    sums = leaf_sums(columns, routes, [list(map(in_digits, leaves)) for leaves in weights], count * width)
    *lower, total = graph.split(graph.cast(sums, DOUBLE), [width] * count, axis=1)
    for digit in reversed(lower):
        total = graph.op("Add", graph.op("Mul", total, base), digit)
    return total


def _digits(amount: int, base: int) -> list[int]:
    """The lowest first, each at most half the base either side of zero."""
    sign, rest, digits = -1 if amount < 0 else 1, abs(amount), list[int]()
    while rest or not digits:
        rest, digit = divmod(rest + base // 2, base)
        digits.append(sign * (digit - base // 2))
    return digits


def winning_label(
    columns: InputTensors, routes: Sequence[Route], weights: Weights, labels: Sequence[Level], most: int
) -> Tensor:
    """The first label with the greatest sum, in one operator. Sums that outgrow float32 are in doubles."""
    matrix, attributes = _ensemble(columns, routes, weights, "class", wide=most > EXACT_IN_FLOAT32)
    # onnxruntime reads two classes' sums as one probability, so a class with no votes is added.
    listed = [*labels, *[labels[0]] * (3 - len(labels))]
    as_text = isinstance(labels[0], str)
    attributes["classlabels_strings" if as_text else "classlabels_int64s"] = listed
    dtypes = [TEXT if as_text else INT, FLOAT]
    return columns.graph.several("TreeEnsembleClassifier", [matrix], dtypes, **attributes)[0]


def _ensemble(
    columns: InputTensors, routes: Sequence[Route], weights: Weights, word: str, wide: bool
) -> tuple[Tensor, dict[str, Any]]:
    matrix, slots = columns.side_by_side(node.input for route in routes for node in route.nodes)
    width = len(slots)
    mirrors = len(routes) >= max(_LEAST_MIRRORED_TREES, width / _MOST_COLUMNS_A_TREE)
    if mirrors:
        matrix = columns.graph.concat([matrix, columns.graph.op("Neg", matrix)], axis=1)
    nodes, leaves = [], []
    for tree, route in enumerate(routes):
        for node, entry in enumerate(_laid_out(route, columns, mirrors)):
            if isinstance(entry, TwoWay):
                input, edge, low, high, missing_is_low, is_mirrored = entry
                slot = slots[input] + width * is_mirrored
                nodes.append((tree, node, b"BRANCH_LEQ", slot, low, high, int(missing_is_low), edge))
            else:
                nodes.append((tree, node, b"LEAF", 0, 0, 0, 0, 0.0))
                if entry is not None:  # Some runtimes need a weight at every leaf that rows reach.
                    leaves += [(tree, node, *pair) for pair in weights[tree][~entry] or [(0, 0)]]
    *node_lists, edges = zip(*nodes, strict=True)
    *leaf_lists, amounts = zip(*leaves, strict=True)
    names = ("treeids", "nodeids", "modes", "featureids", "truenodeids", "falsenodeids")
    keys = [f"nodes_{name}" for name in (*names, "missing_value_tracks_true")]
    keys += [f"{word}_{name}" for name in ("treeids", "nodeids", "ids")]
    attributes: dict[str, Any] = dict(zip(keys, node_lists + leaf_lists, strict=True))
    attributes |= _numbers("nodes_values", cuts(edges, matrix.dtype))
    attributes |= _numbers(f"{word}_weights", np.array(amounts, DOUBLE if wide else FLOAT))
    return columns.graph.cast(matrix, DOUBLE) if wide else matrix, attributes | {"domain": ML_DOMAIN}


def _numbers(name: str, values: np.ndarray[Any, Any]) -> dict[str, Any]:
    if values.dtype == DOUBLE:
        return {f"{name}_as_tensor": numpy_helper.from_array(values)}
    return {name: values.tolist()}


def _laid_out(route: Route, columns: InputTensors, mirrors: bool) -> list[TwoWay | Step | None]:
    """Cuts that lead to places in this list, leaves, and None for leaves that no row reaches.

    onnxruntime lets nodes share their true child. A false child must follow its parent, so there
    a leaf is repeated, and a cut is reached through a test that always holds.
    """
    tests = two_way(route.nodes, columns)
    if mirrors:
        tests = with_most_rows_high(tests, route.nodes)
    nodes: list[TwoWay | Step | None] = []
    places: dict[Step, int] = {}
    pending = [route.root]
    while pending:
        step = pending.pop()
        if step in places:
            continue
        while step >= 0 and step not in places:
            places[step] = len(nodes)
            nodes.append(tests[step])
            pending.append(tests[step].low)
            input, step = tests[step].input, tests[step].high
        if step < 0:
            places.setdefault(step, len(nodes))
            nodes.append(step)
        else:
            nodes += [TwoWay(input, math.inf, step, 0, not columns.inputs[input].is_text), None]
    return [
        node._replace(low=places[node.low], high=at + 1) if isinstance(node, TwoWay) else node
        for at, node in enumerate(nodes)
    ]
