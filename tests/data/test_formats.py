"""Each kind of file is read, or else is named for what it is."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import sqlite3
import sys
import tarfile
from contextlib import closing
from datetime import date

import joblib
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest

import c50compile
from c50compile.data.reading import read_dataset
from c50compile.ir.schema import Kind
from tests.data.forms import arrow_file, parquet, workbook, zipped
from tests.data.interfaces import AMOUNT, learned_rows, predictions, scoring_error, training_error
from tests.helpers.cli import run

ROWS = [(5, "north", "a"), (500.5, "south", "b"), (None, "north", "a"), (700, None, "b")]
ANSWERS = ["low", "high", "low", "high"]
NAMES = ["amount", "region", "y"]
COLUMNS = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
CSV = b"amount,region,y\n5,north,a\n500.5,south,b\n,north,a\n700,,b\n"
ARFF = """\
% A comment
@RELATION sales
@attribute amount real
@attribute 'region' {north, "south"}
@ATTRIBUTE y{a,b}

@data
5,north,a % Another
500.5, 'south', b
{0 ?}
{0 700, 1 ?, 2 b}
"""

FILES = {
    "zip": zipped({"sales/t.csv": CSV, "__MACOSX/sales/._t.csv": "x", "README.txt": "Sales"}),
    "zipped workbook": zipped({"t.xlsx": workbook(data=[NAMES, *ROWS])}),
    "bzip2": bz2.compress(CSV),
    "xz": lzma.compress(CSV),
    "zstandard": pa.compress(CSV, "zstd", asbytes=True),
    "joined gzip files": gzip.compress(CSV[:20]) + gzip.compress(CSV[20:]),
    "feather": arrow_file(COLUMNS),
    "arrow stream": arrow_file(COLUMNS, pa.ipc.new_stream),
    "json array": json.dumps(RECORDS, indent=2),
    "gzipped json array": gzip.compress(json.dumps(RECORDS).encode()),
    "arff": ARFF,
}


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_is_the_same_table(kind, saved):
    path = saved(FILES[kind], "table")
    assert learned_rows(path) == ROWS
    assert predictions(path)[0] == ANSWERS
    piped = run("predict", saved(AMOUNT, "amount.c50"), "-", input=path.read_bytes())
    assert piped.stdout.split()[1:] == ANSWERS


@pytest.mark.parametrize("kind", [kind for kind in FILES if kind != "arff"])
def test_a_file_that_is_cut_off_is_an_error(kind, saved):
    assert str(path := saved(FILES[kind][:-15], "table")) in scoring_error(path)


def test_a_damaged_arrow_file_is_an_error(saved):
    content = FILES["feather"].replace(b"north", b"nor\xff\xff")
    assert "as Arrow" in training_error(saved(content))


def test_the_text_of_polars_in_rows_that_are_left_out(tmp_path):
    pl.DataFrame(COLUMNS | {"y": ["a", None, "a", "b"]}, strict=False).write_ipc(
        path := tmp_path / "table.arrow"
    )
    assert learned_rows(path) == [ROWS[0], *ROWS[2:]]


def test_a_percentage_is_a_fraction(saved):
    assert learned_rows(saved("share,y\n12%,a\n7.5%,b\n")) == [(0.12, "a"), (0.075, "b")]


def part(rows, *names):
    return parquet({name: COLUMNS[name][rows] for name in names or NAMES})


def test_parts_are_read_in_the_order_of_their_numbers(saved):
    saved("", "sales/_SUCCESS")
    saved("x", "sales/.part-2.parquet.crc")
    saved(part(slice(3, 4)), "sales/part-10.parquet")
    folder = saved(part(slice(3)), "sales/part-2.parquet").parent
    assert learned_rows(folder) == ROWS
    assert predictions(folder)[0] == ANSWERS


def test_the_folders_of_hive_are_columns(saved, tmp_path):
    for row, region in enumerate(["01234", "New%20York", "__HIVE_DEFAULT_PARTITION__"]):
        saved(part(slice(row, row + 1), "amount", "y"), f"sales/year=202{row}/region={region}/000000_0")
    expected = [(5, 2020, "01234", "a"), (500.5, 2021, "New York", "b"), (None, 2022, None, "a")]
    assert learned_rows(tmp_path / "sales") == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.parquet", part(slice(2), "amount"), "are not parts of one table"),
        ("b.parquet", b"", "b.parquet as Parquet"),
        ("b.parquet", parquet(COLUMNS | {"amount": [*"abcd"]}), "as one table"),
        ("_delta_log/0.json", "{}", "is a Delta Lake table"),
    ],
    ids=["other columns", "damaged", "other types", "delta"],
)
def test_a_folder_that_is_not_one_table(name, content, message, saved):
    saved(content, f"sales/{name}")
    assert message in scoring_error(saved(part(slice(2)), "sales/a.parquet").parent)


@pytest.mark.parametrize("writer", ["write_sav", "write_por", "write_dta", "write_xport"])
def test_the_files_of_statistical_packages(writer, tmp_path):
    getattr(pyreadstat, writer)(pd.DataFrame(COLUMNS), path := tmp_path / "table")
    assert learned_rows(path) == ROWS
    assert predictions(path)[0] == ANSWERS


@pytest.mark.parametrize("writer", ["write_sav", "write_dta"])
def test_value_labels_are_levels_and_classes(writer, tmp_path):
    frame = pd.DataFrame({"region": [1, 2, 1, 2], "mood": [1, 2, 3, 5], "y": [0, 1, 0, 1]})
    frame["day"] = [date(2024, 1, day) for day in (1, 2, 3, 4)]
    labels = {"region": {1: "north", 2: "south"}, "mood": {1: "worst", 5: "best"}, "y": {0: "no", 1: "yes"}}
    getattr(pyreadstat, writer)(frame, path := tmp_path / "table", variable_value_labels=labels)
    assert learned_rows(path)[:2] == [
        ("north", 1, date(2024, 1, 1), "no"),
        ("south", 2, date(2024, 1, 2), "yes"),
    ]

    # Alone, these rows would make the scale a category. The model has it as numbers.
    model = c50compile.loads(AMOUNT.replace("amount", "mood").replace("100", "3"))
    getattr(pyreadstat, writer)(frame.iloc[[0, 3]], path, variable_value_labels=labels)
    assert list(model.predict(path)) == ["low", "high"]


def test_spss_declares_missing_values_and_orders(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"amount": [5, 999, 500], "size": [3, 1, 2], "y": [*"aab"]}),
        path := tmp_path / "table.sav",
        missing_ranges={"amount": [999]},
        variable_value_labels={"size": {1: "small", 2: "medium", 3: "large"}, "amount": {999: "Refused"}},
        variable_measure={"size": "ordinal"},
    )
    assert learned_rows(path) == [(5, "large", "a"), (None, "small", "a"), (500, "medium", "b")]
    size = read_dataset(path, "y").schema.inputs[1]
    assert (size.kind, size.levels) == (Kind.ORDERED, ("small", "medium", "large"))


def test_a_file_that_crashes_pyreadstat_gives_one_error(tmp_path):
    frame, path = pd.DataFrame({"amount": [1, 2], "y": [*"ab"]}), tmp_path / "table.sav"
    pyreadstat.write_sav(frame, path, variable_value_labels={"amount": {1: "one"}})
    content = bytearray(path.read_bytes())
    content[180] = 255  # The first variable becomes text, but its value labels are still of numbers.
    path.write_bytes(content)
    assert "it is damaged" in training_error(path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    pyreadstat.write_sav(pd.DataFrame(COLUMNS), path := tmp_path / "table.sav")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    assert "pip install pyreadstat" in run("train", path, "--target", "y", status=None).stderr


def dumped(**options):
    joblib.dump({"a": 1}, content := io.BytesIO(), **options)
    return content.getvalue()


def tarred():
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))
    return content.getvalue()


OTHERS = {
    "is a pickle or joblib file": [
        pickle.dumps(COLUMNS),
        dumped(),
        dumped(compress=3),
        dumped(compress="xz"),
    ],
    "is a LightGBM model": ["tree\nversion=v4\nnum_class=1\n"],
    "is a c50compile model": [AMOUNT],
    "is a tar,": [tarred()],
    "is a PDF document": ["%PDF-1.7\n"],
    "is a web page": ["<html><table><tr><td>y</td></tr></table></html>"],
    "is a Git LFS pointer": ["version https://git-lfs.github.com/spec/v1\n"],
    "is a Word document": [zipped({"word/document.xml": "<a/>"})],
    'holds "a.csv", "b.csv"': [zipped({"a.csv": CSV, "b.csv": CSV})],
    "is one JSON object that holds others": [json.dumps(COLUMNS), json.dumps({"count": 4, "data": RECORDS})],
    "item 1 is not an object": ["[[1, 2]]"],
    ':8: "region" has "east"': [ARFF.replace("5,north", "5,east")],
}


@pytest.mark.parametrize("message", OTHERS)
def test_any_other_file_is_named_for_what_it_is(message, saved):
    for content in OTHERS[message]:
        assert message in training_error(saved(content))
        assert message in scoring_error(saved(content))


def test_a_database_is_read_by_a_query(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "shop.db")) as database:
        database.execute("CREATE TABLE sales (y)")
    assert f"is an SQLite database; read its rows with --connect sqlite:///{path}" in training_error(path)


def test_a_header_in_the_cases_of_c50(saved):
    saved("y.\namount: continuous.\nregion: north, south.\ny: a, b.\n", "sales.names")
    path = saved("amount,region,y\n5,north,a\n", "sales.data")
    assert "sales.data:1: this line is a header" in training_error(path)


@pytest.mark.parametrize(
    ("kind", "option", "value"),
    [("bzip2", "sheet", "a"), ("feather", "encoding", "cp1252"), ("zipped workbook", "separator", ";")],
)
def test_an_option_for_another_kind_is_refused(kind, option, value, saved):
    assert f"--{option} does not apply" in scoring_error(saved(FILES[kind]), **{option: value})
