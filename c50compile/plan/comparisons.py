"""Edges as the comparisons that a person would write."""

import math


def spelled(edge: float) -> tuple[bool, float]:
    """`code <= edge` as `(strict, constant)`: `x < 5` reads better than `x <= 4.999999999999999`,
    and `x < 0` survives a processor that flushes tiny numbers to zero."""
    above = math.nextafter(edge, math.inf) + 0.0
    if math.isfinite(above) and len(repr(above)) + 3 < len(repr(edge)):
        return True, above
    return False, edge
