import json
import random
from dataclasses import replace

import pytest

from c50compile.analysis.diff import proof
from c50compile.analysis.diff.compare import diff
from c50compile.analysis.diff.sides import sides_of
from c50compile.ir.reference import Reference
from c50compile.ir.schema import level_text
from c50compile.language.parser import parse
from c50compile.support.errors import C50Error
from tests.helpers.cli import run
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.small_models import ROWS, SHARP_KINDS, completions, decider, edited, small_model

HEADER = "c50 1\ntarget y: no, yes\ninput x: number\ninput z: number\n"


def rounded(answer):
    return answer if isinstance(answer, str) else round(answer, 7)


def assert_matches_brute_force(old, new):
    found, before, after = diff(old, new, limit=0, decisions=True), decider(old), decider(new)
    changed = [row for row in ROWS if before(row)[0] != after(row)[0]]
    assert found.alike == (not changed)
    assert found.is_complete or changed
    for region in found.regions:
        for row in completions(region.example):
            assert (before(row)[0], after(row)[0]) == (rounded(region.old), rounded(region.new))
        assert region.old != region.new
    # Conditions are written in the levels of both models.
    joint = Reference(replace(old, schema=sides_of(old, new)[0].joint))
    for row in ROWS:
        inside = [region for region in found.regions if joint.holds(region.condition, row)]
        assert inside or not found.is_complete or row not in changed
        for region in inside:
            if region.extent == "all":
                assert (before(row)[0], after(row)[0]) == (rounded(region.old), rounded(region.new))


@pytest.mark.parametrize("kind", SHARP_KINDS)
def test_an_edit_is_judged_as_brute_force_judges_it(kind):
    for seed in range(10):
        model = small_model(seed, kind)
        assert_matches_brute_force(model, edited(model, random.Random(seed)))


def test_unrelated_models_with_other_levels_are_judged_as_brute_force_judges_them():
    kinds = [kind for kind in SHARP_KINDS if not kind.startswith("regression")]
    for seed in range(40):
        old, new = random.Random(seed).choices(kinds, k=2)
        assert_matches_brute_force(small_model(seed, old, ("a", "b")), small_model(seed, new, ("d", "a")))


@pytest.mark.parametrize("kind", KINDS)
def test_examples_do_as_claimed_with_every_type_of_input(kind):
    for seed in range(3):
        old = random_model(seed, kind)
        if len(old.schema.target.classes) > 2:
            continue
        new = edited(old, random.Random(seed))
        for region in diff(old, new, decisions=True).regions:
            row = tuple(region.example.get(name) for name in old.schema.positions)
            answers = [Reference(model).predict(row).answer for model in (old, new)]
            if classes := old.schema.target.classes:
                answers = [level_text(classes[int(answer)]) for answer in answers]
            assert answers == [region.old, region.new]


def test_a_tree_and_rules_that_say_the_same_are_proved_alike():
    tree = "tree {\nx < 1 or x is missing -> no\nx >= 1 {\nz > 5 -> yes\nelse or z is missing -> no\n}\n}"
    rules = "rules first {\nz > 5 and x >= 1 -> yes\notherwise no\n}"
    found = diff(parse(HEADER + tree), parse(HEADER + rules))
    assert (found.alike, found.method) == (True, "proof")


def test_one_value_is_a_difference():
    old, new = (
        parse(HEADER + f"rules first {{\nx {sign} 0.3 -> yes\notherwise no\n}}") for sign in (">", ">=")
    )
    (region,) = diff(old, new).regions
    assert (region.old, region.new, region.example) == ("no", "yes", {"x": 0.3})


def test_trees_that_differ_only_for_missing_values_differ():
    tree = "tree {{\nx <= 1 -> no (no {})\nx > 1 -> yes (yes 5)\n}}"
    (region,) = diff(*(parse(HEADER + tree.format(n)) for n in (6, 4)), decisions=True).regions
    assert (region.old, region.new, region.example) == ("no", "yes", {"x": None})


def test_a_soft_cut_is_searched_and_said_to_be():
    tree = "tree {{\nsoft 0 to {}\nx <= 1 -> no (no 6, yes 4)\nx > 1 -> yes (yes 5)\n}}"
    found = diff(parse(HEADER + tree.format(2)), parse(HEADER + tree.format(3)), decisions=True)
    assert (found.alike, found.method) == (True, "search")
    assert found.searched > 1000
    assert "not a proof" in str(found) and "Only rows that a tree blends" in str(found)


def test_the_search_finds_what_halving_had_no_steps_for(monkeypatch):
    monkeypatch.setattr(proof, "_STEPS_FOR_SUMS", 1)
    monkeypatch.setattr(proof, "_STEPS_FOR_EACH_OVERLAP", 0)
    rules = "rules vote {{\nx > 1 and z > {} -> yes\notherwise no\n}}"
    found = diff(parse(HEADER + rules.format(2)), parse(HEADER + rules.format(3)))
    assert (found.alike, found.method) == (False, "search")
    assert 2 < found.regions[0].example["z"] <= 3


def test_an_edit_is_proved_without_a_visit_to_the_subtrees_that_it_left_alone(monkeypatch):
    monkeypatch.setattr(proof, "_STEPS_FOR_CASES", 50)
    chain = "".join(f"z <= {n} -> no (no {n + 2}, yes 1)\nz > {n} {{\n" for n in range(100))
    chain += "z <= 100 -> no (no 1)\nz > 100 -> yes (yes 1)\n" + "}\n" * 100
    old, new = (
        parse(f"{HEADER}tree {{\nx <= 1 or x is missing -> {label} (no 5)\nx > 1 {{\n{chain}}}\n}}")
        for label in ("no", "yes")
    )
    found = diff(old, new)
    assert (found.found, found.method) == (1, "proof")


def test_splits_with_many_branches_and_other_levels():
    def model(levels, odd):
        lines = [f"c = v{n} -> {'yes (yes 1)' if n % 2 or n == odd else 'no (no 3)'}" for n in levels]
        declared = ", ".join(f"v{n}" for n in levels)
        return parse(f"{HEADER}input c: category {declared}\ntree {{\n" + "\n".join(lines) + "\n}")

    found = diff(model(range(40), None), model(range(41, 1, -1), 20), decisions=True)
    changes = {region.example["c"]: region.new for region in found.regions}
    # The rest are blended as unseen, which gives "no".
    assert (changes, found.method) == ({"v1": "no", "v20": "yes", "v41": "yes"}, "proof")


def test_else_declared_is_the_list_of_the_remaining_levels():
    def model(levels, remainder):
        lines = f"c = p or c is missing -> no\n{remainder} -> yes"
        return parse(f"{HEADER}input c: category {levels}\ntree {{\n{lines}\n}}")

    short = model("p, q, r", "else declared")
    assert diff(short, model("p, q, r", "c in {q, r}")).alike
    assert not diff(short, model("p, q, r", "else")).alike
    (region,) = diff(short, model("p, q, r, s", "else declared")).regions
    assert (region.example, region.old, region.new) == ({"c": "s"}, "no", "yes")


def test_classes_that_only_python_takes_for_equal_differ():
    text = "c50 1\ntarget y: {0}, {1}\ntree {{ always -> {1} }}"
    assert not diff(parse(text.format(0, 1)), parse(text.format("false", "true"))).alike


def test_integer_and_number_are_compared_on_whole_numbers():
    text = "c50 1\ntarget y: no, yes\ninput x: {}\nrules first {{\nx > {} -> yes\notherwise no\n}}"
    assert diff(parse(text.format("integer", 3)), parse(text.format("number", 3.5))).alike
    assert not diff(parse(text.format("float32", 0.1)), parse(text.format("number", 0.1))).alike
    with pytest.raises(C50Error, match="no row fits both"):
        diff(parse(text.format("date", "2020-01-01")), parse(text.format("number", 1)))


def test_the_command_counts_rows_and_gates_on_a_difference(tmp_path):
    for name, cut in (("old", 1), ("new", 3)):
        (tmp_path / name).write_text(HEADER + f"rules first {{\nx > {cut} -> yes\notherwise no\n}}")
    files = (tmp_path / "old", tmp_path / "new")
    result = run("diff", *files, "-", "--json", input="x,z\n0,0\n2,0\n3,0\n9,0\n", status=1)
    report = json.loads(result.stdout)
    assert report["data"]["share"] == 0.5
    assert report["data"]["moves"] == [{"from": "yes", "to": "no", "rows": 2}]
    assert [(region["condition"], region["rows"]) for region in report["regions"]] == [("1 < x <= 3", 2)]
    assert "alike on every possible row" in run("diff", files[0], files[0]).stdout
