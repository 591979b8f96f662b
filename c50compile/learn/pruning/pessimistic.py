"""Pessimistic pruning (Quinlan, 1993), from the leaves up.

A test stays, becomes a leaf, or is replaced by its *heir*, its heaviest subtree. C5.0 then grows the
heir's branches afresh if it has gained many rows. A pass leaves such a node and those above it
unfinished; all are regrown in one batch, and the next pass goes on from there.
"""

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Records, Weights
from c50compile.learn.counting.batches import NodeBatch
from c50compile.learn.counting.ranking import NUMERIC
from c50compile.learn.growth.grower import Grower
from c50compile.learn.growth.scheduling import runs
from c50compile.learn.growth.storage import enlarged
from c50compile.learn.pruning.estimates import Pessimism
from c50compile.learn.pruning.pessimistic_pass import (
    DEPTH,
    DONE,
    NEXT_TOP,
    RAISED,
    STATUS,
    TO_REGROW,
    Columns,
    continue_pass,
)
from c50compile.learn.trees.nodes import EMPTY_BELOW, ArrayTree, weigh
from c50compile.support import progress
from c50compile.support.kernels import lean_kernel

_ROWS_WORTH_THREADS = 2**15
_MOST_REQUESTS = 4096


def prune(grower: Grower, weights: Weights, pessimism: Pessimism, task: str | None = None) -> ArrayTree:
    """Prune the tree that a grower holds, by the rows that have any weight. Gives it compacted."""
    root = grower.put_at_root(weights)
    if grower.tree.nodes["branches"][0]:
        shared = grower.workers.count > 1 and len(root.rows) > _ROWS_WORTH_THREADS
        _Pruner(grower, pessimism, task).finish(
            root, len(root.rows) // (3 * grower.workers.count) if shared else 0
        )
    if task is not None:
        progress.report(task, 1)
    tree = grower.tree.compacted()
    counts = tree.counts.astype(np.float32)
    is_empty = counts.sum(axis=1) < EMPTY_BELOW
    is_empty[0] = False
    tree.counts[is_empty] = 0
    np.copyto(tree.nodes["label"], counts.argmax(axis=1), where=~is_empty)
    return tree


def collapse(tree: ArrayTree, first: int = 0) -> None:
    """From node `first` on, make leaves of the tests whose subtrees save no training errors."""
    _collapse(tree.nodes, tree.counts, first, np.empty(len(tree.nodes), np.float32))


class _Pruner:
    def __init__(self, grower: Grower, pessimism: Pessimism, task: str | None) -> None:
        self._grower, self._pessimism, self._task = grower, pessimism, task
        self._columns = Columns(grower.data.styles == NUMERIC, grower.data.has_missing)
        self._status = np.zeros(len(grower.tree.nodes), STATUS)

    def finish(self, tops: NodeBatch, hand_over_below: int) -> None:
        """Prune these subtrees. Smaller ones within them are first handed to the threads."""
        grower = self._grower
        while len(tops.spans):
            # The largest go first, so that the threads finish together.
            spans = tops.spans.take(np.argsort(-tops.spans["size"]))
            pieces = runs(spans["size"].cumsum(), 4 * grower.workers.count * (grower.workers.count > 1))
            groups = [tops._replace(spans=spans[first:end]) for first, end in pieces]
            passes = grower.workers.map(lambda group: self._pass(group, hand_over_below), groups)
            requests = _joined([batch for batches in passes for batch in batches])
            if not len(requests.spans):
                return
            to_regrow = self._status["state"][requests.spans["node"]] == TO_REGROW
            if to_regrow.any():
                self._regrow(requests._replace(spans=requests.spans.compress(to_regrow)))
            if hand_over_below:
                self.finish(requests._replace(spans=requests.spans.compress(~to_regrow)), 0)
            tops = tops._replace(spans=tops.spans.compress(self._status["state"][tops.spans["node"]] != DONE))

    def _regrow(self, batch: NodeBatch) -> None:
        before = len(self._status)
        self._grower.regrow(batch)
        tree = self._grower.tree
        collapse(tree, before)
        status = np.zeros(len(tree.nodes), STATUS)
        status.view(np.uint8)[: self._status.nbytes] = self._status.view(np.uint8)
        status["state"][batch.spans["node"]] = RAISED
        self._status = status

    def _pass(self, tops: NodeBatch, hand_over_below: int) -> list[NodeBatch]:
        """Gives the nodes, with their rows, that must be regrown or were handed over."""
        grower, data = self._grower, self._grower.data
        size = int(tops.spans["size"].max())
        stack = NodeBatch.blank(256 + 2 * grower.most_branches, 3 * size)
        place, requests = np.zeros(3, np.int64), []
        while place[NEXT_TOP] < len(tops.spans) or place[DEPTH]:
            out = NodeBatch.blank(_MOST_REQUESTS, size)
            with grower.partitioners.borrow(tops.spans["size"]) as work:
                count, is_full = continue_pass(
                    data.samples, self._columns, grower.tree, self._status, self._pessimism, tops,
                    hand_over_below, stack, place, out, work,
                )  # fmt: skip
            end = out.spans["end"][count - 1] if count else 0
            requests.append(NodeBatch(out.spans[:count], out.rows[:end]))
            if is_full:
                stack = NodeBatch._make(enlarged(array, len(array), len(array)) for array in stack)
            grower.workers.check_stop()
            if self._task is not None and size > _ROWS_WORTH_THREADS:
                is_left = (self._status["state"] != DONE) & (grower.tree.nodes["branches"] > 0)
                progress.report(self._task, 1 - 2 * min(0.5, float(is_left.mean())))
        return requests


def _joined(batches: list[NodeBatch]) -> NodeBatch:
    if len(batches) == 1:
        return batches[0]
    offset = 0
    for batch in batches:
        batch.spans["start"] += offset
        batch.spans["end"] += offset
        offset += len(batch.rows)
    return NodeBatch(np.concatenate([b.spans for b in batches]), np.concatenate([b.rows for b in batches]))


@lean_kernel
def _collapse(nodes: Records, counts: Floats, first: int, errors: Weights) -> None:
    for index in range(len(nodes) - 1, first - 1, -1):
        node = nodes[index]
        weight, right, _ = weigh(counts, index)
        errors[index] = weight - right
        below = np.float32(0)
        for child in range(node.child, node.child + node.branches):
            below += errors[child]
        if node.branches and below < 0.999 * errors[index]:
            errors[index] = below
        else:
            node.branches = 0
