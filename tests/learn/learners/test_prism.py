"""What makes PRISM the algorithm that it is named for."""

import numpy as np

from c50compile.analysis.evaluation import evaluate
from c50compile.language.printer import condition_text
from tests.learn.samples import (
    category,
    dataset_of,
    example,
    fit,
    training_error,
)


def test_prism_covers_the_weather():
    weather = example("weather", "play")
    model = fit(weather, "prism")
    assert [(condition_text(rule.condition), rule.answer, rule.cover) for rule in model.body.rules[:4]] == [
        ("outlook = sunny and humidity = high", 0, 3),
        ("outlook = rain and wind = strong", 0, 2),
        ("outlook = overcast", 1, 4),
        ("humidity = normal and wind = weak", 1, 4),
    ]
    assert all(rule.cover == rule.correct for rule in model.body.rules)
    assert evaluate(model, weather).error == 0


def test_prism_learns_parity_and_keeps_to_its_minimum_cover_on_noise():
    random = np.random.default_rng(0)
    columns = {category(name, 2): random.integers(2, size=600) for name in "pqrstuvw"}
    assert training_error(dataset_of(columns, sum(list(columns.values())[:3]) % 2), "prism") == 0
    rules = fit(dataset_of(columns, random.integers(2, size=600)), "prism", min_cover=20).body.rules
    assert 0 < len(rules) <= 30 and min(rule.correct for rule in rules) >= 20
