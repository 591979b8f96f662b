"""A committee: a column for each member, and then their votes added up."""

from collections.abc import Callable, Sequence

from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.schema import level_text
from c50compile.plan.plan import CommitteePlan, TreePlan
from c50compile.plan.routes import Outcome, Votes
from c50compile.plan.rules import RulesMember
from c50compile.targets.sql.blending.blend import SharedBlending
from c50compile.targets.sql.layout import case, coalesce, remarked, summed, total
from c50compile.targets.sql.scores import Context
from c50compile.targets.sql.spelling import INT32_MAX
from c50compile.targets.sql.steps import Holds, Topic
from c50compile.targets.sql.trees import tree_case
from c50compile.targets.sql.votes import MEMBER_NOTE, Voting

_TOTALS = Topic(
    "totals", "The votes for each class. Of classes that tie, the first listed in the prediction wins."
)
_SMOOTHED = Topic("with_prior", "With the votes of the model's prior, which keep a probability from being 0.")
_ROUTED = Topic("routed", "Each tree's ballot, or NULL if the row must be blended.")
_MEAN = Topic("mean", "The mean of the trees.")
_MOST_LISTED = 10


def named_trees(
    context: Context, comment: str, cases: Sequence[str], holds: Holds, names: Sequence[str] = ()
) -> list[str]:
    """Terms of a sum: a column for each, or if there are too many, the CASE itself under its name."""
    named = [(names[at] if names else f"tree_{at + 1}", value) for at, value in enumerate(cases)]
    if len(cases) > context.steps.dialect.limits.named:
        return [remarked(value, name) for name, value in named]
    return [context.steps.add(Topic("members", comment), name, value, holds) for name, value in named]


class Polling:
    def __init__(
        self, committee: CommitteePlan, context: Context, blends: SharedBlending, *, names_rules: bool
    ) -> None:
        self._committee, self._context, self._blends, self._names_rules = (
            committee,
            context,
            blends,
            names_rules,
        )
        self._steps, self._spelling = context.steps, context.spelling
        self._trees = [member for member in committee.members if isinstance(member, TreePlan)]
        self._names = [level_text(label) for label in context.labels]
        self._base = 10 ** len(str(len(context.labels)))

    def _case(self, tree: TreePlan, values: Sequence[str], remarks: Sequence[str] | None = None) -> str:
        return tree_case(
            tree.route, self._context.readers, values, self._steps.dialect.limits, remarks=remarks
        )

    def mean(self) -> str:
        double = self._spelling.double
        cases = [
            self._case(tree, [double(leaf.answer) for leaf in tree.route.leaves if isinstance(leaf, Outcome)])
            for tree in self._trees
        ]
        answers = named_trees(self._context, "The answer of each tree.", cases, Holds.DOUBLE)
        return self._steps.add(_MEAN, "mean_answer", f"{total(answers)} / {len(cases)}", Holds.DOUBLE)

    def label_by_margin(self) -> str:
        cases = [
            self._widened(self._case(tree, [str(leaf.margin) for leaf in _ballots(tree)]), 1)
            for tree in self._trees
        ]
        comment = f"Each tree's votes: for {self._names[1]} if above 0, and for {self._names[0]} if below."
        margin, tie_class = (
            summed(named_trees(self._context, comment, cases, Holds.WHOLE)),
            self._committee.tie_class,
        )
        label = self._context.label
        return case([(f"{margin} {'>=' if tie_class else '>'} 0", label(1))], label(0))

    def totals(self) -> dict[int, str]:
        """Each class's votes."""
        splits_votes = any(len(leaf.votes) != 1 for tree in self._trees for leaf in _ballots(tree))
        terms = self._by_leaf() if splits_votes else self._by_ballot()
        return self._context.by_class(
            _TOTALS, "votes", {c: summed(terms(c)) for c in range(len(self._names))}, Holds.WHOLE
        )

    def probabilities(self, totals: dict[int, str]) -> list[str]:
        if prior := self._committee.prior_votes:
            smoothed = {label: f"{votes} + {prior[label]}" for label, votes in totals.items()}
            totals = self._context.by_class(_SMOOTHED, "smoothed", smoothed, Holds.WHOLE)
        return self._context.shares("votes", totals)

    def _columns(self, comment: str, values: Sequence[str]) -> list[str]:
        topic, stem = Topic("members", comment), "tree" if len(self._trees) == len(values) else "member"
        return [self._steps.add(topic, f"{stem}_{number}", value) for number, value in enumerate(values, 1)]

    def _by_leaf(self) -> Callable[[int], list[str]]:
        """An averaged tree's leaf votes for several classes."""
        cases = [
            self._case(tree, [str(at + 1) for at in range(len(tree.route.leaves))]) for tree in self._trees
        ]
        leaves = self._columns(
            "The number of the leaf that the row reaches in each tree. The next step lists their votes.",
            cases,
        )
        ballots = [[dict(leaf.votes) for leaf in _ballots(tree)] for tree in self._trees]
        return lambda label: [
            self._widened(self._spelling.pick(leaf, [votes.get(label, 0) for votes in own]), 1)
            for leaf, own in zip(leaves, ballots, strict=True)
        ]

    def _by_ballot(self) -> Callable[[int], list[str]]:
        members, base, spelling = self._committee.members, self._base, self._spelling
        classes = ", ".join(f"{at} {name}" for at, name in enumerate(self._names[:_MOST_LISTED], 1))
        comment = f"Each member's ballot: its votes times {base}, plus the number of its class ({classes}"
        comment += " and so on)." if len(self._names) > _MOST_LISTED else ")."
        if len(self._trees) < len(members):
            comment += f" {MEMBER_NOTE}"
        if any(tree.blending for tree in self._trees):
            comment += f" A blend's votes are {VOTE_UNIT} times its confidence, rounded."
        ballots = self._columns(
            comment, [self._ballot(member, number) for number, member in enumerate(members, 1)]
        )
        return lambda label: [
            case([(f"{spelling.remainder(x, base)} = {label + 1}", spelling.quotient(x, base))], "0")
            for x in ballots
        ]

    def _ballot(self, member: TreePlan | RulesMember, number: int) -> str:
        def fixed(leaf: Votes) -> str:
            ((label, votes),) = leaf.votes
            return str(votes * self._base + label + 1)

        def worked_out(votes: str, label: int) -> str:
            return f"{self._widened(votes, self._base)} * {self._base} + {label + 1}"

        if isinstance(member, RulesMember):
            voting = Voting(member.vote, self._context, f"member_{number}_", names_rules=self._names_rules)
            return coalesce(
                [voting.of_winner(lambda c: worked_out(voting.member_vote(c), c)), fixed(member.default)]
            )
        leaves = member.route.leaves
        values = [fixed(leaf) if isinstance(leaf, Votes) else "NULL" for leaf in leaves]
        remarks = [
            f"{x.votes[0][1]:,} for {self._names[x.votes[0][0]]}" if isinstance(x, Votes) else "Blended."
            for x in leaves
        ]
        routed = self._widened(self._case(member, values, remarks), self._base)
        if member.blending is None:
            return routed
        routed = self._steps.add(_ROUTED, f"tree_{number}_routed", routed)
        blend = self._blends.of(member.blending, routed, f"tree_{number}_")
        return coalesce([routed, blend.of_winner(lambda label: worked_out(blend.vote(label), label))])

    def _widened(self, votes: str, base: int) -> str:
        """Several engines stop at a product or a sum that overflows 32 bits."""
        fits = max(self._committee.most_votes, 2 * VOTE_UNIT * base) <= INT32_MAX
        return votes if fits else self._spelling.wide(votes)


def _ballots(tree: TreePlan) -> list[Votes]:
    return [leaf for leaf in tree.route.leaves if isinstance(leaf, Votes)]
