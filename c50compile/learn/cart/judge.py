"""How CART judges tests: two branches, by the fall in Gini impurity or in squared error.

Both are the rise in one *score*, a sum of squares over a mass, added up over the two sides. For Gini
these are the classes' weights squared, over their sum. For regression they are the side's total
deviation squared, over its weight.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Costs
from c50compile.kernels import lean_kernel, signed, subkernel, trailing_zeros
from c50compile.learn.counting import Tally, count, load_node, set_gaps_aside, tabulate
from c50compile.learn.cuts import middle_rank
from c50compile.learn.growth import Offers, Part
from c50compile.learn.judging import TIE, best_columns, place_on_main_axis, sort_rows
from c50compile.learn.nodes import EMPTY_BELOW, NONE, Routes
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import NOMINAL, NUMERIC, Cases, Ints, Ranked

# With three or more classes, every subset of up to this many levels is tried.
_EXHAUSTIVE_LEVELS = 12

# The rows of `scales`: what a unit of each label adds to a side's squared terms, mass and weight.
_TERM, _MASS, _WEIGHT = range(3)


class _Node(NamedTuple):
    classes: int
    squares: float
    mass: float
    weight: float
    min_leaf: float


@dataclass(frozen=True, eq=False)
class CartJudge:
    data: Ranked
    scales: Floats  # [_TERM, _MASS or _WEIGHT, class]
    min_leaf: float
    min_gain: float

    @classmethod
    def of(cls, data: Ranked, costs: Costs | None, min_leaf: float, min_gain: float) -> "CartJudge":
        if not data.class_count:
            noise = float(1e-13 * np.abs(data.cases.numbers).max()) ** 2
            return cls(data, np.array([[0.0, 1], [1, 0], [1, 0]]), min_leaf, max(min_gain, noise, 1e-300))
        # Altered priors (Breiman et al., 1984, 4.4.3): a class weighs as much as it costs to miss.
        ones = np.ones(data.class_count)
        missing = ones if costs is None else np.sum(costs, axis=0)
        priors = np.maximum(missing / missing.max(), 1e-6)
        return cls(data, np.array([priors, priors, ones]), min_leaf, max(min_gain, 1e-12))

    def offer(self, batch: Batch, part: Part, offers: Offers, tally: Tally) -> None:
        # No side may be so light that growth would take it for empty.
        data, least = self.data, max(self.min_leaf * (1 - 1e-6), 2 * EMPTY_BELOW)
        _offer(
            data.cases, data.styles, data.values, data.value_starts, self.scales, np.empty_like(self.scales),
            least, batch, part, offers, tally,
        )  # fmt: skip

    def choose(self, batch: Batch, offers: Offers) -> Ints:
        gains = offers.tests["gain"]
        return best_columns(gains, (offers.tests["branches"] > 0) & (gains >= self.min_gain))


@lean_kernel
def _offer(
    cases: Cases, styles: Ints, values: Floats, value_starts: Ints, class_scales: Floats, scales: Floats,
    min_leaf: float, batch: Batch, part: Part, offers: Offers, tally: Tally,
) -> None:  # fmt: skip
    for slot in range(part.first_slot, part.end_slot):
        classes = load_node(cases, batch, slot, tally)
        squares = mass = weight = 0.0
        for label in range(classes):
            for row in range(3):
                scales[row, label] = class_scales[row, label if len(cases.numbers) else tally.classes[label]]
            squares += (scales[_TERM, label] * tally.totals[label]) ** 2
            mass += scales[_MASS, label] * tally.totals[label]
            weight += scales[_WEIGHT, label] * tally.totals[label]
        node = _Node(classes, squares, mass, weight, min_leaf)
        for column in range(part.first_column, part.end_column):
            cells = count(cases, batch, slot, column, classes, tally)
            if tally.ranks[0] == tally.ranks[cells - 1]:
                continue
            test, size = offers.tests[slot, column], cases.sizes[column]
            if styles[column] == NOMINAL:
                route = offers.routes[slot, offers.route_starts[column] : offers.route_starts[column + 1]]
                score = _offer_subset(tally, tabulate(tally, cells, classes), node, scales, route, test)
            else:
                start = value_starts[column] if styles[column] == NUMERIC else NONE
                score = _offer_cut(tally, cells, size, node, scales, values, start, test)
            if score > 0:
                test.branches, test.gain = 2, (score - squares / mass) / mass


@subkernel
def _offer_cut(
    tally: Tally, cells: int, size: int, node: _Node, scales: Floats, values: Floats, start: int, test: Any
) -> float:
    """Gaps are tried above every cut, alone, and below every cut. Gives the best score, or 0."""
    known = set_gaps_aside(tally, cells, node.classes, size)
    below, best, best_cell, gaps_below = tally.spare[0], 0.0, 0, False
    for attempt in range(1 + (known < cells)):
        low_squares = high_squares = mass = weight = 0.0
        for label in range(node.classes):
            amount = tally.gaps[label] * attempt
            below[label] = scales[_TERM, label] * amount
            low_squares += below[label] ** 2
            high_squares += (scales[_TERM, label] * tally.totals[label] - below[label]) ** 2
            mass += scales[_MASS, label] * amount
            weight += scales[_WEIGHT, label] * amount
        for cell in range(known - (known == cells or attempt == 1)):
            label, amount = tally.labels[cell], tally.amounts[cell]
            term, low = scales[_TERM, label] * amount, below[label]
            low_squares += term * (2 * low + term)
            high_squares -= term * (2 * (scales[_TERM, label] * tally.totals[label] - low) - term)
            below[label] = low + term
            mass += scales[_MASS, label] * amount
            weight += scales[_WEIGHT, label] * amount
            if tally.ranks[cell] != tally.ranks[cell + 1] and weight >= node.min_leaf:
                if node.weight - weight < node.min_leaf:
                    break
                score = low_squares / mass + high_squares / (node.mass - mass)
                if score > best * (1 + TIE * 1e-3):
                    best, best_cell, gaps_below = score, cell, attempt == 1
    if best > 0:
        first, last = signed(tally.ranks[best_cell]), signed(tally.ranks[best_cell + 1])
        if last == size:
            test.cut = size - 1
        else:
            test.cut = (first + last) // 2 if start == NONE else middle_rank(values, start, first, last)
        test.gap = NONE if known == cells else 1 - gaps_below
    return best


@subkernel
def _offer_subset(tally: Tally, present: int, node: _Node, scales: Floats, route: Routes, test: Any) -> float:
    """Gaps are one more level. Gives the best score, or 0.

    Levels cross to the second side one at a time: in the order of a Gray code, which visits every
    subset; or else sorted, which with two classes or a number passes through the best one.
    """
    table, moved, keys = tally.table, tally.spare[3], tally.spare[4]
    order, sides = tally.spare_ints[1], tally.spare_ints[2]
    is_exhaustive = node.classes > 2 and present <= _EXHAUSTIVE_LEVELS
    if not is_exhaustive:
        if node.classes > 2:
            place_on_main_axis(table, present, node.classes, tally.spare, keys)
        else:
            for row in range(present):
                keys[row] = table[row, 1] / (table[row, 0] + scales[_WEIGHT, 1] * table[row, 1])
        sort_rows(keys, present, order)
    for label in range(node.classes):
        moved[label] = 0.0
    best, best_step, best_weight = 0.0, 0, 0.0
    for step in range(1, 1 << (present - 1) if is_exhaustive else present):
        row = trailing_zeros(step) if is_exhaustive else order[step - 1]
        sign = -1.0 if is_exhaustive and (step >> (row + 1)) & 1 else 1.0
        moved_squares = other_squares = mass = weight = 0.0
        for label in range(node.classes):
            moved[label] += sign * table[row, label]
            moved_squares += (scales[_TERM, label] * moved[label]) ** 2
            other_squares += (scales[_TERM, label] * (tally.totals[label] - moved[label])) ** 2
            mass += scales[_MASS, label] * moved[label]
            weight += scales[_WEIGHT, label] * moved[label]
        if min(weight, node.weight - weight) >= node.min_leaf:
            score = moved_squares / mass + other_squares / (node.mass - mass)
            if score > best * (1 + TIE * 1e-3):
                best, best_step, best_weight = score, step, weight
    if best > 0:
        for at in range(present):
            if is_exhaustive:
                sides[at] = ((best_step ^ (best_step >> 1)) >> at) & 1
            else:
                sides[order[at]] = at < best_step
        # The first level takes the first branch, and levels that the node lacks take the heavier.
        for level in range(len(route)):
            route[level] = (2 * best_weight > node.weight) ^ sides[0]
        test.cut, test.gap = NONE, NONE
        for row in range(present):
            if tally.levels[row] < len(route):
                route[tally.levels[row]] = sides[row] ^ sides[0]
            else:
                test.gap = sides[row] ^ sides[0]
    return best
