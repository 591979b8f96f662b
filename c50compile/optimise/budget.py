"""Fitting a device: the most accurate model whose C takes at most so many bytes of flash."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from c50compile.data.table import Dataset, Table
from c50compile.ir.model import Committee, Definition, FlashBudget
from c50compile.ir.schema import Kind
from c50compile.ir.size import leaf_count, size_of
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Tree
from c50compile.learn.folds import stratified_folds, train_and_test
from c50compile.learn.options import LearnOptions
from c50compile.learn.validation import check_options
from c50compile.optimise.coarsening import ShortCuts, with_coarse_votes
from c50compile.optimise.losses import total_loss
from c50compile.optimise.sizes import SMALLEST_COMMITTEE, Models, first_members, models_by_size, subtrees
from c50compile.optimise.train import learn
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from c50compile.targets.c.footprint import Footprint
from c50compile.targets.c.toolchains import CORES

_TASK = "fitting the flash budget"
_FOLDS = 5
_ENOUGH_TEST_ROWS = 5000  # Further folds are left out once this many rows have been tried.
_SMALLEST_MEMBER = 4  # Leaves.
_USUAL_TRIALS, _MOST_TRIALS = 10, 100
_NO_WORSE = 1.03  # Within so many times the least loss, the smallest model is taken.
_LEAST_LEAF_BYTES = 2  # Even packed, a test and its leaf seldom take less.
_HOPELESS = 4  # Leaves to a byte. Those that end alike merge, so the bound is loose.
_INTERPOLATIONS = 5


@dataclass(frozen=True)
class _Candidate:
    """A model that fits, and how it came about."""

    model: Definition
    dataset: Dataset
    options: LearnOptions
    is_coarse: bool

    @cached_property
    def loss(self) -> float:
        """By cross-validation of models of its kind and size."""
        loss, tried, options = 0.0, 0, _sized(self.options, self.model)
        for train, test in train_and_test(self.dataset, stratified_folds(self.dataset, _FOLDS)):
            model = learn(train, options)
            loss += total_loss(with_coarse_votes(model) if self.is_coarse else model, test)
            if (tried := tried + test.table.row_count) >= _ENOUGH_TEST_ROWS:
                break
        return loss


def fit_flash_budget(
    dataset: Dataset, options: LearnOptions, budget: FlashBudget, *, any_kind: bool = False
) -> Definition:
    """There are several ways to save flash: coarser numbers, fewer leaves, rules or members, and smaller
    members. Each way gives its largest model that fits, and cross-validation chooses among them.

    With `any_kind`, compact trees, rules and committees are tried beside what the options ask for.
    """
    if budget.cpu is not None and CORES[budget.cpu].is_avr:
        dataset = _in_float32(dataset)
    models = models_by_size(dataset, options)
    if not any_kind and _fits(models[-1], budget):
        return _reported(models[-1], budget)
    cuts = ShortCuts(dataset.table)

    def candidate(way: LearnOptions) -> _Candidate | None:
        sizes = models if way == options else models_by_size(dataset, way)
        if _fits(sizes[-1], budget):
            return _Candidate(sizes[-1], dataset, way, is_coarse=False)
        found = _largest_within(sizes.changed(lambda model: with_coarse_votes(cuts.of(model))), budget)
        return None if found is None else _Candidate(found, dataset, way, is_coarse=True)

    can_compare = dataset.table.row_count >= _FOLDS
    with progress.hushed(), progress.only(_TASK):
        kinds, committees = _ways(models[-1], options, budget, any_kind)
        fitting: list[_Candidate] = []
        least = math.inf  # The loss of the best of the `committees` so far.
        for done, way in enumerate([*kinds, *committees]):
            progress.report(_TASK, done / (len(kinds) + len(committees)))
            if (found := candidate(way)) is None or any(found.model == own.model for own in fitting):
                continue
            fitting.append(found)
            if done >= len(kinds) and can_compare:
                if found.loss > _NO_WORSE * least:
                    break  # Still smaller trees would do worse.
                least = min(least, found.loss)
        if not fitting:
            raise _nothing_fits(cuts.of(models_by_size(dataset, _alone(options))[0]), budget)
        if len(fitting) > 1 and can_compare:
            bar = _NO_WORSE * min(own.loss for own in fitting)
            fitting = [own for own in fitting if own.loss <= bar]
        progress.report(_TASK, 1)
    return _reported(min((own.model for own in fitting), key=_bulk), budget)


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
    return _reported(min(fitting, key=lambda found: total_loss(found, dataset)), budget)


def _footprint(model: Definition, budget: FlashBudget) -> Footprint:
    return CBackend().footprint(lower(replace(model, budget=budget), Outputs()))


def _bulk(model: Definition) -> int:
    size = size_of(model)
    return size.leaves + size.conditions


def _flash(model: Definition, budget: FlashBudget) -> int:
    """Only a guess for a model that is far too large, since that would take long to compile."""
    bulk = _bulk(model)
    return _LEAST_LEAF_BYTES * bulk if bulk > _HOPELESS * budget.flash else _footprint(model, budget).flash


def _fits(model: Definition, budget: FlashBudget) -> bool:
    return _flash(model, budget) <= budget.flash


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
    """Flash grows about evenly along the models, so interpolation compiles fewer than bisection would."""
    low, high = 0, len(models) - 1
    if (above := _flash(models[high], budget)) <= budget.flash:
        return models[high]
    if not high or (below := _flash(models[low], budget)) > budget.flash:
        return None
    steps = 0
    while high - low > 1:
        share = (budget.flash - below) / (above - below) if steps < _INTERPOLATIONS else 0.5
        middle, steps = low + max(1, int(share * (high - low))), steps + 1
        if (flash := _flash(models[middle], budget)) <= budget.flash:
            low, below = middle, flash
        else:
            high, above = middle, flash
    return models[low]


def _ways(
    whole: Definition, options: LearnOptions, budget: FlashBudget, any_kind: bool
) -> tuple[list[LearnOptions], list[LearnOptions]]:
    """The kinds of model to try, and then committees of ever smaller trees."""
    kinds, committees = [options, *[_alone(options)] * (options.trials > 1)], []
    if any_kind:
        kinds += [
            replace(options, algorithm="compact"),
            replace(options, rules=True),
            replace(options, trials=_USUAL_TRIALS),
        ]
    largest = max((leaf_count(part) for part in whole.parts() if isinstance(part, Tree)), default=0)
    room = budget.flash // _LEAST_LEAF_BYTES
    if largest and (any_kind or options.trials > 1):
        for leaves in _halvings(min(largest, room // SMALLEST_COMMITTEE)):
            trials = min(_MOST_TRIALS, math.ceil(max(room, 1) / leaves)) if any_kind else options.trials
            most = leaves if leaves < largest else options.max_leaves
            committees.append(replace(options, trials=trials, max_leaves=most))

    def is_allowed(way: LearnOptions) -> bool:  # An option that was given may not suit another learner.
        try:
            check_options(way, regression=whole.schema.target.is_regression)
        except C50Error:
            return False
        return True

    kinds = list(filter(is_allowed, kinds))
    return kinds, [way for way in committees if way not in kinds and is_allowed(way)]


def _halvings(leaves: int) -> Iterator[int]:
    yield max(leaves, 2)
    while (leaves := leaves // 2) >= _SMALLEST_MEMBER:
        yield leaves


def _alone(options: LearnOptions) -> LearnOptions:
    return replace(options, trials=1, early_stopping=True)


def _sized(way: LearnOptions, found: Definition) -> LearnOptions:
    """The options that give a model of this size on other rows."""
    size = size_of(found)
    if size.members > 1:
        return replace(way, trials=size.members)
    if size.leaves:
        return replace(_alone(way), max_leaves=size.leaves)
    return replace(_alone(way), max_rules=max(1, size.rules))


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
