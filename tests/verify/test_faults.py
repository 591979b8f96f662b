"""A check is worth what it catches: seed faults in emitted files and in lowering, and see each caught."""

import math
import re
from dataclasses import replace

import onnx
import pytest

import c50compile
from c50compile.ir.conditions import Compare
from c50compile.ir.reference import Reference
from c50compile.ir.trees import Split
from c50compile.plan import lower, lower_trees, predicates
from c50compile.verify.probes import probe_rows
from c50compile.verify.results import Status
from c50compile.verify.run import verify
from tests.helpers.cli import PENGUINS, run
from tests.helpers.random_models import random_model

MODEL = """c50 1
target y: a, b, c
input x: number
input z: number
input k: category p, q, r
tree (smoothing prior) {
  x <= 1.25 {
    z <= 7.625 -> a (a 9, b 1)
    z > 7.625 {
      k = p -> a (a 3)
      k in {q, r} -> b (b 4)
    }
  }
  x > 1.25 -> c (c 20, a 2)
}
"""


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.c50").write_text(MODEL)
    return tmp_path / "m.c50"


def move_cut_in_text(path):
    text, changes = re.subn(r"7\.625|0x1\.e80*p\+?2", "7.626", path.read_text())
    assert changes
    path.write_text(text)


def move_cut_in_graph(path):
    graph = onnx.load(path)
    for attribute in (attribute for node in graph.graph.node for attribute in node.attribute):
        if attribute.name == "nodes_values_as_tensor":
            cuts = onnx.numpy_helper.to_array(attribute.t).copy()
            cuts[cuts == 7.625] = 7.626
            attribute.t.CopyFrom(onnx.numpy_helper.from_array(cuts))
    onnx.save(graph, path)


@pytest.mark.parametrize(
    ("name", "options"),
    [("m.py", []), ("m.sql", []), ("m.sql", ["--dialect", "sqlite"]), ("m.c", []), ("m.onnx", [])],
)
def test_a_cut_changed_by_hand_is_caught_and_named(model, name, options):
    emitted = model.with_name(name)
    run("emit", model, "-o", emitted, *options)
    assert "agrees" in run("verify", model, "--file", emitted).stdout
    (move_cut_in_graph if name == "m.onnx" else move_cut_in_text)(emitted)
    printed = run("verify", model, "--file", emitted, status=1).stdout
    assert "DIFFERS" in printed
    assert "at split_2 (line 8): z <= 7.625" in printed


def test_a_file_from_another_model_differs(model):
    run("emit", model, "-o", model.with_name("m.py"))
    model.write_text(MODEL.replace("k = p -> a", "k = p -> c"))
    assert (
        "the model gives 'c', the target 'a'"
        in run("verify", model, "--file", model.with_name("m.py"), status=1).stdout
    )


def test_a_broken_file_fails(model):
    model.with_name("m.py").write_text("def predict(:\n")
    assert "DIFFERS" in run("verify", model, "--file", model.with_name("m.py"), status=1).stdout


def test_a_target_that_cannot_run_never_passes(model, monkeypatch):
    monkeypatch.setenv("CC", "no-such-compiler")
    printed = run("verify", model, "--to", "c", "--to", "python", status=2).stdout
    assert re.search(r"^c +NOT CHECKED", printed, re.MULTILINE)
    assert "no-such-compiler" in printed
    assert "Every target agrees" not in printed


@pytest.mark.parametrize("target", ["c", "onnx"])
def test_narrowing_to_float32_fails_only_if_it_changes_a_users_row(model, target):
    loaded = c50compile.load(model)
    assert loaded.verify({"x": [1.2], "z": [0.1], "k": ["p"]}, to=target, numbers="float32")
    (result,) = loaded.verify(
        {"x": [1.2500000001], "z": [0.1], "k": ["p"]}, to=target, numbers="float32"
    ).results
    assert result.status is Status.DIFFERS
    assert result.difference.where.startswith("data row 1, which the target's input types cannot hold")


def strict_for_inclusive(original):
    def faulty(condition, input):
        if isinstance(condition, Compare) and condition.operator == "<=":
            condition = replace(condition, operator="<")
        return original(condition, input)

    return faulty


@pytest.mark.parametrize(
    ("kind", "module", "name", "spoil"),
    [
        ("voting rules", predicates, "values_of", strict_for_inclusive),
        ("tree", lower_trees, "EMPTY_WEIGHT", lambda _: 2.0),
        ("routed tree", lower_trees, "unseen", lambda _: lambda input: lower_trees.MISSING),
        ("boosted trees", lower, "whole_vote", lambda original: lambda p: original(round(p, 2))),
        ("costs", lower_trees, "scaled_costs", lambda _: lambda costs: None),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_a_fault_in_lowering_is_caught(kind, module, name, spoil, monkeypatch):
    models = [random_model(seed, kind) for seed in range(12)]
    rows = [probe_rows(model) for model in models]
    monkeypatch.setattr(module, name, spoil(getattr(module, name)))
    assert any(verify(model, [], probes).differs for model, probes in zip(models, rows, strict=True))


def test_probes_reach_every_leaf_and_see_every_cut_move_by_one_double():
    model = c50compile.train(PENGUINS, "species", min_cases=1, confidence=1, global_pruning=False).definition
    tree, rows = model.body, probe_rows(model)
    decisions = [Reference(model).predict(row) for row in rows]
    assert {reason for reason in tree.reasons if reason.startswith("leaf")} <= {d.reason for d in decisions}
    cuts = [
        at
        for at, node in enumerate(tree.nodes)
        if isinstance(node, Split) and node.input.endswith(("_mm", "_g"))
    ]
    assert len(cuts) > 5
    for at in cuts:
        for way in (-math.inf, math.inf):
            split = tree.nodes[at]
            moved = math.nextafter(split.branches[0].condition.value, way)
            branches = tuple(replace(b, condition=replace(b.condition, value=moved)) for b in split.branches)
            nodes = (*tree.nodes[:at], replace(split, branches=branches), *tree.nodes[at + 1 :])
            changed = Reference(replace(model, body=replace(tree, nodes=nodes)))
            assert any(
                changed.predict(row).answer != d.answer for row, d in zip(rows, decisions, strict=True)
            )


def test_probes_of_rules_fire_each_rule_none_and_a_tie():
    rules = (
        "x > 1 -> a (cover 8, correct 8)\nz > 1 and k = q -> b (cover 8, correct 8)\nk = r -> c\notherwise c"
    )
    model = c50compile.loads(MODEL[: MODEL.index("tree")] + f"rules vote {{\n{rules}\n}}").definition
    decisions = [Reference(model).predict(row) for row in probe_rows(model)]
    assert {decision.reason for decision in decisions} == {"rule_1", "rule_2", "rule_3", "default"}
    assert any(d.probabilities[0] == d.probabilities[1] > 0.4 for d in decisions)


def test_sampled_probes_are_owned_up_to(model):
    assert re.search(
        r"probe rows \(of \d+; --probes", run("verify", model, "--to", "python", "--probes", 20).stdout
    )
