"""Choosing a learner, its options and the columns."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Unpack

from c50compile.analysis import comparison, evaluation
from c50compile.api.options import CompareOptions, FoldOptions, RankOptions
from c50compile.api.signatures import SIGNATURES, checked, takes_options
from c50compile.api.training import fit, training_data
from c50compile.learn.folds import Folds, stratified_folds
from c50compile.learn.options import ALGORITHMS, LearnOptions
from c50compile.support.options import given_for, taken_from
from c50compile.support.precompile import prepare

if TYPE_CHECKING:
    from c50compile.analysis.relevance import Ranking
    from c50compile.api import keywords
    from c50compile.api.arguments import Data
    from c50compile.data.table import Dataset


@takes_options
def cross_validate(
    data: Data = None, target: str | None = None, **options: Unpack[keywords.CrossValidate]
) -> evaluation.Evaluation:
    """Estimate how the model that `train` gives with these options will do on new rows."""
    return cross_validated(training_data(data, target, options), options)


def cross_validated(dataset: Dataset, options: Mapping[str, Any]) -> evaluation.Evaluation:
    return evaluation.cross_validate(dataset, lambda rows: fit(rows, options), _folds(dataset, options))


@takes_options
def compare(
    data: Data = None,
    target: str | None = None,
    learners: str | Mapping[str, keywords.Learner] | Iterable[str] = (),
    **options: Unpack[keywords.Compare],
) -> comparison.Comparison:
    """Cross-validate learners on the same folds.

    `learners` are by default all of them. Give the names of algorithms, or a dict from names of your own to
    each one's options. The options below apply to them all. A large table is sampled: see `sample`.
    """
    named = {
        name: checked(own, SIGNATURES["Learner"], "one learner")
        for name, own in comparison.named_learners(learners).items()
    }
    dataset = training_data(data, target, options, for_cart=comparison.are_all_cart(named))
    algorithms = [{**options, **own}.get("algorithm", "c50") for own in named.values()]
    if not dataset.target.is_regression:  # Their kernels then compile side by side.
        prepare(*(algorithms or (*ALGORITHMS, "rules", "boosting")), "scoring")
    shared, comparing = given_for(LearnOptions, options), taken_from(CompareOptions, options)
    sample = comparison.sampled(dataset, comparing.sample, taken_from(FoldOptions, options).seed)
    return comparison.compare(sample, named, shared, _folds(sample, options), comparing.by, dataset.row_count)


@takes_options
def rank(data: Data = None, target: str | None = None, **options: Unpack[keywords.Rank]) -> Ranking:
    """Order the columns by what each alone tells about `target`."""
    from c50compile.analysis.relevance import rank_columns

    ranking = taken_from(RankOptions, options)
    return rank_columns(training_data(data, target, options), ranking.by, ranking.bins)


def _folds(dataset: Dataset, options: Mapping[str, Any]) -> Folds:
    folding = taken_from(FoldOptions, options)
    return stratified_folds(dataset, folding.cv, folding.seed)
