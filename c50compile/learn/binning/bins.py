"""Supervised binning: the cuts of a numeric column that tell most about the class."""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.conditions import Condition, Or
from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind, Value
from c50compile.ir.values import KNOWN, NOTHING, ValueSet, up_to
from c50compile.ir.wording import condition_for, shortest_float32
from c50compile.learn.arrays import Codes, Ints
from c50compile.learn.counting.ranking import Ranked, rank
from c50compile.learn.options import DEFAULT_SIGNIFICANCE, Binning
from c50compile.learn.splitters.merging import Groups, Tournament, merge_neighbours
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option

CHIMERGE_MAX_BINS = 16  # Left to its significance level alone, ChiMerge finds hundreds of bins in noise.
_REGRESSION_BINS = 10

# A column with more distinct values times classes starts from equal runs of neighbouring values.
_MOST_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Bins:
    """Bin i holds the values above cut i - 1, up to and including cut i."""

    input: Input
    cuts: tuple[Value, ...]
    counts: Floats  # [bin, class], with a last row for the missing values. Rows weigh 1 on average.
    _worded: dict[tuple[int, int], Condition] = field(default_factory=dict, repr=False)  # By run of bins.

    def numbers(self, column: Floats) -> Floats:
        """Each code's bin, with missing values left as they are."""
        edges = np.array([values.edges[0] for values in self._below[1:-1]])
        numbers = np.searchsorted(edges, column).astype(np.float64)
        numbers[np.isnan(column)] = np.nan
        return numbers

    def values(self, first: int, last: int) -> ValueSet:
        """Those in a run of bins."""
        edges = self._below[first].edges + self._below[last + 1].edges
        return ValueSet(edges, starts_inside=first == 0, has_missing=False)

    def condition(self, bins: Sequence[int]) -> Condition:
        """What the values in some bins, given in rising order, satisfy."""
        parts, first = [], bins[0]
        for last, following in zip_longest(bins, bins[1:]):
            if following != last + 1:
                if (first, last) not in self._worded:
                    self._worded[first, last] = condition_for(self.values(first, last), self.input)
                parts.append(self._worded[first, last])
                first = following
        return parts[0] if len(parts) == 1 else Or(tuple(parts))

    @cached_property
    def _below(self) -> list[ValueSet]:
        """The values below each bin, and then all."""
        return [NOTHING, *(up_to(self.input, self.input.encode(cut)) for cut in self.cuts), KNOWN]


def find_bins(
    dataset: Dataset,
    method: Binning = "mdlp",
    *,
    significance: float | None = None,
    max_bins: int | None = None,
    always_cut: bool = False,
) -> dict[str, Bins]:
    """The bins of every numeric, date and timestamp column, by name.

    With `always_cut`, a column in which the method finds no cut gets the one of most gain.
    """
    if dataset.target.is_regression:
        raise C50Error(
            f'the target "{dataset.target.name}" is read as numbers, and this needs classes; '
            f"give {option('regression', False)} if its values are classes"
        )
    weights, columns = row_weights(dataset), numeric_columns(dataset)
    found = (column_bins(data, weights, method, significance, max_bins, always_cut) for data in columns)
    return {bins.input.name: bins for bins in found}


def numeric_columns(dataset: Dataset) -> Iterator[Ranked]:
    """Each ranked alone, so that only one is held at a time."""
    table = dataset.table
    with Workers() as workers:
        for position, (input, column) in enumerate(zip(table.inputs, table.columns, strict=True)):
            if not input.kind.is_discrete:
                progress.report("binning", position / len(table.inputs))
                yield rank(replace(dataset, table=Table((input,), (column,), table.row_count)), workers)
    progress.report("binning", 1)


def column_bins(
    data: Ranked,
    weights: Floats,
    method: Binning,
    significance: float | None,
    max_bins: int | None,
    always_cut: bool = False,
) -> Bins:
    (input,), values = data.schema.inputs, data.values
    labels = data.samples.labels if data.class_count else np.zeros(data.row_count, np.uint32)
    counts, run = _value_counts(data.samples.ranks[0], len(values), labels, weights, data.class_count or 1)
    if not len(values):
        return Bins(input, (), counts * [[0], [1]])
    if not data.class_count:
        starts = _quantile_starts(counts[:-1, 0], max_bins or _REGRESSION_BINS)
    elif method == "mdlp":
        starts = _mdlp_starts(counts[:-1], max_bins or len(counts))
    else:
        starts = chimerge_starts(
            counts[:-1], significance or DEFAULT_SIGNIFICANCE, max_bins or CHIMERGE_MAX_BINS
        )
    if always_cut and not starts and len(counts) > 2:
        starts = [_best_cut(np.cumsum(counts[:-1], axis=0)).start]
    cuts = tuple(_midway(input, *values[start * run - 1 : start * run + 1].tolist()) for start in starts)
    return Bins(input, cuts, np.add.reduceat(counts, [0, *starts, len(counts) - 1]))


def _value_counts(
    ranks: Codes, size: int, labels: Codes, weights: Floats, class_count: int
) -> tuple[Floats, int]:
    """Class weights by value, with missing ones last; and how many values each row of them stands for."""
    run = size * class_count // _MOST_CELLS + 1
    rows = (size + run - 1) // run
    places: Ints = ranks.astype(np.int64) if run == 1 else np.where(ranks == size, rows, ranks // run)
    counts = np.bincount(places * class_count + labels, weights, (rows + 1) * class_count)
    return np.asarray(counts, np.float64).reshape(-1, class_count), run


def _quantile_starts(weights: Floats, most: int) -> list[int]:
    """The first row of every bin but the lowest, for bins of about equal weight, or of one value each."""
    if len(weights) <= most:
        return list(range(1, len(weights)))
    # A value goes by its middle, so a very common one has a bin to itself.
    bins = (most * (weights.cumsum() - weights / 2) / weights.sum()).astype(np.int64)
    return [int(start) + 1 for start in np.flatnonzero(np.diff(bins))]


def _mdlp_starts(counts: Floats, most: int) -> list[int]:
    """The first row of every bin but the lowest (Fayyad and Irani, 1993). The best cuts are made first."""
    below = np.vstack([np.zeros(counts.shape[1]), np.cumsum(counts, axis=0)])
    starts: list[int] = []
    candidates: list[tuple[float, int, int, int]] = []
    parts = [(0, len(counts))]
    while len(starts) + 1 < most:
        for low, high in parts:
            if high - low > 1 and (cut := _best_cut(below[low + 1 : high + 1] - below[low])).pays:
                heapq.heappush(candidates, (-cut.saved, low + cut.start, low, high))
        if not candidates:
            break
        _, start, low, high = heapq.heappop(candidates)
        starts.append(start)
        parts = [(low, start), (start, high)]
    return sorted(starts)


class _Cut(NamedTuple):
    start: int  # The first row above it.
    saved: float  # In bits.
    pays: bool  # It saves more bits than it takes to describe.


def _best_cut(lower: Floats) -> _Cut:
    """`lower` holds the running totals of some rows of counts."""
    upper = lower[-1] - lower
    lower_bits, upper_bits = _bits(lower), _bits(upper)
    best = int((lower_bits + upper_bits)[:-1].argmin())
    saved = float(lower_bits[-1] - lower_bits[best] - upper_bits[best])
    whole, low, high = (
        [n for n in side.tolist() if n > 1e-9] for side in (lower[-1], lower[best], upper[best])
    )

    def class_bits(counts: list[float], bits: float) -> float:
        return len(counts) * bits / max(sum(counts), 1e-9)

    cost = math.log2(max(sum(whole) - 1, 1)) + math.log2(max(3 ** len(whole) - 2, 1))
    cost += (
        class_bits(low, lower_bits[best])
        + class_bits(high, upper_bits[best])
        - class_bits(whole, lower_bits[-1])
    )
    return _Cut(best + 1, saved, len(whole) > 1 and saved > cost)


def _bits(counts: Floats) -> Floats:
    """Each row's entropy times its weight."""
    totals = counts @ np.ones(counts.shape[1])
    logs = np.log2(np.maximum(counts, 1e-300))
    return np.asarray(totals * np.log2(np.maximum(totals, 1e-300)) - np.einsum("ij,ij->i", counts, logs))


def chimerge_starts(counts: Floats, significance: float, most: int) -> list[int]:
    """The first row of every bin but the lowest (Kerber, 1992)."""
    groups = Groups(counts.copy(), counts.sum(axis=1), np.arange(len(counts)), np.empty(0))
    freedom = max(1, int(np.count_nonzero(counts.sum(axis=0))) - 1)
    rows, classes = counts.shape
    merge_neighbours(groups, rows, classes, math.log(significance), most, freedom, Tournament.sized(rows))
    return [int(start) for start in np.flatnonzero(groups.sizes)[1:]]


def _midway(input: Input, low: float, high: float) -> Value:
    """The cut between two neighbouring codes: their middle, as near as the input's type has one."""
    if not input.kind.is_floating:
        value = input.decode(float((int(low) + int(high)) // 2))
        assert value is not None
        return value
    if math.isinf(low) or math.isinf(high):
        return low if math.isfinite(low) else min(0.0, high - max(1.0, abs(high) / 2))
    if input.kind is Kind.FLOAT32:
        middle = to_float32((low + high) / 2)
        return shortest_float32(middle if middle < high else low)
    middle = float((Decimal(repr(low)) + Decimal(repr(high))) / 2)
    return middle if middle < high else low
