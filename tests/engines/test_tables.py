"""SQL that is fitted to a table's real names and types."""

import pytest

import c50compile
from c50compile.engines.registry import connected
from c50compile.engines.types import column_type
from c50compile.support.errors import C50Error
from c50compile.verify.results import Status
from tests.helpers.cli import run
from tests.helpers.engines import connectable, only
from tests.verify.test_scores_and_decisions import TREE


def model_of(declaration, test, name="x"):
    return c50compile.loads(
        f"c50 1\ntarget y: ok, block\ninput {name}: {declaration}\ninput unused: number\n"
        f"rules first {{\n{test} -> block\notherwise ok\n}}"
    )


AMOUNT = model_of("number", "x > 43.35")
COUNTRY = model_of("category FR, US", "x = FR")
DAY = model_of("date", "x > 2024-03-01")


def scored(url, text):
    with connected(url) as database:
        return database.query(text)


@pytest.mark.parametrize(
    ("dialect", "types"),
    [
        (
            "duckdb",
            {
                "double": "double",
                "real": "float",
                "utinyint": "integer",
                "hugeint": "integer",
                "decimal(9, 2)": "decimal",
                "char(5)": "text",
                "enum('a', 'b')": "label",
                "bool": "boolean",
                "timestamp_ms": "timestamp",
                "timestamptz": "timestamp with a zone",
                "integer[]": "other",
                "interval": "other",
            },
        ),
        (
            "postgres",
            {
                "float8": "double",
                "real": "float",
                "smallint": "integer",
                "numeric(9, 2)": "decimal",
                "varchar(5)": "text",
                "char(5)": "padded text",
                "uuid": "label",
                "date": "date",
                "timestamp(3)": "timestamp",
                "timestamptz": "timestamp with a zone",
                "bit(3)": "other",
                "jsonb": "other",
            },
        ),
        (
            "mysql",
            {
                "double": "double",
                "float": "float",
                "boolean": "integer",
                "decimal(9, 2)": "decimal",
                "enum('a')": "text",
                "datetime(6)": "timestamp",
                "time": "other",
            },
        ),
        ("sqlite", {"float": "double", "bigint": "integer", "char(5)": "text", "date": "any", "": "any"}),
    ],
    indirect=["dialect"],
)
def test_types_are_known_by_the_engines_names(dialect, stock, types):
    with connected(stock(", ".join(f"c{at} {type}" for at, type in enumerate(types)), "")) as database:
        found = [column_type(dialect, name) for name in database.describe("stock").values()]
    assert dict(zip(types, found, strict=True)) == types


@connectable
def test_the_real_names_are_found_and_the_dialect_is_the_urls(dialect, stock, tmp_path):
    quote = "`" if dialect == "mysql" else '"'
    url = stock(f"{quote}Id{quote} int, {quote}Bill Length{quote} real", "(1, 50), (2, 40)")
    model_of("number", "bill_length > 43.35", "bill_length").save(tmp_path / "m.c50")
    table = ["--connect", url, "--table", "stock"]
    run("emit", tmp_path / "m.c50", *table, "--keep", "id", "-o", tmp_path / "m.sql")
    text = (tmp_path / "m.sql").read_text()
    result = scored(url, text)
    assert (result.columns, sorted(result.rows)) == (["Id", "prediction"], [(1, "block"), (2, "ok")])
    assert url.partition("://")[2] not in text
    run("verify", tmp_path / "m.c50", "--file", tmp_path / "m.sql", *table)
    assert "is fitted" in run("verify", tmp_path / "m.c50", "--file", tmp_path / "m.sql", status=2).stdout


@only("sqlite", "postgres")
def test_a_column_can_be_named(stock):
    options = {
        "connect": stock("x text, amount real", "('a', 50)"),
        "table": "stock",
        "column": {"x": "Amount"},
    }
    assert scored(options["connect"], AMOUNT.to_sql(**options)).rows[0][-1] == "block"
    assert AMOUNT.verify(to="sql", **options | {"column": {"x": "amount"}})


@only("duckdb")
def test_an_expression_is_fitted_too(stock):
    url = stock("X int", "(50)")
    expression = AMOUNT.to_sql(connect=url, table="stock", form="expression")
    assert scored(url, f"SELECT {expression} FROM stock").rows == [("block",)]


@only("duckdb", "postgres")
@pytest.mark.parametrize(
    ("model", "columns", "message"),
    [
        (AMOUNT, "z real", 'no column "x"'),
        (AMOUNT, "x date", "cannot hold a number"),
        (AMOUNT, "x int[]", "cannot hold a number"),
        (DAY, "x int", "cannot hold a date"),
        (COUNTRY, "x int", 'cannot hold the levels "FR", "US"'),
        (COUNTRY, "x boolean", 'cannot hold the levels "FR", "US"'),
        (AMOUNT, "x real, Prediction text", "prefix"),
    ],
)
def test_a_table_that_cannot_match_is_refused(stock, model, columns, message):
    with pytest.raises(C50Error, match=message):
        model.to_sql(connect=stock(columns, ""), table="stock")


def test_a_database_needs_a_table():
    with pytest.raises(C50Error, match="name it with table"):
        AMOUNT.to_sql(connect="sqlite://")


# For each input, a test of it, and columns that can hold it: a type and a cell, for which the test holds.
PAIRS = {
    "a": ("number", "a > 43.35", ["float 44", "double 44", "bigint 44", "decimal(9,2) 44", "text '44'"]),
    "b": ("float32", "b > 0.5", ["float 1", "double 1", "boolean true"]),
    "c": ("integer", "c < 6", ["smallint 5", "double 5", "float 5", "decimal(9,0) 5", "text '5'"]),
    "d": ("category FR, US", "d = FR", ["char(5) 'FR'", "text 'FR'"]),
    "e": ("category 1, 2", "e = 2", ["int 2", "double 2", "text '2'"]),
    "f": ("boolean", "f = true", ["boolean true", "int 1", "double 1", "text 'yes'"]),
    "g": ("date", "g > 2024-03-01", ["date '2024-03-02'", "timestamp '2024-03-02'", "text '2024-03-02'"]),
    "h": (
        "timestamp",
        "h > 2024-03-01T12:00:00",
        ["date '2024-03-02'", "timestamp '2024-03-02'", "timestamptz '2024-03-02'", "text '2024-03-02'"],
    ),
    "i": (
        'category "01234", "10001", A1',
        'i in {"01234", A1}',
        ["int 1234", "double 1234", "decimal(9,2) 1234"],
    ),
}


@pytest.mark.long
@connectable
@pytest.mark.parametrize("name", PAIRS)
def test_fitted_sql_agrees_on_probes_of_the_columns_type(dialect, stock, name):
    declaration, test, columns = PAIRS[name]
    spellings = {"postgres": {"double": "float8", "float": "real"}, "mysql": {"timestamptz": "timestamp"}}
    for type, cell in map(str.split, columns):
        url = stock(f"{name} {spellings.get(dialect, {}).get(type, type)}", f"({cell})")
        results = model_of(declaration, test, name).verify(to="sql", connect=url, table="stock").results
        assert [result.status for result in results[2:]] == [Status.AGREES] * 2, (type, results)


@only("duckdb", "postgres")
def test_fitted_sql_reads_yes_and_no_from_booleans(stock):
    model = model_of("category no, yes", "x = yes")
    assert model.verify(to="sql", connect=stock("x boolean", "(true), (false), (NULL)"), table="stock")


@connectable
def test_a_table_need_hold_only_the_operands_of_a_derived_input(stock):
    url = stock(
        "Debt int, income decimal(9, 2), rent real, months smallint", "(9, 30, 10, 6), (1, 5, 5, NULL)"
    )
    verification = c50compile.loads(TREE).verify(to="sql", connect=url, table="stock")
    assert verification, str(verification)
