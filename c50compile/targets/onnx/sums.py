"""The totals of a sum, added up exactly, and what follows from them."""

from collections.abc import Mapping, Sequence

import numpy as np

from c50compile.ir.sums import GREATEST_EXPONENT
from c50compile.plan.plan import SumPlan, TotalCuts
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.committees import leaves_reached
from c50compile.targets.onnx.graph import DOUBLE, FLOAT, INT, Graph, Tensor, column
from c50compile.targets.onnx.tree_operators import exact_sums, leaf_sums


def uses_tree_operator(columns: InputTensors, body: SumPlan) -> bool:
    return columns.signature.profile != "core" and any(member.route.nodes for member in body.members)


def totals_of(columns: InputTensors, body: SumPlan) -> Tensor:
    """Of shape [totals, N], in doubles."""
    graph, routes = columns.graph, [member.route for member in body.members]
    if uses_tree_operator(columns, body):
        pairs = zip(routes, body.totals, strict=True)
        weights = [[[(total, amount)] for amount in route.amounts] for route, total in pairs]
        sums = exact_sums(columns, routes, weights, len(body.start))
    else:
        amounts = np.concatenate([route.amounts for route in routes], dtype=DOUBLE)
        terms = graph.gather(amounts, leaves_reached(columns, routes))
        sums = graph.op("MatMul", terms, np.eye(len(body.start))[list(body.totals)])
    # Transposed last, since onnxruntime 1.20 would fuse that with the product, into a kernel that it lacks.
    return graph.transpose(graph.op("Add", sums, np.array(body.start, DOUBLE)))


def total_near_cut(columns: InputTensors, body: SumPlan, least: int) -> Tensor:
    """The one total to seven digits of its distance from `least`, so exactly on the right side of that.
    It takes a tenth less time than `totals_of`."""
    graph, routes = columns.graph, [member.route for member in body.members]
    shifts = [body.start[0] - least, *[0] * (len(routes) - 1)]
    pairs = [
        [[(0, amount + shift)] for amount in route.amounts]
        for route, shift in zip(routes, shifts, strict=True)
    ]
    distance = graph.cast(leaf_sums(columns, routes, pairs, 1, wide=True), DOUBLE)
    return graph.op("Add", graph.transpose(distance), least)


def factors_of(columns: InputTensors, body: SumPlan, places: Mapping[str, int], count: int) -> list[Tensor]:
    """Each of shape [N]: a factor's place, or the one after the last. Leaves are ranked in advance."""
    graph, routes = columns.graph, [member.route for member in body.members]
    leaves = [
        (factor.best - amount, -at)
        for at, (factor, route) in enumerate(zip(body.factors, routes, strict=True))
        for amount in route.amounts
    ]
    losing = sorted(leaf for leaf in leaves if leaf[0] > 0)
    rank_of = {leaf: rank for rank, leaf in enumerate(losing, 1)}
    by_rank = np.array([len(places), *(places[body.factors[-at].text] for _, at in losing)], INT)
    ranks = graph.gather(
        np.array([rank_of.get(leaf, 0) for leaf in leaves], FLOAT), leaves_reached(columns, routes)
    )
    factors = []
    for _ in range(count):
        highest = graph.greatest(ranks, 1)
        factors.append(graph.gather(by_rank, graph.cast(graph.squeeze(highest, 1), INT)))
        ranks = graph.op("Mul", ranks, graph.cast(graph.op("Greater", highest, ranks), FLOAT))
    return factors


def margins_of(graph: Graph, body: SumPlan, totals: Tensor) -> Tensor:
    if not body.places:
        return totals
    return graph.op("Div" if body.places > 0 else "Mul", totals, 10.0 ** abs(body.places))


def linked(graph: Graph, body: SumPlan, totals: Tensor) -> Tensor:
    """Those of a softmax are in proportion to the probabilities."""
    if body.link == "softmax":
        return graph.op("Exp", margins_of(graph, body, graph.op("Sub", totals, graph.greatest(totals, 0))))
    margins = margins_of(graph, body, totals)
    if (body.slope, body.intercept) != (1, 0):
        margins = graph.op("Add", graph.op("Mul", margins, body.slope), body.intercept)
    match body.link:
        case "none":
            return margins
        case "exp":
            return graph.op("Exp", graph.op("Min", margins, GREATEST_EXPONENT))
        case "logistic":
            odds_against = graph.op("Exp", graph.op("Min", graph.op("Neg", margins), GREATEST_EXPONENT))
            return graph.op("Div", 1, graph.op("Add", odds_against, 1))


def edges_passed(graph: Graph, scores: Tensor, edges: Sequence[float]) -> Tensor:
    """Of shape [N]: how many of the edges each score is above."""
    above = graph.op("Greater", scores, column(edges or [np.inf], DOUBLE))
    return graph.cast(graph.squeeze(graph.total(graph.cast(above, FLOAT), 0), 0), INT)


def chosen(graph: Graph, cuts: TotalCuts, total: Tensor) -> Tensor:
    if cuts.values == (0, 1):
        return graph.cast(graph.op("GreaterOrEqual", total, cuts.least[0]), INT)
    return graph.gather(np.array(cuts.values, INT), edges_passed(graph, total, [c - 1 for c in cuts.least]))
