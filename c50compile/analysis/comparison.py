"""Several learners, cross-validated on the same folds."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from c50compile.analysis.evaluation import cross_validate
from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.ir.schema import Target, level_text
from c50compile.ir.size import Size, size_of
from c50compile.learn.folds import Folds, stratified_sample
from c50compile.learn.options import ALGORITHMS, REGRESSORS, LearnOptions
from c50compile.learn.weights import class_totals
from c50compile.optimise.train import learn, options_for
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, option, shown
from c50compile.support.text_tables import aligned

Choices = Mapping[str, Any]  # Options of training, as users give them.

_LINE_UP: dict[str, Choices] = {
    "c50": {},
    "c50 --rules": {"rules": True},
    "c50 --trials 10": {"trials": 10},
    **{name: {"algorithm": name} for name in ALGORITHMS if name != "c50"},
}
_HEADINGS = {"mean_cost": "mean cost", "auc": "AUC", "log_loss": "log loss"}
_FIGURES = {"error": "error", "cost": "mean_cost", "auc": "auc", "log-loss": "log_loss"}
_RARE = 0.2  # With fewer rows than this outside the commonest class, the error says little.
_SAMPLE_CELLS, _LEAST_SAMPLE, _GREATEST_SAMPLE = 2_000_000, 20_000, 100_000
_TOO_FEW_IN_SAMPLE, _FEW_IN_SAMPLE = 5, 100  # Rows of the rarer of two classes.
_TASK = "comparing the learners"


@dataclass(frozen=True)
class Standing:
    learner: str
    error: float  # The share of rows that are wrong; for regression, the root mean squared error.
    standard_error: float
    mean_cost: float | None
    auc: float | None  # Of more than two classes, the mean of each against the rest.
    log_loss: float | None
    leaves: float  # The mean over the folds, as are the rules.
    rules: float
    seconds: float  # Of the quickest fit, since the first also loads the learner.


@dataclass(frozen=True, repr=False)
class Comparison:
    standings: tuple[Standing, ...]  # Best first.
    is_regression: bool
    by: str  # The figure of a Standing that orders them.
    rows: int  # That the learners were compared on,
    table_rows: int  # which are a sample if the table has more.

    def __repr__(self) -> str:
        standings, style = self.standings, ".5g" if self.is_regression else ".2%"
        columns = {
            "learner": [s.learner for s in standings],
            "RMSE" if self.is_regression else "error": [format(s.error, style) for s in standings],
            "std. error": [format(s.standard_error, style) for s in standings],
            **{
                _HEADINGS[name]: [_cell(getattr(s, name)) for s in standings]
                for name in ("mean_cost", "auc", "log_loss")
            },
            "leaves": [f"{s.leaves:,.1f}" if s.leaves else "" for s in standings],
            "rules": ["" if s.leaves else f"{s.rules:,.1f}" for s in standings],
            "seconds": [f"{s.seconds:.3f}" for s in standings],
        }
        filled = {heading: cells for heading, cells in columns.items() if any(cells)}
        lines = [aligned(list(filled), zip(*filled.values(), strict=True)).rstrip()]
        if self.by != "error":
            lines.append(f"Best first, by {_HEADINGS[self.by]}.")
        if self.rows < self.table_rows:
            lines.append(f"All figures are for a sample of {self.rows:,} of the {self.table_rows:,} rows.")
        return "\n".join(lines)


def _cell(number: float | None) -> str:
    return "" if number is None else f"{number:.4f}"


def named_learners(learners: str | Iterable[str] | Mapping[str, Choices]) -> dict[str, Choices]:
    """From the names of algorithms, or from options under names of the caller's own."""
    if isinstance(learners, Mapping):
        named = dict(learners)
    else:
        names = learners if isinstance(learners, Iterable) and not isinstance(learners, str) else [learners]
        named = {str(name): {"algorithm": name} for name in names}
    if not all(isinstance(own, Mapping) for own in named.values()):
        raise C50Error(
            'learners must be like ["c50", "cart"], or {"small": {"algorithm": "cart", "max_depth": 3}}'
        )
    return {name: {"algorithm": name, **own} if name in ALGORITHMS else own for name, own in named.items()}


def are_all_cart(learners: Mapping[str, Choices]) -> bool:
    """If so, a target of whole numbers is read for regression, as `train` would read it."""
    return {own.get("algorithm") for own in learners.values()} == {"cart"}


def sampled(dataset: Dataset, size: int | None, seed: int) -> Dataset:
    """The rows to compare on. Some fifty fits of a large table would take longer than anyone waits."""
    size = size or min(max(_SAMPLE_CELLS // len(dataset.table.inputs), _LEAST_SAMPLE), _GREATEST_SAMPLE)
    sample = stratified_sample(dataset, size, seed)
    if sample is dataset:
        return dataset
    for_all = f"{option('sample', dataset.row_count)} takes them all"
    progress.log.info(f"comparing on a stratified sample of {size:,} rows; {for_all}, and longer")
    if len(classes := dataset.target.classes) == 2:
        counts = np.bincount(sample.answers.astype(np.intp), minlength=2)
        rows, level = counted(int(counts.min()), "row"), shown(level_text(classes[counts.argmin()]))
        if counts.min() < _TOO_FEW_IN_SAMPLE:
            raise C50Error(f"the sample has {rows} of {level}, too few to compare learners by; {for_all}")
        if counts.min() < _FEW_IN_SAMPLE:
            progress.log.warning(f"the sample has only {rows} of {level}, so its figures are rough")
    return sample


def compare(
    dataset: Dataset, learners: Mapping[str, Choices], shared: Choices, folds: Folds, by: str | None,
    table_rows: int,
) -> Comparison:  # fmt: skip
    """`shared` goes to every learner. With none named, it is all that can take those choices."""
    named = {name: options_for(dataset.target, **{**shared, **own}) for name, own in learners.items()}
    named = named or _line_up(dataset.target, shared)
    figure = by and _FIGURES[by.replace("_", "-")]
    has_costs = all(options.costs is not None for options in named.values())
    if figure == "mean_cost" and not has_costs:
        raise C50Error(f"{option('by', by)} needs {option('costs')} for every learner")
    if figure in ("auc", "log_loss") and dataset.target.is_regression:
        raise C50Error(f"{option('by', by)} needs classes, and the target is read as numbers; leave it out")
    fits, total = count(), len(named) * (int(folds.max()) + 1)
    with progress.only(_TASK):
        standings = [
            _standing(name, dataset, options, folds, lambda: progress.report(_TASK, next(fits) / total))
            for name, options in named.items()
        ]
    progress.report(_TASK, 1)
    figure = figure or ("mean_cost" if has_costs else _telling_figure(dataset, standings))
    sign = -1 if figure == "auc" else 1
    standings.sort(key=lambda s: (sign * (getattr(s, figure) or 0), s.leaves + s.rules))
    return Comparison(tuple(standings), dataset.target.is_regression, figure, dataset.row_count, table_rows)


def _telling_figure(dataset: Dataset, standings: Sequence[Standing]) -> str:
    """The error, unless always answering the commonest class would do about as well by it."""
    if dataset.target.is_regression:
        return "error"
    totals = class_totals(dataset)
    constant_error = 1 - totals.max() / totals.sum()
    is_beaten = min(standing.error for standing in standings) < constant_error * (1 - 1e-9)
    return "error" if is_beaten and constant_error >= _RARE else "auc"


def _line_up(target: Target, shared: Choices) -> dict[str, LearnOptions]:
    options: dict[str, LearnOptions] = {}
    refusals = {}
    for name in REGRESSORS if target.is_regression else _LINE_UP:
        try:
            with progress.hushed() if options else nullcontext():  # Say once how the choices were read.
                own = options_for(target, **{**_LINE_UP[name], **shared})
        except C50Error as refusal:
            refusals[name] = refusal
        else:
            if own not in options.values():
                options[name] = own
    if not options:
        raise next(iter(refusals.values()))
    for name, reason in refusals.items():
        progress.log.info("left out %s: %s", name, reason)
    return options


def _standing(
    name: str, dataset: Dataset, options: LearnOptions, folds: Folds, on_fit: Callable[[], None]
) -> Standing:
    sizes: list[Size] = []
    seconds: list[float] = []

    def timed(rows: Dataset) -> Definition:
        on_fit()
        start = time.perf_counter()
        model = learn(rows, options)
        seconds.append(time.perf_counter() - start)
        sizes.append(size_of(model))
        return model

    evaluation = cross_validate(dataset, timed, folds)
    assert evaluation.standard_error is not None
    return Standing(
        name,
        evaluation.error,
        evaluation.standard_error,
        evaluation.mean_cost,
        evaluation.auc,
        evaluation.log_loss,
        statistics.fmean(size.leaves for size in sizes),
        statistics.fmean(size.rules for size in sizes),
        min(seconds),
    )
