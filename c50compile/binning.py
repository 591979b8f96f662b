"""Supervised binning of one numeric column.

>>> mdlp([1, 2, 3, 4, 7, 8, 9, 10], list("aaaabbbb"))
[5.5]
"""

from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import ArrayLike

from c50compile.data.table import Dataset, Table
from c50compile.data.training import refuse_too_many_classes
from c50compile.ir.schema import Input, Kind, Target
from c50compile.learn.binning.bins import find_bins
from c50compile.learn.measures import numbered
from c50compile.learn.options import Binning
from c50compile.learn.validation import check_value
from c50compile.support.errors import C50Error

__all__ = ["chimerge", "mdlp"]


def mdlp(values: ArrayLike, classes: Iterable[Hashable], *, max_bins: int | None = None) -> list[float]:
    """Fayyad and Irani's cuts, rising. A value equal to a cut is in the bin below, a missing one in none."""
    return _cuts(values, classes, "mdlp", None, max_bins)


def chimerge(
    values: ArrayLike,
    classes: Iterable[Hashable],
    *,
    significance: float | None = None,
    max_bins: int | None = None,
) -> list[float]:
    """Kerber's cuts: by default at most 16 bins, of which neighbours differ at the level 0.05."""
    return _cuts(values, classes, "chimerge", significance, max_bins)


def _cuts(
    values: ArrayLike,
    classes: Iterable[Hashable],
    method: Binning,
    significance: float | None,
    max_bins: int | None,
) -> list[float]:
    check_value("significance", significance)
    check_value("max_bins", max_bins)
    try:
        column = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise C50Error(f"the values to bin must be numbers: {error}") from None
    labels, names = numbered(classes)
    if column.shape != labels.shape:
        raise C50Error("values and classes must be two columns of one length")
    input = Input("values", Kind.NUMBER)
    target = Target("classes", tuple(range(max(1, len(names)))))
    refuse_too_many_classes(target)
    dataset = Dataset(Table((input,), (column,), len(column)), target, labels.astype(np.float64))
    if None in names:
        dataset = dataset.take(labels != names.index(None))
    bins = find_bins(dataset, method, significance=significance, max_bins=max_bins)
    return [input.encode(cut) for cut in bins[input.name].cuts]
