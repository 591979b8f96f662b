from importlib.util import find_spec

import pytest

from c50compile.verify.formats.jpmml import JpmmlRunner, jpmml
from c50compile.verify.run import verify
from c50compile.verify.subjects import Subject
from tests.helpers.engines import require


@pytest.fixture(scope="package")
def running_jpmml():
    """All share one Java machine."""
    require(find_spec("jpmml_evaluator"), "jpmml-evaluator")
    with jpmml() as running:
        yield running


@pytest.fixture
def in_jpmml(running_jpmml):
    """Verifies a model, or a file against it."""
    return lambda model, file=None: verify(
        model, [Subject(JpmmlRunner(running_jpmml), file)], library=False, most_probes=150
    )
