"""Generated ONNX and Python beside skl2onnx's and m2cgen's, on one thread.

python -m benchmarks.serving DATA_FOLDER [onnx] [columns] [rules] [python] [trees] [feeds]
"""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import m2cgen
import numpy as np
import onnx
import onnxruntime
import skl2onnx
from onnx import helper
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OrdinalEncoder

import c50compile
from benchmarks.common import best_seconds, geometric_mean, load, print_table
from benchmarks.sklearn_models import OTHER_TREES, Fitted, fitted_model, fitted_models
from c50compile.ir.model import Definition
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.plan.routes import Route, RouteBranch, RouteNode, Votes
from c50compile.plan.rules import Check, Vote, VotingRule
from c50compile.targets.onnx.columns import InputTensors
from c50compile.targets.onnx.graph import ML_DOMAIN, Graph, declared
from c50compile.targets.onnx.rules import winners
from c50compile.targets.onnx.signature import Signature
from c50compile.targets.onnx.tree_operators import leaf_sums

BATCH = 10_000
RULE_SETS = ("churn", "spam", "adult", "letter")

Job = Callable[[], Any]


def nanoseconds(jobs: Sequence[Job], rows: int) -> list[float]:
    """The jobs take turns, so that a busy moment cannot fall on one alone."""
    rounds = [[best_seconds(job, 2, 0.2, time.process_time) for job in jobs] for _ in range(5)]
    return [1e9 * min(timings) / rows for timings in zip(*rounds, strict=True)]


def session_of(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def labelling(session: onnxruntime.InferenceSession, feeds: dict[str, np.ndarray]) -> Job:
    return partial(session.run, [session.get_outputs()[0].name], feeds)


def require_same(labels: Sequence[Any], expected: Any) -> None:
    if not all(np.array_equal(each, expected) for each in labels):
        sys.exit("the labels differ, so the timings would mean nothing")


def report(title: str, header: Sequence[str], rows: list[list[Any]], ratios: int) -> None:
    means = [geometric_mean(column) for column in list(zip(*rows, strict=True))[-ratios:]]
    print_table(header, [*rows, ["geometric mean", *[""] * (len(header) - ratios - 1), *means]], title)


def matrix_form(models: Sequence[Fitted]) -> None:
    batches, singles = [], []
    for fitted in models:
        rows = fitted.rows(BATCH)
        ours = c50compile.from_sklearn(fitted.estimator).to_onnx(matrix=True)
        plain = skl2onnx.to_onnx(fitted.estimator, rows[:1], options={"zipmap": False}).SerializeToString()
        default = skl2onnx.to_onnx(fitted.estimator, rows[:1]).SerializeToString()
        sessions = [session_of(graph) for graph in (ours, plain, default)]
        jobs = [labelling(session, {"X": rows}) for session in sessions]
        require_same([job()[0] for job in jobs], jobs[1]()[0])
        own, peer, slow = nanoseconds(jobs, BATCH)
        batches.append([fitted.name, own, peer, slow, peer / own, slow / own])
        own, peer = nanoseconds([labelling(session, {"X": rows[:1]}) for session in sessions[:2]], 1)
        singles.append([fitted.name, own, peer, len(ours), len(plain), peer / own, len(ours) / len(plain)])
    header = ["model", "ours", "zipmap=False", "default", "times zipmap=False", "times default"]
    report(f"ONNX labels from one [N, F] input: ns a row in batches of {BATCH:,}", header, batches, 2)
    header = [
        "model",
        "our ns",
        "zipmap=False ns",
        "our bytes",
        "its bytes",
        "times as fast",
        "share of size",
    ]
    report("ONNX: a single row, and the file", header, singles, 2)


def column_form(models: Sequence[Fitted]) -> None:
    table = []
    for fitted in models:
        texts = [name for name in fitted.raw if fitted.raw[name].dtype.kind not in "if"]
        raw = fitted.raw.astype({name: object if name in texts else "float32" for name in fitted.raw})
        steps = [
            (name, OrdinalEncoder(dtype=np.float32) if name in texts else "passthrough", [name])
            for name in raw
        ]
        encoder = ColumnTransformer(steps).fit(raw).set_output(transform="pandas")
        encoder.verbose_feature_names_out = False
        pipeline = Pipeline([("encode", encoder), ("model", fitted.estimator)])
        ours = session_of(c50compile.from_sklearn(pipeline).to_onnx())
        peers = session_of(skl2onnx.to_onnx(pipeline, raw[:1], options={"zipmap": False}).SerializeToString())
        rows = raw.sample(BATCH, replace=True, random_state=0)
        feeds = {name: rows[[name]].to_numpy() for name in raw}
        own_feeds = c50compile.onnx_inputs(ours, rows)
        feeds |= {name: own_feeds[name] for name in texts}  # Both get text in the form that is fastest.
        jobs = [labelling(ours, own_feeds), labelling(peers, feeds)]
        require_same([jobs[0]()[0]], jobs[1]()[0])
        own, peer = nanoseconds(jobs, BATCH)
        table.append([fitted.name, len(texts), own, peer, peer / own])
    header = ["model", "text columns", "ours", "skl2onnx pipeline", "times as fast"]
    report("ONNX labels from raw columns: ns a row", header, table, 1)


def feeding(folder: str) -> None:
    table = []
    for name in ("penguins", "adult"):
        frame = load(folder, name)
        session = session_of(c50compile.train(frame, target=frame.columns[-1]).to_onnx())
        row = frame.head(1)
        jobs = [partial(c50compile.onnx_inputs, session, one) for one in (row.to_dict("records")[0], row)]
        table.append([name, *nanoseconds([*jobs, labelling(session, jobs[0]())], 1)])
    print_table(["data", "from a dict", "from a frame", "inference"], table, "onnx_inputs: ns for one row")


def rule_as_tree(rule: VotingRule) -> Route:
    checks = [part for part in rule.predicate.parts if isinstance(part, Check)]
    forks = tuple(
        RouteNode(
            check.input,
            (
                RouteBranch(check.values, at + 1 if check != checks[-1] else ~1),
                RouteBranch(~check.values, ~0),
            ),
        )
        for at, check in enumerate(checks)
    )
    return Route(0, forks, (Votes(()), Votes(((rule.label, rule.vote),))))


def tree_per_rule(definition: Definition, like: bytes) -> bytes:
    """The plain way to put a ruleset in ONNX: one small tree for each rule, in one tree operator."""
    (vote,) = lower(definition, Outputs()).stages
    assert isinstance(vote, Vote)
    model, classes = onnx.load_model_from_string(like), definition.schema.target.classes
    graph = Graph(definition.schema.positions)
    signature = Signature.from_metadata({entry.key: entry.value for entry in model.metadata_props})
    columns = InputTensors(graph, replace(signature, schema=definition.schema))
    weights = [[(), ((rule.label, rule.vote),)] for rule in vote.rules]
    totals = leaf_sums(columns, [rule_as_tree(rule) for rule in vote.rules], weights, len(classes))
    chosen = winners(graph, graph.transpose(totals), vote.tie_class, len(classes))
    label = declared(graph.gather(np.array(classes, object), chosen) if signature.has_text else chosen, ["N"])
    model.opset_import.append(helper.make_opsetid(ML_DOMAIN, 3))
    model.graph.CopyFrom(
        helper.make_graph(graph.nodes, "trees", model.graph.input, [label], graph.initializers)
    )
    return model.SerializeToString()


def no_model(like: bytes, label: str) -> bytes:
    """It takes the same inputs, and gives every row the same label."""
    model = onnx.load_model_from_string(like)
    signature = Signature.from_metadata({entry.key: entry.value for entry in model.metadata_props})
    graph = Graph(signature.schema.positions)
    labels = declared(InputTensors(graph, signature).repeated(np.array(label, object)), ["N"])
    model.graph.CopyFrom(
        helper.make_graph(graph.nodes, "none", model.graph.input, [labels], graph.initializers)
    )
    return model.SerializeToString()


def rulesets(folder: str) -> None:
    """Both sides spend the same time on turning Python's strings into tensors and back, which with few
    rules is most of ours: a graph with no model in it shows how much. So the pair is timed again with codes
    in the place of text."""
    table = []
    for name in RULE_SETS:
        frame = load(folder, name)
        model = c50compile.train(frame, target=frame.columns[-1], rules=True)
        timings = []
        for profile in ("ml", "core"):
            graph = model.to_onnx(profile=profile)
            sessions = [session_of(graph), session_of(tree_per_rule(model.definition, graph))]
            feeds = c50compile.onnx_inputs(sessions[0], frame.sample(BATCH, replace=True, random_state=0))
            jobs = [labelling(session, feeds) for session in sessions]
            require_same([jobs[0]()[0]], jobs[1]()[0])
            if profile == "ml":
                jobs.append(labelling(session_of(no_model(graph, jobs[0]()[0][0])), feeds))
            timings += nanoseconds(jobs, BATCH)
        own, peer, _, own_coded, peer_coded = timings
        ratios = [peer / own, peer_coded / own_coded]
        table.append([name, len(model.definition.stages[0].rules), *timings, *ratios])
    header = ["data", "rules", "ours, text", "trees, text", "no model, text", "ours, codes", "trees, codes"]
    title = f"ONNX voting rulesets beside a small tree for each rule: ns a row in batches of {BATCH:,}"
    report(title, [*header, "times as fast, text", "times as fast, codes"], table, 2)


def python_job(source: str, columns: Sequence[str], rows: list[list[float]]) -> Job:
    """A module is given the columns that it asks for."""
    module: dict[str, Any] = {"__name__": "generated"}
    exec(source, module)
    places = [columns.index(name) for name in module.get("INPUTS", columns)]
    own = [[row[at] for at in places] for row in rows]
    return lambda: list(map(module["predict_values"], own))


ARGMAX = """
def predict_values(values):
    scores = score(values)
    return scores.index(max(scores))
"""


def python(models: Sequence[Fitted]) -> None:
    table = []
    for fitted in models:
        rows = fitted.rows(2000).tolist()
        model = c50compile.from_sklearn(fitted.estimator)
        sources = (model.to_python(), m2cgen.export_to_python(fitted.estimator) + ARGMAX)
        jobs = [python_job(source, model.inputs, rows) for source in sources]
        require_same([jobs[0]()], jobs[1]())
        own, peer = nanoseconds(jobs, len(rows))
        table.append([fitted.name, own, peer, peer / own])
    report("Python: ns a row", ["model", "predict_values", "m2cgen and argmax", "times as fast"], table, 1)


def main(folder: str, *parts: str) -> None:
    models = list(fitted_models(folder))
    runs = {
        "onnx": partial(matrix_form, models),
        "columns": partial(column_form, models),
        "rules": partial(rulesets, folder),
        "python": partial(python, models),
        "trees": lambda: python([fitted_model(folder, name) for name in OTHER_TREES]),
        "feeds": partial(feeding, folder),
    }
    for part in parts or runs:
        runs[part]()


if __name__ == "__main__":
    main(*sys.argv[1:])
