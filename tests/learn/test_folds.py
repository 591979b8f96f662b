"""Dealing rows into folds."""

import numpy as np

from c50compile.learn.folds import stratified_folds
from tests.learn.samples import dataset_of, number


def test_folds_are_even_stratified_and_seeded():
    dataset = dataset_of({number("x"): range(103)}, [0] * 93 + [1] * 10)
    folds = stratified_folds(dataset, 5)
    assert np.bincount(folds).tolist() == [21, 21, 21, 20, 20]
    assert np.bincount(folds[93:]).tolist() == [2] * 5
    assert (folds == stratified_folds(dataset, 5)).all() and (folds != stratified_folds(dataset, 5, 1)).any()
    by_number = stratified_folds(dataset_of({number("x"): range(100)}, range(100), ()), 5)
    assert (np.sort(by_number.reshape(20, 5)) == np.arange(5)).all()
