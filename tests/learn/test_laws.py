"""What holds for every learner."""

from dataclasses import replace

import numpy as np
import pytest

from c50compile.analysis.evaluation import evaluate
from c50compile.ir.arithmetic import labelled_by_counts
from c50compile.ir.conditions import And
from c50compile.ir.reference import Reference
from c50compile.ir.schema import Input, Kind
from c50compile.ir.size import size_of
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.learn.options import ALGORITHMS
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.targets.python.backend import PythonBackend
from tests.helpers.agreement import assert_agrees
from tests.learn.samples import TREE_LEARNERS, category, dataset_of, every_kind, fit, number

ROUTING_LEARNERS = ("id3", "cart", "chaid")  # They learn where missing values and absent levels go.
ALL_TREES = (*TREE_LEARNERS, "compact")
VARIANTS = (
    {},
    {"rules": True},
    {"costs": "a,b:2;c,a:0.8"},
    {"rules": True, "costs": "a,b:5"},
    {"max_leaves": 6},
)


@pytest.mark.parametrize(
    ("algorithm", "choices"), [("prism", {}), *((a, choices) for a in ALL_TREES for choices in VARIANTS)]
)
def test_every_type_trains_and_the_model_is_a_valid_file(algorithm, choices):
    for seed in range(3):
        dataset = every_kind(seed)
        dataset = replace(
            dataset, weights=np.random.default_rng(seed).exponential(size=400) if seed else None
        )
        model = fit(dataset, algorithm, **choices)
        assert parse(to_text(model)) == model
        assert not isinstance(model.body, Tree) or labelled_by_counts(model.body, model.costs) == model.body
        assert evaluate(model, dataset).error < 0.6


@pytest.mark.parametrize(
    ("algorithm", "classes", "rules"),
    [
        *((a, "ab", False) for a in ALGORITHMS),
        ("segments", "abc", False),
        ("cart", "", False),
        ("cart", "", True),
        ("compact", "", False),
        ("compact", "abc", True),
    ],
)
def test_the_compiled_model_agrees(algorithm, classes, rules):
    dataset = every_kind(7, rows=150, classes=classes)
    assert_agrees(fit(dataset, algorithm, rules=rules), PythonBackend(), dataset.table.rows())


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_threads_and_the_scale_of_weights_change_nothing(algorithm):
    dataset = every_kind(8, rows=12_000, classes="ab" if algorithm == "scorecard" else "abc")
    choices = {"prism": {"min_cover": 50}, "scorecard": {}}.get(algorithm, {"max_depth": 3})
    model = fit(dataset, algorithm, threads=1, **choices)
    assert fit(replace(dataset, weights=np.full(12_000, 1e-5)), algorithm, threads=3, **choices) == model


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_tiny_and_useless_tables_give_valid_models(algorithm):
    for dataset in (
        dataset_of({number("x"): [1]}, [1]),
        dataset_of({number("x"): [1, 2]}, [0, 1]),
        dataset_of({number("x"): [np.nan] * 9, category("c", 1): [0] * 9}, [0, 1, 1] * 3),
        dataset_of({category("id", 40): range(40)}, [0, 1] * 20),
        dataset_of({category("c", 0): [np.nan] * 4}, [0, 1] * 2),
        dataset_of({number("x"): [-np.inf, np.inf] * 20}, [0, 2] * 20, "abc")
        if algorithm != "scorecard"
        else dataset_of({number("x"): [-np.inf, np.inf] * 20}, [0, 1] * 20),
    ):
        model = fit(dataset, algorithm)
        assert parse(to_text(model)) == model
        assert evaluate(model, dataset).error <= 0.5


def many_levels(classes):
    random = np.random.default_rng(0)
    shops, side = random.integers(900, size=4000) // 15 * 15, random.integers(3, size=4000)
    shops = np.where(side == 0, random.integers(900, size=4000), shops)
    signal = random.normal(size=(3, 900))[side, shops] + 2 * side
    columns = {category("side", 3): side, category("shop", 900): np.where(shops % 45 == 0, np.nan, shops)}
    columns[category("till", 700)] = random.integers(9, size=4000) * 70
    return dataset_of(columns, np.round(signal) % 3 if classes else signal, classes)


@pytest.mark.parametrize(
    ("algorithm", "classes", "choices"),
    [
        *((a, "abc", choices) for a in ROUTING_LEARNERS for choices in ({}, {"max_leaves": 20})),
        ("id3", "abc", {"prune": "pessimistic"}),
        ("cart", "", {}),
        ("compact", "abc", {}),
        ("segments", "abc", {}),
        ("compact", "", {"max_leaves": 20}),
    ],
)
def test_levels_that_a_node_lacks_go_unlisted_if_they_are_very_many(algorithm, classes, choices):
    dataset = many_levels(classes)
    model = fit(dataset, algorithm, **choices)
    assert "else declared" in to_text(model) and parse(to_text(model)) == model
    # The model sends each row to the leaf that counted it.
    tree, reasons = model.body, Scorer(lower(model, Outputs(reason=True))).score(dataset.table).reasons
    leaves = [w for node, w in zip(tree.nodes, tree.weights, strict=True) if w and isinstance(node, Leaf)]
    assert sorted(np.unique(reasons, return_counts=True)[1]) == sorted(leaves)


@pytest.mark.parametrize("algorithm", [*ROUTING_LEARNERS, "compact", "segments"])
def test_an_unseen_category_goes_as_a_missing_value_however_many_levels_there_are(algorithm):
    dataset = many_levels("abc")
    model = fit(dataset, algorithm)
    reference, inputs = Reference(model), model.schema.inputs
    for row in dataset.table.rows()[:50]:
        pairs = list(zip(inputs, row, strict=True))
        unseen, missing = ([fill if i.levels else value for i, value in pairs] for fill in ("new", None))
        assert reference.predict(unseen) == reference.predict(missing)


def test_leaf_rules_take_unlisted_levels_as_their_tree_does():
    dataset = many_levels("abc")
    tree, rules = fit(dataset, "cart"), fit(dataset, "cart", rules=True)
    assert "not in" not in to_text(rules)
    assert evaluate(rules, dataset).confusion == evaluate(tree, dataset).confusion


@pytest.mark.parametrize("algorithm", ALL_TREES)
def test_stopping_rules(algorithm):
    dataset = every_kind(9, rows=1500, missing=0)

    def tree(**choices):
        return fit(dataset, algorithm, **choices).body

    def lightest(tree, kind):
        return min(
            w for node, w in zip(tree.nodes, tree.weights, strict=True) if isinstance(node, kind) and w
        )

    shallow = tree(max_depth=2)
    assert {shallow.parents[parent] for parent in shallow.parents} == {0} and set(shallow.parents) != {0}
    assert lightest(tree(), Leaf) < 60 <= lightest(tree(min_leaf=60), Leaf)
    assert lightest(tree(), Split) < 200 <= lightest(tree(min_split=200), Split)
    if algorithm != "compact":
        assert len(tree(min_gain=0.9).nodes) == 1 < len(tree(min_gain=0.01).nodes)


@pytest.mark.parametrize("algorithm", ROUTING_LEARNERS)
def test_leaf_rules_decide_the_training_rows_as_their_tree_does(algorithm):
    dataset = every_kind(10)
    tree, rules = fit(dataset, algorithm), fit(dataset, algorithm, rules=True)
    assert size_of(rules).rules == size_of(tree).leaves
    assert evaluate(rules, dataset).confusion == evaluate(tree, dataset).confusion


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_class_weights_are_weights_of_rows(algorithm):
    dataset = every_kind(11, classes="ab")
    weighted = fit(replace(dataset, weights=1 + 3 * dataset.answers), algorithm, event="b")
    assert (
        fit(dataset, algorithm, class_weights={"b": 4}).body == weighted.body != fit(dataset, algorithm).body
    )


def test_balanced_class_weights_even_the_classes_out():
    dataset = dataset_of({number("x"): [0] * 40}, [0] * 30 + [1] * 10)
    assert fit(dataset, "id3", class_weights="balanced").body.counts[0] == (20, 20)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_input_keeps_its_spelling_and_lists_levels_only_if_it_is_tested(algorithm):
    columns = {
        replace(number("price"), decimal=","): [1, 2] * 20,
        Input("day", Kind.DATE, date_order="dmy"): [1] * 40,
        category("email", 3): [0] * 40,
    }
    price, day, email = fit(dataset_of(columns, [0, 1] * 20), algorithm).schema.inputs
    assert (price.decimal, day.date_order, email.levels) == (",", "dmy", ())


@pytest.mark.parametrize("algorithm", [*ALL_TREES, "prism"])
def test_no_rule_is_longer_than_the_limit(algorithm):
    dataset = every_kind(12, rows=1500)
    free, short = (fit(dataset, algorithm, rules=True, max_conditions=most) for most in (None, 2))
    longest = [
        max(len(rule.condition.parts) if isinstance(rule.condition, And) else 1 for rule in model.body.rules)
        for model in (free, short)
    ]
    assert longest[0] > longest[1] == 2
    assert evaluate(short, dataset).error < 0.5
