"""One pass of pessimistic pruning: a walk, depth first, that can stop at any node and go on later.

Its stack is a NodeBatch. A span on it is first *entering*, when its rows are divided and its branches are
stacked above it, and then *leaving*, when the node's fate is decided. Rows are divided where they lie,
unless some are shared with a sibling; those are copied to the free part of the stack's list.
"""

from typing import Any, NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Mask, Records
from c50compile.learn.counting.batches import NodeBatch, gather
from c50compile.learn.counting.ranking import Samples
from c50compile.learn.growth.partition import Partitioner, divide
from c50compile.learn.pruning.estimates import Pessimism, leaf_estimate
from c50compile.learn.trees.nodes import EMPTY_BELOW, ArrayTree, weigh
from c50compile.support.kernels import large_subkernel, lean_kernel, signed, subkernel

_MARGIN = 0.1  # The simpler choice wins unless it makes this many more errors.

# A node's state. In the second pass over a raised subtree, nothing is regrown.
FIRST_PASS, RAISED, SECOND_PASS, TO_REGROW, DONE = range(5)
STATUS = np.dtype(
    [
        ("estimate", np.float64),
        ("rows", np.int64),  # Those that came with a value at the test above.
        ("state", np.int8),
        ("blends", np.bool_),  # A column tested in its subtree has missing values.
        ("is_divided", np.bool_),  # Its rows still lie branch by branch, from an earlier pass.
    ],
    align=True,
)

_ROWS_PER_CALL = 2**24


class Columns(NamedTuple):
    is_numeric: Mask
    has_missing: Mask


# Where a pass has got to: its next subtree, the height of its stack, and the first free row there.
NEXT_TOP, DEPTH, FREE = range(3)
_LEAVING = -1.0  # As the share of a span on the stack: the node's branches have had their turn.


@lean_kernel
def continue_pass(
    samples: Samples, columns: Columns, tree: ArrayTree, status: Records, pessimism: Pessimism,
    tops: NodeBatch, hand_over_below: int, stack: NodeBatch, place: Any, out: NodeBatch, work: Partitioner,
) -> tuple[int, bool]:  # fmt: skip
    """Prune the subtrees under `tops`, from where `place` says that the last call stopped.

    Nodes to be regrown or handed over are put in `out`. It stops when that or the stack is full, or after
    _ROWS_PER_CALL rows, so that Ctrl-C is noticed. Gives the count in `out`, and whether the stack is full.
    """
    next_top, depth, free = place[NEXT_TOP], place[DEPTH], place[FREE]
    requests = written = effort = signed(0)
    is_full = False
    while effort < _ROWS_PER_CALL and (depth or next_top < len(tops.spans)):
        if not depth:
            gather(tops.spans[next_top], tops.rows, stack.rows, depth)
            stack.spans[0] = tops.spans[next_top]
            _settle(stack.spans[0], depth)
            next_top, depth, free = next_top + 1, 1, stack.spans[0].size
        span = stack.spans[depth - 1]
        node, own = tree.nodes[span.node], status[span.node]
        effort += span.size

        if span.share != _LEAVING:
            if own.state == TO_REGROW or span.size < hand_over_below:
                if requests == len(out.spans) or written + span.size > len(out.rows):
                    break
                gather(span, stack.rows, out.rows, written)
                out.spans[requests] = span
                _settle(out.spans[requests], written)
                requests, written, depth = requests + 1, written + span.size, depth - 1
                continue
            after = NONE
            if not own.is_divided:
                after = _divide_on_stack(samples, tree, span, stack, depth, free, work)
            elif depth + node.branches < len(stack.spans):
                after = free
                _recall_division(tree, status, span, work)
            if after == NONE:
                is_full = True
                break
            # A span that is leaving has no use for `shared_start`, which keeps what was free before it.
            span.share, span.shared_start, free = _LEAVING, free, after
            depth = _enter_branches(tree, status, span.node, stack.spans, depth, work)
            continue

        weight, as_leaf, as_is, heir = _weigh_up(tree, status, span.node, pessimism, columns, work)
        if as_is == as_is:
            raised = np.inf
            if heir != NONE:
                limit = min(as_leaf, as_is) + _MARGIN
                raised, moved = _assess(
                    samples, tree, status, pessimism, heir, limit, stack, depth, free, work
                )
                effort += moved
                if raised != raised:
                    is_full = True
                    break
            if as_leaf <= min(as_is, raised) + _MARGIN:
                node.branches, own.estimate, own.state, own.blends = 0, as_leaf, DONE, False
            elif raised <= as_is + _MARGIN:
                is_light = weigh(tree.counts, heir)[0] < pessimism.regrow_below * weight
                own.state = TO_REGROW if is_light and own.state == FIRST_PASS else RAISED
                tree.nodes[span.node] = tree.nodes[heir]
                span.share, own.is_divided = 0.0, False
                continue
            else:
                own.estimate, own.state = as_is, DONE
        depth, free = depth - 1, span.shared_start
        if not depth and own.state != DONE:
            start = tops.spans[next_top - 1].start
            gather(span, stack.rows, tops.rows, start)
    place[NEXT_TOP], place[DEPTH], place[FREE] = next_top, depth, free
    return requests, is_full


@subkernel
def _settle(span: Any, at: int) -> None:
    """Say that a node's rows now lie in one stretch."""
    span.start, span.end, span.share = at, at + span.size, 0.0


@large_subkernel
def _divide_on_stack(
    samples: Samples, tree: ArrayTree, span: Any, stack: NodeBatch, depth: int, free: int, work: Partitioner
) -> int:
    """Gives the first row that is then free, or NONE if the stack is full."""
    node = tree.nodes[span.node]
    at = span.start
    if span.end - span.start < span.size:
        at, free = free, free + span.size
    if free > len(stack.rows) or depth + node.branches + 1 > len(stack.spans):
        return NONE
    never = len(work.children)  # No test has so many branches, so no rows are dropped.
    divide(samples, node, tree.routes, span, stack.rows, stack.rows, at, never, work)
    _settle(span, at)
    return free


@subkernel
def _recall_division(tree: ArrayTree, status: Records, span: Any, work: Partitioner) -> None:
    """Leave in `work` what `divide` would."""
    node, at = tree.nodes[span.node], span.start
    for branch in range(node.branches):
        child = work.children[branch]
        child.node, child.depth, child.size = (
            node.child + branch,
            span.depth + 1,
            status[node.child + branch].rows,
        )
        _settle(child, at)
        at += child.size
        for label in range(tree.counts.shape[1]):
            work.counts[branch, label] = tree.counts[child.node, label]


@subkernel
def _enter_branches(
    tree: ArrayTree, status: Records, index: int, stack: Records, depth: int, work: Partitioner
) -> int:
    """Give a divided node's children their counts, and stack those that have yet to be pruned."""
    node, is_raised = tree.nodes[index], status[index].state == RAISED
    if is_raised:
        status[index].state = SECOND_PASS
    for branch in range(node.branches):
        child, span = node.child + branch, work.children[branch]
        has_changed = status[child].state != DONE
        for label in range(tree.counts.shape[1]):
            has_changed |= tree.counts[child, label] != work.counts[branch, label]
            tree.counts[child, label] = work.counts[branch, label]
        status[child].rows = span.end - span.start
        status[child].is_divided &= status[index].is_divided
        if is_raised and has_changed:
            status[child].state = RAISED
        if tree.nodes[child].branches and status[child].state != DONE:
            if weigh(tree.counts, child)[0] < EMPTY_BELOW:
                tree.nodes[child].branches = 0
            else:
                stack[depth] = span
                depth += 1
    status[index].is_divided = work.children[0].size == work.children[0].end - work.children[0].start
    return depth


@subkernel
def _weigh_up(
    tree: ArrayTree, status: Records, index: int, pessimism: Pessimism, columns: Columns, work: Partitioner
) -> tuple[float, float, float, int]:
    """A test's weight, its estimates as a leaf and as it is (NaN if a branch is unfinished), and its heir."""
    node = tree.nodes[index]
    weight, _, node.label = weigh(tree.counts, index)
    as_is, heir, heir_weight = 0.0, NONE, 0.0
    status[index].blends = columns.has_missing[node.column]
    pool = _emptied_pool(work)
    for child in range(signed(node.child), node.child + node.branches):
        branch, branch_weight = tree.nodes[child], weigh(tree.counts, child)[0]
        if branch.branches:
            if status[child].state != DONE:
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
            as_is += (
                status[child].estimate if branch.branches else leaf_estimate(tree.counts, child, pessimism)
            )
    return (
        weight,
        leaf_estimate(tree.counts, index, pessimism),
        as_is + leaf_estimate(work.counts, pool, pessimism),
        heir,
    )


@large_subkernel
def _assess(
    samples: Samples, tree: ArrayTree, status: Records, pessimism: Pessimism, heir: int, limit: float,
    stack: NodeBatch, floor: int, free: int, work: Partitioner,
) -> tuple[float, int]:  # fmt: skip
    """The estimate for an heir on all the rows of the node atop the stack, or any figure over `limit`
    if it is over that, or NaN if the stack is full. Also gives the number of rows moved."""
    above, span = stack.spans[floor - 1], stack.spans[floor]
    stack.spans[floor] = above
    span.node, span.share = heir, 1.0
    # With no missing values, the heir's own rows go where they went before, so only the others are sent.
    is_adding = not (status[heir].blends or _has_missing(tree, status, above))
    if is_adding:
        span.end = span.start
        for child in range(tree.nodes[above.node].child, heir):
            span.end += status[child].rows
        span.shared_start, span.size = span.end + status[heir].rows, span.size - status[heir].rows
    total, moved, depth = 0.0, 0, floor + 1
    while depth > floor and total <= limit:
        span = stack.spans[depth - 1]
        if span.share == _LEAVING:
            depth, free = depth - 1, span.shared_start
            continue
        after = _divide_on_stack(samples, tree, span, stack, depth, free, work)
        if after == NONE:
            return np.nan, moved
        span.share, span.shared_start, free = _LEAVING, free, after
        moved += span.size
        node, pool = tree.nodes[span.node], _emptied_pool(work)
        for branch in range(signed(node.branches)):
            child = node.child + branch
            if is_adding:
                for label in range(tree.counts.shape[1]):
                    work.counts[branch, label] += tree.counts[child, label]
            weight = weigh(work.counts, branch)[0]
            if EMPTY_BELOW <= weight < pessimism.min_leaf:
                total = np.inf
            elif weight < pessimism.pooled_below or weight < EMPTY_BELOW:
                _add_to_pool(work, pool, work.counts, branch, weight)
            elif not tree.nodes[child].branches:
                total += leaf_estimate(work.counts, branch, pessimism)
            elif is_adding and not work.children[branch].size:
                total += status[child].estimate
            else:
                stack.spans[depth] = work.children[branch]
                depth += 1
        total += leaf_estimate(work.counts, pool, pessimism)
    return total, moved


@subkernel
def _has_missing(tree: ArrayTree, status: Records, span: Any) -> bool:
    node, known = tree.nodes[span.node], 0
    for child in range(node.child, node.child + node.branches):
        known += status[child].rows
    return bool(known < span.size)


@subkernel
def _emptied_pool(work: Partitioner) -> int:
    pool = len(work.counts) - 1
    for label in range(work.counts.shape[1]):
        work.counts[pool, label] = 0.0
    return pool


@subkernel
def _add_to_pool(work: Partitioner, pool: int, counts: Floats, index: int, weight: float) -> None:
    if weight >= EMPTY_BELOW:
        for label in range(counts.shape[1]):
            work.counts[pool, label] += counts[index, label]
