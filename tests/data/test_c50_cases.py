"""C5.0's .names and .data files as a table."""

import csv
from datetime import date, datetime

import pytest

from c50compile.data.c50.cases import read_c50_columns, read_c50_dataset
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error
from tests.helpers.cli import PENGUINS, run

NAMES = """| Loans
status.   | the target

reference: label.
hired:     date.
called:    time.
applied:   timestamp.
job:       discrete 10.
home:      owner, St\\. Ann's\\, flat,
           rent.
size:      [ordered] small, medium, large
income:    continuous.
clerk:     ignore.
status:    good, bad.
case weight: continuous.
"""
DATA = """| reference, hired, ...
a1, 2020/01/31, 01:00:05, 2020-02-05 00:35:35, fixed, St\\. Ann's\\,   flat, small, 1.5e3, x, bad, 2.
a2,?,?,?,own,N/A,
   large,?,y,good,0.5  | broken after a comma
a3,?,?,?,own,rent,large,3,y,?,1

a4,?,?,?,own,rent,large,3,y,good,0
"""
SIMPLE = "no, yes.\nx: continuous.\ncolour: red, green.\n"


def written(folder, names, data):
    (folder / "d.names").write_text(names)
    (folder / "d.data").write_bytes(data.encode())
    return folder / "d.data"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_the_names_file_states_types_target_and_weights(tmp_path, line_end):
    dataset = read_c50_dataset(written(tmp_path, NAMES, DATA.replace("\n", line_end)))
    assert (dataset.target.name, dataset.target.classes) == ("status", ("good", "bad"))
    assert dataset.table.rows() == [
        (date(2020, 1, 31), 3605, datetime(2020, 2, 5, 0, 35, 35), "fixed", "St. Ann's, flat", "small", 1500),
        (None, None, None, "own", "N/A", "large", None),
    ]
    assert (dataset.schema["size"].kind, dataset.schema["size"].levels[1]) == (Kind.ORDERED, "medium")
    assert (dataset.answers.tolist(), dataset.weights.tolist()) == ([1, 0], [2, 0.5])


def test_cases_keep_their_rows_of_unknown_class(tmp_path):
    columns = read_c50_columns(written(tmp_path, NAMES, DATA))
    assert columns["status"] == ["bad", "good", None, "good"]
    assert columns["reference"] == ["a1", "a2", "a3", "a4"]
    assert columns["hired"][:2] == ["2020-01-31", None]


def test_a_continuous_target_is_cut_into_classes(tmp_path):
    dataset = read_c50_dataset(
        written(tmp_path, "age: 30, 50.\nage: continuous.\nx: continuous.", "30,1\n31,1\n51,1")
    )
    assert dataset.answers.tolist() == [0, 1, 2]
    assert [input.name for input in dataset.table.inputs] == ["x"]


@pytest.mark.parametrize("entry", ["attributes excluded: x, y.", "attributes included: colour."])
def test_excluded_attributes_keep_their_columns(tmp_path, entry):
    dataset = read_c50_dataset(written(tmp_path, SIMPLE + "y := x + 1.\n" + entry, "1,green,no\n"))
    assert dataset.table.rows() == [("green",)]


@pytest.mark.parametrize(
    ("names", "data", "message"),
    [
        (SIMPLE, "1,red,no\n2,no\n3,red,yes\n", "d.data:2: this case has 2 values, but .* 3"),
        (SIMPLE, "1,red,no\n2,red,no,4\n", "d.data:2: this case has 4 values"),
        (SIMPLE, "1,red,no\n\n2,gren,no\n", 'd.data:3: "colour": .*did you mean "green"'),
        (SIMPLE, "1,red,no\n1_0,red,no\n", 'd.data:2: "x": "1_0" is not a number'),
        (SIMPLE, "1,,no\n", "d.data:1: .*empty"),
        (SIMPLE, "1,red,N/A\n", 'd.data:1: "class": the value "N/A"'),
        (SIMPLE, "", "no case"),
        (SIMPLE + "y := x + 1.", "1,red,no\n", '"y" is defined by a formula'),
        (SIMPLE + "case weight: continuous.", "1,red,1,no\n1,red,?,no\n", "weight of case 2"),
        ("no, yes.\nd: date.", "2023/02/30,no\n", "d.data:1: .*not a date"),
    ],
)
def test_bad_data_is_refused(tmp_path, names, data, message):
    with pytest.raises(C50Error, match=message):
        read_c50_dataset(written(tmp_path, names, data))


def test_training_gives_the_model_that_a_csv_file_gives(tmp_path):
    with PENGUINS.open() as file:
        header, *rows = csv.reader(file)
    kinds = {
        "island": "Biscoe, Dream, Torgersen",
        "sex": "female, male",
        "species": "Adelie, Chinstrap, Gentoo",
    }
    names = "species.\n" + "".join(f"{name}: {kinds.get(name, 'continuous')}.\n" for name in header)
    data = written(tmp_path, names, "".join(",".join(cell or "?" for cell in row) + "\n" for row in rows))
    run("train", data, "-o", tmp_path / "a.c50")
    run("train", PENGUINS, "--target", "species", "-o", tmp_path / "b.c50")
    assert (
        run("predict", tmp_path / "a.c50", data, "--proba").stdout
        == run("predict", tmp_path / "b.c50", PENGUINS, "--proba").stdout
    )
