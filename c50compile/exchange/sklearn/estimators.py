"""scikit-learn's trees and forests."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import Pipeline
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from c50compile.data.spelling import plain_labels
from c50compile.exchange.sklearn.features import Feature, Preprocessing, Special
from c50compile.exchange.sklearn.splits import Sides, input_of, sides
from c50compile.ir.arithmetic import TIE
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Schema, Target
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree, in_reading_order
from c50compile.ir.untested import without_untested_levels
from c50compile.language.validity import refuse_oversized, validated
from c50compile.support import limits, progress
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import shown

_TREES = (DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor)
_FORESTS = (RandomForestClassifier, RandomForestRegressor, ExtraTreesClassifier, ExtraTreesRegressor)
_LIGHTEST_LEAF = 0.01  # Lighter leaves are scaled up, lest they be taken for empty ones.
_HEAVIEST_LEAF = limits.MAX_WEIGHT / limits.MAX_NODES


def from_sklearn_estimator(
    estimator: Any, feature_names: Sequence[str] | None = None, target: str = "target"
) -> Definition:
    """`feature_names` are those of the raw columns, for an estimator that was fitted on an array."""
    steps, last = [], estimator
    while type(last) is Pipeline:
        *before, last = (step for _, step in last.steps)
        steps += before
    trees = _fitted_trees(last)
    first = next(step for step in (*steps, last) if step is not None and not isinstance(step, str))
    names, are_named = _column_names(first, feature_names)

    preprocessing = Preprocessing(names)
    features = [Feature(column) for column in range(len(names))]
    for step in steps:
        features = preprocessing.through(step, features)
    if len(features) != last.n_features_in_:
        raise C50Error(
            f"the steps give {len(features):,} features, "
            f"but {type(last).__name__} was fitted on {last.n_features_in_:,}"
        )
    quantities = {feature.column for feature in features if feature.rest is Special.ITSELF}
    # An array's columns are known by position, so even those that the pipeline drops have to stay.
    columns = sorted({feature.column for feature in features}) if are_named else range(len(names))
    inputs = {at: input_of(names[at], preprocessing.values[at], at in quantities) for at in columns}
    if any(input.name == target for input in inputs.values()):
        raise C50Error(f"an input is named {shown(target)}; give the target another name with target=")

    classes = plain_labels(last.classes_) if hasattr(last, "classes_") else ()
    nodes = sum(tree.node_count for tree in trees)
    refuse_oversized(
        "the estimator", members=len(trees), nodes=nodes, inputs=len(inputs), classes=len(classes)
    )

    @cache  # A forest makes the same cuts again and again.
    def test(position: int, threshold: float, nan_goes_left: bool) -> tuple[str, Sides]:
        input = inputs[features[position].column]
        return input.name, sides(input, features[position], threshold, nan_goes_left)

    members = []
    with in_bulk():
        for tree in trees:
            members.append(_converted(tree, test, bool(classes)))
            progress.report("importing", len(members) / len(trees))
    body = members[0] if type(last) in _TREES else Committee(tuple(members), "average")
    model = Definition(Schema(Target(target, classes), tuple(inputs.values())), body)
    return without_untested_levels(validated(model, "the estimator"))


def _fitted_trees(estimator: Any) -> list[Any]:
    """Types are matched exactly, since a subclass may predict in a way of its own."""
    name = type(estimator).__name__
    if type(estimator) not in _TREES + _FORESTS:
        inner = next((part for part in ("best_estimator_", "model_") if hasattr(estimator, part)), None)
        advice = f"take its .{inner}" if inner else "decision trees, random forests and extra trees can be"
        raise C50Error(f"{name} cannot be imported; {advice}")
    if not hasattr(estimator, "n_outputs_"):
        raise C50Error(f"this {name} has not been fitted; call fit first")
    if estimator.n_outputs_ > 1:
        raise C50Error(f"this {name} predicts {estimator.n_outputs_} targets; fit one model for each")
    members = [estimator] if type(estimator) in _TREES else estimator.estimators_
    if getattr(estimator, "categorical_features", None) is not None:  # Such splits have no threshold.
        raise C50Error(f"a {name} with categorical_features cannot be imported; put an encoder before it")
    return [member.tree_ for member in members]


def _column_names(first: Any, given: Sequence[str] | None) -> tuple[list[str], bool]:
    if not hasattr(first, "n_features_in_"):
        raise C50Error(f"cannot import {type(first).__name__}, which has not been fitted on any columns")
    count = first.n_features_in_
    fitted = getattr(first, "feature_names_in_", None)
    if given is None:
        given = [f"x{position}" for position in range(count)] if fitted is None else fitted
    names = [str(name) for name in given]
    if len(set(names) - {""}) != len(names) or len(names) != count:
        raise C50Error(f"feature_names must be {count:,} different names, one for each column")
    return names, fitted is not None


def _converted(tree: Any, test: Callable[[int, float, bool], tuple[str, Sides]], classifies: bool) -> Tree:
    is_leaf = tree.children_left < 0
    nodes: dict[int, Node] = dict(
        zip(np.flatnonzero(is_leaf).tolist(), _leaves(tree, is_leaf, classifies), strict=True)
    )
    arrays = (tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.missing_go_to_left)
    forks = zip(
        np.flatnonzero(~is_leaf).tolist(), *(array[~is_leaf].tolist() for array in arrays), strict=True
    )
    for index, left, right, position, threshold, nan_goes_left in reversed(list(forks)):
        name, (low, high) = test(position, threshold, bool(nan_goes_left))
        if low is None or high is None:
            nodes[index] = nodes[right if low is None else left]
        else:
            nodes[index] = Split(name, (Branch(low, left), Branch(high, right)))
    return Tree(in_reading_order(nodes))


def _leaves(tree: Any, is_leaf: NDArray[np.bool_], classifies: bool) -> list[Leaf]:
    values, weights = tree.value[is_leaf, 0], tree.weighted_n_node_samples[is_leaf]
    if weights.min() <= 0 or (classifies and values.min() < 0):
        raise C50Error("a tree that was fitted with negative weights cannot be imported")
    if weights.min() < _LIGHTEST_LEAF:
        weights = weights / weights.min()
    if weights.max() > _HEAVIEST_LEAF:  # Only blending would feel it, and these trees never blend.
        weights = np.clip(weights / weights.min(), 1, _HEAVIEST_LEAF)
    if not classifies:
        return [
            Leaf(value, (weight,))
            for value, weight in zip(values[:, 0].tolist(), weights.tolist(), strict=True)
        ]
    labels = values.argmax(axis=1)
    # scikit-learn lets rounding noise settle a tie. Its winner gets a lead that is not taken for one.
    is_narrow = (values >= values.max(axis=1, keepdims=True) - 2 * TIE).argmax(axis=1) != labels
    values[is_narrow, labels[is_narrow]] += 4 * TIE
    counts = (values * weights[:, np.newaxis]).round(12)
    counts = np.where(np.isclose(counts, counts.round(), rtol=1e-12, atol=0), counts.round(), counts)
    return [Leaf(label, tuple(row)) for label, row in zip(labels.tolist(), counts.tolist(), strict=True)]
