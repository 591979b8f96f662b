"""Steering a derived input, by solving for one of its operands.

The formula is only ever worked out forward, and the operand found by bisection. So the solution is exact:
two neighbouring values of the operand, between which the rounded result crosses the goal.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from c50compile.data.derived import with_derived
from c50compile.data.table import Floats
from c50compile.ir.formulas import Formula, Operation, operands
from c50compile.ir.schema import Kind, Schema

_LARGEST_WHOLE = 1e15
_SIZES = np.array([1e-30, 1e-12, 1e-6, 1e-3, 0.1, 1, 3, 10, 100, 1e3, 1e5, 1e9, _LARGEST_WHOLE, 1e30])
_GRID = np.concatenate([-_SIZES[::-1], [0], _SIZES])  # A crossing is looked for between two of these.
_WHOLE_GRID = np.unique(np.clip(_GRID.round(), -_LARGEST_WHOLE, _LARGEST_WHOLE))


class Derivation:
    """A formula over the lines of a block, in which each input that is used has a slot."""

    def __init__(self, schema: Schema, formula: Formula, slots: Mapping[int, int]) -> None:
        needed = schema.with_operands(schema.positions[name] for name in operands(formula))
        inputs = [schema.inputs[at] for at in needed]
        self._inputs = (*inputs, replace(schema.inputs[-1], name="", formula=formula))
        self.operands = [slots[at] for at in needed if at < len(schema.given)]  # The slots of given inputs.
        self._kinds = {slots[at]: schema.inputs[at].kind for at in needed}

    def values(self, block: Floats) -> Floats:
        return self._of(list(block[self.operands]), block.shape[1])

    def _of(self, columns: list[Floats], count: int) -> Floats:
        return with_derived(self._inputs, columns, count)[-1]

    def crossing(self, block: Floats, operand: int, goals: Floats) -> tuple[Floats, Floats]:
        """For each row, the operand's values that give the last result up to its goal, and the next one.
        They are NaN where the result does not cross the goal."""
        lines, count = block[self.operands], block.shape[1]
        is_whole = self._kinds[operand] is Kind.INTEGER

        def results(others: Floats, codes: Floats) -> Floats:
            columns = list(others)
            columns[self.operands.index(operand)] = codes
            return self._of(columns, len(codes))

        grid = _WHOLE_GRID if is_whole else _GRID
        with np.errstate(all="ignore"):
            excess = np.array([results(lines, np.full(count, code)) for code in grid]) - goals
            below, above = excess <= 0, excess > 0
            crosses = (below[:-1] & above[1:]) | (above[:-1] & below[1:])
            rows = np.flatnonzero(crosses.any(axis=0))
            # A sign also changes at a pole, but there the results on both sides are far off.
            jumps = np.abs(np.diff(excess[:, rows], axis=0)).clip(max=1e300)
            step = np.where(crosses[:, rows], jumps, np.inf).argmin(axis=0)
        rises, lines, goals = below[step, rows], lines.take(rows, axis=1), goals[rows]
        ends = grid[[step + ~rises, step + rises]]
        # The two ends never differ in sign, and the bits of a positive double rise with it.
        signs: Floats = ends.sum(axis=0)
        low, high = np.abs(ends).astype(np.int64) if is_whole else np.abs(ends).view(np.int64)

        def decoded(ranks: NDArray[np.int64]) -> Floats:
            return np.copysign(ranks if is_whole else ranks.view(np.float64), signs)

        for _ in range(int(np.abs(high - low).max(initial=0)).bit_length()):
            middle = low + ((high - low) >> 1)
            is_above = results(lines, decoded(middle)) > goals
            low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
        found = np.full((2, count), np.nan)
        found[:, rows] = decoded(low), decoded(high)
        return found[0], found[1]

    def steer(self, block: Floats, choices: NDArray[np.intp], goals: Floats, edges: Floats) -> None:
        """Change each row's chosen operand, so that the result is as near to its goal as can be, with none of
        the edges between them."""
        for choice, operand in enumerate(self.operands):
            rows = np.flatnonzero(choices == choice)
            part, wanted = block[:, rows], goals[rows]
            low, high = self.crossing(part, operand, wanted)
            part[operand] = low
            codes = np.where(
                np.searchsorted(edges, self.values(part)) == np.searchsorted(edges, wanted), low, high
            )
            block[operand, rows] = np.where(np.isnan(codes) & ~np.isnan(wanted), block[operand, rows], codes)


def divisors(formula: Formula) -> Iterator[Formula]:
    """Those that are not constants."""
    if isinstance(formula, Operation):
        if formula.sign == "/" and any(True for _ in operands(formula.right)):
            yield formula.right
        yield from divisors(formula.left)
        yield from divisors(formula.right)
