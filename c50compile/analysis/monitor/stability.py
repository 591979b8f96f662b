"""The population stability index, and how large chance alone makes it."""

from dataclasses import dataclass

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.measures import log_ratios

_MOST_DRAWS, _FEWEST_DRAWS, _CELLS_DRAWN = 1000, 20, 100_000


@dataclass(frozen=True, eq=False)
class Shift:
    """Two samples, counted in the same cells."""

    expected: Floats  # The cells' shares, as is `actual`.
    actual: Floats
    terms: Floats  # Each cell's part of the index.
    chance: float  # The greatest index in many pairs of such samples from one population.

    @property
    def psi(self) -> float:
        return float(self.terms.sum())

    @property
    def excess(self) -> float:
        return self.psi - self.chance


def shift(expected: Floats, actual: Floats, counted_per_row: float = 1.0) -> Shift | None:
    """None if a sample is empty. Where rules overlap, a row is counted more than once."""
    totals = float(expected.sum()), float(actual.sum())
    if not all(totals):
        return None
    shares = expected / totals[0]
    draws = min(_MOST_DRAWS, max(_FEWEST_DRAWS, _CELLS_DRAWN // len(shares)))
    # RandomState's stream is frozen, so the verdict is the same under any NumPy.
    random = np.random.RandomState(0)
    samples = (random.multinomial(max(1, round(total / counted_per_row)), shares, draws) for total in totals)
    chance = float(psi_terms(*(sample.astype(np.float64) for sample in samples)).sum(axis=1).max())
    return Shift(shares, actual / totals[1], psi_terms(expected, actual), chance)


def psi_terms(expected: Floats, actual: Floats) -> Floats:
    differences, logarithms = log_ratios(actual, expected)
    return differences * logarithms
