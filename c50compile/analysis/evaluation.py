"""How well a model does on rows with known answers."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from c50compile.analysis.scores import tables
from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.analysis.scores.groups import Groups, merged, plan_to_measure, scored_groups
from c50compile.analysis.scores.intervals import Interval, effective_rows, rate_interval
from c50compile.analysis.scores.tables import (
    CalibrationBand,
    DecisionFigures,
    GainsBand,
    interval_note,
    share,
)
from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Definition
from c50compile.ir.schema import Level, level_text
from c50compile.learn.folds import Folds, train_and_test
from c50compile.plan.plan import Plan
from c50compile.scoring.scorer import Scorer
from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.text_tables import aligned, figure

_LEAST_PROBABILITY = 1e-15  # Keeps the log loss finite.
_WIDEST_MATRIX = 30


@dataclass(frozen=True)
class ClassFigures:
    label: Level
    rows: float
    precision: float | None  # None where nothing was predicted, or where there was nothing to find.
    recall: float | None
    f1: float | None
    # This class against the rest. None unless the model knows it and, but for `brier`, both sides have rows.
    auc: float | None = None
    auc_interval: Interval | None = None
    gini: float | None = None
    ks: float | None = None
    brier: float | None = None


@dataclass(frozen=True, repr=False)
class Evaluation:
    """`error` is the share of rows that are wrong, or for regression the root mean squared error.
    Every figure but `rows` counts the rows by their weights, if they have any. Intervals are of 95%."""

    rows: int
    error: float
    error_interval: Interval | None = None
    log_loss: float | None = None
    mean_cost: float | None = None
    # These are about the event. Without one, `auc`, `gini` and `ks` are the means of the classes' figures,
    # and `brier` is their sum.
    event: Level | None = None
    event_rate: float | None = None
    auc: float | None = None
    auc_interval: Interval | None = None
    gini: float | None = None
    gini_interval: Interval | None = None
    ks: float | None = None
    brier: float | None = None
    gains: tuple[GainsBand, ...] = ()
    calibration: tuple[CalibrationBand, ...] = ()
    decisions: tuple[DecisionFigures, ...] = ()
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
        parts = [self.headline()]
        if self.classes:
            parts += [self._confusion_text(), self._classes_text()]
        if self.decisions:
            parts.append(tables.decisions_text(self.decisions))
        if self.gains:
            parts.append("Gains\n" + tables.gains_text(self.gains))
            parts.append("Calibration\n" + tables.calibration_text(self.calibration))
        return "\n".join(parts).rstrip()

    def headline(self) -> str:
        error_style = ".2%" if self.classes else ".6g"
        event = "" if self.event is None else level_text(self.event)
        each = "" if event else "mean of each class against the rest"
        figures = [
            ("rows", f"{self.rows:,}", ""),
            (
                "error" if self.classes else "error (RMSE)",
                format(self.error, error_style),
                interval_note(self.error_interval, error_style),
            ),
            ("standard error", figure(self.standard_error, error_style), ""),
            ("log loss", figure(self.log_loss, ".4f"), ""),
            ("mean cost", figure(self.mean_cost, ".4g"), ""),
            ("event rate", figure(self.event_rate, ".2%"), f"the event is {event}"),
            ("AUC", figure(self.auc, ".4f"), each or interval_note(self.auc_interval, ".4f")),
            ("Gini", figure(self.gini, ".4f"), each or interval_note(self.gini_interval, ".4f")),
            ("KS", figure(self.ks, ".4f"), each),
            ("Brier score", figure(self.brier, ".4f"), ""),
            ("mean absolute error", figure(self.mean_absolute_error, ".6g"), ""),
            ("r squared", figure(self.r_squared, ".4f"), ""),
        ]
        first, *rest = [line for line in figures if line[1] != "-"]
        return aligned(first, rest, left=(0, 2))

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
        header = ("class", "rows", "precision", "recall", "f1", "AUC", "KS", "Brier")
        width = len(header) if self.event is None else header.index("AUC")
        lines = [
            (
                level_text(c.label),
                _count(c.rows),
                *(figure(each, ".3f") for each in (c.precision, c.recall, c.f1, c.auc, c.ks, c.brier)),
            )[:width]
            for c in self.classes
        ]
        return aligned(header[:width], lines)


def _count(weight: float) -> str:
    return f"{weight:,.0f}" if weight == round(weight) else f"{weight:,.6g}"


@in_bulk()
def evaluate(
    model: Definition, dataset: Dataset, event: int | None = None, plan: Plan | None = None
) -> Evaluation:
    """The dataset's classes are the model's, followed by any that the model never saw.
    `event` is a class's position, to stand in place of the model's own event.
    `plan` is the model's `plan_to_measure`, if the caller has it."""
    plan = plan or plan_to_measure(model)
    if not dataset.target.is_regression:
        groups = scored_groups(plan, dataset)
        return from_groups(model, groups, dataset.target.classes, dataset.row_count, event)
    evaluation = _of_numbers(dataset, Scorer(plan).score(dataset.table).answers)
    if model.decide is None:
        return evaluation
    groups = scored_groups(plan, replace(dataset, answers=np.zeros_like(dataset.answers)))
    return replace(evaluation, decisions=tables.decision_table(model.decide.outcomes, groups, None))


def cross_validate(dataset: Dataset, learn: Callable[[Dataset], Definition], folds: Folds) -> Evaluation:
    """Evaluate each row by the model that was learned without its fold."""
    answers, groups, errors = np.empty(dataset.table.row_count), [], []
    for fold, (train, test) in enumerate(train_and_test(dataset, folds)):
        progress.report("cross-validating", fold / (folds.max() + 1))
        with progress.hushed():
            model = learn(train)
        plan = plan_to_measure(model)
        if dataset.target.is_regression:
            answers[folds == fold] = numbers = Scorer(plan).score(test.table).answers
            errors.append(_of_numbers(test, numbers).error)
        else:
            groups.append(scored_groups(plan, test))
            errors.append(_error(groups[-1]))
    progress.report("cross-validating", 1)
    if dataset.target.is_regression:
        whole = _of_numbers(dataset, answers)
    else:
        whole = from_groups(model, merged(groups), dataset.target.classes, dataset.table.row_count)
    return replace(whole, fold_errors=tuple(errors))


def _of_numbers(dataset: Dataset, answers: Floats) -> Evaluation:
    def mean(values: Floats) -> float:
        return float(np.average(values, weights=dataset.weights))

    # A power of two scales exactly, and keeps the squares from overflowing or vanishing.
    unit = math.ldexp(0.5, math.frexp(max(abs(dataset.answers).max(), abs(answers).max()))[1])
    truth = dataset.answers / unit
    misses = answers / unit - truth
    within = mean(dataset.spreads) / unit / unit
    squared, spread = mean(misses**2) + within, mean((truth - mean(truth)) ** 2) + within
    return Evaluation(
        dataset.row_count,
        unit * squared**0.5,
        mean_absolute_error=unit * mean(abs(misses)),
        r_squared=1 - squared / spread if spread else None,
    )


def from_groups(
    model: Definition, groups: Groups, labels: Sequence[Level], rows: int, event: int | None = None
) -> Evaluation:
    """`labels` are the model's classes, and then any others that the groups' truths stand for."""
    event = model.event_class if event is None else event
    cells = groups.truths * len(labels) + groups.answers
    confusion = np.bincount(cells, groups.weights, len(labels) ** 2).reshape(len(labels), -1)
    mean_cost = None
    if (costs := model.costs) is not None:
        prices = np.pad(np.transpose(costs), (0, len(labels) - len(costs)), constant_values=1)
        mean_cost = float((confusion * prices).sum() / confusion.sum())
    classes, error = _class_figures(labels, confusion), _error(groups)
    about_scores: dict[str, Any] = {}
    for label in range(len(model.schema.target.classes)):
        counts = ScoreCounts.of(groups, label)
        classes[label] = _with_scores(classes[label], counts)
        if label == event:
            about_scores = _about_event(classes[label], counts)
    return Evaluation(
        rows,
        error,
        rate_interval(error, effective_rows(groups.weights.sum(), groups.squares.sum())),
        _log_loss(groups),
        mean_cost,
        **(about_scores or _over_classes(classes)),
        decisions=tables.decision_table(model.decide.outcomes, groups, event) if model.decide else (),
        classes=tuple(classes),
        confusion=tuple(map(tuple, confusion.tolist())),
    )


def _error(groups: Groups) -> float:
    return float(np.average(groups.answers != groups.truths, weights=groups.weights))


def _log_loss(groups: Groups) -> float:
    truths, chances = groups.truths, np.zeros(len(groups.weights))
    (known,) = np.nonzero(truths < groups.probabilities.shape[1])
    chances[known] = groups.probabilities[known, truths[known]]
    return float(np.average(-np.log(np.maximum(chances, _LEAST_PROBABILITY)), weights=groups.weights))


def _class_figures(labels: Sequence[Level], confusion: Any) -> list[ClassFigures]:
    totals = (confusion.diagonal().tolist(), confusion.sum(axis=1).tolist(), confusion.sum(axis=0).tolist())
    return [
        ClassFigures(
            label, true, share(right, predicted), share(right, true), share(2 * right, true + predicted)
        )
        for label, right, true, predicted in zip(labels, *totals, strict=True)
    ]


def _with_scores(figures: ClassFigures, counts: ScoreCounts) -> ClassFigures:
    figures = replace(figures, brier=counts.brier)
    if not counts.has_both:
        return figures
    auc = counts.auc
    return replace(figures, auc=auc, auc_interval=counts.auc_interval, gini=2 * auc - 1, ks=counts.ks)


def _about_event(figures: ClassFigures, counts: ScoreCounts) -> dict[str, Any]:
    gains, calibration = tables.band_tables(counts)
    return {
        **{name: getattr(figures, name) for name in ("auc", "auc_interval", "gini", "ks", "brier")},
        "event": figures.label,
        "event_rate": counts.event_rate,
        "gini_interval": figures.auc_interval and tuple(2 * end - 1 for end in figures.auc_interval),
        "gains": gains,
        "calibration": calibration,
    }


def _over_classes(classes: Sequence[ClassFigures]) -> dict[str, Any]:
    parted = [figures for figures in classes if figures.auc is not None]
    names = ("auc", "gini", "ks") if parted else ()
    means = {name: statistics.fmean(getattr(figures, name) for figures in parted) for name in names}
    return means | {"brier": sum(figures.brier or 0.0 for figures in classes)}
