from dataclasses import replace

import numpy as np
import pytest

import c50compile
from c50compile.analysis.evaluation import evaluate
from c50compile.ir.size import size_of
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.optimise.refit.improving import improve
from c50compile.support.errors import C50Error
from tests.helpers.cli import PENGUINS, run
from tests.learn.samples import answers, every_kind, fit

HEADER = "c50 2\ntarget y: no, yes\ninput x: number\ninput z: number\nmissing heaviest\n"
X, Z = np.mgrid[:20, :20].reshape(2, -1)
DATA = {"x": X, "z": Z, "y": np.where(np.where(X > 9, 14, 4) < Z, "yes", "no")}
TREE = """tree {
  x <= 9.5 {
    z <= 8 -> no (no 5)
    %s
  }
  x > 9.5 {
    x <= 12 -> no (no 5)
    x > 12 -> yes (yes 5)
  }
}"""


def improved(leaf):
    return c50compile.loads(HEADER + TREE % leaf).refit(DATA, improve=True)


@pytest.mark.parametrize(
    ("algorithm", "classes", "choices"),
    [
        ("c50", "abc", {}),
        ("c50", "abc", {"missing": "blend", "costs": "a,b:4"}),
        ("c45", "ab", {"class_weights": "a:3"}),
        ("id3", "abc", {"max_depth": 2}),
        ("chaid", "", {}),
        ("cart", "", {"max_leaves": 12}),
    ],
)
def test_any_tree_gets_better_and_no_larger(algorithm, classes, choices):
    dataset = every_kind(4, rows=800, classes=classes)
    before = fit(dataset, algorithm, **choices)
    after = improve(before, dataset)
    assert parse(to_text(after)) == after and size_of(after).leaves <= size_of(before).leaves
    if classes:
        assert evaluate(after, dataset).error < evaluate(before, dataset).error
    else:
        old, new = (np.std(answers(model, dataset.table) - dataset.answers) for model in (before, after))
        assert new < old


def test_a_cut_that_stays_keeps_its_constant():
    model = improved("z > 8 -> yes (yes 5)")
    assert model.evaluate(DATA).error == 0 and "x <= 9.5" in str(model)
    assert model.refit(DATA, improve=True) == model


@pytest.mark.parametrize(
    ("leaf", "mark"),
    [
        ("high: z > 8 -> yes (yes 5)", "high:"),
        ("z > 8 -> no override (yes 5)", "override"),
        ("z > 8 -> yes (yes 5)  # agreed", "# agreed"),
    ],
)
def test_the_tests_above_a_marked_leaf_stay_and_the_others_change(leaf, mark):
    text = str(improved(leaf))
    assert "z <= 8" in text and mark in text and "z <= 14" in text and "x <= 12" not in text


def test_a_threshold_is_what_the_search_aims_at():
    dataset = every_kind(5, rows=800, classes="ab")
    before = fit(dataset, "cart", max_leaves=8, event="b", threshold=0.1)
    after = improve(before, dataset)

    def loss(model):
        wrong = answers(model, dataset.table) != dataset.answers
        return wrong @ np.where(dataset.answers == 1, 9, 1)

    assert after.threshold == before.threshold and loss(after) < loss(before)


def test_what_cannot_be_improved_is_refused():
    dataset = every_kind(6, classes="ab")
    with pytest.raises(C50Error, match="ends in a tree"):
        improve(fit(dataset, "c50", rules=True), dataset)
    with pytest.raises(C50Error, match="monotone"):
        improve(replace(fit(dataset, "c50"), monotone=(("number", "up"),)), dataset)


def test_the_command_says_what_it_did(tmp_path):
    run("train", PENGUINS, "--target", "species", "--algorithm", "id3", "-o", tmp_path / "m.c50")
    assert "the search improved" in run("refit", tmp_path / "m.c50", PENGUINS, "--improve").stderr
