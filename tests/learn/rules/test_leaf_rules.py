"""One rule for each leaf."""

import math

import numpy as np

from c50compile.data.table import Table
from c50compile.language.printer import condition_text
from tests.learn.samples import (
    answers,
    dataset_of,
    fit,
    number,
)


def test_leaf_rules_merge_conditions_and_differ_from_their_tree_only_on_shared_missing_values():
    x = np.arange(90.0)
    dataset = dataset_of({number("x"): x}, [0] * 20 + [1] * 30 + [2] * 15 + [0] * 25, "abc")
    rules, tree = fit(dataset, "cart", rules=True), fit(dataset, "cart", missing="heaviest")
    texts = [condition_text(rule.condition) for rule in rules.body.rules]
    assert texts == ["x <= 19", "19 < x <= 49", "49 < x <= 64", "x > 64"]
    missing = Table(dataset.table.inputs, (np.array([math.nan]),), 1)
    assert (answers(rules, missing)[0], answers(tree, missing)[0]) == (0, 1)
