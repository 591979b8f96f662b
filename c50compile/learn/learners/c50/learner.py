"""C5.0 from start to finish: winnowing, and then one or more trials, each a tree or a ruleset."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.model import Body, Committee, Definition, Ruleset
from c50compile.ir.trees import Tree
from c50compile.learn.arrays import Weights
from c50compile.learn.counting.ranking import Ranked, rank
from c50compile.learn.learners.c50.boosting import Booster
from c50compile.learn.learners.c50.probabilities import VoteTotals
from c50compile.learn.learners.c50.softening import soft_bounds
from c50compile.learn.learners.c50.trees import TreeLearner
from c50compile.learn.learners.c50.winnowing import winnow
from c50compile.learn.options import LearnOptions
from c50compile.learn.rules.learner import RuleLearner
from c50compile.learn.settings import Settings
from c50compile.learn.trees.classifying import Classifier, Predictions
from c50compile.learn.trees.conversion import Wording, to_tree
from c50compile.learn.trees.nodes import ArrayTree
from c50compile.learn.workers import Workers
from c50compile.support import progress
from c50compile.support.phrasing import counted, listed, shown

_ROOM_TO_GROW = 1.1  # Later trials may have about this many times the first one's leaves.
_SMALLEST_COMMITTEE = 3


class _Trial(NamedTuple):
    member: Tree | Ruleset
    is_trivial: bool
    predictions: Callable[[], Predictions]  # On the training rows. Only boosting asks.


def learn_c50(dataset: Dataset, options: LearnOptions) -> Definition:
    settings = Settings.of(dataset, options)
    weights = settings.starting_weights(dataset)
    with Workers(options.threads) as workers:
        data = rank(dataset, workers)
        if options.winnow:
            importances = winnow(data, settings, weights, workers)
            _report_winnowing(data, importances)
            settings = replace(settings, usable=np.isin(np.arange(len(data.styles)), list(importances)))
        body = _run_trials(data, settings, weights, workers)
    return Definition(dataset.schema, body, options.missing, options.costs)


def _run_trials(data: Ranked, settings: Settings, weights: Weights, workers: Workers) -> Body:
    options = settings.options
    learner, finish = TreeLearner(data, settings, workers), _finisher(data, settings, workers)
    tree = learner.learn(weights, task="growing the tree")
    trial = finish(tree, weights)
    members = [trial.member]
    if options.trials == 1:
        return trial.member

    leaves_per_weight = float(np.float32(_ROOM_TO_GROW * learner.size_of(tree) / data.row_count))
    booster = Booster(
        data.samples.labels, weights, data.class_count, options.trials, settings.multipliers.min()
    )
    labels = data.samples.labels
    votes = VoteTotals(labels, weights / settings.multipliers[labels], data.class_count)
    reason = "a committee needs at least three"
    while len(members) < options.trials:
        progress.report("boosting", len(members) / options.trials)
        booster.record(*(predictions := trial.predictions()))
        is_useless = booster.is_useless or (len(members) > 1 and trial.is_trivial)
        if options.early_stopping and is_useless and booster.active_count and not booster.is_perfect:
            reason = f"trial {len(members)} did little better than chance"
            members = members[:-1] or members
            break
        votes.add(predictions)
        if not booster.active_count:
            reason = "further trials could put no row right"
            break
        if options.early_stopping and booster.is_perfect:
            reason = f"trial {len(members)} left nothing to put right"
            break
        booster.reweight()
        tree = learner.learn(
            booster.weights, growing_weights=booster.growing_weights(), leaves_per_weight=leaves_per_weight
        )
        trial = finish(tree, booster.weights)
        members.append(trial.member)
    else:
        votes.add(trial.predictions())
    progress.report("boosting", 1)
    if options.early_stopping and len(members) < _SMALLEST_COMMITTEE:
        members = members[:1]
    if len(members) < options.trials:
        progress.log.info(f"Boosting kept {len(members)} of {options.trials} trials: {reason}.")
    if len(members) == 1:
        return members[0]
    return Committee(tuple(members), "vote", members[0].tie_class, prior=votes.prior())


def _finisher(data: Ranked, settings: Settings, workers: Workers) -> Callable[[ArrayTree, Weights], _Trial]:
    """What makes a trial of a pruned tree."""
    options, wording = settings.options, Wording(data)

    def as_tree(tree: ArrayTree, weights: Weights) -> _Trial:
        soft = soft_bounds(data, tree, weights, settings.costs, workers) if options.soft_thresholds else None
        member = to_tree(data, tree, options.costs, "prior", soft, wording)
        is_trivial = len(member.nodes) == 1
        return _Trial(
            member, is_trivial, lambda: Classifier(data, tree, workers, settings.costs, soft).classify()
        )

    if not options.rules:
        return as_tree
    rule_learner = RuleLearner(data, settings, workers)

    def as_rules(tree: ArrayTree, weights: Weights) -> _Trial:
        learned = rule_learner.learn(tree, weights)
        return _Trial(learned.ruleset, not learned.ruleset.rules, learned.predictions)

    return as_rules


def _report_winnowing(data: Ranked, importances: dict[int, float]) -> None:
    names = [shown(input.name) for input in data.schema.inputs]
    removed = [name for column, name in enumerate(names) if column not in importances]
    if not removed:
        progress.log.info("Winnowing kept every column.")
        return
    progress.log.info(f"Winnowing left out {counted(len(removed), 'column')}: {listed(removed)}.")
    if ranking := sorted(importances.items(), key=lambda pair: -pair[1]):
        rises = (f"{names[column]} +{importance - 1:.0%}" for column, importance in ranking[:10])
        progress.log.info(f"The rise in errors without each of the most useful: {', '.join(rises)}.")
