"""The training rows in the order of a tree's leaves.

The 64 rows of a word are then alike, and most words lie wholly inside or outside most conditions. A summary
of each word shows that without a look at its rows, so a rule costs time only for the rows in and around it.

Rules test a number only at the tree's cuts. So its *code* here is how many of those lie below it, which
mostly fits in two bytes. A level's code is its rank. A missing value has the code after all others.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.learn.arrays import NONE, Ints
from c50compile.learn.counting.ranking import NUMERIC, Ranked, Samples, rank_in_row
from c50compile.learn.rules.bitsets import Words, outside
from c50compile.learn.trees.nodes import ArrayTree, branch_of
from c50compile.support.kernels import lean_kernel, signed, subkernel

_NO_CODE = -1  # All ones. It fills the last word, and fails every condition.
_SHORT_CODES = 2**16 - 1
_ROWS_PER_CALL = 2**17
_CURVE_COLUMNS, _CURVE_BITS = 5, 3


class Layout(NamedTuple):
    lines: Ints  # By column that the tree tests: its line in the arrays below.
    codes: NDArray[Any]  # [line, row]
    lows: NDArray[Any]  # [line, word]: the least code,
    highs: NDArray[Any]  # the greatest of a value that is not missing,
    tops: NDArray[Any]  # the greatest of all,
    residues: Words  # and a bit for each code, modulo 64.


class Codebook:
    def __init__(self, data: Ranked, tree: ArrayTree) -> None:
        self._is_numeric, tests = data.styles == NUMERIC, tree.nodes[tree.nodes["branches"] > 0]
        self._cuts = np.unique((tests["column"].astype(np.int64) << 32) + np.maximum(tests["cut"], 0))

    def codes(self, columns: Ints, ranks: Ints) -> Ints:
        """Of values that are not missing."""
        below = self._cuts.searchsorted((columns << 32) + ranks) - self._cuts.searchsorted(columns << 32)
        return np.where(self._is_numeric[columns], below, ranks)


def laid_out(data: Ranked, tree: ArrayTree, codebook: Codebook) -> tuple[Ints, Layout]:
    """The rows by leaf and then along a curve, and the tested columns in that order."""
    nodes, leaves = tree.reading_order(), np.empty(data.row_count, np.int64)
    for start in range(0, data.row_count, _ROWS_PER_CALL):
        _find_leaves(data.samples, tree, start, leaves[start : start + _ROWS_PER_CALL])
    sizes, starts = np.bincount(leaves, minlength=len(tree.nodes))[nodes], np.zeros(len(tree.nodes), np.int64)
    starts[nodes] = sizes.cumsum() - sizes
    tested = tree.nodes["column"][tree.nodes["branches"] > 0]
    order = np.empty_like(leaves)
    _deal(along_curve(data.samples, tested), leaves, starts, order)

    columns, words = np.unique(tested).astype(np.int64), (data.row_count + 63) // 64
    sizes = data.samples.sizes[columns]
    missing = codebook.codes(columns, sizes - 1) + 1
    dtype = np.uint16 if missing.max(initial=0) < _SHORT_CODES else np.uint32
    summaries, no_code = (len(columns), (words + 63) // 64 * 64), np.iinfo(dtype).max
    layout = Layout(
        columns.searchsorted(np.arange(len(data.styles))).astype(np.int64),
        np.full((len(columns), 64 * words), no_code, dtype),
        np.full(summaries, no_code, dtype),
        np.zeros(summaries, dtype),
        np.zeros(summaries, dtype),
        np.zeros(summaries, np.int64),
    )
    for line, column in enumerate(columns):
        by_rank = np.append(codebook.codes(column, np.arange(sizes[line])), missing[line]).astype(dtype)
        _lay_out(by_rank.take(data.samples.ranks[column]), missing[line], order, line, layout)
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
def _lay_out(codes: NDArray[Any], missing: int, order: Ints, line: int, layout: Layout) -> None:
    for word in range((len(order) + 63) // 64):
        low, high, top, residues = missing, 0, 0, 0
        for row in range(np.uint64(64 * word), np.uint64(min(64 * word + 64, len(order)))):
            code = layout.codes[line, row] = signed(codes[np.uint64(order[row])])
            low, high, top = min(low, code), max(high, code * (code != missing)), max(top, code)
            residues |= 1 << (code & 63)
        layout.lows[line, word], layout.highs[line, word], layout.residues[line, word] = low, high, residues
        layout.tops[line, word] = top if 64 * word + 64 <= len(order) else _NO_CODE


@subkernel
def find_settled(layout: Layout, branch: Any, barred: Words, cleared: Words) -> None:
    """Fill in the sets of the words whose summaries show that all their rows fail a condition, or meet it."""
    line, low, high, residues = layout.lines[branch.column], branch.low, branch.high, branch.residues
    for at in range(len(barred)):
        lows, start = layout.lows[line], 64 * at
        fail = outside(lows, start, 0, high) | outside(layout.highs[line], start, low, _NO_CODE)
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
    own = layout.codes[layout.lines[branch.column], 64 * word :]
    bits = outside(own, 0, branch.low, branch.high)
    if branch.residues and branch.high - branch.low < 64:
        for bit in range(64):
            bits |= (~branch.residues >> (own[bit] & 63) & 1) << bit
    elif branch.residues:
        for bit in range(64):
            bits |= signed(members[min(own[bit], np.uint32(len(members) - 1))] == 0) << bit
    return bits
