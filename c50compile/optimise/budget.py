"""Training for a device: the most accurate model whose C fits in so many bytes of flash."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.model import Committee, Definition
from c50compile.ir.trees import Tree
from c50compile.learn.folds import stratified_folds, train_and_test
from c50compile.learn.options import LearnOptions
from c50compile.learn.weights import weighted_by_class
from c50compile.optimise.sizes import models_by_size
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option
from c50compile.targets.c.backend import CBackend
from c50compile.targets.c.toolchains import CORES

_FOLDS = 5
_ENOUGH_TEST_ROWS = 2000  # Further folds are left out once this many rows have been tried.
_SMALLEST_MEMBER = 4  # Leaves.
_MEMBER_STEP = 3  # Each committee that is tried has trees this many times smaller than the last.


def fit_flash_budget(dataset: Dataset, options: LearnOptions, budget: int, backend: CBackend) -> Definition:
    """There are several ways to save flash: fewer leaves, rules or members, and smaller members.

    Each way gives its largest model that fits, and cross-validation chooses among them.
    """
    has_floats = any(input.kind.is_floating and not input.width for input in dataset.table.inputs)
    if backend.cpu is not None and CORES[backend.cpu].is_avr and (has_floats or dataset.target.is_regression):
        backend = replace(backend, numbers="float32")
    search = _Search(budget, backend)
    models = models_by_size(dataset, options)
    model = models[-1]
    if not search.fits(model):
        with progress.hushed():
            ways = list(_ways(model, options))
            sizes = [models, *(models_by_size(dataset, way) for way in ways[1:])]
            fitting = {
                way: found for way, each in zip(ways, sizes, strict=True) if (found := search.best(each))
            }
            if not fitting:
                smallest = backend.footprint(lower(sizes[-1][0], Outputs())).flash
                raise C50Error(f"no model fits in {budget:,} bytes; the smallest takes {smallest:,}")
            model = fitting[_most_accurate(dataset, list(fitting), search)]
    narrowing = f" {option('numbers', 'float32')}" * (backend.numbers == "float32")
    footprint = backend.footprint(lower(model, Outputs()))
    progress.log.info("emitted with %s%s, it takes %s", option("optimize", "size"), narrowing, footprint)
    return model


@dataclass(frozen=True)
class _Search:
    budget: int
    backend: CBackend

    def fits(self, model: Definition) -> bool:
        return self.backend.footprint(lower(model, Outputs())).flash <= self.budget

    def best(self, models: Sequence[Definition]) -> Definition | None:
        """The largest that fits. Whatever a bisection ends just above has been seen to fit."""
        count = bisect_left(range(len(models)), True, key=lambda at: not self.fits(models[at]))
        return models[count - 1] if count else None


def _ways(whole: Definition, options: LearnOptions) -> Iterator[LearnOptions]:
    """The options as given come first, and so win a tie."""
    yield options
    trees = [part for part in whole.parts() if isinstance(part, Tree)]
    if trees and isinstance(whole.body, Committee):
        leaves = max(len(tree.nodes) for tree in trees) // 2
        while (leaves := leaves // _MEMBER_STEP) >= _SMALLEST_MEMBER:
            yield replace(options, max_leaves=leaves)


def _most_accurate(dataset: Dataset, ways: Sequence[LearnOptions], search: _Search) -> LearnOptions:
    if len(ways) == 1 or dataset.table.row_count < _FOLDS:
        return ways[0]
    losses, tried = dict.fromkeys(ways, 0.0), 0
    enough = min(_ENOUGH_TEST_ROWS, dataset.table.row_count)
    for train, test in train_and_test(dataset, stratified_folds(dataset, _FOLDS)):
        for done, way in enumerate(ways):
            share = (tried + test.table.row_count * done / len(ways)) / max(
                enough, tried + test.table.row_count
            )
            progress.report("fitting the flash budget", share)
            model = search.best(models_by_size(train, way))
            losses[way] += np.inf if model is None else _loss(model, test, way)
        if (tried := tried + test.table.row_count) >= enough:
            break
    progress.report("fitting the flash budget", 1)
    return min(ways, key=losses.__getitem__)


def _loss(model: Definition, test: Dataset, options: LearnOptions) -> float:
    """What the learner itself tries to keep low: squared error, cost, or the weight of wrong rows."""
    answers = Scorer(lower(model, Outputs())).score(test.table).answers
    if test.target.is_regression:
        losses = (answers - test.answers) ** 2
    else:
        costs = np.array(options.costs) if options.costs else 1 - np.eye(len(test.target.classes))
        losses = costs[answers, test.answers.astype(np.intp)]
    weights = weighted_by_class(test, model.class_weights).weights
    return float(np.sum(losses if weights is None else losses * weights))
