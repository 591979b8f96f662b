"""A table that is shortened for a tree gives the figures of the whole table."""

import numpy as np
import pytest
from pytest import approx

import c50compile
from c50compile.analysis.monitor import run as monitoring
from c50compile.analysis.scores import groups
from c50compile.analysis.scores.tallying import tallied
from tests.helpers.loans import loans

EARLIER, LATER = (loans(count, riskier=2.0, missing=0.3) for count in (6000, 5000))


def flat(value):
    if isinstance(value, dict):
        value = list(value.values())
    return [one for part in value for one in flat(part)] if isinstance(value, list | tuple) else [value]


@pytest.mark.parametrize("options", [{}, {"missing": "blend"}, {"algorithm": "cart", "max_leaves": 12}])
def test_evaluate_and_monitor_give_the_same_figures(options, monkeypatch):
    model = c50compile.train(EARLIER, "default", **options)
    weighted = LATER.assign(w=np.linspace(0.5, 3, len(LATER)))
    partly_labelled = LATER.assign(default=LATER["default"].mask(LATER.index % 3 == 0))
    lengths = []

    def noting(plan, dataset):
        lengths.append((shorter := tallied(plan, dataset)).table.row_count)
        return shorter

    def figures(shorten):
        for module in (groups, monitoring):
            monkeypatch.setattr(module, "tallied", shorten)
        results = (
            model.evaluate(LATER),
            model.evaluate(weighted, weight="w"),
            model.monitor(partly_labelled),
            model.monitor(LATER, baseline=EARLIER),
        )
        return flat([result.as_dict() for result in results])

    assert figures(noting) == approx(figures(lambda _, dataset: dataset))
    assert max(lengths) < len(LATER) * 0.7
