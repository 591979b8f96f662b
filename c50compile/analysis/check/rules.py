"""Warnings about rules."""

from collections.abc import Iterator, Sequence
from itertools import islice

from c50compile.analysis.check.effects import Effects
from c50compile.analysis.check.results import Finding, warning
from c50compile.analysis.examples import Example, example_in
from c50compile.ir.conditions import And, Condition, Or
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Schema
from c50compile.ir.trees import Leaf
from c50compile.language.printer import condition_text
from c50compile.plan.predicates import predicate_of
from c50compile.regions.boxes import Box, TooCostly, boxes_of, is_possible
from c50compile.regions.solver import Budget, Solver
from c50compile.support import progress

_STEPS_PER_RULE = 40_000
_STEPS_IN_ALL = 300_000
_MOST_LINES_NAMED = 5


def _line(rule: Rule) -> int:
    return rule.source.line if rule.source else 0


class RuleChecker:
    """For rulesets that are tried in turn: a model's stages, or one member of a committee. The model takes
    its derived inputs as given; the `real` schema has their formulas, for examples."""

    hidden = 0  # So many rules at the start are not the file's. They take the rows that cannot be.

    def __init__(self, model: Definition, stages: Sequence[Ruleset], real: Schema) -> None:
        self._real = real
        self.model, self.stages, self.inputs = model, stages, model.schema.inputs
        self.rules = [rule for stage in stages for rule in stage.rules]
        self.unsettled: set[int] = set()  # The lines of rules that were too costly to judge.
        self._boxes = [self._boxes_for(rule.condition) for rule in self.rules]
        self.solver = Solver(self.inputs, [boxes or [] for boxes in self._boxes])
        self.budget = Budget(_STEPS_IN_ALL + 1000 * len(self.rules))

    def _boxes_for(self, condition: Condition) -> list[Box] | None:
        try:
            boxes = boxes_of(predicate_of(condition, self.model.schema))
        except TooCostly:
            return None
        return [box for box in boxes if is_possible(box, self.inputs)]

    def example(self, box: Box, avoided: int | None = None) -> Example | None:
        """A row of a box, on which no rule fires, or none of those `avoided`."""
        avoided = self.solver.everything if avoided is None else avoided | self.solver.before(self.hidden)
        try:
            found = self.solver.plainly_avoiding(box, avoided)
            found = self.solver.avoiding(box, avoided, Budget(_STEPS_PER_RULE)) if found is None else found
        except TooCostly:
            return None
        return None if found is None else self._shown(found)

    def _shown(self, box: Box) -> Example:
        return example_in(box, self._real)

    def _written(self, number: int) -> Condition:
        """A rule's condition as the file has it, with the same parts."""
        return self.rules[number].condition

    def _part_text(self, part: Condition) -> str:
        return condition_text(part)

    def findings(self, *, is_sound: bool) -> list[Finding]:
        """Whether a rule has an effect is asked only if `is_sound`: these are a sound model's stages."""
        effects = Effects(self.model, self.solver) if is_sound and None not in self._boxes else None
        findings: list[Finding] = []
        start = 0
        for stage in self.stages:
            alike: dict[frozenset[object], Rule] = {}
            for number, rule in islice(enumerate(stage.rules, start), self.hidden, None):
                progress.report("checking rules", number / len(self.rules))
                if self._boxes[number]:
                    findings += self._dead_alternatives(rule.condition, self._written(number), rule)
                earlier = self.solver.before(number if stage.mode == "first" else start)
                try:
                    found = self._plain_fault(number, alike) or self._deep_fault(number, earlier, effects)
                    findings += [found] if found else []
                except TooCostly:
                    self.unsettled.add(_line(rule))
            start += len(stage.rules)
            findings += self._unreached(stage, self.solver.before(start))
        progress.report("checking rules", 1)
        return findings

    def _plain_fault(self, number: int, alike: dict[frozenset[object], Rule]) -> Finding | None:
        rule, boxes = self.rules[number], self._boxes[number]
        if boxes is None:
            raise TooCostly
        if rule.condition == Or(()):
            return None  # It was switched off on purpose, or stands in for a condition with an error.
        if not boxes:
            return warning(
                rule.source, "impossible", "this condition can never hold, so the rule never fires"
            )
        twin = alike.setdefault(frozenset(frozenset(box.items()) for box in boxes), rule)
        if twin is rule:
            return None
        other = "" if twin.answer == rule.answer else ", but another answer"
        message = f"this rule has the same condition as the one on line {_line(twin)}{other}"
        return warning(rule.source, "duplicate", message, self.example(boxes[0], 0))

    def _deep_fault(self, number: int, earlier: int, effects: Effects | None) -> Finding | None:
        rule, boxes = self.rules[number], self._boxes[number]
        if not boxes:
            return None
        budget = Budget(_STEPS_PER_RULE, self.budget)
        if effects is not None and effects.plainly_matters(number, earlier, budget):
            return None
        reached = next((box for box in boxes if self.solver.avoiding(box, earlier, budget) is not None), None)
        if reached is None:
            return self._never_reached(number, boxes, earlier, budget)
        if effects is None or effects.matters(number, earlier, budget):
            return None
        message = "this rule can never change a decision: without it, all its rows get the same answer"
        return warning(rule.source, "no-effect", message, self.example(reached, earlier))

    def _never_reached(self, number: int, boxes: list[Box], earlier: int, budget: Budget) -> Finding:
        takers = self._takers(boxes, earlier & ~self.solver.before(self.hidden))
        message = f"this rule is never reached: {takers} all its rows first"
        return warning(self.rules[number].source, "shadowed", message, self.example(boxes[0], 0))

    def _takers(self, boxes: list[Box], earlier: int) -> str:
        takers = 0
        for box in boxes:
            holding = self.solver.holding(box) & earlier
            takers |= holding & -holding or self.solver.meeting(box) & earlier
        owners = islice(self.solver.owners_of(takers), _MOST_LINES_NAMED + 1)
        lines = [str(_line(self.rules[owner])) for owner in owners]
        if len(lines) == 1:
            return f"the rule on line {lines[0]} takes"
        more = " and others" if len(lines) > _MOST_LINES_NAMED else ""
        return f"the rules on lines {', '.join(lines[:_MOST_LINES_NAMED])}{more} take"

    def _dead_alternatives(self, condition: Condition, written: Condition, rule: Rule) -> Iterator[Finding]:
        if not isinstance(condition, And | Or) or not isinstance(written, And | Or):
            return
        for part, as_written in zip(condition.parts, written.parts, strict=True):
            if isinstance(condition, Or) and self._boxes_for(part) == []:
                yield warning(
                    rule.source, "impossible", f"the part `{self._part_text(as_written)}` can never hold"
                )
            else:
                yield from self._dead_alternatives(part, as_written, rule)

    def _unreached(self, stage: Ruleset, earlier: int) -> list[Finding]:
        if isinstance(stage.otherwise, Leaf):
            return []
        try:
            if self.solver.avoiding({}, earlier, Budget(_STEPS_PER_RULE)) is not None:
                return []
        except TooCostly:
            return []
        return [
            warning(stage.otherwise.source, "shadowed", "this is never reached: the rules take every row")
        ]
