"""The constants that are written for cuts."""

import math
import random
from decimal import Decimal

import pytest

from c50compile.ir.floats import to_float32
from c50compile.learn.trees.cuts import short_cut


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (43.3, 43.4, 43.35),
        (206, 207, 206),
        (0, 0.01, 0),
        (0.123456, 0.9, 0.5),
        (-0.25, 0.3, 0),
        (20240100, 20240101, 20240100),
        (20240103, 20240110, 20240104),  # The lower value is 20240104 as a float32.
        (1.5, math.inf, 2),
        (-math.inf, -1.5, -3),
        (-math.inf, math.inf, 0),
    ],
)
def test_cuts_are_short(low, high, cut):
    assert short_cut(float(low), float(high)) == cut


def test_a_cut_parts_its_neighbours_as_doubles_decimals_and_float32s():
    generator = random.Random(0)
    extremes = [-math.inf, -1.7e308, -3.5e38, -1e-320, 0.0, 5e-324, 1e-45, 3.4e38, 3.5e38, 1.7e308, math.inf]
    pairs = [(low, high) for low in extremes for high in extremes if low < high]
    for _ in range(5000):
        low = round(generator.uniform(-1, 1), generator.randint(1, 17)) * 10 ** generator.randint(-9, 20)
        step = abs(low) * 10 ** generator.uniform(-17, 1)
        pairs.append((low, max(low + step, math.nextafter(low, math.inf))))
    for low, high in pairs:
        cut = short_cut(low, high)
        assert math.isfinite(cut) and Decimal(repr(low)) <= Decimal(repr(cut)) < Decimal(repr(high))
        if to_float32(low) < to_float32(high):
            assert to_float32(low) <= cut < to_float32(high), (low, high)
