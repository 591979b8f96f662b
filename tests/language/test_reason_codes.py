"""Sums whose trees have reason codes."""

from pathlib import Path

import pytest

import c50compile
from c50compile import C50Error
from tests.helpers.cli import run

FILE = Path(__file__).with_name("coded.c50")
TEXT = FILE.read_text()
ROWS = {"age": [20, 20, 50], "income": [500.0, 2000.0, 2000.0], "region": ["north", "north", "south"]}


def test_codes_are_ranked_by_the_points_below_their_baselines():
    model = c50compile.loads(TEXT)
    assert str(model) == TEXT
    assert model.factors(ROWS, n=3).tolist() == [
        ["low income", "2", "RC1"],
        *[["low income", "RC1", None]] * 2,
    ]


def test_every_target_gives_them():
    report = run("verify", FILE).stdout
    assert report.count("factors") >= 5 and "Every target agrees" in report


def test_explain_names_them():
    told = run("explain", FILE, "-", input="age,income,region\n20,500,north\n").stdout
    assert "Reason codes, the strongest first: " in told and "2, RC1." in told


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (", baseline 600", "", "give a code and a baseline"),
        (" (code RC1, baseline 19.25)", "", "each needs one of its own"),
        ("never_given", "RC1", "each needs one of its own"),
        ("never_given", '""', "cannot be empty"),
        ("600", "inf", "a finite number"),
        ("sum {", "sum exp {", "have codes"),
    ],
)
def test_mistakes(old, new, message):
    with pytest.raises(C50Error, match=message):
        c50compile.loads(TEXT.replace(old, new))
