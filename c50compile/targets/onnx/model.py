"""From a plan to a whole ONNX model."""

import numpy as np
import onnx
from onnx import helper

from c50compile import __version__
from c50compile.ir.schema import Level
from c50compile.plan.plan import CommitteePlan, Plan
from c50compile.plan.routes import RouteLeaf
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.committees import votes_of
from c50compile.targets.onnx.graph import BOOL, INT, ML_DOMAIN, TEXT, Graph, Tensor, declared
from c50compile.targets.onnx.results import results_of
from c50compile.targets.onnx.signature import Signature
from c50compile.targets.onnx.tree_operators import winning_label

# Those of onnx 1.11, the first whose tree operators take doubles.
_IR_VERSION, _OPSET, _ML_OPSET = 8, 16, 3


def onnx_model(plan: Plan, signature: Signature) -> onnx.ModelProto:
    schema, classes = plan.schema, plan.schema.target.classes
    graph = Graph([*schema.positions, signature.matrix or "", *signature.outputs.values()])
    columns = InputTensors(graph, signature)
    outputs = []
    if (label := _label_in_one_operator(plan, columns)) is not None:
        outputs.append(declared(graph.name_as(label, signature.outputs["label"]), ["N"]))
    else:
        for key, tensor in results_of(plan, columns).items():
            with graph.step(key):
                tensor = _spelled(graph, tensor, tuple(signature.choices(key)), signature)
                shape: list[str | int] = ["N", len(classes)] if key == "probabilities" else ["N"]
                outputs.append(declared(graph.name_as(tensor, signature.outputs[key]), shape))
    proto = helper.make_graph(graph.nodes, "c50compile", _inputs(signature), outputs, graph.initializers)
    proto.doc_string = f"Predicts {schema.target.name}. To change it, edit the model and compile that again."
    _drop_unused(proto, {output.name for output in outputs})
    opsets = [helper.make_opsetid("", _OPSET)]
    if signature.profile != "core":
        opsets.append(helper.make_opsetid(ML_DOMAIN, _ML_OPSET))
    model = helper.make_model(
        proto,
        opset_imports=opsets,
        ir_version=_IR_VERSION,
        producer_name="c50compile",
        producer_version=__version__,
    )
    helper.set_model_props(model, {"fingerprint": plan.fingerprint} | signature.metadata())
    return model


def _inputs(signature: Signature) -> list[onnx.ValueInfoProto]:
    inputs = signature.inputs
    if signature.matrix:
        return [declared(Tensor(signature.matrix, signature.dtype(inputs[0])), ["N", len(inputs)])]
    return [declared(Tensor(i.name, signature.dtype(i)), ["N", 1], signature.description(i)) for i in inputs]


def _spelled(graph: Graph, positions: Tensor, choices: tuple[Level, ...], signature: Signature) -> Tensor:
    if not choices:
        return positions
    if isinstance(choices[0], str) and not signature.has_text:
        choices = tuple(range(len(choices)))
    dtype = TEXT if isinstance(choices[0], str) else BOOL if isinstance(choices[0], bool) else INT
    # tract cannot hand out an int64 that came from a cast, so the core profile always looks it up.
    if signature.profile != "core" and choices == tuple(range(len(choices))):
        return graph.cast(positions, dtype)
    return graph.gather(np.array(choices, dtype), positions)


def _label_in_one_operator(plan: Plan, columns: InputTensors) -> Tensor | None:
    """A forest's labels, where nothing else is wanted. For single rows, each operator saved counts."""
    committee, classes, signature = plan.last, plan.schema.target.classes, columns.signature
    routes = [tree.route for tree in plan.trees if tree.blending is None]
    if not isinstance(committee, CommitteePlan) or len(routes) < len(committee.members) or not classes:
        return None
    if plan.stages or plan.threshold or len(signature.outputs) > 1 or signature.profile == "core":
        return None
    if not any(route.nodes for route in routes):
        return None
    order = sorted(range(len(classes)), key=lambda label: label != committee.tie_class)
    places = {label: place for place, label in enumerate(order)}

    def excess(leaf: RouteLeaf) -> list[tuple[int, int]]:
        """What every class gets decides nothing."""
        votes = votes_of(leaf)
        least = min(vote for _, vote in votes) if len(votes) == len(classes) else 0
        return [(places[label], vote - least) for label, vote in votes if vote > least]

    weights = [[excess(leaf) for leaf in route.leaves] for route in routes]
    labels = [classes[c] if isinstance(classes[c], str) else int(classes[c]) for c in order]
    with columns.graph.step("committee"):
        label = winning_label(columns, routes, weights, labels, committee.most_votes)
        return columns.graph.cast(label, BOOL) if isinstance(classes[0], bool) else label


def _drop_unused(graph: onnx.GraphProto, needed: set[str]) -> None:
    """Remove what leads to no output, of which runtimes would warn. `needed` gains all that is read."""
    for at in reversed(range(len(graph.node))):
        node = graph.node[at]
        if needed.isdisjoint(node.output):
            del graph.node[at]
            continue
        needed.update(node.input)
        for body in (attribute.g for attribute in node.attribute if attribute.HasField("g")):
            needed.update(output.name for output in body.output)
            _drop_unused(body, needed)
    for at in reversed(range(len(graph.initializer))):
        if graph.initializer[at].name not in needed:
            del graph.initializer[at]
