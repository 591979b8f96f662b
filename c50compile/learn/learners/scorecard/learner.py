"""A scorecard as credit analysts build one (Siddiqi, "Credit Risk Scorecards", 2006)."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.conditions import IsMissing
from c50compile.ir.floats import rounded
from c50compile.ir.model import Definition
from c50compile.ir.sums import Points, Sum
from c50compile.ir.trees import Branch, Leaf, Split, Tree
from c50compile.ir.values import KNOWN, ValueSet, union, unseen
from c50compile.ir.wording import condition_for
from c50compile.learn.counting.ranking import rank
from c50compile.learn.learners.scorecard.classing import Classing, Rows, classing
from c50compile.learn.learners.scorecard.logistic import is_significant, selected
from c50compile.learn.options import SCORECARD_BINS, LearnOptions
from c50compile.learn.weights import row_weights
from c50compile.learn.workers import Workers
from c50compile.support import progress
from c50compile.support.phrasing import listed, option, shown

_LEAST_SHARE = 0.02
_LEAST_ROWS = 10
_ENOUGH_ROWS = 1000  # A bin of so many is reliable, however small a share it is.


class _Member(NamedTuple):
    variance: float  # Of its points.
    classing: Classing
    tree: Tree


def learn_scorecard(dataset: Dataset, options: LearnOptions) -> Definition:
    """`options.event` is stated."""
    assert options.event is not None
    event, weights = dataset.target.classes.index(options.event), row_weights(dataset)
    rows = Rows(weights, weights * (dataset.answers == event))
    scale = Points(float(options.base_score), float(options.base_odds), float(options.points_to_double))
    kept: list[Classing] = []
    if 0 < rows.events.sum() / weights.sum() < 1:
        classed = list(_classings(dataset, rows, options))
        useful = [own for own in classed if is_significant(own.gain, own.freedom)]
        kept, coefficients = selected(useful, rows, options.max_inputs)
        progress.report("fitting the points", 1)
        _tell_of_bends(classed, options)
    else:  # A declared class has no rows.
        coefficients = np.log([(rows.events.sum() + 0.5) / ((weights - rows.events).sum() + 0.5)])

    per_log_odds = -scale.to_double / math.log(2)
    start = scale.base + per_log_odds * (coefficients[0] + math.log(scale.odds))
    members: list[_Member] = []
    for own, coefficient in zip(kept, coefficients[1:], strict=True):
        exact = per_log_odds * coefficient * own.evidence
        points = np.rint(exact - exact.min())
        start += float(np.average(exact - points, weights=own.weights))  # Rounding moves no mean.
        if points.any():
            variance = float(np.cov(points, aweights=own.weights, ddof=0))
            members.append(_Member(variance, own, _tree(own, points)))
    members.sort(key=lambda member: -member.variance)
    trees = tuple(member.tree for member in members) or (Tree((Leaf(0.0, (rounded(weights.sum()),)),)),)
    card = Sum(trees, (0,) * len(trees), (float(round(start)),), "logistic", scale)
    directions = {
        own.input.name: own.direction for _, own, _ in members if own.direction and len(own.values) > 1
    }
    monotone = tuple((name, directions[name]) for name in dataset.schema.positions if name in directions)
    return Definition(dataset.schema, card, costs=options.costs, monotone=monotone)


def _classings(dataset: Dataset, rows: Rows, options: LearnOptions) -> Iterator[Classing]:
    """Each column is ranked alone, so that only one byte of it is kept for each row."""
    table, ways = dataset.table, options.monotone or {}
    least = options.min_leaf or min(max(_LEAST_SHARE * table.row_count, _LEAST_ROWS), _ENOUGH_ROWS)
    with Workers() as workers:
        for position, (input, column) in enumerate(zip(table.inputs, table.columns, strict=True)):
            progress.report("binning", position / len(table.inputs))
            data = rank(replace(dataset, table=Table((input,), (column,), table.row_count)), workers)
            yield classing(
                data, rows, ways.get(input.name), least, min(options.max_bins or SCORECARD_BINS, 255)
            )
    progress.report("binning", 1)


def _tell_of_bends(classed: list[Classing], options: LearnOptions) -> None:
    ways = options.monotone or {}
    if names := [own.input.name for own in classed if own.bends and own.input.name not in ways]:
        progress.log.info(
            "the event rate is not monotone in %s, but the points are; to let them follow it, give %s",
            listed(list(map(shown, names))),
            option("monotone", f"{names[0]}=any"),
        )


def _tree(own: Classing, points: Floats) -> Tree:
    """One test, in which neighbours with equal points share a branch."""
    lines: list[tuple[ValueSet, float, float]] = []
    for values, worth, weight in zip(own.values, points.tolist(), own.weights.tolist(), strict=False):
        if lines and lines[-1][1] == worth:
            lines[-1] = lines[-1][0] | values, worth, lines[-1][2] + weight
        else:
            lines.append((values, worth, weight))
    input, branches, leaves = own.input, list[Branch](), list[Leaf]()
    # The bin of the rare and unseen levels comes last, as `else`.
    for values, worth, weight in sorted(lines, key=lambda line: bool(line[0] & unseen(input))):
        is_else = bool(values & unseen(input)) and values != KNOWN
        branches.append(Branch(None if is_else else condition_for(values, input), len(branches) + 1, is_else))
        leaves.append(Leaf(worth, (rounded(weight),)))
    # Levels that no row had go with the missing values.
    has_others = bool(KNOWN - union(own.values) - unseen(input))
    branches.append(Branch(IsMissing(input.name), len(branches) + 1, has_others))
    leaves.append(Leaf(float(points[-1]), (rounded(float(own.weights[-1])),)))
    return Tree((Split(input.name, tuple(branches)), *leaves))
