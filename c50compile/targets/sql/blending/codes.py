"""The inputs as blending reads them: as numbers, with NULL for a gap."""

from functools import cache

from c50compile.ir.schema import Kind
from c50compile.plan.blending import BlendNode
from c50compile.plan.plan import Plan
from c50compile.targets.sql.layout import case
from c50compile.targets.sql.readers import Readers
from c50compile.targets.sql.scopes import Holds, Inline, Scope


class Codes:
    def __init__(self, scope: Scope, readers: Readers, telling_unseen: frozenset[int]) -> None:
        self.scope, self.spelling, self.telling_unseen = scope, scope.spelling, telling_unseen
        self.readers = readers.coded(scope, telling_unseen.__contains__)
        self._one_if_known = cache(self._bind_one_if_known)
        self.rounded = cache(self._rounded)

    def for_fork(self, fork: BlendNode) -> str:
        """The code that a fork tests, which is NULL for all that it treats as a gap."""
        reader = self.readers[fork.input]
        unseen = len(reader.input.levels)
        if fork.input in self.telling_unseen and fork.blended.has(unseen):
            return f"NULLIF({reader.value}, {unseen})"
        return reader.value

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
        if isinstance(node, BlendNode) and inputs[node.input].kind.has_levels
        if any(
            arm.values.has_missing != arm.values.has(len(inputs[node.input].levels)) for arm in node.branches
        )
    )
