"""CHAID (Kass, 1980): merge each column's levels until all differ, then split on the most significant.

Numbers come binned, as ordered levels.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Definition
from c50compile.learn.chi_square import Groups, log_tail, merge_neighbours, merge_pairs, table_statistic
from c50compile.learn.counting import Tally, count, load_node, tabulate
from c50compile.learn.finishing import finished, pruned, stopping_for
from c50compile.learn.growth import Grower, Offers, Part
from c50compile.learn.judging import (
    best_columns,
    information_gain,
    offer_route,
    place_on_main_axis,
    sort_rows,
)
from c50compile.learn.options import DEFAULT_SIGNIFICANCE, LearnOptions
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import ORDERED, Cases, Ints, Ranked, rank
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support.kernels import kernel, subkernel

_MIN_LEAF = 5  # Chi-square means little on fewer rows.

# Comparing all pairs is quadratic. More levels are lined up, and neighbours merged down to this many.
_MOST_PAIRED = 256


class _Criteria(NamedTuple):
    log_level: float
    min_leaf: float
    bonferroni: bool


def learn_chaid(dataset: Dataset, options: LearnOptions) -> Definition:
    weights, min_leaf = row_weights(dataset).astype(np.float32), float(options.min_leaf or _MIN_LEAF)
    log_level = math.log(options.significance or DEFAULT_SIGNIFICANCE)
    criteria = _Criteria(log_level, min_leaf * (1 - 1e-6), options.bonferroni is not False)
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        judge = _Judge(data, criteria, options.min_gain or -math.inf)
        grower = Grower(data, judge, stopping_for(options, min_leaf), workers)
        grower.grow(weights)
        return finished(data, pruned(grower, weights, options), options)


@dataclass(frozen=True, eq=False)
class _Judge:
    """An offer's `info` is how significant it is: minus the logarithm of its adjusted p-value."""

    data: Ranked
    criteria: _Criteria
    min_gain: float

    def offer(self, batch: Batch, part: Part, offers: Offers, tally: Tally) -> None:
        _offer(self.data.cases, self.data.styles, self.criteria, batch, part, offers, tally)

    def choose(self, batch: Batch, offers: Offers) -> Ints:
        tests = offers.tests
        passes = (tests["info"] >= -self.criteria.log_level) & (tests["gain"] >= self.min_gain)
        return best_columns(tests["info"], (tests["branches"] > 0) & passes)


@kernel
def _offer(
    cases: Cases, styles: Ints, criteria: _Criteria, batch: Batch, part: Part, offers: Offers, tally: Tally
) -> None:
    groups = Groups(np.empty_like(tally.table), tally.spare[4], tally.spare_ints[1])
    likeness, branches = np.empty((_MOST_PAIRED + 1, _MOST_PAIRED + 1)), tally.spare_ints[2]
    for slot in range(part.first_slot, part.end_slot):
        classes = load_node(cases, batch, slot, tally)
        for column in range(part.first_column, part.end_column):
            present = tabulate(tally, count(cases, batch, slot, column, classes, tally), classes)
            if present < 2:
                continue
            is_ordered, size = styles[column] == ORDERED, cases.sizes[column]
            known = present - (tally.levels[present - 1] == size)
            left = _group(tally, present, known, classes, is_ordered, criteria, groups, likeness, branches)
            if left < 2:
                continue
            test = offers.tests[slot, column]
            test.gain = information_gain(groups.table, left, tally.totals, classes)[0]
            statistic = table_statistic(groups, left, tally.totals, classes)
            test.info = -log_tail(statistic, (left - 1) * (classes - 1))
            if criteria.bonferroni:
                test.info -= _log_ways(present, left, is_ordered, known < present, tally.spare[0])
            if is_ordered:
                present = _fill_in_ordered(tally.levels, branches, present, known, size)
            # Nominal levels that the node lacks share one empty leaf.
            test.branches = left + (known < size and not is_ordered)
            offer_route(offers, slot, column, tally.levels, branches, present, left)


@kernel
def _group(
    tally: Tally, present: int, known: int, classes: int, is_ordered: bool, criteria: _Criteria,
    groups: Groups, likeness: Floats, branches: Ints,
) -> int:  # fmt: skip
    """Merge the rows of the tally's table into `groups`, and give each its branch. Gives how many."""
    order, runs = tally.spare_ints[3], tally.spare_ints[4]
    for row in range(present):
        order[row] = groups.joined[row] = row
    if known > _MOST_PAIRED and not is_ordered:
        place_on_main_axis(tally.table, known, classes, tally.spare, tally.spare[3])
        sort_rows(tally.spare[3], known, order)
    for row in range(present):
        groups.sizes[row] = 0.0
        for label in range(classes):
            groups.table[row, label] = tally.table[order[row], label]
            groups.sizes[row] += groups.table[row, label]
    if known > _MOST_PAIRED:
        merge_neighbours(groups, known, classes, 0.0, _MOST_PAIRED, 0)
    left = _renumber(groups, present, classes)
    for row in range(present):
        runs[row] = groups.joined[row]
    in_line = left - (present - known) if is_ordered else 0
    merge_pairs(groups, left, classes, in_line, criteria.log_level, criteria.min_leaf, likeness)
    left = _renumber(groups, left, classes)
    for row in range(present):
        branches[order[row]] = groups.joined[runs[row]]
    return left


@subkernel
def _renumber(groups: Groups, rows: int, classes: int) -> int:
    """Close up a merged table, and make `joined` say where each row now is. Gives how many are left."""
    table, sizes, joined = groups
    left = 0
    for row in range(rows):
        if joined[row] != row:
            joined[row] = joined[joined[row]]
            continue
        for label in range(classes):
            table[left, label] = table[row, label]
        sizes[left], joined[row] = sizes[row], left
        left += 1
    return left


@subkernel
def _fill_in_ordered(levels: Ints, branches: Ints, present: int, known: int, size: int) -> int:
    """List every level, each that the node lacks with the one below it. Gives the length of the lists."""
    levels[size], branches[size] = size, branches[present - 1]
    row = known - 1
    for level in range(size - 1, -1, -1):
        row -= row > 0 and levels[row] > level
        branches[level] = branches[row]
    for level in range(size):
        levels[level] = level
    return size + present - known


@subkernel
def _log_ways(levels: int, groups: int, is_ordered: bool, has_floating: bool, chances: Floats) -> float:
    """The logarithm of Bonferroni's multiplier: the ways in which the levels can make so many groups."""
    if is_ordered:
        ways = math.lgamma(levels) - math.lgamma(groups) - math.lgamma(levels - groups + 1)
        return ways + (
            math.log((groups - 1 + groups * (levels - groups)) / (levels - 1)) if has_floating else 0.0
        )
    # Stirling's number, by the chance that levels dealt at random fill every group, which cannot overflow.
    chances[0] = 0.0
    for filled in range(1, groups + 1):
        chances[filled] = filled == 1
    for _ in range(levels - 1):
        for filled in range(groups, 0, -1):
            chances[filled] = (
                chances[filled] * filled + chances[filled - 1] * (groups - filled + 1)
            ) / groups
    return math.log(chances[groups]) + levels * math.log(groups) - math.lgamma(groups + 1)
