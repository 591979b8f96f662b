"""Which row of a CSV file or a sheet is its header."""

import pytest

from tests.data.interfaces import learned_rows, predictions, training_error

TABLE = "age,town,y\n1,x,a\n2,z,b\n3,x,a\n"
LEARNED = [(1, "x", "a"), (2, "z", "b"), (3, "x", "a")]


@pytest.mark.parametrize(
    "above",
    [
        "y,,\n\n",
        "Target,y,\nRows,3,\n\n",
        "age,Years lived,\ntown,Where,\ny,The outcome,\n\n",
        "Person,Person,y\n",
        "Person,,y\n",
    ],
    ids=["title", "details", "dictionary", "merged groups", "groups"],
)
def test_what_lies_above_may_hold_the_target_too(above, saved):
    assert learned_rows(saved(above + TABLE)) == LEARNED


@pytest.mark.parametrize(
    ("above", "line"),
    [("w,h,y\n1,2,a\n3,4,b\n\n", 5), ("Age in years,Home town,y\n", 2)],
    ids=["table", "labels"],
)
def test_two_likely_headers_are_named(above, line, saved):
    path = saved(above + TABLE)
    assert f"with --header-row 1 or --header-row {line}" in training_error(path)
    assert learned_rows(path, header_row=line) == LEARNED


def test_the_named_row_must_hold_something(saved):
    for line in (2, 500):
        assert f"--header-row {line} is empty" in training_error(saved("Title\n\n" + TABLE), header_row=line)


@pytest.mark.parametrize("rows", ["1,ham\n2,spam\n3,ham\n", "x,spam\nz,ham\nw,spam\nv,spam\n"])
def test_a_value_is_not_taken_for_a_name(rows, saved):
    assert 'no column "spam"' in training_error(saved("word,kind\n" + rows), "spam")
    assert len(learned_rows(saved("word,spam\n" + rows), "spam")) == rows.count("\n")


def test_names_may_be_numbers(saved):
    assert learned_rows(saved("Sales\n2019,2020,y\n1,2,a\n3,4,b\n")) == [(1, 2, "a"), (3, 4, "b")]


def test_dashes_under_the_header_are_scored_unless_they_are_a_rule(saved):
    assert predictions(saved("note,amount\n-,-\nb,500\n")) == (["low", "high"], "")
    answers, notices = predictions(saved("note,amount\n----,------\nb,500\n"))
    assert answers == ["high"]
    assert "line 2, which holds only dashes" in notices


def test_empty_rows_that_get_no_output_are_named(saved):
    answers, notices = predictions(saved("note,amount\na,5\n,\nb,500\nc,\n , \nd,1\n"))
    assert answers == ["low", "high", "low", "low"]
    assert "no output for lines 3, 6," in notices
