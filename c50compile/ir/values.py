"""Sets of one input's codes: what a condition on that input comes down to."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Operator, Or
from c50compile.ir.floats import float32_below, last_double_of, to_float32
from c50compile.ir.schema import Input, Kind, Value
from c50compile.ir.trees import Split


class ValueSet(NamedTuple):
    """Stretches of the number line, and perhaps the missing value.

    `edges` rise, and cut the line into segments that are in and out by turns. An edge belongs to the
    segment below it, so the only comparison is `code <= edge`. Every segment holds a code that the input
    can take, so equal sets are equal tuples. A float32 input's edges are placed among doubles: its
    codes need no rounding first.
    """

    edges: tuple[float, ...]
    starts_inside: bool
    has_missing: bool

    def has(self, code: float) -> bool:
        if code != code:
            return self.has_missing
        return self.starts_inside != bool(bisect_left(self.edges, code) & 1)

    def __bool__(self) -> bool:
        return bool(self.edges) or self.starts_inside or self.has_missing

    def __invert__(self) -> "ValueSet":
        return ValueSet(self.edges, not self.starts_inside, not self.has_missing)

    def __and__(self, other: "ValueSet") -> "ValueSet":
        few, many = (self, other) if len(self.edges) <= len(other.edges) else (other, self)
        # The result has the edges of each that lie inside the other.
        edges: list[float] = []
        start, is_inside = 0, few.starts_inside
        for edge in few.edges:
            if is_inside:
                passed = bisect_left(many.edges, edge)
                edges += many.edges[start:passed]
            else:
                passed = start = bisect_right(many.edges, edge)
            if many.starts_inside != passed & 1:
                edges.append(edge)
            is_inside = not is_inside
        if is_inside:
            edges += many.edges[start:]
        return ValueSet(
            tuple(edges), self.starts_inside and other.starts_inside, self.has_missing and other.has_missing
        )

    def __or__(self, other: "ValueSet") -> "ValueSet":
        return ~(~self & ~other)

    def __sub__(self, other: "ValueSet") -> "ValueSet":
        return self & ~other

    def with_missing(self, missing: bool) -> "ValueSet":
        return ValueSet(self.edges, self.starts_inside, missing)

    def spans(self) -> Iterator[tuple[float | None, float]]:
        """Each stretch as `(low, high)`, meaning `low < code <= high`. None and inf are the open ends."""
        lows: tuple[float | None, ...] = (None, *self.edges)
        return zip(lows[not self.starts_inside :: 2], self.highs(), strict=True)

    def highs(self) -> tuple[float, ...]:
        """Where each stretch ends."""
        return (*self.edges, math.inf)[not self.starts_inside :: 2]

    def codes(self, input: Input) -> list[int]:
        """The members of a set of a discrete input, the unseen code included."""
        last = input.code_count - 1
        return [
            code
            for low, high in self.spans()
            for code in range(0 if low is None else int(low) + 1, int(min(high, last)) + 1)
        ]


NOTHING = ValueSet((), False, False)
MISSING = ValueSet((), False, True)
KNOWN = ValueSet((), True, False)
ANYTHING = ValueSet((), True, True)


def union(sets: Iterable[ValueSet]) -> ValueSet:
    """Pairwise, so that thousands of sets take n log n."""
    pending = list(sets) or [NOTHING]
    while len(pending) > 1:
        odd = pending[-1:] if len(pending) % 2 else []
        pending = [a | b for a, b in zip(pending[::2], pending[1::2], strict=False)] + odd
    return pending[0]


def up_to(input: Input, code: float, *, inclusive: bool = True) -> ValueSet:
    """The known values that are below a code, or equal to it."""
    if not inclusive and code == -math.inf:
        return NOTHING
    if input.kind is Kind.NUMBER:
        edge = code if inclusive else math.nextafter(code, -math.inf)
    elif input.kind is Kind.FLOAT32:
        single = to_float32(code)
        if not inclusive and single == -math.inf:
            return NOTHING
        edge = last_double_of(single if inclusive else float32_below(single))
    elif math.isinf(code):
        return KNOWN if code > 0 else NOTHING
    else:
        edge = float(math.floor(code) if inclusive else math.ceil(code) - 1)
        if edge == code and not inclusive:  # Far-off timestamps are too large for the 1 to count.
            edge = math.nextafter(code, -math.inf)
    if input.kind.is_discrete and edge < 0:
        return NOTHING
    if edge == math.inf or (input.kind.is_discrete and edge >= input.code_count - 1):
        return KNOWN
    return ValueSet((edge + 0.0,), True, False)


def exactly(input: Input, code: float) -> ValueSet:
    return up_to(input, code) - up_to(input, code, inclusive=False)


def _one_of(input: Input, codes: set[float]) -> ValueSet:
    if not input.kind.is_discrete:
        return union(exactly(input, code) for code in codes)
    edges = codes ^ {code - 1 for code in codes}  # The codes that differ from the next in being members.
    return ValueSet(tuple(sorted(edges - {-1, input.code_count - 1})), 0 in codes, False)


def unseen(input: Input) -> ValueSet:
    return _one_of(input, {float(len(input.levels))}) if input.kind.has_levels else NOTHING


def values_of(condition: Condition, input: Input) -> ValueSet:
    """The codes that satisfy a condition which speaks of this one input."""
    if isinstance(condition, Compare):
        return _compared(input, condition.operator, condition.value)
    match condition:
        case Between(_, low, high, includes_low, includes_high):
            below = up_to(input, input.encode(high), inclusive=includes_high)
            return _from(input, low, inclusive=includes_low) & below
        case In(_, values, negated):
            listed = _one_of(input, set(map(input.encode, values)))
            return KNOWN - listed if negated else listed
        case IsMissing(_, negated):
            return KNOWN if negated else MISSING
        case And(parts):
            return ~union(~values_of(part, input) for part in parts)
        case Or(parts):
            return union(values_of(part, input) for part in parts)


def _compared(input: Input, operator: Operator, value: Value) -> ValueSet:
    if operator in ("<", "<="):
        return up_to(input, input.encode(value), inclusive=operator == "<=")
    if operator in (">", ">="):
        return _from(input, value, inclusive=operator == ">=")
    equal = _one_of(input, {input.encode(value)})
    return equal if operator == "=" else KNOWN - equal


def _from(input: Input, value: Value, *, inclusive: bool) -> ValueSet:
    edges, starts_inside, _ = up_to(input, input.encode(value), inclusive=not inclusive)
    above = ValueSet(edges, not starts_inside, False)
    return above - unseen(input) if input.kind.has_levels else above


def branch_values(split: Split, input: Input) -> list[ValueSet]:
    """What each branch takes by its own condition or as `else`, before the `missing` line has its say."""
    sets = [NOTHING if b.condition is None else values_of(b.condition, input) for b in split.branches]
    for position, branch in enumerate(split.branches):
        if branch.is_else:
            taken = [*sets, unseen(input)] if branch.is_else == "declared" else sets
            sets[position] |= KNOWN - union(taken)
    return sets
