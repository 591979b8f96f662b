"""The chances of F."""

import math

from pytest import approx
from scipy.stats import f

from c50compile.learn.splitters.f_test import log_f_tail


def test_the_tail_matches_scipy_and_goes_on_where_that_underflows():
    for above in (1.0, 2.0, 9.0, 200.0):
        for below in (1.0, 7.5, 300.0, 1e6):
            for statistic in (1e-9, 0.3, 1.0, 4.0, 5.5):
                assert log_f_tail(statistic, above, below) == approx(
                    f.logsf(statistic, above, below), 1e-6, 1e-8
                )
    assert log_f_tail(0.0, 1.0, 9.0) == 0
    assert -math.inf < log_f_tail(1e9, 3.0, 1e4) < log_f_tail(1e8, 3.0, 1e4) < -1000
