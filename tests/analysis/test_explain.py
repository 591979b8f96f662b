import json
from itertools import product

import pytest

from c50compile.analysis.explain.explanation import explain
from c50compile.ir.model import Committee
from c50compile.ir.reference import Reference
from c50compile.language.parser import parse
from tests.helpers.cli import run
from tests.helpers.random_models import KINDS, random_model

HEADER = "c50 1\ntarget y: no, yes\ninput x: number\ninput town: category A, B\n"


def told(body, *row):
    return str(explain(parse(HEADER + body), [row])[0])


def test_a_path_is_told_in_words(loans):
    assert run("explain", *loans, "--rows", "1-2").stdout == (
        "row 1: decline, with probability 1.000 (no_home)\n"
        "  no_home is the first rule that holds, and says decline:\n"
        "    home is missing\n"
        "    income is 2, which is below 5\n"
        "\n"
        "row 2: approve, with probability 0.800 (leaf_2)\n"
        "  No rule in front holds.\n"
        "  income is 20, which is at most 30\n"
        "  home is own, which is one of own, boat\n"
        "  income is 20, which is above 10\n"
        "  leaf_2 says approve, as did 8 of its 10 training rows.\n"
    )


def test_a_blended_row_lists_its_leaves(loans):
    missing, unseen = json.loads(run("explain", *loans, "--row", 5, "--row", 6, "--json").stdout)
    assert (missing["row"], missing["reason"], missing["path"]) == (5, "split_1", [])
    assert [(leaf["id"], leaf["share"]) for leaf in missing["leaves"]] == [("leaf_4", 0.6), ("leaf_3", 0.4)]
    assert (
        "home is castle, which the model has not seen, so at split_2 the row is shared out" in unseen["text"]
    )


def test_votes_ties_and_the_default():
    body = "rules vote {\n x > 1 -> no (cover 8, correct 8)\n"
    body += " town = A -> yes (cover 8, correct 8)\n otherwise yes\n}"
    assert "rule_1 votes 0.900 for no" in told(body, 2.0, "A")
    assert told(body, 2.0, "A").endswith("Votes: no 0.900, yes 0.900. The tie goes to yes.")
    assert told(body, 0.0, "B").endswith("No rule holds, so the default decides: yes.")


@pytest.mark.parametrize(
    ("lines", "row", "words"),
    [
        (
            "missing heaviest\n",
            (None, "A"),
            "x is missing, so the row takes the heaviest branch, where x is above 1",
        ),
        (
            "threshold yes >= 0.2\n",
            (0.0, "A"),
            "The probability of yes, 0.250, reaches the threshold of 0.2.",
        ),
        (
            "costs {\n predicted no, actual yes: 9\n}\n",
            (None, "A"),
            "no is likelier, but has the greater expected cost",
        ),
    ],
)
def test_what_else_decides_is_named(lines, row, words):
    answer = "yes" if "costs" in lines else "no"
    tree = f"tree {{\n x <= 1 -> {answer} (no 3, yes 1)\n x > 1 -> {answer} (no 4, yes 1)\n}}"
    assert words in told(lines + tree, *row)


@pytest.mark.parametrize("seed", range(3 * len(KINDS)))
def test_every_row_of_every_model_can_be_explained(seed, probed):
    model = random_model(seed)
    rows, classes = probed(model)[0], model.schema.target.classes
    for row, explanation in zip(rows, explain(model, rows), strict=True):
        decision = Reference(model).predict(row)
        assert explanation.prediction == (classes[decision.answer] if classes else decision.answer)
        assert all(line.isprintable() for line in str(explanation).split("\n"))
        if explanation.members:
            assert isinstance(model.last, Committee) and len(explanation.members) == len(model.last.members)
        elif explanation.rules:
            assert decision.reason in [rule["id"] for rule in explanation.rules]
        elif explanation.leaves:
            assert sum(leaf["share"] for leaf in explanation.leaves) == pytest.approx(1)
        json.dumps(explanation.as_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("rows", "message"), [("7", "no row 7"), ("0-2", "no row 0"), ("3-1", "rising"), ("x", "'x'")]
)
def test_rows_that_are_not_there_are_refused(loans, rows, message):
    assert message in run("explain", *loans, "--rows", rows, status=2).stderr


def test_a_class_is_not_called_likelier_for_the_rounding_of_a_tie():
    for no, yes in product(range(1, 12), repeat=2):
        leaves = f"x <= 1 -> yes (no {no}, yes {yes})\nx > 1 -> yes (no {12 - no}, yes {12 - yes})"
        body = f"costs {{\npredicted no, actual yes: 99\n}}\ntree {{\n{leaves}\n}}"
        assert "likelier" not in told(body, None, "A")


def test_else_declared_does_not_claim_an_unseen_category():
    body = "missing heaviest\ntree {\ntown = A -> no (no 1)\nelse declared -> yes (yes 3)\n}"
    assert "which no other branch takes" in told(body, 0.0, "B")
    assert "which the model has not seen, so the row takes the heaviest branch" in told(body, 0.0, "Z")
