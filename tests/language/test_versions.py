"""What format 2 adds, and what a format 1 file keeps."""

import pickle
from dataclasses import replace

import pytest

import c50compile
from c50compile.language.parser import parse, read_draft
from c50compile.language.printer import fingerprint, to_text
from tests.language.test_mistakes import assert_refused

SPELLED = """c50 2

target y: no, yes
input price: number (decimal comma)
input weight: float32
input n: integer (decimal unknown)
input code: category 1, 2 (decimal comma)
input email: category
input born: date (order dmy)
input seen: timestamp (order mdy)  # from the log
input paid: date
input adc: int16
input level: uint8 or missing (decimal comma)

rules first {
  otherwise no
}
"""
NUMBERS = "target y: no, yes\ninput n: integer\ninput x: number\n"


def spellings(model):
    return [(input.decimal, input.date_order) for input in model.schema.inputs]


def test_the_file_records_how_each_input_is_spelled():
    model = parse(SPELLED)
    assert spellings(model) == [
        *[(mark, None) for mark in (",", ".", None, ",", ".")],
        *[(".", order) for order in ("dmy", "mdy", None)],
        *[(mark, None) for mark in ".,"],
    ]
    assert [(one.kind, one.width, one.nullable) for one in model.schema.inputs[-2:]] == [
        ("number", "int16", False),
        ("number", "uint8", True),
    ]
    assert to_text(model) == SPELLED
    assert spellings(pickle.loads(pickle.dumps(c50compile.loads(SPELLED))).definition) == spellings(model)


def test_a_format_1_model_that_gains_a_record_moves_to_format_2_with_its_fingerprint():
    old = parse(f"c50 1\n{NUMBERS}tree {{ always -> no }}")
    n, x = old.schema.inputs
    new = replace(old, schema=replace(old.schema, inputs=(n, replace(x, decimal=","))))
    assert to_text(new).startswith("c50 2\n")
    assert spellings(parse(to_text(new))) == [(None, None), (",", None)]
    assert fingerprint(parse(to_text(new))) == fingerprint(old)


@pytest.mark.parametrize(
    ("version", "line", "words"),
    [
        (2, "input x: number (decimal ‸dot)", "point, comma or unknown"),
        (2, "input x: date (order ‸day_first)", "dmy or mdy"),
        (2, "input x: category a, b (decimal ‸comma)", "only numbers"),
        (2, "input x: number (order ‸dmy)", "only dates"),
        (2, "input x: number ‸or missing", "remove `or missing`"),
        (1, "‸input x: int8", "start with `c50 2`"),
        (1, "‸input x: number (decimal comma)", "start with `c50 2`"),
    ],
)
def test_a_record_that_does_not_fit(version, line, words):
    assert_refused(f"c50 {version}\ntarget y: no, yes\n{line}\ntree {{ always -> no }}", words)


def with_rule(condition, header=NUMBERS):
    return f"{header}rules first {{\n{condition} -> yes\notherwise no\n}}"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (with_rule("n in {‸1,000, 2,500}"), "write 1000"),
        (with_rule("n not in {7,‸1,000,2,500}"), "write 1000"),
        (with_rule("n in {1,‸00,000}"), "put a space"),
        (with_rule("x in {‸-1,234.5}"), "write -1234.5"),
        (with_rule("x in {‸0,5}"), "write 0.5"),
        (with_rule("x in {‸1.250,75, 3}"), "write 1250.75"),
        (with_rule("n in {1, 500} or n in {‸1,500}"), "write 1500"),
        (with_rule("n > ‸5.000"), "write 5 or 5000"),
        (with_rule("always", NUMBERS + "input g: ordered 500, ‸1,000\n"), "write 1000"),
        (with_rule("always", NUMBERS + "input g: category ‸0,5, 1,7\n"), "write 0.5"),
        ("target y: 500, ‸1,000\ntree { always -> 500 }", "write 1000"),
    ],
)
def test_an_ambiguous_number_is_an_error_but_in_format_1_a_warning(text, advice):
    assert_refused(f"c50 2\n{text}", advice)
    old = read_draft("c50 1\n" + text.replace("‸", ""), 10)
    assert not old.faults
    assert advice in old.ambiguities[0].message


def test_format_1_keeps_its_reading_of_thousands():
    assert parse("c50 1\n" + with_rule("n in {1,000, 2,500}")).body.rules[0].condition.values == (
        1,
        0,
        2,
        500,
    )


@pytest.mark.parametrize(
    "test", ["n in {0,1}", "x in {1,2,3}", "x in {1.5,2.5}", "n in {1, 200}", "x > 5.000"]
)
def test_plain_lists_need_no_spaces(test):
    parse("c50 2\n" + with_rule(test, NUMBERS + "input g: ordered 1,2\n"))
