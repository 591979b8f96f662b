"""The growth loop of every tree learner.

Open nodes are taken in batches. A learner's `Judge` offers a test for each node and column and chooses
among them, and the rows are then passed down. Each step is a short call of a kernel, so threads can share
it and Ctrl-C can come between. Nodes do not affect one another: any batching gives the same tree.
"""

import copy
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.counting import Tally
from c50compile.learn.nodes import EMPTY_BELOW, NODE, NONE, ArrayTree, Records, Routes
from c50compile.learn.partition import SPAN, Batch, Divider, counts_of, divide, weigh
from c50compile.learn.ranking import NUMERIC, Cases, Ints, Ranked, Weights
from c50compile.learn.workers import Spaces, Workers
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.kernels import lean_kernel
from c50compile.support.limits import MAX_COUNTS, MAX_DEPTH

# A test that a column offers at a node. The first three fields are for the judge's own use.
OFFER = np.dtype(
    [
        ("gain", np.float64),
        ("info", np.float64),
        ("weight", np.float64),
        ("branches", np.int32),  # 0, as it starts, if there is no test.
        ("cut", np.int32),  # As in NODE, or NONE if the branches are in `Offers.routes`.
        ("gap", np.int32),  # As in NODE.
        ("short_length", np.int32),  # Of its route, if that is a short one. Otherwise 0.
    ],
    align=True,
)

_BATCH_ROWS = 2**18
_BATCH_OFFERS = 2**20
_MANY_LEVELS = 500  # Grouping more can take a judge seconds.
# In rows times columns.
_LEAST_PART = 2**15
_GREATEST_PART = 2**23
_WORTH_A_THREAD = 2**17

_SHARES_PER_THREAD = 2
_NEARLY_EVEN = 1.2
_ROWS_PER_NODE = 64  # A node takes as long as this many rows, apart from its rows.


class Offers(NamedTuple):
    tests: Records  # [slot, column], of OFFER.
    routes: Routes  # [slot, from route_starts[column] on]: the route of each discrete column.
    route_starts: Ints


class Part(NamedTuple):
    """The nodes and columns of a batch that one call judges."""

    first_slot: int
    end_slot: int
    first_column: int
    end_column: int


class Judge(Protocol):
    def offer(self, batch: Batch, part: Part, offers: Offers, tally: Tally) -> None:
        """Fill in a part of the offers. Called from several threads at once."""

    def choose(self, batch: Batch, offers: Offers) -> Ints:
        """By slot: the column whose offer is taken, or NONE for a leaf."""


class Stopping(NamedTuple):
    """When a node is a leaf without being judged."""

    max_depth: int | None = None
    min_weight: float = 0.0
    purity: float = 1.0  # The share of the majority class.
    # From this many branches on, a test that has mostly gaps drops the light ones. See `divide`.
    thin_from: int | None = None
    empty_below: float = EMPTY_BELOW  # A lighter branch is an empty leaf, unless its test routes gaps.


def grow(data: Ranked, judge: Judge, weights: Weights, stopping: Stopping, workers: Workers) -> ArrayTree:
    """Grow a tree on the rows that have any weight."""
    return Grower(data, judge, stopping, workers).grow(weights)


class Grower:
    """Holds one tree at a time, with room for more nodes. `units` is as in `Divider`."""

    def __init__(
        self, data: Ranked, judge: Judge, stopping: Stopping, workers: Workers, units: Floats | None = None
    ) -> None:
        self.data, self.judge, self.stopping, self.workers = data, judge, stopping, workers
        if units is None:
            units = np.ones(data.class_count) if data.class_count else np.array([1.0, 0.0, 0.0])
        self._units = units
        levels = np.where(data.styles == NUMERIC, 0, data.cases.sizes)
        self._route_starts = np.concatenate([[0], np.cumsum(levels)])
        self.most_branches = max(2, int(levels.max(initial=0))) + 1
        self._most_slots = max(1, _BATCH_OFFERS // (len(levels) + int(self._route_starts[-1]) // 4 + 1))
        self.spaces = Spaces(partial(_new_space, data, workers, self.most_branches, units), data.row_count)
        self._root: tuple[Weights, Batch] | None = None
        self._clear()

    @property
    def tree(self) -> ArrayTree:
        """Valid until more is grown."""
        nodes, counts, routes = self._room
        return ArrayTree(nodes[: self._node_count], counts[: self._node_count], routes[: self._route_count])

    def grow(self, weights: Weights, task: str | None = "growing the tree") -> ArrayTree:
        self._clear()
        root = self.put_at_root(weights)
        counts = self._room.counts[0]
        self._room.nodes[0] = (NONE, 0, 0, NONE, NONE, NONE, counts.argmax())
        weight = counts.sum() if self.data.class_count else counts[0]
        is_pure = self.data.class_count and counts.max() >= self.stopping.purity * weight
        if weight > 0 and weight >= self.stopping.min_weight and not is_pure and self.stopping.max_depth != 0:
            self._grow_all(root, task)
        return self.tree

    def put_at_root(self, weights: Weights) -> Batch:
        """The rows that have any weight, which the root now counts."""
        if self._root is None or self._root[0] is not weights:
            self._root = weights, Batch.at_root(weights)
            self._room.counts[0] = counts_of(self.data, self._root[1])
        return self._root[1]

    def regrow(self, batch: Batch) -> None:
        """Keep the test at each of these nodes, and grow its branches afresh."""
        self._grow_all(self._split(batch, np.cumsum(batch.spans["size"])), None)

    def _clear(self) -> None:
        self._room = ArrayTree(np.empty(256, NODE), np.empty((256, len(self._units))), np.empty(0, np.int32))
        self._node_count, self._route_count = 1, 0
        self._root = None

    def _grow_all(self, first: Batch, task: str | None) -> None:
        pending = [first] if len(first.spans) else []
        work_done = 0.0
        while pending:
            batch = pending.pop()
            ends = batch.spans["size"].cumsum()
            if len(ends) > 1 and (ends[-1] > _BATCH_ROWS or len(ends) > self._most_slots):
                # Small nodes go first, so that the lists of rows that wait halve at each step.
                spans = batch.spans.take(batch.spans["size"].argsort(kind="stable"))
                ends = spans["size"].cumsum()
                taken = max(1, min(self._most_slots, int(ends.searchsorted(_BATCH_ROWS))))
                pending.append(batch._replace(spans=spans[taken:]))
                batch, ends = batch._replace(spans=spans[:taken]), ends[:taken]
            if self._is_easy_to_share(batch, ends):
                self._grow_apart(batch)
                work_done += _work_below(batch)
            else:
                self.workers.check_stop()
                self._judge(batch, ends)
                if len((children := self._split(batch, ends)).spans):
                    pending.append(children)
                work_done += float(ends[-1])
            if task is not None and ends[-1] * len(self.data.styles) > _LEAST_PART:
                progress.report(task, work_done / (work_done + sum(map(_work_below, pending)) + 1))
        if task is not None:
            progress.report(task, 1.0)

    def _is_easy_to_share(self, batch: Batch, ends: Ints) -> bool:
        threads = self.workers.count
        if (
            threads == 1
            or self.most_branches > _MANY_LEVELS
            or ends[-1] * len(self.data.styles) < _WORTH_A_THREAD * threads
        ):
            return False
        return bool(batch.spans["size"].max() * _SHARES_PER_THREAD * threads <= ends[-1])

    def _grow_apart(self, batch: Batch) -> None:
        """Deal the nodes out, for each thread to grow whole subtrees without waiting for the others."""
        spans = batch.spans.take(np.argsort(-batch.spans["size"]))
        hands = _SHARES_PER_THREAD * self.workers.count

        def grow_hand(hand: int) -> tuple[Ints, ArrayTree]:
            own, helper = spans[hand::hands].copy(), copy.copy(self)
            tops, own["node"] = own["node"].copy(), np.arange(len(own))
            helper.workers = self.workers.alone()
            helper._room = ArrayTree(
                self._room.nodes.take(tops), self._room.counts[tops], np.empty(0, np.int32)
            )
            helper._node_count, helper._route_count = len(own), 0
            helper._grow_all(batch._replace(spans=own), None)
            return tops, helper.tree

        grown = self.workers.map(grow_hand, range(hands))
        self._make_room(
            sum(len(tree.nodes) - len(tops) for tops, tree in grown),
            sum(len(tree.routes) for _, tree in grown),
        )
        for tops, tree in grown:
            self._graft(tops, tree)

    def _graft(self, tops: Ints, grown: ArrayTree) -> None:
        """The first nodes of `grown` take the places of `tops`, and the rest are added."""
        (nodes, counts, routes), first, route = self._room, self._node_count, self._route_count
        self._node_count += len(grown.nodes) - len(tops)
        self._route_count += len(grown.routes)
        grown.nodes["child"] += first - len(tops)
        grown.nodes["route"] += route * (grown.nodes["route"] != NONE)
        nodes[tops] = grown.nodes[: len(tops)]
        # NumPy copies records field by field, and bytes much faster.
        nodes[first : self._node_count].view(np.uint8)[:] = grown.nodes[len(tops) :].view(np.uint8)
        counts[first : self._node_count] = grown.counts[len(tops) :]
        routes[route : self._route_count] = grown.routes

    def _judge(self, batch: Batch, ends: Ints) -> None:
        slots, columns = len(ends), len(self.data.styles)
        routes = np.empty((slots, self._route_starts[-1]), np.int32)
        offers = Offers(np.zeros((slots, columns), OFFER), routes, self._route_starts)

        def offer(part: Part) -> None:
            with self.spaces.borrow(batch.spans["size"][part.first_slot : part.end_slot]) as (tally, _):
                tally.stop_before(part.end_column)
                self.judge.offer(batch, part, offers, tally)

        self.workers.map(offer, self._parts(ends, columns), slow=self.most_branches > _MANY_LEVELS)
        chosen = np.asarray(self.judge.choose(batch, offers), np.int64)
        self._make_room(0, slots * self.most_branches)
        self._route_count = _adopt(self._room, self._route_count, batch.spans, offers, chosen)

    def _parts(self, ends: Ints, columns: int) -> list[Part]:
        """Pieces of about equal work: runs of small nodes, and groups of the columns of large ones."""
        pieces = threads = self.workers.count
        if threads > 1:
            ends = _efforts(ends)
            # Each group of columns reads its rows again, so there are more pieces only to even out the work.
            largest = np.diff([0, *(ends[end - 1] for _, end in runs(ends, threads))]).max()
            if len(ends) > 1 and largest * threads > _NEARLY_EVEN * ends[-1]:
                pieces *= 3
        work = int(ends[-1]) * columns
        pieces = min(pieces, work // _LEAST_PART)
        pieces = max(pieces, work // _GREATEST_PART + 1)
        if pieces == 1:
            return [Part(0, len(ends), 0, columns)]
        parts = []
        for first, end in runs(ends, pieces):
            rows = int(ends[end - 1] - (ends[first - 1] if first else 0))
            groups = min(columns, max(1, round(pieces * rows / int(ends[-1]))))
            edges = [columns * group // groups for group in range(groups + 1)]
            parts += [Part(first, end, low, high) for low, high in pairwise(edges)]
        return parts

    def _split(self, batch: Batch, ends: Ints) -> Batch:
        """Give the batch's tests their children. Those that are open make the next batch."""
        first_child = self._node_count
        added = _number_children(self._room.nodes, batch.spans, first_child)
        self._make_room(added, 0)
        self._node_count += added
        out = Batch(np.zeros(added, SPAN), np.empty(ends[-1], np.uint32), np.empty(ends[-1], np.float32))
        max_depth, min_weight, purity, thin_from, empty_below = self.stopping
        limits = (
            MAX_DEPTH if max_depth is None else min(max_depth, MAX_DEPTH),
            float(min_weight),
            float(purity),
            thin_from or self.most_branches + 1,
            float(empty_below),
        )

        def split(run: tuple[int, int]) -> None:
            first, end = run
            some = Batch(batch.spans[first:end], batch.rows, batch.weights)
            at = int(ends[first - 1]) if first else 0
            with self.spaces.borrow(some.spans["size"]) as (_, divider):
                _split_nodes(self.data.cases, self._room, some, out, at, first_child, limits, divider)

        if added and self.workers.count > 1:
            efforts = _efforts(ends)
            self.workers.map(
                split, runs(efforts, min(2 * self.workers.count, 4 * efforts[-1] // _LEAST_PART))
            )
        elif added:
            split((0, len(ends)))
        return Batch(out.spans.take(out.spans["size"].nonzero()[0]), out.rows, out.weights)

    def _make_room(self, more_nodes: int, more_routes: int) -> None:
        nodes, counts, routes = self._room
        if (needed := self._node_count + more_nodes) > len(nodes):
            if needed * counts.shape[1] > MAX_COUNTS:
                raise C50Error("the tree is growing too large; set --max-depth, or raise --min-leaf")
            nodes, counts = (enlarged(array, self._node_count, needed) for array in (nodes, counts))
            self._room = ArrayTree(nodes, counts, routes)
        if (needed := self._route_count + more_routes) > len(routes):
            self._room = ArrayTree(nodes, counts, enlarged(routes, self._route_count, needed))


def _new_space(
    data: Ranked, workers: Workers, branches: int, units: Floats, row_count: int
) -> tuple[Tally, Divider]:
    """No task both counts and divides, so the two share their arrays of rows."""
    tally = Tally.sized(data, row_count)._replace(stop=workers.stop)
    sides = branches + 2  # The branches, the gaps, and the rows that are dropped.
    sums = np.empty((sides, len(units)))
    return tally, Divider(
        spans=np.empty(sides, SPAN),
        sums=sums,
        flat_sums=sums.reshape(-1),
        units=units,
        rows=tally.rows,
        weights=tally.row_weights,
        sides=tally.row_labels,
        keys=tally.row_amounts.view(np.uint32),
        cursors=np.empty(sides, np.int64),
        lanes=tally.lanes,
    )


def _work_below(batch: Batch) -> float:
    """A guess: a row has about as many tests still to pass as there are bits in the size of its node."""
    sizes = batch.spans["size"]
    return float((sizes * np.log2(sizes)).sum())


def _efforts(ends: Ints) -> Ints:
    return ends + _ROWS_PER_NODE * np.arange(1, len(ends) + 1)


def runs(ends: Ints, pieces: int) -> list[tuple[int, int]]:
    """Cut items, given by their running total of size, into at most so many runs of about equal size."""
    if pieces <= 1:
        return [(0, len(ends))]
    edges = {0, len(ends)}
    marks = [int(ends[-1]) * piece // pieces for piece in range(1, pieces)]
    for mark, item in zip(marks, ends.searchsorted(marks).tolist(), strict=True):
        start = ends[item - 1] if item else 0
        edges.add(item if mark - start < ends[item] - mark else item + 1)
    return list(pairwise(sorted(edges)))


def enlarged(array: Records, used: int, needed: int) -> Records:
    larger = np.empty((2 * needed, *array.shape[1:]), array.dtype)
    larger.view(np.uint8)[: used * (array.itemsize if array.ndim == 1 else 1)] = array[:used].view(np.uint8)
    return larger


@lean_kernel
def _adopt(tree: ArrayTree, route_count: int, spans: Records, offers: Offers, chosen: Ints) -> int:
    """Put the chosen tests into the tree. Gives the new number of routes."""
    for slot in range(len(spans)):
        column, node = chosen[slot], tree.nodes[spans[slot].node]
        if column == NONE:
            continue
        test = offers.tests[slot, column]
        node.column, node.branches, node.cut, node.gap = column, test.branches, test.cut, test.gap
        if test.cut == NONE:
            node.route, start, end = route_count, offers.route_starts[column], offers.route_starts[column + 1]
            if test.short_length:
                node.cut, end = test.short_length // 2, start + test.short_length
            for index in range(start, end):
                tree.routes[route_count] = offers.routes[slot, index]
                route_count += 1
    return route_count


@lean_kernel
def _number_children(nodes: Records, spans: Records, first: int) -> int:
    added = 0
    for slot in range(len(spans)):
        nodes[spans[slot].node].child = first + added
        added += nodes[spans[slot].node].branches
    return added


@lean_kernel
def _split_nodes(
    cases: Cases, tree: ArrayTree, batch: Batch, out: Batch, at: int, first_child: int,
    limits: tuple[int, float, float, int, float], work: Divider,
) -> None:  # fmt: skip
    """Make each test's children as leaves, and give the open ones a span in `out`."""
    max_depth, min_weight, purity, thin_from, empty_below = limits
    for slot in range(len(batch.spans)):
        span = batch.spans[slot]
        node = tree.nodes[span.node]
        if not node.branches:
            continue
        divide(cases, node, tree.routes, span, batch, out, at, node.branches >= thin_from, work)
        at += span.size
        for branch in range(node.branches):
            weight, most, label = weigh(work.sums, branch)
            if len(cases.numbers):
                weight, most, label = work.sums[branch, 0], 0.0, 0
            is_empty = weight < empty_below if node.gap == NONE else weight <= 0
            index = node.child + branch
            leaf = tree.nodes[index]
            leaf.column, leaf.cut, leaf.route, leaf.gap = NONE, NONE, NONE, NONE
            leaf.branches, leaf.child, leaf.label = 0, 0, node.label if is_empty else label
            for column in range(tree.counts.shape[1]):
                tree.counts[index, column] = 0.0 if is_empty else work.sums[branch, column]
            if (
                not is_empty
                and weight >= min_weight
                and most < purity * weight
                and span.depth + 1 < max_depth
            ):
                out.spans[index - first_child] = work.spans[branch]
