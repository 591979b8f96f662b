"""The SELECT with its options, the view and the expression; names; and how a small tree reads."""

from dataclasses import replace

import pytest

from c50compile.engines.columns import Column
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.sql.scoring import input_columns
from tests.targets.sql.helpers import PENGUINS, assert_passes, engine, label, sql, with_classes

ROWS = [("Dream", 50.0, 190.0), ("Biscoe", 47.0, 220.0), (None, 39.0, None)]
LABELS = [label(PENGUINS, row) for row in ROWS]


def load(database):
    database.load("birds", [Column("id", "whole", [1, 2, 3]), *input_columns(PENGUINS.schema, ROWS)])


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
            "birds", [Column("id", "whole", range(3000)), *input_columns(PENGUINS.schema, ROWS * 1000)]
        )
        database.query("CREATE INDEX by_id ON birds (id)")
        inside = sql(PENGUINS, dialect, proba=True, table="birds", where="id = 7")
        outside = f"SELECT * FROM (\n{sql(PENGUINS, dialect, proba=True, table='birds')}) AS q WHERE id = 7"
        for query in (inside, outside):
            assert sign in str(database.query(f"{explain} {query}").rows)


def test_a_small_tree_reads_as_it_would_be_written():
    text = sql(replace(PENGUINS, missing="heaviest"), "postgres", table="zoo.birds")
    assert "-- Model fingerprint: f00d\n-- Predicts species: Adelie, Chinstrap, Gentoo\n" in text
    assert """WHEN t."island"::text COLLATE "C" IN ('Dream', 'Torgersen') THEN 'Chinstrap'""" in text
    assert "ELSE 'Gentoo'  -- Gentoo 122\n" in text
    assert '"zoo"."birds"' in text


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
    assert all(f' AS "{output}"' in text for output in expected)


TWINS = parse(
    "c50 1\ntarget y: p, q\ninput x: number\ninput X: number\n"
    "rules first {\nx > 1 and X > 1 -> q\notherwise p\n}"
)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (PENGUINS, {"keep": ["BILL"]}, 'cannot tell the columns "bill" and "BILL" apart'),
        (PENGUINS, {"dialect": "mysql", "keep": ["k" * 65]}, "at most 64 characters"),
        (PENGUINS, {"keep": ["Prediction"]}, "--prefix"),
        (PENGUINS, {"form": "expression", "proba": True}, "an expression has one value"),
        (PENGUINS, {"form": "expression", "table": "t"}, "has no FROM"),
        (PENGUINS, {"form": "header"}, "its forms are select"),
        (PENGUINS, {"table": "a..b"}, "--table takes a name"),
        (PENGUINS, {"dialect": "postgress"}, 'did you mean "postgres"'),
        (PENGUINS, {"dialect": "mysql", "connect": "sqlite://"}, "names a sqlite database"),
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
