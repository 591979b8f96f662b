"""A voting ruleset. `plan.rules` has the formulas."""

from collections.abc import Callable, Iterable
from functools import cached_property

from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.schema import Level
from c50compile.plan.rules import Vote, VotingRule
from c50compile.targets.sql.classes import Ranking
from c50compile.targets.sql.layout import case, total
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.rule_sums import condition, factored_sum, term
from c50compile.targets.sql.scopes import Holds, Scope
from c50compile.targets.sql.spelling import INT32_MAX


class Voting:
    """Unless they say otherwise, its values are NULL for a row that no rule fires on."""

    def __init__(self, vote: Vote, labels: tuple[Level, ...], scope: Scope, readers: Readers) -> None:
        self._vote, self._scope, self._readers, self._spelling = vote, scope, readers, scope.spelling
        self.ranking = Ranking(scope.spelling, labels, vote.favourite)
        self._by_class: dict[int, list[VotingRule]] = {}
        for rule in vote.rules:
            self._by_class.setdefault(rule.label, []).append(rule)
        # A class's tally is `votes * base + rules fired`, so that one sum gives both.
        self._base = len(vote.rules) + 1

    def label_or_favourite(self) -> str:
        """The class, which for a row that no rule fires on is the favourite. It needs no step."""
        ranking = self.ranking
        if ranking.count == 2:
            return ranking.by_margin(self._sum(self._vote.rules, lambda r: r.vote * ranking.sign(r.label)))
        totals = {
            label: self._sum(rules, lambda r: r.vote * ranking.count)
            for label, rules in self._by_class.items()
        }
        best = ranking.best({ranking.favourite: "0"} | totals)
        return self._scope.look_up(f"{ranking.rank_in(best)} + 1", [ranking.labels_by_rank])[0]

    def _sum(self, rules: Iterable[VotingRule], amount: Callable[[VotingRule], int]) -> str:
        amounts = [(rule, amount(rule)) for rule in rules]
        fits = sum(abs(number) for _, number in amounts) + self.ranking.count <= INT32_MAX
        spell = str if fits else lambda number: self._spelling.wide(str(number))
        terms = [term(rule.predicate, self._readers, spell(number)) for rule, number in amounts]
        return factored_sum(terms, min(8, self._scope.dialect.limits.nesting // 2), "0")

    @cached_property
    def _tallies(self) -> dict[int, str]:
        return {
            label: self._scope.bind(self._spelling.wide(self._sum(rules, lambda r: r.vote * self._base + 1)))
            for label, rules in self._by_class.items()
        }

    def _votes(self, label: int) -> str:
        return self._spelling.quotient(self._tallies[label], self._base)

    @cached_property
    def _tally(self) -> str:
        return self._scope.bind(f"NULLIF({total(list(self._tallies.values()))}, 0)")

    @cached_property
    def _fired(self) -> str:
        return self._spelling.remainder(self._tally, self._base)

    @cached_property
    def _best(self) -> str:
        best = self.ranking.best({c: f"{self._votes(c)} * {self.ranking.count}" for c in self._tallies})
        # With no votes at all, the best is just the highest rank.
        return self._scope.bind(f"NULLIF({best}, {max(self.ranking.ranks[c] for c in self._tallies)})")

    @cached_property
    def rank(self) -> str:
        return self.ranking.rank_in(self._best)

    def reason(self) -> str:
        return self._of_winner(
            lambda rules: self._first(rules, lambda rule: self._spelling.text(rule.reason or ""))
        )

    def member_vote(self) -> str:
        """What it votes with in a committee."""
        unit = VOTE_UNIT // FULL_VOTE
        mean = self._spelling.quotient(f"{self.ranking.votes_in(self._best)} * {unit}", self._fired)
        return self._spelling.wide(
            self._spelling.greatest([mean, f"{self._of_winner(self._specific)} * {unit}"])
        )

    def _of_winner(self, value: Callable[[list[VotingRule]], str]) -> str:
        ranks = self.ranking.ranks
        return case(
            [(f"{self.rank} = {ranks[label]}", value(rules)) for label, rules in self._by_class.items()]
        )

    def _first(self, rules: list[VotingRule], value: Callable[[VotingRule], str]) -> str:
        """The value of the first rule that fires, given that one does."""
        whens = [(condition(rule.predicate, self._readers), value(rule)) for rule in rules[:-1]]
        return case(whens, value(rules[-1]))

    def _specific(self, rules: list[VotingRule]) -> str:
        return self._first(sorted(rules, key=lambda rule: rule.rank), lambda rule: str(rule.vote))

    @cached_property
    def probabilities(self) -> list[str]:
        weights = self._by_confidence() if self._vote.probabilities == "confidence" else self._as_c50()
        whole = self._scope.bind(case([(f"{self._tally} > 0", total(weights))]), Holds.DOUBLE)
        return [f"{weight} / {whole}" for weight in weights]

    def _mean(self, votes: str) -> str:
        return f"{self._spelling.double(1)} * {votes} / {self._fired}"

    def _by_confidence(self) -> list[str]:
        mean = self._mean(self._spelling.quotient(self._tally, self._base))
        doubt = self._scope.bind(f"({FULL_VOTE} - {mean}) / {max(1, self.ranking.count - 1)}", Holds.DOUBLE)
        return [
            case([(f"{self._tallies[c]} > 0", f"{self._spelling.double(1)} * {self._votes(c)}")], doubt)
            if c in self._tallies
            else doubt
            for c in range(self.ranking.count)
        ]

    def _as_c50(self) -> list[str]:
        zero = self._spelling.double(0)
        weights = [zero] * self.ranking.count
        for label, rules in self._by_class.items():
            specific = self._scope.bind(case([(f"{self._tallies[label]} > 0", self._specific(rules))], "0"))
            mean, rank = self._mean(self._votes(label)), self.ranking.ranks[label]
            takes_mean = f"{self.rank} = {rank} AND {mean} > {specific} OR {self.rank} <> {rank} AND {mean} < {specific}"
            weights[label] = self._scope.bind(
                case([(takes_mean, mean)], f"{zero} + {specific}"), Holds.DOUBLE
            )
        return weights
