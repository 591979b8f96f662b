"""Passing rows down a tree."""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.kernels import lean_kernel, signed, subkernel
from c50compile.learn.nodes import NONE, Records, Routes, branch_of
from c50compile.learn.ranking import SHORT_RANKS, Cases, Codes, Ints, Ranked, Weights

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
    units: Floats  # By class: what its weight counts for when gaps are shared out.
    rows: Codes
    weights: Weights
    sides: Codes
    labels: Codes
    cursors: Ints


def counts_of(data: Ranked, batch: Batch) -> Floats:
    """The counts of a batch's whole list of rows."""
    if data.class_count:
        counts = np.zeros(data.class_count)
        _add_by_class(data.cases, batch, counts)
        return counts
    numbers = data.cases.numbers[batch.rows]
    weighted = batch.weights * numbers
    return np.array([batch.weights.sum(dtype=float), weighted.sum(), (weighted * numbers).sum()])


@lean_kernel
def _add_by_class(cases: Cases, batch: Batch, counts: Floats) -> None:
    for i in range(len(batch.rows)):
        counts[cases.labels[batch.rows[i]]] += batch.weights[i]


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
    column, size = np.uint32(node.column), cases.sizes[node.column]
    rows, branches, sums, cursors = span.size, node.branches, work.sums, work.cursors
    for side in range(branches + 2):
        cursors[side] = 0
        for label in range(sums.shape[1]):
            sums[side, label] = 0.0
    for i in range(rows):
        row = work.rows[i]
        rank = signed(cases.by_row[row, column] if size < SHORT_RANKS else cases.ranks[column, row])
        branch = branch_of(node, routes, rank, size)
        work.sides[i] = branches if branch == NONE else branch
    # Reads from all over memory have loops of their own, in which the processor can overlap them.
    for i in range(rows * (len(cases.labels) > 0)):
        work.labels[i] = cases.labels[work.rows[i]]
    for i in range(rows):
        cursors[work.sides[i]] += 1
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

    is_regression = len(cases.numbers) > 0
    for i in range(rows):
        to, row, weight = work.sides[i], work.rows[i], work.weights[i]
        place = np.uint64(cursors[to])
        cursors[to] += 1
        out.rows[place], out.weights[place] = row, weight
        if is_regression:
            sums[to, 0] += weight
            sums[to, 1] += weight * cases.numbers[row]
            sums[to, 2] += weight * cases.numbers[row] * cases.numbers[row]
        else:
            sums[to, work.labels[i]] += weight
    if gaps:
        known = 0.0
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
