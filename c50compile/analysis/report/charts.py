"""The measures as charts, in the coordinates of the picture."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c50compile.analysis.report.tradeoff import Tradeoff
from c50compile.analysis.scores.bands import score_bands
from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.analysis.scores.tables import CalibrationBand, GainsBand
from c50compile.data.table import Dataset, Floats

_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 342, 10, 230
_MOST_POINTS = 200
_MOST_STEPS = 5

Spot = tuple[float, float]


class ChartAxis(NamedTuple):
    title: str
    ticks: Sequence[float] = (0, 0.25, 0.5, 0.75, 1)
    style: str = ".0%"

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Dot(NamedTuple):
    spot: Spot
    tip: str
    threshold: float | None = None  # Makes it a stop of the slider.


@dataclass(frozen=True)
class Chart:
    id: str
    title: str
    caption: str
    x: ChartAxis
    y: ChartAxis
    guide: Sequence[Spot] = ((0, 0), (1, 1))  # The dashed line.
    line: Sequence[Spot] = ()
    dots: Sequence[Dot] = ()
    spans: Sequence[tuple[Spot, Spot]] = ()  # Intervals, or the distance that KS measures.
    ring: Spot | None = None

    def place(self, spot: Spot) -> Spot:
        x, y = (
            _LEFT + (_RIGHT - _LEFT) * self.x.share(spot[0]),
            _BOTTOM - (_BOTTOM - _TOP) * self.y.share(spot[1]),
        )
        return round(x, 1), round(y, 1)

    def points(self, spots: Iterable[Spot]) -> str:
        return " ".join(f"{x},{y}" for x, y in map(self.place, spots))


def roc_chart(counts: ScoreCounts) -> Chart:
    others, events = _from_the_top(counts) / counts.weights.sum(axis=1, keepdims=True)
    widest = int(abs(events - others).argmax())
    return Chart(
        "roc",
        "ROC curve",
        f"The area under the curve is the AUC, {counts.auc:.3f}. The upright line is KS, {counts.ks:.3f}: "
        "the greatest distance from the dashed line of chance.",
        ChartAxis("other rows flagged"),
        ChartAxis("events flagged"),
        line=_thinned(others, events, widest),
        spans=[((others[widest], others[widest]), (others[widest], events[widest]))],
    )


def gains_chart(counts: ScoreCounts, gains: Sequence[GainsBand], event: str) -> Chart:
    others, events = _from_the_top(counts)
    rows = others + events
    dots = [
        Dot(
            (band.cumulative_rows, band.cumulative_events or 0),
            f"{band.cumulative_rows:.1%} of the rows hold {band.cumulative_events or 0:.1%} of {event}",
        )
        for band in gains
    ]
    example = min(dots, key=lambda dot: abs(dot.spot[0] - 0.2))
    return Chart(
        "gains",
        "Gains",
        f"The highest-scoring {example.tip}.",
        ChartAxis("rows, highest score first"),
        ChartAxis("events found"),
        line=_thinned(rows / rows[-1], events / events[-1]),
        dots=dots,
    )


def calibration_chart(bands: Sequence[CalibrationBand], event: str) -> Chart:
    ticks = _ticks(0, max(max(band.predicted, band.interval[1]) for band in bands))
    style = ".0%" if ticks[1] >= 0.01 else f".{-math.floor(math.log10(ticks[1])) - 2}%"
    outside = sum(bool(band.verdict) for band in bands)
    return Chart(
        "calibration",
        "Calibration",
        f"On the dashed line, {event} is as common as predicted. "
        f"The prediction is outside the 95% interval in {outside} of {len(bands)} bands.",
        ChartAxis("predicted", ticks, style),
        ChartAxis("observed", ticks, style),
        guide=((0, 0), (ticks[-1], ticks[-1])),
        dots=[
            Dot(
                (band.predicted, band.observed),
                f"predicted {band.predicted:.2%}, observed {band.observed:.2%}",
            )
            for band in bands
        ],
        spans=[((band.predicted, band.interval[0]), (band.predicted, band.interval[1])) for band in bands],
    )


def tradeoff_chart(curve: Tradeoff, label: str, now: Spot | None) -> Chart:
    """Its dots run from left to right, as the slider does."""
    dots = [
        Dot(
            (point.recall, point.precision),
            f"precision {point.precision:.3f}, recall {point.recall:.3f}, {point.flagged:.1%} of the rows",
            point.threshold,
        )
        for point in reversed(curve.points)
    ]
    stands = (
        "The ring marks the model as it stands" if now else "As it stands, the model never gives this class"
    )
    return Chart(
        "tradeoff",
        f"Precision and recall of {label}",
        f"{stands}. To move it, put a threshold line in the model file.",
        ChartAxis("recall"),
        ChartAxis("precision"),
        guide=((0, curve.base_rate), (1, curve.base_rate)),
        line=[dot.spot for dot in dots],
        dots=dots,
        ring=now,
    )


def fit_chart(dataset: Dataset, answers: Floats) -> Chart | None:
    """A regression's calibration. None where the numbers are too wild for an axis."""
    weights = np.ones(len(answers)) if dataset.weights is None else dataset.weights
    _, places = np.unique(answers, return_inverse=True)
    bands = score_bands(np.bincount(places, weights).astype(np.float64))[places]
    shares = weights / np.bincount(bands, weights)[bands]
    predicted, observed = (np.bincount(bands, shares * own).tolist() for own in (answers, dataset.answers))
    low, high = min(*predicted, *observed), max(*predicted, *observed)
    if not 1e-9 * abs(high) + 1e-300 < high - low < 1e300:
        return None
    ticks = _ticks(low, high)
    style = ",.7g" if max(map(abs, ticks)) < 1e6 else ".3g"
    spots = list(zip(predicted, observed, strict=True))
    return Chart(
        "calibration",
        "Calibration",
        "Each dot is a band of rows with like answers. On the dashed line, their mean is as predicted.",
        ChartAxis("mean predicted", ticks, style),
        ChartAxis("mean observed", ticks, style),
        guide=((ticks[0], ticks[0]), (ticks[-1], ticks[-1])),
        dots=[Dot(spot, "predicted {:,.6g}, observed {:,.6g}".format(*spot)) for spot in spots],
    )


def _from_the_top(counts: ScoreCounts) -> Floats:
    """The other rows and the events at or above each score, from above the highest."""
    return np.pad(counts.weights[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0)))


def _thinned(xs: Floats, ys: Floats, kept: int = 0) -> list[Spot]:
    """Points spread evenly along a rising curve, with both ends of every long step."""
    ends = np.searchsorted(xs + ys, np.linspace(0, xs[-1] + ys[-1], _MOST_POINTS))
    picked = np.unique(np.clip([*ends, *ends - 1, kept], 0, len(xs) - 1))
    return list(zip(xs[picked].tolist(), ys[picked].tolist(), strict=True))


def _ticks(low: float, high: float) -> list[float]:
    """Round numbers that take in both."""
    unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
    step = next(unit * n for n in (1, 2, 5, 10) if unit * n * _MOST_STEPS * (1 + 1e-9) >= high - low)
    return [n * step for n in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
