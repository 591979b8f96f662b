"""The arrays of a tree that is still gaining nodes."""

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Records, as_bytes
from c50compile.learn.splitters.candidates import CandidateSplits
from c50compile.learn.trees.nodes import ArrayTree, Routes, number_children
from c50compile.support.errors import C50Error
from c50compile.support.kernels import lean_kernel
from c50compile.support.limits import MAX_COUNTS
from c50compile.support.phrasing import option

_LEAST_ROOM = 512
_NO_ROUTES = np.empty(0, np.int32)


class TreeBuffer:
    """`room` is the tree followed by unused space. Any method that adds to it may replace its arrays."""

    def __init__(self, nodes: Records, counts: Floats, routes: Routes = _NO_ROUTES) -> None:
        """It starts with these, and changes the nodes and counts where they lie until it needs more room."""
        self._node_count, self._route_count = len(nodes), len(routes)
        self.room = ArrayTree(nodes, counts, routes)

    @property
    def tree(self) -> ArrayTree:
        nodes, counts, routes = self.room
        return ArrayTree(nodes[: self._node_count], counts[: self._node_count], routes[: self._route_count])

    def set_splits(
        self, spans: Records, candidates: CandidateSplits, chosen: Ints, longest_route: int
    ) -> None:
        """Give each node the candidate split of its chosen column, if any."""
        self._make_room(0, len(spans) * longest_route)
        self._route_count = _set_splits(self.room, self._route_count, spans, candidates, chosen)

    def add_children(self, parents: Ints) -> range:
        """Make a node, not yet filled in, for each branch of these nodes. Gives the new nodes."""
        first = self._node_count
        self._make_room(added := number_children(self.room.nodes, parents, first) - first, 0)
        self._node_count += added
        return range(first, self._node_count)

    def graft(self, tops: Ints, grown: ArrayTree, shared_routes: int = 0) -> None:
        """The first nodes of `grown` take the places of `tops`, and the rest are added.

        Its routes may start with so many of those that are here.
        """
        added, added_routes = grown.nodes[len(tops) :], grown.routes[shared_routes:]
        self._make_room(len(added), len(added_routes))
        (nodes, counts, routes), first, route = self.room, self._node_count, self._route_count
        self._node_count += len(added)
        self._route_count += len(added_routes)
        grown.nodes["child"] += first - len(tops)
        grown.nodes["route"] += (route - shared_routes) * (grown.nodes["route"] >= shared_routes)
        nodes[tops] = grown.nodes[: len(tops)]
        as_bytes(nodes[first : self._node_count])[:] = as_bytes(added)
        counts[first : self._node_count] = grown.counts[len(tops) :]
        routes[route : self._route_count] = added_routes

    def _make_room(self, more_nodes: int, more_routes: int) -> None:
        nodes, counts, routes = self.room
        if (needed := self._node_count + more_nodes) > len(nodes):
            if needed * counts.shape[1] > MAX_COUNTS:
                raise C50Error(
                    f"the tree is growing too large; set {option('max_depth')}, or raise {option('min_leaf')}"
                )
            nodes, counts = (enlarged(array, self._node_count, needed) for array in (nodes, counts))
            self.room = ArrayTree(nodes, counts, routes)
        if (needed := self._route_count + more_routes) > len(routes):
            self.room = ArrayTree(nodes, counts, enlarged(routes, self._route_count, needed))


def enlarged(array: Records, used: int, needed: int) -> Records:
    """A copy of the first `used` items, with room for twice those `needed`."""
    larger = np.empty((max(2 * needed, _LEAST_ROOM), *array.shape[1:]), array.dtype)
    as_bytes(larger[:used])[:] = as_bytes(array[:used])
    return larger


@lean_kernel
def _set_splits(
    tree: ArrayTree, route_count: int, spans: Records, candidates: CandidateSplits, chosen: Ints
) -> int:
    """Gives the new number of routes."""
    nodes, _, routes = tree
    splits, proposed_routes, route_starts = candidates
    for slot in range(len(spans)):
        column, node = chosen[slot], nodes[spans[slot].node]
        if column == NONE:
            continue
        split = splits[slot, column]
        node.column, node.branches, node.cut, node.missing = column, split.branches, split.cut, split.missing
        if split.cut == NONE:
            node.route, start, end = route_count, route_starts[column], route_starts[column + 1]
            if split.short_length:
                node.cut, end = split.short_length // 2, start + split.short_length
            for index in range(start, end):
                routes[route_count] = proposed_routes[slot, index]
                route_count += 1
    return route_count
