"""A model that never was text is valid just when the parser takes its text."""

import math
from dataclasses import replace

import pytest

from c50compile.ir.conditions import Compare, or_missing
from c50compile.ir.model import Committee, Definition, Rule, Ruleset, Threshold
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.language.validity import validated
from c50compile.support import limits
from c50compile.support.errors import C50Error
from tests.helpers.random_models import KINDS, random_model

X, C = Input("x", Kind.NUMBER), Input("c", Kind.CATEGORY, ("a", "b"))
LOW, HIGH = Compare("x", "<=", 1.0), Compare("x", ">", 1.0)
NO = Leaf(0, (3.0, 1.0))


def stump(low=LOW, high=HIGH, leaf=NO, **stated):
    return Tree((Split("x", (Branch(low, 1), Branch(high, 2)), **stated), leaf, NO))


def rules(*conditions, **figures):
    return Ruleset(tuple(Rule(condition, 0, **figures) for condition in conditions), NO)


def model(body=None, inputs=(X, C), classes=("no", "yes"), **header):
    return Definition(Schema(Target("y", classes), inputs), body or stump(), **header)


FAULTY = {
    "both take": model(stump(high=Compare("x", ">", 0.0))),
    "no branch here takes": model(stump(high=Compare("x", ">", 2.0))),
    "where missing values go": model(stump(leaf=Leaf(0))),
    "hold 8 rows": model(stump(counts=(1.0, 1.0))),
    "lower bound first": model(stump(soft=(2.0, 0.0))),
    "a count cannot be": model(stump(leaf=Leaf(0, (1.0, math.nan)))),
    "infinite": model(Tree((Leaf(math.inf),)), classes=()),
    "automatically": model(stump(leaf=replace(NO, name="leaf_7"))),
    "two rules": model(rules(LOW, HIGH, name="twin")),
    "part of cover": model(rules(LOW, cover=1.0, correct=2.0)),
    "no order": model(rules(Compare("c", "<", "b"))),
    "cannot be": model(rules(Compare("c", "=", "z"))),
    "compared with": model(rules(Compare("x", "=", math.nan))),
    "is no input": model(rules(Compare("z", "=", 1.0))),
    "two columns": model(inputs=(X, X)),
    "listed twice": model(classes=("no", "no")),
    "empty text": model(inputs=(X, replace(C, levels=("",)))),
    "above 0": model(threshold=Threshold(0, 0.0)),
    "costs nothing": model(costs=((1.0, 1.0), (1.0, 0.0))),
    "cannot blend": model(Committee((stump(),), "average")),
    "only trees": model(Committee((rules(LOW),), "average")),
    "the limit is": model(Committee((Tree((NO,)),) * (limits.MAX_MEMBERS + 1))),
}


@pytest.mark.parametrize("words", FAULTY)
def test_what_the_parser_refuses_is_not_valid(words):
    with pytest.raises(C50Error):
        parse(to_text(FAULTY[words]))
    with pytest.raises(C50Error, match=f"^the source .*{words}"):
        validated(FAULTY[words], "the source")


@pytest.mark.parametrize("kind", KINDS)
def test_what_the_parser_takes_is_valid(kind):
    for sound in (
        model(stump(or_missing("x", LOW), leaf=Leaf(0))),
        *(random_model(n, kind) for n in range(10)),
    ):
        assert validated(sound) == parse(to_text(sound))


@pytest.mark.parametrize("levels", [(0, 0.5), (0, "a")], ids=str)
def test_levels_that_would_read_back_as_text_are_not_valid(levels):
    with pytest.raises(C50Error, match='every level of "c" must be text, or every one an integer'):
        validated(model(inputs=(X, replace(C, levels=levels))))
