"""How badly a model does on some rows, by the measure that its learner tries to keep low."""

import numpy as np

from c50compile.data.table import Dataset
from c50compile.ir.model import Costs, Definition
from c50compile.learn.weights import weighted_by_class
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer


def costs_in_effect(model: Definition) -> Costs | None:
    """A threshold decides as these costs would."""
    if model.threshold is None:
        return model.costs
    false_alarm, miss = model.threshold.probability, 1 - model.threshold.probability
    return ((0.0, miss), (false_alarm, 0.0)) if model.threshold.label else ((0.0, false_alarm), (miss, 0.0))


def total_loss(model: Definition, dataset: Dataset) -> float:
    """The squared error, the cost, or the weight of the wrong rows."""
    answers = Scorer(lower(model, Outputs(decision=False))).score(dataset.table).answers
    if dataset.target.is_regression:
        losses = (answers - dataset.answers) ** 2
    else:
        costs = np.array(costs_in_effect(model) or 1 - np.eye(len(dataset.target.classes)))
        losses = costs[answers, dataset.answers.astype(np.intp)]
    weights = weighted_by_class(dataset, model.class_weights).weights
    return float(np.sum(losses if weights is None else losses * weights))
