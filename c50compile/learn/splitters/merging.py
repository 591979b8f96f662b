"""Merging the groups of rows that a test cannot tell apart: chi-square for classes, and F for numbers."""

from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Ints
from c50compile.learn.splitters.chi_square import log_tail
from c50compile.learn.splitters.f_test import log_f_tail
from c50compile.support.kernels import large_subkernel, lean_kernel, signed, subkernel


class Groups(NamedTuple):
    table: Floats  # [group, class]
    sizes: Floats  # By group: its weight, or 0 once it has joined another.
    joined: Ints  # By group: itself, or the earlier one that it has joined.
    error: Floats  # In regression, the variance within groups and its degrees of freedom. Otherwise empty.


class Tournament(NamedTuple):
    """Room for `merge_neighbours`, which finds the most alike pair as the winner of a knock-out."""

    following: Ints  # By group: its neighbours among those that are left.
    preceding: Ints
    keys: Floats  # By group: its likeness to the next.
    winners: Ints  # Slot `width + i` stands for group i, and each slot before for the better of two.

    @classmethod
    def sized(cls, rows: int) -> "Tournament":
        following, preceding = np.empty((2, rows + 1), np.int64)
        return cls(following, preceding, np.empty(2 * rows), np.empty(4 * rows, np.int64))


@large_subkernel
def _likeness(groups: Groups, classes: int, first: int, second: int, freedom: int) -> float:
    """The chance that two groups would differ this much if they were alike, by the classes that either has.

    Where the degrees of `freedom` are fixed, minus the statistic ranks pairs as well, and is given instead.
    """
    table, sizes, _, error = groups
    if len(error):
        difference = table[first, 1] / sizes[first] - table[second, 1] / sizes[second]
        return log_f_tail(difference**2 / (1 / sizes[first] + 1 / sizes[second]) / error[0], 1.0, error[1])
    total, present = 0.0, 0
    for label in range(classes):
        both = table[first, label] + table[second, label]
        if both > 0:
            total += (table[first, label] * sizes[second] - table[second, label] * sizes[first]) ** 2 / both
            present += 1
    statistic = total / (sizes[first] * sizes[second])
    return -statistic if freedom else log_tail(statistic, present - 1)


@subkernel
def _join(groups: Groups, classes: int, kept: int, gone: int) -> None:
    """Move a group into an earlier one."""
    table, sizes, joined, _ = groups
    for label in range(classes):
        table[kept, label] += table[gone, label]
    sizes[kept] += sizes[gone]
    sizes[gone], joined[gone] = 0.0, kept


@lean_kernel
def merge_neighbours(
    groups: Groups, rows: int, classes: int, log_level: float, most: int, freedom: int, room: Tournament
) -> None:
    """Join the most alike neighbours, until at most `most` groups are left and all differ significantly.

    With `freedom` 0, each pair has its own degrees of freedom.
    """
    following, preceding, keys, winners = room
    width = 1
    while width < rows:
        width *= 2
    for first in range(width):
        keys[first], winners[width + first] = -np.inf, first
    for first in range(rows):
        following[first], preceding[first] = first + 1, first - 1
    for first in range(rows - 1):
        keys[first] = _likeness(groups, classes, first, first + 1, freedom)
    for slot in range(width - 1, 0, -1):
        left, right = winners[2 * slot], winners[2 * slot + 1]
        winners[slot] = right if keys[right] > keys[left] else left
    for left_over in range(rows, 1, -1):
        first = winners[1]
        if left_over <= most and (log_tail(-keys[first], freedom) if freedom else keys[first]) <= log_level:
            break
        second = following[first]
        _join(groups, classes, first, second)
        following[first], preceding[following[second]] = following[second], first
        for changed in (max(preceding[first], 0), first, second):
            keys[changed] = -np.inf
            if changed != second and following[changed] < rows:
                keys[changed] = _likeness(groups, classes, changed, following[changed], freedom)
            slot = (width + changed) // 2
            while slot:
                left, right = winners[2 * slot], winners[2 * slot + 1]
                winners[slot] = right if keys[right] > keys[left] else left
                slot //= 2


@subkernel
def merge_pairs(
    groups: Groups, rows: int, classes: int, in_line: int, log_level: float, min_size: float, likeness: Floats
) -> None:
    """Join the most alike pair, until all pairs differ significantly and no group is too small.

    The first `in_line` rows may join only their neighbours among themselves. `likeness` is room for a
    matrix, whose diagonal will hold the best of each row to the right of it.
    """
    sizes = groups.sizes
    for row in range(rows):
        groups.joined[row] = row
        _compare(groups, rows, classes, in_line, row, row + 1, likeness)
    for _ in range(rows - 1):
        first = smallest = 0
        for row in range(rows):
            if likeness[row, row] > likeness[first, first]:
                first = row
            if 0 < sizes[row] < sizes[smallest]:
                smallest = row
        start = first + 1
        if likeness[first, first] <= log_level:
            if sizes[smallest] >= min_size:
                break
            first, start = smallest, 0
        second, best = first, -np.inf
        for row in range(start, rows):
            if row != first and sizes[row] > 0 and likeness[min(row, first), max(row, first)] > best:
                second, best = row, likeness[min(row, first), max(row, first)]
        kept, gone = min(first, second), max(first, second)
        _join(groups, classes, kept, gone)
        likeness[gone, gone] = -np.inf
        for row in range(gone):
            if likeness[row, row] == likeness[row, gone] or (
                row < kept and likeness[row, row] == likeness[row, kept]
            ):
                likeness[row, row] = np.nan  # Its best partner has changed.
            likeness[row, gone] = -np.inf
        _compare(groups, rows, classes, in_line, kept, signed(0), likeness)
        for row in range(gone):
            if likeness[row, row] != likeness[row, row]:
                best = -np.inf
                for other in range(row + 1, rows if sizes[row] > 0 else 0):
                    best = max(best, likeness[row, other])
                likeness[row, row] = best


@subkernel
def _compare(
    groups: Groups, rows: int, classes: int, in_line: int, row: int, start: int, likeness: Floats
) -> None:
    """Fill in a group's likeness to all from `start` on, and raise the diagonal to match."""
    sizes, before, after = groups.sizes, row - 1, row + 1
    while before > 0 and not sizes[before]:
        before -= 1
    while after < rows and not sizes[after]:
        after += 1
    likeness[row, row] = -np.inf
    for other in range(start, rows):
        if other == row:
            continue
        first, second, key = min(row, other), max(row, other), -np.inf
        if sizes[other] > 0 and (second >= in_line or before <= other <= after):
            key = _likeness(groups, classes, first, second, signed(0))
        likeness[first, second] = key
        if key > likeness[first, first]:
            likeness[first, first] = key
