"""Nodes with the rows that reach them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Codes, Mask, Records, Weights, joined
from c50compile.learn.counting.ranking import Samples
from c50compile.support.kernels import lean_kernel, signed, subkernel

WEIGHTED_ROW = np.dtype([("row", np.uint32), ("weight", np.float32)], align=True)

# Where a node's rows lie in a list of WEIGHTED_ROW. Its own rows are one stretch. The rows with a missing
# value at the test above are a second stretch, which siblings share: each takes a part of their weight.
SPAN = np.dtype(
    [
        ("node", np.int64),
        ("depth", np.int64),
        ("size", np.int64),  # Of both stretches.
        ("start", np.int64),
        ("end", np.int64),
        ("shared_start", np.int64),
        ("share", np.float64),
    ]
)

_LANES, _MOST_KEYS_IN_LANES = 4, 64


class NodeBatch(NamedTuple):
    """A node's position in `spans` is its *slot*."""

    spans: Records  # Of SPAN.
    rows: Records  # Of WEIGHTED_ROW.

    @classmethod
    def at_root(cls, samples: Samples, weights: Weights, counts: Floats) -> "NodeBatch":
        """The rows that have any weight. Fills in their `counts`, as in `ArrayTree.counts`."""
        rows, counts[:] = np.empty(len(weights), WEIGHTED_ROW), 0
        size = _list_weighty(samples.labels, samples.numbers, weights, rows, counts)
        return cls(np.array([(0, 0, size, 0, size, 0, 0.0)], SPAN), rows[:size])

    @classmethod
    def blank(cls, node_count: int, row_count: int) -> "NodeBatch":
        return cls(np.zeros(node_count, SPAN), np.empty(row_count, WEIGHTED_ROW))

    @classmethod
    def of_all(cls, batches: Sequence["NodeBatch"]) -> "NodeBatch":
        """Of batches whose nodes share no rows. This changes their spans."""
        if len(batches) == 1:
            return batches[0]
        offset = 0
        for batch in batches:
            batch.spans["start"] += offset
            batch.spans["end"] += offset
            offset += len(batch.rows)
        spans, rows = zip(*batches, strict=True)
        return cls(joined(spans, SPAN), joined(rows, WEIGHTED_ROW))

    def where(self, is_kept: Mask) -> "NodeBatch":
        return NodeBatch(self.spans.compress(is_kept), self.rows)


@lean_kernel
def _list_weighty(labels: Codes, numbers: Floats, weights: Weights, rows: Records, counts: Floats) -> int:
    size = 0
    for row in range(len(weights)):
        rows[size].row, rows[size].weight = row, weights[row]
        size += weights[row] > 0
        if len(numbers):
            add_number(counts, signed(0), weights[row], numbers[row])
        else:
            counts[labels[row]] += weights[row]
    return size


@subkernel
def add_number(sums: Floats, at: int, weight: float, number: float) -> None:
    """Add a row to the three sums of a regression node, which start at `at`."""
    sums[np.uint64(at)] += weight
    sums[np.uint64(at + 1)] += weight * number
    sums[np.uint64(at + 2)] += weight * number * number


@subkernel
def gather(span: Any, rows: Records, out: Records, at: int) -> None:
    """Copy a node's rows to `out` from `at` on, with the weights that they have at that node."""
    own = span.end - span.start
    for i in range(own):
        out[np.uint64(at + i)] = rows[np.uint64(span.start + i)]
    for i in range(span.size - own):
        shared, copy = rows[np.uint64(span.shared_start + i)], out[np.uint64(at + own + i)]
        copy.row, copy.weight = shared.row, shared.weight * np.float32(span.share)


def room_for_sums(key_count: int) -> Floats:
    """The `sums` of `add_up`."""
    return np.empty(max(key_count, _LANES * _MOST_KEYS_IN_LANES))


@subkernel
def add_up(keys: Codes, rows: Records, start: int, end: int, key_count: int, sums: Floats) -> None:
    """Leave in `sums[key]` the weight of those rows from `start` to `end` that have the key."""
    # An addition waits for the last one to the same place. So a few sums of many rows are kept in
    # several copies, or lanes, which take the rows in turn.
    lanes = _LANES if key_count <= _MOST_KEYS_IN_LANES and end - start >= 4 * _LANES * key_count else 1
    for key in range(lanes * key_count):
        sums[np.uint64(key)] = 0.0
    for i in range(end - start):
        at = np.uint64(start + i)
        sums[np.uint64((i & (lanes - 1)) * key_count + keys[at])] += rows[at].weight
    for lane in range(1, lanes):
        for key in range(key_count):
            sums[np.uint64(key)] += sums[np.uint64(lane * key_count + key)]
