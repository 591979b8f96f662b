"""Runs the examples of the README and the manual.

Each page runs from top to bottom in a fresh folder that holds a copy of examples/.

- In a `console` block, bash runs each `$ ` line. It must exit 0, or as a closing `# exits N` says, and the
  lines under it must appear in its output, in order. `...` stands for any text.
- `python` blocks run in one namespace.
- A block with `title="name"` is written to that file.
- A page that names `DATABASE_URL` gets an empty PostgreSQL server there.
"""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from c50compile.engines.servers import throwaway_server
from c50compile.support.errors import Unavailable
from tests.helpers.cli import ROOT
from tests.helpers.engines import do_without
from tests.targets.c.tools import need_arm

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]
BLOCK = re.compile(r'^```(\w*)(?: title="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")


def page_name(page):
    return str(page.relative_to(ROOT))


def squeezed(text):
    return " ".join(text.split())


def run_console(block):
    for command, shown in COMMAND.findall(block):
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        status = re.search(r"# exits (\d)$", command)
        assert result.returncode == (int(status[1]) if status else 0), f"$ {command}\n{result.stdout}"
        rest = squeezed(result.stdout)
        for piece in filter(None, map(squeezed, re.split(r"\n|\.\.\.", shown))):
            assert piece in rest, f"$ {command}\ndid not print {piece!r}, but:\n{result.stdout}"
            rest = rest.split(piece, 1)[1]


@pytest.fixture
def optional_engines(page, monkeypatch):
    """Skips a page whose examples need an engine that is not installed."""
    examples = "".join(
        block
        for language, _, block in BLOCK.findall(page.read_text(encoding="utf-8"))
        if language in ("console", "python")
    )
    if "--cpu cortex" in examples:
        need_arm()
    with ExitStack() as running:
        if "DATABASE_URL" in examples:
            pytest.importorskip("psycopg")
            try:
                monkeypatch.setenv("DATABASE_URL", running.enter_context(throwaway_server("postgres")))
            except Unavailable as absence:
                do_without(f"postgres: {absence}")
        yield


@pytest.mark.usefixtures("optional_engines")
@pytest.mark.parametrize(
    "page", [PAGES[0], *(pytest.param(page, marks=pytest.mark.long) for page in PAGES[1:])], ids=page_name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples", ignore=shutil.ignore_patterns("node_modules"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "example"}
    for language, title, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(block, encoding="utf-8")
        elif language == "console":
            run_console(block)
        elif language == "python":
            exec(compile(block, page.name, "exec"), namespace)
    for name, module in list(sys.modules.items()):
        if str(module.__dict__.get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere(page):
    for path, anchor in LINK.findall(BLOCK.sub("", page.read_text(encoding="utf-8"))):
        destination = page.parent / path if path else page
        assert destination.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", destination.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
