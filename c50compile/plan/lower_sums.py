"""Lowering a sum: whole terms, and cuts on the total."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from c50compile.ir.arithmetic import cheapest_class, scaled_costs
from c50compile.ir.factors import baseline_points, factor_outputs, factors_of_term
from c50compile.ir.model import Definition
from c50compile.ir.sums import Sum, linked
from c50compile.ir.trees import Leaf
from c50compile.plan.bands import Bands
from c50compile.plan.lower_trees import lower_tree
from c50compile.plan.plan import ClassCut, PointsFactor, SumPlan, TotalCuts
from c50compile.plan.routes import Term


def lower_sum(
    model: Definition, body: Sum, reason: str | None, threshold: ClassCut | None, all_bands: Sequence[Bands]
) -> SumPlan:
    start = [body.whole(number) for number in body.start]
    leaves = (node for tree in body.members for node in tree.nodes if isinstance(node, Leaf))
    baselines = (baseline_points(body, tree) for tree in body.members if tree.reason_code)
    common = math.gcd(*start, *baselines, *(body.whole(leaf.answer) for leaf in leaves))
    # Places that hold only zeros are left out, so that a scorecard's points stay as they are written.
    spare = next(count for count in range(max(body.places, 0), -1, -1) if common % 10**count == 0)
    unit: int = 10**spare
    members = tuple(
        lower_tree(model.for_terms, tree, lambda end: Term(body.whole(end.answer) // unit))
        for tree in body.members
    )
    slope, intercept = body.log_odds_line(model.event_class)
    plan = SumPlan(
        members,
        body.margins,
        tuple(whole // unit for whole in start),
        body.places - spare,
        body.link,
        slope,
        intercept,
        reason,
        class_cuts=None,
        total_cuts=(),
        costs=None,
    )
    if body.link == "softmax":
        return replace(plan, costs=model.costs and scaled_costs(model.costs))

    def before_link(total: int) -> float:
        return body.number(total * unit) * slope + intercept

    def probabilities(total: int) -> tuple[float, float]:
        (second,) = linked(body.link, [before_link(total)])
        return 1 - second, second

    def label(total: int) -> int:
        if threshold is not None:
            reached = probabilities(total)[threshold.label] >= threshold.least
            return threshold.label if reached else threshold.other
        return (
            cheapest_class(probabilities(total), model.costs) if model.costs else int(before_link(total) > 0)
        )

    def levels(bands: Bands) -> TotalCuts:
        if bands.label is None and body.points:
            return _cuts(lambda total: bands.level(body.number(total * unit)), plan.greatest_total)
        which = 1 if bands.label is None else bands.label
        return _cuts(lambda total: bands.level(probabilities(total)[which]), plan.greatest_total)

    class_cuts = _cuts(label, plan.greatest_total) if model.schema.target.classes else None
    return replace(plan, class_cuts=class_cuts, total_cuts=tuple(map(levels, all_bands)))


def with_factors(model: Definition, body: Sum, plan: SumPlan) -> SumPlan:
    unit = 10 ** (body.places - plan.places)
    texts = ("".join(factor_outputs(model, factors_of_term(tree), 1)) for tree in body.members)
    bests = (baseline_points(body, tree) // unit for tree in body.members)
    return replace(plan, factors=tuple(map(PointsFactor, texts, bests)))


def _cuts(value_at: Callable[[int], int], greatest: int) -> TotalCuts:
    """Where a value changes that only rises, or only falls, with the total."""
    totals = range(-greatest, greatest + 1)
    least, values = [], [value_at(-greatest)]
    while values[-1] != value_at(greatest):
        totals = totals[bisect_left(totals, True, key=lambda total: value_at(total) != values[-1]) :]
        least.append(totals[0])
        values.append(value_at(totals[0]))
    return TotalCuts(tuple(least), tuple(values))
