"""Following rows down every branch that they enter, to all the leaves that they reach."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple
from operator import invert
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.schema import Input, Kind
from c50compile.plan.blending import BlendLeaf, BlendNode
from c50compile.plan.routes import RouteNode
from c50compile.scoring.lookup import Ints, Positions, flattened, next_step
from c50compile.support.kernels import kernel

_IN_NO_BRANCH = ~0  # No branch leads to node 0, the root.
_LEAF = -1
_STRETCH = 2**15  # How many arrivals are gathered before they are handed on.


class Reached(NamedTuple):
    """One entry for each row at each of its leaves, by row."""

    rows: Positions  # Counted among those that were followed.
    leaves: Positions
    shares: Floats


class Walk:
    def __init__(
        self, nodes: Sequence[BlendNode | BlendLeaf | None], inputs: Sequence[Input], slots: Mapping[int, int]
    ) -> None:
        """Whatever is not a BlendNode is a leaf."""
        tests: list[RouteNode] = []
        # For each node: its test, and the range of the children that share a blended row.
        layout, children, shares = [], list[int](), list[float]()
        soft = np.full((len(nodes), 6), np.nan)
        for index, node in enumerate(nodes):
            if not isinstance(node, BlendNode):
                layout.append((_LEAF, 0, 0))
                continue
            sharers = [branch for branch in node.branches if branch.share or node.soft]
            layout.append((len(tests), len(children), len(children) + len(sharers)))
            children += [branch.child for branch in sharers]
            shares += [branch.share for branch in sharers]
            tests.append(node.as_route_node(invert, _IN_NO_BRANCH))
            if node.soft is not None:
                rounds = inputs[node.input].kind is Kind.FLOAT32
                soft[index] = *astuple(node.soft), node.soft.low_slope, node.soft.high_slope, rounds
        self._leaf_count = len(nodes) - len(tests)
        self._tables = (
            *flattened(tests, inputs, slots),
            np.array(layout, np.int32),
            np.array(children, np.int32),
            np.array(shares, np.float64),
            soft,
        )

    def leaves(self, block: Floats, rows: Positions) -> Iterator[Reached]:
        """A stretch of whole rows at a time. Each is overwritten by the next."""
        room = min(_STRETCH, len(rows) * self._leaf_count) + self._leaf_count
        found = np.empty(room, np.intp), np.empty(room, np.intp), np.empty(room)
        done = 0
        while done < len(rows):
            done, count = _reach(*self._tables, block, rows, done, *found)
            yield Reached(found[0][:count], found[1][:count], found[2][:count])


@kernel
def _reach(
    tests: NDArray[np.void],
    steps: Ints,
    layout: Ints,
    children: Ints,
    shares: Floats,
    soft: Floats,
    block: Floats,
    rows: Positions,
    done: int,
    found_rows: Positions,
    found_leaves: Positions,
    found_shares: Floats,
) -> tuple[int, int]:
    """Follow rows from `done` on, and give how many are done now, and how many arrivals were found."""
    pending, weights = np.empty(len(layout), np.int32), np.empty(len(layout), np.float64)
    count = 0
    while done < len(rows) and count < _STRETCH:
        row = rows[done]
        pending[0], weights[0], waiting = 0, 1.0, 1
        while waiting:
            waiting -= 1
            node, weight = pending[waiting], weights[waiting]
            while layout[node, 0] != _LEAF:
                step = np.int64(layout[node, 0])
                while step >= 0:
                    step = next_step(tests, steps, step, block, row, True)  # type: ignore[assignment, arg-type]
                if step == _IN_NO_BRANCH:
                    break
                node = ~step
            test = layout[node, 0]
            if test == _LEAF:
                found_rows[count], found_leaves[count], found_shares[count] = done, node, weight
                count += weight > 0
                continue
            for at in range(layout[node, 1], layout[node, 2]):
                pending[waiting], weights[waiting] = children[at], weight * shares[at]
                waiting += 1
            code = block[tests[test].slot, row]
            if code == code and soft[node, 0] == soft[node, 0]:
                low, cut, high, low_slope, high_slope, rounds = soft[node]
                if rounds:
                    code = np.float32(code)
                share = 1 - (code - low) * low_slope if code <= cut else (high - code) * high_slope
                weights[waiting - 2], weights[waiting - 1] = weight * share, weight * (1 - share)
        done += 1
    return done, count
