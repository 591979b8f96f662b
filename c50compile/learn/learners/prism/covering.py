"""PRISM's search: for one class, make the most accurate rule, set its rows aside, and repeat.

A *term* is one level of one column, or its missing value. Terms are numbered through the columns in turn.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from c50compile.data.table import Floats
from c50compile.learn.arrays import NONE, Codes, Ints, Mask, Weights
from c50compile.learn.counting.ranking import SHORT_RANKS, Ranked, Samples, rank_in_row
from c50compile.learn.splitters.tie_breaking import TIE
from c50compile.support.kernels import lean_kernel, signed, subkernel, trailing_zeros

_SLIGHT = 1e-6  # Less weight than this is what rounding leaves of none.


class Terms(NamedTuple):
    starts: Ints  # By column: its first term.
    columns: Ints  # By term.
    rows: Codes  # The rows that satisfy each term in turn,
    row_starts: Ints  # where each term's begin,
    row_counts: Ints  # and how many it has.

    @classmethod
    def of(cls, data: Ranked) -> "Terms":
        ranks, widths = data.samples.ranks, data.samples.sizes + 1
        narrow = np.min_scalar_type(widths.max())  # NumPy sorts small integers by radix.
        rows = [np.argsort(column.astype(narrow), kind="stable").astype(np.uint32) for column in ranks]
        counts = np.concatenate(
            [np.bincount(own, minlength=width) for own, width in zip(ranks, widths, strict=True)]
        )
        columns = np.repeat(np.arange(len(widths)), widths)
        return cls(widths.cumsum() - widths, columns, np.concatenate(rows), counts.cumsum() - counts, counts)


class _State(NamedTuple):
    weights: Weights
    is_left: Mask  # By row: no rule for this class covers it yet.
    left: Floats  # [term, 0 or 1]: the weight of those rows that are of other classes, and of this one.
    chosen: Ints  # The terms of the latest rule, with room for as many as one may have,
    rows: Codes  # and its rows.
    sums: Floats  # As `left`, for the rule's rows. 0 between counts.
    marks: Ints  # A bit for each term that has any.


class Covering(NamedTuple):
    terms: list[int]
    rows: Codes  # All that it covers, whether or not earlier rules do.


def cover_class(
    data: Ranked, terms: Terms, weights: Weights, label: int, min_cover: float, max_conditions: int | None
) -> Iterator[Covering]:
    samples = data.samples._replace(labels=(data.samples.labels == label).astype(np.uint32))
    count = len(terms.columns)
    state = _State(
        weights,
        np.ones(data.row_count, np.bool_),
        np.zeros((count, 2)),
        np.empty(min(len(data.styles), max_conditions or len(data.styles)), np.int64),
        np.arange(data.row_count, dtype=np.uint32),
        np.zeros((count, 2)),
        np.zeros(count // 64 + 1, np.int64),
    )
    _add_rows(samples, terms.starts, state, data.row_count, 1.0, state.left)
    least = max(min_cover * (1 - _SLIGHT), 100 * _SLIGHT)
    while True:
        size, covered = _next_rule(samples, terms, state, least)
        if not size:
            return
        yield Covering(state.chosen[:size].tolist(), state.rows[:covered].copy())


@lean_kernel
def _next_rule(samples: Samples, terms: Terms, state: _State, min_cover: float) -> tuple[int, int]:
    """Gives the number of its terms, 0 if there is no rule, and of its rows."""
    term = _first_term(terms, state, min_cover)
    if term == NONE:
        return 0, 0
    rows, count = state.rows, signed(0)
    for at in range(_list_rows(terms, term, rows)):
        rows[count] = rows[at]
        count += state.is_left[rows[at]]
    size, rarest = 0, term
    while term != NONE:
        state.chosen[size], size = term, size + 1
        rarest = term if terms.row_counts[term] < terms.row_counts[rarest] else rarest
        count = _keep(samples, terms, term, rows, count)
        term = (
            _next_term(samples, terms.starts, state, count, min_cover) if size < len(state.chosen) else NONE
        )

    _add_rows(samples, terms.starts, state, count, -1.0, state.left)
    for at in range(count):
        state.is_left[rows[at]] = False
    # The rule also covers rows that earlier rules took. They are all among those of its rarest term.
    count = _list_rows(terms, rarest, rows)
    for at in range(size):
        count = _keep(samples, terms, state.chosen[at], rows, count)
    return size, count


@subkernel
def _list_rows(terms: Terms, term: int, rows: Codes) -> int:
    """Those that satisfy a term. Gives how many."""
    for at in range(terms.row_counts[term]):
        rows[at] = terms.rows[terms.row_starts[term] + at]
    return int(terms.row_counts[term])


@subkernel
def _first_term(terms: Terms, state: _State, min_cover: float) -> int:
    """The best on all the rows that are left, or NONE. A term that every row satisfies tests nothing."""
    best, best_right, best_wrong = NONE, 0.0, 1.0
    for term in range(len(state.left)):
        right, wrong = state.left[term, 1], state.left[term, 0] * (state.left[term, 0] > _SLIGHT)
        is_test = terms.row_counts[term] < len(state.is_left)
        if right >= min_cover and is_test and _is_better(right, wrong, best_right, best_wrong):
            best, best_right, best_wrong = term, right, wrong
    return best


@subkernel
def _is_better(right: float, wrong: float, best_right: float, best_wrong: float) -> bool:
    """The more accurate term, and of two equally accurate the one that covers more."""
    ahead, behind = right * best_wrong, best_right * wrong
    return ahead > behind * (1 + TIE) or (ahead >= behind * (1 - TIE) and right > best_right + _SLIGHT)


@subkernel
def _next_term(samples: Samples, starts: Ints, state: _State, count: int, min_cover: float) -> int:
    """The best term that narrows the rule without making it less accurate. NONE once it is perfect."""
    sums, marks = state.sums, state.marks
    all_right = all_wrong = 0.0
    for row in state.rows[:count]:
        all_right += state.weights[row] * (samples.labels[row] == 1)
        all_wrong += state.weights[row] * (samples.labels[row] == 0)
    if not all_wrong:
        return NONE
    _add_rows(samples, starts, state, count, 1.0, sums)
    is_crowded = count * len(starts) >= len(sums)
    for term in range(len(sums) if is_crowded else 0):
        marks[term >> 6] |= signed(sums[term, 0] + sums[term, 1] > 0) << (term & 63)
    for row in state.rows[: 0 if is_crowded else count]:
        for column in range(len(starts)):
            term = starts[column] + rank_in_row(samples, signed(row), column)
            marks[np.uint64(term >> 6)] |= 1 << (term & 63)
    best, best_right, best_wrong = NONE, 0.0, 1.0
    for word in range(len(marks)):
        while marks[word]:
            term = 64 * word + trailing_zeros(marks[word])
            marks[word] &= marks[word] - 1
            wrong, right = sums[term, 0], sums[term, 1]
            sums[term, 0] = sums[term, 1] = 0.0
            narrows = wrong < all_wrong or right < all_right  # Both were summed in the same order.
            if narrows and right >= min_cover and _is_better(right, wrong, best_right, best_wrong):
                best, best_right, best_wrong = term, right, wrong
    return best if best_right * all_wrong >= best_wrong * all_right * (1 - TIE) else NONE


@subkernel
def _keep(samples: Samples, terms: Terms, term: int, rows: Codes, size: int) -> int:
    """Keep those of the first `size` rows that satisfy a term."""
    column = terms.columns[term]
    ranks, rank, kept = samples.ranks[column], term - terms.starts[column], 0
    for at in range(size):
        rows[kept] = rows[at]
        kept += ranks[rows[at]] == rank
    return kept


@lean_kernel
def _add_rows(samples: Samples, starts: Ints, state: _State, count: int, sign: float, sums: Floats) -> None:
    """Add the weights of the first of the rule's rows to the terms that they satisfy."""
    ranks, by_row, sizes, labels, _ = samples
    longest = 0
    for size in sizes:
        longest = max(longest, size)
    for row in state.rows[:count]:
        label, weight = labels[row], sign * state.weights[row]
        for column in range(len(starts)):
            rank = by_row[row, column] if longest < SHORT_RANKS else ranks[column, row]
            sums[np.uint64(starts[column] + rank), label] += weight
