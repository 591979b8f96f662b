"""Histograms, against a plain count."""

import numpy as np

from c50compile.learn.counting.batches import NodeBatch
from c50compile.learn.counting.counter import Counter
from c50compile.learn.counting.ranking import rank
from c50compile.learn.workers import Workers
from tests.learn.samples import category, dataset_of, number


def assert_counts_right(data, weights, columns):
    expected = np.zeros((len(data.styles), data.samples.sizes.max() + 1, data.class_count))
    tables, counter = np.zeros_like(expected), Counter(data, np.ones(len(expected), bool), data.row_count)
    root = NodeBatch.at_root(data.samples, weights, np.empty(data.class_count))
    for _, nodes, histograms in counter.count(root, columns):
        for column in range(histograms.first_column, histograms.end_column):
            cells = histograms.cells[slice(*histograms.extents[0, column])]
            assert (cells["rank"][1:] >= cells["rank"][:-1]).all()
            np.add.at(tables[column], (cells["rank"], nodes.classes[0, cells["label"]]), cells["amount"])
    for column in columns:
        np.add.at(expected[column], (data.samples.ranks[column], data.samples.labels), weights)
    assert np.array_equal(tables, expected)


def test_counts_are_right_in_stretches_of_narrow_columns():
    generator, rows = np.random.default_rng(0), 500
    tops = [2] * 40 + [50] + [2] * 5 + [9] + [3, 2, 1] * 200
    values = [generator.integers(top, size=rows).astype(float) for top in tops]
    values[3][-7:] = values[48][::3] = np.nan
    dataset = dataset_of(
        {number(f"x{at}"): own for at, own in enumerate(values)}, generator.integers(3, size=rows), "abc"
    )
    data = rank(dataset, Workers())
    for share, asked in [(1, range(len(tops))), (0.1, range(13, len(tops))), (0.02, range(20, 49))]:
        weights = (generator.integers(1, 9, rows) / 4 * (generator.random(rows) < share)).astype(np.float32)
        assert_counts_right(data, weights, asked)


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
    for share, asked in [
        (1, range(7)),
        (0.01, range(4)),
        (0.0001, range(7)),
        (0.1, range(1, 7)),
        (0.1, range(5, 7)),
    ]:
        weights = (generator.integers(1, 9, rows) / 4 * (generator.random(rows) < share)).astype(np.float32)
        assert_counts_right(data, weights, asked)
