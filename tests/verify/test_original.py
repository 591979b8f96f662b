"""An imported model is checked against the library that it came from."""

import copy
import importlib
import logging
import math
import pickle
import re
import sys

import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import c50compile
from c50compile.exchange import sklearn as importer
from c50compile.support.errors import C50Error
from c50compile.verify.results import Status
from tests.exchange.boosters import tables
from tests.exchange.test_sklearn import ESTIMATORS, LABELS, NUMBERS, PREPARATIONS, TREE, X, columns, fitted
from tests.helpers.cli import run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")


@pytest.mark.parametrize("name", PREPARATIONS)
def test_a_pipeline_is_run_on_the_probes(name):
    pipeline = make_pipeline(clone(PREPARATIONS[name]), clone(TREE)).fit(X, LABELS)
    verification = c50compile.from_sklearn(pipeline).verify(against=pipeline)
    assert verification, str(verification)


@pytest.mark.parametrize("estimator", ESTIMATORS[3:], ids=lambda estimator: type(estimator).__name__)
def test_an_estimator_is_run_on_the_probes_and_the_data(estimator):
    estimator = fitted(estimator, X[NUMBERS].to_numpy())
    verification = c50compile.from_sklearn(estimator, NUMBERS).verify(X, against=estimator)
    assert verification and verification.data_rows == len(X)


def test_values_that_the_library_refuses_are_not_tried(caplog):
    rows = X.dropna(subset="city").assign(same="always")
    steps = columns((OneHotEncoder(sparse_output=False), ["city", "same"]), ("passthrough", NUMBERS))
    with caplog.at_level(logging.INFO, "c50compile"):
        c50compile.from_sklearn(make_pipeline(steps, clone(TREE)).fit(rows, LABELS[rows.index]))
    assert "agrees with scikit-learn" in "\n".join(caplog.messages)


def test_a_fault_in_an_importer_stops_the_import(monkeypatch):
    estimator, convert = fitted(TREE, X[NUMBERS]), importer.from_sklearn_estimator
    moved = copy.deepcopy(estimator)
    moved.tree_.threshold[1] *= 1 - 1e-6
    monkeypatch.setattr(importer, "from_sklearn_estimator", lambda _, *rest: convert(moved, *rest))
    with pytest.raises(C50Error, match=r"(?s)would not give scikit-learn's answers.*at split_2:"):
        c50compile.from_sklearn(estimator)


def test_another_model_differs_but_a_threshold_of_the_users_does_not():
    estimator, other = (clone(TREE).fit(X[NUMBERS], label == LABELS) for label in ("low", "high"))
    model = c50compile.from_sklearn(estimator)
    assert model.verify(against=other).results[0].status is Status.DIFFERS
    assert c50compile.loads(str(model).replace("\ntree", "\nthreshold true >= 0.01\ntree")).verify(
        against=estimator
    )


def test_a_pickle_is_never_loaded(tmp_path):
    estimator = fitted(TREE, X[NUMBERS])
    c50compile.from_sklearn(estimator).save(tmp_path / "m.c50")
    (tmp_path / "m.pkl").write_bytes(pickle.dumps(estimator))
    assert "pickle" in run("verify", tmp_path / "m.c50", "--against", tmp_path / "m.pkl", status=2).stderr


def saved_by(library, path):
    settings = {"n_estimators": 5, "max_depth": 3}
    module = importlib.import_module(library)
    if library == "catboost":
        quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
        module.CatBoostClassifier(**settings, **quiet).fit(tables.NUMBERS, tables.THREE).save_model(str(path))
    elif library == "xgboost":
        estimator = module.XGBClassifier(**settings, n_jobs=1, enable_categorical=True)
        estimator.fit(tables.TABLE, tables.THREE).save_model(path)
    else:
        estimator = module.LGBMClassifier(**settings, n_jobs=1, verbose=-1)
        estimator.fit(tables.TABLE, tables.THREE).booster_.save_model(path)
    return path


@pytest.mark.parametrize(
    ("library", "name"), [("lightgbm", "m.txt"), ("xgboost", "m.json"), ("catboost", "m.cbm")]
)
def test_a_file_is_checked_at_import_and_an_edit_is_caught_later(library, name, tmp_path):
    file, model = saved_by(library, tmp_path / name), tmp_path / "m.c50"
    assert f"agrees with {library}" in run("import", file, "-o", model).stderr.lower()
    assert "agrees" in run("verify", model, "--against", file).stdout
    model.write_text(
        re.sub(r"-> (-?0\.\d+)", lambda found: f"-> {float(found[1]) + 0.001}", model.read_text(), count=1)
    )
    assert "at tree 1, leaf_" in run("verify", model, "--against", file, status=1).stdout


def moved_by_one_double(found):
    return repr(math.nextafter(float(found[0]), math.inf))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (r" or \w+ is missing", ""),
        (r"\(class 0\)", "(class 2)"),
        (r"(?<=[=>] )0\.\d{15,}", moved_by_one_double),
    ],
    ids=["the way of missing values", "a tree's class", "cuts"],
)
def test_other_faults_in_an_imported_sum(right, wrong, tmp_path):
    file = saved_by("lightgbm", tmp_path / "m.txt")
    edited = re.sub(right, wrong, str(c50compile.from_lightgbm(file)))
    assert c50compile.loads(edited).verify(against=file).results[0].difference


def test_damage_among_lightgbms_parameters_does_no_harm(tmp_path):
    file = saved_by("lightgbm", tmp_path / "m.txt")
    text, changes = re.subn(r"\[learning_rate: .*", "[learn", file.read_text())
    file.write_text(text)
    assert changes and c50compile.from_lightgbm(file).verify(against=file)


def test_without_the_library_a_file_is_imported_but_never_said_to_agree(tmp_path, monkeypatch):
    file, model = saved_by("lightgbm", tmp_path / "m.txt"), tmp_path / "m.c50"
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert "not checked against its library" in run("import", file, "-o", model).stderr
    assert "pip install lightgbm" in run("verify", model, "--against", file, status=2).stdout
