"""C5.0's reweighting between trials. Rows that a trial gets wrong gain weight by equal additions."""

import numpy as np
from numpy.typing import NDArray

from c50compile.learn.arrays import Codes, Weights

_LEAST_WEIGHT = 0.001
_NO_ERRORS = 0.1
_NO_BETTER_THAN_CHANCE = 0.49
# On this many rows, once the lightest weight has fallen this far, trees grow without the lightest rows.
_MANY_ROWS, _FAR_LIGHTER = 4002, 0.2


class Booster:
    """Call `record` with each trial's predictions, and then `reweight` unless boosting stops."""

    def __init__(self, labels: Codes, weights: Weights, classes: int, trials: int, lightest: float) -> None:
        self.weights = weights
        self._labels, self._trials, self._recorded = labels.astype(np.int32), trials, 0
        self._lightest = min(1.0, lightest)  # What a row weighs that no trial has got wrong.
        self._votes = np.zeros(len(labels) * classes, np.float32)  # [row, class], flat.
        self._offsets = np.arange(len(labels)) * classes
        self._leading_votes = np.zeros(len(labels), np.float32)

    def record(self, predicted: NDArray[np.int32], confidence: Weights) -> None:
        self._recorded += 1
        cells = self._offsets + predicted
        votes = self._votes[cells] = self._votes.take(cells) + confidence
        np.maximum(self._leading_votes, votes, out=self._leading_votes)
        if self._recorded > self._trials / 2:
            # A row is retired once the trials to come could not put it right.
            reachable = self._votes.take(self._offsets + self._labels) + (self._trials - self._recorded)
            self.weights = self.weights * (self._leading_votes <= reachable)
        self._is_active = self.weights > 0
        self.active_count = int(np.count_nonzero(self._is_active))
        self._is_wrong = (predicted != self._labels) & self._is_active
        self._wrong = float((self.weights * self._is_wrong).sum(dtype=float))
        self._right = float((self.weights * ~self._is_wrong).sum(dtype=float))

    @property
    def is_perfect(self) -> bool:
        return self._wrong < _NO_ERRORS

    @property
    def is_useless(self) -> bool:
        return self._wrong >= _NO_BETTER_THAN_CHANCE * self.active_count

    def reweight(self) -> None:
        """Move the wrong rows' share of the weight halfway to one half, and make the weights average 1."""
        if not self._right:
            return
        shift = (self._right - self._wrong) / 4
        scale = self.active_count / (self._right + self._wrong)
        shrinkage = scale * (1 - shift / self._right)
        addition = shift / max(1, int(np.count_nonzero(self._is_wrong)))
        weights = self.weights.astype(np.float64)
        weights = np.where(self._is_wrong, scale * (weights + addition), shrinkage * weights)
        self.weights = np.maximum(weights, _LEAST_WEIGHT).astype(np.float32) * self._is_active
        self._lightest *= shrinkage

    def growing_weights(self) -> Weights:
        if len(self.weights) < _MANY_ROWS or self._lightest > _FAR_LIGHTER:
            return self.weights
        return self.weights * (self.weights > self._lightest + _LEAST_WEIGHT)
