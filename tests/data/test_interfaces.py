"""Values are typed and read alike by the command line, the Python API and the generated Python."""

import io

import pandas as pd
import pytest

import c50compile
from c50compile.support.errors import C50Error
from tests.data.interfaces import learned_rows, predictions, scoring_error, training_error
from tests.helpers.cli import run

ACCOUNT = """\
c50 2
target y: no, yes
input account: integer
rules first {
  account = 9007199254740992 -> yes
  otherwise no
}
"""
GRADE = """\
c50 2
target y: no, yes
input grade: category "1", "2"
rules first {
  grade = "2" -> yes
  otherwise no
}
"""
PEOPLE = "email,x,y\n" + "".join(f"user{n % 20}@example.org,{n},{'ab'[n > 19]}\n" for n in range(40))
STRANGERS = "email,x,y\nnew@example.org,1,a\nnewer@example.org,30,b\n"


def generated(model):
    exec(model.to_python(), module := {"__name__": "generated"})
    return module["predict"]


def test_a_doubtful_mark_in_training_names_the_option(saved):
    path = saved("amount\ty\n950\tlow\n800\tlow\n1.250\thigh\n2.400\thigh\n")
    assert "--decimal" in training_error(path)
    assert [row[0] for row in learned_rows(path, decimal=",")] == [950, 800, 1250, 2400]


def test_both_marks_in_one_column_are_refused(saved):
    path = saved("amount;y\n" + "1.5;a\n2.5;a\n" * 6 + "3,5;b\n")
    assert '"3,5" (line 14)' in training_error(path)
    assert '"3,5" (line 14)' in scoring_error(path)


def test_long_codes_stay_apart(saved):
    rows = [("9100000000000000001", "a"), ("9100000000000000002", "b")] * 10
    assert learned_rows(saved("merchant,y\n" + "".join(f"{code},{y}\n" for code, y in rows))) == rows


def test_an_integer_that_a_double_would_round_is_refused(saved):
    model, path = c50compile.loads(ACCOUNT), saved(f"account\n{2**53 + 1}\n")
    assert str(2**53 + 1) in run("predict", saved(ACCOUNT, "m.c50"), path, status=2).stderr
    for data in (path, {"account": 2**53 + 1}, pd.read_csv(path)):
        with pytest.raises(C50Error, match="whole numbers up to 2"):
            model.predict(data)
    with pytest.raises((TypeError, ValueError), match="account"):
        generated(model)({"account": 2**53 + 1})
    assert model.predict({"account": 2**53})[0] == generated(model)({"account": 2**53}) == "yes"


def test_a_blank_cell_leaves_a_count_a_number_in_a_frame_too(saved):
    counts = [" " if n == 7 else 4000 + 200 * n for n in range(30)]
    path = saved("count,y\n" + "".join(f"{count},{'ab'[n > 14]}\n" for n, count in enumerate(counts)))
    assert learned_rows(path)[6:8] == [(5200, "a"), (None, "a")]
    assert c50compile.train(pd.read_csv(path), "y") == c50compile.train(path, "y")


def test_padded_quantities_are_pointed_out(saved, caplog):
    path = saved("n,y\n" + "".join(f"{n % 10 * 20:05},{'ab'[n % 10 > 4]}\n" for n in range(40)))
    assert "declare a quantity a number with --types" in run("train", path, "--target", "y").stderr
    assert c50compile.train(path, "y", types={"n": "number"}).predict({"n": "00130"}).tolist() == ["b"]
    caplog.clear()
    c50compile.train(path, "y")
    assert "declare a quantity a number with types" in "\n".join(caplog.messages)


def test_percentages_are_fractions(saved):
    assert learned_rows(saved("rate,y\n12%,a\n7.5 %,a\n-0.1%,b\n")) == [
        (0.12, "a"),
        (0.075, "a"),
        (-0.001, "b"),
    ]
    assert predictions(saved("amount\n500%\n20000%\n"))[0] == ["low", "high"]


def test_a_row_of_dashes_is_scored_and_an_empty_one_is_named(saved):
    assert predictions(saved("note,amount\n-,-\nb,500\n")) == (["low", "high"], "")
    answers, notices = predictions(saved("note,amount\na,5\n,\nb,500\n"))
    assert answers == ["low", "high"] and "no output for line 3" in notices


def test_labels_that_are_spelled_otherwise_are_refused(saved):
    model, path = saved(GRADE, "m.c50"), saved("grade,y\n1,no.\n2,yes.\n")
    assert "is one of the model's classes" in run("evaluate", model, path, status=2).stderr
    with pytest.raises(C50Error, match="is one of the model's classes"):
        c50compile.load(model).evaluate(path)


def test_a_stored_number_is_the_level_that_spells_it(saved):
    model = c50compile.loads(GRADE)
    assert model.predict({"grade": 2})[0] == generated(model)({"grade": 2}) == "yes"
    assert run("predict", saved(GRADE, "m.c50"), saved("grade\n2\n")).stdout.split() == ["prediction", "yes"]


@pytest.fixture
def untested(saved, tmp_path):
    """A model file that declares `email`, and tests only `x`."""
    result = run("train", saved(PEOPLE, "people.csv"), "--target", "y", "-o", model := tmp_path / "m.c50")
    assert "input email: category\n" in model.read_text()
    assert "example.org" not in model.read_text() + result.output
    return model


@pytest.mark.parametrize("rows", ["x,y\n1,a\n30,b\n", STRANGERS], ids=["absent", "unseen"])
@pytest.mark.parametrize("command", ["predict", "evaluate", "refit", "show", "explain", "report", "diff"])
def test_no_command_asks_for_an_untested_input_or_shows_it(command, rows, untested, saved):
    result = run(command, untested, *[untested] * (command == "diff"), saved(rows))
    assert result.stdout and "example.org" not in result.output


@pytest.mark.parametrize("rows", ["x,y\n1,a\n30,b\n", STRANGERS], ids=["absent", "unseen"])
def test_no_method_asks_for_an_untested_input_or_shows_it(rows, untested, caplog):
    model, frame = c50compile.load(untested), pd.read_csv(io.StringIO(rows))
    assert model.predict(frame).tolist() == ["a", "b"]
    assert [generated(model)(row) for row in frame.to_dict("records")] == ["a", "b"]
    results = [getattr(model, method)(frame) for method in ("evaluate", "refit", "summary", "rules")]
    assert "example.org" not in "".join(
        map(str, [*results, *model.explain(frame), "\n".join(caplog.messages)])
    )


def test_growing_can_use_an_untested_input(saved):
    model = c50compile.train(saved("town,x,y\n" + "Oslo,1,a\nOslo,2,b\n" * 10), "y")
    assert "input town: category\n" in str(model)
    later = saved("town,x,y\n" + "Oslo,1,a\nRome,1,b\nOslo,2,b\n" * 10)
    assert model.refit(later, grow=True).predict(later).tolist() == ["a", "b", "b"] * 10


def test_whole_columns_become_integers_on_the_command_line(saved):
    path = saved("n,x,y\n1,1.5,a\n2,2.5,a\n3,3.5,b\n4,4.5,b\n")
    assert (
        "input n: integer\ninput x: number\n"
        in run("train", path, "--target", "y", "--numbers", "integer").stdout
    )


def test_small_types_are_saved_with_the_model():
    types = {"a": "uint8", "b": "Int16", "c": "float32"}
    frame = pd.DataFrame({"a": range(8), "b": [None, *range(7)], "c": range(8), "y": [*"aaaabbbb"]})
    inputs = c50compile.loads(str(c50compile.train(frame.astype(types), "y"))).definition.schema.inputs
    found = [(input.kind, input.width, input.nullable) for input in inputs]
    assert found == [("number", "uint8", False), ("number", "int16", True), ("float32", None, False)]
