"""Forks as flat arrays, and the kernels that send rows through them."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.schema import Input
from c50compile.plan.routes import RouteNode, Step
from c50compile.support.kernels import kernel, subkernel

Ints = NDArray[np.int32]
Positions = NDArray[np.intp]

# A test reads one row of a block, and finds its next step at `first`: the gap's, and then either
# one for every code, or if there is a cut, one for each side of it.
TEST = np.dtype([("cut", np.float64), ("slot", np.uint32), ("first", np.uint32)])
_BY_CODE = np.inf

_LANES = 256
_CODES_PER_SEGMENT = 32  # Past this, a search of the edges takes the place of a table by code.


def flattened(
    forks: Sequence[RouteNode], inputs: Sequence[Input], slots: Mapping[int, int]
) -> tuple[NDArray[np.void], Ints]:
    """Tests and their next steps. Node i is test i; any further tests come after those."""
    tests: list[tuple[float, int, int]] = [(0.0, 0, 0)] * len(forks)
    steps: list[Step] = []

    def search(at: int, slot: int, gap: Step, edges: list[float], children: list[Step]) -> None:
        middle, first = len(edges) // 2, len(steps)
        tests[at] = (edges[middle] if edges else -np.inf, slot, first)
        steps.extend((gap, children[0], children[-1]))
        if middle:
            steps[first + 1] = further(slot, gap, edges[:middle], children[: middle + 1])
        if len(edges) > middle + 1:
            steps[first + 2] = further(slot, gap, edges[middle + 1 :], children[middle + 1 :])

    def further(slot: int, gap: Step, edges: list[float], children: list[Step]) -> int:
        at = len(tests)
        tests.append((0.0, 0, 0))
        search(at, slot, gap, edges, children)
        return at

    for at, fork in enumerate(forks):
        input, (edges, children) = inputs[fork.input], fork.segments()
        if (gap := fork.missing_child) is None:
            gap = children[0]
        if (
            len(edges) > 1
            and input.kind.is_discrete
            and input.code_count <= _CODES_PER_SEGMENT * len(children)
        ):
            tests[at] = (_BY_CODE, slots[fork.input], len(steps))
            steps.append(gap)
            first = len(steps)
            for last_code, child in zip((*edges, input.code_count - 1), children, strict=True):
                steps += [child] * (first + int(last_code) + 1 - len(steps))
        else:
            search(at, slots[fork.input], gap, edges, children)
    return np.array(tests, dtype=TEST), np.array(steps, dtype=np.int32)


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
    """The exit that each row ends at. Rows advance together, one test at a time and with no branch
    to mispredict, so the processor overlaps their loads."""
    count = block.shape[1]
    exits = np.empty(count, np.intp)
    lanes = np.empty((2, _LANES), np.int32)
    rows, places = lanes[0], lanes[1]
    for start in range(0, count, _LANES):
        moving = min(_LANES, count - start)
        for lane in range(moving):
            rows[lane], places[lane] = start + lane, root
            exits[start + lane] = ~root
        while moving and root >= 0:
            for lane in range(moving):
                places[lane] = next_step(tests, steps, places[lane], block, rows[lane], tabled)
            kept = 0
            for lane in range(moving):
                row, step = rows[lane], places[lane]
                exits[np.uint32(row)] = ~step
                rows[np.uint32(kept)], places[np.uint32(kept)] = row, step
                kept += step >= 0
            moving = kept
    return exits
