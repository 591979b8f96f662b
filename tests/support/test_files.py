"""We replace only what we wrote or were told to replace, and never something that the command reads."""

import os
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

import c50compile
from c50compile.support import files
from c50compile.support.errors import C50Error
from tests.helpers.cli import run

STUMP = "c50 2\ntarget y: a, b\ninput x: number\nrules first {\n  x > 1 -> a\n  otherwise b\n}\n"
TABLE = "x,y\n" + "0,b\n2,a\n" * 4
BUILD = ("build", "t.csv", "--target", "y", "-o", "out")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.c50").write_text(STUMP)
    (tmp_path / "other.c50").write_text(STUMP.replace("x > 1", "x > 7"))
    (tmp_path / "t.csv").write_text(TABLE)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_refused(folder, words, *command):
    before = contents(folder)
    assert words in run(*command, status=2).stderr
    assert contents(folder) == before


def shell(line):
    command = f'"{sys.executable}" -m c50compile {line}'
    return subprocess.run(command, shell=True, capture_output=True, text=True)


def test_the_database_of_a_url_is_an_input(folder):
    with closing(sqlite3.connect("shop.db")) as shop:
        shop.executescript("CREATE TABLE t (x, y); INSERT INTO t VALUES (0, 'b'), (2, 'a');")
    source = ("--connect", "sqlite:///shop.db", "--query", "SELECT * FROM t")
    assert_refused(folder, "is an input", "train", *source, "--target", "y", "-o", "shop.db")


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("input", ["m.c50", "t.csv"])
def test_a_link_to_an_input_is_that_input(folder, link, input):
    link(input, "alias.csv")
    assert_refused(folder, "is an input", "predict", "m.c50", "t.csv", "-o", "alias.csv")


@pytest.mark.parametrize(
    "line",
    ["- -o t.csv < t.csv", "/dev/stdin -o t.csv < t.csv", "t.csv >> t.csv", "t.csv -o /dev/stdout >> t.csv"],
)
def test_a_file_that_the_shell_redirects_is_still_an_input(folder, line):
    result = shell(f"predict m.c50 {line}")
    assert (result.returncode, (folder / "t.csv").read_text()) == (2, TABLE)
    assert "is an input" in result.stderr


def test_a_folder_of_parts_is_an_input(folder):
    import pandas as pd

    (folder / "parts").mkdir()
    pd.read_csv("t.csv").to_parquet("parts/0.parquet")
    assert_refused(folder, "is an input", "predict", "m.c50", "parts", "-o", "parts/0.parquet")
    assert_refused(folder, "in a folder that", "predict", "m.c50", "parts", "-o", "parts/scores.parquet")


def test_the_files_beside_a_c50_table_are_inputs(folder):
    (folder / "x.names").write_text("a, b.\nx: continuous.\n")
    (folder / "x.data").write_text("1,a\n2,b\n")
    (folder / "x.costs").write_text("a, b: 2\n")
    assert_refused(folder, "is an input", "train", "x.data", "-o", "x.names")
    assert_refused(folder, "is an input", "train", "x.data", "--costs", "x.costs", "-o", "x.costs")


def test_python_guards_what_one_call_reads(folder):
    model = c50compile.load("m.c50")
    with pytest.raises(C50Error, match="is an input"):
        model.report("t.csv", path="t.csv")
    assert (folder / "t.csv").read_text() == TABLE
    model.save("m.c50")  # That is another call, and was asked for.
    assert (folder / "m.c50").read_text() == str(model)


def test_a_file_read_while_the_output_is_drafted_is_safe(folder):
    with pytest.raises(C50Error, match="is an input"), files.one_command(), files.replacing(folder / "t.csv"):
        files.note_read("t.csv")
    assert (folder / "t.csv").read_text() == TABLE


@pytest.mark.parametrize(
    ("line", "added"),
    [
        ("predict m.c50 t.csv -o /dev/stdout >> log", "prediction\nb\na\n"),
        ("fmt m.c50 -o /dev/fd/3 3>> log", "c50 2\n"),
        ("emit m.c50 --to c -o /dev/stdout >> log", "/*"),
    ],
)
def test_a_log_is_added_to(folder, line, added):
    (folder / "log").write_text("earlier\n")
    assert shell(line).returncode == 0
    assert (folder / "log").read_text().startswith("earlier\n" + added)


def test_a_url_is_no_output(folder):
    message = run("fmt", "m.c50", "-o", "postgresql://ann:hunter2@localhost/db", status=2).stderr
    assert "URL" in message and "hunter2" not in message
    with pytest.raises(C50Error, match="URL"):
        c50compile.load("m.c50").save("s3://bucket/m.c50")
    assert not [path for path in folder.iterdir() if path.is_dir()]


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o755])
def test_a_draft_is_never_wider_than_its_output(folder, mode):
    (output := folder / "t.csv").chmod(mode)
    with files.replacing(output) as draft:
        draft.write_text("secret")
        assert not stat.S_IMODE(draft.stat().st_mode) & ~mode
    assert (stat.S_IMODE(output.stat().st_mode), output.read_text()) == (mode, "secret")


def test_a_header_by_hand_is_kept(folder):
    (folder / "app.h").write_text("int mine;\n")
    assert_refused(folder, "app.h was edited, or not written", "emit", "m.c50", "-o", "app.c")
    with pytest.raises(C50Error, match=r"app\.h was edited"):
        c50compile.load("m.c50").to_c("app.c")
    run("emit", "m.c50", "-o", "app.h")  # Now it is named.
    assert "mine" not in (folder / "app.h").read_text()


@pytest.mark.parametrize(
    ("options", "edited"),
    [
        (["-o", "app.c"], "app.h"),
        (["--to", "c", "--form", "arduino", "-o", "Lib"], "Lib/examples/Predict/Predict.ino"),
        (["--to", "c", "--form", "arduino", "-o", "Lib"], "Lib/library.properties"),
    ],
)
def test_a_companion_is_replaced_until_it_is_edited(folder, options, edited):
    run("emit", "m.c50", *options)
    run("emit", "other.c50", *options)
    (folder / edited).write_text((folder / edited).read_text() + "// mine\n")
    assert_refused(folder, f"{edited} was edited", "emit", "m.c50", *options)
    (folder / edited).unlink()
    if edited != "Lib/library.properties":  # It held the record of the others.
        run("emit", "m.c50", *options)


def test_the_record_survives_a_checkout_on_windows_and_the_loss_of_the_named_file(folder):
    run("emit", "m.c50", "-o", "app.c")
    (folder / "clone").mkdir()
    (folder / "clone/app.h").write_bytes((folder / "app.h").read_bytes().replace(b"\n", b"\r\n"))
    run("emit", "other.c50", "-o", "clone/app.c")
    assert c50compile.load("other.c50").fingerprint in (folder / "clone/app.h").read_text()


def test_a_built_folder_is_rebuilt_until_it_is_edited(folder):
    run(*BUILD)
    (folder / "out/notes.txt").write_text("mine")
    run(*BUILD, "--rules")
    model = folder / "out/model.c50"
    assert "rules vote" in model.read_text()
    model.write_text(model.read_text() + "# checked by Ann\n")
    assert_refused(folder, "model.c50 was edited", *BUILD)


def test_each_file_of_a_set_is_watched(folder):
    def written(text):
        names = ("model.c50", "model.onnx", "model.h", "report.html")
        files.write_into(folder / "out", {name: f"{text} {name}" for name in names})

    written("old")
    written("new")
    for path in (folder / "out").iterdir():
        whole = path.read_bytes()
        path.write_bytes(b"edited " + whole)
        with pytest.raises(C50Error, match=f"{path.name} was edited"):
            written("newer")
        path.write_bytes(whole)


@pytest.mark.parametrize("edited", [None, "model.c50", "model.sql", "report.html"])
def test_a_folder_that_release_0_2_built(folder, edited):
    """It has no checksums, so an edit shows by the fingerprint or by the time."""
    model = c50compile.loads(STUMP.replace("c50 2", "c50 1"))
    (out := folder / "out").mkdir()
    model.save(out / "model.c50")
    (out / "model.sql").write_text(
        f"-- Written by c50compile 0.2.0\n-- Model fingerprint: {model.fingerprint}\n"
    )
    (out / "model.h").write_text(
        f"/* Generated by c50compile\n * Model fingerprint: {model.fingerprint} */\n"
    )
    (out / "model.onnx").write_bytes(b"\x08\x08r\x1b\n\x0bfingerprint\x12\x0c" + model.fingerprint.encode())
    (out / "report.html").write_text("<footer>Written by c50compile.</footer>")
    for path in out.iterdir():
        os.utime(path, (1e9, 1e9))
    new = {path.name: "new" for path in out.iterdir()}
    if edited is None:
        files.write_into(out, new)
        assert (out / "model.c50").read_text() == "new"
    else:
        (out / edited).write_text((out / edited).read_text() + "\n# mine")
        with pytest.raises(C50Error, match=f"out/{edited} was edited"):
            files.write_into(out, new)
