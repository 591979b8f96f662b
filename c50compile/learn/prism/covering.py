"""PRISM's search: for one class, make the most accurate rule, set its rows aside, and repeat.

A *term* is one level of one column, or its gap. Terms are numbered through the columns in turn.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Floats
from c50compile.learn.counting import Tally, count, load_node, tabulate
from c50compile.learn.judging import TIE
from c50compile.learn.nodes import NONE
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import Cases, Codes, Ints, Ranked, Weights
from c50compile.support.kernels import lean_kernel, subkernel

_SLIGHT = 1e-6  # Less weight than this is what rounding leaves of none.


class Terms(NamedTuple):
    starts: Ints  # By column: its first term.
    columns: Ints  # By term.
    rows: Codes  # The rows that satisfy each term in turn,
    row_starts: Ints  # where each term's begin,
    row_counts: Ints  # and how many it has.

    @classmethod
    def of(cls, data: Ranked) -> "Terms":
        ranks, widths = data.cases.ranks, data.cases.sizes + 1
        narrow = np.min_scalar_type(widths.max())  # NumPy sorts small integers by radix.
        rows = [np.argsort(column.astype(narrow), kind="stable").astype(np.uint32) for column in ranks]
        counts = np.concatenate(
            [np.bincount(own, minlength=width) for own, width in zip(ranks, widths, strict=True)]
        )
        columns = np.repeat(np.arange(len(widths)), widths)
        return cls(widths.cumsum() - widths, columns, np.concatenate(rows), counts.cumsum() - counts, counts)


class _State(NamedTuple):
    weights: Weights
    is_left: NDArray[np.bool_]  # By row: no rule for this class covers it yet.
    left: Floats  # [term, 0 or 1]: the weight of those rows that are of other classes, and of this one.
    chosen: Ints  # The terms of the latest rule.


class Covering(NamedTuple):
    terms: list[int]
    rows: Codes  # All that it covers, whether or not earlier rules do.


def cover_class(
    data: Ranked, terms: Terms, weights: Weights, label: int, min_cover: float
) -> Iterator[Covering]:
    cases = data.cases._replace(labels=(data.cases.labels == label).astype(np.uint32))
    batch, tally = Batch.at_root(weights), Tally.sized(data)
    left = np.zeros((len(terms.columns), 2))
    state = _State(weights, np.ones(data.row_count, np.bool_), left, np.empty(len(data.styles), np.int64))
    _add_counts(cases, terms, batch, tally, left, 1.0)
    least = max(min_cover * (1 - _SLIGHT), 100 * _SLIGHT)
    while True:
        size, covered = _next_rule(cases, terms, state, least, batch, tally)
        if not size:
            return
        yield Covering(state.chosen[:size].tolist(), batch.rows[:covered].copy())


@lean_kernel
def _next_rule(
    cases: Cases, terms: Terms, state: _State, min_cover: float, batch: Batch, tally: Tally
) -> tuple[int, int]:
    """Gives the number of its terms, 0 if there is no rule, and of its rows, which are left in the batch."""
    term = _first_term(terms, state, min_cover)
    if term == NONE:
        return 0, 0
    rows = 0
    for row in batch.rows[: _list_rows(terms, term, batch.rows)]:
        batch.rows[rows] = row
        rows += state.is_left[row]
    size, rarest = 0, term
    while term != NONE:
        state.chosen[size], size = term, size + 1
        rarest = term if terms.row_counts[term] < terms.row_counts[rarest] else rarest
        rows = batch.spans[0].size = batch.spans[0].end = _keep(cases, terms, term, batch.rows, rows)
        for at in range(rows):
            batch.weights[at] = state.weights[batch.rows[at]]
        term = _next_term(cases, terms, min_cover, batch, tally)

    _add_counts(cases, terms, batch, tally, state.left, -1.0)
    for at in range(rows):
        state.is_left[batch.rows[at]] = False
    # The rule also covers rows that earlier rules took. They are all among those of its rarest term.
    rows = _list_rows(terms, rarest, batch.rows)
    for term in state.chosen[:size]:
        rows = _keep(cases, terms, term, batch.rows, rows)
    return size, rows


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
def _next_term(cases: Cases, terms: Terms, min_cover: float, batch: Batch, tally: Tally) -> int:
    """The best term that narrows the rule without making it less accurate. NONE once it is perfect."""
    slot = len(batch.spans) - 1
    classes = load_node(cases, batch, slot, tally)
    best, best_right, best_wrong = NONE, 0.0, 1.0
    if classes < 2:
        return best
    for column in range(len(cases.sizes)):
        present = tabulate(tally, count(cases, batch, slot, column, classes, tally), classes)
        for row in range(present if present > 1 else 0):
            right, wrong = tally.table[row, 1], tally.table[row, 0]
            if right >= min_cover and _is_better(right, wrong, best_right, best_wrong):
                best, best_right, best_wrong = terms.starts[column] + tally.levels[row], right, wrong
    return best if best_right * tally.totals[0] >= best_wrong * tally.totals[1] * (1 - TIE) else NONE


@subkernel
def _keep(cases: Cases, terms: Terms, term: int, rows: Codes, size: int) -> int:
    """Keep those of the first `size` rows that satisfy a term."""
    column = terms.columns[term]
    ranks, rank, kept = cases.ranks[column], term - terms.starts[column], 0
    for at in range(size):
        rows[kept] = rows[at]
        kept += ranks[rows[at]] == rank
    return kept


@lean_kernel
def _add_counts(cases: Cases, terms: Terms, batch: Batch, tally: Tally, left: Floats, sign: float) -> None:
    slot = len(batch.spans) - 1
    classes = load_node(cases, batch, slot, tally)
    for column in range(len(cases.sizes)):
        for cell in range(count(cases, batch, slot, column, classes, tally)):
            term, label = terms.starts[column] + tally.ranks[cell], tally.classes[tally.labels[cell]]
            left[term, label] += sign * tally.amounts[cell]
