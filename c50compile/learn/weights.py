"""The weights that rows start with."""

from dataclasses import replace

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.learn.options import LearnOptions


def row_weights(dataset: Dataset) -> Floats:
    """They average 1, so that limits such as --min-leaf count average rows, whatever the weights' scale."""
    if dataset.weights is None:
        return np.ones(dataset.table.row_count)
    scaled = dataset.weights / dataset.weights.max()
    return np.asarray(np.maximum(scaled / scaled.mean(), 1e-30))  # None vanishes as a float32.


def weighted_by_class(dataset: Dataset, options: LearnOptions) -> Dataset:
    if options.class_weights is None:
        return dataset
    classes = dataset.answers.astype(np.intp)
    if options.class_weights == "balanced":
        totals = np.bincount(classes, dataset.weights)
        weights = totals.sum() / np.count_nonzero(totals) / totals[classes]
    else:
        weights = np.array(options.class_weights, dtype=np.float64)[classes]
    return replace(dataset, weights=weights if dataset.weights is None else weights * dataset.weights)
