"""The scorer gives what the reference does, for every step from derived inputs to the decision."""

from dataclasses import replace

import pytest

from c50compile.data.table import Table
from c50compile.ir.factors import factor_outputs, has_factors
from c50compile.ir.reference import Reference
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from tests.helpers.scored_models import SCORED_KINDS, random_rows, scored_model


@pytest.mark.parametrize("kind", SCORED_KINDS)
@pytest.mark.parametrize("everything", [True, False])
def test_the_scorer_agrees_with_the_reference(kind, everything):
    for seed in range(12):
        model = scored_model(seed, kind)
        outputs = (
            replace(available_outputs(model), factors=2 * has_factors(model)) if everything else Outputs()
        )
        plan, rows, reference = lower(model, outputs), random_rows(model, 100), Reference(model)
        scores = Scorer(plan).score(Table.from_rows(model.schema.inputs, rows))
        for at, row in enumerate(rows):
            prediction = reference.predict(row)
            assert scores.answers[at] == pytest.approx(prediction.answer)
            if outputs.probabilities:
                assert list(scores.probabilities[at]) == pytest.approx(prediction.probabilities)
            if model.is_scorecard:
                assert scores.points[at] == prediction.points
            if outputs.factors:
                given = tuple(plan.factors[factor] for factor in scores.factors[at] if factor >= 0)
                assert given == factor_outputs(model, reference.factors(row), 2)
            if decision := reference.decision(row, prediction):
                assert model.decide.outcomes[scores.decisions[at]] == decision.outcome
                if outputs.reason:
                    assert plan.decision.reasons[scores.decision_reasons[at]] == decision.reason
