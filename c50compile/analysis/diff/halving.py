"""Comparing answers that depend on sums, by halving a box until both are plain in each part.

A part is dropped as soon as the same is left of both models. The answers themselves come from the
reference evaluator, so no arithmetic is stated again here but bounds.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from c50compile.analysis.diff.aspects import Answer, is_same
from c50compile.analysis.diff.rule_pieces import RuleNodes, RulesPiece
from c50compile.analysis.diff.sides import Side
from c50compile.analysis.diff.sum_pieces import SumPiece, TermNodes
from c50compile.analysis.diff.tree_pieces import TreeNodes, TreePiece
from c50compile.ir.model import Committee
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING
from c50compile.plan.rules import Check
from c50compile.regions.boxes import Box
from c50compile.regions.solver import Budget

_MOST_TERMS = 40  # To settle more trees of a sum would take longer than any budget.


@dataclass(frozen=True)
class Rest:
    """What is left of a model. Equal rests decide alike throughout the box that they were cut down to."""

    terms: Hashable  # All else that bears on the answer.
    stages: tuple[RulesPiece, ...]
    default: Leaf | None
    members: tuple[TreePiece | RulesPiece | SumPiece, ...]  # The last tree or sum, or a committee's members.
    labels: tuple[str, ...]
    is_plain: bool  # Whether only the prediction matters, and the highest score of one part decides it.

    @classmethod
    def of(cls, side: Side, rules: RuleNodes, trees: TreeNodes, sums: TermNodes) -> "Rest":
        model, last = side.model, side.model.last
        stages = tuple(rules.piece(side, stage) for stage in model.stages)
        rules_take_costs = model.costs is not None and any(stage.takes_costs for stage in model.stages)
        is_plain = not (trees.keeps_scores or model.threshold or rules_take_costs)
        if isinstance(last, Leaf):
            terms = None if is_plain else (model.threshold, stages[-1].terms)
            default = Leaf(last.answer) if is_plain else replace(last, name=None)
            return cls(terms, stages, default, (), side.labels, is_plain)
        if isinstance(last, Tree):
            piece = trees.piece(side, last)
            return cls(model.threshold, stages, None, (piece,), side.labels, is_plain and not model.costs)
        if isinstance(last, Sum):
            return cls((model.threshold, model.costs), stages, None, (sums.piece(side),), side.labels, False)
        assert isinstance(last, Committee)
        members = tuple(
            (trees.piece(side, m) if isinstance(m, Tree) else rules.piece(side, m)) for m in last.members
        )
        prior = None if is_plain else last.prior
        return cls(
            (model.threshold, last.mode, last.tie_class, prior), stages, None, members, side.labels, False
        )

    @classmethod
    def always(cls, answer: Answer, *, is_plain: bool) -> "Rest":
        """Unless just the answer matters, it equals no other."""
        terms = None if is_plain else object()
        if isinstance(answer, str):
            return cls(terms, (), Leaf(0), (), (answer,), is_plain)
        return cls(terms, (), Leaf(answer), (), (), is_plain)

    def within(self, box: Box, input: int | None, budget: Budget) -> "Rest":
        stages = []
        for stage in self.stages:
            budget.spend(1 + len(stage.live) // (1 if input is None else 3))
            if (stage := stage.within(box, input)).live:
                stages.append(stage)
                if stage.has_fired:
                    return Rest(self.terms, tuple(stages), None, (), self.labels, self.is_plain)
        budget.spend(len(box) if input is None else 0)  # The way down from the root.
        members = tuple(member.within(box, input) for member in self.members)
        budget.spend(sum(4 + len(member.live) for member in members))
        return Rest(self.terms, tuple(stages), self.default, members, self.labels, self.is_plain)

    def questions(self) -> list[tuple[Hashable, Check]]:
        return [question for piece in (*self.stages, *self.members) for question in piece.questions()]

    @property
    def is_soft(self) -> bool:
        return any(isinstance(member, TreePiece) and member.is_soft for member in self.members)

    @property
    def sum(self) -> SumPiece | None:
        """Its sum, if no rule in front of that is left."""
        is_all = not self.stages and len(self.members) == 1
        return self.members[0] if is_all and isinstance(self.members[0], SumPiece) else None

    def sure_answer(self) -> Answer | None:
        if not self.is_plain:
            return None
        answers = {piece.sure_answer() for piece in (*self.stages, *self.members)}
        if self.default is not None:
            answers.add(self.default.answer)
        if len(answers) > 1 or (answer := answers.pop()) is None:
            return None
        return self.labels[int(answer)] if self.labels else answer


class Halving:
    """`soft_boxes` are the parts in which an answer can still vary from row to row, by a soft cut or by
    a large sum. `drops_equals` says that nothing but the rests bears on the answers. `cancels` is for
    comparing scores themselves, which the trees that two sums share cannot make equal or unequal."""

    def __init__(
        self, old: Rest, new: Rest, box: Box, *, drops_equals: bool = True, cancels: bool = False
    ) -> None:
        self._drops_equals, self._cancels = drops_equals, cancels
        # Each box has the one input that was narrowed to make it, and the rests from before that.
        self.pending: list[tuple[Box, int | None, Rest, Rest]] = [(box, None, old, new)]
        self.soft_boxes: list[Box] = []
        self.has_cancelled = False  # In the last suspect. Then its totals differ throughout, but vary.

    def suspects(self, budget: Budget) -> Iterator[Box]:
        """Boxes in each of which one row tells whether the models differ. Outside them, they do not.

        That is not so of those also put in `soft_boxes`. If the budget runs out, `pending` holds the rest.
        """
        while self.pending:
            box, input, old, new = self.pending[-1]
            old, new = old.within(box, input, budget), new.within(box, input, budget)
            if self._cancels:
                old, new = _cancelled(old, new)
            unsure = None if self._drops_equals and old == new else _unsure(old, new)
            sums = [rest.sum for rest in unsure or () if rest.sum]
            is_large = any(len(piece.live) > _MOST_TERMS for piece in sums)
            if unsure and not is_large and (check := _most_telling(unsure)):
                possible = box.get(check.input, ANYTHING)
                halves = (possible - check.values, possible & check.values)
                self.pending[-1:] = [(box | {check.input: half}, check.input, old, new) for half in halves]
                continue
            if unsure is not None:
                self.has_cancelled = any(piece.has_cancelled for piece in sums)
                if is_large or any(rest.is_soft for rest in unsure):
                    self.soft_boxes.append(box)
                yield box
            self.pending.pop()


def _cancelled(old: Rest, new: Rest) -> tuple[Rest, Rest]:
    one, other = old.sum, new.sum
    if one is None or other is None or (one.terms, old.labels) != (other.terms, new.labels):
        return old, new
    # The threshold and the costs change no score.
    return (
        replace(old, terms=None, members=(one.less_shared(other),)),
        replace(new, terms=None, members=(other.less_shared(one),)),
    )


def _unsure(old: Rest, new: Rest) -> list[Rest] | None:
    """Those whose answer is not plain yet; None if the two are seen to decide alike."""
    first, second = old.sure_answer(), new.sure_answer()
    if first is not None and second is not None and is_same(first, second):
        return None
    return [rest for rest, answer in ((old, first), (new, second)) if answer is None]


def _most_telling(rests: list[Rest]) -> Check | None:
    """A test that only one model makes is best, since its outcome may leave the same of both."""
    questions = [rest.questions() for rest in rests]
    shared = set.intersection(*({asker for asker, _ in asked} for asked in questions))
    asked = list(chain(*questions))
    return next((check for asker, check in asked if asker not in shared), asked[0][1] if asked else None)
