"""A model as a list of cases, of which each row falls into one: a first-match rule, a leaf, or the rest."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from c50compile.analysis.diff.sides import Answer, Side
from c50compile.ir.values import ANYTHING, ValueSet
from c50compile.plan.examples import Box, boxes_of, overlap
from c50compile.plan.plan import TreePlan
from c50compile.plan.routes import Ballot, Outcome, Route
from c50compile.plan.rules import FirstMatch
from c50compile.plan.solver import Budget, Solver, bits


class Case(NamedTuple):
    """The rows of a box that fall into no earlier rule."""

    box: Box
    earlier: int  # The solver's boxes that come first.
    answer: Answer | None  # None where it depends on sums: a blend or a vote.
    reason: str | None  # None where that varies too.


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
        self._forks: list[tuple[int, list[tuple[ValueSet, int]]]] = [
            (side.positions[fork.input], [(side.lifted(fork.input, a.values), a.child) for a in fork.arms])
            for fork in (self._route.forks if self._route else ())
        ]

    def within(
        self, box: Box, solver: Solver, first: int, budget: Budget, skipped: int = 0
    ) -> Iterator[Case]:
        """Those that meet a box, cut down to it. This model's rules are the solver's groups from `first`."""
        others = solver.before(first)
        own = solver.before(first + len(self.groups)) ^ others
        holding = solver.holding(box) & own
        for position in bits(solver.meeting(box) & own):
            budget.spend(1)
            if not skipped >> position & 1 and (both := overlap(box, solver.boxes[position])) is not None:
                outcome = self.outcomes[solver.owners[position] - first]
                earlier = ((1 << position) - 1) ^ others
                yield Case(both, earlier, self.side.answer(outcome.answer), outcome.reason)
            if holding >> position & 1:
                return
        yield from self._ends(box, own, budget)

    def _ends(self, box: Box, earlier: int, budget: Budget) -> Iterator[Case]:
        if self._route is None:
            yield Case(box, earlier, None, None)
            return
        pending = [(self._route.root, box)]
        while pending:
            step, box = pending.pop()
            if step < 0:
                exit = self._route.exits[~step]
                assert not isinstance(exit, Ballot)
                answer = self.side.answer(exit.answer) if isinstance(exit, Outcome) else None
                yield Case(box, earlier, answer, exit.reason)
                continue
            input, arms = self._forks[step]
            budget.spend(len(arms))
            possible = box.get(input, ANYTHING)
            for values, child in reversed(arms):
                if arriving := values & possible:
                    pending.append((child, box if arriving == possible else box | {input: arriving}))
