"""Cutting a learned tree back: by --prune reduce-error or reduce-loss, and then to --max-leaves."""

import numpy as np

from c50compile.ir.trees import EMPTY_WEIGHT
from c50compile.learn.arrays import Ints, Mask
from c50compile.learn.options import DEFAULT_CONFIDENCE, LearnOptions
from c50compile.learn.pruning.leaf_limit import within
from c50compile.learn.pruning.methods import bounded_losses, cut_where_better
from c50compile.learn.trees.nodes import ArrayTree


def cut_back(tree: ArrayTree, sizes: Ints, options: LearnOptions) -> ArrayTree:
    """Takes a compacted tree of classes, and gives that very tree if there is nothing to do."""
    if options.pruning in ("reduce-error", "reduce-loss"):
        costs = options.costs if options.pruning == "reduce-loss" else None
        confidence = DEFAULT_CONFIDENCE if options.confidence is None else options.confidence
        tree = cut_off(tree, cut_where_better(tree.parents(), bounded_losses(tree.counts, costs, confidence)))
    leaves = np.count_nonzero((tree.nodes["branches"] == 0) & (tree.counts.sum(axis=1) > EMPTY_WEIGHT))
    if options.max_leaves is not None and leaves > options.max_leaves:
        tree = within(tree, sizes, options.costs, options.max_leaves)
    return tree


def cut_off(tree: ArrayTree, cut: Mask) -> ArrayTree:
    """Make leaves of these nodes."""
    tree.nodes["branches"][cut] = 0
    return tree.compacted()
