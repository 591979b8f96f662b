import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import c50compile
from c50compile.targets.python import reading
from tests.helpers.cli import PENGUINS, run

# By type: a test, values that pass it, values that fail it, and values of a wrong type.
TEXT, NUMBER = (
    ["5", b"5", [5], date(2020, 1, 1), np.str_("5"), np.array([1.0, 2.0]), 1j],
    [0, 1.5, True, b"a"],
)
CASES = {
    "number": (
        "<= 0.3",
        [0.3, 0, np.float64(0.3), np.int8(0), Decimal("0.3"), -np.inf],
        [np.float32(0.3), np.float16(0.3), 1, np.inf],
        TEXT,
    ),
    "float32": (
        "<= 0.3",
        [0.3, 0.30000002, np.float32(0.3), np.int64(0), Decimal("0.3")],
        [0.30000003, np.float16(0.3), np.nextafter(np.float32(0.3), np.float32(1)), 1],
        TEXT,
    ),
    "integer": ("<= 3", [3, 3.0, np.int32(3), Decimal(3)], [4, np.float32(4)], [3.5, *TEXT]),
    "category a, b": ("= a", ["a", np.str_("a")], ["b", "A", "nan", "None"], NUMBER),
    "category 1, 5": ("= 1", [1, 1.0, np.int64(1)], [5, 2], ["1", 1.5]),
    "boolean": ("= true", [True, np.True_, 1], [False, np.False_, 0.0], ["true", 2]),
    "date": (
        "<= 2020-01-01",
        [date(2020, 1, 1), pd.Timestamp("2020-01-01"), np.datetime64("2020-01-01", "ns")],
        [date(2020, 1, 2), np.datetime64("2020-01-02")],
        ["2020-01-01", 18262, datetime(2020, 1, 1, 12)],
    ),
    "timestamp": (
        "<= 2020-01-01T12:00:00",
        [datetime(2020, 1, 1, 12), date(2020, 1, 1), pd.Timestamp("2020-01-01 12:00")],
        [datetime(2020, 1, 1, 12, 0, 0, 1), np.datetime64("2020-01-01T12:00:01", "ns")],
        ["2020-01-01", 0.0, datetime(2020, 1, 1, tzinfo=UTC)],
    ),
}
MISSING = [None, "", np.nan, np.float32("nan"), pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN")]


def module_of(text, **options):
    module = {"__name__": "model"}
    exec(c50compile.loads(text).to_python(**options), module)
    return module


def stump(declaration, test):
    branches = f"x {test} -> pass\n  else -> fail\n  x is missing -> absent"
    head = f"c50 1\ntarget y: pass, fail, absent\ninput x: {declaration}\ninput z: number"
    return f"{head}\ntree {{\n  {branches}\n}}\n"


@pytest.mark.parametrize("on_demand", [False, True])
@pytest.mark.parametrize("declaration", CASES)
def test_every_value_takes_the_right_branch_or_is_refused_by_name(declaration, on_demand, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_UNPACKED", 0 if on_demand else 1)
    test, passing, failing, wrong = CASES[declaration]
    module = module_of(stump(declaration, test))
    for predict in (
        lambda x: module["predict"]({"x": x}),
        lambda x: module["predict_values"]([x]),
    ):
        for expected, values in (("pass", passing), ("fail", failing), ("absent", MISSING)):
            assert [predict(value) for value in values] == [expected] * len(values)
        for value in wrong:
            with pytest.raises(TypeError, match="'x' must be"):
                predict(value)


@pytest.mark.parametrize("on_demand", [False, True])
@pytest.mark.parametrize("declaration", ["number", "float32", "category a, b"])
def test_a_row_of_the_wrong_shape_is_refused(declaration, on_demand, monkeypatch):
    monkeypatch.setattr(reading, "_MOST_UNPACKED", 0 if on_demand else 1)
    test, (value, *_), *_ = CASES[declaration]
    module = module_of(stump(declaration, test))
    with pytest.raises(KeyError, match="'x' is absent"):
        module["predict"]({"z": value})
    for values in ([], [value, 0]):
        with pytest.raises(ValueError, match="give 1 values"):
            module["predict_values"](values)
    with pytest.raises((ValueError, TypeError, KeyError)):
        module["predict_values"]({"x": value})


def test_an_integer_that_no_other_target_can_hold_is_refused(tmp_path):
    text = stump("integer", "= 9007199254740992")
    assert module_of(text)["predict"]({"x": 2**53}) == "pass"
    for value in (2**53 + 1, np.int64(2**53 + 1), Decimal(-(2**53) - 1)):
        with pytest.raises(ValueError, match="'x' must lie within"):
            module_of(text)["predict"]({"x": value})
    c50compile.loads(text).to_python(tmp_path / "model.py")
    assert b"line 2: the input 'x' must lie" in script(tmp_path / "model.py", "x\n9007199254740993\n").stderr


@pytest.mark.parametrize(
    ("levels", "test", "values"),
    [
        ('"1", "2", "007"', '= "2"', [2, 2.0, np.int8(2), "2", 1, 7, 3, 2.5]),
        ('"1", "2", "007"', '= "007"', [7, 7.0, "007", "7", 2]),
        ("no, yes", "= yes", [True, np.True_, False, "yes"]),
    ],
)
def test_levels_held_as_numbers_or_booleans_are_taken_as_the_library_takes_them(levels, test, values):
    text = stump(f"category {levels}", test)
    expected = [c50compile.loads(text).predict({"x": value, "z": 0})[0] for value in values]
    assert [module_of(text)["predict"]({"x": value}) for value in values] == expected
    assert {*expected} == {"pass", "fail"}


def test_an_input_that_nothing_tests_is_not_asked_for_or_written():
    text = stump("number", "<= 1").replace("z: number", 'email: category "ann@example.org"')
    assert module_of(text)["INPUTS"] == ("x",)
    assert "ann@" not in c50compile.loads(text).to_python()
    assert "email" not in c50compile.loads(text).to_python(script=False)


def test_the_script_can_be_left_out():
    text = stump("number", "<= 1")
    assert "csv" not in c50compile.loads(text).to_python(script=False).lower()
    assert module_of(text, script=False)["predict"]({"x": 1}) == "pass"


def test_the_script_keeps_to_the_decimal_mark_of_training(tmp_path):
    text = stump("number (decimal comma)", "<= 2").replace("c50 1", "c50 2")
    c50compile.loads(text).to_python(tmp_path / "model.py")
    assert script(tmp_path / "model.py", "x;z\n1,250;\n2,5;\n").stdout.split()[1:] == [b"pass", b"fail"]
    assert b"could be thousands" in script(tmp_path / "model.py", "x\n1.250\n").stderr


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    run("train", PENGUINS, "--target", "species", "-o", folder / "model.c50")
    run("emit", folder / "model.c50", "--to", "python", "--proba", "--reason", "-o", folder / "model.py")
    return folder


def script(path, text):
    return subprocess.run([sys.executable, "-I", "-S", path], input=text.encode(), capture_output=True)


def test_it_takes_the_rows_of_a_frame(penguins):
    module, frame = module_of((penguins / "model.c50").read_text()), pd.read_csv(PENGUINS).convert_dtypes()
    expected = list(c50compile.load(penguins / "model.c50").predict(frame))
    assert [module["predict"](row) for _, row in frame.iterrows()] == expected
    assert list(map(module["predict_values"], frame[list(module["INPUTS"])].to_numpy())) == expected


def test_the_script_scores_csv_as_the_command_line_does(penguins, tmp_path):
    as_saved = "\ufeff" + PENGUINS.read_text().replace(",", ", ").replace("\n", "\r\n") + "\r\n \r\n"
    as_saved = as_saved.replace("island", "Island")
    (tmp_path / "script.csv").write_bytes(script(penguins / "model.py", as_saved).stdout)
    run("predict", penguins / "model.c50", PENGUINS, "--proba", "--reason", "-o", tmp_path / "command.csv")
    scored, expected = pd.read_csv(tmp_path / "script.csv"), pd.read_csv(tmp_path / "command.csv")
    pd.testing.assert_frame_equal(scored, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("45.2", "long"), "line 2: the input 'bill_length_mm' must be a number, not 'long'"),
        (("island", "isle"), "no header names each of these once: island"),
        (("45.2", "45,2"), "line 2: 8 cells under a header of 7"),
    ],
)
def test_the_script_says_what_is_wrong(penguins, change, message):
    done = script(penguins / "model.py", PENGUINS.read_text().replace(*change, 1))
    assert done.returncode == 2
    assert message in done.stderr.decode() and b"Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("declaration", "cells"),
    [
        ("boolean", ("TRUE", "0", "NA")),
        ("date", ("2020-01-01", "2020-01-02", "")),
        ("timestamp", ("2020-01-01T12:00:00", "2020-01-01 12:00:00.5", "null")),
        ("category 1, 5", ("1.0", "7", "?")),
    ],
)
def test_the_script_reads_every_type_and_writes_no_formula(declaration, cells, tmp_path):
    text = stump(declaration, CASES[declaration][0]).replace("pass", '"=pass"')
    c50compile.loads(text).to_python(tmp_path / "model.py", prefix="my_")
    done = script(tmp_path / "model.py", "z,x\n" + "".join(f"0,{cell}\n" for cell in cells))
    assert done.stdout.decode().split() == ["my_prediction", "'=pass", "fail", "absent"]


def test_verify_catches_a_cut_changed_by_hand(tmp_path):
    (tmp_path / "m.c50").write_text(stump("number", "<= 0.3"))
    source = c50compile.load(tmp_path / "m.c50").to_python(tmp_path / "m.py", reason=True)
    assert "reason" in run("verify", tmp_path / "m.c50", "--file", tmp_path / "m.py").stdout
    for edited in (source.replace("x <= 0.3", "x < 0.3"), source + "(", "x = 1"):
        assert edited != source
        (tmp_path / "m.py").write_text(edited)
        run("verify", tmp_path / "m.c50", "--file", tmp_path / "m.py", status=1)


def test_emitting_loads_no_heavy_library(penguins):
    code = (
        "import sys; from c50compile.cli.main import main;"
        "main(['emit', sys.argv[1], '--to', 'python'], standalone_mode=False);"
        "sys.exit(sorted({'numpy', 'numba', 'onnx'} & set(sys.modules)) or None)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, penguins / "model.c50"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
