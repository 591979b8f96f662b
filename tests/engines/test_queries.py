"""Reading a query's rows, and training on them."""

from decimal import Decimal

import numpy as np
import pytest

import c50compile
from c50compile.engines.queries import read_query
from c50compile.engines.registry import connected
from c50compile.support.errors import C50Error
from tests.helpers.cli import run
from tests.helpers.engines import connectable, only

ALL = "SELECT * FROM stock"


def cells(url, sql=ALL):
    return read_query(url, sql)[0].to_pylist()


def two_kinds(first, second):
    return ", ".join([f"({first}, 'a'), ({second}, 'b')"] * 10)


def assert_scores_its_own_table(model, url):
    with connected(url) as session:
        rows = session.query(
            f"SELECT y, prediction FROM ({model.to_sql(dialect=session.dialect.name, table='stock')}\n) AS s"
        ).rows
    assert sorted(set(rows)) == [("a", "a"), ("b", "b")]


@connectable
def test_a_model_of_padded_text_scores_the_table_that_it_came_from(stock):
    url = stock("country char(5), y varchar(1)", two_kinds("'FR'", "'US'"))
    model = c50compile.train(None, "y", query=ALL, connect=url)
    assert model.definition.schema["country"].levels == ("FR", "US")
    assert_scores_its_own_table(model, url)


@only("duckdb", "postgres", "mysql")
def test_floats_that_differ_in_their_last_bit_stay_apart(dialect, stock):
    low = np.float32(16777.215)
    numbers = [float(low), float(np.nextafter(low, np.float32("inf")))]
    url = stock(f"x {'float' if dialect == 'mysql' else 'real'}, y varchar(1)", two_kinds(*numbers))
    assert sorted(set(cells(url, ALL + " ORDER BY x; "))) == numbers
    assert_scores_its_own_table(c50compile.train(None, "y", query=ALL, connect=url), url)


@connectable
@pytest.mark.parametrize("type", ["bigint", "decimal(30, 0)"])
def test_long_codes_lose_no_digit(stock, type):
    codes = [2**62 + 1, 2**62 + 2]
    url = stock(f"code {type}, y varchar(1)", two_kinds(*codes) + ", (NULL, 'a')")
    assert set(cells(url)) == {*codes, None}
    model = c50compile.train(None, "y", query=ALL, connect=url, types={"code": "category"})
    assert list(map(str, model.definition.schema["code"].levels)) == list(map(str, codes))


@only("duckdb", "postgres", "mysql")
def test_decimals_lose_no_digit(stock):
    digits = "12345678901234567890.123456789012345678"
    assert cells(stock("x decimal(38, 18)", f"('{digits}')")) == [Decimal(digits)]


@pytest.mark.parametrize(
    ("dialect", "type", "rows", "expected"),
    [
        ("sqlite", "", "(NULL), (NULL), (1), (2), (2.5)", [None, None, 1, 2, 2.5]),
        ("sqlite", "", "(1), (2), (''), (2.5)", ["1", "2", "", "2.5"]),
        ("sqlite", "", "(9007199254740993), (1), (0.5)", ["9007199254740993", "1", "0.5"]),
        ("postgres", "numeric", "(1.5), (100), ('NaN')", ["1.5", "100.0", ""]),
        ("postgres", "uuid", f"('{'0' * 32}')", ["00000000-0000-0000-0000-000000000000"]),
        ("mysql", "bigint unsigned", "(18446744073709551615), (1)", ["18446744073709551615", "1"]),
        ("mysql", "bit(1)", "(1), (0), (NULL)", [1, 0, None]),
    ],
    indirect=["dialect"],
)
def test_columns_that_have_no_one_type_in_arrow(stock, type, rows, expected, monkeypatch):
    monkeypatch.setattr("c50compile.engines.arrow._BATCH_ROWS", 2)
    monkeypatch.setattr("c50compile.engines.postgres_copy._BATCH_BYTES", 4)
    assert cells(stock(f"x {type}", rows)) == expected


@only("postgres")
def test_a_column_that_cannot_be_an_input_can_be_ignored(stock):
    url = stock("x int, extra jsonb, y text", two_kinds("1, '[1, \"a\"]'", "2, '{\"k\": 1}'"))
    assert list(c50compile.train(None, "y", query=ALL, connect=url, ignore="extra").predict({"x": [2]})) == [
        "b"
    ]


@connectable
def test_a_query_with_no_rows_still_has_its_columns(stock):
    url = stock("x int, y text", "")
    assert read_query(url, ALL).column_names == ["x", "y"]
    with pytest.raises(C50Error, match="query's result"):
        c50compile.train(None, "y", query=ALL, connect=url)


@connectable
def test_a_query_cannot_write(stock, tmp_path):
    url = stock("x int", "(1)")
    for statement in ("DELETE FROM stock", "DROP TABLE stock", "COMMIT; DELETE FROM stock; COMMIT"):
        with pytest.raises(C50Error):
            read_query(url, statement)
    assert cells(url) == [1]


@only("postgres", "mysql")
@pytest.mark.parametrize("option", ["autocommit=true", "autocommit=false", "row_factory=x"])
def test_no_option_of_the_driver_lets_a_query_write(stock, option):
    url = stock("x int", "(1)")
    with pytest.raises(C50Error):
        read_query(f"{url}&{option}", "DELETE FROM stock RETURNING x")
    assert cells(url) == [1]


@only("duckdb", "sqlite")
def test_the_database_is_not_replaced_by_the_output(stock, tmp_path):
    url, file = stock("x int, y text", two_kinds(1, 2)), tmp_path / "shop.db"
    before = file.read_bytes()
    result = run("train", "--connect", url, "--query", ALL, "--target", "y", "-o", file, status=None)
    assert result.exit_code != 0
    assert "shop.db" in result.stderr
    assert file.read_bytes() == before


@pytest.mark.parametrize("options", [{"query": ALL}, {"connect": "sqlite://"}])
def test_a_query_and_its_database_go_together(options):
    with pytest.raises(C50Error, match="go together"):
        c50compile.train(None, "y", **options)


@pytest.mark.parametrize(
    ("dialect", "types"),
    [
        ("duckdb", ["VARCHAR", "DECIMAL(9,2)", "DATE"]),
        ("sqlite", ["char(5)", "decimal(9, 2)", "date"]),
        ("postgres", ["character", "numeric", "date"]),
        ("mysql", ["text", "decimal", "date"]),
    ],
    indirect=["dialect"],
)
@pytest.mark.parametrize("table", ["stock", "(SELECT * FROM stock WHERE b > 0)"])
def test_a_table_is_described_with_writes_forbidden(stock, types, table):
    with connected(stock("a char(5), b decimal(9, 2), c date", "")) as session:
        session.forbid_writes()
        assert session.describe(table) == dict(zip("abc", types, strict=True))
        with pytest.raises(C50Error, match="absent"):
            session.describe("absent")
