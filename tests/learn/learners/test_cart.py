"""What makes CART the algorithm that it is named for."""

import math
from itertools import combinations

import numpy as np
import pytest
from pytest import approx

from c50compile import measures
from c50compile.ir.schema import Kind
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf
from tests.learn.samples import (
    answers,
    dataset_of,
    fit,
    from_counts,
    number,
    root_table,
    root_tests,
    training_error,
)


@pytest.mark.parametrize(("levels", "classes"), [(6, 4), (12, 3), (13, 2)])
def test_cart_finds_the_best_subset(levels, classes):
    table = np.random.default_rng(levels).integers(1, 12, (levels, classes))
    sides = (
        table[list(s)].sum(axis=0) for n in range(1, levels // 2 + 1) for s in combinations(range(levels), n)
    )
    best = max(measures.gini_gain([side, table.sum(axis=0) - side]) for side in sides)
    model = fit(from_counts(table[1:].tolist(), missing=table[0].tolist()), "cart", max_depth=1, prune="none")
    assert measures.gini_gain(root_table(model)) == approx(best)


def test_cart_parts_many_levels_of_many_classes_along_their_main_difference():
    table = [
        [[9, 1, 0, 0], [1, 9, 0, 0], [0, 0, 5, 5]][level % 3] if level % 2 else [0, 0, 5, 5]
        for level in range(60)
    ]
    model = fit(from_counts(table), "cart", max_depth=1, prune="none")
    assert root_table(model) == [(0, 0, 200, 200), (100, 100, 0, 0)]


@pytest.mark.parametrize(
    ("labels", "tests"),
    [
        ([0, 1, 0], ["x <= 1 or x is missing", "x > 1"]),
        ([0, 1, 1], ["x <= 1", "x > 1 or x is missing"]),
        ([0, 0, 1], ["x is not missing", "x is missing"]),
    ],
)
def test_cart_learns_where_missing_values_go(labels, tests):
    dataset = dataset_of({number("x"): [1, 2, math.nan] * 20}, labels * 20)
    assert root_tests(fit(dataset, "cart")) == tests


@pytest.mark.parametrize("alpha", [0, 0.002, 0.02, 0.2])
def test_cart_regression_is_scikit_learns_at_the_same_alpha(alpha):
    from sklearn.tree import DecisionTreeRegressor

    random = np.random.default_rng(0)
    features, weights = random.integers(100, size=(3, 300)), random.integers(1, 4, 300).astype(float)
    targets = np.sin(features[0] / 10) + features[1] / 50 + random.normal(scale=0.3, size=300) + 1e4
    columns = {number(name): column for name, column in zip("pqr", features, strict=True)}
    dataset = dataset_of(columns, targets, (), weights)
    peer = DecisionTreeRegressor(max_depth=4, ccp_alpha=alpha).fit(features.T, targets - 1e4, weights)
    model = fit(dataset, "cart", alpha=alpha, max_depth=4, min_split=0.1)
    assert answers(model, dataset.table) - 1e4 == approx(peer.predict(features.T), abs=1e-5)


def test_cart_cross_validation_finds_the_true_size_and_says_its_alpha(caplog):
    random = np.random.default_rng(1)
    columns = {number(name): random.random(1000) for name in "pqr"}
    p, q, _ = columns.values()
    dataset = dataset_of(columns, ((p > 0.4) & (q > 0.3)) ^ (random.random(1000) < 0.15))
    with caplog.at_level("INFO", "c50compile"):
        model = fit(dataset, "cart")
    assert size_of(model).leaves == 3
    assert fit(dataset, "cart", alpha=float(caplog.messages[-1].split("=")[-1])) == model
    assert size_of(fit(dataset_of(columns, random.normal(size=1000), ()), "cart")).leaves == 1


@pytest.mark.parametrize("value", [0.0, 0.1, 1e12 + 0.1])
def test_cart_leaves_a_constant_target_whole(value):
    dataset = dataset_of({number("x"): range(99)}, [value] * 99, (), np.linspace(1, 2, 99))
    assert fit(dataset, "cart", prune="none").body.nodes == (Leaf(value, (99.0,)),)


def test_cart_regression_with_very_light_rows():
    random = np.random.default_rng(0)
    x = random.random(300)
    dataset = dataset_of({number("x"): x}, 10 * x + random.normal(size=300), (), random.random(300) ** 8)
    assert training_error(dataset, "cart", min_split=0.01) < 1.5


def test_carts_loss_matrix_moves_the_cut_and_leaves_the_counts_true():
    dataset = from_counts([[100, 0], [70, 30], [0, 100]], Kind.ORDERED)
    assert root_table(fit(dataset, "cart", max_depth=1)) == [(170, 30), (0, 100)]
    assert root_table(fit(dataset, "cart", max_depth=1, costs="a,b:10")) == [(100, 0), (70, 130)]
