"""What `learn` adds to any learner's model, and what `train` says of it."""

import logging

import numpy as np
import pandas as pd
import pytest

import c50compile
from c50compile.learn.options import ALGORITHMS
from c50compile.support.errors import C50Error
from tests.helpers.cli import PENGUINS, run
from tests.learn.samples import TREE_LEARNERS, every_kind, fit, from_counts

SEGMENTS = {"x": [0, 0, 1, 1, 2, 2], "y": ["bad", "good"] * 3, "n": [10, 990, 100, 900, 400, 600]}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_event_is_the_rarer_class_before_class_weights_unless_it_is_named(algorithm):
    dataset = from_counts([[5, 30], [20, 10]])
    assert fit(dataset, algorithm).event == 0
    assert fit(dataset, algorithm, event="b").event == 1
    weighted = fit(dataset, algorithm, class_weights="a:9")
    assert (weighted.event, weighted.class_weights) == (0, (9, 1))
    assert fit(dataset, algorithm, class_weights="balanced").class_weights == (1.3, 0.8125)


def test_a_threshold_is_on_the_event():
    def answers(**options):
        model = c50compile.train(SEGMENTS, "y", frequency="n", algorithm="chaid", **options)
        return c50compile.loads(str(model)).predict({"x": [0, 1, 2]}).tolist()

    assert answers() == ["good"] * 3
    assert answers(threshold=0.1) == ["good", "bad", "bad"]
    assert answers(threshold=0.95, event="good") == ["good", "bad", "bad"]


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("species", {"event": "Adelie"}, 'event needs two classes, and "species" has 3'),
        ("species", {"threshold": 0.3}, "threshold needs two classes"),
        ("sex", {"event": "mail"}, 'did you mean "male"'),
        ("sex", {"threshold": 0}, "above 0 and at most 1"),
        ("bill_depth_mm", {"algorithm": "cart", "threshold": 0.3}, "does not apply to regression"),
    ],
)
def test_refusals_of_events_and_thresholds(target, options, message):
    with pytest.raises(C50Error, match=message):
        c50compile.train(PENGUINS, target, **options)


@pytest.mark.parametrize(
    "choices",
    [*({"algorithm": name} for name in TREE_LEARNERS), {"trials": 4}, {"bins": "mdlp"}, {"max_leaves": 5}],
    ids=str,
)
def test_trees_route_missing_values_unless_told_to_blend_and_are_otherwise_the_same(choices):
    dataset, choices = every_kind(2), {"algorithm": "c50", **choices}
    routed, blended = fit(dataset, **choices), fit(dataset, missing="blend", **choices)
    assert (routed.missing, blended.missing, routed.body) == ("heaviest", "blend", blended.body)


@pytest.mark.parametrize(
    "options",
    [
        *({"algorithm": name} for name in ALGORITHMS if name != "scorecard"),
        {"algorithm": "scorecard", "target": "sex"},
        {"trials": 5, "winnow": True},
        {"rules": True, "class_weights": "balanced", "weight": "body_mass_g"},
        {"algorithm": "cart", "target": "bill_depth_mm"},
    ],
    ids=str,
)
def test_a_frequency_gives_the_model_of_the_repeated_rows(options):
    rows, options = pd.read_csv(PENGUINS).dropna(subset="body_mass_g")[::3], {"target": "species", **options}
    counts = np.arange(len(rows)) % 7
    model = c50compile.train(rows.assign(n=counts), frequency="n", **options)
    assert model == c50compile.train(rows.loc[rows.index.repeat(counts)], **options)
    assert model != c50compile.train(rows.assign(n=counts > 0).query("n").drop(columns="n"), **options)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        ([1.5, 2], {}, "is not a whole number in row 1"),
        ([2, -1], {}, "negative, infinite or missing in row 2"),
        ([0, 0], {}, "no row with both a target and a frequency"),
        ([1e308, 1e308], {}, "more than 30,000,000 rows"),
        ([1, 2], {"weight": "n"}, "both the weight and the frequency"),
    ],
)
def test_refusals_of_frequencies(counts, options, message):
    with pytest.raises(C50Error, match=message):
        c50compile.train({"x": [1, 2], "y": ["a", "b"], "n": counts}, "y", frequency="n", **options)


def test_whole_weights_get_a_notice(caplog):
    with caplog.at_level(logging.INFO, "c50compile"):
        c50compile.train(SEGMENTS | {"n": [0.5, 1, 2, 3, 4, 5]}, "y", weight="n")
        assert "frequency" not in "\n".join(caplog.messages)
        c50compile.train(SEGMENTS, "y", weight="n")
    assert "if it counts rows, give it as frequency" in "\n".join(caplog.messages)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"frequency": "n"}, '83.0% of the rows are "good", and c50 keeps only tests that save errors'),
        ({"frequency": "n", "algorithm": "chaid", "min_leaf": 2000}, "under min_leaf"),
        ({"ignore": "n"}, "6 rows are too few"),
        ({"frequency": "n", "algorithm": "chaid"}, None),
    ],
)
def test_a_model_without_tests_says_why(caplog, options, reason):
    c50compile.train(SEGMENTS, "y", **options)
    assert reason in "\n".join(caplog.messages) if reason else "same answer" not in "\n".join(caplog.messages)


def test_a_validation_table_is_reported_on_and_not_learned_from(tmp_path):
    rows = pd.read_csv(PENGUINS)
    rows[::2].to_csv(tmp_path / "a.csv", index=False)
    rows[1::2].to_csv(tmp_path / "b.csv", index=False)
    train = "train", tmp_path / "a.csv", "--target", "species"
    done = run(*train, "--validation", tmp_path / "b.csv")
    assert done.stdout == run(*train).stdout
    assert str(c50compile.loads(done.stdout).evaluate(tmp_path / "b.csv")) in done.stderr
