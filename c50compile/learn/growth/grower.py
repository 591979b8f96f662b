"""The growth loop.

Open nodes are taken in batches. Their rows are counted into histograms, a `Splitter` proposes a split for
each node and column and chooses among them, and the rows are passed down. Each step is a short call of a
kernel, so threads can share it and Ctrl-C can come between. Nodes do not affect one another, so any
batching gives the same tree.
"""

import copy
from functools import partial
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Ints, Mask, Records, Weights
from c50compile.learn.counting.batches import NodeBatch
from c50compile.learn.counting.counter import Counter
from c50compile.learn.counting.ranking import NUMERIC, Ranked, Samples
from c50compile.learn.growth import scheduling
from c50compile.learn.growth.partition import Partitioner, divide
from c50compile.learn.growth.storage import TreeBuffer
from c50compile.learn.splitters.candidates import CandidateSplits, Splitter
from c50compile.learn.trees.nodes import EMPTY_BELOW, NODE, ArrayTree, weigh
from c50compile.learn.workers import Workers, Workspaces
from c50compile.support import progress
from c50compile.support.kernels import lean_kernel, signed
from c50compile.support.limits import MAX_DEPTH

_CANDIDATES_AT_ONCE = 2**20
_MANY_LEVELS = 500  # Grouping more can take a splitter seconds.


class Stopping(NamedTuple):
    """When a node is a leaf without being counted."""

    max_depth: int | None = None
    min_weight: float = 0.0
    purity: float = 1.0  # The share of the majority class.
    thin_from: int | None = None  # As for `divide`.
    empty_below: float = EMPTY_BELOW  # A lighter branch is an empty leaf, unless missing values are routed.


class Grower:
    """Holds one tree at a time. `units` is as in `Partitioner`, and `usable` as for `Counter`."""

    def __init__(
        self,
        data: Ranked,
        splitter: Splitter,
        stopping: Stopping,
        workers: Workers,
        units: Floats | None = None,
        usable: Mask | None = None,
    ) -> None:
        self.data, self.splitter, self.stopping, self.workers = data, splitter, stopping, workers
        if units is None:
            units = np.ones(data.class_count) if data.class_count else np.array([1.0, 0.0, 0.0])
        if usable is None:
            usable = np.ones(len(data.styles), np.bool_)
        levels = np.where(data.styles == NUMERIC, 0, data.samples.sizes)
        self._route_starts = np.concatenate([[0], np.cumsum(levels)])
        self.most_branches = max(2, data.most_levels) + 1
        self._most_nodes = max(1, _CANDIDATES_AT_ONCE // (len(levels) + int(self._route_starts[-1]) // 4 + 1))
        self._counters = Workspaces(partial(Counter, data, usable), data.row_count)
        self.partitioners = Workspaces(partial(Partitioner.sized, self.most_branches, units), data.row_count)
        self.buffer = TreeBuffer(np.zeros(1, NODE), np.zeros((1, len(units))))
        self._root: tuple[Weights, NodeBatch] | None = None

    @property
    def tree(self) -> ArrayTree:
        """Valid until more is grown."""
        return self.buffer.tree

    @property
    def subtree_threads(self) -> int:
        """How many could take whole subtrees now. With many levels, this one must stay free for Ctrl-C."""
        return self.workers.available if self.most_branches <= _MANY_LEVELS else 1

    def holding(self, subtrees: ArrayTree) -> "Grower":
        """One like this, for a thread to work on some subtrees in arrays of its own."""
        other = copy.copy(self)
        other.buffer = TreeBuffer(*subtrees)
        return other

    def grow(self, weights: Weights, task: str | None = "growing the tree") -> ArrayTree:
        """Grow a new tree on the rows that have any weight."""
        self.buffer, self._root = TreeBuffer(np.zeros(1, NODE), self.tree.counts[:1].copy()), None
        root = self.put_at_root(weights)
        counts = self.tree.counts[0]
        self.tree.nodes[0] = (NONE, 0, 0, NONE, NONE, NONE, counts.argmax())
        weight = counts.sum() if self.data.class_count else counts[0]
        is_pure = self.data.class_count and counts.max() >= self.stopping.purity * weight
        if weight > 0 and weight >= self.stopping.min_weight and not is_pure and self.stopping.max_depth != 0:
            self._grow_all(root, task)
        return self.tree

    def put_at_root(self, weights: Weights) -> NodeBatch:
        """The rows that have any weight, which the root now counts."""
        if self._root is None or self._root[0] is not weights:
            self._root = weights, NodeBatch.at_root(self.data.samples, weights, self.tree.counts[0])
        return self._root[1]

    def regrow(self, batch: NodeBatch) -> None:
        """Keep the test at each of these nodes, and grow its branches afresh."""
        self._grow_all(self._divide(batch, batch.spans["size"].cumsum()), None)

    def _grow_all(self, first: NodeBatch, task: str | None) -> None:
        pending = [first] if len(first.spans) else []
        columns, done = len(self.data.styles), 0.0
        while pending:
            batch, ends = scheduling.next_batch(pending, self._most_nodes)
            if shares := scheduling.subtree_tasks(batch.spans, ends, columns, self.subtree_threads):
                for tops, grown in self.workers.map(partial(self._grow_apart, batch.rows), shares):
                    self.buffer.graft(tops, grown)
                done += scheduling.work_below(batch)
            else:
                self.workers.check_stop()
                self._choose_splits(batch, ends)
                if len((children := self._divide(batch, ends)).spans):
                    pending.append(children)
                done += float(ends[-1])
            if task is not None and scheduling.is_worth_reporting(ends, columns):
                progress.report(task, done / (done + sum(map(scheduling.work_below, pending)) + 1))
        if task is not None:
            progress.report(task, 1.0)

    def _grow_apart(self, rows: Records, spans: Records) -> tuple[Ints, ArrayTree]:
        """Grow some leaves, for `TreeBuffer.graft`."""
        tops, spans["node"] = spans["node"].copy(), np.arange(len(spans))
        nodes, counts, routes = self.tree
        other = self.holding(ArrayTree(nodes.take(tops), counts[tops], routes[:0]))
        other._grow_all(NodeBatch(spans, rows), None)
        return tops, other.tree

    def _choose_splits(self, batch: NodeBatch, ends: Ints) -> None:
        candidates = CandidateSplits.blank(len(ends), self._route_starts)

        def propose(task: tuple[slice, range]) -> None:
            slots, columns = task
            some, own = NodeBatch(batch.spans[slots], batch.rows), candidates.of(slots)
            self._counters.lend(some.spans, partial(self._propose, some, columns, own))

        tasks = scheduling.counting_tasks(ends, len(self.data.styles), self.workers.available)
        self.workers.map(propose, tasks, slow=self.most_branches > _MANY_LEVELS)
        chosen = np.asarray(self.splitter.choose(candidates.splits), np.int64)
        self.buffer.set_splits(batch.spans, candidates, chosen, self.most_branches)

    def _propose(self, batch: NodeBatch, columns: range, out: CandidateSplits, counter: Counter) -> None:
        for slots, nodes, histograms in counter.count(batch, columns):
            self.splitter.propose(nodes, histograms, out.of(slots))

    def _divide(self, batch: NodeBatch, ends: Ints) -> NodeBatch:
        """Give the batch's tests their children. Those that are open make the next batch."""
        children = self.buffer.add_children(batch.spans["node"].copy())
        out = NodeBatch.blank(len(children), ends[-1])
        if not children:
            return out
        max_depth, min_weight, purity, thin_from, empty_below = self.stopping
        limits = (
            MAX_DEPTH if max_depth is None else min(max_depth, MAX_DEPTH),
            float(min_weight),
            float(purity),
            thin_from or self.most_branches + 1,
            float(empty_below),
        )

        def divide_run(run: tuple[int, int]) -> None:
            first, end = run
            some, at = NodeBatch(batch.spans[first:end], batch.rows), int(ends[first - 1]) if first else 0
            given = self.data.samples, self.buffer.room, some, out, at, children.start, limits
            self.partitioners.lend(some.spans, partial(_make_children, *given))

        self.workers.map(divide_run, scheduling.dividing_tasks(ends, self.workers.available))
        return out.where(out.spans["size"] > 0)


@lean_kernel
def _make_children(
    samples: Samples, tree: ArrayTree, batch: NodeBatch, out: NodeBatch, at: int, first_child: int,
    limits: tuple[int, float, float, int, float], work: Partitioner,
) -> None:  # fmt: skip
    """Fill in each test's children as leaves, and give the open ones a span in `out`."""
    max_depth, min_weight, purity, thin_from, empty_below = limits
    nodes, counts, routes = tree
    sums, is_regression = work.counts, len(samples.numbers) > 0
    for slot in range(len(batch.spans)):
        span = batch.spans[slot]
        node = nodes[span.node]
        if not node.branches:
            continue
        divide(samples, node, routes, span, batch.rows, out.rows, at, thin_from, work)
        at += span.size
        for branch in range(signed(node.branches)):
            weight, most, label = weigh(sums, branch)
            if is_regression:
                weight, most, label = sums[branch, 0], 0.0, 0
            is_empty = weight < empty_below if node.missing == NONE else weight <= 0
            index = node.child + branch
            leaf = nodes[index]
            leaf.column, leaf.cut, leaf.route, leaf.missing = NONE, NONE, NONE, NONE
            leaf.branches, leaf.child, leaf.label = 0, 0, node.label if is_empty else label
            for column in range(counts.shape[1]):
                counts[index, column] = 0.0 if is_empty else sums[branch, column]
            if (
                not is_empty
                and weight >= min_weight
                and most < purity * weight
                and span.depth + 1 < max_depth
            ):
                out.spans[index - first_child] = work.children[branch]
