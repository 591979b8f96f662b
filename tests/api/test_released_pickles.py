"""Pickles made by release 0.2 still load, with the answers that they gave then. Never make them again."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from c50compile import sklearn as ours
from tests.helpers.cli import PENGUINS

FOLDER = Path(__file__).with_name("released")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
ESTIMATORS = [name for name in ANSWERS if name != "Model"]
TABLE = pd.read_csv(PENGUINS)
ROWS = TABLE.iloc[[0, 3, 40, 80, 150, 200, 250, 300, 343]]  # The second has no measurements.

# A later scikit-learn warns of any pickle that an earlier one made.
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


def loaded(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_the_answers_are_the_same(name):
    thing, then = loaded(name), ANSWERS[name]
    for again in (thing, pickle.loads(pickle.dumps(thing))):
        rows = ROWS[getattr(again, "feature_names_in_", ROWS.columns)]
        methods = then.keys() & {"predict", "predict_proba", "transform"}
        assert methods
        for method in methods:
            now = pd.DataFrame(getattr(again, method)(rows))
            pd.testing.assert_frame_equal(
                now, pd.DataFrame(then[method]), check_dtype=False, rtol=1e-12, atol=1e-14
            )
        if "fingerprint" in then:
            assert getattr(again, "model_", again).fingerprint == then["fingerprint"]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_unfitted_estimator_keeps_its_parameters_and_can_be_fitted(name):
    estimator = loaded(f"{name}-unfitted")
    assert type(estimator) is getattr(ours, name)
    assert ANSWERS[name]["parameters"].items() <= estimator.get_params().items()
    X = TABLE[loaded(name).feature_names_in_]
    y = TABLE.body_mass_g.fillna(4000) if name == "CARTRegressor" else TABLE.species
    fitted = clone(estimator).fit(X, y)
    if name.endswith("Discretizer"):
        np.testing.assert_array_equal(fitted.transform(X), loaded(name).transform(X))
    else:
        assert fitted.score(X, y) > 0.8
