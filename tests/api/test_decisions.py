"""Decisions, factors and points, from Python and from `predict`."""

import io

import pandas as pd
import pytest

import c50compile
from tests.helpers.cli import run
from tests.helpers.loans import POLICY

ROWS = pd.DataFrame(
    {"income": [5e4, 5e4, 5e4, 2e4, 2e4], "debt": [1e3, 1e3, 4e4, 1e4, 1e3], "months": [9, 2, 9, 9, 9]}
)
DECISIONS = ["approve", "refer", "decline", "decline", "approve"]
REASONS = ["default", "thin_file", "stretched", "risky", "default"]
FACTORS = [[None, None]] * 3 + [["R7", "debt"], ["R7", None]]
CARD = """c50 2
target default: bad, good
event bad
input debt: number
sum points (base 600, odds 50, double 20) {
  start 560
  tree {
    debt <= 5000 -> 40 (cover 9)
    debt > 5000 -> 0 (cover 3)
  }
}
"""


def test_in_python():
    assert POLICY.decide(ROWS).tolist() == DECISIONS
    assert POLICY.decision_reason(ROWS).tolist() == REASONS
    assert POLICY.factors(ROWS, n=2).tolist() == FACTORS
    assert POLICY.factors(ROWS).shape == (5, 3)
    assert POLICY.decide({"income": 5e4, "debt": 4e4, "months": 9}).tolist() == ["decline"]


def test_a_score_does_not_need_what_only_the_decision_tests():
    assert POLICY.predict_proba(ROWS.drop(columns="months")).shape == (5, 2)


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_predict_writes_them(tmp_path, suffix):
    POLICY.save(model := tmp_path / "m.c50")
    rows, out = ROWS.to_csv(index=False), tmp_path / f"out.{suffix}"
    assert run("predict", model, "-", input=rows).stdout.split()[:2] == [
        "prediction,decision",
        "good,approve",
    ]
    run("predict", model, "-", "--proba", "--reason", "--factors", 2, "-o", out, input=rows)
    found = pd.read_json(out, lines=True) if suffix == "jsonl" else getattr(pd, f"read_{suffix}")(out)
    assert list(found)[3:] == ["reason", "decision", "decision_reason", "factor_1", "factor_2"]
    assert (found.decision.tolist(), found.decision_reason.tolist()) == (DECISIONS, REASONS)
    factors = found[["factor_1", "factor_2"]].astype(object)
    assert factors.where(factors.notna(), None).to_numpy().tolist() == FACTORS


def test_a_scorecards_points(tmp_path):
    (model := tmp_path / "card.c50").write_text(CARD)
    found = pd.read_csv(io.StringIO(run("predict", model, "-", input=ROWS.to_csv(index=False)).stdout))
    assert found.score.tolist() == c50compile.loads(CARD).score(ROWS).tolist() == [600, 600, 560, 560, 600]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c50compile.loads(CARD).decide(ROWS), "makes no decision"),
        (lambda: POLICY.score(ROWS), "only a scorecard"),
        (lambda: POLICY.factors(ROWS, 0), "n must be a whole number"),
        (lambda: POLICY.factors(ROWS, "3"), "n must be a whole number"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(c50compile.C50Error, match=message):
        call()
