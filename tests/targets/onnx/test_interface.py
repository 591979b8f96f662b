import json
from datetime import date, datetime

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import c50compile
from c50compile import C50Error, Model
from tests.helpers.cli import run
from tests.helpers.random_models import KINDS, random_model

EVERY_TYPE = """c50 1
target y: no, yes
input city: category Oslo, Rome
input floor: category 1, 5
input price: number
input weight: float32
input visits: integer
input member: boolean
input born: date
input seen: timestamp

rules first {
  abroad: city != Oslo -> yes
  high: floor != 1 -> yes
  dear: price > 0.1 and weight > 1 and visits > 2 and member = true -> yes
  recent: born > 2000-01-01 and seen > 2024-01-01T12:00:00 -> yes
  otherwise no
}
"""
COLUMNS = {
    "city": ["Paris", "Oslo", None, "Oslo", "Oslo"],
    "floor": [1, 9, None, 1, 1],
    "price": [0.0, 0.0, None, 0.2, 0.1],
    "weight": [2.0] * 5,
    "visits": [3, 3, None, 3, 3],
    "member": [True, True, None, True, True],
    "born": [date(2000, 1, 2)] * 5,
    "seen": [None, None, datetime(2024, 1, 1, 12), None, datetime(2024, 1, 1, 12, 0, 1)],
}
REASONS = ["abroad", "high", "default", "dear", "recent"]


@pytest.fixture(scope="module")
def model():
    return c50compile.loads(EVERY_TYPE)


def session_of(model, **options):
    return onnxruntime.InferenceSession(model.to_onnx(**options))


def test_inputs_and_outputs_are_as_documented(model):
    session = session_of(model, proba=True, reason=True)
    types = ["string", "double", "double", "float", "double", "double", "double", "double"]
    assert [(i.name, i.type, i.shape) for i in session.get_inputs()] == [
        (name, f"tensor({kind})", ["N", 1]) for name, kind in zip(COLUMNS, types, strict=True)
    ]
    assert [(o.name, o.type, o.shape) for o in session.get_outputs()] == [
        ("label", "tensor(string)", ["N"]),
        ("probabilities", "tensor(float)", ["N", 2]),
        ("reason", "tensor(string)", ["N"]),
    ]


def test_the_metadata_says_which_model_it_is(model):
    metadata = session_of(model).get_modelmeta().custom_metadata_map
    assert metadata["fingerprint"] and f'FINGERPRINT = "{metadata["fingerprint"]}"' in model.to_python()
    assert json.loads(metadata["classes"]) == ["no", "yes"]
    assert json.loads(metadata["inputs"])[0]["levels"] == ["Oslo", "Rome"]


@pytest.mark.parametrize("frame_type", [pd.DataFrame, pl.DataFrame])
def test_a_frame_becomes_a_sessions_inputs(model, frame_type):
    frame = frame_type({"extra": range(5)} | dict(reversed(COLUMNS.items())))
    session = session_of(model, reason=True)
    assert session.run(["reason"], c50compile.onnx_inputs(session, frame))[0].tolist() == REASONS
    session = session_of(model, reason=True, profile="core", matrix=True)
    reasons = json.loads(session.get_modelmeta().custom_metadata_map["reasons"])
    (places,) = session.run(["reason"], c50compile.onnx_inputs(session, frame))
    assert [reasons[place] for place in places] == REASONS


@pytest.mark.parametrize("options", [{}, {"profile": "core"}, {"profile": "core", "matrix": True}], ids=str)
def test_one_row_gives_the_inputs_that_it_has_in_a_table(model, options):
    session, frame = session_of(model, **options), pd.DataFrame(COLUMNS)
    whole = c50compile.onnx_inputs(session, frame)
    for at, row in enumerate(frame.to_dict("records")):
        for given in (row, frame.iloc[[at]]):
            feeds = c50compile.onnx_inputs(session, given)
            assert feeds.keys() == whole.keys()
            for name, values in feeds.items():
                np.testing.assert_array_equal(values, whole[name][[at]], strict=True)


def test_an_absent_column_is_named(model):
    with pytest.raises(C50Error, match="price"):
        c50compile.onnx_inputs(session_of(model), pd.DataFrame(COLUMNS).drop(columns="price"))


def test_any_number_that_is_no_code_is_an_unseen_level(model):
    session = session_of(model, profile="core")
    feeds = c50compile.onnx_inputs(session, pd.DataFrame(COLUMNS).iloc[[2] * 6])
    feeds["city"] = np.array([[0], [np.nan], [-1], [0.5], [3], [np.inf]], np.float32)
    assert session.run(None, feeds)[0].tolist() == [0, 0, 1, 1, 1, 1]


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(), RandomForestClassifier(5, max_depth=4)])
def test_the_matrix_form_stands_in_for_a_converted_estimator(estimator):
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((300, 4)) < 0.1, np.nan, rng.random((300, 4))).astype(np.float32)
    estimator.set_params(random_state=0).fit(rows, rng.integers(3, 6, 300))
    model = c50compile.from_sklearn(estimator)
    assert (session_of(model, matrix=True).run(None, {"X": rows})[0] == estimator.predict(rows)).all()
    _, probabilities = session_of(model, matrix=True, input_name="in", proba=True).run(None, {"in": rows})
    assert probabilities == pytest.approx(estimator.predict_proba(rows), abs=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"matrix": True}, '"city" is text'),
        ({"profile": "fast"}, "ml, core"),
        ({"input_name": "X"}, "input_name names"),
    ],
)
def test_refusals_say_what_would_work(model, options, message):
    with pytest.raises(C50Error, match=message):
        model.to_onnx(**options)


def test_columns_can_have_any_name_once_the_outputs_are_renamed():
    model = c50compile.loads(EVERY_TYPE.replace("price", "label").replace("weight", "t1"))
    with pytest.raises(C50Error, match="prefix="):
        model.to_onnx()
    session = session_of(model, prefix="my_")
    frame = pd.DataFrame(COLUMNS).rename(columns={"price": "label", "weight": "t1"})
    assert session.run(["my_label"], c50compile.onnx_inputs(session, frame))[0][3] == "yes"


@pytest.fixture
def emitted(tmp_path):
    (tmp_path / "m.c50").write_text(EVERY_TYPE)

    def emit(*options):
        run("emit", tmp_path / "m.c50", "--to", "onnx", "-o", tmp_path / "m.onnx", *options)
        return tmp_path / "m.c50", tmp_path / "m.onnx"

    return emit


def test_verify_learns_the_options_from_the_file(emitted):
    source, graph = emitted(
        "--profile", "core", "--matrix", "--numbers", "float32", "--reason", "--prefix", "o"
    )
    assert "reason" in run("verify", source, "--file", graph).stdout
    source, graph = emitted("--numbers", "float32")
    run("verify", source, "--file", graph)


def test_verify_catches_a_cut_changed_by_hand(emitted):
    source, graph = emitted()
    old, new = np.float64(0.1).tobytes(), np.nextafter(0.1, 1).tobytes()
    assert old in graph.read_bytes()
    graph.write_bytes(graph.read_bytes().replace(old, new))
    assert "price" in run("verify", source, "--file", graph, status=1).stdout


def test_verify_names_a_file_that_is_not_ours(emitted):
    source, graph = emitted()
    stripped = onnx.load(graph)
    del stripped.metadata_props[:]
    for content, message in ((stripped.SerializeToString(), "metadata"), (b"not a graph", "rejects")):
        graph.write_bytes(content)
        result = run("verify", source, "--file", graph, status=None)
        assert result.exit_code and message in result.output


@pytest.mark.parametrize("kind", KINDS)
def test_every_operator_has_a_name_of_its_own(kind):
    graphs, names = [onnx.load_from_string(Model(random_model(0, kind)).to_onnx()).graph], []
    for graph in graphs:
        names += [node.name for node in graph.node]
        graphs += [each.g for node in graph.node for each in node.attribute if each.HasField("g")]
    assert all("/" in name for name in names) and len(set(names)) == len(names)


@pytest.mark.parametrize("options", [{}, {"profile": "core"}, {"profile": "core", "matrix": True}])
def test_an_input_that_nothing_tests_is_not_asked_for_or_written(options):
    model = c50compile.loads(
        'c50 2\ntarget y: a, b\ninput email: category "ann@example.org"\ninput x: number\n'
        "rules first {\nx <= 1 -> a\notherwise b\n}"
    )
    session = onnxruntime.InferenceSession(graph := model.to_onnx(**options))
    assert b"ann@" not in graph
    assert [each.name for each in session.get_inputs()] == ["X" if "matrix" in options else "x"]
    (labels,) = session.run(None, c50compile.onnx_inputs(session, {"x": [1.0, 2.0], "email": ["p", "q"]}))
    assert labels.tolist() == ([0, 1] if options else ["a", "b"])
