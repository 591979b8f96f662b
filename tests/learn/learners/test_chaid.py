"""What makes CHAID the algorithm that it is named for."""

from itertools import combinations

import numpy as np
import pytest
from scipy.stats import chi2_contingency

from c50compile.ir.schema import Kind
from tests.learn.samples import fit, from_counts, root_table, root_tests


def test_chaid_merges_any_nominal_levels_but_only_neighbouring_ordered_ones():
    table = [[40, 10], [10, 40], [41, 9], [39, 11]]
    assert root_table(fit(from_counts(table), "chaid")) == [(120, 30), (10, 40)]
    assert root_table(fit(from_counts(table, Kind.ORDERED), "chaid")) == [(40, 10), (10, 40), (80, 20)]


@pytest.mark.parametrize(
    ("missing", "last_tests"),
    [([21, 19], ["x = v0001 or x is missing", "x = v0002"]), ([0, 60], ["x = v0002", "x is missing"])],
)
def test_chaids_missing_values_float(missing, last_tests):
    model = fit(from_counts([[50, 5], [30, 30], [12, 40]], Kind.ORDERED, missing), "chaid")
    assert root_tests(model)[-2:] == last_tests


@pytest.mark.parametrize(
    ("kind", "has_missing", "ways"),
    [(Kind.CATEGORY, False, 15), (Kind.ORDERED, False, 4), (Kind.ORDERED, True, 7)],
)
def test_chaid_multiplies_its_p_value_by_the_ways_to_merge(kind, has_missing, ways):
    table = [[15, 5]] * 2 + [[5, 15]] * 3
    dataset = from_counts(table[:4], kind, table[4]) if has_missing else from_counts(table, kind)
    p = chi2_contingency([[30, 10], [15, 45]], correction=False).pvalue
    assert root_tests(fit(dataset, "chaid", significance=p * ways * 1.001))
    assert not root_tests(fit(dataset, "chaid", significance=p * ways * 0.999))


@pytest.mark.parametrize("seed", range(6))
def test_chaid_merges_as_the_plain_algorithm_does(seed):
    random = np.random.default_rng(seed)
    table = random.integers(1, 60, (14, 3))
    groups = list(table)
    while len(groups) > 1:
        pairs = combinations(range(len(groups)), 2)
        p, i, j = max((chi2_contingency([groups[i], groups[j]]).pvalue, i, j) for i, j in pairs)
        if p <= 0.05:
            break
        groups[i] = groups[i] + groups.pop(j)
    assert root_table(fit(from_counts(table.tolist()), "chaid", max_depth=1)) == list(map(tuple, groups))


def test_chaid_groups_hundreds_of_levels():
    table = [[[10, 0, 0], [0, 10, 0], [0, 0, 10]][level % 3] for level in range(900)]
    assert root_table(fit(from_counts(table), "chaid")) == [(3000, 0, 0), (0, 3000, 0), (0, 0, 3000)]
