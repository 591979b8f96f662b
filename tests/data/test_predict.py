import gzip
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from c50compile.data.spelling import csv_text, spreadsheet_safe
from tests.helpers.cli import run

MODEL = """\
c50 1

target grade: "=top", low
input size: number
input zip: category "01234", "20500"

tree {
  size <= 5 -> low ("=top" 1, low 3)
  size > 5 {
    zip = "01234" -> "=top" ("=top" 4)
    zip = "20500" -> low (low 2)
  }
}
"""


@pytest.fixture
def predict(saved):
    def predict(content, *options, status=0):
        return run("predict", saved(MODEL, "model.c50"), saved(content), *options, status=status)

    return predict


def test_outputs_follow_the_kept_columns(predict):
    result = predict(
        "ID,Zip,note, SIZE\n007,20500,=1+1,-1\n", "--proba", "--reason", "--keep", "note", "--keep", "id"
    )
    assert result.stdout == "note,ID,prediction,p_=top,p_low,reason\n'=1+1,007,low,0.25,0.75,leaf_1\n"


def test_the_schema_types_the_batch(predict):
    assert predict("size,zip\n9,20500\n").stdout == "prediction\nlow\n"


def test_standard_input(saved):
    result = run("predict", saved(MODEL, "model.c50"), "-", input="size,zip\n9,01234\n")
    assert result.stdout == "prediction\n'=top\n"


def test_no_rows_give_just_a_header(predict):
    assert predict("size,zip\n", "--proba", "--keep", "zip").stdout == "zip,prediction,p_=top,p_low\n"


def test_empty_cells_are_a_row_only_where_the_file_has_nothing_but_inputs(predict):
    assert predict("size,zip\n1,\n\n,\n").stdout.count("\n") == 3
    assert predict("id,size,zip\n7,1,\n\n,,\n").stdout.count("\n") == 2


def test_unseen_categories_are_counted_over_all_batches(predict, small_batches):
    result = predict("size,zip\n" + "9,1234\n1,20500\n" * 500)
    assert result.stdout.split()[1:] == ["'=top", "low"] * 500
    assert result.stderr.splitlines()[0] == (
        '"zip" has an unseen category in 500 rows: "1234"; did you mean "01234"?'
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", (), "is empty"),
        ("sise,zip\n1,20500\n", (), 'no column "size"; did you mean "sise"?'),
        ("size,zip\nbig,20500\n", (), '"size" should hold numbers, but has "big" (line 2)'),
        ("size,zip,prediction\n1,20500,a\n", ("--keep", "prediction"), "--prefix"),
        ("size,zip\n1,20500\n", ("-o", "out.xlsx"), "end the name in .csv"),
    ],
)
def test_bad_input_gives_one_error_and_no_output(content, options, message, predict):
    result = predict(content, *options, status=2)
    assert message in result.stderr
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "table.csv"])
def test_a_late_fault_harms_no_file(name, predict, saved, small_batches):
    content = "size,zip\n" + "1,20500\n" * 900 + "big,20500\n"
    output = saved(content, name)
    predict(content, "-o", output, status=2)
    assert output.read_text() == content
    assert {path.name for path in output.parent.iterdir()} == {name, "table.csv", "model.c50"}


def test_gzip(predict, tmp_path, small_batches):
    predict("size,zip\n" + "1,20500\n" * 900, "-o", tmp_path / "out.csv.gz")
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()) == b"prediction\n" + b"low\n" * 900


def test_parquet_keeps_types_and_text_as_they_are(saved, tmp_path):
    columns = {
        "size": [9, 1],
        "zip": ["01234", None],
        "id": [2**60 + 1, None],
        "price": [Decimal("0.10"), Decimal("2.50")],
        'a "note"': ['=1\r\n,"', "bare\rreturn"],
        "blank": ["", None],
        "tags": [["a, b"], []],
    }
    pq.write_table(pa.table(columns), source := tmp_path / "in.parquet")
    kept = [word for name in columns for word in ("--keep", name)]
    run(
        "predict",
        saved(MODEL, "model.c50"),
        source,
        *kept,
        "--proba",
        "-o",
        output := tmp_path / "[out].parquet",
    )
    outputs = {"prediction": ["=top", "low"], "p_=top": [1.0, 0.25], "p_low": [0.0, 0.75]}
    with output.open("rb") as file:
        assert pq.read_table(file).to_pydict() == columns | outputs


@pytest.mark.parametrize("count", [0, 1, 250])
def test_parquet_has_one_schema_for_any_rows(count, predict, tmp_path, small_batches):
    content = "size,zip,note\n" + "".join(f"{n},20500,\n" for n in range(count))
    predict(content, "--keep", "size", "--keep", "note", "--proba", "-o", output := tmp_path / "out.parquet")
    table, texts = pq.read_table(output), dict.fromkeys(["size", "note", "prediction"], pa.string())
    assert table.schema == pa.schema(texts | {"p_=top": pa.float64(), "p_low": pa.float64()})
    assert table["size"].to_pylist() == list(map(str, range(count)))
    assert table["note"].null_count == count


@pytest.mark.parametrize("text", ["=A1", "+cmd|x", "-2+3", "@SUM(1)", "  =1", "\t1", "＝1"])
def test_formulas_are_defused(text):
    assert spreadsheet_safe(text) == "'" + text


@pytest.mark.parametrize("text", ["-1", "+1.5e-3", "-1,5", "-", "<=50K", "a=b", ""])
def test_numbers_and_plain_text_stay(text):
    assert spreadsheet_safe(text) == text


def test_small_tables():
    assert csv_text([["=a", "b", "c"], [-1.5, None, "x\r=y"]]) == '\'=a,b,c\n-1.5,,"x\r=y"\n'
