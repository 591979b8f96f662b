"""Scoring a block of rows with one tree of a plan."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import TIE
from c50compile.ir.model import Costs
from c50compile.ir.schema import Input
from c50compile.plan.blending import Blending, BlendLeaf
from c50compile.plan.plan import TreePlan
from c50compile.plan.routes import Blend
from c50compile.scoring.lookup import Positions, flattened, follow, has_tables
from c50compile.scoring.walk import Walk
from c50compile.support.kernels import lean_kernel


def best_classes(scores: NDArray[np.number], tie_class: int) -> Positions:
    """`ir.arithmetic.best_class`, for every row."""
    tied = scores >= scores.max(axis=1, keepdims=True) - TIE
    return np.where(tied[:, tie_class], tie_class, tied.argmax(axis=1))


def cheapest_classes(probabilities: Floats, scaled_costs: Costs) -> Positions:
    """`ir.arithmetic.cheapest_class`, for every row."""
    return best_classes(-probabilities @ np.transpose(scaled_costs), 0)


class TreeScorer:
    def __init__(self, tree: TreePlan, inputs: Sequence[Input], slots: Mapping[int, int]) -> None:
        self._tree, self._inputs, self._slots = tree, inputs, slots
        self._tests, self._steps = flattened(tree.route.nodes, inputs, slots)
        self._tabled = has_tables(self._tests)
        self._blends = np.array([isinstance(leaf, Blend) for leaf in tree.route.leaves])

    def leaves(self, block: Floats) -> Positions:
        return follow(self._tests, self._steps, self._tree.route.root, block, self._tabled)

    def blended_rows(self, leaves: Positions) -> Positions | None:
        if self._tree.blending is None:
            return None
        (rows,) = self._blends.take(leaves).nonzero()
        return rows if len(rows) else None

    @cached_property
    def blender(self) -> "Blender":
        assert self._tree.blending is not None
        return Blender(self._tree.blending, self._inputs, self._slots)


class Blender:
    def __init__(self, blending: Blending, inputs: Sequence[Input], slots: Mapping[int, int]) -> None:
        self._blending, self._walk = blending, Walk(blending.nodes, inputs, slots)
        # Each leaf's scores, and last its support, without the zeros.
        terms = [(*node.scores, node.support) for node in blending.nodes if isinstance(node, BlendLeaf)]
        sizes = np.zeros(len(blending.nodes) + 1, np.intp)
        dense = np.array(terms, np.float64)
        sizes[1:][[isinstance(node, BlendLeaf) for node in blending.nodes]] = np.count_nonzero(dense, axis=1)
        self._width = dense.shape[1]
        self._terms = sizes.cumsum(), dense.nonzero()[1].copy(), dense[dense != 0]

    def score(self, block: Floats, rows: Positions) -> tuple[Positions, Floats]:
        """The rows' classes and smoothed scores; for regression, the one score is the answer."""
        sums = np.zeros((len(rows), self._width))
        for reached in self._walk.leaves(block, rows):
            _add_terms(*reached, *self._terms, sums)
        scores, support, blending = sums[:, :-1], sums[:, -1:], self._blending
        if blending.costs is None:
            classes = best_classes(scores, blending.tie_class)
        else:
            scored = scores > TIE
            expected = np.where(scored, (scores * scored) @ np.transpose(blending.costs), np.inf)
            classes = best_classes(-expected, 0)
        if blending.prior is not None:
            scores = (support * scores + blending.prior) / (support + 1)
        return classes, scores


@lean_kernel
def _add_terms(
    rows: Positions,
    leaves: Positions,
    shares: Floats,
    starts: Positions,
    columns: Positions,
    terms: Floats,
    sums: Floats,
) -> None:
    for at in range(len(rows)):
        for term in range(starts[leaves[at]], starts[leaves[at] + 1]):
            sums[rows[at], columns[term]] += shares[at] * terms[term]
