"""Our trees against those that R's C5.0 made from the same tables."""

import json

import pytest

from c50compile.language.parser import parse
from tests.learn.learners.c50_samples import FROM_R, our_model, outline, training_rows

EXPECTED = json.loads(FROM_R.read_text())


@pytest.mark.parametrize("fit", EXPECTED)
def test_the_trees_are_those_of_the_original(fit):
    name, mode = fit.split()
    dataset = training_rows(name, mode)
    assert outline(our_model(dataset, mode), dataset) == EXPECTED[fit]


@pytest.mark.parametrize(("old", "new"), [("30", "31"), ("t001", "t002"), ("c00 (", "c01 override (")])
def test_an_outline_shows_cuts_groups_and_classes(old, new):
    head = "c50 2\ntarget label: c00, c01\ninput age: number\ninput town: category t000, t001, t002\n"
    tree = """tree {
        age <= 30 -> c00 (c00 5)
        age > 30 {
            town in {t000, t001} -> c01 (c01 5)
            else -> c01 (c01 5)
        }
    }"""
    one, other = (
        outline(parse(head + text), training_rows("plain")) for text in (tree, tree.replace(old, new))
    )
    assert one != other
