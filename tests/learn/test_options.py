import math

import pandas as pd
import pytest

from c50compile.ir.schema import Target
from c50compile.learn.options import LearnOptions
from c50compile.optimise.train import learn, options_for
from c50compile.support.errors import C50Error
from tests.learn.samples import dataset_of, number

TARGET = Target("y", ("no", "yes"))
COSTS = ((0, 5), (0.5, 0))


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"algorithm": "c4.5"}, "one of c50, c45"),
        ({"trails": 3}, 'did you mean "trials"'),
        ({"trials": 0}, "trials must be a whole number"),
        ({"max_depth": 2.5}, "max_depth must be a whole number"),
        ({"max_leaves": True}, "max_leaves must be"),
        ({"confidence": 25}, "from 0 to 1"),
        ({"min_cases": math.nan}, "above 0"),
        ({"rules": "no"}, "true or false"),
        ({"algorithm": "cart", "trials": 5}, "trials does not apply to cart"),
        ({"algorithm": "id3", "grouping": False}, "grouping=False does not apply to id3"),
        ({"algorithm": "prism", "missing": "blend"}, "missing does not apply to prism"),
        ({"algorithm": "prism", "costs": "no,yes:1"}, "costs does not apply to prism"),
        ({"algorithm": "chaid", "confidence": 0.1}, "only with prune=.pessimistic"),
        ({"algorithm": "cart", "alpha": 0.1, "prune_folds": 3}, "does not apply with alpha"),
        ({"alpha": 0.1}, "it is an option of cart"),
        ({"prune": "cost-complexity"}, "it is how cart prunes"),
        ({"prune": "reduce-loss"}, "give costs"),
        ({"max_rules": 5}, "only with rules"),
        ({"max_bins": 5}, "only with bins"),
        ({"significance": 0.1}, "only to chaid"),
        ({"early_stopping": False}, "early_stopping=False applies only with trials"),
        ({"costs": "no,yess:5"}, 'did you mean "yes"'),
        ({"costs": "no,yes:-1"}, '"-1" is not a number from 0'),
        ({"costs": "no,no:2"}, "must be 0"),
        ({"costs": "no,yes:2;no,yes:3"}, "two different costs"),
        ({"costs": "no,yes:0;yes,no:0"}, "nothing to learn"),
        ({"costs": "absent.csv"}, "neither a file nor"),
        ({"costs": [[0, 1]]}, "each of the 2 classes"),
        ({"costs": {"no": 5}}, "must be a pair"),
        ({"costs": "no,yes:1e40"}, "not a number from 0 to 1e"),
        ({"costs": "."}, "neither a file nor"),
        ({"class_weights": "yes:0"}, "above 0"),
        ({"class_weights": "yes"}, "CLASS:WEIGHT"),
    ],
)
def test_refusals(choices, message):
    with pytest.raises(C50Error, match=message):
        options_for(TARGET, **choices)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({}, "use .*cart.* for regression"),
        ({"algorithm": "cart", "costs": "a,b:2"}, "needs classes"),
        ({"algorithm": "cart", "bins": "mdlp"}, "needs classes"),
        ({"algorithm": "cart", "prune": "reduce-error"}, "regression takes cost-complexity or none"),
    ],
)
def test_refusals_in_regression(choices, message):
    with pytest.raises(C50Error, match=message):
        options_for(Target("price"), **choices)


def test_learn_checks_options_and_data_itself():
    column = {number("x"): [1, 2]}
    for dataset, options, message in (
        (dataset_of(column, [0, 1]), LearnOptions("id3", winnow=True), "does not apply"),
        (dataset_of(column, [0, 0], "a"), LearnOptions(), "only the one value"),
        (dataset_of({}, [0, 1]), LearnOptions(), "no columns"),
        (dataset_of(column, [0, math.inf], ()), LearnOptions("cart"), "holds inf"),
    ):
        with pytest.raises(C50Error, match=message):
            learn(dataset, options)


@pytest.mark.parametrize(
    "given",
    [
        "no,yes:5;yes,no:0.5",
        "no, yes = 5, yes, no = .5",
        ("no,yes:5", "yes,no:5e-1"),
        {("no", "yes"): 5, ("yes", "no"): 0.5},
        {"no": {"yes": 5}, "yes": {"no": 0.5}},
        [[0, 5], [0.5, 0]],
        pd.DataFrame([[0, 0.5], [5, 0]], ["yes", "no"], ["yes", "no"]),
    ],
)
def test_forms_of_costs(given):
    assert options_for(TARGET, costs=given).costs == COSTS


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.csv", "predicted \\ true,no,yes\nno,0,5\nyes,0.5,0\n"),
        ("m.csv", '\ufeff"","yes","no"\r\n"no",5,\r\n"yes",,0.5\r\n\r\n'),
        ("m.csv", "true \\ predicted;no;yes\nno;0;0,5\nyes;5;0"),
        ("m.csv", ",no,yes,\rno,0,5,\ryes,0.5,0,\r,,,"),
        ("m.txt", "no\tyes\nno\t0\t5\nyes\t.5\t0\n"),
        ("m.costs", "| dear\nno, yes: 5\nyes, no: 0.5\n"),
        ("m.txt", "no, yes: 5\nyes, no: 0.5\n"),
    ],
)
def test_files_of_costs(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert options_for(TARGET, costs=tmp_path / name).costs == COSTS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",no,yes\n\nno,0,five\n", '3: "five" is not a number'),
        (",no,yes\nno,0,\nyes,1,0", '2: "" is not a number'),
        (",no,yes\nno,0,5", "2: there must be a row for each"),
        ("predicted,no\nno,0\nyes,1", "1: the first line must be a header that names all 2"),
        ("0,5\n1,0", '1: "5" is not a class'),
    ],
)
def test_a_mistake_in_a_matrix_has_its_line(tmp_path, text, message):
    (tmp_path / "m.csv").write_text(text)
    with pytest.raises(C50Error, match=f"m.csv:{message}"):
        options_for(TARGET, costs=tmp_path / "m.csv")


def test_labels_of_any_type_and_spelling():
    assert options_for(Target("y", ("a, b", "c:d")), costs="a, b,c:d:5;c:d,a, b:0.5").costs == COSTS
    assert options_for(Target("y", ("1:1", "2:1")), costs="1:1,2:1:5;2:1,1:1:0.5").costs == COSTS
    assert options_for(Target("y", (False, True)), costs="False,TRUE:5;true,false:.5").costs == COSTS
    assert options_for(Target("y", (3, 7)), costs={(3, "7"): 5, (7, 3): 0.5}).costs == COSTS
    assert options_for(TARGET, costs="no,yes:1").costs is None
    by_label = pd.Series({"yes": 4, "no": 1})  # As value_counts gives them, in an order of its own.
    for given in ("yes:4", ("no=1", "yes=4"), "no:1,yes:4", {"yes": 4}, [1, 4], by_label):
        assert options_for(TARGET, class_weights=given).class_weights == (1, 4)


def test_costs_by_label_in_a_series():
    assert options_for(TARGET, costs=pd.Series({("yes", "no"): 0.5, ("no", "yes"): 5})).costs == COSTS
