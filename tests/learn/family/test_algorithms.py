"""What makes each learner the algorithm that it is named for."""

import math
from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.stats import chi2_contingency

from c50compile import measures
from c50compile.analysis.evaluation import evaluate
from c50compile.data.table import Table
from c50compile.ir.conditions import atoms
from c50compile.ir.schema import Kind
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf, Split
from c50compile.language.printer import condition_text
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from tests.learn.family.samples import category, dataset_of, example, fit, from_counts, number, training_error


def root_tests(model):
    root = model.body.nodes[0]
    return [condition_text(branch.condition) for branch in root.branches] if isinstance(root, Split) else []


def columns_tested(model):
    return [node.input for node in model.body.nodes if isinstance(node, Split)]


def root_table(model):
    return [model.body.counts[branch.child] for branch in model.body.nodes[0].branches]


def answers(model, table):
    return Scorer(lower(model, Outputs())).score(table).answers


def test_id3_learns_the_classic_tree():
    weather = example("weather", "play")
    assert columns_tested(fit(weather, "id3")) == ["outlook", "wind", "humidity"]
    assert training_error(weather, "id3") == 0
    assert size_of(fit(weather, "id3", min_gain=0.246)).leaves == 5
    assert size_of(fit(weather, "id3", min_gain=0.247)).leaves == 1


def test_id3_gives_gaps_a_branch_and_absent_levels_one_empty_leaf():
    model = fit(from_counts([[2, 0], [0, 0], [0, 3], [0, 0]], gaps=[4, 0]), "id3")
    assert root_tests(model) == ["x = v0000", "x = v0002", "x is missing", "x in {v0001, v0003}"]


def test_id3_learns_from_rows_that_weigh_little():
    dataset = from_counts([[3, 0], [0, 30], [2, 0], [60, 1]])
    model = fit(dataset, "id3", class_weights={"b": 1000})
    assert [leaf.answer for leaf in model.body.nodes[1:]] == [0, 1, 0, 1]
    assert model.body.weights[0] == approx(96)


def test_gain_ratio_puts_the_student_at_the_root():
    assert columns_tested(fit(example("buys", "buys"), "c45"))[0] == "isStudent"


def test_c45_passes_over_a_high_ratio_with_less_than_the_average_gain():
    labels = np.repeat([0, 1], 40)
    rare = np.arange(80) < 10
    wide = np.concatenate([np.arange(36) % 4, 4 + np.arange(40) % 4, np.arange(4)])
    tables = [measures.contingency(column, labels) for column in (rare, wide)]
    assert measures.gain_ratio(tables[0]) > measures.gain_ratio(tables[1])
    dataset = dataset_of({category("rare", 2): rare, category("wide", 8): wide}, labels)
    assert columns_tested(fit(dataset, "c45"))[0] == "wide"


def test_c45_shares_gaps_out_and_groups_levels_on_request():
    dataset = from_counts([[30, 0], [0, 10], [30, 0], [0, 10]], gaps=[8, 0])
    assert root_table(fit(dataset, "c45")) == [(33, 0), (1, 10), (33, 0), (1, 10)]
    assert root_table(fit(dataset, "c45", grouping=True)) == [(66, 0), (2, 20)]


def test_c45_rules_drop_conditions():
    columns = np.random.default_rng(0).integers(2, size=(4, 400))
    labels = columns[0] & columns[1] | columns[2] & columns[3]
    dataset = dataset_of(
        {category(name, 2): column for name, column in zip("pqrs", columns, strict=True)}, labels
    )
    rules = fit(dataset, "c45", rules=True).body.rules
    found = sorted(
        "".join(atom.input for atom in atoms(rule.condition)) for rule in rules if rule.answer == 1
    )
    assert found == ["pq", "rs"]


@pytest.mark.parametrize(("levels", "classes"), [(6, 4), (12, 3), (13, 2)])
def test_cart_finds_the_best_subset(levels, classes):
    table = np.random.default_rng(levels).integers(1, 12, (levels, classes))
    sides = (
        table[list(s)].sum(axis=0) for n in range(1, levels // 2 + 1) for s in combinations(range(levels), n)
    )
    best = max(measures.gini_gain([side, table.sum(axis=0) - side]) for side in sides)
    model = fit(from_counts(table[1:].tolist(), gaps=table[0].tolist()), "cart", max_depth=1, prune="none")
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
def test_cart_learns_where_gaps_go(labels, tests):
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
    assert fit(dataset, "cart", alpha=float(caplog.messages[-1].split()[-1])) == model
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


def test_chaid_merges_any_nominal_levels_but_only_neighbouring_ordered_ones():
    table = [[40, 10], [10, 40], [41, 9], [39, 11]]
    assert root_table(fit(from_counts(table), "chaid")) == [(120, 30), (10, 40)]
    assert root_table(fit(from_counts(table, Kind.ORDERED), "chaid")) == [(40, 10), (10, 40), (80, 20)]


@pytest.mark.parametrize(
    ("gaps", "last_tests"),
    [([21, 19], ["x = v0001 or x is missing", "x = v0002"]), ([0, 60], ["x = v0002", "x is missing"])],
)
def test_chaids_gaps_float(gaps, last_tests):
    model = fit(from_counts([[50, 5], [30, 30], [12, 40]], Kind.ORDERED, gaps), "chaid")
    assert root_tests(model)[-2:] == last_tests


@pytest.mark.parametrize(
    ("kind", "has_gaps", "ways"),
    [(Kind.CATEGORY, False, 15), (Kind.ORDERED, False, 4), (Kind.ORDERED, True, 7)],
)
def test_chaid_multiplies_its_p_value_by_the_ways_to_merge(kind, has_gaps, ways):
    table = [[15, 5]] * 2 + [[5, 15]] * 3
    dataset = from_counts(table[:4], kind, table[4]) if has_gaps else from_counts(table, kind)
    p = chi2_contingency([[30, 10], [15, 45]], correction=False).pvalue
    assert root_tests(fit(dataset, "chaid", significance=p * ways * 1.001))
    assert not root_tests(fit(dataset, "chaid", significance=p * ways * 0.999))


@pytest.mark.parametrize("seed", range(6))
def test_chaid_merges_as_the_plain_algorithm_does(seed):
    random = np.random.default_rng(seed)
    table = random.integers(1, 60, (14, 3))
    groups = list(table)
    while len(groups) > 1:
        pairs = combinations(range(len(groups)), 2)
        p, i, j = max((chi2_contingency([groups[i], groups[j]]).pvalue, i, j) for i, j in pairs)
        if p <= 0.05:
            break
        groups[i] = groups[i] + groups.pop(j)
    assert root_table(fit(from_counts(table.tolist()), "chaid", max_depth=1)) == list(map(tuple, groups))


def test_chaid_groups_hundreds_of_levels():
    table = [[[10, 0, 0], [0, 10, 0], [0, 0, 10]][level % 3] for level in range(900)]
    assert root_table(fit(from_counts(table), "chaid")) == [(3000, 0, 0), (0, 3000, 0), (0, 0, 3000)]


def test_prism_covers_the_weather():
    weather = example("weather", "play")
    model = fit(weather, "prism")
    assert [(condition_text(rule.condition), rule.answer, rule.cover) for rule in model.body.rules[:4]] == [
        ("outlook = sunny and humidity = high", 0, 3),
        ("outlook = rain and wind = strong", 0, 2),
        ("outlook = overcast", 1, 4),
        ("humidity = normal and wind = weak", 1, 4),
    ]
    assert all(rule.cover == rule.correct for rule in model.body.rules)
    assert evaluate(model, weather).error == 0


def test_prism_learns_parity_and_keeps_to_its_minimum_cover_on_noise():
    random = np.random.default_rng(0)
    columns = {category(name, 2): random.integers(2, size=600) for name in "pqrstuvw"}
    assert training_error(dataset_of(columns, sum(list(columns.values())[:3]) % 2), "prism") == 0
    rules = fit(dataset_of(columns, random.integers(2, size=600)), "prism", min_cover=20).body.rules
    assert 0 < len(rules) <= 30 and min(rule.correct for rule in rules) >= 20


def test_leaf_rules_merge_conditions_and_differ_from_their_tree_only_on_shared_gaps():
    x = np.arange(90.0)
    dataset = dataset_of({number("x"): x}, [0] * 20 + [1] * 30 + [2] * 15 + [0] * 25, "abc")
    rules, tree = fit(dataset, "cart", rules=True), fit(dataset, "cart", missing="heaviest")
    texts = [condition_text(rule.condition) for rule in rules.body.rules]
    assert texts == ["x <= 19", "19 < x <= 49", "49 < x <= 64", "x > 64"]
    gap = Table(dataset.table.inputs, (np.array([math.nan]),), 1)
    assert (answers(rules, gap)[0], answers(tree, gap)[0]) == (0, 1)
