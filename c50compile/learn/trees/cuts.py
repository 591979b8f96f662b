"""Where a cut falls among a column's values, and the constant that is written for it."""

import math

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind, Value
from c50compile.learn.counting.ranking import Ranked
from c50compile.support.kernels import subkernel

_WHOLE_IN_FLOAT32 = 2**24


def level_values(input: Input) -> tuple[Value, ...]:
    """A discrete input's values, by rank."""
    return (False, True) if input.kind is Kind.BOOLEAN else input.levels


def cut_value(data: Ranked, column: int, rank: int) -> Value:
    """The constant `c` for which `input <= c` holds just for the ranks up to this one."""
    input = data.schema.inputs[column]
    if input.kind.is_discrete:
        return level_values(input)[rank]
    at = data.value_starts[column] + rank
    low, high = data.values[at : at + 2].tolist()
    if input.kind is Kind.NUMBER:
        return short_cut(low, high)
    value = input.decode(low)
    assert value is not None
    return value


def short_cut(low: float, high: float) -> float:
    """A short decimal from `low` up to but not including `high`.

    It leaves both on their sides if they are stored as decimals, or as float32 where they then differ.
    """
    if low.is_integer() and abs(low) <= _WHOLE_IN_FLOAT32:
        return low
    floor, ceiling = low, high
    if to_float32(low) < to_float32(high):
        floor, ceiling = max(low, to_float32(low)), min(high, to_float32(high))
    if floor.is_integer() and low.is_integer():
        return floor
    if math.isinf(high):
        return 0.0 if low < 0 else float(math.ceil(floor))
    if math.isinf(low):
        return 0.0 if ceiling > 0 else min(math.floor(ceiling) - 1.0, math.nextafter(ceiling, -math.inf))
    # The middle half leaves room for any rounding of the two values, or of the cut itself.
    margin = ceiling / 4 - floor / 4
    middle = floor + 2 * margin
    magnitude = math.floor(math.log10(margin)) if margin > 0 else 0
    for digits in range(-magnitude - 2, -magnitude + 1):
        try:
            cut = round(middle, digits) + 0.0
        except OverflowError:
            continue
        if floor + margin <= cut <= ceiling - margin and cut < ceiling:
            return cut
    return floor


@subkernel
def blurs(low: float, high: float) -> bool:
    """Whether single precision, in which C5.0 compares values, is too coarse for these two."""
    size = max(abs(low), abs(high))
    return not (1e-30 < size < 1e30 and high - low > 1e-6 * size)


@subkernel
def middle_rank(values: Floats, start: int, low: int, high: int) -> int:
    """The greatest rank that is not above the midpoint of two others, and is below the second.

    `values` and `start` are `Ranked.values` and the column's entry in `Ranked.value_starts`.
    """
    first, last = values[start + low], values[start + high]
    exact = blurs(first, last)
    middle = (
        first / 2 + last / 2 if exact else np.float64((np.float32(first) + np.float32(last)) / np.float32(2))
    )
    while high - low > 1:
        rank = (low + high) >> 1
        value = values[start + rank]
        if (value if exact else np.float64(np.float32(value))) <= middle:
            low = rank
        else:
            high = rank
    return low
