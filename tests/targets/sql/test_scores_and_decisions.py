"""Derived inputs, decisions, factors and sums of trees, run in every engine."""

import pytest

from c50compile.targets.sql.backend import SqlBackend
from tests.helpers.scored_models import SCORED_KINDS, scored_model
from tests.targets.sql.helpers import assert_passes

MODELS_OF_EACH_KIND = {"sqlite": 5, "duckdb": 3, "postgres": 2, "mysql": 2}


def scored_models(kind, count):
    """Without the very long name, which MySQL cannot give a column."""
    models = (scored_model(seed, kind) for seed in range(10 * count))
    return [model for model in models if all(len(input.name) <= 64 for input in model.schema.inputs)][:count]


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_random_models(dialect, kind):
    for model in scored_models(kind, MODELS_OF_EACH_KIND.get(dialect, 1)):
        assert_passes(model, SqlBackend(dialect))
