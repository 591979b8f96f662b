"""Faults planted in derived inputs, decisions, factors and sums are caught, and named."""

import math
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import pytest

import c50compile
from c50compile.data import derived
from c50compile.ir.model import Definition
from c50compile.ir.reference import Reference
from c50compile.ir.trees import Leaf
from c50compile.plan.lower import lower
from c50compile.targets.base import Backend
from c50compile.verify.probes import probe_rows
from c50compile.verify.results import Status
from c50compile.verify.run import library_scorer, verify
from tests.helpers.scored_models import SCORED_KINDS, scored_model

LOANS = """c50 2
target default: bad, good
event bad
input debt: number
input income: number
input rent: number
input months: integer
derive ratio = debt / (income - rent)
derive pace = months / 12
missing heaviest
decide approve, refer, decline {
  thin: pace < 0.5 -> refer
  deep: ratio > 0.45 -> decline
  risky: probability bad >= 0.2 -> decline
  doubt: probability bad >= 0.08 -> refer
  otherwise approve
}
"""
TREE = (
    LOANS
    + """tree {
  income <= 30000 {
    ratio <= 0.3 -> good (bad 200, good 800)
    ratio > 0.3 -> bad (bad 60, good 40)
  }
  income > 30000 -> good (bad 10, good 990)
}
"""
)


def a_sum(count):
    random = np.random.default_rng(0)

    def tree(number):
        first, second = random.permutation(["debt", "income", "rent"])[:2]
        a, b, c = random.uniform(-0.6, 0.6, 3).round(4)
        return f"""tree {{
  {first} <= {number}00.5 {{
    {second} <= {number}10.5 -> {a} (cover 5)
    {second} > {number}10.5 -> {b} (cover 4)
  }}
  {first} > {number}00.5 -> {c} (cover 3)
}}
"""

    return LOANS + "sum logistic {\nstart -3.5\n" + "".join(map(tree, range(1, count + 1))) + "}\n"


SUM = a_sum(30)


def model_of(text):
    return c50compile.loads(text).definition


@dataclass
class Impostor(Backend):
    """A target that scores another model, and may then spoil its answers."""

    other: Definition
    spoil: object = None
    title, suffix, prints_every_plan = "impostor", ".txt", True

    def emit(self, plan, file_name):
        self.outputs = plan.outputs
        return {file_name: ""}

    @contextmanager
    def started(self, path, schema):
        with library_scorer(lower(self.other, self.outputs)) as score:
            yield lambda rows: self.spoil(score(rows)) if self.spoil else score(rows)


def result_of(text, other=None, spoil=None):
    return verify(model_of(text), [Impostor(model_of(other or text), spoil)], library=False).results[0]


def caught(text, right, wrong):
    assert text.count(right)
    result = result_of(text, text.replace(right, wrong))
    assert result.status is Status.DIFFERS
    return result.difference


@pytest.mark.parametrize("kind", SCORED_KINDS)
def test_the_library_agrees(kind):
    for seed in range(3):
        assert (verification := verify(scored_model(seed, kind), [])), str(verification)


def test_every_output_is_compared():
    result = result_of(TREE)
    assert result.status is Status.AGREES
    assert result.outputs == (
        "prediction",
        "probabilities",
        "reason",
        "decision",
        "decision reason",
        "factors",
    )


@pytest.mark.parametrize("way", [-math.inf, math.inf])
@pytest.mark.parametrize(
    ("text", "cut", "blamed"),
    [
        (TREE, "0.3", "split_2 (line 20): ratio <= 0.3, where ratio = debt / (income - rent)"),
        (TREE, "0.45", "decide, deep (line 13): ratio > 0.45, where ratio = debt / (income - rent)"),
        (SUM, "0.45", "decide, deep (line 13)"),
    ],
    ids=["tree", "decision", "decision on a sum"],
)
def test_a_cut_on_a_derived_input_that_moves_by_one_double(text, cut, blamed, way):
    assert blamed in caught(text, f" {cut} ->", f" {math.nextafter(float(cut), way)!r} ->").node


def test_a_cut_on_what_is_derived_from_an_integer():
    assert caught(TREE, "pace < 0.5", "pace <= 0.5").row["months"] == 6


@pytest.mark.parametrize("wrong", ["debt / (income + rent)", "debt * (1 / (income - rent))"])
def test_a_formula_that_is_wrong_or_only_rounded_otherwise(wrong):
    assert "ratio = debt / (income - rent)" in caught(TREE, "debt / (income - rent)", wrong).node


def test_a_formula_is_blamed_when_several_of_its_tests_go_wrong():
    node = caught(TREE, "debt / (income - rent)", "debt / (income - rent) * 100").node
    assert node == "the derived input (line 8) ratio = debt / (income - rent)"


def test_a_zero_divisor_that_gives_infinity(monkeypatch):
    model = model_of(TREE)
    rows = [
        row for row in probe_rows(model) if row[0] and row[1] == row[2] and row[1] and math.isfinite(row[1])
    ]
    monkeypatch.setitem(derived._OPERATIONS, "-", lambda left, right: left - right + 1e-300)
    assert rows and verify(model, [], rows, most_probes=1).results[0].differing_rows


def test_each_operand_is_missing_alone():
    patterns = {
        tuple(value is None or value != value for value in row[:3]) for row in probe_rows(model_of(TREE))
    }
    assert patterns >= {(True, False, False), (False, True, False), (False, False, True)}


def test_a_band_that_leaves_out_a_leaf_on_its_edge():
    difference = caught(TREE, ">= 0.2", "> 0.2")
    assert (difference.output, difference.expected, difference.got) == ("decision", "decline", "refer")
    assert difference.node == "decide, risky (line 14): probability bad >= 0.2"


@pytest.mark.parametrize(("right", "wrong"), [("0.2", "0.201"), ("0.2", "0.199"), ("0.08", "0.081")])
def test_a_band_of_a_sum_that_moves_a_little(right, wrong):
    assert f"probability bad >= {right}" in caught(SUM, f">= {right} ", f">= {wrong} ").node


def test_a_wrong_decision_reason():
    difference = caught(TREE, "deep:", "steep:")
    assert (difference.output, difference.expected, difference.got) == ("decision reason", "deep", "steep")


def test_factors_in_the_wrong_order():
    difference = result_of(
        TREE, spoil=lambda got: replace(got, factors=[f[::-1] for f in got.factors])
    ).difference
    assert difference.output == "factors"
    assert difference.expected == difference.got[::-1]


def test_an_output_that_is_left_out():
    result = result_of(TREE, spoil=lambda got: replace(got, decisions=None))
    assert result.status is Status.DIFFERS and result.note.endswith("gave none: decision")


def test_a_scorecards_points():
    model = scored_model(0, "scorecard")
    impostor = Impostor(model, lambda got: replace(got, points=[points + 0.01 for points in got.points]))
    assert verify(model, [impostor], library=False).results[0].difference.output == "score"


def test_a_cut_in_one_tree_of_a_sum():
    assert caught(SUM, "1710.5", "1710.5000001").node.startswith("tree 17, split_2")


def test_a_number_in_one_leaf_of_a_sum():
    model = model_of(SUM)
    members, nodes = list(model.body.members), list(model.body.members[20].nodes)
    nodes[2] = replace(nodes[2], answer=nodes[2].answer + 0.001)
    members[20] = replace(members[20], nodes=tuple(nodes))
    impostor = Impostor(replace(model, body=replace(model.body, members=tuple(members))))
    blamed = verify(model, [impostor], library=False).results[0].difference.node.split("; or ")
    assert "tree 21, leaf_1 (line 162)" in blamed and len(blamed) <= 3  # Others hold nearly the same rows.


def test_probes_reach_every_leaf_of_a_sum():
    model = model_of(a_sum(120))
    reference = Reference(model)
    rows = list(map(reference.named, probe_rows(model)))
    for tree in model.body.members:
        leaves = {at for at, node in enumerate(tree.nodes) if isinstance(node, Leaf)}
        assert {reference.term_leaf(tree, values) for values in rows} == leaves
