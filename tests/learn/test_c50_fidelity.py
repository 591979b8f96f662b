"""Our trees against those that R's C5.0 made from the same tables."""

import json

import pytest

from benchmarks.fidelity import our_model
from tests.learn.c50_samples import FROM_R, outline, training_rows

EXPECTED = json.loads(FROM_R.read_text())


@pytest.mark.parametrize("fit", EXPECTED)
def test_the_trees_are_those_of_the_original(fit):
    name, mode = fit.split()
    assert outline(our_model(training_rows(name, mode), mode)) == EXPECTED[fit]
