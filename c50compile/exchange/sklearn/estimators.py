"""A fitted estimator, or a pipeline that ends in one."""

from collections.abc import Callable, Sequence
from typing import Any

from sklearn import ensemble
from sklearn.pipeline import Pipeline

from c50compile.data.spelling import plain_labels
from c50compile.exchange.boosters.assembly import Hints, finished
from c50compile.exchange.boosters.libraries import reader_of
from c50compile.exchange.boosters.sources import not_fitted
from c50compile.exchange.boosters.xgboost import read_xgboost
from c50compile.exchange.sklearn import boosting, trees
from c50compile.exchange.sklearn.features import PipelineFeature, Preprocessing
from c50compile.exchange.sklearn.folding import folded
from c50compile.ir.model import Body, Definition
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error

_HISTOGRAM_BOOSTERS = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
# Types are matched exactly, since a subclass may predict in a way of its own.
_BODIES: dict[type, Callable[[Any, Sequence[str]], Body]] = {
    **dict.fromkeys(trees.TREES, trees.single),
    **dict.fromkeys((ensemble.RandomForestClassifier, ensemble.RandomForestRegressor), trees.averaged),
    **dict.fromkeys((ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor), trees.averaged),
    **dict.fromkeys((ensemble.BaggingClassifier, ensemble.BaggingRegressor), trees.averaged),
    ensemble.GradientBoostingClassifier: boosting.gradient_boosted,
    ensemble.GradientBoostingRegressor: boosting.gradient_boosted,
    ensemble.AdaBoostClassifier: boosting.ada_boosted,
    **dict.fromkeys(_HISTOGRAM_BOOSTERS, boosting.histogram_boosted),
}


@in_bulk()
def from_sklearn_estimator(
    estimator: Any, feature_names: Sequence[str] | None = None, target: str = "target"
) -> Definition:
    """`feature_names` are those of the raw columns, for an estimator that was fitted on an array."""
    steps, last = [], estimator
    while type(last) is Pipeline:
        *before, last = (step for _, step in last.steps)
        steps += before
    read_booster = reader_of(last)
    if read_booster is None:
        _refuse_others(last)
    elif not steps:
        return read_booster(last, Hints(feature_names, target))
    first = next(step for step in (*steps, last) if step is not None and not isinstance(step, str))
    names, are_named = _column_names(first, feature_names)

    preprocessing = Preprocessing(names)
    features = raw = [PipelineFeature(column) for column in range(len(names))]
    for step in steps:
        features = preprocessing.through(step, features)
    if len(features) != last.n_features_in_:
        raise C50Error(
            f"the steps give {len(features):,} features, "
            f"but {type(last).__name__} was fitted on {last.n_features_in_:,}"
        )
    if type(last) in _HISTOGRAM_BOOSTERS and last.is_categorical_ is not None:
        marked = list(zip(features, last.is_categorical_, strict=True))
        encoder = last._preprocessor.named_transformers_["encoder"]
        features = preprocessing.through(encoder, [feature for feature, is_coded in marked if is_coded])
        features += [feature for feature, is_coded in marked if not is_coded]

    if preprocessing.is_sparse and read_booster is read_xgboost:
        features = list(map(preprocessing.without_zeros, features))

    own_names = names if features == raw else [f"feature {at}" for at in range(len(features))]
    model = read_booster(last, Hints(own_names, " ")) if read_booster else _of_features(last, own_names)
    if features != raw:
        # An array's columns are known by position, so even those that the pipeline drops have to stay.
        columns = sorted({feature.column for feature in features}) if are_named else range(len(names))
        model = folded(model, features, columns, preprocessing)
    return finished(model, target, "the estimator")


def _of_features(estimator: Any, names: Sequence[str]) -> Definition:
    kind = Kind.NUMBER if type(estimator) in _HISTOGRAM_BOOSTERS else Kind.FLOAT32
    classes = plain_labels(estimator.classes_) if hasattr(estimator, "classes_") else ()
    schema = Schema(Target("", classes), tuple(Input(name, kind) for name in names))
    return Definition(schema, _BODIES[type(estimator)](estimator, names))


def _refuse_others(estimator: Any) -> None:
    name = type(estimator).__name__
    if type(estimator) not in _BODIES:
        inner = next((part for part in ("best_estimator_", "model_") if hasattr(estimator, part)), None)
        advice = "trees, forests, bagged trees, gradient boosting and AdaBoostClassifier can be"
        raise C50Error(f"{name} cannot be imported; {f'take its .{inner}' if inner else advice}")
    if not hasattr(estimator, "n_features_in_"):
        raise not_fitted(estimator)


def _column_names(first: Any, given: Sequence[str] | None) -> tuple[list[str], bool]:
    if not hasattr(first, "n_features_in_"):
        raise C50Error(f"cannot import {type(first).__name__}, which has not been fitted on any columns")
    fitted = getattr(first, "feature_names_in_", None)
    own = [f"x{position}" for position in range(first.n_features_in_)] if fitted is None else fitted
    return Hints(given).names(own), fitted is not None
