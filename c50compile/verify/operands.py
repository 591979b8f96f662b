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
_HALVINGS = 64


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
        columns, count = list(block[self.operands]), block.shape[1]
        is_whole = self._kinds[operand] is Kind.INTEGER

        def excess(codes: Floats) -> Floats:
            columns[self.operands.index(operand)] = codes
            return self._of(columns, count) - goals

        grid = np.unique(np.clip(_GRID.round(), -_LARGEST_WHOLE, _LARGEST_WHOLE)) if is_whole else _GRID
        with np.errstate(all="ignore"):
            tried = np.array([excess(np.full(count, code)) for code in grid])
            below, above = tried <= 0, tried > 0
            crosses = (below[:-1] & above[1:]) | (above[:-1] & below[1:])
            # A sign also changes at a pole, but there the results on both sides are far off.
            step = np.where(crosses, np.abs(np.diff(tried, axis=0)).clip(max=1e300), np.inf).argmin(axis=0)
            rows = np.arange(count)
            rises = below[step, rows]
            low, high = grid[step + ~rises], grid[step + rises]
            for _ in range(_HALVINGS):
                middle = np.floor(low / 2 + high / 2) if is_whole else _between(low, high)
                is_above = excess(middle) > 0
                low, high = np.where(is_above, low, middle), np.where(is_above, middle, high)
        found = crosses[step, rows]
        return np.where(found, low, np.nan), np.where(found, high, np.nan)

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


def _between(low: Floats, high: Floats) -> Floats:
    """The double that has as many doubles on either side. The two never differ in sign."""
    one, other = np.abs(low).view(np.int64), np.abs(high).view(np.int64)
    return np.asarray(np.copysign((one + (other - one) // 2).view(np.float64), low + high))


def divisors(formula: Formula) -> Iterator[Formula]:
    """Those that are not constants."""
    if isinstance(formula, Operation):
        if formula.sign == "/" and any(True for _ in operands(formula.right)):
            yield formula.right
        yield from divisors(formula.left)
        yield from divisors(formula.right)
