"""A tree as a row sees it when it has to go down several branches at once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from c50compile.ir.arithmetic import VOTE_UNIT, soft_slope
from c50compile.ir.model import Costs
from c50compile.ir.values import ValueSet
from c50compile.plan.routes import RouteBranch, RouteNode, Step


@dataclass(frozen=True, slots=True)
class BlendLeaf:
    scores: tuple[float, ...]  # By class; for regression, the one number.
    support: float


@dataclass(frozen=True, slots=True)
class BlendBranch:
    values: ValueSet  # These take the branch whole.
    child: int
    share: float  # Its part of a missing value or unseen category that is in no branch. Can be 0.


@dataclass(frozen=True, slots=True)
class SoftCut:
    """A known x in neither branch lies between the bounds. Round it to float32 if the input is one. Then
    the first branch gets `1 - (x - low) * low_slope` if `x <= cut`, and otherwise `(high - x) * high_slope`.
    The second branch gets the rest."""

    low: float
    cut: float
    high: float

    @property
    def low_slope(self) -> float:
        return soft_slope(self.cut - self.low, 1)

    @property
    def high_slope(self) -> float:
        return soft_slope(self.high - self.cut, -1)


@dataclass(frozen=True, slots=True)
class BlendNode:
    input: int
    branches: tuple[BlendBranch, ...]
    blended: ValueSet  # The values that are in no branch.
    soft: SoftCut | None = None

    def as_route_node(self, step: Callable[[int], Step], blended: Step) -> RouteNode:
        """The test alone. A branch leads to the `step` of its child, and the other values to `blended`."""
        branches = [RouteBranch(branch.values, step(branch.child)) for branch in self.branches]
        return RouteNode(self.input, (*branches, RouteBranch(self.blended, blended)))


@dataclass(frozen=True)
class Blending:
    """A row enters the root with weight 1. Over the leaves that it reaches, sum in doubles

        S[c] = sum of weight * scores[c]        N = sum of weight * support

    For regression the answer is S[0]. Otherwise, with TIE from `ir.arithmetic`:

    - Without costs the class is `tie_class` if its S >= max(S) - TIE, or else the first class whose S is.
    - With costs, only classes with S > TIE take part. Each costs the sum of S[t] * costs[c][t], and the
      class is the first within TIE of the cheapest.
    - P[c] = (N * S[c] + prior[c]) / (N + 1), or S[c] without a prior. The probabilities are P / sum(P).
    - In a committee, the class gets max(1, floor(P[class] * VOTE_UNIT + VOTE_ROUNDING)) votes.

    TIE dwarfs rounding, so the order of the sums and products cannot be seen in the result.
    """

    nodes: tuple[BlendNode | BlendLeaf, ...]  # In reading order.
    tie_class: int
    costs: Costs | None  # Scaled to at most 1.
    prior: tuple[float, ...] | None  # None too when neither probabilities nor confidence are needed.

    @cached_property
    def greatest_weight(self) -> float:
        """All that a row's shares can add up to: above 1 where the model's counts were rounded."""
        weights = [1.0] * len(self.nodes)
        for index in reversed(range(len(weights))):
            if isinstance(node := self.nodes[index], BlendNode):
                spread = 0.0
                for branch in node.branches:
                    spread += branch.share * weights[branch.child]
                    weights[index] = max(weights[index], weights[branch.child], spread)
        return weights[0]

    @property
    def greatest_vote(self) -> int:
        return math.ceil(self.greatest_weight * VOTE_UNIT) + 1
