"""Rules as tests and whole votes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from c50compile.ir.model import Costs
from c50compile.ir.values import ValueSet
from c50compile.plan.routes import Outcome, Votes


@dataclass(frozen=True, slots=True)
class Check:
    """Whether an input's code is in a set, which is neither empty nor everything."""

    input: int
    values: ValueSet


@dataclass(frozen=True, slots=True)
class AllOf:
    """With no parts, it always holds. It has at most one Check of each input."""

    parts: tuple["Check | AnyOf", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    """Two or more alternatives. Only hand-written rules have these."""

    parts: tuple[AllOf, ...]


def checks(predicate: Check | AllOf | AnyOf) -> Iterator[Check]:
    if isinstance(predicate, Check):
        yield predicate
    else:
        for part in predicate.parts:
            yield from checks(part)


@dataclass(frozen=True, slots=True)
class MatchRule:
    predicate: AllOf
    outcome: Outcome
    name: str = field(default="", compare=False)  # The rule's id, for readers.


@dataclass(frozen=True)
class FirstMatch:
    """The first rule that holds decides the row."""

    rules: tuple[MatchRule, ...]


@dataclass(frozen=True, slots=True)
class VotingRule:
    predicate: AllOf
    label: int
    vote: int  # From 1 to FULL_VOTE.
    rank: int  # Distinct, from 0: the lower, the more specific the rule.
    reason: str | None
    name: str = field(default="", compare=False)  # The rule's id, for readers.


@dataclass(frozen=True)
class Vote:
    """It decides a row if any rule fires. With k rules fired, and V[c] the sum of class c's votes:

    - The class is `tie_class` if no V is greater than its own, or else the first with the greatest V.
    - The reason is that of the class's first fired rule. A threshold changes the class but not the reason.
    - For "confidence", u[c] = V[c], or where that is 0, (FULL_VOTE - sum(V) / k) / max(1, classes - 1).
    - For "c50", with B[c] the vote of c's fired rule of least rank (0 if none), u[c] = min(V[c] / k, B[c]),
      but max for the chosen class.
    - The probabilities are u / sum(u).
    - With `costs`, the class is then the first whose sum of P[t] * costs[class][t] is within TIE of the
      least. That changes neither the probabilities nor the reason.
    """

    rules: tuple[VotingRule, ...]  # At least one; by class, then by falling vote.
    tie_class: int
    probabilities: Literal["confidence", "c50"]
    costs: Costs | None = None  # Scaled to at most 1. Never in a committee.


@dataclass(frozen=True)
class RulesMember:
    """A ruleset in a committee. With T = VOTE_UNIT // FULL_VOTE, the class of its Vote gets
    max(T * V[class] // k, T * B[class]) votes. If no rule fires, it casts `default`."""

    vote: Vote
    default: Votes
