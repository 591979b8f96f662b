"""From a best-first tree's bins back to ranks, in the form that all the learners share."""

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Mask
from c50compile.learn.best_first.quantiles import QuantileBins
from c50compile.learn.best_first.tree import BinaryTree
from c50compile.learn.counting.ranking import NOMINAL, Ranked
from c50compile.learn.splitters.candidates import MOST_LEVELS_LISTED
from c50compile.learn.trees.nodes import NODE, ArrayTree


def to_array_tree(data: Ranked, bins: QuantileBins, tree: BinaryTree, weights: Floats) -> ArrayTree:
    """Its nodes are those of `tree.listed()`, counted with these weights."""
    listed, positions = tree.listed(), tree.rows["position"][: tree.nodes["end"][0]].astype(np.intp)
    own = tree.nodes[listed]
    is_test = own["left"] != NONE
    nodes, routes, route_count = np.zeros(len(own), NODE), [np.empty(0, np.int64)], 0
    nodes["column"], nodes["branches"], nodes["label"] = own["column"], 2 * is_test, own["label"]
    nodes["child"], nodes["route"], nodes["missing"] = 2 * is_test.cumsum() - 1, NONE, NONE
    counts = _counts(data, nodes["child"], is_test, own["start"], positions, weights[positions])

    tests = np.flatnonzero(is_test)
    for at, (column, start, end) in zip(
        tests.tolist(), own[["column", "start", "end"]][tests].tolist(), strict=True
    ):
        node, size = nodes[at], int(data.samples.sizes[column])
        sides, is_nominal = tree.sides[listed[at]][bins.of_ranks(column)], data.styles[column] == NOMINAL
        if is_nominal or data.has_missing[column]:
            ranks = data.samples.ranks[column][positions[start:end]]
            node["missing"] = sides[size] if ranks.max() == size else NONE
        if not is_nominal:
            node["cut"] = size - 1 - np.count_nonzero(sides[:size])
            continue
        left, right = own["weight"][node["child"] : node["child"] + 2]
        route, node["cut"] = _route(
            sides[:size], np.bincount(ranks, minlength=size)[:size] > 0, int(right > left)
        )
        node["route"], route_count = route_count, route_count + len(route)
        routes.append(route.ravel())
    return ArrayTree(nodes, counts, np.concatenate(routes).astype(np.int32))


def _route(sides: Ints, is_present: Mask, heavier: int) -> tuple[Ints, int]:
    """A category's route, and its node's `cut`. Levels without rows take the heavier side."""
    if len(sides) <= MOST_LEVELS_LISTED or is_present.all():
        return np.where(is_present, sides, heavier), NONE
    levels = np.flatnonzero(is_present & (sides != heavier))
    return np.concatenate([levels, sides[levels], [heavier]]), len(levels)


def _counts(
    data: Ranked, children: Ints, is_test: Mask, starts: Ints, positions: Ints, weights: Floats
) -> Floats:
    leaves = np.flatnonzero(~is_test)
    leaves = leaves[starts[leaves].argsort(kind="stable")]
    leaf_of = np.repeat(leaves, np.diff(starts[leaves], append=len(positions)))
    if classes := data.class_count:
        cells = leaf_of * classes + data.samples.labels[positions]
        counts = np.bincount(cells, weights, len(starts) * classes).reshape(-1, classes)
    else:
        answers = data.samples.numbers[positions]
        counts = np.column_stack(
            [np.bincount(leaf_of, weights * answers**power, len(starts)) for power in range(3)]
        )
    for index in np.flatnonzero(is_test)[::-1].tolist():
        counts[index] = counts[children[index]] + counts[children[index] + 1]
    return np.asarray(counts, np.float64)
