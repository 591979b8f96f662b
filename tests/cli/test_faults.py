"""Limits and a full disk are named for what they are, and nothing leaves the machine."""

import os
import subprocess
import sys

import pytest

import c50compile
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.limits import MAX_CELL_CHARACTERS
from c50compile.targets.c.toolchains import execute
from tests.helpers.cli import run

STUMP = "c50 1\ntarget y: a, b\ninput x: number\nrules first {\n  x > 1 -> a\n  otherwise b\n}\n"


def test_a_cell_past_the_limit_is_not_blamed_on_a_quote(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n" + "z" * (MAX_CELL_CHARACTERS + 1) + ",b\n")
    result = run("train", tmp_path / "t.csv", "--target", "y", status=2)
    assert "t.csv:3: a cell is past the limit" in result.stderr


def test_a_limit_that_the_classes_lowered_says_so(monkeypatch):
    monkeypatch.setattr("c50compile.language.requirements.MAX_COUNTS", 1)
    with pytest.raises(C50Error, match="nodes and rules for so many classes"):
        c50compile.loads(STUMP)


@pytest.mark.parametrize("code", ["ENOSPC", "EDQUOT", "EFBIG"])
def test_a_compiler_with_a_full_disk_has_found_no_difference(code):
    full = f"import errno, os; exit('fatal error: ' + os.strerror(errno.{code}))"
    with pytest.raises(Unavailable, match="no space left"):
        execute([sys.executable, "-c", full], "the C does not compile")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--to", "sql", "--connect", "sqlite:///absent.db"], "there is no database file"),
        (["--to", "sql", "--connect", "duckdb://me@localhost/db"], "is a file"),
        (["--to", "c", "--cflags", "-fno-such-flag"], "-fno-such-flag"),
        (["--to", "c", "--cflags", "-nostdinc"], "stdio.h"),
        (["--to", "c", "--cflags", "'-O2"], "cannot read --cflags"),
    ],
)
def test_a_mistake_in_the_setup_is_not_a_difference(tmp_path, options, cause):
    (tmp_path / "m.c50").write_text(STUMP)
    result = run("verify", tmp_path / "m.c50", *options, status=2)
    assert cause in result.output


def test_c_that_a_working_compiler_rejects_is_a_difference(tmp_path):
    (tmp_path / "m.c50").write_text(STUMP)
    run("emit", tmp_path / "m.c50", "-o", tmp_path / "m.c")
    with (tmp_path / "m.c").open("a") as source:
        source.write("a slip of the hand")
    result = run("verify", tmp_path / "m.c50", "--file", tmp_path / "m.c", status=1)
    assert "the C does not compile" in result.stdout


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.arrow", "out.csv.zst", "out.zip"])
def test_a_full_disk_is_reported_in_every_format(tmp_path, name):
    (tmp_path / "m.c50").write_text(STUMP)
    (tmp_path / "t.csv").write_text("x\n1\n")
    (tmp_path / name).symlink_to("/dev/full")
    result = run("predict", tmp_path / "m.c50", tmp_path / "t.csv", "-o", tmp_path / name, status=2)
    assert "No space left" in result.stderr


def test_verifying_does_not_start_the_telemetry_of_onnxruntime(tmp_path):
    (tmp_path / "m.c50").write_text(STUMP)
    home = tmp_path / "home"
    home.mkdir()
    environment = os.environ | dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(home))
    del environment["ORT_DISABLE_TELEMETRY"]
    command = [sys.executable, "-m", "c50compile", "verify", tmp_path / "m.c50", "--to", "onnx"]
    subprocess.run(command, env=environment, check=True, capture_output=True)
    assert list(home.iterdir()) == []  # It would leave a device id and a queue of events.


def test_a_dialect_or_table_is_not_taken_for_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(C50Error, match='dialect="postgres"'):
        c50compile.loads(STUMP).to_sql("postgres")
    assert list(tmp_path.iterdir()) == []
