"""A message names an option as its reader would type it: as a keyword in Python, and as a flag in a shell."""

import ast
import re

import pytest

import c50compile
from c50compile.api.signatures import SIGNATURES
from tests.helpers.cli import PENGUINS, ROOT, run

PACKAGE = ROOT / "c50compile"
NAMES = {"target", "keep", "classification", *(name for options in SIGNATURES.values() for name in options)}
FLAG = re.compile(rf"(?<![\w-])--(?:no-)?(?:{'|'.join(name.replace('_', '-') for name in NAMES)})(?![\w=-])")
# A whole command in backticks can be typed as it stands, and so can the name of a learner in a comparison.
COMMAND = re.compile(r"`(?:c50compile )?[a-z]+ [^`]*`|^c50 --.*")


def texts_in(path):
    """All but the docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and id(node) not in docstrings:
            yield node.lineno, node.value


def test_only_the_command_line_spells_out_a_flag():
    strays = [
        f"{path.relative_to(PACKAGE)}:{line}: {found[0]}"
        for path in sorted(PACKAGE.rglob("*.py"))
        if path.relative_to(PACKAGE).parts[0] != "cli" and path.name != "phrasing.py"
        for line, text in texts_in(path)
        if (found := FLAG.search(COMMAND.sub("", text)))
    ]
    assert not strays, "use support.phrasing.option:\n" + "\n".join(strays)


@pytest.mark.parametrize(
    ("keywords", "in_python", "flags", "in_a_shell"),
    [
        ({"max_leaves": 0}, "max_leaves must be", "--max-leaves 0", "--max-leaves must be"),
        ({"max_rules": 3}, "only with rules=True", "--max-rules 3", "only with --rules"),
        (
            {"algorithm": "id3", "grouping": False},
            "grouping=False does",
            "--algorithm id3 --no-grouping",
            "--no-grouping does",
        ),
        ({"cpu": "cortex-m0"}, "that flash_budget is", "--cpu cortex-m0", "that --flash-budget is"),
    ],
)
def test_one_mistake_in_both_spellings(keywords, in_python, flags, in_a_shell):
    assert in_a_shell in run("train", PENGUINS, "--target", "species", *flags.split(), status=2).stderr
    with pytest.raises(c50compile.C50Error, match=in_python) as refusal:
        c50compile.train(PENGUINS, "species", **keywords)
    assert "--" not in str(refusal.value)
