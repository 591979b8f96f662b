"""Leaves whose label is not the one that their counts and the costs give."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from c50compile.ir.arithmetic import counted_class, is_hand_set, labelled_by_counts
from c50compile.ir.model import Body, Committee, Costs, Definition, Ruleset
from c50compile.ir.schema import level_text
from c50compile.ir.source import Source
from c50compile.ir.trees import Leaf, Tree
from c50compile.language.mistakes import Mistake
from c50compile.support.phrasing import shown


def with_overrides_marked(model: Definition) -> Definition:
    """The same model, with `override` on each such leaf."""
    return _with_trees_changed(model, _marked)


def relabelled(model: Definition) -> Definition:
    """With the label of its counts and the costs on every leaf that is not marked `override`."""
    return _with_trees_changed(model, labelled_by_counts)


def leaves_against_costs(model: Definition) -> Iterator[Mistake]:
    """Such a leaf may be an edit, or may be older than the costs, which would then do nothing."""
    if model.costs is None or not isinstance(model.last, Tree | Committee):
        return
    labels = [shown(level_text(label)) for label in model.schema.target.classes]
    for tree in model.parts():
        for leaf, label in _unmarked(tree, model.costs) if isinstance(tree, Tree) else ():
            yield Mistake(
                leaf.source or Source(0, 0),
                f"by the costs this leaf gives {labels[label]}, but it says {labels[int(leaf.answer)]}; run "
                "`c50compile fmt --relabel` to follow the costs, or mark it `override` to keep the label",
            )


def _unmarked(tree: Tree, costs: Costs | None) -> Iterator[tuple[Leaf, int]]:
    """Each with the label that it would have had."""
    for index, node in enumerate(tree.nodes):
        if isinstance(node, Leaf) and not node.override:
            label = counted_class(tree, index, costs)
            if label is not None and label != node.answer:
                yield node, label


def _marked(tree: Tree, costs: Costs | None) -> Tree:
    nodes = list(tree.nodes)
    for index, node in enumerate(nodes):
        if isinstance(node, Leaf) and (node.counts or node.probabilities) and is_hand_set(tree, index, costs):
            nodes[index] = replace(node, override=True)
    return replace(tree, nodes=tuple(nodes))


def _with_trees_changed(model: Definition, change: Callable[[Tree, Costs | None], Tree]) -> Definition:
    def changed(body: Body) -> Body:
        if isinstance(body, Tree):
            return change(body, model.costs)
        if isinstance(body, Committee):
            members = (change(part, model.costs) if isinstance(part, Tree) else part for part in body.members)
            return replace(body, members=tuple(members))
        if isinstance(body, Ruleset) and not isinstance(body.otherwise, Leaf):
            return replace(body, otherwise=changed(body.otherwise))
        return body

    return model if model.schema.target.is_regression else replace(model, body=changed(model.body))
