"""A model as a list of cases, of which each row falls into one: a first-match rule, a leaf, or the rest."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from c50compile.analysis.diff.sides import Answer, Side
from c50compile.ir.values import ANYTHING, ValueSet
from c50compile.plan.examples import Box, boxes_of, overlap
from c50compile.plan.plan import TreePlan
from c50compile.plan.routes import Ballot, Outcome, Route, Step
from c50compile.plan.rules import FirstMatch
from c50compile.plan.solver import Budget, Solver, bits


class Case(NamedTuple):
    """The rows of a box that fall into no earlier rule."""

    box: Box
    earlier: int  # The solver's boxes that come first.
    answer: Answer | None  # None where it depends on sums: a blend or a vote.
    reason: str | None  # None where that varies too.
    other_step: Step | None = None  # How far down the other model's tree all these rows go together.


class _Fork:
    """A fork in joint codes. It can have thousands of arms, so they are found by bisection."""

    def __init__(self, input: int, arms: Sequence[tuple[ValueSet, Step]]) -> None:
        self.input, self.arms = input, arms
        spans = sorted((high, arm) for arm, (values, _) in enumerate(arms) for _, high in values.spans())
        self._highs, self._owners = [high for high, _ in spans], [arm for _, arm in spans]
        self._gap_arms = [arm for arm, (values, _) in enumerate(arms) if values.gap]

    def ways(self, box: Box) -> list[tuple[Step, ValueSet]]:
        """The children that a box's rows go to, each with the values that do."""
        possible = box.get(self.input, ANYTHING)
        near = set(self._gap_arms if possible.gap else ())
        for low, high in possible.spans():
            first = 0 if low is None else bisect_right(self._highs, low)
            near.update(self._owners[first : bisect_left(self._highs, high) + 1])
        arms = (self.arms[arm] for arm in sorted(near))
        return [(child, arriving) for values, child in arms if (arriving := values & possible)]


class Cases:
    """The solver holds both models' rules, the old one's first."""

    def __init__(self, side: Side) -> None:
        self.side, plan = side, side.plan
        stages = list(takewhile(lambda stage: isinstance(stage, FirstMatch), plan.stages))
        rules = [rule for stage in stages if isinstance(stage, FirstMatch) for rule in stage.rules]
        self.outcomes = [rule.outcome for rule in rules]
        self.groups = [boxes_of(side.lifted_predicate(rule.predicate)) for rule in rules]
        self._route: Route | None = None
        if len(stages) == len(plan.stages):
            if isinstance(plan.last, TreePlan):
                self._route = plan.last.route
            elif isinstance(plan.last, Outcome):
                self._route = Route(~0, (), (plan.last,))
        self._root = self._route.root if self._route else ~0
        self._forks = [
            _Fork(
                side.positions[fork.input], [(side.lifted(fork.input, a.values), a.child) for a in fork.arms]
            )
            for fork in (self._route.forks if self._route else ())
        ]

    @cached_property
    def most(self) -> int:
        """There are no more cases than this."""
        return sum(map(len, self.groups)) + 1 + sum(len(fork.arms) - 1 for fork in self._forks)

    def all(self, other: "Cases", solver: Solver, budget: Budget) -> Iterator[Case]:
        """The old model's cases."""
        own = solver.before(len(self.groups))
        yield from self._rules({}, solver, own, 0, budget)
        yield from self._ends({}, own, self._root, budget, other)

    def within(self, case: Case, solver: Solver, skipped: int, budget: Budget) -> Iterator[Case]:
        """The new model's cases that meet one of the old, cut down to its box."""
        first = len(solver.groups) - len(self.groups)
        own = solver.everything ^ solver.before(first)
        if holding := own and solver.holding(case.box) & own:
            own &= 2 * (holding & -holding) - 1  # No row gets past the first box that holds them all.
        yield from self._rules(case.box, solver, own & ~skipped, first, budget)
        if not holding:
            yield from self._ends(
                case.box, own, self._root if case.other_step is None else case.other_step, budget
            )

    def _rules(self, box: Box, solver: Solver, among: int, first: int, budget: Budget) -> Iterator[Case]:
        for position in bits(among and solver.meeting(box) & among):
            budget.spend(2)
            if (both := overlap(box, solver.boxes[position])) is not None:
                outcome = self.outcomes[solver.owners[position] - first]
                earlier = ((1 << position) - 1) ^ solver.before(first)
                yield Case(both, earlier, self.side.answer(outcome.answer), outcome.reason)

    def _ends(
        self, box: Box, earlier: int, start: Step, budget: Budget, other: "Cases | None" = None
    ) -> Iterator[Case]:
        if self._route is None:
            yield Case(box, earlier, None, None)
            return
        pending = [(start, box, other._root if other else ~0)]
        while pending:
            step, box, other_step = pending.pop()
            budget.spend(1)
            while other and other_step >= 0 and len(ways := other._forks[other_step].ways(box)) == 1:
                other_step = ways[0][0]
            if step < 0:
                exit = self._route.exits[~step]
                assert not isinstance(exit, Ballot)
                answer = self.side.answer(exit.answer) if isinstance(exit, Outcome) else None
                yield Case(box, earlier, answer, exit.reason, other_step)
            else:
                fork = self._forks[step]
                pending += [
                    (child, box | {fork.input: values}, other_step) for child, values in fork.ways(box)[::-1]
                ]
