"""Compiled kernels on disk, as separate processes see them."""

import os
import subprocess
import sys

import pytest

CALLEE = """
from c50compile.support.kernels import subkernel
STEP = {step}
@subkernel
def step():
    return STEP
"""
CALLER = """
import logging, os, pathlib
from c50compile.support import kernel_cache
from c50compile.support.kernels import lean_kernel
from callee import step
logging.basicConfig(level="INFO")
kernel_cache._PACKAGE = pathlib.Path(os.environ["INSTALL"])
@lean_kernel
def add(number):
    return number + step()
print(add(10))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(step=1))

    def start(**variables):
        places = {"INSTALL": tmp_path / "install", "XDG_CACHE_HOME": tmp_path / "user", "TMPDIR": tmp_path}
        environment = os.environ | {name: str(value) for name, value in (places | variables).items()}
        environment.pop("NUMBA_CACHE_DIR", None)
        command = [sys.executable, "-B", tmp_path / "caller.py"]
        return subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )

    return start


def outcome(process):
    """The answer, and whether it said that it was compiling."""
    answer, messages = process.communicate()
    assert process.returncode == 0, messages
    return int(answer), "Compiling" in messages


def test_the_cache_survives_a_race_but_not_damage_or_a_change_in_a_callee(start, tmp_path):
    assert [outcome(process)[0] for process in [start(), start()]] == [11, 11]
    assert outcome(start()) == (11, False)
    (tmp_path / "callee.py").write_text(CALLEE.format(step=2))
    assert outcome(start()) == (12, True)
    (file,) = (tmp_path / "install").rglob("*add*")
    file.write_bytes(file.read_bytes()[:500])
    assert outcome(start()) == (12, True)


@pytest.mark.parametrize("blocked", [["INSTALL"], ["INSTALL", "XDG_CACHE_HOME"]])
def test_an_install_that_cannot_be_written_to_still_gets_a_cache(start, tmp_path, blocked):
    # Permissions would not stop root, but nobody can make a folder inside a file.
    variables = dict.fromkeys(blocked, tmp_path / "caller.py" / "folder")
    assert [outcome(start(**variables)) for _ in range(2)] == [(11, True), (11, False)]


def test_numbas_own_cache_takes_over_when_its_internals_have_changed(start, tmp_path):
    changed = (
        "from numba.core.compiler import CompileResult as Result\n"
        "Result._reduce = lambda self, was=Result._reduce: was(self)\n"
    )
    caller = CALLER.replace("from c50compile.support import kernel_cache\n", "").replace(
        "kernel_cache.", "# "
    )
    (tmp_path / "caller.py").write_text(
        changed + caller + "assert add.stats.cache_hits or not os.environ['HIT']"
    )
    assert [outcome(start(HIT=hit))[0] for hit in ("", "yes")] == [11, 11]
    assert list(tmp_path.rglob("*add*.nbi")) and not (tmp_path / "install").exists()
