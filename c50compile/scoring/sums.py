"""Adding up the trees of a sum on a block of rows."""

from collections.abc import Mapping, Sequence
from itertools import starmap

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.schema import Input
from c50compile.ir.sums import GREATEST_EXPONENT
from c50compile.plan.plan import SumPlan, TotalCuts
from c50compile.plan.rules import AllOf, Check
from c50compile.scoring.firing import WORD, RuleMasks, Words
from c50compile.scoring.lookup import Ints, Positions
from c50compile.scoring.trees import TreeScorer
from c50compile.scoring.votes import Wholes
from c50compile.support.kernels import lean_kernel, signed, trailing_zeros

# Past these, the masks take longer than following each tree, or too much memory.
_MOST_MASKED_NODES = 127
_MOST_MASKED_IN_ALL = 200_000


class SumScorer:
    """Small trees are scored as rules, one for each path, which has no branch to mispredict.
    The idea is QuickScorer's (Lucchese and others, 2015)."""

    def __init__(self, plan: SumPlan, inputs: Sequence[Input], slots: Mapping[int, int]) -> None:
        self._plan = plan
        self._factor_places = np.cumsum([bool(factor.text) for factor in plan.factors]) - 1
        self._followed: list[tuple[TreeScorer, Wholes, int]] = []
        paths: list[AllOf] = []
        path_amounts: list[int] = []
        masked: list[tuple[int, int]] = []  # Each tree's first path, and its total.
        for tree, total in sorted(zip(plan.members, plan.totals, strict=True), key=lambda pair: pair[1]):
            amounts = tree.route.amounts
            if plan.factors or len(tree.route.nodes) > _MOST_MASKED_NODES or len(paths) > _MOST_MASKED_IN_ALL:
                self._followed.append((TreeScorer(tree, inputs, slots), np.array(amounts, np.int64), total))
                continue
            own = [(AllOf(tuple(starmap(Check, path.items()))), leaf) for path, leaf in tree.route.paths()]
            if len(own) > (room := -len(paths) % WORD):  # So that most trees lie within one word.
                own = [(AllOf(()), 0)] * room + own
            else:
                room = 0
            masked.append((len(paths) + room, total))
            paths += [path for path, _ in own]
            path_amounts += [amounts[leaf] for _, leaf in own]
        self._masks = RuleMasks(paths, slots) if paths else None
        self._masked = np.array(masked, np.int64).reshape(-1, 2), np.array(path_amounts, np.int32)
        self.scratch = len(paths) // WORD

    def totals(self, block: Floats) -> Wholes:
        totals = np.tile(np.array(self._plan.start, np.int64), (block.shape[1], 1))
        if self._masks is not None:
            _add_amounts(self._masks.fired(block), *self._masked, totals)
        for tree, amounts, total in self._followed:
            totals[:, total] += amounts.take(tree.leaves(block))
        return totals

    def factors(self, block: Floats, count: int) -> Positions:
        """Positions in the plan's factors, or -1."""
        pairs = zip(self._plan.factors, self._followed, strict=True)
        lost = [factor.best - amounts.take(tree.leaves(block)) for factor, (tree, amounts, _) in pairs]
        padded = np.column_stack([*lost, np.zeros((block.shape[1], count), np.int64)])
        order = np.argsort(-padded, axis=1, kind="stable")[:, :count]
        return np.where(
            np.take_along_axis(padded, order, 1) > 0, self._factor_places.take(order, mode="clip"), -1
        )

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


@lean_kernel
def _add_amounts(fired: Words, trees: Wholes, amounts: Ints, totals: Wholes) -> None:
    for row in range(len(fired)):
        total, added = trees[0, 1], 0
        for tree in range(len(trees)):
            if trees[tree, 1] != total:
                totals[row, total] += added
                total, added = trees[tree, 1], 0
            path = np.uint64(trees[tree, 0])
            bits = fired[row, path >> np.uint64(6)] >> (path & np.uint64(WORD - 1))
            while not bits:
                path = (path | np.uint64(WORD - 1)) + np.uint64(1)
                bits = fired[row, path >> np.uint64(6)]
            added += amounts[path + np.uint64(trailing_zeros(signed(bits)))]
        totals[row, total] += added
