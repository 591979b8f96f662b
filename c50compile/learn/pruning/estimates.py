"""The errors that a leaf is expected to make on new rows (Quinlan, 1993, chapter 4)."""

import math
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.trees.nodes import EMPTY_BELOW, weigh
from c50compile.support.kernels import subkernel

# The normal deviate for each confidence, as coarsely as C5.0 has it.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)


class Pessimism(NamedTuple):
    log_confidence: float
    deviate: float
    pooled_below: float  # Lighter branches of a test count together as one leaf.
    min_leaf: float
    heir_share: float  # The least share of a node's weight that its heir has.
    regrow_below: float  # An heir with a smaller share is regrown.
    multipliers: Floats  # By class: what costs have multiplied its weights by.
    heaviest_is_heir: bool = False  # As in C4.5: whatever it tests, and no other if it is a leaf.

    @classmethod
    def of(
        cls, confidence: float, min_cases: float, min_leaf: float, multipliers: Floats, *, regrow: bool
    ) -> "Pessimism":
        deviate = float(np.interp(confidence, _CONFIDENCES, _DEVIATES))
        return cls(math.log(confidence), deviate, min_cases, min_leaf, 0.1, 0.95 * regrow, multipliers)


@subkernel
def leaf_estimate(counts: Floats, index: int, pessimism: Pessimism) -> float:
    """The errors expected of a leaf: those in training, and the distance to their upper confidence bound."""
    weight, right, label = weigh(counts, index)
    if weight < EMPTY_BELOW:
        return 0.0
    # The bound is for the rows as they were before costs weighted them.
    unit = pessimism.multipliers[label ^ 1 if counts.shape[1] == 2 else label]
    errors = (weight - right) / unit
    size = right / pessimism.multipliers[label] + errors
    if errors < 1e-6 or (size > 1 and errors < 0.9999):
        extra = size * (1 - math.exp(pessimism.log_confidence / size))
        if errors >= 1e-6:
            extra += errors * (_normal_bound(size, 1.0, pessimism.deviate) - extra)
    else:
        extra = _normal_bound(size, errors, pessimism.deviate)
    return float(unit * (errors + extra))


@subkernel
def _normal_bound(size: float, errors: float, z: float) -> float:
    """Wilson's interval, corrected for continuity, less the errors themselves."""
    half = errors + 0.5
    if half >= size:
        return 0.67 * (size - errors)
    return (
        size * (half + z * z / 2 + z * math.sqrt(half * (1 - half / size) + z * z / 4)) / (size + z * z)
        - errors
    )
