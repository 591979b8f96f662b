"""Scoring a block of rows with one tree of a plan."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.arithmetic import TIE
from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import union
from c50compile.kernels import kernel
from c50compile.plan.blending import BlendFork, Blending, BlendLeaf
from c50compile.plan.lookup import Ints, flattened, follow, has_tables, next_step
from c50compile.plan.plan import TreePlan
from c50compile.plan.routes import Arm, Blend, Fork

Positions = NDArray[np.intp]

_IN_NO_ARM = ~0  # No arm leads to node 0, the root.


def best_classes(scores: NDArray[np.number], favourite: int) -> Positions:
    """`ir.arithmetic.best_class`, for every row."""
    tied = scores >= scores.max(axis=1, keepdims=True) - TIE
    return np.where(tied[:, favourite], favourite, tied.argmax(axis=1))


class TreeScorer:
    def __init__(self, tree: TreePlan, inputs: Sequence[Input], slots: Mapping[int, int]) -> None:
        self._tree, self._inputs, self._slots = tree, inputs, slots
        self._tests, self._steps = flattened(tree.route.forks, inputs, slots)
        self._tabled = has_tables(self._tests)
        self._blends = np.array([isinstance(exit, Blend) for exit in tree.route.exits])

    def exits(self, block: Floats) -> Positions:
        return follow(self._tests, self._steps, self._tree.route.root, block, self._tabled)

    def blended_rows(self, exits: Positions) -> Positions | None:
        if self._tree.blending is None:
            return None
        (rows,) = self._blends.take(exits).nonzero()
        return rows if len(rows) else None

    @cached_property
    def blender(self) -> "Blender":
        assert self._tree.blending is not None
        return Blender(self._tree.blending, self._inputs, self._slots)


class Blender:
    def __init__(self, blending: Blending, inputs: Sequence[Input], slots: Mapping[int, int]) -> None:
        self._blending = blending
        forks: list[Fork] = []
        # For each node: its test (-1 for a leaf), and its range of parts. A fork's parts are its children
        # with their shares; a leaf's are its classes with their scores, and last its support.
        nodes, targets, factors = [], list[int](), list[float]()
        soft = np.full((len(blending.nodes), 6), np.nan)
        for index, node in enumerate(blending.nodes):
            if isinstance(node, BlendLeaf):
                self._width = len(node.scores) + 1
                parts = [part for part in enumerate((*node.scores, node.support)) if part[1]]
            else:
                parts = [(arm.child, arm.share) for arm in node.arms if arm.share or node.soft]
                if node.soft is not None:
                    rounds = inputs[node.input].kind is Kind.FLOAT32
                    soft[index] = *astuple(node.soft), node.soft.low_slope, node.soft.high_slope, rounds
            nodes.append(
                (len(forks) if isinstance(node, BlendFork) else -1, len(targets), len(targets) + len(parts))
            )
            if isinstance(node, BlendFork):
                arms = [Arm(arm.values, ~arm.child) for arm in node.arms]
                forks.append(Fork(node.input, (*arms, Arm(~union(arm.values for arm in arms), _IN_NO_ARM))))
            targets += [target for target, _ in parts]
            factors += [factor for _, factor in parts]
        tests, steps = flattened(forks, inputs, slots)
        ranges, weights = np.array(nodes, np.int32), np.array(factors, np.float64)
        self._tables = tests, steps, ranges, np.array(targets, np.int32), weights, soft

    def score(self, block: Floats, rows: Positions) -> tuple[Positions, Floats]:
        """The rows' classes and smoothed scores; for regression, the one score is the answer."""
        sums = np.zeros((len(rows), self._width))
        _blend(*self._tables, block, rows, sums)
        scores, support, blending = sums[:, :-1], sums[:, -1:], self._blending
        if blending.costs is None:
            classes = best_classes(scores, blending.favourite)
        else:
            scored = scores > TIE
            expected = np.where(scored, (scores * scored) @ np.transpose(blending.costs), np.inf)
            classes = best_classes(-expected, 0)
        if blending.prior is not None:
            scores = (support * scores + blending.prior) / (support + 1)
        return classes, scores


@kernel
def _blend(
    tests: NDArray[np.void],
    steps: Ints,
    nodes: Ints,
    targets: Ints,
    factors: Floats,
    soft: Floats,
    block: Floats,
    rows: Positions,
    sums: Floats,
) -> None:
    pending = np.empty(len(nodes), np.int32)
    weights = np.empty(len(nodes), np.float64)
    for at in range(len(rows)):
        row = rows[at]
        pending[0], weights[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, weight = pending[waiting], weights[waiting]
            while nodes[node, 0] >= 0:
                step = np.int64(nodes[node, 0])
                while step >= 0:
                    step = next_step(tests, steps, step, block, row, True)  # type: ignore[assignment, arg-type]
                if step == _IN_NO_ARM:
                    break
                node = ~step
            test, first, end = nodes[node, 0], nodes[node, 1], nodes[node, 2]
            if test < 0:
                for part in range(first, end):
                    sums[at, targets[part]] += weight * factors[part]
                continue
            for part in range(first, end):
                pending[waiting], weights[waiting] = targets[part], weight * factors[part]
                waiting += 1
            code = block[tests[test].slot, row]
            low, cut, high, low_slope, high_slope, rounds = soft[node]
            if cut == cut and code == code:
                if rounds:
                    code = np.float32(code)
                share = 1 - (code - low) * low_slope if code <= cut else (high - code) * high_slope
                weights[waiting - 2], weights[waiting - 1] = weight * share, weight * (1 - share)
