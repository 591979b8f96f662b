"""Looking for rows on which one rule tips a vote, by a random walk among the rows that it fires on.

Each step makes one other rule fire or stop firing, and is kept unless it takes the vote further from
a close one. It is the idea of WalkSAT (Selman, Kautz and Cohen, 1994).
"""

import math
import random
from collections.abc import Iterator, Sequence

from c50compile.ir.model import Rule
from c50compile.ir.values import ANYTHING
from c50compile.regions.boxes import Box
from c50compile.regions.solver import Budget, Solver, bits

_STEPS = 500

Point = dict[int, int]  # One cell of each of the solver's axes.


class CloseVotes:
    """For one of the solver's boxes. `rules` are its groups, and `voters` the boxes of this one's ruleset."""

    def __init__(self, solver: Solver, rules: Sequence[Rule], own: int, voters: int, earlier: int) -> None:
        self.solver, self.rules, self.earlier = solver, rules, earlier
        self.box, self.rule = solver.boxes[own], rules[solver.owners[own]]
        self.others = solver.meeting(self.box) & (voters | earlier) & ~solver.groups[solver.owners[own]]
        self.allowed = {
            input: axis.cells_in(self.box.get(input, ANYTHING))
            for input, axis in solver.axes.items()
            if axis.testers & self.others
        }
        self.random = random.Random(own)

    def rows(self, budget: Budget) -> Iterator[Box]:
        """Boxes of one cell on each input, in which the others' votes are within this rule's of a tie."""
        allies: list[int] = []
        rivals: list[int] = []
        for box in bits(self.others & ~self.earlier):
            (allies if self._answer(box) == self.rule.answer else rivals).append(box)
        # It starts at each input's last cell, which is the missing value if that is allowed.
        point = {input: cells.bit_length() - 1 for input, cells in self.allowed.items()}
        fired, excess = self._judged(point)
        for _ in range(_STEPS if rivals else 0):
            budget.spend(2 + len(point) // 8)
            if not excess:
                yield self.box | {at: self.solver.axes[at].values(1 << cell) for at, cell in point.items()}
                excess = math.inf
            unwanted = [box for box in fired if self._is_unwanted(box, excess)]
            wanted = rivals if excess > 0 else allies
            if unwanted and (not wanted or self.random.random() < 0.5):
                moved = self._leaving(self.random.choice(unwanted), point)
            else:
                moved = self._entering(self.random.choice(wanted), point)
            now_fired, now_excess = self._judged(moved)
            if abs(now_excess) <= abs(excess):
                point, fired, excess = moved, now_fired, now_excess

    def _answer(self, box: int) -> float:
        return self.rules[self.solver.owners[box]].answer

    def _is_unwanted(self, box: int, excess: float) -> bool:
        return bool(self.earlier >> box & 1) or (self._answer(box) == self.rule.answer) == (excess > 0)

    def _judged(self, point: Point) -> tuple[list[int], float]:
        """The other boxes that hold the point, and by how much their lead for this rule's class is too
        great, or if negative too small, for it to matter."""
        holding, axes = self.others, self.solver.axes
        for input, cell in point.items():
            holding &= axes[input].takers[cell]
        fired = list(bits(holding))
        if holding & self.earlier:
            return fired, math.inf
        votes: dict[float, int] = {}
        for owner in {self.solver.owners[box] for box in fired}:
            rule = self.rules[owner]
            votes[rule.answer] = votes.get(rule.answer, 0) + rule.vote
        # Without a rival, whether it matters is up to what lies behind the rules.
        lead = votes.pop(self.rule.answer, 0) - max(votes.values(), default=-1)
        return fired, lead if lead > 0 else min(0, lead + self.rule.vote)

    def _entering(self, box: int, point: Point) -> Point:
        moved = dict(point)
        for input in self.solver.boxes[box]:
            cells = self.solver.axes[input].cells_of[box] & self.allowed[input]
            if not cells >> point[input] & 1:
                moved[input] = self._any_of(cells)
        return moved

    def _leaving(self, box: int, point: Point) -> Point:
        axes = self.solver.axes
        ways = [
            (input, cells)
            for input in self.solver.boxes[box]
            if (cells := self.allowed[input] & ~axes[input].cells_of[box])
        ]
        if not ways:
            return point
        input, cells = self.random.choice(ways)
        return point | {input: self._any_of(cells)}

    def _any_of(self, cells: int) -> int:
        start = self.random.randrange(cells.bit_length())
        return start + next(bits(cells >> start))
