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

from c50compile.ir.schema import Input
from c50compile.ir.values import KNOWN, ValueSet, unseen
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode, SoftCut
from c50compile.targets.sql.blending.codes import Codes
from c50compile.targets.sql.layout import case, joined, total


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


class BlendSums:
    def __init__(self, blending: Blending, codes: Codes) -> None:
        self._nodes, self._codes, self._spelling = blending.nodes, codes, codes.spelling
        self._height = codes.scope.dialect.limits.blend_nesting
        self._arms: dict[int, tuple[int, int, _Gate]] = {}  # By child: its parent, their input, the gate.
        for index, node in enumerate(self._nodes):
            if isinstance(node, BlendNode):
                for arm, gate in zip(node.branches, self._gates(node), strict=True):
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
            below = [(*subtrees.pop(arm.child), arm.child) for arm in node.branches if arm.child in subtrees]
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

    def _gates(self, fork: BlendNode) -> Iterator[_Gate]:
        input = self._codes.readers[fork.input].input
        loose = fork.blended & KNOWN  # An unseen category, or the stretch of a soft cut.
        for at, arm in enumerate(fork.branches):
            gap = arm.share if fork.blended.has_missing else float(arm.values.has_missing)
            own = arm.values.with_missing(False)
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
            failing = (KNOWN - gate.passing).with_missing(not gate.gap)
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
