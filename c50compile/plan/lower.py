"""Lowering: from a model to its plan."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import assert_never

from c50compile.ir.arithmetic import TIE, VOTE_UNIT, whole_vote
from c50compile.ir.model import (
    COMMITTEE_REASON,
    DEFAULT_REASON,
    FULL_VOTE,
    Committee,
    Definition,
    Rule,
    Ruleset,
)
from c50compile.ir.trees import Leaf, Tree
from c50compile.plan.lower_trees import lower_tree
from c50compile.plan.plan import ClassCut, Combine, CommitteePlan, Outputs, Plan, TreePlan
from c50compile.plan.predicates import predicate_of
from c50compile.plan.routes import Outcome, Route, RouteLeaf, Votes
from c50compile.plan.rules import FirstMatch, MatchRule, RulesMember, Vote, VotingRule
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option


def available_outputs(model: Definition) -> Outputs:
    """All that a model can give."""
    return Outputs(not model.schema.target.is_regression, not isinstance(model.body, Committee))


@in_bulk()
def lower(model: Definition, outputs: Outputs, fingerprint: str = "") -> Plan:
    available = available_outputs(model)
    if outputs.probabilities and not available.probabilities:
        raise C50Error(f"a regression model has no probabilities; leave out {option('proba')}")
    if outputs.reason and not available.reason:
        raise C50Error(
            f"a committee has no single reason; leave out {option('reason')}; `explain` lists its votes"
        )
    lowering = _Lowering(model, outputs)
    lowered = map(lowering.stage, model.stages, model.rule_reasons)
    stages = tuple(stage for stage in lowered if stage.rules)
    last = lowering.last()
    reasons = tuple(dict.fromkeys(reason for reason in _reasons(stages, last) if reason is not None))
    threshold = lowering.cut if _is_scored_by_row(stages, last) else None
    return Plan(model.schema, outputs, stages, last, threshold, reasons, fingerprint)


def _is_scored_by_row(stages: Sequence[FirstMatch | Vote], last: Outcome | TreePlan | CommitteePlan) -> bool:
    if isinstance(last, CommitteePlan) or (isinstance(last, TreePlan) and last.blending):
        return True
    return any(isinstance(stage, Vote) for stage in stages)


class _Lowering:
    def __init__(self, model: Definition, outputs: Outputs) -> None:
        self.model, self.outputs = model, outputs
        self.labels = range(len(model.schema.target.classes))
        self.cut = None
        if (stated := model.threshold) is not None:
            self.cut = ClassCut(stated.label, 1 - stated.label, stated.probability - TIE, stated.probability)

    def outcome(self, answer: float, scores: Sequence[float], reason: str, hand_set: bool = False) -> Outcome:
        if not self.labels:
            return Outcome(float(answer), None, self._reason(reason))
        total = sum(scores)
        label, cut = int(answer), self.cut
        if cut is not None and not hand_set:
            label = cut.label if scores[cut.label] / total >= cut.least else cut.other
        probabilities = tuple([score / total for score in scores]) if self.outputs.probabilities else None
        return Outcome(label, probabilities, self._reason(reason))

    def _reason(self, reason: str) -> str | None:
        return reason if self.outputs.reason else None

    def stage(self, ruleset: Ruleset, reasons: Sequence[str]) -> FirstMatch | Vote:
        if ruleset.mode == "vote":
            return self._vote(ruleset, reasons)
        rules = []
        for rule, reason in zip(ruleset.rules, reasons, strict=True):
            if (predicate := predicate_of(rule.condition, self.model.schema)) is not None:
                rules.append(
                    MatchRule(predicate, self.outcome(rule.answer, self._alone(rule), reason), reason)
                )
                if not predicate.parts:
                    break
        return FirstMatch(tuple(rules))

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
        return Vote(rules, ruleset.tie_class, ruleset.probabilities)

    def last(self) -> Outcome | TreePlan | CommitteePlan:
        last = self.model.last
        if isinstance(last, Committee):
            return self._committee(last)
        if isinstance(last, Leaf):
            return self._default(self.model.stages[-1], last)
        smoothed = self.outputs.probabilities or self.model.threshold is not None
        tree = lower_tree(self.model, last, self.outcome, smoothed=smoothed, reason=self.outputs.reason)
        only = tree.route.leaves[0]
        return only if not tree.route.nodes and isinstance(only, Outcome) else tree

    def _default(self, ruleset: Ruleset, default: Leaf) -> Outcome:
        if ruleset.probabilities == "c50" and not default.override:
            scores = [1.0 for _ in self.labels]
        elif default.counts is None or default.override:
            scores = [float(label == default.answer) for label in self.labels]
        else:
            scores = [count + 1 for count in default.counts]
        return self.outcome(default.answer, scores, default.name or DEFAULT_REASON)

    def _committee(self, committee: Committee) -> CommitteePlan:
        match committee.mode:
            case "vote":
                make_leaf = _one_vote
            case "average":
                make_leaf = _all_votes if self.labels else _number
            case _:
                assert_never(committee.mode)
        members = tuple(
            lower_tree(self.model, member, make_leaf, smoothed=True, reason=False)
            if isinstance(member, Tree)
            else self._rules_member(member)
            for member in committee.members
        )
        reason = self._reason(COMMITTEE_REASON)
        return CommitteePlan(
            _with_smallest_votes(members), self._combine(members), committee.tie_class, reason
        )

    def _combine(self, members: "Members") -> Combine:
        if not self.labels:
            return Combine.MEAN
        are_routes = all(isinstance(member, TreePlan) and member.blending is None for member in members)
        needs_totals = self.outputs.probabilities or self.cut is not None
        return Combine.MARGIN if len(self.labels) == 2 and are_routes and not needs_totals else Combine.TOTALS

    def _rules_member(self, ruleset: Ruleset) -> TreePlan | RulesMember:
        names = [rule.name or f"rule_{number}" for number, rule in enumerate(ruleset.rules, 1)]
        vote = _Lowering(self.model, Outputs())._vote(ruleset, names)
        default = Votes(((ruleset.tie_class, VOTE_UNIT // 2),))
        return RulesMember(vote, default) if vote.rules else TreePlan(Route(~0, (), (default,)), None)


def _number(answer: float, scores: list[float], reason: str, hand_set: bool) -> RouteLeaf:
    return Outcome(float(answer))


def _one_vote(answer: float, scores: list[float], reason: str, hand_set: bool) -> RouteLeaf:
    return Votes(((int(answer), max(1, whole_vote(scores[int(answer)]))),))


def _all_votes(answer: float, scores: list[float], reason: str, hand_set: bool) -> RouteLeaf:
    total = sum(scores)
    votes = ((label, whole_vote(score / total)) for label, score in enumerate(scores) if score)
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


def _reasons(
    stages: Sequence[FirstMatch | Vote], last: Outcome | TreePlan | CommitteePlan
) -> Iterator[str | None]:
    for stage in stages:
        for rule in stage.rules:
            yield rule.outcome.reason if isinstance(rule, MatchRule) else rule.reason
    if isinstance(last, TreePlan):
        yield from (leaf.reason for leaf in last.route.leaves if not isinstance(leaf, Votes))
    else:
        yield last.reason
