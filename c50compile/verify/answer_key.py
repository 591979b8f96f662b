"""Comparing what a target said with what the reference evaluator says."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from decimal import Decimal
from numbers import Real
from operator import ne
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.factors import factor_outputs, has_factors
from c50compile.ir.model import Definition
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Level, Row, level_text
from c50compile.ir.size import used_inputs
from c50compile.plan.plan import Outputs
from c50compile.support import progress
from c50compile.targets.base import Answers
from c50compile.verify.blame import at_fault
from c50compile.verify.bulk_reference import BulkReference
from c50compile.verify.results import DifferingRow
from c50compile.verify.sites import Place

TOLERANCE = 1e-6  # Absolute for probabilities, relative for regression and points.
_CANCELLATION = 1e-12  # Of the largest answer: the noise left where a mean's terms cancel.
TASK = "working out the model's answers"

# Each output as a verification calls it, and its field in `Answers`. They are in the order of the columns.
OUTPUTS = {
    "prediction": "predictions",
    "score": "points",
    "probabilities": "probabilities",
    "reason": "reasons",
    "decision": "decisions",
    "decision reason": "decision_reasons",
    "factors": "factors",
}

Flags = NDArray[np.bool_]
Objects = NDArray[np.object_]


def outputs_in(wanted: Outputs) -> tuple[str, ...]:
    """Those of a plan, by the names of OUTPUTS."""
    has = (True, wanted.points, wanted.probabilities, wanted.reason)
    has_more = (wanted.decision, wanted.decision and wanted.reason, wanted.factors)
    return tuple(name for name, is_wanted in zip(OUTPUTS, (*has, *has_more), strict=True) if is_wanted)


@dataclass(frozen=True)
class OneOutput(Answers):
    """All that an SQL expression gives: its values stand in `predictions`, whichever output they are."""

    name: str = "prediction"  # Of that output's column.


@dataclass(frozen=True)
class Expected:
    """The reference evaluator's outputs for some rows. One that the model does not have is NaN or None."""

    predictions: Objects
    points: Floats
    probabilities: Floats
    reasons: Objects
    decisions: Objects
    decision_reasons: Objects
    factors: Objects  # All that a row has.

    @classmethod
    def blank(cls, count: int, class_count: int) -> "Expected":
        labels, *others = (np.empty(count, object) for _ in range(5))
        return cls(labels, np.full(count, np.nan), np.zeros((count, class_count)), *others)

    def copy(self) -> "Expected":
        return Expected(*(getattr(self, field.name).copy() for field in fields(self)))

    def first_factors(self, count: int) -> list[tuple[str | None, ...]]:
        return [(*(factors or ()), *[None] * count)[:count] for factors in self.factors]

    def column(self, name: str, classes: Sequence[Level]) -> list[Any]:
        """One output, by the name of its column."""
        if name.startswith("p_"):
            return list(self.probabilities[:, list(map(level_text, classes)).index(name[2:])].tolist())
        if name.startswith("factor_"):
            return [factors[-1] for factors in self.first_factors(int(name.removeprefix("factor_")))]
        return list(getattr(self, OUTPUTS[name.replace("_", " ")]).tolist())


class AnswerKey:
    """Works out the right answers, and marks a target's against them."""

    tolerance = TOLERANCE

    def __init__(self, model: Definition) -> None:
        self.model, self._reference, self._in_bulk = model, Reference(model), BulkReference(model)
        self._classes, self._has_factors = model.schema.target.classes, has_factors(model)
        self.noise = 0.0  # No difference in a regression's answer is smaller.

    def expected(self, rows: Sequence[Row], task: str = TASK) -> Expected:
        expected = Expected.blank(len(rows), len(self._classes))
        self.revise(expected, rows, range(len(rows)), task)
        return expected

    def revise(
        self, expected: Expected, rows: Sequence[Row], changed: Sequence[int], task: str = TASK
    ) -> None:
        """Work out these of the rows anew."""
        for done, row in enumerate(self._in_bulk.each_ready([rows[at] for at in changed])):
            self._put(expected, changed[done], row, self._in_bulk, self._has_factors)
            if not done % 64:
                progress.report(task, done / len(changed))
        if not self._classes:
            largest = np.abs(expected.predictions.astype(np.float64)).max(initial=0)
            self.noise = max(self.noise, _CANCELLATION * largest)

    def _put(self, expected: Expected, at: int, row: Row, reference: Reference, with_factors: bool) -> None:
        prediction = reference.predict(row)
        expected.predictions[at] = (
            self._classes[int(prediction.answer)] if self._classes else prediction.answer
        )
        expected.probabilities[at], expected.reasons[at] = prediction.probabilities, prediction.reason
        if prediction.points is not None:
            expected.points[at] = prediction.points
        if decision := reference.decision(row, prediction):
            expected.decisions[at], expected.decision_reasons[at] = decision.outcome, decision.reason
        if with_factors:
            factors = reference.factors(row)
            expected.factors[at] = factor_outputs(self.model, factors, len(factors))

    def wrong_rows(self, expected: Expected, answers: Answers) -> list[int]:
        """Rows whose prediction is wrong come first."""
        by_output = self.mismatches(expected, answers).values()
        return list(dict.fromkeys(at for wrong in by_output for at in np.flatnonzero(wrong).tolist()))

    def mismatches(self, expected: Expected, answers: Answers) -> dict[str, Flags]:
        """For each output that the target has, the rows on which it is wrong."""
        sides = self._sides(expected, answers)
        return {output: self._differs(output, right, got) for output, (right, got) in sides.items()}

    def _sides(self, expected: Expected, answers: Answers) -> dict[str, tuple[Any, Any]]:
        """For each output that the target has, what it should have said and what it said."""
        if isinstance(answers, OneOutput):
            return {answers.name: (expected.column(answers.name, self._classes), answers.predictions)}
        sides = {
            output: (getattr(expected, field), got)
            for output, field in OUTPUTS.items()
            if (got := getattr(answers, field)) is not None
        }
        if answers.factors is not None:
            count = max(map(len, answers.factors), default=0)
            sides["factors"] = expected.first_factors(count), list(map(tuple, answers.factors))
        return sides

    def _differs(self, output: str, right: Any, got: Any) -> Flags:
        if output == "probabilities":
            got = np.asarray(got, np.float64)
            if got.shape != right.shape:
                return np.ones(len(right), np.bool_)
            return np.asarray(~(np.abs(got - right) <= self.tolerance).all(axis=1))
        is_share = output.startswith("p_")
        if is_share or output == "score" or (output == "prediction" and not self._classes):
            right = np.asarray(right, np.float64)
            got = np.array([n if isinstance(n, Real | Decimal) else np.nan for n in got], np.float64)
            with np.errstate(over="ignore"):
                tolerance = np.maximum(self.tolerance * (1 if is_share else np.abs(right)), self.noise)
                return np.asarray(~(np.abs(got - right) <= tolerance))
        return np.fromiter(map(ne, right, got), np.bool_, len(right))

    def _mismatch(
        self, answers: Answers, at: int, row: Row, reference: Reference
    ) -> tuple[str, object, object] | None:
        """The first output of one row that differs, with what it should be and what it is."""
        expected = Expected.blank(1, len(self._classes))
        self._put(expected, 0, row, reference, self._has_factors)
        given = {field: getattr(answers, field) for field in OUTPUTS.values()}
        got = replace(answers, **{field: all[at : at + 1] for field, all in given.items() if all is not None})
        for output, (is_wrong,) in self.mismatches(expected, got).items():
            if is_wrong:
                right, said = (side[0] for side in self._sides(expected, got)[output])
                return output, _plain(right), _plain(said)
        return None

    def difference(
        self, where: str, rows: Sequence[Row], places: Sequence[Place], answers: Answers, wrong: Sequence[int]
    ) -> DifferingRow:
        def matches(at: int, reference: Reference) -> bool:
            return self._mismatch(answers, at, rows[at], reference) is None

        row, reference = rows[wrong[0]], self._reference
        mismatch = self._mismatch(answers, wrong[0], row, reference)
        assert mismatch is not None
        node = at_fault(self.model, rows, places, wrong, matches)
        if node is None:
            prediction = reference.predict(row)
            decision = reference.decision(row, prediction) if mismatch[0].startswith("decision") else None
            node = f"decide, {decision.reason}" if decision else prediction.reason
        used = {self.model.schema.inputs[at].name for at in used_inputs(self.model)}
        values = {name: value for name, value in reference.named(row).items() if name in used}
        return DifferingRow(where, values, *mismatch, node)


def _plain(value: Any) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return list(value) if isinstance(value, tuple) else value
