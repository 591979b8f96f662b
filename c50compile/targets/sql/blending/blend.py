"""From a blend's sums to its class, probabilities or vote. `plan.blending` has the formulas.

The sums are written in one of three ways: as named steps for a small model (`shares`), and for a large one
as a loop over tables where the dialect has one (`walks`), or else as one long expression each (`sums`).
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from c50compile.ir.arithmetic import TIE, VOTE_ROUNDING, VOTE_UNIT
from c50compile.ir.schema import level_text
from c50compile.plan.blending import Blending, BlendLeaf
from c50compile.plan.plan import Plan
from c50compile.targets.sql.blending.codes import Codes
from c50compile.targets.sql.blending.shares import leaf_weights
from c50compile.targets.sql.blending.sums import BlendSums
from c50compile.targets.sql.blending.walks import walk
from c50compile.targets.sql.layout import case, summed
from c50compile.targets.sql.scores import Context, in_order_of_ties
from c50compile.targets.sql.steps import Holds, Topic

# Up to here, in nodes, blending is written as named steps.
SMALL_TREE, SMALL_MODEL = 64, 200

_SUMS = Topic(
    "blend",
    "Each leaf's share of a class, or its number, and its training rows, summed by the leaves' weights.",
)
_WALK = Topic("walk", "The sums of a blend: a loop takes the row's weight down tables that hold the tree.")
_BAR = Topic(
    "bar", f"The best, less the {TIE} within which classes tie. The first listed below that reaches it wins."
)
_SMOOTHED = Topic(
    "smoothed", "Each class's rows in the blend, plus its share of one more row as in all the training data."
)


class SharedBlending:
    """What the blending trees of one plan share."""

    def __init__(self, plan: Plan, context: Context) -> None:
        self.context, self.codes = context, Codes(plan, context)
        sizes = [len(tree.blending.nodes) for tree in plan.trees if tree.blending]
        self.is_small = sum(sizes) <= SMALL_MODEL and max(sizes, default=0) <= SMALL_TREE

    def of(self, blending: Blending, routed: str, stem: str = "") -> "TreeBlend":
        """`routed` is NULL for the rows that must be blended. The blend may be NULL for the others."""
        return TreeBlend(self, blending, routed, stem)


class TreeBlend:
    def __init__(self, shared: SharedBlending, blending: Blending, routed: str, stem: str) -> None:
        self._shared, self._blending, self._routed, self._stem = shared, blending, routed, stem
        self._context, self._steps, self._spelling = (
            shared.context,
            shared.context.steps,
            shared.context.spelling,
        )
        self._count = len(shared.context.labels)

    def number(self) -> str:
        return self._sums[0]

    def of_winner(self, value: Callable[[int], str]) -> str:
        scores, number = self._sums[: self._count], self._spelling.number
        if (costs := self._blending.costs) is not None:
            expected = zip(scores, self._context.expected_costs(scores, costs), strict=True)
            remarks = ["", "A class with no score takes no part."]
            taking_part = [
                case([(f"{x} > {number(TIE)}", cost)], self._spelling.double(2), remarks=remarks)
                for x, cost in expected
            ]
            return self._context.of_cheapest(taking_part, value, self._stem)
        order = in_order_of_ties(range(self._count), self._blending.tie_class)
        bar = f"{self._spelling.greatest(scores)} - {number(TIE)}"
        bar = self._steps.add(_BAR, f"{self._stem}winning_score", bar, Holds.DOUBLE)
        return case([(f"{scores[label]} >= {bar}", value(label)) for label in order[:-1]], value(order[-1]))

    def probabilities(self) -> list[str]:
        return self._context.shares("blend", self._smoothed)

    def vote(self, label: int) -> str:
        confidence = self._smoothed[label]
        if self._blending.prior is not None:
            confidence += f" / ({self._sums[-1]} + 1)"
        scaled = f"{confidence} * {VOTE_UNIT} + {self._spelling.number(VOTE_ROUNDING)}"
        return self._spelling.floor(self._spelling.greatest([scaled, self._spelling.double(1)]))

    @cached_property
    def _smoothed(self) -> dict[int, str]:
        """P times N + 1."""
        sums, prior = self._sums, self._blending.prior
        if prior is None:
            return dict(enumerate(sums))
        rows = {
            c: f"{sums[-1]} * {sums[c]} + {self._spelling.number(share)}" for c, share in enumerate(prior)
        }
        return self._context.by_class(_SMOOTHED, f"{self._stem}rows", rows, Holds.DOUBLE)

    @cached_property
    def _sums(self) -> list[str]:
        """S for each class, and then N if there is a prior."""
        names = [f"score_{level_text(label)}" for label in self._context.labels] or ["blended_number"]
        names += ["training_rows"] * (self._blending.prior is not None)
        values = self._summed(len(names), lambda leaf: (*leaf.scores, leaf.support)[: len(names)])
        return [
            self._steps.add(_SUMS, self._stem + n, x, Holds.DOUBLE)
            for n, x in zip(names, values, strict=True)
        ]

    def _summed(self, count: int, numbers: Callable[[BlendLeaf], Sequence[float]]) -> list[str]:
        """For each of a leaf's `count` numbers, its sum over the leaves that a row reaches, by weight."""
        spelling, codes = self._spelling, self._shared.codes
        if self._shared.is_small:
            weights = leaf_weights(self._blending, self._context, codes, self._stem)
            terms = (
                [f"{weight} * {spelling.number(x)}" for leaf, weight in weights if (x := numbers(leaf)[at])]
                for at in range(count)
            )
            return [summed(own) if own else spelling.double(0) for own in terms]
        is_blended = f"{self._routed} IS NULL"
        if (element := spelling.dialect.element) is not None:
            array = case([(is_blended, walk(self._blending, codes, count, numbers))])
            array = self._steps.add(_WALK, f"{self._stem}walked_sums", array, Holds.ARRAY)
            return [element.format(x=array, index=at, key=at + 1) for at in range(count)]
        sums = BlendSums(self._blending, codes)
        return [case([(is_blended, sums.sum(numbers, at))]) for at in range(count)]
