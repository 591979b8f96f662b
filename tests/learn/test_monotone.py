"""Learned trees obey --monotone, as judged by scoring rows."""

import logging
from dataclasses import replace

import numpy as np
import pytest

import c50compile
from c50compile.analysis.check.findings import check
from c50compile.ir.reference import Reference
from c50compile.ir.size import size_of
from c50compile.language.parser import parse
from c50compile.language.printer import fingerprint, to_text
from c50compile.optimise.sizes import models_by_size
from c50compile.optimise.train import options_for
from c50compile.support.errors import C50Error
from tests.learn.samples import columns_tested, dataset_of, every_kind, fit, from_counts, number

WAYS = {"number": "up", "whole": "down", "grade": "up", "flag": "down"}


def wrong_ways(model, dataset):
    """The inputs that go the wrong way in some row, as its value sweeps those of the table."""
    reference, rows, event, wrong = Reference(model), dataset.table.rows(), model.event_class, set()
    for name, way in WAYS.items():
        at = model.schema.positions[name]
        codes = np.unique(dataset.table.columns[at])
        values = [
            dataset.table.inputs[at].decode(code) for code in codes[codes == codes][:: 1 + len(codes) // 12]
        ]
        for row in rows[:40]:
            found = [reference.predict((*row[:at], value, *row[at + 1 :])) for value in values]
            steps = np.diff([p.answer if event is None else p.probabilities[event] for p in found])
            wrong |= {name} if ((steps if way == "up" else -steps) < -1e-12).any() else set()
    return wrong


@pytest.mark.parametrize(
    ("algorithm", "classes", "choices"),
    [
        ("cart", "ab", {"prune": "none"}),
        ("cart", "ab", {"event": "a", "costs": "a,b:2"}),
        ("cart", "", {"alpha": 0.002}),
        ("segments", "ab", {}),
        ("segments", "ab", {"event": "a"}),
        ("scorecard", "ab", {}),
        ("scorecard", "ab", {"event": "a"}),
    ],
)
def test_the_model_obeys_and_check_proves_it(algorithm, classes, choices):
    dataset = every_kind(3, classes=classes)
    free, model = (fit(dataset, algorithm, monotone=ways, **choices) for ways in (None, WAYS))
    assert wrong_ways(free, dataset) and not wrong_ways(model, dataset)
    assert parse(to_text(model)) == model and dict(model.monotone).items() >= WAYS.items()
    assert not {each.kind for each in check(to_text(model)).findings} - {"unused"}
    assert 'Proved monotone: "number" up, ' in "\n".join(check(to_text(model)).notes)
    broken = check(to_text(replace(free, monotone=model.monotone))).errors
    assert {name for name in WAYS for error in broken if name in error.message} >= wrong_ways(free, dataset)


@pytest.mark.parametrize("algorithm", ["cart", "compact", "segments"])
@pytest.mark.parametrize("event", ["a", "b"])
def test_no_test_is_spent_on_the_wrong_way(algorithm, event):
    x, weak = np.random.default_rng(0).random((2, 1000))
    dataset = dataset_of({number("x"): x, number("weak"): weak}, 3 * x + weak < 2)
    monotone = {"x": "up" if event == "b" else "down"}
    assert columns_tested(fit(dataset, algorithm, max_leaves=2, event=event, monotone=monotone)) == ["weak"]


def test_leaves_in_the_wrong_order_share_their_mean_and_keep_their_counts():
    dataset = dataset_of({number("x"): [1] * 10 + [2] * 30 + [3] * 10}, [2] * 10 + [0] * 30 + [9] * 10, ())
    model = fit(dataset, "cart", prune="none", monotone={"x": "up"})
    assert [(leaf.answer, leaf.counts) for leaf in model.body.nodes[1:]] == [(0.5, (40,)), (9, (10,))]
    assert fingerprint(model) == fingerprint(replace(model, monotone=()))


@pytest.mark.parametrize(
    ("classes", "choices", "message"),
    [
        ("ab", {"monotone": {"numbr": "up"}}, 'no input "numbr"; did you mean "number"'),
        ("ab", {"monotone": {"number": "rising"}}, "must be up, down or any"),
        ("ab", {"monotone": {"colour": "up"}}, "have no order"),
        ("abc", {"monotone": WAYS}, "needs two classes or a number"),
        ("ab", {"monotone": WAYS, "missing": "blend"}, "could break it"),
        ("ab", {"monotone": WAYS, "rules": True}, "applies to trees"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(classes, choices, message):
    with pytest.raises(C50Error, match=message):
        fit(every_kind(0, rows=30, classes=classes), "cart", **choices)


def test_a_refit_that_breaks_a_direction_says_so(caplog):
    rows = {"x": [0] * 20 + [1] * 20, "y": [0.5] * 20 + [2.5] * 20}
    model = c50compile.train(rows, "y", algorithm="cart", monotone={"x": "up"})
    with caplog.at_level(logging.WARNING, "c50compile"):
        model.refit(rows)
        assert not "\n".join(caplog.messages)
        model.refit(rows | {"y": rows["y"][::-1]})
    assert "this breaks `monotone x up`: as x rises, the answer falls from 2.5 to 0.5" in "\n".join(
        caplog.messages
    )
    with pytest.raises(C50Error, match="cannot grow"):
        c50compile.loads(to_text(fit(from_counts([[9, 1]]), "c50"))).refit(
            {"x": ["v"], "y": ["a"]}, grow=True, algorithm="scorecard"
        )


@pytest.mark.parametrize("algorithm", ["cart", "segments", "scorecard"])
def test_every_size_that_a_budget_chooses_from_obeys(algorithm):
    dataset = every_kind(4, rows=600, classes="ab")
    models = models_by_size(dataset, options_for(dataset.target, algorithm=algorithm, monotone=WAYS))
    assert size_of(models[0]).leaves < size_of(models[-1]).leaves
    assert not any(check(to_text(model)).errors for model in models)
