"""A scorecard's tree as its table of points, for the targets that are read."""

from collections.abc import Sequence
from dataclasses import replace

from c50compile.ir.schema import Input
from c50compile.ir.values import MISSING, ValueSet, unseen
from c50compile.plan.routes import Route, RouteBranch, RouteNode


def only_input(route: Route, inputs: Sequence[Input]) -> Input | None:
    """The input of a tree that tests just one."""
    tested = {node.input for node in route.nodes}
    return inputs[tested.pop()] if len(tested) == 1 else None


def in_bins(route: Route, inputs: Sequence[Input]) -> Route:
    """Lowering merges bins of equal points. This gives each stretch of numbers its own branch again, in
    order, and the missing value the last. A tree of several nodes stays as it is."""
    if len(route.nodes) != 1:
        return route
    (node,) = route.nodes
    input, rest = inputs[node.input], MISSING | unseen(inputs[node.input])
    if input.kind.is_discrete:
        bins = [
            RouteBranch(b.values - rest if b.values.has_missing else b.values, b.child) for b in node.branches
        ]
    else:
        edges, children = node.segments()
        bounds = (
            ValueSet(tuple(edges[max(0, at - 1) : at + 1]), at == 0, False) for at in range(len(children))
        )
        bins = list(map(RouteBranch, bounds, children))
    bins += [RouteBranch(b.values & rest, b.child) for b in node.branches if b.values.has_missing]
    return replace(route, nodes=(RouteNode(node.input, tuple(bin for bin in bins if bin.values)),))
