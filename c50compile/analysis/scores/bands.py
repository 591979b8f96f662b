"""Cutting ordered values into bands of about equal weight."""

import numpy as np

from c50compile.data.table import Floats
from c50compile.scoring.lookup import Positions

_BANDS = 10
_LEAST_SHARE = 0.01


def equal_bands(weights: Floats, count: int) -> Positions:
    """The band of each distinct value, counted from 0. A value is never split, so there may be fewer."""
    middles = (weights.cumsum() - weights / 2) / weights.sum()
    bands = np.minimum(middles * count, count - 1).astype(np.intp)
    return np.cumsum(np.diff(bands, prepend=bands[0]) > 0)


def score_bands(weights: Floats) -> Positions:
    """Tenths; but a model that has only a few scores gets a band for each."""
    if len(weights) <= _BANDS:
        return np.arange(len(weights))
    bands = equal_bands(weights, _BANDS)
    # A sliver between two large ties joins the band above it.
    stands = np.bincount(bands, weights) >= _LEAST_SHARE * weights.sum()
    return np.asarray((np.cumsum(stands) - stands)[bands])


def band_text(lowest: float, highest: float, style: str = ".4f") -> str:
    low, high = format(lowest, style), format(highest, style)
    return low if low == high else f"{low} to {high}"
