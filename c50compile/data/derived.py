"""Working out the columns of derived inputs."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from c50compile.ir.formulas import Formula, Operation
from c50compile.ir.schema import Input, Kind

Floats = NDArray[np.float64]

_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


def with_derived(inputs: Sequence[Input], given: Sequence[Floats], count: int) -> tuple[Floats, ...]:
    """A column for every input, from the columns of those that are given."""
    columns = list(given)
    positions = {input.name: at for at, input in enumerate(inputs)}

    def column(formula: Formula) -> Floats:
        if isinstance(formula, str):
            at = positions[formula]
            codes = columns[at].astype(np.float32) if inputs[at].kind is Kind.FLOAT32 else columns[at]
            return codes.astype(np.float64, copy=False)
        if not isinstance(formula, Operation):
            return np.full(count, formula, np.float64)
        right = column(formula.right)
        result: Floats = _OPERATIONS[formula.sign](column(formula.left), right)
        if formula.sign == "/":
            result[right == 0] = np.nan
        return result

    with np.errstate(all="ignore"):
        for input in inputs[len(given) :]:
            assert input.formula is not None
            columns.append(column(input.formula))
    return tuple(columns)
