from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

import c50compile
from c50compile.analysis.evaluation import evaluate
from c50compile.data.table import Dataset, Table
from c50compile.ir.model import Committee, FlashBudget
from c50compile.ir.schema import Input, Kind, Target
from c50compile.language.printer import to_text
from c50compile.optimise.budget import fit_flash_budget
from c50compile.optimise.train import learn, options_for
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from tests.targets.c.tools import need, need_arm


def rings(seed, regression=False):
    """A boundary that takes many leaves to follow."""
    x, y = np.random.default_rng(seed).uniform(-1, 1, (2, 2500))
    table = Table((Input("x", Kind.NUMBER), Input("y", Kind.NUMBER)), (x, y), len(x))
    wave = np.sin(9 * np.hypot(x, y))
    return Dataset(
        table, Target("z", () if regression else ("in", "out")), wave if regression else (wave > 0) * 1.0
    )


def fitted(budget, cpu=None, regression=False, any_kind=False, **choices):
    dataset = rings(0, regression)
    options = options_for(dataset.target, **choices)
    return fit_flash_budget(dataset, options, FlashBudget(budget, cpu), any_kind=any_kind)


def flash(model):
    """As a plain `emit` writes it."""
    return CBackend().footprint(lower(model, Outputs())).flash


def test_more_flash_buys_accuracy():
    small, large = fitted(400), fitted(900)
    assert flash(small) <= 400 < flash(large) <= 900
    assert evaluate(large, rings(1)).error < evaluate(small, rings(1)).error - 0.03


def test_a_model_that_fits_is_left_alone():
    assert fitted(10**6) == replace(learn(rings(0), options_for(rings(0).target)), budget=FlashBudget(10**6))


def test_missing_values_are_routed_unless_blending_is_asked_for():
    assert fitted(2000).missing == "heaviest"
    assert fitted(2000, missing="blend").missing == "blend"


def test_the_budget_is_measured_for_a_named_core():
    need_arm()
    model = c50compile.loads(to_text(fitted(500, "cortex-m0plus")))
    assert 'budget 500 bytes on "cortex-m0plus"' in str(model)
    assert 450 < flash(model.definition) <= 500
    assert "--optimize size" in model.to_c()["model.h"]
    assert model.verify(to=["c"])


@pytest.mark.parametrize("choices", [{"rules": True}, {"trials": 5}])
def test_rules_and_committees(choices):
    assert 1000 < flash(fitted(1500, **choices)) <= 1500


def test_a_size_may_have_a_unit():
    table = {"x": np.arange(40.0), "y": np.arange(40) > 9}
    model = c50compile.train(table, "y", algorithm="c50", flash_budget="1.5 kB")
    assert model.definition.budget == FlashBudget(1536)
    with pytest.raises(C50Error, match='more than max_flash="10B"'):
        model.to_c(max_flash="10B")


def test_a_scorecard_fits_without_floating_point():
    need_arm()
    rows = np.random.default_rng(0).normal(size=(600, 6))
    table = {f"x{at}": column for at, column in enumerate(rows.T)} | {"y": rows.sum(axis=1) > 0}
    for cpu in (None, "cortex-m0plus"):
        model = c50compile.train(table, "y", algorithm="scorecard", flash_budget=1000, cpu=cpu)
        assert len(model.definition.body.members) > 1 and flash(model.definition) <= 1000
    assert "int32_t model_predict_score" in model.to_c()["model.h"] and model.verify(to=["c"])


def test_regression_on_avr_needs_no_double():
    need("avr-gcc")
    model = fitted(1500, "atmega328p", regression=True, algorithm="cart", max_leaves=8)
    assert flash(model) <= 1500
    assert {input.kind for input in model.schema.inputs} == {Kind.FLOAT32}


def test_a_budget_that_nothing_fits():
    with pytest.raises(C50Error, match="no model fits in 2 bytes; the smallest takes"):
        fitted(2)


@pytest.mark.parametrize("weights", ["balanced", "in:1.1"])
def test_class_weights(weights):
    assert 400 < flash(fitted(2000, class_weights=weights)) <= 2000


def test_a_committee_is_chosen_where_it_does_best():
    rows = np.random.default_rng(0).normal(size=(2000, 6))
    table = {f"x{at}": column for at, column in enumerate(rows.T)} | {"y": rows.sum(axis=1) > 0}
    train, test = ({name: column[part] for name, column in table.items()} for part in np.s_[:600, 600:])
    best = c50compile.train(train, "y", flash_budget=3000)
    tree = c50compile.train(train, "y", flash_budget=3000, algorithm="c50")
    assert isinstance(best.definition.body, Committee) and flash(best.definition) <= 3000
    assert best.evaluate(test).error < tree.evaluate(test).error - 0.03


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(8), HistGradientBoostingClassifier(max_iter=30)]
)
def test_an_imported_model_is_cut_back(estimator):
    dataset = rings(0)
    rows = np.column_stack(dataset.table.columns)
    model = c50compile.from_sklearn(
        estimator.set_params(random_state=0).fit(rows, dataset.answers.astype(int))
    )
    table = {"x0": rows[:, 0], "x1": rows[:, 1], "target": dataset.answers.astype(int)}
    small = c50compile.loads(str(model.refit(table, flash_budget=2000)))
    assert 1500 < flash(small.definition) <= 2000 < flash(model.definition)
    assert small.evaluate(table).error < 0.2


def test_a_model_that_outgrows_its_budget_is_pointed_out(caplog):
    c50compile.loads(to_text(replace(fitted(1200), budget=FlashBudget(500)))).to_c()
    assert "more than the model's budget of 500 bytes" in "\n".join(caplog.messages)


@pytest.mark.parametrize(("line", "message"), [("0 bytes", "above 0"), ("9 bytes on z80", "the cores are")])
def test_a_wrong_budget_is_refused(line, message):
    with pytest.raises(C50Error, match=message):
        c50compile.loads(f"c50 2\ntarget y: a, b\nbudget {line}\ntree {{ always -> a }}").to_c()
