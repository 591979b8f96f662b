"""What the scorer gives for many rows."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.scoring.lookup import Positions


class Scores(NamedTuple):
    """What is not wanted is None."""

    answers: NDArray[Any]  # Classes' positions, or for regression numbers.
    probabilities: Floats | None = None
    reasons: Positions | None = None  # Positions in the plan's reasons.
    factors: Positions | None = None  # A column for each rank: positions in the plan's factors, or -1.
    levels: Positions | None = None  # A column for each of the plan's bands.
    points: Floats | None = None
    decisions: Positions | None = None  # Positions in the classes of the plan's decision,
    decision_reasons: Positions | None = None  # and in its reasons.

    def take(self, rows: Positions) -> "Scores":
        return Scores._make([None if part is None else part.take(rows, axis=0) for part in self])

    def put(self, rows: Positions | slice, scores: "Scores") -> None:
        for whole, part in zip(self, scores, strict=True):
            if whole is not None and part is not None:
                whole[rows] = part
