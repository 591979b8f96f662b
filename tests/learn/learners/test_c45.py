"""What makes C4.5 the algorithm that it is named for."""

import numpy as np

from c50compile import measures
from c50compile.ir.conditions import atoms
from tests.learn.samples import (
    category,
    columns_tested,
    dataset_of,
    example,
    fit,
    from_counts,
    root_table,
)


def test_gain_ratio_puts_the_student_at_the_root():
    assert columns_tested(fit(example("buys", "buys"), "c45"))[0] == "isStudent"


def test_c45_passes_over_a_high_ratio_with_less_than_the_average_gain():
    labels = np.repeat([0, 1], 40)
    rare = np.arange(80) < 10
    wide = np.concatenate([np.arange(36) % 4, 4 + np.arange(40) % 4, np.arange(4)])
    tables = [measures.contingency(column, labels) for column in (rare, wide)]
    assert measures.gain_ratio(tables[0]) > measures.gain_ratio(tables[1])
    dataset = dataset_of({category("rare", 2): rare, category("wide", 8): wide}, labels)
    assert columns_tested(fit(dataset, "c45"))[0] == "wide"


def test_c45_shares_missing_values_out_and_groups_levels_on_request():
    dataset = from_counts([[30, 0], [0, 10], [30, 0], [0, 10]], missing=[8, 0])
    assert root_table(fit(dataset, "c45")) == [(33, 0), (1, 10), (33, 0), (1, 10)]
    assert root_table(fit(dataset, "c45", grouping=True)) == [(66, 0), (2, 20)]


def test_c45_rules_drop_conditions():
    columns = np.random.default_rng(0).integers(2, size=(4, 400))
    labels = columns[0] & columns[1] | columns[2] & columns[3]
    dataset = dataset_of(
        {category(name, 2): column for name, column in zip("pqrs", columns, strict=True)}, labels
    )
    rules = fit(dataset, "c45", rules=True).body.rules
    found = sorted(
        "".join(atom.input for atom in atoms(rule.condition)) for rule in rules if rule.answer == 1
    )
    assert found == ["pq", "rs"]
