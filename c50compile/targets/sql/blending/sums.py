"""The sum over all the leaves that a row with missing values reaches, as one expression of bounded depth.

A branch is skipped only when its test is known to fail, so a missing value enters every branch:

    CASE WHEN age > 30 THEN 0 ELSE <left> END * COALESCE(<1 if age is known>, 0.4)
  + CASE WHEN age <= 30 THEN 0 ELSE <right> END * COALESCE(<1 if age is known>, 0.6)

A subtree that would nest too deep is lifted out, to be a term of the outermost sum. Its guard is then
that of its whole path, which has one part for each input, however long the path is.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from c50compile.ir.schema import Input
from c50compile.ir.values import KNOWN, ValueSet, unseen
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.targets.sql.blending.codes import Codes
from c50compile.targets.sql.layout import case, joined, total


@dataclass(frozen=True, slots=True)
class _Gate:
    """The weight that some branches on one input, taken in turn, give to each of its values."""

    passing: ValueSet  # The known values that get any.
    missing: float
    unseen: float
    soft: tuple[str, ...] = ()  # Further factors.

    def then(self, other: "_Gate") -> "_Gate":
        passing = self.passing & other.passing
        return _Gate(
            passing, self.missing * other.missing, self.unseen * other.unseen, self.soft + other.soft
        )


class BlendSums:
    def __init__(self, blending: Blending, codes: Codes) -> None:
        self._nodes, self._codes, self._spelling = blending.nodes, codes, codes.spelling
        self._height = codes.spelling.dialect.limits.blend_nesting
        self._branches: dict[int, tuple[int, int, _Gate]] = {}  # By child: its parent, their input, the gate.
        for index, node in enumerate(self._nodes):
            if isinstance(node, BlendNode):
                for branch, gate in zip(node.branches, self._gates(node), strict=True):
                    self._branches[branch.child] = (index, node.input, gate)
        self._guard = cache(
            lambda child: self._guard_of({self._branches[child][1]: self._branches[child][2]})
        )
        self._paths: dict[int, dict[int, _Gate]] = {0: {}}

    def sum(self, numbers: Callable[[BlendLeaf], Sequence[float]], at: int) -> str:
        """The sum of each leaf's weight times one of its numbers."""
        subtrees: dict[int, tuple[int, str]] = {}  # Each with its height.
        lifted: list[tuple[int, str]] = []
        for index in reversed(range(len(self._nodes))):
            node = self._nodes[index]
            if isinstance(node, BlendLeaf):
                if number := numbers(node)[at]:
                    subtrees[index] = (0, self._spelling.number(number))
                continue
            below = [
                (*subtrees.pop(branch.child), branch.child)
                for branch in node.branches
                if branch.child in subtrees
            ]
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
            climbed.append(self._branches[top])
            top = climbed[-1][0]
        gates = dict(self._paths[top])
        for _, position, gate in reversed(climbed):
            gates[position] = gates[position].then(gate) if position in gates else gate
        self._paths[index] = gates
        return gates

    def _gates(self, test: BlendNode) -> Iterator[_Gate]:
        input = self._codes.reader(test.input).input
        loose = test.blended & KNOWN  # An unseen category, or the stretch of a soft cut.
        for at, branch in enumerate(test.branches):
            missing = branch.share if test.blended.has_missing else float(branch.values.has_missing)
            own = branch.values.with_missing(False)
            if test.soft is not None and loose:
                between = self._codes.reader(test.input).condition(loose)
                factor = case([(between, self._codes.soft_share(test.input, test.soft, at))], "1")
                yield _Gate(own | loose, missing, 1, (factor,))
            elif loose and branch.share and test.input in self._codes.telling_unseen:
                yield _Gate(own | loose, missing, branch.share)
            else:
                yield _Gate(self._without_unseen(own, test.input, input), missing, 1)

    def _without_unseen(self, values: ValueSet, position: int, input: Input) -> ValueSet:
        return values if position in self._codes.telling_unseen else values - unseen(input)

    def _guard_of(self, gates: dict[int, _Gate]) -> Callable[[str], str]:
        failures, factors = [], []
        for position, gate in gates.items():
            reader, number = self._codes.reader(position), self._spelling.number
            failing = (KNOWN - gate.passing).with_missing(not gate.missing)
            if failing:
                failures.append(reader.condition(failing))
            if gate.missing not in (0, 1):
                factors.append(self._codes.missing_factor(position, gate.missing))
            if gate.unseen != 1:
                factors.append(
                    case([(f"{reader.value} = {len(reader.input.levels)}", number(gate.unseen))], "1")
                )
            factors += gate.soft
        weight = f" * {joined(factors, '*')}" if factors else ""
        if not failures:
            return lambda value: f"({value}){weight}"
        failure, zero = joined(failures, "OR"), self._spelling.double(0)
        return lambda value: case([(failure, zero)], value) + weight
