"""Graphs against the reference evaluator. Tests named `agree` or `empty` also run in onnxruntime 1.20."""

from dataclasses import replace

import onnx
import onnxruntime
import pandas as pd
import pytest
from onnx.reference import ReferenceEvaluator

import c50compile
from c50compile.ir.conditions import Compare
from c50compile.ir.model import Definition, Rule, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Leaf
from c50compile.ir.values import up_to
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.plan.routes import Route, RouteBranch, RouteNode
from c50compile.targets.onnx import batches, blending, tree_operators
from c50compile.targets.onnx.backend import OnnxBackend
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.graph import Graph, declared
from c50compile.targets.onnx.runtimes import Runtime
from c50compile.targets.onnx.signature import Signature
from tests.helpers import large_models
from tests.helpers.agreement import assert_agrees
from tests.helpers.random_models import KINDS, random_model

CORE = OnnxBackend(profile="core")
NARROW = OnnxBackend(profile="core", matrix=True, numbers="float32")

LARGE = {
    "deep": lambda: large_models.deep_tree(1500),
    "trials": lambda: large_models.bushy_trees(100, 6),
    "routed trials": lambda: large_models.bushy_trees(70, 6, missing="heaviest", kind=Kind.FLOAT32),
    "leaves": lambda: large_models.bushy_trees(2, 2100),
    "classes": lambda: large_models.bushy_trees(1, 60, classes=200, numbers=100),
    "levels": lambda: large_models.many_levels(300, 300),
    "sets": lambda: large_models.many_levels(300, 3),
    "rules": lambda: large_models.many_rules(1100),
}


def graph_of(definition, backend, outputs=None):
    plan = lower(definition, outputs or available_outputs(definition))
    return onnx.load_model_from_string(backend.emit(plan, "m.onnx")["m.onnx"])


def operators(graph):
    inner = (
        each for node in graph.node for a in node.attribute if a.HasField("g") for each in operators(a.g)
    )
    return [*graph.node, *inner]


@pytest.mark.parametrize("kind", KINDS)
def test_random_models_agree(kind):
    assert_agrees(random_model(0, kind), OnnxBackend())
    assert_agrees(random_model(1, kind), OnnxBackend(numbers="float32"))


@pytest.mark.parametrize("kind", KINDS)
def test_random_models_in_the_core_profile(kind):
    assert_agrees(random_model(4, kind), CORE)


@pytest.mark.long
@pytest.mark.parametrize("backend", [OnnxBackend(), CORE], ids=["ml-agree", "core"])
@pytest.mark.parametrize("name", LARGE)
def test_large_models(name, backend, monkeypatch, tmp_path):
    monkeypatch.setattr(batches, "_BYTES_AT_ONCE", 1)  # Several pieces, the last not full.
    large_models.assert_agrees_on_random_rows(LARGE[name](), backend, 33, tmp_path)


@pytest.mark.parametrize("kind", ["tree", "soft tree", "regression tree", "boosted trees"])
def test_blends_agree_when_only_the_scores_above_zero_are_stored(kind, monkeypatch):
    monkeypatch.setattr(blending, "_SPARSE_COST", -1000)
    assert_agrees(random_model(2, kind), OnnxBackend())
    assert_agrees(random_model(3, kind), CORE)


@pytest.mark.parametrize("kind", KINDS)
def test_blends_agree_when_only_their_paths_are_followed(kind, following_paths):
    assert_agrees(random_model(5, kind), OnnxBackend())
    assert_agrees(random_model(6, kind), OnnxBackend(numbers="float32"))


def test_paths_agree_in_a_matrix_and_among_many_levels(following_paths, tmp_path):
    assert_agrees(large_models.bushy_trees(3, 9, kind=Kind.FLOAT32), OnnxBackend(matrix=True))
    large_models.assert_agrees_on_random_rows(large_models.many_levels(300, 40), OnnxBackend(), 200, tmp_path)


@pytest.mark.parametrize("kind", ["routed tree", "hand-written tree", "boosted trees", "forest"])
def test_mirrored_cuts_agree(kind, monkeypatch):
    monkeypatch.setattr(tree_operators, "_LEAST_MIRRORED_TREES", 0)
    monkeypatch.setattr(tree_operators, "_MOST_COLUMNS_A_TREE", 100)
    assert_agrees(random_model(7, kind), OnnxBackend())
    assert_agrees(random_model(8, kind), OnnxBackend(numbers="float32"))


@pytest.mark.parametrize("numbers", ["double", "float32"])
def test_a_sum_of_many_trees_is_mirrored_and_agrees(numbers):
    definition, backend = large_models.bushy_sum(9, 8), OnnxBackend(matrix=True, numbers=numbers)
    assert any(
        list(node.input) == ["X"]
        for node in graph_of(definition, backend).graph.node
        if node.op_type == "Neg"
    )
    assert_agrees(definition, backend)


def test_the_votes_of_thousands_of_trees_add_up_exactly():
    schema = Schema(Target("y", (0, 1)), (Input("x", Kind.FLOAT32),))
    node = RouteNode(0, (RouteBranch(low := up_to(schema["x"], 0), ~0), RouteBranch(~low, ~0)))
    graph = Graph(["x"])
    columns = InputTensors(graph, Signature(schema, "ml", "double", None, {}, {}, [0]))
    sums = tree_operators.exact_sums(columns, [Route(0, (node,), ())] * 5001, [[[(0, 9_007_103)]]] * 5001, 1)
    inputs = [declared(columns.codes(0), ["N", 1])]
    proto = onnx.helper.make_graph(graph.nodes, "g", inputs, [declared(sums, None)], graph.initializers)
    opsets = [onnx.helper.make_opsetid("", 16), onnx.helper.make_opsetid("ai.onnx.ml", 3)]
    model = onnx.helper.make_model(proto, opset_imports=opsets, ir_version=8)
    (found,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": [[1.0]]})
    assert found.item() == 5001 * 9_007_103


def test_blending_takes_room_by_the_counts_and_not_by_the_classes():
    few, many = (large_models.bushy_trees(1, 4100, classes) for classes in (5, 100))
    for backend in (OnnxBackend(), CORE):
        sizes = [graph_of(each, backend, Outputs()).ByteSize() for each in (few, many)]
        assert sizes[1] < 1.5 * sizes[0]


@pytest.mark.parametrize("odd", ["Tromsø", "Oslo ", "Os", "Oslo\0x", "Oslo" * 50])
def test_text_from_a_frame_agrees_letter_for_letter(odd):
    city = Input("city", Kind.CATEGORY, ("Oslo", odd))
    rules = Ruleset((Rule(Compare("city", "=", odd), 1),), Leaf(0), "first")
    graph = graph_of(Definition(Schema(Target("y", (0, 1)), (city,)), rules), OnnxBackend(), Outputs())
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    feeds = c50compile.onnx_inputs(session, pd.DataFrame({"city": [odd, odd, "Oslo", None, "Rome", odd]}))
    assert session.run(None, feeds)[0].tolist() == [1, 1, 0, 0, 0, 1]


@pytest.mark.parametrize("name", [*KINDS, "trials", "leaves"])
def test_graphs_pass_the_full_checker_and_take_empty_batches(name, tmp_path):
    definition = LARGE[name]() if name in LARGE else random_model(3, name)
    for backend in (OnnxBackend(), CORE):
        for outputs in (Outputs(), available_outputs(definition)):
            model = graph_of(definition, backend, outputs)
            onnx.checker.check_model(model, full_check=True)
            onnx.save(model, tmp_path / "m.onnx")
            assert backend.run(tmp_path / "m.onnx", definition.schema, []).predictions == []


@pytest.mark.parametrize("kind", KINDS)
def test_the_core_profile_has_only_what_small_runtimes_have(kind):
    model = graph_of(random_model(0, kind), CORE)
    assert [opset.domain for opset in model.opset_import] == [""]
    assert not {node.op_type for node in operators(model.graph)} & {"IsNaN", "If", "Loop", "NonZero"}
    tensors = [*model.graph.input, *model.graph.output]
    assert onnx.TensorProto.STRING not in [tensor.type.tensor_type.elem_type for tensor in tensors]


def test_a_float32_tree_has_no_doubles_for_runtimes_that_would_round_them():
    model = graph_of(large_models.bushy_trees(1, 20, missing="heaviest"), NARROW)
    assert onnx.TensorProto.DOUBLE not in [tensor.data_type for tensor in model.graph.initializer]


SETS = """c50 1
target y: no, yes
input colour: category red, green, blue, grey
input x: float32
missing heaviest

tree {
  colour in {red, blue} or colour is missing {
    x <= 0 or x is missing -> yes
    x > 0 -> no
  }
  colour = green -> yes
  else -> no
}
"""


def test_sets_with_missing_values_agree_without_equality_nodes():
    """onnxruntime merges equality nodes, and then forgets where NaN goes."""
    definition = c50compile.loads(SETS).definition
    assert_agrees(definition, OnnxBackend())
    model = graph_of(definition, OnnxBackend())
    (tree,) = (node for node in model.graph.node if node.op_type.startswith("Tree"))
    assert set(onnx.helper.get_node_attr_value(tree, "nodes_modes")) == {b"BRANCH_LEQ", b"LEAF"}
    # Version 5 is absent from onnxruntime 1.20, and has been wrong in later ones.
    assert {opset.domain: opset.version for opset in model.opset_import}["ai.onnx.ml"] == 3


def test_the_reference_implementation_takes_nan_and_the_code_zero():
    class InReference(OnnxBackend):
        def runtime_for(self, path, signature):
            evaluator = ReferenceEvaluator(str(path))
            return Runtime("onnx.reference", lambda feeds: evaluator.run(None, feeds))

    assert_agrees(c50compile.loads(SETS).definition, InReference())


@pytest.mark.parametrize("classes", [("no", "yes"), (7, -1), (False, True)])
@pytest.mark.parametrize("tie_class", [0, 1])
def test_two_class_vote_counts_agree(classes, tie_class):
    """onnxruntime reads the sums of exactly two classes as a probability."""
    definition = large_models.bushy_trees(4, 8, classes=2, missing="heaviest")
    schema = replace(definition.schema, target=replace(definition.schema.target, classes=classes))
    for mode, smoothing in (("vote", "prior"), ("average", "none")):
        members = tuple(replace(tree, smoothing=smoothing) for tree in definition.body.members)
        body = replace(definition.body, members=members, mode=mode, tie_class=tie_class)
        rows = large_models.random_rows(definition, 100)
        assert_agrees(replace(definition, schema=schema, body=body), OnnxBackend(matrix=True), rows)
