import logging
from dataclasses import replace

import pandas as pd
import pytest

import c50compile
from c50compile.data.reading import read_dataset, read_labelled
from c50compile.ir.trees import Leaf
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.learn.options import LearnOptions
from c50compile.optimise.refit.counting import refit
from c50compile.optimise.refit.growing import grow
from c50compile.optimise.train import learn
from c50compile.support.errors import C50Error
from tests.helpers.cli import PENGUINS, run
from tests.helpers.small_models import ROWS, SHARP_KINDS, decider, small_model

HEADER = "c50 1\ntarget y: no, yes\ninput x: number\n"


def refitted(body, header=HEADER, how=refit, **columns):
    model = parse(header + body)
    return to_text(how(model, read_labelled(columns, model.schema)))


@pytest.mark.parametrize("weights", [None, "balanced"])
@pytest.mark.parametrize(
    "choices", [{}, {"missing": "blend"}, {"algorithm": "c45"}, {"algorithm": "cart"}], ids=str
)
def test_refitting_on_the_training_data_gives_the_same_tree(choices, weights):
    model = parse(
        to_text(learn(read_dataset(PENGUINS, "species"), LearnOptions(class_weights=weights, **choices)))
    )
    again = refit(model, read_labelled(PENGUINS, model.schema))
    for before, after in zip(model.body.nodes, again.body.nodes, strict=True):
        if isinstance(before, Leaf):
            assert after.counts == pytest.approx(before.counts, abs=1e-3)
        assert replace(after, counts=None) == replace(before, counts=None)


def test_labels_follow_the_counts_unless_they_were_set_by_hand():
    body = """tree {
      x <= 1 -> no (no 9)  # learned
      edited: 1 < x <= 2 -> no (yes 9)
      x > 2 or x is missing -> no
    }"""
    text = refitted(body, x=[1, 2, 2, 3, None], y=["yes", "no", "no", "yes", "yes"])
    assert "x <= 1 -> yes (yes 1)  # learned" in text
    assert "edited: 1 < x <= 2 -> no override (no 2)" in text
    assert "x > 2 or x is missing -> no override (yes 2)" in text


@pytest.mark.parametrize(
    ("missing", "counts"), [("blend", "(no 3, yes 0.75)"), ("heaviest", "(no 3, yes 1)")]
)
def test_missing_values_follow_the_new_data(missing, counts):
    body = f"missing {missing}\ntree {{\nx <= 1 -> no (no 1)\nx > 1 -> yes (yes 99)\n}}"
    assert f"x <= 1 -> no {counts}" in refitted(body, x=[0, 0, 0, 2, None], y=["no"] * 3 + ["yes"] * 2)


def test_rules_are_counted_and_what_is_behind_them_gets_the_rest():
    body = """rules first {
      policy: x > 8 -> no
      otherwise rules vote {
        x > 1 -> yes (cover 50, correct 50)
        otherwise no (no 7)
      }
    }"""
    text = refitted(body, x=[9, 2, 2, 2, 0], y=["yes", "yes", "yes", "no", "no"])
    assert "policy: x > 8 -> no override (cover 1, correct 0" in text
    assert "x > 1 -> yes (cover 3, correct 2, confidence 0.600, lift 1.2)" in text
    assert "otherwise no (no 1)" in text


@pytest.mark.parametrize(
    "behind",
    [
        "tree {\nx <= 1 -> no (no 9)\nx > 1 -> yes (yes 9)\n}",
        "rules vote {\nx > 1 -> yes (cover 9, correct 9)\notherwise no (no 9)\n}",
    ],
)
def test_a_model_that_the_rules_in_front_leave_no_row_keeps_its_counts(behind, caplog):
    body = f"rules first {{\nx > 8 -> no\notherwise {behind}\n}}"
    assert parse(refitted(body, x=[9], y=["no"])).body.otherwise == parse(HEADER + body).body.otherwise
    assert "keeps its old counts" in " ".join(caplog.messages)


def test_regression_leaves_take_the_mean():
    header = "c50 1\ntarget y: number\ninput x: number\n"
    body = "tree {\nx <= 1 -> 0 (cover 1)\nx > 1 -> 7 override (cover 1)\n}"
    text = refitted(body, header, x=[0, 1, 2], y=[1.0, 2.0, 30.0])
    assert "x <= 1 -> 1.5 (cover 2)\n  x > 1 -> 7 override (cover 1)" in text


@pytest.mark.parametrize("kind", SHARP_KINDS)
def test_any_model_refits_to_one_that_loads_and_a_second_refit_changes_nothing(kind):
    for seed in range(2):
        model = small_model(seed, kind)
        columns = {name: [row[name] for row in ROWS] for name in ROWS[0]}
        columns["y"] = [decider(model)(row)[0] for row in ROWS]
        dataset = read_labelled(columns, model.schema)
        once = refit(model, dataset)
        assert parse(to_text(once)) == once
        assert refit(once, dataset) == once


def test_a_second_refit_changes_nothing_where_no_row_has_the_tested_value():
    for low in range(1, 40):
        body = f"tree {{\nx <= 1 -> no (no {low})\nx > 1 -> yes (yes 83)\n}}"
        columns = {"x": [None] * 11, "y": ["no"] * 4 + ["yes"] * 7}
        once = refitted(body, **columns)
        assert refitted("", once, **columns) == once
        leaves = parse(once).body.weights[1:]
        assert leaves == pytest.approx((11 * low / (low + 83), 11 * 83 / (low + 83)), rel=0.01)


def test_an_averaged_tree_still_loads_once_it_has_counts():
    tree = "tree {\nx is missing -> no\nelse {\nx <= 1 -> no\nx > 1 -> yes\n}\n}"
    text = refitted(f"committee average {{\n{tree}\n}}", x=[0, 2, None], y=["no", "yes", "no"])
    assert parse(text).body.members[0].weights[0] == 3


def test_an_unknown_class_is_refused():
    with pytest.raises(C50Error, match='no class "maybe"'):
        refitted("tree {\nalways -> no\n}", x=[1, 2], y=["maybe", "no"])


def test_growing_keeps_the_first_split_and_overrides():
    body = "tree {\n# expert\nlow: x <= 50 or x is missing -> no\nx > 50 -> no override\n}"
    xs = list(range(100))
    text = refitted(body, how=grow, x=xs, y=["yes" if x % 50 >= 20 else "no" for x in xs])
    assert "# expert\n  x <= 50 or x is missing {\n    low_1: x <= 19 -> no (no 20)" in text
    assert "x > 50 -> no override (no 19, yes 30)" in text


def test_growing_puts_a_tree_behind_policy_rules():
    xs = list(range(100))
    body = "rules first {\nx > 89 -> no\notherwise no  # for the learner\n}"
    text = refitted(body, how=grow, x=xs, y=["yes" if x >= 20 else "no" for x in xs])
    assert "{  # for the learner\n    x <= 19 -> no (no 20)\n    x > 19 -> yes (yes 70)" in text


def test_the_command(tmp_path):
    path = tmp_path / "m.c50"
    run("train", PENGUINS, "--target", "species", "--max-depth", 1, "-o", path)
    assert "add --grow" in run("refit", path, PENGUINS, "--max-depth", 1, status=2).stderr
    assert "is an input" in run("refit", path, PENGUINS, "-o", path, status=2).stderr
    leaves = path.read_text().count("->")
    run("refit", path, PENGUINS, "--grow", "--algorithm", "cart", "--write")
    assert path.read_text().count("->") > leaves
    run("check", path)


def test_growing_uses_an_input_whose_levels_were_not_listed():
    columns = {"town": ["Ayr", "Ely"] * 20, "code": ["p"] * 20 + ["q"] * 20, "x": [1] * 40}
    model = learn(read_dataset(columns | {"y": ["no", "no", "yes", "yes"] * 10}, "y"), LearnOptions())
    assert [input.levels for input in model.schema.inputs] == [(), (), ()]
    grown = grow(model, read_dataset(columns | {"y": ["no", "yes"] * 20}, "y"))
    assert [input.levels for input in grown.schema.inputs] == [("Ayr", "Ely"), (), ()]
    assert "town = Ely -> yes (yes 20)" in to_text(grown)


@pytest.mark.parametrize("how", [refit, grow])
def test_the_spelling_of_inputs_is_kept(how):
    header = "c50 2\ntarget y: no, yes\ninput x: number (decimal comma)\ninput day: date (order dmy)\n"
    body = "tree {\nx <= 1 -> no (no 1)\nx > 1 -> yes (yes 1)\n}"
    text = refitted(body, header, how, x=[0, 2], day=[None, None], y=["no", "yes"])
    assert "x: number (decimal comma)" in text and "day: date (order dmy)" in text


DECIDING = """c50 2
target y: no, yes
event yes
input x: number
input z: number
derive ratio = x / z
missing heaviest
decide pass, refer {
  probability yes >= 0.3 -> refer
  otherwise pass
}
"""
LATER = {"x": [1, 1, 1, 1, 6, 8], "z": [2] * 6, "y": ["no", "no", "yes", "yes", "no", "no"]}


def test_it_keeps_derived_inputs_and_decisions_and_says_what_moved(caplog):
    model = c50compile.loads(
        DECIDING + "tree {\nratio <= 1 -> no (no 9, yes 1)\nratio > 1 -> yes (no 1, yes 3)\n}"
    )
    with caplog.at_level(logging.INFO, "c50compile"):
        after = model.refit(LATER).definition
    assert (after.schema, after.decide, after.event) == (model.definition.schema, model.definition.decide, 1)
    assert caplog.messages[-5:] == [
        'the class changes on 2 of 6 rows: 2 from "yes" to "no"',
        'the decision changes on 6 of 6 rows: 4 from "pass" to "refer", 2 from "refer" to "pass"',
        'the mean probability of "yes" moved most at:',
        "  leaf_1: 10.0% to 50.0% (4 rows)",
        "  leaf_2: 75.0% to 0.0% (2 rows)",
    ]


@pytest.mark.parametrize("algorithm", ["c50", "chaid"])
def test_growing_may_test_a_derived_input(algorithm):
    x = list(range(1, 61))
    rows = {"x": x, "z": [value / (1 + value % 2) for value in x], "y": ["yes", "no"] * 30}
    model = c50compile.loads(DECIDING + "tree {\nalways -> no\n}").refit(rows, grow=True, algorithm=algorithm)
    assert c50compile.loads(str(model)).predict(rows).tolist() == rows["y"]
    assert "derive ratio" in str(model) and "ratio <= " in str(model)


def test_a_sum_and_stated_probabilities_are_counted_and_keep_their_numbers():
    def text(body, **options):
        return str(c50compile.loads(DECIDING + body).refit(LATER, **options))

    body = (
        "sum logistic {\nstart -1\ntree {\nratio <= 1 -> 0.25 (cover 40)\nratio > 1 -> -0.5 (cover 9)\n}\n}"
    )
    assert "0.25 (cover 4)" in text(body) and "-0.5 (cover 2)" in text(body)
    with pytest.raises(C50Error, match="needs a model that ends in a tree"):
        text(body, grow=True)
    shrunk = text("tree {\nalways -> yes (no 1, yes 9) probabilities (no 0.2, yes 0.8)\n}")
    assert "yes (no 4, yes 2) probabilities (no 0.2, yes 0.8)" in shrunk


@pytest.mark.parametrize("options", [{"trials": 3}, {"rules": True}, {"rules": True, "trials": 3}], ids=str)
def test_it_says_what_moved_in_committees_and_rules(caplog, options):
    model, rows = c50compile.train(PENGUINS, "sex", **options), pd.read_csv(PENGUINS)
    with caplog.at_level(logging.INFO, "c50compile"):
        after = model.refit(males := rows[rows.sex == "male"])
    changed = (model.predict(males) != after.predict(males)).sum()
    assert (f"the class changes on {changed} of" if changed else "no row changes class") in "\n".join(
        caplog.messages
    )
    assert 'the mean probability of "female" moved most at:' in caplog.messages
