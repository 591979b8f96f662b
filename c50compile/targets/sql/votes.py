"""A voting ruleset. `plan.rules` has the formulas."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import assert_never

from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.schema import level_text
from c50compile.plan.rules import Vote, VotingRule
from c50compile.targets.sql.conditions import condition
from c50compile.targets.sql.layout import case, remarked, summed
from c50compile.targets.sql.scores import Context, in_order_of_ties, of_greatest
from c50compile.targets.sql.steps import Holds, Topic

_RULES = Topic(
    "rules", f"Each rule's vote for its class: its confidence, out of {FULL_VOTE}, or 0 if it does not hold."
)
_VOTES = Topic("votes", "The votes for each class.")
_BEST = Topic(
    "best", "The most votes, or NULL if no rule holds. Of classes that tie, the first listed below wins."
)
_FIRED = Topic("fired", "How many rules hold.")
_SPECIFIC = Topic("specific_rules", "For each class, the vote of its most specific rule that holds.")
_DOUBT = Topic("doubt", f"A class without votes gets a part of what the mean vote lacks of {FULL_VOTE}.")
_WEIGHTS = Topic("weights", "Each class's weight: its votes, or else the doubt.")
_C50_WEIGHTS = Topic(
    "weights",
    "As in C5.0, a class's mean vote or its most specific: the greater for the winner, or else the less.",
)
_WINNER = Topic("winner", "The winner's position among the classes.")
MEMBER_NOTE = (
    f"A ruleset's votes are {VOTE_UNIT // FULL_VOTE} times its winner's mean vote, "
    "or its most specific if that is more."
)


class Voting:
    """Its values are NULL for a row on which no rule fires."""

    def __init__(self, vote: Vote, context: Context, stem: str = "", *, names_rules: bool) -> None:
        """Without `names_rules`, a rule's tests are written again wherever it is asked about."""
        self._vote, self._context, self._stem = vote, context, stem
        self._steps, self._spelling, self._names_rules = context.steps, context.spelling, names_rules
        self._by_class: dict[int, list[VotingRule]] = {}
        self._conditions: dict[int, str] = {}  # By rank.
        self._casts: dict[int, str] = {}
        for rule in sorted(vote.rules, key=lambda rule: (len(rule.name), rule.name)):
            holds = condition(rule.predicate, context.readers)
            cast = case([(holds, str(rule.vote))], "0")
            if names_rules:
                name = stem + "rule_" * (not rule.name.startswith("rule_")) + rule.name
                cast = self._steps.add(_RULES, name, cast, remark=level_text(context.labels[rule.label]))
                holds = f"{cast} > 0"
            self._conditions[rule.rank], self._casts[rule.rank] = holds, cast
        for rule in vote.rules:
            self._by_class.setdefault(rule.label, []).append(rule)
        sums = {label: summed(list(map(self._term, rules))) for label, rules in self._by_class.items()}
        self._votes = context.by_class(_VOTES, f"{stem}votes", sums, Holds.WHOLE)
        greatest = self._spelling.greatest(list(self._votes.values()))
        self._most = self._steps.add(_BEST, f"{stem}most_votes", f"NULLIF({greatest}, 0)")

    def _term(self, rule: VotingRule) -> str:
        return self._casts[rule.rank] if self._names_rules else remarked(self._casts[rule.rank], rule.name)

    def of_winner(self, value: Callable[[int], str]) -> str:
        return of_greatest(self._most, self._votes, self._vote.tie_class, value)

    def _first(
        self, rules: Sequence[VotingRule], value: Callable[[VotingRule], str], otherwise: str | None
    ) -> str:
        return case([(self._conditions[rule.rank], value(rule)) for rule in rules], otherwise)

    def reason(self) -> str:
        """The winner's strongest rule."""
        return self.of_winner(
            lambda c: self._first(
                self._by_class[c], lambda rule: self._spelling.text(rule.reason or ""), None
            )
        )

    @cached_property
    def _fired(self) -> str:
        casts = self._casts.values()
        count = summed([f"SIGN({cast})" for cast in casts])
        return self._steps.add(_FIRED, f"{self._stem}rules_fired", f"NULLIF({count}, 0)")

    @cached_property
    def _specific(self) -> dict[int, str]:
        votes = {
            label: self._first(sorted(rules, key=lambda rule: rule.rank), lambda rule: str(rule.vote), "0")
            for label, rules in self._by_class.items()
        }
        return self._context.by_class(_SPECIFIC, f"{self._stem}specific_vote", votes, Holds.WHOLE)

    def _mean(self, votes: str, times: int = 1) -> str:
        return f"{self._spelling.double(times)} * {votes} / {self._fired}"

    def member_vote(self, label: int) -> str:
        """What it votes with in a committee, if this class has won."""
        unit = VOTE_UNIT // FULL_VOTE
        mean = self._spelling.floor(self._mean(self._votes[label], unit))
        return self._spelling.greatest([mean, f"{unit} * {self._specific[label]}"])

    def probabilities(self) -> list[str]:
        match self._vote.probabilities:
            case "confidence":
                topic, weights = _WEIGHTS, self._by_confidence()
            case "c50":
                topic, weights = _C50_WEIGHTS, self._as_c50()
            case _:
                assert_never(self._vote.probabilities)
        return self._context.shares("weight", self._context.by_class(topic, "weight", weights, Holds.DOUBLE))

    def _by_confidence(self) -> dict[int, str]:
        count, mean = len(self._context.labels), self._mean(f"({summed(list(self._votes.values()))})")
        doubt = f"({FULL_VOTE} - {mean}) / {count - 1}" if count > 2 else f"{FULL_VOTE} - {mean}"
        doubt = self._steps.add(_DOUBT, "class_doubt", doubt, Holds.DOUBLE)
        votes = self._votes
        return {
            c: case([(f"{votes[c]} > 0", votes[c])], doubt) if c in votes else doubt for c in range(count)
        }

    def _as_c50(self) -> dict[int, str]:
        winner, weights = self._steps.add(_WINNER, "winning_class", self.of_winner(lambda c: str(c + 1))), {}
        for label in in_order_of_ties(list(self._votes), 0):
            both = [self._mean(self._votes[label]), self._specific[label]]
            whens = [("=", self._spelling.greatest(both)), ("<>", self._spelling.least(both))]
            weights[label] = case([(f"{winner} {sign} {label + 1}", weight) for sign, weight in whens])
        return weights
