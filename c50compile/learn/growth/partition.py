"""Passing a node's rows down to its branches."""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Codes, Ints, Records
from c50compile.learn.counting.batches import SPAN, WEIGHTED_ROW, add_number, add_up, gather, room_for_sums
from c50compile.learn.counting.ranking import SHORT_RANKS, Samples
from c50compile.learn.trees.nodes import Routes, branch_of
from c50compile.support.kernels import large_subkernel, signed, subkernel

_MANY_ROWS = 1000
_LIGHT = 0.1


class Partitioner(NamedTuple):
    """Room for `divide`, which leaves its results in the first two fields.

    A row's *side* is its branch. Two more sides follow: the rows with a missing value, and those dropped.
    """

    children: Records  # By branch, of SPAN.
    counts: Floats  # [side, class], as in `ArrayTree.counts`.
    units: Floats  # By class: what its weight counts for when missing values are shared out.
    rows: Records  # Of WEIGHTED_ROW: a copy of the node's.
    sides: Codes  # By row.
    cursors: Ints  # By side.
    sums: Floats

    @classmethod
    def sized(cls, branches: int, units: Floats, row_count: int) -> "Partitioner":
        sides = branches + 2
        return cls(
            children=np.empty(sides, SPAN),
            counts=np.empty((sides, len(units))),
            units=units,
            rows=np.empty(row_count, WEIGHTED_ROW),
            sides=np.empty(row_count, np.uint32),
            cursors=np.empty(sides, np.int64),
            sums=room_for_sums(sides * len(units)),
        )


@large_subkernel
def divide(
    samples: Samples, node: Any, routes: Routes, span: Any, source: Records, out: Records, at: int,
    thin_from: int, work: Partitioner,
) -> None:  # fmt: skip
    """Write a node's rows to `out` from `at` on: branch by branch, and then those with a missing value.

    That may be where they came from. At a test with `thin_from` branches or more, if most of many rows
    have a missing value, the light ones among those are dropped, as C5.0 does to save time.
    """
    children, counts, units, rows, sides, cursors, sums = work
    size, branches = span.size, signed(node.branches)
    gather(span, source, rows, signed(0))
    _find_sides(samples, node, routes, rows, size, sides)
    _count_sides(sides, size, branches, cursors)
    is_thinned = branches >= thin_from and size > _MANY_ROWS and cursors[branches] > size // 2
    for i in range(size if is_thinned else 0):
        if sides[i] == branches and rows[i].weight < _LIGHT:
            sides[i] = branches + 1
            cursors[branches] -= 1
    missing = cursors[branches]
    for side in range(branches + 2):
        cursors[side], at = at, at + cursors[side]
    for branch in range(branches):
        child = children[branch]
        child.node, child.depth = node.child + branch, span.depth + 1
        child.start, child.end, child.shared_start = cursors[branch], cursors[branch + 1], cursors[branches]
        child.size, child.share = child.end - child.start + missing, 0.0
    _deal(rows, sides, size, branches == 2 and not is_thinned, cursors, out)
    _sum_sides(samples.labels, samples.numbers, rows, sides, size, branches + 2, sums, counts)
    if missing:
        _share_missing(branches, units, children, counts)


@subkernel
def _find_sides(samples: Samples, node: Any, routes: Routes, rows: Records, count: int, sides: Codes) -> None:
    ranks, by_row, sizes, _, _ = samples
    column, size, branches = np.uint32(node.column), sizes[node.column], node.branches
    # Reads from all over memory have loops of their own, in which the processor can overlap them.
    if size < SHORT_RANKS:
        for i in range(count):
            sides[i] = by_row[rows[i].row, column]
    else:
        for i in range(count):
            sides[i] = ranks[column, rows[i].row]
    if node.route == NONE:
        cut, missing = node.cut, branches if node.missing == NONE else node.missing
        for i in range(count):
            sides[i] = missing if sides[i] == size else sides[i] > cut
    else:
        for i in range(count):
            branch = branch_of(node, routes, signed(sides[i]), size)
            sides[i] = branches if branch == NONE else branch


@subkernel
def _count_sides(sides: Codes, count: int, branches: int, sizes: Ints) -> None:
    for side in range(branches + 2):
        sizes[side] = 0
    # Counts in memory wait for one another. Those of two branches fit in registers.
    if branches == 2:
        second = missing = 0
        for i in range(count):
            second, missing = second + (sides[i] == 1), missing + (sides[i] == 2)
        sizes[0], sizes[1], sizes[2] = count - second - missing, second, missing
    else:
        for i in range(count):
            sizes[sides[i]] += 1


@subkernel
def _deal(
    rows: Records, sides: Codes, count: int, has_three_sides: bool, cursors: Ints, out: Records
) -> None:
    """Write each row at its side's cursor. Three cursors are kept in registers, and chosen by arithmetic."""
    if has_three_sides:
        first, second, third = cursors[0], cursors[1], cursors[2]
        for i in range(count):
            is_second, is_third = signed(sides[i]) & 1, signed(sides[i]) >> 1
            out[np.uint64(first + is_second * (second - first) + is_third * (third - first))] = rows[i]
            first, second, third = first + 1 - is_second - is_third, second + is_second, third + is_third
    else:
        for i in range(count):
            place = cursors[sides[i]]
            cursors[sides[i]] = place + 1
            out[np.uint64(place)] = rows[i]


@subkernel
def _sum_sides(
    labels: Codes, numbers: Floats, rows: Records, sides: Codes, count: int, side_count: int, sums: Floats,
    counts: Floats,
) -> None:  # fmt: skip
    """Fill in each side's counts. This overwrites `sides`."""
    width = counts.shape[1]
    if len(numbers):
        for key in range(3 * side_count):
            sums[key] = 0.0
        for i in range(count):
            add_number(sums, 3 * signed(sides[i]), rows[i].weight, numbers[rows[i].row])
    else:
        for i in range(count):
            sides[i] = sides[i] * width + labels[rows[i].row]
        add_up(sides, rows, signed(0), count, side_count * width, sums)
    for side in range(side_count):
        for label in range(width):
            counts[side, label] = sums[np.uint64(side * width + label)]


@subkernel
def _share_missing(branches: int, units: Floats, children: Records, counts: Floats) -> None:
    """Each branch takes the share of the missing values that it has of the known ones."""
    known = 0.0
    for branch in range(branches):
        for label in range(len(units)):
            children[branch].share += counts[branch, label] * units[label]
        known += children[branch].share
    for branch in range(branches):
        share = np.float32(children[branch].share / known if known > 0 else 0.0)
        children[branch].share = share
        for label in range(len(units)):
            counts[branch, label] += share * counts[branches, label]
