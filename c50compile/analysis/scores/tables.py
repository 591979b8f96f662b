"""The event's rate by band of score and by decision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from c50compile.analysis.scores.bands import band_text, score_bands
from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.analysis.scores.groups import Groups
from c50compile.analysis.scores.intervals import Interval, effective_rows, rate_interval
from c50compile.support.phrasing import weight_text
from c50compile.support.text_tables import aligned, figure


@dataclass(frozen=True)
class GainsBand:
    """The cumulative shares are of this band and all with higher scores."""

    lowest: float
    highest: float
    rows: float
    events: float
    event_rate: float
    lift: float | None  # Its event rate over that of all rows.
    cumulative_rows: float
    cumulative_events: float | None


@dataclass(frozen=True)
class CalibrationBand:
    lowest: float
    highest: float
    rows: float
    predicted: float  # The mean probability of the event.
    observed: float
    interval: Interval  # Of the observed rate.

    @property
    def verdict(self) -> str:
        """Of a prediction that lies outside the interval."""
        low, high = self.interval
        return "too low" if self.predicted < low else "too high" if self.predicted > high else ""


@dataclass(frozen=True)
class DecisionFigures:
    """Figures of events are None if there is no event, and rates also if there are no rows."""

    decision: str
    rows: float
    share: float
    events: float | None = None
    event_rate: float | None = None
    interval: Interval | None = None
    share_of_events: float | None = None


def band_tables(counts: ScoreCounts) -> tuple[tuple[GainsBand, ...], tuple[CalibrationBand, ...]]:
    """Both have the same bands, the highest scores first."""
    weights = counts.weights.sum(axis=0)
    starts = np.flatnonzero(np.diff(score_bands(weights), prepend=-1))
    sums = (weights, counts.weights[1], weights * counts.scores, counts.squares.sum(axis=0))
    lines = np.column_stack(
        [
            counts.scores[starts],
            np.maximum.reduceat(counts.scores, starts),
            *(np.add.reduceat(own, starts) for own in sums),
        ]
    )[::-1]
    so_far = lines[:, 2:4].cumsum(axis=0).tolist()
    all_rows, all_events = so_far[-1]
    gains, calibration = [], []
    for line, (rows_so_far, events_so_far) in zip(lines.tolist(), so_far, strict=True):
        lowest, highest, rows, events, expected, squares = line
        band, rate = (lowest, highest, rows), events / rows
        lift, captured = share(rate, all_events / all_rows), share(events_so_far, all_events)
        gains.append(GainsBand(*band, events, rate, lift, rows_so_far / all_rows, captured))
        interval = rate_interval(rate, effective_rows(rows, squares))
        calibration.append(CalibrationBand(*band, expected / rows, rate, interval))
    return tuple(gains), tuple(calibration)


def decision_table(outcomes: Sequence[str], groups: Groups, event: int | None) -> tuple[DecisionFigures, ...]:
    """A truth of -1 is one that is not known. Such rows have no part in the event rates."""
    truths, weights = groups.truths, groups.weights
    sums = (weights, weights * (truths == event), weights * (truths >= 0), groups.squares * (truths >= 0))
    table = np.column_stack([np.bincount(groups.decisions, own, len(outcomes)) for own in sums])
    all_rows, all_events, *_ = table.sum(axis=0).tolist()
    lines = []
    for outcome, (rows, events, labelled, squares) in zip(outcomes, table.tolist(), strict=True):
        rate = share(events, labelled)
        interval = None if rate is None else rate_interval(rate, effective_rows(labelled, squares))
        of_events = () if event is None else (events, rate, interval, share(events, all_events))
        lines.append(DecisionFigures(outcome, rows, rows / all_rows, *of_events))
    return tuple(lines)


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def interval_text(interval: Interval | None, style: str) -> str:
    return "-" if interval is None else f"{interval[0]:{style}} to {interval[1]:{style}}"


def interval_note(interval: Interval | None, style: str) -> str:
    return f"95% interval {interval_text(interval, style)}" if interval else ""


def gains_text(gains: Sequence[GainsBand]) -> str:
    lines = [
        (
            band_text(band.lowest, band.highest),
            weight_text(band.rows),
            weight_text(band.events),
            f"{band.event_rate:.2%}",
            figure(band.lift, ".2f"),
            f"{band.cumulative_rows:.1%}",
            figure(band.cumulative_events, ".1%"),
        )
        for band in gains
    ]
    return aligned(("probability", "rows", "events", "event rate", "lift", "cum. rows", "cum. events"), lines)


def calibration_text(calibration: Sequence[CalibrationBand]) -> str:
    lines = [
        (
            band_text(band.lowest, band.highest),
            weight_text(band.rows),
            f"{band.predicted:.2%}",
            f"{band.observed:.2%}",
            interval_text(band.interval, ".2%"),
            band.verdict,
        )
        for band in calibration
    ]
    return aligned(("probability", "rows", "predicted", "observed", "95% interval", ""), lines, left=(0, 5))


def decisions_text(decisions: Sequence[DecisionFigures]) -> str:
    header = ("decision", "rows", "share", "events", "event rate", "95% interval", "share of events")
    width = 3 if decisions[0].events is None else len(header)
    lines = [
        (
            line.decision,
            weight_text(line.rows),
            f"{line.share:.1%}",
            weight_text(line.events or 0),
            figure(line.event_rate, ".2%"),
            interval_text(line.interval, ".2%"),
            figure(line.share_of_events, ".1%"),
        )[:width]
        for line in decisions
    ]
    return aligned(header[:width], lines)
