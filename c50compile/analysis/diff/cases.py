"""Meeting two models case by case. Each row falls into one case of a model: a first-match rule, a leaf,
or the rest."""

from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from c50compile.analysis.diff.aspects import RowResult
from c50compile.analysis.diff.branches import BranchSets
from c50compile.analysis.diff.deciders import Deciders
from c50compile.analysis.diff.sides import Side
from c50compile.analysis.diff.sum_pieces import TermNodes
from c50compile.analysis.diff.tree_pieces import TreeNodes
from c50compile.ir.trees import Tree
from c50compile.ir.values import ANYTHING
from c50compile.plan.plan import TreePlan
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf, Step
from c50compile.plan.rules import FirstMatch
from c50compile.regions.boxes import Box, boxes_of, overlap
from c50compile.regions.derived import unreal_boxes
from c50compile.regions.solver import Budget, Solver, bits
from c50compile.support import progress

Basis = Callable[[RowResult], Hashable]  # All of a score that matters.


class Case(NamedTuple):
    result: RowResult | None  # None where it depends on sums: a blend, a vote or a sum of trees.
    reason: str | None  # None where that varies too.


class Overlap(NamedTuple):
    """The rows of a box that fall into no earlier rule, and what each model says of them."""

    box: Box
    earlier: int  # The solver's boxes that come first.
    old: Case
    new: Case


class _Cases:
    """One model in joint codes: the first-match rules that it starts with, and the route behind them."""

    def __init__(self, side: Side) -> None:
        self.side, plan = side, side.plan
        stages = list(takewhile(lambda stage: isinstance(stage, FirstMatch), plan.stages))
        rules = [rule for stage in stages if isinstance(stage, FirstMatch) for rule in stage.rules]
        self.rules = [self.case(rule.outcome) for rule in rules]
        self.groups = [boxes_of(side.lifted_predicate(rule.predicate)) for rule in rules]
        self.route = Route(~0, (), (Blend(),))  # Voting rules, committees and sums are all one case.
        if len(stages) == len(plan.stages):
            if isinstance(plan.last, TreePlan):
                self.route = plan.last.route
            elif isinstance(plan.last, Outcome):
                self.route = Route(~0, (), (plan.last,))
        self.leaves = list(map(self.case, self.route.leaves))
        self.branches = [
            BranchSets(tuple([side.lifted(node.input, branch.values) for branch in node.branches]))
            for node in self.route.nodes
        ]

    def case(self, leaf: RouteLeaf) -> Case:
        assert isinstance(leaf, Outcome | Blend)
        return Case(self.side.fixed(leaf) if isinstance(leaf, Outcome) else None, leaf.reason)

    def ways(self, step: Step, box: Box) -> list[tuple[Step, Box]]:
        """The children of a node that a box's rows go to, each with the rows that do."""
        node = self.route.nodes[step]
        input = self.side.positions[node.input]
        possible = box.get(input, ANYTHING)
        return [
            (node.branches[branch].child, box | {input: values})
            for branch, values in self.branches[step].meeting(possible)
        ]

    def furthest(self, step: Step, box: Box) -> Step:
        """How far down all of a box's rows go together."""
        while step >= 0:
            node = self.route.nodes[step]
            possible = box.get(self.side.positions[node.input], ANYTHING)
            if len(ways := self.branches[step].meeting(possible)) != 1:
                break
            step = node.branches[ways[0][0]].child
        return step

    def ends(self, start: Step, box: Box, budget: Budget) -> Iterator[tuple[Box, Case]]:
        pending = [(start, box)]
        while pending:
            step, box = pending.pop()
            budget.spend(1)
            if step < 0:
                yield box, self.leaves[~step]
            else:
                pending += reversed(self.ways(step, box))

    def likenesses(self, numbers: dict[Hashable, int], basis: Basis, trees: TreeNodes) -> list[int]:
        """A number for each step. Steps with the same number, in either model, decide alike from there on."""
        found = [0] * (len(self.branches) + len(self.leaves))
        has_blends = any(result is None and reason for result, reason in self.leaves)
        blends = self._blends(numbers, trees) if has_blends else {}
        for at, (result, reason) in enumerate(self.leaves):
            key = blends.get(reason, self) if result is None else basis(result)
            found[~at] = numbers.setdefault(key, len(numbers))
        for at, node in reversed(list(enumerate(self.route.nodes))):
            children = [found[branch.child] for branch in node.branches]
            key = (self.side.positions[node.input], self.branches[at].sets, *children)
            found[at] = numbers.setdefault(key, len(numbers))
        return found

    def _blends(self, numbers: dict[Hashable, int], trees: TreeNodes) -> dict[str | None, Hashable]:
        """By its reason, all that decides the rows which a split is the first to blend."""
        model = self.side.model
        assert isinstance(model.last, Tree)
        terms, nodes = trees.of(self.side, model.last)
        context = numbers.setdefault((terms, model.threshold, self.side.labels), len(numbers))
        return {reason: (context, node) for reason, node in zip(model.last.reasons, nodes, strict=True)}


class Meeting:
    """The solver holds the old model's rules, then the new one's, then the boxes of their decisions, and
    last those that hold no real row. All is made when it is first needed, which can raise TooCostly."""

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new, self.terms = old, new, TermNodes()

    @cached_property
    def _old(self) -> _Cases:
        return _Cases(self.old)

    @cached_property
    def _new(self) -> _Cases:
        return _Cases(self.new)

    @cached_property
    def deciders(self) -> Deciders:
        return Deciders(self.old, self.new, sum(map(len, self._old.groups + self._new.groups)))

    @cached_property
    def solver(self) -> Solver:
        groups = [*self._old.groups, *self._new.groups, self.deciders.boxes, unreal_boxes(self.old.joint)]
        return Solver(self.old.joint.inputs, groups)

    @property
    def unreal(self) -> int:
        return self.solver.groups[-1]

    @cached_property
    def _old_boxes(self) -> int:
        return self.solver.before(len(self._old.groups))

    @cached_property
    def _new_boxes(self) -> int:
        return self.solver.before(len(self._old.groups) + len(self._new.groups)) ^ self._old_boxes

    def overlaps(self, budget: Budget, basis: Basis | None, trees: TreeNodes) -> Iterator[Overlap]:
        """They hold every row; but with a `basis`, not those on which it is seen to be the same in both."""
        solver, old, new = self.solver, self._old, self._new
        twins: dict[Hashable, int] = {}  # The new model's boxes, by what they hold.
        for position in bits(self._new_boxes):
            key = frozenset(solver.boxes[position].items())
            twins[key] = twins.get(key, 0) | 1 << position
        # A row that has passed a box in the old model cannot stop at the same box in the new one.
        candidates = self._new_boxes
        for position in bits(self._old_boxes):
            progress.report("comparing", position / (len(solver.boxes) + len(old.branches)))
            box, case = solver.boxes[position], old.rules[solver.owners[position]]
            yield from self._with_new(box, (1 << position) - 1, case, candidates, new.route.root, budget)
            candidates &= ~twins.get(frozenset(box.items()), 0)
        numbers: dict[Hashable, int] = {}
        likenesses = basis and [cases.likenesses(numbers, basis, trees) for cases in (old, new)]
        pending: list[tuple[Step, Step, Box]] = [(old.route.root, new.route.root, {})]
        while pending:
            step, new_step, box = pending.pop()
            budget.spend(1)
            new_step = new.furthest(new_step, box)
            if not candidates and likenesses and likenesses[0][step] == likenesses[1][new_step]:
                continue
            if step < 0:
                yield from self._with_new(
                    box, self._old_boxes, old.leaves[~step], candidates, new_step, budget
                )
            else:
                progress.report(
                    "comparing", (len(solver.boxes) + step) / (len(solver.boxes) + len(old.branches))
                )
                pending += [(child, new_step, part) for child, part in reversed(old.ways(step, box))]

    def _with_new(
        self, box: Box, earlier: int, old: Case, candidates: int, start: Step, budget: Budget
    ) -> Iterator[Overlap]:
        """One case of the old model, cut up by those of the new."""
        solver, own = self.solver, self._new_boxes
        if holding := own and solver.holding(box) & own:
            own &= 2 * (holding & -holding) - 1  # No row gets past the first box that holds them all.
        for position in bits(own and solver.meeting(box) & own & candidates):
            budget.spend(2)
            if (both := overlap(box, solver.boxes[position])) is not None:
                new = self._new.rules[solver.owners[position] - len(self._old.groups)]
                yield Overlap(both, earlier | own & (1 << position) - 1, old, new)
        if not holding:
            for part, new in self._new.ends(start, box, budget):
                yield Overlap(part, earlier | own, old, new)
