"""The kernels that count: one that lays nodes' rows out, and three ways to make histograms of them.

    in bins       Most columns. A bin for each rank and label, and one pass over the rows for many columns.
    narrow        Long stretches of columns with two or three ranks, as one-hot coding makes.
    by sorting    A column with far more ranks than the node has rows.

Each appends to `out.cells` from `used` on. They are compiled apart, so a table waits only for those it needs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Codes, Ints, Mask, Records
from c50compile.learn.counting.batches import WEIGHTED_ROW, add_up, gather
from c50compile.learn.counting.histograms import Histograms, NodeClasses
from c50compile.learn.counting.ranking import SHORT_RANKS
from c50compile.support.kernels import lean_kernel, prefetch, signed, subkernel, trailing_zeros

NARROW_RANKS = 3  # That of a missing value included.
LONGEST_STRETCH = 512
# Sorting beats bins if there are this many bins to a row, or more than the processor's cache holds.
_SPARSEST, CACHED_BINS = 512, 2**15
_MOST_BINS = 2**17
_CROWDED = 4  # Rows to a bin, from which it is quicker to read every bin than to mark those in use.
_ROWS_AHEAD = 12
_DIGIT_BITS = 11


class Loaded(NamedTuple):
    """The rows of some nodes, one after another. Node i has those from `starts[i]` to `starts[i + 1]`."""

    rows: Records  # Of WEIGHTED_ROW.
    labels: Codes
    deviations: Floats  # In regression, the amounts of the second label. Otherwise empty.

    @classmethod
    def sized(cls, row_count: int, *, is_regression: bool) -> "Loaded":
        rows, labels = np.empty(row_count, WEIGHTED_ROW), np.zeros(row_count, np.uint32)
        return cls(rows, labels, np.empty(row_count if is_regression else 0))


class DenseBins(NamedTuple):
    amounts: Floats  # For a run of columns, by rank and label. Reading them empties them.
    marks: Ints  # A bit for each bin in use.
    firsts: Ints  # By column, and one more: its first bin.

    @classmethod
    def sized(cls, wanted: int, column_count: int) -> "DenseBins":
        bins = min(wanted, _MOST_BINS)
        return cls(np.zeros(bins), np.zeros(bins // 64 + 1, np.int64), np.empty(column_count + 1, np.int64))


class SortingRoom(NamedTuple):
    keys: Ints  # Two lists, which the sort copies between. A key is a rank, above a position in `Loaded`.
    digits: Ints

    @classmethod
    def sized(cls, row_count: int) -> "SortingRoom":
        return cls(np.empty((2, row_count), np.int64), np.empty(2**_DIGIT_BITS, np.int64))


@lean_kernel
def load_nodes(
    classes: Codes, numbers: Floats, spans: Records, source: Records, loaded: Loaded, starts: Ints,
    nodes: NodeClasses, sums: Floats, label_of: Codes,
) -> None:  # fmt: skip
    """Fill in `loaded`, `starts` and `nodes`. `classes` and `numbers` are the answers, as in `Samples`."""
    rows, labels, deviations = loaded
    label_counts, node_classes, totals = nodes
    starts[0] = 0
    for node in range(len(spans)):
        start = starts[node]
        end = starts[node + 1] = start + spans[node].size
        gather(spans[node], source, rows, start)
        first, last = np.uint64(start), np.uint64(end)
        if len(numbers):
            weight = weighted = 0.0
            for i in range(first, last):
                weight += rows[i].weight
                weighted += rows[i].weight * numbers[rows[i].row]
            squares = 0.0
            for i in range(first, last):
                distance = numbers[rows[i].row] - weighted / weight
                deviations[i] = rows[i].weight * distance
                squares += deviations[i] * distance
            for label in range(2):
                node_classes[node, label], totals[node, label] = label, 0.0 if label else weight
            label_counts[node], totals[node, 2] = 2, squares
            continue

        for i in range(first, last):
            labels[i] = classes[rows[i].row]
        add_up(labels, rows, start, end, len(label_of), sums)
        present = 0
        for own in range(len(label_of)):
            label_of[own] = 0
            if sums[own] > 0:
                label_of[own], node_classes[node, present], totals[node, present] = present, own, sums[own]
                present += 1
        label_counts[node] = present
        for i in range(first, last if present < len(label_of) else first):
            labels[i] = label_of[labels[i]]


@lean_kernel
def count_in_bins(
    by_row: NDArray[np.uint16], sizes: Ints, loaded: Loaded, starts: Ints, label_counts: Ints,
    bins: DenseBins, out: Histograms, used: int,
) -> tuple[int, int]:  # fmt: skip
    """Gives the new `used`, and how many histograms are left for sorting. Their extents start at NONE."""
    cells, extents, first_column, end_column = out
    amounts, marks, firsts = bins
    uncounted = 0
    for node in range(len(label_counts)):
        start, end = starts[node], starts[node + 1]
        shift = signed(0)  # A bin's number is its column's first, plus rank << shift, plus label.
        while 1 << shift < label_counts[node]:
            shift += 1
        first = first_column
        while first < end_column:
            last, firsts[first] = first, 0
            while last < end_column and sizes[last] < SHORT_RANKS:
                # An odd number of cache lines, or the busiest bins of all columns might compete for one.
                width = ((((sizes[last] + 1) << shift) + 7) & -8) | 8
                bins_per_row = _SPARSEST if width < CACHED_BINS else 1
                if firsts[last] + width > len(amounts) or width > bins_per_row * (end - start + 8):
                    break
                firsts[last + 1] = firsts[last] + width
                last += 1
            if last == first:
                extents[node, first].start = NONE
                first, uncounted = first + 1, uncounted + 1
                continue
            _fill_bins(by_row, loaded, start, end, first, last, shift, bins)
            for column in range(np.uint64(first), np.uint64(last)):
                extent = extents[node, column]
                extent.start = used
                low, high = firsts[column], firsts[column + np.uint64(1)]
                extent.end = used = _read_bins(amounts, marks, low, high, shift, cells, used)
            first = last
    return used, uncounted


@subkernel
def _fill_bins(
    by_row: NDArray[np.uint16], loaded: Loaded, start: int, end: int, first: int, last: int, shift: int,
    bins: DenseBins,
) -> None:  # fmt: skip
    rows, labels, deviations = loaded
    amounts, marks, firsts = bins
    bin_count = firsts[last]
    is_crowded = _CROWDED * bin_count <= (end - start) * (last - first)
    if is_crowded:
        for index in range(bin_count >> 6):
            marks[index] = -1
        marks[bin_count >> 6] = (1 << (bin_count & 63)) - 1
    for i in range(np.uint64(start), np.uint64(end)):
        ahead = rows[np.uint64(min(signed(i) + _ROWS_AHEAD, end - 1))].row
        prefetch(by_row, signed(ahead) * by_row.shape[1] + first)
        row, weight, label = rows[i].row, np.float64(rows[i].weight), signed(labels[i])
        if len(deviations):
            deviation = deviations[i]
            for column in range(np.uint64(first), np.uint64(last)):
                key = firsts[column] + 2 * signed(by_row[row, column])
                amounts[np.uint64(key)] += weight
                amounts[np.uint64(key + 1)] += deviation
                if not is_crowded:
                    marks[np.uint64(key >> 6)] |= 3 << (key & 63)
            continue
        for column in range(np.uint64(first), np.uint64(last)):
            key = firsts[column] + (signed(by_row[row, column]) << shift) + label
            amounts[np.uint64(key)] += weight
            if not is_crowded:
                marks[np.uint64(key >> 6)] |= 1 << (key & 63)


@subkernel
def _read_bins(
    amounts: Floats, marks: Ints, first: int, end: int, shift: int, cells: Records, used: int
) -> int:
    """Make cells of one column's marked bins, and empty them. The bins before them are empty already."""
    for index in range(np.uint64(first >> 6), np.uint64((end + 63) >> 6)):
        start = signed(index) << 6
        word = marks[index] if start + 64 <= end else marks[index] & ((1 << (end & 63)) - 1)
        marks[index] ^= word
        while word:
            at = start + trailing_zeros(word)
            word &= word - 1
            key, amount, cell = at - first, amounts[np.uint64(at)], cells[np.uint64(used)]
            amounts[np.uint64(at)] = 0.0
            cell.rank, cell.label, cell.amount = key >> shift, key & ((1 << shift) - 1), amount
            used += amount != 0  # An empty cell is overwritten by the next, which saves a branch.
    return used


@lean_kernel
def count_narrow(
    by_row: NDArray[np.uint16], loaded: Loaded, starts: Ints, label_counts: Ints, planes: Floats,
    out: Histograms, used: int,
) -> int:  # fmt: skip
    """`planes` is [rank, label, column], flat, so one instruction adds a row to several columns."""
    cells, extents, first, end = out
    rows, labels, _ = loaded
    width = end - first
    for node in range(len(label_counts)):
        plane, ranks = label_counts[node] * width, 2  # The third plane is cleared once a row needs it.
        for at in range(2 * plane):
            planes[at] = 0.0
        for i in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            values, weight = by_row[rows[i].row, first:end], np.float64(rows[i].weight)
            zeros = planes[signed(labels[i]) * width :]
            ones = zeros[plane:]
            greatest = np.uint16(0)
            for at in range(width):
                zeros[at] += weight if values[at] == 0 else 0.0
                ones[at] += weight if values[at] == 1 else 0.0
                greatest = np.uint16(greatest | values[at])
            if greatest > 1:
                for at in range(ranks * plane, 3 * plane):
                    planes[at] = 0.0
                twos, ranks = ones[plane:], 3
                for at in range(width):
                    twos[at] += weight if values[at] == 2 else 0.0
        for column in range(width):
            extent, at = extents[node, np.uint64(first + column)], column
            extent.start = used
            for rank in range(ranks):
                for label in range(label_counts[node]):
                    cell, amount = cells[np.uint64(used)], planes[np.uint64(at)]
                    cell.rank, cell.label, cell.amount = rank, label, amount
                    used, at = used + (amount != 0), at + width
            extent.end = used
    return used


@lean_kernel
def count_by_sorting(
    ranks: Codes, sizes: Ints, usable: Mask, loaded: Loaded, starts: Ints, room: SortingRoom,
    out: Histograms, used: int,
) -> None:  # fmt: skip
    """Make the histograms that `count_in_bins` left. Each row becomes a cell, or in regression two."""
    cells, extents, first_column, end_column = out
    rows, labels, deviations = loaded
    for node in range(len(starts) - 1):
        for column in range(first_column, end_column):
            extent = extents[node, column]
            if extent.start != NONE:
                continue
            extent.start, start = used, starts[node]
            count = starts[node + 1] - start if usable[column] else 0
            keys = room.keys[_sort_by_rank(ranks[column], sizes[column], rows, start, count, room)]
            for i in range(count):
                at, cell = np.uint32(keys[i]), cells[np.uint64(used)]
                cell.rank, cell.label, cell.amount = keys[i] >> 32, labels[at], rows[at].weight
                used += 1
                if len(deviations):
                    cell = cells[np.uint64(used)]
                    cell.rank, cell.label, cell.amount = keys[i] >> 32, 1, deviations[at]
                    used += 1
            extent.end = used


@subkernel
def _sort_by_rank(ranks: Codes, size: int, rows: Records, start: int, count: int, room: SortingRoom) -> int:
    """A radix sort, least digit first. Gives which of the two lists of keys is the sorted one."""
    keys, digits = room
    side, known = 0, signed(0)
    for i in range(count):
        # Missing values go unsorted to the end of both lists. Writing every key to both ends saves a branch.
        rank, last = signed(ranks[rows[np.uint64(start + i)].row]), np.uint64(count - 1 - i + known)
        keys[0, np.uint64(known)] = keys[0, last] = keys[1, last] = (rank << 32) + start + i
        known += rank != size
    bits = 4
    while bits < _DIGIT_BITS and 2 << bits < known:
        bits += 1
    mask, shift = (1 << bits) - 1, 32
    while size >> (shift - 32):
        for digit in range(mask + 1):
            digits[digit] = 0
        for i in range(known):
            digits[np.uint64((keys[side, i] >> shift) & mask)] += 1
        place = 0
        for digit in range(mask + 1):
            digits[digit], place = place, place + digits[digit]
        for i in range(known):
            bucket = np.uint64((keys[side, i] >> shift) & mask)
            keys[1 - side, np.uint64(digits[bucket])] = keys[side, i]
            digits[bucket] += 1
        side, shift = 1 - side, shift + bits
    return side
