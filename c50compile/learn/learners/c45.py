"""C4.5 (Quinlan, 1993, with the charge for numeric cuts of 1996).

Its tests are those of C5.0, which descends from it. It chooses among them and prunes in its own way.
"""

from dataclasses import replace

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.counting.ranking import rank
from c50compile.learn.growth.grower import Grower
from c50compile.learn.learners.finishing import finished, pruned, stopping_for
from c50compile.learn.options import LearnOptions
from c50compile.learn.pruning.cutting_back import cut_back
from c50compile.learn.pruning.methods import cheapest_classes
from c50compile.learn.pruning.pessimistic import collapse
from c50compile.learn.pruning.tidying import tidied
from c50compile.learn.rules.learner import RuleLearner
from c50compile.learn.settings import Settings
from c50compile.learn.splitters.c45 import C45Splitter
from c50compile.learn.splitters.c50 import Criteria, kinds_of_test
from c50compile.learn.trees.nodes import EMPTY_BELOW
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers

_MIN_CASES = 2
_LEAST_GAIN = 1e-6


def learn_c45(dataset: Dataset, options: LearnOptions) -> Definition:
    weights, grouping = row_weights(dataset).astype(np.float32), bool(options.grouping)
    criteria = Criteria(
        min_cases=float(options.min_cases or _MIN_CASES),
        min_leaf=float(options.min_leaf or 0),
        min_gain=max(float(options.min_gain or 0), _LEAST_GAIN),
        mean_share=1.0,
        naming_share=0.0,
        leaves_per_weight=np.inf,
        discounts_wide_cuts=False,
    )
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        # No column is barred for its many values; the splitter only leaves those out of the average.
        kinds = kinds_of_test(data, np.ones(len(data.styles), np.bool_), grouping, 2**62)
        stopping = stopping_for(options, max(criteria.min_cases, criteria.min_leaf))
        stopping = stopping._replace(empty_below=EMPTY_BELOW)  # Slivers of shared rows make no leaf.
        grower = Grower(data, C45Splitter(data, kinds, criteria, workers.stop), stopping, workers)
        grown = grower.grow(weights)
        if options.pruning != "reduce-loss":  # A test that saves no errors may still save cost.
            collapse(grown)
        tree = tidied(
            pruned(grower, weights, options, raising=True), kinds, data.samples.sizes, merge_multiway=False
        )
        if not options.rules:
            return finished(data, tree, options)

        tree = cut_back(tree, data, options)
        tree.nodes["label"] = cheapest_classes(tree.counts, options.costs)
        settings = replace(
            Settings.of(dataset, options),
            min_cases=criteria.min_cases,
            grouping=grouping,
            multipliers=np.ones(data.class_count),
        )
        rules = RuleLearner(data, settings, workers).learn(tree, weights).ruleset
        return Definition(dataset.schema, rules, costs=options.costs)
