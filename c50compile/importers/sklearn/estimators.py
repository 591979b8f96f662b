"""scikit-learn's trees and forests."""

import math
from collections.abc import Sequence
from typing import Any

from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import Compare, Condition, IsMissing, or_missing
from c50compile.ir.floats import float32_at_most
from c50compile.ir.model import Committee, Definition
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree, in_reading_order


def from_sklearn_estimator(
    estimator: Any, feature_names: Sequence[str] | None = None, target: str = "target"
) -> Definition:
    if feature_names is None:
        feature_names = getattr(
            estimator, "feature_names_in_", [f"x{i}" for i in range(estimator.n_features_in_)]
        )
    names = [str(name) for name in feature_names]
    classes = tuple(estimator.classes_.tolist()) if hasattr(estimator, "classes_") else ()
    schema = Schema(Target(target, classes), tuple(Input(name, Kind.FLOAT32) for name in names))
    if hasattr(estimator, "tree_"):
        return Definition(schema, _tree(estimator.tree_, names, bool(classes)))
    members = tuple(_tree(member.tree_, names, bool(classes)) for member in estimator.estimators_)
    return Definition(schema, Committee(members, "average"))


def _tree(tree: Any, names: list[str], classifies: bool) -> Tree:
    nodes: list[Node] = []
    arrays = (tree.children_left, tree.children_right, tree.feature, tree.threshold, tree.missing_go_to_left)
    for index, (left, right, feature, cut, gap_left) in enumerate(
        zip(*(a.tolist() for a in arrays), strict=True)
    ):
        if left < 0:
            value, weight = tree.value[index, 0], float(tree.weighted_n_node_samples[index])
            counts = tuple((value * weight).round(9).tolist())
            nodes.append(
                Leaf(int(value.argmax()), counts) if classifies else Leaf(float(value[0]), (weight,))
            )
            continue
        name, cut = names[feature], float32_at_most(cut)
        low: Condition = Compare(name, "<=", cut)
        high: Condition = Compare(name, ">", cut)
        if cut == math.inf:
            low, high = IsMissing(name, True), IsMissing(name)
        elif gap_left:
            low = or_missing(name, low)
        else:
            high = or_missing(name, high)
        nodes.append(Split(name, (Branch(low, left), Branch(high, right))))
    built = Tree(in_reading_order(nodes))
    return labelled_by_counts(built, None) if classifies else built
