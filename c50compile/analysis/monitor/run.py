"""Comparing new rows with a model's own counts, or with a baseline table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from c50compile.analysis.monitor import leaves
from c50compile.analysis.monitor.inputs import input_rates
from c50compile.analysis.monitor.results import BandShift, ClassCount, LeafShift, Monitoring
from c50compile.analysis.monitor.stability import Shift, shift
from c50compile.analysis.scores import tables
from c50compile.analysis.scores.bands import score_bands
from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.analysis.scores.groups import Groups, plan_to_measure, scored_groups
from c50compile.analysis.scores.intervals import STRICT_Z, rate_interval
from c50compile.analysis.scores.tallying import tallied
from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Definition
from c50compile.ir.schema import Level, level_text
from c50compile.plan.plan import Plan
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option

_FEWEST_ROWS = 2  # Counts that add up to less are shares, as AdaBoost's are.
_LEAST_RATIO = 1.25  # Of two event rates that count as different.

Sample = tuple[Floats, Floats]  # Scores, and the rows at each.


@in_bulk()
def monitor(
    model: Definition, dataset: Dataset, baseline: Dataset | None, max_psi: float, plan: Plan
) -> Monitoring:
    """In the datasets, a class of -1 is one that is not known. `plan` is the model's `plan_to_measure`."""
    watched = leaves.watched_parts(model, only_counted=baseline is None)
    if baseline is None:
        before = [each.trained_counts for each in watched]
        if all(counts.sum() < _FEWEST_ROWS for counts in before):
            raise C50Error(
                "the model has no counts of rows to compare with; count it on earlier rows with "
                f"`c50compile refit`, or give those as {option('baseline')}"
            )
        way, earlier_rows = leaves.as_trained(model, watched, dataset), None
    else:
        way, earlier_rows = model, tallied(plan, baseline)
        before = leaves.counts_on(model, watched, earlier_rows)
    of_way = plan if way.missing == model.missing else plan_to_measure(replace(model, missing=way.missing))
    later_rows = tallied(of_way, dataset)
    now = leaves.counts_on(way, watched, later_rows)
    # These parts share the rows between them. Each later member has them all again.
    first = sum(each.part.member in (None, 1) for each in watched) or 1
    rows = dataset.row_count
    per_row = max(1.0, sum(counts.sum() for counts in now[:first]) / rows)
    rows_before = sum(counts.sum() for counts in before[:first]) / per_row
    spans = [slice(first), *(slice(at, at + 1) for at in range(first, len(watched)))]
    members = [_leaf_shifts(watched[span], before[span], now[span], per_row) for span in spans]
    worst = max((moved for moved, _ in members), key=lambda moved: moved.excess)

    is_labelled = bool(model.schema.target.classes) and dataset.answers.max() >= 0
    groups = scored_groups(plan, later_rows) if is_labelled or model.decide or baseline else None
    if earlier_rows is None or groups is None:
        scores = np.concatenate([each.scores for each in watched[:first]])
        then, since = [(scores, np.concatenate(counts[:first]).sum(axis=1)) for counts in (before, now)]
        score, bands = _score_shift(watched[first - 1].part.model, then, since, per_row)
        basis, usual_rate = (
            _basis(watched[:first]),
            leaves.trained_event_rate(watched[:first], before[:first]),
        )
    else:
        earlier, rows_before = scored_groups(plan, earlier_rows), earlier_rows.row_count
        score, bands = _score_shift(model, _sample(model, earlier), _sample(model, groups), 1.0)
        basis, usual_rate = f"the {rows_before:,} rows of the baseline", _event_rate(model, earlier)

    findings = [
        f"the PSI of the {name} is {moved.psi:.3f}, above its limit of {moved.chance + max_psi:.3f}."
        for name, moved in (("score", score), ("leaves", worst))
        if moved.excess > max_psi
    ]
    inputs, of_inputs = input_rates(model, dataset, baseline, rows_before, max_psi)
    result = Monitoring(
        rows,
        (*findings, *of_inputs),
        basis,
        score.psi,
        score.chance + max_psi,
        worst.psi,
        worst.chance + max_psi,
        bands,
        tuple(leaf for _, own in members for leaf in own),
        inputs,
        event=None if model.event_class is None else model.schema.target.classes[model.event_class],
    )
    if groups is not None and model.decide is not None:
        event = model.event_class if is_labelled else None
        result = replace(result, decisions=tables.decision_table(model.decide.outcomes, groups, event))
    if groups is not None and is_labelled:
        result = _with_labels(result, model, groups.take(groups.truths >= 0), usual_rate, rows_before)
    return result


def _basis(first: Sequence[leaves.Watched]) -> str:
    basis = "the model's counts" if first[-1].part.member is None else "the counts of the model's members"
    if any(each.overlaps for each in first):
        stand_in = "those of its rules, of which a row may fire several"
    elif first[-1].part.member is not None:
        stand_in = "those of its first member"
    else:
        return basis
    return (
        f"{basis}\nThe scores are {stand_in}. For the model's own, give earlier rows as {option('baseline')}."
    )


def _shift(before: Floats, now: Floats, per_row: float) -> Shift:
    if (moved := shift(before, now, per_row)) is None:
        raise C50Error(
            "no row reaches a leaf or rule that has counts; count the model again with `c50compile refit`, "
            f"or give earlier rows as {option('baseline')}"
        )
    return moved


def _leaf_shifts(
    watched: Sequence[leaves.Watched], before: Sequence[Floats], now: Sequence[Floats], per_row: float
) -> tuple[Shift, list[LeafShift]]:
    expected, actual = np.concatenate(before), np.concatenate(now)
    moved = _shift(expected.sum(axis=1), actual.sum(axis=1), per_row)
    names = [
        (line.id, each.part.member, condition)
        for each in watched
        for line, condition in zip(each.lines, each.conditions, strict=True)
    ]
    figures = (moved.expected.tolist(), moved.actual.tolist(), moved.terms.tolist())
    rates = leaves.event_rates(expected), leaves.event_rates(actual)
    return moved, [LeafShift(*name, *own) for name, *own in zip(names, *figures, *rates, strict=True)]


def _sample(model: Definition, groups: Groups) -> Sample:
    event = model.event_class
    return groups.numbers if event is None else groups.probabilities[:, event], groups.weights


def _score_shift(
    model: Definition, before: Sample, now: Sample, per_row: float
) -> tuple[Shift, tuple[BandShift, ...]]:
    """The bands are tenths of the earlier rows; or without an event, the predicted classes."""
    classes = model.schema.target.classes
    by_class = len(classes) > 2
    if by_class:
        highest = np.arange(len(classes), dtype=np.float64)
    else:
        distinct, places = np.unique(before[0][before[1] > 0], return_inverse=True)
        bands = score_bands(np.bincount(places, before[1][before[1] > 0]).astype(np.float64))
        highest = distinct[np.diff(bands, append=-1) != 0]
    counts, lows, highs = [], highest.copy(), highest.copy()
    for scores, weights in (before, now):
        places = np.searchsorted(highest[:-1], scores)
        counts.append(np.bincount(places, weights, len(highest)).astype(np.float64))
        np.minimum.at(lows, places[weights > 0], scores[weights > 0])
        np.maximum.at(highs, places[weights > 0], scores[weights > 0])
    moved = _shift(counts[0], counts[1], per_row)
    names: list[tuple[float | None, float | None, Level | None]]
    if by_class:
        names = [(None, None, label) for label in classes]
    else:
        names = [(low, high, None) for low, high in zip(lows.tolist(), highs.tolist(), strict=True)]
    figures = zip(names, moved.expected.tolist(), moved.actual.tolist(), moved.terms.tolist(), strict=True)
    shifts = tuple(BandShift(*name, *own) for name, *own in figures)
    return moved, shifts if by_class else shifts[::-1]


def _event_rate(model: Definition, groups: Groups) -> float | None:
    weights, truths = groups.weights, groups.truths
    return tables.share(float(weights[truths == model.event_class].sum()), float(weights[truths >= 0].sum()))


def _with_labels(
    result: Monitoring, model: Definition, groups: Groups, usual_rate: float | None, rows_before: float
) -> Monitoring:
    labels, rows, event = model.schema.target.classes, round(groups.weights.sum()), model.event_class
    expected = np.einsum("g,gc->c", groups.weights, groups.probabilities).tolist()
    actual = map(round, np.bincount(groups.truths, groups.weights, len(labels)).tolist())
    result = replace(result, labelled_rows=rows, classes=tuple(map(ClassCount, labels, expected, actual)))
    if event is None:
        return result
    events = result.classes[event]
    # Votes and class weights give probabilities that never did match the event rate. So the rate must
    # also have left the one that the earlier rows had. A sum does not record that one, and only
    # a scorecard says whether its classes were weighted.
    trusted = usual_rate is not None or (model.is_scorecard and model.class_weights is None)
    rates = [events.expected / rows, *([] if usual_rate is None else [usual_rate])]
    findings = result.findings
    if trusted and all(_differ(events.actual / rows, rows, rate, rows_before) for rate in rates):
        findings += (
            f"{events.actual:,} rows are {level_text(events.label)}, "
            f"where the model expects {events.expected:,.1f}.",
        )
    return replace(
        result,
        findings=findings,
        expected_events=events.expected,
        actual_events=events.actual,
        calibration=tables.band_tables(ScoreCounts.of(groups, event))[1],
    )


def _differ(rate: float, rows: float, earlier: float, earlier_rows: float) -> bool:
    """By enough to matter, and by more than the chance in either sample."""
    (low, high), (earlier_low, earlier_high) = (
        rate_interval(rate, rows, STRICT_Z),
        rate_interval(earlier, earlier_rows),
    )
    return (low > earlier_high and rate > earlier * _LEAST_RATIO) or (
        high < earlier_low and earlier > rate * _LEAST_RATIO
    )
