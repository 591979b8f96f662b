"""The sum over all the leaves that a row with gaps reaches, as one expression of bounded depth.

A branch is skipped only when its test is known to fail, so a gap enters every branch:

    CASE WHEN age > 30 THEN 0 ELSE <left> END * COALESCE(<1 if age is known>, 0.4)
  + CASE WHEN age <= 30 THEN 0 ELSE <right> END * COALESCE(<1 if age is known>, 0.6)

A subtree that would nest too deep is lifted out, to be a term of the outermost sum. Its guard is then
that of its whole path, which has one part for each input, however long the path is.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import KNOWN, ValueSet, union, unseen
from c50compile.plan.blending import BlendFork, Blending, BlendLeaf, SoftCut
from c50compile.plan.plan import Plan
from c50compile.targets.sql.layout import case, joined, total
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.scopes import Holds, Inline, Scope


@dataclass(frozen=True, slots=True)
class _Gate:
    """The weight that some arms on one input, taken in turn, give to each of its values."""

    passing: ValueSet  # The known values that get any.
    gap: float
    unseen: float
    soft: tuple[str, ...] = ()  # Further factors.

    def then(self, other: "_Gate") -> "_Gate":
        passing = self.passing & other.passing
        return _Gate(passing, self.gap * other.gap, self.unseen * other.unseen, self.soft + other.soft)


class Codes:
    """The inputs as blending reads them."""

    def __init__(self, scope: Scope, readers: Readers, telling_unseen: frozenset[int]) -> None:
        self.scope, self.spelling, self.telling_unseen = scope, scope.spelling, telling_unseen
        self.readers = readers.coded(scope, telling_unseen.__contains__)
        self._one_if_known = cache(self._bind_one_if_known)
        self.rounded = cache(self._rounded)

    def gap_factor(self, position: int, share: float) -> str:
        """The share for a gap, and 1 for any other value."""
        if isinstance(self.scope, Inline):
            return case(
                [(self.readers[position].missing, self.spelling.double(share))], self.spelling.number(1)
            )
        return f"COALESCE({self._one_if_known(position)},{self.spelling.bound(share)})"

    def _bind_one_if_known(self, position: int) -> str:
        reader = self.readers[position]
        one = case([(reader.known, self.spelling.double(1))])
        return self.scope.bind(one, Holds.DOUBLE, f"has {reader.input.name}")

    def _rounded(self, position: int) -> str:
        """The value as a soft cut takes it. Not every engine can cast to float32, so that is done by adding
        and taking away a number so large that only 24 bits survive, ties going to even."""
        reader, double = self.readers[position], self.spelling.double
        if reader.input.kind is not Kind.FLOAT32:
            return reader.value
        # The greatest power of two in x: Rump, Ogita and Oishi, "Accurate floating-point summation", 2008.
        size = self.spelling.greatest([f"ABS({reader.value})", double(2.0**-126)])
        spread = f"{size} * {double(2.0**52 + 1)}"
        shift = f"({spread} - {spread} * {double(1 - 2.0**-53)}) * {double(1.5 * 2**29)}"
        in_range = f"ABS({reader.value}) < {double(2.0**128)}"
        return self.scope.bind(case([(in_range, f"({reader.value} + {shift}) - {shift}")]), Holds.DOUBLE)


def inputs_telling_unseen(plan: Plan) -> frozenset[int]:
    """The inputs for which some blend treats an unseen category otherwise than a gap."""
    inputs = plan.schema.inputs
    return frozenset(
        node.input
        for tree in plan.trees
        for node in (tree.blending.nodes if tree.blending else ())
        if isinstance(node, BlendFork) and inputs[node.input].kind.has_levels
        if any(arm.values.gap != arm.values.has(len(inputs[node.input].levels)) for arm in node.arms)
    )


class BlendSums:
    def __init__(self, blending: Blending, codes: Codes) -> None:
        self._nodes, self._codes, self._spelling = blending.nodes, codes, codes.spelling
        self._height = codes.scope.dialect.limits.blend_nesting
        self._arms: dict[int, tuple[int, int, _Gate]] = {}  # By child: its parent, their input, the gate.
        for index, node in enumerate(self._nodes):
            if isinstance(node, BlendFork):
                for arm, gate in zip(node.arms, self._gates(node), strict=True):
                    self._arms[arm.child] = (index, node.input, gate)
        self._guard = cache(lambda child: self._guard_of({self._arms[child][1]: self._arms[child][2]}))
        self._paths: dict[int, dict[int, _Gate]] = {0: {}}

    def sum(self, leaf_value: Callable[[BlendLeaf], str | None]) -> str:
        """The sum of each leaf's weight times its value, which is None for 0."""
        subtrees: dict[int, tuple[int, str]] = {}  # Each with its height.
        lifted: list[tuple[int, str]] = []
        for index in reversed(range(len(self._nodes))):
            node = self._nodes[index]
            if isinstance(node, BlendLeaf):
                if (value := leaf_value(node)) is not None:
                    subtrees[index] = (0, value)
                continue
            below = [(*subtrees.pop(arm.child), arm.child) for arm in node.arms if arm.child in subtrees]
            if not below:
                continue
            # The tallest comes first, where a parser has the least left pending.
            below.sort(key=lambda subtree: -subtree[0])
            terms = [self._guard(child)(value) for _, value, child in below]
            height, value = below[0][0] + 1, joined(terms, "+", "\n")
            if height >= self._height or index == 0:
                lifted.append((index, value))
            else:
                subtrees[index] = (height, value)
        terms = [self._guard_of(self._path(index))(value) for index, value in reversed(lifted)]
        return total([*terms, self._spelling.double(0)])

    def _path(self, index: int) -> dict[int, _Gate]:
        """The gates from the root to a node, merged by input."""
        climbed, top = [], index
        while top not in self._paths:
            climbed.append(self._arms[top])
            top = climbed[-1][0]
        gates = dict(self._paths[top])
        for _, position, gate in reversed(climbed):
            gates[position] = gates[position].then(gate) if position in gates else gate
        self._paths[index] = gates
        return gates

    def _gates(self, fork: BlendFork) -> Iterator[_Gate]:
        input = self._codes.readers[fork.input].input
        taken = union(arm.values for arm in fork.arms)
        loose = KNOWN - taken  # An unseen category, or the stretch of a soft cut.
        for at, arm in enumerate(fork.arms):
            gap = float(arm.values.gap) if taken.gap else arm.share
            own = arm.values.with_gap(False)
            if fork.soft is not None and loose:
                yield _Gate(own | loose, gap, 1, (self._soft_factor(fork.input, fork.soft, loose, at),))
            elif loose and arm.share and fork.input in self._codes.telling_unseen:
                yield _Gate(own | loose, gap, arm.share)
            else:
                yield _Gate(self._without_unseen(own, fork.input, input), gap, 1)

    def _without_unseen(self, values: ValueSet, position: int, input: Input) -> ValueSet:
        return values if position in self._codes.telling_unseen else values - unseen(input)

    def _soft_factor(self, position: int, soft: SoftCut, between: ValueSet, arm: int) -> str:
        double, x = self._spelling.double, self._codes.rounded(position)

        def fraction(distance: str, slope: float) -> str:
            # PostgreSQL makes an error of a product that underflows.
            return f"{self._spelling.greatest([distance, double(1e-50)])} * {double(slope)}"

        rising = fraction(f"{x} - ({double(soft.low)})", soft.low_slope)
        falling = fraction(f"{double(soft.high)} - {x}", soft.high_slope)
        first = case([(f"{x} <= {double(soft.cut)}", f"1 - {rising}")], f"1 - (1 - {falling})")
        return case(
            [(self._codes.readers[position].condition(between), f"1 - {first}" if arm else first)], "1"
        )

    def _guard_of(self, gates: dict[int, _Gate]) -> Callable[[str], str]:
        failures, factors = [], []
        for position, gate in gates.items():
            reader, number = self._codes.readers[position], self._spelling.number
            failing = (KNOWN - gate.passing).with_gap(not gate.gap)
            if failing:
                failures.append(reader.condition(failing))
            if gate.gap not in (0, 1):
                factors.append(self._codes.gap_factor(position, gate.gap))
            if gate.unseen != 1:
                factors.append(
                    case([(f"{reader.value} = {len(reader.input.levels)}", number(gate.unseen))], "1")
                )
            factors += gate.soft
        weight = f"*{joined(factors, '*')}" if factors else ""
        if not failures:
            return lambda value: f"({value}){weight}"
        failure, zero = joined(failures, "OR"), self._spelling.number(0)
        return lambda value: self._spelling.either(failure, zero, value) + weight
