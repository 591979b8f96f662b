"""Comparing what a target said with what the reference evaluator says."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import ne
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import Definition
from c50compile.ir.reference import Prediction, Reference
from c50compile.ir.schema import Row
from c50compile.ir.size import tests_by_input
from c50compile.support import progress
from c50compile.targets.base import Answers
from c50compile.verify.blame import node_at_fault
from c50compile.verify.probes import Place
from c50compile.verify.results import DifferingRow

TOLERANCE = 1e-6  # Absolute for probabilities, relative for regression.
_CANCELLATION = 1e-12  # Of the largest answer: the noise left where a mean's terms cancel.
_TASK = "working out the model's answers"

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Expected:
    """The reference evaluator's decisions on some rows."""

    answers: Floats
    probabilities: Floats
    reasons: NDArray[np.object_]

    @classmethod
    def blank(cls, count: int, class_count: int) -> "Expected":
        return cls(np.zeros(count), np.zeros((count, class_count)), np.empty(count, object))

    def put(self, row: int, decision: Prediction) -> None:
        self.answers[row], self.reasons[row] = decision.answer, decision.reason
        self.probabilities[row] = decision.probabilities

    def copy(self) -> "Expected":
        return Expected(self.answers.copy(), self.probabilities.copy(), self.reasons.copy())


class AnswerKey:
    """Works out the right answers, and marks a target's against them."""

    def __init__(self, model: Definition) -> None:
        self.model, self._reference = model, Reference(model)
        self._classes = model.schema.target.classes
        self._noise = 0.0

    def expected(self, rows: Sequence[Row], task: str = _TASK) -> Expected:
        expected = Expected.blank(len(rows), len(self._classes))
        self.revise(expected, rows, range(len(rows)), task)
        return expected

    def revise(
        self, expected: Expected, rows: Sequence[Row], changed: Sequence[int], task: str = _TASK
    ) -> None:
        """Decide these of the rows anew."""
        for done, at in enumerate(changed):
            expected.put(at, self._reference.predict(rows[at]))
            if not done % 64:
                progress.report(task, done / len(changed))
        if not self._classes:
            self._noise = max(self._noise, _CANCELLATION * np.abs(expected.answers).max(initial=0))

    def wrong_rows(self, expected: Expected, answers: Answers) -> list[int]:
        """Rows whose prediction is wrong come first."""
        by_output = self._mismatches(expected, answers).values()
        return list(dict.fromkeys(at for wrong in by_output for at in np.flatnonzero(wrong).tolist()))

    def _mismatches(self, expected: Expected, answers: Answers) -> dict[str, Flags]:
        if self._classes:
            found = {"prediction": _unequal(self.predictions(expected), answers.predictions)}
        else:
            got = np.array([n if isinstance(n, int | float) else np.nan for n in answers.predictions], float)
            tolerance = np.maximum(TOLERANCE * np.abs(expected.answers), self._noise)
            with np.errstate(over="ignore"):
                found = {"prediction": ~(np.abs(got - expected.answers) <= tolerance)}
        if answers.reasons is not None:
            found["reason"] = _unequal(expected.reasons.tolist(), answers.reasons)
        if answers.probabilities is not None:
            got = np.asarray(answers.probabilities, np.float64)
            found["probabilities"] = np.ones(len(expected.answers), np.bool_)
            if got.shape == expected.probabilities.shape:
                found["probabilities"] = ~(np.abs(got - expected.probabilities) <= TOLERANCE).all(axis=1)
        return found

    def predictions(self, expected: Expected) -> list[Any]:
        answers: list[Any] = expected.answers.tolist()
        return [self._classes[int(label)] for label in answers] if self._classes else answers

    def _mismatch(self, answers: Answers, at: int, decision: Prediction) -> tuple[str, object, object] | None:
        """The first output of one row that differs, with what it should be and what it is."""
        expected, row = Expected.blank(1, len(self._classes)), slice(at, at + 1)
        expected.put(0, decision)
        got = Answers(
            answers.predictions[row],
            None if answers.probabilities is None else np.asarray(answers.probabilities[row], float).tolist(),
            None if answers.reasons is None else answers.reasons[row],
        )
        sides: dict[str, tuple[Any, Any]] = {
            "prediction": (self.predictions(expected), got.predictions),
            "reason": (expected.reasons, got.reasons),
            "probabilities": (expected.probabilities.tolist(), got.probabilities),
        }
        for output, (is_wrong,) in self._mismatches(expected, got).items():
            if is_wrong:
                return output, sides[output][0][0], sides[output][1][0]
        return None

    def difference(
        self, where: str, rows: Sequence[Row], places: Sequence[Place], answers: Answers, wrong: Sequence[int]
    ) -> DifferingRow:
        def matches(at: int, decision: Prediction) -> bool:
            return self._mismatch(answers, at, decision) is None

        node = node_at_fault(self.model, rows, places, wrong, matches)
        row = rows[wrong[0]]
        decision = self._reference.predict(row)
        mismatch = self._mismatch(answers, wrong[0], decision)
        assert mismatch is not None
        tested = tests_by_input(self.model)
        values = {name: value for name, value in self._reference.named(row).items() if name in tested}
        return DifferingRow(where, values, *mismatch, node or decision.reason)


def _unequal(expected: Sequence[object], got: Sequence[object]) -> Flags:
    return np.fromiter(map(ne, expected, got), np.bool_, len(expected))
