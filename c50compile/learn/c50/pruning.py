"""Pessimistic pruning (Quinlan, 1993), from the leaves up.

A test stays, becomes a leaf, or is replaced by its *heir*, its heaviest subtree. C5.0 then grows the
heir's branches afresh if it has gained many rows. A pass leaves such a node and those above it
unfinished; all are regrown in one batch, and the next pass goes on from there.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.kernels import lean_kernel, subkernel
from c50compile.learn.growth import Grower, runs
from c50compile.learn.nodes import EMPTY_BELOW, NONE, ArrayTree, Records
from c50compile.learn.partition import SPAN, Batch, Divider, divide, gather, weigh
from c50compile.learn.ranking import NUMERIC, Cases, Weights

# The normal deviate for each confidence, as coarsely as C5.0 has it.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.10, 0.20, 0.40, 1)
_DEVIATES = (4.0, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
_MARGIN = 0.1  # The simpler choice wins unless it makes this many more errors.

# A node's state. In the second pass over a raised subtree, nothing is regrown.
_FIRST_PASS, _RAISED, _SECOND_PASS, _TO_REGROW, _DONE = range(5)
_STATUS = np.dtype(
    [
        ("estimate", np.float64),
        ("rows", np.int64),  # Those that came with a value at the test above.
        ("state", np.int8),
        ("blends", np.bool_),  # A column tested in its subtree has gaps.
        ("is_divided", np.bool_),  # Its rows still lie branch by branch, from an earlier pass.
    ],
    align=True,
)

_ROWS_PER_CALL = 2**24
_ROWS_WORTH_THREADS = 2**15
_MOST_REQUESTS = 4096


class Pessimism(NamedTuple):
    log_confidence: float
    deviate: float
    pooled_below: float  # Lighter branches of a test count together as one leaf.
    min_leaf: float
    heir_share: float  # The least share of a node's weight that its heir has.
    regrow_below: float  # An heir with a smaller share is regrown.
    multipliers: Floats  # By class: what costs have multiplied its weights by.
    heaviest_is_heir: bool = False  # As in C4.5: whatever it tests, and no other if it is a leaf.

    @classmethod
    def of(
        cls, confidence: float, min_cases: float, min_leaf: float, multipliers: Floats, *, regrow: bool
    ) -> "Pessimism":
        deviate = float(np.interp(confidence, _CONFIDENCES, _DEVIATES))
        logarithm = math.log(max(confidence, 1e-6))
        return cls(logarithm, deviate, float(min_cases), float(min_leaf), 0.1, 0.95 * regrow, multipliers)


class _Columns(NamedTuple):
    is_numeric: NDArray[np.bool_]
    has_gaps: NDArray[np.bool_]


def prune(grower: Grower, weights: Weights, pessimism: Pessimism) -> ArrayTree:
    """Prune the tree that a grower holds, by the rows that have any weight. Gives it compacted."""
    root = grower.put_at_root(weights)
    if grower.tree.nodes["branches"][0]:
        shared = grower.workers.count > 1 and len(root.rows) > _ROWS_WORTH_THREADS
        _Pruner(grower, pessimism).finish(root, len(root.rows) // (2 * grower.workers.count) if shared else 0)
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
    def __init__(self, grower: Grower, pessimism: Pessimism) -> None:
        self._grower, self._pessimism = grower, pessimism
        self._columns = _Columns(grower.data.styles == NUMERIC, grower.data.has_gaps)
        self._status = np.zeros(len(grower.tree.nodes), _STATUS)

    def finish(self, tops: Batch, hand_over_below: int) -> None:
        """Prune these subtrees. Smaller ones within them are first handed to the threads."""
        grower = self._grower
        while len(tops.spans):
            pieces = runs(tops.spans["size"].cumsum(), 4 * grower.workers.count * (grower.workers.count > 1))
            groups = [tops._replace(spans=tops.spans[first:end]) for first, end in pieces]
            passes = grower.workers.map(lambda group: self._pass(group, hand_over_below), groups)
            requests = _joined([batch for batches in passes for batch in batches])
            if not len(requests.spans):
                return
            to_regrow = self._status["state"][requests.spans["node"]] == _TO_REGROW
            if to_regrow.any():
                self._regrow(requests._replace(spans=requests.spans.compress(to_regrow)))
            if hand_over_below:
                self.finish(requests._replace(spans=requests.spans.compress(~to_regrow)), 0)
            tops = tops._replace(
                spans=tops.spans.compress(self._status["state"][tops.spans["node"]] != _DONE)
            )

    def _regrow(self, batch: Batch) -> None:
        before = len(self._status)
        self._grower.regrow(batch)
        tree = self._grower.tree
        collapse(tree, before)
        status = np.zeros(len(tree.nodes), _STATUS)
        status.view(np.uint8)[: self._status.nbytes] = self._status.view(np.uint8)
        status["state"][batch.spans["node"]] = _RAISED
        self._status = status

    def _pass(self, tops: Batch, hand_over_below: int) -> list[Batch]:
        """Gives the nodes, with their rows, that must be regrown or were handed over."""
        grower, data = self._grower, self._grower.data
        size = int(tops.spans["size"].max())
        stack = _blank(256 + 2 * grower.most_branches, 3 * size)
        place, requests = np.zeros(3, np.int64), []
        while place[_NEXT_TOP] < len(tops.spans) or place[_DEPTH]:
            out = _blank(_MOST_REQUESTS, size)
            count, is_full = _prune_some(
                data.cases, self._columns, grower.tree, self._status, self._pessimism, tops, hand_over_below,
                stack, place, out, grower.divider(),
            )  # fmt: skip
            end = out.spans["end"][count - 1] if count else 0
            requests.append(Batch(out.spans[:count], out.rows[:end], out.weights[:end]))
            if is_full:
                stack = Batch(*(np.concatenate([array, np.empty_like(array)]) for array in stack))
            grower.workers.check_stop()
        return requests


def _blank(spans: int, rows: int) -> Batch:
    return Batch(np.empty(spans, SPAN), np.empty(rows, np.uint32), np.empty(rows, np.float32))


def _joined(batches: list[Batch]) -> Batch:
    if len(batches) == 1:
        return batches[0]
    offset = 0
    for batch in batches:
        batch.spans["start"] += offset
        batch.spans["end"] += offset
        offset += len(batch.rows)
    return Batch(*map(np.concatenate, zip(*batches, strict=True)))


# Where a pass has got to: its next subtree, the height of its stack, and the first free row there.
_NEXT_TOP, _DEPTH, _FREE = range(3)
_LEAVING = -1.0  # As the share of a span on the stack: the node's branches have had their turn.


@lean_kernel
def _prune_some(
    cases: Cases, columns: _Columns, tree: ArrayTree, status: Records, pessimism: Pessimism,
    tops: Batch, hand_over_below: int, stack: Batch, place: Any, out: Batch, work: Divider,
) -> tuple[int, bool]:  # fmt: skip
    """Go on with a pass for a while. Gives the number of requests put in `out`, and whether the stack is full."""
    next_top, depth, free = place[_NEXT_TOP], place[_DEPTH], place[_FREE]
    requests = written = effort = 0
    is_full = False
    while effort < _ROWS_PER_CALL and (depth or next_top < len(tops.spans)):
        if not depth:
            gather(tops.spans[next_top], tops.rows, tops.weights, stack.rows, stack.weights)
            stack.spans[0] = tops.spans[next_top]
            _settle(stack.spans[0], depth)
            next_top, depth, free = next_top + 1, 1, stack.spans[0].size
        span = stack.spans[depth - 1]
        node, own = tree.nodes[span.node], status[span.node]
        effort += span.size

        if span.share != _LEAVING:
            if own.state == _TO_REGROW or span.size < hand_over_below:
                if requests == len(out.spans) or written + span.size > len(out.rows):
                    break
                gather(span, stack.rows, stack.weights, out.rows[written:], out.weights[written:])
                out.spans[requests] = span
                _settle(out.spans[requests], written)
                requests, written, depth = requests + 1, written + span.size, depth - 1
                continue
            after = NONE
            if not own.is_divided:
                after = _divide_on_stack(cases, tree, span, stack, depth, free, work)
            elif depth + node.branches < len(stack.spans):
                after = free
                _recall_division(tree, status, span, work)
            if after == NONE:
                is_full = True
                break
            # A span that is leaving has no use for `gap_start`, which keeps what was free before it.
            span.share, span.gap_start, free = _LEAVING, free, after
            depth = _enter_branches(tree, status, span.node, stack.spans, depth, work)
            continue

        weight, as_leaf, as_is, heir = _weigh_up(tree, status, span.node, pessimism, columns, work)
        if as_is == as_is:
            raised = np.inf
            if heir != NONE:
                limit = min(as_leaf, as_is) + _MARGIN
                raised, moved = _assess(cases, tree, status, pessimism, heir, limit, stack, depth, free, work)
                effort += moved
                if raised != raised:
                    is_full = True
                    break
            if as_leaf <= min(as_is, raised) + _MARGIN:
                node.branches, own.estimate, own.state, own.blends = 0, as_leaf, _DONE, False
            elif raised <= as_is + _MARGIN:
                is_light = weigh(tree.counts, heir)[0] < pessimism.regrow_below * weight
                own.state = _TO_REGROW if is_light and own.state == _FIRST_PASS else _RAISED
                tree.nodes[span.node] = tree.nodes[heir]
                span.share, own.is_divided = 0.0, False
                continue
            else:
                own.estimate, own.state = as_is, _DONE
        depth, free = depth - 1, span.gap_start
        if not depth and own.state != _DONE:
            start = tops.spans[next_top - 1].start
            gather(span, stack.rows, stack.weights, tops.rows[start:], tops.weights[start:])
    place[_NEXT_TOP], place[_DEPTH], place[_FREE] = next_top, depth, free
    return requests, is_full


@subkernel
def _settle(span: Any, at: int) -> None:
    """Say that a node's rows now lie in one stretch."""
    span.start, span.end, span.share = at, at + span.size, 0.0


@subkernel
def _divide_on_stack(
    cases: Cases, tree: ArrayTree, span: Any, stack: Batch, depth: int, free: int, work: Divider
) -> int:
    """Divide a node's rows where they lie, unless it shares some. Gives the first free row, or NONE if full."""
    node = tree.nodes[span.node]
    at = span.start
    if span.end - span.start < span.size:
        at, free = free, free + span.size
    if free > len(stack.rows) or depth + node.branches + 1 > len(stack.spans):
        return NONE
    divide(cases, node, tree.routes, span, stack, stack, at, free < 0, work)
    _settle(span, at)
    return free


@subkernel
def _recall_division(tree: ArrayTree, status: Records, span: Any, work: Divider) -> None:
    """Leave in `work` what `divide` would."""
    node, at = tree.nodes[span.node], span.start
    for branch in range(node.branches):
        child = work.spans[branch]
        child.node, child.depth, child.size = (
            node.child + branch,
            span.depth + 1,
            status[node.child + branch].rows,
        )
        _settle(child, at)
        at += child.size
        for label in range(tree.counts.shape[1]):
            work.sums[branch, label] = tree.counts[child.node, label]


@subkernel
def _enter_branches(
    tree: ArrayTree, status: Records, index: int, stack: Records, depth: int, work: Divider
) -> int:
    """Give a divided node's children their counts, and stack those that have yet to be pruned."""
    node, is_raised = tree.nodes[index], status[index].state == _RAISED
    if is_raised:
        status[index].state = _SECOND_PASS
    for branch in range(node.branches):
        child, span = node.child + branch, work.spans[branch]
        has_changed = status[child].state != _DONE
        for label in range(tree.counts.shape[1]):
            has_changed |= tree.counts[child, label] != work.sums[branch, label]
            tree.counts[child, label] = work.sums[branch, label]
        status[child].rows = span.end - span.start
        status[child].is_divided &= status[index].is_divided
        if is_raised and has_changed:
            status[child].state = _RAISED
        if tree.nodes[child].branches and status[child].state != _DONE:
            if weigh(tree.counts, child)[0] < EMPTY_BELOW:
                tree.nodes[child].branches = 0
            else:
                stack[depth] = span
                depth += 1
    status[index].is_divided = work.spans[0].size == work.spans[0].end - work.spans[0].start
    return depth


@subkernel
def _weigh_up(
    tree: ArrayTree, status: Records, index: int, pessimism: Pessimism, columns: _Columns, work: Divider
) -> tuple[float, float, float, int]:
    """A test's weight, its estimates as a leaf and as it is (NaN if a branch is unfinished), and its heir."""
    node = tree.nodes[index]
    weight, _, node.label = weigh(tree.counts, index)
    as_is, heir, heir_weight = 0.0, NONE, 0.0
    status[index].blends = columns.has_gaps[node.column]
    pool = _emptied_pool(work)
    for child in range(node.child, node.child + node.branches):
        branch, branch_weight = tree.nodes[child], weigh(tree.counts, child)[0]
        if branch.branches:
            if status[child].state != _DONE:
                return weight, 0.0, np.nan, NONE
            status[index].blends |= status[child].blends
            repeats_cut = branch.column == node.column and columns.is_numeric[node.column]
            if (
                branch_weight > heir_weight
                and branch_weight >= pessimism.heir_share * weight
                and not repeats_cut
            ):
                heir, heir_weight = child, branch_weight
        if pessimism.heaviest_is_heir and branch_weight > heir_weight:
            heir, heir_weight = child if branch.branches else NONE, branch_weight
        if branch_weight < pessimism.pooled_below:
            _add_to_pool(work, pool, tree.counts, child, branch_weight)
        else:
            as_is += status[child].estimate if branch.branches else _estimate(tree.counts, child, pessimism)
    return (
        weight,
        _estimate(tree.counts, index, pessimism),
        as_is + _estimate(work.sums, pool, pessimism),
        heir,
    )


@subkernel
def _assess(
    cases: Cases, tree: ArrayTree, status: Records, pessimism: Pessimism, heir: int, limit: float,
    stack: Batch, floor: int, free: int, work: Divider,
) -> tuple[float, int]:  # fmt: skip
    """The estimate for an heir on all the rows of the node atop the stack, or any figure over `limit`
    if it is over that, or NaN if the stack is full. Also gives the number of rows moved."""
    above, span = stack.spans[floor - 1], stack.spans[floor]
    stack.spans[floor] = above
    span.node, span.share = heir, 1.0
    # Without gaps to share out, the heir's own rows go where they went before. Only the others are sent.
    is_adding = not (status[heir].blends or _has_gaps(tree, status, above))
    if is_adding:
        span.end = span.start
        for child in range(tree.nodes[above.node].child, heir):
            span.end += status[child].rows
        span.gap_start, span.size = span.end + status[heir].rows, span.size - status[heir].rows
    total, moved, depth = 0.0, 0, floor + 1
    while depth > floor and total <= limit:
        span = stack.spans[depth - 1]
        if span.share == _LEAVING:
            depth, free = depth - 1, span.gap_start
            continue
        after = _divide_on_stack(cases, tree, span, stack, depth, free, work)
        if after == NONE:
            return np.nan, moved
        span.share, span.gap_start, free = _LEAVING, free, after
        moved += span.size
        node, pool = tree.nodes[span.node], _emptied_pool(work)
        for branch in range(node.branches):
            child = node.child + branch
            if is_adding:
                for label in range(tree.counts.shape[1]):
                    work.sums[branch, label] += tree.counts[child, label]
            weight = weigh(work.sums, branch)[0]
            if EMPTY_BELOW <= weight < pessimism.min_leaf:
                total = np.inf
            elif weight < pessimism.pooled_below or weight < EMPTY_BELOW:
                _add_to_pool(work, pool, work.sums, branch, weight)
            elif not tree.nodes[child].branches:
                total += _estimate(work.sums, branch, pessimism)
            elif is_adding and not work.spans[branch].size:
                total += status[child].estimate
            else:
                stack.spans[depth] = work.spans[branch]
                depth += 1
        total += _estimate(work.sums, pool, pessimism)
    return total, moved


@subkernel
def _has_gaps(tree: ArrayTree, status: Records, span: Any) -> bool:
    node, known = tree.nodes[span.node], 0
    for child in range(node.child, node.child + node.branches):
        known += status[child].rows
    return bool(known < span.size)


@subkernel
def _emptied_pool(work: Divider) -> int:
    pool = len(work.sums) - 1
    for label in range(work.sums.shape[1]):
        work.sums[pool, label] = 0.0
    return pool


@subkernel
def _add_to_pool(work: Divider, pool: int, counts: Floats, index: int, weight: float) -> None:
    if weight >= EMPTY_BELOW:
        for label in range(counts.shape[1]):
            work.sums[pool, label] += counts[index, label]


@subkernel
def _estimate(counts: Floats, index: int, pessimism: Pessimism) -> float:
    """The errors expected of a leaf: those in training, and the distance to their upper confidence bound."""
    weight, right, label = weigh(counts, index)
    if weight < EMPTY_BELOW:
        return 0.0
    # The bound is for the rows as they were before costs weighted them.
    unit = pessimism.multipliers[label ^ 1 if counts.shape[1] == 2 else label]
    errors = (weight - right) / unit
    size = right / pessimism.multipliers[label] + errors
    if errors < 1e-6 or (size > 1 and errors < 0.9999):
        extra = size * (1 - math.exp(pessimism.log_confidence / size))
        if errors >= 1e-6:
            extra += errors * (_normal_bound(size, 1.0, pessimism.deviate) - extra)
    else:
        extra = _normal_bound(size, errors, pessimism.deviate)
    return float(unit * (errors + extra))


@subkernel
def _normal_bound(size: float, errors: float, z: float) -> float:
    """Wilson's interval, corrected for continuity, less the errors themselves."""
    half = errors + 0.5
    if half >= size:
        return 0.67 * (size - errors)
    return (
        size * (half + z * z / 2 + z * math.sqrt(half * (1 - half / size) + z * z / 4)) / (size + z * z)
        - errors
    )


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
