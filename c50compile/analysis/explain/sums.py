"""What each input adds to a sum, for many rows at once.

Each step down a tree changes the expected margin, and the change is credited to the input that was tested,
as for factors. So a row's contributions add up to its margin, less the expected margin.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats, Table
from c50compile.ir.factors import contributions, expected_scores, tested_inputs
from c50compile.ir.model import Definition
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Row
from c50compile.ir.sums import Sum
from c50compile.ir.truth import Values
from c50compile.scoring.flow import arrivals

_CELLS_AT_A_TIME = 8_000_000


class Shares(NamedTuple):
    """Of one margin."""

    expected: float  # Its mean over the training weight.
    by_input: dict[str, float]  # For the inputs that move it, the greatest first.

    @property
    def margin(self) -> float:
        return self.expected + sum(self.by_input.values())


class SumReference(Reference):
    """To walk hundreds of trees for each row in Python would be slow, so it is told the leaves."""

    def __init__(self, model: Definition, body: Sum) -> None:
        super().__init__(model)
        self._body, self._scores = body, [expected_scores(model.for_terms, tree) for tree in body.members]
        self._names = sorted(
            set().union(*map(tested_inputs, body.members)), key=model.schema.positions.__getitem__
        )
        self._expected = list(body.start)
        for margin, scores in zip(body.margins, self._scores, strict=True):
            self._expected[margin] += scores[0][0]
        self._leaves: list[int] = []
        self._moved: Floats = np.zeros(0)

    def following(self, rows: Sequence[Row]) -> Iterator[Row]:
        """Each row in turn. It answers only for the one that was given last."""
        cells = len(self._body.members) + len(self._expected) * len(self._names)
        for start in range(0, len(rows), step := max(1, _CELLS_AT_A_TIME // cells)):
            stretch = rows[start : start + step]
            for row, leaves, moved in zip(stretch, *self._followed(stretch), strict=True):
                self._leaves, self._moved = leaves.tolist(), moved
                yield row

    def _followed(self, rows: Sequence[Row]) -> tuple[np.ndarray, Floats]:
        """By row, the leaf of each tree, and how far each input moves each margin."""
        body, first = self._body, len(self.model.stages)
        leaves = np.zeros((len(rows), len(body.members)), np.intp)
        for part, arriving, lines, _ in arrivals(self.model, Table.from_rows(self.model.schema.inputs, rows)):
            if part >= first:
                leaves[arriving, part - first] = lines
        moved = np.zeros((len(rows), len(self._expected), len(self._names)))
        columns = {name: column for column, name in enumerate(self._names)}
        for tree, margin, scores, reached in zip(
            body.members, body.margins, self._scores, leaves.T, strict=True
        ):
            distinct, which = np.unique(reached, return_inverse=True)
            names = list(tested_inputs(tree))
            paths = (contributions(tree, scores, leaf, 0) for leaf in distinct.tolist())
            by_leaf = np.array([[path.get(name, 0.0) for name in names] for path in paths])
            moved[:, margin, [columns[name] for name in names]] += by_leaf[which]
        return leaves, moved

    def term_leaves(self, body: Sum, values: Values) -> Sequence[int]:
        return self._leaves

    def shares(self, margin: int, sign: int) -> Shares:
        """With a `sign` of -1, those of the opposite margin."""
        moved = zip(self._names, (sign * self._moved[margin]).tolist(), strict=True)
        ranked = sorted((pair for pair in moved if pair[1]), key=lambda pair: -abs(pair[1]))
        return Shares(sign * self._expected[margin], dict(ranked))
