"""Ranks merged into few enough bins that every node can count all its columns in one dense histogram."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.arrays import Ints
from c50compile.learn.counting.ranking import NOMINAL, Ranked

_FEWEST_BINS, _MOST_BINS = 127, 1023
_ROWS_PER_BIN = 256


class QuantileBins(NamedTuple):
    """As with ranks, a missing value has the bin `sizes[column]`, after all others."""

    codes: NDArray[np.uint16]  # [row, column]
    sizes: Ints  # By column.
    merged: dict[int, Ints]  # The bin of each rank, for the columns where the two differ.

    def of_ranks(self, column: int) -> Ints:
        """The bin of each rank, and last that of missing values."""
        return self.merged[column] if column in self.merged else np.arange(self.sizes[column] + 1)


def quantile_bins(data: Ranked, weights: Floats, cuts: Mapping[int, Ints] | None = None) -> QuantileBins:
    """`cuts` holds, by column, ranks at which a bin must end."""
    samples, merged = data.samples, {}
    count = int(np.clip(weights.sum() // _ROWS_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    codes, sizes = samples.by_row.copy(), samples.sizes.copy()
    for column in np.flatnonzero(sizes > np.where(data.styles == NOMINAL, _MOST_BINS, count)).tolist():
        totals = np.bincount(samples.ranks[column], weights, sizes[column] + 1)[:-1].astype(np.float64)
        if data.styles[column] == NOMINAL:
            bins = _commonest_levels(totals)
        else:
            bins = _of_similar_weight(totals, count, (cuts or {}).get(column))
        sizes[column] = bins.max() + 1
        merged[column] = np.append(bins, sizes[column])
        codes[:, column] = merged[column].astype(np.uint16)[samples.ranks[column]]
    return QuantileBins(codes, sizes, merged)


def _of_similar_weight(totals: Floats, count: int, cuts: Ints | None) -> Ints:
    # A very common value, such as zero, must not use up the bins of the others.
    totals = np.minimum(totals, totals.sum() / count) + 1e-30
    sums = totals.cumsum()
    steps = np.minimum(((sums - totals / 2) * (count / sums[-1])).astype(np.int64), count - 1)
    ends = steps[1:] != steps[:-1]
    if cuts is not None:
        ends[cuts[(cuts >= 0) & (cuts < len(ends))][:_MOST_BINS]] = True
    return np.append(0, ends.cumsum())


def _commonest_levels(totals: Floats) -> Ints:
    """Each has a bin of its own, and all the rarer ones share the last."""
    bins = np.full(len(totals), _MOST_BINS - 1)
    bins[np.argsort(-totals, kind="stable")[: _MOST_BINS - 1]] = np.arange(_MOST_BINS - 1)
    return bins
