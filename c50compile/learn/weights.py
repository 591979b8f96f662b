"""The weights that rows start with."""

import numpy as np

from c50compile.data.table import Dataset, Floats


def row_weights(dataset: Dataset) -> Floats:
    """They average 1, so that limits such as --min-leaf count average rows, whatever the weights' scale."""
    if dataset.weights is None:
        return np.ones(dataset.table.row_count)
    scaled = dataset.weights / dataset.weights.max()
    return np.asarray(np.maximum(scaled / scaled.mean(), 1e-30))  # None vanishes as a float32.
