"""The module as a script gives what `predict` gives, or says why it cannot."""

import csv
import io
import subprocess
import sys

import pytest

import c50compile
from tests.helpers.cli import run

MODEL = """c50 1
target y: "-1+2", "＝x", "a;=b", "-1e5", absent
input home_town: category Oslo, "Malmö", " Bergen "
input weight: number
input email: category
rules first {
  weight is missing -> absent
  home_town in {Oslo, " Bergen "} and weight <= 1.5 -> "-1+2"
  home_town = Oslo -> "＝x"
  home_town = "Malmö" -> "a;=b"
  otherwise "-1e5"
}
"""
CLEAN = "id,home_town,weight\n1,Oslo,1.25\n2,Oslo,1.75\n3,Malmö,2\n4,Rome,3\n5,Oslo,\n"

AS_SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "titles": "sep=,\nWeights, by town\n\n" + CLEAN,
    "header in words": CLEAN.replace("home_town", "Home Town"),
    "space before a quote": CLEAN.replace(",Oslo", ', "Oslo"'),
    "padding": CLEAN.replace("3,M", ",,\n3,M") + ",,\n , \n",
    "a row of missing values": "home_town,weight\nOslo,1\n,\n\nOslo,2\n",
    "repeated header": CLEAN + CLEAN,
    "files joined with their marks": f"\ufeff{CLEAN}" * 2,
    "an untested input": "Email,home_town,weight\n,Oslo,1\n,,\n,Oslo,2\n",
    "ruled header": CLEAN.replace("\n", "\n--,---------,------\n", 1),
    "dashes for missing values": CLEAN.replace("\n", "\n--,--,--\n", 1),
    "a level with spaces": CLEAN.replace("Oslo", "Bergen"),
    "loose accent": CLEAN.replace("ö", "o\u0308"),
    "words for missing values": CLEAN + "6,Oslo,missing\n7,Oslo,\\N\n8,Oslo,—\n",
    "long cell": CLEAN.replace("1,O", "1" * 200_000 + ",O"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("script")
    (folder / "model.c50").write_text(MODEL, "utf-8")
    c50compile.loads(MODEL).to_python(folder / "model.py")
    return folder


def script(folder, data, *arguments):
    command = [sys.executable, "-I", "-S", folder / "model.py", *arguments]
    return subprocess.run(command, input=data, capture_output=True)


@pytest.mark.parametrize("form", AS_SAVED)
def test_it_writes_the_bytes_that_predict_writes(form, folder):
    (folder / "rows.csv").write_bytes(AS_SAVED[form].encode())
    expected = run("predict", folder / "model.c50", folder / "rows.csv").stdout
    done = script(folder, AS_SAVED[form].encode())
    assert (done.returncode, done.stdout.decode()) == (0, expected)


@pytest.mark.parametrize("separator", ",;")
def test_no_label_becomes_a_formula(separator, folder):
    written = io.StringIO(script(folder, CLEAN.encode()).stdout.decode())
    expected = ["prediction", "'-1+2", "'＝x", "a;=b", "-1e5", "absent"]
    assert list(csv.reader(written, delimiter=separator)) == [[cell] for cell in expected]


def test_an_unseen_category_is_pointed_out_once(folder):
    said = script(folder, (CLEAN + "6,Paris,1\n").encode()).stderr.decode()
    assert said.count("\n") == 1 and "'Rome'" in said


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("ö", "o").encode("utf-16-le"), "no header"),
        (b"", "no header"),
        (b"Title\nhome_town;weight\nOslo;1.250\n", "line 3: '1.250' in 'weight' could be"),
        (b"home_town;weight\nOslo;1,250\n", "line 2: '1,250' in 'weight' could be"),
        (b'home_town,weight\nOslo,"1,25"\n', "line 2: the input 'weight' must be a number"),
        (b"Title\nhome_town;mass\nOslo;1\n", "no header names each of these once"),
        (b"home_town,weight,weight\nOslo,1,2\n", "no header names each of these once"),
        (b'home_town,weight\n"Oslo,1\nOslo,2\n', "line 3: unexpected end of data"),
    ],
)
def test_it_names_the_cause(data, message, folder):
    done = script(folder, data)
    assert done.returncode == 2
    assert message in done.stderr.decode() and b"Traceback" not in done.stderr


def test_a_file_given_as_an_argument_is_not_passed_over(folder):
    done = script(folder, CLEAN.encode(), "other.csv")
    assert (done.returncode, done.stdout) == (2, b"") and b"< rows.csv" in done.stderr
