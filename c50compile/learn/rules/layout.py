"""The training rows in the order of a tree's leaves.

The 64 rows of a word are then alike, and most words lie wholly inside or outside most conditions. A summary
of each word shows that without a look at its rows, so a rule costs time only for the rows in and around it.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.learn.arrays import NONE, Codes, Ints
from c50compile.learn.counting.ranking import Ranked, Samples, rank_in_row
from c50compile.learn.rules.bitsets import Words, outside
from c50compile.learn.trees.nodes import ArrayTree, branch_of
from c50compile.support.kernels import lean_kernel, signed, subkernel

_NO_RANK = np.uint32(2**32 - 1)  # Fills the last word, and fails every condition.
_ROWS_PER_CALL = 2**17
_CURVE_COLUMNS, _CURVE_BITS = 5, 3


class Layout(NamedTuple):
    lines: Ints  # By column that the tree tests: its line in the arrays below.
    ranks: Codes  # [line, row]
    lows: Codes  # [line, word]: the least rank,
    highs: Codes  # the greatest of a value that is not missing,
    tops: Codes  # the greatest of all,
    residues: Words  # and a bit for each rank, modulo 64.


def laid_out(data: Ranked, tree: ArrayTree) -> tuple[Ints, Layout]:
    """The rows by leaf and then along a curve, and the tested columns in that order."""
    nodes, leaves = tree.reading_order(), np.empty(data.row_count, np.int64)
    for start in range(0, data.row_count, _ROWS_PER_CALL):
        _find_leaves(data.samples, tree, start, leaves[start : start + _ROWS_PER_CALL])
    sizes, starts = np.bincount(leaves, minlength=len(tree.nodes))[nodes], np.zeros(len(tree.nodes), np.int64)
    starts[nodes] = sizes.cumsum() - sizes
    tested = tree.nodes["column"][tree.nodes["branches"] > 0]
    order = np.empty_like(leaves)
    _deal(along_curve(data.samples, tested), leaves, starts, order)

    columns, words = np.unique(tested), (data.row_count + 63) // 64
    summaries = len(columns), (words + 63) // 64 * 64
    layout = Layout(
        columns.searchsorted(np.arange(len(data.styles))).astype(np.int64),
        np.full((len(columns), 64 * words), _NO_RANK),
        np.full(summaries, _NO_RANK),
        np.zeros(summaries, np.uint32),
        np.zeros(summaries, np.uint32),
        np.zeros(summaries, np.int64),
    )
    for column in columns.tolist():
        _lay_out(data.samples, column, order, layout)
    return order, layout


def along_curve(samples: Samples, tested: Ints) -> Ints:
    """The rows along Morton's curve through the columns tested most often, so alike ones come together."""
    columns, uses = np.unique(tested, return_counts=True)
    places, slice_count = np.zeros(len(samples.labels), np.uint16), 2**_CURVE_BITS
    # The bits of a slice's number, moved apart to make room for those of the other columns.
    spread = np.array([int(f"{number:b}", 2**_CURVE_COLUMNS) for number in range(slice_count)], np.uint16)
    for column in columns[np.argsort(-uses, kind="stable")[:_CURVE_COLUMNS]]:
        counts = np.bincount(ranks := samples.ranks[column])
        below = np.minimum(counts.cumsum() - counts // 2, len(ranks) - 1)
        places = 2 * places + spread[below * slice_count // len(ranks)].take(ranks)
    return np.argsort(places, kind="stable").astype(np.int64, copy=False)


@lean_kernel
def _find_leaves(samples: Samples, tree: ArrayTree, start: int, leaves: Ints) -> None:
    """Any order gives the same rules, so a missing value simply takes the first branch."""
    # Rows go down side by side, or each step would wait for the one before it.
    for first in range(0, len(leaves), 16):
        own, is_moving = leaves[first : first + 16], True
        for at in range(len(own)):
            own[at] = 0
        while is_moving:
            is_moving = False
            for at in range(len(own)):
                node = tree.nodes[np.uint64(own[at])]
                if node.branches:
                    rank = rank_in_row(samples, start + first + at, node.column)
                    branch = branch_of(node, tree.routes, rank, samples.sizes[np.uint32(node.column)])
                    own[at], is_moving = node.child + (0 if branch == NONE else branch), True


@lean_kernel
def _deal(rows: Ints, leaves: Ints, cursors: Ints, order: Ints) -> None:
    for row in rows:
        order[cursors[leaves[row]]] = row
        cursors[leaves[row]] += 1


@lean_kernel
def _lay_out(samples: Samples, column: int, order: Ints, layout: Layout) -> None:
    line, missing = layout.lines[column], samples.sizes[column]
    for word in range((len(order) + 63) // 64):
        low, high, top, residues = signed(_NO_RANK), 0, 0, 0
        for row in range(np.uint64(64 * word), np.uint64(min(64 * word + 64, len(order)))):
            rank = layout.ranks[line, row] = signed(samples.ranks[column, np.uint64(order[row])])
            low, high, top = min(low, rank), max(high, rank * (rank != missing)), max(top, rank)
            residues |= 1 << (rank & 63)
        layout.lows[line, word], layout.highs[line, word], layout.residues[line, word] = low, high, residues
        layout.tops[line, word] = top if 64 * word + 64 <= len(order) else _NO_RANK


@subkernel
def find_settled(layout: Layout, branch: Any, levels: Ints, barred: Words, cleared: Words) -> None:
    """Fill in the sets of the words whose summaries show that all their rows fail a condition, or meet it."""
    line, residues = layout.lines[branch.column], 0
    low, high, zero = np.uint32(branch.low), np.uint32(branch.high), np.uint32(0)
    for level in levels[branch.first_level : branch.end_level]:
        residues |= 1 << (level & 63)
    for at in range(len(barred)):
        lows, start = layout.lows[line], 64 * at
        fail = outside(lows, start, zero, high) | outside(layout.highs[line], start, low, _NO_RANK)
        may_fail = outside(lows, start, low, high) | outside(layout.tops[line], start, low, high)
        if residues:
            for bit in range(64):
                own = layout.residues[line, np.uint64(start + bit)]
                fail |= signed(own & residues == 0) << bit
                may_fail |= signed((own & ~residues != 0) | (high - low >= 64)) << bit
        barred[at], cleared[at] = fail, ~may_fail


@subkernel
def failures(layout: Layout, branch: Any, members: NDArray[np.uint8], word: int) -> int:
    """The rows of a word that fail a branch's condition. `members` marks its levels, and ends with a 0."""
    ranks = layout.ranks[layout.lines[branch.column]]
    if branch.first_level == branch.end_level:
        return outside(ranks, 64 * word, np.uint32(branch.low), np.uint32(branch.high))
    bits, last = 0, np.uint32(len(members) - 1)
    for bit in range(64):
        bits |= signed(members[min(ranks[np.uint64(64 * word + bit)], last)] == 0) << bit
    return bits
