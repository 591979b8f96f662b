"""Rulesets, committees, and the whole definition of a model."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from c50compile.ir.conditions import Condition
from c50compile.ir.schema import Schema
from c50compile.ir.source import Source
from c50compile.ir.trees import Leaf, Tree

FULL_VOTE = 1000  # The vote of a rule with confidence 1.

Costs = tuple[tuple[float, ...], ...]  # costs[predicted][true], with a zero diagonal.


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


Body = Tree | Ruleset | Committee


@dataclass(frozen=True)
class Threshold:
    """In a two-class model: answer `label` when its probability is at least `probability`."""

    label: int
    probability: float  # Above 0, and at most 1.


@dataclass(frozen=True)
class Definition:
    """Everything in a model file."""

    schema: Schema
    body: Body
    missing: Literal["blend", "heaviest"] = "blend"
    costs: Costs | None = None  # They choose the class at trees' leaves. Rules met them in training.
    threshold: Threshold | None = None
    # The places and comments of the file's other lines, by keyword.
    sources: dict[str, Source] = field(default_factory=dict, compare=False, repr=False)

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
    def last(self) -> Leaf | Tree | Committee:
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

    def parts(self) -> Iterator[Tree | Ruleset]:
        """Every ruleset and tree, committee members included."""
        yield from self.stages
        last = self.last
        if isinstance(last, Committee):
            yield from last.members
        elif isinstance(last, Tree):
            yield last


DEFAULT_REASON = "default"
COMMITTEE_REASON = "committee"  # For the rows that policy rules leave to a committee.
