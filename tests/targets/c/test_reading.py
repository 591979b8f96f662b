"""The default code as a reviewer meets it. After a deliberate change, emit the stored files again with
`c50compile emit NAME.c50 --proba --reason -o NAME.c` (a committee or sum has no reason), and read them."""

import re
import subprocess
from pathlib import Path

import pytest

import c50compile
from c50compile.ir.schema import Kind
from c50compile.targets.c.backend import CBackend
from tests.helpers.agreement import assert_agrees
from tests.helpers.cli import run
from tests.targets.c import models
from tests.targets.c.tools import STRICT, emit

STORED = Path(__file__).with_name("stored")


def without_version(file):
    """The checksums cover the version, so they change with it."""
    return re.sub(r"(?<=c50compile )\d[\w.]*|(?<=edits: )[0-9a-f ]+", "", file.read_text())


@pytest.mark.parametrize("model", sorted(STORED.glob("*.c50")), ids=lambda path: path.stem)
def test_the_stored_code_is_what_is_emitted_and_is_right(model, tmp_path):
    run(
        "emit",
        model,
        "--proba",
        *["--reason"] * (model.stem not in ("committee", "sum")),
        "-o",
        tmp_path / f"{model.stem}.c",
    )
    for file in (model.with_suffix(".c"), model.with_suffix(".h")):
        assert without_version(tmp_path / file.name) == without_version(file)
    assert_agrees(c50compile.load(model).definition, CBackend(cflags=STRICT))


def test_a_tree_takes_about_two_lines_for_each_branch(tmp_path):
    lines = emit(models.large_tree(Kind.NUMBER), tmp_path / "model.c", True)["model.c"].splitlines()
    assert len(lines) <= 2 * 520 and max(map(len, lines)) <= 160
    assert not any("0x" in line for line in lines)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flag", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_it_refuses_to_compile_where_comparisons_would_change(compiler, flag):
    done = subprocess.run(
        [compiler, flag, "-fsyntax-only", STORED / "tree.c"], capture_output=True, text=True
    )
    assert done.returncode and "--no-fpu" in done.stderr
