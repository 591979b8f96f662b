"""From a learned tree's arrays to the IR."""

from functools import cache
from typing import Literal

import numpy as np

from c50compile.bulk import in_bulk
from c50compile.data.table import Floats
from c50compile.errors import C50Error
from c50compile.ir.arithmetic import choose_class, labelled_by_counts
from c50compile.ir.conditions import Compare, Condition, IsMissing, one_of, or_missing
from c50compile.ir.floats import COUNT_DIGITS
from c50compile.ir.model import Costs
from c50compile.ir.schema import Value
from c50compile.ir.trees import EMPTY_WEIGHT, Branch, Leaf, Node, Split, Tree
from c50compile.learn.cuts import cut_value, level_values
from c50compile.learn.nodes import NONE, ArrayTree
from c50compile.learn.ranking import Ints, Ranked
from c50compile.limits import MAX_NODES

_CLOSE = 1e-3  # Rounding the counts cannot change which class leads by more than this share.
_EXACT_TIES = 1e6  # Whole counts below this tie only if they are equal.


@in_bulk()
def to_tree(
    data: Ranked,
    tree: ArrayTree,
    costs: Costs | None = None,
    smoothing: Literal["prior", "none"] = "none",
    soft: Floats | None = None,
) -> Tree:
    """`soft` holds, by node, the low bound, middle and high bound of a soft cut, or NaN."""
    order = tree.reading_order()
    if len(order) > MAX_NODES:
        raise C50Error(f"the tree has over {MAX_NODES:,} nodes; set --max-depth, or raise --min-leaf")
    is_leaf = tree.nodes["branches"][order] == 0
    positions = np.empty(len(tree.nodes), np.int64)
    positions[order] = np.arange(len(order))
    splits = iter(_splits(data, tree, order[~is_leaf], positions.tolist(), soft))

    leaves = order[is_leaf]
    counts = _rounded_counts(tree.counts[leaves] if data.class_count else tree.counts[leaves, :1])
    is_empty = counts.sum(axis=1) < EMPTY_WEIGHT
    scoring = tree.counts[leaves]
    if is_empty.any():
        scoring[is_empty] = tree.counts[tree.parents()[leaves[is_empty]]]
    favourite = int(tree.nodes["label"][0]) if data.class_count else 0
    if data.class_count:
        answers, is_settled = _classes(scoring, counts, is_empty, favourite, costs)
    else:
        answers, is_settled = (scoring[:, 1] / scoring[:, 0]).tolist(), True
    made = map(Leaf, answers, map(tuple, counts.tolist()))
    nodes: list[Node] = [next(made) if leaf else next(splits) for leaf in is_leaf.tolist()]
    result = Tree(tuple(nodes), smoothing, favourite)
    return result if is_settled else labelled_by_counts(result, costs)


def _rounded_counts(counts: Floats) -> Floats:
    fractional = counts != np.rint(counts)
    values = counts[fractional]
    # Powers of ten up to 1e22 are exact, so the quotient is the double nearest to the decimal.
    scales = 10.0 ** np.clip(COUNT_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, 12)
    counts[fractional] = np.rint(values * scales) / scales
    return counts


def _classes(
    scoring: Floats, counts: Floats, is_empty: Ints, favourite: int, costs: Costs | None
) -> tuple[list[float], bool]:
    """The leaves' classes, and whether they are sure to be those of `labelled_by_counts`, which is slow."""
    answers = scoring.argmax(axis=1).tolist()
    if costs is not None:
        return answers, False
    if (scoring == np.rint(scoring)).all() and scoring.max() < _EXACT_TIES:
        is_tied = scoring[:, favourite] == scoring.max(axis=1)
        return np.where(is_tied, favourite, answers).tolist(), True
    is_close = (scoring >= (1 - _CLOSE) * scoring.max(axis=1, keepdims=True)).sum(axis=1) > 1
    close = np.flatnonzero(is_close & ~is_empty)
    shares = counts[close] / counts[close].sum(axis=1, keepdims=True)
    for leaf, scores in zip(close.tolist(), shares.tolist(), strict=True):
        answers[leaf] = choose_class(scores, favourite, None)
    return answers, not (is_close & is_empty).any()


def _splits(
    data: Ranked, tree: ArrayTree, tests: Ints, positions: list[int], soft: Floats | None
) -> list[Split]:
    inputs = data.schema.inputs

    @cache
    def sides(column: int, cut: int) -> list[Condition]:
        if cut == data.cases.sizes[column] - 1:  # Only gaps lie above it.
            return [IsMissing(inputs[column].name, negated=True), IsMissing(inputs[column].name)]
        name, value = inputs[column].name, cut_value(data, column, cut)
        return [Compare(name, "<=", value), Compare(name, ">", value)]

    @cache
    def sets(column: int, route: bytes, count: int) -> list[Condition]:
        input, values = inputs[column], [list[Value]() for _ in range(count)]
        for value, branch in zip(level_values(input), np.frombuffer(route, np.int32).tolist(), strict=True):
            values[branch].append(value)
        return [one_of(input.name, tuple(own)) if own else IsMissing(input.name) for own in values]

    splits, sizes = [], data.cases.sizes.tolist()
    for index, (column, count, child, cut, route, gap, _) in zip(
        tests.tolist(), tree.nodes.take(tests).tolist(), strict=True
    ):
        input = inputs[column]
        if route == NONE:
            conditions = sides(column, cut)
        else:
            conditions = sets(column, tree.routes[route : route + sizes[column]].tobytes(), count)
        if gap != NONE:
            conditions = [*conditions, IsMissing(input.name)][:count]
            if not isinstance(conditions[gap], IsMissing):
                conditions[gap] = or_missing(input.name, conditions[gap])
        branches = tuple(map(Branch, conditions, positions[child : child + count]))
        is_soft = soft is not None and soft[index, 0] == soft[index, 0]
        bounds = (float(soft[index, 0]), float(soft[index, 2])) if soft is not None and is_soft else None
        splits.append(Split(input.name, branches, None, bounds))
    return splits
