"""Putting any tree into the form that the search changes: binary tests on bins."""

from collections import defaultdict

import numpy as np

from c50compile.ir.conditions import Condition
from c50compile.ir.trees import Split, Tree
from c50compile.ir.values import ValueSet, branch_values
from c50compile.ir.wording import condition_for
from c50compile.learn.arrays import NONE, Ints
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.quantiles import QuantileBins
from c50compile.learn.best_first.tree import BinaryTree, recount
from c50compile.learn.counting.ranking import NOMINAL, NUMERIC, Ranked
from c50compile.learn.trees.conversion import Wording
from c50compile.optimise.refit.descent import branch_lookup


class KnownCuts(Wording):
    """A tree's cuts of numbers. One that the search keeps is written with the constant that it had."""

    def __init__(self, data: Ranked, tree: Tree) -> None:
        super().__init__(data)
        self._edges: dict[int, dict[int, float]] = defaultdict(dict)
        for split in tree.nodes:
            if (
                isinstance(split, Split)
                and data.styles[column := data.schema.positions[split.input]] == NUMERIC
            ):
                for values in branch_values(split, data.schema.inputs[column]):
                    ranks = data.values_of(column).searchsorted(values.edges, "right") - 1
                    self._edges[column].update(zip(ranks.tolist(), values.edges, strict=True))
        self.ranks = {column: np.array(list(edges), np.int64) for column, edges in self._edges.items()}

    def _sides(self, column: int, cut: int) -> list[Condition | None]:
        if cut not in self._edges[column] or cut == self._data.samples.sizes[column] - 1:
            return super()._sides(column, cut)
        sides = (ValueSet((self._edges[column][cut],), is_below, False) for is_below in (True, False))
        return [condition_for(values, self._inputs[column]) for values in sides]


def load_tests(source: Tree, data: Ranked, bins: QuantileBins, problem: Problem, tree: BinaryTree) -> None:
    """`tree` must be a single leaf. A test with many branches is halved again and again."""
    nodes, taken = tree.nodes, 1
    # A node of `tree`; a column; the place of each bin among the source's children; and a span of those.
    pending = [(0, 0, np.empty(0, np.int64), [0], 0, 1)]
    while pending:
        index, column, places, children, first, end = pending.pop()
        if end - first > 1:
            middle, size = (first + end) // 2, len(places) - 1
            sides = tree.sides[index]
            sides[: size + 1] = places >= middle
            if data.styles[column] != NOMINAL:  # The search knows only cuts, so it starts from the first.
                sides[:size] = np.maximum.accumulate(sides[:size])
            nodes[index]["column"], nodes[index]["left"], nodes[index]["right"] = column, taken, taken + 1
            nodes["left"][taken : taken + 2] = NONE
            pending += [
                (taken, column, places, children, first, middle),
                (taken + 1, column, places, children, middle, end),
            ]
            taken += 2
        elif isinstance(split := source.nodes[children[first]], Split):
            column = data.schema.positions[split.input]
            by_bin = _children_by_bin(source, split, data, bins)
            distinct, starts, found = np.unique(by_bin, return_index=True, return_inverse=True)
            order = starts.argsort()
            pending.append((index, column, order.argsort()[found], distinct[order].tolist(), 0, len(order)))
    tree.spare[0] -= taken - 1
    recount(problem, tree)


def _children_by_bin(source: Tree, split: Split, data: Ranked, bins: QuantileBins) -> Ints:
    column = data.schema.positions[split.input]
    highs, branches = branch_lookup(split, data.schema.inputs[column])
    codes = (
        data.values_of(column) if data.styles[column] == NUMERIC else np.arange(data.samples.sizes[column])
    )
    children = [branch.child for branch in split.branches]
    children.append(max(children, key=source.weights.__getitem__))  # For what no branch takes.
    by_bin = np.empty(bins.sizes[column] + 1, np.int64)
    by_bin[bins.of_ranks(column)] = np.array(children)[branches[np.append(highs.searchsorted(codes), -1)]]
    return by_bin
