"""Dealing rows into folds for cross-validation."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from c50compile.data.table import Dataset
from c50compile.support.errors import C50Error

Folds = NDArray[np.intp]  # Each row's fold, counted from 0.


def stratified_folds(dataset: Dataset, count: int, seed: int = 0) -> Folds:
    """Folds of equal size that share out each class, or each stretch of a numeric target, evenly."""
    rows = dataset.table.row_count
    if count < 2:
        raise C50Error(f"cross-validation needs at least 2 folds, not {count}")
    if count > rows:
        raise C50Error(f"cannot make {count} folds of {rows} rows; ask for fewer folds")
    # RandomState's stream is frozen, so a seed gives the same model under any NumPy.
    shuffled = np.random.RandomState(seed % 2**32).permutation(rows)
    answers = dataset.answers[shuffled]
    if dataset.target.is_regression:
        ranks = np.empty(rows, np.intp)
        ranks[np.argsort(answers, kind="stable")] = np.arange(rows)
        strata = ranks // count
    else:
        strata = answers.astype(np.int16)  # Narrow, for NumPy's radix sort.
    folds = np.empty(rows, np.intp)
    folds[shuffled[np.argsort(strata, kind="stable")]] = np.arange(rows) % count
    return folds


def train_and_test(dataset: Dataset, folds: Folds) -> Iterator[tuple[Dataset, Dataset]]:
    """For each fold in turn, the rows outside it and the rows in it."""
    for fold in range(int(folds.max()) + 1):
        yield dataset.take(folds != fold), dataset.take(folds == fold)
