"""The codes worth trying for one input."""

import math
from bisect import bisect_right
from collections.abc import Iterable
from datetime import date, datetime
from itertools import pairwise

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.floats import FLOAT32_MAX, float32_above, float32_at_most
from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import ValueSet
from c50compile.regions.boxes import beyond, domain
from c50compile.support.limits import MAX_INTEGER


def neighbours(input: Input, edge: float) -> list[float]:
    """Beside the edge and the code beyond it: the double below, and the float32s on either side."""
    if not input.kind.is_floating:
        return []
    single = float32_at_most(edge)
    near = dict.fromkeys((math.nextafter(edge, -math.inf), single, float32_above(single)))
    return [code for code in near if code not in (edge, beyond(input, edge))]


def extremes(input: Input) -> list[float]:
    match input.kind:
        case Kind.NUMBER | Kind.FLOAT32:
            return [-math.inf, -1e300, -FLOAT32_MAX, -0.0, 0.0, FLOAT32_MAX, 1e300, math.inf]
        case Kind.INTEGER:
            return [1 - MAX_INTEGER, -(2.0**31) - 1, -32769, 0, 65536, 2.0**32, MAX_INTEGER]
        case Kind.DATE:
            return [input.encode(date(1900, 1, 1)), 0, input.encode(date(2199, 12, 31))]
        case Kind.TIMESTAMP:
            return [input.encode(datetime(1900, 1, 1)), 0, input.encode(datetime(2199, 12, 31, 23, 59, 59))]
    return [0, input.code_count - 1]


class CodePool:
    """The codes beside an input's edges and midway between them, to draw from at random."""

    def __init__(self, input: Input, edges: Iterable[float], random: np.random.Generator) -> None:
        if input.kind.is_discrete:
            codes: Iterable[float] = range(input.code_count)
        else:
            rising = sorted(set(edges))
            sides = (code for edge in rising for code in (edge, beyond(input, edge)))
            bounds = (
                [rising[0] - 2 - abs(rising[0]), *rising, rising[-1] + 2 + abs(rising[-1])] if rising else []
            )
            middles = [low / 2 + high / 2 for low, high in pairwise(bounds)]
            inside = (
                code if input.kind.is_floating else code // 1 for code in middles if math.isfinite(code)
            )
            codes = filter(domain(input).has, {*sides, *inside})
        self._sorted = sorted(codes) or [0.0]
        self._codes = np.array(self._sorted, dtype=np.float64)
        self._level_count = len(input.levels) or len(self._sorted)
        self._random = random

    def ordinary(self, count: int) -> Floats:
        """Codes that are neither missing nor unseen."""
        return self._codes[self._random.integers(self._level_count, size=count)]

    def within(self, values: ValueSet, count: int) -> Floats:
        """Known members of a set, or NaN if it has none."""
        spans = [
            self._codes[
                0 if low is None else bisect_right(self._sorted, low) : bisect_right(self._sorted, high)
            ]
            for low, high in values.spans()
        ]
        members = spans[0] if len(spans) == 1 else np.concatenate([self._codes[:0], *spans])
        if not len(members):
            return np.full(count, np.nan)
        return members[(self._random.random(count) * len(members)).astype(np.intp)]
