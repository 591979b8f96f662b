"""Winnowing: a tree grown on half of the rows, and checked on the rest, shows which columns to leave out."""

from dataclasses import replace

import numpy as np

from c50compile.learn.arrays import NONE, Codes, Mask, Weights
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.learners.c50.trees import TreeLearner
from c50compile.learn.settings import Settings
from c50compile.learn.trees.classifying import Classifier
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.learn.workers import Workers


def winnow(data: Ranked, settings: Settings, weights: Weights, workers: Workers) -> dict[int, float]:
    """The columns to keep, each with its importance: the errors without it over the errors with it."""
    is_building = _building_half(data.samples.labels)
    checking = np.flatnonzero(~is_building).astype(np.uint32)
    labels, costs = data.samples.labels[checking], settings.costs
    settings = replace(settings, min_cases=max(settings.min_cases / 2, 2.0))

    def trial(usable: Mask) -> tuple[Mask, Mask, Classifier]:
        """The columns tested before and after pruning, and the pruned tree."""
        learner = TreeLearner(data, replace(settings, usable=usable), workers, data.row_count // 2)
        criteria = learner.criteria._replace(mean_share=0.0, naming_share=0.0)
        before = _tested(learner.grow(weights * is_building, criteria, "winnowing").compacted(), len(usable))
        # Tidying matters: a level that this half lacks at a node joins a leaf there, and takes its counts.
        tree = learner.tidy(learner.prune_locally(weights * is_building, regrow=True), merge_multiway=True)
        return before, _tested(tree, len(usable)), Classifier(data, tree, workers, costs)

    def loss(classifier: Classifier, hidden: int = NONE) -> float:
        predicted = classifier.classify(checking, hidden=hidden).predicted
        return float(np.sum(predicted != labels if costs is None else costs[predicted, labels]))

    keep, used, classifier = trial(settings.usable)
    baseline = loss(classifier)
    losses = np.array(
        [loss(classifier, column) if is_used else baseline for column, is_used in enumerate(used)]
    )
    is_harmful = losses < baseline
    if is_harmful.any() and loss(trial(settings.usable & ~is_harmful)[2]) <= baseline:
        keep &= ~is_harmful
    # With no errors to compare with, each one made without the column counts as doubling them.
    importances = np.maximum(losses / baseline if baseline else losses + 1, 1)
    return {column: float(importances[column]) for column in np.flatnonzero(keep).tolist()}


def _building_half(labels: Codes) -> Mask:
    """Every other row of each class, starting with the first, until half of all rows are taken."""
    by_class = np.argsort(labels, kind="stable")
    ordered = labels[by_class]
    places = np.arange(len(labels)) - ordered.searchsorted(ordered)
    is_building = np.zeros(len(labels), np.bool_)
    is_building[np.sort(by_class[places % 2 == 0])[: len(labels) // 2]] = True
    return is_building


def _tested(tree: ArrayTree, column_count: int) -> Mask:
    return np.bincount(tree.nodes["column"][tree.nodes["branches"] > 0], minlength=column_count) > 0
