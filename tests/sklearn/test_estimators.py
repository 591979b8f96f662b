import pickle
from unittest import SkipTest

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    estimator_checks_generator,
)

import c50compile
from c50compile import sklearn as ours
from c50compile.sklearn import C50Classifier, CARTRegressor, MDLPDiscretizer
from tests.helpers.cli import PENGUINS

TABLE = pd.read_csv(PENGUINS)
X, Y = TABLE.drop(columns="species"), TABLE.species

# Weights are relative, as in C5.0, and do not stand for repeated rows.
CANNOT_APPLY = {"check_sample_weight_equivalence_on_dense_data"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ours.__all__)
def test_scikit_learns_own_checks(name):
    estimator, failures = getattr(ours, name)(), {}
    for instance, check in estimator_checks_generator(estimator):
        try:
            check(instance)
        except SkipTest:
            continue
        except Exception as error:
            failures[check.func.__name__] = str(error).strip()[:300]
    assert set(failures) == CANNOT_APPLY, failures
    check_dataframe_column_names_consistency(name, estimator)


@pytest.mark.parametrize("algorithm", ["C50", "C45", "ID3", "CART", "CHAID", "PRISM", "Compact", "Segments"])
def test_an_estimator_learns_what_train_does(algorithm):
    estimator = getattr(ours, f"{algorithm}Classifier")().fit(X, Y)
    assert estimator.model_ == c50compile.train(PENGUINS, "species", algorithm=algorithm.lower())
    assert estimator.score(X, Y) > 0.9
    assert estimator.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "has", "lacks"),
    [
        ("C50Classifier", {"trials", "winnow", "costs", "types"}, {"alpha", "algorithm"}),
        ("CARTRegressor", {"alpha", "max_leaves"}, {"costs", "class_weight", "trials"}),
        ("PRISMClassifier", {"min_cover", "class_weight"}, {"max_depth", "rules"}),
    ],
)
def test_an_estimator_has_its_own_learners_options(name, has, lacks):
    assert getattr(ours, name)().get_params().keys() & (has | lacks) == has


def test_grid_search_and_pickle():
    grid = {"c50classifier__rules": [False, True], "c50classifier__trials": [1, 3]}
    search = GridSearchCV(make_pipeline(C50Classifier()), grid, cv=2, error_score="raise").fit(X, Y)
    assert search.best_score_ > 0.9
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(search)).predict_proba(X), search.predict_proba(X)
    )


def test_frames_and_lists_give_one_model():
    expected = C50Classifier().fit(X, Y)
    assert C50Classifier().fit(pl.from_pandas(X), pl.from_pandas(Y)).model_ == expected.model_
    rows = X.to_numpy().tolist()
    assert C50Classifier().fit(rows, Y.tolist()).predict(rows).tolist() == expected.predict(X).tolist()


def test_weights_are_relative_and_zero_leaves_a_row_out():
    weights = np.arange(len(X)) % 3
    weighted = C50Classifier().fit(X, Y, sample_weight=weights).model_
    assert weighted != C50Classifier().fit(X, Y).model_
    assert weighted == C50Classifier().fit(X[weights > 0], Y[weights > 0], 4 * weights[weights > 0]).model_


@pytest.mark.parametrize("weights", ["balanced", {"Chinstrap": 8}])
def test_class_weight(weights):
    estimator = C50Classifier(class_weight=weights).fit(X, Y)
    assert estimator.model_ == c50compile.train(TABLE, "species", class_weights=weights)


def test_importances_are_scikit_learns_for_the_same_regression_tree():
    rows = TABLE.dropna()
    numbers, masses = rows[["bill_length_mm", "flipper_length_mm"]], rows.body_mass_g
    estimator = CARTRegressor(max_depth=3, prune="none", min_leaf=10, min_split=20).fit(numbers, masses)
    peer = DecisionTreeRegressor(max_depth=3, min_samples_leaf=10).fit(numbers, masses)
    np.testing.assert_allclose(estimator.feature_importances_, peer.feature_importances_, atol=1e-4)


def test_a_column_that_is_left_out_has_no_importance():
    estimator = C50Classifier(rules=True).fit(X.assign(penguin_id=range(len(X))), Y)
    assert "penguin_id" not in estimator.model_.inputs
    assert estimator.feature_importances_[-1] == 0


def test_mdlp_cuts_iris():
    iris = load_iris()
    bins = MDLPDiscretizer().fit(iris.data[:, :1], iris.target)
    assert bins.cuts_[0].tolist() == [5.55, 6.15]
    np.testing.assert_array_equal(bins.transform([[5.55], [5.6], [9], [np.nan]])[:, 0], [0, 1, 2, np.nan])


@pytest.mark.parametrize("stray", [None, 1])
def test_labels_of_mixed_types_are_refused(stray):
    with pytest.raises(c50compile.C50Error, match="y mixes"):
        C50Classifier().fit(X, np.array([stray, *Y[1:]], object))
