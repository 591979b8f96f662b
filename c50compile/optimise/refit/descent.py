"""Sending rows down a tree as training does: cuts are sharp, and missing values follow the known ones."""

from collections.abc import Hashable, Iterator
from itertools import pairwise

import numpy as np

from c50compile.data.table import Floats, Table
from c50compile.ir.floats import significant
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Input
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.ir.values import branch_values
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.support.kernels import kernel

Rows = tuple[Positions, Floats]  # With their weights.


class Descent:
    def __init__(self, model: Definition, table: Table) -> None:
        self.schema, self.table, self._model = model.schema, table, model
        self._lookups: dict[Hashable, tuple[Floats, Positions]] = {}

    def leaves(self, tree: Tree, rows: Rows) -> Iterator[tuple[int, Leaf, Rows]]:
        blends = self._blends(tree)
        # To spare memory, a node's share of the missing values joins its rows only when its turn comes.
        pending: list[tuple[int, Rows, Rows, float]] = [(0, rows, rows, 0.0)]
        while pending:
            index, rows, missing, share = pending.pop()
            if share:
                rows = np.concatenate([rows[0], missing[0]]), np.concatenate([rows[1], missing[1] * share])
            if isinstance(node := tree.nodes[index], Leaf):
                yield index, node, rows
                continue
            progress.report("counting", index / len(tree.nodes))
            (*groups, missing), known = self._groups(node, rows)
            shares = _shares_of_missing(tree, node, known, blends) if len(missing[0]) else [0.0] * len(groups)
            for at in reversed(range(len(groups))):
                pending.append((node.branches[at].child, groups[at], missing, shares[at]))

    def _groups(self, split: Split, rows: Rows) -> tuple[list[Rows], list[float]]:
        """The rows of each branch, and last those of none; and the weight that each branch takes."""
        position = self.schema.positions[split.input]
        if (lookup := self._lookups.get(tests := split.tests)) is None:
            lookup = self._lookups[tests] = branch_lookup(split, self.schema.inputs[position])
        numbers, weights, starts, totals = _grouped(
            self.table.columns[position], *rows, *lookup, len(split.branches) + 1
        )
        groups = [(numbers[start:end], weights[start:end]) for start, end in pairwise(starts.tolist())]
        return groups, totals.tolist()[:-1]

    def _blends(self, tree: Tree) -> bool:
        """C5.0 and C4.5 share missing values out in training, however they score, and leave fractions.

        Counting such a tree in the same way gives it back unchanged from its own training rows.
        """
        last = self._model.last
        if isinstance(last, Sum) or (isinstance(last, Committee) and last.mode == "average"):
            return False
        return self._model.missing == "blend" or any(n % 1 for node in tree.nodes for n in node.counts or ())


def _shares_of_missing(tree: Tree, split: Split, known: list[float], blends: bool) -> list[float]:
    weights = known if any(known) else [tree.weights[branch.child] for branch in split.branches]
    most = max(weights)
    if not blends or not most:
        heaviest = weights.index(most)
        return [float(position == heaviest) for position in range(len(weights))]
    if not any(known):
        # The old proportions, so coarsely that the rounding of the new counts cannot move them again.
        weights = [significant(weight / most, 3) for weight in weights]
    total = sum(weights)
    return [weight / total for weight in weights]


def branch_lookup(split: Split, input: Input) -> tuple[Floats, Positions]:
    """The upper ends of the branches' stretches, the branch of each, and last that of missing values."""
    sets = branch_values(split, input)
    for_missing = next((branch for branch, values in enumerate(sets) if values.has_missing), len(sets))
    spans = sorted((high, branch) for branch, values in enumerate(sets) for high in values.highs())
    # Branches leave no hole but the unseen category, which lies above them all and counts as missing.
    highs, branches = [high for high, _ in spans], [branch for _, branch in spans]
    return np.array(highs, np.float64), np.array([*branches, for_missing], np.intp)


@kernel
def _grouped(
    column: Floats, rows: Positions, weights: Floats, highs: Floats, groups: Positions, group_count: int
) -> tuple[Positions, Floats, Positions, Floats]:
    """A counting sort of the rows and weights by group, with where each group starts and what it weighs."""
    taken = np.empty(len(rows), np.int32)
    starts, totals = np.zeros(group_count + 2, np.intp), np.zeros(group_count)
    for at in range(len(rows)):
        code, span, width = column[rows[at]], 0, len(groups)
        while width > 1:
            half = width >> 1
            span += half * (not code <= highs[span + half - 1])
            width -= half
        taken[at] = groups[span]
        starts[taken[at] + 2] += 1
        totals[taken[at]] += weights[at]
    for group in range(2, len(starts)):
        starts[group] += starts[group - 1]
    sorted_rows, sorted_weights = np.empty(len(rows), np.intp), np.empty(len(rows))
    for at in range(len(rows)):
        place = starts[taken[at] + 1]
        sorted_rows[place], sorted_weights[place] = rows[at], weights[at]
        starts[taken[at] + 1] += 1
    return sorted_rows, sorted_weights, starts[:-1], totals
