"""Finding where two models differ, and proving that they do so nowhere else, as far as a budget goes.

Cases of one model are met with cases of the other. Where both have a fixed answer, that settles it.
Where one blends or votes, their overlap is halved until it is settled.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile

from c50compile.analysis.diff.cases import Meeting, Overlap
from c50compile.analysis.diff.halving import Halving, Rest
from c50compile.analysis.diff.rule_pieces import RuleNodes
from c50compile.analysis.diff.sides import Answer, Side, is_same
from c50compile.analysis.diff.tree_pieces import TreeNodes
from c50compile.ir.model import Ruleset
from c50compile.ir.schema import Row
from c50compile.regions.boxes import Box, TooCostly, example_row, is_possible
from c50compile.regions.solver import Budget, Solver
from c50compile.support import progress
from c50compile.support.bulk import in_bulk

# Once the verdict is known, less is spent on making the list complete, unless all of it is wanted.
_STEPS_FOR_CASES = 50_000_000
_STEPS_FOR_MORE_CASES = 600_000
_STEPS_FOR_SUMS = 500_000
_STEPS_FOR_EACH_OVERLAP = 300  # On top of those, so that the size of two trees alone is no bar.
_STEPS_FOR_MORE_SUMS = 250_000
_STEPS_TO_NOTE = 20

Change = tuple[Answer, Answer, str, str]  # The old and new answer, and their reasons.


@dataclass(frozen=True, slots=True)
class Found:
    change: Change
    box: Box
    earlier: int  # The solver's boxes that come first.
    is_whole: bool  # Whether every row of the box changes, if it is in none of the earlier ones.
    witness: Box | Row


class Proof:
    def __init__(self, old: Side, new: Side, *, lists_all: bool) -> None:
        self._lists_all = lists_all
        self.old, self.new, self.inputs = old, new, old.joint.inputs
        self.solver = Solver(self.inputs, [])
        self.found: list[Found] = []
        self.kinds: set[Change] = set()
        self.open: list[Box] = []  # Where nothing was proved.
        self.has_met_all = True  # Whether only answers that depend on sums were left open.
        self._trees = TreeNodes()

    def attempt(self) -> None:
        if self.old.model != self.new.model or self.old.labels != self.new.labels:  # To Python, 1 is True.
            with in_bulk():
                self._settle_sums(self._meet_cases())

    def note(self, found: Found) -> None:
        self.found.append(found)
        self.kinds.add(found.change)

    def change_of(self, row: Row) -> Change:
        (old, old_reason), (new, new_reason) = self.old.decide(row), self.new.decide(row)
        return old, new, old_reason, new_reason

    def _meet_cases(self) -> list[Overlap]:
        """Note where fixed answers differ, and return the overlaps in which one is not fixed."""
        unfixed, budget = [], Budget(_STEPS_FOR_CASES)
        try:
            meeting = Meeting(self.old, self.new, self._trees)
            self.solver = meeting.solver
            for overlap in meeting.overlaps(budget):
                old, new = overlap.old, overlap.new
                if old.answer is None or new.answer is None:
                    unfixed.append(overlap)
                elif not is_same(old.answer, new.answer):
                    self._confirm(
                        overlap, (old.answer, new.answer, old.reason or "", new.reason or ""), budget
                    )
        except TooCostly:
            self.open.append({})
            self.has_met_all = False
        return unfixed

    def _confirm(self, overlap: Overlap, change: Change, budget: Budget) -> None:
        """Note the change, if any row lies in the overlap."""
        box, earlier, *_ = overlap
        if (
            is_possible(box, self.inputs)
            and (witness := self.solver.avoiding(box, earlier, budget)) is not None
        ):
            self.note(Found(change, box, earlier, True, witness))
            budget.spend(_STEPS_TO_NOTE)
            self._ease_off(budget, _STEPS_FOR_MORE_CASES)

    def _ease_off(self, budget: Budget, steps: int) -> None:
        if self.found and not self._lists_all:
            budget.left = min(budget.left, steps)

    @cached_property
    def _rests(self) -> tuple[Rest, Rest]:
        """Each model behind its leading first-match rules, which the cases have dealt with."""
        rules = RuleNodes()
        old, new = (Rest.of(side, rules, self._trees) for side in (self.old, self.new))
        return _behind_first_matches(old), _behind_first_matches(new)

    def _settle_sums(self, overlaps: list[Overlap]) -> None:
        if overlaps and self._rests[0] == self._rests[1]:
            overlaps = [each for each in overlaps if (each.old.answer, each.new.answer) != (None, None)]
        budget = Budget(_STEPS_FOR_SUMS + _STEPS_FOR_EACH_OVERLAP * len(overlaps))
        for done, overlap in enumerate(overlaps):
            progress.report("comparing", done / len(overlaps))
            self._ease_off(budget, _STEPS_FOR_MORE_SUMS)
            if budget.left <= 0:
                self.open += [left.box for left in overlaps[done:]]
                return
            # No one overlap may use up all that the others have.
            self._settle(overlap, Budget(budget.left / min(4, len(overlaps) - done), budget))

    def _settle(self, overlap: Overlap, budget: Budget) -> None:
        whole, earlier, *verdicts = overlap
        old, new = (
            rest if answer is None else Rest.always(answer)
            for rest, (answer, _) in zip(self._rests, verdicts, strict=True)
        )
        halving = Halving(old, new, whole)
        is_one_region = all(reason is not None for _, reason in verdicts)
        try:
            if self.solver.avoiding(whole, earlier, budget) is None:
                return
            for box in halving.suspects(budget):
                witness = self.solver.avoiding(box, earlier, budget)
                if witness is None or not is_possible(witness, self.inputs):
                    continue
                budget.spend(self._steps_to_decide)
                row = example_row(witness, self.inputs)
                if is_same(*(change := self.change_of(row))[:2]):
                    continue
                is_soft = box in halving.soft_boxes[-1:]
                if is_one_region:
                    self.note(Found(change, whole, 0, False, row if is_soft else witness))
                    return
                self.open.append(box)  # Only one box of each kind is listed.
                if change not in self.kinds:
                    self.note(Found(change, box, earlier, not is_soft, row if is_soft else witness))
                    self._ease_off(budget, _STEPS_FOR_MORE_SUMS)
        except TooCostly:
            self.open += [box for box, *_ in halving.pending]
        self.open += halving.soft_boxes

    @cached_property
    def _steps_to_decide(self) -> int:
        parts = [*self.old.model.parts(), *self.new.model.parts()]
        rules = sum(len(part.rules) for part in parts if isinstance(part, Ruleset))
        return 2 * len(self.inputs) + 30 * len(parts) + rules // 2


def _behind_first_matches(rest: Rest) -> Rest:
    return replace(rest, stages=tuple(dropwhile(lambda stage: not stage.votes, rest.stages)))
