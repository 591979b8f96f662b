import pytest

from c50compile.verify.run import verify
from tests.helpers.random_models import KINDS, random_model


@pytest.mark.parametrize("kind", KINDS)
def test_the_scorer_agrees_with_the_reference(kind):
    for seed in range(8):
        verification = verify(random_model(seed, kind), [])
        assert verification.passed, f"seed {seed}\n{verification}"
