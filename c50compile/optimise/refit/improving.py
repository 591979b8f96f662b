"""The compact learner's search, on the parts of a model's tree that nobody has marked."""

from dataclasses import replace
from functools import partial

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf, Node, Split, Tree, in_reading_order
from c50compile.learn.best_first.conversion import to_array_tree
from c50compile.learn.best_first.problem import rows_of
from c50compile.learn.best_first.quantiles import quantile_bins
from c50compile.learn.best_first.tree import BinaryTree
from c50compile.learn.counting.ranking import rank
from c50compile.learn.options import LearnOptions
from c50compile.learn.trees.conversion import to_tree
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.optimise.compact import search_problem
from c50compile.optimise.losses import costs_in_effect, total_loss
from c50compile.optimise.refit.counting import Recount
from c50compile.optimise.refit.growing import graft, learnable_part, with_new_tree
from c50compile.optimise.refit.loading import KnownCuts, load_tests
from c50compile.optimise.search.schedule import Search, room_for
from c50compile.scoring.lookup import Positions
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option
from c50compile.support.precompile import prepare


def improve(model: Definition, dataset: Dataset) -> Definition:
    """Replace subtrees by ones that are no larger and do better on these rows, and refit."""
    flag = option("improve", True)
    if not isinstance(model.last, Tree):
        raise C50Error(f"{flag} needs a model that ends in a tree; leave it out")
    if model.monotone:
        raise C50Error(f"{flag} could break the model's `monotone` line; remove that, or train again")
    prepare("compact")
    return with_new_tree(model, dataset, _improved)


def _improved(counter: Recount, tree: Tree, rows: Positions) -> dict[int, Node]:
    model, roots = counter.model, _free_subtrees(tree)
    tops = [Leaf(0, tree.counts[at]) if at in roots else node for at, node in enumerate(tree.nodes)]
    nodes, replaced = dict(enumerate(tree.nodes)), 0
    top = replace(tree, nodes=tuple(tops))
    for index, _, (reached, weights) in counter.descent.leaves(top, (rows, counter.weights[rows])):
        if index not in roots or not len(reached):
            continue
        part = learnable_part(counter.dataset, reached, weights)
        alone = Definition(part.schema, tree, model.missing, costs_in_effect(model))
        with progress.hushed():
            counted_alone = partial(_counted, alone, part)
            old = counted_alone(in_reading_order(tree.nodes, index))
            new = counted_alone(_searched(old, part))
        if total_loss(new, part) < total_loss(old, part) * (1 - 1e-9):
            assert isinstance(new.body, Tree)
            replaced += 1
            graft(list(new.body.nodes), index, nodes)
    if roots:
        progress.log.info("the search improved %d of %s", replaced, counted(len(roots), "unmarked subtree"))
    else:
        progress.log.warning("every test has a name, override or comment under it, so none can change")
    return nodes


def _free_subtrees(tree: Tree) -> set[int]:
    """The roots of the largest subtrees with tests, but no name, override, stated probability or comment."""
    is_kept = [False] * len(tree.nodes)
    for index, node in reversed(list(enumerate(tree.nodes))):
        if isinstance(node, Leaf):
            is_marked = node.override or node.name or node.probabilities
            is_kept[index] = bool(is_marked or (node.source and node.source.comments))
        else:
            is_kept[index] = any(is_kept[b.child] or (b.source and b.source.comments) for b in node.branches)
    return {
        index
        for index, node in enumerate(tree.nodes)
        if isinstance(node, Split) and not is_kept[index] and (not index or is_kept[tree.parents[index]])
    }


def _counted(model: Definition, part: Dataset, nodes: tuple[Node, ...]) -> Definition:
    assert isinstance(model.body, Tree)
    return Recount(replace(model, body=replace(model.body, nodes=nodes)), part).result()


def _searched(model: Definition, part: Dataset) -> tuple[Node, ...]:
    old, weights = model.body, row_weights(part)
    assert isinstance(old, Tree)
    with Workers() as workers:
        data = rank(part, workers)
    cuts = KnownCuts(data, old)
    bins = quantile_bins(data, weights, cuts.ranks)
    problem, searched = search_problem(data, bins, weights, LearnOptions(costs=model.costs))
    leaves = sum(
        isinstance(n, Leaf) and w >= EMPTY_WEIGHT for n, w in zip(old.nodes, old.weights, strict=True)
    )
    tree = BinaryTree.of(problem, rows_of(data, searched), room_for(leaves, data.row_count) + len(old.nodes))
    load_tests(old, data, bins, problem, tree)
    search = Search(problem, tree)
    search.refine(0.0)  # It also drops the tests that leave a side without rows.
    for share in search.improve(leaves):
        progress.report("searching", share)
    return to_tree(data, to_array_tree(data, bins, search.tree, weights), model.costs, wording=cuts).nodes
