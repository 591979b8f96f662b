"""Pessimistic pruning (Quinlan, 1993), from the leaves up.

A test stays, becomes a leaf, or is replaced by its *heir*, its heaviest subtree. C5.0 then grows the
heir's branches afresh if it has gained many rows. A pass leaves such a node and those above it
unfinished; all are regrown in one batch, and the next pass goes on from there.

Threads each take some subtrees, and both prune and regrow those in arrays of their own.
"""

from functools import partial

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import Ints, Records, Weights, joined
from c50compile.learn.counting.batches import SPAN, WEIGHTED_ROW, NodeBatch
from c50compile.learn.counting.ranking import NUMERIC
from c50compile.learn.growth.grower import Grower
from c50compile.learn.growth.scheduling import dealt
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

_ROWS_WORTH_THREADS = 2**14
_TASKS_PER_THREAD = 2
_MOST_REQUESTS = 4096


def prune(grower: Grower, weights: Weights, pessimism: Pessimism, task: str | None = None) -> ArrayTree:
    """Prune the tree that a grower holds, by the rows that have any weight. Gives it compacted."""
    root = grower.put_at_root(weights)
    if grower.tree.nodes["branches"][0]:
        _Pruner(grower, pessimism, np.zeros(len(grower.tree.nodes), STATUS), task).finish(root)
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
    def __init__(self, grower: Grower, pessimism: Pessimism, status: Records, task: str | None) -> None:
        self._grower, self._pessimism, self._status, self._task = grower, pessimism, status, task
        self._columns = Columns(grower.data.styles == NUMERIC, grower.data.has_missing)

    def finish(self, tops: NodeBatch) -> None:
        """Prune these subtrees. While other threads are free, the smaller ones in them are handed over."""
        while len(tops.spans):
            threads, rows = self._grower.subtree_threads, int(tops.spans["size"].sum())
            is_shared = threads > 1 and rows > _ROWS_WORTH_THREADS
            requests = self._pass(tops, rows // (_TASKS_PER_THREAD * threads) if is_shared else 0)
            if not len(requests.spans):
                return
            to_regrow = self._status["state"][requests.spans["node"]] == TO_REGROW
            if to_regrow.any():
                self._regrow(requests.where(to_regrow))
            if not to_regrow.all():
                self._hand_over(requests.where(~to_regrow))
            tops = tops.where(self._status["state"][tops.spans["node"]] != DONE)

    def _regrow(self, batch: NodeBatch) -> None:
        before = len(self._status)
        self._grower.regrow(batch)
        tree = self._grower.tree
        collapse(tree, before)
        self._status = joined([self._status, np.zeros(len(tree.nodes) - before, STATUS)], STATUS)
        self._status["state"][batch.spans["node"]] = RAISED

    def _hand_over(self, batch: NodeBatch) -> None:
        grower, added = self._grower, []
        tasks, routes = dealt(batch.spans, _TASKS_PER_THREAD * grower.workers.count), len(grower.tree.routes)
        for tops, pruned, status in grower.workers.map(partial(self._finish_apart, batch.rows), tasks):
            grower.buffer.graft(tops, pruned, routes)
            self._status[tops] = status[: len(tops)]
            added.append(status[len(tops) :])
        self._status = joined([self._status, *added], STATUS)

    def _finish_apart(self, rows: Records, spans: Records) -> tuple[Ints, ArrayTree, Records]:
        """Prune a copy of some subtrees, for `TreeBuffer.graft`."""
        tops, spans["node"] = spans["node"].copy(), (own_tops := np.arange(len(spans)))
        subtrees, numbers = self._grower.tree.subtrees(tops)
        other = _Pruner(self._grower.holding(subtrees), self._pessimism, self._status.take(numbers), None)
        other.finish(NodeBatch(spans, rows))
        pruned, numbers = other._grower.tree.subtrees(own_tops)
        return tops, pruned, other._status.take(numbers)

    def _pass(self, tops: NodeBatch, hand_over_below: int) -> NodeBatch:
        """Gives the nodes, with their rows, that must be regrown or were handed over."""
        grower, size = self._grower, int(tops.spans["size"].max())
        stack = NodeBatch.blank(256 + 2 * grower.most_branches, 3 * size)
        place, requests = np.zeros(3, np.int64), []
        while place[NEXT_TOP] < len(tops.spans) or place[DEPTH]:
            out = NodeBatch(np.empty(_MOST_REQUESTS, SPAN), np.empty(size, WEIGHTED_ROW))
            go_on = partial(
                continue_pass, grower.data.samples, self._columns, grower.tree, self._status, self._pessimism,
                tops, hand_over_below, stack, place, out,
            )  # fmt: skip
            count, is_full = grower.partitioners.lend(tops.spans, go_on)
            end = out.spans["end"][count - 1] if count else 0
            requests.append(NodeBatch(out.spans[:count], out.rows[:end]))
            if is_full:
                stack = NodeBatch._make(enlarged(array, len(array), len(array)) for array in stack)
            grower.workers.check_stop()
            if self._task is not None and size > _ROWS_WORTH_THREADS:
                is_left = (self._status["state"] != DONE) & (grower.tree.nodes["branches"] > 0)
                progress.report(self._task, 1 - 2 * min(0.5, float(is_left.mean())))
        return NodeBatch.of_all(requests)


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
