"""No digit is lost from a code or an integer."""

from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import c50compile
from c50compile.data.reading import read_dataset, read_rows
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.support.errors import C50Error
from tests.helpers.cli import run

FIRST, SECOND = 9_100_000_000_000_000_001, 9_100_000_000_000_000_002
CODES, LABELS = [FIRST, SECOND] * 5, ["a", "b"] * 5
FORMS = {
    "list": lambda codes: codes,
    "numpy": lambda codes: np.array(codes),
    "objects": lambda codes: pd.Series(codes, dtype=object),
    "nullable": lambda codes: pd.Series(codes, dtype="Int64"),
    "polars": lambda codes: pl.Series(codes),
    "polars, wide": lambda codes: pl.Series(codes, dtype=pl.Int128),
    "decimals": lambda codes: pa.array([code and Decimal(code) for code in codes], pa.decimal128(30, 0)),
    "text": lambda codes: [code and str(code) for code in codes],
}
ACCOUNT = """\
c50 1
target y: no, yes
input account: integer
input x: number
rules first {
  account = 9007199254740992 and x > 0 -> yes
  otherwise no
}
"""


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("missing", [[], [None]])
def test_long_codes_are_levels_in_every_frame(form, missing):
    data = {"code": FORMS[form](CODES + missing), "y": LABELS + ["a"] * len(missing)}
    schema = read_dataset(data, "y").schema
    assert schema["code"].levels == (str(FIRST), str(SECOND))
    assert read_rows(data, schema) == [(code and str(code),) for code in CODES + missing]


def test_long_codes_in_a_file_and_in_single_rows(saved):
    path = saved("code,x,y\n" + "".join(f"{code},0.5,{y}\n" for code, y in zip(CODES, LABELS, strict=True)))
    model, frame = c50compile.train(path, "y"), pd.read_csv(path)[["code", "x"]]
    assert model == c50compile.train(pd.read_csv(path), "y")
    assert model.predict(path).tolist() == LABELS
    for at in (0, 1):
        rows = frame[at : at + 1], {"code": CODES[at]}, [[CODES[at], 0.5]], pl.from_pandas(frame)[at]
        assert [model.predict(row)[0] for row in rows] == [LABELS[at]] * len(rows)


def test_codes_that_were_rounded_to_floats_are_refused():
    schema = Schema(Target("y"), (Input("code", Kind.CATEGORY, ("9100000000000000000", str(FIRST))),))
    with pytest.raises(C50Error, match="in row 1 one is too long to have kept its last digits"):
        read_rows(pd.DataFrame({"code": [FIRST, None]}), schema)


@pytest.mark.parametrize("sign", ["", "-"])
def test_long_classes(sign, saved):
    path = saved("x,y\n" + "".join(f"{code % 2},{sign}{code}\n" for code in CODES))
    for data in (path, pd.read_csv(path)):
        model = c50compile.train(data, "y")
        assert model.classes == (f"{sign}{FIRST}", f"{sign}{SECOND}")
        assert model.predict(data).tolist() == [f"{sign}{code}" for code in CODES]


def test_large_measurements_stay_numbers(saved):
    assert read_dataset(saved(f"x,y\n{FIRST},a\n0.5,b\n"), "y").schema["x"].kind is Kind.NUMBER


@pytest.mark.parametrize("form", [*FORMS, "file", "row", "one-row frame"])
def test_an_integer_past_the_limit_is_refused(form, saved):
    model = c50compile.load(saved(ACCOUNT, "model.c50"))

    def data(number):
        if form in FORMS:
            return {"account": FORMS[form]([number]), "x": [0.5]}
        row = {"account": number, "x": 0.5}
        return {"file": saved(f"account,x\n{number},0.5\n"), "row": row}.get(form, pd.DataFrame([row]))

    assert model.predict(data(2**53)).tolist() == ["yes"]
    for number in (2**53 + 1, -(2**53) - 1):
        with pytest.raises(C50Error, match=f'whole numbers up to 2\\^53, but has "{number}"'):
            model.predict(data(number))


def test_an_integer_level_is_matched_exactly(saved, caplog):
    schema = Schema(Target("y"), (Input("x", Kind.CATEGORY, (0, 2**53)),))
    assert read_rows(saved(f"x\n{2**53}\n{2**53 + 1}\n"), schema) == [(2**53,), (schema["x"].unseen_level,)]


def test_kept_cells_stay_as_they_are(saved, tmp_path):
    table = saved(f"id,key,account,x\n{FIRST},  pad  ,1,1\n")
    run(
        "predict",
        saved(ACCOUNT, "model.c50"),
        table,
        "--keep",
        "id",
        "--keep",
        "key",
        "-o",
        tmp_path / "o.parquet",
    )
    expected = [{"id": str(FIRST), "key": "  pad  ", "prediction": "no"}]
    assert pq.read_table(tmp_path / "o.parquet").to_pylist() == expected


@pytest.mark.parametrize("form", ["+{}", "{}.0"])
def test_long_codes_with_a_sign_or_a_point(form, saved):
    codes = [form.format(10**18 + n) for n in (1, 2)]
    path = saved("code,y\n{},a\n{},b\n".format(*codes))
    assert read_dataset(path, "y").table.rows() == [(code,) for code in codes]
