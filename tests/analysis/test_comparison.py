import json

import pytest

import c50compile
from c50compile.analysis import comparison
from tests.helpers.cli import PENGUINS, run
from tests.helpers.loans import loans

LEARNERS = {"constant": {"min_split": 10**6}, "weighted": {"class_weights": "balanced", "max_leaves": 8}}


def order(found):
    return [standing.learner for standing in found.standings]


def test_a_constant_model_is_not_first_on_a_rare_event():
    rows = loans(3000)
    found = c50compile.compare(rows, "default", LEARNERS, cv=3)
    assert order(found) == ["weighted", "constant"] and str(found).endswith("by AUC.")
    assert found.standings[1].auc == pytest.approx(0.5, abs=0.01)
    for by in ("error", "log-loss", "log_loss"):
        assert order(c50compile.compare(rows, "default", LEARNERS, cv=3, by=by)) == ["constant", "weighted"]


def test_the_figures_are_those_of_cross_validation():
    (standing,) = json.loads(
        run("compare", PENGUINS, "--target", "species", "--algorithm", "c50", "--json").stdout
    )
    expected = c50compile.cross_validate(PENGUINS, "species")
    assert (standing["auc"], standing["log_loss"]) == (expected.auc, expected.log_loss)


def test_a_large_table_is_sampled_and_the_result_says_so(monkeypatch, caplog):
    monkeypatch.setattr(comparison, "_GREATEST_SAMPLE", 500)
    rows = loans(3000)
    found = c50compile.compare(rows, "default", LEARNERS, cv=3)
    assert str(found).endswith("All figures are for a sample of 500 of the 3,000 rows.")
    assert "so its figures are rough" in caplog.text
    whole = c50compile.compare(rows, "default", LEARNERS, cv=3, sample=3000)
    assert (found.rows, whole.rows) == (500, 3000) and "sample" not in str(whole)
    assert order(found)[1] == order(whole)[1] == "constant"  # Its error is the share of the rarer class.
    assert found.standings[1].error == pytest.approx(whole.standings[1].error, abs=1 / 500)


def test_a_sample_that_loses_the_rare_event_is_refused():
    rows = {"x": [row % 7 for row in range(1000)], "y": ["bad"] * 4 + ["good"] * 996}
    with pytest.raises(c50compile.C50Error, match=r'0 rows of "bad", too few .* sample=1000 takes them all'):
        c50compile.compare(rows, "y", "c50", sample=100)


def test_a_figure_that_there_is_not_is_refused():
    with pytest.raises(c50compile.C50Error, match="needs costs for every learner"):
        c50compile.compare(PENGUINS, "species", by="cost")
    with pytest.raises(c50compile.C50Error, match="needs classes"):
        c50compile.compare(PENGUINS, "body_mass_g", "cart", regression=True, by="auc")
