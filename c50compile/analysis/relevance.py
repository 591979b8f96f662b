"""What each column, taken alone, tells about the target."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from c50compile.analysis.scores.bands import equal_bands
from c50compile.data.table import Dataset, Floats
from c50compile.ir.schema import Input, Target
from c50compile.learn import measures
from c50compile.learn.binning.bins import find_bins
from c50compile.learn.options import Binning
from c50compile.learn.validation import check_value
from c50compile.learn.weights import row_weights
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, printable
from c50compile.support.text_tables import aligned

_ORDERS = ("gain", "gain_ratio", "gini_gain", "chi_square", "kl_divergence")
_HEADINGS = {
    "gain": "gain",
    "gain_ratio": "gain ratio",
    "conditional_entropy": "cond. entropy",
    "split_information": "split info",
    "gini_gain": "Gini gain",
    "chi_square": "chi-square",
    "kl_divergence": "max KL",
}
_BAR_WIDTH = 20
_MOST_BANDS = 10


@dataclass(frozen=True)
class Relevance:
    column: str
    values: int  # The levels or bins that occur. Missing values are one more.
    gain: float
    gain_ratio: float
    conditional_entropy: float
    split_information: float
    gini_gain: float
    chi_square: float
    kl_divergence: float  # The greatest, of one value's classes from those of all rows.


@dataclass(frozen=True, repr=False)
class Ranking:
    target: str
    bands: int | None  # How many classes were made of a numeric target.
    entropy: float
    gini: float
    by: str
    columns: tuple[Relevance, ...]  # Best first.

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def text(self, block: str = "#") -> str:
        longest = max((getattr(column, self.by) for column in self.columns), default=0) or 1
        lines = [
            (
                column.column,
                column.values,
                *(
                    format(getattr(column, name), ",.1f" if name == "chi_square" else ".3f")
                    for name in _HEADINGS
                ),
                block * round(_BAR_WIDTH * getattr(column, self.by) / longest),
            )
            for column in self.columns
        ]
        header = ("column", "values", *_HEADINGS.values(), "")
        target = printable(self.target) + (f", in {counted(self.bands, 'band')}" if self.bands else "")
        table = aligned(header, lines, left=(0, len(header) - 1))
        return f"{target}: entropy {self.entropy:.3f}, Gini {self.gini:.3f}\n\n{table}"

    def __repr__(self) -> str:
        return self.text().rstrip()


def rank_columns(dataset: Dataset, by: str = "gain", bins: Binning = "mdlp") -> Ranking:
    """Numbers are binned first, in two at least, so that weak columns too are put in order."""
    check_value("bins", bins)
    if (order := str(by).replace("-", "_")) not in _ORDERS:
        raise C50Error(f"by must be one of {', '.join(_ORDERS)}, not {by!r}")
    if is_banded := dataset.target.is_regression:
        dataset = _in_bands(dataset)
    binned, weights, columns = find_bins(dataset, bins, always_cut=True), row_weights(dataset), []
    for input, codes in zip(dataset.table.inputs, dataset.table.columns, strict=True):
        table = (
            binned[input.name].counts
            if input.name in binned
            else level_counts(input, codes, dataset, weights)
        )
        columns.append(_measured(input.name, table[table.any(axis=1)]))
    columns.sort(key=lambda column: -getattr(column, order))
    classes = np.bincount(dataset.answers.astype(np.intp), weights)
    bands = len(classes) if is_banded else None
    return Ranking(
        dataset.target.name, bands, measures.entropy(classes), measures.gini(classes), order, tuple(columns)
    )


def _in_bands(dataset: Dataset) -> Dataset:
    """A numeric target as classes of about equal weight. Few rows get few, which noise fits less well."""
    count = min(_MOST_BANDS, max(2, math.isqrt(dataset.table.row_count) // 2))
    places = np.unique(dataset.answers, return_inverse=True)[1]
    bands = equal_bands(np.bincount(places, row_weights(dataset)).astype(np.float64), count)
    target = Target(dataset.target.name, tuple(range(bands[-1] + 1)))
    return replace(dataset, target=target, answers=bands[places].astype(np.float64))


def level_counts(input: Input, codes: Floats, dataset: Dataset, weights: Floats) -> Floats:
    class_count = len(dataset.target.classes)
    cells = (np.fmin(codes, input.code_count) * class_count + dataset.answers).astype(np.intp)
    counts = np.bincount(cells, weights, (input.code_count + 1) * class_count)
    return np.asarray(counts, np.float64).reshape(-1, class_count)


def _measured(column: str, table: Floats) -> Relevance:
    return Relevance(
        column,
        len(table),
        measures.gain(table),
        measures.gain_ratio(table),
        measures.conditional_entropy(table),
        measures.split_information(table),
        measures.gini_gain(table),
        measures.chi_square(table),
        float(measures.divergences(table, table.sum(axis=0)).max()),
    )
