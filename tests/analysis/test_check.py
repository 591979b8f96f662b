import json
from dataclasses import replace

import pytest

from c50compile.analysis.check.findings import check
from c50compile.ir.reference import Reference
from c50compile.language.printer import to_text
from tests.helpers.cli import run
from tests.helpers.small_models import ROWS, completions, decider, small_model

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
        assert not findings.errors and not findings.notes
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
    assert found_in(body) == [(0, "unused"), (2, "override"), (5, "impossible"), (5, "soft-cut")]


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
    assert f'{path}:4:1: warning: nothing tests the input "c"' in run("check", path).stdout
    run("check", path, "--strict", status=1)
    path.write_text(HEADER + "rules first {\nx > -> yes\notherwise no\n}")
    assert json.loads(run("check", path, "--json", status=1).stdout)["findings"][0]["line"] == 6
    run("check", tmp_path / "absent.c50", status=2)
