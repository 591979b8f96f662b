"""What splitters give: a candidate split for each node and column."""

from typing import NamedTuple, Protocol

import numpy as np

from c50compile.learn.arrays import NONE, Ints, Records
from c50compile.learn.counting.histograms import Histograms, NodeClasses
from c50compile.learn.trees.nodes import Routes
from c50compile.support.kernels import subkernel

CANDIDATE_SPLIT = np.dtype(
    [
        ("gain", np.float64),  # In the splitter's own measure.
        ("info", np.float64),  # C5.0's and C4.5's split information. CHAID's minus log of the p-value.
        ("weight", np.float64),  # Of the node. Only C5.0 asks.
        ("branches", np.int32),  # 0, as it starts, if the column has no split to propose.
        ("cut", np.int32),  # As in NODE, or NONE if the branches are in `CandidateSplits.routes`.
        ("missing", np.int32),  # As in NODE.
        ("short_length", np.int32),  # Of its route, if that is a short one. Otherwise 0.
    ],
    align=True,
)

MOST_LEVELS_LISTED = 256  # Listing more at every test would take nodes times levels, in memory and on disk.


class CandidateSplits(NamedTuple):
    splits: Records  # [node, column], of CANDIDATE_SPLIT.
    routes: Routes  # [node, from route_starts[column] on]: the route of each discrete column.
    route_starts: Ints

    @classmethod
    def blank(cls, node_count: int, route_starts: Ints) -> "CandidateSplits":
        splits = np.zeros((node_count, len(route_starts) - 1), CANDIDATE_SPLIT)
        return cls(splits, np.empty((node_count, route_starts[-1]), np.int32), route_starts)

    def of(self, nodes: slice) -> "CandidateSplits":
        if nodes.stop - nodes.start == len(self.splits):
            return self
        return CandidateSplits(self.splits[nodes], self.routes[nodes], self.route_starts)


class Splitter(Protocol):
    def propose(self, nodes: NodeClasses, histograms: Histograms, candidates: CandidateSplits) -> None:
        """Fill in the best split of each histogram. Called from several threads at once."""

    def choose(self, splits: Records) -> Ints:
        """By node: the column whose split is taken, or NONE for a leaf."""


@subkernel
def propose_route(
    candidates: CandidateSplits,
    node: int,
    column: int,
    levels: Ints,
    branches: Ints,
    present: int,
    others: int,
) -> None:
    """Send a node's levels and missing values down their branches, and the levels it lacks to `others`."""
    splits, routes, route_starts = candidates
    split, start = splits[node, column], route_starts[column]
    size = route_starts[column + 1] - start
    known = present - (levels[present - 1] == size)
    split.cut, split.missing = NONE, branches[known] if known < present else NONE
    if size > MOST_LEVELS_LISTED and 2 * known < size:
        for row in range(known):
            routes[node, start + row], routes[node, start + known + row] = levels[row], branches[row]
        routes[node, start + 2 * known], split.short_length = others, 2 * known + 1
    else:
        for level in range(size):
            routes[node, start + level] = others
        for row in range(known):
            routes[node, start + levels[row]] = branches[row]
