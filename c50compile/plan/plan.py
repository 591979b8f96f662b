"""The plan: a model with every statistical question settled. Targets read this and nothing else."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from c50compile.ir.arithmetic import VOTE_UNIT
from c50compile.ir.model import Costs, FlashBudget
from c50compile.ir.schema import Schema, level_text
from c50compile.ir.sums import Link
from c50compile.ir.values import ValueSet
from c50compile.plan.bands import Bands
from c50compile.plan.blending import Blending, BlendNode
from c50compile.plan.routes import Blend, Outcome, Route, RouteNode, Votes
from c50compile.plan.rules import FirstMatch, RulesMember, Vote, checks
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option


@dataclass(frozen=True)
class Outputs:
    """What is wanted beside the prediction."""

    probabilities: bool = False
    reason: bool = False
    prefix: str = ""  # Put before every output's name.
    factors: int = 0
    # None asks for them if the model has them. In a plan they are True or False.
    decision: bool | None = None
    points: bool | None = None  # A scorecard's, as the output `score`.

    def column_names(self, schema: Schema) -> list[str]:
        """The outputs as the columns of a table."""
        names = ["prediction"]
        if self.points:
            names.append("score")
        if self.probabilities:
            names += [f"p_{level_text(label)}" for label in schema.target.classes]
        if self.reason:
            names.append("reason")
        if self.decision:
            names += ["decision", "decision_reason"] if self.reason else ["decision"]
        names += [f"factor_{rank + 1}" for rank in range(self.factors)]
        return [self.prefix + name for name in names]


def refuse_collisions(outputs: Iterable[str], columns: Iterable[str]) -> None:
    """Letter case is ignored, as many engines ignore it."""
    taken = {column.casefold(): column for column in columns}
    for output in outputs:
        if (column := taken.get(output.casefold())) is not None:
            raise C50Error(
                f'the output "{output}" has the name of the column "{column}"; '
                f"rename the outputs, as with {option('prefix', 'model_')}"
            )


@dataclass(frozen=True)
class TreePlan:
    route: Route
    blending: Blending | None  # Present exactly when the route has a Blend leaf.
    # If its Outcomes' probabilities are smoothed: those of classes without a count are in these proportions.
    prior: tuple[float, ...] | None = None

    @property
    def tests(self) -> list[RouteNode | BlendNode]:
        """The nodes that test an input: those of its route, and those of its blending."""
        blended = self.blending.nodes if self.blending else ()
        return [*self.route.nodes, *(node for node in blended if isinstance(node, BlendNode))]


class Combine(Enum):
    """The arithmetic that makes one answer of a committee's. Match it exhaustively, with `assert_never`."""

    # Members give Votes, which are added by class, in any order. The class is `tie_class` if no total is
    # greater than its own, or else the first with the greatest total. The probabilities are the totals
    # over their sum.
    TOTALS = auto()
    # Two classes, of which only the winner is needed. Members are trees that do not blend, and their leaves'
    # `Votes.margin` are added. The second class wins above 0, the first below it, and `tie_class` at 0.
    MARGIN = auto()
    # Regression. Members are trees that do not blend, and the answer is the mean of their Outcomes.
    MEAN = auto()


@dataclass(frozen=True)
class CommitteePlan:
    members: tuple[TreePlan | RulesMember, ...]
    combine: Combine
    tie_class: int
    reason: str | None
    # By class: votes that are added to the totals for the probabilities, after the class is chosen.
    prior_votes: tuple[int, ...] = ()  # Empty if there are none, or no probabilities are needed.

    @cached_property
    def most_votes(self) -> int:
        """No total can be greater."""
        return sum(map(most_cast, self.members)) + sum(self.prior_votes)


class TotalCuts(NamedTuple):
    """A choice by a sum's one total: the value at the number of `least` totals that it has reached."""

    least: tuple[int, ...]  # Rising.
    values: tuple[int, ...]  # One more than those.


class PointsFactor(NamedTuple):
    text: str  # What the output holds; empty for a tree that tests nothing.
    best: int


@dataclass(frozen=True)
class SumPlan:
    """Each total is its start plus the Terms of its trees: a whole number, and exact as a double too.

    Its margin is `total / 10**places`, in doubles. A scorecard's points are that margin. What the link takes
    is `margin * slope + intercept`, and it gives, with `exp` never called on more than GREATEST_EXPONENT:

    - "none", "exp": for regression, the answer.
    - "logistic": the second class's probability, or for regression the answer.
    - "softmax": the probabilities. The class is the first with the greatest total. With `costs` it is the
      first whose sum of P[t] * costs[class][t] is within TIE of the least. The plan's threshold comes last.

    With one total, the class and the bands' levels follow from it alone, costs and threshold included.
    """

    members: tuple[TreePlan, ...]  # They blend nothing, and their leaves are Terms.
    totals: tuple[int, ...]  # The total that each member adds to.
    start: tuple[int, ...]
    places: int  # It can be negative.
    link: Link
    slope: float  # 1 and 0, but in a scorecard.
    intercept: float
    reason: str | None
    class_cuts: TotalCuts | None  # For two classes with one total.
    total_cuts: tuple[TotalCuts, ...]  # For each of the plan's bands, if there is one total.
    costs: Costs | None  # Only with softmax. Scaled to at most 1.
    # For each member, if factors are wanted. A row's are those of the members whose Term is furthest under
    # their `best`, and of the earlier member on a tie. One that gives its best is no factor.
    factors: tuple[PointsFactor, ...] = ()

    @cached_property
    def greatest_total(self) -> int:
        """No total, nor any part of one, is further from zero."""
        sizes = list(map(abs, self.start))
        for member, total in zip(self.members, self.totals, strict=True):
            sizes[total] += max(map(abs, member.route.amounts))
        return max(sizes)


Last = Outcome | TreePlan | CommitteePlan | SumPlan


def most_cast(member: TreePlan | RulesMember) -> int:
    """The most votes that a member gives out for one row, over all classes."""
    if isinstance(member, RulesMember):
        return VOTE_UNIT
    if member.blending:
        return member.blending.greatest_vote
    leaves = (leaf for leaf in member.route.leaves if isinstance(leaf, Votes))
    return max((sum(vote for _, vote in leaf.votes) for leaf in leaves), default=0)


class ClassCut(NamedTuple):
    """The class is `label` if its probability is at least `least`, and otherwise `other`."""

    label: int
    other: int
    least: float  # A little under `probability`, so that no target's rounding can decide.
    probability: float  # As the model states it, for comments.


@dataclass(frozen=True)
class Plan:
    """The stages are tried in turn, and `last` decides the rows that none of them does.

    Outcomes are finished. `threshold` is for the results that are worked out row by row: by a Vote, a
    Blending, a CommitteePlan or a softmax. It is None if there are none of those.

    Derived inputs are worked out first, and are then tested like any other. The `decision` comes last. It is
    a plan of one FirstMatch stage (none if no rule can fire) and an Outcome, whose classes are the outcomes.
    Its inputs are this plan's, at the same positions and all as if given, and then those of the `bands`.
    """

    schema: Schema
    outputs: Outputs
    stages: tuple[FirstMatch | Vote, ...]
    last: Last
    threshold: ClassCut | None
    reasons: tuple[str, ...]  # Every reason that it can give, once each; empty unless wanted.
    fingerprint: str
    decision: "Plan | None" = None
    bands: tuple[Bands, ...] = ()
    budget: FlashBudget | None = None

    @property
    def needs_probabilities(self) -> bool:
        """Whether results that are worked out row by row need them, to give out or to cut."""
        cuts_probability = any(bands.label is not None for bands in self.bands)
        return self.outputs.probabilities or self.threshold is not None or cuts_probability

    @cached_property
    def factors(self) -> tuple[str, ...]:
        """Every factor that it can give, once each."""
        if isinstance(self.last, SumPlan):
            return tuple(factor.text for factor in self.last.factors if factor.text)
        rules = (rule for stage in self.stages if isinstance(stage, FirstMatch) for rule in stage.rules)
        ends = [*(rule.outcome for rule in rules), *(leaf for t in self.trees for leaf in t.route.leaves)]
        lists = (end.factors for end in (*ends, self.last) if isinstance(end, Outcome | Blend))
        return tuple(dict.fromkeys(factor for factors in lists for factor in factors))

    @property
    def trees(self) -> list[TreePlan]:
        parts = self.last.members if isinstance(self.last, CommitteePlan | SumPlan) else (self.last,)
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
            for node in tree.tests:
                yield from ((node.input, branch.values) for branch in node.branches)
        if self.decision is not None:
            yield from (pair for pair in self.decision.value_sets() if pair[0] < len(self.schema.inputs))

    @cached_property
    def tested(self) -> tuple[int, ...]:
        """The positions of the inputs that it tests, derived ones and the decision's included, in order."""
        rules = (rule for ruleset in self.rulesets for rule in ruleset.rules)
        tested = {check.input for rule in rules for check in checks(rule.predicate)}
        tested |= {node.input for tree in self.trees for node in tree.tests}
        if self.decision is not None:
            tested |= {input for input in self.decision.tested if input < len(self.schema.inputs)}
        return tuple(sorted(tested))

    @cached_property
    def given(self) -> tuple[int, ...]:
        """The positions of the inputs that a row must hold: those that are tested or derived from."""
        return tuple(at for at in self.schema.with_operands(self.tested) if at < len(self.schema.given))

    @cached_property
    def derived(self) -> tuple[int, ...]:
        """The positions of the inputs that it must work out, each after those that it needs."""
        return self.schema.with_operands(self.tested)[len(self.given) :]

    @cached_property
    def edges(self) -> dict[int, tuple[float, ...]]:
        """For each input that is tested, in order, all its edges, rising."""
        edges: dict[int, set[float]] = {}
        for input, values in self.value_sets():
            edges.setdefault(input, set()).update(values.edges)
        return {input: tuple(sorted(edges[input])) for input in sorted(edges)}
