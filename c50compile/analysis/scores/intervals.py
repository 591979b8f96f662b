"""95% intervals."""

import math
from statistics import NormalDist

Interval = tuple[float, float]

Z = NormalDist().inv_cdf(0.975)
STRICT_Z = NormalDist().inv_cdf(1 - 1e-4)  # For an alarm, which chance should all but never raise.


def effective_rows(weight: float, squares: float) -> float:
    """How many rows of equal weight would tell as much (Kish, 1965)."""
    return float(weight * (weight / squares))


def rate_interval(rate: float, rows: float, z: float = Z) -> Interval:
    """Wilson's (1927), which holds for few rows and for rates near 0."""
    pull = z * z / rows
    middle = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * max(0.0, rate * (1 - rate)) + pull * pull / 4) / (1 + pull)
    return (max(0.0, middle - half) if rate else 0.0, min(1.0, middle + half) if rate < 1 else 1.0)
