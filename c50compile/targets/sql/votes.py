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
from c50compile.targets.sql.rule_sums import factored_sum, term
from c50compile.targets.sql.scopes import Holds, Scope
from c50compile.targets.sql.spelling import INT32_MAX

_WORD_BITS = 62
_MOST_FLAGS = 31


class Voting:
    """Unless they say otherwise, its values are NULL for a row that no rule fires on.

    Every rule's tests are written once. A class's *tally* is `votes * base + rules fired`. Where it matters
    which rules fired (`flagged`), each also adds a bit of its own, above the tally.
    """

    def __init__(
        self, vote: Vote, labels: tuple[Level, ...], scope: Scope, readers: Readers, *, flagged: bool
    ) -> None:
        self._vote, self._scope, self._readers, self._spelling = vote, scope, readers, scope.spelling
        self.ranking = Ranking(scope.spelling, labels, vote.tie_class)
        self._by_class: dict[int, list[VotingRule]] = {}
        for rule in vote.rules:
            self._by_class.setdefault(rule.label, []).append(rule)
        self._base = len(vote.rules) + 1
        self._flags: dict[
            int, tuple[str, int]
        ] = {}  # By a rule's rank: the number with its bit, and the bit.
        self._tally_of = self._flagged_tally if flagged else self._plain_tally

    def label_or_favourite(self) -> str:
        """The class, which for a row that no rule fires on is the tie_class. It needs no step."""
        ranking = self.ranking
        if ranking.count == 2:
            return ranking.by_margin(self._sum((r, r.vote * ranking.sign(r.label)) for r in self._vote.rules))
        totals = {
            label: self._sum((rule, rule.vote * ranking.count) for rule in rules)
            for label, rules in self._by_class.items()
        }
        best = ranking.best({ranking.tie_class: "0"} | totals)
        return self._scope.look_up(f"{ranking.rank_in(best)} + 1", [ranking.labels_by_rank]).values[0]

    def _sum(self, pairs: Iterable[tuple[VotingRule, int]]) -> str:
        amounts = list(pairs)
        narrow = sum(abs(amount) for _, amount in amounts if amount <= INT32_MAX)
        can_overflow = narrow + self.ranking.count > INT32_MAX
        spell = self._spelling.wide if can_overflow else str
        terms = [term(rule.predicate, self._readers, spell(str(amount))) for rule, amount in amounts]
        return factored_sum(terms, min(8, self._scope.dialect.limits.nesting // 2), self._spelling)

    def _plain_tally(self, rules: list[VotingRule]) -> str:
        return self._spelling.wide(self._sum((rule, rule.vote * self._base + 1) for rule in rules))

    def _flagged_tally(self, rules: list[VotingRule]) -> str:
        tally_bits = max(_WORD_BITS - _MOST_FLAGS, (_MOST_FLAGS * (FULL_VOTE * self._base + 1)).bit_length())
        size, unit, parts = _WORD_BITS - tally_bits, self._spelling.whole(2**tally_bits), []
        for start in range(0, len(rules), size):
            bits = [(rule, 1 << at) for at, rule in enumerate(reversed(rules[start : start + size]))]
            amounts = ((rule, (bit << tally_bits) + rule.vote * self._base + 1) for rule, bit in bits)
            word = self._scope.bind(self._spelling.wide(self._sum(amounts)), hint="rules")
            flags = self._scope.bind(self._spelling.quotient(word, unit), hint="fired")
            self._flags |= {rule.rank: (flags, bit) for rule, bit in bits}
            parts.append(self._spelling.remainder(word, unit))
        return total(parts)

    @cached_property
    def _tallies(self) -> dict[int, str]:
        return {
            c: self._scope.bind(self._tally_of(rules), hint="tally") for c, rules in self._by_class.items()
        }

    def _votes(self, label: int) -> str:
        return self._spelling.quotient(self._tallies[label], self._base)

    @cached_property
    def _tally(self) -> str:
        return self._scope.bind(f"NULLIF({total(list(self._tallies.values()))}, 0)", hint="all_tallies")

    @cached_property
    def _fired(self) -> str:
        return self._spelling.remainder(self._tally, self._base)

    @cached_property
    def _best(self) -> str:
        best = self.ranking.best({c: f"{self._votes(c)} * {self.ranking.count}" for c in self._tallies})
        # With no votes at all, the best is just the highest rank.
        no_votes = max(self.ranking.ranks[label] for label in self._tallies)
        return self._scope.bind(f"NULLIF({best}, {no_votes})", hint="best")

    @cached_property
    def rank(self) -> str:
        return self.ranking.rank_in(self._best)

    def reason(self) -> str:
        def strongest(rules: list[VotingRule]) -> str:
            # The stronger a rule, the higher its bit.
            tests = (self._spelling.compare(flags, ">=", bit) for flags, bit in self._flags_of(rules))
            return _first(list(tests), [self._spelling.text(rule.reason or "") for rule in rules])

        return self._of_winner(strongest)

    def _specific_vote(self, rules: list[VotingRule]) -> str:
        rules, spelling = sorted(rules, key=lambda rule: rule.rank), self._spelling
        tests = (
            spelling.compare(spelling.remainder(f, 2 * bit), ">=", bit) for f, bit in self._flags_of(rules)
        )
        return _first(list(tests), [str(rule.vote) for rule in rules])

    def _flags_of(self, rules: list[VotingRule]) -> list[tuple[str, int]]:
        return [self._flags[rule.rank] for rule in rules]

    def member_vote(self) -> str:
        """What it votes with in a committee."""
        unit = VOTE_UNIT // FULL_VOTE
        mean = self._spelling.quotient(f"{self.ranking.votes_in(self._best)} * {unit}", self._fired)
        specific = f"{self._of_winner(self._specific_vote)} * {unit}"
        return self._spelling.wide(self._spelling.greatest([mean, specific]))

    def _of_winner(self, value: Callable[[list[VotingRule]], str]) -> str:
        winner, ranks = self.rank, self.ranking.ranks
        return case([(f"{winner} = {ranks[label]}", value(rules)) for label, rules in self._by_class.items()])

    @cached_property
    def probabilities(self) -> list[str]:
        weights = self._by_confidence() if self._vote.probabilities == "confidence" else self._as_c50()
        whole = self._scope.bind(case([(f"{self._tally} > 0", total(weights))]), Holds.DOUBLE, "total")
        return [f"{weight} / {whole}" for weight in weights]

    def _mean(self, votes: str) -> str:
        return f"{self._spelling.double(1)} * {votes} / {self._fired}"

    def _by_confidence(self) -> list[str]:
        mean, others = self._mean(self._spelling.quotient(self._tally, self._base)), self.ranking.count - 1
        doubt = self._scope.bind(f"({FULL_VOTE} - {mean}) / {max(1, others)}", Holds.DOUBLE, "doubt")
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
            fired = f"{self._tallies[label]} > 0"
            specific = self._scope.bind(case([(fired, self._specific_vote(rules))], "0"), hint="specific")
            mean, rank = self._mean(self._votes(label)), self.ranking.ranks[label]
            greater = f"{self.rank} = {rank} AND {mean} > {specific}"
            lesser = f"{self.rank} <> {rank} AND {mean} < {specific}"
            weight = case([(f"{greater} OR {lesser}", mean)], f"{zero} + {specific}")
            weights[label] = self._scope.bind(weight, Holds.DOUBLE, "weight")
        return weights


def _first(tests: list[str], values: list[str]) -> str:
    """The value of the first test that holds, given that one does."""
    return case(list(zip(tests[:-1], values, strict=False)), values[-1])
