"""The ways in which people save one table."""

import csv
import gzip
import json
import subprocess
import sys

import pytest

from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset, read_labelled, read_row_batches, read_rows, read_table
from c50compile.support.errors import C50Error
from tests.data.forms import CELLS, TYPED, parquet, workbook, written
from tests.data.samples import COLUMNS, CSV, ROWS, SCHEMA, assert_is_the_sample
from tests.helpers.cli import PENGUINS

HEADER, BODY = CSV.split("\n", 1)


RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in TYPED[1:]]

FORMS = {
    "plain": CSV,
    "tabs": written(delimiter="\t"),
    "bars": written(delimiter="|"),
    "semicolons and decimal commas": written(delimiter=";").replace("12500.5", "12.500,5"),
    "all quoted": written(quoting=csv.QUOTE_ALL),
    "byte-order mark": "\ufeff" + written(quoting=csv.QUOTE_ALL),
    "old Mac line ends": CSV.replace("\n", "\r"),
    "mixed line ends": CSV.replace("\n", "\r\n", 2),
    "no last line end": CSV.rstrip(),
    "empty rows": "\n" + CSV.replace("no\n", "no\n\n  \n,,,,,,\n") + ",,\n\n",
    "title": "Members, by label\n\n" + CSV,
    "title that is the target": "label,,,,,,\nTarget,label\n" + CSV,
    "separator line": "sep=;\n" + written(delimiter=";"),
    "spaces": "".join(" , ".join(f'"{cell}"' for cell in row) + " \n" for row in CELLS),
    "trailing separators": CSV.replace("\n", ",\n"),
    "index column": written([[str(n - 1) if n else "", *row] for n, row in enumerate(CELLS)]),
    "dashes under the header": f"{HEADER}\n,,---,,,--,\n{BODY}",
    "repeated header": CSV.replace("NA,", HEADER + "\nNA,"),
    "words for missing values": CSV.replace("01234,,true,,", "01234,N/A,true,NULL,").replace("3,,", "3,?,"),
    "thousands": CSV.replace("12500.5", '"$12,500.50"').replace("-800", "(800)"),
    "day first": CSV.replace("2024-01-15", "15/01/2024").replace("2024-02-03", "03/02/2024"),
    "month first": CSV.replace("2024-01-15", "1/15/2024").replace(
        "2024-02-03 15:00:10", "2/3/2024 3:00:10 PM"
    ),
    "month names": CSV.replace("2024-01-15", "15 Jan 2024").replace("2024-02-03,", '"February 3, 2024",'),
    "zones": CSV.replace(" 10:30:00", "T12:30:00+02:00").replace(" 15:00:10", "T15:00:10Z"),
    "capital booleans": CSV.replace("true", "TRUE").replace("false", "False"),
    "gzip": gzip.compress(CSV.encode()),
    "parquet": parquet(COLUMNS),
    "gzipped parquet": gzip.compress(parquet(COLUMNS)),
    "json lines": "".join(json.dumps(record, default=str) + "\n\n" for record in RECORDS),
    "excel": workbook(notes=[["read me"]], members=[["Members"], [], *TYPED[:2], [], *TYPED[2:]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_the_same_table(form, saved):
    path = saved(FORMS[form])
    assert_is_the_sample(read_dataset(path, "label"))
    assert_is_the_sample(read_labelled(path, SCHEMA))
    assert read_rows(path, SCHEMA) == read_table(path, SCHEMA).rows() == ROWS
    assert list(read_row_batches(path, SCHEMA, size=3)) == [ROWS[:3], ROWS[3:]]


@pytest.mark.parametrize("form", ["plain", "gzip", "parquet", "json lines", "excel"])
def test_standard_input(form, saved, monkeypatch):
    with saved(FORMS[form]).open() as stream:
        monkeypatch.setattr(sys, "stdin", stream)
        assert_is_the_sample(read_dataset("-", "label"))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252", "gb18030"])
def test_another_encoding_is_asked_for(encoding, saved):
    path = saved(CSV.encode(encoding))
    with pytest.raises(C50Error, match="encoding="):
        read_dataset(path, "label")
    assert_is_the_sample(read_dataset(path, "label", ReadOptions(encoding=encoding)))


@pytest.mark.parametrize(
    "name", ["a[1]*?.parquet", "it's.parquet", "https:/a/b.parquet", "label=x/~.parquet"]
)
def test_a_name_is_only_a_name(name, saved, tmp_path, monkeypatch):
    saved(parquet({"other": [1]}), "a1bc.parquet")
    saved(parquet(COLUMNS), name)
    monkeypatch.chdir(tmp_path)
    assert_is_the_sample(read_dataset(name.replace(":/", "://"), "label"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n , \n", "is empty"),
        ("x,label\n", "header but no rows"),
        ("x,lable\n1,a\n", 'no column "label"; did you mean "lable"'),
        ("x,label\n1,\n2,\n", "empty in every row"),
        ("x,label\n1,a\n2,a\n", "only one class"),
        ("label\na\nb\n", "no column to learn from"),
        ("x,x,label\n1,2,a\n3,4,b\n", '"x" more than once'),
        ('x,label\n"two\nlines",a\n\n1,2,b\n', r"csv:5: this row has 3 cells but the header has 2"),
        ("x,y,label\n" + "1,2,a\n" * 700 + "1,b\n", r"csv:702: this row has 2 cells"),
        ('x,label\n1,a\n2,"b\n3,a\n', "csv:3: a quote opens"),
        ('x,label\n1,"a\n2,b\n3,"a"\n', "csv:2: a quote opens"),
        (gzip.compress(CSV.encode())[:-12], "damaged or incomplete"),
        (parquet(COLUMNS)[:-12], "as Parquet"),
        (parquet({"x": [[1], [2]], "label": ["a", "b"]}), '"x" holds lists'),
        (b"PK\x03\x04 not really", "damaged or incomplete"),
        ('{"x": 1, "label": "a"}\n{"x": \n', "csv:2: each line must be one whole JSON object"),
        ('{"x": "\\ud800", "label": "a"}\n', "csv:1: each line"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_faults_are_named(content, message, saved):
    with pytest.raises(C50Error, match=message):
        read_dataset(saved(content), "label")


def test_absent_files_and_folders(tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(C50Error, match="cannot read"):
            read_dataset(path, "label")


def test_awkward_cells_are_kept(saved):
    long = "x" * 200_000
    path = saved(f'size,label\n5" nail,a\n"two\r\nlines ""quoted""",b\n#N/A,a\n{long},b\n')
    assert read_dataset(path, "label").table.rows() == [
        ('5" nail',),
        ('two\nlines "quoted"',),
        ("#N/A",),
        (long,),
    ]


@pytest.mark.parametrize(
    "content",
    [CSV + "Total:,,11703.5,-,,,\n,,\n", workbook(members=[*TYPED, ["Grand total", None, 11703.5]])],
    ids=["csv", "excel"],
)
def test_a_row_of_totals_is_scored_but_not_counted(content, saved, caplog):
    path = saved(content)
    assert_is_the_sample(read_dataset(path, "label"))
    assert_is_the_sample(read_labelled(path, SCHEMA))
    assert read_rows(path, SCHEMA)[:-1] == ROWS
    assert "looks like totals, but is scored" in " ".join(caplog.messages)


@pytest.mark.parametrize("count", [2, 99, 100, 101])
def test_a_row_of_totals_is_not_data(count, saved, caplog, small_batches):
    dataset = read_dataset(saved("sales,shop\n" + "1.5,A\n" * count + "Total,\n" + "\n" * 300), "sales")
    assert dataset.answers.tolist() == [1.5] * count
    assert f"the totals in line {count + 2}" in " ".join(caplog.messages)


@pytest.mark.parametrize("rows", ["Shell,oil,1.5\nBP,oil,2\nTotal,oil,4\n", "Total,,1.5\nBP,,2\nTotal,,4\n"])
def test_a_row_that_only_starts_like_totals_is_data(rows, saved):
    assert read_dataset(saved("firm,sector,sales\n" + rows), "sales").answers.tolist() == [1.5, 2, 4]


@pytest.mark.parametrize("form", ["csv", "parquet", "jsonl"])
def test_late_rows_count_in_typing(form, saved, small_batches):
    columns = {
        "code": [str(10 + n % 7) for n in range(999)] + ["007"],
        "late": [None] * 999 + [1.5],
        "label": ["a", "b"] * 500,
    }
    rows = list(zip(*columns.values(), strict=True))
    records = ({k: v for k, v in zip(columns, row, strict=True) if v is not None} for row in rows)
    content = {
        "csv": written([columns, *rows]),
        "parquet": parquet(columns),
        "jsonl": "\n".join(map(json.dumps, records)),
    }
    path = saved(content[form])
    dataset = read_dataset(path, "label")
    found = dict(
        zip(dataset.schema.positions, map(list, zip(*dataset.table.rows(), strict=True)), strict=True)
    )
    assert found == {"code": columns["code"], "late": columns["late"]}
    assert read_table(path, dataset.schema).rows() == dataset.table.rows()


def test_c50_data_files(saved):
    saved("play.\nsky: sun, rain.\nwind: continuous.\nplay: yes, no.\n", "golf.names")
    path = saved("sun, 3, yes\nrain, ?, no\n", "golf.data")
    dataset = read_dataset(path, None)
    assert (
        dataset.table.rows()
        == read_labelled(path, dataset.schema).table.rows()
        == [("sun", 3), ("rain", None)]
    )
    assert read_dataset(path, "play", ReadOptions(ignore="sky")).table.rows() == [(3,), (None,)]
    with pytest.raises(C50Error, match="weight does not apply"):
        read_dataset(path, None, ReadOptions(weight="wind"))


def test_files_need_no_frame_library(saved):
    script = (
        "import sys; from c50compile.data.reading import read_dataset\n"
        "read_dataset(sys.argv[1], 'species'); assert 'duckdb' not in sys.modules\n"
        "read_dataset(sys.argv[2], 'label'); assert not {'pandas', 'polars'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, PENGUINS, saved(FORMS["parquet"])], check=True)


def test_parquet_names_that_differ_only_in_case(saved):
    path = saved(parquet({"x": [1, 2], "nest": [{"a": [1]}, None], "X": [3, 4], "label": ["a", "b"]}))
    assert list(read_dataset(path, "label", ReadOptions(ignore="nest")).schema.positions) == ["x", "X"]
