"""Counting: from the rows of a node to the weight of each class at each value of a column.

A judge calls `load_node` once for a node and `count` for each column, and reads the *cells* that this
leaves in its `Tally`. It never sees a row.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.partition import Batch, add_up, gather, new_lanes
from c50compile.learn.ranking import NUMERIC, SHORT_RANKS, Cases, Codes, Ints, Ranked, Weights
from c50compile.support.kernels import prefetch, signed, subkernel, trailing_zeros

_MOST_BINS = 2**17
# Sorting beats counting in a column's bins if there are this many to a row, or more than a cache holds.
_SPARSEST, _CACHED_BINS = 512, 2**15
_CROWDED = 4
_ROWS_AHEAD = 12
_DIGIT_BITS = 11
# Columns of so few ranks, that of a gap included, are *narrow*. One-hot coding makes long stretches of them.
_NARROW_RANKS = 3
_SHORTEST_STRETCH, _LONGEST_STRETCH = 16, 512

# In `Tally.run`: the columns that are counted but not yet read, their bins, and where a run must end.
# A run of narrow columns has no bins, but its first column and number of ranks.
_NEXT_COLUMN, _END_COLUMN, _NEXT_BIN, _END_BIN, _FIRST_COLUMN, _RANKS, _COLUMN_LIMIT = range(7)


class Tally(NamedTuple):
    """One thread's working space.

    A *label* is a position among the classes that the node has. Regression has two: the amounts of
    the first are weights, and those of the second are weights times the distance from the node's mean.
    """

    # From `load_node`, by label.
    classes: Ints
    totals: Floats
    # From `count`, by cell. Ranks never fall, so gaps come last. A rank and label may come more than once.
    ranks: Codes
    labels: Codes
    amounts: Floats
    # From `set_gaps_aside`, by label.
    known: Floats
    gaps: Floats
    # From `tabulate`, for each level that the node has.
    levels: Ints
    table: Floats  # [position in `levels`, label]
    table_terms: Floats  # For judges: a number for each entry of the table,
    table_marks: Ints  # and a bit, 64 to the word.
    # For judges to use as they like: 6 rows each, with room for every label or level.
    spare: Floats
    spare_ints: Ints
    stop: NDArray[np.bool_]  # `Workers.stop`. A judge that takes long gives up once it is set.

    rows: Codes
    row_weights: Weights
    row_labels: Codes
    row_amounts: Floats
    bins: Floats  # For a run of columns, by rank and label. Reading them empties them.
    marks: Ints  # A bit for each bin in use.
    first_bins: Ints  # By column.
    run: Ints
    keys: Ints
    digits: Ints
    lanes: Floats
    planes: Floats  # For a run of narrow columns: [rank, label, column], flat.
    narrow_ends: Ints  # By column: where its stretch of narrow columns ends, or 0 if it is in none.

    @classmethod
    def sized(cls, data: Ranked, row_count: int | None = None) -> "Tally":
        classes = data.class_count or 2
        rows = row_count or data.row_count
        cells = rows * (1 if data.class_count else 2) + 1
        levels = int(data.cases.sizes[data.styles != NUMERIC].max(initial=0)) + 1
        bins = min(_MOST_BINS, int((2 * classes * (data.cases.sizes + 1) + 16).sum()))
        return cls(
            classes=np.empty(classes, np.int64),
            totals=np.empty(classes),
            ranks=np.empty(cells, np.uint32),
            labels=np.empty(cells, np.uint32),
            amounts=np.empty(cells),
            known=np.empty(classes),
            gaps=np.empty(classes),
            levels=np.empty(levels, np.int64),
            table=np.empty((min(levels, rows), classes)),
            table_terms=np.empty((min(levels, rows), classes)),
            table_marks=np.empty((min(levels, rows), (classes + 63) // 64), np.int64),
            spare=np.empty((6, max(levels, classes) + 1)),
            spare_ints=np.empty((6, max(levels, classes) + 1), np.int64),
            stop=np.zeros(1, np.bool_),
            rows=np.empty(rows, np.uint32),
            row_weights=np.empty(rows, np.float32),
            row_labels=np.empty(rows, np.uint32),
            row_amounts=np.empty(rows),
            bins=np.zeros(bins),
            marks=np.zeros(bins // 64 + 1, np.int64),
            first_bins=np.empty(len(data.styles), np.int64),
            run=np.array([0, 0, 0, 0, 0, 0, len(data.styles)]),
            keys=np.empty((2, rows), np.int64),
            digits=np.empty(2**_DIGIT_BITS, np.int64),
            lanes=new_lanes(),
            planes=np.empty(_NARROW_RANKS * classes * min(len(data.styles), _LONGEST_STRETCH)),
            narrow_ends=_narrow_ends(data),
        )

    def stop_before(self, column: int) -> None:
        """Say that no column from this one on will be asked for, so that none is counted in vain."""
        self.run[_COLUMN_LIMIT] = column


def _narrow_ends(data: Ranked) -> Ints:
    is_narrow = (data.cases.sizes + data.has_gaps <= _NARROW_RANKS) & (data.class_count > 0)
    edges = np.flatnonzero(np.diff(is_narrow, prepend=False, append=False)).reshape(-1, 2)
    ends = np.zeros(len(is_narrow), np.int64)
    for start, end in edges[edges[:, 1] - edges[:, 0] >= _SHORTEST_STRETCH].tolist():
        ends[start:end] = end
    return ends


@subkernel
def load_node(cases: Cases, batch: Batch, slot: int, tally: Tally) -> int:
    """Lay a node's rows out for counting. Gives the number of labels."""
    size, totals = batch.spans[slot].size, tally.totals
    tally.run[_END_COLUMN] = 0
    gather(batch.spans[slot], batch.rows, batch.weights, tally.rows, tally.row_weights)
    for label in range(len(totals)):
        totals[label] = 0.0
    if len(cases.numbers):
        weighted = 0.0
        for i in range(size):
            totals[0] += tally.row_weights[i]
            weighted += tally.row_weights[i] * cases.numbers[tally.rows[i]]
        for i in range(size):
            tally.row_amounts[i] = tally.row_weights[i] * (
                cases.numbers[tally.rows[i]] - weighted / totals[0]
            )
        return 2

    for i in range(size):
        tally.row_labels[i] = cases.labels[tally.rows[i]]
        tally.row_amounts[i] = tally.row_weights[i]
    add_up(tally.row_labels[:size], tally.row_weights, totals, tally.lanes)
    present, label_of = 0, tally.spare_ints[0]
    for label in range(len(totals)):
        label_of[label] = 0
        if totals[label] > 0:
            label_of[label], tally.classes[present], totals[present] = present, label, totals[label]
            present += 1
    if present < len(totals):
        for i in range(size):
            tally.row_labels[i] = label_of[tally.row_labels[i]]
    return present


@subkernel
def count(cases: Cases, batch: Batch, slot: int, column: int, classes: int, tally: Tally) -> int:
    """Count the loaded node by one column. Gives the number of cells. Ask for the columns in rising order.

    One pass over the rows counts a whole run of columns, which is several times as fast as one by one.
    """
    size, run = batch.spans[slot].size, tally.run
    if tally.narrow_ends[column]:
        if not run[_NEXT_COLUMN] <= column < run[_END_COLUMN]:
            _fill_planes(cases, column, size, classes, tally)
        return _read_planes(tally, column, classes)
    shift = 0
    while 1 << shift < classes:
        shift += 1
    if not run[_NEXT_COLUMN] <= column < run[_END_COLUMN]:
        _read_bins(tally, run[_END_BIN], run[_END_BIN], shift)
        end, bins = column, 0
        while end < run[_COLUMN_LIMIT] and cases.sizes[end] < SHORT_RANKS and not tally.narrow_ends[end]:
            # An odd number of cache lines, or the busiest bins of all columns might compete for one place.
            width = ((((cases.sizes[end] + 1) << shift) + 7) & -8) | 8
            bins_per_row = _SPARSEST if width < _CACHED_BINS else 1
            if bins + width > len(tally.bins) or width > bins_per_row * (size + 8):
                break
            tally.first_bins[end] = bins
            end, bins = end + 1, bins + width
        run[_END_COLUMN], run[_NEXT_BIN], run[_END_BIN] = end, 0, bins
        if end == column:
            return _count_by_digits(cases, column, size, tally)
        _fill_bins(cases, column, end, size, shift, tally)
    run[_NEXT_COLUMN] = column + 1
    end_bin = run[_END_BIN] if column + 1 == run[_END_COLUMN] else tally.first_bins[column + 1]
    return _read_bins(tally, tally.first_bins[column], end_bin, shift)


@subkernel
def _fill_planes(cases: Cases, first: int, size: int, classes: int, tally: Tally) -> None:
    """Narrow columns lie side by side, so that a row is added to many of them by one instruction."""
    run, planes, ranks = tally.run, tally.planes, 1
    end = min(tally.narrow_ends[first], run[_COLUMN_LIMIT], first + _LONGEST_STRETCH)
    width = end - first
    for at in range(2 * classes * width):
        planes[at] = 0.0
    for i in range(size):
        values, amount = cases.by_row[tally.rows[i], first:end], tally.row_amounts[i]
        zeros = planes[signed(tally.row_labels[i]) * width :]
        ones = zeros[classes * width :]
        greatest = np.uint16(0)
        for at in range(width):
            zeros[at] += amount if values[at] == 0 else 0.0
            ones[at] += amount if values[at] == 1 else 0.0
            greatest = np.uint16(greatest | values[at])
        if greatest > 1:
            for at in range(2 * classes * width, 3 * classes * width if ranks < 2 else 0):
                planes[at] = 0.0
            twos, ranks = ones[classes * width :], 2
            for at in range(width):
                twos[at] += amount if values[at] == 2 else 0.0
    run[_NEXT_COLUMN], run[_END_COLUMN], run[_FIRST_COLUMN], run[_RANKS] = first, end, first, ranks + 1


@subkernel
def _read_planes(tally: Tally, column: int, classes: int) -> int:
    run, cells = tally.run, np.uint64(0)
    at, width = column - run[_FIRST_COLUMN], run[_END_COLUMN] - run[_FIRST_COLUMN]
    for rank in range(run[_RANKS]):
        for label in range(classes):
            amount = tally.planes[np.uint64(at)]
            tally.ranks[cells], tally.labels[cells], tally.amounts[cells] = rank, label, amount
            cells, at = cells + np.uint64(amount != 0), at + width
    return signed(cells)


@subkernel
def _fill_bins(cases: Cases, first: int, end: int, size: int, shift: int, tally: Tally) -> None:
    by_row, first_bins, bins, marks = cases.by_row, tally.first_bins, tally.bins, tally.marks
    # With many rows to a bin, it is quicker to read every bin than to mark those in use.
    bin_count = tally.run[_END_BIN]
    is_crowded = _CROWDED * bin_count <= size * (end - first)
    if is_crowded:
        for index in range(bin_count >> 6):
            marks[index] = -1
        marks[bin_count >> 6] = (1 << (bin_count & 63)) - 1
    for i in range(size):
        prefetch(
            by_row, signed(tally.rows[np.uint64(min(i + _ROWS_AHEAD, size - 1))]) * by_row.shape[1] + first
        )
        row, label, amount = tally.rows[i], signed(tally.row_labels[i]), tally.row_amounts[i]
        if len(cases.numbers):
            weight = tally.row_weights[i]
            for column in range(np.uint64(first), np.uint64(end)):
                key = first_bins[column] + 2 * signed(by_row[row, column])
                bins[np.uint64(key)] += weight
                bins[np.uint64(key + 1)] += amount
                if not is_crowded:
                    marks[np.uint64(key >> 6)] |= 3 << (key & 63)
            continue
        for column in range(np.uint64(first), np.uint64(end)):
            key = first_bins[column] + (signed(by_row[row, column]) << shift) + label
            bins[np.uint64(key)] += amount
            if not is_crowded:
                marks[np.uint64(key >> 6)] |= 1 << (key & 63)


@subkernel
def _read_bins(tally: Tally, first: int, end: int, shift: int) -> int:
    """Empty the bins up to `end`, and make cells of those from `first` on."""
    bins, marks, cells = tally.bins, tally.marks, np.uint64(0)
    for index in range(np.uint64(tally.run[_NEXT_BIN] >> 6), np.uint64((end + 63) >> 6)):
        start = signed(index) << 6
        word = marks[index] if start + 64 <= end else marks[index] & ((1 << (end & 63)) - 1)
        marks[index] ^= word
        while word:
            at = start + trailing_zeros(word)
            word &= word - 1
            key, amount = at - first, bins[np.uint64(at)]
            bins[np.uint64(at)] = 0.0
            tally.ranks[cells], tally.labels[cells] = key >> shift, key & ((1 << shift) - 1)
            tally.amounts[cells] = amount
            cells += np.uint64((key >= 0) & (amount != 0))
    tally.run[_NEXT_BIN] = end
    return signed(cells)


@subkernel
def _count_by_digits(cases: Cases, column: int, size: int, tally: Tally) -> int:
    """For a column with far more values than there are bins, or rows here: each row is a cell, and they
    are put in order by counting the digits of their ranks."""
    ranks, greatest, keys, digits = cases.ranks[column], cases.sizes[column], tally.keys, tally.digits
    side, known = 0, signed(0)
    for i in range(size):
        # Gaps go unsorted to the end of both lists. Writing every key to both ends saves a branch.
        rank, last = signed(ranks[tally.rows[i]]), np.uint64(size - 1 - i + known)
        keys[0, np.uint64(known)] = keys[0, last] = keys[1, last] = (rank << 32) + i
        known += rank != greatest
    bits = 4
    while bits < _DIGIT_BITS and 2 << bits < known:
        bits += 1
    mask, shift = (1 << bits) - 1, 32
    while greatest >> (shift - 32):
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
    if len(cases.numbers):
        for i in range(size):
            position = np.uint32(keys[side, i])
            tally.ranks[2 * i] = tally.ranks[2 * i + 1] = keys[side, i] >> 32
            tally.labels[2 * i], tally.amounts[2 * i] = 0, tally.row_weights[position]
            tally.labels[2 * i + 1], tally.amounts[2 * i + 1] = 1, tally.row_amounts[position]
        return 2 * size
    for i in range(size):
        position = np.uint32(keys[side, i])
        tally.ranks[i] = keys[side, i] >> 32
        tally.labels[i], tally.amounts[i] = tally.row_labels[position], tally.row_amounts[position]
    return signed(size)


@subkernel
def set_gaps_aside(tally: Tally, cells: int, classes: int, size: int) -> int:
    """Part the node's totals into `known` and `gaps`. Gives the number of cells before the gaps."""
    known = cells
    for label in range(classes):
        tally.gaps[label], tally.known[label] = 0.0, tally.totals[label]
    while known and tally.ranks[known - 1] == size:
        known -= 1
        tally.gaps[tally.labels[known]] += tally.amounts[known]
    for label in range(classes if known < cells else 0):
        tally.known[label] -= tally.gaps[label]
    return known


@subkernel
def tabulate(tally: Tally, known: int, classes: int) -> int:
    """Lay the first `known` cells of a discrete column out as a table. Gives the number of its rows."""
    present, last = 0, -1
    for cell in range(known):
        if tally.ranks[cell] != last:
            last = tally.levels[present] = signed(tally.ranks[cell])
            for label in range(classes):
                tally.table[present, label] = 0.0
            present += 1
        tally.table[present - 1, tally.labels[cell]] += tally.amounts[cell]
    return present
