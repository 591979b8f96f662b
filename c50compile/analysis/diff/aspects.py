"""What a model says of a row, and the respects in which two models can differ on it."""

import math
from collections.abc import Hashable
from enum import Enum, auto
from typing import NamedTuple

Answer = str | float  # A class or an outcome as it is spelled, or for regression the number.

ROUNDING = 1e-12  # Means and blends of the same numbers can be summed in another order.
LEAST_CHANGE = 1e-6  # Of a probability. One model's targets agree no more closely than this.


def is_same(old: Answer, new: Answer) -> bool:
    if isinstance(old, str) or isinstance(new, str):
        return old == new
    return math.isclose(old, new, rel_tol=ROUNDING)


class RowResult(NamedTuple):
    prediction: Answer
    reason: str
    probabilities: tuple[float, ...]  # For the classes of both models.
    points: float | None
    levels: tuple[int, ...]  # In the bands that its decision tells apart.
    # A model without `decide` decides by its prediction.
    decision: Answer
    decision_reason: str


class Aspect(Enum):
    DECISION = auto()
    PREDICTION = auto()
    PROBABILITY = auto()  # A scorecard's points go with it.

    def differs(self, old: RowResult, new: RowResult) -> bool:
        if self is not Aspect.PROBABILITY:
            return not is_same(self.answer(old)[0], self.answer(new)[0])
        if old.points is not None and new.points is not None and not is_same(old.points, new.points):
            return True
        return any(
            abs(a - b) > LEAST_CHANGE for a, b in zip(old.probabilities, new.probabilities, strict=True)
        )

    def answer(self, result: RowResult) -> tuple[Answer, str]:
        """With its reason."""
        if self is Aspect.DECISION:
            return result.decision, result.decision_reason
        return result.prediction, result.reason

    def basis(self, result: RowResult) -> Hashable:
        """All of a score that bears on it."""
        return result.prediction if self is Aspect.PREDICTION else (result.prediction, result.probabilities)

    def kind(self, old: RowResult, new: RowResult) -> Hashable:
        """Equal for rows that change in the same way, for the same reasons. Numbers just rise or fall."""
        before, after = self.answer(old), self.answer(new)
        way: Hashable
        if self is Aspect.PROBABILITY:
            way = len(old.probabilities) == 2 and new.probabilities[0] > old.probabilities[0]
        elif isinstance(before[0], str) or isinstance(after[0], str):
            way = tuple(answer for answer, _ in (before, after) if isinstance(answer, str))
        else:
            way = after[0] > before[0]
        return way, before[1], after[1], old.reason, new.reason
