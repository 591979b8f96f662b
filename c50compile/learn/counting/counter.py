"""Counting nodes' rows into histograms, a few at a time, so that a splitter finds them in the cache."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from c50compile.learn.arrays import Ints, Mask
from c50compile.learn.counting.batches import NodeBatch, room_for_sums
from c50compile.learn.counting.histograms import CELL, EXTENT, Histograms, NodeClasses
from c50compile.learn.counting.methods import (
    CACHED_BINS,
    LONGEST_STRETCH,
    NARROW_RANKS,
    DenseBins,
    Loaded,
    SortingRoom,
    count_by_sorting,
    count_in_bins,
    count_narrow,
    load_nodes,
)
from c50compile.learn.counting.ranking import Ranked

_CELLS_AT_ONCE = 2**17
_SHORTEST_STRETCH = 16  # Fewer narrow columns side by side are counted as any others.


class Counter:
    """One thread's means of counting nodes of up to `row_count` rows.

    The histograms of columns that are not `usable` may be left empty.
    """

    def __init__(self, data: Ranked, usable: Mask, row_count: int) -> None:
        self._samples, self._usable, self._stretches = data.samples, usable, _stretches(data)
        self._labels = labels = data.class_count or 2
        self._cells_per_row = 1 if data.class_count else 2
        # A column that may be sorted can have a cell for every row, and any other has one for each bin.
        exact = labels * (data.samples.sizes + 1)
        padded = 2 * exact + 16
        self._most_cells = np.where(padded < CACHED_BINS, exact, row_count * self._cells_per_row)
        self._most_of_node = int(self._most_cells.sum())

        self._row_count = row_count
        self._loaded = Loaded.sized(row_count, is_regression=not data.class_count)
        self._cells = np.empty(max(_CELLS_AT_ONCE, row_count * self._cells_per_row) + 1, CELL)
        self._sums, self._label_of = room_for_sums(labels), np.empty(labels, np.uint32)
        self._bins = DenseBins.sized(int(padded.sum()), len(exact))
        self._planes = np.empty(NARROW_RANKS * labels * min(len(exact), LONGEST_STRETCH))
        self._sorting = SortingRoom.sized(row_count)

    def count(self, batch: NodeBatch, columns: range) -> Iterator[tuple[slice, NodeClasses, Histograms]]:
        """The histograms of all the nodes, each lot with its slots. A lot is valid until the next is made."""
        samples = self._samples
        for slots, groups in self._lots(batch.spans["size"], columns):
            spans = batch.spans[slots]
            shape, starts = (len(spans), max(self._labels, 3)), np.empty(len(spans) + 1, np.int64)
            nodes = NodeClasses(np.empty(len(spans), np.int64), np.empty(shape, np.int64), np.empty(shape))
            load_nodes(
                samples.labels, samples.numbers, spans, batch.rows, self._loaded, starts, nodes, self._sums,
                self._label_of,
            )  # fmt: skip
            extents = np.empty((len(spans), len(self._usable)), EXTENT)
            for first, end in groups:
                histograms = Histograms(self._cells, extents, first, end)
                self._fill(starts, nodes.counts, histograms)
                yield slots, nodes, histograms

    def _lots(self, sizes: Ints, columns: range) -> Iterator[tuple[slice, list[tuple[int, int]]]]:
        """Runs of nodes whose rows and cells fit the room. A larger node has its columns in groups."""
        rows, whole = sum(sizes.tolist()), [(columns.start, columns.stop)]
        most = min(rows * len(columns) * self._cells_per_row, len(sizes) * self._most_of_node)
        if most <= _CELLS_AT_ONCE and rows <= self._row_count:
            yield slice(0, len(sizes)), whole
            return
        cells = np.minimum.outer(sizes * self._cells_per_row, self._most_cells[columns.start : columns.stop])
        # A row counts for enough cells that the rows of a run fit as well.
        costs = np.maximum(cells.sum(axis=1), sizes * -(-_CELLS_AT_ONCE // self._row_count))
        for first, end in _fitting_runs(costs):
            if costs[first] <= _CELLS_AT_ONCE:
                yield slice(first, end), whole
            else:
                groups = _fitting_runs(cells[first])
                yield slice(first, end), [(columns.start + low, columns.start + high) for low, high in groups]

    def _fill(self, starts: Ints, labels: Ints, histograms: Histograms) -> None:
        samples, loaded, (cells, extents, first, end) = self._samples, self._loaded, histograms
        used = uncounted = 0
        for low, high, is_narrow in self._stretches:
            if low >= end or high <= first:
                continue
            out = Histograms(cells, extents, max(low, first), min(high, end))
            if is_narrow:
                used = count_narrow(samples.by_row, loaded, starts, labels, self._planes, out, used)
            else:
                used, left = count_in_bins(
                    samples.by_row, samples.sizes, loaded, starts, labels, self._bins, out, used
                )
                uncounted += left
        if uncounted:
            count_by_sorting(
                samples.ranks, samples.sizes, self._usable, loaded, starts, self._sorting, histograms, used
            )


def _stretches(data: Ranked) -> list[tuple[int, int, bool]]:
    """The columns as stretches, each with whether it is one of narrow columns."""
    is_narrow = (data.samples.sizes + data.has_missing <= NARROW_RANKS) & (data.class_count > 0)
    stretches, done = [], 0
    for start, end in np.flatnonzero(np.diff(is_narrow, prepend=False, append=False)).reshape(-1, 2).tolist():
        if end - start >= _SHORTEST_STRETCH:
            stretches.append((done, start, False))
            stretches += [
                (at, min(at + LONGEST_STRETCH, end), True) for at in range(start, end, LONGEST_STRETCH)
            ]
            done = end
    return [own for own in (*stretches, (done, len(is_narrow), False)) if own[0] < own[1]]


def _fitting_runs(costs: Ints) -> list[tuple[int, int]]:
    """Cut items into runs that cost at most _CELLS_AT_ONCE. A dearer item is a run of its own."""
    ends, edges = costs.cumsum(), [0]
    while (first := edges[-1]) < len(costs):
        limit = ends[first] - costs[first] + _CELLS_AT_ONCE
        edges.append(max(first + 1, int(ends.searchsorted(limit, "right"))))
    return list(pairwise(edges))
