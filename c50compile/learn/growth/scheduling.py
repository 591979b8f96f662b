"""How the work of growth is cut up, for memory's sake and among threads. None of it changes the tree.

`ends` is the running total of the rows of a batch's nodes.
"""

from itertools import pairwise

import numpy as np

from c50compile.learn.arrays import Ints, Records
from c50compile.learn.counting.batches import NodeBatch

_BATCH_ROWS = 2**18
# In rows times columns.
_LEAST_TASK = 2**15
_GREATEST_TASK = 2**23
_WORTH_A_THREAD = 2**17

_SUBTREE_TASKS_PER_THREAD = 2
_NEARLY_EVEN = 1.2
_ROWS_PER_NODE = 64  # A node takes as long as this many rows, apart from its rows.


def next_batch(pending: list[NodeBatch], most_nodes: int) -> tuple[NodeBatch, Ints]:
    """Take the last batch, or as much of it as is not too large, with its `ends`."""
    batch = pending.pop()
    ends = batch.spans["size"].cumsum()
    if len(ends) == 1 or (ends[-1] <= _BATCH_ROWS and len(ends) <= most_nodes):
        return batch, ends
    # Small nodes go first, so that the lists of rows that wait halve at each step.
    spans = batch.spans.take(batch.spans["size"].argsort(kind="stable"))
    ends = spans["size"].cumsum()
    taken = max(1, min(most_nodes, int(ends.searchsorted(_BATCH_ROWS))))
    pending.append(NodeBatch(spans[taken:], batch.rows))
    return NodeBatch(spans[:taken], batch.rows), ends[:taken]


def subtree_tasks(spans: Records, ends: Ints, columns: int, threads: int) -> list[Records]:
    """The nodes dealt out, for threads to grow whole subtrees. Nothing, unless they are many and even."""
    count = _SUBTREE_TASKS_PER_THREAD * threads
    if (
        threads == 1
        or ends[-1] * columns < _WORTH_A_THREAD * threads
        or spans["size"].max() * count > ends[-1]
    ):
        return []
    return dealt(spans, count)


def dealt(spans: Records, count: int) -> list[Records]:
    """The nodes in up to so many shares, the largest share first."""
    spans = spans.take(np.argsort(-spans["size"]))
    return [spans[first::count].copy() for first in range(min(count, len(spans)))]


def counting_tasks(ends: Ints, columns: int, threads: int) -> list[tuple[slice, range]]:
    """Slots and columns, in about equal pieces: runs of small nodes, and some columns of large ones."""
    pieces = threads
    if threads > 1:
        ends = _efforts(ends)
        # Each group of columns reads its rows again, so there are more pieces only to even out the work.
        largest = np.diff([0, *(ends[end - 1] for _, end in _runs(ends, threads))]).max()
        if len(ends) > 1 and largest * threads > _NEARLY_EVEN * ends[-1]:
            pieces *= 3
    work = int(ends[-1]) * columns
    pieces = max(min(pieces, work // _LEAST_TASK), work // _GREATEST_TASK + 1)
    if pieces == 1:
        return [(slice(0, len(ends)), range(columns))]
    tasks = []
    for first, end in _runs(ends, pieces):
        rows = int(ends[end - 1] - (ends[first - 1] if first else 0))
        groups = min(columns, max(1, round(pieces * rows / int(ends[-1]))))
        edges = [columns * group // groups for group in range(groups + 1)]
        tasks += [(slice(first, end), range(low, high)) for low, high in pairwise(edges)]
    return tasks


def dividing_tasks(ends: Ints, threads: int) -> list[tuple[int, int]]:
    if threads == 1:
        return [(0, len(ends))]
    efforts = _efforts(ends)
    return _runs(efforts, min(2 * threads, 4 * efforts[-1] // _LEAST_TASK))


def is_worth_reporting(ends: Ints, columns: int) -> bool:
    return bool(ends[-1] * columns > _LEAST_TASK)


def work_below(batch: NodeBatch) -> float:
    """A guess: a row has about as many tests still to pass as there are bits in the size of its node."""
    sizes = batch.spans["size"]
    return float((sizes * np.log2(sizes)).sum())


def _runs(ends: Ints, pieces: int) -> list[tuple[int, int]]:
    """Cut items, given by their running total of size, into at most so many runs of about equal size."""
    if pieces <= 1:
        return [(0, len(ends))]
    edges = {0, len(ends)}
    marks = [int(ends[-1]) * piece // pieces for piece in range(1, pieces)]
    for mark, item in zip(marks, ends.searchsorted(marks).tolist(), strict=True):
        start = ends[item - 1] if item else 0
        edges.add(item if mark - start < ends[item] - mark else item + 1)
    return list(pairwise(sorted(edges)))


def _efforts(ends: Ints) -> Ints:
    return ends + _ROWS_PER_NODE * np.arange(1, len(ends) + 1)
