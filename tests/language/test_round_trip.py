import math
import random
import re
import subprocess
import sys
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c50compile.ir.conditions import And, Between, Compare, In, IsMissing, Or
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree
from c50compile.ir.values import values_of
from c50compile.ir.wording import condition_for
from c50compile.language.files import read_model
from c50compile.language.parser import parse
from c50compile.language.printer import fingerprint, to_text
from c50compile.language.validity import validated
from c50compile.support.limits import MAX_DEPTH
from tests.helpers.cli import ROOT, run
from tests.helpers.random_models import KINDS, _Maker, random_model
from tests.helpers.scored_models import SCORED_KINDS, scored_model

EVERYTHING_FILE = Path(__file__).with_name("everything.c50")
EVERYTHING = EVERYTHING_FILE.read_text(encoding="utf-8")
SCORED = EVERYTHING_FILE.with_name("scored.c50").read_text(encoding="utf-8")
GRAMMAR = (ROOT / "grammar" / "c50.lark").read_text()
KEYWORDS = sorted({word for word in re.findall(r"[a-z0-9]{2,}", GRAMMAR) if len(word) < 14})


def assert_round_trips(model):
    text = to_text(model)
    again = parse(text)
    assert again == model
    assert to_text(again) == text
    for own, other in zip(model.schema.inputs, again.schema.inputs, strict=True):
        assert list(map(type, own.levels)) == list(map(type, other.levels))
    assert list(map(type, model.schema.target.classes)) == list(map(type, again.schema.target.classes))


def model_saying(word):
    """A word in every place where a user's text can stand."""
    schema = Schema(Target(word + "!", (word, word + "!")), (Input(word, Kind.ORDERED, (word, word + "!")),))
    tests = (Compare(word, "=", word), Between(word, word, word), In(word, (word,)), IsMissing(word))
    name = word if word not in ("default", "committee") else None
    split = Split(word, (Branch(tests[0], 1), Branch(None, 2, is_else=True)), counts=(2.0, 0.0))
    tree = Tree((split, Leaf(0, (1.0, 0.0), override=True), Leaf(0, (1.0, 0.0))))
    rules = (*(Rule(test, 0) for test in tests), Rule(Or(tests), 0, name=name))
    alone = Ruleset(rules, Leaf(0, name=None), "first")
    costs = ((0.0, 2.0), (3.0, 0.0))
    return [Definition(schema, body, costs=costs) for body in (alone, replace(alone, otherwise=tree))]


@pytest.mark.parametrize("kind", KINDS)
def test_random_models(kind):
    for seed in range(15):
        assert_round_trips(random_model(seed, kind))


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_random_models_with_scores_and_decisions(kind):
    for seed in range(15):
        assert_round_trips(validated(scored_model(seed, kind)))


def test_any_word_of_the_grammar_can_be_a_name_or_level():
    for word in [*KEYWORDS, "true", "inf", "empty", "cover", "number", "ties", "1", "a, b 1", "x) -> (", "-"]:
        for model in model_saying(word):
            assert_round_trips(model)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.text(min_size=1, max_size=6))
def test_any_text_can_be_a_name_or_level(word):
    for model in model_saying(word):
        assert_round_trips(model)


@pytest.mark.parametrize(
    "classes", [("number",), ("a",), (1,), (True,), ("true", "false"), ("1", "2"), (2, -1)]
)
def test_classes_keep_their_type(classes):
    assert_round_trips(Definition(Schema(Target("y", classes), ()), Tree((Leaf(0),))))


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        (Kind.NUMBER, (-math.inf, math.inf, 5e-324, 1.7976931348623157e308, 1e16, 1e22)),
        (Kind.FLOAT32, (-math.inf, math.inf, 1e300, 0.1, 1e-50)),
        (Kind.INTEGER, (-(2**53), 2**53)),
        (Kind.DATE, (date.min, date.max)),
        (Kind.TIMESTAMP, (datetime.min, datetime.max, datetime(2024, 1, 1, 0, 0, 0, 1))),
    ],
)
def test_extreme_constants(kind, values):
    rules = tuple(Rule(Compare("x", "<", value), 0) for value in values)
    assert_round_trips(Definition(Schema(Target("y", (0, 1)), (Input("x", kind),)), Ruleset(rules, Leaf(1))))


def test_the_shape_of_a_condition_is_kept():
    a, b = IsMissing("x"), Compare("x", ">", 1.0)
    conditions = (And((And((a, b)), a)), Or((a, Or((a, b)))), And((And(()), a)), Or(()), In("x", ()))
    schema = Schema(Target("y", (0, 1)), (Input("x", Kind.NUMBER),))
    assert_round_trips(Definition(schema, Ruleset(tuple(Rule(c, 0) for c in conditions), Leaf(1))))


def test_a_set_of_values_is_worded_exactly():
    for seed in range(200):
        maker = _Maker(random.Random(seed), "tree")
        condition = maker.atom(by_hand=True)
        input = maker.schema[condition.input]
        for values in (values_of(condition, input), ~values_of(condition, input)):
            assert values_of(condition_for(values, input), input) == values


def test_the_deepest_tree_has_a_small_file():
    nodes = []
    for depth in range(MAX_DEPTH):
        low, high = (Compare("x", sign, float(depth)) for sign in ("<=", ">"))
        nodes += [Split("x", (Branch(low, 2 * depth + 1), Branch(high, 2 * depth + 2))), Leaf(0, (1.0, 0.0))]
    schema = Schema(Target("y", (0, 1)), (Input("x", Kind.NUMBER),))
    model = Definition(schema, Tree((*nodes, Leaf(1, (0.0, 1.0)))))
    text = to_text(model)
    assert len(text) < 300 * MAX_DEPTH
    assert parse(text) == model


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace("  ", "\t").replace(", ", ",\t"),
        lambda text: text.replace(" -> ", "\u00a0->\u00a0"),
        lambda text: "\n\n" + text.replace("\n", "  \n \n").rstrip(),
        lambda text: text.rstrip() + " # the end",
        lambda text: re.sub(r" (->|<=|>|=) ", r"\1", text),
        lambda text: re.sub(r" (and|or|->) ", r"\n\1 ", text).replace(" {\n", "\n{\n"),
        lambda text: re.sub(r" (and|->) ", r" \1 # why\n", text).replace("north, ", "north,\n"),
        lambda text: text.replace("{north, south}", "{\nnorth,\nsouth,\n}"),
        lambda text: text.replace("otherwise decline", "otherwise -> decline").replace("T17", " 17"),
        lambda text: text.replace("otherwise decline", "otherwise ->\ndecline").replace(
            ", actual", ",\nactual"
        ),
        lambda text: text.replace("otherwise rules", "otherwise\nrules"),
    ],
)
def test_files_typed_by_hand(retype, tmp_path):
    (tmp_path / "m.c50").write_bytes(retype(EVERYTHING).encode())
    model = read_model(tmp_path / "m.c50")
    assert model == parse(EVERYTHING)
    assert fingerprint(model) == fingerprint(parse(EVERYTHING))


@pytest.mark.parametrize("sample", [EVERYTHING, SCORED], ids=["format 1", "format 2"])
def test_comments_stay_where_they_were(sample):
    assert to_text(parse(sample)) == sample
    lines = sample.splitlines()
    commented = "".join(f"# above {n}\n{line} # beside {n}\n" for n, line in enumerate(lines) if line)
    text = to_text(parse(commented + "# last"))
    assert re.findall("#.*", text) == [*re.findall("#.*", commented), "# last"]
    assert to_text(parse(text)) == text
    for n, line in enumerate(lines):
        if line and not line.lstrip().startswith(("counts", "soft")):
            assert f"# above {n}\n{line}  # beside {n}\n" in text


def test_a_hash_in_quotes_is_no_comment():
    model = parse('c50 1\ntarget y: "#1", "a\\"#" # real\ntree { always -> "#1" }')
    assert model.schema.target.classes == ("#1", 'a"#')
    assert model.schema.target.source.comments == ("# real",)


def test_fmt_marks_an_edit_and_leaves_the_fingerprint(tmp_path):
    path = tmp_path / "m.c50"
    path.write_text(EVERYTHING.replace("1000 -> approve", "1000->decline"))
    before = fingerprint(read_model(path))
    run("fmt", path, "--check", status=1)
    assert "income > 1000 -> decline override (approve 18.5)" in run("fmt", path).stdout
    run("fmt", path, "--write")
    run("fmt", path, "--check")
    assert fingerprint(read_model(path)) == before != fingerprint(parse(EVERYTHING))


def test_loading_needs_no_numpy():
    script = "import sys; from c50compile.language.files import read_model; read_model(sys.argv[1]); "
    subprocess.run(
        [sys.executable, "-c", script + "assert 'numpy' not in sys.modules", EVERYTHING_FILE], check=True
    )
