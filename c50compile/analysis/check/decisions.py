"""Warnings about the rules of `decide`, in the light of the scores that the model can give."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from c50compile.analysis.check.results import Finding, warning
from c50compile.analysis.check.rules import RuleChecker
from c50compile.analysis.examples import Example, Sketch
from c50compile.ir.conditions import And, Condition, In, IsMissing, Or
from c50compile.ir.model import Definition, Rule, score_inputs
from c50compile.language.printer import condition_text, decision_naming
from c50compile.plan.bands import Bands
from c50compile.plan.blending import BlendLeaf
from c50compile.plan.lower import lower
from c50compile.plan.lower_decision import banded
from c50compile.plan.plan import Outputs, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Outcome
from c50compile.plan.rules import FirstMatch
from c50compile.regions.boxes import Box
from c50compile.regions.solver import Budget

_MOST_COMBINATIONS = 500

Reach = Sequence[Sequence[int]]  # Levels for each band, which may come together in any way.


class DecisionChecker(RuleChecker):
    """Each score is an input, whose levels are its bands. Two rules are put in front of the file's: the
    first takes what is no score at all, and the second the scores that this model never gives."""

    hidden = 2

    def __init__(self, whole: Definition, *, is_sound: bool) -> None:
        model, bands = banded(whole)
        (ruleset,), self._whole = model.stages, whole
        inputs = [each.input for each in bands]
        no_score = [Or((IsMissing(i.name), In(i.name, i.levels, negated=True))) for i in inputs]
        unreached = _unreached(bands, list(_reaches(lower(whole, Outputs())))) if is_sound and bands else []
        rules = (Rule(Or(tuple(no_score)), 0), Rule(Or(tuple(unreached)), 0), *ruleset.rules)
        model = replace(model, body=replace(ruleset, rules=rules))
        super().__init__(model, model.stages, whole.schema)
        scores = score_inputs(whole.schema)
        self._scores = {b.input.name: scores[-1 if b.label is None else b.label].name for b in bands}

    def _written(self, number: int) -> Condition:
        assert self._whole.decide is not None
        return self._whole.decide.rules.rules[number - self.hidden].condition

    def _part_text(self, part: Condition) -> str:
        return condition_text(part, decision_naming(self._whole))

    def _shown(self, box: Box) -> Example:
        """One that needs a score is no row, since the score is not worked out from it."""
        given = {at: values for at, values in box.items() if self.inputs[at].name not in self._scores}
        bands = {
            self._scores[input.name]: input.levels[box[at].codes(input)[0]]
            for at in sorted(box.keys() - given.keys())
            if (input := self.inputs[at])
        }
        example = super()._shown(given)
        return Sketch(example | bands) if bands else example

    def _never_reached(self, number: int, boxes: list[Box], earlier: int, budget: Budget) -> Finding:
        without_model = earlier & ~self.solver.groups[1]
        if all(self.solver.avoiding(box, without_model, budget) is None for box in boxes):
            return super()._never_reached(number, boxes, earlier, budget)
        is_alone = all(
            self.solver.avoiding(box, self.solver.before(self.hidden), budget) is None for box in boxes
        )
        band = "its band" if is_alone else "the part of its band that earlier rules leave"
        message = f"this rule is never reached: the model gives no score in {band}"
        return warning(self.rules[number].source, "empty-band", message)


def _unreached(all_bands: Sequence[Bands], reaches: list[Reach]) -> list[Condition]:
    def at(bands: Bands, levels: Sequence[int]) -> Condition:
        return In(bands.input.name, tuple(bands.input.levels[level] for level in levels))

    alone = [sorted({level for reach in reaches for level in reach[n]}) for n in range(len(all_bands))]
    conditions = [
        at(bands, [level for level in range(len(bands.edges) + 1) if level not in reached])
        for bands, reached in zip(all_bands, alone, strict=True)
    ]
    if math.prod(map(len, alone)) <= _MOST_COMBINATIONS:
        together = {levels for reach in set(map(tuple, reaches)) for levels in product(*reach)}
        for levels in sorted({*product(*alone)} - together):
            conditions.append(And(tuple(at(b, [level]) for b, level in zip(all_bands, levels, strict=True))))
    return conditions


def _reaches(plan: Plan) -> Iterator[Reach]:
    """They hold all the levels that the model gives, and where it votes, blends or adds, perhaps more."""
    last, ends = plan.last, list[object]()
    anything = _between(
        plan.bands, [0.0] * len(plan.schema.target.classes), [1.0] * len(plan.schema.target.classes)
    )
    for stage in plan.stages:
        if isinstance(stage, FirstMatch):
            ends += [rule.outcome for rule in stage.rules]
        else:
            yield anything
    if isinstance(last, TreePlan):
        ends += last.route.leaves
        if last.blending is not None:
            # A blend's probabilities lie among those of the leaves and the prior.
            scores = [node.scores for node in last.blending.nodes if isinstance(node, BlendLeaf)]
            columns = list(zip(*scores, *filter(None, [last.blending.prior]), strict=True))
            yield _between(plan.bands, list(map(min, columns)), list(map(max, columns)))
    elif isinstance(last, SumPlan) and len(last.start) == 1:
        yield from _of_sum(last)
    elif isinstance(last, Outcome):
        ends.append(last)
    else:
        yield anything
    yield from (tuple((level,) for level in end.bands) for end in ends if isinstance(end, Outcome))


def _between(all_bands: Sequence[Bands], least: Sequence[float], most: Sequence[float]) -> Reach:
    """For bounds on each class's probability. Nothing bounds a regression's answer."""
    return tuple(
        range(len(bands.edges) + 1)
        if bands.label is None
        else range(bands.level(least[bands.label]), bands.level(most[bands.label]) + 1)
        for bands in all_bands
    )


def _of_sum(plan: SumPlan) -> Iterator[Reach]:
    amounts = [tree.route.amounts for tree in plan.members]
    least, most = (plan.start[0] + sum(map(bound, amounts)) for bound in (min, max))
    changes = (total for cuts in plan.total_cuts for total in cuts.least if least < total <= most)
    for total in (least, *changes):
        yield tuple((cuts.values[bisect_right(cuts.least, total)],) for cuts in plan.total_cuts)
