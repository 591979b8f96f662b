"""The parts that all tree learners share, each against a plain calculation."""

import math
import random
from decimal import Decimal

import numpy as np
import pytest

from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind
from c50compile.learn.counting import Tally, count, load_node
from c50compile.learn.cuts import short_cut
from c50compile.learn.entropy import lg
from c50compile.learn.partition import Batch
from c50compile.learn.ranking import rank
from c50compile.learn.workers import Workers
from c50compile.support.kernels import lean_kernel
from tests.learn.family.samples import category, dataset_of, number


def test_ranks_keep_the_order_and_put_gaps_last():
    values = [3.5, math.nan, -math.inf, 0.0, -0.0, math.inf, 3.5]
    data = rank(dataset_of({number("x"): values}, [0] * 7), Workers())
    assert data.cases.ranks.tolist() == [[2, 4, 0, 1, 1, 3, 2]]
    assert data.values_of(0).tolist() == [-math.inf, 0, 3.5, math.inf]
    assert data.has_gaps.tolist() == [True]


def test_only_a_float32_input_is_rounded_before_it_is_ranked():
    values = [20240100, 20240101]
    data = rank(dataset_of({number("x"): values, Input("y", Kind.FLOAT32): values}, [0, 1]), Workers())
    assert data.cases.sizes.tolist() == [2, 1]


@lean_kernel
def count_columns(cases, batch, tally, columns, tables):
    slot = len(batch.spans) - 1
    classes = load_node(cases, batch, slot, tally)
    is_sorted = True
    for column in columns:
        for cell in range(count(cases, batch, slot, column, classes, tally)):
            tables[column, tally.ranks[cell], tally.classes[tally.labels[cell]]] += tally.amounts[cell]
            is_sorted &= cell == 0 or tally.ranks[cell - 1] <= tally.ranks[cell]
    return is_sorted


def test_counts_are_right_in_stretches_of_narrow_columns():
    generator, rows = np.random.default_rng(0), 500
    tops = [2] * 40 + [50] + [2] * 5 + [9] + [3, 2, 1] * 200
    values = [generator.integers(top, size=rows).astype(float) for top in tops]
    values[3][-7:] = values[48][::3] = np.nan
    dataset = dataset_of(
        {number(f"x{at}"): own for at, own in enumerate(values)}, generator.integers(3, size=rows), "abc"
    )
    data = rank(dataset, Workers())
    tally = Tally.sized(data)
    for share, asked in [(1, range(len(tops))), (0.1, range(1, len(tops), 13)), (0.02, [20, 41, 48, 600])]:
        weights = (generator.integers(1, 9, rows) / 4 * (generator.random(rows) < share)).astype(np.float32)
        tables, expected = np.zeros((2, len(tops), 51, 3))
        assert count_columns(data.cases, Batch.at_root(weights), tally, np.array(asked), tables)
        for column in asked:
            np.add.at(expected[column], (data.cases.ranks[column], data.cases.labels), weights)
        assert np.array_equal(tables, expected)


def test_counts_are_right_for_any_width_of_column_and_size_of_node():
    generator, rows = np.random.default_rng(0), 80_000
    columns = {
        number(f"x{size}"): generator.integers(size, size=rows) for size in (2, 300, 10**9, 9000, 9001, 5)
    }
    columns[number("x9001")] = np.where(generator.random(rows) < 0.4, np.nan, columns[number("x9001")])
    columns[category("c", 40)] = np.where(
        generator.random(rows) < 0.2, np.nan, generator.integers(40, size=rows)
    )
    data = rank(dataset_of(columns, generator.integers(5, size=rows), "abcde"), Workers())
    tally = Tally.sized(data)
    for share, asked in [
        (1, range(7)),
        (0.01, [0, 3]),
        (0.0001, range(7)),
        (0.1, [1, 4, 6]),
        (0.1, [6, 5, 0]),
    ]:
        weights = (generator.integers(1, 9, rows) / 4 * (generator.random(rows) < share)).astype(np.float32)
        tables, expected = np.zeros((2, len(columns), rows + 1, 5))
        assert count_columns(data.cases, Batch.at_root(weights), tally, np.array(asked), tables)
        for column in asked:
            np.add.at(expected[column], (data.cases.ranks[column], data.cases.labels), weights)
        assert np.array_equal(tables, expected)


@lean_kernel
def take_logarithms(numbers, results):
    for position in range(len(numbers)):
        results[position] = lg(numbers[position])


def test_the_fast_logarithm_is_accurate():
    numbers = np.exp(np.random.default_rng(0).uniform(-30, 30, 10_000))
    results = np.empty_like(numbers)
    take_logarithms(numbers, results)
    assert np.abs(results - np.log2(numbers)).max() < 2e-13


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [
        (43.3, 43.4, 43.35),
        (206, 207, 206),
        (0, 0.01, 0),
        (0.123456, 0.9, 0.5),
        (-0.25, 0.3, 0),
        (20240100, 20240101, 20240100),
        (20240103, 20240110, 20240104),  # The lower value is 20240104 as a float32.
        (1.5, math.inf, 2),
        (-math.inf, -1.5, -3),
        (-math.inf, math.inf, 0),
    ],
)
def test_cuts_are_short(low, high, cut):
    assert short_cut(float(low), float(high)) == cut


def test_a_cut_parts_its_neighbours_as_doubles_decimals_and_float32s():
    generator = random.Random(0)
    extremes = [-math.inf, -1.7e308, -3.5e38, -1e-320, 0.0, 5e-324, 1e-45, 3.4e38, 3.5e38, 1.7e308, math.inf]
    pairs = [(low, high) for low in extremes for high in extremes if low < high]
    for _ in range(5000):
        low = round(generator.uniform(-1, 1), generator.randint(1, 17)) * 10 ** generator.randint(-9, 20)
        step = abs(low) * 10 ** generator.uniform(-17, 1)
        pairs.append((low, max(low + step, math.nextafter(low, math.inf))))
    for low, high in pairs:
        cut = short_cut(low, high)
        assert math.isfinite(cut) and Decimal(repr(low)) <= Decimal(repr(cut)) < Decimal(repr(high))
        if to_float32(low) < to_float32(high):
            assert to_float32(low) <= cut < to_float32(high), (low, high)


def test_an_error_in_one_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), Workers(3) as workers:
        workers.map(lambda number: 1 / number, range(-20, 20))
