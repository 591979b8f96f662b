"""Nodes as flat arrays, and the kernels that send rows through them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.schema import Input
from c50compile.ir.values import ANYTHING
from c50compile.plan.binary import binary_cuts
from c50compile.plan.routes import RouteBranch, RouteNode, Step
from c50compile.support.kernels import kernel, subkernel

Ints = NDArray[np.int32]
Positions = NDArray[np.intp]

# A test reads one row of a block, and finds its next step at `first`: the missing value's, and then either
# one for every code, or if there is a cut, one for each side of it.
TEST = np.dtype([("cut", np.float64), ("slot", np.uint32), ("first", np.uint32)])
_BY_CODE = np.inf

_LANES = 256
_CODES_PER_SEGMENT = 32  # Past this, a search of the edges takes the place of a table by code.


def flattened(
    nodes: Sequence[RouteNode], inputs: Sequence[Input], slots: Mapping[int, int]
) -> tuple[NDArray[np.void], Ints]:
    """Tests and their next steps. Node i is test i; any further tests come after those."""
    by_code = {at: table for at, node in enumerate(nodes) if (table := _by_code(node, inputs[node.input]))}
    searched = [_unsplit(node) if at in by_code else node for at, node in enumerate(nodes)]
    tests: list[tuple[float, int, int]] = []
    steps: list[Step] = []
    for at, ((input, edge, missing_is_low), low, high) in enumerate(binary_cuts(searched)):
        tests.append((_BY_CODE if at in by_code else edge or 0.0, slots[input], len(steps)))
        steps += by_code.get(at) or (low if missing_is_low else high, high if edge is None else low, high)
    return np.array(tests, dtype=TEST), np.array(steps, dtype=np.int32)


def _unsplit(node: RouteNode) -> RouteNode:
    """A stand-in that needs no search."""
    return RouteNode(node.input, (RouteBranch(ANYTHING, 0),))


def _by_code(node: RouteNode, input: Input) -> list[Step] | None:
    """The step for a missing value and then for each code, where a table serves better than a search."""
    if not input.kind.is_discrete:
        return None
    edges, children = node.segments()
    if len(edges) <= 1 or input.code_count > _CODES_PER_SEGMENT * len(children):
        return None
    steps = [children[0] if node.missing_child is None else node.missing_child]
    for last_code, child in zip((*edges, input.code_count - 1), children, strict=True):
        steps += [child] * (int(last_code) + 2 - len(steps))
    return steps


def has_tables(tests: NDArray[np.void]) -> bool:
    return bool((tests["cut"] == _BY_CODE).any())


@subkernel
def next_step(tests: NDArray[np.void], steps: Ints, at: int, block: Floats, row: int, tabled: bool) -> int:
    """A tree of cuts alone, which is not `tabled`, goes a quarter faster."""
    test = tests[np.uint32(at)]
    code = block[test.slot, np.uint32(row)]
    known = code == code
    offset = np.uint64(known) + np.uint64(code > test.cut)
    if tabled:
        offset += np.uint32(code if known & (test.cut == _BY_CODE) else 0.0)
    return steps[test.first + offset]  # type: ignore[no-any-return]


@kernel
def follow(tests: NDArray[np.void], steps: Ints, root: int, block: Floats, tabled: bool) -> Positions:
    """The leaf that each row ends at. Rows advance together, one test at a time and with no branch
    to mispredict, so the processor overlaps their loads."""
    count = block.shape[1]
    leaves = np.empty(count, np.intp)
    lanes = np.empty((2, _LANES), np.int32)
    rows, places = lanes[0], lanes[1]
    for start in range(0, count, _LANES):
        moving = min(_LANES, count - start)
        for lane in range(moving):
            rows[lane], places[lane] = start + lane, root
            leaves[start + lane] = ~root
        while moving and root >= 0:
            for lane in range(moving):
                places[lane] = next_step(tests, steps, places[lane], block, rows[lane], tabled)
            kept = 0
            for lane in range(moving):
                row, step = rows[lane], places[lane]
                leaves[np.uint32(row)] = ~step
                rows[np.uint32(kept)], places[np.uint32(kept)] = row, step
                kept += step >= 0
            moving = kept
    return leaves
