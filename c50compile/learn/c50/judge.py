"""How C5.0 judges tests: by gain ratio, after charging each test for the choice that it had."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.c50.grouping import group_levels
from c50compile.learn.counting import Tally, count, load_node, set_gaps_aside, tabulate
from c50compile.learn.cuts import blurs, middle_rank
from c50compile.learn.entropy import NodeTotals, best_cut, lg, split_info, weight_and_mass, x_lg_x
from c50compile.learn.growth import Offers, Part
from c50compile.learn.nodes import NONE, Records
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import NUMERIC, ORDERED, Cases, Ints, Ranked
from c50compile.support.kernels import lean_kernel, signed, subkernel

# How a column is tested.
UNUSED, THRESHOLD, LEVEL_CUT, MULTIWAY, GROUPS = range(5)

LEAST_GAIN = 1e-4
_NEARLY = 0.999


class Criteria(NamedTuple):
    min_cases: float
    min_leaf: float
    min_gain: float
    # The gain that a test must reach is the sum of these shares of the mean gain of all columns,
    # and of the bits that it takes to name one.
    mean_share: float
    naming_share: float
    leaves_per_weight: float  # In boosting, this caps the branches of a test.
    discounts_wide_cuts: bool = True  # C4.5 does not.


def kinds_of_test(data: Ranked, usable: NDArray[np.bool_], grouping: bool, row_count: int) -> Ints:
    sizes, is_numeric = data.cases.sizes, data.styles == NUMERIC
    kinds = np.where(data.styles == ORDERED, LEVEL_CUT, GROUPS if grouping else MULTIWAY)
    kinds = np.where(is_numeric, THRESHOLD, np.where(sizes <= 2, MULTIWAY, kinds))
    # A branch for each of very many values would fit the rows by heart.
    is_plain = is_numeric | (sizes + 1 < 0.3 * row_count)
    if not grouping and (is_plain & usable).any():
        usable = usable & is_plain
    return np.where(usable, kinds, UNUSED)


class C50Judge:
    def __init__(self, data: Ranked, kinds: Ints, criteria: Criteria) -> None:
        self.data, self.kinds, self.criteria = data, kinds, criteria

    def offer(self, batch: Batch, part: Part, offers: Offers, tally: Tally) -> None:
        data = self.data
        _offer(
            data.cases, data.values, data.value_starts, self.kinds, self.criteria, batch, part, offers, tally
        )

    def choose(self, batch: Batch, offers: Offers) -> Ints:
        chosen = np.empty(len(batch.spans), np.int64)
        _choose(offers.tests, self.kinds, self.criteria, chosen)
        return chosen


@lean_kernel
def _offer(
    cases: Cases, values: Floats, value_starts: Ints, kinds: Ints, criteria: Criteria,
    batch: Batch, part: Part, offers: Offers, tally: Tally,
) -> None:  # fmt: skip
    for slot in range(part.first_slot, part.end_slot):
        classes = load_node(cases, batch, slot, tally)
        weight, whole_mass = weight_and_mass(tally.totals, classes)
        most_branches = np.rint(criteria.leaves_per_weight * weight) + 1
        for column in range(part.first_column, part.end_column):
            kind, size, test = kinds[column], cases.sizes[column], offers.tests[slot, column]
            test.weight = weight
            if kind == UNUSED:
                continue
            cells = count(cases, batch, slot, column, classes, tally)
            known = set_gaps_aside(tally, cells, classes, size)
            if not known or tally.ranks[0] == tally.ranks[known - 1]:
                continue
            known_weight, mass = (
                (weight, whole_mass) if known == cells else weight_and_mass(tally.known, classes)
            )
            node = NodeTotals(classes, weight, known_weight, mass)
            test.cut, test.gap = NONE, NONE
            if kind <= LEVEL_CUT:
                start = value_starts[column] if kind == THRESHOLD else NONE
                _offer_cut(tally, known, node, criteria, values, start, test)
                continue
            present = tabulate(tally, known, classes)
            route = offers.routes[slot, offers.route_starts[column] : offers.route_starts[column + 1]]
            if kind == MULTIWAY:
                branches = _offer_multiway(tally, present, node, criteria, route, test)
            else:
                branches = group_levels(
                    tally, present, node, criteria.min_cases, criteria.min_leaf, route, test
                )
            if branches > most_branches:
                test.branches = 0


@subkernel
def _offer_cut(
    tally: Tally, known: int, node: NodeTotals, criteria: Criteria, values: Floats, start: int, test: Any
) -> None:
    """`start` is where a numeric column's values begin, or NONE for an ordered column."""
    least = max(criteria.min_cases, criteria.min_leaf)
    if start != NONE:
        least = max(least, np.float64(np.float32(min(25.0, 0.1 * node.known / len(tally.totals)))))
    cuts, cell, below, mass = best_cut(tally, known, node.classes, least - 1e-5, least - 1e-9)
    if not cuts:
        return
    low, high = signed(tally.ranks[cell]), signed(tally.ranks[cell + 1])
    choices = np.float64(cuts)
    if start != NONE and criteria.discounts_wide_cuts:
        # A cut in a wide space between values is cheap: few such spaces fit the range.
        first, last = values[start + tally.ranks[0]], values[start + tally.ranks[known - 1]]
        before, after = values[start + low], values[start + high]
        spaces = np.float64((np.float32(last) - np.float32(first)) / (np.float32(after) - np.float32(before)))
        if blurs(before, after):
            spaces = (last - first) / (after - before)
        if spaces < choices:
            choices = spaces
    test.gain = (node.mass - mass - lg(choices)) / node.weight
    if test.gain > 0:
        # Not from `node.known`, which is rounded: a cut and its mirror image must score alike.
        above = -below
        for label in range(node.classes):
            above += tally.known[label]
        exact = NodeTotals(node.classes, node.weight - node.known + below + above, below + above, node.mass)
        test.info = split_info(exact, x_lg_x(below) + x_lg_x(above))
        test.branches, test.cut = 2, high - 1 if start == NONE else middle_rank(values, start, low, high)


@subkernel
def _offer_multiway(
    tally: Tally, present: int, node: NodeTotals, criteria: Criteria, route: Any, test: Any
) -> int:
    """Gives the number of branches that count against boosting's cap."""
    big = occupied = 0
    mass = terms = 0.0
    for position in range(present):
        weight, branch_mass = weight_and_mass(tally.table[position], node.classes)
        if weight < criteria.min_leaf:
            return 0
        big += weight >= criteria.min_cases
        occupied += weight > 0.5
        mass += branch_mass
        terms += x_lg_x(weight)
    if big >= 2:
        test.gain, test.info = (node.mass - mass) / node.weight, split_info(node, terms)
        test.branches = len(route)
        for level in range(len(route)):
            route[level] = level
    return occupied


@lean_kernel
def _choose(tests: Records, kinds: Ints, criteria: Criteria, chosen: Ints) -> None:
    for slot in range(len(chosen)):
        candidates, total = 0, 0.0
        for column in range(len(kinds)):
            test = tests[slot, column]
            test.gain, test.info = np.float32(test.gain), np.float32(test.info)
            if test.branches and test.gain >= LEAST_GAIN:
                candidates += 1
                total += test.gain
        chosen[slot] = NONE
        if not candidates:
            continue
        naming = lg(np.float64(candidates)) / tests[slot, 0].weight
        bar = criteria.mean_share * total / candidates + criteria.naming_share * naming
        bar = max(_NEARLY * bar, LEAST_GAIN, criteria.min_gain)
        best_ratio, best_gain, best_width = 0.0, 0.0, 0
        for column in range(len(kinds)):
            test = tests[slot, column]
            if not test.branches or test.gain < bar or test.info <= 0:
                continue
            ratio = np.float64(np.float32(test.gain / test.info))
            # C5.0 keeps a branch for "not applicable" in all tests but groups, and counts it here.
            width = test.branches + (kinds[column] != GROUPS)
            is_simpler = width < best_width or (width == best_width and test.gain > best_gain)
            if ratio > best_ratio or (ratio > _NEARLY * best_ratio and is_simpler):
                chosen[slot], best_ratio, best_gain, best_width = column, ratio, test.gain, width
