from itertools import pairwise, product

import numpy as np
import pytest
from pytest import approx

from c50compile.analysis.evaluation import evaluate
from c50compile.ir.size import size_of
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.learn.pruning.leaf_limit import best_within
from c50compile.learn.pruning.methods import bounded_losses, collapse_prices, leaf_losses
from c50compile.optimise.sizes import models_by_size
from c50compile.optimise.train import learn, options_for
from tests.learn.samples import TREE_LEARNERS, every_kind, fit, from_counts, training_error


def random_tree(seed, widest):
    random, parents, leaves = np.random.default_rng(seed), [0], [0]
    for _ in range(27 // widest):
        parent, branches = leaves.pop(random.integers(len(leaves))), random.integers(widest - 1, widest + 1)
        leaves += range(len(parents), len(parents) + branches)
        parents += [parent] * branches
    counts = np.zeros((len(parents), 3))
    counts[leaves] = random.integers(1, 30, (len(leaves), 3))
    for node in reversed(range(1, len(parents))):
        counts[parents[node]] += counts[node]
    return np.array(parents), leaf_losses(counts, None), counts.sum(axis=1)


def all_prunings(parents, losses, node=0):
    """Each as its leaves and its loss."""
    children = [child for child in np.flatnonzero(parents == node) if child]
    below = product(*(all_prunings(parents, losses, child) for child in children)) if children else []
    return {(1, losses[node]), *(tuple(map(sum, zip(*parts, strict=True))) for parts in below)}


def pruned(parents, losses, cut, node=0):
    children = [] if cut[node] else [child for child in np.flatnonzero(parents == node) if child]
    parts = [pruned(parents, losses, cut, child) for child in children] or [(1, losses[node])]
    return tuple(map(sum, zip(*parts, strict=True)))


@pytest.mark.parametrize("seed", range(8))
def test_pruning_to_a_size_beats_every_other_pruning(seed):
    parents, losses, _ = random_tree(seed, 2)
    prunings = all_prunings(parents, losses)
    for size in range(1, 10):
        best = min((loss, leaves) for leaves, loss in prunings if leaves <= size)
        assert pruned(parents, losses, best_within(parents, losses, size) >= 0) == best[::-1]


@pytest.mark.parametrize("seed", range(8))
def test_pruning_at_a_price_beats_every_other_pruning(seed):
    parents, losses, weights = random_tree(seed, 3)
    prunings, prices = all_prunings(parents, losses), collapse_prices(parents, losses, weights)
    for price in np.arange(0, 12, 0.25):
        best = min(prunings, key=lambda pruning: (pruning[1] + price * pruning[0], pruning[0]))
        assert pruned(parents, losses, prices <= price) == best


def test_the_bound_of_reduce_error():
    counts = np.array([[9.0, 5.0], [4.0, 0.0]])
    bound = 14 * (5 / 14 + 1.15 * (5 / 14 * 9 / 14 / 14) ** 0.5)
    assert bounded_losses(counts, None, 0.25) == approx([bound, 0], abs=1e-3)
    assert bounded_losses(counts, ((0, 1.5), (1, 0)), 0.25) == approx([1.5 * bound, 0], abs=2e-3)


def test_reduce_error_cuts_a_test_whose_leaves_have_the_greater_bound():
    weak, strong = from_counts([[4, 2], [1, 1], [4, 2]]), from_counts([[6, 0], [0, 2], [3, 3]])
    assert size_of(fit(weak, "id3")).leaves == 3
    assert size_of(fit(weak, "id3", prune="reduce-error")).leaves == 1
    assert size_of(fit(strong, "id3", prune="reduce-error")).leaves == 3


def test_reduce_loss_keeps_a_test_that_pays_only_by_its_costs():
    dataset, costs = from_counts([[90, 10], [70, 30]]), "a,b:6"
    assert size_of(fit(dataset, "id3", prune="reduce-error", costs=costs)).leaves == 1
    assert [leaf.answer for leaf in fit(dataset, "id3", prune="reduce-loss", costs=costs).body.nodes[1:]] == [
        0,
        1,
    ]


@pytest.mark.parametrize("algorithm", TREE_LEARNERS)
def test_every_way_of_pruning_shrinks_every_tree(algorithm):
    dataset = every_kind(3, rows=1500)
    dataset.answers[::4] = np.random.default_rng(0).integers(3, size=375)
    whole = size_of(fit(dataset, algorithm, prune="none")).leaves
    for choices in (
        {"prune": "pessimistic"},
        {"prune": "reduce-error"},
        {"prune": "reduce-loss", "costs": "a,b:3"},
    ):
        assert 1 < size_of(fit(dataset, algorithm, confidence=0.01, **choices)).leaves < whole


@pytest.mark.parametrize("algorithm", TREE_LEARNERS)
def test_more_leaves_never_fit_worse(algorithm):
    dataset, sizes = every_kind(4, missing=0), (1, 2, 3, 5, 8)
    models = [fit(dataset, algorithm, max_leaves=size) for size in sizes]
    errors = [evaluate(model, dataset).error for model in models]
    assert all(size_of(model).leaves <= size for model, size in zip(models, sizes, strict=True))
    assert errors == sorted(errors, reverse=True) and errors[1] < errors[0]


def test_a_wide_test_is_kept_with_branches_merged():
    dataset = from_counts([[9, 0, 1], [0, 9, 0], [8, 1, 0], [0, 0, 3]], missing=[1, 7, 0])
    assert training_error(dataset, "id3", max_leaves=3) == training_error(dataset, "id3") == 3 / 39
    assert training_error(dataset, "id3", max_leaves=2) == 6 / 39


@pytest.mark.parametrize("algorithm", [*TREE_LEARNERS, "prism"])
def test_a_few_rules_beat_none(algorithm):
    dataset = every_kind(5, rows=800)
    model = fit(dataset, algorithm, rules=True, max_rules=4)
    assert 0 < size_of(model).rules <= 4
    assert evaluate(model, dataset).error < 0.6


@pytest.mark.parametrize(
    ("classes", "choices"),
    [
        ("abc", {}),
        ("abc", {"costs": "a,b:4"}),
        ("abc", {"trials": 8}),
        ("abc", {"rules": True}),
        ("", {"algorithm": "cart"}),
    ],
)
def test_models_by_size_grow_to_the_whole_model(classes, choices):
    dataset = every_kind(6, rows=200, classes=classes, missing=0)
    options = options_for(dataset.target, **choices)
    models = models_by_size(dataset, options)
    sizes = [size_of(model).leaves + size_of(model).rules for model in models]
    assert len(models) > 3 and models[-1] == learn(dataset, options)
    assert size_of(models[0]).members == 3 if options.trials > 1 else sizes[0] <= 1
    assert all(parse(to_text(model)) == model for model in models)
    assert options.trials > 1 or evaluate(models[0], dataset).error > evaluate(models[-1], dataset).error
    assert options.rules or all(smaller < larger for smaller, larger in pairwise(sizes))


@pytest.mark.parametrize("algorithm", ["cart", "chaid"])
@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_a_limit_keeps_a_test_that_changes_only_the_probability(algorithm, order):
    segments = [[990, 10], [900, 100], [600, 400]]
    model = fit(from_counts([segments[at] for at in order]), algorithm, prune="none", max_leaves=2)
    assert sorted(model.body.counts[1:]) == [(600, 400), (1890, 110)]
