"""A small tree's blend as named steps: the share of the row that takes each branch, and so each leaf."""

from c50compile.ir.values import KNOWN, MISSING
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.targets.sql.blending.codes import Codes
from c50compile.targets.sql.layout import case, joined
from c50compile.targets.sql.scores import Context
from c50compile.targets.sql.steps import Holds, Topic

_SHARES = Topic(
    "shares",
    "The share of the row that takes each branch: all or none, "
    "or for a missing value the share of the training rows.",
)
_WEIGHTS = Topic("reached", "Each leaf's weight: the product of the shares on the way to it.")


def leaf_weights(
    blending: Blending, context: Context, codes: Codes, stem: str
) -> list[tuple[BlendLeaf, str]]:
    paths: dict[int, list[str]] = {0: []}
    leaves, branches = [], 0
    for index, node in enumerate(blending.nodes):
        path = paths.pop(index)
        if isinstance(node, BlendLeaf):
            leaves.append((node, path))
            continue
        for at, branch in enumerate(node.branches):
            branches += 1
            share = context.steps.add(
                _SHARES, f"{stem}branch_{branches}", _share(node, at, context, codes), Holds.DOUBLE
            )
            paths[branch.child] = [*path, share]
    return [
        (leaf, context.steps.add(_WEIGHTS, f"{stem}leaf_{number}", joined(path, "*"), Holds.DOUBLE))
        for number, (leaf, path) in enumerate(leaves, 1)
    ]


def _share(node: BlendNode, at: int, context: Context, codes: Codes) -> str:
    branch, reader, double = node.branches[at], context.readers[node.input], context.spelling.double
    whens = [(reader.condition(branch.values), "1")] if branch.values else []
    shared = node.blended
    if node.soft is not None and (between := node.blended & KNOWN):
        whens.append((reader.condition(between), codes.soft_share(node.input, node.soft, at)))
        shared &= MISSING
    if shared and branch.share:
        return case([*whens, (reader.condition(shared), double(branch.share))], "0")
    return case(whens, double(0))
