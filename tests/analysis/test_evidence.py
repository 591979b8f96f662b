import json
import math

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from c50compile import C50Error, measures
from tests.helpers.cli import PENGUINS, run
from tests.helpers.loans import loans

ROWS = loans(6000)


def binned(rows, *options):
    text = run("bin", "-", "--target", "default", "--json", *options, input=rows.to_csv(index=False)).stdout
    return json.loads(text)["columns"]


def evidence(bins):
    shares = pd.crosstab(bins, ROWS.default, normalize="columns")
    weights = np.log(shares.good / shares.bad)
    return weights, ((shares.good - shares.bad) * weights).sum()


def test_numbers_and_their_missing_values():
    columns = binned(ROWS)
    income = columns["income"]
    weights, value = evidence(np.where(ROWS.income.isna(), 99, np.searchsorted(income["cuts"], ROWS.income)))
    assert [*income["woe"], income["missing_woe"]] == approx(weights.tolist())
    assert income["iv"] == approx(value) and next(iter(columns)) == "income"


def test_each_level_is_a_bin():
    home, (weights, value) = binned(ROWS)["home"], evidence(ROWS.home)
    assert {level: woe for (level,), woe in zip(home["levels"], home["woe"], strict=True)} == approx(
        dict(weights)
    )
    assert home["iv"] == approx(value)
    assert binned(ROWS, "--event", "good")["home"]["woe"] == approx([-woe for woe in home["woe"][::-1]])


def test_alike_levels_are_merged():
    for options in (("--bins", "chimerge", "--significance", 0.001), ("--max-bins", 2)):
        assert binned(ROWS, *options)["home"]["levels"] == [["family", "own"], ["rent"]]


def test_levels_that_have_an_order_keep_it():
    home = binned(ROWS, "--types", "home=ordered:rent,own,family")["home"]
    assert home["levels"] == [["rent"], ["own"], ["family"]]


def test_many_small_levels_hold_no_information():
    noise = [f"branch {number}" for number in np.random.default_rng(0).integers(0, 300, len(ROWS))]
    assert binned(ROWS.assign(branch=noise))["branch"]["iv"] < 0.02


def test_more_classes_need_an_event():
    command = ("bin", PENGUINS, "--target", "species", "--column", "island")
    assert "commonest" in run(*command).stdout
    assert "information value" in run(*command, "--event", "Gentoo").stdout


def test_an_empty_count_is_half_a_row_but_never_turns_the_sign():
    weights = measures.weight_of_evidence([[100, 0], [1, 0], [0, 0], [899, 50]])
    assert weights.tolist() == approx([math.log(0.1 / 0.01), 0, 0, math.log(0.899)])
    with pytest.raises(C50Error, match="two columns"):
        measures.information_value([[1, 2, 3]])
