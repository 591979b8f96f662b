"""Threads for kernels."""

import pytest

from c50compile.learn.workers import Workers


def test_an_error_in_one_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), Workers(3) as workers:
        workers.map(lambda number: 1 / number, range(-20, 20))
