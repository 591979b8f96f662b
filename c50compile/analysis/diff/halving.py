"""Comparing answers that depend on sums, by halving a box until both are plain in each part.

A part is dropped as soon as the same is left of both models. The answers themselves come from the
reference evaluator, so no arithmetic is stated again here but bounds.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from c50compile.analysis.diff.pieces import PieceMaker, Question, RulesPiece, TreePiece
from c50compile.analysis.diff.sides import Answer, Side, is_same
from c50compile.ir.model import Committee
from c50compile.ir.trees import Leaf, Tree
from c50compile.ir.values import ANYTHING
from c50compile.plan.examples import Box
from c50compile.plan.solver import Budget


@dataclass(frozen=True)
class Rest:
    """What is left of a model. Equal rests decide alike throughout the box that they were cut down to."""

    terms: Hashable
    stages: tuple[RulesPiece, ...]
    default: Leaf | None
    members: tuple[TreePiece | RulesPiece, ...]  # The last tree, or a committee's members.
    labels: tuple[str, ...]
    is_plain: bool  # Whether the highest score decides: no threshold, and no costs or committee at the end.

    @classmethod
    def of(cls, side: Side, maker: PieceMaker) -> "Rest":
        model, last = side.model, side.model.last
        stages = tuple(maker.rules(side, stage) for stage in model.stages)
        if isinstance(last, Leaf):
            terms = model.threshold and (model.threshold, model.stages[-1].probabilities)
            default = replace(last, name=None) if model.threshold else Leaf(last.answer)
            return cls(terms, stages, default, (), side.labels, not model.threshold)
        if isinstance(last, Tree):
            is_plain = not model.threshold and not model.costs
            return cls(model.threshold, stages, None, (maker.tree(side, last),), side.labels, is_plain)
        assert isinstance(last, Committee)
        members = tuple(
            (maker.tree(side, m, is_member=True) if isinstance(m, Tree) else maker.rules(side, m))
            for m in last.members
        )
        return cls((model.threshold, last.mode, last.favourite), stages, None, members, side.labels, False)

    @classmethod
    def always(cls, answer: Answer) -> "Rest":
        if isinstance(answer, str):
            return cls(None, (), Leaf(0), (), (answer,), True)
        return cls(None, (), Leaf(answer), (), (), True)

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
        budget.spend(sum(4 + len(member.live) * (1 + len(self.labels) // 8) for member in members))
        return Rest(self.terms, tuple(stages), self.default, members, self.labels, self.is_plain)

    @cached_property
    def questions(self) -> list[Question]:
        return [question for piece in (*self.stages, *self.members) for question in piece.questions()]

    @property
    def is_soft(self) -> bool:
        return any(isinstance(member, TreePiece) and member.is_soft for member in self.members)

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
    """`soft_boxes` are the parts in which a soft cut lets an answer vary from row to row."""

    def __init__(self, old: Rest, new: Rest, box: Box) -> None:
        self.pending: list[tuple[Box, int | None, Rest, Rest]] = [(box, None, old, new)]
        self.soft_boxes: list[Box] = []

    def suspects(self, budget: Budget) -> Iterator[Box]:
        """Boxes in each of which one row tells whether the models differ. Outside them, they do not.

        That is not so of those also put in `soft_boxes`. If the budget runs out, `pending` holds the rest.
        """
        while self.pending:
            box, input, old, new = self.pending[-1]
            old, new = old.within(box, input, budget), new.within(box, input, budget)
            if old == new:
                self.pending.pop()
                continue
            first, second = old.sure_answer(), new.sure_answer()
            if first is not None and second is not None and is_same(first, second):
                self.pending.pop()
                continue
            questions = [
                rest.questions if sure is None else [] for rest, sure in ((old, first), (new, second))
            ]
            if not any(questions):
                if (first is None and old.is_soft) or (second is None and new.is_soft):
                    self.soft_boxes.append(box)
                yield box
                self.pending.pop()
                continue
            check = _most_telling(*questions).check
            possible = box.get(check.input, ANYTHING)
            halves = (possible - check.values, possible & check.values)
            self.pending[-1:] = [(box | {check.input: half}, check.input, old, new) for half in halves]


def _most_telling(old: list[Question], new: list[Question]) -> Question:
    """One that only one model asks, since its answer may leave the same of both."""
    shared = {question.node for question in old} & {question.node for question in new}
    return next((question for question in old + new if question.node not in shared), (old + new)[0])
