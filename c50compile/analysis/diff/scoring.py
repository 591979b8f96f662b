"""Comparing two models on many rows: the user's, or random ones where a proof was too costly."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.analysis.diff.aspects import LEAST_CHANGE, ROUNDING, Aspect
from c50compile.analysis.diff.results import Changes
from c50compile.analysis.diff.sides import Side
from c50compile.data.derived import with_derived
from c50compile.data.table import Floats, Table
from c50compile.ir.schema import Row
from c50compile.scoring.scorer import Scorer
from c50compile.scoring.scores import Scores

_WAYS = ("lower", "higher")

Codes = NDArray[Any]


class Rivals:
    """Both models, ready to score tables of the joint inputs."""

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self._scorers = Scorer(old.plan), Scorer(new.plan)

    def on(
        self,
        table: Table,
        judge: Side | None = None,
        truth: Floats | None = None,
        sizes: Floats | None = None,
    ) -> "Contrast":
        """`truth` holds the rows' classes as the `judge` numbers them, or -1. Its event is the one meant.
        `sizes` are how many rows each stands for."""
        before, after = map(_Scored, (self.old, self.new), self._scorers, (table, table))
        return Contrast(table, before, after, judge, truth, sizes)


class _Scored:
    """What one model says of a table."""

    def __init__(self, side: Side, scorer: Scorer, table: Table) -> None:
        self.side, schema, given = side, side.model.schema, []
        for at in range(len(schema.given)):
            codes = table.columns[side.positions[at]]
            if at in side.recoded:
                own = np.array([*side.recoded[at], np.nan])
                codes = own[np.nan_to_num(codes, nan=-1).astype(np.intp)]
            given.append(codes)
        columns = with_derived(schema.inputs, given, table.row_count)
        self.scores: Scores = scorer.score(Table(schema.inputs, columns, table.row_count))
        self.probabilities = np.zeros((table.row_count, len(side.joint.target.classes)))
        if side.labels:
            self.probabilities[:, side.class_positions] = self.scores.probabilities

    def answers(self, aspect: Aspect) -> tuple[Codes, Sequence[str]]:
        """With the names that they are positions in; none if they are numbers."""
        decide, decisions = self.side.model.decide, self.scores.decisions
        if aspect is Aspect.DECISION and decide is not None and decisions is not None:
            return decisions, decide.outcomes
        return self.scores.answers, self.side.labels

    def reasons(self, aspect: Aspect) -> list[Codes]:
        reasons = (self.scores.reasons, self.scores.decision_reasons if aspect is Aspect.DECISION else None)
        return [codes for codes in reasons if codes is not None]


class Contrast:
    def __init__(
        self,
        table: Table,
        old: _Scored,
        new: _Scored,
        judge: Side | None,
        truth: Floats | None,
        sizes: Floats | None,
    ) -> None:
        self.table, self._old, self._new, self._judge, self._truth = table, old, new, judge, truth
        self._sizes = np.ones(table.row_count, np.int64) if sizes is None else sizes.astype(np.int64)

    def _changed(self, aspect: Aspect) -> tuple[Codes, Floats | None]:
        """The rows that do; and by how much, where that is a number."""
        old, new = self._old, self._new
        if aspect is Aspect.PROBABILITY:
            sizes = np.abs(new.probabilities - old.probabilities).max(axis=1)
            differs = sizes > LEAST_CHANGE
            if old.scores.points is not None and new.scores.points is not None:
                differs |= _differ(old.scores.points, new.scores.points)
            return np.flatnonzero(differs), sizes[differs]
        (before, old_names), (after, new_names) = old.answers(aspect), new.answers(aspect)
        if not old_names and not new_names:
            differs = _differ(before, after)
            return np.flatnonzero(differs), np.abs(after - before)[differs]
        if not old_names or not new_names:
            return np.arange(self.table.row_count), None
        positions = {name: position for position, name in enumerate(old_names)}
        as_old = np.array([positions.get(name, -1) for name in new_names])
        return np.flatnonzero(before != as_old[after]), None

    def _moves(self, aspect: Aspect, rows: Codes) -> list[tuple[Codes, Sequence[str]]]:
        """Where these rows come from and go to, as positions in some names. Numbers just rise or fall."""
        old, new = self._old, self._new
        if aspect is not Aspect.PROBABILITY:
            ends = [(codes[rows], names) for codes, names in (old.answers(aspect), new.answers(aspect))]
            if any(names for _, names in ends):
                return [(codes, names) if names else (rows * 0, ["a number"]) for codes, names in ends]
            rises = ends[1][0] > ends[0][0]
        elif old.probabilities.shape[1] == 2:
            judge = self._judge or new.side
            column = judge.class_positions[judge.model.event_class or 0]
            rises = new.probabilities[rows, column] > old.probabilities[rows, column]
        else:
            return []
        return [((~rises).astype(np.intp), _WAYS), (rises.astype(np.intp), _WAYS)]

    def changes(self, aspect: Aspect) -> Changes:
        (rows, sizes), judge, truth = self._changed(aspect), self._judge, self._truth
        largest = None if sizes is None else float(sizes.max(initial=0))
        moves, rates = {}, {}

        def event_rate(among: Codes | slice) -> float | None:
            if judge is None or truth is None or not (labelled := self._sizes[among] @ (truth[among] >= 0)):
                return None
            return int(self._sizes[among] @ (truth[among] == judge.model.event_class)) / int(labelled)

        if ends := self._moves(aspect, rows):
            (before, old_names), (after, new_names) = ends
            ways = before * len(new_names) + after
            found, places = np.unique(ways, return_inverse=True)
            counts = self._totals(rows, places)
            for count, way in sorted(zip(counts.tolist(), found.tolist(), strict=True), key=lambda p: -p[0]):
                move = old_names[way // len(new_names)], new_names[way % len(new_names)]
                moves[move] = count
                if judge is not None and (rate := event_rate(rows[ways == way])) is not None:
                    rates[move] = rate
        event = None if judge is None else judge.event
        return Changes(
            int(self._sizes.sum()),
            int(self._sizes[rows].sum()),
            moves,
            largest,
            event,
            rates,
            event_rate(slice(None)),
        )

    def _totals(self, rows: Codes, places: Codes) -> Codes:
        return np.bincount(places, self._sizes[rows]).astype(np.int64)

    def kinds(self, aspect: Aspect, most: int) -> Iterator[tuple[Row, int]]:
        """A row for each way of changing, with how many change so; the commonest first."""
        rows, _ = self._changed(aspect)
        parts = [rows * 0, *(codes for codes, _ in self._moves(aspect, rows))]
        parts += [codes[rows] for scored in (self._old, self._new) for codes in scored.reasons(aspect)]
        _, firsts, places = np.unique(np.stack(parts, axis=1), axis=0, return_index=True, return_inverse=True)
        counts = self._totals(rows, places.reshape(-1))
        order = np.argsort(-counts, kind="stable")[:most]
        return zip(self.table.take(rows[firsts[order]]).rows(), counts[order].tolist(), strict=True)


def _differ(old: Floats, new: Floats) -> NDArray[np.bool_]:
    return np.abs(old - new) > ROUNDING * np.maximum(np.abs(old), np.abs(new))
