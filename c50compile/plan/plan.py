"""The plan: a model with every statistical question settled. Targets read this and nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import Threshold
from c50compile.ir.schema import Schema, level_text
from c50compile.ir.values import ValueSet
from c50compile.plan.blending import Blending, BlendNode
from c50compile.plan.routes import Outcome, Route, Votes
from c50compile.plan.rules import FirstMatch, RulesMember, Vote, checks
from c50compile.support.errors import C50Error


@dataclass(frozen=True)
class Outputs:
    """What is wanted beside the prediction."""

    probabilities: bool = False
    reason: bool = False
    prefix: str = ""  # Put before every output's name.

    def column_names(self, schema: Schema) -> list[str]:
        """The outputs as the columns of a table."""
        names = ["prediction"]
        if self.probabilities:
            names += [f"p_{level_text(label)}" for label in schema.target.classes]
        if self.reason:
            names.append("reason")
        return [self.prefix + name for name in names]


def refuse_collisions(outputs: Iterable[str], columns: Iterable[str]) -> None:
    """Letter case is ignored, as many engines ignore it."""
    taken = {column.casefold(): column for column in columns}
    for output in outputs:
        if (column := taken.get(output.casefold())) is not None:
            raise C50Error(
                f'the output "{output}" has the name of the column "{column}"; '
                "rename the outputs with --prefix, such as --prefix model_"
            )


@dataclass(frozen=True)
class TreePlan:
    route: Route
    blending: Blending | None  # Present exactly when the route has a Blend exit.
    # If its Outcomes' probabilities are smoothed: those of classes without a count are in these proportions.
    prior: tuple[float, ...] | None = None


@dataclass(frozen=True)
class CommitteePlan:
    """Members' routes end in Ballots, whose votes are added by class, in any order.

    The class is `tie_class` if no total is greater than its own, or else the first with the greatest total.
    The probabilities are the totals over their sum. For regression, members are trees whose routes end in
    Outcomes, none blends, and the answer is their mean.
    """

    members: tuple[TreePlan | RulesMember, ...]
    tie_class: int
    reason: str | None

    @cached_property
    def most_votes(self) -> int:
        """No total can be greater."""
        return len(self.members) * max(map(_greatest_vote, self.members))


def _greatest_vote(member: TreePlan | RulesMember) -> int:
    if isinstance(member, RulesMember):
        return VOTE_UNIT
    if member.blending:
        return member.blending.greatest_vote
    ballots = (exit for exit in member.route.leaves if isinstance(exit, Votes))
    return max((vote for ballot in ballots for _, vote in ballot.votes), default=1)


@dataclass(frozen=True)
class Plan:
    """The stages are tried in turn, and `last` decides the rows that none of them does.

    Where a Vote, Blending or CommitteePlan works out the result and there is a threshold, the class is
    `threshold.label` if its probability >= threshold.probability - TIE, and otherwise the other class.
    """

    schema: Schema
    outputs: Outputs
    stages: tuple[FirstMatch | Vote, ...]
    last: Outcome | TreePlan | CommitteePlan
    threshold: Threshold | None
    reasons: tuple[str, ...]  # Every reason that it can give, once each; empty unless wanted.
    fingerprint: str

    @property
    def trees(self) -> list[TreePlan]:
        parts = self.last.members if isinstance(self.last, CommitteePlan) else (self.last,)
        return [part for part in parts if isinstance(part, TreePlan)]

    @property
    def rulesets(self) -> list[FirstMatch | Vote]:
        members = self.last.members if isinstance(self.last, CommitteePlan) else ()
        return [*self.stages, *(member.vote for member in members if isinstance(member, RulesMember))]

    def value_sets(self) -> Iterator[tuple[int, ValueSet]]:
        """Every set that an input is tested against, with the input's position."""
        for ruleset in self.rulesets:
            for rule in ruleset.rules:
                yield from ((check.input, check.values) for check in checks(rule.predicate))
        for tree in self.trees:
            for fork in tree.route.nodes:
                yield from ((fork.input, arm.values) for arm in fork.branches)
            for node in tree.blending.nodes if tree.blending else ():
                if isinstance(node, BlendNode):
                    yield from ((node.input, arm.values) for arm in node.branches)

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """The positions of the inputs that it looks at, in order."""
        rules = (rule for ruleset in self.rulesets for rule in ruleset.rules)
        tested = {check.input for rule in rules for check in checks(rule.predicate)}
        for tree in self.trees:
            tested |= {fork.input for fork in tree.route.nodes}
            if tree.blending:
                tested |= {node.input for node in tree.blending.nodes if isinstance(node, BlendNode)}
        return tuple(sorted(tested))

    @cached_property
    def edges(self) -> dict[int, tuple[float, ...]]:
        """For each input that is tested, in order, all its edges, rising."""
        edges: dict[int, set[float]] = {}
        for input, values in self.value_sets():
            edges.setdefault(input, set()).update(values.edges)
        return {input: tuple(sorted(edges[input])) for input in sorted(edges)}
