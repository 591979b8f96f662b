"""Generated modules against the reference evaluator, and under linters."""

import importlib.util
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from c50compile.ir.schema import Kind
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.targets.python import conditions, members, module, reading, trees
from c50compile.targets.python.backend import PythonBackend
from c50compile.targets.python.module import module_source
from tests.helpers import large_models
from tests.helpers.agreement import assert_agrees
from tests.helpers.cli import ROOT
from tests.helpers.engines import require
from tests.helpers.random_models import KINDS, random_model

LARGE = {
    "deep": lambda: large_models.deep_tree(1500),
    "trials": lambda: large_models.bushy_trees(100, 12),
    "wide": lambda: large_models.bushy_trees(1, 100, classes=200, numbers=2000),
    "wide float32": lambda: large_models.bushy_trees(
        1, 100, numbers=60, missing="heaviest", kind=Kind.FLOAT32
    ),
    "two-class trials": lambda: large_models.bushy_trees(20, 6, classes=2, missing="heaviest"),
    "levels": lambda: large_models.many_levels(300, 300),
    "rules": lambda: large_models.many_rules(300),
}


@pytest.fixture(scope="module")
def oldest_python():
    found = shutil.which("python3.8", path=ROOT / ".tools" / "python3.8" / "bin") or shutil.which("python3.8")
    require(found and not subprocess.run([found, "-V"], capture_output=True).returncode, "Python 3.8")
    return PythonBackend(interpreter=found)


@pytest.fixture
def shapes_of_large_models(monkeypatch):
    for owner, name, value in (
        (module, "MOST_LISTED_CLASSES", 0),
        (reading, "_MOST_UNPACKED", 0),
        (reading, "MOST_EDGES", 1),
        (conditions, "MOST_EDGES", 1),
        (conditions, "_LONGEST_SET", 0),
        (trees, "_MOST_BRANCHES", 2),
        (trees, "_SMALL", 1),
        (members, "_LONGEST_ELIF_CHAIN", 4),
    ):
        monkeypatch.setattr(owner, name, value)


@pytest.mark.parametrize("kind", KINDS)
def test_random_models(kind):
    assert_agrees(random_model(0, kind), PythonBackend())


@pytest.mark.parametrize("kind", KINDS)
def test_random_models_in_the_shapes_of_large_ones(kind, shapes_of_large_models):
    assert_agrees(random_model(2, kind), PythonBackend())


@pytest.mark.parametrize("kind", KINDS)
def test_random_models_in_the_oldest_python(kind, oldest_python):
    assert_agrees(random_model(3, kind), oldest_python)


@pytest.mark.long
@pytest.mark.parametrize("name", LARGE)
def test_large_models(name, tmp_path):
    large_models.assert_agrees_on_random_rows(LARGE[name](), PythonBackend(), 20, tmp_path)


def test_probabilities_take_room_by_the_counts_and_not_by_the_classes():
    few, many = (large_models.bushy_trees(1, 300, classes) for classes in (10, 500))
    sizes = [len(module_source(lower(each, Outputs(probabilities=True)))) for each in (few, many)]
    assert sizes[1] < 1.6 * sizes[0]


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [("1 / 0", "ZeroDivisionError"), ("raise SystemExit", "no answers"), ("del predict", "it needs INPUTS")],
)
def test_a_module_that_dies_before_it_reads_many_rows_is_reported(edit, complaint, tmp_path):
    definition = large_models.bushy_trees(1, 3)
    (tmp_path / "m.py").write_text(module_source(lower(definition, Outputs())) + edit, "utf-8")
    with pytest.raises(C50Error, match=complaint):
        PythonBackend().run(tmp_path / "m.py", definition.schema, large_models.random_rows(definition, 5000))


def test_one_start_scores_batch_after_batch_whatever_the_module_prints(tmp_path):
    definition = large_models.bushy_trees(1, 30)
    source = module_source(lower(definition, Outputs())) + "print('loaded' * 50_000)"
    (tmp_path / "m.py").write_text(source, "utf-8")
    rows = large_models.random_rows(definition, 40)
    with PythonBackend().started(tmp_path / "m.py", definition.schema) as score:
        batches = [score(batch).predictions for batch in (rows[:25], [], rows[25:], rows)]
    assert batches[0] + batches[1] + batches[2] == batches[3] and len(set(batches[3])) > 1


@pytest.mark.parametrize("optimize", ["speed", "size"])
def test_the_optimised_shapes_in_the_oldest_python(optimize, oldest_python, tmp_path):
    backend = replace(oldest_python, optimize=optimize)
    large_models.assert_agrees_on_random_rows(large_models.bushy_sum(120, 33), backend, 8, tmp_path)


def test_a_deep_tree_in_the_oldest_python(oldest_python, tmp_path):
    large_models.assert_agrees_on_random_rows(
        large_models.deep_tree(1500, "heaviest"), oldest_python, 8, tmp_path
    )


@pytest.mark.parametrize("linter", [["ruff", "check", "--isolated", "--no-cache"], ["mypy", "--strict"]])
def test_modules_are_clean(linter, tmp_path, request):
    require(importlib.util.find_spec(linter[0]), linter[0])
    for seed in range(2 * len(KINDS)):
        if seed == len(KINDS):
            request.getfixturevalue("shapes_of_large_models")
        definition = random_model(seed)
        for name, outputs in (("plain", Outputs()), ("full", available_outputs(definition))):
            source = module_source(lower(definition, outputs), script=(seed + len(name)) % 2 == 0)
            (tmp_path / f"{name}_{seed}.py").write_text(source, "utf-8")
    done = subprocess.run([sys.executable, "-m", *linter, "."], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
