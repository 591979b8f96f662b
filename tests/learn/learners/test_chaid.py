"""What makes CHAID the algorithm that it is named for."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2_contingency, f_oneway

from c50compile.analysis.evaluation import evaluate
from c50compile.ir.schema import Kind
from c50compile.ir.size import size_of
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from tests.learn.samples import (
    category,
    dataset_of,
    every_kind,
    fit,
    from_counts,
    number,
    root_table,
    root_tests,
)


def test_chaid_merges_any_nominal_levels_but_only_neighbouring_ordered_ones():
    table = [[40, 10], [10, 40], [41, 9], [39, 11]]
    assert root_table(fit(from_counts(table), "chaid")) == [(120, 30), (10, 40)]
    assert root_table(fit(from_counts(table, Kind.ORDERED), "chaid")) == [(40, 10), (10, 40), (80, 20)]


@pytest.mark.parametrize(
    ("missing", "last_tests"),
    [([21, 19], ["x = v0001 or x is missing", "x = v0002"]), ([0, 60], ["x = v0002", "x is missing"])],
)
def test_chaids_missing_values_float(missing, last_tests):
    model = fit(from_counts([[50, 5], [30, 30], [12, 40]], Kind.ORDERED, missing), "chaid")
    assert root_tests(model)[-2:] == last_tests


@pytest.mark.parametrize(
    ("kind", "has_missing", "ways"),
    [(Kind.CATEGORY, False, 15), (Kind.ORDERED, False, 4), (Kind.ORDERED, True, 7)],
)
def test_chaid_multiplies_its_p_value_by_the_ways_to_merge(kind, has_missing, ways):
    table = [[15, 5]] * 2 + [[5, 15]] * 3
    dataset = from_counts(table[:4], kind, table[4]) if has_missing else from_counts(table, kind)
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


def by_level(means, rows=30, kind=Kind.CATEGORY):
    levels = np.arange(len(means)).repeat(rows)
    answers = np.array(means)[levels] + np.tile(np.linspace(-1, 1, rows), len(means))
    return dataset_of({category("x", len(means), kind): levels}, answers, ())


def test_for_a_number_levels_merge_where_their_means_are_alike():
    model = fit(by_level([10, 20, 10.05, 20.05]), "chaid")
    assert root_tests(model) == ["x in {v0000, v0002}", "x in {v0001, v0003}"]
    assert [leaf.answer for leaf in model.body.nodes[1:]] == pytest.approx([10.025, 20.025])
    assert len(root_tests(fit(by_level([10, 20, 10.05, 20.05], kind=Kind.ORDERED), "chaid"))) == 4


def test_for_a_number_the_level_is_that_of_the_analysis_of_variance():
    dataset = by_level([0, 0.4])
    chance = f_oneway(*dataset.answers.reshape(2, -1)).pvalue
    assert root_tests(fit(dataset, "chaid", significance=chance * 1.001))
    assert not root_tests(fit(dataset, "chaid", significance=chance * 0.999))


def test_for_a_number_constants_noise_and_hundreds_of_levels():
    x, random = np.arange(400) % 2, np.random.default_rng(0)
    assert len(root_tests(fit(dataset_of({number("x"): x}, 1e9 + x, ()), "chaid"))) == 2
    assert not root_tests(fit(dataset_of({number("x"): x}, [0.1] * 400, ()), "chaid"))
    for input, codes in ((number("x"), random.random(400)), (category("id", 400), range(400))):
        assert not root_tests(fit(dataset_of({input: codes}, random.normal(size=400), ()), "chaid"))
    assert len(root_tests(fit(by_level([0, 5, 9] * 200, rows=6), "chaid"))) == 3


def test_for_a_number_every_type_trains_within_any_size():
    dataset = every_kind(3, rows=1500, classes="")
    models = [fit(dataset, "chaid", max_leaves=limit) for limit in (1, 2, 3, 7, None)]
    assert [size_of(model).leaves for model in models[:-1]] == [1, 2, 3, 7]
    errors = [evaluate(model, dataset).error for model in models]
    assert errors == sorted(set(errors), reverse=True)
    assert all(parse(to_text(model)) == model for model in (*models, fit(dataset, "chaid", rules=True)))
