"""Adding up the trees of a sum on a block of rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.schema import Input
from c50compile.ir.sums import GREATEST_EXPONENT
from c50compile.plan.plan import SumPlan, TotalCuts
from c50compile.plan.routes import Term
from c50compile.scoring.lookup import Positions
from c50compile.scoring.trees import TreeScorer
from c50compile.scoring.votes import Wholes


class SumScorer:
    def __init__(self, plan: SumPlan, inputs: Sequence[Input], slots: Mapping[int, int]) -> None:
        self._plan = plan
        self._trees = [
            (
                TreeScorer(tree, inputs, slots),
                np.array([leaf.amount for leaf in tree.route.leaves if isinstance(leaf, Term)], np.int64),
                total,
            )
            for tree, total in zip(plan.members, plan.totals, strict=True)
        ]

    def totals(self, block: Floats) -> Wholes:
        totals = np.tile(np.array(self._plan.start, np.int64), (block.shape[1], 1))
        for tree, amounts, total in self._trees:
            totals[:, total] += amounts.take(tree.leaves(block))
        return totals

    def margins(self, totals: Wholes) -> Floats:
        places = self._plan.places
        return np.asarray(totals / 10.0**places if places >= 0 else totals * 10.0**-places, np.float64)

    def linked(self, totals: Wholes) -> Floats:
        """A column for each total. Those of a softmax are in proportion to the probabilities."""
        margins = self.margins(totals) * self._plan.slope + self._plan.intercept
        match self._plan.link:
            case "none":
                return margins
            case "exp":
                return np.exp(np.minimum(margins, GREATEST_EXPONENT))
            case "logistic":
                return np.asarray(1 / (1 + np.exp(np.minimum(-margins, GREATEST_EXPONENT))))
            case "softmax":
                return np.asarray(np.exp(margins - margins.max(axis=1, keepdims=True)))

    @staticmethod
    def chosen(cuts: TotalCuts, totals: Wholes) -> Positions:
        reached = np.searchsorted(np.array(cuts.least, np.int64), totals[:, 0], side="right")
        return np.array(cuts.values, np.intp).take(reached)
