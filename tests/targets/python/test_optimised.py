"""Masks for speed and tables for size give what the `if` statements give."""

import logging
import subprocess
import sys

import pytest

from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.targets.python import masks, tables
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.python.module import module_source
from tests.helpers import large_models
from tests.helpers.agreement import assert_agrees
from tests.helpers.random_models import random_model
from tests.helpers.scored_models import random_rows, scored_model

SUMS = ("two-class sum", "softmax sum", "regression sum", "scorecard")
COMMITTEES = ("boosted trees", "forest", "regression forest")


@pytest.fixture
def at_any_size(monkeypatch):
    monkeypatch.setattr(masks, "_LEAST_GAIN", 0)
    monkeypatch.setattr(masks, "_MOST_PATHS", 10)  # So that some trees stay as they are.
    monkeypatch.setattr(tables, "_LEAST_TABLED_NODES", 1)


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("kind", SUMS)
def test_sums(kind, optimize, at_any_size):
    for seed in range(4):
        model = scored_model(seed, kind)
        assert_agrees(model, PythonBackend(optimize=optimize), random_rows(model, 100))


@pytest.mark.parametrize("kind", COMMITTEES)
def test_committees_as_tables(kind, at_any_size):
    for seed in range(3):
        assert_agrees(random_model(seed, kind), PythonBackend(optimize="size"))


@pytest.mark.parametrize(
    ("optimize", "helper", "model"),
    [
        ("speed", "_leaves(allowed)", lambda: large_models.bushy_sum(120, 33)),
        ("size", "_leaf(_ROUTE_1", lambda: large_models.bushy_trees(12, 200, classes=2, missing="heaviest")),
    ],
)
def test_a_large_model_takes_the_shape(optimize, helper, model, tmp_path):
    definition = model()
    assert helper in module_source(lower(definition, Outputs()), optimize=optimize)
    large_models.assert_agrees_on_random_rows(definition, PythonBackend(optimize=optimize), 40, tmp_path)


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_a_small_model_stays_readable_and_says_so(optimize, caplog):
    plan = lower(large_models.bushy_sum(3, 4), Outputs())
    with caplog.at_level(logging.INFO, "c50compile"):
        assert module_source(plan, optimize=optimize) == module_source(plan)
    assert "gains nothing" in caplog.text


@pytest.mark.parametrize("linter", [["ruff", "check", "--isolated", "--no-cache"], ["mypy", "--strict"]])
def test_modules_are_clean(linter, tmp_path, at_any_size):
    models = [*(scored_model(1, kind) for kind in SUMS), *(random_model(1, kind) for kind in COMMITTEES)]
    for number, model in enumerate(models):
        for optimize, outputs in (("speed", available_outputs(model)), ("size", Outputs())):
            source = module_source(lower(model, outputs), script=False, optimize=optimize)
            (tmp_path / f"{optimize}_{number}.py").write_text(source, "utf-8")
    done = subprocess.run([sys.executable, "-m", *linter, "."], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
