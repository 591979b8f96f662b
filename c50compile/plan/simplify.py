"""From a whole tree to its route: tests that the path implies go, and branches that end alike merge."""

from collections.abc import Sequence
from dataclasses import dataclass

from c50compile.ir.schema import Input
from c50compile.ir.trees import Counts
from c50compile.ir.values import ANYTHING, ValueSet, union
from c50compile.plan.blending import BlendLeaf, BlendNode
from c50compile.plan.routes import Route, RouteBranch, RouteLeaf, RouteNode, Step


@dataclass(slots=True)
class _Way:
    """A branch in the making."""

    values: ValueSet
    child: Step
    counts: Counts | None = None


_Drafts = dict[int, tuple[int, list[_Way]]]  # By node: a node's input, and its ways.


def simplified_route(
    nodes: Sequence[BlendNode | BlendLeaf],
    leaves: Sequence[RouteLeaf],
    counts: Sequence[Counts | None],
    inputs: Sequence[Input],
) -> Route:
    """`leaves` holds, for a leaf, where it ends; for a node, where the values in none of its branches do."""
    shared: dict[RouteLeaf, int] = {}
    ends = [~shared.setdefault(leaf, len(shared)) for leaf in leaves]
    drafts = _reachable_nodes(nodes, ends, counts, inputs)
    stand_ins: dict[Step, Step] = {}
    for index in reversed(drafts):
        position, ways = drafts[index]
        for way in ways:
            way.child = stand_ins.get(way.child, way.child)
        ways = _merged(ways)
        if len(ways) == 1:
            stand_ins[index] = ways[0].child
        else:
            drafts[index] = position, _fused(position, ways, drafts, inputs[position])
    return _renumbered(stand_ins.get(0, 0) if drafts else ends[0], drafts, list(shared))


def _reachable_nodes(
    nodes: Sequence[BlendNode | BlendLeaf],
    ends: Sequence[Step],
    counts: Sequence[Counts | None],
    inputs: Sequence[Input],
) -> _Drafts:
    """Each node that a row can reach, after its parent, with only the branches that it can then take."""
    drafts: _Drafts = {}
    pending = [(0, nodes[0], dict[int, ValueSet]())] if isinstance(nodes[0], BlendNode) else []
    while pending:
        index, node, path = pending.pop()
        possible, is_discrete = path.get(node.input), inputs[node.input].kind.is_discrete
        ways = []
        for branch in node.branches:
            if not (arriving := branch.values if possible is None else branch.values & possible):
                continue
            # A cut stays one comparison; a set loses the members that cannot arrive.
            values = arriving if is_discrete else branch.values.with_missing(arriving.has_missing)
            if isinstance(child := nodes[branch.child], BlendNode):
                ways.append(_Way(values, branch.child, counts[branch.child]))
                pending.append((branch.child, child, {**path, node.input: arriving}))
            else:
                ways.append(_Way(values, ends[branch.child], counts[branch.child]))
        if rest := node.blended & (ANYTHING if possible is None else possible):
            ways.append(_Way(rest, ends[index]))
        drafts[index] = node.input, ways
    return drafts


def _merged(ways: list[_Way]) -> list[_Way]:
    if len({way.child for way in ways}) == len(ways):
        return ways
    by_child: dict[Step, list[_Way]] = {}
    for way in ways:
        by_child.setdefault(way.child, []).append(way)
    return [alike[0] if len(alike) == 1 else _as_one(alike) for alike in by_child.values()]


def _as_one(ways: list[_Way]) -> _Way:
    known = [way.counts for way in ways if way.counts is not None]
    counts = tuple(map(sum, zip(*known, strict=True))) if known else None
    return _Way(union(way.values for way in ways), ways[0].child, counts)


def _fused(position: int, ways: list[_Way], drafts: _Drafts, input: Input) -> list[_Way]:
    """Join a fork with the next on the same input, where the two together ask only one question."""
    for way in ways if len(ways) <= 3 else ():
        if way.child < 0 or drafts[way.child][0] != position:
            continue
        narrowed = [_Way(v, w.child, w.counts) for w in drafts[way.child][1] if (v := w.values & way.values)]
        joined = _merged([part for other in ways for part in (narrowed if other is way else [other])])
        one_cut = input.kind.is_discrete or all(len(part.values.edges) <= 1 for part in joined)
        if one_cut and 1 < len(joined) <= len(ways):
            return joined
    return ways


def _renumbered(root: Step, drafts: _Drafts, leaves: Sequence[RouteLeaf]) -> Route:
    steps: dict[Step, Step] = {}
    order: list[tuple[int, list[_Way]]] = []
    kept: list[RouteLeaf] = []
    pending = [root]
    while pending:
        step = pending.pop()
        if step >= 0:
            steps[step] = len(order)
            order.append(drafts[step])
            pending += [way.child for way in reversed(drafts[step][1])]
        elif step not in steps:
            steps[step] = ~len(kept)
            kept.append(leaves[~step])
    nodes = [
        RouteNode(position, tuple([RouteBranch(way.values, steps[way.child], way.counts) for way in ways]))
        for position, ways in order
    ]
    return Route(steps[root], tuple(nodes), tuple(kept))
