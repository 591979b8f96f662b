"""Histograms, and what splitters read them with.

The histogram of a node and a column is an array of *cells*: the weight of one class at one rank. Cells come
by rising rank, so those of missing values are last. A rank and class may have several cells, or none.

A cell's *label* is a position among the classes that the node has. Regression has two labels: the amounts
of the first are weights, and those of the second are weights times the distance from the node's mean.
"""

from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.counting.ranking import Ranked
from c50compile.support.kernels import signed, subkernel

CELL = np.dtype([("rank", np.uint32), ("label", np.uint32), ("amount", np.float64)], align=True)
EXTENT = np.dtype([("start", np.int64), ("end", np.int64)])


class NodeClasses(NamedTuple):
    """The classes that each of some nodes has."""

    counts: Ints  # By node: how many labels.
    classes: Ints  # [node, label]
    totals: Floats  # [node, label]: the sum of the amounts. In regression the squared error follows them.


class Histograms(NamedTuple):
    """Those of some nodes, for the columns from `first_column` up to `end_column`."""

    cells: Records  # Of CELL.
    extents: Records  # [node, column], of EXTENT: where each histogram lies in `cells`.
    first_column: int
    end_column: int


class LevelTable(NamedTuple):
    """Room for `tabulate`. A row stands for a level that the node has, or last for its missing values."""

    amounts: Floats  # [row, label]
    levels: Ints  # By row.

    @classmethod
    def sized(cls, data: Ranked) -> "LevelTable":
        rows = data.most_levels + 1
        return cls(np.empty((min(rows, data.row_count), data.class_count or 2)), np.empty(rows, np.int64))


@subkernel
def extent_of(histograms: Histograms, node: int, column: int) -> slice:
    """Where one histogram lies in `cells`."""
    extent = histograms.extents[np.uint64(node), np.uint64(column)]
    return slice(extent.start, extent.end)


@subkernel
def known_cells(histogram: Records, size: int, labels: int, missing: Floats) -> int:
    """How many cells come before those of missing values. The amounts of those are summed in `missing`."""
    known = len(histogram)
    for label in range(labels):
        missing[label] = 0.0
    while known and histogram[np.uint64(known - 1)].rank == size:
        known -= 1
        cell = histogram[np.uint64(known)]
        missing[cell.label] += cell.amount
    return known


@subkernel
def tabulate(histogram: Records, count: int, labels: int, table: LevelTable) -> int:
    """Lay the first `count` cells of a discrete column out as a table. Gives the number of its rows."""
    amounts, levels = table
    rows, last = 0, NONE
    for at in range(count):
        cell = histogram[at]
        if cell.rank != last:
            last = levels[np.uint64(rows)] = signed(cell.rank)
            for label in range(labels):
                amounts[np.uint64(rows), label] = 0.0
            rows += 1
        amounts[np.uint64(rows - 1), cell.label] += cell.amount
    return rows
