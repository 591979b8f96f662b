"""Nodes with the rows that reach them."""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Codes, Records, Weights
from c50compile.support.kernels import subkernel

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
    def at_root(cls, weights: Weights) -> "NodeBatch":
        """The rows that have any weight."""
        rows = np.empty(len(weights), WEIGHTED_ROW)
        rows["row"], rows["weight"] = np.arange(len(weights), dtype=np.uint32), weights
        if not (is_weighty := weights > 0).all():
            rows = rows.compress(is_weighty)
        return cls(np.array([(0, 0, len(rows), 0, len(rows), 0, 0.0)], SPAN), rows)

    @classmethod
    def blank(cls, node_count: int, row_count: int) -> "NodeBatch":
        return cls(np.zeros(node_count, SPAN), np.empty(row_count, WEIGHTED_ROW))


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
