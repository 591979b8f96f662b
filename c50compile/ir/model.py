"""Rulesets, committees, decisions, and the whole definition of a model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from c50compile.ir.conditions import Condition
from c50compile.ir.schema import Input, Kind, Schema, Target, level_text
from c50compile.ir.source import Source
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Tree

FULL_VOTE = 1000  # The vote of a rule with confidence 1.

Costs = tuple[tuple[float, ...], ...]  # costs[predicted][true], with a zero diagonal.
Direction = Literal["up", "down"]


@dataclass(frozen=True, slots=True)
class Rule:
    """`answer` is a class's position, or for regression a number. It stands whatever the counts say.

    `cover` is the training weight that the rule matched and `correct` the part that it got right
    (None for regression). Without them, or with `override`, the rule has confidence 1.
    """

    condition: Condition
    answer: float
    cover: float | None = None
    correct: float | None = None
    override: bool = False
    name: str | None = None
    lift: float | None = None  # For readers only.
    source: Source | None = field(default=None, compare=False, repr=False)

    @property
    def vote(self) -> int:
        """Laplace's estimate of the rule's confidence, in thousandths, and never nothing."""
        if self.cover is None or self.correct is None or self.override:
            return FULL_VOTE
        return max(1, math.floor(FULL_VOTE * (self.correct + 1) / (self.cover + 2) + 0.5))


@dataclass(frozen=True)
class Ruleset:
    """Rules, and what decides the rows that none of them fires on.

    Regression rules take the first match. `probabilities="c50"` gives R's figures for voting rules.
    """

    rules: tuple[Rule, ...]
    otherwise: "Leaf | Body"
    mode: Literal["vote", "first"] = "vote"
    probabilities: Literal["confidence", "c50"] = "confidence"
    source: Source | None = field(default=None, compare=False, repr=False)
    # The model's costs choose the class from its probabilities. Learned rules met them in training instead.
    takes_costs: bool = False
    # The threshold can overturn its answers even though it is a policy, as in format 1.
    takes_threshold: bool = False

    @property
    def is_policy(self) -> bool:
        """Whether its rules' answers stand, whatever the costs and the threshold."""
        return self.mode == "first" and not isinstance(self.otherwise, Leaf) and not self.takes_threshold

    @property
    def tie_class(self) -> int:
        """The class that wins a tied vote."""
        return int(self.otherwise.answer) if isinstance(self.otherwise, Leaf) else 0


@dataclass(frozen=True)
class Committee:
    """Members that vote (trees, or voting rulesets with a plain default), or trees that are averaged.

    Averaged trees send every row to one leaf: they blend no missing values, and have no soft cuts or costs.
    Regression committees average. Whatever gives `mode` a meaning matches it exhaustively.
    """

    members: tuple[Tree | Ruleset, ...]
    mode: Literal["vote", "average"] = "vote"
    tie_class: int = 0
    source: Source | None = field(default=None, compare=False, repr=False)
    # Votes that each class is given for the probabilities alone, where a sure member gives 1.
    prior: tuple[float, ...] | None = None


Body = Tree | Ruleset | Committee | Sum


@dataclass(frozen=True)
class Threshold:
    """In a two-class model: answer `label` when its probability is at least `probability`."""

    label: int
    probability: float  # Above 0, and at most 1.


@dataclass(frozen=True)
class FlashBudget:
    """What a model was sized for. It changes no answer; C is then written for size, and for this core."""

    flash: int
    cpu: str | None = None


@dataclass(frozen=True)
class Decide:
    """First-match rules, without figures, that end in a plain leaf. Their answers are positions in
    `outcomes`. They may compare the `score_inputs` with constants, by `<`, `<=`, `>` and `>=`."""

    outcomes: tuple[str, ...]
    rules: Ruleset


def score_inputs(schema: Schema) -> tuple[Input, ...]:
    """What a decision can test beside the inputs: each class's probability, and last the score, which is a
    regression's answer or a scorecard's points. No input has one of their names."""
    inputs: list[Input] = []
    for name in (*(f"probability {level_text(label)}" for label in schema.target.classes), "score"):
        while name in schema.positions or any(name == input.name for input in inputs):
            name += "'"
        inputs.append(Input(name, Kind.NUMBER))
    return tuple(inputs)


@dataclass(frozen=True)
class Definition:
    """Everything in a model file."""

    schema: Schema
    body: Body
    missing: Literal["blend", "heaviest"] = "blend"
    costs: Costs | None = None  # They choose the class at leaves, of a sum, and of rules that take them.
    threshold: Threshold | None = None
    # The places and comments of the file's other lines, by keyword.
    sources: dict[str, Source] = field(default_factory=dict, compare=False, repr=False)
    event: int | None = None  # Of two classes, the one of interest, if it is stated. See `event_class`.
    decide: Decide | None = None
    class_weights: tuple[float, ...] | None = None  # What training multiplied each class's rows by.
    # Which way the event's probability, or the number, may move as an input rises; in the inputs' order.
    # It is a claim for `check` to prove, and changes no answer.
    monotone: tuple[tuple[str, Direction], ...] = ()
    budget: FlashBudget | None = None

    @cached_property
    def event_class(self) -> int | None:
        """The stated event, or else the threshold's class, or else the rarer, or else the second.
        None unless there are two classes."""
        if len(self.schema.target.classes) != 2:
            return None
        if self.event is not None or self.threshold is not None:
            return self.threshold.label if self.event is None and self.threshold else self.event
        totals, last = [0.0, 0.0], self.last
        first = last.members[0] if isinstance(last, Committee) else last
        if isinstance(first, Tree):
            totals = list(first.counts[0] or totals)
        elif isinstance(first, Sum):
            totals = [*[0.0] * (2 - len(first.start)), *first.usual_margins()]  # Their logarithms, in effect.
        else:
            ruleset = first if isinstance(first, Ruleset) else self.stages[-1]
            if isinstance(ruleset.otherwise, Leaf):
                totals = list(ruleset.otherwise.counts or totals)
            for rule in ruleset.rules:
                totals[int(rule.answer)] += rule.correct or 0
                totals[1 - int(rule.answer)] += (rule.cover or 0) - (rule.correct or 0)
        weights = self.class_weights or (1.0, 1.0)
        return 0 if totals[0] * weights[1] < totals[1] * weights[0] else 1

    @cached_property
    def decision_model(self) -> "Definition | None":
        """The decision as a model of its own, which is given the inputs, derived ones too, and the scores."""
        if self.decide is None:
            return None
        inputs = (*self.underived.schema.inputs, *score_inputs(self.schema))
        return Definition(Schema(Target("decision", self.decide.outcomes), inputs), self.decide.rules)

    @cached_property
    def underived(self) -> "Definition":
        """The same model, if its derived inputs were given like any other."""
        if not self.schema.derived:
            return self
        inputs = tuple(replace(input, formula=None) for input in self.schema.inputs)
        return replace(self, schema=replace(self.schema, inputs=inputs))

    @cached_property
    def for_terms(self) -> "Definition":
        """The model that a sum's trees are read under: as regression trees that blend nothing."""
        schema = replace(self.schema, target=Target(self.schema.target.name))
        return Definition(schema, self.last if isinstance(self.last, Sum) else self.body, "heaviest")

    @property
    def is_scorecard(self) -> bool:
        return isinstance(self.body, Sum) and self.body.points is not None

    @property
    def stages(self) -> tuple[Ruleset, ...]:
        """The rulesets that are tried in turn, before `last`."""
        stages = []
        body: Leaf | Body = self.body
        while isinstance(body, Ruleset):
            stages.append(body)
            body = body.otherwise
        return tuple(stages)

    @property
    def last(self) -> Leaf | Tree | Committee | Sum:
        """What decides the rows that no stage does."""
        body: Leaf | Body = self.body
        while isinstance(body, Ruleset):
            body = body.otherwise
        return body

    @property
    def rule_reasons(self) -> tuple[tuple[str, ...], ...]:
        """Each stage's rule ids: a rule's name, or `rule_N`, counted through all stages."""
        reasons, before = [], 0
        for stage in self.stages:
            numbered = enumerate(stage.rules, before + 1)
            reasons.append(tuple(rule.name or f"rule_{number}" for number, rule in numbered))
            before += len(stage.rules)
        return tuple(reasons)

    def ending_in(self, last: "Tree | Committee | Sum") -> "Definition":
        """The same stages, in front of another model."""
        body: Body = last
        for stage in reversed(self.stages):
            body = replace(stage, otherwise=body)
        return replace(self, body=body)

    def parts(self) -> Iterator[Tree | Ruleset]:
        """Every ruleset and tree of the score, members included. A sum's are regression trees."""
        yield from self.stages
        last = self.last
        if isinstance(last, Committee | Sum):
            yield from last.members
        elif isinstance(last, Tree):
            yield last


DEFAULT_REASON = "default"
COMMITTEE_REASON = "committee"  # For the rows that policy rules leave to a committee.
SUM_REASON = "sum"
