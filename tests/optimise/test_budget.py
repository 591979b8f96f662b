import numpy as np
import pytest

from c50compile.analysis.evaluation import evaluate
from c50compile.data.table import Dataset, Table
from c50compile.ir.schema import Input, Kind, Target
from c50compile.optimise.budget import fit_flash_budget
from c50compile.optimise.train import learn, options_for
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support.errors import C50Error
from c50compile.targets.c.backend import CBackend
from tests.targets.c.tools import need, need_arm

ESTIMATED = CBackend("size")


def rings(seed, regression=False):
    """A boundary that takes many leaves to follow."""
    x, y = np.random.default_rng(seed).uniform(-1, 1, (2, 2500))
    table = Table((Input("x", Kind.NUMBER), Input("y", Kind.NUMBER)), (x, y), len(x))
    wave = np.sin(9 * np.hypot(x, y))
    return Dataset(
        table, Target("z", () if regression else ("in", "out")), wave if regression else (wave > 0) * 1.0
    )


def fitted(budget, backend=ESTIMATED, regression=False, **choices):
    dataset = rings(0, regression)
    return fit_flash_budget(dataset, options_for(dataset.target, **choices), budget, backend)


def flash(model, backend=ESTIMATED):
    return backend.footprint(lower(model, Outputs())).flash


def test_more_flash_buys_accuracy():
    small, large = fitted(600), fitted(1200)
    assert flash(small) <= 600 < flash(large) <= 1200
    assert evaluate(large, rings(1)).error < evaluate(small, rings(1)).error - 0.03


def test_a_model_that_fits_is_left_alone():
    assert fitted(10**6) == learn(rings(0), options_for(rings(0).target))


def test_missing_values_are_routed_unless_blending_is_asked_for():
    assert fitted(2000).missing == "heaviest"
    assert fitted(2000, missing="blend").missing == "blend"


def test_the_budget_is_measured_for_a_named_core():
    need_arm()
    backend = CBackend("size", cpu="cortex-m0plus")
    assert 700 < flash(fitted(800, backend), backend) <= 800


@pytest.mark.parametrize("choices", [{"rules": True}, {"trials": 5}])
def test_rules_and_committees(choices):
    assert 1000 < flash(fitted(1500, **choices)) <= 1500


def test_regression_on_avr_needs_no_double():
    need("avr-gcc")
    model = fitted(1500, CBackend("size", cpu="atmega328p"), regression=True, algorithm="cart", max_leaves=8)
    assert flash(model, CBackend("size", "float32", cpu="atmega328p")) <= 1500


def test_a_budget_that_nothing_fits():
    with pytest.raises(C50Error, match="no model fits in 2 bytes; the smallest takes"):
        fitted(2)


@pytest.mark.parametrize("weights", ["balanced", "in:1.1"])
def test_class_weights(weights):
    assert 400 < flash(fitted(2000, class_weights=weights)) <= 2000
