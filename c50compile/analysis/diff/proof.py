"""Finding where two models differ in one aspect, and proving that they do so nowhere else, as far as a
budget goes.

Cases of one model are met with cases of the other. Where both have a fixed score, that settles it.
Where one blends, votes or adds, their overlap is halved until it is settled.

Derived inputs are treated as given. So what is proved alike is so, but a difference counts only once a real
row shows it.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile

from c50compile.analysis.diff.aspects import Aspect, RowResult
from c50compile.analysis.diff.cases import Meeting, Overlap
from c50compile.analysis.diff.halving import Halving, Rest
from c50compile.analysis.diff.rule_pieces import RuleNodes
from c50compile.analysis.diff.tree_pieces import TreeNodes
from c50compile.ir.model import Ruleset
from c50compile.ir.schema import Row
from c50compile.regions.boxes import Box, TooCostly, example_row, is_possible, overlap
from c50compile.regions.derived import RealRows
from c50compile.regions.solver import Budget
from c50compile.support import progress

# Once the verdict is known, less is spent on making the list complete, unless all of it is wanted.
_STEPS_FOR_CASES = 50_000_000
_STEPS_FOR_MORE_CASES = 600_000
_STEPS_FOR_SUMS = 500_000
_STEPS_FOR_EACH_OVERLAP = 300  # On top of those, so that the size of two trees alone is no bar.
_STEPS_FOR_MORE_SUMS = 250_000
_STEPS_TO_NOTE = 20
_STEPS_FOR_A_REAL_ROW = 400
_MOST_WITHOUT_A_REAL_ROW = 300  # After so many, the search is the better way to find one.


@dataclass(frozen=True, slots=True)
class Found:
    old: RowResult
    new: RowResult
    box: Box
    earlier: int  # The solver's boxes that come first.
    is_whole: bool  # Whether every row of the box changes, if it is in none of the earlier ones.
    witness: Box | None  # Rows that do change. None if just the `row` is known to.
    row: Row | None = None  # None if any row of the witness will do.


class Proof:
    def __init__(self, meeting: Meeting, aspect: Aspect, *, lists_all: bool) -> None:
        self._meeting, self.aspect, self._lists_all = meeting, aspect, lists_all
        self.old, self.new, self.joint = meeting.old, meeting.new, meeting.old.joint
        self.found: list[Found] = []
        self.kinds: set[Hashable] = set()
        self.open: list[Box] = []  # Where nothing was proved.
        self.has_met_all = True  # Whether only answers that depend on sums were left open.
        self.unreal_count = 0  # The boxes that are open since no real row was found in them.
        self._trees = TreeNodes(keeps_scores=aspect is not Aspect.PREDICTION)
        self._real_rows = RealRows(self.joint)

    def attempt(self) -> None:
        if self.old.model != self.new.model or self.old.labels != self.new.labels:  # To Python, 1 is True.
            self._settle_sums(self._meet_cases())

    def note(self, found: Found) -> None:
        self.found.append(found)
        self.kinds.add(self.aspect.kind(found.old, found.new))

    def results(self, row: Row) -> tuple[RowResult, RowResult]:
        return self.old.result(row), self.new.result(row)

    @cached_property
    def _follows_scores(self) -> bool:
        """Whether rows with equal scores are alike in this aspect."""
        if self.aspect is not Aspect.DECISION:
            return True
        partings, budget = self._meeting.deciders.partings_at_equal_scores(), Budget(_STEPS_FOR_SUMS)
        return partings is not None and all(self._witness(*each[:2], budget) is None for each in partings)

    def _meet_cases(self) -> list[Overlap]:
        """Note where fixed scores differ, and return the overlaps in which one is not fixed."""
        unfixed, budget = [], Budget(_STEPS_FOR_CASES)
        try:
            basis = self.aspect.basis if self._follows_scores else None
            for each in self._meeting.overlaps(budget, basis, self._trees):
                if each.old.result is None or each.new.result is None:
                    unfixed.append(each)
                    continue
                for found in self._changes(each.box, each.earlier, each.old.result, each.new.result, budget):
                    self.note(found)
                    budget.spend(_STEPS_TO_NOTE)
                    self._ease_off(budget, _STEPS_FOR_MORE_CASES)
        except TooCostly:
            self.open.append({})
            self.has_met_all = False
            return []
        return unfixed

    def _changes(
        self, box: Box, earlier: int, old: RowResult, new: RowResult, budget: Budget
    ) -> Iterator[Found]:
        """Those among the rows of a box, which all have these scores."""
        if self.aspect is not Aspect.DECISION:
            if self.aspect.differs(old, new):
                yield from self._confirmed(Found(old, new, box, earlier, True, None), budget)
            return
        for parting in self._meeting.deciders.partings(old, new):
            budget.spend(1)
            if (both := overlap(box, parting.box)) is not None:
                before = old._replace(decision=parting.old.outcome, decision_reason=parting.old.reason)
                after = new._replace(decision=parting.new.outcome, decision_reason=parting.new.reason)
                yield from self._confirmed(
                    Found(before, after, both, earlier | parting.earlier, True, None), budget
                )

    def _witness(self, box: Box, earlier: int, budget: Budget) -> Box | None:
        if not is_possible(box, self.joint.inputs):
            return None
        return self._meeting.solver.avoiding(box, earlier | self._meeting.unreal, budget)

    def _confirmed(self, found: Found, budget: Budget) -> Iterator[Found]:
        """The change, if any row lies where it is."""
        if (witness := self._witness(found.box, found.earlier, budget)) is None:
            return
        if not self.joint.derived:
            yield replace(found, witness=witness)
            return
        plain = self._meeting.solver.plainly_avoiding(found.box, found.earlier | self._meeting.unreal)
        for box in (witness,) if plain is None else (plain, witness):
            budget.spend(_STEPS_FOR_A_REAL_ROW)
            row = self._real_rows.within(box)
            if row is not None and self.aspect.differs(*(results := self.results(row))):
                yield replace(found, old=results[0], new=results[1], witness=box, row=row)
                return
        self.open.append(found.box)
        self.unreal_count += 1
        if self.unreal_count > _MOST_WITHOUT_A_REAL_ROW:
            raise TooCostly

    def _ease_off(self, budget: Budget, steps: int) -> None:
        if self.found and not self._lists_all:
            budget.left = min(budget.left, steps)

    @cached_property
    def _rests(self) -> tuple[Rest, Rest]:
        """Each model behind its leading first-match rules, which the cases have dealt with."""
        rules, terms = RuleNodes(), self._meeting.terms
        old, new = (Rest.of(side, rules, self._trees, terms) for side in (self.old, self.new))
        return _behind_first_matches(old), _behind_first_matches(new)

    def _settle_sums(self, overlaps: list[Overlap]) -> None:
        if overlaps and self._follows_scores and self._rests[0] == self._rests[1]:
            overlaps = [each for each in overlaps if (each.old.result, each.new.result) != (None, None)]
        budget = Budget(_STEPS_FOR_SUMS + _STEPS_FOR_EACH_OVERLAP * len(overlaps))
        for done, each in enumerate(overlaps):
            progress.report("comparing", done / len(overlaps))
            self._ease_off(budget, _STEPS_FOR_MORE_SUMS)
            if budget.left <= 0:
                self.open += [left.box for left in overlaps[done:]]
                return
            # No one overlap may use up all that the others have.
            self._settle(each, Budget(budget.left / min(4, len(overlaps) - done), budget))

    def _settle(self, each: Overlap, budget: Budget) -> None:
        whole, earlier, *cases = each
        is_prediction = self.aspect is Aspect.PREDICTION
        old, new = (
            rest if result is None else Rest.always(result.prediction, is_plain=is_prediction)
            for rest, (result, _) in zip(self._rests, cases, strict=True)
        )
        is_number = self.aspect is Aspect.PROBABILITY or (is_prediction and not self.old.labels)
        halving = Halving(old, new, whole, drops_equals=self._follows_scores, cancels=is_number)
        is_one_region = all(reason is not None for _, reason in cases)
        try:
            if self._witness(whole, earlier, budget) is None:
                return
            for box in halving.suspects(budget):
                if (witness := self._witness(box, earlier, budget)) is None:
                    continue
                is_soft, is_relative = box in halving.soft_boxes[-1:], halving.has_cancelled
                budget.spend(self._steps_to_decide)
                row = example_row(witness, self.joint.inputs)
                results = self.old.result(row, as_given=True), self.new.result(row, as_given=True)
                changes = list(self._changes(box, earlier, *results, budget))
                if is_soft or is_relative:
                    changes = [change for change in map(self._for_one_row, changes) if change]
                if is_relative and not changes:
                    self.open.append(box)  # The totals differ, though too little to show on that row.
                for found in changes:
                    if is_one_region:
                        self.note(replace(found, box=whole, earlier=0, is_whole=False))
                        return
                    if is_relative or self.aspect.kind(found.old, found.new) not in self.kinds:
                        self.note(found)
                        self._ease_off(budget, _STEPS_FOR_MORE_SUMS)
                    else:
                        self.open.append(found.box)  # Only one box of each kind is listed.
        except TooCostly:
            self.open += [box for box, *_ in halving.pending]
        self.open += halving.soft_boxes

    def _for_one_row(self, found: Found) -> Found | None:
        """Where scores vary within a box, a change is known only of the row that was tried."""
        row = found.row or example_row(found.witness or {}, self.joint.inputs)
        old, new = self.results(row)
        return (
            Found(old, new, found.box, found.earlier, False, None, row)
            if self.aspect.differs(old, new)
            else None
        )

    @cached_property
    def _steps_to_decide(self) -> int:
        parts = [*self.old.model.parts(), *self.new.model.parts()]
        rules = sum(len(part.rules) for part in parts if isinstance(part, Ruleset))
        return 2 * len(self.joint.inputs) + 30 * len(parts) + rules // 2


def _behind_first_matches(rest: Rest) -> Rest:
    return replace(rest, stages=tuple(dropwhile(lambda stage: not stage.votes, rest.stages)))
