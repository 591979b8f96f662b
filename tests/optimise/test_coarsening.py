import numpy as np
import pytest

from c50compile.language.parser import parse
from c50compile.language.printer import to_text
from c50compile.optimise.coarsening import ShortCuts, with_coarse_votes
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.targets.c.backend import CBackend
from tests.learn.samples import answers, dataset_of, every_kind, fit, number


def flash(model):
    return CBackend("size").footprint(lower(model, Outputs())).flash


@pytest.mark.parametrize("choices", [{}, {"rules": True}, {"bins": "mdlp"}, {"trials": 4}], ids=str)
def test_short_cuts_change_no_training_row(choices):
    dataset = every_kind(3, rows=1500)
    singles = dataset.table.columns[1]
    singles[:] = singles.astype(np.float32)  # As reading a table leaves them.
    model = fit(dataset, "c50", **choices)
    short = parse(to_text(ShortCuts(dataset.table).of(model)))
    assert to_text(short) != to_text(model)
    assert (answers(short, dataset.table) == answers(model, dataset.table)).all()


@pytest.mark.parametrize(
    ("low", "high", "cut"),
    [(0.05, 0.06, 0.0546875), (-0.3, 0.1, -0.25), (0, 0.1, 0), (-3.3, -3, -3.25), (5e-324, 1e-323, 5e-324)],
)
def test_a_cut_has_the_fewest_bits(low, high, cut):
    dataset = dataset_of({number("x"): [low, high] * 9}, [0, 1] * 9)
    short = ShortCuts(dataset.table).of(fit(dataset, "cart"))
    assert short.body.nodes[0].branches[0].condition.value == cut


@pytest.mark.parametrize("choices", [{}, {"costs": "a,b:5;c,b:5"}], ids=str)
def test_coarse_votes_save_flash_and_keep_the_error(choices):
    dataset = every_kind(3, rows=4000)
    train, test = dataset.take(slice(1500)), dataset.take(slice(1500, None))
    model = ShortCuts(train.table).of(fit(train, "c50", trials=8, early_stopping=False, **choices))
    coarse = parse(to_text(with_coarse_votes(model)))
    assert flash(coarse) < 0.8 * flash(model)
    exact_error, error = (np.mean(answers(own, test.table) != test.answers) for own in (model, coarse))
    assert error == pytest.approx(exact_error, abs=0.015)
