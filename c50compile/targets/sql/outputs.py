"""A plan's outputs as expressions, in the order of `Outputs.column_names`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, assert_never

from c50compile.ir.model import Costs
from c50compile.plan.bands import Bands
from c50compile.plan.plan import Combine, CommitteePlan, Last, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome
from c50compile.plan.rules import FirstMatch, Vote
from c50compile.targets.sql.blending.blend import SharedBlending
from c50compile.targets.sql.committees import Polling
from c50compile.targets.sql.conditions import InputValue, condition
from c50compile.targets.sql.layout import case, coalesce, remarked
from c50compile.targets.sql.scores import Context, of_greatest
from c50compile.targets.sql.spelling import Constant
from c50compile.targets.sql.steps import Holds, RowChoice, StepColumn, Topic
from c50compile.targets.sql.sums import Adding
from c50compile.targets.sql.trees import rows_by_leaf, tree_case
from c50compile.targets.sql.votes import Voting

_LEAVES = Topic("leaves", "The leaf that the row reaches.")
_RULES = Topic("rules", "The first rule that holds.")
_DECISIONS = Topic("decisions", "The first rule of the decision that holds.")
_BANDS = Topic("bands", "The stretch that a score lies in, as the decision tells them apart.")
_MISSING_NOTE = "A missing value fails every comparison."
_CUT_NOTE = "A little off the stated cut, so that rounding cannot decide."
_NO_FACTOR = "NULLIF('', '')"  # Unlike a plain NULL, it has the type of text.

_End = Outcome | Blend | None  # None stands for no rule.


class _Result(NamedTuple):
    """What a stage gives. Its answer is NULL for the rows that it leaves to the next."""

    answer: str
    points: Sequence[str] = ()
    probabilities: Sequence[str] = ()
    reason: Sequence[str] = ()
    bands: Sequence[str] = ()
    factors: Sequence[str] = ()


def outputs(plan: Plan, context: Context, names: Sequence[str]) -> list[str]:
    """`names` are those of the outputs."""
    decided = 0 if plan.decision is None else 1 + plan.outputs.reason
    first_factor = len(names) - plan.outputs.factors
    own, deciding = names[: first_factor - decided], names[first_factor - decided : first_factor]
    result = _Writer(plan, context, own, names[first_factor:], _RULES).result()
    decision = [] if plan.decision is None else _decision(plan, plan.decision, context, result, deciding)
    return [result.answer, *result.points, *result.probabilities, *result.reason, *decision, *result.factors]


def _decision(
    plan: Plan, decision: Plan, context: Context, result: _Result, names: Sequence[str]
) -> list[str]:
    readers = dict(context.readers)
    for position, (bands, level) in enumerate(
        zip(plan.bands, result.bands, strict=True), len(plan.schema.inputs)
    ):
        named = context.steps.named(StepColumn(_BANDS, bands.input.name, level, Holds.LABEL, is_users=True))
        readers[position] = InputValue(context.spelling, bands.input, named)
    context = replace(context, readers=readers, labels=decision.schema.target.classes)
    decided = _Writer(decision, context, names, (), _DECISIONS).result()
    return [decided.answer, *decided.reason]


def _rounded(probability: float) -> float:
    """A thousand times finer than is promised, at half the length of a double. A tiny one stays above 0."""
    return round(probability, 9) if probability >= 1e-6 else float(f"{probability:.3g}")


class _Writer:
    def __init__(
        self, plan: Plan, context: Context, names: Sequence[str], factors: Sequence[str], rules: Topic
    ) -> None:
        self.plan, self.context, self.rules_topic = plan, context, rules
        self.names = [*names, *(bands.input.name for bands in plan.bands), *factors]
        self.steps, self.spelling, self.labels = context.steps, context.spelling, context.labels
        self.rounded, self.blends = cache(_rounded), SharedBlending(plan, context)
        votes = sum(len(ruleset.rules) for ruleset in plan.rulesets if isinstance(ruleset, Vote))
        self.names_rules = votes <= self.steps.dialect.limits.named
        self.share_count = len(self.labels) * plan.outputs.probabilities

    def result(self) -> _Result:
        stages, last = self.plan.stages, self.plan.last
        # The default of a first-match ruleset is one more line of it.
        if isinstance(last, Outcome) and stages and isinstance(final := stages[-1], FirstMatch):
            found = [*map(self.stage, stages[:-1]), self.first_match(final, last)]
        else:
            found = [*map(self.stage, stages), self.last(last)]
        # A factor can be NULL for a row that its stage does decide.
        factors = [
            case(
                [(f"{own.answer} IS NOT NULL", own.factors[at]) for own in found[:-1]], found[-1].factors[at]
            )
            for at in range(self.plan.outputs.factors)
        ]
        fields = (
            list(map(coalesce, zip(*field, strict=True)))
            for field in zip(*(own[1:-1] for own in found), strict=True)
        )
        points, probabilities, reason, bands = fields
        return _Result(coalesce([own.answer for own in found]), points, probabilities, reason, bands, factors)

    def stage(self, stage: FirstMatch | Vote) -> _Result:
        match stage:
            case FirstMatch():
                return self.first_match(stage, None)
            case Vote():
                voting = Voting(stage, self.context, names_rules=self.names_rules)
                result = self.scored(voting.of_winner(self.context.label), voting.probabilities, stage.costs)
                return result._replace(reason=[voting.reason()] if self.plan.outputs.reason else [])
            case _:
                assert_never(stage)

    def last(self, last: Last) -> _Result:
        match last:
            case Outcome():
                return self.split(
                    [_NO_FACTOR if x is None else self.spelling.constant(x) for x in self.constants(last)]
                )
            case TreePlan():
                return self.tree(last)
            case CommitteePlan() | SumPlan():
                result = self.committee(last) if isinstance(last, CommitteePlan) else self.sum(last)
                return result._replace(
                    reason=[] if last.reason is None else [self.spelling.text(last.reason)]
                )
            case _:
                assert_never(last)

    def scored(
        self, label: str, find_probabilities: Callable[[], Sequence[str]], costs: Costs | None = None
    ) -> _Result:
        """A class that is worked out row by row."""
        shares = find_probabilities() if self.plan.needs_probabilities or costs else []
        if costs is not None:
            label = self.context.of_cheapest(self.context.expected_costs(shares, costs), self.context.label)
        if (cut := self.plan.threshold) is not None:
            share, least, name = shares[cut.label], self.spelling.number(cut.least), self.context.label
            whens = [(f"{share} >= {least}", name(cut.label)), (f"{share} < {least}", name(cut.other))]
            label = case(whens, remarks=[f"The threshold of {cut.probability}, less a margin for rounding."])
        bands = [self.band(bands, shares[bands.label or 0]) for bands in self.plan.bands]
        return _Result(label, probabilities=shares[: self.share_count], bands=bands)

    def number(self, answer: str) -> _Result:
        return _Result(answer, bands=[self.band(bands, answer) for bands in self.plan.bands])

    def band(self, bands: Bands, score: str) -> str:
        edges = list(map(self.spelling.number, bands.edges))
        tests = [*(f"{score} <= {edge}" for edge in edges), f"{score} > {edges[-1]}"]
        return case(
            [(test, self.spelling.text(self.level(bands, at))) for at, test in enumerate(tests)],
            remarks=[_CUT_NOTE],
        )

    def level(self, bands: Bands, at: int) -> str:
        """As a Reader compares it."""
        return f"{bands.input.levels[at]}{self.steps.dialect.reading.text_end}"

    def constants(self, end: _End) -> list[Constant | None]:
        """One for each of `names`."""
        wanted, all_bands = self.plan.outputs, self.plan.bands
        reason = [None if end is None else end.reason] * wanted.reason
        factors = [*(end.factors if end else ()), *[None] * wanted.factors][: wanted.factors]
        if not isinstance(end, Outcome):
            return [*[None] * (1 + self.share_count), *reason, *[None] * len(all_bands), *factors]
        answer = self.labels[int(end.answer)] if self.labels else float(end.answer)
        shares = map(self.rounded, end.probabilities or ())
        return [answer, *shares, *reason, *map(self.level, all_bands, end.bands), *factors]

    def split(self, values: Sequence[str]) -> _Result:
        """From a value for each of `names`."""
        rest = iter(values)
        counts = (
            0,
            self.share_count,
            self.plan.outputs.reason,
            len(self.plan.bands),
            self.plan.outputs.factors,
        )
        return _Result(next(rest), *([next(rest) for _ in range(count)] for count in counts))

    def chosen(
        self,
        topic: Topic,
        key: str,
        ends: Sequence[_End],
        remarks: Sequence[str],
        write: Callable[[Sequence[str], bool], str],
    ) -> _Result:
        rows = list(map(self.constants, ends))
        reason_at = 1 + self.share_count if self.plan.outputs.reason else None
        values = self.steps.choose(
            RowChoice(topic, key, self.names, rows, remarks, write, range(1, 1 + self.share_count), reason_at)
        )
        return self.split(
            [x if any(row[at] is not None for row in rows) else _NO_FACTOR for at, x in enumerate(values)]
        )

    def first_match(self, stage: FirstMatch, default: Outcome | None) -> _Result:
        conditions = [condition(rule.predicate, self.context.readers) for rule in stage.rules]
        names = [*(rule.name for rule in stage.rules), "otherwise" if default else "No rule holds."]

        def write(values: Sequence[str], are_keys: bool) -> str:
            remarks = [name * (name not in value) for name, value in zip(names[:-1], values, strict=False)]
            return case(
                list(zip(conditions, values, strict=False)), values[-1], remarks=remarks, in_lines=True
            )

        remarks = [""] * len(names) if self.plan.outputs.reason and default else names
        return self.chosen(
            self.rules_topic, "rule_id", [*(rule.outcome for rule in stage.rules), default], remarks, write
        )

    def tree(self, tree: TreePlan) -> _Result:
        route, limits = tree.route, self.steps.dialect.limits
        leaves = [leaf for leaf in route.leaves if isinstance(leaf, Outcome | Blend)]
        remarks = [
            "Blended." if isinstance(x, Blend) else rows
            for x, rows in zip(leaves, rows_by_leaf(route), strict=True)
        ]

        def write(values: Sequence[str], are_keys: bool) -> str:
            text = tree_case(
                route, self.context.readers, values, limits, labels=None if are_keys else self.labels
            )
            return remarked(text, _MISSING_NOTE) if route.nodes else text

        routed = self.chosen(_LEAVES, "leaf", leaves, remarks, write)
        if tree.blending is None:
            return routed
        blend = self.blends.of(tree.blending, routed.answer)
        blended = (
            self.scored(blend.of_winner(self.context.label), blend.probabilities)
            if self.labels
            else self.number(blend.number())
        )
        return routed._replace(
            answer=coalesce([routed.answer, blended.answer]),
            probabilities=list(map(coalesce, zip(routed.probabilities, blended.probabilities, strict=True))),
            bands=list(map(coalesce, zip(routed.bands, blended.bands, strict=True))),
        )

    def committee(self, committee: CommitteePlan) -> _Result:
        polling = Polling(committee, self.context, self.blends, names_rules=self.names_rules)
        match committee.combine:
            case Combine.MEAN:
                return self.number(polling.mean())
            case Combine.MARGIN:
                return _Result(polling.label_by_margin())
            case Combine.TOTALS:
                totals = polling.totals()
                greatest = self.spelling.greatest(list(totals.values()))
                label = of_greatest(greatest, totals, committee.tie_class, self.context.label)
                return self.scored(label, lambda: polling.probabilities(totals))
            case _:
                assert_never(committee.combine)

    def sum(self, plan: SumPlan) -> _Result:
        adding = Adding(
            plan, self.context, self.plan.schema.inputs, is_scorecard=bool(self.plan.outputs.points)
        )
        if plan.link == "softmax":
            label, shares = adding.softmax()
            return self.scored(label, lambda: shares, plan.costs)
        linked, by_class, wanted = adding.linked(), plan.class_cuts, self.plan.outputs.factors
        bands = [
            adding.chosen(cuts, [self.spelling.text(self.level(own, at)) for at in cuts.values], "the band")
            for own, cuts in zip(self.plan.bands, plan.total_cuts, strict=True)
        ]
        return _Result(
            linked
            if by_class is None
            else adding.chosen(by_class, list(map(self.context.label, by_class.values)), "the class"),
            [adding.margin()] if self.plan.outputs.points else [],
            [f"1 - {linked}", linked][: self.share_count],
            bands=bands,
            factors=[*adding.factors(wanted), *[_NO_FACTOR] * wanted][:wanted],
        )
