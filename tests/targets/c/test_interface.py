"""What a C programmer meets: the header, its forms, and the commands."""

import platform
import subprocess

import pytest

from c50compile.ir.conditions import And, Compare, In, IsMissing
from c50compile.ir.floats import to_float32
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Leaf, Tree
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from c50compile.targets.c.spelling import float_literal
from tests.helpers.agreement import assert_agrees
from tests.helpers.cli import PENGUINS, run
from tests.helpers.random_models import random_model
from tests.targets.c import models
from tests.targets.c.tools import STRICT, WARNINGS, emit, need, run_main, shell


def first_match(inputs, *conditions):
    """The class is the position of the first condition that holds."""
    classes = tuple(f"c{label}" for label in range(len(conditions) + 1))
    rules = tuple(Rule(condition, label) for label, condition in enumerate(conditions))
    return Definition(Schema(Target("y", classes), tuple(inputs)), Ruleset(rules, Leaf(len(rules)), "first"))


@pytest.fixture(scope="module")
def penguins(tmp_path_factory):
    path = tmp_path_factory.mktemp("penguins") / "penguins.c50"
    run("train", PENGUINS, "--target", "species", "-o", path)
    return path


@pytest.mark.parametrize("optimize", [None, "size", "speed"])
@pytest.mark.parametrize(
    "make", [lambda: models.many_rules("first"), lambda: models.large_tree(Kind.CATEGORY)]
)
def test_a_number_that_is_no_level_counts_as_unseen(make, optimize, tmp_path):
    emit(make(), tmp_path / "model.c", True, optimize=optimize)
    members = [input.name for input in make().schema.inputs if input.kind.has_levels]
    body = f"""
        const int32_t codes[] = {{MODEL_X3_UNSEEN, 42, 64, 257, 65537, -1, INT32_MAX, INT32_MIN}};
        for (int at = 0; at < 8; at++) {{
            model_inputs row = {{0}};
            {"".join(f"row.{member} = codes[at];" for member in members)}
            puts(model_reason_name(model_predict_reason(&row)));
        }}"""
    assert len(set(run_main(tmp_path, body).split())) == 1


def test_a_zeroed_category_is_missing_and_true_is_true(tmp_path):
    inputs = [Input("kind", Kind.CATEGORY, ("a", "b")), Input("on", Kind.BOOLEAN)]
    emit(first_match(inputs, And((IsMissing("kind"), Compare("on", "=", True)))), tmp_path / "model.c")
    body = 'model_inputs row = {0}; row.on = 1; printf("%s", model_class_name(model_predict(&row)));'
    assert run_main(tmp_path, body) == "c0"


@pytest.mark.parametrize("integers", ["int16", "int32"])
@pytest.mark.parametrize("optimize", [None, "size"])
def test_narrow_integers_clamp(integers, optimize):
    model = models.large_tree(Kind.INTEGER)
    extremes = (2**15, -(2**15), 2**16 + 5, 2**31, -(2**31), 2**32 + 5, -(2**53))
    assert_agrees(model, CBackend(optimize, integers=integers), [(value,) * 30 for value in extremes])


@pytest.mark.parametrize("input", [Input("n", Kind.INTEGER), Input("n", Kind.CATEGORY, (1, 2, 70000))])
def test_a_bare_number_cannot_be_assigned_where_it_would_be_misread(input, tmp_path):
    integers = None if input.levels else "int16"
    emit(first_match([input], Compare("n", "=", 2)), tmp_path / "model.c", integers=integers)
    with pytest.raises(AssertionError, match="incompatible"):
        run_main(tmp_path, "model_inputs row; row.n = 70000;", compiler="gcc")


def test_a_cut_beyond_the_narrow_range_is_refused(tmp_path):
    model = first_match([Input("n", Kind.INTEGER)], Compare("n", ">", 40000))
    with pytest.raises(C50Error, match=r'"n" with 40000.*integers="int32"'):
        emit(model, tmp_path / "model.c", integers="int16")


def test_names_stay_names():
    names = (
        "int",
        "*/",
        "??/",
        "/*",
        "errno",
        "NULL",
        "int32_t",
        "class",
        "A",
        "a",
        "missing",
        "float",
        "\\",
    )
    names += ("model_walk", "model_inputs", "model_level", "x */ int y; /*", "\u202e", "nul\0", 'q": a */')
    levels = (*names, "number", "count", "fpu", "unseen", "é" * 3000)
    inputs = [Input(name, Kind.CATEGORY, levels) for name in names]
    rules = (Rule(In(name, levels[at : at + 5]), at, name=name) for at, name in enumerate(names))
    model = Definition(Schema(Target("*/", levels), tuple(inputs)), Ruleset(tuple(rules), Leaf(21), "first"))
    assert_agrees(model, CBackend(cflags=f"{STRICT} -trigraphs"))


@pytest.mark.parametrize("optimize", [None, "size", "speed"])
def test_models_that_test_nothing(optimize):
    backend, target = CBackend(optimize, batch=True, self_test=True, cflags=STRICT), Target("y", ("only",))
    assert_agrees(Definition(Schema(target, ()), Tree((Leaf(0),))), backend)
    assert_agrees(first_match([Input("x", Kind.NUMBER)], And(())), backend)


def test_two_models_of_each_form_share_a_program(tmp_path):
    need("g++")
    for seed, name in enumerate(["one.c", "two.c", "three.h", "4-th.h"]):
        emit(random_model(seed, "policy"), tmp_path / name, True, optimize="size", self_test=True)
    body = 'printf("%d", one_self_test() + two_self_test() + three_self_test() + model_4_th_self_test());'
    shell(f"gcc {STRICT} -c one.c two.c", tmp_path)
    headers = ["one.h", "two.h", "three.h", "4-th.h"]
    assert run_main(tmp_path, body, headers, "one.o two.o", f"g++ {WARNINGS}") == "0"


def test_it_is_freestanding_and_keeps_no_state_and_no_unused_name(tmp_path):
    emit(random_model(4, "boosted trees"), tmp_path / "model.c", True)
    symbols = shell("gcc -O2 -ffreestanding -fno-stack-protector -c model.c && nm model.o", tmp_path)
    assert {line.split()[-2] for line in symbols.splitlines()} <= set("Ttr")
    assert "name" not in symbols


def test_the_self_test_notices_a_changed_cut(penguins, tmp_path):
    run("emit", penguins, "--self-test", "-o", tmp_path / "model.c")
    body = 'printf("%d", model_self_test());'
    assert run_main(tmp_path, body) == "0"
    source = (tmp_path / "model.c").read_text()
    (tmp_path / "model.c").write_text(source.replace("206.0", "207.0"))
    assert run_main(tmp_path, body) != "0"


@pytest.mark.parametrize("name", ["birds.c", "birds.h"])
def test_verify_learns_the_interface_from_the_file_and_catches_an_edit(name, penguins, tmp_path):
    file = tmp_path / name
    run("emit", penguins, "--numbers", "float32", "--proba", "--reason", "-o", file)
    assert "reason" in run("verify", penguins, "--file", file).stdout
    file.write_text(file.read_text().replace("206.0f", "206.5f"))
    assert "flipper_length_mm" in run("verify", penguins, "--file", file, status=1).stdout


def test_a_file_of_another_model_is_named_as_such(penguins, tmp_path):
    emit(random_model(0), tmp_path / "other.c")
    assert "another model" in run("verify", penguins, "--file", tmp_path / "other.c", status=1).output


def test_emit_reports_the_footprint_and_states_the_fingerprint(penguins):
    result = run("emit", penguins, "--to", "c")
    assert "bytes of flash" in result.stderr and "an estimate" in result.stderr
    assert (
        "Model fingerprint: " in result.stdout
        and "static inline penguins_class penguins_predict(" in result.stdout
    )


def test_constants_made_single_precision_do_not_compile(penguins, tmp_path):
    run("emit", penguins, "-o", tmp_path / "model.c")
    done = subprocess.run(
        ["gcc", "-fsingle-precision-constant", "-c", "model.c"], cwd=tmp_path, capture_output=True
    )
    assert b"needs_double_constants" in done.stderr


def test_a_cut_that_rounds_twice_under_excess_precision():
    model = first_match([Input("x", Kind.NUMBER)], Compare("x", "<=", 58.035107))
    x87 = "-mfpmath=387" if platform.machine() == "x86_64" else ""
    assert_agrees(model, CBackend("speed", fpu=True, cc="gcc", cflags=f"{STRICT} {x87}"))


def test_float_literals_survive_the_compilers_single_rounding(tmp_path):
    singles = [to_float32(number) for number in (7.038531e-26, 0.1, 1e-45, 3.4028235e38, 16777216, 1 / 3)]
    body = "".join(f'printf("%a ", (double){float_literal(single)});' for single in singles)
    assert list(map(float.fromhex, run_main(tmp_path, body, (), "", "gcc").split())) == singles


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cpu": "cortex-m44"}, "cortex-m4"),
        ({"form": "view"}, "arduino"),
        ({"cpu": "cortex-m4", "cc": "cc"}, "one"),
    ],
)
def test_bad_options_say_what_would_do(options, message):
    with pytest.raises(C50Error, match=message):
        CBackend(**options)
