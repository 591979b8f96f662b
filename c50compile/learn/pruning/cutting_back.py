"""Cutting a learned tree back: by --prune reduce-error or reduce-loss, and then to --max-leaves."""

from c50compile.learn.arrays import Mask
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning.leaf_limit import Objective, within
from c50compile.learn.pruning.methods import bounded_losses, cut_where_better
from c50compile.learn.trees.nodes import ArrayTree


def cut_back(tree: ArrayTree, data: Ranked, options: LearnOptions) -> ArrayTree:
    """Takes a compacted tree, and gives that very tree if there is nothing to do."""
    if options.pruning in ("reduce-error", "reduce-loss"):
        costs = options.costs if options.pruning == "reduce-loss" else None
        losses = bounded_losses(tree.counts, costs, options.pruning_confidence)
        tree = cut_off(tree, cut_where_better(tree.parents(), losses))
    if options.max_leaves is None:
        return tree
    if not data.class_count:
        objective = Objective.of_regression()
    elif options.algorithm in ("cart", "chaid"):  # Their tests are chosen for probabilities.
        objective = Objective.of_probabilities(options.costs)
    else:
        objective = Objective.of_errors(options.costs)
    return within(tree, data.samples.sizes, objective, options.max_leaves)


def cut_off(tree: ArrayTree, cut: Mask) -> ArrayTree:
    """Make leaves of these nodes."""
    tree.nodes["branches"][cut] = 0
    return tree.compacted()
