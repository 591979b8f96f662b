"""What models mean, against figures worked out on paper. Everything else is checked against the reference."""

import math

import pytest

from c50compile.ir.reference import Reference
from c50compile.language.parser import parse

HEADER = "c50 1\ntarget y: a, b\ninput x: number\ninput k: category p, q\n"
TREE = """
tree (smoothing prior, ties a) {
  x <= 1 -> a (a 5, b 1)
  x > 1 {
    k = p -> b (b 3)
    k = q -> a (a 1)
  }
}"""


def decided(text, x=None, k=None, header=HEADER):
    model = parse(header + text)
    decision = Reference(model).predict((x, k))
    return model.schema.target.classes[decision.answer], list(decision.probabilities), decision.reason


def near(*numbers):
    return pytest.approx(numbers, abs=1e-7)


def test_a_leaf_is_smoothed_by_one_row_of_the_prior():
    assert decided(TREE, 1.0) == ("a", near(5.6 / 7, 1.4 / 7), "leaf_1")
    assert decided(TREE, math.inf, "p") == ("b", near(0.6 / 4, 3.4 / 4), "leaf_2")


@pytest.mark.parametrize("missing", [None, math.nan])
def test_a_missing_value_is_blended_by_training_weight(missing):
    # Scores (0.5, 0.5), a tie; support 0.6 * 6 + 0.4 * 3.
    assert decided(TREE, missing, "p") == ("a", near(3 / 5.8, 2.8 / 5.8), "split_1")
    assert decided(TREE.replace("ties a", "ties b"), missing, "p")[0] == "b"


@pytest.mark.parametrize("k", [None, "", "P", "p "])
def test_an_unseen_category_with_no_branch_is_missing(k):
    assert decided(TREE, 2.0, k) == ("b", near(1.225 / 3.5, 2.275 / 3.5), "split_2")
    assert decided("missing heaviest" + TREE, 2.0, k)[2] == "leaf_2"


def test_an_edited_label_scores_as_all_its_weight_for_blended_rows_too():
    edited = TREE.replace("-> a (a 5, b 1)", "-> b (a 5, b 1)")
    assert decided(edited, 0.0) == ("b", near(0.6 / 7, 6.4 / 7), "leaf_1")
    assert decided(edited, None, "q")[0] == "b"
    assert decided("threshold b >= 0.99" + edited, 0.0)[0] == "b"


def test_costs_choose_the_cheapest_class_that_has_any_score():
    costly = "costs {\n predicted a, actual b: 10\n}" + TREE.replace("-> a (a 5, b 1)", "-> b (a 5, b 1)")
    assert decided(costly, 0.0) == ("b", near(5.6 / 7, 1.4 / 7), "leaf_1")
    assert decided(costly, 2.0, "q")[0] == "a"


def test_a_threshold_is_reached_at_its_own_value():
    assert decided("threshold b >= 0.2" + TREE, 0.0)[0] == "b"
    assert decided("threshold b >= 0.2001" + TREE, 0.0)[0] == "a"


def test_a_soft_cut_shares_a_row_between_its_bounds():
    soft = "tree (smoothing none) {\n soft 0 to 6\n x <= 2 -> a (a 1)\n x > 2 -> b (b 1)\n}"
    assert [decided(soft, x)[1][0] for x in (0, 1, 2, 5, 6)] == near(1, 0.75, 0.5, 0.125, 0)
    assert [decided(soft, x)[2] for x in (0, 1, 6)] == ["leaf_1", "split_1", "leaf_2"]


def test_a_float32_input_is_rounded_before_it_is_compared():
    rules = "rules first {\n x <= 42.299999 -> b\n otherwise a\n}"
    assert decided(rules, 42.3)[0] == "a"
    assert decided(rules, 42.3, header=HEADER.replace("number", "float32"))[0] == "b"


@pytest.mark.parametrize(
    ("condition", "missing", "unseen"),
    [("k != p", "a", "b"), ("k not in {p, q}", "a", "b"), ("k = p", "a", "a"), ("k is missing", "b", "a")],
)
def test_missing_values_and_unseen_categories_in_rules(condition, missing, unseen):
    rules = f"rules first {{\n {condition} -> b\n otherwise a\n}}"
    assert (decided(rules)[0], decided(rules, k="new")[0]) == (missing, unseen)


RULES = """rules vote {
  x > 0 -> a (cover 8, correct 8)
  x > 1 -> b (cover 18, correct 11)
  strong: x > 2 -> b (cover 8, correct 7)
  otherwise b (a 1, b 5)
}"""


def test_rules_vote_with_their_confidence():
    assert decided(RULES, 0.5) == ("a", near(0.9, 0.1), "rule_1")
    assert decided(RULES, 2.5) == ("b", near(900 / 2300, 1400 / 2300), "strong")
    assert decided(RULES) == ("b", near(0.25, 0.75), "default")


def test_imported_rules_keep_rs_probabilities():
    imported = RULES.replace("vote {", "vote (probabilities c50) {")
    assert decided(imported, 0.5)[1] == near(1, 0)
    assert decided(imported, 2.5)[1] == near(300 / 1100, 800 / 1100)
    assert decided(imported)[1] == near(0.5, 0.5)


def test_members_give_their_confidence_to_one_class():
    committee = f"committee vote {{{TREE}\n{RULES}\n}}"
    assert decided(committee, 1.5, "p")[:2] == ("a", near(0.9 / 1.75, 0.85 / 1.75))
    assert decided(committee, 0.0)[:2] == ("a", near(0.8 / 1.3, 0.5 / 1.3))


@pytest.mark.parametrize(("start", "event"), [(3.0, "bad"), (-3.0, "good")])
def test_a_sums_event_is_its_rarer_class(start, event):
    text = f"c50 2\ntarget y: bad, good\nsum logistic {{\nstart {start}\ntree {{ always -> 0.5 }}\n}}"
    model = parse(text)
    assert model.schema.target.classes[model.event_class] == event
