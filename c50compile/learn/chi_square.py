"""Chi-square tests between groups of rows, and the merging of groups that they cannot tell apart.

A table has one row of class weights for each group. Probabilities are natural logarithms, because
those of strong splits are far below the smallest double.
"""

import math

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.kernels import kernel

Groups = NDArray[np.int64]  # For each row of a table, the first row of the group that it has joined.

_PRECISION = 1e-15


@kernel
def log_tail(statistic: float, freedom: int) -> float:
    """The chance of a chi-square this large: an incomplete gamma function (NIST DLMF 8.7.1 and 8.9.2)."""
    if statistic <= 0 or freedom < 1:
        return 0.0
    a, x = freedom / 2, statistic / 2
    if freedom == 1 and x < 600:
        return math.log(math.erfc(math.sqrt(x)))
    if freedom == 2:
        return -x
    log_factor = a * math.log(x) - x - math.lgamma(a)
    if x < a + 1:
        term = total = 1 / a
        while term > total * _PRECISION:
            a += 1
            term *= x / a
            total += term
        return math.log1p(-total * math.exp(log_factor))
    # The continued fraction, by Lentz's method.
    fraction = upper = x + 1 - a
    lower = 0.0
    for step in range(1, 100_000):
        numerator, denominator = step * (a - step), x + 2 * step + 1 - a
        upper = denominator + numerator / upper
        lower = 1 / (denominator + numerator * lower)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _PRECISION:
            break
    return log_factor - math.log(fraction)


@kernel
def pair_test(table: Floats, sizes: Floats, first: int, second: int) -> tuple[float, int]:
    """The statistic and degrees of freedom of two groups, over the classes that either has."""
    total, freedom = 0.0, -1
    for label in range(table.shape[1]):
        both = table[first, label] + table[second, label]
        if both > 0:
            total += (table[first, label] * sizes[second] - table[second, label] * sizes[first]) ** 2 / both
            freedom += 1
    return total / (sizes[first] * sizes[second]), freedom


@kernel
def likeness(table: Floats, sizes: Floats, first: int, second: int) -> float:
    """The chance that two groups would differ this much if they were alike."""
    statistic, freedom = pair_test(table, sizes, first, second)
    return log_tail(statistic, freedom)


@kernel
def join(table: Floats, sizes: Floats, groups: Groups, first: int, second: int) -> None:
    """Move the later of two groups into the earlier, and leave it with size 0."""
    kept, gone = min(first, second), max(first, second)
    for label in range(table.shape[1]):
        table[kept, label] += table[gone, label]
    sizes[kept] += sizes[gone]
    sizes[gone], groups[gone] = 0.0, kept


@kernel
def merge_neighbours(
    table: Floats, sizes: Floats, groups: Groups, count: int, log_level: float, most: int, freedom: int
) -> None:
    """Join the most alike neighbours among the first `count` rows, until at most `most` groups are
    left and all differ significantly. With `freedom` 0, each pair has its own degrees of freedom."""
    following, preceding = np.arange(1, count + 1), np.arange(-1, count)
    # A tournament: slot `width + i` stands for group i and the next, each slot above for its better half.
    width = 1
    while width < count:
        width *= 2
    keys, winners = np.full(width, -np.inf), np.arange(-width, width)
    for first in range(count - 1):
        keys[first] = _pair_key(table, sizes, first, first + 1, freedom)
    for slot in range(width - 1, 0, -1):
        left, right = winners[2 * slot], winners[2 * slot + 1]
        winners[slot] = right if keys[right] > keys[left] else left
    for left_over in range(count, 1, -1):
        first = winners[1]
        if left_over <= most and (log_tail(-keys[first], freedom) if freedom else keys[first]) <= log_level:
            break
        second = following[first]
        join(table, sizes, groups, first, second)
        following[first], preceding[following[second]] = following[second], first
        for changed in (max(preceding[first], 0), first, second):
            has_pair = changed != second and following[changed] < count
            keys[changed] = (
                _pair_key(table, sizes, changed, following[changed], freedom) if has_pair else -np.inf
            )
            slot = (width + changed) // 2
            while slot:
                left, right = winners[2 * slot], winners[2 * slot + 1]
                winners[slot] = right if keys[right] > keys[left] else left
                slot //= 2


@kernel
def _pair_key(table: Floats, sizes: Floats, first: int, second: int, freedom: int) -> float:
    statistic, own_freedom = pair_test(table, sizes, first, second)
    return -statistic if freedom else log_tail(statistic, own_freedom)
