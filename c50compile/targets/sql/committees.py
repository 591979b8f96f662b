"""A committee. Each member is written once, as one whole number that holds its class and its vote."""

from functools import cached_property

from c50compile.ir.schema import Level
from c50compile.plan.plan import CommitteePlan, TreePlan
from c50compile.plan.routes import Outcome, Votes
from c50compile.plan.rules import RulesMember
from c50compile.targets.sql.classes import Ranking
from c50compile.targets.sql.layout import case, coalesce, total
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.scopes import Holds, Scope
from c50compile.targets.sql.spelling import INT32_MAX
from c50compile.targets.sql.trees import Trees
from c50compile.targets.sql.votes import Voting


class Polling:
    def __init__(
        self,
        committee: CommitteePlan,
        labels: tuple[Level, ...],
        scope: Scope,
        readers: Readers,
        trees: Trees,
    ) -> None:
        self._committee, self._scope, self._readers, self._trees = committee, scope, readers, trees
        self._spelling = scope.spelling
        self.ranking = Ranking(scope.spelling, labels, committee.tie_class)

    def mean(self) -> str:
        double = self._spelling.double
        routes = [member.route for member in self._committee.members if isinstance(member, TreePlan)]
        chains = [
            self._trees.chain(
                route, [double(exit.answer) for exit in route.leaves if isinstance(exit, Outcome)]
            )
            for route in routes
        ]
        return f"{total(chains)} / {len(chains)}"

    def label_by_margin(self) -> str:
        """For two classes. Each member gives its vote with its class's sign, and none needs a name."""
        signs = {label: (self.ranking.sign(label), 0) for label in range(2)}
        return self.ranking.by_margin(
            total([self._cast(member, signs) for member in self._committee.members])
        )

    def rank(self) -> str:
        return self.ranking.rank_in(self.ranking.best(dict(enumerate(self._totals))))

    def bind_totals(self) -> None:
        """For when they are used more than once."""
        self._totals = [self._scope.bind(votes, hint="votes") for votes in self._totals]

    @cached_property
    def probabilities(self) -> list[str]:
        whole = self._scope.bind(f"{self._spelling.double(1)} * {total(self._totals)}", Holds.DOUBLE, "total")
        return [f"{votes} / {whole}" for votes in self._totals]

    @cached_property
    def _totals(self) -> list[str]:
        """Each class's votes, times the number of classes."""
        count = self.ranking.count
        terms: list[list[str]] = [[] for _ in range(count)]
        for member in self._committee.members:
            if isinstance(member, TreePlan) and any(len(ballot.votes) > 1 for ballot in _ballots(member)):
                for label, votes in enumerate(self._split_votes(member)):
                    terms[label].append(votes)
                continue
            packed = self._scope.bind(
                self._cast(member, {label: (count, label) for label in range(count)}), hint="ballot"
            )
            for label in range(count):
                is_chosen = f"{self._spelling.remainder(packed, count)} = {label}"
                terms[label].append(case([(is_chosen, f"{packed} - {label}")], "0"))
        return [total(votes) for votes in terms]

    def _split_votes(self, tree: TreePlan) -> list[str]:
        """An averaged tree's leaf votes for several classes."""
        count, ballots = self.ranking.count, [dict(ballot.votes) for ballot in _ballots(tree)]
        leaf = self._trees.chain(tree.route, [str(key) for key in range(1, len(ballots) + 1)])
        columns = [[ballot.get(label, 0) * count for ballot in ballots] for label in range(count)]
        return [self._widened(votes) for votes in self._scope.look_up(leaf, columns).values]

    def _cast(self, member: TreePlan | RulesMember, codes: dict[int, tuple[int, int]]) -> str:
        """A member's vote, times a factor and plus an offset that depend on the class."""

        def fixed(ballot: Votes) -> str:
            return self._spelling.whole(sum(vote * codes[c][0] + codes[c][1] for c, vote in ballot.votes))

        def coded(vote: str, label: int) -> str:
            return f"{vote} * {codes[label][0]} + {codes[label][1]}"

        if isinstance(member, RulesMember):
            voting = Voting(member.vote, self.ranking.labels, self._scope, self._readers, flagged=True)
            vote = self._scope.bind(voting.member_vote(), hint="vote")
            whens = [(str(rank), coded(vote, label)) for label, rank in voting.ranking.ranks.items()]
            return coalesce([case(whens, None, voting.rank), fixed(member.default)])
        values = [fixed(exit) if isinstance(exit, Votes) else "NULL" for exit in member.route.leaves]
        return self._trees.or_blended(
            member,
            self._widened(self._trees.chain(member.route, values)),
            self.ranking,
            lambda blend: blend.by_class(lambda label: coded(blend.vote(label), label)),
        )

    def _widened(self, votes: str) -> str:
        fits = (self._committee.most_votes + 1) * self.ranking.count <= INT32_MAX
        return votes if fits else self._spelling.wide(votes)


def _ballots(tree: TreePlan) -> list[Votes]:
    return [exit for exit in tree.route.leaves if isinstance(exit, Votes)]
