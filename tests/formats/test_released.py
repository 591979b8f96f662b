"""Files of every released format open, and mean what they meant. The fixtures are never edited.

Beside each model, a line holds a row's values, then its prediction, probabilities and reason.
From format 2 on, it ends with the points, the decision and the factors, where the model has them.
"""

import json
import pickle
from datetime import date, datetime
from pathlib import Path

import pytest

import c50compile
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Kind
from tests.helpers.cli import run

FILES = sorted(Path(__file__).parent.glob("v*/*.c50"))
READERS = {
    Kind.DATE: date.fromisoformat,
    Kind.TIMESTAMP: datetime.fromisoformat,
    Kind.NUMBER: float,
    Kind.FLOAT32: float,
}


def typed(input, value):
    return READERS[input.kind](value) if value is not None and input.kind in READERS else value


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_file_gives_its_answers(path):
    model = c50compile.load(path)
    reference, inputs = Reference(model.definition), model.definition.schema.given
    lines = path.with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    for values, prediction, probabilities, reason, *more in map(json.loads, lines):
        decision = reference.predict(row := tuple(map(typed, inputs, values)))
        if model.classes:
            assert model.classes[decision.answer] == prediction
        else:
            assert decision.answer == pytest.approx(prediction, rel=1e-9)
        assert list(decision.probabilities) == pytest.approx(probabilities, abs=1e-8)
        assert decision.reason == reason
        for further in more:
            decided = reference.decision(row, decision)
            assert (decided and [decided.outcome, decided.reason]) == further.get("decision")
            assert decision.points == further.get("points")
            assert "factors" not in further or list(reference.factors(row)) == further["factors"]
    assert c50compile.loads(str(model)) == model


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_released_file_keeps_its_fingerprint_and_layout(path, tmp_path):
    model = c50compile.load(path)
    assert model.fingerprint == json.loads(path.with_name("fingerprints.json").read_text())[path.stem]
    run("fmt", path, "--check")
    model.save(tmp_path / "saved.c50")
    for copy in (c50compile.load(tmp_path / "saved.c50"), pickle.loads(pickle.dumps(model))):
        assert copy.fingerprint == model.fingerprint
        if path.parent.name == "v1":
            assert {input.decimal for input in copy.definition.schema.inputs} == {None}
