"""Comparing two models on many rows: the user's, or random ones where a proof was too costly."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from c50compile.analysis.diff.results import Changes
from c50compile.analysis.diff.sides import ROUNDING, Side
from c50compile.data.table import Floats, Table
from c50compile.ir.schema import Input, Row
from c50compile.regions.boxes import Box
from c50compile.scoring.scorer import Scorer, Scores
from c50compile.verify.codes import CodePool

_SEARCH_CELLS = 4_000_000
_SEARCH_ROWS = 60_000
_SHARES = 8
_MOST_SEEDS = 300
_POINTS_ON_A_SLOPE = 64


class Rivals:
    """Both models, ready to score tables of the joint inputs."""

    def __init__(self, old: Side, new: Side) -> None:
        self.old, self.new = old, new
        self._scorers = Scorer(old.plan), Scorer(new.plan)

    def on(self, table: Table) -> "Contrast":
        before, after = map(_scores, (self.old, self.new), self._scorers, (table, table))
        return Contrast(self.old, self.new, table, before, after)

    def search(self, seeds: Sequence[Box]) -> tuple["Contrast", int]:
        """Try random rows, a share at a time, until some differ. Also gives how many were tried."""
        table, tried = _random_rows(self.old, self.new, seeds), 0
        for share in range(_SHARES):
            contrast = self.on(table.take(np.arange(share, table.row_count, _SHARES)))
            tried += contrast.table.row_count
            if len(contrast.changed):
                break
        return contrast, tried


class Contrast:
    def __init__(self, old: Side, new: Side, table: Table, before: Scores, after: Scores) -> None:
        self.old, self.new, self.table, self.before, self.after = old, new, table, before, after
        if old.labels:
            positions = {label: position for position, label in enumerate(old.labels)}
            as_old = np.array([positions.get(label, -1) for label in new.labels])
            differs = before.answers != as_old[after.answers]
        else:
            sizes = np.maximum(np.abs(before.answers), np.abs(after.answers))
            differs = np.abs(before.answers - after.answers) > ROUNDING * sizes
        self.changed = np.flatnonzero(differs)

    def changes(self) -> Changes:
        before, after = self.before.answers[self.changed], self.after.answers[self.changed]
        if not self.old.labels:
            return Changes(
                self.table.row_count, len(before), {}, float(np.abs(before - after).max(initial=0))
            )
        pairs = Counter(zip(before.tolist(), after.tolist(), strict=True)).most_common()
        moves = {(self.old.labels[old], self.new.labels[new]): count for (old, new), count in pairs}
        return Changes(self.table.row_count, len(before), moves)

    def kinds(self, most: int) -> Iterator[tuple[Row, int]]:
        """A row for each way of changing, with how many change so; the commonest first."""
        parts = [
            part for s in (self.before, self.after) for part in (s.answers, s.reasons) if part is not None
        ]
        ways: NDArray[np.float64] = np.stack([part[self.changed] for part in parts], axis=1)
        _, firsts, counts = np.unique(ways, axis=0, return_index=True, return_counts=True)
        order = np.argsort(-counts, kind="stable")[:most]
        return zip(self.table.take(self.changed[firsts[order]]).rows(), counts[order].tolist(), strict=True)


def _scores(side: Side, scorer: Scorer, table: Table) -> Scores:
    columns = []
    for at in scorer.tested:
        codes = table.columns[side.positions[at]]
        if at in side.recoded:
            own = np.array([*side.recoded[at], np.nan])
            codes = own[np.nan_to_num(codes, nan=-1).astype(np.intp)]
        columns.append(codes)
    return scorer.score_columns(columns, table.row_count)


def _random_rows(old: Side, new: Side, seeds: Sequence[Box]) -> Table:
    """Rows on either side of the models' cuts, some with missing values. Most lie in one of the seeds."""
    inputs, random = old.joint.inputs, np.random.default_rng(0)
    edges: dict[int, set[float]] = {}
    for side in (old, new):
        for at, values in set(side.plan.value_sets()):
            edges.setdefault(side.positions[at], set()).update(side.lifted(at, values).edges)
    boxes = [seeds[at] for at in random.permutation(len(seeds))[:_MOST_SEEDS]]
    boxes += [{}] * (1 + len(boxes) // 2)
    copies = max(1, min(_SEARCH_ROWS, _SEARCH_CELLS // (len(edges) + 1)) // len(boxes))
    count = copies * len(boxes)
    missing_rates = random.choice([0, 0, 0.1, 0.3, 0.7], count)
    columns: list[Floats] = [np.zeros(count)] * len(inputs)
    for position, cuts in sorted(edges.items()):
        pool = CodePool(inputs[position], cuts | _between(inputs[position], cuts, random), random)
        missing = random.random(count) < missing_rates
        columns[position] = codes = np.where(missing, np.nan, pool.ordinary(count))
        for number, box in enumerate(boxes):
            if (values := box.get(position)) is not None:
                rows = slice(number * copies, (number + 1) * copies)
                codes[rows] = np.where(
                    missing[rows] & values.has_missing, np.nan, pool.within(values, copies)
                )
    return Table(inputs, tuple(columns), count)


def _between(input: Input, edges: set[float], random: np.random.Generator) -> set[float]:
    """Points between the edges, where soft cuts make a difference."""
    finite = sorted(edge for edge in edges if abs(edge) < 1e300)
    if input.kind.is_discrete or len(finite) < 2:
        return set()
    points = np.interp(random.random(_POINTS_ON_A_SLOPE) * (len(finite) - 1), range(len(finite)), finite)
    return set((points if input.kind.is_floating else np.floor(points)).tolist())
