"""One class against the rest, at each distinct score; and the measures of how well the score parts them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from c50compile.analysis.scores.groups import Groups
from c50compile.analysis.scores.intervals import Interval, Z, effective_rows
from c50compile.data.table import Floats


@dataclass(frozen=True, eq=False)
class ScoreCounts:
    scores: Floats  # The probabilities of the event that occur, rising.
    weights: Floats  # [2, score]: of the other rows, and of the events.
    squares: Floats  # Likewise.

    @classmethod
    def of(cls, groups: Groups, event: int) -> "ScoreCounts":
        return cls.of_rows(
            groups.probabilities[:, event], groups.truths == event, groups.weights, groups.squares
        )

    @classmethod
    def of_rows(
        cls, chances: Floats, is_event: NDArray[np.bool_], weights: Floats, squares: Floats
    ) -> "ScoreCounts":
        scores, places = np.unique(chances, return_inverse=True)
        cells = places + len(scores) * is_event
        weights, squares = (
            np.bincount(cells, own, 2 * len(scores)).astype(np.float64).reshape(2, -1)
            for own in (weights, squares)
        )
        return cls(scores, weights, squares)

    @cached_property
    def has_both(self) -> bool:
        """Without events, or without other rows, there is nothing to part."""
        return bool(self.weights.any(axis=1).all())

    @property
    def event_rate(self) -> float:
        return float(self.weights[1].sum() / self.weights.sum())

    @cached_property
    def _shares(self) -> Floats:
        return np.asarray(self.weights / self.weights.sum(axis=1, keepdims=True))

    @cached_property
    def _up_to(self) -> Floats:
        """Each side's share of rows at or below a score."""
        return np.cumsum(self._shares, axis=1)

    @cached_property
    def auc(self) -> float:
        """The chance that an event scores above another row. A tie counts as half."""
        return min(1.0, _dot(self._shares[1], self._up_to[0] - self._shares[0] / 2))

    @property
    def auc_interval(self) -> Interval | None:
        """By the variance of DeLong, DeLong and Clarke-Pearson (1988). It needs two rows on each side."""
        below = self._up_to - self._shares / 2
        variance = 0.0
        for side, placements in enumerate((1 - below[1], below[0])):
            total, squares = self.weights[side].sum(), self.squares[side]
            rows = effective_rows(total, squares.sum())
            if rows < 1.5:
                return None
            variance += _dot(squares, (placements - self.auc) ** 2) / total / total * rows / (rows - 1)
        half = Z * float(variance) ** 0.5
        return max(0.0, self.auc - half), min(1.0, self.auc + half)

    @property
    def ks(self) -> float:
        """Kolmogorov and Smirnov's: the widest distance between the two sides' cumulative shares."""
        return min(1.0, float(abs(self._up_to[0] - self._up_to[1]).max()))

    @property
    def brier(self) -> float:
        """The mean squared difference between the probability and what happened."""
        others, events = self.weights
        return (_dot(others, self.scores**2) + _dot(events, (1 - self.scores) ** 2)) / float(
            self.weights.sum()
        )


def _dot(one: Floats, other: Floats) -> float:
    """`@` would wake BLAS's threads, which takes far longer than the sum."""
    return float((one * other).sum())
