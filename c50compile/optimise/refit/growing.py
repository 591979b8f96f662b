"""Learning subtrees under the leaves of a model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Kind
from c50compile.ir.size import tests_by_input
from c50compile.ir.source import Source
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Node, Tree, in_reading_order
from c50compile.language.overrides import with_overrides_marked
from c50compile.learn.options import LearnOptions
from c50compile.learn.validation import objection_to
from c50compile.optimise.refit.counting import Recount
from c50compile.optimise.train import learn, options_for
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option


def grow(model: Definition, dataset: Dataset, **choices: Any) -> Definition:
    """Learn a subtree under every leaf that is not an override, and refit. `choices` are the learner's."""
    return with_new_tree(model, dataset, partial(_grown, _options(model, choices)))


def with_new_tree(
    model: Definition, dataset: Dataset, change: Callable[[Recount, Tree, Positions], dict[int, Node]]
) -> Definition:
    """Refit with the nodes that `change` makes of the model's tree and the rows that reach it.

    An input for which the model lists no levels has those of the dataset, if a new test uses it.
    """
    declared = model.schema.inputs
    model, dataset = _with_found_levels(model, dataset)
    counter = Recount(with_overrides_marked(model), dataset)
    tree, rows = _tree_to_grow(counter.model), np.arange(dataset.table.row_count)
    for stage in model.stages:
        *_, rows = counter.covers(stage, rows)
    nodes, root = change(counter, tree, rows), tree.nodes[0]
    source = tree.source
    if isinstance(root, Leaf) and not isinstance(nodes[0], Leaf):
        source = _joined(source, root.source)
    changed = model.ending_in(replace(tree, nodes=in_reading_order(nodes), source=source))
    result = Recount(changed, dataset).result()
    tested = tests_by_input(result)
    pairs = zip(result.schema.inputs, declared, strict=True)
    inputs = tuple(found if found.name in tested else own for found, own in pairs)
    return replace(result, schema=replace(result.schema, inputs=inputs))


def _grown(options: LearnOptions, counter: Recount, tree: Tree, rows: Positions) -> dict[int, Node]:
    taken = {*tree.reasons, *(reason for stage in counter.model.rule_reasons for reason in stage)}
    nodes, grown = dict(enumerate(tree.nodes)), 0
    for index, leaf, (reached, weights) in counter.descent.leaves(tree, (rows, counter.weights[rows])):
        if leaf.override or not len(reached):
            continue
        subtree = _learned(learnable_part(counter.dataset, reached, weights), options)
        if len(subtree) > 1:
            grown += 1
            graft(_named_after(leaf, subtree, taken), index, nodes)
        else:  # With counts, its label is no longer taken for one set by hand.
            nodes[index] = replace(leaf, counts=leaf.counts or (0.0,) * (counter.class_count or 1))
    progress.log.info("learned subtrees under %s", counted(grown, "leaf", "leaves"))
    return nodes


def _with_found_levels(model: Definition, dataset: Dataset) -> tuple[Definition, Dataset]:
    """An ordered input that lists no levels has no known order either, so it becomes a category."""
    inputs = tuple(
        replace(own, kind=Kind.CATEGORY, levels=found.levels)
        if own.kind.has_levels and not own.levels
        else own
        for own, found in zip(model.schema.inputs, dataset.table.inputs, strict=True)
    )
    model = replace(model, schema=replace(model.schema, inputs=inputs))
    return model, replace(dataset, table=replace(dataset.table, inputs=inputs))


def _options(model: Definition, choices: dict[str, Any]) -> LearnOptions:
    target = model.schema.target
    options = options_for(target, **({"algorithm": "cart"} if target.is_regression else {}) | choices)
    if options.algorithm == "prism":
        raise C50Error("prism learns rules, which cannot grow under a leaf; choose a learner of trees")
    if options.algorithm == "scorecard":
        raise C50Error("a scorecard cannot grow under a leaf; choose a learner of trees")
    if model.costs and objection_to("costs", options, regression=False) is None:
        options = replace(options, costs=model.costs)
    return options


def _tree_to_grow(model: Definition) -> Tree:
    last = model.last
    if isinstance(last, Committee | Sum) or (isinstance(last, Leaf) and model.stages[-1].mode == "vote"):
        raise C50Error(
            f"{option('grow', True)} needs a model that ends in a tree or in first-match rules; leave it out"
        )
    if isinstance(last, Tree):
        return last
    assert isinstance(last, Leaf)
    return Tree((replace(last, source=None),), source=last.source)


def learnable_part(dataset: Dataset, rows: Positions, weights: Floats) -> Dataset:
    part = dataset.take(rows)
    # Learners know no unseen category, and their trees treat one as a missing value.
    columns = tuple(
        np.where(codes < len(input.levels), codes, np.nan) if input.kind.has_levels else codes
        for input, codes in zip(part.table.inputs, part.table.columns, strict=True)
    )
    return replace(
        part, table=replace(part.table, columns=columns), weights=weights if np.ptp(weights) else None
    )


def _learned(part: Dataset, options: LearnOptions) -> tuple[Node, ...]:
    if part.answers.min() == part.answers.max():
        return ()
    with progress.hushed():
        tree = learn(part, options).body
    assert isinstance(tree, Tree)
    return tree.nodes


def _named_after(leaf: Leaf, nodes: tuple[Node, ...], taken: set[str]) -> list[Node]:
    if leaf.name is None:
        return list(nodes)
    stem = f"{leaf.name}_" if leaf.name not in ("leaf", "split", "rule") else f"{leaf.name}_part_"
    names = (name for number in count(1) if (name := f"{stem}{number}") not in taken)
    return [replace(node, name=next(names)) if isinstance(node, Leaf) else node for node in nodes]


def graft(subtree: list[Node], index: int, nodes: dict[int, Node]) -> None:
    """The subtree's root takes the place of the node at `index`."""
    shift = len(nodes) - 1
    for position, node in enumerate(subtree):
        if not isinstance(node, Leaf):
            node = replace(node, branches=tuple(replace(b, child=b.child + shift) for b in node.branches))
        nodes[position + shift if position else index] = node


def _joined(tree: Source | None, leaf: Source | None) -> Source | None:
    """The comments of a tree's only leaf stay when it becomes a split."""
    return tree._replace(above=tree.above + leaf.comments) if tree and leaf else tree
