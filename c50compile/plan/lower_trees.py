"""Lowering one tree."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from c50compile.ir.arithmetic import leaf_scores, scaled_costs
from c50compile.ir.conditions import Compare
from c50compile.ir.factors import TreeFactors, factor_outputs
from c50compile.ir.floats import to_float32
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Kind
from c50compile.ir.trees import EMPTY_WEIGHT, Split, Tree
from c50compile.ir.values import MISSING, NOTHING, ValueSet, branch_values, union, unseen, up_to
from c50compile.plan.blending import BlendBranch, Blending, BlendLeaf, BlendNode, SoftCut
from c50compile.plan.plan import TreePlan
from c50compile.plan.routes import Blend, RouteLeaf
from c50compile.plan.simplify import simplified_route


class End(NamedTuple):
    """Where a row can end, before it is made a route's leaf."""

    answer: float
    scores: Sequence[float]  # In proportion to the probabilities; empty if they are not needed.
    reason: str = ""
    stands: bool = False  # Whatever the threshold.
    factors: tuple[str, ...] = ()


def lower_tree(
    model: Definition,
    tree: Tree,
    make_leaf: Callable[[End], RouteLeaf],
    *,
    smoothed: bool = False,
    reason: bool = False,
    factors: int = 0,
) -> TreePlan:
    """`smoothed` says whether anything but the tree's own class is needed of it."""
    lowering = TreeLowering(model, tree)
    nodes: list[BlendNode | BlendLeaf] = []
    leaves: list[RouteLeaf] = []
    reasons = tree.reasons if reason else [""] * len(tree.nodes)
    ranked = TreeFactors(model, tree) if factors else None
    anonymous = Blend()
    for index, node in enumerate(tree.nodes):
        named = factor_outputs(model, ranked.at(index), factors) if ranked else ()
        if isinstance(node, Split):
            nodes.append(lowering.node(index, node))
            leaves.append(Blend(reasons[index] or None, named) if reason or named else anonymous)
        else:
            leaf, hand_set = lowering.leaf(index)
            nodes.append(leaf)
            scores = lowering.smoothed(leaf) if smoothed else []
            leaves.append(make_leaf(End(node.answer, scores, reasons[index], hand_set, named)))
    route = simplified_route(nodes, leaves, tree.counts, model.schema.inputs)
    prior = lowering.prior if smoothed else None
    if not any(isinstance(leaf, Blend) for leaf in route.leaves):
        return TreePlan(route, None, prior)
    costs = model.costs and scaled_costs(model.costs)
    return TreePlan(route, Blending(tuple(nodes), tree.tie_class, costs, prior), prior)


class TreeLowering:
    def __init__(self, model: Definition, tree: Tree) -> None:
        self.model, self.tree = model, tree
        self.class_count = len(model.schema.target.classes)

    @cached_property
    def prior(self) -> tuple[float, ...] | None:
        counts = self.tree.scoring_counts(0)
        if counts is None or self.tree.smoothing == "none" or not self.class_count:
            return None
        total = sum(counts)
        return tuple(count / total for count in counts)

    def smoothed(self, leaf: BlendLeaf) -> list[float]:
        if self.prior is None or not leaf.support:
            return list(leaf.scores)
        shares = zip(leaf.scores, self.prior, strict=True)
        return [(leaf.support * score + share) / (leaf.support + 1) for score, share in shares]

    def leaf(self, index: int) -> tuple[BlendLeaf, bool]:
        scores, hand_set = leaf_scores(self.tree, index, self.model.costs, self.class_count)
        return BlendLeaf(tuple(scores), float(sum(self.tree.scoring_counts(index) or ()))), hand_set

    def node(self, index: int, split: Split) -> BlendNode:
        position, weights = self.model.schema.positions[split.input], self.tree.weights
        input = self.model.schema.inputs[position]
        sets, soft = branch_values(split, input), self._soft_cut(split)
        blended = _in_no_branch(sets, input)
        children = [branch.child for branch in split.branches]
        shares = [weights[c] / weights[index] if weights[c] > EMPTY_WEIGHT else 0.0 for c in children]
        taker = None if blended.has_missing else [values.has_missing for values in sets].index(True)
        if taker is None and (self.model.missing == "heaviest" or not any(shares)):
            taker = max(range(len(children)), key=lambda at: weights[children[at]])
        if taker is not None:
            sets[taker] |= blended
            blended, shares = NOTHING, [0.0] * len(shares)
        if soft is not None:
            low, high = up_to(input, soft.low), ~up_to(input, soft.high, inclusive=False)
            sets = [low.with_missing(sets[0].has_missing), (high - low).with_missing(sets[1].has_missing)]
            blended = ~union(sets)
        return BlendNode(position, tuple(map(BlendBranch, sets, children, shares)), blended, soft)

    def _soft_cut(self, split: Split) -> SoftCut | None:
        if split.soft is None:
            return None
        input, test = self.model.schema[split.input], split.branches[0].condition
        assert isinstance(test, Compare)
        codes = (split.soft[0], input.encode(test.value), split.soft[1])
        return SoftCut(*(map(to_float32, codes) if input.kind is Kind.FLOAT32 else codes))


def _in_no_branch(sets: list[ValueSet], input: Input) -> ValueSet:
    """Branches leave no hole but the missing value and the unseen category."""
    has_missing = not any(values.has_missing for values in sets)
    if input.kind.has_levels and not any(values.has(len(input.levels)) for values in sets):
        return unseen(input).with_missing(has_missing)
    return MISSING if has_missing else NOTHING
