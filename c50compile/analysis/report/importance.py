"""How much a model leans on each input: what it loses when that input's values are shuffled among the rows
(Breiman, "Random forests", 2001)."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from c50compile.analysis.scores.counts import ScoreCounts
from c50compile.data.derived import with_derived
from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.model import Definition
from c50compile.ir.size import size_of, used_inputs
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.scoring.scores import Scores
from c50compile.support import progress

# Each input is given about so many shuffled rows: a small table several times over, a large one in part.
_MOST_ROWS = 50_000
_FEWEST_ROWS = 2_000
_MOST_WALKS = 50_000_000  # Rows, times inputs, times members.
_MOST_SHUFFLES = 10


class Effect(NamedTuple):
    loss: float  # In the measure's own units; below 0 if the shuffled rows did better.
    changed: float  # The share of rows with another decision, or if the model makes none, another answer.


@dataclass(frozen=True)
class Importance:
    measure: str  # "AUC", "error" or "RMSE".
    rows: int
    shuffles: int
    effects: dict[str, Effect]  # By input.


def permutation_importance(model: Definition, dataset: Dataset) -> Importance:
    """Derived inputs are worked out again from a shuffled operand. One is also shuffled on its own."""
    used, random = used_inputs(model), np.random.default_rng(0)
    walks = max(1, len(used) * size_of(model).members)
    room = min(_MOST_ROWS, max(_FEWEST_ROWS, _MOST_WALKS // walks))
    sample = _sample(dataset, model.event_class, room, random)
    count, total = sample.table.row_count, dataset.table.row_count
    shuffles = min(_MOST_SHUFFLES, room // count)
    # The values come from all the rows, since the sample may hold more than its share of events.
    chances = None if dataset.weights is None else dataset.weights / dataset.weights.sum()
    donors = [random.choice(total, count, chances is not None, chances) for _ in range(shuffles)]
    measure, loss = _loss(model, sample)
    scorer = Scorer(lower(model, Outputs(probabilities=measure == "AUC", points=False)))
    before = scorer.score(sample.table)
    loss_before, effects = loss(before), {}

    def effect(position: int, values: Floats) -> Effect:
        after = scorer.score(_with_column(sample.table, position, values))
        differs = (
            after.answers != before.answers if model.decide is None else after.decisions != before.decisions
        )
        return Effect(loss(after) - loss_before, float(np.average(differs, weights=sample.weights)))

    for done, position in enumerate(used):
        progress.report("shuffling the inputs", done / len(used))
        found = [effect(position, dataset.table.columns[position][rows]) for rows in donors]
        effects[model.schema.inputs[position].name] = Effect(*map(statistics.fmean, zip(*found, strict=True)))
    progress.report("shuffling the inputs", 1)
    return Importance(measure, count, shuffles, effects)


def _sample(dataset: Dataset, event: int | None, size: int, random: np.random.Generator) -> Dataset:
    """Rare events are kept, up to half of the sample, and the weights make up for it."""
    if dataset.table.row_count <= size:
        return dataset
    is_event = dataset.answers == event
    weights = np.ones(len(is_event)) if dataset.weights is None else dataset.weights.copy()
    fewer, more = sorted((np.flatnonzero(is_event), np.flatnonzero(~is_event)), key=len)
    taken, chosen = min(len(fewer), size // 2), []
    for rows, count in ((fewer, taken), (more, size - taken)):
        weights[rows] *= len(rows) / max(1, count)
        chosen.append(random.choice(rows, count, replace=False))
    return replace(dataset, weights=weights).take(np.concatenate(chosen))


def _loss(model: Definition, dataset: Dataset) -> tuple[str, Callable[[Scores], float]]:
    """The measure's name, and a figure that rises as it gets worse."""
    truth, event = dataset.answers, model.event_class
    weights = np.ones(len(truth)) if dataset.weights is None else dataset.weights

    def rmse(scores: Scores) -> float:
        # hypot neither overflows nor vanishes, as squares would.
        return float(np.hypot.reduce((scores.answers - truth) * np.sqrt(weights / weights.sum()), initial=0))

    def error(scores: Scores) -> float:
        return float(np.average(scores.answers != truth, weights=weights))

    def less_auc(scores: Scores) -> float:
        assert scores.probabilities is not None
        return -ScoreCounts.of_rows(scores.probabilities[:, event], truth == event, weights, weights).auc

    if dataset.target.is_regression:
        return "RMSE", rmse
    return ("AUC", less_auc) if 0 < np.count_nonzero(truth == event) < len(truth) else ("error", error)


def _with_column(table: Table, position: int, values: Floats) -> Table:
    """The inputs up to this one are taken as given, so that only later ones are derived again."""
    given = max(position + 1, sum(input.formula is None for input in table.inputs))
    columns = [*table.columns[:position], values, *table.columns[position + 1 : given]]
    return replace(table, columns=with_derived(table.inputs, columns, table.row_count))
