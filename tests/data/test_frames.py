"""Data in memory gives what the same table gives as a file."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import c50compile
from c50compile.data.conversion import column_of
from c50compile.data.options import ReadOptions
from c50compile.data.reading import TableReader, read_dataset, read_labelled, read_rows, read_table
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.support.errors import C50Error
from tests.data.samples import COLUMNS, CSV, ROWS, SCHEMA, assert_is_the_sample

ARROW = pa.table(COLUMNS)
WORDS = ["city", "zip", "label"]
FRAMES = {
    "dict": COLUMNS,
    "dict of arrays": {name: np.array(values, dtype=object) for name, values in COLUMNS.items()},
    "dict of series": dict(pl.DataFrame(COLUMNS).to_dict()),
    "records": ARROW.to_pylist(),
    "pandas": pd.DataFrame(COLUMNS, index=[7, 7, 0, 3]),
    "pandas objects": pd.DataFrame(COLUMNS, dtype=object),
    "pandas nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas arrow": ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas categorical": pd.DataFrame(COLUMNS).astype(dict.fromkeys([*WORDS, "active"], "category")),
    "pandas nanoseconds": pd.DataFrame(COLUMNS).astype(dict.fromkeys(["joined", "seen"], "datetime64[ns]")),
    "polars": pl.DataFrame(COLUMNS),
    "polars lazy": pl.LazyFrame(COLUMNS),
    "polars categorical": pl.DataFrame(COLUMNS).cast(dict.fromkeys(WORDS, pl.Categorical)),
    "arrow": ARROW,
    "arrow in chunks": pa.concat_tables([ARROW[:1], ARROW[1:]]),
    "arrow batch": ARROW.to_batches()[0],
    "arrow dictionary": ARROW.set_column(0, "city", ARROW["city"].dictionary_encode()),
    "numpy records": pd.DataFrame(COLUMNS).to_records(index=False),
}


@pytest.mark.parametrize("name", FRAMES)
def test_every_frame_is_the_same_table(name):
    assert_is_the_sample(read_dataset(FRAMES[name], "label"))
    assert read_rows(FRAMES[name], SCHEMA) == ROWS


def test_a_file_read_by_pandas_is_still_understood(saved):
    frame = pd.read_csv(saved(CSV), keep_default_na=False, na_values=[""])
    assert frame.zip.tolist()[0] == 1234
    assert_is_the_sample(read_labelled(frame, SCHEMA))


def only_input(values):
    dataset = read_dataset({"x": values, "y": ["a", "b", "a"]}, "y")
    return dataset.table.inputs[0].kind, dataset.table.inputs[0].levels, [x for (x,) in dataset.table.rows()]


ORDER, SIZES = ("S", "M", "L"), ["L", None, "S"]
NOON = datetime(2024, 1, 1, 12)
NOON_EAST = NOON.replace(tzinfo=UTC).astimezone(timezone(timedelta(hours=2)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.Categorical(SIZES, ORDER, ordered=True), (Kind.ORDERED, ORDER, SIZES)),
        (pl.Series(SIZES, dtype=pl.Enum(ORDER)), (Kind.ORDERED, ORDER, SIZES)),
        (
            pa.chunked_array([pa.array(pd.Categorical(SIZES, ORDER, ordered=True))]),
            (Kind.ORDERED, ORDER, SIZES),
        ),
        (pd.Categorical(SIZES, ORDER), (Kind.CATEGORY, ("L", "S"), SIZES)),
        (pd.Categorical([10, None, 9]), (Kind.CATEGORY, (9, 10), [10, None, 9])),
        (pa.chunked_array([[10, None, 9]]).dictionary_encode(), (Kind.CATEGORY, (9, 10), [10, None, 9])),
        (["10", "", "9"], (Kind.CATEGORY, ("10", "9"), ["10", None, "9"])),
        (["10", "?", "9"], (Kind.NUMBER, (), [10, None, 9])),
        (pd.Series(["10", " ", "9"]), (Kind.NUMBER, (), [10, None, 9])),
        ([" a", "a", "a "], (Kind.CATEGORY, (" a", "a", "a "), [" a", "a", "a "])),
        (pd.Series([1, None, 3], dtype="Int8"), (Kind.NUMBER, (), [1, None, 3])),
        (np.ma.array([1, 2, 3], mask=[0, 1, 0]), (Kind.NUMBER, (), [1, None, 3])),
        ([Decimal("1.234"), pd.NA, 7], (Kind.NUMBER, (), [1.234, None, 7])),
        (pl.Series([Decimal("0.1"), None, Decimal(7)]), (Kind.NUMBER, (), [0.1, None, 7])),
        (pd.Series([NOON_EAST, None, NOON_EAST]), (Kind.TIMESTAMP, (), [NOON, None, NOON])),
        (pl.Series([NOON_EAST, None, NOON_EAST]), (Kind.TIMESTAMP, (), [NOON, None, NOON])),
        ([date.max, None, date.min], (Kind.DATE, (), [date.max, None, date.min])),
    ],
)
def test_stored_types(values, expected):
    assert only_input(values) == expected


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"x": [[1], [2]], "y": [0, 1]}, "nested values"),
        ({"x": pd.Series(pd.to_timedelta([1, 2], "s")), "y": [0, 1]}, "durations"),
        ({"x": [1], "y": [0, 1]}, '"x" has 1 values, but "y" has 2'),
        (pd.DataFrame([[1, 2, 0], [3, 4, 1]], columns=["x", "x", "y"]), "more than once"),
        (pd.DataFrame({"x": [], "y": []}), "no rows"),
        (np.zeros((2, 2, 2)), "rows of equal length"),
        (42, "cannot read rows from int"),
    ],
)
def test_faults_are_named(data, message):
    with pytest.raises(C50Error, match=message):
        read_dataset(data, "y")


def test_an_array_has_its_columns_by_position():
    array = np.array([[np.nan, 1.5, 0], [np.nan, 2.5, 1]])
    schema = read_dataset(array, "x2").schema
    assert (
        read_table(array[:, :2], schema).rows()
        == read_table(array, schema).rows()
        == [(None, 1.5), (None, 2.5)]
    )
    with pytest.raises(C50Error, match='the model takes 2, in this order: "x0", "x1"'):
        read_table(array[:, :1], schema)


@pytest.mark.parametrize("position", range(len(ROWS)))
def test_one_row_is_read_as_it_is_among_many(position):
    reader, expected = TableReader(SCHEMA), np.array(read_table(COLUMNS, SCHEMA).columns).T[[position]]
    record = FRAMES["records"][position]
    np.testing.assert_array_equal(reader.matrix(record), expected)
    for row in (
        record,
        [record],
        FRAMES["pandas"].iloc[[position]],
        FRAMES["pandas"].iloc[position],
        FRAMES["polars"][position],
    ):
        matrix = reader.matrix(row)
        np.testing.assert_array_equal(np.array(reader.table(row).columns).T, expected)
        np.testing.assert_array_equal(expected if matrix is None else matrix, expected)


def test_untested_inputs_are_not_asked_for():
    schema = Schema(Target("y"), (Input("a", Kind.NUMBER), Input("b", Kind.NUMBER), Input("A", Kind.NUMBER)))
    reader, numbers = TableReader(schema, tested=[0]), np.arange(3)
    assert np.shares_memory(reader.table({"a": numbers, "b": ["x", "y", "z"]}).columns[0], numbers)
    assert reader.matrix({"a": 1})[0, 0] == 1
    assert read_rows({"a": 1, "b": "x"}, schema, tested=["a"]) == [(1, None, None)]
    assert read_labelled({"a": 1, "y": 2}, schema, tested=["a"]).table.rows() == [(1, None, None)]
    with pytest.raises(C50Error, match='no column "a"'):
        reader.table({"A": 1, "b": 2})


def test_a_category_that_lists_no_levels(caplog):
    inputs = tuple(Input(name, Kind.CATEGORY) for name in ("city", "active", "absent"))
    schema = Schema(SCHEMA.target, inputs)
    assert read_rows(COLUMNS, schema, tested=["city", "active"])[0] == ("Zoë", "true", None)
    assert read_labelled(COLUMNS, schema, tested=["city"]).table.inputs == inputs
    found = read_labelled(COLUMNS, schema, tested=[], find_levels=True).table
    assert (found.inputs[0], found.rows()[0]) == (SCHEMA["city"], ("Zoë", "true", None))
    assert not caplog.messages


def test_labels_that_are_none_of_the_classes_are_refused():
    with pytest.raises(C50Error, match=r'it has "yes.", "no.", and the model has "no", "yes"'):
        read_labelled(COLUMNS | {"label": ["yes.", "no.", None, "no."]}, SCHEMA)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (np.array([1, 2, 3], np.uint8), (Kind.NUMBER, "uint8", False)),
        (pd.Series([1, None, 3], dtype="Int16"), (Kind.NUMBER, "int16", True)),
        (pl.Series([1, None, 3], dtype=pl.Int8), (Kind.NUMBER, "int8", True)),
        (pl.Series([1, None, 3], dtype=pl.Float32), (Kind.FLOAT32, None, False)),
        (pa.array([1, 2, 3], pa.int32()), (Kind.NUMBER, None, False)),
    ],
)
def test_small_stored_types_are_kept_unless_an_option_says_otherwise(values, expected):
    for options, wanted in (
        (ReadOptions(), expected),
        (ReadOptions(numbers="double"), (Kind.NUMBER, None, False)),
    ):
        (input,) = read_dataset({"x": values, "y": ["a", "b", "a"]}, "y", options).table.inputs
        assert (input.kind, input.width, input.nullable) == wanted


@pytest.mark.parametrize("levels", [("no", "yes"), ("N", "Y", "unknown"), ("FALSE", "TRUE")])
def test_booleans_are_the_levels_that_spell_them(levels):
    schema = Schema(Target("y", levels), (Input("x", Kind.CATEGORY, levels),))
    for values in ([True, False], pd.Series([True, False, None]), pl.Series([True, False, None])):
        dataset = read_labelled({"x": values, "y": values}, schema)
        assert (dataset.table.rows(), dataset.answers.tolist()) == ([(levels[1],), (levels[0],)], [1, 0])


@pytest.mark.parametrize("levels", [("F", "M"), ("Y", "no", "yes")])
def test_booleans_are_refused_where_no_pair_of_levels_spells_them(levels):
    with pytest.raises(C50Error, match='"x" holds booleans, but the model knows it by'):
        read_table({"x": False}, Schema(Target("y"), (Input("x", Kind.CATEGORY, levels),)))


def test_classes_that_the_model_lacks_come_last():
    dataset = read_labelled(COLUMNS | {"label": ["maybe", "yes", None, "no"]}, SCHEMA)
    assert (dataset.target.classes, dataset.answers.tolist()) == (("no", "yes", "maybe"), [2, 1, 0])


def test_unseen_categories_keep_their_spelling_in_rows():
    assert read_rows(COLUMNS | {"city": ["zoë"] * 4}, SCHEMA)[0][0] == "zoë"


@pytest.mark.parametrize("form", [list, pd.DataFrame, pl.DataFrame])
def test_a_few_rows_are_read_as_they_are_by_columns(form):
    inputs = Input("n", Kind.NUMBER), Input("i", Kind.INTEGER), Input("c", Kind.CATEGORY, ("a", "b"))
    reader = TableReader(Schema(Target("y"), inputs))
    rows = [{"c": "b", "i": 3, "n": 0.5}, {"c": None, "i": -1, "n": None}]
    np.testing.assert_array_equal(reader.matrix(form(rows)), [[0.5, 3, 1], [np.nan, -1, np.nan]])
    assert reader.matrix(form([*rows, {"c": "unseen", "i": 0, "n": 1.0}])) is None


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.lists(st.text("ab\0é", max_size=5)),
    st.integers(0, 3),
    st.sampled_from(["large_string", "large_string", "string"]),
)
def test_arrow_text_is_numbered_exactly(texts, skipped, form):
    column = column_of(pa.chunked_array([pa.array(2 * texts, form)[skipped:]])).spelled()
    assert [column.texts[row] for row in column.rows] == (2 * texts)[skipped:]


def test_integer_codes_of_any_width():
    schema = Schema(Target("y"), (Input("x", Kind.CATEGORY, (-100, 100)),))
    codes = np.array([-100, 100, 7] * 100, np.int8)
    assert read_rows({"x": codes}, schema) == [(-100,), (100,), (7,)] * 100


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_booleans_among_numbers_keep_their_spelling(form):
    data = form({"x": [True, 1, 0, False, "other"], "y": [*"ababa"]})
    assert read_dataset(data, "y").table.rows() == [("true",), ("1",), ("0",), ("false",), ("other",)]


def test_half_a_surrogate_pair_is_refused():
    with pytest.raises(C50Error, match='"x" holds texts that are not valid Unicode'):
        read_dataset({"x": ["\ud800", "a"], "y": ["a", "b"]}, "y")


@pytest.mark.parametrize("copies", [1, 40])
def test_true_among_numbers_is_refused_in_a_list_of_any_length(copies):
    model = c50compile.loads(
        "c50 2\ntarget y: a, b\ninput x: number\nmissing heaviest\n"
        "tree {\n x <= 0.5 -> a (a 2)\n x > 0.5 -> b (b 1)\n}\n"
    )
    assert list(model.predict([{"x": True}] * copies)) == ["b"] * copies
    with pytest.raises(c50compile.C50Error, match="should hold numbers"):
        model.predict([{"x": True}, {"x": 0.25}] * copies)
