"""CHAID's splitter: merge each column's levels until all differ, then take the most significant."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Ints, Records
from c50compile.learn.counting.histograms import Histograms, LevelTable, NodeClasses, extent_of, tabulate
from c50compile.learn.counting.ranking import ORDERED, Ranked
from c50compile.learn.splitters.candidates import CandidateSplits, propose_route
from c50compile.learn.splitters.chi_square import log_tail, table_statistic
from c50compile.learn.splitters.entropy import information_gain
from c50compile.learn.splitters.f_test import log_f_tail, squares_between
from c50compile.learn.splitters.levels import place_on_main_axis, sort_rows
from c50compile.learn.splitters.merging import Groups, Tournament, merge_neighbours, merge_pairs
from c50compile.learn.splitters.tie_breaking import best_columns
from c50compile.support.kernels import lean_kernel, signed, subkernel

# Comparing all pairs is quadratic. More levels are lined up, and neighbours merged down to this many.
_MOST_PAIRED = 256


class Merging(NamedTuple):
    log_level: float
    min_leaf: float
    bonferroni: bool
    least_variance: float = 0.0  # In regression, any less is rounding.


@dataclass(frozen=True, eq=False)
class ChaidSplitter:
    data: Ranked
    merging: Merging
    min_gain: float

    def propose(self, nodes: NodeClasses, histograms: Histograms, candidates: CandidateSplits) -> None:
        data, table = self.data, LevelTable.sized(self.data)
        rows, paired = len(table.levels) + 1, min(len(table.levels), _MOST_PAIRED + 1)
        groups = Groups(
            np.empty_like(table.amounts),
            np.empty(rows),
            np.empty(rows, np.int64),
            np.empty(0 if data.class_count else 2),
        )
        order, runs, branches = np.empty((3, rows), np.int64)
        room = _Room(
            np.empty((paired, paired)), np.empty((3, table.amounts.shape[1])), np.empty(rows),
            order, runs, branches, Tournament.sized(rows),
        )  # fmt: skip
        _propose(
            nodes, histograms, data.samples.sizes, data.styles, self.merging, candidates, table, groups, room
        )

    def choose(self, splits: Records) -> Ints:
        passes = (splits["info"] >= -self.merging.log_level) & (splits["gain"] >= self.min_gain)
        return best_columns(splits["info"], (splits["branches"] > 0) & passes)


class _Room(NamedTuple):
    likeness: Floats  # As for `merge_pairs`.
    sums: Floats  # As for `place_on_main_axis`.
    keys: Floats  # These four are by row of the table.
    order: Ints
    runs: Ints
    branches: Ints
    tournament: Tournament


@lean_kernel
def _propose(
    nodes: NodeClasses, histograms: Histograms, sizes: Ints, styles: Ints, merging: Merging,
    candidates: CandidateSplits, table: LevelTable, groups: Groups, room: _Room,
) -> None:  # fmt: skip
    for slot in range(len(nodes.counts)):
        classes, totals = nodes.counts[slot], nodes.totals[slot]
        for column in range(histograms.first_column, histograms.end_column):
            histogram = histograms.cells[extent_of(histograms, slot, column)]
            present = tabulate(histogram, len(histogram), classes, table)
            if present < 2:
                continue
            is_ordered, size = styles[column] == ORDERED, sizes[column]
            known = present - (table.levels[present - 1] == size)
            is_regression = len(groups.error) > 0
            if is_regression and not _pool_error(table.amounts, present, totals, merging, groups.error):
                continue
            left = _group(table.amounts, present, known, classes, is_ordered, merging, groups, room)
            if left < 2:
                continue
            split = candidates.splits[slot, column]
            if is_regression:
                between, freedom = squares_between(groups.table, left), max(totals[0] - left, 1.0)
                variance = _variance(totals[2] - between, freedom, totals[2])
                split.gain = between / totals[0]
                split.info = -log_f_tail(between / (left - 1) / variance, left - 1.0, freedom)
            else:
                split.gain = information_gain(groups.table, left, totals, classes)[0]
                statistic = table_statistic(groups.table, groups.sizes, left, totals, classes)
                split.info = -log_tail(statistic, (left - 1) * (classes - 1))
            if merging.bonferroni:
                split.info -= _log_ways(present, left, is_ordered, known < present, room.keys)
            if is_ordered:
                present = _fill_in_ordered(table.levels, room.branches, present, known, size)
            # Nominal levels that the node lacks share one empty leaf.
            split.branches = left + (known < size and not is_ordered)
            propose_route(candidates, slot, column, table.levels, room.branches, present, left)


@subkernel
def _pool_error(table: Floats, present: int, totals: Floats, merging: Merging, error: Floats) -> bool:
    """Fill in the variance within the levels, which all pairs are tested against. False if no test can be."""
    weight, squares = totals[0], totals[2]
    if squares <= merging.least_variance * weight or weight < 2:
        return False
    # With about a row to each level there is no variance within them, and the node's own stands in.
    is_known = weight - present >= 1
    error[1] = weight - present if is_known else weight - 1
    error[0] = _variance(squares - is_known * squares_between(table, present), error[1], squares)
    return True


@subkernel
def _variance(within: float, freedom: float, squares: float) -> float:
    """Never 0, so that groups of constant values that differ have a finite F."""
    return max(within, 1e-12 * squares) / freedom


@subkernel
def _group(
    table: Floats, present: int, known: int, classes: int, is_ordered: bool, merging: Merging,
    groups: Groups, room: _Room,
) -> int:  # fmt: skip
    """Merge the rows of a table into `groups`, and give each its branch. Gives how many."""
    likeness, sums, keys, order, runs, branches, tournament = room
    for row in range(present):
        order[row] = groups.joined[row] = row
    if known > _MOST_PAIRED and not is_ordered:
        if len(groups.error):
            for row in range(known):
                keys[row] = table[row, 1] / table[row, 0]
        else:
            place_on_main_axis(table, known, classes, sums, keys)
        sort_rows(keys, known, order)
    for row in range(present):
        groups.sizes[row] = 0.0
        for label in range(classes):
            groups.table[row, label] = table[order[row], label]
            groups.sizes[row] += groups.table[row, label]
        if len(groups.error):
            groups.sizes[row] = groups.table[row, 0]
    if known > _MOST_PAIRED:
        merge_neighbours(groups, known, classes, 0.0, signed(_MOST_PAIRED), signed(0), tournament)
    left = _renumber(groups, present, classes)
    for row in range(present):
        runs[row] = groups.joined[row]
    in_line = left - (present - known) if is_ordered else 0
    merge_pairs(groups, left, classes, in_line, merging.log_level, merging.min_leaf, likeness)
    left = _renumber(groups, left, classes)
    for row in range(present):
        branches[order[row]] = groups.joined[runs[row]]
    return left


@subkernel
def _renumber(groups: Groups, rows: int, classes: int) -> int:
    """Close up a merged table, and make `joined` say where each row now is. Gives how many are left."""
    table, sizes, joined, _ = groups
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
