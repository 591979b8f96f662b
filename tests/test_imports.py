"""Imports run toward the IR and never back, and heavy libraries load only when they are needed."""

import ast
import re
import subprocess
import sys

import pytest

from tests.helpers.cli import PENGUINS, ROOT, run

PACKAGE = ROOT / "c50compile"

# A part may import those on earlier lines.
LAYERS = [
    {"templates", "grammar"},
    {"support"},
    {"ir"},
    {"data", "language", "plan"},
    {"scoring", "regions"},
    {"learn"},
    {"exchange"},
    {"targets"},
    {"engines"},
    {"verify"},
    {"optimise"},
    {"analysis"},
    {"api"},
    {"model"},
    {"__init__", "sklearn", "spark", "measures", "binning"},
    {"cli"},
    {"__main__"},
]
LAYER_OF = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
# A learner knows no plan, and a target no model.
FORBIDDEN = {
    "learn": ("c50compile.plan", "c50compile.scoring"),
    "exchange": ("c50compile.plan", "c50compile.scoring"),
    "targets": ("c50compile.ir.reference", "c50compile.ir.conditions", "c50compile.plan.lower"),
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_run_one_way():
    wrong = []
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name in imported_by(path):
            package, _, rest = name.partition(".")
            other = rest.partition(".")[0]
            if package != "c50compile" or other in (part, "__version__"):
                continue
            if LAYER_OF[other] >= LAYER_OF[part] or name.startswith(FORBIDDEN.get(part, ())):
                wrong.append(f"{path.relative_to(ROOT)} imports {name}")
    assert not wrong, "\n".join(wrong)


def modules_after(*arguments):
    script = (
        "import sys; from c50compile.cli.main import main; main(sys.argv[1:], standalone_mode=False); "
        "print(*sys.modules, file=sys.stderr)"
    )
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return set(subprocess.run(command, check=True, capture_output=True, text=True).stderr.split())


HEAVY = {"numpy", "numba", "onnx", "onnxruntime", "duckdb", "pandas", "pyarrow", "sklearn"}


def test_help_loads_nothing_heavy():
    assert not modules_after("--help") & {*HEAVY, "lark", "jinja2", "rich"}


@pytest.mark.parametrize("target", ["sql", "c", "python"])
def test_emitting_text_loads_nothing_heavy(target, tmp_path):
    run("train", PENGUINS, "--target", "species", "-o", tmp_path / "m.c50")
    assert not modules_after("emit", tmp_path / "m.c50", "--to", target) & HEAVY


def test_training_on_a_file_needs_no_frame_library():
    assert not modules_after("train", PENGUINS, "--target", "species") & {
        "pandas",
        "polars",
        "onnx",
    }


def run_light(*arguments):
    """Run a command as if only the packages of the light install were there."""
    (line,) = re.findall(
        r"pip install --no-deps \. && pip install (click.*)", (ROOT / "docs" / "install.md").read_text()
    )
    installed = {"c50compile", *line.split(), "markupsafe", "markdown_it", "mdurl", "pygments"}
    script = f"""
import sys
class Absent:
    def find_spec(name, path=None, target=None):
        if path is None and name not in {installed} | sys.stdlib_module_names and name[0] != "_":
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)
sys.meta_path.insert(0, Absent)
from c50compile.cli.main import main
main()
"""
    return subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True
    )


@pytest.mark.parametrize("name", ["policy", "penguins-boosted"])
def test_the_light_install_checks_and_emits(name):
    model = ROOT / "tests" / "formats" / "v1" / f"{name}.c50"
    for command, *options in (["check"], ["fmt"], *(["emit", "--to", to] for to in ("python", "sql", "c"))):
        done = run_light(command, model, *options)
        assert (done.returncode, done.stdout) == (0, run(command, model, *options).stdout), done.stderr


def test_the_light_install_names_what_it_lacks():
    done = run_light("train", PENGUINS, "--target", "species")
    assert done.returncode == 2 and "pip install" in done.stderr and "Traceback" not in done.stderr
