import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xgboost

from c50compile import C50Error, from_xgboost
from tests.exchange.boosters import tables
from tests.exchange.boosters.tables import (
    NUMBERS,
    POSITIVE,
    SIGNAL,
    TABLE,
    THREE,
    TWO,
    answers,
    inputs_of,
    probes,
)

SMALL = {"n_estimators": 10, "max_depth": 4, "enable_categorical": True, "n_jobs": 1}
assert_same = partial(tables.assert_same, tolerance=2e-5)  # XGBoost adds up in float32.


def classifier(y=TWO, table=TABLE, **settings):
    return xgboost.XGBClassifier(**SMALL | settings).fit(table, y)


def regressor(y=SIGNAL, table=TABLE, **settings):
    return xgboost.XGBRegressor(**SMALL | settings).fit(table, y)


MODELS = {
    "two classes": lambda: classifier(THREE == 0),
    "three classes": lambda: classifier(THREE),
    "softmax": lambda: classifier(THREE, objective="multi:softmax", base_score=0.3),
    "sets of categories": lambda: classifier(max_cat_to_onehot=1),
    "dart": lambda: classifier(booster="dart", rate_drop=0.5),
    "forest": lambda: classifier(THREE, n_estimators=2, num_parallel_tree=3, subsample=0.6),
    "missing is -999": lambda: classifier(missing=-999),
    "missing is 0": lambda: classifier(missing=0),
    "no split": lambda: classifier(gamma=1e9),
    "shares": lambda: regressor(POSITIVE / POSITIVE.max(), objective="reg:logistic"),
    "raw": lambda: regressor(THREE == 0, objective="binary:logitraw"),
    "quantile": lambda: regressor(objective="reg:quantileerror", quantile_alpha=0.8),
    **{
        name: lambda name=name: regressor(POSITIVE, objective=name)
        for name in (
            *("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror", "reg:absoluteerror"),
            *("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"),
        )
    },
}


@pytest.mark.parametrize("name", MODELS)
def test_answers_equal_xgboost_s(name):
    fitted = MODELS[name]()
    rows = probes(model := from_xgboost(fitted), TABLE)
    assert_same(model, rows, answers(fitted, rows))


def test_pruned_trees_and_survival_times():
    data = xgboost.DMatrix(NUMBERS, SIGNAL, label_lower_bound=POSITIVE, label_upper_bound=POSITIVE)
    for settings in ({"tree_method": "exact", "gamma": 20}, {"objective": "survival:aft", "base_score": 2}):
        booster = xgboost.train(settings | {"nthread": 1}, data, 5)
        rows = probes(model := from_xgboost(booster), NUMBERS)
        assert_same(model, rows, booster.inplace_predict(rows))


def test_an_unseen_category_which_xgboost_refuses_is_missing():
    model = from_xgboost(fitted := classifier())
    assert inputs_of(model)["city"] == ("category", *TABLE["city"].cat.categories)
    assert (inputs_of(model)["code"], inputs_of(model)["owner"]) == (("category", 30, 10, 20), ("boolean",))
    assert_same(
        model, TABLE.assign(city=TABLE["city"].astype(object).fillna("Bern")), fitted.predict_proba(TABLE)
    )


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_an_estimator_stops_at_its_best_iteration_and_a_booster_does_not(suffix, tmp_path):
    fitted = xgboost.XGBClassifier(**SMALL, early_stopping_rounds=2)
    fitted.fit(TABLE, THREE, eval_set=[(TABLE, np.where(np.arange(len(TABLE)) % 2, THREE, 0))], verbose=False)
    fitted.save_model(path := tmp_path / f"m.{suffix}")
    model, whole = from_xgboost(path), from_xgboost(fitted.get_booster())
    assert model == from_xgboost(fitted) != whole
    assert_same(model, TABLE, fitted.predict_proba(TABLE))
    assert_same(whole, TABLE, fitted.get_booster().inplace_predict(TABLE))


def test_an_array_s_categories_are_its_codes():
    array = np.column_stack([TABLE["code"].astype(float), TABLE["whole"]])
    fitted = regressor(table=array, feature_types=["c", "q"], missing=7)
    array[:5, 0] = -1, 7, np.nan, 0, 99
    assert_same(from_xgboost(fitted), array, fitted.predict(array))


def test_categories_that_xgboost_loses_come_from_the_frame(tmp_path):
    table = pd.DataFrame({"city": pd.Categorical.from_codes(THREE, ["Köln", "Oslo", "Århus"])})
    fitted = regressor(table=table)
    saved = json.loads(fitted.get_booster().save_raw("json")) | {"version": [2, 1, 0]}
    del saved["learner"]["gradient_booster"]["model"]["cats"]
    (older := tmp_path / "m.json").write_text(json.dumps(saved))
    for source in (fitted, older):
        with pytest.raises(C50Error, match=r'categories of "city".*data='):
            from_xgboost(source)
        assert_same(from_xgboost(source, data=table), table, fitted.predict(table))
    with pytest.raises(C50Error, match="other categories"):
        from_xgboost(
            fitted, data=table.assign(city=table["city"].cat.reorder_categories(["Oslo", "Köln", "Århus"]))
        )


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: xgboost.XGBRegressor(booster="gblinear").fit(NUMBERS, SIGNAL), "linear booster.*gbtree"),
        (lambda: regressor(np.column_stack([SIGNAL, POSITIVE])), "several targets.*one model for each"),
        (lambda: classifier(THREE, NUMBERS, multi_strategy="multi_output_tree"), "one_output_per_tree"),
        (lambda: classifier(objective="binary:hinge"), '"binary:hinge".*"binary:logistic"'),
        (xgboost.XGBClassifier, "call fit first"),
        (lambda: NUMBERS, "no model of XGBoost"),
    ],
)
def test_what_has_no_form_is_refused_by_name(make, words):
    with pytest.raises(C50Error, match=words):
        from_xgboost(make())


def test_a_tree_with_nodes_that_pruning_deleted():
    fitted = classifier(table=NUMBERS, tree_method="exact", gamma=8, enable_categorical=False, max_depth=6)
    trees = json.loads(fitted.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]
    assert any(tree["tree_param"]["num_deleted"] != "0" for tree in trees)
    assert_same(from_xgboost(fitted), NUMBERS, fitted.predict_proba(NUMBERS))
