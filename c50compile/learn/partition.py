"""Passing rows down a tree."""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.nodes import NONE, Records, Routes, branch_of
from c50compile.learn.ranking import SHORT_RANKS, Cases, Codes, Ints, Ranked, Weights
from c50compile.support.kernels import lean_kernel, signed, subkernel

# The rows of one node: a stretch of a list of rows and weights, and a share of a second stretch. Siblings
# have the same second stretch: the rows with a gap at the test above them.
SPAN = np.dtype(
    [
        ("node", np.int64),
        ("depth", np.int64),
        ("size", np.int64),  # Of both stretches.
        ("start", np.int64),
        ("end", np.int64),
        ("gap_start", np.int64),
        ("share", np.float64),
    ]
)

_MANY_ROWS = 1000
_LIGHT = 0.1
_LANES, _LANE_WIDTH = 4, 64


class Batch(NamedTuple):
    """Nodes with their rows. A node's position in `spans` is its *slot*."""

    spans: Records  # Of SPAN.
    rows: Codes
    weights: Weights

    @classmethod
    def at_root(cls, weights: Weights) -> "Batch":
        """The rows that have any weight."""
        rows, is_weighty = np.arange(len(weights), dtype=np.uint32), weights > 0
        rows, weights = (
            (rows, weights.copy()) if is_weighty.all() else (rows[is_weighty], weights[is_weighty])
        )
        spans = np.array([(0, 0, len(rows), 0, len(rows), 0, 0.0)], SPAN)
        return cls(spans, rows, weights)


class Divider(NamedTuple):
    """Working space for `divide`, which leaves its results in the first two fields."""

    spans: Records  # By branch.
    sums: Floats  # [branch, class], as in `ArrayTree.counts`.
    flat_sums: Floats  # The same array.
    units: Floats  # By class: what its weight counts for when gaps are shared out.
    rows: Codes
    weights: Weights
    sides: Codes
    keys: Codes
    cursors: Ints
    lanes: Floats


def new_lanes() -> Floats:
    """Room for `add_up`."""
    return np.zeros((_LANES, _LANE_WIDTH))


def counts_of(data: Ranked, batch: Batch) -> Floats:
    """The counts of a batch's whole list of rows."""
    if data.class_count:
        counts = np.zeros(data.class_count)
        add_up(data.cases.labels.take(batch.rows), batch.weights, counts, new_lanes())
        return counts
    numbers = data.cases.numbers[batch.rows]
    weighted = batch.weights * numbers
    return np.array([batch.weights.sum(dtype=float), weighted.sum(), (weighted * numbers).sum()])


@lean_kernel
def add_up(keys: Codes, weights: Weights, sums: Floats, lanes: Floats) -> None:
    """Add each weight to the sum of its key."""
    if len(sums) > _LANE_WIDTH or len(keys) < 4 * _LANES * len(sums):
        for i in range(len(keys)):
            sums[keys[i]] += weights[i]
        return
    # An addition must wait for the last one to the same place, so few sums are each kept in several lanes.
    for i in range(len(keys)):
        lanes[i & (_LANES - 1), keys[i]] += weights[i]
    for lane in range(_LANES):
        for key in range(len(sums)):
            sums[key] += lanes[lane, key]
            lanes[lane, key] = 0.0


@subkernel
def gather(span: Any, rows: Codes, weights: Weights, out_rows: Codes, out_weights: Weights) -> None:
    """Copy a node's rows, with the weights that they have there."""
    own, start, gap_start = span.end - span.start, np.uint64(span.start), np.uint64(span.gap_start)
    for i in range(own):
        out_rows[i] = rows[start + np.uint64(i)]
        out_weights[i] = weights[start + np.uint64(i)]
    share = np.float32(span.share)
    for i in range(span.size - own):
        out_rows[np.uint64(own + i)] = rows[gap_start + np.uint64(i)]
        out_weights[np.uint64(own + i)] = weights[gap_start + np.uint64(i)] * share


@subkernel
def divide(
    cases: Cases, node: Any, routes: Routes, span: Any, source: Batch, out: Batch, at: int, thin: bool,
    work: Divider,
) -> None:  # fmt: skip
    """Write a node's rows to `out` from `at` on, branch by branch and then those with a gap.

    That may be where they came from. With `thin`, if most of many rows have a gap, the light ones among
    those are dropped, as C5.0 does to save time.
    """
    gather(span, source.rows, source.weights, work.rows, work.weights)
    rows, branches, cursors = span.size, signed(node.branches), work.cursors
    _find_sides(cases, node, routes, rows, work)
    if thin and rows > _MANY_ROWS and cursors[branches] > rows // 2:
        for i in range(rows):
            if work.sides[i] == branches and work.weights[i] < _LIGHT:
                work.sides[i] = branches + 1
                cursors[branches] -= 1
    gaps = cursors[branches]
    for side in range(branches + 2):
        cursors[side], at = at, at + cursors[side]
    for branch in range(branches):
        child = work.spans[branch]
        child.node, child.depth = node.child + branch, span.depth + 1
        child.start, child.end, child.gap_start = cursors[branch], cursors[branch + 1], cursors[branches]
        child.size, child.share = child.end - child.start + gaps, 0.0
    _deal(rows, branches == 2 and not thin, work, out)
    _sum_sides(cases, rows, branches + 2, work)
    if gaps:
        _share_gaps(branches, work)


@subkernel
def _find_sides(cases: Cases, node: Any, routes: Routes, rows: int, work: Divider) -> None:
    """A row's side is its branch, or one more for a gap. Leaves the number on each side in `work.cursors`."""
    column, size, branches = np.uint32(node.column), cases.sizes[node.column], node.branches
    # Reads from all over memory have loops of their own, in which the processor can overlap them.
    if size < SHORT_RANKS:
        for i in range(rows):
            work.sides[i] = cases.by_row[work.rows[i], column]
    else:
        for i in range(rows):
            work.sides[i] = cases.ranks[column, work.rows[i]]
    if node.route == NONE:
        cut, gap = node.cut, branches if node.gap == NONE else node.gap
        for i in range(rows):
            work.sides[i] = gap if work.sides[i] == size else work.sides[i] > cut
    else:
        for i in range(rows):
            branch = branch_of(node, routes, signed(work.sides[i]), size)
            work.sides[i] = branches if branch == NONE else branch
    for side in range(branches + 2):
        work.cursors[side] = 0
    # As in `add_up`, counts in memory would wait for one another. Those of two branches fit in registers.
    if branches == 2:
        second = gaps = 0
        for i in range(rows):
            second, gaps = second + (work.sides[i] == 1), gaps + (work.sides[i] == 2)
        work.cursors[0], work.cursors[1], work.cursors[2] = rows - second - gaps, second, gaps
    else:
        for i in range(rows):
            work.cursors[work.sides[i]] += 1


@subkernel
def _deal(rows: int, has_three_sides: bool, work: Divider, out: Batch) -> None:
    """Write each row at its side's cursor."""
    if has_three_sides:
        first, second, third = work.cursors[0], work.cursors[1], work.cursors[2]
        for i in range(rows):
            is_second, is_third = signed(work.sides[i]) & 1, signed(work.sides[i]) >> 1
            place = np.uint64(first + is_second * (second - first) + is_third * (third - first))
            first, second, third = first + 1 - is_second - is_third, second + is_second, third + is_third
            out.rows[place], out.weights[place] = work.rows[i], work.weights[i]
    else:
        for i in range(rows):
            place = np.uint64(work.cursors[work.sides[i]])
            work.cursors[work.sides[i]] += 1
            out.rows[place], out.weights[place] = work.rows[i], work.weights[i]


@subkernel
def _sum_sides(cases: Cases, rows: int, sides: int, work: Divider) -> None:
    sums, width = work.sums, work.sums.shape[1]
    for key in range(sides * width):
        work.flat_sums[key] = 0.0
    if len(cases.numbers):
        for i in range(rows):
            side, weight, number = work.sides[i], work.weights[i], cases.numbers[work.rows[i]]
            sums[side, 0] += weight
            sums[side, 1] += weight * number
            sums[side, 2] += weight * number * number
    else:
        for i in range(rows):
            work.keys[i] = work.sides[i] * width + cases.labels[work.rows[i]]
        add_up(work.keys[:rows], work.weights, work.flat_sums[: sides * width], work.lanes)


@subkernel
def _share_gaps(branches: int, work: Divider) -> None:
    sums, known = work.sums, 0.0
    for branch in range(branches):
        for label in range(sums.shape[1]):
            work.spans[branch].share += sums[branch, label] * work.units[label]
        known += work.spans[branch].share
    for branch in range(branches):
        share = np.float32(work.spans[branch].share / known if known > 0 else 0.0)
        work.spans[branch].share = share
        for label in range(sums.shape[1]):
            sums[branch, label] += share * sums[branches, label]


@subkernel
def weigh(counts: Floats, index: int) -> tuple[float, float, int]:
    """A node's weight, its majority class's weight, and that class: the first on a tie.

    Weights are compared in single precision, so that the rounding of sums does not settle ties. As in
    C5.0, the total is rounded after each class is added, and the class's own weight is not rounded first.
    """
    total, most, majority = np.float32(0), np.float32(0), 0
    for label in range(counts.shape[1]):
        count = np.float32(counts[index, label])
        total = np.float32(total + counts[index, label])
        if count > most:
            most, majority = count, label
    return np.float64(total), np.float64(most), majority
