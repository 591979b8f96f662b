"""Lowering: from a model to its plan."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from c50compile.ir.arithmetic import TIE, VOTE_UNIT, cheapest_class, scaled_costs, whole_vote
from c50compile.ir.factors import factor_outputs, has_factors, rule_factors
from c50compile.ir.model import (
    COMMITTEE_REASON,
    DEFAULT_REASON,
    FULL_VOTE,
    SUM_REASON,
    Committee,
    Definition,
    Rule,
    Ruleset,
)
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree
from c50compile.plan.bands import Bands
from c50compile.plan.blending import Blending
from c50compile.plan.lower_decision import banded
from c50compile.plan.lower_sums import lower_sum, with_factors
from c50compile.plan.lower_trees import End, lower_tree
from c50compile.plan.plan import ClassCut, Combine, CommitteePlan, Last, Outputs, Plan, SumPlan, TreePlan
from c50compile.plan.predicates import predicate_of
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf, Votes
from c50compile.plan.rules import FirstMatch, MatchRule, RulesMember, Vote, VotingRule
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option


def available_outputs(model: Definition) -> Outputs:
    """All that a model can give, factors apart."""
    has_reason = not isinstance(model.body, Committee | Sum) or model.decide is not None
    return Outputs(not model.schema.target.is_regression, has_reason)


def _settled(model: Definition, outputs: Outputs) -> Outputs:
    available = available_outputs(model)
    several = "a sum" if isinstance(model.last, Sum) else "a committee"
    if outputs.probabilities and not available.probabilities:
        raise C50Error(f"a regression model has no probabilities; leave out {option('proba')}")
    if outputs.reason and not available.reason:
        raise C50Error(
            f"{several} has no single reason; leave out {option('reason')}; `explain` lists its "
            + ("contributions" if isinstance(model.last, Sum) else "votes")
        )
    if outputs.factors and model.is_scorecard and not has_factors(model):
        raise C50Error(
            "a scorecard has factors only if each tree tests one input, and no two share an input or a code; "
            f"join those trees, or leave out {option('factors')}"
        )
    if outputs.factors and not has_factors(model):
        raise C50Error(
            "factors come from one path through a tree, or from a first-match rule, and this model has "
            f"{several if isinstance(model.last, Committee | Sum) else 'rules that vote'}; "
            f"leave out {option('factors')}, or learn one tree or a scorecard"
        )
    if outputs.decision and model.decide is None:
        raise C50Error("the model makes no decision; add a `decide` block to its file")
    return replace(
        outputs,
        decision=model.decide is not None and outputs.decision is not False,
        points=model.is_scorecard and outputs.points is not False,
    )


@in_bulk()
def lower(model: Definition, outputs: Outputs, fingerprint: str = "") -> Plan:
    outputs = _settled(model, outputs)
    decision, bands = None, tuple[Bands, ...]()
    if outputs.decision:
        decision_model, bands = banded(model)
        decision = lower(decision_model, Outputs(reason=outputs.reason))
    lowering = Lowering(model, outputs, bands)
    lowered = map(lowering.stage, model.stages, model.rule_reasons)
    stages = tuple(stage for stage in lowered if stage.rules)
    last = lowering.last()
    reasons = tuple(dict.fromkeys(reason for reason in _reasons(stages, last) if reason is not None))
    threshold = lowering.cut if _is_cut_by_row(stages, last) else None
    return Plan(
        model.schema, outputs, stages, last, threshold, reasons, fingerprint, decision, bands, model.budget
    )


def _is_cut_by_row(stages: Sequence[FirstMatch | Vote], last: Last) -> bool:
    match last:
        case CommitteePlan() | TreePlan(blending=Blending()) | SumPlan(link="softmax"):
            return True
    return any(isinstance(stage, Vote) for stage in stages)


class Lowering:
    def __init__(self, model: Definition, outputs: Outputs, bands: Sequence[Bands] = ()) -> None:
        self.model, self.outputs, self.bands = model, outputs, bands
        self.labels = range(len(model.schema.target.classes))
        self.cut = None
        if (stated := model.threshold) is not None:
            self.cut = ClassCut(stated.label, 1 - stated.label, stated.probability - TIE, stated.probability)
        self.needs_scores = outputs.probabilities or self.cut is not None or bool(bands)

    def outcome(self, end: End) -> Outcome:
        reason = self._reason(end.reason)
        if not self.labels:
            levels = tuple([bands.level(end.answer) for bands in self.bands])
            return Outcome(float(end.answer), None, reason, end.factors, levels)
        total = sum(end.scores)
        shares = tuple([score / total for score in end.scores]) if self.needs_scores else ()
        label, cut = int(end.answer), self.cut
        if cut is not None and not end.stands:
            label = cut.label if shares[cut.label] >= cut.least else cut.other
        levels = tuple([bands.level(shares[bands.label or 0]) for bands in self.bands])
        return Outcome(label, shares if self.outputs.probabilities else None, reason, end.factors, levels)

    def _by_rule(self, ruleset: Ruleset, end: End) -> Outcome:
        if ruleset.takes_costs and self.model.costs and not end.stands:
            shares = [score / sum(end.scores) for score in end.scores]
            end = end._replace(answer=cheapest_class(shares, self.model.costs))
        return self.outcome(end)

    def _reason(self, reason: str) -> str | None:
        return reason if self.outputs.reason else None

    def stage(self, ruleset: Ruleset, reasons: Sequence[str]) -> FirstMatch | Vote:
        if ruleset.mode == "vote":
            return self._vote(ruleset, reasons)
        rules = []
        for rule, reason in zip(ruleset.rules, reasons, strict=True):
            if (predicate := predicate_of(rule.condition, self.model.schema)) is not None:
                rules.append(MatchRule(predicate, self.matched(ruleset, rule, reason), reason))
                if not predicate.parts:
                    break
        return FirstMatch(tuple(rules))

    def matched(self, ruleset: Ruleset, rule: Rule, reason: str) -> Outcome:
        """The result where a first-match rule decides."""
        factors = factor_outputs(self.model, rule_factors(self.model, rule), self.outputs.factors)
        return self._by_rule(ruleset, End(rule.answer, self._alone(rule), reason, ruleset.is_policy, factors))

    def _alone(self, rule: Rule) -> list[float]:
        """The scores when one rule decides: its doubt is spread over the other classes."""
        doubt = (FULL_VOTE - rule.vote) / max(1, len(self.labels) - 1)
        return [rule.vote if label == rule.answer else doubt for label in self.labels]

    def _vote(self, ruleset: Ruleset, reasons: Sequence[str]) -> Vote:
        live = [
            (rule, predicate, reason)
            for rule, reason in zip(ruleset.rules, reasons, strict=True)
            if (predicate := predicate_of(rule.condition, self.model.schema)) is not None
        ]
        live.sort(key=lambda entry: (entry[0].answer, -entry[0].vote))
        by_cover = sorted(range(len(live)), key=lambda at: (live[at][0].cover or 0, -live[at][0].vote))
        ranks = {position: rank for rank, position in enumerate(by_cover)}
        rules = tuple(
            VotingRule(predicate, int(rule.answer), rule.vote, ranks[position], self._reason(reason), reason)
            for position, (rule, predicate, reason) in enumerate(live)
        )
        costs = scaled_costs(self.model.costs) if ruleset.takes_costs and self.model.costs else None
        return Vote(rules, ruleset.tie_class, ruleset.probabilities, costs)

    def last(self) -> Last:
        match last := self.model.last:
            case Leaf():
                return self.default(self.model.stages[-1], last)
            case Tree():
                return self._tree(last)
            case Committee():
                return self._committee(last)
            case Sum():
                plan = lower_sum(self.model, last, self._reason(SUM_REASON), self.cut, self.bands)
                return with_factors(self.model, last, plan) if self.outputs.factors else plan

    def _tree(self, tree: Tree) -> Outcome | TreePlan:
        reason, factors = self.outputs.reason, self.outputs.factors
        plan = lower_tree(
            self.model, tree, self.outcome, smoothed=self.needs_scores, reason=reason, factors=factors
        )
        only = plan.route.leaves[0]
        return only if not plan.route.nodes and isinstance(only, Outcome) else plan

    def default(self, ruleset: Ruleset, default: Leaf) -> Outcome:
        if ruleset.probabilities == "c50" and not default.override:
            scores = [1.0 for _ in self.labels]
        elif default.counts is None or default.override:
            scores = [float(label == default.answer) for label in self.labels]
        else:
            scores = [count + 1 for count in default.counts]
        return self._by_rule(ruleset, End(default.answer, scores, default.name or DEFAULT_REASON))

    def _committee(self, committee: Committee) -> CommitteePlan:
        match committee.mode:
            case "vote":
                make_leaf = _one_vote
            case "average":
                make_leaf = _all_votes if self.labels else _number
            case _:
                assert_never(committee.mode)
        members = tuple(
            lower_tree(self.model, member, make_leaf, smoothed=True)
            if isinstance(member, Tree)
            else self._rules_member(member)
            for member in committee.members
        )
        reason = self._reason(COMMITTEE_REASON)
        prior = tuple(map(whole_vote, committee.prior or ())) if self.needs_scores else ()
        members = members if prior else _with_smallest_votes(members)
        return CommitteePlan(members, self._combine(members), committee.tie_class, reason, prior)

    def _combine(self, members: "Members") -> Combine:
        if not self.labels:
            return Combine.MEAN
        are_routes = all(isinstance(member, TreePlan) and member.blending is None for member in members)
        by_margin = len(self.labels) == 2 and are_routes and not self.needs_scores
        return Combine.MARGIN if by_margin else Combine.TOTALS

    def _rules_member(self, ruleset: Ruleset) -> TreePlan | RulesMember:
        names = [rule.name or f"rule_{number}" for number, rule in enumerate(ruleset.rules, 1)]
        vote = Lowering(self.model, Outputs())._vote(ruleset, names)
        default = Votes(((ruleset.tie_class, VOTE_UNIT // 2),))
        return RulesMember(vote, default) if vote.rules else TreePlan(Route(~0, (), (default,)), None)


def _number(end: End) -> RouteLeaf:
    return Outcome(float(end.answer))


def _one_vote(end: End) -> RouteLeaf:
    return Votes(((int(end.answer), max(1, whole_vote(end.scores[int(end.answer)]))),))


def _all_votes(end: End) -> RouteLeaf:
    total = sum(end.scores)
    votes = ((label, whole_vote(score / total)) for label, score in enumerate(end.scores) if score)
    return Votes(tuple(pair for pair in votes if pair[1]))


Members = tuple[TreePlan | RulesMember, ...]


def _with_smallest_votes(members: Members) -> Members:
    """Divide out the votes' common factor, so that a forest of pure leaves counts in ones."""
    routes = [member.route for member in members if isinstance(member, TreePlan) and member.blending is None]
    if len(routes) < len(members):
        return members
    leaves = [leaf for route in routes for leaf in route.leaves if isinstance(leaf, Votes)]
    votes = {vote for leaf in leaves for _, vote in leaf.votes} or {1}
    factor = math.gcd(*votes)

    def divided(leaf: RouteLeaf) -> RouteLeaf:
        if isinstance(leaf, Votes):
            return Votes(tuple((label, vote // factor) for label, vote in leaf.votes))
        return leaf

    smaller = (replace(route, leaves=tuple(map(divided, route.leaves))) for route in routes)
    return tuple(TreePlan(route, None) for route in smaller)


def _reasons(stages: Sequence[FirstMatch | Vote], last: Last) -> Iterator[str | None]:
    for stage in stages:
        for rule in stage.rules:
            yield rule.outcome.reason if isinstance(rule, MatchRule) else rule.reason
    if isinstance(last, TreePlan):
        yield from (leaf.reason for leaf in last.route.leaves if isinstance(leaf, Outcome | Blend))
    else:
        yield last.reason
