"""Dealing rows into folds for cross-validation, and drawing a sample of them."""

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
    folds = np.empty(rows, np.intp)
    folds[_by_stratum(dataset, count, seed)] = np.arange(rows) % count
    return folds


def stratified_sample(dataset: Dataset, size: int, seed: int = 0) -> Dataset:
    """So many of the rows, or all. Each class, or each stretch of a numeric target, keeps its share."""
    rows = dataset.table.row_count
    if size >= rows:
        return dataset
    places = (np.arange(size) * rows + rows // 2) // size
    return dataset.take(np.sort(_by_stratum(dataset, rows // size + 1, seed)[places]))


def _by_stratum(dataset: Dataset, stretch: int, seed: int) -> NDArray[np.intp]:
    """The rows, in random order within each class, or within each `stretch` of the sorted numbers."""
    rows = dataset.table.row_count
    # RandomState's stream is frozen, so a seed gives the same model under any NumPy.
    shuffled = np.random.RandomState(seed % 2**32).permutation(rows)
    answers = dataset.answers[shuffled]
    if dataset.target.is_regression:
        strata = np.empty(rows, np.intp)
        strata[np.argsort(answers, kind="stable")] = np.arange(rows) // stretch
    else:
        strata = answers.astype(np.int16)  # Narrow, for NumPy's radix sort.
    return shuffled[np.argsort(strata, kind="stable")]


def train_and_test(dataset: Dataset, folds: Folds) -> Iterator[tuple[Dataset, Dataset]]:
    """For each fold in turn, the rows outside it and the rows in it."""
    for fold in range(int(folds.max()) + 1):
        yield dataset.take(folds != fold), dataset.take(folds == fold)
