"""CART's splitter: two branches, by the fall in Gini impurity or in squared error.

Both are the rise in one *score*, a sum of squares over a mass, added up over the two sides. For Gini
these are the classes' weights squared, over their sum. For regression they are the side's total
deviation squared, over its weight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import Costs
from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.counting.histograms import (
    Histograms,
    LevelTable,
    NodeClasses,
    extent_of,
    known_cells,
    tabulate,
)
from c50compile.learn.counting.ranking import NOMINAL, NUMERIC, Ranked
from c50compile.learn.splitters.candidates import CandidateSplits, propose_route
from c50compile.learn.splitters.levels import place_on_main_axis, sort_rows
from c50compile.learn.splitters.tie_breaking import TIE, least_variance, most_gain
from c50compile.learn.trees.cuts import middle_rank
from c50compile.support.kernels import lean_kernel, signed, subkernel

# With three or more classes, every subset of up to this many levels is tried.
_EXHAUSTIVE_LEVELS = 12

_LIGHTEST_SIDE = 0.1
_BETTER = 1 + TIE * 1e-3  # Within a column, a later split must beat an earlier by this factor.

# The rows of `scales`: what a unit of each label adds to a side's squared terms, mass and weight.
_TERM, _MASS, _WEIGHT = range(3)


class _Node(NamedTuple):
    classes: int
    totals: Floats  # By label.
    scales: Floats  # [_TERM, _MASS or _WEIGHT, label]
    squares: float
    mass: float
    weight: float
    min_leaf: float


@dataclass(frozen=True, eq=False)
class CartSplitter:
    data: Ranked
    scales: Floats  # [_TERM, _MASS or _WEIGHT, class]
    min_leaf: float
    min_gain: float
    directions: Ints  # By column: 1 if the second class or the number may only rise with it, -1 if only fall.

    @classmethod
    def of(
        cls, data: Ranked, costs: Costs | None, min_leaf: float, min_gain: float, directions: Ints
    ) -> "CartSplitter":
        if not data.class_count:
            noise = least_variance(data.samples.numbers)
            return cls(
                data, np.array([[0.0, 1], [1, 0], [1, 0]]), min_leaf, max(min_gain, noise, 1e-300), directions
            )
        # Altered priors (Breiman et al., 1984, 4.4.3): a class weighs as much as it costs to miss.
        ones = np.ones(data.class_count)
        missing = ones if costs is None else np.sum(costs, axis=0)
        priors = np.maximum(missing / missing.max(), 1e-6)
        return cls(data, np.array([priors, priors, ones]), min_leaf, max(min_gain, 1e-12), directions)

    def propose(self, nodes: NodeClasses, histograms: Histograms, candidates: CandidateSplits) -> None:
        # A lighter side's score would be mostly rounding, as its sums are the node's less the other side's.
        data, least = self.data, max(self.min_leaf * (1 - 1e-6), _LIGHTEST_SIDE)
        scales, sums = np.empty_like(self.scales), np.empty((3, self.scales.shape[1]))
        # By node: a column that clearly scores less than another cannot be chosen, and so proposes nothing.
        bars = np.zeros(len(nodes.counts))
        shared = nodes, histograms, data.styles, self.scales, scales, least, bars, candidates, sums
        if (data.styles != NOMINAL).any():
            _propose_cuts(*shared, data.samples.sizes, data.values, data.value_starts, self.directions)
        if (data.styles == NOMINAL).any():
            table, subsets = LevelTable.sized(data), np.empty((5, 2 ** (_EXHAUSTIVE_LEVELS - 1)))
            rows = len(table.levels)
            _propose_subsets(*shared, table, subsets, np.empty(rows), *np.empty((2, rows), np.int64))

    def choose(self, splits: Records) -> Ints:
        return most_gain(splits, self.min_gain)


@subkernel
def _node_at(nodes: NodeClasses, slot: int, class_scales: Floats, scales: Floats, min_leaf: float) -> _Node:
    totals = nodes.totals[slot]
    squares = mass = weight = 0.0
    for label in range(nodes.counts[slot]):
        for row in range(3):
            scales[row, label] = class_scales[row, nodes.classes[slot, label]]
        squares += (scales[_TERM, label] * totals[label]) ** 2
        mass += scales[_MASS, label] * totals[label]
        weight += scales[_WEIGHT, label] * totals[label]
    return _Node(nodes.counts[slot], totals, scales, squares, mass, weight, min_leaf)


@lean_kernel
def _propose_cuts(
    nodes: NodeClasses, histograms: Histograms, styles: Ints, class_scales: Floats, scales: Floats,
    min_leaf: float, bars: Floats, candidates: CandidateSplits, sums: Floats, sizes: Ints, values: Floats,
    value_starts: Ints, directions: Ints,
) -> None:  # fmt: skip
    for slot in range(len(bars)):
        node = _node_at(nodes, slot, class_scales, scales, min_leaf)
        for column in range(histograms.first_column, histograms.end_column):
            histogram, size = histograms.cells[extent_of(histograms, slot, column)], sizes[column]
            if styles[column] == NOMINAL or histogram[0].rank == histogram[-1].rank:
                continue
            score, cell, missing = _best_cut(histogram, size, node, bars[slot], sums, directions[column])
            if score > bars[slot]:
                split, low, high = candidates.splits[slot, column], histogram[cell], histogram[cell + 1]
                first, last = signed(low.rank), signed(high.rank)
                if last == size:
                    split.cut = size - 1
                elif styles[column] == NUMERIC:
                    split.cut = middle_rank(values, value_starts[column], first, last)
                else:
                    split.cut = (first + last) // 2
                split.missing, bars[slot] = missing, max(bars[slot], score * (1 - TIE))
                split.branches, split.gain = 2, (score - node.squares / node.mass) / node.mass


@lean_kernel
def _propose_subsets(
    nodes: NodeClasses, histograms: Histograms, styles: Ints, class_scales: Floats, scales: Floats,
    min_leaf: float, bars: Floats, candidates: CandidateSplits, sums: Floats, table: LevelTable,
    subsets: Floats, keys: Floats, order: Ints, sides: Ints,
) -> None:  # fmt: skip
    amounts = table.amounts
    for slot in range(len(bars)):
        node = _node_at(nodes, slot, class_scales, scales, min_leaf)
        for column in range(histograms.first_column, histograms.end_column):
            if styles[column] != NOMINAL:
                continue
            histogram, bar = histograms.cells[extent_of(histograms, slot, column)], bars[slot]
            present = tabulate(histogram, len(histogram), node.classes, table)
            ceiling = 0.0  # No two sides score more than a branch for each level.
            for row in range(present):
                ceiling += _product(amounts[row], amounts[row], node) / _total(amounts[row], _MASS, node)
            if present < 2 or ceiling <= bar:
                continue
            if node.classes > 2 and present <= _EXHAUSTIVE_LEVELS:
                score = _best_of_all(amounts, present, node, bar, subsets, sides)
            else:
                score = _best_in_order(amounts, present, node, bar, sums, keys, order, sides)
            if score > bar:
                others = _number_sides(amounts, present, node, sides)
                propose_route(candidates, slot, column, table.levels, sides, present, others)
                split, bars[slot] = candidates.splits[slot, column], max(bar, score * (1 - TIE))
                split.branches, split.gain = 2, (score - node.squares / node.mass) / node.mass


@subkernel
def _best_cut(
    histogram: Records, size: int, node: _Node, bar: float, sums: Floats, direction: int
) -> tuple[float, int, int]:
    """The best score, or else `bar`; the last cell below that cut; and the branch of the missing values.

    Those are tried above every cut, alone, and below every cut.
    """
    below, totals, missing, scales = sums[0], sums[1], sums[2], node.scales
    known, cells = known_cells(histogram, size, node.classes, missing), len(histogram)
    best, best_cell, missing_branch = bar, 0, 1
    for attempt in range(1 + (known < cells)):
        low_squares = high_squares = mass = weight = 0.0
        for label in range(node.classes):
            amount = missing[label] * attempt
            below[label], totals[label] = (
                scales[_TERM, label] * amount,
                scales[_TERM, label] * node.totals[label],
            )
            low_squares += below[label] ** 2
            high_squares += (totals[label] - below[label]) ** 2
            mass += scales[_MASS, label] * amount
            weight += scales[_WEIGHT, label] * amount
        for cell in range(known - (known == cells or attempt == 1)):
            label, amount = histogram[cell].label, histogram[cell].amount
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
            if direction and cell < known - 1 and direction * (totals[1] * mass - below[1] * node.mass) < 0:
                continue
            is_between_values = histogram[cell].rank != histogram[cell + 1].rank
            if is_between_values and min(weight, node.weight - weight) >= node.min_leaf:
                best, best_cell, missing_branch = low_squares / mass + high_squares / rest, cell, 1 - attempt
    return best, best_cell, NONE if known == cells else missing_branch


@subkernel
def _best_in_order(
    table: Floats, present: int, node: _Node, bar: float, sums: Floats, keys: Floats, order: Ints, sides: Ints
) -> float:
    """Sort the levels, and cut the list. With two classes or a number, that finds the best subset."""
    moved, left = sums[0], sums[1]
    if node.classes > 2:
        place_on_main_axis(table, present, node.classes, sums, keys)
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
            left[label] = node.totals[label] - moved[label]
        mass, weight = _total(moved, _MASS, node), _total(moved, _WEIGHT, node)
        score = _product(moved, moved, node) / mass + _product(left, left, node) / (node.mass - mass)
        if score > best * _BETTER and min(weight, node.weight - weight) >= node.min_leaf:
            best, best_count = score, at + 1
    for at in range(present):
        sides[order[at]] = at < best_count
    return best


@subkernel
def _best_of_all(table: Floats, present: int, node: _Node, bar: float, subsets: Floats, sides: Ints) -> float:
    """Try every subset without the last level. Bit k of a subset's number stands for level k.

    Each level doubles the lists of the subsets' figures. Those loops are vectorised, and take no longer
    for many classes than for three. A subset's overlap is the product of its terms with the node's.
    """
    squares, overlaps, masses, weights, scores = subsets[0], subsets[1], subsets[2], subsets[3], subsets[4]
    squares[0] = overlaps[0] = masses[0] = weights[0] = 0.0
    for row in range(present - 1):
        own, size = table[row], 1 << row
        added = squares[size:]  # By subset, what this level adds to its squares.
        added[0] = _product(own, own, node)
        for earlier in range(row):
            _double(added, 1 << earlier, 2 * _product(own, table[earlier], node))
        for subset in range(size):
            added[subset] += squares[subset]
        _double(overlaps, size, _product(own, node.totals, node))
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
def _number_sides(table: Floats, present: int, node: _Node, sides: Ints) -> int:
    """Make the first level's side branch 0. Gives the heavier, which takes the levels that the node lacks."""
    first, weight = sides[0], 0.0
    for row in range(present):
        weight += sides[row] * _total(table[row], _WEIGHT, node)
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
