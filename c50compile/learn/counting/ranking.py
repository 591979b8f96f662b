"""Training data as small whole numbers. Columns are ranked once, for all the trees grown on them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Dataset, Floats
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.learn.arrays import Codes, Ints, Mask
from c50compile.learn.workers import Workers
from c50compile.support.kernels import bits_of, lean_kernel, signed, subkernel

# A column's style. Dates and timestamps are numeric; a boolean is nominal, with the levels false and true.
NUMERIC, ORDERED, NOMINAL = range(3)

SHORT_RANKS = 2**16

_NO_VALUES = np.empty(0)
_ROWS_WORTH_THREADS = 2**15
_ROWS_IN_CACHE = 2**11
_HASH_MULTIPLIER = -0x61C8864680B583EB  # 2^64 over the golden ratio.


class Samples(NamedTuple):
    """The training rows, as kernels read them.

    A value's *rank* is its level's position, or its place among the column's distinct numbers.
    A missing value has the rank `sizes[column]`, after all others.
    """

    ranks: Codes  # [column, row]
    by_row: NDArray[np.uint16]  # [row, column]: the same, for the columns of at most SHORT_RANKS ranks.
    sizes: Ints  # By column: how many declared levels, or distinct numbers.
    labels: Codes  # By row: its class. Empty for regression.
    numbers: Floats  # By row: its answer in regression. Otherwise empty.


@dataclass(frozen=True, eq=False)
class Ranked:
    schema: Schema
    samples: Samples
    styles: Ints  # By column.
    has_missing: Mask  # By column.
    values: Floats  # The distinct numbers of each numeric column in turn, rising, as in `ir.schema`.
    value_starts: Ints  # By column, and one more: where its part of `values` begins.

    @property
    def row_count(self) -> int:
        return int(self.samples.ranks.shape[1])

    @property
    def class_count(self) -> int:
        return len(self.schema.target.classes)

    @cached_property
    def most_levels(self) -> int:
        """Of any discrete column."""
        return int(self.samples.sizes[self.styles != NUMERIC].max(initial=0))

    def values_of(self, column: int) -> Floats:
        return self.values[self.value_starts[column] : self.value_starts[column + 1]]


@subkernel
def rank_in_row(samples: Samples, row: int, column: int) -> int:
    """For kernels that follow one row down a tree."""
    at, line = np.uint64(row), np.uint64(column)
    return signed(samples.by_row[at, line] if samples.sizes[line] < SHORT_RANKS else samples.ranks[line, at])


def rank(dataset: Dataset, workers: Workers) -> Ranked:
    table = dataset.table
    ranks = np.empty((len(table.inputs), table.row_count), np.uint32)
    by_row = np.empty(ranks.shape[::-1], np.uint16)
    level_counts = [2 if input.kind is Kind.BOOLEAN else len(input.levels) for input in table.inputs]

    def rank_column(column: int) -> Floats:
        input = table.inputs[column]
        if not input.kind.is_discrete:
            return _rank_numbers(input, table.columns[column], ranks[column])
        np.fmin(table.columns[column], float(level_counts[column]), out=ranks[column], casting="unsafe")
        return _NO_VALUES

    def transpose(first: int) -> None:
        for start in range(first, min(first + _ROWS_WORTH_THREADS, table.row_count), _ROWS_IN_CACHE):
            by_row[start : start + _ROWS_IN_CACHE] = ranks[:, start : start + _ROWS_IN_CACHE].T

    columns = range(len(table.inputs))
    large = table.row_count >= _ROWS_WORTH_THREADS
    values = workers.map(rank_column, columns) if large else list(map(rank_column, columns))
    workers.map(transpose, range(0, table.row_count, _ROWS_WORTH_THREADS))
    counts = [len(distinct) for distinct in values]
    sizes = np.add(counts, level_counts, dtype=np.int64)
    if dataset.target.is_regression:
        samples = Samples(ranks, by_row, sizes, np.empty(0, np.uint32), np.array(dataset.answers, np.float64))
    else:
        samples = Samples(ranks, by_row, sizes, dataset.answers.astype(np.uint32), np.empty(0))
    return Ranked(
        dataset.schema,
        samples,
        styles=np.array([_style(input) for input in table.inputs], np.int64),
        has_missing=ranks.max(axis=1, initial=0) == sizes,
        values=np.concatenate([_NO_VALUES, *values]),
        value_starts=np.cumsum([0, *counts], dtype=np.int64),
    )


def _style(input: Input) -> int:
    if input.kind is Kind.ORDERED:
        return ORDERED
    return NOMINAL if input.kind.is_discrete else NUMERIC


def _rank_numbers(input: Input, column: Floats, ranks: Codes) -> Floats:
    """Fill in the ranks and return the distinct numbers. Only those are sorted, not the rows."""
    if input.kind is Kind.FLOAT32:
        with np.errstate(over="ignore"):
            column = column.astype(np.float32).astype(np.float64)
    column = np.ascontiguousarray(column).view()
    column.flags.writeable = False  # Users' arrays may be read-only, and one signature is enough.
    # Most columns have few values, which a table that fits the processor's cache finds soonest.
    for room in (min(len(column), 2**14), len(column)):
        found = np.empty(room + 1)
        count = _number_distinct(column, np.zeros(2 << room.bit_length(), np.uint32), found, ranks)
        if count <= room:
            break
    order = np.argsort(found[1 : count + 1]) + 1
    places = np.empty(count + 1, np.uint32)
    places[0] = count
    places[order] = np.arange(count, dtype=np.uint32)
    places.take(ranks, out=ranks, mode="wrap")  # The default mode would copy `out` first.
    return found[order]


@lean_kernel
def _number_distinct(column: Floats, slots: Codes, found: Floats, numbers: Codes) -> int:
    """Number the values from 1 as they first appear, and missing ones 0. Stops if `found` fills."""
    count, mask = 0, len(slots) - 1
    for row in range(len(column)):
        value = column[row] + 0.0  # Minus zero is zero.
        if value != value:
            numbers[row] = 0
            continue
        bits = bits_of(value)
        slot = ((bits ^ (bits >> 32)) * _HASH_MULTIPLIER >> 32) & mask
        while slots[slot] != 0 and found[slots[slot]] != value:
            slot = (slot + 1) & mask
        if slots[slot] == 0:
            count += 1
            if count == len(found):
                break
            slots[slot] = count
            found[count] = value
        numbers[row] = slots[slot]
    return count
