from dataclasses import replace

import pytest

from c50compile.ir.arithmetic import VOTE_UNIT, whole_vote
from c50compile.ir.reference import Reference
from c50compile.language.parser import parse
from c50compile.plan.lower import lower
from c50compile.plan.plan import Combine, Outputs
from c50compile.plan.routes import Outcome
from c50compile.support.errors import C50Error
from c50compile.verify.run import verify
from tests.helpers.random_models import random_model

HEADER = "c50 1\ntarget y: a, b\ninput x: number\ninput z: number\nmissing heaviest\n"


def planned(body, **outputs):
    return lower(parse(HEADER + body), Outputs(**outputs))


def test_branches_with_one_outcome_merge_unless_the_outputs_tell_them_apart():
    body = "tree {\n x <= 1 -> a (a 3)\n x > 1 -> a (a 2, b 1)\n}"
    assert planned(body).last == Outcome(0)
    assert len(planned(body, probabilities=True).last.route.nodes) == 1


def test_a_test_that_the_path_implies_is_dropped():
    inner = "z <= 0 -> b (b 9)\n z > 0 {\n x <= 5 -> a (a 1)\n x > 5 -> b (b 1)\n}"
    route = planned(f"tree {{\n x <= 1 {{\n{inner}\n}}\n x > 1 -> a (a 20)\n}}").last.route
    assert [node.input for node in route.nodes] == [0, 1]


def test_two_cuts_that_ask_one_question_become_one():
    body = "tree {\n x <= 1 -> a (a 9)\n x > 1 {\n x <= 5 -> a (a 1)\n x > 5 -> b (b 1)\n}\n}"
    (node,) = planned(body).last.route.nodes
    assert node.segments()[0] == [5]


def test_rules_that_cannot_fire_are_dropped():
    (stage,) = planned("rules first {\n x < 1 and x > 2 -> a\n x > 1 and x > 2 -> b\n otherwise a\n}").stages
    ((check,),) = [rule.predicate.parts for rule in stage.rules]
    assert check.values.edges == (2,)


def test_outputs_that_a_model_lacks_are_refused():
    with pytest.raises(C50Error, match="no single reason"):
        lower(random_model(0, "forest"), Outputs(reason=True))
    with pytest.raises(C50Error, match="no probabilities"):
        lower(random_model(0, "regression tree"), Outputs(probabilities=True))


def test_a_tree_deeper_than_pythons_stack():
    depth = 1500
    lines = [
        f"{'xz'[at % 2]} <= {at} -> {'ab'[at % 3 % 2]} (a 1, b 1)\n{'xz'[at % 2]} > {at} {{"
        for at in range(depth)
    ]
    model = parse(HEADER + "tree {\n" + "\n".join(lines)[:-1] + "-> a (a 9)" + "\n}" * depth)
    assert max(lower(model, Outputs()).last.route.nesting) == 1
    assert verify(model, [], most_probes=200).passed


def test_the_bound_on_a_committees_votes_holds_where_rounded_shares_pile_up():
    levels = 60  # At each, the branches hold a little more than the stated counts.
    opening = "".join(
        f"counts (a {1000 - at})\nx <= {at} -> a (a 1.4)\nx > {at} {{\n" for at in range(levels)
    )
    tree = f"tree (smoothing none) {{\n{opening}x <= 99 -> a (a 900)\nx > 99 -> a (a 40)\n" + "}\n" * (
        levels + 1
    )
    model = parse(f"c50 1\ntarget y: a, b\ninput x: number\ncommittee vote {{\n{tree}{tree}}}\n")
    vote = whole_vote(Reference(model).member_prediction(model.body.members[0], {"x": None}).confidence)
    assert vote > 1.02 * VOTE_UNIT
    assert lower(model, Outputs()).last.most_votes >= 2 * vote


COMMITTEE = """c50 2
target y: {}
input x: number
missing heaviest
committee {} {{
  tree {{ x <= 1 -> {}
    x > 1 -> {} }}
}}
"""


@pytest.mark.parametrize(
    ("words", "outputs", "combine"),
    [
        (("a, b", "vote", "a (a 2)", "b (b 2)"), Outputs(), Combine.MARGIN),
        (("a, b", "vote", "a (a 2)", "b (b 2)"), Outputs(probabilities=True), Combine.TOTALS),
        (("a, b, c", "average", "a (a 2)", "b (b 2)"), Outputs(), Combine.TOTALS),
        (("number", "average", "1 (cover 2)", "2 (cover 2)"), Outputs(), Combine.MEAN),
    ],
)
def test_lowering_chooses_how_members_combine(words, outputs, combine):
    assert lower(parse(COMMITTEE.format(*words)), outputs).last.combine is combine


def test_an_unknown_way_to_combine_is_never_taken_for_a_mean():
    model = parse(COMMITTEE.format("number", "average", "1 (cover 2)", "2 (cover 2)"))
    model = replace(model, body=replace(model.body, mode="median"))
    with pytest.raises(AssertionError, match="median"):
        lower(model, Outputs())
    with pytest.raises(AssertionError, match="median"):
        Reference(model).predict((0.0,))
