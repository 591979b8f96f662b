"""Blending as named steps: how much of a row reaches each node, and what each leaf then adds."""

from typing import NamedTuple

from c50compile.ir.values import MISSING, NOTHING, ValueSet
from c50compile.plan.blending import Blending, BlendLeaf, BlendNode
from c50compile.targets.c.conditions import CConditions, bracketed
from c50compile.targets.c.storage import Storage


class BlendSteps(NamedTuple):
    weights: list[str]  # Each node's is named as in the model's reasons.
    additions: list[str]


def steps_of(blending: Blending, conditions: CConditions) -> BlendSteps:
    names, counts = [], {"leaf": 0, "split": 0}
    for node in blending.nodes:
        kind = "leaf" if isinstance(node, BlendLeaf) else "split"
        counts[kind] += 1
        names.append(f"{kind}_{counts[kind]}")
    weights, additions, classes = [], [], conditions.interface.classes
    for index, (name, node) in enumerate(zip(names, blending.nodes, strict=True)):
        if isinstance(node, BlendNode):
            shares = [_share(node, at, f"{name}_is_unsure", conditions) for at in range(len(node.branches))]
            if unsure := _unsure(node, conditions):
                weights.append(f"const bool {name}_is_unsure = {conditions.of(node.input, unsure)};")
            for branch, share in zip(node.branches, shares, strict=True):
                weight = f"{name} * ({share})" if index else share
                weights.append(f"const double {names[branch.child]} = {weight};")
        elif not classes:
            additions.append(f"mean += {name} * {node.scores[0]!r};")
        else:
            scores = zip(classes, node.scores, strict=True)
            terms = [f"scores[{label}] += {name} * {score!r};" for label, score in scores if score]
            if blending.prior is not None:
                terms.append(f"rows += {name} * {node.support!r};")
            additions += terms
    return BlendSteps(weights, additions)


def _unsure(node: BlendNode, conditions: CConditions) -> ValueSet:
    """The values that go down every branch, in the shares of the training rows."""
    if node.soft is None:
        return node.blended
    takes_missing = conditions.interface.fields[node.input].holding.takes_missing
    return node.blended & MISSING if takes_missing else NOTHING


def _share(node: BlendNode, at: int, is_unsure: str, conditions: CConditions) -> str:
    """The part of what reaches a node that goes down one of its branches."""

    def case(values: ValueSet, share: int) -> str:
        test = bracketed(bracketed(conditions.of(node.input, values), "||"), "&&")
        return f"{test} ? {share} : " if values else ""

    branch, soft = node.branches[at], node.soft
    unsure = f"{is_unsure} ? {branch.share!r} : " if _unsure(node, conditions) else ""
    if soft is None:
        return f"{case(branch.values, 1)}{unsure}0"
    field = conditions.interface.fields[node.input]
    value = f"(double){field.value}{' - 1' * (field.storage is Storage.LEVEL)}"
    numbers = ", ".join(map(repr, (soft.low, soft.low_slope, soft.cut, soft.high, soft.high_slope)))
    between = f"{'1 - ' * at}{conditions.code.use('plain/soft_share')}({value}, {numbers})"
    return case(branch.values, 1) + case(node.branches[1 - at].values, 0) + unsure + between
