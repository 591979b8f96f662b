"""What ID3, C4.5, CART and CHAID share after growth: pruning, limits on size, and the finished model."""

import math
from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.floats import significant
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.trees import EMPTY_WEIGHT, Leaf
from c50compile.learn.arrays import Weights
from c50compile.learn.binning.binned import raw_schema
from c50compile.learn.counting.ranking import Ranked, rank
from c50compile.learn.growth.grower import Grower, Stopping
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning.cutting_back import cut_back
from c50compile.learn.pruning.estimates import Pessimism
from c50compile.learn.pruning.pessimistic import prune
from c50compile.learn.rules.leaf_rules import root_as_leaf, rules_of_leaves
from c50compile.learn.splitters.candidates import Splitter
from c50compile.learn.trees.conversion import to_tree
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support.bulk import in_bulk

_MEAN_DIGITS = 7
_NO_WEIGHT = 1e-35  # Less than any row has, so that a branch of light rows is not taken for empty.


def learn_tree(
    dataset: Dataset, options: LearnOptions, min_leaf: float, splitter_for: Callable[[Ranked], Splitter]
) -> Definition:
    """All the steps, for a learner that is no more than its splitter."""
    weights = row_weights(dataset).astype(np.float32)
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        grower = Grower(data, splitter_for(data), stopping_for(options, min_leaf), workers)
        grower.grow(weights)
        return finished(data, pruned(grower, weights, options), options)


def stopping_for(options: LearnOptions, min_leaf: float, min_split: float = 0.0) -> Stopping:
    """`min_split` is the learner's default."""
    least = max(options.min_split or min_split, 2 * min_leaf, 2 * EMPTY_WEIGHT)
    return Stopping(options.max_depth, least * (1 - 1e-6), empty_below=_NO_WEIGHT)


def pruned(grower: Grower, weights: Weights, options: LearnOptions, *, raising: bool = False) -> ArrayTree:
    """The grower's tree, compacted; under --prune pessimistic, after C4.5's error-based pruning."""
    if options.pruning != "pessimistic":
        return grower.tree.compacted()
    confidence = options.pruning_confidence
    pessimism = Pessimism(
        log_confidence=math.log(confidence),
        deviate=NormalDist().inv_cdf(1 - min(confidence, 0.5)),
        pooled_below=0.0,
        min_leaf=float(options.min_leaf or 0),
        heir_share=0.0 if raising else math.inf,
        regrow_below=0.0,
        multipliers=np.ones(grower.data.class_count),
        heaviest_is_heir=raising,
    )
    return prune(grower, weights, pessimism)


@in_bulk()
def finished(data: Ranked, tree: ArrayTree, options: LearnOptions) -> Definition:
    """The model of a compacted tree. Its rules are its leaves, so a limit on them is one on those."""
    size = min(filter(None, (options.max_leaves, options.max_rules)), default=None)
    tree = cut_back(tree, data, replace(options, max_leaves=size))
    body, schema = to_tree(data, tree, options.costs), raw_schema(data.schema)
    spread = None if data.class_count else float(data.samples.numbers.std())
    if spread is not None:
        nodes = (_shortened(node, spread) if isinstance(node, Leaf) else node for node in body.nodes)
        body = replace(body, nodes=tuple(nodes))
    if not options.rules:
        return Definition(schema, body, options.missing, options.costs)
    default = root_as_leaf(body, schema, options.costs)
    default = default if spread is None else _shortened(default, spread)
    return Definition(schema, Ruleset(rules_of_leaves(body, schema), default, "first"), costs=options.costs)


def _shortened(leaf: Leaf, spread: float) -> Leaf:
    """A mean to seven digits, and more if it is large beside the spread of the target."""
    size = abs(leaf.answer)
    extra = math.log10(size / spread) if 0 < spread < size else 0 if spread else math.inf
    return Leaf(significant(leaf.answer, int(min(_MEAN_DIGITS + extra, 15))), leaf.counts)
