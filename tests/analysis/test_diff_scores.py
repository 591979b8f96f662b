"""Differences of probability, decision and formula, and between sums."""

import json
import math
import random
from dataclasses import replace

import pytest

from c50compile.analysis.diff.compare import diff
from c50compile.analysis.diff.sides import sides_of
from c50compile.ir.reference import Reference
from c50compile.language.parser import parse
from tests.helpers.cli import run
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model
from tests.helpers.small_models import (
    ROWS,
    SHARP_KINDS,
    completions,
    edited,
    scorer,
    small_model,
    small_scored_model,
)

SEEDS = 4
HEADER = "c50 2\ntarget y: bad, good\nevent bad\ninput x: number\ninput z: number\nmissing heaviest\n"
SEGMENTS = "tree {{\nx <= 0 -> good (bad {}, good 900)\nx > 0 -> good (bad 30, good 70)\n}}\n"
BANDS = "decide approve, refer {{\nprobability bad >= {} -> refer\notherwise approve\n}}\n"
BY_RATIO = "derive r = {}\nrules first {{\n{} -> bad\notherwise good\n}}"


def differs(change, old, new):
    if change == "probability":
        moved = any(abs(p - new.probabilities[label]) > 1e-6 for label, p in old.probabilities.items())
        return moved or (None not in (old.points, new.points) and old.points != new.points)
    one, other = (old.decision, new.decision) if change == "decision" else (old.prediction, new.prediction)
    is_text = isinstance(one, str) or isinstance(other, str)
    return one != other if is_text else not math.isclose(one, other, rel_tol=1e-12)


def assert_matches_brute_force(old, new):
    """Returns whether all was proved."""
    found, before, after = diff(old, new, limit=0), scorer(old), scorer(new)
    joint = Reference(replace(old, schema=sides_of(old, new)[0].joint))
    scored = [
        (joint.named(tuple(row[i.name] for i in joint.model.schema.given)), before(row), after(row))
        for row in ROWS
    ]
    for region in found.regions:
        for row in completions(region.example)[::7]:
            assert differs(region.change, before(row), after(row))
        for row, one, other in scored if region.extent == "all" else ():
            if joint.holds(region.condition, row):
                assert differs(region.change, one, other)
                if region.change == "probability":
                    assert one.probabilities == pytest.approx(region.old_probabilities)
    for verdict in found.verdicts:
        changed = [row for row, one, other in scored if differs(verdict.change, one, other)]
        if not joint.model.schema.derived:
            assert bool(verdict.found) == bool(changed)
        kinds = (verdict.change, "class" if verdict.change == "probability" else None)
        for row in changed if verdict.is_complete else ():
            assert any(joint.holds(r.condition, row) for r in found.regions if r.change in kinds)
    json.dumps(found.as_dict(), allow_nan=False)
    assert str(found)
    return found.is_complete


@pytest.mark.parametrize("derives", [False, True])
@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_an_edit_of_a_scored_model_is_judged_as_brute_force_judges_it(kind, derives):
    models = [small_scored_model(seed, kind, derives) for seed in range(SEEDS)]
    proved = [assert_matches_brute_force(m, edited(m, random.Random(seed))) for seed, m in enumerate(models)]
    assert any(proved) or derives


@pytest.mark.parametrize("kind", SHARP_KINDS)
def test_probabilities_are_judged_as_brute_force_judges_them(kind):
    for seed in range(SEEDS):
        model = small_model(seed, kind)
        assert_matches_brute_force(model, edited(model, random.Random(seed)))


def test_unrelated_scored_models_are_judged_as_brute_force_judges_them():
    kinds = [kind for kind in SCORED_KINDS if "regression" not in kind]
    for seed in range(5 * SEEDS):
        rng = random.Random(seed)
        assert_matches_brute_force(
            *(small_scored_model(seed, rng.choice(kinds), seed % 3 == 0) for _ in "ab")
        )


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_no_change_of_a_random_row_is_missed_with_every_type_of_input(kind):
    for seed in range(SEEDS // 2):
        old = scored_model(seed, kind)
        if len(old.schema.target.classes) > 2 and "sum" not in kind:
            continue
        new, names = edited(old, random.Random(seed)), [input.name for input in old.schema.given]
        found, before, after = diff(old, new), scorer(old), scorer(new)
        for region in found.regions:
            row = {name: region.example.get(name) for name in names}
            assert differs(region.change, before(row), after(row))
        rows = [dict(zip(names, row, strict=True)) for row in random_rows(old, 60)]
        for verdict in found.verdicts:
            assert verdict.found or not any(differs(verdict.change, before(row), after(row)) for row in rows)


def test_a_change_of_probability_alone_is_a_difference_unless_decisions_are_asked_for(tmp_path):
    for name, bad in (("old", 9), ("new", 225)):
        (tmp_path / name).write_text(HEADER + SEGMENTS.format(bad))
    files = (tmp_path / "old", tmp_path / "new")
    text = run("diff", *files, status=1).stdout
    assert "The classes are alike on every possible row" in text
    assert "probability bad rises (leaf_1)" in text and "probability bad 0.0099 -> 0.2" in text
    assert "probabilities" not in run("diff", *files, "--decisions").stdout


def test_the_rows_that_move_each_way_come_with_their_event_rate():
    old = parse(HEADER + BANDS.format(0.25) + SEGMENTS.format(9))
    new = parse(
        HEADER + "decide approve, refer {\nz > 1 -> refer\notherwise approve\n}\n" + SEGMENTS.format(9)
    )
    data = {
        "x": [1, 1, 1, 1, 0, 0, 0, 0],
        "z": [0, 0, 0, 0, 2, 2, 2, 0],
        "y": ["bad", "good", "good", "good", "bad", "good", None, "good"],
    }
    found = diff(old, new, data)
    assert found.as_dict()["compared"]["decision"]["data"]["moves"] == [
        {"from": "refer", "to": "approve", "rows": 4, "event_rate": 0.25},
        {"from": "approve", "to": "refer", "rows": 3, "event_rate": 0.5},
    ]
    assert [(region.old, region.rows) for region in found.regions] == [("refer", 4), ("approve", 3)]
    del data["y"]
    assert "bad rate" in str(found) and "bad rate" not in str(diff(old, new, data))


def test_a_band_that_moves_between_leaves_changes_nothing():
    old, new = (parse(HEADER + BANDS.format(cut) + SEGMENTS.format(9)) for cut in (0.1, 0.2))
    assert (diff(old, new).alike, diff(old, new).method) == (True, "proof")


def test_a_changed_formula_is_shown_by_a_real_row():
    old, new = (parse(HEADER + BY_RATIO.format(formula, "r > 0.5")) for formula in ("x / z", "x / (z + 1)"))
    found = diff(old, new)
    assert "The formula of r changes from x / z to x / (z + 1)." in str(found)
    assert found.regions
    for region in found.regions:
        assert (scorer(old)(region.example)[0], scorer(new)(region.example)[0]) == (region.old, region.new)


def test_a_changed_formula_is_a_difference_though_no_row_shows_it():
    found = diff(*(parse(HEADER + BY_RATIO.format(formula, "r > 0.5")) for formula in ("x + z", "z + x")))
    assert (found.alike, found.found, found.method) == (False, 0, "search")


def test_what_only_a_formula_makes_alike_is_not_called_proved():
    old, new = (parse(HEADER + BY_RATIO.format("x * 2", test)) for test in ("r > 2", "x > 1"))
    found = diff(old, new)
    assert (found.alike, found.method) == (True, "search")
    assert "cautious" in str(found)


def test_a_derived_input_is_known_by_its_formula_and_missing_with_its_operand():
    old = HEADER + BY_RATIO.format("x / z", "r > 2")
    new = HEADER + BY_RATIO.format("x / z", "r > 2 and z is not missing").replace("r =", "q =").replace(
        "r >", "q >"
    )
    assert (diff(parse(old), parse(new)).alike, diff(parse(old), parse(new)).method) == (True, "proof")


def boosted(cuts, last=0.125):
    trees = [f"tree {{\nx <= {n} -> -0.01 (cover 1)\nx > {n} -> 0.01 (cover 2)\n}}\n" for n in cuts]
    trees.append(f"tree {{\nz <= 5 -> 0.5 (cover 9)\nz > 5 -> {last} (cover 1)\n}}\n")
    return parse(HEADER + "sum logistic {\n" + "".join(trees) + "}")


def test_identical_trees_cancel_in_any_order():
    found = diff(boosted(range(100)), boosted(reversed(range(100))))
    assert (found.alike, found.method) == (True, "proof")
    found = diff(boosted(range(100)), boosted(reversed(range(100)), last=0.25))
    classes, probabilities = found.verdicts
    assert (classes.found, classes.is_complete) == (1, False)
    assert (probabilities.found, probabilities.is_complete) == (1, True)
    assert found.as_dict()["regions"][-1]["condition"] == "z > 5"


def test_large_sums_that_share_little_are_searched():
    found = diff(boosted(range(100)), boosted(n + 0.5 for n in range(100)))
    assert (found.alike, found.method) == (False, "search")
