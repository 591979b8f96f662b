"""Choosing among a node's candidate splits when they are about equally good."""

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Mask, Records
from c50compile.support.kernels import subkernel

TIE = 1e-9  # Merits that differ by a smaller share differ only by rounding.
NEARLY = 0.999  # C5.0 counts gain ratios this close as equal.


def least_variance(numbers: Floats) -> float:
    """Of a numeric target: any less is rounding."""
    return float(1e-13 * np.abs(numbers).max()) ** 2


def best_columns(merits: Floats, allowed: Mask) -> Ints:
    """By node: the first of the allowed columns with the greatest merit, or NONE."""
    best = np.where(allowed, merits, -np.inf).max(axis=1, keepdims=True)
    leading = allowed & (merits >= best - TIE * np.abs(best))
    return np.where(leading.any(axis=1), leading.argmax(axis=1), NONE)


def most_gain(splits: Records, min_gain: float) -> Ints:
    return best_columns(splits["gain"], (splits["branches"] > 0) & (splits["gain"] >= min_gain))


@subkernel
def displaces(ratio: float, gain: float, width: int, leader: tuple[float, float, int]) -> bool:
    """C5.0's order: the higher gain ratio; if nearly as high, fewer branches, and then the higher gain."""
    best_ratio, best_gain, best_width = leader
    is_simpler = width < best_width or (width == best_width and gain > best_gain)
    return ratio > best_ratio or (ratio > NEARLY * best_ratio and is_simpler)
