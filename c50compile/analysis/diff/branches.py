"""Which branches of a node a set of values goes down."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from c50compile.ir.values import ValueSet

_FEW = 8


class BranchSets:
    """Sets that do not overlap. There can be thousands, which are then found by bisection."""

    __slots__ = ("_highs", "_missing_takers", "_owners", "sets")

    def __init__(self, sets: Sequence[ValueSet]) -> None:
        self.sets = sets
        if len(sets) > _FEW:
            spans = sorted((high, branch) for branch, values in enumerate(sets) for high in values.highs())
            self._highs, self._owners = [high for high, _ in spans], [branch for _, branch in spans]
            self._missing_takers = [branch for branch, values in enumerate(sets) if values.has_missing]

    def meeting(self, possible: ValueSet) -> list[tuple[int, ValueSet]]:
        """The positions of the branches that take some of these values, each with those that it takes."""
        near = self._near(possible) if len(self.sets) > _FEW else range(len(self.sets))
        return [(branch, arriving) for branch in near if (arriving := self.sets[branch] & possible)]

    def _near(self, possible: ValueSet) -> Iterable[int]:
        near = set(self._missing_takers if possible.has_missing else ())
        for low, high in possible.spans():
            first = 0 if low is None else bisect_right(self._highs, low)
            near.update(self._owners[first : bisect_left(self._highs, high) + 1])
        return sorted(near)
