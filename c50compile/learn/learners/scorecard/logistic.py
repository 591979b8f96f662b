"""A ridge logistic regression on weights of evidence, with backward selection of the inputs."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.learners.scorecard.classing import Classing, Rows
from c50compile.support import progress

_RIDGE = 2.0
_MOST_STEPS = 50
_CONVERGED = 1e-2  # The fall in log loss, summed over rows, that one more step would bring.
_CELLS_AT_ONCE = 2**17


def is_significant(chi_square: float, freedom: int) -> bool:
    """Two standard deviations above what chance gives."""
    return freedom > 0 and chi_square > freedom + 2 * math.sqrt(2 * freedom)


def selected(inputs: Sequence[Classing], rows: Rows, most: int | None) -> tuple[list[Classing], Floats]:
    """The inputs that stay, and their coefficients after the intercept. All of those are positive."""
    kept, rate = list(inputs), rows.events.sum() / rows.weights.sum()
    coefficients = np.append(math.log(rate / (1 - rate)), np.full(len(kept), 1 / math.sqrt(len(kept) or 1)))
    while True:
        coefficients, curvature = _fitted(kept, rows, coefficients)
        count, covariance = len(kept), np.asarray(np.linalg.inv(curvature), np.float64)
        while (at := _weakest(kept, coefficients, covariance, most)) is not None:
            # Where the loss is quadratic, this is the fit without it.
            shift = covariance[at + 1] / covariance[at + 1, at + 1]
            coefficients = np.delete(coefficients - shift * coefficients[at + 1], at + 1)
            covariance = np.delete(
                np.delete(covariance - np.outer(shift, covariance[at + 1]), at + 1, 0), at + 1, 1
            )
            del kept[at]
        if len(kept) == count:
            return kept, coefficients


def _weakest(
    kept: Sequence[Classing], coefficients: Floats, covariance: Floats, most: int | None
) -> int | None:
    """By Wald's statistic, which is negative for an input that the others turn round."""
    wald = (coefficients * np.abs(coefficients) / np.diag(covariance))[1:]
    surplus = (wald - [own.freedom for own in kept]).round(6)
    if not kept or (surplus.min() > 0 and len(kept) <= (most or len(kept))):
        return None
    return len(kept) - 1 - int(surplus[::-1].argmin())  # Of two copies of a column, the first stays.


def _fitted(inputs: Sequence[Classing], rows: Rows, start: Floats) -> tuple[Floats, Floats]:
    """Newton's method, with the step halved where it overshoots. Also the loss's second derivatives."""
    coefficients, step, least = start, np.zeros_like(start), math.inf
    for _ in range(_MOST_STEPS):
        loss, slope, trial_curvature = _derivatives(inputs, rows, coefficients + step)
        if loss > least:
            step = step / 2
            continue
        coefficients, least, curvature = coefficients + step, loss, trial_curvature
        step = np.asarray(-np.linalg.solve(curvature, slope), np.float64)
        if -slope @ step / 2 < _CONVERGED:
            return coefficients + step, curvature
    return coefficients, curvature


def _derivatives(
    inputs: Sequence[Classing], rows: Rows, coefficients: Floats
) -> tuple[float, Floats, Floats]:
    ridge = np.append(1e-9, np.full(len(inputs), _RIDGE))
    loss, slope, curvature = float(ridge @ coefficients**2 / 2), ridge * coefficients, np.diag(ridge)
    for design, weights, events in _blocks(inputs, rows):
        margins = coefficients @ design
        small = np.exp(-np.abs(margins))
        loss += float(weights @ (np.maximum(margins, 0) + np.log1p(small)) - events @ margins)
        slope += design @ (weights * np.where(margins > 0, 1, small) / (1 + small) - events)
        design *= np.sqrt(weights * small) / (1 + small)
        curvature += design @ design.T
    return loss, slope, curvature


def _blocks(inputs: Sequence[Classing], rows: Rows) -> Iterator[tuple[Floats, Floats, Floats]]:
    """The design matrix, by input and row, is made in pieces that stay in the processor's cache."""
    size, count = max(2048, _CELLS_AT_ONCE // (len(inputs) + 1)), len(rows.weights)
    for start in range(0, count, size):
        progress.report("fitting the points", start / count)
        part = slice(start, start + size)
        design = np.ones((len(inputs) + 1, len(rows.weights[part])))
        for own, line in zip(inputs, design[1:], strict=True):
            own.evidence.take(own.bins[part], out=line, mode="wrap")
        yield design, rows.weights[part], rows.events[part]
