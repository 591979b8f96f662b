"""Segments: their size, their shrunk probabilities, and rare events."""

import logging
from dataclasses import replace

import numpy as np
import pytest

import c50compile
from c50compile.analysis.evaluation import evaluate
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.support.errors import C50Error
from tests.learn.samples import columns_tested, dataset_of, every_kind, fit, from_counts, number


def leaves(model):
    return [node for node in model.body.nodes if isinstance(node, Leaf)]


def rare(seed, rates=(0.005, 0.04, 0.15), rows=20_000):
    """Three segments, and two columns of noise."""
    random = np.random.default_rng(seed)
    x, y, *noise = random.integers(20, size=(4, rows))
    columns = dict(zip(map(number, "xyuv"), (x, y, *noise), strict=True))
    return dataset_of(columns, random.random(rows) < np.take(rates, (x > 11) * (1 + (y > 13))))


def test_it_finds_the_segments_of_a_rare_event_where_c50_finds_none():
    model = fit(rare(0), "segments")
    assert columns_tested(model) == ["x", "y"] and not columns_tested(fit(rare(0), "c50"))
    assert [leaf.probabilities[1] for leaf in leaves(model)] == pytest.approx([0.005, 0.04, 0.15], rel=0.3)
    assert evaluate(model, rare(1)).auc > 0.8


def test_noise_gives_one_leaf_unless_a_size_is_asked_for():
    noise = rare(0, rates=(0.1, 0.1, 0.1))
    assert (
        size_of(fit(noise, "segments")).leaves
        == 1
        < size_of(fit(noise, "segments", max_leaves=5)).leaves
        <= 5
    )


def test_probabilities_are_shrunk_and_counts_are_not():
    low, high = leaves(fit(from_counts([[900, 0], [80, 20]]), "segments", max_leaves=2))
    assert (low.counts, high.counts) == ((900, 0), (80, 20))
    step = 1 / (1 + 12 / 20)
    assert low.probabilities == pytest.approx((1 - 0.02 * (1 - step), 0.02 * (1 - step)))
    assert high.probabilities[1] == pytest.approx(0.02 + 0.18 * step)


def test_the_least_leaf_grows_with_the_rows():
    dataset = every_kind(1, rows=3600, classes="ab")

    def lightest(**choices):
        return min(sum(leaf.counts) for leaf in leaves(fit(dataset, "segments", max_leaves=200, **choices)))

    assert lightest(min_leaf=5) < 30 <= lightest() < 100 <= lightest(min_leaf=100)


@pytest.mark.parametrize(
    "choices", [{}, {"costs": "a,b:2;c,a:0.8"}, {"missing": "blend"}, {"bins": "mdlp"}], ids=str
)
def test_every_type_trains_and_the_model_is_a_valid_file(choices):
    dataset = replace(every_kind(2), weights=np.random.default_rng(2).exponential(size=400))
    model = fit(dataset, "segments", **choices)
    assert parse(to_text(model)) == model and labelled_by_counts(model.body, model.costs) == model.body
    assert evaluate(model, dataset).error < 0.5
    with pytest.raises(C50Error, match="rules cannot hold"):
        fit(dataset, "segments", rules=True)


def test_a_tree_of_one_leaf_points_to_the_learners_for_rare_events(caplog):
    with caplog.at_level(logging.WARNING, "c50compile"):
        c50compile.train({"x": [0] * 50 + [1] * 50, "y": ["good"] * 90 + ["bad"] * 10}, "y")
    assert 'algorithm="segments", scorecard or chaid' in "\n".join(caplog.messages)
