"""What each column, taken alone, tells about the class."""

from dataclasses import dataclass

import numpy as np

from c50compile import measures
from c50compile.data.table import Dataset, Floats
from c50compile.ir.schema import Input
from c50compile.learn.binning.bins import find_bins
from c50compile.learn.options import Binning
from c50compile.learn.weights import row_weights


@dataclass(frozen=True)
class Relevance:
    column: str
    values: int  # The levels or bins that occur. Gaps are one more.
    gain: float
    gain_ratio: float
    conditional_entropy: float
    split_information: float
    gini_gain: float
    chi_square: float
    kl_divergence: float  # The greatest, of one value's classes from those of all rows.


def relevance(dataset: Dataset, binning: Binning = "mdlp") -> list[Relevance]:
    """In the order of the columns. Numbers are binned first."""
    bins, weights, found = find_bins(dataset, binning), row_weights(dataset), []
    for input, codes in zip(dataset.table.inputs, dataset.table.columns, strict=True):
        table = (
            bins[input.name].counts if input.name in bins else _level_counts(input, codes, dataset, weights)
        )
        found.append(_measured(input.name, table[table.any(axis=1)]))
    return found


def _level_counts(input: Input, codes: Floats, dataset: Dataset, weights: Floats) -> Floats:
    class_count = len(dataset.target.classes)
    cells = (np.fmin(codes, input.code_count) * class_count + dataset.answers).astype(np.intp)
    counts = np.bincount(cells, weights, (input.code_count + 1) * class_count)
    return np.asarray(counts, np.float64).reshape(-1, class_count)


def _measured(column: str, table: Floats) -> Relevance:
    totals = table.sum(axis=0)
    return Relevance(
        column,
        len(table),
        measures.gain(table),
        measures.gain_ratio(table),
        measures.conditional_entropy(table),
        measures.split_information(table),
        measures.gini_gain(table),
        measures.chi_square(table),
        max(measures.kl_divergence(row, totals) for row in np.unique(table, axis=0)),
    )
