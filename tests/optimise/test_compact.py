from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from c50compile.analysis.check.findings import check
from c50compile.analysis.evaluation import evaluate
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf
from c50compile.language.printer import to_text
from c50compile.support.errors import C50Error
from tests.learn.samples import answers, category, columns_tested, dataset_of, every_kind, fit, number


def leaves(dataset, **choices):
    return size_of(fit(dataset, "compact", **choices)).leaves


def test_at_the_size_of_c50_it_is_better_on_new_rows():
    dataset = every_kind(1, rows=6000)
    train, test = dataset.take(slice(2000)), dataset.take(slice(2000, None))
    c50 = fit(train, "c50")
    compact = fit(train, "compact", max_leaves=size_of(c50).leaves)
    assert evaluate(compact, test).error < evaluate(c50, test).error


@pytest.mark.parametrize("classes", ["abc", ""])
def test_parsimony_trades_leaves_and_a_limit_takes_its_place(classes):
    dataset = every_kind(2, rows=1500, classes=classes)
    assert leaves(dataset, parsimony=0) > leaves(dataset, parsimony=2) > leaves(dataset, parsimony=10) >= 2
    assert [leaves(dataset, max_leaves=size) for size in (1, 2, 7)] == [1, 2, 7]
    with pytest.raises(C50Error, match="takes the place of cross-validation"):
        leaves(dataset, max_leaves=5, parsimony=1)


def test_the_search_finds_the_tree_that_greedy_growth_misses():
    """The decoy has the best gain, and no tree of four leaves that starts with it is right."""
    random = np.random.default_rng(0)
    a, b = random.random((2, 2000)) < 0.6
    decoy = (a ^ b) ^ (random.random(2000) < 0.25)
    dataset = dataset_of({number("decoy"): decoy, number("a"): a, number("b"): b}, a ^ b)
    assert evaluate(fit(dataset, "cart", max_leaves=4), dataset).error > 0.1
    assert evaluate(fit(dataset, "compact", max_leaves=4), dataset).error == 0


def test_of_two_tests_that_part_the_rows_alike_the_wider_margin_wins():
    """Both columns part the first two classes, and in `wide` the third class lies between them."""
    wide = np.r_[np.arange(20), np.arange(80, 100), np.arange(20, 80)]
    labels = np.r_[[0] * 20, [1] * 20, [2] * 60]
    dataset = dataset_of({number("narrow"): np.arange(100), number("wide"): wide}, labels, "abc")
    assert columns_tested(fit(dataset, "compact")) == ["narrow", "wide"]


def test_steps_in_a_number_are_found_exactly_however_large_its_mean():
    x = np.arange(100.0).repeat(3)
    steps = 1e9 + np.select([x < 20, x < 70], [0, 0.5], 4)
    dataset = dataset_of({number("x"): x}, steps, "")
    model = fit(dataset, "compact")
    assert size_of(model).leaves == 3 and (answers(model, dataset.table) == steps).all()


@pytest.mark.parametrize("levels", [300, 3000])
def test_a_column_of_identifiers_is_not_taken_for_a_signal(levels):
    random = np.random.default_rng(0)
    x = random.normal(size=levels)
    dataset = dataset_of(
        {category("id", levels): range(levels), number("x"): x}, x > random.normal(size=levels)
    )
    assert set(columns_tested(fit(dataset, "compact"))) == {"x"}


def test_the_commonest_of_very_many_levels_keep_their_own_bins():
    shops = np.concatenate([np.arange(2000), np.arange(1960, 2000).repeat(50)])
    dataset = dataset_of({category("shop", 2000): shops}, (shops >= 1960) & (shops % 2 == 1))
    assert evaluate(fit(dataset, "compact"), dataset).error == 0


@pytest.mark.parametrize("choices", [{}, {"min_leaf": 20}])
def test_costs_shape_the_tree_and_leave_its_counts_true(choices):
    random = np.random.default_rng(0)
    x = random.random(3000).round(2)
    dataset = dataset_of({number("x"): x}, random.random(3000) < np.where(x > 0.8, 0.3, 0.02))
    assert leaves(dataset) == 1
    model = fit(dataset, "compact", costs="a,b:10", **choices)
    assert (answers(model, dataset.table) == (x > 0.8)).mean() > 0.98
    assert model.body.counts[0] == tuple(np.bincount(dataset.answers.astype(int)))


@pytest.mark.parametrize(("classes", "event"), [("ab", "a"), ("ab", "b"), ("", None)])
def test_monotone_directions_hold_and_cost_little_where_they_are_true(classes, event):
    dataset = every_kind(3, rows=1500, classes=classes)
    true, false = ("down", "up") if event == "a" else ("up", "down")
    names = ("number", "single", "whole", "grade", "day")
    free, right, wrong = (
        fit(dataset, "compact", event=event, max_leaves=16, monotone=way and dict.fromkeys(names, way))
        for way in (None, true, false)
    )
    assert not check(to_text(right)).errors and not check(to_text(wrong)).errors
    errors = [
        np.abs(answers(model, dataset.table) - dataset.answers).mean() for model in (free, right, wrong)
    ]
    assert errors[1] < 1.2 * errors[0] < errors[2]


@pytest.mark.parametrize(("seed", "classes"), list(product(range(2), ["ab", "abcd"])))
def test_its_rules_decide_as_its_tree_does_and_are_fewer(seed, classes):
    dataset = every_kind(seed, rows=1000, classes=classes)
    tree, rules = fit(dataset, "compact"), fit(dataset, "compact", rules=True)
    assert (answers(rules, dataset.table) == answers(tree, dataset.table)).all()
    labels = [int(node.answer) for node in tree.body.nodes if isinstance(node, Leaf)]
    assert size_of(rules).rules <= len(labels) - np.bincount(labels).max()
    assert sum(rule.cover for rule in rules.body.rules) + sum(rules.body.otherwise.counts) == 1000
    assert 1 <= size_of(fit(dataset, "compact", rules=True, max_rules=3)).rules <= 3


def test_a_few_heavy_rows_outweigh_many_light_ones():
    x = np.tile([0, 0, 0, 1, 1, 1], 50)
    dataset = dataset_of({number("x"): x}, np.tile([0, 0, 1, 1, 1, 0], 50))
    heavy = replace(dataset, weights=np.tile([1, 1, 9.0], 100))
    assert (answers(fit(dataset, "compact"), dataset.table) == x).all()
    assert (answers(fit(heavy, "compact"), dataset.table) == 1 - x).all()
