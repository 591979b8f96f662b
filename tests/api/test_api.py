import pickle
import shutil
import subprocess
import sys
import zipfile

import numpy as np
import onnxruntime
import pandas as pd
import pytest

import c50compile
from c50compile.verify.results import Verification
from tests.helpers.cli import PENGUINS, ROOT, run


@pytest.fixture(scope="module")
def penguins():
    return pd.read_csv(PENGUINS)


@pytest.fixture(scope="module")
def model(penguins):
    return c50compile.train(penguins, target="species", rules=True, threads=1)


def test_the_api_and_the_command_line_learn_the_same_model(model):
    assert str(model) == run("train", PENGUINS, "--target", "species", "--rules").stdout
    assert pickle.loads(pickle.dumps(model)) == model


def test_exports_give_the_models_answers(model, penguins):
    module = {}
    exec(model.to_python(proba=True, reason=True), module)
    rows = penguins.to_dict("records")
    assert list(map(module["predict"], rows)) == model.predict(penguins).tolist()
    assert list(map(module["reason"], rows)) == model.reason(penguins).tolist()
    session = onnxruntime.InferenceSession(model.to_onnx(proba=True))
    (probabilities,) = session.run(["probabilities"], c50compile.onnx_inputs(session, penguins))
    np.testing.assert_allclose(probabilities, model.predict_proba(penguins), atol=1e-6)


def test_exports_written_to_files_verify(model, penguins, tmp_path):
    assert set(model.to_c(tmp_path / "birds.c")) == {"birds.c", "birds.h"}
    model.to_sql(tmp_path / "birds.sql", dialect="sqlite", table="t")
    verification = model.verify(penguins, file=[tmp_path / "birds.c", tmp_path / "birds.sql"])
    assert verification
    assert [result.title for result in verification.results] == ["c", "sql (sqlite)"]


def test_cross_validation_is_that_of_the_command_line():
    evaluation = c50compile.cross_validate(PENGUINS, "species", cv=4, seed=7, rules=True)
    assert len(evaluation.fold_errors) == 4
    assert (
        repr(evaluation) in run("train", PENGUINS, "--target=species", "--cv=4", "--seed=7", "--rules").stderr
    )


def test_a_tilde_is_the_home_folder(model, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    model.save("~/m.c50")
    model.to_python("~/m.py")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.c50", "m.py"]
    assert c50compile.load("~/m.c50") == model


def test_no_rows_give_no_answers(model, penguins):
    assert model.predict_proba(penguins[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: c50compile.train(PENGUINS, "species", trails=3), "trials"),
        (lambda model: model.predict(PENGUINS, encodng="utf-8"), 'did you mean "encoding"'),
        (lambda model: model.to_python(dialect="sqlite"), 'to_python has no option "dialect"'),
        (lambda model: model.verify(to="onx"), 'did you mean "onnx"'),
        (lambda model: model.to_sql(dialct="sqlite"), 'did you mean "dialect"'),
        (lambda model: model.to_c(probas=True), 'did you mean "proba"'),
        (lambda model: c50compile.train(PENGUINS, "species", encodng="utf-8"), 'did you mean "encoding"'),
        (lambda model: c50compile.train(PENGUINS, "species", flash_buget=9), 'did you mean "flash_budget"'),
        (lambda model: c50compile.train(PENGUINS, "species", cv=5), "cross_validate"),
        (lambda model: c50compile.train(PENGUINS, "species", flash_budget="4 pages"), "a number of bytes"),
        (lambda model: model.verify(probes=0), "probes must be a whole number of at least 1"),
        (lambda model: model.to_svg(depth=-1), "depth must be a whole number of at least 0"),
        (lambda model: model.to_dot(depth=-1), "depth must be a whole number of at least 0"),
        (lambda model: model.diff(model, limit=-1), "limit must be a whole number of at least 0"),
    ],
)
def test_a_wrong_option_is_named(model, call, message):
    with pytest.raises(c50compile.C50Error, match=message):
        call(model)


def test_the_wheel_holds_every_module_template_and_grammar(tmp_path):
    source = tmp_path / "source"
    for name in ("c50compile", "templates", "grammar"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    (wheel,) = source.glob("dist/*.whl")
    held = set(zipfile.ZipFile(wheel).namelist())
    assert {name if name.startswith("c50compile/") else f"c50compile/{name}" for name in wanted} <= held


def test_a_verification_of_nothing_has_not_passed():
    nothing = Verification((), data_rows=10, probe_rows=10, possible_probe_rows=10)
    assert not nothing.passed and not nothing and str(nothing).endswith("No target was checked.")
