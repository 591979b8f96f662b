"""Fitting a device: the most accurate model whose C takes at most so many bytes of flash."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from c50compile.data.table import Dataset, Table
from c50compile.ir.model import Committee, Definition, FlashBudget
from c50compile.ir.schema import Kind
from c50compile.ir.size import size_of
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Tree
from c50compile.learn.folds import stratified_folds, train_and_test
from c50compile.learn.options import LearnOptions
from c50compile.learn.validation import check_options
from c50compile.learn.weights import weighted_by_class
from c50compile.optimise.sizes import Models, first_members, models_by_size, subtrees
from c50compile.optimise.train import learn
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from c50compile.targets.c.footprint import Footprint
from c50compile.targets.c.toolchains import CORES

_TASK = "fitting the flash budget"
_FOLDS = 5
_ENOUGH_TEST_ROWS = 5000  # Further folds are left out once this many rows have been tried.
_SMALLEST_MEMBER = 4  # Leaves.
_MEMBER_STEP = 2  # Each committee that is tried has trees this many times smaller than the last.
_USUAL_TRIALS, _MOST_TRIALS = 10, 100
_NO_WORSE = 1.03  # Within so many times the least loss, the smallest model is taken.
_LEAST_LEAF_BYTES = 3  # Even packed, a test and its leaf take more.


def fit_flash_budget(
    dataset: Dataset, options: LearnOptions, budget: FlashBudget, *, any_kind: bool = False
) -> Definition:
    """There are several ways to save flash: fewer leaves, rules or members, and smaller members.

    Each way gives its largest model that fits, and cross-validation chooses among them. With `any_kind`,
    compact trees, rules and committees are tried beside what the options ask for.
    """
    if budget.cpu is not None and CORES[budget.cpu].is_avr:
        dataset = _in_float32(dataset)
    models = models_by_size(dataset, options)
    with progress.hushed(), progress.only(_TASK):
        ways = [options, *_other_ways(models[-1], options, budget, any_kind)]
        fitting: dict[LearnOptions, Definition] = {}
        for way in ways:
            if way.algorithm == "compact" and not way.rules:
                found = _compact_within(dataset, way, budget)
            else:
                found = _largest_within(models if way is options else models_by_size(dataset, way), budget)
            if found is not None and found not in fitting.values():
                fitting[_sized(way, found)] = found
        if not fitting:
            raise _nothing_fits(models[0], budget)
        good = (fitting[way] for way in _most_accurate(dataset, list(fitting)))
        model = min(good, key=_bulk)
    return _reported(model, budget)


def shrink(model: Definition, dataset: Dataset, budget: FlashBudget) -> Definition:
    """Cut back a model's trees, and drop its last members, so that the least loss on the data is left."""
    if _fits(model, budget):
        return _reported(model, budget)
    if not isinstance(last := model.last, Tree | Committee | Sum):
        raise C50Error("rules cannot be cut back to a flash budget; train them again with it")
    ways = [_subtrees_of(model, last)] if isinstance(last, Tree) else list(_smaller_members(model, last))
    with progress.hushed():
        fitting = [found for models in ways if (found := _largest_within(models, budget))]
    if not fitting:
        raise _nothing_fits(ways[-1][0], budget)
    return _reported(min(fitting, key=lambda found: _loss(found, dataset)), budget)


def _footprint(model: Definition, budget: FlashBudget) -> Footprint:
    return CBackend().footprint(lower(replace(model, budget=budget), Outputs()))


def _bulk(model: Definition) -> int:
    size = size_of(model)
    return size.leaves + size.conditions


def _fits(model: Definition, budget: FlashBudget) -> bool:
    # Compiling a model that is far too large takes long. Leaves that end alike merge, so this bound is loose.
    return _bulk(model) <= 4 * budget.flash and _footprint(model, budget).flash <= budget.flash


def _reported(model: Definition, budget: FlashBudget) -> Definition:
    progress.log.info("as C, it takes %s", _footprint(model, budget))
    return replace(model, budget=budget)


def _nothing_fits(smallest: Definition, budget: FlashBudget) -> C50Error:
    return C50Error(
        f"no model fits in {budget.flash:,} bytes; the smallest takes {_footprint(smallest, budget).flash:,}"
    )


def _in_float32(dataset: Dataset) -> Dataset:
    """An AVR has no double, so the model is learned on the values that it will be given."""
    inputs, columns = list(dataset.table.inputs), list(dataset.table.columns)
    for at, input in enumerate(inputs):
        if input.kind is Kind.NUMBER and not input.width:
            inputs[at] = replace(input, kind=Kind.FLOAT32)
            with np.errstate(over="ignore"):
                columns[at] = columns[at].astype(np.float32).astype(np.float64)
    return replace(dataset, table=Table(tuple(inputs), tuple(columns), dataset.table.row_count))


def _largest_within(models: Sequence[Definition], budget: FlashBudget) -> Definition | None:
    """Whatever a bisection ends just above has been seen to fit."""
    if _fits(models[-1], budget):
        return models[-1]
    count = bisect_left(range(len(models) - 1), True, key=lambda at: not _fits(models[at], budget))
    return models[count - 1] if count else None


def _compact_within(dataset: Dataset, options: LearnOptions, budget: FlashBudget) -> Definition | None:
    """Its search does more for a given size than cutting back does, so it is asked again for fewer leaves."""
    model = learn(dataset, options)
    while (flash := _footprint(model, budget).flash) > budget.flash:
        if (leaves := size_of(model).leaves * budget.flash // flash) < 2:
            return None
        model = learn(dataset, replace(options, max_leaves=leaves))
    return model


def _other_ways(
    whole: Definition, options: LearnOptions, budget: FlashBudget, any_kind: bool
) -> list[LearnOptions]:
    kinds: list[dict[str, Any]] = [{"algorithm": "compact"}, {"rules": True}, {"trials": _USUAL_TRIALS}]
    ways = [replace(options, **kind) for kind in kinds if any_kind]
    if trees := [part for part in whole.parts() if isinstance(part, Tree)]:
        largest = max(size_of(replace(whole, body=tree)).leaves for tree in trees)
        for leaves in _halvings(min(largest, budget.flash // _LEAST_LEAF_BYTES // _MEMBER_STEP)):
            trials = min(_MOST_TRIALS, math.ceil(budget.flash / (_LEAST_LEAF_BYTES * leaves)))
            way = replace(options, max_leaves=leaves if leaves < largest else options.max_leaves)
            ways += [replace(way, trials=trials)] if any_kind else [way] * (options.trials > 1)
    allowed = []
    for way in ways:
        with suppress(C50Error):  # An option that was given may not suit another learner.
            check_options(way, regression=whole.schema.target.is_regression)
            allowed += [way] * (way != options)
    return allowed


def _halvings(leaves: int) -> Iterator[int]:
    yield max(leaves, 2)
    while (leaves := leaves // _MEMBER_STEP) >= _SMALLEST_MEMBER:
        yield leaves


def _sized(way: LearnOptions, found: Definition) -> LearnOptions:
    """The options that give a model of this size on other rows."""
    size = size_of(found)
    if size.members > 1:
        return replace(way, trials=size.members)
    alone = replace(way, trials=1, early_stopping=True)
    return (
        replace(alone, max_leaves=size.leaves)
        if size.leaves
        else replace(alone, max_rules=max(1, size.rules))
    )


def _most_accurate(dataset: Dataset, ways: Sequence[LearnOptions]) -> Sequence[LearnOptions]:
    if len(ways) == 1 or dataset.table.row_count < _FOLDS:
        return ways[:1]
    losses, tried = dict.fromkeys(ways, 0.0), 0
    enough = min(_ENOUGH_TEST_ROWS, dataset.table.row_count)
    for train, test in train_and_test(dataset, stratified_folds(dataset, _FOLDS)):
        for done, way in enumerate(ways):
            share = (tried + test.table.row_count * done / len(ways)) / max(
                enough, tried + test.table.row_count
            )
            progress.report(_TASK, share)
            losses[way] += _loss(learn(train, way), test)
        if (tried := tried + test.table.row_count) >= enough:
            break
    progress.report(_TASK, 1)
    return [way for way in ways if losses[way] <= _NO_WORSE * min(losses.values())]


def _subtrees_of(model: Definition, tree: Tree) -> Models:
    def behind_rules(make: Callable[[], Definition] | None) -> Definition:
        smaller = make().body if make else tree
        assert isinstance(smaller, Tree)
        return model.ending_in(smaller)

    return Models([partial(behind_rules, make) for make in (*subtrees(replace(model, body=tree)), None)])


def _smaller_members(model: Definition, last: Committee | Sum) -> Iterator[Models]:
    """For each size of tree, the models with one round of members, two rounds, and so on."""
    alone = model.for_terms if isinstance(last, Sum) else model
    trees = {at: member for at, member in enumerate(last.members) if isinstance(member, Tree)}
    cuts = {at: subtrees(replace(alone, body=tree)) for at, tree in trees.items()}

    def first(body: Committee | Sum, count: int) -> Definition:
        if isinstance(body, Committee):
            return model.ending_in(first_members(body, count))
        return model.ending_in(replace(body, members=body.members[:count], margins=body.margins[:count]))

    step = len(last.start) if isinstance(last, Sum) else 1
    for leaves in _halvings(max(map(len, cuts.values()), default=0) + 1):
        members = list(last.members)
        for at, makers in cuts.items():
            if leaves <= len(makers) and isinstance(smaller := makers[leaves - 1]().body, Tree):
                members[at] = smaller
        body = replace(last, members=tuple(members))  # type: ignore[arg-type]
        yield Models([partial(first, body, count) for count in range(step, len(members) + step, step)])


def _loss(model: Definition, test: Dataset) -> float:
    """What the learner itself tries to keep low: squared error, cost, or the weight of wrong rows."""
    answers = Scorer(lower(model, Outputs(decision=False))).score(test.table).answers
    if test.target.is_regression:
        losses = (answers - test.answers) ** 2
    else:
        costs = np.array(model.costs) if model.costs else 1 - np.eye(len(test.target.classes))
        losses = costs[answers, test.answers.astype(np.intp)]
    weights = weighted_by_class(test, model.class_weights).weights
    return float(np.sum(losses if weights is None else losses * weights))
