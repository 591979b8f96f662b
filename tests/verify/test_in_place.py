"""`verify` on the user's own table must not take the word of the SQL that it checks."""

import pytest

import c50compile
from c50compile.engines.registry import connected
from c50compile.verify.results import Status
from tests.helpers.engines import connectable, only


def model_of(declaration, test):
    return c50compile.loads(
        f"c50 1\ntarget y: ok, block\ninput x: {declaration}\n"
        f"rules first {{\n{test} -> block\notherwise ok\n}}"
    )


COUNTRY = model_of("category FR, US", "x = FR")
ZIP = model_of('category "01234", "10001", A1', 'x in {"01234", "10001"}')
ANSWER = model_of("category no, yes", "x = yes")
COUNT = model_of("integer", "x < 6")
AMOUNT = model_of("number", "x > 43.35")
DAY = model_of("date", "x > 2024-03-01")
STAMP = model_of("timestamp", "x > 2024-03-01T12:00:00")
ZONED = "'2024-03-01T10:00:00-05:00'"

# The column, a cell, the library's answer or None if it refuses, and a careless test that says otherwise.
CASES = [
    ("postgres", COUNTRY, "char(5)", "'FR'", "block", "concat(x) = 'FR'"),
    ("duckdb", STAMP, "text", ZONED, "block", "x::timestamp > '2024-03-01 12:00'"),
    ("postgres", STAMP, "text", ZONED, "block", "x::timestamp > '2024-03-01 12:00'"),
    ("mysql", STAMP, "text", ZONED, "block", "CAST(x AS DATETIME) > '2024-03-01 12:00'"),
    ("postgres", STAMP, "timestamptz", ZONED, "block", "timezone('EST', x) > '2024-03-01 12:00'"),
    ("duckdb", STAMP, "timestamptz", ZONED, "block", "timezone('EST', x) > '2024-03-01 12:00'"),
    ("duckdb", ZIP, "integer", "1234", "block", "x::text IN ('01234', '10001')"),
    ("sqlite", ZIP, "integer", "1234", "block", "CAST(x AS TEXT) IN ('01234', '10001')"),
    ("duckdb", ZIP, "double", "10001.0", "block", "x::text IN ('01234', '10001')"),
    ("sqlite", COUNT, "real", "5.5", None, "x <= 5"),
    ("postgres", COUNT, "numeric", "5.5", None, "x <= 5"),
    ("postgres", ANSWER, "boolean", "true", "block", "x::text = 'yes'"),
    ("postgres", DAY, "text", "'02/05/2024'", None, "x::date > '2024-03-01'"),
    ("mysql", DAY, "text", "'02/05/2024'", None, "CAST(x AS DATE) > '2024-03-01'"),
    ("sqlite", DAY, "integer", "45500", None, "date(x) > '2024-03-01'"),
    ("postgres", AMOUNT, "real", "43.350002", "block", "round(x::numeric, 2) > 43.35"),
    ("mysql", AMOUNT, "float", "43.350002", "block", "ROUND(x, 2) > 43.35"),
    ("mysql", COUNTRY, "varchar(5)", "'fr'", "ok", "x = 'FR'"),
]
cases = pytest.mark.parametrize(
    ("dialect", "model", "type", "cell", "answer", "careless"),
    CASES,
    indirect=["dialect"],
    ids=[f"{case[0]} {case[2]} {case[3]}" for case in CASES],
)


def in_place(model, url, **options):
    """The result for the SQL as it is emitted with no knowledge of the table."""
    verification = model.verify(to="sql", connect=url, table="stock", probes=1, **options)
    return verification.results[1]


def saved(folder, text):
    (folder / "model.sql").write_text(text)
    return folder / "model.sql"


@cases
def test_careless_sql_is_caught(stock, model, type, cell, answer, careless, tmp_path):
    file = saved(tmp_path, f"CASE WHEN {careless} THEN 'block' ELSE 'ok' END")
    result = in_place(model, stock(f"x {type}", f"(NULL), ({cell})"), file=file)
    assert result.status is Status.DIFFERS
    if answer is None:
        assert "the library refuses" in result.note
    else:
        assert (result.differing_rows, result.difference.expected) == (1, answer)
        assert result.difference.where == "data row 2"


@cases
def test_our_sql_is_said_to_agree_only_if_it_does(dialect, stock, model, type, cell, answer, careless):
    url = stock(f"x {type}", f"({cell})")
    with connected(url) as database:
        try:
            said = database.query(model.to_sql(dialect=dialect, table="stock")).rows[0][-1]
        except c50compile.C50Error:
            said = None
    expected = Status.DIFFERS if said != answer else Status.AGREES if answer else Status.NOT_CHECKED
    assert in_place(model, url).status is expected


@connectable
def test_a_sample_is_as_large_as_asked(stock):
    url = stock("id int, x decimal(5, 2)", "(1, 43.35), (2, 43.36), (3, NULL)")
    for sample, rows in ((None, 3), (2, 2)):
        result = in_place(AMOUNT, url, sample=sample)
        assert (result.status, result.rows) == (Status.AGREES, rows)


@connectable
def test_a_cut_that_was_moved_is_caught_and_the_stored_cell_shown(dialect, stock, tmp_path):
    text = AMOUNT.to_sql(dialect=dialect, table="elsewhere", keep="id").replace("43.35", "45")
    result = in_place(
        AMOUNT, stock("id int, x varchar(9)", "(1, '7'), (2, '44.50')"), file=saved(tmp_path, text)
    )
    assert (result.differing_rows, result.difference.row) == (1, {"x": "44.50"})


@only("sqlite")
def test_a_query_that_loses_rows_is_caught(stock, tmp_path):
    text = AMOUNT.to_sql(dialect="sqlite").rstrip() + "\nWHERE t.x IS NOT NULL"
    result = in_place(AMOUNT, stock("x real", "(1), (NULL)"), file=saved(tmp_path, text))
    assert (result.status, result.note) == (Status.DIFFERS, "1 answers for 2 rows")


@only("duckdb", "sqlite")
def test_a_stale_prediction_in_the_table_is_noticed(dialect, stock, tmp_path):
    url = stock("x real, Prediction text", "(1, 'block')")
    result = in_place(AMOUNT, url)
    assert result.status is Status.DIFFERS
    assert '"Prediction" already' in result.note
    file = saved(tmp_path, AMOUNT.to_sql(dialect=dialect, prefix="new_"))
    assert in_place(AMOUNT, url, file=file).status is Status.AGREES


@only("sqlite")
@pytest.mark.parametrize(
    ("columns", "rows", "note"),
    [("x real", "", "no rows"), ("z real", "(1)", 'no column "x"'), ("x text", "('many')", "both refuse")],
)
def test_a_table_that_cannot_be_checked_never_passes(stock, columns, rows, note):
    result = in_place(AMOUNT, stock(columns, rows))
    assert result.status is Status.NOT_CHECKED
    assert note in result.note


@only("sqlite")
def test_a_column_named_as_an_output_that_was_not_asked_for_is_no_fault(stock):
    assert AMOUNT.verify(to="sql", connect=stock("x real, reason text", "(1, 'late')"), table="stock")


def test_spaces_that_an_engine_might_keep_are_told_of(tmp_path):
    (tmp_path / "spaces.csv").write_text("id,x\n1, FR\n2,FR \n3,US\n")
    assert '2 cells of "x"' in str(COUNTRY.verify(tmp_path / "spaces.csv", to="sql"))
    assert not COUNTRY.verify(tmp_path / "spaces.csv", to="python").caveats
