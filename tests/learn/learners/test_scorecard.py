"""Scorecards: their bins, their choice of inputs, and their scale."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import c50compile
from c50compile.analysis.check.findings import check
from c50compile.ir.factors import has_factors
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Kind
from c50compile.ir.size import tests_by_input as inputs_tested
from c50compile.language.parser import parse
from c50compile.language.printer import branch_text, to_text
from c50compile.learn.learners.scorecard.classing import Classing, Rows
from c50compile.learn.learners.scorecard.logistic import selected
from c50compile.support.errors import C50Error
from tests.learn.samples import category, dataset_of, every_kind, fit, from_counts, number


def card(dataset, **choices):
    return fit(dataset, "scorecard", **choices)


def lines(model):
    (tree,) = model.body.members
    return {branch_text(branch): tree.nodes[branch.child].answer for branch in tree.nodes[0].branches}


def applicants(rows=6000):
    """Risk rises with debt, falls with age, and is least at a middling term. The rest tells nothing new."""
    random = np.random.default_rng(0)
    debt, age, term, noise = random.normal(size=(4, rows)).round(2)
    columns = {number("debt"): debt, number("age"): age, number("term"): term, number("noise"): noise}
    columns |= {number("copy"): debt, category("branch", 300): random.integers(300, size=rows)}
    return dataset_of(columns, random.logistic(size=rows) < 1.5 * debt - 0.6 * age + abs(term) - 3)


@pytest.mark.parametrize("event", "ab")
@pytest.mark.parametrize("scale", [(600, 50, 20), (1000, 2, 100)])
def test_points_are_on_the_scale(event, scale):
    base, odds, double = scale
    dataset = from_counts([[32_000, 1000], [8000, 1000], [1000, 1000]], Kind.ORDERED)
    model = card(dataset, event=event, base_score=base, base_odds=odds, points_to_double=double)
    for level, against_b in zip(dataset.table.inputs[0].levels, (32, 8, 1), strict=True):
        found, against = Reference(model).predict((level,)), against_b if event == "b" else 1 / against_b
        assert (
            found.points
            == round(found.points)
            == pytest.approx(base + double * np.log2(against / odds), abs=1.2)
        )
        assert found.probabilities[1] == pytest.approx(1 / (1 + against_b), rel=0.04)
    assert model.monotone == (("x", "up" if event == "b" else "down"),)


def test_it_keeps_the_inputs_that_tell_something_and_proves_their_directions(caplog):
    with caplog.at_level(logging.INFO, "c50compile"):
        model = card(applicants())
    assert list(inputs_tested(model)) == ["debt", "age", "term"] and has_factors(model)
    assert "Proved monotone: debt up, age down, term" in check(to_text(model)).notes[0]
    assert 'not monotone in "term", but' in "\n".join(caplog.messages)
    assert list(inputs_tested(card(applicants(), max_inputs=1))) == ["debt"]


def test_an_input_bends_only_if_it_is_told_to():
    dataset = from_counts([[100, 100], [900, 100], [100, 100]], Kind.ORDERED)
    first, middle, last, _ = lines(card(dataset, monotone={"x": "any"})).values()
    assert first == last == 0 < middle and len(lines(card(dataset))) == 3


def test_bins_obey_their_limits():
    for tree in card(applicants(), max_bins=3, min_leaf=900).body.members:
        *known, missing = tree.weights[1:]
        assert len(known) <= 3 and min(known) >= 900 and sum(known) == 6000 and not missing


def test_missing_values_and_rare_levels():
    table = [[900, 100], [500, 500], [890, 110], *[[2, 6]] * 9]
    model = card(from_counts(table, missing=[99, 1]))
    points = lines(model)
    assert list(points) == ["x in {v0000, v0002}", "x = v0001", "else", "x is missing"]
    assert points["x is missing"] > points["x in {v0000, v0002}"] > points["x = v0001"] > points["else"] == 0
    assert Reference(model).predict(("new",)) == Reference(model).predict(("v0005",))
    # Too few missing values to judge by have the odds of all rows.
    model = card(from_counts(table[:2], missing=[0, 3]))
    assert Reference(model).predict((None,)).probabilities[1] == pytest.approx(0.3, abs=0.01)


def test_the_fit_is_a_ridge_logistic_regression():
    random = np.random.default_rng(1)
    bins, evidence = random.integers(4, size=(3, 3000), dtype=np.uint8), random.normal(size=(3, 4))
    design = np.take_along_axis(evidence, bins.astype(int), axis=1).T
    is_event, weights = random.logistic(size=3000) < design @ [2, 1, 0.5] - 3, random.exponential(size=3000)
    inputs = [
        Classing(number("x"), *own, [], weights, each, 0, 1, None, False)
        for *own, each in zip(bins, evidence, strict=True)
    ]
    peer = LogisticRegression(C=0.5, tol=1e-9).fit(design, is_event, weights)
    _, coefficients = selected(inputs, Rows(weights, weights * is_event), None)
    assert coefficients == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_every_type_trains_and_each_bin_has_the_rows_that_it_counted(seed):
    dataset = every_kind(seed, rows=1500, classes="ab")
    model = card(dataset, costs="a,b:3")
    assert parse(to_text(model)) == model and len(model.body.members) >= 6
    reference = Reference(model.for_terms)
    named = [reference.named(row) for row in dataset.table.rows()]
    for tree in model.body.members:
        taken = [reference.branch_taken(tree.nodes[0], values) for values in named]
        assert np.bincount(taken, minlength=len(tree.nodes))[1:].tolist() == list(tree.weights[1:])
    weighted = card(replace(dataset, weights=np.random.default_rng(seed).exponential(size=1500)))
    assert parse(to_text(weighted)) == weighted


@pytest.mark.parametrize(
    ("classes", "choices", "message"),
    [
        ("abc", {}, "needs two classes"),
        ("", {}, "learns classes"),
        ("ab", {"rules": True}, "table of points"),
    ],
)
def test_refusals(classes, choices, message):
    with pytest.raises(C50Error, match=message):
        card(every_kind(0, rows=30, classes=classes), **choices)


def test_a_column_that_gives_the_answer_away_has_finite_points():
    rows = {"x": [0] * 500 + [1] * 20, "y": ["good"] * 500 + ["bad"] * 20}
    assert c50compile.train(rows, "y", algorithm="scorecard").predict({"x": [0, 1]}).tolist() == [
        "good",
        "bad",
    ]
