"""Every kind of model in the oldest onnxruntime, in onnxruntime-web and in tract."""

import base64
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from c50compile.targets.onnx import blending
from c50compile.targets.onnx.backend import OnnxBackend
from c50compile.targets.onnx.runtimes import Runtime
from tests.helpers import large_models
from tests.helpers.agreement import assert_agrees
from tests.helpers.cli import PENGUINS, ROOT, run
from tests.helpers.engines import require
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model, without_division

OLD_ONNXRUNTIME = ROOT / ".tools" / "onnxruntime-1.20"
NODE_MODULES = ROOT / ".tools" / "node" / "node_modules"
EXAMPLES = ROOT / "examples" / "serving"


@pytest.mark.long
def test_the_oldest_onnxruntime_passes_the_tests_of_agreement():
    require(OLD_ONNXRUNTIME.is_dir(), "onnxruntime 1.20")
    script = (
        "import sys, onnxruntime, pytest; assert onnxruntime.__version__.startswith('1.20.');"
        "sys.exit(pytest.main(sys.argv[1:]))"
    )
    arguments = [
        "-qx",
        "-p",
        "no:cacheprovider",
        "-k",
        "agree or empty",
        "tests/targets/onnx/test_meaning.py",
        "tests/targets/onnx/test_scores_and_decisions.py",
    ]
    environment = os.environ | {"PYTHONPATH": str(OLD_ONNXRUNTIME)}
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("kind", KINDS)
def test_tract_runs_the_core_profile(kind):
    require(importlib.util.find_spec("tract"), "tract")
    assert_agrees(random_model(1, kind), OnnxBackend(profile="core", runtime="tract"))
    narrow = OnnxBackend(profile="core", runtime="tract", matrix=True, numbers="float32")
    assert_agrees(random_model(2, kind), narrow)


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_tract_runs_scores_and_decisions(kind):
    require(importlib.util.find_spec("tract"), "tract")
    assert_agrees(without_division(scored_model(1, kind)), OnnxBackend(profile="core", runtime="tract"))


def test_tract_runs_a_model_in_pieces_with_sparse_scores(tmp_path, monkeypatch):
    monkeypatch.setattr(blending, "_SPARSE_COST", -1000)
    require(importlib.util.find_spec("tract"), "tract")
    backend = OnnxBackend(profile="core", runtime="tract")
    large_models.assert_agrees_on_random_rows(large_models.bushy_trees(2, 140), backend, 33, tmp_path)


def require_web():
    require(shutil.which("node") and (NODE_MODULES / "onnxruntime-web").is_dir(), "onnxruntime-web")


def sent(name, array):
    if array.dtype == object:
        return {"name": name, "type": "string", "shape": array.shape, "data": array.ravel().tolist()}
    return {
        "name": name,
        "type": array.dtype.name,
        "shape": array.shape,
        "data": base64.b64encode(array).decode(),
    }


def received(type, shape, data):
    flat = np.array(data, object) if type == "string" else np.frombuffer(base64.b64decode(data), type)
    return flat.reshape(shape)


@pytest.fixture(scope="module")
def web_backend():
    require_web()
    command = ["node", Path(__file__).with_name("web_runtime.mjs"), NODE_MODULES.parent]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as node:

        class WebBackend(OnnxBackend):
            def runtime_for(self, path, signature):
                def score(feeds):
                    request = {"path": str(path), "outputs": list(signature.outputs.values())}
                    request["feeds"] = [sent(*feed) for feed in feeds.items()]
                    print(json.dumps(request), file=node.stdin, flush=True)
                    return [received(**tensor) for tensor in json.loads(node.stdout.readline())]

                return Runtime("onnxruntime-web", score)

        yield WebBackend()


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_web_runs_the_default_graph(web_backend, kind):
    assert_agrees(random_model(0, kind), web_backend)


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_onnxruntime_web_runs_scores_and_decisions(web_backend, kind):
    assert_agrees(scored_model(1, kind), web_backend)


def test_onnxruntime_web_runs_a_model_in_pieces(web_backend, tmp_path):
    large_models.assert_agrees_on_random_rows(large_models.bushy_trees(70, 3), web_backend, 8, tmp_path)


def test_onnxruntime_web_follows_blended_paths(web_backend, following_paths):
    assert_agrees(random_model(1, "boosted trees"), web_backend)


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("serving")
    run("train", PENGUINS, "--target", "species", "-o", folder / "model.c50")
    run("emit", folder / "model.c50", "--to", "onnx", "-o", folder / "model.onnx")
    return folder, run("predict", folder / "model.c50", PENGUINS).stdout.split()[1:]


def test_the_python_example(penguins):
    folder, labels = penguins
    command = [sys.executable, EXAMPLES / "score.py", folder / "model.onnx", PENGUINS]
    assert subprocess.check_output(command, text=True).split() == labels


def test_the_javascript_example(penguins):
    require_web()
    folder, labels = penguins
    shutil.copy(EXAMPLES / "score.mjs", folder)
    (folder / "node_modules").symlink_to(NODE_MODULES)
    command = ["node", "score.mjs", "model.onnx", EXAMPLES / "rows.json"]
    assert subprocess.check_output(command, cwd=folder, text=True).split() == [
        labels[r] for r in (0, 3, 160, 300)
    ]
