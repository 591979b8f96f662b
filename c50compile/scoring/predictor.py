"""Scoring users' tables in memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.options import ReadOptions
from c50compile.data.reading import TableReader
from c50compile.plan.plan import Plan
from c50compile.scoring.scorer import Scorer
from c50compile.scoring.scores import Scores


class Predictor:
    """A plan's reader and scorer, made once so that a single row costs little."""

    def __init__(self, plan: Plan, options: ReadOptions) -> None:
        self._scorer = Scorer(plan)
        self._reader = TableReader(plan.schema, options, tested=self._scorer.tested)
        classes = plan.schema.target.classes
        self._labels = (
            np.array(classes, dtype=object if isinstance(classes[0], str) else None) if classes else None
        )
        self._reasons = np.array(plan.reasons, dtype=object)
        self._plan = plan

    def _scores(self, data: Any) -> Scores:
        matrix = self._reader.matrix(data)
        return (
            self._scorer.score(self._reader.table(data))
            if matrix is None
            else self._scorer.score_matrix(matrix)
        )

    def predictions(self, data: Any) -> NDArray[Any]:
        answers = self._scores(data).answers
        return answers if self._labels is None else self._labels.take(answers)

    def probabilities(self, data: Any) -> NDArray[np.float64]:
        probabilities = self._scores(data).probabilities
        assert probabilities is not None
        return probabilities

    def reasons(self, data: Any) -> NDArray[np.object_]:
        reasons = self._scores(data).reasons
        assert reasons is not None
        return self._reasons.take(reasons)

    def decisions(self, data: Any) -> NDArray[np.object_]:
        decision, decisions = self._plan.decision, self._scores(data).decisions
        assert decision is not None and decisions is not None
        return np.array(decision.schema.target.classes, dtype=object).take(decisions)

    def decision_reasons(self, data: Any) -> NDArray[np.object_]:
        decision, reasons = self._plan.decision, self._scores(data).decision_reasons
        assert decision is not None and reasons is not None
        return np.array(decision.reasons, dtype=object).take(reasons)

    def points(self, data: Any) -> NDArray[np.float64]:
        points = self._scores(data).points
        assert points is not None
        return points

    def factors(self, data: Any) -> NDArray[np.object_]:
        """A column for each rank, with None where a row has fewer."""
        factors = self._scores(data).factors
        assert factors is not None
        return np.array([*self._plan.factors, None], dtype=object).take(factors)
