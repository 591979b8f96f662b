"""scikit-learn's trees, and the ensembles that average them. They compare in float32."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    ExtraTreeClassifier,
    ExtraTreeRegressor,
)

from c50compile.ir.arithmetic import TIE
from c50compile.ir.conditions import Compare, Condition, IsMissing, or_missing
from c50compile.ir.floats import float32_at_most
from c50compile.ir.model import Committee
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree, in_reading_order
from c50compile.ir.wording import shortest_float32
from c50compile.language.validity import refuse_oversized
from c50compile.support import limits, progress
from c50compile.support.errors import C50Error

TREES = (DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor)
_LIGHTEST_LEAF = 0.01  # Lighter leaves are scaled up, lest they be taken for empty ones.
_HEAVIEST_LEAF = limits.MAX_WEIGHT / limits.MAX_NODES


def structures(owner: Any, members: Sequence[Any]) -> list[Any]:
    """Each member's `tree_`. Types are matched exactly, since a subclass may predict in a way of its own."""
    name = type(owner).__name__
    for member in members:
        if type(member) not in TREES:
            raise C50Error(f"a {name} of {type(member).__name__} cannot be imported; one of trees can")
        if member.n_outputs_ > 1:
            raise C50Error(f"this {name} predicts {member.n_outputs_} targets; fit one model for each")
        if getattr(member, "categorical_features", None) is not None:  # Such splits have no threshold.
            raise C50Error(f"a {name} with categorical_features cannot be imported; put an encoder before it")
    nodes, classes = sum(member.tree_.node_count for member in members), len(getattr(owner, "classes_", ()))
    refuse_oversized("the estimator", members=len(members), nodes=nodes, inputs=0, classes=classes)
    return [member.tree_ for member in members]


def single(estimator: Any, names: Sequence[str]) -> Tree:
    (tree,) = structures(estimator, [estimator])
    return converted(tree, names, _scored(tree, hasattr(estimator, "classes_")))


def averaged(estimator: Any, names: Sequence[str]) -> Committee:
    """A forest, or bagged trees, each of which may have seen only some columns and classes."""
    trees, members = structures(estimator, estimator.estimators_), []
    for at, tree in enumerate(trees):
        own = [names[c] for c in estimator.estimators_features_[at]] if _is_bagged(estimator) else names
        if hasattr(estimator, "classes_"):
            values = np.zeros((tree.node_count, len(estimator.classes_)))
            values[:, estimator.estimators_[at].classes_.astype(np.intp)] = tree.value[:, 0]
            leaves = class_leaves(tree, values)
        else:
            leaves = _scored(tree, classifies=False)
        members.append(converted(tree, own, leaves))
        progress.report("importing", len(members) / len(trees))
    return Committee(tuple(members), "average")


def _is_bagged(estimator: Any) -> bool:
    return hasattr(estimator, "estimators_features_")


def _scored(tree: Any, classifies: bool) -> list[Leaf]:
    return class_leaves(tree, tree.value[:, 0]) if classifies else number_leaves(tree, tree.value[:, 0, 0])


def converted(tree: Any, names: Sequence[str], leaves: Sequence[Leaf]) -> Tree:
    is_leaf = tree.children_left < 0
    nodes: dict[int, Node] = dict(zip(np.flatnonzero(is_leaf).tolist(), leaves, strict=True))
    arrays = (tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.missing_go_to_left)
    splits = zip(
        np.flatnonzero(~is_leaf).tolist(), *(array[~is_leaf].tolist() for array in arrays), strict=True
    )
    for index, left, right, position, threshold, missing_is_left in splits:
        low, high = sides(names[position], threshold, bool(missing_is_left), _as_float32_cut)
        nodes[index] = Split(names[position], (Branch(low, left), Branch(high, right)))
    return Tree(in_reading_order(nodes))


@lru_cache(maxsize=2**16)  # A forest makes the same cuts again and again.
def sides(
    name: str, threshold: float, missing_is_left: bool, as_cut: Callable[[float], float] = float
) -> tuple[Condition, Condition]:
    if threshold == math.inf:  # How scikit-learn parts missing values from everything else.
        return IsMissing(name, negated=True), IsMissing(name)
    low, high = Compare(name, "<=", as_cut(threshold)), Compare(name, ">", as_cut(threshold))
    return (or_missing(name, low), high) if missing_is_left else (low, or_missing(name, high))


def _as_float32_cut(threshold: float) -> float:
    return shortest_float32(float32_at_most(threshold))


def _leaf_weights(tree: Any) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = tree.weighted_n_node_samples[tree.children_left < 0]
    if weights.min() <= 0:
        raise _negative_weights()
    if weights.min() < _LIGHTEST_LEAF:
        weights = weights / weights.min()
    if weights.max() > _HEAVIEST_LEAF:  # Only blending would feel it, and these trees never blend.
        weights = np.clip(weights / weights.min(), 1, _HEAVIEST_LEAF)
    return weights


def _negative_weights() -> C50Error:
    return C50Error("a tree that was fitted with negative weights cannot be imported")


def number_leaves(tree: Any, numbers: NDArray[np.float64]) -> list[Leaf]:
    """`numbers` has one for every node."""
    pairs = zip(numbers[tree.children_left < 0].tolist(), _leaf_weights(tree).tolist(), strict=True)
    return [Leaf(number, (weight,)) for number, weight in pairs]


def class_leaves(tree: Any, shares: NDArray[np.float64]) -> list[Leaf]:
    """`shares` has a row for every node."""
    values, weights = shares[tree.children_left < 0], _leaf_weights(tree)
    if values.min() < 0:
        raise _negative_weights()
    labels = values.argmax(axis=1)
    # scikit-learn lets rounding noise settle a tie. Its winner gets a lead that is not taken for one.
    is_narrow = (values >= values.max(axis=1, keepdims=True) - 2 * TIE).argmax(axis=1) != labels
    values[is_narrow, labels[is_narrow]] += 4 * TIE
    counts = (values * weights[:, np.newaxis]).round(12)
    counts = np.where(np.isclose(counts, counts.round(), rtol=1e-12, atol=0), counts.round(), counts)
    return [Leaf(label, tuple(row)) for label, row in zip(labels.tolist(), counts.tolist(), strict=True)]
