"""The rules that a tree suggests: one for each node, generalised, with duplicates removed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import FULL_VOTE
from c50compile.kernels import lean_kernel
from c50compile.learn.bitsets import packed
from c50compile.learn.c50.rules.branches import Branches, Coding, Levels, mixed
from c50compile.learn.c50.rules.dropping import CANDIDATE, Rows, Trial, Work, generalise
from c50compile.learn.nodes import NONE, Records
from c50compile.learn.ranking import Ints
from c50compile.learn.workers import Workers

# A task's size, in rows times conditions: short enough for progress and Ctrl-C, long enough for a thread.
_TASK_SIZE = 5e8
_ROWS_PER_PAIR = 64  # Comparing two conditions of a deep path costs as much as this many rows.
_MIXER = 0x2545F4914F6CDD1D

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
    signatures: Ints  # By row: a hash of its class and the rules that cover it.
    reached: NDArray[np.bool_]  # [class, row]: whether some rule of that class covers it.

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def by_class_and_vote(self) -> Ints:
        return np.lexsort((-self.votes, self.labels)).astype(np.int64, copy=False)


class _Traces:
    """What is kept of the rows that the rules cover. Their lists are too long to keep."""

    def __init__(self, trial: Trial, branches: Branches, *, trim: bool) -> None:
        self._trial, self._records, self._lock = trial, branches.records, Lock()
        self.sets = {at for at, levels in branches.sets.items() if trim and len(levels) > 1}
        self.signatures = mixed(-1 - np.arange(len(trial.losses)))[trial.labels]
        self.reached = np.zeros((len(trial.losses), len(trial.labels)), np.bool_)
        self.measured: dict[int, int] = {}  # By a rule's key: a branch that has its statistics.
        self.levels: dict[tuple[int, int], Levels] = {}  # By its key and a column: those that its rows have.

    def add(self, start: int, found: Records, conditions: dict[int, list[int]], rows: Rows) -> None:
        """`found` is of the branches from `start`, and `rows` are those listed for them."""
        listed = np.flatnonzero(found["rows"])
        keys, ends = found["key"][listed], np.cumsum(found["rows"][listed])
        with self._lock:
            _sign(rows, ends, keys, self._records["label"][start + listed], self.signatures, self.reached)
        spans = pairwise([0, *ends.tolist()])
        for at, key, (begin, end) in zip((start + listed).tolist(), keys.tolist(), spans, strict=True):
            self.measured[key] = at
            for column in {int(self._records["column"][b]) for b in self.sets.intersection(conditions[at])}:
                present = np.bincount(self._trial.ranks[column][rows[begin:end]])
                self.levels[key, column] = tuple(np.flatnonzero(present).tolist())


@lean_kernel
def _sign(
    rows: Rows, ends: Ints, keys: Ints, labels: Ints, signatures: Ints, reached: NDArray[np.bool_]
) -> None:
    for at in range(len(ends)):
        key, own = keys[at], reached[labels[at]]
        key = (key ^ key >> 31) * _MIXER  # Keys are sums over conditions, which rules share.
        for row in rows[ends[at - 1] if at else 0 : ends[at]]:
            signatures[row] += key ^ key >> 29
            own[row] = True


def find_candidates(
    trial: Trial, branches: Branches, coding: Coding, workers: Workers, report: Report, *, trim: bool
) -> Candidates:
    records = branches.records
    traces = _Traces(trial, branches, trim=trim)
    found, conditions = _generalised(trial, branches, traces, workers, report)
    arrivals = np.argsort(branches.finished)
    first: dict[int, int] = {}
    for at, key in zip(arrivals.tolist(), found["key"][arrivals].tolist(), strict=True):
        if key:
            first.setdefault(key, at)
    sources = [traces.measured[key] for key in first]
    statistics = found[sources]
    kept = [conditions[at] for at in first.values()]

    branch_bits, columns = records["bits"].tolist(), records["column"].tolist()
    bits = [sum([branch_bits[at] for at in own]) - math.lgamma(len(own)) / math.log(2) for own in kept]
    trimmed = {}
    for rule, (key, own) in enumerate(zip(first, kept, strict=True)):
        for at in traces.sets.intersection(own):
            present = trimmed[rule, at] = traces.levels[key, columns[at]]
            bits[rule] += coding.of_set(columns[at], len(present)) - branch_bits[at]

    confidences = (statistics["correct"].astype(np.float64) + 1) / (
        statistics["cover"].astype(np.float64) + 2
    )
    votes = np.maximum(1, np.floor(FULL_VOTE * confidences + 0.5)).astype(np.int64)
    return Candidates(
        records["label"][sources],
        statistics,
        votes,
        np.array(bits),
        kept,
        trimmed,
        traces.signatures,
        traces.reached,
    )


def _generalised(
    trial: Trial, branches: Branches, traces: _Traces, workers: Workers, report: Report
) -> tuple[Records, dict[int, list[int]]]:
    """By branch: what it gave, and the conditions of its rule, if any."""
    records, row_count = branches.records, len(trial.labels)
    found, seen = np.zeros(len(records), CANDIDATE), np.zeros(2 * len(records) + 1, np.int64)
    conditions: dict[int, list[int]] = {}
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
        listed, condition_at = kept[: own["size"].sum()].tolist(), 0
        for at, size in enumerate(own["size"].tolist(), start):
            if size:
                conditions[at] = listed[condition_at : (condition_at := condition_at + size)]
        traces.add(start, own, conditions, covered)
        done.append(task)
        report(len(done) / (len(tasks) + 1))

    workers.map(run, tasks)
    return found, conditions
