"""The F test of whether groups' means differ. A table's rows are weights and weighted deviations."""

import math

from c50compile.data.table import Floats
from c50compile.support.kernels import lean_kernel, subkernel

_PRECISION = 1e-15


@subkernel
def squares_between(table: Floats, rows: int) -> float:
    """The part of a node's squared error that lies between the groups."""
    total = 0.0
    for row in range(rows):
        total += table[row, 1] ** 2 / table[row, 0]
    return total


@lean_kernel
def log_f_tail(statistic: float, above: float, below: float) -> float:
    """The logarithm of the chance of an F this large, with these degrees of freedom.

    It is an incomplete beta function, by its continued fraction (NIST DLMF 8.17.22).
    """
    if not statistic > 0:
        return 0.0
    a, b, spread = below / 2, above / 2, below + above * statistic
    x, rest = below / spread, above * statistic / spread
    is_mirrored = x > (a + 1) / (a + b + 2)  # The fraction converges quickly only below this.
    if is_mirrored:
        a, b, x, rest = b, a, rest, x
    fraction, upper, lower = 1.0, 1.0, 0.0  # By Lentz's method.
    for step in range(1, 100_000):
        m = step // 2
        numerator = x * (-(a + m) * (a + b + m) if step % 2 else m * (b - m)) / ((a + step - 1) * (a + step))
        upper, lower = 1 + numerator / upper, 1 / (1 + numerator * lower)
        fraction *= upper * lower
        if abs(upper * lower - 1) < _PRECISION:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_part = a * math.log(x) + b * math.log(rest) - log_beta - math.log(a * fraction)
    return math.log1p(-math.exp(log_part)) if is_mirrored else log_part
