from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations

import numpy as np
import pytest

from c50compile.analysis.evaluation import evaluate
from c50compile.data.options import ReadOptions
from c50compile.data.reading import read_dataset
from c50compile.exchange.c50.model import read_c50_model
from c50compile.ir.conditions import atoms
from c50compile.ir.reference import Reference
from c50compile.ir.trees import Leaf
from c50compile.ir.values import values_of
from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.learn.counting.ranking import rank
from c50compile.learn.learners.c50.trees import TreeLearner
from c50compile.learn.options import LearnOptions
from c50compile.learn.rules import candidates, covers, layout, selection, voting
from c50compile.learn.rules.learner import RuleLearner
from c50compile.learn.settings import Settings
from c50compile.learn.workers import Workers
from c50compile.optimise.train import learn
from tests.helpers.cli import PENGUINS, ROOT, run

MODELS = ROOT / "tests" / "exchange" / "c50" / "models"
COSTS = ((0.0, 1.0, 4.0), (2.0, 0.0, 1.0), (6.0, 3.0, 0.0))


@pytest.fixture(scope="module")
def noisy():
    reading = ReadOptions(numbers="float32", types={"grade": "ordered:a,b,c,d,e,f", "a": "float32"})
    return read_dataset(MODELS / "noisy.csv", "answer", reading)


def rules_of(dataset, **options):
    return learn(dataset, LearnOptions(rules=True, **options))


def assert_same(ours, theirs, schema):
    def meaning(rule):
        return rule.answer, [
            (atom.input, values_of(atom, schema[atom.input])) for atom in atoms(rule.condition)
        ]

    assert ours.tie_class == theirs.tie_class
    for one, other in zip(ours.rules, theirs.rules, strict=True):
        assert meaning(one) == meaning(other)
        assert (one.cover, one.correct) == pytest.approx((other.cover, other.correct), rel=1e-4)
        assert one.lift == pytest.approx(other.lift, rel=1e-2)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("noisy-rules", {}),
        ("noisy-costs", {"costs": COSTS}),
        ("noisy-utility", {"utility_order": True}),
        ("noisy-ungrouped", {"grouping": False}),
    ],
)
def test_the_ruleset_is_that_of_r(noisy, name, options):
    theirs = read_c50_model(MODELS / f"{name}.rules").body
    assert len(theirs.rules) > 10
    assert_same(rules_of(noisy, **options).body, theirs, noisy.schema)


def test_boosted_rulesets_are_those_of_r():
    penguins = read_dataset(PENGUINS, "species", ReadOptions(numbers="float32"))
    ours, theirs = rules_of(penguins, trials=4), read_c50_model(MODELS / "boosted-rules.rules")
    for pair in zip(ours.parts(), theirs.parts(), strict=True):
        assert_same(*pair, theirs.schema)


def random_dataset(seed, rows=333):
    rng = np.random.default_rng(seed)
    x, day, town, flag = rng.normal(size=rows), *(rng.integers(top, size=rows) for top in (90, 9, 2))
    score = (x > 0) + (day > 30) * 1 + (town % 3 == 0) + flag + rng.normal(size=rows) * 0.4
    columns = {
        "x": np.where(rng.random(rows) < 0.1, np.nan, x),
        "day": [date(2024, 1, 1) + timedelta(int(days)) for days in day],
        "town": [None if rng.random() < 0.1 else f"t{number}" for number in town],
        "flag": flag.astype(bool),
        "y": [f"c{label}" for label in np.digitize(score, (2.1,) if seed % 2 else (1.5, 2.2, 3))],
    }
    dataset = read_dataset(columns, "y")
    weights = rng.random(rows) + 0.5
    return replace(dataset, weights=weights / weights.mean()) if seed % 3 else dataset


@pytest.mark.parametrize("seed", range(6))
def test_counts_are_those_of_the_rows(seed):
    dataset = random_dataset(seed)
    model = rules_of(dataset, costs=((0.0, 3.0), (1.0, 0.0)) if seed in (1, 3) else None)
    reference, weights = Reference(model), dataset.weights if seed % 3 else np.ones(len(dataset.answers))
    rows = [reference.named(row) for row in dataset.table.rows()]
    uncovered = weights.copy()
    assert len(model.body.rules) > 2
    for rule in model.body.rules:
        fires = np.array([reference.holds(rule.condition, row) for row in rows])
        expected = weights[fires].sum(), weights[fires & (dataset.answers == rule.answer)].sum()
        assert (rule.cover, rule.correct) == pytest.approx(expected, rel=1e-4)
        uncovered[fires] = 0
    by_class = np.bincount(dataset.answers.astype(int), uncovered)
    assert model.body.otherwise.counts == pytest.approx(by_class.tolist(), rel=1e-4)
    assert parse(to_text(model)) == model


@pytest.mark.parametrize("seed", range(4))
def test_boosting_is_told_how_each_row_is_decided(seed):
    dataset, workers = random_dataset(seed), Workers(1)
    settings, data = Settings.of(dataset, LearnOptions(rules=True)), rank(dataset, workers)
    weights = settings.starting_weights(dataset)
    tree = TreeLearner(data, settings, workers).learn(weights)
    weights[::7] = 0
    learned = RuleLearner(data, settings, workers).learn(tree, weights)
    reference = Reference(replace(rules_of(dataset), body=learned.ruleset))
    for row, predicted, confidence in zip(dataset.table.rows(), *learned.predictions(), strict=True):
        assert predicted == reference.predict(row).answer
        fired = [r for r in learned.ruleset.rules if reference.holds(r.condition, reference.named(row))]
        votes = sorted((rule.cover, -rule.vote) for rule in fired if rule.answer == predicted)
        assert confidence == pytest.approx(-votes[0][1] / 1000 if votes else 0.5)


def test_short_calls_give_the_same_rules(noisy, monkeypatch):
    whole = rules_of(noisy)
    monkeypatch.setattr(covers, "_ENTRIES_PER_CALL", 50)
    assert rules_of(noisy) == whole


@pytest.mark.parametrize("level_count", [40, 64, 200])
def test_skipping_words_by_their_summaries_misses_no_row(level_count):
    rng, size = np.random.default_rng(level_count), 9001
    x, z, town = rng.normal(size=size), rng.normal(size=size), rng.integers(level_count, size=size)
    score = x * z + rng.normal(size=level_count)[town] + rng.normal(size=size) * 0.2
    towns = np.where(rng.random(size) < 0.02, None, [f"t{number}" for number in town])
    columns = {"x": np.where(rng.random(size) < 0.02, np.nan, x), "z": z, "town": towns.tolist()}
    dataset = read_dataset(columns | {"y": [f"c{label}" for label in np.digitize(score, (-0.5, 0.5))]}, "y")
    rules, schema = rules_of(dataset).body.rules, dataset.schema
    assert len(rules) > 30
    for rule in rules:
        fires = np.ones(size, np.bool_)
        for atom in atoms(rule.condition):
            codes = dataset.table.columns[schema.positions[atom.input]]
            values = values_of(atom, schema[atom.input])
            fires &= (values.starts_inside != np.searchsorted(values.edges, codes) % 2) & ~np.isnan(codes)
        assert (rule.cover, rule.correct) == (fires.sum(), fires[dataset.answers == rule.answer].sum())


@pytest.mark.parametrize("seed", range(4))
def test_the_vote_count_knows_the_error_after_any_move(seed):
    rng, size, rule_count, classes = np.random.default_rng(seed), 150, 25, 2 + seed
    fires = rng.random((rule_count, size)) < 0.25
    labels, weights = rng.integers(classes, size=size, dtype=np.uint32), rng.random(size, np.float32)
    losses = (0.5 + rng.random((classes, classes))) * (1 - np.eye(classes))
    rules = np.zeros(rule_count, voting.RULE)
    # Few sizes of vote, so that classes often tie.
    rules["label"], rules["vote"] = (
        rng.integers(classes, size=rule_count),
        rng.choice([500, 1000], rule_count),
    )

    def error(selected):
        votes = (np.eye(classes)[rules["label"]].T * rules["vote"] * selected) @ fires
        return weights @ np.where(votes.any(axis=0), losses[votes.argmax(axis=0), labels], 1)

    rows = covers.Covers.of_rows([np.flatnonzero(own).astype(np.uint32) for own in fires])
    counted = voting.VoteCount.of(rules, rows, labels, weights, losses)
    voting.recount(counted, rng.random(rule_count) < 0.3)
    for moved in rng.integers(rule_count, size=20).tolist():
        now = error(rules["selected"])
        assert counted.error[0] == pytest.approx(now)
        changes = [error(rules["selected"] ^ move) - now for move in np.eye(rule_count, dtype=bool)]
        assert rules["change"] == pytest.approx(changes, abs=1e-6)
        voting.toggle(counted, moved)


@pytest.mark.parametrize(("size", "chosen"), [(100, [False, True]), (1_000_000, [True, False])])
def test_as_in_c50_a_large_score_is_too_coarse_to_part_close_rules(size, chosen):
    labels, weights = np.zeros(size, np.uint32), np.ones(size, np.float32)
    rows = covers.Covers.of_rows([np.arange(50, dtype=np.uint32)] * 2)
    pool = selection.Pool(np.zeros(2, np.int64), np.full(2, 900), np.array([10.05, 10.0]), rows)
    choice = selection.Selection(pool, labels, weights, 1 - np.eye(2), 0.1)
    choice.search(np.zeros(2, np.bool_), 2.0)
    assert choice.selected.tolist() == chosen


def test_levels_that_no_row_has_are_in_no_rule(noisy):
    *others, town = noisy.table.inputs
    wider = replace(town, levels=(*town.levels, *(f"new{n}" for n in range(5000))))
    model = rules_of(replace(noisy, table=replace(noisy.table, inputs=(*others, wider))))
    rules = to_text(model).partition("rules vote")[2]
    assert "town in" in rules and "new" not in rules


def test_threads_and_the_size_of_tasks_change_nothing(noisy, monkeypatch):
    whole = rules_of(noisy, threads=1)
    monkeypatch.setattr(candidates, "_GREATEST_TASK", 10_000)
    assert rules_of(noisy, threads=1) == rules_of(noisy, threads=3) == whole


def test_codes_of_four_bytes_give_the_same_rules(noisy, monkeypatch):
    short = rules_of(noisy)
    monkeypatch.setattr(layout, "_SHORT_CODES", 0)
    assert rules_of(noisy) == short


@pytest.mark.parametrize("limit", [1, 2, 6])
def test_a_limit_gives_better_rules_than_cutting_the_list_short(noisy, limit):
    limited, by_utility = rules_of(noisy, max_rules=limit), rules_of(noisy, utility_order=True)
    assert 0 < len(limited.body.rules) <= limit
    rules = by_utility.body.rules
    rivals = combinations(rules, 1) if limit == 1 else [rules[:limit]]
    errors = [
        evaluate(
            replace(limited, body=replace(limited.body, rules=rival, otherwise=Leaf(default))), noisy
        ).error
        for rival in rivals
        for default in range(3)
    ]
    assert evaluate(limited, noisy).error <= min(errors)


def test_a_limit_that_is_not_reached_changes_nothing(noisy):
    assert rules_of(noisy, max_rules=500) == rules_of(noisy)


def test_a_mistake_that_costs_nothing_is_made_freely():
    dataset = random_dataset(3)
    assert evaluate(rules_of(dataset, costs=((0.0, 0.0), (1.0, 0.0))), dataset).mean_cost == 0


def test_nothing_to_learn_leaves_only_the_default():
    model = rules_of(
        read_dataset({"x": [1.5, 1.5, 2.5, 2.5, 2.5], "y": list("abbab")}, "y"), utility_order=True
    )
    assert (model.body.rules, model.body.otherwise) == ((), Leaf(1, (2, 3)))


def test_the_command_learns_rules():
    text = run("train", PENGUINS, "--target", "species", "--rules").stdout
    assert "island = Biscoe and flipper_length_mm > 206 -> Gentoo (cover 122, correct 122" in text
