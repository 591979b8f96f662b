"""The module gives what the reference does, from derived inputs to the decision."""

import subprocess
import sys
from dataclasses import replace

import pytest

from c50compile.ir.factors import has_factors
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.python.module import module_source
from tests.helpers.agreement import assert_agrees
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_every_output_agrees(kind):
    for seed in range(4):
        model = scored_model(seed, kind)
        assert_agrees(model, PythonBackend(), random_rows(model, 100))


# Leaves that happen to add the same amount stay apart, as they are in the model.
RUFF = ["ruff", "check", "--isolated", "--no-cache", "--ignore", "SIM114"]


@pytest.mark.parametrize("linter", [RUFF, ["mypy", "--strict"]])
def test_modules_are_clean(linter, tmp_path):
    for seed in range(3 * len(SCORED_KINDS)):
        model = scored_model(seed)
        everything = replace(available_outputs(model), factors=2 * has_factors(model))
        for name, outputs in (("plain", Outputs()), ("full", everything)):
            source = module_source(lower(model, outputs), script=(seed + len(name)) % 2 == 0)
            (tmp_path / f"{name}_{seed}.py").write_text(source, "utf-8")
    done = subprocess.run([sys.executable, "-m", *linter, "."], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
