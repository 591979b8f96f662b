"""Columns as ranks."""

import math

from c50compile.ir.schema import Input, Kind
from c50compile.learn.counting.ranking import rank
from c50compile.learn.workers import Workers
from tests.learn.samples import dataset_of, number


def test_ranks_keep_the_order_and_put_missing_values_last():
    values = [3.5, math.nan, -math.inf, 0.0, -0.0, math.inf, 3.5]
    data = rank(dataset_of({number("x"): values}, [0] * 7), Workers())
    assert data.samples.ranks.tolist() == [[2, 4, 0, 1, 1, 3, 2]]
    assert data.values_of(0).tolist() == [-math.inf, 0, 3.5, math.inf]
    assert data.has_missing.tolist() == [True]


def test_only_a_float32_input_is_rounded_before_it_is_ranked():
    values = [20240100, 20240101]
    data = rank(dataset_of({number("x"): values, Input("y", Kind.FLOAT32): values}, [0, 1]), Workers())
    assert data.samples.sizes.tolist() == [2, 1]
