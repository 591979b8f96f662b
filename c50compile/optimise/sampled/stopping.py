"""How far a learner grows on a sample."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.trees import Leaf
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning.methods import leaf_losses
from c50compile.optimise.sampled.pruning import tree_of
from c50compile.optimise.train import learn
from c50compile.support import progress

_ROW_LIMITS = ("min_cases", "min_split", "min_leaf", "min_cover")
_DEVIATIONS = 4
_PILOT_ROWS = 50_000
_WORTH_A_SPLIT = 0.25  # A node's rows, as a share of the errors of an average leaf.


def for_sample(options: LearnOptions, chance: float) -> LearnOptions:
    """The user's limits count the table's rows. Those on a sample leave a margin for its luck."""
    scaled: dict[str, Any] = {
        name: min(rows, rows * chance + _DEVIATIONS * math.sqrt(rows * chance) + _DEVIATIONS)
        for name in _ROW_LIMITS
        if (rows := getattr(options, name)) is not None
    }
    return replace(options, **scaled)


def least_share(sample: Dataset, options: LearnOptions, leaves: int) -> float:
    """Of the table's rows, the share that a node needs if a tree of so many leaves is to split it.

    Pessimistic pruning drops a test if the subtree under it does as well on all its rows. Subtrees that
    fit the noise make that choice a toss-up, and the tests that stay by chance waste the leaves. Where there
    is little noise, the share is next to nothing.
    """
    if options.pruning != "pessimistic" or options.costs is not None or options.min_split is not None:
        return 0.0
    plain = LearnOptions(options.algorithm, class_weights=options.class_weights, prune="pessimistic")
    with progress.hushed():
        tree = tree_of(learn(thinned(sample), plain))
    counts = np.array([node.counts for node in tree.nodes if isinstance(node, Leaf)])
    return float(_WORTH_A_SPLIT * leaf_losses(counts, None).sum() / counts.sum() / leaves)


def thinned(sample: Dataset) -> Dataset:
    return sample.take(slice(None, None, max(1, sample.row_count // _PILOT_ROWS)))


def stopped(options: LearnOptions, rows: float) -> LearnOptions:
    """No node with fewer rows is split."""
    return replace(options, min_split=rows) if rows else options
