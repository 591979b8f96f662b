"""scikit-learn's boosters, as sums. Their starts and their histogram trees have no public form."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from c50compile.exchange.sklearn.trees import converted, number_leaves, sides, structures
from c50compile.ir.conditions import Condition, In, IsMissing, Or
from c50compile.ir.sums import Link, Sum
from c50compile.ir.trees import Branch, Leaf, Node, Split, Tree, in_reading_order
from c50compile.support.errors import C50Error

_LINKS: dict[str, Link] = {
    "IdentityLink": "none",
    "LogLink": "exp",
    "LogitLink": "logistic",
    "HalfLogitLink": "logistic",
    "MultinomialLogit": "softmax",
}


def _link(estimator: Any) -> tuple[Link, float]:
    """And what the margin is multiplied by before it."""
    name = type(estimator._loss.link).__name__
    if name not in _LINKS:
        raise C50Error(f"a loss with the link {name} cannot be imported; fit with one of scikit-learn's own")
    return _LINKS[name], 2.0 if name == "HalfLogitLink" else 1.0


def gradient_boosted(estimator: Any, names: Sequence[str]) -> Sum:
    if estimator.init not in (None, "zero"):
        raise C50Error("a booster that starts from another model cannot be imported; fit it without init")
    (link, scale), width = _link(estimator), estimator.estimators_.shape[1]
    start = scale * estimator._raw_predict_init(np.zeros((1, len(names)), np.float32))[0]
    members = [
        converted(tree, names, number_leaves(tree, tree.value[:, 0, 0] * estimator.learning_rate * scale))
        for tree in structures(estimator, estimator.estimators_.ravel())
    ]
    return Sum(tuple(members), tuple(at % width for at in range(len(members))), tuple(start.tolist()), link)


def ada_boosted(estimator: Any, names: Sequence[str]) -> Sum:
    """Each tree gives its weight to the class that it answers (SAMME, Zhu and others, 2009)."""
    class_count, members, margins = len(estimator.classes_), [], list[int]()
    shares = estimator.estimator_weights_ / estimator.estimator_weights_.sum()
    for tree, share in zip(structures(estimator, estimator.estimators_), shares.tolist(), strict=False):
        answers = tree.value[:, 0].argmax(axis=1)
        if class_count == 2:
            by_margin = {0: np.where(answers, 2 * share, -2 * share)}
        else:
            vote = share * class_count / (class_count - 1) ** 2
            by_margin = {
                c: vote * (answers == c) for c in sorted(set(answers[tree.children_left < 0].tolist()))
            }
        members += [converted(tree, names, number_leaves(tree, numbers)) for numbers in by_margin.values()]
        margins += by_margin
    if class_count == 2:
        return Sum(tuple(members), tuple(margins), (0.0,), "logistic")
    return Sum(tuple(members), tuple(margins), (0.0,) * class_count, "softmax")


def histogram_boosted(estimator: Any, names: Sequence[str]) -> Sum:
    """`names` are of what its own encoder gives: the categories' codes, and then the numbers."""
    rounds = estimator._predictors
    members = tuple(_histogram_tree(predictor, names) for predictors in rounds for predictor in predictors)
    margins = tuple(margin for predictors in rounds for margin in range(len(predictors)))
    return Sum(members, margins, tuple(estimator._baseline_prediction.ravel().tolist()), _link(estimator)[0])


def _histogram_tree(predictor: Any, names: Sequence[str]) -> Tree:
    fields = (
        "is_leaf",
        "value",
        "count",
        "feature_idx",
        "num_threshold",
        "missing_go_to_left",
        "left",
        "right",
    )
    nodes: list[Node] = []
    for node, row in zip(predictor.nodes, predictor.nodes[list(fields)].tolist(), strict=True):
        is_leaf, value, count, position, threshold, missing_is_left, left, right = row
        if is_leaf:
            nodes.append(Leaf(value, (float(count),)))
            continue
        name = names[position]
        if node["is_categorical"]:
            words = predictor.raw_left_cat_bitsets[node["bitset_idx"]].astype("<u4")
            codes = tuple(np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")).tolist())
            tests: list[Condition] = [In(name, codes, negated) for negated in (False, True)]
            tests[not missing_is_left] = Or((tests[not missing_is_left], IsMissing(name)))
        else:
            tests = list(sides(name, threshold, bool(missing_is_left)))
        nodes.append(Split(name, tuple(map(Branch, tests, (left, right)))))
    return Tree(in_reading_order(nodes))
