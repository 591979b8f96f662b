"""What training learned about a file's spelling holds for every later file."""

from datetime import date

import pandas as pd
import pytest

import c50compile
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset, read_labelled, read_row_batches, read_rows, read_table
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.support.errors import C50Error
from tests.helpers.cli import run

GERMAN = "amount;y\n12,50;low\n30,10;low\n80,00;low\n1.250;high\n2.400;high\n3.100,50;high\n"


def schema_of(kind=Kind.NUMBER, names="x", **record):
    return Schema(Target("y", ("a", "b")), tuple(Input(name, kind, **record) for name in names))


def values(path, schema, **options):
    return [row[0] for batch in read_row_batches(path, schema, ReadOptions(**options)) for row in batch]


@pytest.mark.parametrize(
    "later", ["amount\n1.250\n2.400\n", "id\tamount\n1\t1.250\n2\t2.400\n", "id,amount\n1,1.250\n2,2.400\n"]
)
def test_the_decimal_mark_is_saved_with_the_model(later, saved, tmp_path):
    run("train", saved(GERMAN, "train.csv"), "--target", "y", "-o", model := tmp_path / "m.c50")
    assert run("predict", model, saved(later)).stdout.split() == ["prediction", "high", "high"]
    assert run("predict", model, saved(later), "--decimal", ".").stdout.split()[1:] == ["low", "low"]
    loaded = c50compile.load(model)
    assert loaded.predict(saved(later)).tolist() == ["high", "high"]
    assert [loaded.predict({"amount": amount})[0] for amount in ("1.250", 1.25)] == ["high", "low"]


@pytest.mark.parametrize(("day", "answer"), [("{0}/{1}/2024", "late"), ("{1}/{0}/2024", "early")])
def test_the_order_of_day_and_month_is_saved_with_the_model(day, answer, saved, tmp_path):
    rows = [f"{day.format(20, month)},{'late' if month > 6 else 'early'}\n" for month in range(1, 13)]
    run("train", saved("on,y\n" + "".join(rows)), "--target", "y", "-o", model := tmp_path / "m.c50")
    assert run("predict", model, saved("on\n02/11/2024\n")).stdout.split()[1:] == [answer]
    assert c50compile.load(model).predict({"on": "02/11/2024"}).tolist() == [answer]


def test_every_reader_follows_the_record(saved):
    path, schema = saved("x\ty\n1.250\ta\n"), schema_of(decimal=",")
    tables = read_table(path, schema), read_labelled(path, schema).table
    assert [read_rows(path, schema), *(table.rows() for table in tables)] == [[(1250,)]] * 3


def test_a_column_that_shows_no_mark_takes_its_files(saved):
    inputs = read_dataset(saved("n;x;word;y\n950;1,5;p;a\n800;2;q;b\n"), "y").table.inputs
    assert [input.decimal for input in inputs] == [",", ",", "."]


def test_a_frame_and_its_file_give_the_same_text(saved):
    text = "n,x,on,y\n" + "".join(f"{n},{n + 1.125},2024-01-{n + 1:02},{'ab'[n > 4]}\n" for n in range(10))
    frame = pd.read_csv(saved(text), parse_dates=["on"])
    assert str(c50compile.train(frame, "y")) == str(c50compile.train(saved(text), "y"))


@pytest.mark.parametrize("filler", [0, 300], ids=["one batch", "several"])
@pytest.mark.parametrize("step", [1, -1], ids=["proof first", "proof last"])
@pytest.mark.parametrize(
    ("schema", "proof", "neutral", "doubtful", "option"),
    [
        (schema_of(decimal=","), "12.5", "7", "1.250", "decimal"),
        (schema_of(decimal="."), "12,5", "7", "1.250", "decimal"),
        (schema_of(decimal="."), "12,5 €", "7", "1,250 €", "decimal"),
        (schema_of(Kind.DATE, date_order="dmy"), "01/31/2024", "2024-01-01", "01/02/2024", "date_order"),
    ],
)
def test_a_file_that_contradicts_the_record_is_never_misread(
    schema, proof, neutral, doubtful, option, step, filler, saved, small_batches
):
    cells = [proof, *[neutral] * filler, doubtful][::step]
    with pytest.raises(C50Error, match=f"could be .*{option}=.*unlike the training data"):
        values(saved("n\tx\n" + "".join(f"1\t{cell}\n" for cell in cells)), schema)
    assert values(saved(f"n\tx\n1\t{proof}\n"), schema) in ([12.5], [date(2024, 1, 31)])


@pytest.mark.parametrize("row", ["12.5;1.250", "1.250;12.5"])
def test_another_column_can_contradict_the_record(row, saved):
    with pytest.raises(C50Error, match="unlike the training data"):
        values(saved(f"x;z\n{row}\n"), schema_of(names="xz", decimal=","))


def test_a_record_that_the_separator_belies_is_pointed_out(saved, caplog):
    assert values(saved("n;x\n1;1.250\n2;0.5\n"), schema_of()) == [1.25, 0.5]
    assert values(saved("n,x\n1,1.250\n"), schema_of()) == [1.25]
    assert not caplog.messages
    assert values(saved("n;x\n1;1.250\n"), schema_of()) == [1.25]
    assert '"1.250" (line 2) is read as 1.25' in "\n".join(caplog.messages)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("n,x\n1,0.627\n2,1.234\n", [0.627, 1.234]),
        ("n,x\n1,1.234\n", [1.234]),
        ("x\n1.234\n0.627\n", [1.234, 0.627]),
        ("n;x\n1;1.250\n2;12,50\n", [1250, 12.5]),
        ("x\n1.250\n2.400\n", None),
        ("n\tx\n1\t1.250\n", None),
        ('n,x\n1,"1,250"\n', None),
    ],
)
def test_with_no_record_a_doubt_is_an_error(text, expected, saved):
    schema = schema_of(decimal=None)
    if expected is None:
        with pytest.raises(C50Error, match="decimal="):
            values(saved(text), schema)
        assert values(saved(text), schema, decimal=",")[0] in (1250, 1.25)
    else:
        assert values(saved(text), schema) == expected


def test_training_does_not_guess_between_tabs(saved):
    table = saved("amount\ty\n950\tlow\n800\tlow\n1.250\thigh\n")
    assert "1250 (--decimal ,)" in run("train", table, "--target", "y", status=2).stderr


def test_a_mark_applies_to_text_and_not_to_stored_numbers():
    schema = schema_of(decimal=",")
    assert values({"x": [1.125, "1.125", 12.5, "12,5"]}, schema) == [1.125, 1125, 12.5, 12.5]
    assert values({"x": [1.125, "1.500"]}, schema_of(), decimal=",") == [1.125, 1500]
