import json
import math
from itertools import product

import pytest

from c50compile.analysis.explain.explanation import explain
from c50compile.ir.factors import has_factors
from c50compile.ir.model import Committee
from c50compile.ir.reference import Reference
from c50compile.ir.sums import Sum
from c50compile.language.parser import parse
from tests.helpers.cli import run
from tests.helpers.random_models import KINDS, random_model
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model

HEADER = "c50 1\ntarget y: no, yes\ninput x: number\ninput town: category A, B\n"


def told(body, *row):
    return str(explain(parse(HEADER + body), [row])[0])


def test_a_path_is_told_in_words(loans):
    assert run("explain", *loans, "--rows", "1-2").stdout == (
        "row 1: decline, with probability 1.000 (no_home)\n"
        "  no_home is the first rule that holds, and says decline:\n"
        "    home is missing\n"
        "    income is 2, which is below 5\n"
        "  Factors toward decline, the strongest first:\n"
        "    home\n"
        "    income\n"
        "\n"
        "row 2: approve, with probability 0.800 (leaf_2)\n"
        "  No rule in front holds.\n"
        "  income is 20, which is at most 30\n"
        "  home is own, which is one of own, boat\n"
        "  income is 20, which is above 10\n"
        "  leaf_2 says approve, as did 8 of its 10 training rows.\n"
        "  Its training rows were 20.0% decline, a lift of 0.59.\n"
        "  Factors toward decline, the strongest first:\n"
        "    income\n"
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


LOAN = """c50 2
target default: bad, good
event bad
input debt: number
input income: number
derive ratio = debt / income
factor ratio (code R12, wording "Debt is high")
missing heaviest
"""


def test_derived_values_factors_and_the_decision_are_told():
    model = parse(
        LOAN + "decide approve, refer {\nrisky: probability bad >= 0.3 -> refer\notherwise approve\n}\n"
        "tree {\nratio <= 0.5 -> good (bad 2, good 88)\nratio > 0.5 -> good (bad 3, good 7)\n}"
    )
    high, low = explain(model, [(2.0, 3.0), (1.0, 0.0)])
    assert str(high).split("\n  ") == [
        "row 1: good, with probability 0.700 (leaf_2); decision refer (risky)",
        "ratio is 0.666667 (debt / income)",
        "ratio is 0.666667, which is above 0.5",
        "leaf_2 says good, as did 7 of its 10 training rows.",
        "Its training rows were 30.0% bad, a lift of 6.00.",
        "Factors toward bad, the strongest first:",
        "  R12 Debt is high (ratio)",
        "risky is the first rule of the decision that holds, and says refer:",
        "  probability bad is 0.3, which is at least 0.3",
    ]
    assert (low.derived, low.factors, low.decision) == ({"ratio": None}, [], "approve")


def test_a_sums_contributions_are_toward_the_event():
    trees = "tree {\ndebt <= 5 -> 1 (cover 3)\ndebt > 5 -> -1 (cover 1)\n}\n"
    trees += "tree {\nincome <= 5 -> -0.5 (cover 1)\nincome > 5 -> 0.5 (cover 1)\n}\n"
    (why,) = explain(parse(f"{LOAN}sum logistic {{\nstart 2\n{trees}}}"), [(9.0, 9.0)])
    assert (why.margin, why.expected_margin) == (-1.5, -2.5)
    assert [tuple(record.values()) for record in why.contributions] == [("debt", 1.5), ("income", -0.5)]
    assert [factor["input"] for factor in why.factors] == ["debt"]
    assert "The trees add up to -1.5, the log-odds of bad:" in str(why)
    card = parse(f"{LOAN}sum points (base 600, odds 50, double 20) {{\nstart 590\n{trees}}}")
    text = " ".join(str(explain(card, [(9.0, 9.0)])[0]).split())
    assert "589.5 points" in text and "590 to start with -1 debt is 9 (the best is 1)" in text


def test_costs_on_rules_are_named():
    body = "costs {\npredicted good, actual bad: 10\n}\n"
    body += "rules first {\ndebt > 1 -> good (cover 98, correct 79)\notherwise good\n}"
    assert "good is likelier, but has the greater" in str(explain(parse(LOAN + body), [(2.0, 1.0)])[0])


@pytest.mark.parametrize("seed", range(4 * len(SCORED_KINDS)))
def test_scored_models_are_explained_as_the_reference_scores_them(seed):
    model = scored_model(seed)
    rows, reference, body = random_rows(model, 40), Reference(model), model.last
    for row, why in zip(rows, explain(model, rows), strict=True):
        prediction, values = reference.predict(row), reference.named(row)
        decision = reference.decision(row, prediction)
        assert list(why.probabilities.values()) == list(prediction.probabilities)
        assert (why.decision, why.decision_reason) == (
            (decision.outcome, decision.reason) if decision else (None, None)
        )
        if has_factors(model):
            assert tuple(factor["input"] for factor in why.factors) == reference.factors(row)
        if isinstance(body, Sum) and prediction.reason == "sum":
            margins = list(body.start)
            for tree, margin in zip(body.members, body.margins, strict=True):
                margins[margin] += tree.nodes[reference.term_leaf(tree, values)].answer
            total = why.expected_margin + math.fsum(record["contribution"] for record in why.contributions)
            size = max(
                abs(node.answer) for tree in body.members for node in tree.nodes if hasattr(node, "answer")
            )
            assert min(abs(abs(total) - abs(margin)) for margin in margins) <= 1e-9 * (size + abs(total))
        assert all(line.isprintable() for line in str(why).split("\n"))
        json.dumps(why.as_dict(), allow_nan=False)
