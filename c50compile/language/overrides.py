"""Making edited labels visible."""

from dataclasses import replace

from c50compile.ir.arithmetic import is_hand_set
from c50compile.ir.model import Body, Committee, Costs, Definition, Ruleset
from c50compile.ir.trees import Leaf, Tree


def with_overrides_marked(model: Definition) -> Definition:
    """The same model, with `override` on each leaf whose label is not the one that its counts give."""
    if model.schema.target.is_regression:
        return model
    return replace(model, body=_marked(model.body, model.costs))


def _marked(body: Body, costs: Costs | None) -> Body:
    if isinstance(body, Tree):
        return _marked_tree(body, costs)
    if isinstance(body, Committee):
        members = (_marked_tree(part, costs) if isinstance(part, Tree) else part for part in body.members)
        return replace(body, members=tuple(members))
    assert isinstance(body, Ruleset)
    if isinstance(body.otherwise, Leaf):
        return body
    return replace(body, otherwise=_marked(body.otherwise, costs))


def _marked_tree(tree: Tree, costs: Costs | None) -> Tree:
    nodes = list(tree.nodes)
    for index, node in enumerate(nodes):
        if isinstance(node, Leaf) and node.counts is not None and is_hand_set(tree, index, costs):
            nodes[index] = replace(node, override=True)
    return replace(tree, nodes=tuple(nodes))
