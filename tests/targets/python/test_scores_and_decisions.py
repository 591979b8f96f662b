"""The module gives what the reference does, from derived inputs to the decision."""

import subprocess
import sys
from dataclasses import replace

import pytest

from c50compile.ir.factors import has_factors
from c50compile.language.parser import parse
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.python.module import module_source
from tests.helpers.agreement import assert_agrees
from tests.helpers.cli import ROOT
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_every_output_agrees(kind):
    for seed in range(4):
        model = scored_model(seed, kind)
        assert_agrees(model, PythonBackend(), random_rows(model, 100))


def test_a_scorecard_lists_every_bin_under_the_name_of_its_input():
    model = parse((ROOT / "tests/targets/sql/expected/scorecard.c50").read_text(encoding="utf-8"))
    source = module_source(lower(model, Outputs()))
    assert '# The points for "seniority"' in source
    assert "elif 2.0 < seniority <= 5.0:\n        total += 23.0" in source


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
