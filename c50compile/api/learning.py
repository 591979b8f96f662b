"""The Python API's functions that learn from a table. Options are the command line's, with underscores."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

from c50compile.api.arguments import READING, Data, reading_of, refuse_unknown, require_whole, take_reading
from c50compile.api.fitting import fit
from c50compile.data.reading import read_dataset
from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.learn.folds import stratified_folds
from c50compile.learn.options import Binning, LearnOptions
from c50compile.model import Model
from c50compile.support.errors import C50Error

if TYPE_CHECKING:
    from c50compile.analysis.comparison import Comparison
    from c50compile.analysis.evaluation import Evaluation
    from c50compile.analysis.relevance import Ranking

_LEARNING = tuple(field.name for field in fields(LearnOptions))


def train(data: Data = None, target: str | None = None, **options: Any) -> Model:
    """Learn a model that predicts the column `target`."""
    if "cv" in options:
        raise C50Error("train gives only a model; c50compile.cross_validate takes the same options, and cv")
    dataset, learn = _training(data, target, options)
    return Model(learn(dataset))


def cross_validate(
    data: Data = None, target: str | None = None, *, cv: int = 5, seed: int = 0, **options: Any
) -> "Evaluation":
    """Estimate on `cv` stratified folds how the model that `train` gives will do on new rows."""
    from c50compile.analysis import evaluation

    require_whole(2, cv=cv)
    require_whole(0, seed=seed)
    dataset, learn = _training(data, target, options)
    return evaluation.cross_validate(dataset, learn, stratified_folds(dataset, cv, seed))


def compare(
    data: Data = None,
    target: str | None = None,
    learners: str | Iterable[str] | Mapping[str, Mapping[str, Any]] = (),
    *,
    cv: int = 5,
    seed: int = 0,
    **options: Any,
) -> "Comparison":
    """Cross-validate learners on the same folds: by default all, or else those named, or a dict from
    names of your own to each one's options. `options` apply to them all."""
    from c50compile.analysis import comparison

    require_whole(2, cv=cv)
    require_whole(0, seed=seed)
    named = comparison.named_learners(learners)
    refuse_unknown(options, (*READING, *_LEARNING), "comparing")
    for own in named.values():
        refuse_unknown(own, _LEARNING, "one learner")
    reading = take_reading(options, prefer_regression=comparison.are_all_cart(named))
    dataset = read_dataset(data, target, reading)
    return comparison.compare(dataset, named, options, stratified_folds(dataset, cv, seed))


def rank(
    data: Data = None, target: str | None = None, *, by: str = "gain", bins: Binning = "mdlp", **reading: Any
) -> "Ranking":
    """Order the columns by what each alone tells about `target`."""
    from c50compile.analysis.relevance import rank_columns

    return rank_columns(read_dataset(data, target, reading_of(reading)), by, bins)


def _training(
    data: Data, target: str | None, options: dict[str, Any]
) -> tuple[Dataset, Callable[[Dataset], Definition]]:
    refuse_unknown(options, (*READING, *_LEARNING, "flash_budget", "cpu"), "training")
    require_whole(1, flash_budget=options.get("flash_budget"))
    reading = take_reading(options, prefer_regression=options.get("algorithm") == "cart")
    return read_dataset(data, target, reading), partial(fit, **options)
