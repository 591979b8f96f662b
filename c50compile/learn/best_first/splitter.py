"""The best binary test of a node, by one of three criteria.

Bins are put in an order, and each cut of that order is tried. Numbers have their own order, with missing
values last or first. Categories are ordered by the share of a class, or by their mean amount.
"""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Mask
from c50compile.learn.best_first.problem import Problem
from c50compile.learn.best_first.tree import LN_2, BinaryTree
from c50compile.learn.splitters.entropy import lg, x_lg_x
from c50compile.learn.splitters.levels import sort_rows
from c50compile.support.kernels import large_subkernel, prefetch, signed, subkernel

# ENTROPY has a slot of the histogram for each class. The others have two: weights, and the rows' amounts.
# SQUARES parts the amounts' means, and ROUTING sends the least sum of them to the left.
ENTROPY, SQUARES, ROUTING = range(3)

# What ROUTING must save to move to another column; more for each level; and more for a level of one row.
_COLUMN_CHANGE, _LEVEL_CHANGE, _THIN_CHANGE = 0.5, 0.35, 0.8
_LEAST_CHANGE = 0.05
# ROUTING counts errors, which come dearer than nats. So it heeds only part of a column's penalty or a reward.
_PENALTY_SHARE, _REWARD_SHARE = 0.5, 0.3
_PRIOR_ROWS = 2.0  # They pull a rare level to the middle of the order.
_MOST_ORDERS = 8
_ROWS_AHEAD = 8
_WHOLE = np.arange(4096.0)
_WHOLE_LN = np.log(np.maximum(_WHOLE, 1))
_WHOLE_X_LG_X = _WHOLE * np.log2(np.maximum(_WHOLE, 1))


class Histogram(NamedTuple):
    """Room for the splitter. It leaves `cells` and `is_used` clear."""

    cells: Floats  # By bin of all columns, and then by slot.
    is_used: Mask  # By bin of all columns.
    slots: Ints  # By class: its place among those that the node has.
    sums: Floats  # [0, slot] for the node, and [1, slot] for the left side.
    order: Ints  # The bins of one column that have rows.
    keys: Floats  # These two are for sorting those.
    places: Ints

    @classmethod
    def of(cls, problem: Problem) -> "Histogram":
        bins, slots = problem.columns["size"] + 1, max(len(problem.costs), 2)
        total, most = int(bins.sum()), int(bins.max())
        return cls(
            cells=np.zeros(total * slots),
            is_used=np.zeros(total, np.bool_),
            slots=np.zeros(slots, np.int64),
            sums=np.zeros((2, slots)),
            order=np.zeros(most, np.int64),
            keys=np.zeros(most),
            places=np.zeros(most, np.int64),
        )


@large_subkernel
def choose_test(
    problem: Problem, tree: BinaryTree, histogram: Histogram, index: int, criterion: int, bar: float
) -> float:
    """Give the node the best test that scores above `bar`, if there is one. Returns its score, or `bar`."""
    node, order, totals = tree.nodes[index], histogram.order, histogram.sums[0]
    slots = _fill(problem, tree, histogram, index, criterion)
    held, is_mirrored = node.column, False
    rise = tree.nodes[node.right].value - tree.nodes[node.left].value if criterion == ROUTING else 0.0
    for position in range(len(problem.columns)):
        column, used = problem.columns[position], 0
        is_used, cells = histogram.is_used[column.first :], histogram.cells[column.first * slots :]
        for bin in range(column.size + 1):
            order[np.uint64(used)] = bin
            used += is_used[bin]
        orders = 0 if used < 2 or column.is_barred else 1
        if column.is_nominal and used > 2 and slots > 2:
            orders *= slots
        elif not column.is_nominal and used > 2 and is_used[column.size]:
            orders *= 2
        tried, thin = 0, 0.0
        for attempt in range(orders):
            if column.is_nominal and used > 2:
                if tried == _MOST_ORDERS or (slots > 4 and totals[attempt] * slots < 0.99 * node.weight):
                    continue
                tried += 1
                thin = _order_levels(histogram, cells, used, slots, attempt, criterion)
            elif attempt:
                for at in range(used - 1, 0, -1):
                    order[at] = order[at - 1]
                order[0] = column.size
            # Missing values alone are parted from the rest once, with them on the right.
            first = 0 if column.is_nominal else attempt
            gain, reward, last, left, cuts, mirrors = _best_cut(
                problem, histogram, cells, node, column, first, used, slots, criterion, rise
            )
            if not cuts:
                continue
            if criterion == ROUTING:
                change = _COLUMN_CHANGE + _LEVEL_CHANGE * used * column.is_nominal + _THIN_CHANGE * thin
                change += _PENALTY_SHARE * (column.penalty - problem.columns[held].penalty) - reward
                score = gain - (position != held) * max(change, _LEAST_CHANGE) * node.unit
            else:
                penalty = (
                    problem.level_penalty * (used - 2 + thin)
                    if column.is_nominal
                    else LN_2 / 2 * lg(float(cuts))
                )
                score = gain / node.unit + reward - penalty - column.penalty
                if score > 0 and problem.balance:
                    share = left / node.weight
                    score /= max(-x_lg_x(share) - x_lg_x(1 - share), 1e-9) ** problem.balance
            if score > bar:
                bar, node.column, is_mirrored = score, position, mirrors
                _write_sides(tree.sides[index], column, order, used, last, 2 * left < node.weight)
        for at in range(used):
            is_used[np.uint64(order[at])] = False
            for slot in range(slots):
                cells[np.uint64(order[at] * slots + slot)] = 0.0
    if is_mirrored:
        node.left, node.right = node.right, node.left
    return bar


@subkernel
def _fill(problem: Problem, tree: BinaryTree, histogram: Histogram, index: int, criterion: int) -> int:
    """Sum the node's rows by bin. Gives the number of slots."""
    node, totals, bins, columns = tree.nodes[index], histogram.sums[0], problem.bins, problem.columns
    cells, is_used, slots = histogram.cells, histogram.is_used, 2
    totals[0], totals[1] = node.weight, 0.0
    if criterion == ENTROPY:
        slots = 0
        for label in range(len(problem.costs)):
            if tree.counts[index, label] > 0:
                histogram.slots[label], totals[slots] = slots, tree.counts[index, label]
                slots += 1
    for at in range(node.start, node.end):
        ahead = tree.rows[np.uint64(min(at + _ROWS_AHEAD, node.end - 1))]
        prefetch(bins, signed(ahead.position) * len(columns))
        row = tree.rows[np.uint64(at)]
        codes, weight = bins[row.position], np.float64(row.weight)
        if criterion == ENTROPY:
            slot = histogram.slots[row.label]
            for position in range(len(columns)):
                bin = signed(columns[position].first) + signed(codes[position])
                cells[np.uint64(bin * slots + slot)] += weight
                is_used[np.uint64(bin)] = True
        else:
            amount = row.amount if criterion == ROUTING else weight * (row.answer - node.value)
            totals[1] += amount
            for position in range(len(columns)):
                bin = signed(columns[position].first) + signed(codes[position])
                cells[np.uint64(2 * bin)] += weight
                cells[np.uint64(2 * bin + 1)] += amount
                is_used[np.uint64(bin)] = True
    return slots


@subkernel
def _order_levels(
    histogram: Histogram, cells: Floats, used: int, slots: int, slot: int, criterion: int
) -> float:
    """Sort a category's bins. Gives about how many levels of one row they are worth."""
    order, keys, places, totals = histogram.order, histogram.keys, histogram.places, histogram.sums[0]
    whole, thin = 0.0, 0.0
    for other in range(slots):
        whole += totals[other]
    for at in range(used):
        start = order[at] * slots
        weight, excess = cells[start], cells[start + 1]
        if criterion == ENTROPY:
            for other in range(1, slots):
                weight += cells[start + other]
            excess = cells[start + slot] - weight * totals[slot] / whole
        keys[at] = excess / (weight + _PRIOR_ROWS)
        thin += 1 / max(weight, 1.0)
    sort_rows(keys, used, places)
    for at in range(used):
        places[at] = order[places[at]]
    for at in range(used):
        order[at] = places[at]
    return thin * (used - 2) / used


@subkernel
def _x_lg_x(x: float, is_small_and_whole: bool) -> float:
    return _WHOLE_X_LG_X[np.uint64(signed(x))] if is_small_and_whole else x_lg_x(x)


@subkernel
def _best_cut(
    problem: Problem, histogram: Histogram, cells: Floats, node: Any, column: Any, first: int, used: int,
    slots: int, criterion: int, rise: float,
) -> tuple[float, float, int, float, int, bool]:  # fmt: skip
    """The gain and the reward for its margin; the last place on the left and the weight there; how many cuts
    were allowed; and whether ROUTING would have the two subtrees change places. `rise` is from the value of
    the left one to that of the right."""
    totals, below, order, weight = histogram.sums[0], histogram.sums[1], histogram.order, node.weight
    nat = 1 / LN_2 if criterion == ENTROPY else node.unit
    rate = 0.0 if column.is_nominal else problem.margin_reward
    rate, best_reward = rate * (_REWARD_SHARE if criterion == ROUTING else 1.0), 0.0
    is_whole = problem.has_whole_weights and weight < len(_WHOLE_X_LG_X)
    best, best_at, best_left, cuts, mirrors, left = -np.inf, NONE, 0.0, 0, False, 0.0
    for slot in range(slots):
        below[slot] = 0.0
    for at in range(used - 1):
        start = order[at] * slots
        for slot in range(slots):
            below[slot] += cells[np.uint64(start + slot)]
            left += cells[np.uint64(start + slot)] if criterion == ENTROPY or slot == 0 else 0.0
        right, low, high = weight - left, below[1], totals[1] - below[1]
        if at < first or min(left, right) < problem.min_leaf:
            continue
        # Missing values have no place in a monotone column's order.
        direction, swaps = column.direction * (order[at + 1] < column.size), False
        if criterion == ROUTING:
            swaps = direction * rise < 0 if direction * rise else high < low
            gain = -high if swaps else -low
        elif direction * (high * left - low * right) < 0:
            continue
        elif criterion == SQUARES:
            gain = low * low / left + high * high / right
        else:
            gain = -_x_lg_x(left, is_whole) - _x_lg_x(right, is_whole)
            for slot in range(slots):
                gain += _x_lg_x(below[slot], is_whole) + _x_lg_x(totals[slot] - below[slot], is_whole)
        cuts += 1
        is_between_values = order[at] < order[at + 1] < column.size
        reward = rate * _WHOLE_LN[np.uint64(order[at + 1] - order[at] if is_between_values else 1)]
        if gain + reward * nat > best + best_reward * nat:
            best, best_reward, best_at, best_left, mirrors = gain, reward, at, left, swaps
    if criterion == SQUARES:
        best -= totals[1] * totals[1] / weight
    elif criterion == ENTROPY:
        best += _x_lg_x(weight, is_whole)
        for slot in range(slots):
            best -= _x_lg_x(totals[slot], is_whole)
        best *= LN_2
    return best, best_reward, best_at, best_left, cuts, mirrors


@subkernel
def _write_sides(sides: Any, column: Any, order: Ints, used: int, last: int, is_right_heavier: bool) -> None:
    """Bins without rows take the heavier side, or between two numbers the nearer."""
    cut = column.size - 1 if order[last + 1] == column.size else (order[last] + order[last + 1] - 1) // 2
    for bin in range(column.size):
        sides[bin] = is_right_heavier if column.is_nominal else bin > cut
    sides[column.size] = is_right_heavier
    for at in range(used):
        sides[order[at]] = at > last
