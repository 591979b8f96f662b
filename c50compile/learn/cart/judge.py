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
from c50compile.learn.counting import Tally, count, load_node, set_gaps_aside, tabulate
from c50compile.learn.cuts import middle_rank
from c50compile.learn.growth import Offers, Part
from c50compile.learn.judging import TIE, best_columns, offer_route, place_on_main_axis, sort_rows
from c50compile.learn.nodes import NONE
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import NOMINAL, NUMERIC, Cases, Ints, Ranked
from c50compile.support.kernels import lean_kernel, signed, subkernel

# With three or more classes, every subset of up to this many levels is tried.
_EXHAUSTIVE_LEVELS = 12

_LIGHTEST_SIDE = 0.1
_BETTER = 1 + TIE * 1e-3  # Within a column, a later test must beat an earlier by this factor.

# The rows of `scales`: what a unit of each label adds to a side's squared terms, mass and weight.
_TERM, _MASS, _WEIGHT = range(3)


class _Node(NamedTuple):
    classes: int
    scales: Floats  # [_TERM, _MASS or _WEIGHT, label]
    squares: float
    mass: float
    weight: float
    min_leaf: float


class _Subsets(NamedTuple):
    """Room for figures of every subset of some levels. Bit k of a subset's number stands for level k."""

    squares: Floats
    overlaps: Floats  # The product of its terms with the node's.
    masses: Floats
    weights: Floats
    scores: Floats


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
        # A lighter side's score would be mostly rounding, as its sums are the node's less the other side's.
        data, least = self.data, max(self.min_leaf * (1 - 1e-6), _LIGHTEST_SIDE)
        subsets = _Subsets(*np.empty((len(_Subsets._fields), 2 ** (_EXHAUSTIVE_LEVELS - 1))))
        _offer(
            data.cases, data.styles, data.values, data.value_starts, self.scales, np.empty_like(self.scales),
            subsets, least, batch, part, offers, tally,
        )  # fmt: skip

    def choose(self, batch: Batch, offers: Offers) -> Ints:
        gains = offers.tests["gain"]
        return best_columns(gains, (offers.tests["branches"] > 0) & (gains >= self.min_gain))


@lean_kernel
def _offer(
    cases: Cases, styles: Ints, values: Floats, value_starts: Ints, class_scales: Floats, scales: Floats,
    subsets: _Subsets, min_leaf: float, batch: Batch, part: Part, offers: Offers, tally: Tally,
) -> None:  # fmt: skip
    """A column that clearly scores less than an earlier one cannot be chosen, and so offers nothing."""
    for slot in range(part.first_slot, part.end_slot):
        classes = load_node(cases, batch, slot, tally)
        squares = mass = weight = bar = 0.0
        for label in range(classes):
            for row in range(3):
                scales[row, label] = class_scales[row, label if len(cases.numbers) else tally.classes[label]]
            squares += (scales[_TERM, label] * tally.totals[label]) ** 2
            mass += scales[_MASS, label] * tally.totals[label]
            weight += scales[_WEIGHT, label] * tally.totals[label]
        node = _Node(classes, scales, squares, mass, weight, min_leaf)
        for column in range(part.first_column, part.end_column):
            cells = count(cases, batch, slot, column, classes, tally)
            if tally.ranks[0] == tally.ranks[cells - 1]:
                continue
            test = offers.tests[slot, column]
            if styles[column] == NOMINAL:
                present, sides = tabulate(tally, cells, classes), tally.spare_ints[2]
                score = _best_subset(tally, present, node, bar, subsets, sides)
                if score > bar:
                    others = _number_sides(tally, present, node, sides)
                    offer_route(offers, slot, column, tally.levels, sides, present, others)
            else:
                start = value_starts[column] if styles[column] == NUMERIC else NONE
                score = _offer_cut(tally, cells, cases.sizes[column], node, bar, values, start, test)
            if score > bar:
                test.branches, test.gain = 2, (score - squares / mass) / mass
                bar = max(bar, score * (1 - TIE))


@subkernel
def _offer_cut(
    tally: Tally, cells: int, size: int, node: _Node, bar: float, values: Floats, start: int, test: Any
) -> float:
    """Gaps are tried above every cut, alone, and below every cut. Gives the best score, or else `bar`."""
    known, scales = set_gaps_aside(tally, cells, node.classes, size), node.scales
    below, totals, best, best_cell, gaps_below = tally.spare[0], tally.spare[1], bar, 0, False
    for attempt in range(1 + (known < cells)):
        low_squares = high_squares = mass = weight = 0.0
        for label in range(node.classes):
            amount = tally.gaps[label] * attempt
            below[label], totals[label] = (
                scales[_TERM, label] * amount,
                scales[_TERM, label] * tally.totals[label],
            )
            low_squares += below[label] ** 2
            high_squares += (totals[label] - below[label]) ** 2
            mass += scales[_MASS, label] * amount
            weight += scales[_WEIGHT, label] * amount
        for cell in range(known - (known == cells or attempt == 1)):
            label, amount = tally.labels[cell], tally.amounts[cell]
            term, low = scales[_TERM, label] * amount, below[label]
            low_squares += term * (2 * low + term)
            high_squares -= term * (2 * (totals[label] - low) - term)
            below[label] = low + term
            mass += scales[_MASS, label] * amount
            weight += scales[_WEIGHT, label] * amount
            # The score is tested first, and without dividing: it seldom passes, which processors foresee.
            rest = node.mass - mass
            if low_squares * rest + high_squares * mass <= best * _BETTER * mass * rest:
                continue
            if (
                tally.ranks[cell] != tally.ranks[cell + 1]
                and min(weight, node.weight - weight) >= node.min_leaf
            ):
                best, best_cell, gaps_below = low_squares / mass + high_squares / rest, cell, attempt == 1
    if best > bar:
        first, last = signed(tally.ranks[best_cell]), signed(tally.ranks[best_cell + 1])
        if last == size:
            test.cut = size - 1
        else:
            test.cut = (first + last) // 2 if start == NONE else middle_rank(values, start, first, last)
        test.gap = NONE if known == cells else 1 - gaps_below
    return best


@subkernel
def _best_subset(
    tally: Tally, present: int, node: _Node, bar: float, subsets: _Subsets, sides: Ints
) -> float:
    """Give each row of the tally's table a side, if that beats `bar`. Gives the best score, or else `bar`."""
    ceiling = 0.0  # No two sides score more than a branch for each level.
    for row in range(present):
        ceiling += _product(tally.table[row], tally.table[row], node) / _total(tally.table[row], _MASS, node)
    if ceiling <= bar:
        return bar
    if node.classes > 2 and present <= _EXHAUSTIVE_LEVELS:
        return _best_of_all(tally, present, node, bar, subsets, sides)
    return _best_in_order(tally, present, node, bar, sides)


@subkernel
def _best_in_order(tally: Tally, present: int, node: _Node, bar: float, sides: Ints) -> float:
    """Sort the levels, and cut the list. With two classes or a number, that finds the best subset."""
    table, moved, left = tally.table, tally.spare[0], tally.spare[1]
    keys, order = tally.spare[3], tally.spare_ints[1]
    if node.classes > 2:
        place_on_main_axis(table, present, node.classes, tally.spare, keys)
    else:
        for row in range(present):
            keys[row] = table[row, 1] / _total(table[row], _WEIGHT, node)
    sort_rows(keys, present, order)
    for label in range(node.classes):
        moved[label] = 0.0
    best, best_count = bar, 0
    for at in range(present - 1):
        for label in range(node.classes):
            moved[label] += table[order[at], label]
            left[label] = tally.totals[label] - moved[label]
        mass, weight = _total(moved, _MASS, node), _total(moved, _WEIGHT, node)
        score = _product(moved, moved, node) / mass + _product(left, left, node) / (node.mass - mass)
        if score > best * _BETTER and min(weight, node.weight - weight) >= node.min_leaf:
            best, best_count = score, at + 1
    for at in range(present):
        sides[order[at]] = at < best_count
    return best


@subkernel
def _best_of_all(
    tally: Tally, present: int, node: _Node, bar: float, subsets: _Subsets, sides: Ints
) -> float:
    """Try every subset without the last level. Each level doubles the lists of their figures, in loops that
    take several subsets an instruction, and no longer for many classes than for three."""
    squares, overlaps, masses, weights, scores = subsets
    squares[0] = overlaps[0] = masses[0] = weights[0] = 0.0
    for row in range(present - 1):
        own, size = tally.table[row], 1 << row
        added = squares[size:]  # By subset, what this level adds to its squares.
        added[0] = _product(own, own, node)
        for earlier in range(row):
            _double(added, 1 << earlier, 2 * _product(own, tally.table[earlier], node))
        for subset in range(size):
            added[subset] += squares[subset]
        _double(overlaps, size, _product(own, tally.totals, node))
        _double(masses, size, _total(own, _MASS, node))
        _double(weights, size, _total(own, _WEIGHT, node))
    size, winners = 1 << (present - 1), 0
    for subset in range(size):
        own_squares, mass, weight = squares[subset], masses[subset], weights[subset]
        score = own_squares / mass + (node.squares - 2 * overlaps[subset] + own_squares) / (node.mass - mass)
        is_heavy = (weight >= node.min_leaf) & (node.weight - weight >= node.min_leaf)
        scores[subset] = score if is_heavy else 0.0
        winners += scores[subset] > bar
    best, best_subset = bar, 0
    for step in range(size if winners else 0):
        subset = step ^ (step >> 1)  # Ties go to the first in the order of a Gray code.
        if scores[subset] > best * _BETTER:
            best, best_subset = scores[subset], subset
    for row in range(present):
        sides[row] = (best_subset >> row) & 1
    return best


@subkernel
def _double(sums: Floats, size: int, amount: float) -> None:
    """Follow the sums of `size` subsets with those of the same subsets and one more member."""
    larger = sums[size:]
    for subset in range(size):
        larger[subset] = sums[subset] + amount


@subkernel
def _number_sides(tally: Tally, present: int, node: _Node, sides: Ints) -> int:
    """Make the first level's side branch 0. Gives the heavier, which takes the levels that the node lacks."""
    first, weight = sides[0], 0.0
    for row in range(present):
        weight += sides[row] * _total(tally.table[row], _WEIGHT, node)
        sides[row] ^= first
    return int((2 * weight > node.weight) ^ first)


@subkernel
def _product(first: Floats, second: Floats, node: _Node) -> float:
    """Of the terms of two lists of amounts by label."""
    product = 0.0
    for label in range(node.classes):
        product += (node.scales[_TERM, label] * first[label]) * (node.scales[_TERM, label] * second[label])
    return product


@subkernel
def _total(amounts: Floats, scale: int, node: _Node) -> float:
    total = 0.0
    for label in range(node.classes):
        total += node.scales[scale, label] * amounts[label]
    return total
