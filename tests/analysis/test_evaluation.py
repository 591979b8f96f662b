"""The measures of scores equal scikit-learn's."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.calibration import calibration_curve

import c50compile
from c50compile.analysis import evaluation
from c50compile.analysis.scores import groups, tables
from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.analysis.scores.intervals import rate_interval
from c50compile.data.table import Dataset, Table
from c50compile.ir.reference import Reference
from tests.helpers.cli import PENGUINS, run
from tests.helpers.loans import POLICY, loans
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model

LATER = loans(3000, 1).assign(w=np.random.default_rng(0).uniform(0.1, 5, 3000))


def counts_of(scores, is_event):
    """One group for each row, as if no two were alike."""
    zeros, ones = np.zeros(len(scores)), np.ones(len(scores))
    keys = np.column_stack([is_event, zeros, zeros, 1 - scores, scores])
    return ScoreCounts.of(groups.Groups(keys, ones, ones), 1)


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("options", [{"algorithm": "chaid"}, {"rules": True}, {"trials": 5}], ids=str)
def test_two_classes(options, weight, monkeypatch):
    monkeypatch.setattr(groups, "_FEWEST_BATCH_ROWS", 100)
    monkeypatch.setattr(groups, "_BATCH_CELLS", 1)
    model = c50compile.train(loans(4000, riskier=2.0), "default", **options)
    found, is_bad = model.evaluate(LATER, weight=weight), LATER.default == "bad"
    given = (is_bad, model.predict_proba(LATER)[:, 0])
    weighed = {"sample_weight": weight and LATER.w}
    false_rates, true_rates, _ = metrics.roc_curve(*given, **weighed)
    assert found.event == "bad" and found.auc > 0.55
    assert found.auc == approx(metrics.roc_auc_score(*given, **weighed), abs=1e-12)
    assert found.gini == approx(2 * found.auc - 1)
    assert found.ks == approx(abs(true_rates - false_rates).max(), abs=1e-12)
    assert found.brier == approx(metrics.brier_score_loss(*given, **weighed), abs=1e-12)
    assert found.error == approx(1 - metrics.accuracy_score(LATER.default, model.predict(LATER), **weighed))
    assert found.event_rate == approx(np.average(is_bad, weights=weighed["sample_weight"]))
    for band in found.gains:
        inside = (given[1] >= band.lowest) & (given[1] <= band.highest)
        weights = inside * (LATER.w if weight else 1)
        assert (band.rows, band.events) == approx((weights.sum(), (weights * is_bad).sum()))
    assert (found.gains[-1].cumulative_rows, found.gains[-1].cumulative_events) == (1, 1)


def test_more_classes_are_each_set_against_the_rest():
    penguins = pd.read_csv(PENGUINS)
    model = c50compile.train(penguins[::2], "species", max_leaves=3)
    found, chances = model.evaluate(penguins), model.predict_proba(penguins)
    each = [
        metrics.roc_auc_score(penguins.species == c, p) for c, p in zip(model.classes, chances.T, strict=True)
    ]
    assert [figures.auc for figures in found.classes] == approx(each)
    assert found.auc == approx(metrics.roc_auc_score(penguins.species, chances, multi_class="ovr"))
    assert found.log_loss == approx(metrics.log_loss(penguins.species, chances))
    assert found.brier == approx(((pd.get_dummies(penguins.species) - chances) ** 2).sum(axis=1).mean())
    assert not found.gains and "mean of each class against the rest" in str(found)
    one = model.evaluate(penguins, event="Chinstrap")
    assert one.auc == approx(each[1]) and sum(band.events for band in one.gains) == 68
    with pytest.raises(c50compile.C50Error, match=r'event: "Chinstrp" is not a class.*"Chinstrap"'):
        model.evaluate(penguins, event="Chinstrp")


def test_calibration_is_by_tenths():
    random = np.random.default_rng(0)
    scores = random.random(1000) ** 3
    is_event = random.random(1000) < scores
    gains, calibration = tables.band_tables(counts_of(scores, is_event))
    observed, predicted = calibration_curve(is_event, scores, n_bins=10, strategy="quantile")
    assert [band.observed for band in calibration] == approx(observed[::-1])
    assert [band.predicted for band in calibration] == approx(predicted[::-1])
    assert [band.lift for band in gains] == approx(observed[::-1] / is_event.mean())


def test_a_sliver_between_large_ties_gets_no_band_of_its_own():
    scores = np.repeat([0.01, 0.02, 0.03, *np.linspace(0.5, 0.9, 10)], [400, 1, 500, *[10] * 10])
    gains, _ = tables.band_tables(counts_of(scores, scores > 0.6))
    assert [band.rows for band in gains] == [100, 501, 400]


def test_the_interval_of_the_auc_is_delongs():
    random = np.random.default_rng(1)
    is_event = random.random(300) < 0.2
    scores = (random.random(300) + is_event / 3).round(1) / 2
    wins = (np.sign(scores[is_event, None] - scores[~is_event]) + 1) / 2
    error = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)) ** 0.5
    expected = (wins.mean() - 1.959964 * error, wins.mean() + 1.959964 * error)
    assert counts_of(scores, is_event).auc_interval == approx(expected)


def test_the_interval_of_a_rate_is_wilsons():
    """Newcombe's examples, in Statistics in Medicine 17 (1998)."""
    assert rate_interval(81 / 263, 263) == approx((0.2553, 0.3662), abs=1e-4)
    assert rate_interval(0, 20) == approx((0, 0.1611), abs=1e-4)


@pytest.mark.parametrize("scale", [1e-200, 1e-3, 1e200])
def test_the_scale_of_weights_changes_no_interval(scale):
    plain, scaled = (POLICY.evaluate(LATER.assign(w=LATER.w * by), weight="w") for by in (1, scale))
    assert scaled.auc_interval == approx(plain.auc_interval)
    assert scaled.calibration[0].interval == approx(plain.calibration[0].interval)


def test_rows_of_one_class_have_no_auc():
    for label in ("bad", "good"):
        found = POLICY.evaluate(LATER[LATER.default == label])
        assert (found.auc, found.ks) == (None, None) and found.brier > 0 and "AUC" not in str(found)
        json.dumps(found.as_dict(), allow_nan=False)


def test_decisions_have_their_event_rates(tmp_path):
    POLICY.save(tmp_path / "m.c50")
    LATER.to_csv(tmp_path / "later.csv", index=False)
    found = json.loads(run("evaluate", tmp_path / "m.c50", tmp_path / "later.csv", "--json").stdout)
    assert {"auc", "gini", "ks", "brier", "gains", "calibration"} <= found.keys()
    expected = (LATER.default == "bad").groupby(POLICY.decide(LATER)).agg(["size", "mean"])
    assert [line["decision"] for line in found["decisions"]] == ["approve", "refer", "decline"]
    for line in found["decisions"]:
        assert [line["rows"], line["event_rate"]] == approx(expected.loc[line["decision"]].tolist())
    assert "share of events" in run("evaluate", tmp_path / "m.c50", tmp_path / "later.csv").stdout


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_every_kind_of_model(kind):
    model = scored_model(0, kind)
    rows, reference, classes = random_rows(model, 200), Reference(model), model.schema.target.classes
    truths = np.arange(len(rows)) % max(2, len(classes))
    dataset = Dataset(Table.from_rows(model.schema.inputs, rows), model.schema.target, truths.astype(float))
    found, predictions = evaluation.evaluate(model, dataset), list(map(reference.predict, rows))
    for label in range(len(classes)):
        chances = [prediction.probabilities[label] for prediction in predictions]
        assert found.classes[label].brier == approx(metrics.brier_score_loss(truths == label, chances))
    if model.decide:
        outcomes = [reference.decision(*pair).outcome for pair in zip(rows, predictions, strict=True)]
        assert [line.rows for line in found.decisions] == list(map(outcomes.count, model.decide.outcomes))
    assert str(replace(found, rows=7)).split()[:2] == ["rows", "7"]
