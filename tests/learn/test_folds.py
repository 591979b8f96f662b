"""Dealing rows into folds."""

import numpy as np

from c50compile.learn.folds import stratified_folds, stratified_sample
from tests.learn.samples import dataset_of, number


def test_folds_are_even_stratified_and_seeded():
    dataset = dataset_of({number("x"): range(103)}, [0] * 93 + [1] * 10)
    folds = stratified_folds(dataset, 5)
    assert np.bincount(folds).tolist() == [21, 21, 21, 20, 20]
    assert np.bincount(folds[93:]).tolist() == [2] * 5
    assert (folds == stratified_folds(dataset, 5)).all() and (folds != stratified_folds(dataset, 5, 1)).any()
    by_number = stratified_folds(dataset_of({number("x"): range(100)}, range(100), ()), 5)
    assert (np.sort(by_number.reshape(20, 5)) == np.arange(5)).all()


def test_a_sample_keeps_the_shares_whatever_the_order_of_the_rows():
    dataset = dataset_of({number("x"): range(1000)}, [1, *[0] * 9] * 100)
    one, other = (stratified_sample(dataset, 70, seed).table.columns[0] for seed in range(2))
    assert len(set(one)) == 70 and np.count_nonzero(one % 10 == 0) == 7 and set(one) != set(other)
    numbers = stratified_sample(dataset_of({number("x"): range(1000)}, range(1000), ()), 100).answers
    assert np.abs(numbers - np.arange(5, 1000, 10)).max() <= 11
