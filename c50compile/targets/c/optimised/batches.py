"""Trees as one table of like nodes, for many rows to go down together with no branch to mispredict.

A node sends a row to `next + (value * sign >= cut)`. That is false for a missing value, so the sign
decides where those go. A leaf has the sign 0 and leads to itself.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from c50compile.ir.floats import float32_above, float32_at_most
from c50compile.plan.binary import Cut, binary_tree
from c50compile.plan.plan import CommitteePlan, Plan, SumPlan, TreePlan
from c50compile.plan.routes import RouteLeaf, Step, Votes
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised.tables import Array, whole_array
from c50compile.targets.c.spelling import real_literal
from c50compile.targets.c.storage import Storage

_MOST_ROWS = 256
_MOST_STACK_BYTES = 32 * 1024
_LANES = 4  # Rows of votes are padded to this, so that compilers add them as vectors.
_LEAST_NODES = 100  # A processor learns the branches of a smaller tree.
_MOST_DENSE_VOTES = 2**20


@dataclass(frozen=True)
class NodeTable:
    c_type: str
    arrays: Sequence[Array]
    roots: Sequence[int]
    has_infinity: bool
    first_steps: int  # About the depth of a usual leaf: no row is checked for having arrived before then.
    row_width: int = 0  # Of a row of votes.
    later_steps: int = 3
    abreast: int = 12


def block_size(bytes_per_row: int) -> int:
    return max(8, min(_MOST_ROWS, _MOST_STACK_BYTES // bytes_per_row))


def can_batch(plan: Plan, interface: Interface) -> bool:
    storages = {field.storage for field in interface.tested}
    if (
        plan.stages
        or interface.derived
        or isinstance(plan.last, SumPlan)
        or len(storages) != 1
        or not storages.pop().is_floating
    ):
        return False
    if isinstance(plan.last, CommitteePlan):
        routed = all(isinstance(member, TreePlan) and not member.blending for member in plan.last.members)
        votes = sum(len(tree.route.leaves) for tree in plan.trees) * len(interface.classes)
        if not routed or plan.threshold or votes > _MOST_DENSE_VOTES:
            return False
    return sum(len(tree.route.nodes) for tree in plan.trees) >= _LEAST_NODES


def node_table(plan: Plan, interface: Interface, number: Callable[[RouteLeaf], int]) -> NodeTable:
    storage = interface.tested[0].storage
    nodes: list[str] = []
    leaves: list[int] = []
    roots = []
    for route in (tree.route for tree in plan.trees):
        tree = binary_tree(route, plan.schema.inputs)
        roots.append(len(nodes))
        # Breadth first, so that the nodes which most rows visit lie together.
        steps: list[Step] = [tree.root]
        children: dict[Step, int] = {}
        for step in steps:
            leaves.append(0 if step >= 0 else number(route.leaves[~step]))
            if step < 0:
                nodes.append(f"{{0, 1, {interface.upper}_AT({interface.tested[0].name}), {len(nodes)}}}")
                continue
            cut, no, yes = tree.nodes[step]
            assert isinstance(cut, Cut)
            if step not in children:
                children[step] = roots[-1] + len(steps)
                steps += (yes, no) if cut.if_missing else (no, yes)
            sign, bound = _comparison(cut, storage)
            literal = _literal(bound, storage, interface.upper)
            offset = f"{interface.upper}_AT({interface.fields[cut.input].name})"
            nodes.append(f"{{{sign}, {literal}, {offset}, {children[step]}}}")
    table, ends = Array("nodes", f"{interface.prefix}_node", nodes), whole_array("node_leaves", leaves)
    depth = max(1, (len(nodes) // len(roots) // 2).bit_length() - 1)
    return NodeTable(storage.c_type, (table, ends), roots, any("_INFINITY" in node for node in nodes), depth)


def by_class(plan: Plan, interface: Interface) -> NodeTable:
    """For a committee whose leaves each pick a row of votes by class."""
    leaves = dict.fromkeys(leaf for tree in plan.trees for leaf in tree.route.leaves)
    walk = node_table(plan, interface, {leaf: row for row, leaf in enumerate(leaves)}.__getitem__)
    width = len(interface.classes) + -len(interface.classes) % _LANES
    rows = (dict(leaf.votes) for leaf in leaves if isinstance(leaf, Votes))
    votes = Array(
        "dense_votes", "uint32_t", [str(row.get(label, 0)) for row in rows for label in range(width)]
    )
    return replace(walk, arrays=(*walk.arrays, votes), row_width=width)


def _comparison(cut: Cut, storage: Storage) -> tuple[int, float]:
    if cut.edge is None:
        return 1, -math.inf
    edge = float32_at_most(cut.edge) if storage is Storage.FLOAT else cut.edge
    if not cut.if_missing:
        return -1, -edge
    return 1, float32_above(edge) if storage is Storage.FLOAT else math.nextafter(edge, math.inf)


def _literal(number: float, storage: Storage, upper: str) -> str:
    if math.isinf(number):
        return f"{'-' * (number < 0)}{upper}_INFINITY"
    return real_literal(number, storage)
