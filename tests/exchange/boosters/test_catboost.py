import catboost
import numpy as np
import pytest

from c50compile import C50Error, from_catboost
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
    "iterations": 10,
    "depth": 4,
    "learning_rate": 0.4,
    "thread_count": 1,
    "verbose": 0,
    "allow_writing_files": False,
}
# CatBoost takes no missing category, so its users fill them.
FILLED = TABLE.assign(city=TABLE["city"].astype(object).fillna(""), code=TABLE["code"].astype(int))
ONE_HOT = {"cat_features": ["city", "code", "owner"], "one_hot_max_size": 9}


def classifier(y=TWO, table=NUMBERS, **settings):
    return catboost.CatBoostClassifier(**SMALL | settings).fit(table, y)


def regressor(y=SIGNAL, table=NUMBERS, **settings):
    return catboost.CatBoostRegressor(**SMALL | settings).fit(table, y)


def scaled():
    fitted = classifier()
    fitted.set_scale_and_bias(0.5, -1.25)
    return fitted


MODELS = {
    "named classes": lambda: classifier(np.array(["stay", "leave"])[TWO]),
    "boolean classes": lambda: classifier(TWO == 1),
    "three classes": lambda: classifier(THREE * 5 + 1),
    "classes in the user's order": lambda: classifier(
        np.array(["a", "b", "c"])[THREE], class_names=["c", "a", "b"]
    ),
    "cross entropy": lambda: classifier(POSITIVE / POSITIVE.max(), loss_function="CrossEntropy"),
    "missing is greatest": lambda: classifier(nan_mode="Max"),
    "depthwise": lambda: classifier(THREE, grow_policy="Depthwise"),
    "lossguide": lambda: regressor(grow_policy="Lossguide"),
    "ignored column": lambda: regressor(ignored_features=["whole"]),
    "classes by a border": lambda: classifier(SIGNAL, target_border=1.0, loss_function="Logloss"),
    "no split": lambda: regressor(depth=0),
    "scale and bias": scaled,
    **{
        name: lambda name=name: regressor(POSITIVE, loss_function=name)
        for name in (
            "RMSE",
            "MAE",
            "Quantile:alpha=0.8",
            "Huber:delta=1",
            "Poisson",
            "Tweedie:variance_power=1.5",
        )
    },
}


@pytest.mark.parametrize("name", MODELS)
def test_answers_equal_catboost_s(name):
    fitted = MODELS[name]()
    rows = probes(model := from_catboost(fitted), NUMBERS)
    assert_same(model, rows, answers(fitted, rows))
    assert from_catboost(fitted, data=NUMBERS) == model
    if model.definition.schema.target.classes:
        assert list(model.predict(NUMBERS)) == list(fitted.predict(NUMBERS).ravel())


def test_categories_get_their_names_from_the_frame_or_the_file(tmp_path):
    fitted = classifier(table=FILLED, iterations=40, **ONE_HOT)
    with pytest.raises(C50Error, match=r"only hashes.*data="):
        from_catboost(fitted)
    model = from_catboost(fitted, data=FILLED)
    assert "Rome" in inputs_of(model)["city"] and inputs_of(model)["owner"] == ("boolean",)
    rows = probes(model, FILLED).replace({"city": {"Lima": "unseen"}, "code": {20: 21}})
    assert_same(model, rows, fitted.predict_proba(rows))
    pool = catboost.Pool(FILLED, cat_features=ONE_HOT["cat_features"])
    fitted.save_model(str(named := tmp_path / "named.json"), format="json", pool=pool)
    fitted.save_model(str(hashed := tmp_path / "hashed.json"), format="json")
    fitted.save_model(str(binary := tmp_path / "m.cbm"))
    assert from_catboost(binary, data=FILLED) == from_catboost(hashed, data=FILLED) == model
    assert_same(from_catboost(named), rows, fitted.predict_proba(rows))


def test_classes_that_training_never_saw_are_left_out():
    fitted = classifier(THREE * 2, classes_count=5, loss_function="MultiClass")
    model = from_catboost(fitted)
    assert model.definition.schema.target.classes == (0, 2, 4)
    assert_same(model, NUMBERS, fitted.predict_proba(NUMBERS)[:, ::2])


def test_its_threshold_carries_over():
    fitted = classifier(table=NUMBERS.to_numpy())
    fitted.set_probability_threshold(0.3)
    assert list(from_catboost(fitted).predict(NUMBERS.to_numpy())) == list(fitted.predict(NUMBERS.to_numpy()))


def test_branches_that_no_row_can_take_are_left_out():
    model = from_catboost(regressor(table=NUMBERS[["whole"]]))
    assert max(len(tree.nodes) for tree in model.definition.body.members) <= 9


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: classifier(table=FILLED, cat_features=["city"]), "target statistics.*one_hot_max_size"),
        (lambda: classifier(THREE, loss_function="MultiClassOneVsAll"), '"MultiClassOneVsAll".*"MultiClass"'),
        (lambda: regressor(np.column_stack([SIGNAL, POSITIVE]), loss_function="MultiRMSE"), "one target"),
        (lambda: classifier(table=FILLED[["whole", "city"]], text_features=["city"]), "text or embedding"),
        (catboost.CatBoostClassifier, "call fit first"),
        (lambda: NUMBERS, "no model of CatBoost"),
    ],
)
def test_what_has_no_form_is_refused_by_name(make, words):
    with pytest.raises(C50Error, match=words):
        from_catboost(make())
