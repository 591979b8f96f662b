"""How well a model does on rows with known answers."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Costs, Definition
from c50compile.ir.schema import Level, level_text
from c50compile.learn.folds import Folds, train_and_test
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.support import progress
from c50compile.support.text_tables import aligned

_LEAST_PROBABILITY = 1e-15  # Keeps the log loss finite.
_BATCH_ROWS = 100_000  # Only this many rows' probabilities are held at once.
_WIDEST_MATRIX = 30


@dataclass(frozen=True)
class ClassFigures:
    label: Level
    rows: float
    precision: float | None  # None where nothing was predicted, or where there was nothing to find.
    recall: float | None
    f1: float | None


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`error` is the share of rows that are wrong, or for regression the root mean squared error.
    Every figure but `rows` counts the rows by their weights, if they have any."""

    rows: int
    error: float
    log_loss: float | None = None
    mean_cost: float | None = None
    classes: tuple[ClassFigures, ...] = ()
    confusion: tuple[tuple[float, ...], ...] = ()  # confusion[true][predicted]
    mean_absolute_error: float | None = None
    r_squared: float | None = None
    fold_errors: tuple[float, ...] = ()  # After cross-validation.

    @property
    def standard_error(self) -> float | None:
        """Of the error, over the folds."""
        return statistics.stdev(self.fold_errors) / len(self.fold_errors) ** 0.5 if self.fold_errors else None

    def commonest_mistakes(self, most: int) -> list[tuple[int, int, float]]:
        """The true class, the predicted one, and the rows."""
        mistakes = np.array(self.confusion) * (1 - np.eye(len(self.classes)))
        cells = (divmod(at, len(mistakes)) for at in np.argsort(-mistakes, None, "stable")[:most].tolist())
        return [(true, given, self.confusion[true][given]) for true, given in cells if mistakes[true, given]]

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value not in (None, ())}

    def __repr__(self) -> str:
        error_style = ".2%" if self.classes else ".6g"
        figures = {
            "rows": f"{self.rows:,}",
            "error" if self.classes else "error (RMSE)": format(self.error, error_style),
            "standard error": _figure(self.standard_error, error_style),
            "log loss": _figure(self.log_loss, ".4f"),
            "mean cost": _figure(self.mean_cost, ".4g"),
            "mean absolute error": _figure(self.mean_absolute_error, ".6g"),
            "r squared": _figure(self.r_squared, ".4f"),
        }
        first, *rest = [pair for pair in figures.items() if pair[1] != "-"]
        parts = [aligned(first, rest)]
        if self.classes:
            parts += [self._confusion_text(), self._classes_text()]
        return "\n".join(parts).rstrip()

    def _confusion_text(self) -> str:
        labels = [level_text(figures.label) for figures in self.classes]
        if len(labels) <= _WIDEST_MATRIX:
            lines = [(label, *map(_count, line)) for label, line in zip(labels, self.confusion, strict=True)]
            return aligned(("true \\ predicted", *labels), lines)
        lines = [
            (labels[t], labels[p], _count(rows)) for t, p, rows in self.commonest_mistakes(_WIDEST_MATRIX)
        ]
        return aligned(("true", "mistaken for", "rows"), lines, left=2)

    def _classes_text(self) -> str:
        lines = [
            (
                level_text(c.label),
                _count(c.rows),
                *(_figure(share, ".3f") for share in (c.precision, c.recall, c.f1)),
            )
            for c in self.classes
        ]
        return aligned(("class", "rows", "precision", "recall", "f1"), lines)


def _figure(number: float | None, style: str) -> str:
    return "-" if number is None else format(number, style)


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight == round(weight) else f"{weight:,.6g}"


def evaluate(model: Definition, dataset: Dataset) -> Evaluation:
    """The dataset's classes are the model's, followed by any that the model never saw."""
    return _summary(dataset, *_predictions(model, dataset), model.costs)


def cross_validate(dataset: Dataset, learn: Callable[[Dataset], Definition], folds: Folds) -> Evaluation:
    """Evaluate each row by the model that was learned without its fold."""
    answers, chances = np.empty((2, dataset.table.row_count))
    errors: list[float] = []
    costs = None
    for fold, (train, test) in enumerate(train_and_test(dataset, folds)):
        progress.report("cross-validating", fold / (folds.max() + 1))
        with progress.hushed():
            model = learn(train)
        answers[folds == fold], chances[folds == fold] = predictions = _predictions(model, test)
        errors.append(_summary(test, *predictions, None).error)
        costs = model.costs
    progress.report("cross-validating", 1)
    return replace(_summary(dataset, answers, chances, costs), fold_errors=tuple(errors))


def _predictions(model: Definition, dataset: Dataset) -> tuple[Floats, Floats]:
    """Each row's answer, and the probability that the model gave to its true class."""
    class_count = len(model.schema.target.classes)
    scorer = Scorer(lower(model, Outputs(probabilities=class_count > 0)))
    answers, chances = np.zeros((2, dataset.table.row_count))
    for start in range(0, dataset.table.row_count, _BATCH_ROWS):
        rows = slice(start, start + _BATCH_ROWS)
        answers[rows], probabilities, *_ = scorer.score(dataset.table.take(rows))
        if probabilities is not None:
            truth = dataset.answers[rows].astype(np.intp)
            (known,) = np.nonzero(truth < class_count)
            chances[start + known] = probabilities[known, truth[known]]
    return answers, chances


def _summary(dataset: Dataset, answers: Floats, chances: Floats, costs: Costs | None) -> Evaluation:
    def mean(values: Floats) -> float:
        return float(np.average(values, weights=dataset.weights))

    rows, truth, labels = dataset.table.row_count, dataset.answers, dataset.target.classes
    if not labels:
        # A power of two scales exactly, and keeps the squares from overflowing or vanishing.
        unit = math.ldexp(0.5, math.frexp(max(abs(truth).max(), abs(answers).max()))[1])
        truth, misses = truth / unit, answers / unit - truth / unit
        squared, spread = mean(misses**2), mean((truth - mean(truth)) ** 2)
        r_squared = 1 - squared / spread if spread else None
        return Evaluation(
            rows, unit * squared**0.5, mean_absolute_error=unit * mean(abs(misses)), r_squared=r_squared
        )
    cells = (truth * len(labels) + answers).astype(np.intp)
    confusion = np.bincount(cells, dataset.weights, len(labels) ** 2).reshape(len(labels), -1)
    mean_cost = None
    if costs is not None:
        prices = np.pad(np.transpose(costs), (0, len(labels) - len(costs)), constant_values=1)
        mean_cost = float((confusion * prices).sum() / confusion.sum())
    return Evaluation(
        rows,
        mean((answers != truth).astype(np.float64)),
        mean(-np.log(np.maximum(chances, _LEAST_PROBABILITY))),
        mean_cost,
        _class_figures(labels, confusion),
        tuple(map(tuple, confusion.tolist())),
    )


def _class_figures(labels: Sequence[Level], confusion: Any) -> tuple[ClassFigures, ...]:
    def share(part: float, whole: float) -> float | None:
        return part / whole if whole else None

    totals = (confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), confusion.sum(axis=0).tolist())
    return tuple(
        ClassFigures(
            label, true, share(right, predicted), share(right, true), share(2 * right, true + predicted)
        )
        for label, right, true, predicted in zip(labels, *totals, strict=True)
    )
