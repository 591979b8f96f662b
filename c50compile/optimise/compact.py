"""The compact learner: cross-validation chooses a size, and a local search makes the most of it."""

from dataclasses import replace

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Costs, Definition
from c50compile.ir.trees import Tree
from c50compile.learn.best_first.conversion import to_array_tree
from c50compile.learn.best_first.problem import Problem, problem_of, rows_of
from c50compile.learn.best_first.quantiles import QuantileBins, quantile_bins
from c50compile.learn.best_first.tree import BinaryTree
from c50compile.learn.counting.ranking import Ranked, rank
from c50compile.learn.learners.finishing import finished
from c50compile.learn.options import DEFAULT_PARSIMONY, LearnOptions
from c50compile.learn.pruning.cutting_back import cut_off
from c50compile.learn.pruning.methods import cheapest_classes
from c50compile.learn.rules.fewest_rules import fewest_rules
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.optimise.search.schedule import Search, room_for
from c50compile.optimise.search.sizing import cross_validated_size
from c50compile.support import progress

_MIN_LEAF, _MIN_REGRESSION_LEAF = 1, 4  # A row far from the rest can tell a class, but not a mean.
_MARGIN_REWARD = 0.7
_BALANCE = 0.7
_LEVEL_PENALTY = 0.6  # More than chance gains, since the search tries a category again and again.
_MOST_LEAVES = 3000  # Unless more are asked for.
_LEAST_MULTIPLIER = 1e-3


def learn_compact(dataset: Dataset, options: LearnOptions) -> Definition:
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
    weights = row_weights(dataset)
    bins = quantile_bins(data, weights)
    problem, searched = search_problem(data, bins, weights, options)
    # Of classes, at least one leaf needs no rule.
    by_rules = options.max_rules and options.max_rules + bool(data.class_count)
    leaves = min(filter(None, (options.max_leaves, by_rules)), default=None)
    most = min(leaves or min(_MOST_LEAVES, max(2, int(weights.sum()) // 4)), data.row_count)
    search = Search(problem, BinaryTree.of(problem, rows_of(data, searched), room_for(most, data.row_count)))
    if leaves is None:
        parsimony = DEFAULT_PARSIMONY if options.parsimony is None else options.parsimony
        most = cross_validated_size(dataset, search, most, parsimony)
    else:
        search.grow(3 * most)
    search.favour_proven_columns()
    for share in search.improve(most):
        progress.report("searching", share)

    tree = to_array_tree(data, bins, search.tree, weights)
    if data.class_count and options.threshold is None and not options.monotone:
        tree = _without_idle_tests(tree, options.costs)
    as_leaf_rules = options.rules and not data.class_count
    model = finished(data, tree, replace(options, max_leaves=None, max_rules=None, rules=as_leaf_rules))
    if options.rules and isinstance(model.body, Tree):
        return Definition(model.schema, fewest_rules(model.body, model.schema), costs=options.costs)
    return model


def search_problem(
    data: Ranked, bins: QuantileBins, weights: Floats, options: LearnOptions
) -> tuple[Problem, Floats]:
    """With the weights to search by. Costs go into those as far as they can, so that growth sees them."""
    least = _MIN_LEAF if data.class_count else _MIN_REGRESSION_LEAF
    problem, searched = problem_of(data, bins, weights, options, min_leaf=least), weights
    if options.costs is not None:
        costs, totals = np.array(options.costs), np.bincount(data.samples.labels, weights, data.class_count)
        missed = costs.sum(axis=0) / (data.class_count - 1)
        missed = np.maximum(missed, _LEAST_MULTIPLIER * missed.max())
        if options.min_leaf or options.min_split:  # Those count rows as they are.
            missed[:] = missed @ totals / totals.sum()
        searched = weights * (missed * totals.sum() / (missed @ totals))[data.samples.labels]
        problem = problem._replace(costs=costs / missed, has_whole_weights=False)
    problem = problem._replace(level_penalty=_LEVEL_PENALTY, margin_reward=_MARGIN_REWARD)
    return problem._replace(balance=_BALANCE if data.class_count else 0.0), searched


def _without_idle_tests(tree: ArrayTree, costs: Costs | None) -> ArrayTree:
    """Tests that change only the probabilities have guided the search, and are not worth their room."""
    labels, children = cheapest_classes(tree.counts, costs).tolist(), tree.nodes["child"].tolist()
    is_leaf = (tree.nodes["branches"] == 0).tolist()
    for index, child in reversed(list(enumerate(children))):
        if not is_leaf[index] and is_leaf[child] and is_leaf[child + 1]:
            is_leaf[index] = labels[child] == labels[child + 1]
    return cut_off(tree, np.array(is_leaf))
