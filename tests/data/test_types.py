"""What type a column of training data is given, and what is left out."""

import math
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal, localcontext
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c50compile.data import arrow
from c50compile.data.column_types.declarations import split_declaration
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.dates import Moments
from c50compile.data.parsing.numbers import Numerals, number_in
from c50compile.data.reading import read_dataset
from c50compile.ir.schema import Kind
from c50compile.support import limits
from c50compile.support.errors import C50Error


@pytest.fixture(params=["short", "as if long"])
def read(saved, request, monkeypatch):
    """Read columns of cells, with classes beside them unless `y` is among them."""
    if request.param == "as if long":
        monkeypatch.setattr(arrow, "_SOME", 1)
        monkeypatch.setattr(arrow, "MANY", 1)

    def read(*, separator=",", options=None, **columns):
        columns.setdefault("y", ["ab"[n % 2] for n in range(len(next(iter(columns.values()))))])
        rows = [columns, *zip(*columns.values(), strict=True)]
        text = "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)
        return read_dataset(saved(text), "y", ReadOptions(**options or {}))

    return read


def first(dataset):
    return dataset.table.inputs[0].kind, [row[0] for row in dataset.table.rows()]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "?", "NA", "n/a", "NULL", "#N/A", "-", "nan"], [1, *[None] * 7]),
        (["1e3", "+.5", "-2.", "inf", "-Infinity"], [1000, 0.5, -2, math.inf, -math.inf]),
        (["1,5", "1,234", "1.000"], [1.5, 1.234, 1000]),
        (["1,234,567", "1,234", "12,34,567"], [1234567, 1234, 1234567]),
        (["1\u00a0234,5", "−3", "１２"], [1234.5, -3, 12]),
        (["$5", "-$1'000.5", "(7)", "3 €"], [5, -1000.5, -7, 3]),
        (["12%", "7.1 %", "-0.5%", "(3%)", "1e1%"], [0.12, 0.071, -0.005, -0.03, 0.1]),
        (["12,5 %", "100%"], [0.125, 1]),
        (["1.234", "2.500"], [1.234, 2.5]),
        (["20240100", "20240101"], [20240100, 20240101]),
    ],
)
def test_numbers(cells, values, read):
    assert first(read(x=cells)) == (Kind.NUMBER, values)


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "ZA", "?", "NULL"],
        ["yes", "no"],
        ["007", "12"],
        ["2", "3", "4", "5more"] * 4,
        ["1_000", "2_000"],
        ["1.2.10", "1.2.11"],
        ["10.0.0.1", "10.0.0.2"],
        ["true", "false", "maybe"],
        ["low", "high", "1,000", "mid"],
        ["10-19", "20-29"],
    ],
)
def test_text(cells, read):
    assert first(read(x=cells)) == (Kind.CATEGORY, cells)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.text("00123456789+-eE.,,na $(€)−２%", max_size=7), max_size=20), st.sampled_from(".,"))
def test_numbers_are_read_alike_together_and_alone(texts, mark):
    assert_read_alike([*texts, "$2,030.50", "(7.040,5)", "-0 €", "1e-3 €", "３,5", "inf"], mark)


@pytest.mark.parametrize(
    ("form", "order"),
    [
        ("%Y-%m-%dT%H:%M:%S.%f%z", "mdy"),
        ("%d.%m.%Y %H:%M:%S,%f %z", "dmy"),
        ("%m/%d/%Y, %I:%M:%S.%f %p%z", "mdy"),
        ("%d-%b-%Y %H:%M:%S.%f%z", "mdy"),
        ("%B %d, %Y %I:%M:%S.%f%p %z", "dmy"),
    ],
)
def test_timestamps_are_read_exactly(form, order):
    random, epoch = Random(0), datetime(1970, 1, 1, tzinfo=UTC)
    codes = [random.randrange(-(2**52), 2**52) for _ in range(500)]
    zones = [timezone(timedelta(minutes=random.randrange(-700, 700))) for _ in codes]
    moments = (epoch + timedelta(microseconds=code) for code in codes)
    texts = [moment.astimezone(zone).strftime(form) for moment, zone in zip(moments, zones, strict=True)]
    assert Moments(arrow.texts(texts)).codes(order).tolist() == codes


def test_impossible_dates_are_strays():
    wrong = ["2023-02-29", "2024-13-01", "2024-00-10", "2024-04-31", "2024-01-00", "0000-12-31", "5 Foo 2024"]
    wrong += ["2024-01-01 24:00", "2024-01-01 10:60", "9999-12-31 23:00-02", "0001-01-01 00:00+01", "soon"]
    right = ["2024-02-29", "9999-12-31", "0001-01-01", "1/2/68", "20240131", "n/a", ""]
    _, strays = Moments(arrow.texts(wrong + right)).parsed("dmy")
    assert strays.tolist() == [True] * len(wrong) + [False] * len(right)


def assert_read_alike(texts, mark):
    numbers, strays = Numerals(arrow.texts(texts)).parsed(mark)
    together = [None if stray else number for number, stray in zip(numbers.tolist(), strays, strict=True)]
    assert list(map(repr, together)) == [repr(number_in(text.strip(), mark)) for text in texts]


def test_numerals_are_rounded_exactly():
    random = Random(0)
    doubles = [random.gauss(0, 1) * 10.0 ** random.randint(-310, 300) for _ in range(2000)]
    doubles += [random.random() * 2 ** random.randint(-5, 70) for _ in range(2000)]
    with localcontext(prec=800):
        ties = [(Decimal(number) + Decimal(math.nextafter(number, 0))) / 2 for number in doubles]
    texts = [f"{tie:.{digits}e}" for tie in ties for digits in (16, 17, 18, 19, 25, 60)]
    texts += [*map(repr, doubles), *(f"{number:.3f}" for number in doubles), str(2**53 + 1), "-0", "1e99999"]
    assert_read_alike(texts, ".")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["1", "2", "approx 3", "4"],
            r'"x" should hold numbers, but has "approx 3" \(line 4\).*with na.*types=',
        ),
        (["1", "#DIV/0!", "3"], "#DIV/0!"),
        ([*range(20), *["refused"] * 30], r"\(line 22\).* and 27 more"),
        (["1.5", "2,5", "3.5", "4.5"], '"2,5"'),
        (["1,234", "12"], r"could be 1234 \(decimal=...\) or 1\.234 \(decimal=.,.\)"),
        (["01/02/2024", "03/04/2024"], r"\(line 2\) could be day first \(date_order=.dmy.\)"),
        (["31/01/2024", "01/31/2024"], "should hold dates"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], '"2024-02-30"'),
    ],
)
def test_strays_and_doubts_are_errors(cells, message, read):
    with pytest.raises(C50Error, match=message):
        read(x=cells)


def test_a_doubt_is_settled_by_an_option_or_by_another_column(read):
    assert first(read(x=["1,234", "12"], options={"decimal": "."}))[1] == [1234, 12]
    assert first(read(x=["3.250", "12"], z=["1,5", "2"], separator=";"))[1] == [3250, 12]
    assert first(read(x=["3.250", "12"], z=["1.5", "2"], separator=";"))[1] == [3.25, 12]
    assert first(read(x=["3.250e2", "12"], separator=";"))[1] == [325, 12]
    with pytest.raises(C50Error, match="decimal="):
        read(x=["3.250", "12"], separator=";")
    assert first(read(x=["01/02/2024", ""], options={"date_order": "mdy"}))[1][0] == date(2024, 1, 2)
    assert first(read(x=["01/02/2024", ""], z=["13/02/2024", ""]))[1][0] == date(2024, 2, 1)


def test_na_makes_missing_values_in_any_column(read):
    dataset = read(
        x=["NA", "ZA", "US"], z=["-999.0", "refused", "1"], options={"na": ["NA", "refused", "-999"]}
    )
    assert dataset.table.rows() == [(None, None), ("ZA", None), ("US", 1)]


@pytest.mark.parametrize(
    ("cells", "declared", "kind", "levels", "values"),
    [
        (["10", "9", "NA"], "category", Kind.CATEGORY, (9, 10), [10, 9, None]),
        (["1.0", "1.10"], "category", Kind.CATEGORY, ("1.0", "1.10"), ["1.0", "1.10"]),
        (["hi", "lo"], "ordered:lo, mid,hi", Kind.ORDERED, ("lo", "mid", "hi"), ["hi", "lo"]),
        (["1", "3"], "ordered:3,2,1", Kind.ORDERED, (3, 2, 1), [1, 3]),
        (["007", "8"], "integer", Kind.INTEGER, (), [7, 8]),
        (["Y", "no"], "boolean", Kind.BOOLEAN, (), [True, False]),
        (["20240131", ""], "date", Kind.DATE, (), [date(2024, 1, 31), None]),
    ],
)
def test_declared_types(cells, declared, kind, levels, values, read):
    dataset = read(x=cells, options={"types": {"X": declared}})
    assert first(dataset) == (kind, values)
    assert dataset.table.inputs[0].levels == levels


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"types": {"x": "integer"}}, "whole numbers"),
        ({"types": {"x": "catgory"}}, 'did you mean "category"'),
        ({"types": {"x": "ordered:1.5"}}, '"2", which its declared levels do not list'),
        ({"types": {"xx": "number"}}, 'no column "xx"'),
        ({"ignore": ["xx"]}, 'no column "xx"'),
        ({"ignore": "x", "types": {"x": "number"}}, 'no effect on "x"'),
        ({"weight": "y"}, "both the target and the weight"),
        ({"regression": True}, '"y" should hold numbers'),
        ({"decimal": ";"}, "decimal must be"),
        ({"separator": "::"}, "one character"),
        ({"encoding": "klingon"}, "no encoding"),
    ],
)
def test_wrong_options(options, message, read):
    with pytest.raises(C50Error, match=message):
        read(x=["1.5", "2"], options=options)


def test_declarations_may_hold_equals_signs():
    assert split_declaration("a=b=number") == ("a=b", "number")
    assert split_declaration("pay=ordered:<=50K,>50K") == ("pay", "ordered:<=50K,>50K")


def test_float32_spares_declared_columns(read):
    dataset = read(x=[1, 2], z=[1, 2], options={"numbers": "float32", "types": {"z": "number"}})
    assert [input.kind for input in dataset.table.inputs] == [Kind.FLOAT32, Kind.NUMBER]


def test_ids_and_empty_columns_are_left_out(read, caplog):
    columns = {"x": range(12), "customer_id": range(12), "paid": range(12), "blank": [""] * 12}
    columns["name"] = [f"person {n}" for n in range(12)]
    assert list(read(**columns).schema.positions) == ["x", "paid"]
    assert 'left out "customer_id", "name" (like an id' in " ".join(caplog.messages)
    assert 'left out "blank" (empty' in " ".join(caplog.messages)
    kept = read(**columns, options={"types": {"name": "category"}, "ignore": "paid"})
    assert list(kept.schema.positions) == ["x", "name"]


def test_near_levels_are_kept_apart_and_pointed_out(read, caplog):
    assert read(x=["New York", "new  york"]).table.inputs[0].levels == ("New York", "new  york")
    assert '"New York" and "new  york"' in " ".join(caplog.messages)


AGES = [18 + n % 60 for n in range(600)]


@pytest.mark.parametrize(
    ("cells", "options", "classes"),
    [
        ([10, 2, 1, 2], {}, (1, 2, 10)),
        (["1.0", "0.0"], {"prefer_regression": True}, (0, 1)),
        (["TRUE", "FALSE"], {}, (False, True)),
        (["01", "02"], {}, ("01", "02")),
        ([1.5, 2.5], {}, ()),
        ([1.5, 2.5], {"regression": False}, ("1.5", "2.5")),
        ([0, 1], {"regression": True}, ()),
        ([1000 * n * n for n in range(8)], {}, ()),
        (AGES, {}, tuple(range(18, 78))),
        (AGES, {"prefer_regression": True}, ()),
        (["lo", "hi"], {"types": {"y": "ordered:lo,mid,hi"}}, ("lo", "hi")),
    ],
)
def test_targets(cells, options, classes, read):
    dataset = read(x=[0] * len(cells), y=cells, options=options)
    assert repr(dataset.target.classes) == repr(classes)
    assert set(dataset.answers) == set(range(len(classes))) or not classes


def test_rows_without_target_or_weight_leave_no_trace(read, caplog):
    columns = {"x": ["p", "q", "r", "s"], "w": [1, 2.5, 0, ""], "y": ["a", "b", "c", ""]}
    dataset = read(**columns, options={"weight": "w"})
    assert (dataset.table.inputs[0].levels, dataset.target.classes) == (("p", "q"), ("a", "b"))
    assert dataset.weights.tolist() == [1, 2.5]
    assert 'left out 1 row with no "y"' in " ".join(caplog.messages)


@pytest.mark.parametrize("weight", ["-1", "", "inf"])
def test_a_bad_weight_is_an_error(weight, read):
    with pytest.raises(C50Error, match="negative, infinite or missing in line 3"):
        read(x=[1, 2], w=[1, weight], options={"weight": "w"})


@pytest.mark.parametrize("limit", ["MAX_LEVELS", "MAX_CLASSES", "MAX_INPUTS"])
def test_limits(limit, read, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(C50Error, match="the limit is 1"):
        read(x=["p", "q"], z=[1, 2])


def test_digits_led_by_zeros_are_pointed_out(read, caplog):
    read(x=["1.5", "05", "12"], z=["00020", "00100", "00100"], n=[0, 10, 0.5])
    assert caplog.messages == [
        'read "x", "z" as categories, since some digits start with a zero; '
        "declare a quantity a number with types"
    ]


def test_rare_levels_are_not_spelled_out_in_a_notice(read, caplog):
    emails = [f"user{n}@example.org" for n in range(20)] * 2 + ["User3@example.org"]
    read(x=emails, phone=[f"0207946{n % 20:04}" for n in range(41)])
    assert "kept apart: line 42 and line 5" in "\n".join(caplog.messages)
    assert "example.org" not in "\n".join(caplog.messages) and "0207946" not in "\n".join(caplog.messages)


def test_whole_numbers_become_integers_when_asked(read):
    dataset = read(x=[1, ""], z=[1.5, 2], y=[0, 1], options={"numbers": "integer"})
    assert [input.kind for input in dataset.table.inputs] == [Kind.INTEGER, Kind.NUMBER]
    with pytest.raises(C50Error, match="has no effect"):
        read(z=[1.5, 2], options={"numbers": "integer"})


def test_a_declared_width(read):
    x, z = read(x=[255, ""], z=[-5, 7], options={"types": {"x": "uint8", "z": "int16"}}).table.inputs
    assert [(i.kind, i.width, i.nullable) for i in (x, z)] == [
        (Kind.NUMBER, "uint8", True),
        (Kind.NUMBER, "int16", False),
    ]
    with pytest.raises(C50Error, match=r'from 0 to 255, but has "256" \(line 2\), "0.5" \(line 4\)'):
        read(x=[256, 1, 0.5], options={"types": {"x": "uint8"}})


@pytest.mark.parametrize("cells", [["1", "1.000"], ["1000", "1E3"], ["$5", "5"], ["1", "100%"]])
def test_a_declared_category_merges_no_spellings_that_are_more_than_digits(cells, saved):
    path = saved("x;y\n{};a\n{};b\n".format(*cells))
    table = read_dataset(path, "y", ReadOptions(types={"x": "category"})).table
    assert table.rows() == [(cell,) for cell in cells]


def test_a_level_with_a_stray_period_is_pointed_out(saved, caplog):
    read_dataset(saved("x,y\n1,low\n2,high\n3,high.\n"), "y")
    assert 'kept apart: "high" and "high."' in "\n".join(caplog.messages)
