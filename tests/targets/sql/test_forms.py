"""The SELECT with its options, the view and the expression; and names."""

import re
from dataclasses import replace

import pytest

from c50compile import Model
from c50compile.engines.columns import TableColumn
from c50compile.ir.reference import Reference
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.targets.sql.column_types import ColumnType
from c50compile.verify.sql.scoring import input_columns
from tests.helpers.scored_models import scored_model
from tests.targets.sql import models
from tests.targets.sql.helpers import PENGUINS, assert_passes, engine, label, sql, with_classes

ROWS = [("Dream", 50.0, 190.0), ("Biscoe", 47.0, 220.0), (None, 39.0, None)]
LABELS = [label(PENGUINS, row) for row in ROWS]


def load(database):
    database.load("birds", [TableColumn("id", "whole", [1, 2, 3]), *input_columns(PENGUINS.schema, ROWS)])


def test_the_tables_columns_come_first_and_nothing_private_follows(dialect):
    with engine(dialect) as database:
        load(database)
        result = database.query(sql(PENGUINS, dialect, proba=True, reason=True, table="birds"))
    outputs = ["prediction", "p_Adelie", "p_Chinstrap", "p_Gentoo", "reason"]
    assert result.columns == ["id", "island", "bill", "flipper length", *outputs]
    assert [row[:5] for row in sorted(result.rows)] == [(at + 1, *ROWS[at], LABELS[at]) for at in range(3)]


def test_kept_columns_a_filter_and_a_subquery(dialect):
    options = {"keep": ["id"], "where": "id > 1 -- not the first", "table": "(SELECT * FROM birds)"}
    with engine(dialect) as database:
        load(database)
        result = database.query(sql(PENGUINS, dialect, prefix="model_", **options))
    assert result.columns == ["id", "model_prediction"]
    assert sorted(result.rows) == [(2, LABELS[1]), (3, LABELS[2])]


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mysql"], indirect=True)
def test_a_view_over_a_table_in_a_schema(dialect):
    schema = {"postgres": "public", "mysql": "test"}.get(dialect, "main")
    with engine(dialect) as database:
        load(database)
        database.query("CREATE TABLE viewed AS SELECT * FROM birds")
        database.query(sql(PENGUINS, dialect, proba=True, table=f"{schema}.viewed", view="scored_birds"))
        assert database.query("SELECT prediction FROM scored_birds ORDER BY id").rows == [
            (x,) for x in LABELS
        ]
        database.query("DROP VIEW scored_birds")
        database.query("DROP TABLE viewed")


@pytest.mark.parametrize(
    ("dialect", "explain", "sign"),
    [
        ("sqlite", "EXPLAIN QUERY PLAN", "USING INDEX"),
        ("postgres", "EXPLAIN", "Index Cond"),
        ("mysql", "EXPLAIN", "'ref'"),
    ],
    indirect=["dialect"],
)
def test_a_filter_reaches_the_table(dialect, explain, sign):
    with engine(dialect) as database:
        database.load(
            "birds", [TableColumn("id", "whole", range(3000)), *input_columns(PENGUINS.schema, ROWS * 1000)]
        )
        database.query("CREATE INDEX by_id ON birds (id)")
        inside = sql(PENGUINS, dialect, proba=True, table="birds", where="id = 7")
        outside = f"SELECT * FROM (\n{sql(PENGUINS, dialect, proba=True, table='birds')}) AS q WHERE id = 7"
        for query in (inside, outside):
            assert sign in str(database.query(f"{explain} {query}").rows)


@pytest.mark.parametrize(
    ("name", "table", "written"),
    [
        ("duckdb", 'x"; DROP TABLE y', '"x""; DROP TABLE y"'),
        ("mysql", '"a.b".c', "`a.b`.`c`"),
        ("sqlserver", "[my db].dbo.t", "[my db].[dbo].[t]"),
        ("snowflake", 'sales."lower"', '"SALES"."lower"'),
        ("bigquery", "my-project.sales.t", "`my-project`.`sales`.`t`"),
    ],
)
def test_a_tables_name_stays_a_name(name, table, written):
    assert f" {written} " in sql(PENGUINS, name, table=table)


def test_sqlite_does_not_take_an_absent_column_for_a_string():
    with engine("sqlite") as database, pytest.raises(C50Error, match="no such column"):
        database.query(f"SELECT {sql(PENGUINS, 'sqlite', form='expression')} FROM (SELECT 1 AS bill)")


@pytest.mark.parametrize(
    ("name", "classes", "expected"),
    [
        ("duckdb", ("a", "A", "a_2"), ["p_a", "p_A_3", "p_a_2"]),
        ("postgres", ("a", "A", "a_2"), ["p_a", "p_A", "p_a_2"]),
        ("postgres", ("é" * 40, "é" * 41, "b"), ["p_" + "é" * 30, "p_" + "é" * 29 + "_2", "p_b"]),
    ],
)
def test_outputs_that_the_engine_would_confuse_are_told_apart(name, classes, expected):
    text = sql(with_classes(PENGUINS, classes), name, proba=True)
    assert all(re.search(f'[. ]"?{output}"?,?\\n', text) for output in expected)


TWINS = parse(
    "c50 1\ntarget y: p, q\ninput x: number\ninput X: number\n"
    "rules first {\nx > 1 and X > 1 -> q\notherwise p\n}"
)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (PENGUINS, {"keep": ["BILL"]}, 'cannot tell the columns "bill" and "BILL" apart'),
        (PENGUINS, {"dialect": "mysql", "keep": ["k" * 65]}, "at most 64 characters"),
        (PENGUINS, {"keep": ["Prediction"]}, "prefix="),
        (PENGUINS, {"form": "expression", "proba": True}, "an expression has one value"),
        (PENGUINS, {"form": "expression", "table": "t"}, "has no FROM"),
        (PENGUINS, {"form": "header"}, "form must be one of"),
        (PENGUINS, {"table": "a..b"}, "table takes a name"),
        (PENGUINS, {"dialect": "postgress"}, 'did you mean "postgres"'),
        (PENGUINS, {"form": "expression", "prefix": "m_"}, "an expression has no name"),
        (PENGUINS, {"form": "expression", "proba": True, "gives": "p_Gento"}, 'did you mean "p_Gentoo"'),
        (PENGUINS, {"gives": "p_Gentoo"}, "gives is only for"),
        (PENGUINS, {"column": {"bil": "b"}}, 'did you mean "bill"'),
        (PENGUINS, {"form": "dbt", "table": "x') }}"}, "takes a model's name"),
    ],
)
def test_refusals(model, options, message):
    with pytest.raises(C50Error, match=message):
        sql(model, **options)


def test_inputs_may_differ_only_in_case(dialect):
    assert_passes(TWINS, SqlBackend(dialect))


def test_the_later_of_two_such_inputs_is_read_as_duckdb_names_it(tmp_path, caplog):
    (tmp_path / "rows.csv").write_text("x,X\n2,0\n2,2\n")
    query = sql(TWINS, table=f"(FROM '{tmp_path}/rows.csv')")
    with engine("duckdb") as database:
        assert database.query(query).rows == [(2, 0, "p"), (2, 2, "q")]
    assert "read from the column 'X_1'" in " ".join(caplog.messages)


def test_a_backend_does_not_show_its_url():
    assert "hunter2" not in repr(SqlBackend(connect="postgresql://me:hunter2@localhost/db"))


@pytest.mark.parametrize("dialect", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    "make",
    [
        lambda: models.bushy(15, 3, missing="heaviest"),
        lambda: models.bushy(15, 3),
        lambda: models.many_rules(20, 3),
        lambda: replace(models.boosted(3, 8, classes=3), missing="heaviest"),
    ],
    ids=["tree", "blend", "rules", "committee"],
)
def test_a_view_stays_parallel_and_lets_a_filter_through(dialect, make):
    model = make()
    rows = models.rows_with_missing_values(model, 3000)
    with engine(dialect) as database:
        database.load(
            "loaded", [TableColumn("id", "whole", range(len(rows))), *input_columns(model.schema, rows)]
        )
        database.query("CREATE TABLE measured AS SELECT * FROM loaded")  # No worker can read a temporary one.
        database.query("CREATE INDEX measured_by_id ON measured (id)")
        database.query("ANALYZE measured")
        database.query(sql(model, dialect, proba=True, table="measured", view="measured_scored"))
        filtered = database.query("EXPLAIN SELECT * FROM measured_scored WHERE id = 7").rows
        # With these, a table of this size is worth sharing out.
        database.query("SET min_parallel_table_scan_size = 0")
        database.query("SET parallel_setup_cost = 0")
        counted = database.query(
            "EXPLAIN SELECT prediction, max(p_class0) FROM measured_scored GROUP BY 1"
        ).rows
        database.query("DROP TABLE measured CASCADE")
    assert "Index Cond: (id = 7)" in str(filtered)
    # The model is worked out in the workers, and not after their rows have been gathered.
    assert re.search("Gather.*Partial.*Parallel Seq Scan on measured", str(counted))


def test_inputs_are_read_from_the_columns_that_are_named(dialect):
    names = {"bill": "island", "island": "Place of birth", "flipper length": "order"}
    with engine(dialect) as database:
        columns = [
            column._replace(name=names[column.name]) for column in input_columns(PENGUINS.schema, ROWS)
        ]
        database.load("birds", [TableColumn("id", "whole", [1, 2, 3]), *columns])
        result = database.query(sql(PENGUINS, dialect, table="birds", keep=["id"], column=names))
    assert sorted(result.rows) == list(enumerate(LABELS, 1))


def test_an_expression_gives_one_probability(dialect):
    model = Model(PENGUINS)
    text = model.to_sql(dialect=dialect, form="expression", gives="p_Gentoo")
    with engine(dialect) as database:
        load(database)
        rows = database.query(f"SELECT id,\n{text} AS share FROM birds ORDER BY id").rows
    expected = [Reference(PENGUINS).predict(row).probabilities[2] for row in ROWS]
    assert [share for _, share in rows] == pytest.approx(expected, abs=1e-8)


def test_verify_checks_the_prediction_of_an_expression():
    assert_passes(scored_model(0, "scorecard"), SqlBackend("sqlite", form="expression"), probes=50)


def test_of_two_classes_an_expression_gives_the_probability_of_the_event():
    model = Model(
        parse(
            "c50 2\ntarget y: p, q\nevent q\n"
            "input x: number\ntree {\nx <= 1 -> p (p 3, q 1)\nx > 1 -> q (q 4)\n}"
        )
    )
    with engine("duckdb") as database:
        rows = database.query(
            f"SELECT\n{model.to_sql(form='expression', proba=True)} FROM (SELECT 0 AS x)"
        ).rows
    assert rows == [(pytest.approx(model.predict_proba({"x": [0]})[0][1]),)]


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite"], indirect=True)
@pytest.mark.parametrize("proba", [False, True])
def test_a_stale_prediction_in_the_table_cannot_pass_for_the_new_one(dialect, proba):
    query = sql(PENGUINS, dialect, proba=proba, table="(SELECT *, 'stale' AS prediction FROM birds)")
    with engine(dialect) as database, pytest.raises(C50Error, match=r"(?i)ambiguous.*prediction"):
        load(database)
        database.query(f"SELECT prediction FROM (\n{query}) AS scored")


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"], indirect=True)
@pytest.mark.parametrize("table", ["leaves", "inputs", "unscored", "x"])
def test_a_table_may_have_the_name_of_a_step(dialect, table):
    with engine(dialect) as database:
        database.load(table, input_columns(PENGUINS.schema, ROWS[:1]))
        assert database.query(sql(PENGUINS, dialect, proba=True, table=table)).rows[0][3] == LABELS[0]


def test_known_types_get_only_the_conversions_that_they_need():
    types = {"island": ColumnType.TEXT, "bill": ColumnType.DOUBLE, "flipper length": ColumnType.INTEGER}
    text = sql(PENGUINS, "duckdb", column_types=types)
    assert "NULLIF(t.bill, 'NaN') AS c50_bill," in text
    assert 't."flipper length"::DOUBLE AS c50_flipper_length' in text
    assert "typeof" not in text and "JOIN" not in text
