"""The chances of chi-square."""

import math

from pytest import approx

from c50compile.learn.splitters.chi_square import log_tail


def test_chi_square_tails_match_scipy_and_go_on_where_it_underflows():
    from scipy.stats import chi2

    for freedom in (1, 2, 3, 10, 199, 20_000):
        for ratio in (0.01, 0.9, 1.0, 1.2, 3.0):
            if (expected := chi2.logsf(freedom * ratio, freedom)) > -700:
                assert log_tail(freedom * ratio, freedom) == approx(expected, rel=1e-8, abs=1e-12)
    assert log_tail(1e5, 4) == approx(-5e4 + math.log(1 + 5e4))
    assert log_tail(1199.999, 1) == approx(log_tail(1200.001, 1), abs=0.01)
