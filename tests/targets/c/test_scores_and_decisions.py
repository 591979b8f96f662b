"""Derived inputs, decisions, factors and sums, in every shape."""

import math
import platform
import subprocess

import pytest

from c50compile.language.parser import parse
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from c50compile.verify.run import verify
from tests.helpers.agreement import assert_agrees
from tests.helpers.scored_models import SCORED_KINDS, scored_model
from tests.targets.c import models
from tests.targets.c.tools import (
    AVR,
    REPORT_ON_SERIAL,
    SANITIZED,
    SIMULATE,
    STRICT,
    WARNINGS,
    emit,
    need,
    need_arm,
    run_main,
    shell,
)

BUILDS = {
    "plain": CBackend(self_test=True, cc="gcc", cflags=f"{STRICT} -O0"),
    "size": CBackend("size", batch=True, cc="clang", cflags=f"{STRICT} -O0"),
    "c++": CBackend("speed", form="header", never_missing=True, cc="g++", cflags=f"-x c++ {WARNINGS} -O0"),
}
FUSED = """c50 2
target y: no, yes
input a: number
input b: number
input n: integer
derive product = a * b
derive rest = product - n
tree {
  rest <= 0 or rest is missing -> no
  rest > 0 -> yes
}
"""
CARD = """c50 2
target y: bad, good
event bad
input age: integer
decide approve, refer {
  probability bad >= 0.05 -> refer
  otherwise approve
}
sum points (base 600, odds 20, double 20) {
  start 580
  tree {
    age <= 30 or age is missing -> -12
    age > 30 -> 35
  }
}
"""


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_every_kind_of_model(kind, build):
    need(BUILDS[build].cc)
    assert_agrees(scored_model(list(BUILDS).index(build), kind), BUILDS[build])


@pytest.mark.parametrize("seed", [215, 248, 267, 293])
def test_compilers_find_nothing_to_warn_of_in_rules_with_costs_or_long_lines(seed, tmp_path):
    need("clang")
    emit(scored_model(seed), tmp_path / "model.c", never_missing=True, fpu=False, optimize="speed")
    assert shell(f"clang {STRICT} -fsyntax-only model.c", tmp_path) == ""


@pytest.mark.long
@pytest.mark.parametrize("kind", ["decided blend", "rules with costs", "softmax sum", "scorecard"])
def test_without_an_fpu_within_the_estimate(kind):
    need_arm()
    model, backend = scored_model(4, kind), CBackend(cpu="cortex-m0plus", cflags=STRICT)
    verification = verify(model, [backend], library=False, most_probes=100)
    assert verification.passed, str(verification)
    plan = lower(model, available_outputs(model))
    measured, estimated = (CBackend("size", cpu=cpu).footprint(plan) for cpu in ("cortex-m0plus", None))
    assert measured.flash <= estimated.flash and measured.stack <= estimated.stack


@pytest.mark.long
@pytest.mark.parametrize(
    ("classes", "splits", "optimize", "telltale"),
    [
        (2, 20, "speed", "uint32_t words[32]"),
        (3, 66, "speed", "uint64_t words[16]"),
        (0, 20, "size", "model_walk"),
        (3, 20, "size", "model_tree_class"),
    ],
)
def test_large_sums_under_the_sanitizers(classes, splits, optimize, telltale, tmp_path):
    need("gcc", "clang")
    model = models.boosted(classes, splits)
    source = emit(model, tmp_path / "model.c", optimize=optimize, batch=True)["model.c"]
    assert telltale in source and ("model_tree_40(" in source) == (splits > 64)
    shell(
        f"clang {STRICT} -fsyntax-only model.c && clang -U__GNUC__ {STRICT} -fsyntax-only model.c", tmp_path
    )
    backend = CBackend(optimize, batch=True, cc="gcc", cflags=f"{SANITIZED} -O0")
    verification = verify(model, [backend], library=False, most_probes=600)
    assert verification.passed, str(verification)


def test_leaf_masks_need_no_extension_of_the_compiler():
    backend = CBackend("speed", batch=True, cc="clang", cflags="-U__GNUC__ -O0")
    verification = verify(models.boosted(2, 10), [backend], library=False, most_probes=200)
    assert verification.passed, str(verification)


@pytest.mark.parametrize("cpu", [None, "cortex-m7"])
def test_a_product_is_rounded_before_it_is_added_to(cpu):
    """The product is a hair above 1 and rounds to it, so a fused multiply-add would leave a rest."""
    need_arm()
    row = (1 + 2**-52, 1 - 2**-53, 1)
    assert row[0] * row[1] == 1
    native = "-march=native" if cpu is None and platform.machine() == "x86_64" else ""
    assert_agrees(parse(FUSED), CBackend(cpu=cpu, cflags=f"-O2 -ffp-contract=fast {native}"), [row])


def test_a_derived_input_that_no_row_can_reach_any_more():
    text = FUSED.replace("rest <= 0 or rest is missing -> no", "a > -1 or a <= -1 -> no")
    branch = "a is missing {\nrest <= 0 or rest is missing -> no\nrest > 0 -> yes\n}"
    assert_agrees(parse(text.replace("rest > 0 -> yes", branch)), CBackend(never_missing=True, cflags=STRICT))


@pytest.mark.parametrize("options", [{}, {"fpu": False}, {"optimize": "size"}], ids=str)
def test_derived_inputs_refuse_to_compile_under_fast_math(options, tmp_path):
    emit(parse(FUSED), tmp_path / "model.c", **options)
    done = subprocess.run(
        ["gcc", "-ffast-math", "-c", "model.c"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode and "without -ffast-math" in done.stderr and "--no-fpu" not in done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [({"integers": "int16"}, "would clamp"), ({"cpu": "atmega328p"}, "derived inputs")],
)
def test_what_would_change_a_derived_input_is_refused(options, message, tmp_path):
    with pytest.raises(C50Error, match=message):
        emit(parse(FUSED), tmp_path / "model.c", **options)


@pytest.mark.parametrize("optimize", [None, "size"])
def test_a_tree_with_one_reachable_answer_keeps_its_factor(optimize):
    text = "c50 2\ntarget y: a, b, c\ninput x: number\nmissing heaviest\ntree {\n"
    text += "x <= 1 -> a (a 9)\nx > 1 {\nx <= 0 -> b (b 1)\nx > 0 -> a (a 5)\n}\n}"
    plan = lower(parse(text), Outputs(factors=1))
    assert "MODEL_FACTOR_X" in CBackend(optimize).emit(plan, "model.c")["model.h"]


def test_a_scorecard_decides_on_avr(tmp_path):
    need("avr-gcc", "simavr")
    emit(parse(CARD), tmp_path / "model.c", True, cpu="atmega328p", self_test=True)
    (tmp_path / "main.c").write_text(REPORT_ON_SERIAL)
    assert "right" in shell(f"{AVR} main.c model.c -o main.elf && {SIMULATE} main.elf", tmp_path)


def test_the_exponential_is_as_good_as_the_library_s(tmp_path):
    margins = [-699.0, -30.25, -0.35, 0.0, 0.001, 0.346, 1.0, 88.5, 700.0]
    leaves = "".join(f"n = {at} -> {margin} (cover 1)\n" for at, margin in enumerate(margins))
    levels = ", ".join(map(str, range(len(margins))))
    text = (
        f"c50 2\ntarget y: number\ninput n: category {levels}\nsum exp {{\nstart 0\ntree {{\n{leaves}}}\n}}"
    )
    emit(parse(text), tmp_path / "model.c")
    body = f"""for (int n = 0; n < {len(margins)}; n++) {{
        model_inputs row; row.n = model_n_from_number(n); printf("%.17g ", model_predict(&row)); }}"""
    assert list(map(float, run_main(tmp_path, body).split())) == pytest.approx(
        list(map(math.exp, margins)), 1e-12, 0
    )
