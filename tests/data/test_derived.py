"""A derived input is worked out by every reader, and asked for by none."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import c50compile
from c50compile.data.reading import read_labelled, read_row_batches, read_rows, read_table
from c50compile.ir.conditions import Compare
from c50compile.ir.formulas import Operation
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Leaf
from c50compile.support.errors import C50Error

GIVEN = tuple(Input(name, Kind.NUMBER) for name in ("debt", "age", "income"))
RATIO = Input("ratio", Kind.NUMBER, formula=Operation("/", "debt", "income"))
SCHEMA = Schema(Target("y", ("ok", "refer")), (*GIVEN, RATIO))
ROWS = {"debt": [1, 9, 9, None], "income": [10, 10, 0, 10]}
TEXT = "debt,income,y\n1,10,ok\n9,10,refer\n9,0,ok\n,10,refer\n"
ANSWERS = ["ok", "refer", "ok", "ok"]


@pytest.fixture
def model():
    rule = Rule(Compare("ratio", ">", 0.5), 1)
    return c50compile.Model(Definition(SCHEMA, Ruleset(mode="first", rules=(rule,), otherwise=Leaf(0))))


def test_only_its_operands_are_asked_for(model, saved):
    assert model.inputs == ("debt", "age", "income")
    for data in (ROWS, pd.DataFrame(ROWS), saved(TEXT), {**ROWS, "ratio": ["stale"] * 4}):
        assert model.predict(data).tolist() == ANSWERS
    with pytest.raises(C50Error, match='no column "income"'):
        model.predict({"debt": 1, "ratio": 0.9})


def test_an_array_has_the_given_inputs(model):
    array = np.array([ROWS["debt"], [30] * 4, ROWS["income"]], float).T
    assert model.predict(array).tolist() == ANSWERS
    assert model.predict(array[:0]).tolist() == []
    with pytest.raises(C50Error, match="has 4 columns, but the model takes 3"):
        model.predict(np.ones((1, 4)))


@pytest.mark.parametrize("row", range(4))
def test_a_single_row(row, model):
    debt, income = ROWS["debt"][row], ROWS["income"][row]
    for data in ({"debt": debt, "income": income}, np.array([[debt, 30, income]], float)):
        assert model.predict(data).tolist() == [ANSWERS[row]]


def test_tables_hold_it_and_rows_do_not(saved, small_batches):
    path = saved(TEXT + "1,4,ok\n" * 300)
    for table in (
        read_table(path, SCHEMA, tested=["ratio"]),
        read_labelled(path, SCHEMA, tested=["ratio"]).table,
    ):
        assert table.inputs == SCHEMA.inputs
        assert [row[-1] for row in table.rows()] == [0.1, 0.9, None, None, *[0.25] * 300]
    rows = read_rows(path, SCHEMA, tested=["ratio"])
    assert rows[:2] == [(1, None, 10), (9, None, 10)]
    assert [row for batch in read_row_batches(path, SCHEMA, tested=["ratio"]) for row in batch] == rows


def test_the_operands_of_an_untested_one_are_not_asked_for():
    assert read_table({"age": [40]}, SCHEMA, tested=["age"]).rows() == [(None, 40, None, None)]


def test_small_integers_do_not_overflow():
    schema = replace(SCHEMA, inputs=(*GIVEN, replace(RATIO, formula=Operation("*", "debt", "income"))))
    data = {name: np.array([100], np.int8) for name in ROWS}
    assert read_table(data, schema, tested=["ratio"]).rows()[0][-1] == 10_000
