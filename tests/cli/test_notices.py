"""What reaches standard error while a command waits, or lacks a package."""

import re
import sys
import threading
import tomllib
from types import SimpleNamespace

import pytest

from c50compile.cli import console
from c50compile.engines.engine import driver
from c50compile.support import progress
from c50compile.support.errors import Unavailable
from tests.helpers.cli import ROOT


def test_a_progress_line_only_breaks_a_long_silence(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(console, "time", SimpleNamespace(monotonic=lambda: now))
    with console.speaking():
        now = 2
        progress.report("too soon", 0.5)
        now = 10
        progress.report("only just begun", 0.0)
        progress.log.info("a notice")
        progress.report("straight after the notice", 0.5)
        now = 20
        progress.report("growing", 0.5)
        progress.report("straight after the line", 0.6)
    assert capsys.readouterr().err == "a notice\ngrowing: 50%\n"


@pytest.mark.parametrize(("module", "package"), [("psycopg", '"psycopg[binary]"'), ("chdb.session", "chdb")])
def test_a_missing_driver_names_its_own_package(monkeypatch, module, package):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Unavailable, match=re.escape(f"pip install {package}") + "$"):
        driver(module)


def test_the_manual_lists_the_packages_of_each_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    listed = dict(
        re.findall(r"^\| `(\w+)` \| (.*?) \|", (ROOT / "docs/install.md").read_text(), re.MULTILINE)
    )
    assert listed == {
        extra: ", ".join(f"`{package.partition('>')[0]}`" for package in packages)
        for extra, packages in extras.items()
        if extra not in ("test", "engines", "benchmarks")
    }


def test_hushing_one_thread_leaves_the_others_heard(caplog):
    with progress.hushed():
        progress.log.warning("hushed")
        speaker = threading.Thread(target=progress.log.warning, args=("heard",))
        speaker.start()
        speaker.join()
    assert caplog.messages == ["heard"]
