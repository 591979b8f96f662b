"""Python and ONNX give what the reference does, from derived inputs to the decision."""

import pytest

from c50compile.targets.onnx.backend import OnnxBackend
from c50compile.targets.python.backend import PythonBackend
from tests.helpers.agreement import assert_agrees
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model

BACKENDS = {
    "python": PythonBackend(),
    "onnx": OnnxBackend(),
    "onnx core": OnnxBackend(profile="core", matrix=True),
    "tract": OnnxBackend(profile="core", runtime="tract"),
}


@pytest.mark.parametrize("kind", SCORED_KINDS)
@pytest.mark.parametrize("target", BACKENDS)
def test_every_output_agrees(target, kind):
    if target == "tract":
        pytest.importorskip("tract")
    for seed in range(2 if target == "tract" else 5):
        model = scored_model(seed, kind)
        assert_agrees(model, BACKENDS[target], random_rows(model, 100))
