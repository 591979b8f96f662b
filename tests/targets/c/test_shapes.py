"""Every shape of C gives the reference evaluator's answers, and compiles without a warning."""

from dataclasses import replace

import pytest

from c50compile.ir.schema import Kind
from c50compile.language.parser import parse
from c50compile.targets.c.backend import CBackend
from c50compile.verify.run import verify
from tests.helpers import large_models
from tests.helpers.agreement import assert_agrees
from tests.helpers.random_models import KINDS, random_model
from tests.targets.c import models
from tests.targets.c.tools import SANITIZED, STRICT, WARNINGS, emit, narrowed, need, shell

BUILDS = {
    "plain": CBackend(cc="gcc", cflags=f"{STRICT} -O0"),
    "no fpu": CBackend(fpu=False, self_test=True, cc="clang", cflags=f"{STRICT} -O1 -ffast-math"),
    "never missing": CBackend(never_missing=True, self_test=True, cc="clang", cflags=f"{STRICT} -O0"),
    "size": CBackend("size", cc="clang", cflags=f"{STRICT} -O0"),
    "fast math": CBackend("speed", batch=True, cc="gcc", cflags=f"{STRICT} -O3 -ffast-math"),
    "c++ header": CBackend(
        "size", form="header", self_test=True, cc="g++", cflags=f"-x c++ -std=c++11 {WARNINGS} -O2"
    ),
}

# Each with the options that choose a shape, and a name that only that shape's code holds.
LARGE = {
    "packed tree": (models.large_tree, "size", "model_walk"),
    "packed doubles": (lambda: models.large_tree(Kind.NUMBER), "size", "model_double_cut"),
    "packed sets": (lambda: models.large_tree(Kind.CATEGORY), "size", "model_among"),
    "set functions": (lambda: models.large_tree(Kind.CATEGORY), None, "model_x1_in_set_"),
    "set tables": (lambda: models.large_tree(Kind.CATEGORY), "speed", "model_in_set"),
    "batched floats": (models.large_tree, "speed", "model_descend"),
    "batched blends": (
        lambda: models.large_tree(Kind.NUMBER, missing_marked=False),
        "speed",
        "model_descend",
    ),
    "batched margins": (lambda: models.forest(2), "speed", "model_term"),
    "batched votes": (lambda: models.forest(5), "speed", "model_dense_votes"),
    "batched means": (lambda: models.forest(0), "speed", "model_descend"),
    "counted leaves": (lambda: models.forest(5), "size", "model_add_counts"),
    "early margins": (lambda: large_models.bushy_trees(9, 6, 2, missing="heaviest"), "speed", "if (sum > "),
    "early votes": (lambda: large_models.bushy_trees(9, 6), "speed", "if (totals[leader] > "),
    "masked votes": (lambda: models.many_rules("vote"), "speed", "model_mask"),
    "masked matches": (lambda: models.many_rules("first"), "speed", "model_mask"),
    "packed votes": (lambda: models.many_rules("vote"), "size", "model_scan_votes"),
    "packed matches": (lambda: models.many_rules("first"), "size", "model_scan_matches"),
    "deep ifs": (models.deep_tree, None, "if (row->x0 <= 700.0)"),
    "deep table": (models.deep_tree, "size", "model_spread"),
    "5,000 levels": (models.many_levels, None, "model_zip_in_set_1"),
    "5,000 packed levels": (models.many_levels, "size", "model_among"),
}


@pytest.mark.parametrize("build", BUILDS)
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model(kind, build):
    need(BUILDS[build].cc)
    model = random_model(list(BUILDS).index(build), kind)
    assert_agrees(model, replace(BUILDS[build], **narrowed(model) if "c++" in build else {}))


@pytest.mark.long
@pytest.mark.parametrize("name", LARGE)
def test_large_models_under_the_sanitizers(name, tmp_path):
    need("gcc", "clang")
    make, optimize, telltale = LARGE[name]
    model = make()
    assert telltale in emit(model, tmp_path / "model.c", optimize=optimize, batch=True)["model.c"]
    for flags in ("", "-ffast-math") if optimize else ("",):
        shell(f"clang {STRICT} {flags} -fsyntax-only model.c", tmp_path)
    backend = CBackend(optimize, batch=True, cc="gcc", cflags=f"{SANITIZED} -O0")
    verification = verify(model, [backend], library=False, most_probes=60 if "deep" in name else 600)
    assert verification.passed, str(verification)


@pytest.mark.parametrize("optimize", ["speed", "size"])
@pytest.mark.parametrize("smoothing", ["prior", "none"])
def test_leaves_store_only_the_probabilities_of_their_own_classes(smoothing, optimize, tmp_path):
    model = large_models.bushy_trees(1, 40, classes=30, missing="heaviest")
    model = replace(model, body=replace(model.body, smoothing=smoothing))
    source = emit(model, tmp_path / "model.c", True, optimize=optimize)["model.c"]
    assert "model_row_start" in source and ("model_prior" in source) == (smoothing == "prior")
    assert_agrees(model, CBackend(optimize, cflags=f"{SANITIZED} -O0"))


@pytest.mark.parametrize("kind", KINDS)
def test_trees_and_rulesets_cut_into_functions(kind, in_small_parts):
    assert_agrees(random_model(5, kind), BUILDS["plain"])


def test_a_wide_node_is_taken_in_groups(in_small_parts, tmp_path):
    model = large_models.many_levels(60, 25)
    assert "model_tree_part_9" in emit(model, tmp_path / "model.c")["model.c"]
    assert_agrees(model, BUILDS["plain"])


def test_a_few_levels_among_very_many_are_listed_and_take_no_bits(tmp_path):
    levels, chosen = ", ".join(f"v{at}" for at in range(1000)), "{v1, v400, v600, v800, v999}"
    rules = f"c in {chosen} -> b\nc not in {{v2, v3, v4, v998}} -> a\notherwise b"
    model = parse(f"c50 1\ntarget y: a, b\ninput c: category {levels}\nrules first {{\n{rules}\n}}")
    assert "model_in_set" not in emit(model, tmp_path / "model.c", optimize="speed")["model.c"]
    assert_agrees(model, BUILDS["fast math"], [(f"v{at}",) for at in range(1001)])


@pytest.mark.parametrize("kind", [Kind.NUMBER, Kind.FLOAT32])
def test_cuts_at_the_ends_of_the_number_line_without_an_fpu(kind):
    assert_agrees(models.large_tree(kind), CBackend(fpu=False, cflags="-O0"))


@pytest.mark.parametrize("kind", ["soft tree", "regression tree"])
def test_fused_multiply_add_changes_nothing(kind):
    need("gcc")
    assert_agrees(random_model(7, kind), CBackend(cc="gcc", cflags="-O2 -march=native -ffp-contract=fast"))


def test_cppcheck_finds_nothing(tmp_path):
    need("cppcheck")
    for at, kind in enumerate(KINDS):
        optimize = (None, "size", "speed")[at % 3]
        emit(random_model(at, kind), tmp_path / f"m{at}.c", True, optimize=optimize, batch=True)
    # Random rules have conditions that earlier rules settle, and that is no fault of the C.
    checks = "--enable=style --suppress=knownConditionTrueFalse --error-exitcode=1"
    assert shell(f"cppcheck -q {checks} --std=c99 -D__SSE2_MATH__ .", tmp_path) == ""
