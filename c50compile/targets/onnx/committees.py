"""The votes of a committee's members, added up exactly."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from c50compile.ir.arithmetic import VOTE_ROUNDING, VOTE_UNIT
from c50compile.plan.plan import CommitteePlan, TreePlan
from c50compile.plan.routes import Blend, Route, RouteLeaf, Votes
from c50compile.plan.rules import RulesMember
from c50compile.targets.onnx import blending
from c50compile.targets.onnx.batches import redone
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, Tensor, column
from c50compile.targets.onnx.rules import RuleVotes, firing
from c50compile.targets.onnx.tree_operators import exact_sums, leaf_sums
from c50compile.targets.onnx.walking import walked_leaves


def votes_of(leaf: RouteLeaf) -> tuple[tuple[int, int], ...]:
    return leaf.votes if isinstance(leaf, Votes) else ()


def leaves_reached(columns: InputTensors, routes: Sequence[Route]) -> Tensor:
    """Of shape [N, routes]: the leaf that each row ends at, counted through all the routes."""
    firsts = np.cumsum([0] + [len(route.leaves) for route in routes[:-1]]).tolist()
    if not any(route.nodes for route in routes):
        return columns.repeated(np.array(firsts, INT))
    if columns.signature.profile == "core":
        return walked_leaves(columns, routes)
    weights = [[[(at, firsts[at] + leaf)] for leaf in range(len(r.leaves))] for at, r in enumerate(routes)]
    return columns.graph.cast(leaf_sums(columns, routes, weights, len(routes)), INT)


def total_votes(columns: InputTensors, committee: CommitteePlan, class_count: int) -> Tensor:
    """Of shape [classes, N], in doubles."""
    graph = columns.graph
    trees = [member for member in committee.members if isinstance(member, TreePlan)]
    rulesets = [member for member in committee.members if isinstance(member, RulesMember)]
    parts = [graph.transpose(_tree_votes(columns, trees, class_count))] if trees else []
    if rulesets:
        pairs = zip(rulesets, firing(columns, [member.vote for member in rulesets]), strict=True)
        parts += [
            RuleVotes(graph, member.vote, fired, class_count).as_member(member) for member, fired in pairs
        ]
    return reduce(lambda total, part: graph.op("Add", total, part), parts)


def _tree_votes(columns: InputTensors, trees: Sequence[TreePlan], class_count: int) -> Tensor:
    """Of shape [N, classes]."""
    graph = columns.graph
    by_operator = columns.signature.profile != "core" and any(tree.route.nodes for tree in trees)
    totals, marks = (
        _summed(columns, trees, class_count) if by_operator else _looked_up(columns, trees, class_count)
    )
    if marks is None:
        return totals
    blendings = [tree.blending for tree in trees if tree.blending]

    def with_blended_votes(rows: InputTensors) -> list[Tensor]:
        inner = rows.graph
        scores, support = blending.blended_sums(rows, blendings)
        labels = blending.blended_classes(inner, blendings, scores, class_count)
        scaled = inner.op("Mul", blending.smoothed(inner, blendings, scores, support), VOTE_UNIT)
        votes = inner.op("Max", inner.op("Floor", inner.op("Add", scaled, VOTE_ROUNDING)), 1)
        is_blended = inner.op("Greater", inner.unsqueeze(inner.transpose(rows.take(marks)), 1), 0)
        counts = inner.op("And", inner.op("Equal", labels, column(range(class_count), INT)), is_blended)
        added = inner.squeeze(inner.total(inner.op("Mul", inner.cast(counts, DOUBLE), votes), 0), 0)
        return [inner.op("Add", rows.take(totals), inner.transpose(added))]

    marked = graph.op("Greater", graph.squeeze(graph.total(marks, 1), 1), 0)
    with graph.step("blending"):
        return redone(
            columns,
            marked,
            [totals],
            [class_count],
            blending.row_bytes(columns, blendings),
            with_blended_votes,
        )[0]


def _summed(
    columns: InputTensors, trees: Sequence[TreePlan], class_count: int
) -> tuple[Tensor, Tensor | None]:
    """The routes' votes, and a 1 for each blending tree that has to blend the row."""
    weights, width = [], class_count
    for tree in trees:
        weights.append([((width, 1),) if isinstance(x, Blend) else votes_of(x) for x in tree.route.leaves])
        width += tree.blending is not None
    sums = exact_sums(columns, [tree.route for tree in trees], weights, width)
    if width == class_count:
        return sums, None
    totals, marks = columns.graph.split(sums, [class_count, width - class_count], axis=1)
    return totals, marks


def _looked_up(
    columns: InputTensors, trees: Sequence[TreePlan], class_count: int
) -> tuple[Tensor, Tensor | None]:
    """As `_summed`, with standard operators."""
    graph = columns.graph
    leaves = [leaf for tree in trees for leaf in tree.route.leaves]
    table = np.zeros((len(leaves), class_count), FLOAT)
    for at, leaf in enumerate(leaves):
        for label, vote in votes_of(leaf):
            table[at, label] = vote
    reached, leaf_votes = leaves_reached(columns, [tree.route for tree in trees]), graph.constant(table)
    # Each member's votes are added as they are made, so that only two are held at a time.
    each = (
        graph.cast(graph.gather(leaf_votes, graph.gather(reached, at, 1)), DOUBLE) for at in range(len(trees))
    )
    totals = reduce(lambda total, votes: graph.op("Add", total, votes), each)
    if not (blenders := [at for at, tree in enumerate(trees) if tree.blending]):
        return totals, None
    blends = np.array([isinstance(leaf, Blend) for leaf in leaves], FLOAT)
    return totals, graph.gather(blends, graph.gather(reached, blenders, axis=1))
