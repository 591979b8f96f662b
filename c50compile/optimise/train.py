"""The way in to every learner."""

from dataclasses import replace
from typing import Any

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.model import Definition, Threshold
from c50compile.ir.schema import Target, level_text
from c50compile.ir.untested import without_untested_levels
from c50compile.learn.class_options import class_position, class_weights_from, costs_from
from c50compile.learn.monotone import directions_for, made_monotone
from c50compile.learn.options import REGRESSORS, LearnOptions
from c50compile.learn.validation import check_names, check_options, check_value
from c50compile.learn.weights import class_totals, class_weights_of, weighted_by_class
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option

_SHORTEN_RULES = ("c50", "c45", "prism")
_LARGEST_TARGET = 1e60  # Cross-validation sums its fourth powers.


def options_for(target: Target, **choices: Any) -> LearnOptions:
    """Checked options from choices as users give them. A choice of None is one not made."""
    check_names(choices)
    given = {name: value for name, value in choices.items() if value is not None}
    for name, value in given.items():
        check_value(name, value)
    _check_task(target, given.get("algorithm", "c50"))
    costs, weights = given.pop("costs", None), given.pop("class_weights", None)
    options = LearnOptions(**given)
    named = [name for name in ("costs", "class_weights") if choices.get(name) is not None]
    if not target.is_regression:
        if costs is not None:
            options = replace(options, costs=costs_from(costs, target))
        if _is_balanced(weights):
            options = replace(options, class_weights="balanced")
        elif weights is not None:
            options = replace(options, class_weights=class_weights_from(weights, target))
    check_options(options, regression=target.is_regression, named=named)
    return options


def learn(dataset: Dataset, options: LearnOptions) -> Definition:
    _check_task(dataset.target, options.algorithm)
    check_options(options, regression=dataset.target.is_regression)
    _check_data(dataset)
    event, class_weights = _event(dataset, options), class_weights_of(dataset, options)
    monotone = directions_for(dataset.schema, options)
    # Imported here, since they bring Numba with them.
    from c50compile.learn.binning.binned import binned, unbinned
    from c50compile.optimise.registry import LEARNERS
    from c50compile.support.precompile import prepare

    prepare(*_jobs(options))
    dataset, options = weighted_by_class(dataset, class_weights), replace(options, class_weights=None)
    if event is not None:
        options = replace(options, event=dataset.target.classes[event])
    if options.max_conditions is not None and options.algorithm not in _SHORTEN_RULES:
        # Their rules are the paths of a tree.
        options = replace(
            options, max_depth=min(options.max_conditions, options.max_depth or options.max_conditions)
        )
    if options.binning is not None:
        dataset = binned(dataset, options.binning, options.significance, options.max_bins)
    model = unbinned(LEARNERS[options.algorithm](dataset, options))
    ways = dict(model.monotone + monotone)  # A scorecard finds directions of its own.
    monotone = tuple((name, ways[name]) for name in model.schema.positions if name in ways)
    model = without_untested_levels(made_monotone(replace(model, event=event, monotone=monotone)))
    threshold = (
        None if event is None or options.threshold is None else Threshold(event, float(options.threshold))
    )
    return replace(model, threshold=threshold, class_weights=class_weights)


def _event(dataset: Dataset, options: LearnOptions) -> int | None:
    """Of two classes: the one named, or else the rarer before any class weights, or else the second."""
    target = dataset.target
    if len(target.classes) != 2:
        for name in ("event", "threshold"):
            if getattr(options, name) is not None:
                has = f'"{target.name}" has {len(target.classes)}'
                raise C50Error(f"{option(name)} needs two classes, and {has}; leave it out")
        return None
    if options.event is not None:
        return class_position(target, "event", options.event)
    first, second = class_totals(dataset)
    return 0 if first < second else 1


def _jobs(options: LearnOptions) -> list[str]:
    """Those whose kernels will be called, as `precompile` names them."""
    drops_conditions = options.rules and options.algorithm in ("c50", "c45")
    return [options.algorithm, *["rules"] * drops_conditions, *["boosting"] * (options.trials > 1)]


def _is_balanced(weights: object) -> bool:
    words = weights if isinstance(weights, list | tuple) else [weights]
    return len(words) == 1 and isinstance(words[0], str) and words[0] == "balanced"


def _check_task(target: Target, algorithm: str) -> None:
    if target.is_regression and algorithm not in REGRESSORS:
        raise C50Error(
            f'the target "{target.name}" is read as numbers, and {algorithm} learns classes; '
            f"use {option('algorithm', 'cart')}, compact or chaid for regression, "
            f"or {option('regression', False)} if its values are classes"
        )
    if algorithm == "scorecard" and len(target.classes) > 2:
        raise C50Error(
            f'a scorecard needs two classes, and "{target.name}" has {len(target.classes)}; '
            "merge them into an event and the rest"
        )


def _check_data(dataset: Dataset) -> None:
    target = dataset.target
    if not dataset.table.row_count:
        raise C50Error(f'there are no rows with a value of "{target.name}" to learn from')
    if not dataset.table.inputs:
        raise C50Error(f'there are no columns besides "{target.name}" to learn from')
    if len(target.classes) == 1:
        only = level_text(target.classes[0])
        raise C50Error(f'the target "{target.name}" has only the one value "{only}"; it needs two or more')
    if target.is_regression and (largest := np.abs(dataset.answers).max()) > _LARGEST_TARGET:
        raise C50Error(
            f'the target "{target.name}" holds {largest:g}, which is too large; leave such rows out'
        )
