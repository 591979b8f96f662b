"""A plan for only those values that the struct of inputs can hold.

Afterwards an integer member's cuts are whole and lie inside its type. Where a member is never missing, the
code that would have meant a missing value goes the way of the ordinary value that it now is. So no printer
needs a special case, and branches that only a missing value took are gone, with the blending behind them.
"""

import math
from collections import Counter
from dataclasses import replace

from c50compile.ir.trees import Counts
from c50compile.ir.values import NOTHING, ValueSet
from c50compile.plan.blending import BlendBranch, BlendLeaf, BlendNode
from c50compile.plan.plan import CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import Blend, Outcome, Route, RouteLeaf
from c50compile.plan.rules import AllOf, AnyOf, Check, FirstMatch, RulesMember, Vote
from c50compile.plan.simplify import simplified_route
from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.storage import Storage


def is_scored_by_row(plan: Plan) -> bool:
    """Whether some results are worked out for each row, and are not known in advance."""
    has_votes = isinstance(plan.last, CommitteePlan | SumPlan) or any(
        isinstance(each, Vote) for each in plan.stages
    )
    return has_votes or any(tree.blending for tree in plan.trees)


def restricted(plan: Plan, interface: Interface) -> Plan:
    if all(_holds_everything(interface.fields[at], edges) for at, edges in plan.edges.items()):
        return plan
    return _restricted(plan, _Restriction(plan, interface))


def _restricted(plan: Plan, restriction: "_Restriction") -> Plan:
    last = plan.last
    if isinstance(last, CommitteePlan):
        last = replace(last, members=tuple(map(restriction.member, last.members)))
    elif isinstance(last, SumPlan):
        last = replace(last, members=tuple(map(restriction.tree, last.members)))
    elif isinstance(last, TreePlan):
        last = restriction.tree(last)
        if not last.route.nodes and isinstance(only := last.route.leaves[0], Outcome):
            last = only
    stages = tuple(
        restriction.vote(stage) if isinstance(stage, Vote) else restriction.first_match(stage)
        for stage in plan.stages
    )
    plan = replace(
        plan, stages=stages, last=last, decision=plan.decision and _restricted(plan.decision, restriction)
    )
    return plan if is_scored_by_row(plan) else replace(plan, threshold=None)


def _holds_everything(field: Field, edges: tuple[float, ...]) -> bool:
    every_edge = ValueSet(edges, True, True)
    return field.holding.takes_missing and _held(field, every_edge) == every_edge


def _held(field: Field, values: ValueSet) -> ValueSet:
    storage = field.storage
    if storage.is_integer:
        least, greatest = field.holding.limits
        cuts = Counter(float(math.floor(edge)) for edge in values.edges if least <= edge < greatest)
        edges = tuple(cut for cut, count in cuts.items() if count % 2)
        values = ValueSet(edges, values.has(least), values.has_missing)
    if field.holding.takes_missing:
        return values
    if storage.is_floating:
        return values.with_missing(False)
    if storage is Storage.LEVEL:
        return values.with_missing(values.has(len(field.input.levels)))
    return values.with_missing(values.has(math.inf) if storage.is_unsigned else values.starts_inside)


class _Restriction:
    def __init__(self, plan: Plan, interface: Interface) -> None:
        self._inputs, self._fields = plan.schema.inputs, interface.fields

    def member(self, member: TreePlan | RulesMember) -> TreePlan | RulesMember:
        if isinstance(member, TreePlan):
            return self.tree(member)
        return replace(member, vote=self.vote(member.vote))

    def vote(self, vote: Vote) -> Vote:
        rules = (replace(rule, predicate=self._all_of(rule.predicate)) for rule in vote.rules)
        return replace(vote, rules=tuple(rules))

    def first_match(self, stage: FirstMatch) -> FirstMatch:
        return FirstMatch(
            tuple(replace(rule, predicate=self._all_of(rule.predicate)) for rule in stage.rules)
        )

    def _all_of(self, predicate: AllOf) -> AllOf:
        """A rule keeps its place even if it can no longer hold, since it has a name and a rank."""
        parts = (
            Check(part.input, _held(self._fields[part.input], part.values))
            if isinstance(part, Check)
            else AnyOf(tuple(map(self._all_of, part.parts)))
            for part in predicate.parts
        )
        return AllOf(tuple(parts))

    def tree(self, tree: TreePlan) -> TreePlan:
        route = self._route(tree.route) if tree.route.nodes else tree.route
        if tree.blending is None or not any(isinstance(leaf, Blend) for leaf in route.leaves):
            return replace(tree, route=route, blending=None)
        nodes = (self._node(node) if isinstance(node, BlendNode) else node for node in tree.blending.nodes)
        return replace(tree, route=route, blending=replace(tree.blending, nodes=tuple(nodes)))

    def _node(self, node: BlendNode) -> BlendNode:
        field = self._fields[node.input]
        branches = tuple(replace(branch, values=_held(field, branch.values)) for branch in node.branches)
        return replace(node, branches=branches, blended=_held(field, node.blended))

    def _route(self, route: Route) -> Route:
        """The route is made a whole tree again, so that lowering can drop what no row reaches."""
        nodes: list[BlendNode | BlendLeaf] = []
        ends: list[RouteLeaf] = [Blend()] * len(route.nodes)
        counts: list[Counts | None] = [None] * len(route.nodes)
        for node in route.nodes:
            branches = []
            for branch in node.branches:
                child = branch.child
                if child < 0:
                    ends.append(route.leaves[~child])
                    child = len(counts)
                    counts.append(None)
                counts[child] = branch.counts
                branches.append(BlendBranch(branch.values, child, 0.0))
            nodes.append(self._node(BlendNode(node.input, tuple(branches), NOTHING)))
        nodes += [BlendLeaf((), 0.0)] * (len(ends) - len(nodes))
        return simplified_route(nodes, ends, counts, self._inputs)
