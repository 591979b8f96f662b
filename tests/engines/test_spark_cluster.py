import importlib.util
import shutil
import subprocess
import sys

import pytest

import c50compile
from tests.helpers.cli import ROOT
from tests.helpers.engines import require
from tests.helpers.warehouse import customers


@pytest.mark.long
def test_the_example_trains_and_scores_on_a_cluster_and_spark_connect_serves(tmp_path):
    require(shutil.which("java") and importlib.util.find_spec("pyspark"), "Spark")
    require(importlib.util.find_spec("grpc_status"), "pyspark[connect]")
    command = [sys.executable, "-m", "tests.engines.on_a_cluster", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr[-3000:]
    evaluation = c50compile.load(tmp_path / "model.c50").evaluate(customers(500, seed=2))
    assert str(evaluation) in done.stdout
    whole = c50compile.train(customers(8000, seed=1), "risk", ignore=["w", "spend"], max_leaves=64)
    assert evaluation.error < whole.evaluate(customers(500, seed=2)).error + 0.05
