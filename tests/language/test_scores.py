"""Derived inputs, decisions, sums and costs: what their text means, and what is refused."""

import math

import pytest

import c50compile
from c50compile.ir.reference import Reference
from c50compile.language.parser import parse
from c50compile.language.printer import fingerprint, to_text
from c50compile.support.limits import MAX_MEMBERS
from tests.helpers.cli import run
from tests.language.test_mistakes import assert_refused

INPUTS = "input a: number\ninput b: integer\ninput c: category red, green\n"
TWO, THREE, NUMBER = (
    f"c50 2\ntarget y: {classes}\n{INPUTS}" for classes in ("no, yes", "no, yes, z", "number")
)
LEAF, TERM = "tree { always -> no }", "tree { always -> 1 }"
POINTS = "sum points (base 600, odds 50, double 20)"
COSTS = "costs {\n  predicted no, actual yes: 10\n}\n"
STUMP = "tree {\n  a <= 0.5 -> no (no 7, yes 3)\n  a > 0.5 -> yes (no 1, yes 9)\n}\n"
RULES = "rules vote {\n  a <= 0.5 -> no (cover 10, correct 7)\n  otherwise yes\n}\n"
POLICY = f"threshold yes >= 0.3\nrules first {{\nvip: b > 9 -> no (cover 10, correct 6)\notherwise {STUMP}}}"


def answer(text, a=0.1, b=10):
    model = parse(text)
    return model.schema.target.classes[int(Reference(model).predict((a, b, None)).answer)]


def old(text):
    return text.replace("c50 2", "c50 1")


@pytest.mark.parametrize(
    "formula",
    [
        "a-b-2",
        "a-(b-2)",
        "a/b/2",
        "a/(b*2)",
        "a+b*2",
        "-a*-b",
        "-(a+b)/-.5",
        "2e-1*a+1E+1",
        "a - -3",
        "(a+\nb)*2",
    ],
)
def test_a_formula_reads_as_in_python(formula):
    model = parse(f"{TWO}derive r={formula}\n{LEAF}")
    assert Reference(model).named((7.3, 3, None))["r"] == eval(formula, {"a": 7.3, "b": 3})
    assert parse(to_text(model)) == model


def test_statements_come_in_any_order():
    model = parse(
        f"c50 2\n{LEAF}\nfactor r (code R1)\nderive r = a * 2\nevent no\ntarget y: no, yes\n{INPUTS}"
    )
    assert ([input.as_factor for input in model.schema.inputs], model.event) == (["a", "b", "c", "R1"], 0)


def test_an_input_called_score_is_told_from_the_score():
    head = "c50 2\ntarget y: number\ninput score: number\ntree { always -> 5 }\ndecide p, q, r {\n"
    model = parse(head + '"score" > 9 -> p\n1 < model score <= 5 -> q\notherwise r }')
    reference = Reference(parse(to_text(model)))
    assert [reference.decision((x,), reference.predict((x,))).outcome for x in (10.0, 0.0)] == ["p", "q"]
    assert_refused(head + "‸score > 1 -> p\notherwise r }", "`model score`")


def test_a_scorecard_gives_its_odds_at_its_base():
    model = parse(f"{TWO}event yes\n{POINTS} {{\nstart 599\n{TERM}\n}}")
    prediction = Reference(model).predict((None, None, None))
    assert prediction.points == 600 and math.isclose(prediction.probabilities[1], 1 / 51)


def test_a_sum_can_have_as_many_trees_as_the_limit():
    model = parse(f"{NUMBER}sum {{\nstart 0.5\n" + f"{TERM}\n" * MAX_MEMBERS + "}")
    assert Reference(model).predict((None, None, None)).answer == 10_000.5


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("event ‸maybe", "write no or yes"),
        ("event no\n‸event yes", "remove one"),
        ("derive r = a / ‸bb", 'did you mean "b"?'),
        ("derive r = a + ‸c", "takes numbers"),
        ("derive r = ‸r + 1", "derived above"),
        ("derive r = a * ‸inf", "no input"),
        ("derive r = a * ‸1e999", "too large"),
        ("derive ‸r = 1 + 2", "uses no input"),
        ("derive ‸a = b", "declares"),
        ("derive r = log‸(a)", "only + - * /"),
        ("derive r = a ‸^ 2", "only + - * /"),
        ("derive r = a *‸* 2", "only + - * /"),
        ("derive r ‸a + b", "= and a formula"),
        ("factor ‸aa (code R1)", "no input"),
        ("factor a (code R1)\n‸factor a (code R2)", "remove one"),
        ('factor a (wording ‸"")', "empty"),
        ("factor a (‸wording too high)", "commas"),
        ("class weights (no ‸-1)", "from 0"),
        ("decide ‸{ otherwise p }", "list the outcomes"),
        ("decide p, ‸p { otherwise p }", "twice"),
        ("decide p { otherwise p }\n‸decide q { otherwise q }", "already"),
    ],
)
def test_mistakes_in_the_header(lines, words):
    assert_refused(f"{TWO}{lines}\n{LEAF}", words)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("a > 1 -> ‸no", 'has no outcome "no"'),
        ("probability ‸yse > 0.5 -> p", 'did you mean "yes"?'),
        ("probability yes > ‸20 -> p", "0.2 for 20%"),
        ("0.1 < probability yes < ‸2 -> p", "from 0 to 1"),
        ("‸probability yes = 0.5 -> p", "can only be compared"),
        ("‸probability > 0.5 -> p", "name the class"),
        ("probability‸(yes) > 0.5 -> p", "a class and a comparison"),
        ("‸score > 600 -> p", "only regression and scorecards"),
        ("a > 1 -> ‸p (cover 3)", "stands as it is written"),
        (f"otherwise ‸{LEAF}", "holds no model"),
    ],
)
def test_mistakes_in_a_decision(rule, words):
    assert_refused(f"{TWO}{LEAF}\ndecide p, q {{\n{rule}\notherwise q\n}}", words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"{THREE}‸event no\n{LEAF}", "two classes"),
        (f"{NUMBER}‸class weights (a 1)\n{TERM}", "by class"),
        (f"{NUMBER}{TERM}\ndecide p {{\n‸score is missing -> p\notherwise p }}", "can only be compared"),
        (f"{NUMBER}{TERM}\ndecide p {{\n‸probability a > 0 -> p\notherwise p }}", "test `score`"),
        (f"{TWO}rules first {{\n‸probability no > 0.5 -> no\notherwise no }}", "only the rules of `decide`"),
        (f"{TWO}tree {{ always -> no probabilities ‸(no 0.5, yes 0.2) }}", "add up to 0.7"),
        (f"{TWO}rules first {{ otherwise no probabilities ‸(no 1) }}", "only the leaves"),
        (f"{NUMBER}tree {{ always -> 1 probabilities ‸(cover 1) }}", "by class"),
        (f"{TWO}committee average {{ ‸prior (no 1)\n{LEAF} }}", "that votes"),
        (f"{TWO}committee vote {{ {LEAF}\n‸prior (no 1) }}", "before its members"),
        (f"{TWO}committee vote {{ ‸start 1\n{LEAF} }}", "has no start"),
        (f"{TWO}committee vote {{ ‸sum logistic {{ {TERM} }} }}", "of its own"),
        (f"{TWO}{COSTS}committee vote {{ ‸{RULES} }}", "train with the costs"),
        (f"{TWO}‸sum {{ {TERM} }}", "`sum logistic`"),
        (f"{THREE}sum ‸logistic {{ {TERM} }}", "`sum softmax`"),
        (f"{NUMBER}sum ‸softmax {{ {TERM} }}", "for classes"),
        (f"{TWO}sum ‸logistc {{ {TERM} }}", 'did you mean "logistic"?'),
        (f"{NUMBER}‸sum {{ }}", "empty"),
        (f"{NUMBER}sum {{ start ‸inf\n{TERM} }}", "infinite"),
        (f"{NUMBER}sum {{ ‸rules first {{ otherwise 1 }} }}", "only trees"),
        (
            f"{NUMBER}sum {{ tree {{\nsoft 0 to 2\n‸a <= 1 -> 1 (cover 1)\na > 1 -> 2 (cover 1) }} }}",
            "soft cuts",
        ),
        (f"{NUMBER}sum {{ tree {{\n‸a <= 1 -> 1\na > 1 -> 2 }} }}", "where missing values go"),
        (f"{TWO}sum logistic {{ tree {{ always -> ‸no }} }}", "is a number"),
        (f"{TWO}sum logistic {{ tree (class ‸no) {{ always -> 1 }} }}", "remove it"),
        (f"{THREE}sum softmax {{ ‸{TERM} }}", "which class"),
        (f"{THREE}sum softmax {{ start ‸1\n{TERM} }}", "for each class"),
        (f"{TWO}‸{POINTS} {{ {TERM} }}", "`event bad`"),
        (f"{TWO}sum ‸points (base 600) {{ {TERM} }}", "whole scale"),
        (f"{TWO}sum ‸points (base 600, odds 0, double 20) {{ {TERM} }}", "above 0"),
        (f"{TWO}event no\nrules first {{ ‸otherwise {POINTS} {{ {TERM} }} }}", "into `decide`"),
        (f"{NUMBER}rules first {{ sum: a > 1 -> 1\n‸otherwise sum {{ {TERM} }} }}", "another name"),
        (f"‸{old(TWO)}event no\n{LEAF}", "fmt --upgrade"),
        (f"{old(TWO)}‸derive r = a\n{LEAF}", "fmt --upgrade"),
    ],
)
def test_mistakes_in_a_model(text, words):
    assert_refused(text, words)


def test_costs_that_a_leaf_goes_against_are_an_error_with_both_remedies(tmp_path):
    assert_refused(TWO + COSTS + STUMP.replace("a <=", "‸a <="), "`c50compile fmt --relabel`")
    assert_refused(TWO + COSTS + STUMP.replace("a <=", "‸a <="), "`override`")
    assert answer(TWO + COSTS + STUMP.replace("-> no", "-> no override")) == "no"
    (path := tmp_path / "m.c50").write_text(TWO + COSTS + STUMP.replace("3)", "3)  # mine"))
    run("fmt", path, "--relabel", "--write")
    assert "a <= 0.5 -> yes (no 7, yes 3)  # mine" in path.read_text()
    assert c50compile.load(path).predict_proba({"a": [0.1]}).tolist() == [[0.7, 0.3]]
    # Lower costs would flip it back.
    assert_refused(path.read_text().replace(": 10", ": 2").replace("a <=", "‸a <="), "fmt --relabel")


def test_costs_reach_rules_unless_they_met_them_in_training():
    assert answer(TWO + COSTS + RULES) == "yes"
    assert answer(TWO + COSTS + RULES.replace("vote", "vote (costs met)")) == "no"
    table = {"a": [0, 1] * 20, "y": ["no", "yes"] * 20}
    assert "rules vote (costs met)" in str(c50compile.train(table, "y", rules=True, costs="no,yes:5"))


def test_a_policy_rule_stands_whatever_the_threshold():
    assert answer(TWO + POLICY) == "no"


@pytest.mark.parametrize(
    ("body", "meant", "mark"),
    [
        (COSTS + STUMP, "no", "-> no override"),
        ("threshold yes >= 0.2\n" + COSTS + STUMP, "no", "-> no override"),
        (COSTS + RULES, "no", "(costs met)"),
        (f"{COSTS}committee vote {{ {RULES} }}", "no", "(costs met)"),
        (POLICY, "yes", "(threshold applies)"),
    ],
)
def test_format_1_keeps_its_answers_and_an_upgrade_says_why(body, meant, mark, tmp_path):
    (path := tmp_path / "m.c50").write_text(text := old(TWO) + body)
    assert to_text(parse(text)).startswith("c50 1\n")
    upgraded = run("fmt", path, "--upgrade").stdout
    assert upgraded.startswith("c50 2\n") and mark in upgraded
    assert answer(text) == answer(upgraded) == meant
    assert fingerprint(parse(text)) == fingerprint(parse(upgraded))


@pytest.mark.parametrize("body", [COSTS + RULES, POLICY])
def test_a_text_that_answers_otherwise_in_format_2_has_another_fingerprint(body):
    assert fingerprint(parse(TWO + body)) != fingerprint(parse(old(TWO) + body))


def test_format_1_warns_of_costs_that_do_nothing(caplog):
    parse(old(TWO) + COSTS + STUMP, "m.c50")
    assert "m.c50:10:3: by the costs" in "\n".join(caplog.messages)


@pytest.mark.parametrize(
    "word",
    [
        "derive",
        "probability",
        "probabilities",
        "score",
        "model",
        "sum",
        "decide",
        "event",
        "factor",
        "class",
        "start",
        "prior",
    ],
)
def test_format_1_can_use_the_new_keywords_as_names(word):
    tests = [
        "_ > 1",
        "_>1",
        "1 < _ <= 2",
        "_ in {1}",
        "_ not in {1}",
        "_ is missing",
        "k = _ and _ < 1",
        "k = _ or k != _",
    ]
    rules = "".join(f"{test} -> _\n" for test in tests)
    for ending in ("otherwise _", "otherwise _ override (_ 1)", "otherwise -> _ (z 1)", "_: otherwise _\n"):
        text = (
            f"c50 1\ntarget y: _, z\ninput _: number\ninput k: category _\nrules first {{\n{rules}{ending} }}"
        )
        assert parse(text.replace("_", word)) == parse(text.replace("_", f'"{word}"'))
