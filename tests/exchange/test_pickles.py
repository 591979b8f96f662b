"""A pickle is read only by one who has said that they trust it."""

import pickle
from pathlib import Path

import joblib
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import c50compile
from tests.exchange.boosters import test_catboost, test_lightgbm, test_xgboost
from tests.exchange.boosters.tables import NUMBERS, TWO, assert_same
from tests.helpers.cli import run


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("compress", [0, 3, "gzip", "xz"])
def test_no_code_runs_without_the_flag(tmp_path, compress):
    joblib.dump(LeavesAMark(mark := tmp_path / "mark"), path := tmp_path / "model", compress=compress)
    message = run("import", path, status=2).stderr
    run("show", path, status=2)
    assert "runs whatever code" in message and "--trust-pickle" in message and not mark.exists()
    assert "holds a NoneType" in run("import", path, "--trust-pickle", status=2).stderr and mark.exists()


@pytest.mark.parametrize(
    "fit",
    [
        lambda: make_pipeline(SimpleImputer(), DecisionTreeClassifier(max_depth=3)).fit(NUMBERS, TWO),
        lambda: test_lightgbm.classifier(table=NUMBERS),
        lambda: test_xgboost.classifier(table=NUMBERS, missing=0),
        test_catboost.classifier,
    ],
)
def test_a_fitted_estimator_gives_its_answers(fit, tmp_path):
    (path := tmp_path / "model").write_bytes(pickle.dumps(fitted := fit()))
    result = run("import", path, "--trust-pickle", "--target", "churn")
    assert "target churn: 0, 1" in result.stdout and "agrees" in result.stderr
    assert_same(c50compile.loads(result.stdout), NUMBERS, fitted.predict_proba(NUMBERS), 2e-5)


def test_a_booster_gives_its_model(tmp_path):
    joblib.dump(booster := test_lightgbm.classifier().booster_, path := tmp_path / "model", compress=3)
    assert run("import", path, "--trust-pickle").stdout == str(c50compile.from_lightgbm(booster))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (pickle.dumps(DecisionTreeClassifier())[:-9], "cut off or damaged"),
        (b"\x80\x02cno_such_library\nModel\n.", 'needs the module "no_such_library"'),
        (pickle.dumps({"model": 1}), "estimator alone"),
        (pickle.dumps(c50compile.loads("c50 2\ntarget y: a, b\ntree { always -> a }")), "`save` its model"),
    ],
    ids=range(4),
)
def test_what_is_no_estimator_gets_one_error(content, words, tmp_path):
    (path := tmp_path / "model").write_bytes(content)
    assert words in run("import", path, "--trust-pickle", status=2).stderr
