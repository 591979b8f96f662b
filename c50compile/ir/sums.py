"""Sums of trees, as boosters and scorecards are, and their fixed-point arithmetic."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from c50compile.ir.source import Source
from c50compile.ir.trees import Leaf, Tree

Link = Literal["none", "logistic", "softmax", "exp"]

_LEAF_DIGITS = 9  # So that a leaf's whole number fits in 32 bits,
_START_DIGITS = 15  # and every total in a double.
_MOST_PLACES = 22  # Powers of ten are exact as doubles up to here.
GREATEST_EXPONENT = 700.0  # exp() overflows a little above it, which some engines make an error.


@dataclass(frozen=True)
class Points:
    """A scorecard's scale: at `base` points the odds against the event are `odds` to 1, and they double
    with every `to_double` more."""

    base: float
    odds: float
    to_double: float


@dataclass(frozen=True)
class Sum:
    """Each margin is its start plus the numbers of the leaves that a row reaches in its trees.

    Two classes have one margin, the log-odds of the second, and the link "logistic". More classes (or two)
    have a margin each and "softmax". Regression has one margin, and any link but "softmax".
    With `points` there are two classes, the one margin is in points, and no rules stand in front.

    The trees are regression trees with no soft cuts. They blend nothing: a missing value that finds
    no branch takes the heaviest.
    """

    members: tuple[Tree, ...]
    margins: tuple[int, ...]  # The margin that each tree adds to.
    start: tuple[float, ...]
    link: Link
    points: Points | None = None
    source: Source | None = field(default=None, compare=False, repr=False)

    @cached_property
    def places(self) -> int:
        """Every number is rounded to so many decimal places, and then they are added exactly. It keeps nine
        digits of the greatest leaf, and is negative if that has more before the point."""
        leaves = (abs(node.answer) for tree in self.members for node in tree.nodes if isinstance(node, Leaf))
        baselines = (abs(tree.reason_code.baseline) for tree in self.members if tree.reason_code)
        bounds = [
            (_LEAF_DIGITS, max((*leaves, *baselines), default=0.0)),
            (_START_DIGITS, max(map(abs, self.start))),
        ]
        # Decimal text gives the exponent without the rounding of a logarithm.
        room = [digits - 1 - int(f"{size:.16e}".partition("e")[2]) for digits, size in bounds if size]
        return min([_MOST_PLACES, *room])

    @property
    def has_reason_codes(self) -> bool:
        """Either all its trees have one, or none."""
        return any(tree.reason_code for tree in self.members[:1])

    def usual_margins(self) -> list[float]:
        """Each margin's mean over the training rows, as far as the leaves' counts tell."""
        margins = list(self.start)
        for tree, margin in zip(self.members, self.margins, strict=True):
            leaves = [
                (node.answer, sum(node.counts or (1.0,))) for node in tree.nodes if isinstance(node, Leaf)
            ]
            if total := sum(weight for _, weight in leaves):
                margins[margin] += sum(number * weight for number, weight in leaves) / total
        return margins

    def whole(self, number: float) -> int:
        """A number in units of the last place."""
        return round(number * 10.0**self.places if self.places >= 0 else number / 10.0**-self.places)

    def number(self, whole: int) -> float:
        return whole / 10.0**self.places if self.places >= 0 else whole * 10.0**-self.places

    def log_odds_line(self, event: int | None) -> tuple[float, float]:
        """The slope and intercept that turn the one margin into what the link takes."""
        if self.points is None:
            return 1.0, 0.0
        slope = math.log(2) / self.points.to_double
        intercept = math.log(self.points.odds) - slope * self.points.base
        return (-slope, -intercept) if event == 1 else (slope, intercept)


def linked(link: Link, margins: Sequence[float]) -> list[float]:
    match link:
        case "none":
            return list(margins)
        case "exp":
            return [math.exp(min(margin, GREATEST_EXPONENT)) for margin in margins]
        case "logistic":
            return [1 / (1 + math.exp(min(-margin, GREATEST_EXPONENT))) for margin in margins]
        case "softmax":
            weights = [math.exp(margin - max(margins)) for margin in margins]
            return [weight / sum(weights) for weight in weights]
