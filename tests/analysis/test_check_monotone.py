"""What `check` makes of `monotone` lines."""

import pytest

import c50compile
from c50compile.analysis.check.findings import check

HEAD = "c50 2\ntarget y: good, bad\nevent bad\ninput debt: number\ninput age: integer\nmonotone debt up\n"
TREE = """missing heaviest
tree {
  debt <= 10 {
    age < 30 -> good (good 6, bad 4)
    age >= 30 -> good (good 90, bad 10)
  }
  debt > 10 {
    age <= 29 or age is missing -> bad (good 4, bad 6)
    age > 29 -> good (good 8, bad 2)
  }
}
"""
CARD = """sum points (base 600, odds 50, double 20) {
  start 500
  tree {
    debt <= 10 -> 30
    10 < debt <= 20 -> 20
    debt > 20 -> 0
    debt is missing -> 50
  }
  tree {
    age < 30 or age is missing -> 0
    age >= 30 -> 15
  }
}
"""


@pytest.mark.parametrize("body", [TREE, CARD])
def test_a_monotone_model_is_proved(body):
    found = check(HEAD + body)
    assert not found.findings and found.notes == ("Proved monotone: debt up.",)


@pytest.mark.parametrize(
    "body",
    [
        TREE.replace(" 30 ", " 31 "),
        TREE.replace("bad (good 4, bad 6)", "good override (good 4, bad 6)"),
        # Only a row without an age breaks it.
        TREE.replace(" or age is missing", "")
        .replace("< 30", "< 30 or age is missing")
        .replace("8, bad 2", "80, bad 20"),
        CARD.replace("debt > 20 -> 0", "debt > 20 -> 21"),
    ],
)
def test_an_edit_that_breaks_it_is_shown_by_two_rows(body):
    (error,) = check(HEAD + body).errors
    low, high = ({"age": 40} | row for row in (error.example, error.second_example))
    assert low["debt"] < high["debt"] and low["age"] == high["age"]
    rows = {name: [low[name], high[name]] for name in low}
    before, after = c50compile.loads(HEAD + body).predict_proba(rows)[:, 1]
    assert before > after and f"falls from {before:.6g} to {after:.6g}" in error.message
    assert error.as_dict()["second_example"] == error.second_example


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (TREE.replace("heaviest", "blend"), "not blended"),
        ("rules first {\ndebt > 99 -> good\notherwise good\n}", "a rule tests it"),
        ("derive share = 1 / debt\n" + CARD.replace("age", "share"), "share is derived from it"),
        (
            CARD.replace("age", "debt").replace(">= 30 -> 15", "> 10 -> 5").replace("< 30", "<= 10"),
            "the wrong way",
        ),
    ],
)
def test_nothing_is_called_proved_that_is_not(body, why):
    found = check(HEAD + body)
    assert not any("Proved" in note for note in found.notes)
    assert any(why in each.message for each in found.findings)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("monotone dept up", 'did you mean "debt"'),
        ("monotone age rising", "a direction"),
        ("monotone debt down", "line 6 gives this input a direction too"),
        ("input job: category a, b\nmonotone job up", "no order"),
    ],
)
def test_mistakes_in_the_line(line, message):
    assert message in check(f"{HEAD}{line}\n{TREE}").errors[0].message


@pytest.mark.parametrize(("label", "kinds"), [("a", ["not-monotone"]), ("b", [])])
def test_a_softmax_tree_of_the_other_class_works_against_the_event(label, kinds):
    tree = f"tree (class {label}) {{\nx <= 1 -> 0 (cover 1)\nx > 1 -> 1 (cover 1)\n}}"
    header = "c50 2\ntarget y: a, b\nevent b\ninput x: number\nmonotone x up\n"
    findings = check(f"{header}sum softmax {{\n{tree}\n}}")
    assert [finding.kind for finding in findings.findings] == kinds
