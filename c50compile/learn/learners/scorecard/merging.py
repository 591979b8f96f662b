"""Coarse classing: neighbouring bins are merged until the rest are large and differ in rate."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_DIFFERENT = 2.7  # The G statistic from which two bins stay apart: one-sided, 5%.


class Run(NamedTuple):
    """The fine bins from `first` up to the next run's."""

    first: int
    events: float
    weight: float

    def joined(self, following: "Run") -> "Run":
        return Run(self.first, self.events + following.events, self.weight + following.weight)


def deviance(runs: Sequence[Run]) -> float:
    """Twice the log loss, if each run is given its own rate."""
    total = 0.0
    for _, events, weight in runs:
        if 0 < (rate := events / weight) < 1:
            total -= 2 * (events * math.log(rate) + (weight - events) * math.log1p(-rate))
    return total


def in_order(runs: Sequence[Run], sign: int) -> list[Run]:
    """Pool adjacent violators, so that the rates rise (1) or fall (-1)."""
    pooled: list[Run] = []
    for run in runs:
        while pooled and sign * (run.events * pooled[-1].weight - pooled[-1].events * run.weight) <= 0:
            run = pooled.pop().joined(run)
        pooled.append(run)
    return pooled


def merged(fine: Sequence[Run], least: float, most: int) -> list[Run]:
    """Pairs with a run lighter than `least` go first, and then the pairs that differ least."""

    def priority(left: Run, right: Run) -> tuple[bool, float]:
        difference = deviance([left.joined(right)]) - deviance([left, right])
        return min(left.weight, right.weight) >= least, difference

    runs = list(fine)
    pairs = [priority(*pair) for pair in pairwise(runs)]
    while pairs and ((lowest := min(pairs)) < (True, _DIFFERENT) or len(runs) > most):
        at = pairs.index(lowest)
        runs[at : at + 2] = [runs[at].joined(runs[at + 1])]
        start = max(at - 1, 0)
        pairs[start : at + 2] = [priority(*pair) for pair in pairwise(runs[start : at + 2])]
    return runs
