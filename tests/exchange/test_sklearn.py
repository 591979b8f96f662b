"""An imported model gives scikit-learn's own answer, on every probe row and in every target."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.ensemble import (
    AdaBoostClassifier,
    AdaBoostRegressor,
    BaggingClassifier,
    BaggingRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    RobustScaler,
    StandardScaler,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier

import c50compile
from c50compile.ir.floats import FLOAT32_MAX
from c50compile.ir.schema import Kind, is_missing
from c50compile.support.errors import C50Error
from c50compile.verify.probes import probe_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NUMBERS, WORDS = ["age", "income"], ["city", "plan"]
TREE = DecisionTreeClassifier(max_leaf_nodes=40, random_state=0)


def table(count=400):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "age": rng.integers(18, 80, count).astype(float),
            "income": rng.lognormal(10, 1, count),
            "city": rng.choice(
                ["Oslo", "Lima", "O'Fallon", "Pune", "Kyiv"], count, p=[0.4, 0.3, 0.2, 0.06, 0.04]
            ),
            "plan": rng.choice(["basic", "plus"], count),
            "zone": rng.choice([1, 5, 20], count),
            "rate": rng.choice([0.1, 0.25, -1.0], count),
            "member": rng.random(count) < 0.5,
            "unused": np.nan,
        }
    )
    for name in ("age", "income", "city"):
        frame.loc[rng.random(count) < 0.15, name] = np.nan
    score = (
        frame.income.isna() * 2.0
        + (frame.age > 40)
        + frame.city.isin(["Lima", "Kyiv"])
        - frame.city.isna()
        + (frame.zone == 5)
        + (frame.rate < 0)
        + frame.member
        + rng.normal(0, 0.5, count)
    )
    return frame, score


X, SCORE = table()
LABELS = pd.qcut(SCORE, 3, labels=["low", "mid", "high"]).astype(str)


def columns(*parts, **options):
    return ColumnTransformer([(f"part{n}", *part) for n, part in enumerate(parts)], **options)


def one_hot(**options):
    return OneHotEncoder(**{"handle_unknown": "ignore", "sparse_output": False} | options)


def ordinal(**options):
    return OrdinalEncoder(**{"handle_unknown": "use_encoded_value", "unknown_value": -1} | options)


PREPARATIONS = {
    "one-hot": columns((one_hot(), WORDS), ("passthrough", NUMBERS)),
    "one-hot, dropping": columns(
        (one_hot(drop="first"), ["city"]), (one_hot(drop="if_binary"), ["plan", "zone"])
    ),
    "infrequent": columns((one_hot(min_frequency=30, handle_unknown="infrequent_if_exist"), WORDS)),
    "infrequent, dropping": columns((one_hot(max_categories=4, drop="first"), ["city", "zone"])),
    "ordinal": columns((ordinal(), [*WORDS, "zone"]), ("passthrough", slice("age", "income"))),
    "ordinal, coded missing values": columns((ordinal(encoded_missing_value=9, unknown_value=np.nan), WORDS)),
    "ordinal, infrequent": columns((ordinal(min_frequency=30), WORDS)),
    "imputed": columns(
        (SimpleImputer(strategy="median", add_indicator=True), [*NUMBERS, "unused"]),
        (make_pipeline(SimpleImputer(strategy="constant"), one_hot()), WORDS),
    ),
    "imputed after coding": make_pipeline(
        columns((ordinal(unknown_value=np.nan), make_column_selector("city|plan")), remainder="passthrough"),
        SimpleImputer(),
    ),
    "a code for missing": columns((SimpleImputer(missing_values=-1, add_indicator=True), ["rate"])),
    "a code for missing, alone": columns((SimpleImputer(missing_values=-1), ["rate"]), ("passthrough", [0])),
    "numbers as categories": columns(
        (one_hot(), ["rate", "age"]), (one_hot(), ["member"]), ("passthrough", ["age"])
    ),
    "most frequent": columns((make_pipeline(SimpleImputer(strategy="most_frequent"), ordinal()), ["city"])),
    "scaled": columns(
        (StandardScaler(), NUMBERS), (MinMaxScaler(clip=True), ["rate"]), (MaxAbsScaler(), ["zone"])
    ),
    "imputed, scaled and selected": make_pipeline(
        columns((SimpleImputer(add_indicator=True), [*NUMBERS, "rate"]), (one_hot(), WORDS)),
        RobustScaler(),
        SelectKBest(k=7),
        StandardScaler(with_mean=False),
    ),
    "scaled and imputed": columns((make_pipeline(StandardScaler(), SimpleImputer()), NUMBERS)),
    "sparse": columns((one_hot(sparse_output=True), [*WORDS, "zone"]), sparse_threshold=1),
}


def probes(model):
    """The probe rows that scikit-learn takes: it refuses what float32 cannot hold."""
    rows = [
        [math.nan if is_missing(value) else value for value in row]
        for row in probe_rows(model.definition)
        if all(abs(value) <= FLOAT32_MAX / 100 for value in row if isinstance(value, float))
    ]
    assert len(rows) > 5
    return pd.DataFrame(rows, columns=model.inputs)


def assert_same(estimator, model, rows):
    if model.classes:
        np.testing.assert_allclose(model.predict_proba(rows), estimator.predict_proba(rows), atol=1e-6)
        assert model.predict(rows).tolist() == estimator.predict(rows).tolist()
    else:
        np.testing.assert_allclose(model.predict(rows), estimator.predict(rows), rtol=1e-9)


@pytest.mark.parametrize("name", PREPARATIONS)
def test_pipelines_fold_into_tests_of_the_raw_columns(name):
    pipeline = make_pipeline(clone(PREPARATIONS[name]), clone(TREE)).fit(X, LABELS)
    model = c50compile.from_sklearn(pipeline)
    assert c50compile.loads(str(model)) == model
    assert_same(pipeline, model, X)
    rows = probes(model)
    if name.startswith("a code"):  # scikit-learn refuses NaN where another value stands for it.
        rows = rows.dropna(subset="rate")
    absent = {column: X[column].iloc[0] for column in X if column not in rows}
    assert_same(pipeline, model, rows.assign(**absent)[X.columns])


BOOSTERS = [
    (GradientBoostingClassifier(n_estimators=8), LABELS),
    (GradientBoostingClassifier(n_estimators=8, init="zero"), SCORE > 2),
    (GradientBoostingClassifier(n_estimators=8, loss="exponential"), SCORE > 2),
    (GradientBoostingRegressor(n_estimators=8, loss="huber", subsample=0.5), SCORE + 9),
    (HistGradientBoostingClassifier(max_iter=6), LABELS),
    (HistGradientBoostingClassifier(max_iter=40, early_stopping=True, n_iter_no_change=1), SCORE > 2),
    (HistGradientBoostingRegressor(max_iter=6, loss="poisson"), SCORE + 9),
    (HistGradientBoostingRegressor(max_iter=6, loss="quantile", quantile=0.8), SCORE + 9),
    (AdaBoostClassifier(n_estimators=9), SCORE > 2),
    (AdaBoostClassifier(DecisionTreeClassifier(max_depth=2), n_estimators=9), LABELS),
    (BaggingClassifier(DecisionTreeClassifier(max_depth=4), 5, max_features=0.7), LABELS),
    (BaggingRegressor(DecisionTreeRegressor(max_depth=4), 3, bootstrap_features=True), SCORE + 9),
]


def assert_close(estimator, model, rows):
    if not model.classes:
        return np.testing.assert_allclose(model.predict(rows), estimator.predict(rows), rtol=1e-7)
    expected = estimator.predict_proba(rows)
    np.testing.assert_allclose(model.predict_proba(rows), expected, atol=1e-6)
    is_clear = np.diff(np.sort(expected)[:, -2:])[:, 0] > 1e-6
    return np.testing.assert_array_equal(model.predict(rows)[is_clear], estimator.predict(rows)[is_clear])


@pytest.mark.parametrize(("booster", "answers"), BOOSTERS, ids=lambda part: type(part).__name__)
def test_boosters_and_bagged_trees(booster, answers):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    preparation = columns((numbers, [*NUMBERS, "rate"]), (one_hot(), WORDS))
    pipeline = make_pipeline(preparation, clone(booster).set_params(random_state=0)).fit(X, answers)
    model = c50compile.from_sklearn(pipeline)
    assert c50compile.loads(str(model)) == model
    assert_close(pipeline, model, X)
    assert_close(pipeline, model, probes(model))


def other_booster(library):
    module = pytest.importorskip(library)
    if library == "catboost":
        return module.CatBoostClassifier(6, depth=3, verbose=False, allow_writing_files=False, thread_count=1)
    if library == "lightgbm":
        return module.LGBMClassifier(n_estimators=6, verbose=-1, n_jobs=1)
    return module.XGBClassifier(n_estimators=6, n_jobs=1)


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
@pytest.mark.parametrize("sparse", [False, True])
def test_other_libraries_boosters_end_a_pipeline(library, sparse):
    frame = X.assign(rate=X.rate.clip(0))
    numbers = "passthrough" if sparse else StandardScaler()
    parts = (numbers, [*NUMBERS, "rate"]), (one_hot(sparse_output=sparse), WORDS)
    pipeline = make_pipeline(columns(*parts, sparse_threshold=sparse), other_booster(library))
    model = c50compile.from_sklearn(pipeline.fit(frame, (SCORE > 2).astype(int)))
    assert_close(pipeline, model, frame)
    assert_close(pipeline, model, probes(model))


def test_a_histogram_boosters_own_categories_keep_their_names():
    frame = X[["age", "city", "income", "zone"]].astype({"city": "category", "zone": "category"})
    booster = HistGradientBoostingClassifier(max_iter=8).fit(frame, LABELS)
    model = c50compile.from_sklearn(booster)
    assert "O'Fallon" in model.definition.schema["city"].levels
    assert model.definition.schema["zone"].levels == (1, 5, 20)
    assert_close(booster, model, frame)
    assert_close(booster, model, probes(model))


ESTIMATORS = [
    TREE,
    DecisionTreeClassifier(class_weight="balanced", random_state=0),
    ExtraTreeClassifier(max_depth=6, random_state=0),
    DecisionTreeRegressor(max_depth=6, random_state=0),
    RandomForestClassifier(5, max_depth=4, random_state=0),
    ExtraTreesClassifier(4, max_leaf_nodes=20, random_state=0),
    RandomForestRegressor(3, max_depth=4, random_state=0),
    ExtraTreesRegressor(3, max_depth=4, random_state=0),
]


def fitted(estimator, data):
    return clone(estimator).fit(data, SCORE if "Regressor" in repr(estimator) else LABELS)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_trees_and_forests(estimator):
    estimator = fitted(estimator, X[[*NUMBERS, "zone"]])
    model = c50compile.from_sklearn(estimator)
    assert c50compile.loads(str(model)) == model
    assert_same(estimator, model, probes(model))


@pytest.mark.parametrize(
    ("preparation", "estimator"),
    [
        ("one-hot", TREE),
        ("numbers as categories", TREE),
        ("ordinal", ESTIMATORS[4]),
        ("imputed", ESTIMATORS[6]),
    ],
)
def test_all_four_targets_agree(preparation, estimator):
    model = c50compile.from_sklearn(fitted(make_pipeline(PREPARATIONS[preparation], estimator), X))
    verification = model.verify(X, to=["python", "sql", "c", "onnx"])
    assert verification.passed, str(verification)


def test_an_infinite_threshold_parts_missing_values_from_all_numbers():
    tree = DecisionTreeClassifier().fit([[1.0], [2.0], [np.nan], [np.nan]], [0, 0, 1, 1])
    assert tree.tree_.threshold[0] == np.inf
    model = c50compile.from_sklearn(tree)
    assert model.predict(np.array([[np.inf], [np.nan], [-5]])).tolist() == [0, 1, 0]


def test_tiny_weights_do_not_make_leaves_empty():
    tree = clone(TREE).fit(X[NUMBERS], LABELS, sample_weight=np.full(len(X), 1e-7))
    assert_same(tree, c50compile.from_sklearn(tree), X[NUMBERS])


def test_a_tie_that_rounding_settles_goes_the_same_way():
    tree = DecisionTreeClassifier().fit([[0]] * 3, ["a", "b", "b"], sample_weight=[0.3, 0.1, 0.2])
    assert c50compile.from_sklearn(tree).predict([[0]]).tolist() == tree.predict([[0]]).tolist() == ["b"]


def test_arrays_keep_every_column_and_can_be_named():
    matrix = X[[*NUMBERS, "zone"]].to_numpy()
    pipeline = make_pipeline(columns((one_hot(), [-1]), ("passthrough", [True, False, False])), clone(TREE))
    model = c50compile.from_sklearn(pipeline.fit(matrix, LABELS), feature_names=["a", "b", "c"], target="y")
    assert (model.inputs, model.target) == (("a", "b", "c"), "y")
    assert model.definition.schema["c"].kind is Kind.CATEGORY
    assert_same(pipeline, model, matrix)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: AdaBoostRegressor(), "AdaBoostRegressor cannot be imported"),
        (lambda: fitted(AdaBoostClassifier(GaussianNB()), X[["zone"]]), "of GaussianNB"),
        (lambda: fitted(GradientBoostingClassifier(init=GaussianNB()), X[["zone"]]), "without init"),
        (lambda: fitted(make_pipeline(StandardScaler(), one_hot(), TREE), X[["zone"]]), "scale it last"),
        (lambda: DecisionTreeClassifier(), "not been fitted"),
        (lambda: fitted(make_pipeline(PowerTransformer(), TREE), X[NUMBERS]), "with PowerTransformer"),
        (lambda: fitted(GridSearchCV(TREE, {"max_depth": [1]}, cv=2), X[NUMBERS]), "best_estimator_"),
        (lambda: DecisionTreeRegressor().fit([[0], [1]], [[0, 1], [1, 0]]), "2 targets"),
        (lambda: fitted(make_pipeline(one_hot(), TREE), X[["city"]].fillna("")), "it is missing here"),
        (lambda: fitted(TREE, X[["age"]].rename(columns={"age": "target"})), "target="),
    ],
)
def test_anything_else_is_refused_by_name(make, message):
    with pytest.raises(C50Error, match=message):
        c50compile.from_sklearn(make())


@pytest.mark.parametrize("weights", [[1e31] * 4, [1e-9, 1e-9, 1e20, 1e20], [1e-9] * 4])
def test_weights_of_any_scale_give_a_file_that_loads(weights):
    rows = np.arange(4.0)[:, None]
    tree = DecisionTreeClassifier().fit(rows, [0, 1, 0, 1], sample_weight=weights)
    model = c50compile.loads(str(c50compile.from_sklearn(tree)))
    np.testing.assert_allclose(model.predict_proba(rows), tree.predict_proba(rows), atol=1e-6)


@pytest.mark.parametrize(
    ("column", "imputer"),
    [
        (np.float32([0.1, 0.3, 0.7, np.nan]), SimpleImputer()),
        (np.float32([0.1, 0.3, 0.6, 0.0]), SimpleImputer(missing_values=0)),
        (np.float32([0.2, 0.3, 0.7, 0.1]), SimpleImputer(missing_values=0.1)),
        (np.array([True, False, True, False]), SimpleImputer()),
    ],
)
def test_an_encoder_gets_what_the_imputer_made_of_the_columns_type(column, imputer):
    frame = pd.DataFrame({"x": column})
    pipeline = make_pipeline(imputer, OrdinalEncoder(), clone(TREE)).fit(frame, [0, 0, 0, 1])
    np.testing.assert_allclose(
        c50compile.from_sklearn(pipeline).predict_proba(frame), pipeline.predict_proba(frame)
    )
