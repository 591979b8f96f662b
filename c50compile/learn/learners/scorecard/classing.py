"""The bins of one input, and their weights of evidence."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import Direction
from c50compile.ir.schema import Input, Kind
from c50compile.ir.values import KNOWN, NOTHING, ValueSet, exactly, union, unseen, up_to
from c50compile.learn.arrays import Ints
from c50compile.learn.counting.ranking import Ranked
from c50compile.learn.learners.scorecard.merging import Run, deviance, in_order, merged
from c50compile.learn.trees.cuts import cut_value

_FINE_BINS = 64
_FEW_ROWS = 10  # Rarer levels are classed as one.
_FEW_MISSING = 30  # Fewer missing values count as no evidence, unless a bin may be that small.
_PRIOR_ROWS = 1.0  # Of the rarer class. Each bin is given so many, and the other class's in proportion.
_CLEAR_BEND = 30.0  # Of deviance, beyond what chance gives.
_LARGE_BEND = 0.25  # Of what the monotone bins explain.
_TELLING_BEND = 0.005  # Of all that there is to explain.


class Rows(NamedTuple):
    weights: Floats
    events: Floats  # The weight of a row that has the event, and otherwise 0.


@dataclass(frozen=True, eq=False)
class Classing:
    """Missing values have a bin of their own, which is the last."""

    input: Input
    bins: NDArray[np.uint8]  # By row.
    values: list[ValueSet]  # By bin, but for the last.
    weights: Floats
    evidence: Floats  # By bin: its log-odds of the event, less those of all rows.
    gain: float  # The deviance that the bins explain.
    freedom: int  # The degrees of freedom that went into it.
    direction: Direction | None
    bends: bool  # Its direction hides much of what it tells.


def classing(data: Ranked, rows: Rows, way: str | None, least: float, most: int) -> Classing:
    """For data of one column. `way` is up, down or any; None is the better of the first two."""
    (input,), (ranks,), size = data.schema.inputs, data.samples.ranks, int(data.samples.sizes[0])
    weights, events = (np.asarray(np.bincount(ranks, own, size + 1), np.float64) for own in rows)
    is_nominal = input.kind is Kind.CATEGORY
    fine_of = _by_rate(events[:size], weights[:size]) if is_nominal else _by_quantile(weights[:size], least)
    sums = (np.bincount(fine_of, own[:size]).tolist() for own in (events, weights))
    fine = [Run(at, *pair) for at, pair in enumerate(zip(*sums, strict=True)) if pair[1]]
    if is_nominal or way == "any":
        sign, runs = 0, merged(in_order(fine, 1) if is_nominal else fine, least, most)
    else:
        signs = {"up": (1,), "down": (-1,)}.get(way or "", (1, -1))
        options = ((sign, merged(in_order(fine, sign), least, most)) for sign in signs)
        sign, runs = min(options, key=lambda option: deviance(option[1]))

    bin_of = np.append(np.searchsorted([run.first for run in runs[1:]], fine_of, "right"), len(runs))
    every = [*runs, Run(0, float(events[size]), float(weights[size]))]
    whole = Run(0, float(events.sum()), float(weights.sum()))
    has_missing = weights[size] >= min(least, _FEW_MISSING)
    evidence = _evidence(every, whole)
    evidence[-1] *= has_missing
    if sign:  # The prior moves small bins furthest, and might reverse two.
        evidence[:-1] = sign * np.maximum.accumulate(sign * evidence[:-1])
    told = every if has_missing else runs
    gain = deviance([reduce(Run.joined, told)]) - deviance(told) if told else 0.0
    hidden = deviance(runs) - deviance(fine) - len(fine)
    return Classing(
        input,
        bin_of.astype(np.uint8)[ranks],
        _levels(input, bin_of[:size], weights[:size], len(runs)) if is_nominal else _stretches(data, bin_of),
        np.array([run.weight for run in every]),
        evidence,
        gain,
        freedom=len(told) - 1 + (len(fine) - len(runs) if is_nominal else 0),
        direction=None if not sign else "up" if sign > 0 else "down",
        bends=bool(sign) and hidden > max(_CLEAR_BEND, _LARGE_BEND * gain, _TELLING_BEND * deviance([whole])),
    )


def _by_quantile(weights: Floats, least: float) -> Ints:
    """Each value's fine bin. One that fills a bin by itself, as 0 often does, stays alone."""
    step = min(weights.sum() / _FINE_BINS, max(least, weights.sum() / (4 * _FINE_BINS))) or 1.0
    quantiles, is_heavy = np.cumsum(weights) - weights / 2, weights >= step
    starts = (np.diff(np.floor(quantiles / step + 1e-9)) > 0) | is_heavy[1:] | is_heavy[:-1]
    return np.cumsum(np.append(False, starts), dtype=np.int64)[: len(weights)]


def _by_rate(events: Floats, weights: Floats) -> Ints:
    """Each level's place in the order of their rates."""
    groups = np.where(weights < _FEW_ROWS, 0, np.arange(1, len(weights) + 1))
    rates = np.bincount(groups, events) / np.maximum(np.bincount(groups, weights), 1e-300)
    return np.argsort(np.argsort(rates.round(12), kind="stable"))[groups].astype(np.int64)


def _evidence(runs: Sequence[Run], whole: Run) -> Floats:
    """An empty bin has none."""
    rate = whole.events / whole.weight
    prior = _PRIOR_ROWS / min(rate, 1 - rate)
    odds = [
        (events + prior * rate) / (max(weight - events, 0) + prior * (1 - rate)) for _, events, weight in runs
    ]
    return np.asarray(np.log(odds) - math.log(rate / (1 - rate)))


def _stretches(data: Ranked, bin_of: Ints) -> list[ValueSet]:
    (input,), lasts = data.schema.inputs, np.flatnonzero(np.diff(bin_of[:-1])).tolist()
    below = [NOTHING, *(up_to(input, input.encode(cut_value(data, 0, last))) for last in lasts), KNOWN]
    return [high - low - unseen(input) for low, high in pairwise(below)]


def _levels(input: Input, bin_of: Ints, weights: Floats, count: int) -> list[ValueSet]:
    """Unseen levels go with the rare ones, if there were any."""
    is_rare = weights < _FEW_ROWS
    sets = [
        union(exactly(input, float(level)) for level in np.flatnonzero((bin_of == at) & ~is_rare))
        for at in range(count)
    ]
    if weights[is_rare].any():
        sets[int(bin_of[is_rare][0])] |= KNOWN - union(sets)
    return sets
