"""A boosted committee's prior: votes that only its probabilities count.

Members often all agree, and their votes alone would then call the other classes impossible.
"""

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.floats import significant
from c50compile.learn.arrays import Codes
from c50compile.learn.trees.classifying import Predictions

_LEAST_STRENGTH = 0.5  # In votes. Training rows ask for less than new ones need, as the members fit them.
_MOST_ROWS = 20_000


class VoteTotals:
    """For a sample of the training rows, the members' votes for the true class and for any."""

    def __init__(self, labels: Codes, weights: Floats, class_count: int) -> None:
        self._shares = np.bincount(labels, weights, class_count) / weights.sum()
        # Drawn at random, as a stride could fall in step with the order of the table.
        count = len(labels)
        self._rows = (
            np.arange(count)
            if count <= _MOST_ROWS
            else np.random.RandomState(0).randint(count, size=_MOST_ROWS)
        )
        self._labels, self._weights = labels[self._rows], weights[self._rows]
        self._right, self._all = np.zeros((2, len(self._rows)))

    def add(self, predictions: Predictions) -> None:
        confidence = predictions.confidence[self._rows]
        self._right += confidence * (predictions.predicted[self._rows] == self._labels)
        self._all += confidence

    def prior(self) -> tuple[float, ...]:
        """The classes' shares of as many votes as give the least log loss."""
        strengths, shares = (
            np.geomspace(_LEAST_STRENGTH, 64 * max(1, self._all.max()), 24),
            self._shares[self._labels],
        )
        losses = [
            -(np.log((self._right + votes * shares) / (self._all + votes)) * self._weights).sum()
            for votes in strengths
        ]
        return tuple(
            significant(votes, 3) for votes in (strengths[np.argmin(losses)] * self._shares).tolist()
        )
