"""C5.0's value groups: levels are merged two at a time, and the best partition on the way is the test."""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Mask
from c50compile.learn.counting.histograms import LevelTable
from c50compile.learn.splitters.entropy import NodeTotals, lg, split_info, weight_and_mass, x_lg_x
from c50compile.learn.trees.nodes import Routes
from c50compile.support.kernels import signed, subkernel, trailing_zeros

_TINY = 1e-4
_ALIKE = 0.001  # Class proportions this close look the same.
_ROWS_REMEMBERED = 120  # The losses of pairs take room for the square of this.


class Grouping(NamedTuple):
    """Room for `group_levels`. A group goes by the row of the table that holds its earliest level."""

    table: Floats  # [row, label]: the amounts of a `LevelTable`, which merging uses up,
    terms: Floats  # x lg x of each,
    marks: Ints  # and a bit for each that is not 0, 64 to the word.
    weights: Floats  # By row,
    weight_terms: Floats  # and x lg x of that.
    losses: Floats  # [row, later row]: what `_loss` gave, or NaN.
    floors: Floats  # By row: see `_cheapest_pair`.
    partitions: Floats  # By number of groups: the ways to make so many.
    groups: Ints  # The rows of the groups that are left.
    joined: Ints  # By row: the one that it was merged into,
    joined_at: Ints  # and how many groups there were just before.
    stop: Mask  # `Workers.stop`. Merging many levels takes long, and gives up once this is set.

    @classmethod
    def of(cls, table: LevelTable, stop: Mask) -> "Grouping":
        rows, classes = table.amounts.shape
        marks = np.empty((rows, (classes + 63) // 64), np.int64)
        weights, weight_terms, floors, partitions = np.empty((4, rows + 1))
        groups, joined, joined_at = np.empty((3, rows), np.int64)
        losses = np.empty([min(rows, _ROWS_REMEMBERED)] * 2)
        return cls(
            table.amounts, np.empty((rows, classes)), marks, weights, weight_terms, losses, floors,
            partitions, groups, joined, joined_at, stop,
        )  # fmt: skip


@subkernel
def group_levels(
    room: Grouping, present: int, node: NodeTotals, min_cases: float, min_leaf: float, split: Any
) -> int:
    """Give the number of groups in the best partition of a table's rows, and its gain and info to `split`."""
    table, _, _, weights, weight_terms, losses, floors, partitions, groups, _, joined_at, _ = room
    classes = node.classes
    count, gain, heaviest = signed(0), node.mass, 0.0
    for row in range(present):
        weights[row], mass = weight_and_mass(table[row], classes)
        gain -= mass
        heaviest = max(heaviest, weights[row])
        floors[row], joined_at[row] = 0.0, 0
        if weights[row] > _TINY:
            groups[count] = row
            count += 1
    if count < 2 or np.float32(heaviest) < min_cases or gain < _TINY * node.weight / 2:
        return 0
    levels, big_from = count, min_cases - _TINY
    _count_partitions(levels, partitions)
    for position in range(count):
        _note_terms(room, groups[position], classes)
    remembered = min(present, len(losses))
    for row in range(remembered):
        for other in range(row + 1, remembered):
            losses[np.uint64(row), np.uint64(other)] = np.nan

    best_score, best_count, looking_alike = -np.inf, signed(0), False
    while not room.stop[0]:
        terms, big, lightest = 0.0, 0, np.inf
        for position in range(count):
            weight = weights[groups[position]]
            terms += weight_terms[groups[position]]
            big += weight >= big_from
            lightest = min(lightest, weight)
        bits = (levels - count + looking_alike) * lg(float(count))
        if partitions[count] < np.inf:
            bits = lg(partitions[count])
        info = split_info(node, terms)
        score = (gain - bits) / node.weight / info
        if info > 0 and score >= best_score and lightest >= min_leaf and (big >= 2 or not looking_alike):
            best_score, best_count = score, count
            split.gain, split.info = gain / node.weight - bits / node.known, info

        looking_alike = False
        if count == levels:
            count = _merge_look_alikes(room, count, classes)
            looking_alike = count < levels
            if looking_alike:
                continue
        if count <= 2:
            break
        first, second, loss = _cheapest_pair(room, count, node, gain, big_from if big == 2 else np.inf)
        if first == NONE:
            break
        kept, gone = groups[first], groups[second]
        gain -= loss
        _merge(room, kept, gone, count, classes)
        count -= 1
        for position in range(second, count):
            groups[position] = groups[position + 1]
        floors[kept] = 0.0
        for position in range(count if count > 2 else 0):
            other = groups[position]
            if max(kept, other) < remembered:
                losses[np.uint64(min(kept, other)), np.uint64(max(kept, other))] = np.nan
            if position < first and floors[other] > 0:
                floors[other] = min(floors[other], _loss(room, other, kept, classes))
    return best_count


@subkernel
def _note_terms(room: Grouping, row: int, classes: int) -> None:
    """Note which classes a group has, and x lg x of their weights and of its own."""
    room.weight_terms[row] = x_lg_x(room.weights[row])
    for first in range(0, classes, 64):
        marks = 0
        for label in range(first, min(classes, first + 64)):
            amount = room.table[np.uint64(row), np.uint64(label)]
            room.terms[np.uint64(row), np.uint64(label)] = x_lg_x(amount)
            marks |= signed(amount > 0) << (label - first)
        room.marks[row, first >> 6] = marks


@subkernel
def _loss(room: Grouping, row: int, other: int, classes: int) -> float:
    """The mass that merging two groups would add. A class that only one of them has plays no part."""
    one, two, table, terms = np.uint64(row), np.uint64(other), room.table, room.terms
    weights, weight_terms, has_room = room.weights, room.weight_terms, other < len(room.losses)
    if has_room and not np.isnan(room.losses[one, two]):
        return float(room.losses[one, two])
    loss = x_lg_x(weights[one] + weights[two]) - weight_terms[one] - weight_terms[two]
    for word in range(np.uint64((classes + 63) >> 6)):
        shared = room.marks[one, word] & room.marks[two, word]
        while shared:
            label = np.uint64((signed(word) << 6) + trailing_zeros(shared))
            shared &= shared - 1
            loss -= x_lg_x(table[one, label] + table[two, label]) - terms[one, label] - terms[two, label]
    if has_room:
        room.losses[one, two] = loss
    return float(loss)


@subkernel
def _merge(room: Grouping, kept: int, gone: int, count: int, classes: int) -> None:
    """Merge two of `count` groups, and note that it was done."""
    for label in range(classes):
        room.table[kept, label] += room.table[gone, label]
    room.weights[kept] = weight_and_mass(room.table[kept], classes)[0]
    _note_terms(room, kept, classes)
    room.joined[gone], room.joined_at[gone] = kept, count


@subkernel
def _merge_look_alikes(room: Grouping, count: int, classes: int) -> int:
    table, weights, groups = room.table, room.weights, room.groups
    first = 0
    while first < count and not room.stop[0]:
        kept, left = groups[first], first + 1
        word, bit = _sure_class(room, kept, classes)
        for position in range(first + 1, count):
            other, label = groups[position], 0
            limit = _ALIKE * weights[kept] * weights[other]
            if room.marks[other, word] & bit != bit:
                groups[left] = other
                left += 1
                continue
            while label < classes and (
                abs(table[kept, label] * weights[other] - table[other, label] * weights[kept]) <= limit
            ):
                label += 1
            if label == classes:
                _merge(room, kept, other, count - (position - left), classes)
                word, bit = _sure_class(room, kept, classes)
            else:
                groups[left] = other
                left += 1
        first, count = first + 1, left
    return count


@subkernel
def _sure_class(room: Grouping, row: int, classes: int) -> tuple[int, int]:
    """The word and the bit that mark a class which any look-alike of this group must have, or no bit."""
    for label in range(classes):
        if room.table[row, label] > 2 * _ALIKE * room.weights[row]:
            return label >> 6, 1 << (label & 63)
    return 0, 0


@subkernel
def _cheapest_pair(
    room: Grouping, count: int, node: NodeTotals, gain: float, apart_from: float
) -> tuple[int, int, float]:
    """The positions of the groups to merge next, and the loss. Two as heavy as `apart_from` stay apart.

    Pairs are taken in order, and one displaces the leader only by a clear margin. A group's *floor*
    is no more than its least loss with any later group, so most groups need not be looked at.
    """
    weights, floors, groups = room.weights, room.floors, room.groups
    best_first, best_second, best_loss, bar = NONE, NONE, 0.0, gain - 1e-11 * node.weight
    for first in range(count - 1):
        row = groups[first]
        if floors[row] >= bar or room.stop[0]:
            continue
        floor = np.inf
        for second in range(first + 1, count):
            other = groups[second]
            loss = _loss(room, row, other, node.classes)
            floor = min(floor, loss)
            if loss < bar and min(weights[row], weights[other]) < apart_from:
                best_first, best_second, best_loss, bar = first, second, loss, loss - _TINY * node.weight
                if bar <= 0:
                    return best_first, best_second, best_loss
        floors[row] = floor
    return best_first, best_second, best_loss


@subkernel
def _count_partitions(levels: int, partitions: Floats) -> None:
    """Stirling's numbers of the second kind: the ways to make each number of groups. Some may overflow."""
    partitions[1] = 1.0
    finite = signed(0)  # Once the numbers in the middle have overflowed, those up to this one have not.
    for size in range(2, levels + 1):
        partitions[size] = 1.0
        groups = size - 1
        while groups > 1:
            ways = partitions[np.uint64(groups - 1)] + groups * partitions[np.uint64(groups)]
            if partitions[np.uint64(groups)] == np.inf:
                finite = finite or groups
                while partitions[finite] == np.inf:
                    finite -= 1
                groups = finite
            else:
                partitions[np.uint64(groups)] = ways
                groups -= 1


@subkernel
def write_route(room: Grouping, levels: Ints, present: int, count: int, route: Routes) -> int:
    """Replay the merges down to `count` groups. Gives the number of branches.

    Levels that the node lacks take one more branch.
    """
    for level in range(len(route)):
        route[level] = count
    branch = placed = 0
    for row in range(present):
        if room.joined_at[row] > count:
            route[levels[row]] = route[levels[room.joined[row]]]
        elif room.weights[row] > _TINY:
            route[levels[row]] = branch
            branch += 1
        placed += route[levels[row]] < count
    return count + (placed < len(route))
