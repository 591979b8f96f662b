"""Measures of information, in bits. `c50compile.measures` is their public face."""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from c50compile.data.table import is_null
from c50compile.support.errors import C50Error

_Counts = NDArray[np.float64]


def contingency(
    values: Iterable[Hashable], classes: Iterable[Hashable], weights: ArrayLike | None = None
) -> NDArray[np.float64]:
    """The table of two columns, in order of first appearance. All missing values count as one value."""
    rows, columns = numbered(values)[0], numbered(classes)[0]
    weighing = np.ones(len(rows)) if weights is None else _counts(weights, 1)
    if not len(rows) == len(columns) == len(weighing) > 0:
        raise C50Error("values, classes and weights must be columns of one length, and not empty")
    table = np.zeros((rows.max() + 1, columns.max() + 1))
    np.add.at(table, (rows, columns), weighing)
    return table


def entropy(distribution: ArrayLike) -> float:
    """How uncertain the class is."""
    return float(_entropies(_counts(distribution, 1)))


def conditional_entropy(table: ArrayLike) -> float:
    """How uncertain the class remains once the attribute's value is known."""
    counts = _counts(table, 2)
    return float(_shares(counts.sum(axis=1)) @ _entropies(counts))


def gain(table: ArrayLike) -> float:
    """What the attribute tells about the class: their mutual information."""
    return max(0.0, entropy(_counts(table, 2).sum(axis=0)) - conditional_entropy(table))


mutual_information = gain


def split_information(table: ArrayLike) -> float:
    """The entropy of the attribute itself."""
    return entropy(_counts(table, 2).sum(axis=1))


def gain_ratio(table: ArrayLike) -> float:
    """The gain per bit of split information; 0 for an attribute with one value."""
    information = split_information(table)
    return gain(table) / information if information else 0.0


def gini(distribution: ArrayLike) -> float:
    """The chance that two rows drawn at random differ in class."""
    return float(_ginis(_counts(distribution, 1)))


def gini_gain(table: ArrayLike) -> float:
    """How far the Gini impurity falls once the attribute's value is known."""
    counts = _counts(table, 2)
    return max(0.0, gini(counts.sum(axis=0)) - float(_shares(counts.sum(axis=1)) @ _ginis(counts)))


def chi_square(table: ArrayLike) -> float:
    """Pearson's statistic for the independence of attribute and class, without continuity correction."""
    counts = _counts(table, 2)
    expected = np.outer(counts.sum(axis=1), _shares(counts.sum(axis=0)))
    possible = expected > 0
    return float(((counts - expected)[possible] ** 2 / expected[possible]).sum())


def weight_of_evidence(table: ArrayLike) -> NDArray[np.float64]:
    """For each row of (other rows, events): the natural logarithm of its share of the first over its share
    of the second. A count of 0 is taken as half a row, but never as enough to turn the sign."""
    return log_ratios(*_sides(table))[1]


def information_value(table: ArrayLike) -> float:
    """How far the attribute parts the events from the other rows, from the table of `weight_of_evidence`."""
    differences, weights = log_ratios(*_sides(table))
    return float(differences @ weights)


def _sides(table: ArrayLike) -> _Counts:
    counts = _counts(table, 2)
    if counts.shape[1] != 2 or not counts.any(axis=0).all():
        raise C50Error("expected a table of two columns, the other rows and the events, with rows in both")
    return counts.T


def log_ratios(first: _Counts, second: _Counts) -> tuple[_Counts, _Counts]:
    """The differences of two samples' shares in each cell, and the logarithms of their ratios.

    An empty cell counts as half a row; or as the other sample's share if that is less, since a small sample
    is bound to miss small cells.
    """
    one, other = _shares(first), _shares(second)
    one, other = (
        np.maximum(one, np.minimum(0.5 / first.sum(axis=-1, keepdims=True), other)),
        np.maximum(other, np.minimum(0.5 / second.sum(axis=-1, keepdims=True), one)),
    )
    return one - other, np.log(np.divide(one, other, out=np.ones_like(one), where=other > 0))


def kl_divergence(distribution: ArrayLike, reference: ArrayLike) -> float:
    """The bits wasted by coding `distribution` as if it were `reference`; infinite if that cannot be done."""
    counts, assumed = _counts(distribution, 1), _counts(reference, 1)
    if len(counts) != len(assumed):
        raise C50Error(f"the distributions differ in length: {len(counts)} and {len(assumed)}")
    return float(divergences(counts, assumed))


def divergences(counts: _Counts, reference: _Counts) -> _Counts:
    """`kl_divergence` for each row of a table."""
    shares = _shares(counts)
    with np.errstate(divide="ignore"):
        ratios = np.divide(shares, _shares(reference), out=np.ones_like(shares), where=shares > 0)
    return np.asarray(np.maximum(0.0, (shares * np.log2(ratios)).sum(axis=-1)))


def numbered(column: Iterable[Hashable]) -> tuple[NDArray[np.intp], list[Hashable]]:
    """Each item's place among the column's distinct items, and those items. A missing one is None."""
    numbers: dict[Hashable, int] = {}
    items = (None if is_null(item) else item for item in column)
    return np.array([numbers.setdefault(item, len(numbers)) for item in items], np.intp), list(numbers)


def _counts(given: ArrayLike, dimensions: int) -> _Counts:
    try:
        counts = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError):
        counts = np.empty(())
    if counts.ndim != dimensions:
        shape = "a list of counts" if dimensions == 1 else "a table of counts, one row for each value"
        raise C50Error(f"expected {shape}; contingency(values, classes) counts raw columns")
    if not (np.isfinite(counts).all() and (counts >= 0).all() and counts.any()):
        raise C50Error("counts must be finite and not negative, and one must be above 0")
    return counts


def _shares(counts: _Counts) -> _Counts:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray(counts / np.where(totals > 0, totals, 1))


def _entropies(counts: _Counts) -> _Counts:
    shares = _shares(counts)
    return np.asarray(0.0 - (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=-1))


def _ginis(counts: _Counts) -> _Counts:
    return np.asarray(1 - (_shares(counts) ** 2).sum(axis=-1))
