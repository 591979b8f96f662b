"""Every kind of model, run in every engine."""

import math
import random
import struct
from dataclasses import replace

import pytest

from c50compile.engines.registry import RUNNABLE
from c50compile.ir.conditions import Compare
from c50compile.ir.floats import float32_above, to_float32
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree
from c50compile.language.parser import parse
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.targets.sql import fences
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.blending import blend
from c50compile.targets.sql.dialects import DIALECTS
from c50compile.verify.subjects import Subject
from tests.helpers.engines import only
from tests.helpers.random_models import KINDS
from tests.targets.sql.helpers import (
    DISTINCT_KINDS,
    assert_passes,
    backend_for,
    engine,
    random_models,
    renaming,
    sql,
)

MODELS_OF_EACH_KIND = {"sqlite": 6, "duckdb": 2, "postgres": 2}

ODD_COUNTS = parse("""c50 1
target y: a, b, c
input place: number
input node: category p, q, r
input codes: number
input share: number
tree {
  counts (a 8, b 12, c 7.99)
  place <= 1 {
    counts (a 5, b 5, c 5.01)
    node in {p, r} -> a (a 5, b 1)
    node = q {
      share <= 0 -> b (b 4, c 1)
      share > 0 -> c (c 4)
    }
  }
  place > 1 {
    codes <= 2 -> b (a 1, b 7)
    codes > 2 -> c (c 3)
    codes is missing -> a (a 2)
  }
}
""")


def set_limits(monkeypatch, dialect, **limits):
    changed = replace(DIALECTS[dialect].limits, **limits)
    monkeypatch.setitem(DIALECTS, dialect, replace(DIALECTS[dialect], limits=changed))


def blends(model):
    return any(tree.blending for tree in lower(model, Outputs()).trees)


@only(*MODELS_OF_EACH_KIND)
@pytest.mark.parametrize("kind", KINDS)
def test_random_models(dialect, kind):
    for model in random_models(kind, MODELS_OF_EACH_KIND[dialect]):
        assert_passes(model, backend_for(model, dialect))


@only(*(name for name in RUNNABLE if name not in MODELS_OF_EACH_KIND))
@pytest.mark.parametrize("kind", DISTINCT_KINDS)
def test_random_models_in_the_other_engines(dialect, kind):
    (model,) = random_models(kind, 1)
    assert_passes(model, backend_for(model, dialect))


@pytest.mark.parametrize("kind", ["routed tree", "soft tree", "policy", "boosted trees", "boosted rules"])
def test_bare_expressions(dialect, kind, tmp_path, monkeypatch):
    file = tmp_path / "expression.sql"
    for model in random_models(kind, 2)[dialect in ("spark", "clickhouse") :]:
        file.write_bytes(sql(model, dialect, form="expression", column=renaming(model, dialect)).encode())
        assert_passes(model, Subject(backend_for(model, dialect), file))
        # The next has its steps in a subquery or in lambdas, as a long one would.
        staging = replace(DIALECTS[dialect].staging, longest_copy=0)
        monkeypatch.setitem(DIALECTS, dialect, replace(DIALECTS[dialect], staging=staging))


@pytest.mark.long
@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "duckdb", "clickhouse"], indirect=True)
@pytest.mark.parametrize("kind", DISTINCT_KINDS)
def test_the_shapes_of_large_models_on_awkward_small_ones(dialect, kind, monkeypatch):
    set_limits(monkeypatch, dialect, nesting=1, named=2)
    monkeypatch.setattr(fences, "WORTH_A_FENCE", 0)
    for model in random_models(kind, MODELS_OF_EACH_KIND.get(dialect, 1)):
        assert_passes(model, backend_for(model, dialect))


@pytest.mark.long
@pytest.mark.parametrize("kind", ["soft tree", "costs", "regression tree", "boosted trees"])
def test_the_shape_of_a_large_blend_on_awkward_small_ones(dialect, kind, monkeypatch):
    monkeypatch.setattr(blend, "SMALL_MODEL", 0)
    set_limits(monkeypatch, dialect, blend_nesting=2)
    blending = [model for model in random_models(kind, 30) if blends(model)]
    assert blending
    for model in blending[: MODELS_OF_EACH_KIND.get(dialect, 1)]:
        assert_passes(model, backend_for(model, dialect))


def test_a_large_blend_with_counts_that_do_not_add_up_and_columns_named_as_its_variables(
    dialect, monkeypatch, tmp_path
):
    monkeypatch.setattr(blend, "SMALL_MODEL", 0)
    set_limits(monkeypatch, dialect, blend_nesting=2)
    assert_passes(ODD_COUNTS, SqlBackend(dialect))
    file = tmp_path / "expression.sql"
    file.write_text(sql(ODD_COUNTS, dialect, form="expression"))
    assert_passes(ODD_COUNTS, Subject(SqlBackend(dialect), file))


def test_every_double_is_read_back_exactly(dialect):
    rng = random.Random(0)
    anywhere = (struct.unpack("d", rng.randbytes(8))[0] for _ in range(60))
    short = (round(rng.uniform(-100, 100), 6) for _ in range(60))
    cuts = sorted({58.035107, 5e-324, 1e-292, 1.7e308, *short, *filter(math.isfinite, anywhere)})
    rules = tuple(Rule(Compare("x", "<=", cut), at % 2) for at, cut in enumerate(cuts))
    schema = Schema(Target("y", ("even", "odd")), (Input("x", Kind.NUMBER),))
    rows = [(x,) for cut in cuts for x in (cut, math.nextafter(cut, math.inf))]
    assert_passes(Definition(schema, Ruleset(rules, Leaf(0), "first")), SqlBackend(dialect), rows)


@pytest.mark.parametrize("low", [1.0, -2.0, 0.0])
def test_a_soft_cut_rounds_to_float32_with_ties_to_even(dialect, low):
    singles = [low]
    for _ in range(8):
        singles.append(float32_above(singles[-1]) if low else to_float32(singles[-1] + 1e-3))
    cut = singles[4]
    branches = (Branch(Compare("x", "<=", cut), 1), Branch(Compare("x", ">", cut), 2))
    tree = Tree((Split("x", branches, soft=(low, singles[-1])), Leaf(0, (9.0, 0.0)), Leaf(1, (0.0, 9.0))))
    halves = [(single + float32_above(single)) / 2 for single in singles]
    rows = [(math.nextafter(half, way),) for half in halves for way in (-math.inf, half, math.inf)]
    schema = Schema(Target("y", ("low", "high")), (Input("x", Kind.FLOAT32),))
    assert_passes(Definition(schema, tree), SqlBackend(dialect), [*rows, (5e-324,)])


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"], indirect=True)
def test_rules_that_are_all_for_the_default_class(dialect):
    model = parse("""c50 1
target y: a, b, c
input x: number
rules vote {
  x > 1 -> b
  x > 2 -> b
  otherwise b
}
""")
    with engine(dialect) as database:
        query = sql(model, dialect, table="(SELECT 0 AS x UNION ALL SELECT 3)")
        assert database.query(query).rows == [(0, "b"), (3, "b")]
