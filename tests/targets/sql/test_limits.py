"""Large and deep models, in engines with their default settings."""

from collections import Counter

import pytest
import sqlglot
from sqlglot import exp

from c50compile.engines.registry import RUNNABLE
from c50compile.ir.conditions import In
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.ir.trees import Branch, Leaf, Split, Tree
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.sql.scoring import input_columns
from tests.targets.sql import models
from tests.targets.sql.helpers import assert_passes, engine, label, sql

pytestmark = pytest.mark.long

# Spark and ZetaSQL take up to minutes over each of the largest models, so benchmarks/sql.py runs those.
quick_engines = pytest.mark.parametrize(
    "dialect", [name for name in RUNNABLE if name not in ("spark", "bigquery")], indirect=True
)


def check(model, dialect):
    assert_passes(model, SqlBackend(dialect), models.rows_with_missing_values(model), probes=100)


@quick_engines
def test_a_tree_of_1300_leaves(dialect):
    check(models.bushy(1300), dialect)


@quick_engines
def test_720_rules_in_26_classes(dialect):
    check(models.many_rules(720, 26), dialect)


@quick_engines
def test_ten_trials(dialect):
    check(models.boosted(10, 60), dialect)


@quick_engines
def test_a_routed_tree_1500_deep(dialect):
    check(models.deep(1500), dialect)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres", "mysql"], indirect=True)
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: models.deep(300, "blend"), id="deep blend"),
        pytest.param(lambda: models.bushy(20, classes=200), id="200 classes"),
        pytest.param(lambda: models.boosted(100, 3, classes=3), id="100 trials"),
        pytest.param(lambda: models.many_rules(150, 2, "c50"), id="more rules than bits"),
    ],
)
def test_other_extremes(dialect, make):
    check(make(), dialect)


@quick_engines
@pytest.mark.parametrize("policy", ["first", "vote"])
def test_conditions_nested_as_deeply_as_the_language_allows(dialect, policy):
    condition = "x0 > 0"
    for level in range(1, 32):
        condition = f"x{level % 4} > {level} {'or' if level % 2 else 'and'} ({condition})"
    inputs = "".join(f"input x{number}: number\n" for number in range(4))
    rules = f"rules {policy} {{\n{condition} -> b\notherwise a\n}}\n"
    assert_passes(parse(f"c50 1\ntarget y: a, b\n{inputs}{rules}"), SqlBackend(dialect))


@pytest.mark.parametrize(
    "make",
    [
        lambda: models.balanced(4096),
        lambda: models.balanced(512, "blend"),
        lambda: models.boosted(30, 150, classes=3),
        lambda: models.many_rules(1500, 3),
    ],
)
@pytest.mark.parametrize("proba", [False, True])
def test_an_old_sqlite_has_room_to_nest_the_query_in_another(make, proba):
    model = make()
    with engine("sqlite") as database:
        database.load("data", input_columns(model.schema, models.rows_with_missing_values(model, 3)))
        query = f"SELECT count(prediction) FROM (\n{sql(model, 'sqlite', proba=proba)}\n)"
        assert database.query(query).rows == [(3,)]


@pytest.mark.parametrize("leaves", [2, 15, 100, 256, 2**15])
def test_sqlite_indexes_a_table_of_leaves_that_is_short_or_comes_in_parts(leaves):
    model = models.balanced(leaves)
    check(model, "sqlite")
    with engine("sqlite") as database:
        database.load("data", input_columns(model.schema, models.rows_with_missing_values(model)))
        query = sql(model, "sqlite", proba=True)
        for asked in (query, f"SELECT max(p_class0) FROM (\n{query}) GROUP BY prediction"):
            assert "leaves USING AUTOMATIC" in str(database.query(f"EXPLAIN QUERY PLAN {asked}").rows)


def test_text_that_is_too_long_for_its_engine_is_squeezed_first():
    model = models.bushy(4000, missing="heaviest")
    assert len(sql(model, "duckdb")) > 262_144 > len(sql(model, "clickhouse"))


def test_a_view_in_bigquery_has_less_room_than_a_query():
    model = models.bushy(4000, classes=5, missing="heaviest")
    assert len(sql(model, "bigquery", proba=True)) > 256_000
    with pytest.raises(C50Error, match="more than the 256,000 that BigQuery takes"):
        sql(model, "bigquery", proba=True, view="scored")


def test_too_much_text_is_refused_with_the_excess_and_a_remedy():
    with pytest.raises(
        C50Error, match=r"is [\d,]+ bytes, [\d,]+ more than the 262,144 .* `missing heaviest`"
    ):
        sql(models.bushy(4000), "clickhouse")


def test_too_many_columns_are_refused():
    with pytest.raises(C50Error, match=r"columns, \d+ more than the 1,000 that Oracle takes"):
        sql(models.bushy(2, classes=1000, missing="heaviest"), "oracle", proba=True)


def test_the_header_of_a_large_model_advises_against_the_jit():
    assert "SET jit = off" in sql(models.bushy(1300, missing="heaviest"), "postgres")
    assert "jit" not in sql(models.bushy(15, missing="heaviest"), "postgres", proba=True)


@pytest.mark.parametrize("make", [lambda: models.bushy(300, 5), lambda: models.boosted(3, 9, classes=3)])
def test_no_subquery_is_inside_a_json_table_where_mysql_would_hide_the_row_from_it(make):
    """The tests' engine is MariaDB, which does not mind."""
    tables = list(sqlglot.parse_one(sql(make(), "mysql", proba=True), read="mysql").find_all(exp.JSONTable))
    assert tables
    assert not any(table.find(exp.Select) for table in tables)


@pytest.mark.parametrize(
    "make", [lambda: models.bushy(1300), lambda: models.deep(1500), lambda: models.many_rules(720, 2)]
)
def test_no_expression_is_too_long_for_trino_to_compile(make):
    query = sqlglot.parse_one(sql(make(), "trino"), read="trino")
    assert max(len(list(column.find_all(exp.Predicate))) for column in query.find_all(exp.Alias)) <= 500


def test_duckdb_plans_a_blend_under_an_aggregate():
    """Spread over steps, this blend kept its optimiser busy for longer than any test could wait."""
    model = models.bushy(300, classes=5)
    rows = models.rows_with_missing_values(model)
    with engine("duckdb") as database:
        database.load("data", input_columns(model.schema, rows))
        counted = database.query(f"SELECT prediction, count(*) FROM ({sql(model)}) GROUP BY 1").rows
    assert dict(counted) == Counter(label(model, row) for row in rows)


@pytest.mark.parametrize("form", ["select", "expression"])
def test_duckdb_nests_few_lambdas_however_many_inputs_a_blend_reads(form):
    """Each one doubles the time that it takes to plan."""
    inputs = Schema(
        models.schema(3).target, tuple(Input(f"site{n}", Kind.CATEGORY, models.LEVELS) for n in range(40))
    )
    nodes = []
    for input in inputs.inputs:
        sides = (In(input.name, models.LEVELS[:3]), In(input.name, models.LEVELS[3:]))
        nodes += [Split(input.name, (Branch(sides[0], len(nodes) + 1), Branch(sides[1], len(nodes) + 2)))]
        nodes += [Leaf(0, (5.0, 1.0, 0.0))]
    model = Definition(inputs, Tree((*nodes, Leaf(2, (0.0, 1.0, 300.0)))))
    assert sql(model, form=form).count(" FOR ") <= 10
    check(model, "duckdb")
