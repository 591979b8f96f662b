"""The rules that a tree suggests: one for each node, generalised, with duplicates removed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from c50compile.data.table import Floats
from c50compile.ir.model import FULL_VOTE
from c50compile.learn.bitsets import packed
from c50compile.learn.c50.rules.branches import Branches, Coding, Levels, mixed
from c50compile.learn.c50.rules.dropping import CANDIDATE, Rows, Trial, Work, generalise
from c50compile.learn.nodes import NONE, Records
from c50compile.learn.ranking import Ints
from c50compile.learn.workers import Workers

# A task's size, in rows times conditions: short enough for progress and Ctrl-C, long enough for a thread.
_TASK_SIZE = 5e8
_ROWS_PER_PAIR = 64  # Comparing two conditions of a deep path costs as much as this many rows.

Report = Callable[[float], None]  # Told what share is done.


@dataclass(frozen=True, eq=False)
class Candidates:
    """By rule, in C5.0's order of arrival: a node's rule comes after those of the nodes below it."""

    labels: Ints
    statistics: Records  # Of CANDIDATE.
    votes: Ints
    bits: Floats
    conditions: list[list[int]]  # Branches.
    trimmed: dict[tuple[int, int], Levels]  # By rule and branch: the levels that its rows have.
    rows: list[Rows]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def by_class_and_vote(self) -> Ints:
        return np.lexsort((-self.votes, self.labels)).astype(np.int64, copy=False)


def find_candidates(
    trial: Trial, branches: Branches, coding: Coding, workers: Workers, report: Report, *, trim: bool
) -> Candidates:
    records = branches.records
    found, conditions, rows = _generalised(trial, branches, workers, report)
    measured = dict(zip(found["key"][list(rows)].tolist(), rows, strict=True))
    arrivals = np.argsort(branches.finished)
    first: dict[int, int] = {}
    for at, key in zip(arrivals.tolist(), found["key"][arrivals].tolist(), strict=True):
        if key:
            first.setdefault(key, at)
    sources = [measured[key] for key in first]
    statistics = found[sources]
    kept, covers = [conditions[at] for at in first.values()], [rows[at] for at in sources]

    branch_bits, columns = records["bits"].tolist(), records["column"].tolist()
    bits = [sum([branch_bits[at] for at in own]) - math.lgamma(len(own)) / math.log(2) for own in kept]
    trimmed = {}
    if trim and (sets := {at for at, levels in branches.sets.items() if len(levels) > 1}):
        for rule, own in enumerate(kept):
            for at in sets.intersection(own):
                present = np.flatnonzero(np.bincount(trial.ranks[columns[at]].take(covers[rule])))
                trimmed[rule, at] = tuple(present.tolist())
                bits[rule] += coding.of_set(columns[at], len(present)) - branch_bits[at]

    confidences = (statistics["correct"].astype(np.float64) + 1) / (
        statistics["cover"].astype(np.float64) + 2
    )
    votes = np.maximum(1, np.floor(FULL_VOTE * confidences + 0.5)).astype(np.int64)
    return Candidates(records["label"][sources], statistics, votes, np.array(bits), kept, trimmed, covers)


def _generalised(
    trial: Trial, branches: Branches, workers: Workers, report: Report
) -> tuple[Records, dict[int, list[int]], dict[int, Rows]]:
    """By branch: what it gave; the conditions of its rule, if any; and the rows, if it is no duplicate."""
    records, row_count = branches.records, len(trial.labels)
    found, seen = np.zeros(len(records), CANDIDATE), np.zeros(2 * len(records) + 1, np.int64)
    conditions: dict[int, list[int]] = {}
    rows: dict[int, Rows] = {}
    everyone, class_keys = packed(np.ones(row_count, np.bool_)), mixed(np.arange(len(trial.losses)))
    depths = records["depth"]
    effort = np.cumsum(depths * (row_count + _ROWS_PER_PAIR * depths), dtype=np.float64) // _TASK_SIZE
    tasks = list(pairwise([*np.flatnonzero(np.diff(effort, prepend=-1)).tolist(), len(records)]))
    done = []

    def run(task: tuple[int, int]) -> None:
        start, end = task
        path = [start]
        while (parent := int(records["parent"][path[-1]])) != NONE:
            path.append(parent)
        visits = np.array([*reversed(path), *range(start + 1, end)], np.int64)
        work = Work.of(everyone, int(depths[start:end].max()), branches.most_levels)
        kept = np.empty(depths[start:end].sum(), np.int64)
        covered = generalise(
            trial, records, branches.levels, visits, len(path) - 1, work, class_keys, seen, found, kept
        )
        own = found[start:end]
        listed, condition_at, row_at = kept[: own["size"].sum()].tolist(), 0, 0
        for at, size, count in zip(
            range(start, end), own["size"].tolist(), own["rows"].tolist(), strict=True
        ):
            if size:
                conditions[at] = listed[condition_at : (condition_at := condition_at + size)]
            if count:
                rows[at] = covered[row_at : (row_at := row_at + count)]
        done.append(task)
        report(len(done) / (len(tasks) + 1))

    workers.map(run, tasks)
    return found, conditions, rows
