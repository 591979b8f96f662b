"""Choosing among classes with one GREATEST."""

from collections.abc import Mapping

from c50compile.ir.schema import Level
from c50compile.plan.plan import ClassCut
from c50compile.targets.sql.layout import case
from c50compile.targets.sql.spelling import Spelling


class Ranking:
    """Classes by how they win ties: the tie_class has the highest rank, and then the first in order.

    Whole votes are *packed* as `votes * count + rank`. The greatest packed total then holds both the winner
    and its votes, and no sum has to be written twice.
    """

    def __init__(self, spelling: Spelling, labels: tuple[Level, ...], tie_class: int) -> None:
        self.spelling, self.count, self.tie_class = spelling, len(labels), tie_class
        self.preferred = sorted(range(self.count), key=lambda label: label != tie_class)
        self.ranks = {label: rank for rank, label in enumerate(reversed(self.preferred))}
        self.labels = labels
        self.labels_by_rank = [labels[label] for label in reversed(self.preferred)]

    def best(self, scaled_totals: Mapping[int, str]) -> str:
        """From each class's votes times `count`."""
        return self.spelling.greatest([f"{total} + {self.ranks[c]}" for c, total in scaled_totals.items()])

    def rank_in(self, packed: str) -> str:
        return self.spelling.remainder(packed, self.count)

    def votes_in(self, packed: str) -> str:
        return self.spelling.quotient(packed, self.count)

    def sign(self, label: int) -> int:
        """Of two classes, one sum will do: the *margin* of the other class over the tie_class."""
        return -1 if label == self.tie_class else 1

    def by_margin(self, margin: str, tolerance: str = "0") -> str:
        tie_class, other = (self.spelling.constant(self.labels[label]) for label in self.preferred)
        return self.spelling.either(f"{margin} > {tolerance}", other, tie_class)

    def by_threshold(self, threshold: ClassCut, probability: str) -> str:
        """The rank of the class that a threshold gives; NULL if the probability is."""
        bar = self.spelling.double(threshold.least)
        reached, missed = self.ranks[threshold.label], self.ranks[threshold.other]
        return case([(f"{probability} >= {bar}", str(reached)), (f"{probability} < {bar}", str(missed))])
