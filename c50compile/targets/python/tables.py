"""Trees as tables, in JSON. As literals they would take far more time and memory to import.

The generated `_blend` and `_leaf` give the layouts. Tables hold numbers alone, so nothing needs escaping.
"""

import json
import math
import re
from collections.abc import Sequence
from itertools import compress

from c50compile.ir.schema import Input, Kind
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.plan.plan import CommitteePlan, Plan, SumPlan
from c50compile.plan.routes import Route
from c50compile.targets.python.conditions import levels_of, missing_value
from c50compile.targets.python.syntax import WIDTH, statement

_SHARED = 0  # No branch leads to the root, so its number can stand for "to every branch".
_LEAST_TABLED_NODES = 1000  # Fewer take no time to import.


def has_tabled_routes(plan: Plan) -> bool:
    """Whether a module that favours size gains by tables in the place of its members' `if` statements."""
    nodes = sum(len(tree.route.nodes) for tree in plan.trees)
    return isinstance(plan.last, CommitteePlan | SumPlan) and nodes >= _LEAST_TABLED_NODES


def route_table_lines(name: str, route: Route, leaves: Sequence[object], slots: dict[int, int]) -> list[str]:
    nodes = []
    for node in route.nodes:
        edges, children = node.segments()
        nodes.append((slots[node.input], edges, (*children, node.missing_child)))
    return _json_lines(name, (nodes, leaves))


def blending_lines(
    name: str, blending: Blending, inputs: Sequence[Input], slots: dict[int, int]
) -> list[str]:
    nodes = [
        _node(node, inputs[node.input], slots[node.input]) if isinstance(node, BlendNode) else _leaf(node)
        for node in blending.nodes
    ]
    return _json_lines(name, (blending.tie_class, blending.costs, blending.prior, nodes))


def _json_lines(name: str, table: object) -> list[str]:
    text = json.dumps(table, separators=(",", ":"), check_circular=False)
    return [f'{name} = """', *re.findall(rf".{{1,{WIDTH - 1}}}(?:,|$)", text), '"""']


def code_lines(inputs: Sequence[Input], slots: dict[int, int]) -> list[str]:
    """For each discrete input that the tables test, its values' codes."""
    lines = []
    for at, slot in slots.items():
        if inputs[at].kind.is_discrete:
            codes: dict[object, float] = {level: code for code, level in enumerate(levels_of(inputs[at]))}
            lines += statement(f"{slot}: ", codes | {missing_value(inputs[at]): math.nan}, ",", 1)
    return lines


def _leaf(leaf: BlendLeaf) -> tuple[object, ...]:
    return leaf.support, list(compress(enumerate(leaf.scores), leaf.scores))


def _node(node: BlendNode, input: Input, slot: int) -> tuple[object, ...]:
    whole = node.as_route_node(int, _SHARED)
    edges, children = whole.segments()
    shares = [(branch.child, branch.share) for branch in node.branches if branch.share or node.soft]
    cut, rounds = node.soft, input.kind is Kind.FLOAT32
    soft = cut and (cut.low, cut.cut, cut.high, cut.low_slope, cut.high_slope, rounds)
    return slot, edges, (*children, whole.missing_child), shares, soft or 0
