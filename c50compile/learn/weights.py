"""The weights that rows start with."""

from dataclasses import replace

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.learn.options import LearnOptions


def row_weights(dataset: Dataset) -> Floats:
    """They average 1, so that limits such as --min-leaf count average rows, whatever the weights' scale."""
    if dataset.weights is None:
        return np.ones(dataset.table.row_count)
    if dataset.tally is not None:
        return np.asarray(dataset.weights * (dataset.row_count / dataset.weights.sum()))
    scaled = dataset.weights / dataset.weights.max()
    return np.asarray(np.maximum(scaled / scaled.mean(), 1e-30))  # None vanishes as a float32.


def class_totals(dataset: Dataset) -> Floats:
    totals = np.bincount(dataset.answers.astype(np.intp), dataset.weights, len(dataset.target.classes))
    return totals.astype(np.float64)


def class_weights_of(dataset: Dataset, options: LearnOptions) -> tuple[float, ...] | None:
    """What the options multiply each class's rows by."""
    if options.class_weights != "balanced":
        return options.class_weights
    totals = class_totals(dataset)
    even = totals.sum() / np.count_nonzero(totals)
    return tuple((even / np.where(totals > 0, totals, even)).tolist())


def weighted_by_class(dataset: Dataset, class_weights: tuple[float, ...] | None) -> Dataset:
    if class_weights is None:
        return dataset
    weights = np.array(class_weights, dtype=np.float64)[dataset.answers.astype(np.intp)]
    return replace(dataset, weights=weights if dataset.weights is None else weights * dataset.weights)
