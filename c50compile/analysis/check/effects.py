"""Whether taking one rule out of a model would change any decision."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice, pairwise

from c50compile.analysis.check.close_votes import CloseVotes
from c50compile.analysis.diff.halving import Halving, Rest
from c50compile.analysis.diff.rule_pieces import RuleNode, RuleNodes
from c50compile.analysis.diff.sides import Side, is_same
from c50compile.analysis.diff.tree_pieces import TreeNodes
from c50compile.ir.conditions import And
from c50compile.ir.model import Body, Definition, Ruleset
from c50compile.ir.reference import Reference
from c50compile.ir.trees import Leaf
from c50compile.ir.values import GAP, exactly
from c50compile.plan.examples import Box, TooCostly, example_row, is_possible, overlap
from c50compile.plan.solver import Budget, Solver, bits

_MOST_GUESSES = 12
_STEPS_TO_HALVE_ONE = 20_000
_STEPS_TO_HALVE_ALL = 120_000


class Effects:
    """The solver's groups are the rules of the model's stages, in order."""

    def __init__(self, model: Definition, solver: Solver) -> None:
        self.model, self.solver = model, solver
        self.rules = [(at, rule) for at, stage in enumerate(model.stages) for rule in stage.rules]
        self._rules = [rule for _, rule in self.rules]
        starts = accumulate((len(stage.rules) for stage in model.stages), initial=0)
        self._stage_boxes = [solver.before(end) ^ solver.before(start) for start, end in pairwise(starts)]
        # On a row that they are known to fire on, their conditions need not be tested again.
        self._as_fired = [replace(rule, condition=And(())) for rule in self._rules]
        self.side, self._rule_nodes = Side(model, model.schema), RuleNodes()
        self.by_answer: dict[float, int] = {}
        for (_, rule), boxes in zip(self.rules, solver.groups, strict=True):
            self.by_answer[rule.answer] = self.by_answer.get(rule.answer, 0) | boxes
        self._halving_budget = Budget(_STEPS_TO_HALVE_ALL)
        first_match = all(stage.mode == "first" for stage in model.stages)
        self.is_one_list = first_match and isinstance(model.last, Leaf) and model.threshold is None

    def plainly_matters(self, number: int, earlier: int, budget: Budget) -> bool:
        """Most rules show an effect with gaps wherever they allow one, or else in a close vote."""
        solver, (at, _) = self.solver, self.rules[number]
        own = next(bits(solver.groups[number]))
        if self._changes(number, solver.boxes[own], budget):
            return True
        if self.model.stages[at].mode == "first":
            return False
        walk = CloseVotes(solver, self._rules, own, self._stage_boxes[at], earlier)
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
        at, rule = self.rules[number]
        votes = self.model.stages[at].mode == "vote"
        for rival in bits(self.solver.meeting(box) & ~self.by_answer[rule.answer] & ~earlier):
            other_at, other = self.rules[self.solver.owners[rival]]
            is_outvoted = votes and other_at == at and other.vote > rule.vote
            if not is_outvoted and (both := overlap(box, self.solver.boxes[rival])) is not None:
                yield rival, both

    def _guesses(self, number: int, earlier: int, budget: Budget) -> Iterator[Box]:
        """Where no rule for the same answer stands in for it. In one list, it matters nowhere else."""
        solver = self.solver
        allies = self.by_answer[self.rules[number][1].answer] & ~solver.groups[number]
        for own in bits(solver.groups[number]):
            box = solver.boxes[own]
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
        """Try one row of a box, with gaps wherever the box allows, so that few rules fire on it."""
        inputs = self.model.schema.inputs
        if not is_possible(box, inputs):
            return False
        row = example_row({at: GAP if values.gap else values for at, values in box.items()}, inputs, GAP)
        point = {at: exactly(inputs[at], inputs[at].encode(row[at])) for at in box if row[at] is not None}
        fired: list[int] = []
        for other in self.solver.owners_of(self.solver.holding(point, GAP)):
            fired.append(other)
            if other != number and self.model.stages[self.rules[other][0]].mode == "first":
                break
        budget.spend(30 + len(inputs) // 8 + 2 * len(fired))
        first, second = (
            self.side.answer(Reference(self._with_only(kept)).decide(row).answer)
            for kept in (fired, [other for other in fired if other != number])
        )
        return not is_same(first, second)

    def _with_only(self, numbers: list[int]) -> Definition:
        body: Leaf | Body = self.model.last
        for at, stage in reversed(list(enumerate(self.model.stages))):
            rules = tuple(self._as_fired[number] for number in numbers if self.rules[number][0] == at)
            body = replace(stage, rules=rules, otherwise=body)
        assert isinstance(body, Ruleset)
        return replace(self.model, body=body)

    @cached_property
    def _rest(self) -> Rest:
        return Rest.of(self.side, self._rule_nodes, TreeNodes())

    @cached_property
    def _nodes(self) -> list[RuleNode | None]:
        return [self._rule_nodes.node(self.side, rule) for rule in self._rules]

    def _matters_somewhere(self, number: int) -> bool:
        budget = Budget(_STEPS_TO_HALVE_ONE, self._halving_budget)
        budget.spend(1)
        at, is_exact = self.rules[number][0], True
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
