"""Comparing what a target said with what the reference evaluator says."""

import math
from collections.abc import Sequence

import numpy as np

from c50compile import progress
from c50compile.ir.model import Definition
from c50compile.ir.reference import Decision, Reference
from c50compile.ir.schema import Row
from c50compile.ir.size import tests_by_input
from c50compile.targets.base import Answers
from c50compile.verify.blame import node_at_fault
from c50compile.verify.probes import Place
from c50compile.verify.results import Difference

TOLERANCE = 1e-6  # Absolute for probabilities, relative for regression.
_CANCELLATION = 1e-12  # Of the largest answer: the noise left where a mean's terms cancel.


class Judge:
    def __init__(self, model: Definition) -> None:
        self.model, self._reference = model, Reference(model)
        self._classes = model.schema.target.classes
        self._decisions: dict[Row, Decision] = {}
        self._noise = 0.0

    def expected(self, rows: Sequence[Row]) -> list[Decision]:
        decisions = []
        for at, row in enumerate(rows):
            if (decision := self._decisions.get(row)) is None:
                decision = self._decisions[row] = self._reference.decide(row)
                progress.report("working out the model's answers", at / len(rows))
            decisions.append(decision)
        if not self._classes:
            self._noise = _CANCELLATION * max((abs(decision.answer) for decision in decisions), default=0)
        return decisions

    def wrong_rows(self, expected: Sequence[Decision], answers: Answers) -> list[int]:
        """Rows whose prediction is wrong come first."""
        predictions = enumerate(zip(expected, answers.predictions, strict=True))
        wrong = [at for at, (decision, got) in predictions if not self._same_answer(decision, got)]
        if answers.reasons is not None:
            wrong += (at for at, got in enumerate(answers.reasons) if got != expected[at].reason)
        if answers.probabilities is not None and expected:
            wanted = np.array([decision.probabilities for decision in expected])
            got = np.array(answers.probabilities, dtype=np.float64)
            close = np.abs(wanted - got) <= TOLERANCE if got.shape == wanted.shape else np.zeros_like(wanted)
            wrong += np.flatnonzero(~close.all(axis=1)).tolist()
        return list(dict.fromkeys(wrong))

    def _same_answer(self, decision: Decision, got: object) -> bool:
        if self._classes:
            return bool(got == self._classes[int(decision.answer)])
        if not isinstance(got, int | float):
            return False
        return math.isclose(got, decision.answer, rel_tol=TOLERANCE, abs_tol=self._noise)

    def _mismatch(self, answers: Answers, at: int, decision: Decision) -> tuple[str, object, object] | None:
        if not self._same_answer(decision, answers.predictions[at]):
            expected = self._classes[int(decision.answer)] if self._classes else decision.answer
            return "prediction", expected, answers.predictions[at]
        if answers.reasons is not None and answers.reasons[at] != decision.reason:
            return "reason", decision.reason, answers.reasons[at]
        if answers.probabilities is not None:
            got = np.array(answers.probabilities[at], dtype=np.float64)
            if (
                len(got) != len(self._classes)
                or not (np.abs(got - decision.probabilities) <= TOLERANCE).all()
            ):
                return "probabilities", list(decision.probabilities), got.tolist()
        return None

    def difference(
        self, where: str, rows: Sequence[Row], places: Sequence[Place], answers: Answers, wrong: Sequence[int]
    ) -> Difference:
        def matches(at: int, decision: Decision) -> bool:
            return self._mismatch(answers, at, decision) is None

        node = node_at_fault(self.model, rows, places, wrong, matches)
        row = rows[wrong[0]]
        decision = self._reference.decide(row)
        mismatch = self._mismatch(answers, wrong[0], decision)
        assert mismatch is not None
        tested = tests_by_input(self.model)
        values = {name: value for name, value in self._reference.named(row).items() if name in tested}
        return Difference(where, values, *mismatch, node or decision.reason)
