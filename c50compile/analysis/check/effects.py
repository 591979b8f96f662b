"""Whether taking one rule out of a model would change any prediction, or any band that a decision tests."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice, pairwise

from c50compile.analysis.check.close_votes import CloseVotes
from c50compile.analysis.diff.aspects import Answer, is_same
from c50compile.analysis.diff.halving import Halving, Rest
from c50compile.analysis.diff.rule_pieces import RuleNode, RuleNodes
from c50compile.analysis.diff.sides import Side
from c50compile.analysis.diff.sum_pieces import TermNodes
from c50compile.analysis.diff.tree_pieces import TreeNodes
from c50compile.ir.conditions import And
from c50compile.ir.model import Body, Definition, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Row
from c50compile.ir.trees import Leaf
from c50compile.ir.values import MISSING, exactly
from c50compile.regions.boxes import Box, TooCostly, example_row, is_possible, overlap
from c50compile.regions.solver import Budget, Solver, bits

_MOST_GUESSES = 12
_STEPS_TO_HALVE_ONE = 20_000
_STEPS_TO_HALVE_ALL = 120_000


class Effects:
    """The solver's groups are the rules of the model's stages, in order."""

    def __init__(self, model: Definition, solver: Solver) -> None:
        self.model, self.solver = model, solver
        self.rules = [rule for stage in model.stages for rule in stage.rules]
        self.stage_of = [at for at, stage in enumerate(model.stages) for _ in stage.rules]
        starts = accumulate((len(stage.rules) for stage in model.stages), initial=0)
        self._by_stage = [solver.before(end) ^ solver.before(start) for start, end in pairwise(starts)]
        self._by_answer: dict[float, int] = {}
        for rule, boxes in zip(self.rules, solver.groups, strict=True):
            self._by_answer[rule.answer] = self._by_answer.get(rule.answer, 0) | boxes
        # On a row that they are known to fire on, their conditions need not be tested again.
        self._as_fired = [replace(rule, condition=And(())) for rule in self.rules]
        self.side, self._rule_nodes = Side(model, model.schema, range(len(model.schema.inputs))), RuleNodes()
        self._halving_budget = Budget(_STEPS_TO_HALVE_ALL)
        # Few rules fire on a row of missing values, but a tree behind them would follow it to every leaf.
        self._prefers_missing = isinstance(model.last, Leaf)
        first_match = all(stage.mode == "first" for stage in model.stages)
        uses_scores = bool(model.threshold or model.costs or self.side.bands)
        self.is_one_list = first_match and isinstance(model.last, Leaf) and not uses_scores

    def plainly_matters(self, number: int, earlier: int, budget: Budget) -> bool:
        """Most rules show an effect on the first row that is tried, or else in a close vote."""
        solver, at = self.solver, self.stage_of[number]
        own = next(bits(solver.groups[number]))
        if self._changes(number, solver.boxes[own], budget):
            return True
        if self.model.stages[at].mode == "first":
            return False
        walk = CloseVotes(solver, self.rules, own, self._by_stage[at], earlier)
        return any(self._changes(number, box, budget) for box in islice(walk.rows(budget), 3))

    def matters(self, number: int, earlier: int, budget: Budget) -> bool:
        """Raises TooCostly if that cannot be told."""
        guesses = self._guesses(number, earlier, budget)
        for box in guesses if self.is_one_list else islice(guesses, _MOST_GUESSES):
            if self._changes(number, box, budget):
                return True
        return not self.is_one_list and self._matters_somewhere(number)

    def _meetings(self, number: int, box: Box, earlier: int) -> Iterator[tuple[int, Box]]:
        """The boxes for other answers that the rule could beat, each with the rows that it shares."""
        at, rule = self.stage_of[number], self.rules[number]
        votes = self.model.stages[at].mode == "vote"
        for rival in bits(self.solver.meeting(box) & ~self._by_answer[rule.answer] & ~earlier):
            other = self.solver.owners[rival]
            is_outvoted = votes and self.stage_of[other] == at and self.rules[other].vote > rule.vote
            if not is_outvoted and (both := overlap(box, self.solver.boxes[rival])) is not None:
                yield rival, both

    def _guesses(self, number: int, earlier: int, budget: Budget) -> Iterator[Box]:
        """Where no rule for the same answer stands in for it. In one list, it matters nowhere else."""
        solver = self.solver
        allies = self._by_answer[self.rules[number].answer] & ~solver.groups[number]
        for own in bits(solver.groups[number]):
            box = solver.boxes[own]
            if (
                not self._prefers_missing
                and (plain := solver.plainly_avoiding(box, earlier | allies)) is not None
            ):
                yield plain
            for avoided in (solver.everything ^ solver.groups[number], earlier | allies):
                if (alone := solver.avoiding(box, avoided, budget)) is not None:
                    yield alone
            for rival, both in self._meetings(number, box, earlier):
                in_the_way = earlier | (allies & (1 << rival) - 1 if self.is_one_list else allies)
                if (found := solver.avoiding(both, in_the_way, budget)) is not None:
                    yield found
                elif solver.avoiding(box, in_the_way, budget) is None:
                    break  # Later rivals have still more in their way.

    def _changes(self, number: int, box: Box, budget: Budget) -> bool:
        """Try one row of a box."""
        inputs = self.model.schema.inputs
        if not is_possible(box, inputs):
            return False
        if self._prefers_missing:
            row = example_row(
                {at: MISSING if values.has_missing else values for at, values in box.items()}, inputs, MISSING
            )
        else:
            row = example_row(box, inputs)
        known = (at for at in self.solver.axes if row[at] is not None)
        point = {at: exactly(inputs[at], inputs[at].encode(row[at])) for at in known}
        fired: list[int] = []
        for other in self.solver.owners_of(self.solver.holding(point, MISSING)):
            fired.append(other)
            if other != number and self.model.stages[self.stage_of[other]].mode == "first":
                break
        budget.spend(30 + len(inputs) // 8 + 2 * len(fired))
        with_it, without = self._answer(fired, row), self._answer([n for n in fired if n != number], row)
        return not is_same(with_it[0], without[0]) or with_it[1] != without[1]

    def _answer(self, fired: list[int], row: Row) -> tuple[Answer, tuple[int, ...]]:
        prediction = (Reference(self._with_only(fired)) if fired else self._without_rules).predict(row)
        return self.side.answer(prediction.answer), self.side.levels(prediction)

    @cached_property
    def _without_rules(self) -> Reference:
        return Reference(self._with_only([]))

    def _with_only(self, numbers: list[int]) -> Definition:
        body: Leaf | Body = self.model.last
        for at, stage in reversed(list(enumerate(self.model.stages))):
            rules = tuple(self._as_fired[number] for number in numbers if self.stage_of[number] == at)
            body = replace(stage, rules=rules, otherwise=body)
        assert isinstance(body, Ruleset)
        return replace(self.model, body=body)

    @cached_property
    def _rest(self) -> Rest:
        return Rest.of(
            self.side, self._rule_nodes, TreeNodes(keeps_scores=bool(self.side.bands)), TermNodes()
        )

    @cached_property
    def _nodes(self) -> list[RuleNode | None]:
        return [self._rule_nodes.node(self.side, rule) for rule in self.rules]

    def _matters_somewhere(self, number: int) -> bool:
        budget = Budget(_STEPS_TO_HALVE_ONE, self._halving_budget)
        budget.spend(1)
        at, is_exact = self.stage_of[number], True
        for own in bits(self.solver.groups[number]):
            box = self.solver.boxes[own]
            near = {self._nodes[other] for other in self.solver.owners_of(self.solver.meeting(box))}
            stages = [stage.keeping(near) for stage in self._rest.stages]
            with_it = replace(self._rest, stages=tuple(stages))
            stages[at] = stages[at].without(self._nodes[number])
            halving = Halving(with_it, replace(with_it, stages=tuple(stages)), box)
            if any(self._changes(number, box, budget) for box in halving.suspects(budget)):
                return True
            is_exact &= not halving.soft_boxes
        if not is_exact:
            raise TooCostly
        return False
