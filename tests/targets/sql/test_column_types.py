"""Tables as users really declare them: the traps of each engine."""

import re
from datetime import datetime

import duckdb
import pytest

from c50compile import Model
from c50compile.engines.columns import type_name
from c50compile.ir.floats import to_float32
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error
from c50compile.targets.sql.backend import SqlBackend
from c50compile.verify.subjects import Subject
from tests.targets.sql.helpers import assert_passes, engine, label, sql

BY_NUMBER = parse("""c50 1
target y: low, middle, high, absent
input x: number
rules first {
  x is missing -> absent
  x <= 0.1 -> low
  x <= 9.5 -> middle
  otherwise high
}
""")
BY_TEXT = parse(r"""c50 1
target y: one, two, three
input x: category a, "é", "b\\c"
tree {
  x = a -> one (one 2)
  x = "é" -> two (two 3)
  x = "b\\c" -> three (three 9)
}
""")
BY_TRUTH = parse("""c50 1
target y: yes, no, absent
input x: boolean
rules first {
  x = true -> yes
  x = false -> no
  otherwise absent
}
""")
BY_TIME = parse("""c50 1
target y: early, late, absent
input x: timestamp
rules first {
  x is missing -> absent
  x <= 2024-02-29T12:30:00 -> early
  otherwise late
}
""")
BY_DAY = parse("""c50 1
target y: early, late
input x: date
rules first {
  x <= 2024-02-29 -> early
  otherwise late
}
""")

SINGLE = {"0.1": to_float32(0.1)}
DECIMAL = {"0.1": 0.1, "0.11": 0.11, "9.5": 9.5}
TEXT_NUMBERS = {"'10'": 10.0, "'0'": 0.0, "'9.5'": 9.5, "''": None}
TEXTS = {"'a'": "a", "'A'": "A", "'a '": "a ", "'é'": "é", "'e'": "e", "''": None}
TRUTHS = {"1": True, "0": False}
TEXT_TRUTHS = {"'true'": True, "'FALSE'": False, "'t'": True, "'Yes'": True, "'N'": False, "''": None}
NOON = datetime(2024, 2, 29, 12, 30)

# The engine, the model, the column's type, and what each cell means.
CASES = [
    ("duckdb", BY_NUMBER, "FLOAT", SINGLE | {"'NaN'": None}),
    ("duckdb", BY_NUMBER, "DECIMAL(9, 2)", DECIMAL),
    ("duckdb", BY_NUMBER, "VARCHAR", TEXT_NUMBERS),
    ("duckdb", BY_TEXT, "VARCHAR COLLATE NOCASE", TEXTS),
    ("duckdb", BY_TEXT, "ENUM ('a', 'A')", {"'a'": "a", "'A'": "A"}),
    ("duckdb", BY_TRUTH, "INTEGER", TRUTHS),
    ("sqlite", BY_NUMBER, "TEXT", TEXT_NUMBERS | {"'NA'": None, "' n/a '": None, "' 1e1 '": 10.0}),
    ("sqlite", BY_NUMBER, "REAL", TEXT_NUMBERS),
    ("sqlite", BY_NUMBER, "", TEXT_NUMBERS | {"9007199254740993": 2.0**53}),
    ("sqlite", BY_TEXT, "TEXT COLLATE NOCASE", TEXTS),
    ("sqlite", BY_TEXT, "TEXT COLLATE RTRIM", TEXTS),
    ("sqlite", BY_TRUTH, "", TRUTHS | TEXT_TRUTHS),
    (
        "sqlite",
        BY_TIME,
        "TEXT",
        {"'2024-02-29T12:30'": NOON, "'2024-02-29 12:30:00.000001'": NOON.replace(microsecond=1), "''": None},
    ),
    ("postgres", BY_NUMBER, "real", SINGLE | {"'NaN'": None}),
    ("postgres", BY_NUMBER, "numeric", DECIMAL | {"'NaN'": None}),
    ("postgres", BY_TEXT, "varchar(9)", TEXTS),
    ("postgres", BY_TEXT, "char(5)", {"'a'": "a", "'A'": "A", "''": None}),
    ("postgres", BY_TRUTH, "integer", TRUTHS),
    ("mysql", BY_NUMBER, "FLOAT", SINGLE),
    ("mysql", BY_NUMBER, "DECIMAL(9, 2)", DECIMAL),
    ("mysql", BY_NUMBER, "VARCHAR(9)", TEXT_NUMBERS | {"' 1e1 '": 10.0, "'-.5'": -0.5}),
    ("mysql", BY_TEXT, "VARCHAR(9) CHARACTER SET utf8mb4", TEXTS),
    ("mysql", BY_TEXT, "VARCHAR(9) CHARACTER SET latin1", TEXTS),
    ("mysql", BY_TRUTH, "BIT(1)", TRUTHS),
    ("mysql", BY_TRUTH, "VARCHAR(9)", TEXT_TRUTHS),
    ("clickhouse", BY_NUMBER, "Nullable(Float32)", SINGLE | {"nan": None}),
    ("clickhouse", BY_NUMBER, "Nullable(Decimal(9, 2))", DECIMAL),
    ("clickhouse", BY_NUMBER, "Nullable(String)", TEXT_NUMBERS | {"'nan'": None}),
    ("clickhouse", BY_NUMBER, "String", TEXT_NUMBERS),
    ("clickhouse", BY_TEXT, "LowCardinality(Nullable(String))", TEXTS),
    ("clickhouse", BY_TRUTH, "Nullable(UInt8)", TRUTHS),
    ("clickhouse", BY_TIME, "Nullable(DateTime('Asia/Tokyo'))", {"'2024-02-29 12:30:00'": NOON}),
    ("bigquery", BY_NUMBER, "STRING", TEXT_NUMBERS | {"'NaN'": None}),
    ("bigquery", BY_NUMBER, "NUMERIC", DECIMAL),
    ("bigquery", BY_TRUTH, "STRING", TEXT_TRUTHS),
    ("spark", BY_NUMBER, "FLOAT", SINGLE | {"'NaN'": None}),
    ("spark", BY_NUMBER, "DECIMAL(9, 2)", DECIMAL),
    ("spark", BY_TEXT, "STRING COLLATE UNICODE_CI_AI", TEXTS),
]


def scored(database, dialect, model, type, cells):
    rows = ", ".join(f"({at}, {cell})" for at, cell in enumerate(cells))
    if dialect == "bigquery":
        typed = (f"SELECT {at} AS n, CAST({cell} AS {type}) AS x" for at, cell in enumerate(cells))
        table = f"({' UNION ALL '.join(typed)})"
    elif dialect == "spark":
        table = f"(SELECT n, CAST(x AS {type}) AS x FROM VALUES {rows} AS v (n, x))"
    else:
        table = "typed"
        if dialect == "clickhouse":
            database.query("DROP TEMPORARY TABLE IF EXISTS typed")
        database.query(f"CREATE TEMPORARY TABLE typed (n INTEGER, x {type})")
        database.query(f"INSERT INTO typed VALUES {rows}")
    return [row[1] for row in sorted(database.query(sql(model, dialect, table=table, keep="n")).rows)]


@pytest.mark.parametrize(
    ("dialect", "model", "type", "meanings"),
    CASES,
    indirect=["dialect"],
    ids=[f"{dialect} {model.schema.inputs[0].kind} as {type}" for dialect, model, type, _ in CASES],
)
def test_a_column_means_what_it_holds(dialect, model, type, meanings):
    meanings = meanings | {"NULL": None}
    if dialect == "spark" and model is BY_NUMBER:
        meanings = {cell if cell[0] in "'N" else f"'{cell}'": value for cell, value in meanings.items()}
    with engine(dialect) as database:
        answers = scored(database, dialect, model, type, meanings)
    assert answers == [label(model, (value,)) for value in meanings.values()]


@pytest.mark.parametrize(
    ("model", "cell"),
    [(BY_NUMBER, "'1,234'"), (BY_NUMBER, "'$5'"), (BY_TRUTH, "'maybe'"), (BY_DAY, "'soon'")],
    ids=["thousands", "money", "boolean", "date"],
)
def test_text_that_is_not_of_its_inputs_type_stops_the_query(dialect, model, cell):
    type = {"spark": "STRING", "bigquery": "STRING", "clickhouse": "Nullable(String)"}.get(
        dialect, "VARCHAR(9)"
    )
    message = re.escape(cell[1:-1]) + "|x is not"
    with engine(dialect) as database, pytest.raises(C50Error, match=message):
        scored(database, dialect, model, type, [cell])


@pytest.mark.parametrize(
    ("dialect", "setting", "cell"),
    [
        ("postgres", "SET standard_conforming_strings = off", r"E'b\\c'"),
        ("mysql", "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'", r"'b\c'"),
        ("mysql", "SET sql_mode = ''", r"'b\\c'"),
    ],
    indirect=["dialect"],
)
def test_backslashes_under_any_setting(dialect, setting, cell):
    with engine(dialect) as database:
        database.query(setting)
        query = sql(BY_TEXT, dialect, reason=True, table=f"(SELECT {cell} AS x)")
        assert database.query(query).rows == [("b\\c", "three", "leaf_3")]


@pytest.mark.parametrize("dialect", ["mysql"], indirect=True)
def test_mariadb_does_not_reuse_the_blend_of_a_row_that_differs_only_in_case(dialect):
    model = parse("""c50 1
target y: one, two
input x: category a, A
input n: number
tree {
  n <= 0 {
    x = a -> one (one 5)
    x = A -> two (two 5)
  }
  n > 0 -> one (one 1)
}
""")
    with engine(dialect) as database:
        database.query("CREATE TEMPORARY TABLE data (x VARCHAR(5), n DOUBLE)")
        database.query("INSERT INTO data VALUES ('a', NULL), ('A', NULL)")
        assert database.query(sql(model, dialect)).rows == [("a", None, "one"), ("A", None, "two")]


@pytest.mark.parametrize("dialect", ["clickhouse"], indirect=True)
def test_clickhouse_with_null_counted_in_lists(dialect):
    table = "(SELECT CAST(NULL AS Nullable(String)) AS x)"
    model = parse(
        "c50 1\ntarget y: p, q\ninput x: category a, b\nrules first {\nx not in {a, b} -> q\notherwise p\n}"
    )
    with engine(dialect) as database:
        query = sql(model, dialect, table=table) + "SETTINGS transform_null_in = 1"
        assert database.query(query).rows == [(None, "p")]


@pytest.mark.parametrize("form", ["select", "expression"])
@pytest.mark.parametrize("words", [("yes", "no"), ("Yes", "No"), ("T", "F")])
def test_duckdb_reads_these_words_from_csv_as_booleans(words, form, tmp_path):
    rules = "".join(f"  x = {word} -> {word}\n" for word in words)
    model = parse(
        f"c50 1\ntarget y: {', '.join(words)}, other\ninput x: category {', '.join(words)}, M\n"
        f"rules first {{\n{rules}  otherwise other\n}}\n"
    )
    (tmp_path / "rows.csv").write_text("x,n\n" + "".join(f"{word},0\n" for word in (*words, "")))
    query = sql(model, form=form)
    with duckdb.connect(tmp_path / "rows.db") as connection:
        connection.read_csv(tmp_path / "rows.csv").create("data")
        assert connection.table("data").types[0] == "BOOLEAN"
        rows = connection.sql(query if form == "select" else f"SELECT {query} FROM data").fetchall()
    assert [row[-1] for row in rows] == [*words, "other"]
    backend = SqlBackend(connect=f"duckdb:///{tmp_path}/rows.db", table="data")
    assert_passes(model, Subject(backend, None, 10))


@pytest.mark.parametrize(
    ("dialect", "setting", "type"),
    [
        ("duckdb", "SET TimeZone = 'Asia/Tokyo'", "TIMESTAMPTZ"),
        ("postgres", "SET TimeZone = 'Asia/Tokyo'", "timestamptz"),
        ("sqlite", "SELECT 1", "TEXT"),
    ],
    indirect=["dialect"],
)
@pytest.mark.parametrize("model", [BY_TIME, BY_DAY], ids=["timestamp", "date"])
def test_a_time_with_a_zone_is_taken_in_utc_as_predict_takes_it(dialect, setting, type, model):
    times = [
        "02-29 14:30:00+02:00",
        "02-29 07:30:00.000001-05:00",
        "02-29 23:00:00Z",
        "02-29 23:00:00.5-01:00",
    ]
    times = [f"2024-{time}" for time in times]
    expected = ["early", "late", "late", "late"] if model is BY_TIME else ["early", "early", "early", "late"]
    assert list(Model(model).predict({"x": times})) == expected
    with engine(dialect) as database:
        database.query(setting)
        assert scored(database, dialect, model, type, map(repr, times)) == expected


def model_of(declaration, condition):
    return parse(
        f"c50 1\ntarget y: no, yes\ninput x: {declaration}\n"
        f"rules first {{\n{condition} -> yes\notherwise no\n}}"
    )


def type_in(dialect, kind):
    name = type_name(dialect, kind)
    return f"Nullable({name})" if dialect == "clickhouse" else name


BY_ZIP = model_of('category "01234", "10001", A1', 'x = "01234" or x = "10001"')
BY_WORD = model_of("category no, yes", "x = yes")
BY_COUNT = model_of("integer", "x < 6")
ZONED = {
    "'2024-02-29T10:00:00-05:00'": "2024-02-29T10:00:00-05:00",
    "'2024-02-29T13:00:00+02:00'": "2024-02-29T13:00:00+02:00",
}


@pytest.mark.parametrize(
    ("model", "kind", "cells"),
    [
        pytest.param(BY_ZIP, "whole", {"1234": 1234, "10001": 10001, "7": 7}, id="codes as integers"),
        pytest.param(
            BY_ZIP, "double", {"1234.0": 1234.0, "10001.0": 10001.0, "0.5": 0.5}, id="codes as doubles"
        ),
        pytest.param(
            BY_ZIP, "text", {"'1234'": "1234", "'01234'": "01234", "'A1'": "A1"}, id="codes as text"
        ),
        pytest.param(BY_WORD, "boolean", {"TRUE": True, "FALSE": False}, id="words as booleans"),
        pytest.param(BY_WORD, "text", {"'true'": "true", "'yes'": "yes"}, id="words as text"),
        pytest.param(BY_COUNT, "double", {"5.0": 5.0, "6.0": 6.0}, id="whole doubles"),
        pytest.param(
            BY_TIME, "text", ZONED | {"'2024-02-29 12:30:01'": "2024-02-29 12:30:01", "''": ""}, id="zones"
        ),
    ],
)
def test_a_column_of_another_type_gets_the_answer_of_predict(dialect, model, kind, cells):
    if kind == "boolean" and dialect in ("sqlite", "mysql"):  # They hold 0 and 1.
        cells = {cell: int(value) for cell, value in cells.items()}
    with engine(dialect) as database:
        answers = scored(database, dialect, model, type_in(dialect, kind), cells)
    assert answers == list(Model(model).predict({"x": list(cells.values())}))


@pytest.mark.parametrize(
    ("model", "kind", "cell", "value"),
    [
        pytest.param(BY_COUNT, "double", "5.5", 5.5, id="fraction"),
        pytest.param(BY_DAY, "text", "'02/05/2024'", "02/05/2024", id="either order"),
        pytest.param(BY_DAY, "whole", "45500", 45500, id="serial number"),
    ],
)
def test_what_predict_refuses_stops_the_query(dialect, model, kind, cell, value):
    with pytest.raises(C50Error):
        Model(model).predict({"x": [value]})
    with engine(dialect) as database, pytest.raises(C50Error, match=r"x is not|02/05/2024|45500|(?i:cast)"):
        scored(database, dialect, model, type_in(dialect, kind), [cell])


def test_duckdb_stops_at_booleans_that_cannot_be_the_levels():
    with engine("duckdb") as database, pytest.raises(C50Error, match="was loaded as booleans"):
        scored(database, "duckdb", model_of("category F, M", "x = F"), "BOOLEAN", ["FALSE"])
