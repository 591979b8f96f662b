"""What a refit moved, measured on the rows that it was given."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from c50compile.data.table import Dataset, Floats
from c50compile.ir.model import Definition
from c50compile.ir.schema import Level, level_text
from c50compile.learn.arrays import Ints
from c50compile.plan.lower import available_outputs, lower
from c50compile.plan.plan import Outputs
from c50compile.scoring.scorer import Scorer
from c50compile.support.phrasing import counted, listed, shown

_CELLS_AT_ONCE = 2**22
_MOST_LISTED = 5
_NOTICEABLE = 5e-4  # Of a probability, or of the spread of a numeric target.


def changes(before: Definition, after: Definition, dataset: Dataset) -> Iterator[str]:
    """Lines for the user: the classes and decisions that changed, and the leaves or rules that moved most."""
    classes, event, count = before.schema.target.classes, before.event_class, dataset.table.row_count
    has_reasons = available_outputs(before).reason
    plans = [lower(model, Outputs(bool(classes), reason=has_reasons)) for model in (before, after)]
    places = plans[0].reasons or ("all rows",)
    scorers, step = list(map(Scorer, plans)), _CELLS_AT_ONCE // max(4, len(classes))
    answers, decisions = Counter[tuple[int, int]](), Counter[tuple[int, int]]()
    sizes = np.ones(count) if dataset.tally is None else dataset.tally.rows
    # By the old model's reason: its rows, and the sums of their old and new scores.
    sums = np.zeros((3, len(places)))
    for start in range(0, count, step):
        old, new = (scorer.score(dataset.table.take(slice(start, start + step))) for scorer in scorers)
        rows = sizes[start : start + step]
        reasons = np.zeros(len(old.answers), np.intp) if old.reasons is None else old.reasons
        scores = [old.answers, new.answers]
        if old.probabilities is not None and new.probabilities is not None:
            answers.update(_moves(old.answers, new.answers, rows))
            at = np.arange(len(old.answers)), old.answers if event is None else event
            scores = [old.probabilities[at], new.probabilities[at]]
        if old.decisions is not None and new.decisions is not None:
            decisions.update(_moves(old.decisions, new.decisions, rows))
        sums += [np.bincount(reasons, own * rows, sums.shape[1]) for own in (np.ones(len(rows)), *scores)]

    if classes:
        yield _moved("class", answers, classes, dataset.row_count)
    if before.decide is not None:
        yield _moved("decision", decisions, before.decide.outcomes, dataset.row_count)
    rows, (olds, news) = sums[0], sums[1:] / np.maximum(sums[0], 1)
    distances, form = np.abs(news - olds), ".1%" if classes else ".5g"
    (moved,) = np.nonzero(distances > _NOTICEABLE * (1 if classes else _deviation(dataset, sizes)))
    score = "answer"
    if classes:
        score = f"probability of {'the old class' if event is None else shown(level_text(classes[event]))}"
    yield f"the mean {score} " + ("moved most at:" if len(moved) else "has not moved")
    for place in moved[np.argsort(-(distances * rows)[moved], kind="stable")[:_MOST_LISTED]].tolist():
        move = f"{olds[place]:{form}} to {news[place]:{form}}"
        yield f"  {places[place]}: {move} ({counted(rows[place], 'row')})"


def _deviation(dataset: Dataset, rows: Floats) -> float:
    squares = (dataset.answers - np.average(dataset.answers, weights=rows)) ** 2
    return float(np.average(squares + dataset.spreads, weights=rows) ** 0.5)


def _moves(old: Ints, new: Ints, rows: Floats) -> Counter[tuple[int, int]]:
    moves = Counter[tuple[int, int]]()
    for before, after, count in zip(*(own[old != new].tolist() for own in (old, new, rows)), strict=True):
        moves[before, after] += int(count)
    return moves


def _moved(what: str, moves: Counter[tuple[int, int]], names: Sequence[Level], count: int) -> str:
    if not moves:
        return f"no row changes {what}"
    words = [shown(level_text(name)) for name in names]
    commonest = sorted(moves.items(), key=lambda pair: (-pair[1], pair[0]))
    ways = [f"{rows:,} from {words[old]} to {words[new]}" for (old, new), rows in commonest]
    return f"the {what} changes on {moves.total():,} of {counted(count, 'row')}: {listed(ways)}"
