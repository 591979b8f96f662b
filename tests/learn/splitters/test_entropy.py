"""Entropy inside kernels."""

import numpy as np

from c50compile.learn.splitters.entropy import lg
from c50compile.support.kernels import lean_kernel


@lean_kernel
def take_logarithms(numbers, results):
    for position in range(len(numbers)):
        results[position] = lg(numbers[position])


def test_the_fast_logarithm_is_accurate():
    numbers = np.exp(np.random.default_rng(0).uniform(-30, 30, 10_000))
    results = np.empty_like(numbers)
    take_logarithms(numbers, results)
    assert np.abs(results - np.log2(numbers)).max() < 2e-13
