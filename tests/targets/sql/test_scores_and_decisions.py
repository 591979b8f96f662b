"""Derived inputs, decisions, factors and sums of trees, run in every engine."""

from dataclasses import replace

import pytest

from c50compile.engines.registry import RUNNABLE
from c50compile.ir.trees import Leaf, Tree
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.targets.sql import fences
from tests.helpers import large_models
from tests.helpers.engines import only
from tests.helpers.scored_models import SCORED_KINDS, scored_model
from tests.targets.sql import models
from tests.targets.sql.helpers import assert_passes, backend_for

MODELS_OF_EACH_KIND = {"sqlite": 4, "duckdb": 2, "postgres": 1}
# The other kinds add little to these that depends on the dialect.
DISTINCT_KINDS = (
    "decided tree",
    "decided blend",
    "rules with costs",
    "softmax sum",
    "regression sum",
    "scorecard",
)


def scored_models(kind, count):
    """Without the very long name, which MySQL cannot give a column."""
    made = (scored_model(seed, kind) for seed in range(10 * count))
    return [model for model in made if all(len(input.name) <= 64 for input in model.schema.inputs)][:count]


@only(*MODELS_OF_EACH_KIND)
@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_random_models(dialect, kind):
    for model in scored_models(kind, MODELS_OF_EACH_KIND[dialect]):
        assert_passes(model, backend_for(model, dialect))


@only(*(name for name in RUNNABLE if name not in MODELS_OF_EACH_KIND))
@pytest.mark.parametrize("kind", DISTINCT_KINDS)
def test_random_models_in_the_other_engines(dialect, kind):
    (model,) = scored_models(kind, 1)
    assert_passes(model, backend_for(model, dialect))


@only("postgres")
@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_with_every_step_fenced(dialect, kind, monkeypatch):
    monkeypatch.setattr(fences, "WORTH_A_FENCE", 0)
    (model,) = scored_models(kind, 1)
    assert_passes(model, backend_for(model, dialect))


@only("duckdb", "postgres")
def test_totals_that_fit_32_bits_and_whose_difference_does_not(dialect):
    model = large_models.bushy_sum(3, 2)
    trees = tuple(
        Tree(tuple(Leaf(number) if isinstance(node, Leaf) else node for node in tree.nodes))
        for tree, number in zip(model.body.members, (0.987654321, -0.987654321, 0.1), strict=True)
    )
    model = replace(model, body=replace(model.body, members=trees, start=(0.9, -0.9, 0.0)))
    assert 2**30 < lower(model, Outputs()).last.greatest_total < 2**31
    assert_passes(model, backend_for(model, dialect))


def test_a_hundred_trees_of_31_leaves(dialect):
    model = models.booster(100, 31)
    assert_passes(model, backend_for(model, dialect), models.rows_with_missing_values(model), probes=60)


@only("sqlite", "postgres", "mysql")
def test_more_trees_than_a_query_can_have_columns(dialect):
    model = models.booster(2100, 2, classes=3)
    assert_passes(model, backend_for(model, dialect), probes=30)
