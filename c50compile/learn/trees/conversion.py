"""From a learned tree's arrays to the IR."""

import struct
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cache
from itertools import chain, islice, repeat
from typing import Any, Literal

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
    leaves = order[is_leaf]
    counts = _rounded_counts(np.ascontiguousarray(tree.counts[leaves, : data.class_count or 1]))
    is_empty = counts.sum(axis=1) < EMPTY_WEIGHT
    scoring = tree.counts[leaves]
    if is_empty.any():
        scoring[is_empty] = tree.counts[tree.parents()[leaves[is_empty]]]
    tie_class = int(tree.nodes["label"][0]) if data.class_count else 0
    if data.class_count:
        answers, is_settled = _classes(scoring, counts, is_empty, tie_class, costs)
    else:
        answers, is_settled = (scoring[:, 1] / scoring[:, 0]).tolist(), True
    splits = _splits(data, tree, order, soft, wording or Wording(data))
    sources: list[Iterator[Node]] = [iter(splits), _leaves(answers, counts)]
    result = Tree(tuple([next(sources[leaf]) for leaf in is_leaf.tolist()]), smoothing, tie_class)
    return result if is_settled else labelled_by_counts(result, costs)


def _leaves(answers: list[float], counts: Floats) -> Iterator[Leaf]:
    """Most leaves of a large tree hold a row or two, so equal ones are made once."""
    keys = list(zip(answers, counts.view(f"V{counts[0].nbytes}").ravel().tolist(), strict=True))
    distinct = dict.fromkeys(keys)
    own_answers, packed = zip(*distinct, strict=True)
    own_counts = struct.iter_unpack(f"{counts.shape[1]}d", b"".join(packed))
    leaves = _made(Leaf, len(distinct), answer=own_answers, counts=own_counts)
    return map(dict(zip(distinct, leaves, strict=True)).__getitem__, keys)


def _made(kind: Any, count: int, **columns: Iterable[object]) -> list[Any]:
    """Instances of a frozen dataclass. Filling in their slots a field at a time is twice as quick."""
    items = list(map(object.__new__, repeat(kind, count)))
    for field in fields(kind):
        deque(
            map(getattr(kind, field.name).__set__, items, columns.get(field.name, repeat(field.default))), 0
        )
    return items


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
    data: Ranked, tree: ArrayTree, order: Ints, soft: Floats | None, wording: "Wording"
) -> list[Split]:
    tests, sizes = order[tree.nodes["branches"][order] > 0], data.samples.sizes.tolist()
    positions = np.empty(len(tree.nodes), np.int64)
    positions[order] = np.arange(len(order))
    places, routes = positions.tolist(), tree.routes.data
    names, worded, children = [], [], list[int]()
    for column, count, child, cut, start, missing, _ in tree.nodes.take(tests).tolist():
        length = sizes[column] if cut == NONE else 2 * cut + 1
        route = b"" if start == NONE else routes[start : start + length].tobytes()
        names.append(data.schema.inputs[column].name)
        worded.append(wording.branches(column, count, cut, route, missing))
        children += places[child : child + count]
    conditions, is_else = (chain.from_iterable([own[part] for own in worded]) for part in range(2))
    branches = iter(_made(Branch, len(children), condition=conditions, child=children, is_else=is_else))
    bounds = [] if soft is None else soft[tests].tolist()
    return _made(
        Split,
        len(tests),
        input=names,
        branches=[tuple(islice(branches, len(own))) for own, _ in worded],
        soft=[(low, high) if low == low else None for low, _, high in bounds] or repeat(None),
    )


class Wording:
    """The conditions of a test's branches, on the raw column if it was binned."""

    def __init__(self, data: Ranked) -> None:
        self._data, self._inputs = data, data.schema.inputs
        # A large tree makes the same tests again and again.
        self.branches, self._in_levels = cache(self._branches), cache(self._one_of)

    def _branches(
        self, column: int, count: int, cut: int, route: bytes, missing: int
    ) -> tuple[list[Condition | None], list[Else]]:
        """Each one's condition and `is_else`, from the fields of a NODE."""
        conditions = self._sets(column, count, cut, route) if route else self._sides(column, cut)
        is_else: list[Else] = [condition is None and "declared" for condition in conditions]
        if missing != NONE:
            name = self._inputs[column].name
            conditions, is_else = [*conditions, IsMissing(name)][:count], [*is_else, False][:count]
            if not isinstance(own := conditions[missing], IsMissing):
                conditions[missing] = IsMissing(name) if own is None else or_missing(name, own)
        return conditions, is_else

    def _sides(self, column: int, cut: int) -> list[Condition | None]:
        name, size = self._inputs[column].name, self._data.samples.sizes[column]
        if cut == size - 1:  # Only missing values lie above it.
            return [IsMissing(name, negated=True), IsMissing(name)]
        if isinstance(self._inputs[column], BinnedInput):
            return [self._in_levels(column, *range(cut + 1)), self._in_levels(column, *range(cut + 1, size))]
        value = cut_value(self._data, column, cut)
        return [Compare(name, "<=", value), Compare(name, ">", value)]

    def _sets(self, column: int, count: int, cut: int, packed: bytes) -> list[Condition | None]:
        """None stands for the levels that a short route does not list."""
        route = memoryview(packed).cast("i")
        sets: list[list[int]] = [[] for _ in range(count)]
        for level, branch in (
            enumerate(route) if cut == NONE else zip(route[:cut], route[cut:-1], strict=True)
        ):
            sets[branch].append(level)
        others = NONE if cut == NONE else route[-1]
        return [None if at == others else self._in_levels(column, *own) for at, own in enumerate(sets)]

    def _one_of(self, column: int, *levels: int) -> Condition:
        input = self._inputs[column]
        if not levels:
            return IsMissing(input.name)
        if isinstance(input, BinnedInput):
            return input.bins.condition(levels)
        return one_of(input.name, tuple(map(level_values(input).__getitem__, levels)))
