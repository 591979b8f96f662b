import math
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from c50compile import measures
from c50compile.analysis.evaluation import evaluate
from c50compile.binning import chimerge, mdlp
from c50compile.ir.conditions import atoms
from c50compile.ir.schema import Input, Kind
from c50compile.ir.trees import Split
from c50compile.ir.values import values_of
from c50compile.learn.binning import bins as binning
from c50compile.learn.binning.binned import binned
from c50compile.learn.binning.bins import find_bins
from c50compile.learn.options import LearnOptions
from c50compile.support.errors import C50Error
from c50compile.support.options import options_of
from tests.learn.samples import EXAMPLES, dataset_of, every_kind, fit

IRIS = pd.read_csv(EXAMPLES / "iris.csv")


def test_mdlp_cuts_iris_where_the_literature_does():
    cuts = [mdlp(IRIS[column], IRIS.species) for column in IRIS.columns[:4]]
    assert cuts == [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]


def test_mdlp_cuts_noise_nowhere():
    for seed in range(5):
        random = np.random.default_rng(seed)
        assert mdlp(random.normal(size=2000), random.integers(3, size=2000)) == []


def test_a_limit_keeps_the_best_cuts():
    assert mdlp(IRIS.petal_length, IRIS.species, max_bins=2) == [2.45]
    assert chimerge(IRIS.petal_length, IRIS.species, max_bins=3) == [2.45, 4.75]


@pytest.mark.parametrize("seed", range(5))
def test_chimerge_merges_as_the_plain_algorithm_does(seed):
    random = np.random.default_rng(seed)
    values = random.integers(40, size=4000)
    classes = (random.random(4000) * 2 + np.sin(values / 4) / 2 + 0.5).astype(int)
    rows, starts = list(pd.crosstab(values, classes).to_numpy()), list(range(40))
    while len(rows) > 1:
        statistics = [measures.chi_square(rows[at : at + 2]) for at in range(len(rows) - 1)]
        if min(statistics) >= -2 * math.log(0.05):
            break
        at = int(np.argmin(statistics))
        rows[at : at + 2] = [rows[at] + rows[at + 1]]
        del starts[at + 1]
    assert chimerge(values, classes, max_bins=99) == [start - 0.5 for start in starts[1:]]


@pytest.mark.parametrize(
    ("kind", "low", "high", "cut"),
    [
        (Kind.NUMBER, 0.1, 0.2, 0.15),
        (Kind.NUMBER, 1.0, math.nextafter(1, 2), 1.0),
        (Kind.NUMBER, 1e308, 1.5e308, 1.25e308),
        (Kind.NUMBER, 3.0, math.inf, 3.0),
        (Kind.NUMBER, -math.inf, math.inf, 0.0),
        (Kind.NUMBER, -math.inf, -1.0, -2.0),
        (Kind.FLOAT32, 0.1, 0.2, 0.15),
        (Kind.INTEGER, -4, -3, -4),
        (Kind.DATE, 0, 10, date(1970, 1, 6)),
    ],
)
def test_a_cut_parts_its_neighbours(kind, low, high, cut):
    dataset = dataset_of({Input("x", kind): [low] * 20 + [high] * 20 + [math.nan]}, [0] * 20 + [1] * 21)
    bins = find_bins(dataset)["x"]
    assert bins.cuts == (cut,)
    assert bins.counts.tolist() == [[20, 0], [0, 20], [0, 1]]
    assert bins.numbers(dataset.table.columns[0])[[0, 20]].tolist() == [0, 1]


def test_very_many_values_start_in_runs(monkeypatch):
    monkeypatch.setattr(binning, "_MOST_CELLS", 201)
    values = np.arange(1000.0)
    assert mdlp([*values, math.nan], [*(values >= 500), True]) == [499.5]


def test_rows_without_a_class_are_left_out_and_bad_input_is_refused():
    assert mdlp([1, 2, 3, 4, 6, 7, 8, 9, 10], [*"aaaa", None, *"bbbb"]) == [5.5]
    assert mdlp([], []) == chimerge([math.nan] * 2, "ab") == []
    for values in (["x", "y"], [1, 2, 3]):
        with pytest.raises(C50Error):
            mdlp(values, "ab")


@pytest.mark.parametrize("algorithm", options_of(LearnOptions)["bins"].learners)
@pytest.mark.parametrize("method", ["mdlp", "chimerge"])
def test_any_learner_cuts_raw_columns_only_at_the_edges_of_bins(algorithm, method):
    dataset = every_kind(1)
    model, bins = fit(dataset, algorithm, bins=method), find_bins(dataset, method)
    splits = [node for node in getattr(model.body, "nodes", ()) if isinstance(node, Split)]
    parts = [*getattr(model.body, "rules", ()), *(branch for split in splits for branch in split.branches)]
    on_bins = [atom for part in parts for atom in atoms(part.condition) if atom.input in bins]
    assert [(i.name, i.kind) for i in model.schema.inputs] == [
        (i.name, i.kind) for i in dataset.schema.inputs
    ] and on_bins
    for atom in on_bins:
        own = bins[atom.input]
        edges = {edge for bin in range(len(own.cuts)) for edge in own.values(bin, bin).edges}
        assert set(values_of(atom, own.input).edges) <= edges


@pytest.mark.parametrize("choices", [{}, {"rules": True}, {"trials": 4}, {"rules": True, "trials": 4}])
def test_a_model_decides_raw_rows_as_it_did_their_bins(choices):
    dataset = every_kind(2)
    rows = binned(dataset, "chimerge")
    ordered = tuple(Input(input.name, input.kind, input.levels) for input in rows.table.inputs)
    rows = replace(rows, table=replace(rows.table, inputs=ordered))
    model = fit(dataset, "c50", bins="chimerge", **choices)
    assert evaluate(model, dataset) == evaluate(fit(rows, "c50", **choices), rows)


@pytest.mark.parametrize("missing", [None, math.nan, pd.NA, pd.NaT])
def test_every_spelling_of_a_missing_value_is_no_class(missing):
    assert mdlp(range(12), [*"aaaabbbb", *[missing] * 4]) == [3.5]


def test_too_many_classes_are_refused():
    with pytest.raises(C50Error, match="the limit is 1,000 classes"):
        mdlp(range(1001), range(1001))
