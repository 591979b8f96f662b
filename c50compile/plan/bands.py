"""The tests that a decision makes of scores, as levels that every target can settle alike."""

from bisect import bisect_left
from dataclasses import dataclass

from c50compile.ir.schema import Input


@dataclass(frozen=True)
class Bands:
    """A probability, or the score, cut into the stretches that a decision tells apart.

    A row's level is the number of `edges` that its score is above. An Outcome has its level already, and
    a sum with one total has `total_cuts` for it. Other results work it out from their scores, in doubles.
    """

    label: int | None  # The class whose probability it is; None for the score.
    edges: tuple[float, ...]  # Rising. Each is a little off the stated cut, so that rounding cannot decide.
    input: Input  # Ordered, with levels such as "0.08 to 0.2". It is never missing or unseen.

    def level(self, score: float) -> int:
        return bisect_left(self.edges, score)
