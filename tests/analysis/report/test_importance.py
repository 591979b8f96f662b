import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance as peer_importance
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import c50compile
from c50compile.analysis.report import importance
from c50compile.analysis.report.inputs import split_gains
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_labelled
from tests.helpers.loans import POLICY, loans


def measured(model, data):
    dataset = read_labelled(data, model.definition.schema, ReadOptions())
    return importance.permutation_importance(model.definition, dataset)


def fitted(measure):
    random = np.random.default_rng(1)
    inputs = pd.DataFrame(random.normal(size=(5000, 3)), columns=["a", "b", "c"])
    signal = 2 * inputs.a + inputs.b + 0.5 * inputs.c + random.normal(size=5000)
    truth = {"AUC": (signal > 3) * 1, "error": np.digitize(signal, [-1, 1]), "RMSE": signal}[measure]
    learner = DecisionTreeRegressor if measure == "RMSE" else DecisionTreeClassifier
    return learner(max_depth=6, min_samples_leaf=20, random_state=0).fit(inputs, truth), inputs, truth


@pytest.mark.parametrize(
    ("measure", "scoring", "most_rows"),
    [
        ("AUC", "roc_auc", 50_000),
        ("AUC", "roc_auc", 3_000),
        ("error", "accuracy", 50_000),
        ("RMSE", "neg_root_mean_squared_error", 50_000),
    ],
)
def test_shuffling_loses_what_it_does_in_scikit_learn(measure, scoring, most_rows, monkeypatch):
    monkeypatch.setattr(importance, "_MOST_ROWS", most_rows)
    peer, inputs, truth = fitted(measure)
    found = measured(c50compile.from_sklearn(peer), inputs.assign(target=truth))
    expected = peer_importance(peer, inputs, truth, scoring=scoring, random_state=0).importances_mean
    assert (found.measure, found.rows) == (measure, min(5000, most_rows))
    assert [found.effects[name].loss for name in inputs] == pytest.approx(expected, rel=0.08, abs=0.012)


@pytest.mark.parametrize("measure", ["AUC", "error", "RMSE"])
def test_gains_are_those_of_scikit_learn(measure):
    peer, inputs, _ = fitted(measure)
    gains = split_gains(c50compile.from_sklearn(peer).definition)
    assert [gains.get(name, 0) for name in inputs] == pytest.approx(peer.feature_importances_)


def test_an_input_of_the_decision_alone_changes_decisions_and_not_the_score():
    effects = measured(POLICY, loans(2000)).effects
    assert effects["months"].loss == effects["ratio"].loss == 0
    assert effects["months"].changed > 0.05 and effects["ratio"].changed > 0.05


def test_an_operand_matters_through_what_is_derived_from_it():
    model = c50compile.loads(
        "c50 2\ntarget y: a, b\ninput x: number\nderive twice = 2 * x\n"
        "rules first {\n twice > 99 -> b\n otherwise a\n}"
    )
    effects = measured(model, {"x": range(100), "y": ["a"] * 50 + ["b"] * 50}).effects
    assert effects["x"] == effects["twice"] and effects["x"].loss == pytest.approx(0.5, abs=0.06)
