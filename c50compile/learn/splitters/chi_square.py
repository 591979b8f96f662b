"""The chi-square test of whether groups' classes differ.

Probabilities are natural logarithms, because those of strong splits are far below the smallest double.
"""

import math

from c50compile.data.table import Floats
from c50compile.support.kernels import lean_kernel, subkernel

_PRECISION = 1e-15


@lean_kernel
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


@subkernel
def table_statistic(table: Floats, sizes: Floats, rows: int, totals: Floats, classes: int) -> float:
    """Pearson's statistic for the first groups, which add up to `totals`."""
    weight = statistic = 0.0
    for row in range(rows):
        weight += sizes[row]
    for row in range(rows):
        for label in range(classes):
            expected = sizes[row] * totals[label] / weight
            statistic += (table[row, label] - expected) ** 2 / expected
    return statistic
