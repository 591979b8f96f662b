"""Many tests of one input as bit masks, one for each stretch between the tests' edges.

A bit stands for a rule or a path. The AND of the masks that a row's values pick leaves those that hold.
"""

from collections.abc import Sequence
from itertools import accumulate
from operator import xor

from c50compile.ir.values import ValueSet

BitTests = Sequence[tuple[int, ValueSet]]  # Each is a bit, and the values that allow it.


def edges_of(tests: BitTests) -> list[float]:
    return sorted({edge for _, values in tests for edge in values.edges})


def allowed_by_stretch(tests: BitTests, edges: Sequence[float], everything: int) -> list[int]:
    """The first mask is the missing value's. A bit has at most one test, and with none is allowed."""
    flips, if_missing, lowest = dict.fromkeys(edges, 0), everything, everything
    for place, values in tests:
        bit = 1 << place
        if_missing ^= 0 if values.has_missing else bit
        lowest ^= 0 if values.starts_inside else bit
        for edge in values.edges:
            flips[edge] |= bit
    return [if_missing, *accumulate(flips.values(), xor, initial=lowest)]
