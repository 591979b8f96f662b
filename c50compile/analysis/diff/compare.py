"""Comparing what two models mean.

Cases of one model are met with cases of the other. Where both have a fixed answer, that settles it.
Where one blends or votes, the overlap is halved until it is settled or the budget is spent.
Whatever is still open then is searched with random rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile
from typing import TYPE_CHECKING, Any

from c50compile import progress
from c50compile.analysis.diff.cases import Case, Cases
from c50compile.analysis.diff.halving import Halving, Rest
from c50compile.analysis.diff.pieces import PieceMaker
from c50compile.analysis.diff.results import Difference, Extent, Region
from c50compile.analysis.diff.sides import Answer, Side, is_same, joint_schema
from c50compile.analysis.examples import box_condition, example_of
from c50compile.bulk import in_bulk
from c50compile.data.options import ReadOptions
from c50compile.ir.model import Definition
from c50compile.ir.schema import Kind, Row, Schema
from c50compile.language.spelling import name_text
from c50compile.phrasing import listed
from c50compile.plan.examples import Box, TooCostly, example_row, is_possible
from c50compile.plan.solver import Budget, Solver

if TYPE_CHECKING:
    from c50compile.data.table import Table

# Once the verdict is known, less is spent on making the list complete.
_STEPS_FOR_CASES = 50_000_000
_STEPS_FOR_MORE_CASES = 600_000
_STEPS_FOR_SUMS = 500_000
_STEPS_FOR_MORE_SUMS = 150_000
_STEPS_TO_NOTE = 20
_MOST_KINDS = 200  # Of differences found row by row.

Change = tuple[Answer, Answer, str, str]  # The old and new answer, and their reasons.


@dataclass(frozen=True)
class _Found:
    change: Change
    box: Box
    earlier: int
    is_whole: bool  # Whether every row of the box changes, if it is in none of the earlier ones.
    witness: Box | Row


def diff(
    old: Definition, new: Definition, data: Any = None, reading: ReadOptions | None = None, limit: int = 10
) -> Difference:
    """`data` is a file or a frame. `limit` is how many regions to describe, or 0 for all."""
    comparison, table = _Comparison(old, new), None
    if data is not None:
        from c50compile.data.reading import read_table

        table = read_table(data, comparison.joint, reading or ReadOptions())
    return comparison.result(table, limit)


class _Comparison:
    def __init__(self, old: Definition, new: Definition) -> None:
        self.joint = joint_schema(old.schema, new.schema)
        self.old, self.new = Side(old, self.joint), Side(new, self.joint)
        self.solver = Solver(self.joint.inputs, [])
        self.found: list[_Found] = []
        self.open: list[Box] = []  # Where nothing was proved.
        self.kinds: set[Change] = set()

    def result(self, table: "Table | None", limit: int) -> Difference:
        if self.old.model != self.new.model:
            with in_bulk():
                self._settle_sums(self._meet_cases(lists_all=not limit))
        changes, rows, searched = None, dict[Change, int](), 0
        if table is not None:
            from c50compile.analysis.diff.scoring import Contrast

            contrast = Contrast(self.old, self.new, table)
            changes = contrast.changes()
            rows = {self._note_row(row): count for row, count in contrast.kinds(_MOST_KINDS)}
        if self.open and not self.found:
            searched = self._search()
        progress.report("comparing", 1)
        self.found.sort(key=lambda found: (-rows.get(found.change, 0), not found.is_whole))
        # Several boxes can share one pair of reasons; the first of them is given the rows.
        regions = [
            replace(self._region(f), rows=rows.pop(f.change, None)) for f in self.found[: limit or None]
        ]
        notes = tuple(_notes(self.old.model.schema, self.new.model.schema))
        return Difference(tuple(regions), len(self.found), not self.open, searched, notes, changes)

    def _note(self, found: _Found) -> None:
        self.found.append(found)
        self.kinds.add(found.change)

    def _meet_cases(self, *, lists_all: bool) -> list[tuple[Case, Case]]:
        """Note where fixed answers differ, and return the overlaps in which one is not fixed."""
        unfixed, budget = [], Budget(_STEPS_FOR_CASES)
        try:
            for old, new in self._overlaps(budget):
                if old.answer is None or new.answer is None:
                    unfixed.append((old, new))
                elif not is_same(old.answer, new.answer) and is_possible(new.box, self.joint.inputs):
                    earlier = old.earlier | new.earlier
                    if (witness := self.solver.avoiding(new.box, earlier, budget)) is not None:
                        change = (old.answer, new.answer, old.reason or "", new.reason or "")
                        self._note(_Found(change, new.box, earlier, True, witness))
                        budget.spend(_STEPS_TO_NOTE)
                        if not lists_all:
                            budget.left = min(budget.left, _STEPS_FOR_MORE_CASES)
        except TooCostly:
            self.open.append({})
        return unfixed

    def _overlaps(self, budget: Budget) -> Iterator[tuple[Case, Case]]:
        """The second of each pair has the box that they share."""
        old, new = Cases(self.old), Cases(self.new)
        self.solver = solver = Solver(self.joint.inputs, old.groups + new.groups)
        # A row that has passed a box in the old model cannot stop at the same box in the new one.
        twins: dict[frozenset[object], int] = {}
        old_count = solver.before(len(old.groups)).bit_length()
        for position, box in enumerate(solver.boxes[old_count:], old_count):
            key = frozenset(box.items())
            twins[key] = twins.get(key, 0) | 1 << position
        passed = skipped = 0
        for done, case in enumerate(old.all(new, solver, budget)):
            progress.report("comparing", done / old.most)
            for box in solver.boxes[passed : (passed := case.earlier.bit_length())]:
                skipped |= twins.get(frozenset(box.items()), 0)
            yield from ((case, other) for other in new.within(case, solver, skipped, budget))

    @cached_property
    def _rests(self) -> tuple[Rest, Rest]:
        """Each model behind its leading first-match rules, which the cases have dealt with."""
        maker = PieceMaker()
        old, new = (Rest.of(side, maker) for side in (self.old, self.new))
        return _behind_first_matches(old), _behind_first_matches(new)

    def _settle_sums(self, overlaps: list[tuple[Case, Case]]) -> None:
        if overlaps and self._rests[0] == self._rests[1]:
            overlaps = [(old, new) for old, new in overlaps if (old.answer, new.answer) != (None, None)]
        budget = Budget(_STEPS_FOR_SUMS)
        for done, (old, new) in enumerate(overlaps):
            progress.report("comparing", done / len(overlaps))
            if self.found:
                budget.left = min(budget.left, _STEPS_FOR_MORE_SUMS)
            if budget.left <= 0:
                self.open += [case.box for _, case in overlaps[done:]]
                return
            # No one overlap may use up all that the others have.
            self._settle(old, new, Budget(budget.left / min(4, len(overlaps) - done), budget))

    def _settle(self, old: Case, new: Case, budget: Budget) -> None:
        rests = [
            rest if case.answer is None else Rest.always(case.answer)
            for rest, case in zip(self._rests, (old, new), strict=True)
        ]
        earlier, halving = old.earlier | new.earlier, Halving(rests[0], rests[1], new.box)
        is_one_region = old.reason is not None and new.reason is not None
        try:
            if self.solver.avoiding(new.box, earlier, budget) is None:
                return
            for box in halving.suspects(budget):
                witness = self.solver.avoiding(box, earlier, budget)
                if witness is None or not is_possible(witness, self.joint.inputs):
                    continue
                budget.spend(self._steps_to_decide)
                row = example_row(witness, self.joint.inputs)
                if is_same(*(change := self._change(row))[:2]):
                    continue
                is_soft = box in halving.soft_boxes[-1:]
                if is_one_region:
                    self._note(_Found(change, new.box, 0, False, row if is_soft else witness))
                    return
                self.open.append(box)  # Only one box of each kind is listed.
                if change not in self.kinds:
                    self._note(_Found(change, box, earlier, not is_soft, row if is_soft else witness))
                    budget.left = min(budget.left, _STEPS_FOR_MORE_SUMS)
        except TooCostly:
            self.open += [box for box, *_ in halving.pending]
        self.open += halving.soft_boxes

    @cached_property
    def _steps_to_decide(self) -> int:
        parts = [*self.old.model.parts(), *self.new.model.parts()]
        return 2 * len(self.joint.inputs) + sum(len(getattr(part, "rules", ())) // 2 + 30 for part in parts)

    def _search(self) -> int:
        from c50compile.analysis.diff.scoring import Contrast, random_rows

        table = random_rows(self.old, self.new, self.open)
        for row, _ in Contrast(self.old, self.new, table).kinds(_MOST_KINDS):
            self._note_row(row)
        return table.row_count

    def _change(self, row: Row) -> Change:
        (old, old_reason), (new, new_reason) = self.old.decide(row), self.new.decide(row)
        return old, new, old_reason, new_reason

    def _note_row(self, row: Row) -> Change:
        change = self._change(row)
        if self.open and change not in self.kinds and not is_same(*change[:2]):
            self._note(_Found(change, {}, 0, False, row))
        return change

    def _region(self, found: _Found) -> Region:
        inputs, witness = self.joint.inputs, found.witness
        box, earlier = self.solver.trimmed(found.box, found.earlier)
        if isinstance(witness, dict):
            if found.is_whole:
                witness = self.solver.plainly_avoiding(box, earlier) or witness
            row = example_row(witness, inputs)
            example = example_of(row, inputs, witness)
        else:
            row, example = witness, example_of(witness, inputs, self._tested)
        extent: Extent = "some" if not found.is_whole else "unless earlier" if earlier else "all"
        # Reasons are looked up again, since those of a committee or a vote are not in the cases.
        return Region(*self._change(row), box_condition(box, inputs), extent, example)

    @cached_property
    def _tested(self) -> set[int]:
        return {side.positions[at] for side in (self.old, self.new) for at in side.plan.edges}


def _behind_first_matches(rest: Rest) -> Rest:
    return replace(rest, stages=tuple(dropwhile(lambda stage: not stage.votes, rest.stages)))


def _notes(old: Schema, new: Schema) -> Iterator[str]:
    for schema, other, which in ((new, old, "new"), (old, new, "old")):
        if names := [name_text(name) for name in schema.positions if name not in other.positions]:
            yield f"Only the {which} model has the inputs: {listed(names, 10)}."
    for input in new.inputs:
        if input.name in old.positions and (was := old[input.name].kind) is not input.kind:
            whole = "; only whole numbers were compared" if Kind.INTEGER in (was, input.kind) else ""
            yield f"The type of {name_text(input.name)} changes from {was} to {input.kind}{whole}."
    if old.target.name != new.target.name:
        yield f"The target's name changes from {name_text(old.target.name)} to {name_text(new.target.name)}."
