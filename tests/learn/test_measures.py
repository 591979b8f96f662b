import math

import numpy as np
import pytest
from pytest import approx

from c50compile import measures
from c50compile.support.errors import C50Error

OUTLOOK = [[2, 3], [4, 0], [3, 2]]


def test_the_classic_fourteen_rows():
    assert measures.entropy([9, 5]) == approx(0.940, abs=5e-4)
    assert measures.conditional_entropy(OUTLOOK) == approx(0.694, abs=5e-4)
    assert 0.246 < measures.gain(OUTLOOK) < 0.247
    assert measures.split_information(OUTLOOK) == approx(1.577, abs=5e-4)
    assert measures.gain_ratio(OUTLOOK) == approx(0.156, abs=5e-4)
    assert measures.gini([9, 5]) == approx(90 / 196)
    assert measures.gini_gain(OUTLOOK) == approx(90 / 196 - 10 / 14 * 0.48)
    assert measures.chi_square(OUTLOOK) == approx(3.5467, abs=5e-5)


def test_mutual_information_is_the_divergence_from_independence():
    table = np.random.default_rng(0).integers(0, 9, (5, 3))
    independent = np.outer(table.sum(axis=1), table.sum(axis=0))
    assert measures.mutual_information(table) == approx(
        measures.kl_divergence(table.ravel(), independent.ravel())
    )
    assert measures.mutual_information(table) == approx(measures.gain(table.T))


def test_edges():
    assert str(measures.entropy([7, 0])) == "0.0"
    assert measures.gain_ratio([[3, 4], [0, 0]]) == measures.chi_square([[3, 0], [4, 0]]) == 0
    assert measures.kl_divergence([1, 1], [1, 0]) == math.inf
    assert measures.kl_divergence([1, 0], [0.5, 0.5]) == 1


def test_contingency_takes_all_missing_values_as_one_value():
    table = measures.contingency(["u", None, float("nan"), "u"], "abba", weights=[1, 2, 3, 4])
    assert table.tolist() == [[5, 0], [0, 5]]


@pytest.mark.parametrize("given", [[], [0, 0], [-1, 2], [1, math.nan], ["yes", "no"], [[1, 2]]])
def test_what_is_no_distribution_is_refused(given):
    with pytest.raises(C50Error):
        measures.entropy(given)
