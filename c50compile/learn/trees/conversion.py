"""From a learned tree's arrays to the IR."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Literal

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import choose_class, labelled_by_counts
from c50compile.ir.conditions import Compare, Condition, IsMissing, one_of, or_missing
from c50compile.ir.floats import COUNT_DIGITS
from c50compile.ir.model import Costs
from c50compile.ir.trees import EMPTY_WEIGHT, Branch, Else, Leaf, Node, Split, Tree
from c50compile.learn.arrays import NONE, Ints
from c50compile.learn.binning.binned import BinnedInput
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.trees.cuts import cut_value, level_values
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.limits import MAX_NODES
from c50compile.support.phrasing import option

_CLOSE = 1e-3  # Rounding the counts cannot change which class leads by more than this share.
_EXACT_TIES = 1e6  # Whole counts below this tie only if they are equal.


@in_bulk()
def to_tree(
    data: Ranked,
    tree: ArrayTree,
    costs: Costs | None = None,
    smoothing: Literal["prior", "none"] = "none",
    soft: Floats | None = None,
    wording: "Wording | None" = None,
) -> Tree:
    """`soft` holds, by node, the low bound, middle and high bound of a soft cut, or NaN.

    Trees on the same data are converted sooner if they share a `wording`.
    """
    order = tree.reading_order()
    if len(order) > MAX_NODES:
        raise C50Error(
            f"the tree has {len(order):,} nodes, and the limit is {MAX_NODES:,}; "
            f"keep its best part with {option('max_leaves')}, "
            f"or stop it sooner with {option('max_depth')} or {option('min_split')}"
        )
    is_leaf = tree.nodes["branches"][order] == 0
    positions = np.empty(len(tree.nodes), np.int64)
    positions[order] = np.arange(len(order))
    splits = iter(_splits(data, tree, order[~is_leaf], positions.tolist(), soft, wording or Wording(data)))

    leaves = order[is_leaf]
    counts = _rounded_counts(tree.counts[leaves] if data.class_count else tree.counts[leaves, :1])
    is_empty = counts.sum(axis=1) < EMPTY_WEIGHT
    scoring = tree.counts[leaves]
    if is_empty.any():
        scoring[is_empty] = tree.counts[tree.parents()[leaves[is_empty]]]
    tie_class = int(tree.nodes["label"][0]) if data.class_count else 0
    if data.class_count:
        answers, is_settled = _classes(scoring, counts, is_empty, tie_class, costs)
    else:
        answers, is_settled = (scoring[:, 1] / scoring[:, 0]).tolist(), True
    made = _leaves(answers, counts)
    nodes: list[Node] = [next(made) if leaf else next(splits) for leaf in is_leaf.tolist()]
    result = Tree(tuple(nodes), smoothing, tie_class)
    return result if is_settled else labelled_by_counts(result, costs)


def _leaves(answers: list[float], counts: Floats) -> Iterator[Leaf]:
    """Most leaves of a large tree hold a row or two, so equal ones are made once."""
    leaf = cache(lambda answer, own: Leaf(answer, tuple(memoryview(own).cast("d"))))
    return map(leaf, answers, np.ascontiguousarray(counts).view(f"V{counts[0].nbytes}").ravel().tolist())


def _rounded_counts(counts: Floats) -> Floats:
    fractional = counts != np.rint(counts)
    values = counts[fractional]
    # Powers of ten up to 1e22 are exact, so the quotient is the double nearest to the decimal.
    scales = 10.0 ** np.clip(COUNT_DIGITS - 1 - np.floor(np.log10(np.abs(values))), 0, 12)
    counts[fractional] = np.rint(values * scales) / scales
    return counts


def _classes(
    scoring: Floats, counts: Floats, is_empty: Ints, tie_class: int, costs: Costs | None
) -> tuple[list[float], bool]:
    """The leaves' classes, and whether they are sure to be those of `labelled_by_counts`, which is slow."""
    answers = scoring.argmax(axis=1).tolist()
    if costs is not None:
        return answers, False
    if (scoring == np.rint(scoring)).all() and scoring.max() < _EXACT_TIES:
        is_tied = scoring[:, tie_class] == scoring.max(axis=1)
        return np.where(is_tied, tie_class, answers).tolist(), True
    is_close = (scoring >= (1 - _CLOSE) * scoring.max(axis=1, keepdims=True)).sum(axis=1) > 1
    close = np.flatnonzero(is_close & ~is_empty)
    shares = counts[close] / counts[close].sum(axis=1, keepdims=True)
    for leaf, scores in zip(close.tolist(), shares.tolist(), strict=True):
        answers[leaf] = choose_class(scores, tie_class, None)
    return answers, not (is_close & is_empty).any()


def _splits(
    data: Ranked, tree: ArrayTree, tests: Ints, positions: list[int], soft: Floats | None, wording: "Wording"
) -> list[Split]:
    sizes, splits = data.samples.sizes.tolist(), []
    for index, (column, count, child, cut, route, missing, _) in zip(
        tests.tolist(), tree.nodes.take(tests).tolist(), strict=True
    ):
        name = data.schema.inputs[column].name
        if route == NONE:
            conditions = wording.sides(column, cut)
        elif cut == NONE:
            conditions = wording.sets(column, count, tree.routes[route : route + sizes[column]].tobytes())
        else:
            conditions = wording.short_sets(column, count, tree.routes[route : route + 2 * cut + 1].tolist())
        is_else: list[Else] = [*(condition is None and "declared" for condition in conditions), False]
        if missing != NONE:
            conditions = [*conditions, IsMissing(name)][:count]
            if not isinstance(own := conditions[missing], IsMissing):
                conditions[missing] = IsMissing(name) if own is None else or_missing(name, own)
        branches = tuple(map(Branch, conditions, positions[child : child + count], is_else))
        is_soft = soft is not None and soft[index, 0] == soft[index, 0]
        bounds = (float(soft[index, 0]), float(soft[index, 2])) if soft is not None and is_soft else None
        splits.append(Split(name, branches, None, bounds))
    return splits


class Wording:
    """The conditions of a test's branches, on the raw column if it was binned. None is `else declared`."""

    def __init__(self, data: Ranked) -> None:
        self._data, self._inputs = data, data.schema.inputs
        # A large tree makes the same tests again and again.
        self.sides, self.sets, self._in_levels = cache(self._sides), cache(self._sets), cache(self._one_of)

    def _sides(self, column: int, cut: int) -> list[Condition | None]:
        name, size = self._inputs[column].name, self._data.samples.sizes[column]
        if cut == size - 1:  # Only missing values lie above it.
            return [IsMissing(name, negated=True), IsMissing(name)]
        if isinstance(self._inputs[column], BinnedInput):
            return [self._in_levels(column, *range(cut + 1)), self._in_levels(column, *range(cut + 1, size))]
        value = cut_value(self._data, column, cut)
        return [Compare(name, "<=", value), Compare(name, ">", value)]

    def _sets(self, column: int, count: int, route: bytes) -> list[Condition | None]:
        return [
            self._in_levels(column, *own) for own in _by_branch(enumerate(memoryview(route).cast("i")), count)
        ]

    def short_sets(self, column: int, count: int, route: list[int]) -> list[Condition | None]:
        listed, others = len(route) // 2, route[-1]
        sets = _by_branch(zip(route[:listed], route[listed:-1], strict=True), count)
        return [
            None if branch == others else self._in_levels(column, *own) for branch, own in enumerate(sets)
        ]

    def _one_of(self, column: int, *levels: int) -> Condition:
        input = self._inputs[column]
        if not levels:
            return IsMissing(input.name)
        if isinstance(input, BinnedInput):
            return input.bins.condition(levels)
        return one_of(input.name, tuple(map(level_values(input).__getitem__, levels)))


def _by_branch(levels_and_branches: Iterable[tuple[int, int]], count: int) -> list[list[int]]:
    levels: list[list[int]] = [[] for _ in range(count)]
    for level, branch in levels_and_branches:
        levels[branch].append(level)
    return levels
