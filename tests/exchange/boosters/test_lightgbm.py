import json

import lightgbm
import numpy as np
import pandas as pd
import pytest

from c50compile import C50Error, from_lightgbm
from tests.exchange.boosters.tables import (
    NUMBERS,
    POSITIVE,
    SIGNAL,
    TABLE,
    THREE,
    TWO,
    answers,
    assert_same,
    inputs_of,
    probes,
)

SMALL = {
    "n_estimators": 12,
    "num_leaves": 9,
    "min_child_samples": 5,
    "min_data_per_group": 5,
    "n_jobs": 1,
    "verbose": -1,
}
FOREST = {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}


def classifier(y=TWO, table=TABLE, **settings):
    return lightgbm.LGBMClassifier(**SMALL | settings).fit(table, y)


def regressor(y=SIGNAL, table=TABLE, **settings):
    return lightgbm.LGBMRegressor(**SMALL | settings).fit(table, y)


MODELS = {
    "named classes": lambda: classifier(np.array(["stay", "leave"])[TWO]),
    "three classes": lambda: classifier(THREE * 5),
    "sigmoid": lambda: classifier(sigmoid=0.4),
    "dart": lambda: classifier(boosting_type="dart", drop_rate=0.5),
    "forest": lambda: classifier(THREE, **FOREST),
    "regression forest": lambda: regressor(**FOREST),
    "zero as missing": lambda: classifier(zero_as_missing=True),
    "no missing": lambda: classifier(use_missing=False),
    "no split": lambda: classifier(min_child_samples=300),
    "far from zero": lambda: regressor(SIGNAL + 1e6),
    "shares": lambda: regressor(POSITIVE / POSITIVE.max(), objective="cross_entropy"),
    "custom": lambda: regressor(objective=lambda y, raw: (raw - y, np.ones_like(y))),
    **{
        name: lambda name=name: regressor(POSITIVE, objective=name)
        for name in ("l2", "l1", "huber", "fair", "quantile", "mape", "poisson", "gamma", "tweedie")
    },
}


@pytest.mark.parametrize("name", MODELS)
def test_answers_equal_lightgbm_s(name):
    fitted = MODELS[name]()
    model = from_lightgbm(fitted)
    rows = probes(model, TABLE)
    rows["city"] = rows["city"].cat.rename_categories({"Lima": "unseen"})
    assert_same(model, rows, answers(fitted, rows))
    assert list(model.definition.schema.target.classes) == list(getattr(fitted, "classes_", ()))


def test_a_booster_and_both_its_files_give_one_model(tmp_path):
    booster = classifier(THREE).booster_
    booster.save_model(tmp_path / "m.txt")
    (tmp_path / "m.json").write_text(json.dumps(booster.dump_model()))
    (tmp_path / "windows.txt").write_bytes((tmp_path / "m.txt").read_bytes().replace(b"\n", b"\r\n"))
    model = from_lightgbm(booster)
    assert from_lightgbm(tmp_path / "m.txt") == from_lightgbm(tmp_path / "windows.txt") == model
    assert from_lightgbm(tmp_path / "m.json") == model
    assert inputs_of(model)["code"] == ("category", 30, 10, 20)


def test_the_frame_gives_the_columns_their_own_names_and_types():
    fitted = classifier()
    assert "net_pay" in inputs_of(from_lightgbm(fitted))
    model = from_lightgbm(fitted, data=TABLE)
    assert (inputs_of(model)["net pay"], inputs_of(model)["owner"]) == (("number",), ("boolean",))
    assert_same(model, TABLE, fitted.predict_proba(TABLE))
    with pytest.raises(C50Error, match="another place"):
        from_lightgbm(fitted, data=TABLE.iloc[:, ::-1])


def test_early_stopping_keeps_the_best_iteration():
    data = lightgbm.Dataset(NUMBERS, SIGNAL)
    settings = {"learning_rate": 0.9, "early_stopping_round": 3, "verbose": -1, "num_threads": 1}
    noisy = data.create_valid(NUMBERS, SIGNAL[::-1] + SIGNAL)
    booster = lightgbm.train(settings, data, valid_sets=[noisy], keep_training_booster=True)
    model = from_lightgbm(booster)
    assert len(model.definition.body.members) == booster.best_iteration < booster.num_trees()
    assert_same(model, NUMBERS, booster.predict(NUMBERS))


def test_an_array_s_categories_are_its_codes():
    array = np.column_stack([TABLE["code"].astype(float), TABLE["whole"]])
    fitted = lightgbm.LGBMRegressor(**SMALL).fit(array, SIGNAL, categorical_feature=[0])
    array[:4, 0] = -1, 7, np.nan, 0
    assert_same(from_lightgbm(fitted, ["code", "whole"]), array, fitted.predict(array))


@pytest.mark.parametrize(
    "categories", [[0.5, 1.0, 2.25], [3.0, 1.0, 2.0], ["é", "b c", "0"], [False, True]], ids=str
)
@pytest.mark.parametrize("is_ordered", [False, True])
def test_each_type_of_category(categories, is_ordered):
    column = pd.Categorical.from_codes(THREE % len(categories), categories, ordered=is_ordered)
    table = pd.DataFrame(
        {"whole": TABLE["whole"], "constant": pd.Categorical(["a"] * len(TABLE)), "c": column}
    )
    fitted = regressor(table=table)
    rows = probes(model := from_lightgbm(fitted), table)
    assert_same(model, rows, fitted.predict(rows))


def test_lists_of_categories_that_fit_two_columns_need_the_frame():
    table = pd.DataFrame({"count": TWO, "grade": pd.Categorical.from_codes(THREE, [9, 8, 7], ordered=True)})
    fitted = regressor(table=table)
    with pytest.raises(C50Error, match="data="):
        from_lightgbm(fitted)
    assert_same(from_lightgbm(fitted, data=table), table, fitted.predict(table))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: regressor(table=NUMBERS, linear_tree=True), "linear leaves.*linear_tree=False"),
        (lambda: regressor(POSITIVE, reg_sqrt=True), "reg_sqrt=False"),
        (lambda: classifier(THREE, objective="multiclassova"), '"multiclassova".*"multiclass"'),
        (lambda: classifier(objective="regression"), '"regression".*"binary"'),
        (
            lambda: regressor(table=pd.DataFrame({"c": pd.Categorical.from_codes(TWO, ["", "a"])})),
            "make it NaN",
        ),
        (lightgbm.LGBMClassifier, "call fit first"),
        (lambda: lightgbm.Dataset(NUMBERS), "no model of LightGBM"),
    ],
)
def test_what_has_no_form_is_refused_by_name(make, words):
    with pytest.raises(C50Error, match=words):
        from_lightgbm(make())
