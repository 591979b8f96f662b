"""How the model does on a dataset: the headline figures, their charts and tables, and the confusions."""

from dataclasses import dataclass, field
from typing import NamedTuple

from c50compile.analysis.evaluation import Evaluation, evaluate, from_groups
from c50compile.analysis.outline import plain
from c50compile.analysis.report import charts
from c50compile.analysis.report.decisions import outcome_cell
from c50compile.analysis.report.tables import Grid, Heading, TableCell, grid, known
from c50compile.analysis.report.tradeoff import tradeoff
from c50compile.analysis.scores.bands import band_text
from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.analysis.scores.groups import plan_to_measure, scored_groups
from c50compile.analysis.scores.tables import interval_note, interval_text
from c50compile.data.table import Dataset
from c50compile.ir.model import Definition
from c50compile.ir.schema import level_text
from c50compile.language.spelling import value_text
from c50compile.scoring.scorer import Scorer
from c50compile.support.phrasing import weight_text

_WIDEST_MATRIX = 30
_MISTAKES_LISTED = 10
_MOST_HEADING_LETTERS = 80  # With more, the matrix numbers its columns.


class Tile(NamedTuple):
    name: str
    figure: str
    note: str


class Square(NamedTuple):
    text: str
    kind: str  # "right", "wrong", "worst" or "none".
    shade: float  # From 0 to 1: of a mistake, against the commonest; else the class's recall.


class Matrix(NamedTuple):
    headings: list[str]
    rows: list[tuple[str, list[Square]]]
    letters: int  # About how wide it is, which sets the size of its type.


@dataclass(frozen=True)
class Results:
    evaluation: Evaluation
    tiles: list[Tile]
    charts: list[charts.Chart]
    outcomes: Grid
    bands: Grid | None = None
    matrix: Matrix | None = None
    mistakes: Grid | None = None
    classes: Grid | None = None
    slider: dict[str, object] = field(default_factory=dict)


def results(model: Definition, dataset: Dataset) -> Results:
    plan = plan_to_measure(model)
    if dataset.target.is_regression:
        evaluation = evaluate(model, dataset, plan=plan)
        answers = Scorer(plan).score(dataset.table).answers
        fit = charts.fit_chart(dataset, answers)
        return Results(evaluation, _tiles(evaluation), [fit] if fit else [], _outcomes(evaluation))
    groups = scored_groups(plan, dataset)
    evaluation = from_groups(model, groups, dataset.target.classes, dataset.row_count)
    labels = [plain(level_text(figures.label)) for figures in evaluation.classes]
    drawn, slider = [], {}
    if (event := model.event_class) is not None:
        if (counts := ScoreCounts.of(groups, event)).has_both:
            drawn += [charts.roc_chart(counts), charts.gains_chart(counts, evaluation.gains, labels[event])]
        drawn.append(charts.calibration_chart(evaluation.calibration, labels[event]))
    if (curve := tradeoff(model, dataset)) is not None:
        now = evaluation.classes[curve.label]
        recall = now.recall or 0.0
        ring = None if now.precision is None else (recall, now.precision)
        drawn.append(charts.tradeoff_chart(curve, labels[curve.label], ring))
        distances = [abs(point.recall - recall) for point in reversed(curve.points)]
        label = value_text(model.schema.target.classes[curve.label])
        slider = {"label": label, "start": distances.index(min(distances))}
    worst = evaluation.commonest_mistakes(_MISTAKES_LISTED) if len(labels) > 2 else []
    return Results(
        evaluation,
        _tiles(evaluation),
        drawn,
        _outcomes(evaluation),
        _bands(evaluation),
        _matrix(evaluation, labels, worst) if len(labels) <= _WIDEST_MATRIX else None,
        _mistakes(evaluation, labels, worst),
        _classes(evaluation, labels),
        slider,
    )


def _tiles(evaluation: Evaluation) -> list[Tile]:
    each = "mean of the classes" if evaluation.event is None else ""
    rate, weights = evaluation.event_rate, [figures.rows for figures in evaluation.classes]
    constant = f"one class for all: {1 - max(weights) / sum(weights):.2%}" if weights else ""
    figures = [
        ("AUC", evaluation.auc, ".3f", each or interval_note(evaluation.auc_interval, ".3f")),
        ("Gini", evaluation.gini, ".3f", each or interval_note(evaluation.gini_interval, ".3f")),
        ("KS", evaluation.ks, ".3f", each),
        (
            "Brier score",
            evaluation.brier,
            ".4f",
            f"one rate for all: {rate * (1 - rate):.4f}" if rate else "",
        ),
        ("log loss", evaluation.log_loss, ".3f", ""),
        ("mean cost", evaluation.mean_cost, ".4g", ""),
        ("mean absolute error", evaluation.mean_absolute_error, ",.6g", ""),
        ("r squared", evaluation.r_squared, ".3f", ""),
    ]
    name, style = ("error", ".2%") if weights else ("root mean squared error", ",.6g")
    figures.insert(0 if rate is None else 5, (name, evaluation.error, style, constant))
    return [Tile(name, format(n, style), note) for name, n, style, note in figures if n is not None]


def _outcomes(evaluation: Evaluation) -> Grid:
    outcomes = [line.decision for line in evaluation.decisions]
    columns = ("rows", "share", "events", "event rate", "95% interval", "share of events")
    rows = (
        (
            outcome_cell(outcomes, at),
            weight_text(line.rows),
            f"{line.share:.1%}",
            None if line.events is None else weight_text(line.events),
            known(line.event_rate, ".2%"),
            line.interval and interval_text(line.interval, ".2%"),
            known(line.share_of_events, ".1%"),
        )
        for at, line in enumerate(evaluation.decisions)
    )
    return grid([Heading("decision", "answer"), *columns], rows)


def _bands(evaluation: Evaluation) -> Grid:
    """Gains and calibration have the same bands."""
    columns = (
        "rows",
        "events",
        "predicted",
        "observed",
        "95% interval",
        "lift",
        "rows so far",
        "events so far",
    )
    rows = (
        (
            band_text(band.lowest, band.highest),
            weight_text(band.rows),
            weight_text(band.events),
            TableCell(f"{fit.predicted:.2%}", note=fit.verdict or None),
            f"{fit.observed:.2%}",
            interval_text(fit.interval, ".2%"),
            known(band.lift, ".2f"),
            f"{band.cumulative_rows:.1%}",
            known(band.cumulative_events, ".1%"),
        )
        for band, fit in zip(evaluation.gains, evaluation.calibration, strict=True)
    )
    return grid([Heading("probability", "answer"), *columns], rows)


def _matrix(evaluation: Evaluation, labels: list[str], worst: list[tuple[int, int, float]]) -> Matrix:
    commonest = max((count for *_, count in evaluation.commonest_mistakes(1)), default=1.0)
    # A listed mistake has a frame if it is commoner than all that are not, and near enough to the commonest.
    unlisted = evaluation.commonest_mistakes(len(worst) + 1)[len(worst) :]
    least = max([commonest / 4, *(count for *_, count in unlisted)])
    marked = {(true, given) for true, given, count in worst if count > least}

    def square(true: int, given: int, count: float) -> Square:
        if true == given and count:
            return Square(weight_text(count), "right", count / evaluation.classes[true].rows)
        kind = "worst" if (true, given) in marked else "wrong" if count else "none"
        return Square(weight_text(count), kind, count / commonest)

    squares = [
        [square(t, g, count) for g, count in enumerate(row)] for t, row in enumerate(evaluation.confusion)
    ]
    headings = names = labels
    if sum(map(len, labels)) > _MOST_HEADING_LETTERS:
        headings = [str(number) for number in range(1, len(labels) + 1)]
        names = [f"{number}. {label}" for number, label in zip(headings, labels, strict=True)]
    widths = (
        max(len(heading), *(len(row[at].text) for row in squares)) for at, heading in enumerate(headings)
    )
    letters = sum(width + 2 for width in widths) + min(20, max(map(len, names))) + 4
    return Matrix(headings, list(zip(names, squares, strict=True)), letters)


def _mistakes(evaluation: Evaluation, labels: list[str], worst: list[tuple[int, int, float]]) -> Grid:
    rows = (
        (labels[true], labels[given], weight_text(count), f"{count / evaluation.classes[true].rows:.1%}")
        for true, given, count in worst
    )
    return grid([Heading("true", "name"), Heading("predicted", "name"), "rows", "of the class"], rows)


def _classes(evaluation: Evaluation, labels: list[str]) -> Grid:
    """Of many classes, those that are most often missed come first."""
    pairs, has_event = list(zip(labels, evaluation.classes, strict=True)), evaluation.event is not None
    if len(pairs) > _MISTAKES_LISTED:
        pairs.sort(key=lambda pair: 2 if pair[1].recall is None else pair[1].recall)
    rows = (
        (
            label,
            weight_text(figures.rows),
            known(figures.precision, ".3f"),
            known(figures.recall, ".3f"),
            known(None if has_event else figures.auc, ".3f"),
        )
        for label, figures in pairs
    )
    return grid([Heading("class", "name"), "rows", "precision", "recall", "AUC"], rows)
