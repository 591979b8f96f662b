"""C5.0's splitter: the best gain ratio, after charging each split for the choice that it had."""

from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Mask, Records
from c50compile.learn.counting.histograms import (
    Histograms,
    LevelTable,
    NodeClasses,
    extent_of,
    known_cells,
    tabulate,
)
from c50compile.learn.counting.ranking import NUMERIC, ORDERED, Ranked
from c50compile.learn.splitters.candidates import CandidateSplits
from c50compile.learn.splitters.entropy import NodeTotals, best_cut, lg, split_info, weight_and_mass, x_lg_x
from c50compile.learn.splitters.grouping import Grouping, group_levels, write_route
from c50compile.learn.splitters.tie_breaking import NEARLY, displaces
from c50compile.learn.trees.cuts import blurs, middle_rank
from c50compile.learn.workers import PerThread
from c50compile.support.kernels import lean_kernel, signed, subkernel

# How a column is tested.
UNUSED, THRESHOLD, LEVEL_CUT, MULTIWAY, GROUPS = range(5)

_LEAST_GAIN = 1e-4


class Criteria(NamedTuple):
    min_cases: float
    min_leaf: float
    min_gain: float
    # The gain that a split must reach is the sum of these shares of the mean gain of all columns,
    # and of the bits that it takes to name one.
    mean_share: float
    naming_share: float
    leaves_per_weight: float  # In boosting, this caps the branches of a test.
    discounts_wide_cuts: bool = True  # C4.5 does not.


def kinds_of_test(data: Ranked, usable: Mask, grouping: bool, row_count: float) -> Ints:
    sizes, is_numeric = data.samples.sizes, data.styles == NUMERIC
    kinds = np.where(data.styles == ORDERED, LEVEL_CUT, GROUPS if grouping else MULTIWAY)
    kinds = np.where(is_numeric, THRESHOLD, np.where(sizes <= 2, MULTIWAY, kinds))
    # A branch for each of very many values would fit the rows by heart.
    is_plain = is_numeric | (sizes + 1 < 0.3 * row_count)
    if not grouping and (is_plain & usable).any():
        usable = usable & is_plain
    return np.where(usable, kinds, UNUSED)


class C50Splitter:
    """Each kind of test has its own kernel, so a table waits only for those that it needs to be compiled."""

    def __init__(self, data: Ranked, kinds: Ints, criteria: Criteria, stop: Mask) -> None:
        self.data, self.kinds, self.criteria = data, kinds, criteria
        self._kinds_used = set(kinds.tolist())
        self._sums = PerThread(lambda: np.empty((4, data.class_count)))  # As for `best_cut`.
        self._tables = PerThread(lambda: (table := LevelTable.sized(data), Grouping.of(table, stop)))

    def propose(self, nodes: NodeClasses, histograms: Histograms, candidates: CandidateSplits) -> None:
        data, used, sums, (table, grouping) = self.data, self._kinds_used, self._sums.own, self._tables.own
        shared = nodes, histograms, data.samples.sizes, self.kinds, self.criteria, candidates, sums
        if THRESHOLD in used or LEVEL_CUT in used:
            _propose_cuts(*shared, data.values, data.value_starts)
        if MULTIWAY in used:
            _propose_multiway(*shared, table)
        if GROUPS in used:
            _propose_groups(*shared, table, grouping)

    def choose(self, splits: Records) -> Ints:
        chosen = np.empty(len(splits), np.int64)
        _choose(splits, self.kinds, self.criteria, chosen)
        return chosen


@subkernel
def _known_part(
    histogram: Records, size: int, totals: Floats, whole: NodeTotals, amounts: Floats
) -> tuple[int, NodeTotals]:
    """Leave in `amounts` the weights of the rows that have a value. Gives how many cells those have, or 0 if
    they have but one value, and the node as this column sees it."""
    known = known_cells(histogram, size, whole.classes, amounts)
    if not known or histogram[0].rank == histogram[np.uint64(known - 1)].rank:
        return 0, whole
    for label in range(whole.classes):
        amounts[label] = totals[label] - amounts[label]
    if known == len(histogram):
        return known, whole
    weight, mass = weight_and_mass(amounts, whole.classes)
    return known, NodeTotals(whole.classes, whole.weight, weight, mass)


@subkernel
def _whole(totals: Floats, classes: int) -> NodeTotals:
    weight, mass = weight_and_mass(totals, classes)
    return NodeTotals(classes, weight, weight, mass)


@lean_kernel
def _propose_cuts(
    nodes: NodeClasses, histograms: Histograms, sizes: Ints, kinds: Ints, criteria: Criteria,
    candidates: CandidateSplits, sums: Floats, values: Floats, value_starts: Ints,
) -> None:  # fmt: skip
    amounts, class_count = sums[0], sums.shape[1]
    for slot in range(len(nodes.counts)):
        totals = nodes.totals[slot]
        whole = _whole(totals, nodes.counts[slot])
        for column in range(histograms.first_column, histograms.end_column):
            is_numeric = kinds[column] == THRESHOLD
            if not is_numeric and kinds[column] != LEVEL_CUT:
                continue
            histogram = histograms.cells[extent_of(histograms, slot, column)]
            known, node = _known_part(histogram, sizes[column], totals, whole, amounts)
            if not known:
                continue
            least = max(criteria.min_cases, criteria.min_leaf)
            if is_numeric:
                least = max(least, np.float64(np.float32(min(25.0, 0.1 * node.known / class_count))))
            cuts, cell, below, mass = best_cut(histogram, known, node.classes, least, sums)
            if not cuts:
                continue
            low, high, start = (
                signed(histogram[cell].rank),
                signed(histogram[cell + 1].rank),
                value_starts[column],
            )
            choices = float(cuts)
            if is_numeric and criteria.discounts_wide_cuts:
                first, last = values[start + histogram[0].rank], values[start + histogram[known - 1].rank]
                spaces = _spaces_in_range(first, last, values[start + low], values[start + high])
                choices = spaces if spaces < choices else choices
            split = candidates.splits[slot, column]
            split.gain = (node.mass - mass - lg(choices)) / node.weight
            if split.gain > 0:
                # Not from `node.known`, which is rounded: a cut and its mirror image must score alike.
                above = -below
                for label in range(node.classes):
                    above += amounts[label]
                weight = node.weight - node.known + below + above
                exact = NodeTotals(node.classes, weight, below + above, node.mass)
                split.info = split_info(exact, x_lg_x(below) + x_lg_x(above))
                split.weight, split.branches, split.missing = node.weight, 2, NONE
                split.cut = middle_rank(values, start, low, high) if is_numeric else high - 1


@subkernel
def _spaces_in_range(first: float, last: float, before: float, after: float) -> float:
    """A cut in a wide space between values is cheap to name, since few such spaces fit the range."""
    if blurs(before, after):
        return (last - first) / (after - before)
    return np.float64((np.float32(last) - np.float32(first)) / (np.float32(after) - np.float32(before)))


@lean_kernel
def _propose_multiway(
    nodes: NodeClasses, histograms: Histograms, sizes: Ints, kinds: Ints, criteria: Criteria,
    candidates: CandidateSplits, sums: Floats, table: LevelTable,
) -> None:  # fmt: skip
    amounts = sums[0]
    for slot in range(len(nodes.counts)):
        totals = nodes.totals[slot]
        whole = _whole(totals, nodes.counts[slot])
        for column in range(histograms.first_column, histograms.end_column):
            if kinds[column] != MULTIWAY:
                continue
            histogram = histograms.cells[extent_of(histograms, slot, column)]
            known, node = _known_part(histogram, sizes[column], totals, whole, amounts)
            if not known:
                continue
            big = occupied = signed(0)
            mass, terms, lightest = 0.0, 0.0, np.inf
            for row in range(tabulate(histogram, known, node.classes, table)):
                weight, branch_mass = weight_and_mass(table.amounts[row], node.classes)
                big += weight >= criteria.min_cases
                occupied += weight > 0.5
                mass, terms, lightest = mass + branch_mass, terms + x_lg_x(weight), min(lightest, weight)
            if big >= 2 and lightest >= criteria.min_leaf and _is_within_cap(occupied, node.weight, criteria):
                split = candidates.splits[slot, column]
                split.gain, split.info = (node.mass - mass) / node.weight, split_info(node, terms)
                split.weight, split.branches, split.cut, split.missing = (
                    node.weight,
                    sizes[column],
                    NONE,
                    NONE,
                )
                for level in range(sizes[column]):
                    candidates.routes[slot, candidates.route_starts[column] + level] = level


@lean_kernel
def _propose_groups(
    nodes: NodeClasses, histograms: Histograms, sizes: Ints, kinds: Ints, criteria: Criteria,
    candidates: CandidateSplits, sums: Floats, table: LevelTable, grouping: Grouping,
) -> None:  # fmt: skip
    (splits, routes, starts), amounts = candidates, sums[0]
    for slot in range(len(nodes.counts)):
        totals = nodes.totals[slot]
        whole = _whole(totals, nodes.counts[slot])
        for column in range(histograms.first_column, histograms.end_column):
            if kinds[column] != GROUPS:
                continue
            histogram = histograms.cells[extent_of(histograms, slot, column)]
            known, node = _known_part(histogram, sizes[column], totals, whole, amounts)
            if not known:
                continue
            present, split = tabulate(histogram, known, node.classes, table), splits[slot, column]
            count = group_levels(grouping, present, node, criteria.min_cases, criteria.min_leaf, split)
            if count >= 2:
                route = routes[slot, starts[column] : starts[column + 1]]
                branches = write_route(grouping, table.levels, present, count, route)
                split.branches = branches * _is_within_cap(branches, node.weight, criteria)
                split.weight, split.cut, split.missing = node.weight, NONE, NONE


@subkernel
def _is_within_cap(branches: int, weight: float, criteria: Criteria) -> bool:
    return not branches > np.rint(criteria.leaves_per_weight * weight) + 1


@lean_kernel
def _choose(splits: Records, kinds: Ints, criteria: Criteria, chosen: Ints) -> None:
    for slot in range(len(chosen)):
        candidates, total, weight = 0, 0.0, 0.0
        for column in range(len(kinds)):
            split = splits[slot, column]
            split.gain, split.info = np.float32(split.gain), np.float32(split.info)
            if split.branches and split.gain >= _LEAST_GAIN:
                candidates, total, weight = candidates + 1, total + split.gain, split.weight
        chosen[slot] = NONE
        if not candidates:
            continue
        naming = lg(np.float64(candidates)) / weight
        bar = criteria.mean_share * total / candidates + criteria.naming_share * naming
        bar = max(NEARLY * bar, _LEAST_GAIN, criteria.min_gain)
        leader = 0.0, 0.0, signed(0)
        for column in range(len(kinds)):
            split = splits[slot, column]
            if not split.branches or split.gain < bar or split.info <= 0:
                continue
            ratio = np.float64(np.float32(split.gain / split.info))
            # C5.0 keeps a branch for "not applicable" in all tests but groups, and counts it here.
            width = signed(split.branches) + (kinds[column] != GROUPS)
            if displaces(ratio, split.gain, width, leader):
                chosen[slot], leader = column, (ratio, split.gain, width)
