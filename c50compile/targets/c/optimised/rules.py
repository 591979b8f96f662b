"""Choosing a shape for each ruleset: `if` statements, bit masks, or packed conditions."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from c50compile.ir.schema import Input
from c50compile.plan.binary import Clauses, clauses_of
from c50compile.plan.plan import Plan
from c50compile.plan.rules import AllOf, Check, FirstMatch, MatchRule, Vote, VotingRule, checks
from c50compile.targets.c.optimised.masks import MaskedRules, Masks
from c50compile.targets.c.optimised.outcomes import Outcomes
from c50compile.targets.c.optimised.tables import Tables


@dataclass
class Shaped:
    """A ruleset that has neither masks nor clauses is written as `if` statements."""

    name: str
    ruleset: FirstMatch | Vote
    first: int  # Its first rule's place in the tables of rules of its kind.
    masked: MaskedRules | None = None
    clauses: list[Clauses] = field(default_factory=list)
    start: int = 0  # Of its clauses, among the packed bits.

    @property
    def votes(self) -> bool:
        return isinstance(self.ruleset, Vote)


class Rulesets:
    def __init__(self, plan: Plan, masks: Masks | None, packed: bool) -> None:
        self._plan = plan
        self._matches: list[MatchRule] = []
        self._votes: list[VotingRule] = []
        self.shaped: list[Shaped] = []
        for number, ruleset in enumerate(plan.rulesets, 1):
            predicates = [rule.predicate for rule in ruleset.rules]
            first = len(self._votes if isinstance(ruleset, Vote) else self._matches)
            self.shaped.append(shaped := Shaped(f"rules_{number}", ruleset, first))
            if masks is not None:
                shaped.masked = masks.add(predicates)
            elif packed and all(map(_has_only_checks, predicates)):
                shaped.clauses = [_clauses(predicate, plan.schema.inputs) for predicate in predicates]
            if not (shaped.masked or shaped.clauses):
                continue
            if isinstance(ruleset, Vote):
                self._votes += ruleset.rules
            else:
                self._matches += ruleset.rules

    def add_lookups(self, tables: Tables, outcomes: Outcomes, has_ranks: bool, has_reasons: bool) -> None:
        if self._matches:
            numbers = [outcomes.numbers[rule.outcome] for rule in self._matches]
            tables.numbers("rule_outcome", "Each first-match rule's outcome.", numbers)
        if not (votes := self._votes):
            return
        tables.numbers("rule_class", "Each voting rule's class.", [rule.label for rule in votes])
        tables.numbers("rule_vote", "Its vote.", [rule.vote for rule in votes])
        if has_ranks:
            tables.numbers("rule_rank", "Its rank, from the most specific.", [rule.rank for rule in votes])
        if has_reasons:
            places = {reason: at for at, reason in enumerate(self._plan.reasons)}
            tables.numbers("rule_reason", "Its reason.", [places.get(rule.reason or "", 0) for rule in votes])


def _has_only_checks(predicate: AllOf) -> bool:
    return bool(predicate.parts) and all(isinstance(part, Check) for part in predicate.parts)


def _clauses(predicate: AllOf, inputs: Sequence[Input]) -> Clauses:
    return [part for c in checks(predicate) for part in clauses_of(c.input, inputs[c.input], c.values)]
