"""The rules that a tree suggests: one for each node, generalised, with duplicates removed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.ir.model import FULL_VOTE
from c50compile.learn.arrays import NONE, Ints, Mask, Records, joined
from c50compile.learn.rules.branches import BitCosts, Branches, Levels, mixed
from c50compile.learn.rules.covers import ENTRY, Covers
from c50compile.learn.rules.dropping import CANDIDATE, TrialRows, Work, generalise
from c50compile.learn.workers import Workers
from c50compile.support.kernels import lean_kernel, trailing_zeros

# A task's size, in rows times conditions: short enough for progress and Ctrl-C, long enough for a thread.
_LEAST_TASK, _GREATEST_TASK = 5e8, 4e9
_USUAL_TASKS = 32
_ROWS_PER_PAIR = 64  # Comparing two conditions of a deep path costs as much as this many rows.

Report = Callable[[float], None]  # Told what share is done.


def unreported(_: float) -> None:
    pass


@dataclass(frozen=True, eq=False)
class CandidateRules:
    """By rule, in C5.0's order of arrival: a node's rule comes after those of the nodes below it."""

    labels: Ints
    statistics: Records  # Of CANDIDATE.
    votes: Ints
    bits: Floats
    conditions: list[list[int]]  # Branches.
    trimmed: dict[tuple[int, int], Levels]  # By rule and branch: the levels that its rows have.
    covers: Covers


def find_candidates(
    trial: TrialRows, branches: Branches, bit_costs: BitCosts, workers: Workers, report: Report, *, trim: bool
) -> CandidateRules:
    records = branches.records
    found, conditions, entries = _generalised(trial, branches, workers, report)
    arrivals = np.argsort(branches.finished)
    first: dict[int, int] = {}
    for at, key in zip(arrivals.tolist(), found["key"][arrivals].tolist(), strict=True):
        if key:
            first.setdefault(key, at)
    listed = np.flatnonzero(found["entries"])
    measured = dict(zip(found["key"][listed].tolist(), listed.tolist(), strict=True))
    sources = [measured[key] for key in first]
    statistics, ends = found[sources], found["entries"].cumsum()[sources]
    covers = Covers(entries, ends - statistics["entries"], ends)
    kept = [conditions[at] for at in first.values()]

    branch_bits, columns = records["bits"].tolist(), records["column"].tolist()
    bits = [sum([branch_bits[at] for at in own]) - math.lgamma(len(own)) / math.log(2) for own in kept]
    trimmed = _trimmed(trial, branches, kept, covers) if trim else {}
    for (rule, at), levels in trimmed.items():
        bits[rule] += bit_costs.of_set(columns[at], len(levels)) - branch_bits[at]

    cover, correct = (statistics[field].astype(np.float64) for field in ("cover", "correct"))
    votes = np.maximum(1, np.floor(FULL_VOTE * ((correct + 1) / (cover + 2)) + 0.5)).astype(np.int64)
    return CandidateRules(records["label"][sources], statistics, votes, np.array(bits), kept, trimmed, covers)


def _generalised(
    trial: TrialRows, branches: Branches, workers: Workers, report: Report
) -> tuple[Records, dict[int, list[int]], Records]:
    """By branch: what it gave, and the conditions of its rule, if any. Then the entries of their covers."""
    records, depths = branches.records, branches.records["depth"]
    found, seen = np.zeros(len(records), CANDIDATE), np.zeros(2 * len(records) + 1, np.int64)
    conditions: dict[int, list[int]] = {}
    class_keys = mixed(np.arange(len(trial.losses)))
    efforts = depths * (len(trial.labels) + _ROWS_PER_PAIR * depths.astype(np.float64))
    task_of = efforts.cumsum() // min(max(efforts.sum() / _USUAL_TASKS, _LEAST_TASK), _GREATEST_TASK)
    tasks = list(pairwise([*np.flatnonzero(np.diff(task_of, prepend=-1)).tolist(), len(records)]))
    done = []

    def run(task: tuple[int, int]) -> Records:
        start, end = task
        path = [start]
        while (parent := int(records["parent"][path[-1]])) != NONE:
            path.append(parent)
        visits = np.array([*reversed(path), *range(start + 1, end)], np.int64)
        work = Work.of(trial, int(depths[start:end].max()), branches.most_levels)
        kept = np.empty(depths[start:end].sum(), np.int64)
        entries = generalise(
            trial, records, branches.levels, visits, len(path) - 1, work, class_keys, seen, found, kept
        )
        sizes = found["size"][start:end].tolist()
        listed, condition_at = kept[: sum(sizes)].tolist(), 0
        for at, size in enumerate(sizes, start):
            if size:
                conditions[at] = listed[condition_at : (condition_at := condition_at + size)]
        done.append(task)
        report(len(done) / (len(tasks) + 1))
        return entries

    return found, conditions, joined(workers.map(run, tasks), ENTRY)


def _trimmed(
    trial: TrialRows, branches: Branches, rules: list[list[int]], covers: Covers
) -> dict[tuple[int, int], Levels]:
    sets = {at for at, levels in branches.sets.items() if len(levels) > 1}
    lines = trial.layout.lines[branches.records["column"]].tolist()
    is_met, met = np.zeros(branches.most_levels, np.bool_), np.empty(branches.most_levels + 1, np.int64)
    trimmed = {}
    for rule, conditions in enumerate(rules):
        for at in sets.intersection(conditions):
            levels, entries = branches.sets[at], covers.entries[covers.starts[rule] : covers.ends[rule]]
            count = _list_levels(trial.layout.codes[lines[at]], entries, len(levels), is_met, met)
            trimmed[rule, at] = levels if count == len(levels) else tuple(sorted(met[:count].tolist()))
    return trimmed


@lean_kernel
def _list_levels(codes: NDArray[Any], entries: Records, most: int, is_met: Mask, met: Ints) -> int:
    """List the levels that these rows have, and say how many. There can be no more than `most`."""
    count = 0
    for entry in entries:
        rows = entry.rows
        while rows:
            level = met[count] = codes[64 * entry.at + trailing_zeros(rows)]
            rows &= rows - 1
            count += not is_met[level]
            is_met[level] = True
        if count == most:
            break
    for level in met[:count]:
        is_met[level] = False
    return count
