"""What editors, type checkers and `help()` see of the options."""

import inspect
import pydoc
import re
import runpy
import subprocess
import sys

import pytest

import c50compile
from c50compile import binning, measures, spark
from c50compile import sklearn as estimators
from c50compile.api.signatures import SIGNATURES
from tests.helpers.cli import ROOT

PUBLIC = {
    name: thing
    for owner in (c50compile, c50compile.Model, estimators, binning, measures, spark)
    for name in getattr(owner, "__all__", vars(owner))
    if not name.startswith("_")
    and callable(thing := getattr(owner, name))
    and getattr(thing, "__module__", "").startswith("c50compile")
    and (owner is not spark or thing.__module__ == spark.__name__)
    and name != "C50Error"
}

PROGRAM = """
import c50compile
from c50compile.sklearn import C50Classifier, CARTRegressor

model = c50compile.train("a.csv", "y", max_leaves=3, costs={("no", "yes"): 5}, ignore=["id"], na="?")
c50compile.compare("a.csv", "y", {"stump": {"algorithm": "cart", "max_depth": 1}}, cv=3)
text: str = model.refit("a.csv", grow=True).to_sql(dialect="sqlite", proba=True)
model.verify(to=["c", "sql"], file="model.c", cpu="cortex-m0")
C50Classifier(trials=10, class_weight="balanced")
c50compile.train("a.csv", "y", max_leafs=3)  # wrong
c50compile.train("a.csv", "y", max_leaves="3")  # wrong
c50compile.train("a.csv", "y", algorithm="c4.5")  # wrong
c50compile.cross_validate("a.csv", "y", cv=2.5)  # wrong
c50compile.trian("a.csv", "y")  # wrong
model.predict("a.csv", types={"zip": "category"})  # wrong
model.to_c(dialect="sqlite")  # wrong
number: int = model.to_onnx()  # wrong
C50Classifier(max_leafs=3)  # wrong
CARTRegressor(trials=3)  # wrong
"""


def test_the_generated_types_are_those_declared():
    for path, source in runpy.run_path(ROOT / "scripts/spell_out_options.py")["sources"]().items():
        assert path.read_text(encoding="utf-8") == source, "run `python scripts/spell_out_options.py`"


def test_mypy_rejects_wrong_options_and_only_those(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    printed = subprocess.run(
        [sys.executable, "-m", "mypy", program], cwd=ROOT, capture_output=True, text=True
    )
    rejected = {int(line) for line in re.findall(r"program\.py:(\d+): error", printed.stdout)}
    wrong = {number for number, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}
    assert rejected == wrong, printed.stdout


@pytest.mark.parametrize("name", PUBLIC)
def test_no_public_call_takes_untyped_keywords(name):
    assert PUBLIC[name].__doc__
    for parameter in inspect.signature(inspect.unwrap(PUBLIC[name])).parameters.values():
        assert parameter.annotation is not parameter.empty or parameter.name == "self"
        assert parameter.kind is not parameter.VAR_KEYWORD or parameter.annotation.startswith("Unpack[")


@pytest.mark.parametrize("name", ["train", "verify", "to_sql", "C50Classifier", "ChiMergeDiscretizer"])
def test_help_explains_every_keyword(name):
    text = pydoc.render_doc(PUBLIC[name], renderer=pydoc.plaintext)
    keywords = [
        p.name for p in inspect.signature(PUBLIC[name]).parameters.values() if p.kind is p.KEYWORD_ONLY
    ]
    assert keywords
    for keyword in keywords:
        assert re.search(rf" {keyword} : .+\n[ |]+\S", text)


def test_no_help_names_a_flag():
    descriptions = {each.description for options in SIGNATURES.values() for each in options.values()}
    assert not [text for text in descriptions if re.search(r"(?<![\w-])--[a-z]", text)]
