"""The order in which the moves are made."""

import math
from collections.abc import Iterator
from copy import deepcopy

import numpy as np

from c50compile.learn.arrays import NONE
from c50compile.learn.best_first.grower import grow
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.splitter import Histogram
from c50compile.learn.best_first.tree import BinaryTree
from c50compile.optimise.search.look_ahead import look_ahead
from c50compile.optimise.search.pruning import prune
from c50compile.optimise.search.refining import ROWS_AT_ONCE, WALKER, refine

_RIVALS = 3
_LARGEST_REGROWN = 24  # In leaves. A larger subtree has been refined too well for a fresh one to beat it.
_MANY_ROWS = 50_000
_TOO_MANY_CELLS = 10**7  # Rows times columns, from which only the cheapest moves are made.
_CHANCE_SAVING = 1.0  # In nats. A test that saves no more is no credit to its column.
_LEAST_CREDIT = 0.1  # Of the mean.
_PRIOR_WEIGHT = 0.9
_FREE = 1e-9  # The lowest price, at which only leaves that save nothing go.


def room_for(leaves: int, row_count: int) -> int:
    """The most leaves that a search for a tree of this size holds at once."""
    return min(3 * leaves, row_count) + 2 * _LARGEST_REGROWN + 4


class Search:
    """Changes a tree in place, unless `improve` goes back to an earlier copy."""

    def __init__(self, problem: Problem, tree: BinaryTree) -> None:
        self.problem, self.tree = problem, tree
        self._histogram, self._walkers = Histogram.of(problem), np.zeros(ROWS_AT_ONCE, WALKER)
        self._passes = 2 if len(tree.rows) < _MANY_ROWS else 1

    def grow(self, leaves: float) -> None:
        grow(self.problem, self.tree, self._histogram, 0, math.ceil(leaves), 0.0)

    def cut_to(self, leaves: float) -> float:
        """Gives the price of a leaf at that size."""
        return prune(self.tree.nodes, self.tree.spare, self.tree.order, 0, _FREE, math.ceil(leaves))

    def refine(self, price: float) -> None:
        for _ in range(self._passes):
            if not refine(self.problem, self.tree, self._histogram, self._walkers, 0, price):
                break

    def shrink(self, leaves: int, *multiples: float) -> None:
        """Grow to the first multiple of `leaves`, and then cut to each of the others and refine."""
        self.grow(multiples[0] * leaves)
        for multiple in multiples[1:]:
            self.refine(self.cut_to(multiple * leaves))

    def favour_proven_columns(self) -> None:
        """Start again, with a penalty on the columns that did little for the tree as it is.

        Low in a tree, few rows choose among many columns. The whole tree says better which of them matter.
        """
        every, columns = self.tree.nodes, self.problem.columns
        nodes = every[self.tree.listed()]
        tests = nodes[nodes["left"] != NONE]
        savings = tests["cost"] - every["cost"][tests["left"]] - every["cost"][tests["right"]]
        excess = np.maximum(savings / tests["unit"] - _CHANCE_SAVING, 0)
        credits = np.bincount(tests["column"], np.sqrt(excess), len(columns))
        if credits.any():
            credits += _LEAST_CREDIT * credits.mean()
            surprises = -np.log(credits)
            columns["penalty"] = _PRIOR_WEIGHT * (surprises - np.average(surprises, weights=credits))
        self.tree.reset(self.problem, len(self.tree.rows))

    def cost(self) -> float:
        nodes = self.tree.nodes[self.tree.listed()]
        return float(nodes["cost"][nodes["left"] == NONE].sum())

    def improve(self, leaves: int) -> Iterator[float]:
        """Look for the cheapest tree of at most this size. Yields the share of the work that is done."""
        yield 0
        self.shrink(leaves, 3, 2, 1.4, 1)
        if self.problem.bins.size > _TOO_MANY_CELLS:
            yield 1
            return
        yield 0.25
        self.shrink(leaves, 2, 1.4, 1)
        yield 0.4
        cost, kept = self.cost(), deepcopy(self.tree)
        self.grow(2 * leaves)
        price, pending = self.cut_to(leaves), np.empty(len(self.tree.nodes) + _RIVALS + 1, np.int64)
        look_ahead(
            self.problem, self.tree, self._histogram, self._walkers, pending, price, _RIVALS, _LARGEST_REGROWN
        )
        yield 0.85
        self.shrink(leaves, 1.5, 1.15)
        self.cut_to(leaves)
        self.refine(_FREE)
        if cost < self.cost():
            self.tree = kept
        yield 1
