"""What `predict` writes is what its name says, is exact, and replaces nothing that was read."""

import bz2
import gzip
import io
import json
import lzma
import stat
import subprocess
import sys
import zipfile

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from c50compile.data import writing
from tests.data.forms import parquet, zipped
from tests.data.interfaces import AMOUNT
from tests.helpers.cli import run

KEYS = [" a ", "=1+1", "-5", 'x,"y"', "@me"]
TABLE = 'id,amount\n a ,5\n=1+1,500\n-5,5\n"x,""y""",5\n@me,5\n'
RESULT = b'id,prediction\n" a ",low\n\'=1+1,high\n-5,low\n"x,""y""",low\n\'@me,low\n'


@pytest.fixture
def model(saved):
    return saved(AMOUNT, "amount.c50")


@pytest.fixture
def scored(model, saved, tmp_path):
    def scored(name):
        result = run("predict", model, saved(TABLE), "--keep", "id", "-o", tmp_path / name)
        return (tmp_path / name).read_bytes(), result.stderr

    return scored


@pytest.mark.parametrize(
    ("name", "unpack"),
    [
        ("out.csv", bytes),
        ("out.txt", bytes),
        ("out.csv.gz", gzip.decompress),
        ("out.csv.bz2", bz2.decompress),
        ("out.CSV.XZ", lzma.decompress),
        ("out.csv.zst", lambda content: pa.input_stream(pa.py_buffer(content), "zstd").read()),
        ("out.zip", lambda content: zipfile.ZipFile(io.BytesIO(content)).read("out.csv")),
        ("out.csv.zip", lambda content: zipfile.ZipFile(io.BytesIO(content)).read("out.csv")),
    ],
)
def test_text_keeps_its_spaces_and_tells_of_its_guard(name, unpack, scored):
    content, notices = scored(name)
    assert unpack(content) == RESULT
    assert "apostrophe before 2 cells" in notices
    assert "write a .parquet, .arrow or .jsonl file" in notices


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("out.parquet", lambda content: pq.read_table(pa.BufferReader(content)).to_pylist()),
        ("out.arrow", lambda content: pa.ipc.open_file(content).read_all().to_pylist()),
        ("out.feather", lambda content: pa.ipc.open_file(content).read_all().to_pylist()),
        ("out.jsonl", lambda content: map(json.loads, content.splitlines())),
    ],
)
def test_other_formats_are_exact(name, read, scored):
    content, notices = scored(name)
    assert [row["id"] for row in read(content)] == KEYS
    assert not notices


@pytest.mark.parametrize("name", ["out.parquet", "out.arrow"])
def test_the_categories_of_polars_are_kept(name, model, tmp_path):
    frame = pl.DataFrame({"amount": [5, 500], "id": pl.Series(["a", None], dtype=pl.Categorical)})
    frame.write_ipc(source := tmp_path / "in.arrow")
    run("predict", model, source, "--keep", "id", "-o", output := tmp_path / name)
    read = pl.read_ipc if output.suffix == ".arrow" else pl.read_parquet
    assert read(output).rows() == [("a", "low"), (None, "high")]


def test_nested_json_cannot_be_kept(model, saved):
    result = run("predict", model, saved('[{"amount": 5, "id": {"a": 1}}]'), "--keep", "id", status=2)
    assert '"id" holds lists or other nested values; leave it out of --keep' in result.stderr


@pytest.mark.parametrize("levels", [[], ["a"]])
def test_a_line_ends_after_a_missing_value_too(levels, tmp_path):
    missing = pa.DictionaryArray.from_arrays(pa.nulls(2, pa.int64()), pa.array(levels, pa.string()))
    writing.table_writer(output := tmp_path / "out.csv")([pa.record_batch({"n": [1, 2], "factor": missing})])
    assert output.read_text() == "n,factor\n1,\n2,\n"


def test_tabs(scored):
    assert scored("out.tsv")[0].startswith(b'id\tprediction\n" a "\tlow\n')


@pytest.mark.parametrize("name", ["out.xlsx", "out.json", "out.db", "out.parquet.gz", "out.tar.gz"])
def test_a_format_that_is_not_written_is_refused(name, model, saved, tmp_path):
    result = run("predict", model, saved(TABLE), "-o", tmp_path / name, status=2)
    assert "that format is not supported; end the name in .csv" in result.stderr
    assert not (tmp_path / name).exists()


def shell(line, folder):
    command = f"'{sys.executable}' -m c50compile predict amount.c50 {line}"
    return subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("line", ["- -o table.csv < table.csv", "table.csv >> table.csv"])
def test_a_redirected_input_is_not_written(line, model, saved):
    path = saved(TABLE)
    assert "is an input of this command" in shell(line, model.parent).stderr
    assert path.read_text() == TABLE


def test_a_log_is_appended_to(model, saved):
    log = saved("earlier\n", "log.txt")
    assert shell(f"{saved(TABLE)} --keep id -o /dev/stdout >> log.txt", model.parent).returncode == 0
    assert log.read_bytes() == b"earlier\n" + RESULT


@pytest.mark.parametrize(
    ("data", "output"),
    [
        ("t.zip", "t.zip"),
        ("parts", "parts/a.parquet"),
        ("parts", "parts/new.parquet"),
        ("parts", "elsewhere.parquet"),
        ("t.data", "t.names"),
        ("t.data", "t.data"),
    ],
)
def test_nothing_that_is_read_is_replaced(data, output, model, saved, tmp_path):
    files = {
        "t.zip": zipped({"t.csv": TABLE}),
        "parts/a.parquet": parquet({"amount": [5]}),
        "elsewhere.parquet": parquet({"amount": [6]}),
        "t.names": b"y.\namount: continuous.\ny: low, high.\n",
        "t.data": b"5,low\n",
    }
    for name, content in files.items():
        saved(content, name)
    (tmp_path / "parts/b.parquet").symlink_to(tmp_path / "elsewhere.parquet")
    assert "this command" in run("predict", model, tmp_path / data, "-o", tmp_path / output, status=2).stderr
    assert {name: (tmp_path / name).read_bytes() for name in files} == files


def test_the_draft_of_a_private_file_is_private(saved):
    (output := saved("old", "out.csv")).chmod(0o600)
    modes = []

    def batches():
        yield pa.record_batch({"prediction": ["low"]})
        modes.extend(stat.S_IMODE(path.stat().st_mode) for path in output.parent.iterdir())

    writing.table_writer(output)(batches())
    assert [*modes, stat.S_IMODE(output.stat().st_mode)] == [0o600] * 3
    assert output.read_text() == "prediction\nlow\n"
