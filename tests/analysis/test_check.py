import json
from dataclasses import replace

import pytest

import c50compile
from c50compile.analysis.check.findings import check
from c50compile.ir.reference import Reference
from c50compile.language.printer import to_text
from tests.helpers.cli import PENGUINS, run
from tests.helpers.scored_models import SCORED_KINDS, scored_model
from tests.helpers.small_models import ROWS, completions, decider, scorer, small_model, small_scored_model

HEADER = "c50 1\ntarget y: no, yes\ninput x: number\ninput c: category a, b\n"


def found_in(body):
    """Lines are counted from the start of the body."""
    return [(finding.line - 4, finding.kind) for finding in check(HEADER + body).findings]


def without(body, rule):
    if any(other is rule for other in body.rules):
        return replace(body, rules=tuple(other for other in body.rules if other is not rule))
    return replace(body, otherwise=without(body.otherwise, rule))


@pytest.mark.parametrize("kind", ["first match", "voting rules", "c50 rules", "policy", "regression rules"])
def test_warnings_about_rules_agree_with_brute_force(kind):
    for seed in range(12):
        model = small_model(seed, kind)
        findings, holds, decide = check(to_text(model)), Reference(model).holds, decider(model)
        assert not findings.errors and "Too costly" not in str(findings)
        by_line = {found.line: found for found in findings.warnings if "the part" not in found.message}
        earlier = []
        for stage in model.stages:
            for at, rule in enumerate(stage.rules):
                ahead = earlier + list(stage.rules[:at] if stage.mode == "first" else ())
                decide_without = decider(replace(model, body=without(model.body, rule)))
                fires = [row for row in ROWS if holds(rule.condition, row)]
                reached = [row for row in fires if not any(holds(r.condition, row) for r in ahead)]
                matters = any(decide(row)[0] != decide_without(row)[0] for row in reached)
                expected = (
                    None if matters else "no-effect" if reached else "shadowed" if fires else "impossible"
                )
                finding = by_line.get(rule.source.line)
                if finding and finding.kind == "duplicate":
                    twins = [r for r in stage.rules[:at] if f"line {r.source.line}" in finding.message]
                    assert any(fires == [row for row in ROWS if holds(r.condition, row)] for r in twins)
                    continue
                assert (finding and finding.kind) == expected
                for row in completions(finding.example) if fires and finding else ():
                    assert holds(rule.condition, row)
                    assert any(holds(r.condition, row) for r in ahead) == (expected == "shadowed")
            earlier += stage.rules


def test_every_error_and_warning_comes_in_one_run():
    body = """rules first {
      x > 5 -> yes
      xx > 1 and c = z -> maybe
      x > 6 -> no
      x > 3 and x < 2 -> no
      5 < x <= inf -> yes
      otherwise no
    }"""
    expected = [
        (3, "error"),
        (3, "error"),
        (3, "error"),
        (4, "shadowed"),
        (5, "impossible"),
        (6, "duplicate"),
    ]
    assert found_in(body) == expected


def test_rules_can_shadow_one_together():
    text = (
        HEADER
        + "rules first {\nx <= 1 and c = a -> yes\nx > 1 -> yes\nx < 9 and c = a -> no\notherwise no\n}"
    )
    (finding,) = check(text).findings
    assert (finding.kind, "lines 6, 7" in finding.message) == ("shadowed", True)


def test_missing_values_keep_a_rule_reachable():
    assert found_in("rules first {\nx <= 1 -> yes\nx > 1 -> yes\nc = a -> yes\notherwise no\n}") == []


def test_holes_and_overlaps_come_with_a_row_that_reaches_them():
    body = """tree {
      c = b or c is missing -> no
      c = a {
        x < 1 or x is missing -> no
        1 < x <= 5 -> yes
        x >= 5 -> no
      }
    }"""
    hole, overlap = check(HEADER + body).errors
    assert (hole.line, hole.example) == (8, {"x": 1, "c": "a"})
    assert (overlap.line, overlap.example) == (10, {"x": 5, "c": "a"})


def test_tree_warnings():
    body = """tree {
      x <= 1 -> yes (no 3)
      x > 1 {
        soft 5 to 6
        x <= 0 -> no (no 1)
        x > 0 -> yes (yes 1)
      }
    }"""
    assert found_in(body) == [(2, "override"), (5, "impossible"), (5, "soft-cut")]


def test_a_model_behind_rules_that_take_everything():
    body = "rules first {\nc = a or x > 1 -> no\nalways -> yes\notherwise tree {\nalways -> no\n}\n}"
    assert found_in(body) == [(4, "shadowed")]


def test_a_dead_alternative():
    assert found_in("rules first {\nx > 1 or (c = a and c = b) -> yes\notherwise no\n}") == [
        (2, "impossible")
    ]


def test_what_is_too_costly_is_said_and_not_guessed():
    inputs = "".join(f"input v{n}: number\n" for n in range(30))
    condition = " and ".join(f"(v{n} > 0 or v{n + 1} > 0)" for n in range(0, 30, 2))
    findings = check(
        f"c50 1\ntarget y: no, yes\n{inputs}rules first {{\n{condition} -> yes\notherwise no\n}}"
    )
    assert not findings.findings
    assert "Too costly" in findings.notes[0]


def test_a_rule_that_matters_only_in_a_close_vote_is_settled():
    """Its allies always fire with it, so it counts only where eight rivals do too."""
    inputs = "".join(f"input v{n}: number\n" for n in range(30))
    allies = "".join(f"x > {-n} -> yes\n" for n in range(8))
    rivals = "".join(f"v{n} > 0 -> no\n" for n in range(30))
    header = "c50 1\ntarget y: no, yes\ninput x: number\n"
    findings = check(f"{header}{inputs}rules vote {{\n{allies}{rivals}otherwise no\n}}")
    assert not findings.findings and not findings.notes


def test_exit_status(tmp_path):
    path = tmp_path / "m.c50"
    path.write_text(HEADER + "rules first {\nx > 1 -> yes\notherwise no\n}")
    assert "Inputs that no test needs: c." in run("check", path, "--strict").stdout
    path.write_text(HEADER + "rules first {\nx > 1 -> yes\nx > 2 -> no\notherwise no\n}")
    assert f"{path}:7:1: warning: this rule is never reached" in run("check", path).stdout
    run("check", path, "--strict", status=1)
    path.write_text(HEADER + "rules first {\nx > -> yes\notherwise no\n}")
    assert json.loads(run("check", path, "--json", status=1).stdout)["findings"][0]["line"] == 6
    run("check", tmp_path / "absent.c50", status=2)


SCORED = "c50 2\ntarget y: bad, good\ninput debt: number\ninput income: number\n"
LEAVES = "tree {\ndebt <= 5 -> good (bad 1, good 99)\ndebt > 5 -> good (bad 30, good 70)\n}"


def decision_findings(rules, model="missing heaviest\n" + LEAVES):
    """By the rule's number."""
    findings = check(f"{SCORED}decide approve, refer, decline {{\n{rules}\notherwise approve\n}}\n{model}")
    return {finding.line - 5: finding for finding in findings.findings}


def test_the_rules_of_a_decision_are_checked():
    found = decision_findings(
        "probability bad >= 0.5 -> decline\n"
        "probability bad >= 0.2 -> decline\n"
        "probability bad >= 0.08 -> refer\n"
        "probability bad >= 0.25 and income > 1 -> refer\n"
        "probability bad > 0.3 and probability bad < 0.1 -> refer\n"
        "income < 0 or (probability bad > 0.3 and probability bad < 0.1) -> refer\n"
        "income > 9 -> approve"
    )
    kinds = {
        1: "empty-band",
        3: "empty-band",
        4: "shadowed",
        5: "impossible",
        6: "impossible",
        7: "no-effect",
    }
    assert {number: finding.kind for number, finding in found.items()} == kinds
    assert "line 7 takes" in found[4].message or "lines 6, 7 take" in found[4].message
    assert found[4].as_dict()["example_is_real"] is False
    assert "`probability bad > 0.3 and probability bad < 0.1`" in found[6].message


def test_a_blend_reaches_the_bands_between_the_leaves():
    rules = "probability bad >= 0.5 -> decline\n0.08 <= probability bad < 0.2 -> refer"
    assert list(decision_findings(rules, LEAVES)) == [1]


def test_a_sum_reaches_only_the_bands_that_its_leaves_add_up_to():
    tree = "tree {\ndebt <= 5 -> 10 (cover 1)\ndebt > 5 -> -10 (cover 1)\n}\n"
    card = f"event bad\nsum points (base 600, odds 50, double 20) {{\nstart 600\n{tree}{tree}}}"
    assert list(decision_findings("score < 580 -> decline\nscore <= 580 -> refer", card)) == [1]


def test_a_rule_that_moves_only_a_band_has_an_effect():
    rules = "rules first {\ndebt > 5 -> good (cover 8, correct 6)\notherwise good\n}"
    assert not decision_findings("probability bad >= 0.2 -> decline", rules)
    assert [f.kind for f in decision_findings("income > 1 -> decline", rules).values()] == ["no-effect"]


def test_derived_inputs_use_their_operands_and_examples_are_real_or_marked():
    rules = "ratio > 0.4 -> bad\nratio > 0.5 and income > 9000 -> good\n"
    rules += "ratio > 2 and debt = 1 and income = 1 -> good"
    findings = check(f"{SCORED}derive ratio = debt / income\nrules first {{\n{rules}\notherwise good\n}}")
    real, unreal = findings.findings
    assert real.example["ratio"] == real.example["debt"] / real.example["income"] > 0.5
    assert (real.as_dict()["example_is_real"], unreal.as_dict()["example_is_real"]) == (True, False)
    assert str(findings).count("example (not a real row): ") == 1
    assert "Cautious about derived inputs (ratio)" in findings.notes[0]
    untested = check(f"{SCORED}derive twice = income * 2\n{LEAVES}")
    assert [(finding.line, finding.kind) for finding in untested.findings] == [(5, "unused")]
    assert untested.notes == ("Inputs that no test needs: income.",)


def test_a_model_that_was_just_trained_has_no_warning():
    findings = check(str(c50compile.train(PENGUINS, "species")))
    assert not findings.findings and "Inputs that no test needs: " in str(findings)


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_a_rule_that_is_warned_of_can_go_without_changing_a_decision(kind):
    for seed in range(6):
        assert not check(to_text(scored_model(seed, kind))).errors
        model = small_scored_model(seed, kind, derives=seed % 2)
        idle = {
            found.line
            for found in check(to_text(model)).warnings
            if found.kind != "duplicate" and "the part `" not in found.message
        }
        others = [
            replace(model, body=without(model.body, rule))
            for stage in model.stages
            for rule in stage.rules
            if rule.source.line in idle
        ]
        for rule in model.decide.rules.rules if model.decide else ():
            if rule.source.line in idle:
                decide = replace(model.decide, rules=without(model.decide.rules, rule))
                others.append(replace(model, decide=decide))
        expected = [scored[::3] for scored in map(scorer(model), ROWS)]
        for other in others:
            assert [scored[::3] for scored in map(scorer(other), ROWS)] == expected
