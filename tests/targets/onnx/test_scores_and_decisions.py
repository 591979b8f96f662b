"""The graph gives what the reference does, from derived inputs to the decision."""

from itertools import count

import pytest

from c50compile.ir.formulas import divides
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.targets.onnx.backend import OnnxBackend
from tests.helpers.agreement import assert_agrees
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model, without_division


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_every_output_agrees(kind):
    for seed in range(3):
        model = scored_model(seed, kind)
        assert_agrees(model, OnnxBackend(), random_rows(model, 100))
        assert_agrees(without_division(model), OnnxBackend(profile="core", matrix=seed % 2 == 0))


def test_the_core_profile_refuses_a_division():
    plans = (lower(scored_model(seed), Outputs()) for seed in count())
    plan = next(p for p in plans if any(divides(p.schema.inputs[at].formula) for at in p.derived))
    with pytest.raises(C50Error, match="divides"):
        OnnxBackend(profile="core").emit(plan, "model.onnx")
