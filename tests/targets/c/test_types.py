"""Narrow inputs, inputs that are never missing, and the entry point that takes an array."""

from dataclasses import replace

import pytest

from c50compile.ir.schema import Kind
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from c50compile.verify.run import verify
from tests.helpers.agreement import assert_agrees
from tests.targets.c import models
from tests.targets.c.tools import SANITIZED, STRICT, emit, run_main

EVERY_KIND = """c50 1
target y: a, b, c, d, e, f, g
input untested: number
input x: number
input n: integer
input colour: category red, blue
input gear: category 3, 70000
input on: boolean
rules first {
  x > 1.5 -> a
  n > 7 -> b
  colour = blue -> c
  gear = 70000 -> d
  on = true -> e
  n is missing -> f
  otherwise g
}
"""


def with_width(model, width, nullable):
    inputs = tuple(replace(input, width=width, nullable=nullable) for input in model.schema.inputs)
    return replace(model, schema=replace(model.schema, inputs=inputs))


@pytest.mark.parametrize(
    ("width", "nullable", "c_type"),
    [
        ("int8", False, "int8_t"),
        ("uint8", False, "uint8_t"),
        ("uint8", True, "int16_t"),
        ("int16", True, "int32_t"),
        ("uint16", False, "uint16_t"),
    ],
)
@pytest.mark.parametrize("optimize", [None, "size"])
def test_a_small_integer_keeps_its_type_and_all_its_values(width, nullable, c_type, optimize, tmp_path):
    model = with_width(models.large_tree(Kind.NUMBER, missing_marked=not nullable), width, nullable)
    assert f"    {c_type} x0; " in emit(model, tmp_path / "model.c", optimize=optimize)["model.h"]
    bits = int(width.partition("int")[2])
    least = 0 if width.startswith("u") else -(2 ** (bits - 1))
    rows = [(float(value),) * 30 for value in (least, least + 2**bits - 1)] + [(None,) * 30] * nullable
    backend = CBackend(optimize, self_test=True, cflags=f"{STRICT} -O0")
    verification = verify(model, [backend], rows, library=False, most_probes=400)
    assert verification.passed, str(verification)


@pytest.mark.parametrize("integers", ["int8", "uint8", "uint16", "uint32", "int64"])
@pytest.mark.parametrize("never_missing", [False, True])
def test_any_whole_number_is_clamped_into_the_type_given(integers, never_missing):
    rules = "".join(f"n > {cut} -> {'ab'[at % 2]}\n" for at, cut in enumerate(range(125, -1, -5)))
    model = parse(
        f"c50 1\ntarget y: a, b, c\ninput n: integer\nrules first {{\n{rules}n <= 0 -> a\notherwise c\n}}"
    )
    rows = [(value,) for value in (-(2**40), -128, -1, 127, 128, 255, 256, 65535, 2**32 - 1, 2**40)]
    optimize = "size" if integers in ("uint8", "int64") else None
    assert_agrees(
        model, CBackend(optimize, integers=integers, never_missing=never_missing, cflags=SANITIZED), rows
    )


def test_never_missing_leaves_out_blending_and_verify_holds_the_user_to_it(tmp_path):
    model = models.large_tree(Kind.INTEGER, missing_marked=False)
    assert "blend" in emit(model, tmp_path / "model.c")["model.c"]
    source = emit(model, tmp_path / "model.c", never_missing=True)["model.c"]
    assert "blend" not in source and "MISSING" not in source
    backend = CBackend().for_file(tmp_path / "model.c")
    assert backend.never_missing
    assert not verify(model, [backend], [(None,) * 30], library=False, most_probes=20).passed


def test_the_array_keeps_every_position_and_the_struct_only_those_tested(tmp_path):
    assert "untested" not in emit(parse(EVERY_KIND), tmp_path / "model.c")["model.h"]
    body = """
        const double none = (double)MODEL_MISSING_NUMBER, rows[][MODEL_INPUT_COUNT] = {
            {0, 2, 0, 0, 0, 0}, {9, 0, 1e300, 0, 0, 0}, {9, none, 7, MODEL_COLOUR_BLUE, 0, 0},
            {9, 0, -1e300, 1e9, 70000, 0}, {9, 0, 0, none, none, 1}, {9, 0, none, 0, 3, none},
            {9, 0, 0, 0, 3, 0}};
        for (int at = 0; at < 7; at++) printf("%s", model_class_name(model_predict_array(rows[at])));"""
    assert run_main(tmp_path, body) == "abcdefg"


def test_an_array_of_inputs_of_one_type_has_that_type(tmp_path):
    model = with_width(models.large_tree(Kind.NUMBER), "int16", False)
    assert "model_predict_array(const int16_t values[" in emit(model, tmp_path / "model.c")["model.h"]


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Kind.NUMBER, {"integers": "int16"}),
        (Kind.INTEGER, {"numbers": "float32"}),
        (Kind.INTEGER, {"fpu": False}),
    ],
)
def test_an_option_that_would_change_nothing_is_refused(kind, options, tmp_path):
    with pytest.raises(C50Error, match=f"^{next(iter(options))}.* has no effect"):
        emit(models.large_tree(kind), tmp_path / "model.c", **options)
