"""C5.0's options, and the laws that its models obey."""

import logging
import math
from dataclasses import replace

import numpy as np
import pytest

from c50compile.analysis.evaluation import evaluate
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.model import Committee
from c50compile.ir.schema import Input, Kind
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.learn import workers
from c50compile.learn.counting import counter
from c50compile.learn.growth import grower, scheduling
from c50compile.learn.pruning import pessimistic
from c50compile.support import progress
from c50compile.targets.python.backend import PythonBackend
from tests.helpers.agreement import assert_agrees
from tests.learn.learners.c50_samples import training_rows
from tests.learn.samples import category, dataset_of, every_kind, fit, from_counts, number

CHOICES = [
    {},
    {"grouping": False},
    {"soft_thresholds": True, "trials": 3},
    {"costs": "a,b:3;c,a:0.5;b,c:0"},
    {"winnow": True, "trials": 4, "rules": True},
    {"trials": 6, "early_stopping": False, "max_depth": 1},
    {"trials": 3, "prune": "none", "class_weights": "a:20"},
    {"min_cases": 0.5, "confidence": 1, "global_pruning": False},
]


def leaf_weights(tree):
    return [
        weight
        for node, weight in zip(tree.nodes, tree.weights, strict=True)
        if isinstance(node, Leaf) and weight
    ]


def depth_of(tree):
    depths = [0] * len(tree.nodes)
    for index in range(1, len(depths)):
        depths[index] = depths[tree.parents[index]] + 1
    return max(depths)


@pytest.mark.parametrize("choices", CHOICES, ids=str)
def test_every_type_trains_and_the_model_is_a_valid_file(choices):
    for seed in range(3):
        weights = np.random.default_rng(seed).exponential(size=400) if seed else None
        model = fit(replace(every_kind(seed, missing=seed / 10), weights=weights), "c50", **choices)
        assert parse(to_text(model)) == model
        assert all(
            labelled_by_counts(part, model.costs) == part for part in model.parts() if isinstance(part, Tree)
        )
    assert_agrees(model, PythonBackend())


@pytest.mark.parametrize("choices", [{}, {"trials": 3}, {"grouping": False}], ids=str)
@pytest.mark.parametrize("missing", [0, 0.05])
def test_threads_and_batches_do_not_change_the_model(monkeypatch, missing, choices):
    dataset = every_kind(1, rows=5000, missing=missing)
    expected = fit(dataset, "c50", threads=1, **choices)
    for module, name, value in [
        (scheduling, "_BATCH_ROWS", 700),
        (scheduling, "_LEAST_TASK", 500),
        (scheduling, "_WORTH_A_THREAD", 500),
        (counter, "_CELLS_AT_ONCE", 3000),
        (grower, "_MANY_LEVELS", 10 if missing else 100),
        (pessimistic, "_ROWS_WORTH_THREADS", 100),
        (pessimistic, "_MOST_REQUESTS", 2),
        (workers, "_FEW_ROWS", 1000),
    ]:
        monkeypatch.setattr(module, name, value)
    assert all(fit(dataset, "c50", threads=threads, **choices) == expected for threads in (1, 2, 5))


def test_the_order_of_rows_and_the_scale_of_weights_do_not_matter():
    dataset = training_rows("plain")
    expected = fit(dataset, "c50")
    assert fit(dataset.take(slice(None, None, -1)), "c50") == expected
    for scale in (1e-300, 7, 1e300):
        assert fit(replace(dataset, weights=np.full(len(dataset.answers), scale)), "c50") == expected


@pytest.mark.parametrize("grouping", [True, False])
@pytest.mark.parametrize("name", ["plain", "rare", "large"])
def test_limits_on_growth_hold_after_raising_and_regrowth(name, grouping):
    dataset = training_rows(name)

    def tree(**choices):
        return fit(dataset, "c50", grouping=grouping, global_pruning=False, **choices).body

    assert depth_of(tree(max_depth=3)) == 3 < depth_of(tree())
    assert min(leaf_weights(tree(min_leaf=12))) >= 12 > min(leaf_weights(tree()))
    limited = tree(min_split=60)
    assert (
        min(w for node, w in zip(limited.nodes, limited.weights, strict=True) if isinstance(node, Split))
        >= 60
    )


def test_min_gain_is_in_bits():
    dataset = from_counts([[30, 10], [10, 30]])  # It gains 0.189.
    assert [size_of(fit(dataset, "c50", min_gain=gain)).leaves for gain in (0.18, 0.19)] == [2, 1]


def test_lower_confidence_and_the_global_pass_each_prune_more():
    dataset = training_rows("large")
    choices = [{"confidence": 0.9, "global_pruning": False}, {"global_pruning": False}, {}]
    largest, middle, smallest = (size_of(fit(dataset, "c50", **chosen)).leaves for chosen in choices)
    assert largest > middle > smallest


@pytest.mark.parametrize(
    ("kind", "low", "high", "constant"),
    [
        (Kind.NUMBER, 20240100, 20240101, "20240100"),
        (Kind.NUMBER, 1e300, math.inf, "1e+300"),
        (Kind.NUMBER, 0.1, math.nextafter(0.1, 1), "0.1"),
        (Kind.INTEGER, 2**53 - 2, 2**53 - 1, str(2**53 - 2)),
        (Kind.FLOAT32, 0.5, 0.75, "0.5"),
        (Kind.DATE, 19_000, 19_005, "2022-01-08"),
        (Kind.TIMESTAMP, 16e14, 16e14 + 1, "2020-09-13 12:26:40"),
    ],
)
def test_a_cut_parts_values_however_close_and_has_their_type(kind, low, high, constant):
    dataset = dataset_of({Input("x", kind): [low] * 10 + [high] * 10}, [0] * 10 + [1] * 10)
    model = fit(dataset, "c50")
    assert str(model.body.nodes[0].branches[0].condition.value).removesuffix(".0") == constant
    assert evaluate(model, dataset).error == 0


def test_soft_cuts_next_to_infinities_stay_finite():
    values = np.repeat([-np.inf, 1, 2, 3, np.inf], 20)
    model = fit(
        dataset_of({number("x"): values}, np.repeat([0, 1, 0, 0, 1], 20)), "c50", soft_thresholds=True
    )
    bounds = [node.soft for node in model.body.nodes if isinstance(node, Split) and node.soft]
    assert len(bounds) == 1 and bounds[0][0] == 1 and bounds[0][1] <= 3


def test_a_level_without_rows_joins_a_leaf():
    model = fit(from_counts([[20, 0], [0, 0], [0, 10], [20, 0]]), "c50")
    assert model.body.nodes[0].branches[0].condition.values == ("v0000", "v0001", "v0003")


def test_a_deep_tree_needs_no_recursion():
    rows = np.arange(1100 * 40)
    assert (
        depth_of(fit(dataset_of({number("x"): rows}, rows // 40 % 2), "c50", global_pruning=False).body)
        > 1000
    )


def test_hundreds_of_levels_are_grouped_although_their_partitions_cannot_be_counted():
    generator = np.random.default_rng(0)
    levels = generator.integers(600, size=30_000)
    dataset = dataset_of({category("x", 600): levels}, generator.random(30_000) < 0.1 + 0.8 * (levels % 2))
    branches = fit(dataset, "c50").body.nodes[0].branches
    assert sorted(branch.condition.values for branch in branches) == [
        dataset.table.inputs[0].levels[parity::2] for parity in (0, 1)
    ]


@pytest.mark.parametrize(("costs", "answer"), [(None, 0), ("a,b:5", 1), ("b,a:0.2", 1), ("b,a:0", 1)])
def test_costs_choose_the_class_and_leave_the_counts_alone(costs, answer):
    assert fit(from_counts([[30, 10]]), "c50", costs=costs).body.nodes == (Leaf(answer, (30, 10)),)


def test_boosting_lowers_the_error():
    dataset = training_rows("plain")
    boosted = fit(dataset, "c50", trials=10)
    assert isinstance(boosted.body, Committee)
    assert evaluate(boosted, dataset).error < evaluate(fit(dataset, "c50"), dataset).error / 2


@pytest.mark.parametrize("counts", [[[20, 0], [0, 20]], [[10, 10], [10, 10]]], ids=["perfect", "useless"])
def test_boosting_stops_early_and_says_so_unless_told_not_to(caplog, counts):
    with caplog.at_level(logging.INFO, progress.log.name):
        assert isinstance(fit(from_counts(counts), "c50", trials=5).body, Tree)
    assert "kept 1 of 5 trials" in " ".join(caplog.messages)
    assert size_of(fit(from_counts(counts), "c50", trials=5, early_stopping=False)).members == 5


@pytest.mark.parametrize("rules", [False, True])
def test_winnowing_may_leave_nothing(caplog, rules):
    with caplog.at_level(logging.INFO, progress.log.name):
        model = fit(from_counts([[10, 10], [10, 10]]), "c50", winnow=True, rules=rules)
    assert 'left out 1 column: "x"' in " ".join(caplog.messages)
    assert (model.body.rules == ()) if rules else (len(model.body.nodes) == 1)


def test_training_reports_progress_and_can_be_interrupted_there():
    shares = []

    def interrupt(task, done):
        shares.append(done)
        if len(shares) == 3:
            raise KeyboardInterrupt

    with progress.listening(interrupt), pytest.raises(KeyboardInterrupt):
        fit(every_kind(0, rows=20_000), "c50", threads=2)
    assert 0 < shares[0] < shares[1] < shares[2] < 1


@pytest.mark.parametrize("rules", [False, True])
def test_boosted_probabilities_beat_a_constant_and_change_no_class(rules):
    def noisy(seed):
        random = np.random.default_rng(seed)
        x, z = random.random((2, 1500))
        return dataset_of({number("x"): x, number("z"): z}, random.random(1500) < 0.05 + 0.8 * x * (z > 0.3))

    model, fresh = fit(noisy(0), "c50", trials=10, rules=rules), noisy(1)
    bare = replace(model, body=replace(model.body, prior=None))
    measured, unmixed = evaluate(model, fresh), evaluate(bare, fresh)
    assert measured.log_loss < evaluate(fit(noisy(0), "c50", max_leaves=1), fresh).log_loss < unmixed.log_loss
    assert measured.confusion == unmixed.confusion
