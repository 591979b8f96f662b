"""A sum's trees as bit masks: each input's value picks the mask of the leaves that it allows.

Trees are taken in groups whose masks fill a few vector registers. A group stores only the masks that differ,
which are about as many as its nodes.
"""

import struct
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, repeat
from typing import NamedTuple

from c50compile.ir.values import ValueSet
from c50compile.plan.masks import allowed_by_stretch, edges_of
from c50compile.plan.plan import SumPlan
from c50compile.plan.routes import Route
from c50compile.targets.c.optimised.masks import Masks
from c50compile.targets.c.optimised.tables import Array, whole_array

_MOST_LEAVES = 64
_LEAST_TREES = 8
_GROUP_BITS = 1024
_MOST_BYTES = 16 * 2**20


class _Group(NamedTuple):
    total: int
    terms: list[int]  # By bit.
    tests: dict[int, list[tuple[int, ValueSet]]]  # By input: a leaf's bit, and the values that can reach it.
    leaves: int  # All their bits.


def masked_trees(plan: SumPlan) -> list[int]:
    """The positions of the members that get masks. The others are written as `if` statements."""
    routes = {
        at: tree.route for at, tree in enumerate(plan.members) if 1 < tree.route.path_count <= _MOST_LEAVES
    }
    edges = {
        (node.input, edge) for route in routes.values() for node in route.nodes for edge in node.segments()[0]
    }
    groups = len(routes) * _MOST_LEAVES // _GROUP_BITS + len(plan.start)
    size = sum(route.path_count for route in routes.values()) * _GROUP_BITS // 8 + 2 * groups * len(edges)
    return list(routes) if len(routes) >= _LEAST_TREES and size <= _MOST_BYTES else []


class LeafMasks:
    def __init__(self, plan: SumPlan, trees: Sequence[int], masks: Masks, prefix: str) -> None:
        self.bits = 32 if max(plan.members[at].route.path_count for at in trees) <= 32 else 64
        self.width = _GROUP_BITS // self.bits
        groups = list(self._groups(plan, trees))
        own_edges = [{input: edges_of(tests) for input, tests in group.tests.items()} for group in groups]
        inputs = sorted({input for group in groups for input in group.tests})
        edges = {input: sorted({*chain(*(own.get(input, ()) for own in own_edges))}) for input in inputs}
        *starts, self.stretch_count = accumulate((len(each) + 2 for each in edges.values()), initial=0)
        self.searches = [
            masks.search(input, edges[input], at) for input, at in zip(inputs, starts, strict=True)
        ]
        distinct: dict[int, int] = {}
        places: list[int] = []
        for group, own in zip(groups, own_edges, strict=True):
            for input, all_edges in edges.items():
                cuts = own.get(input, [])
                allowed = allowed_by_stretch(group.tests.get(input, ()), cuts, group.leaves)
                missing, *known = (distinct.setdefault(mask, len(distinct)) for mask in allowed)
                places += [missing, *(known[bisect_left(cuts, edge)] for edge in all_edges), known[-1]]
        slots = {input: slot for slot, input in enumerate(inputs)}
        group_starts = list(accumulate((len(group.tests) for group in groups), initial=0))
        mask_places = whole_array("mask_places", places)
        terms = Array("terms", "int32_t", [str(term) for group in groups for term in group.terms])
        self.group_count, self.place_type = len(groups), mask_places.c_type
        self.arrays = [
            ("The masks.", Array("leaf_masks", f"{prefix}_leaves", list(map(self._spelled, distinct)))),
            ("For each group, the mask of each stretch.", mask_places),
            ("For each group, tree and leaf, what it adds.", terms),
            ("The total that each group adds to.", whole_array("group_totals", [g.total for g in groups])),
            (
                "The inputs that each group tests.",
                whole_array("group_inputs", [slots[input] for group in groups for input in group.tests]),
            ),
            ("Where each group's inputs start.", whole_array("group_starts", group_starts)),
        ]
        self.byte_count = len(distinct) * _GROUP_BITS // 8 + sum(a.byte_count for _, a in self.arrays[1:])

    def _groups(self, plan: SumPlan, trees: Sequence[int]) -> Iterator[_Group]:
        by_total: dict[int, list[Route]] = {}
        for at in trees:
            by_total.setdefault(plan.totals[at], []).append(plan.members[at].route)
        for total, routes in by_total.items():
            for first in range(0, len(routes), self.width):
                yield self._group(total, routes[first : first + self.width])

    def _group(self, total: int, routes: Sequence[Route]) -> _Group:
        """Where trees are lacking, each place has one leaf that adds nothing."""
        terms, leaves = [0] * _GROUP_BITS, 0
        tests: dict[int, list[tuple[int, ValueSet]]] = {}
        for first, route in zip(range(0, _GROUP_BITS, self.bits), chain(routes, repeat(None)), strict=False):
            amounts = route.amounts if route else [0]
            for bit, (path, leaf) in enumerate(route.paths() if route else [({}, 0)], first):
                terms[bit] = amounts[leaf]
                leaves |= 1 << bit
                for input, values in path.items():
                    tests.setdefault(input, []).append((bit, values))
        return _Group(total, terms, dict(sorted(tests.items())), leaves)

    def _spelled(self, mask: int) -> str:
        layout = f"<{self.width}{'I' if self.bits == 32 else 'Q'}"
        words = struct.unpack(layout, mask.to_bytes(_GROUP_BITS // 8, "little"))
        return f"{{{{{','.join(map(hex, words))}}}}}"
