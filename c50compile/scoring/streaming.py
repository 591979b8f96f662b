"""Scoring a table of any size, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data import arrow
from c50compile.data.conversion import arrow_of
from c50compile.data.names import find_columns
from c50compile.data.options import ReadOptions
from c50compile.data.reading import TableReader
from c50compile.data.sources.base import BATCH_CELLS, RowBatch, RowSource
from c50compile.data.spelling import Unreadable
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.scoring.lookup import Positions
from c50compile.scoring.scorer import Scorer
from c50compile.scoring.scores import Scores
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option, shown


@contextmanager
def scored(
    plan: Plan, data: Any, keep: Sequence[str], options: ReadOptions
) -> Iterator[Iterator[pa.RecordBatch]]:
    """Batches of the kept columns of `data`, and then the plan's outputs. There is at least one."""
    scorer = Scorer(plan)
    reader = TableReader(plan.schema, options, tested=scorer.tested)
    outputs = plan.outputs.column_names(plan.schema)
    with reader.opened(data) as source:
        kept = list(dict.fromkeys(find_columns(keep, source.names, source.label)))
        names = [source.names[position] for position in kept]
        refuse_collisions(outputs, names)
        yield _batches(scorer, reader, source, kept, names + outputs)


def _batches(
    scorer: Scorer, reader: TableReader, source: RowSource, kept: list[int], names: list[str]
) -> Iterator[pa.RecordBatch]:
    # With many classes, the output is far wider than the input.
    size = max(1, BATCH_CELLS // (len(names) - len(kept)))
    columns = _OutputColumns(scorer.plan)
    for table, batch in reader.batches(source, kept):
        copies = [_copied(source, batch, position) for position in kept]
        for start in range(0, max(1, table.row_count), size):
            rows = slice(start, start + size)
            scores = scorer.score(table if table.row_count <= size else table.take(rows))
            outputs = columns.of(scores)
            yield pa.RecordBatch.from_arrays([*(copy[rows] for copy in copies), *outputs], names)


def _copied(source: RowSource, batch: RowBatch, position: int) -> pa.Array:
    try:
        return arrow_of(batch.values(position))
    except Unreadable as fault:
        name = shown(source.names[position])
        raise C50Error(f"{source.label}: {name} holds {fault}; leave it out of {option('keep')}") from None


def _array(levels: Sequence[Any]) -> pa.Array:
    is_text = not levels or isinstance(levels[0], str)
    return arrow.texts(levels) if is_text else arrow.from_numpy(np.array(levels))


class _OutputColumns:
    """Makes the columns of a plan's outputs, in the order of their names."""

    def __init__(self, plan: Plan) -> None:
        self._labels, self._reasons = _array(plan.schema.target.classes), _array(plan.reasons)
        self._outcomes = _array(plan.decision.schema.target.classes if plan.decision else ())
        self._decision_reasons = _array(plan.decision.reasons if plan.decision else ())
        self._factors = _array(plan.factors)

    def of(self, scores: Scores) -> Iterator[pa.Array]:
        yield _chosen(self._labels, scores.answers) if len(self._labels) else arrow.from_numpy(scores.answers)
        if scores.points is not None:
            yield arrow.from_numpy(scores.points)
        if scores.probabilities is not None:
            yield from map(arrow.from_numpy, scores.probabilities.T)
        for texts, positions in (
            (self._reasons, scores.reasons),
            (self._outcomes, scores.decisions),
            (self._decision_reasons, scores.decision_reasons),
        ):
            if positions is not None:
                yield _chosen(texts, positions)
        for positions in () if scores.factors is None else scores.factors.T:
            yield _chosen(self._factors, positions, positions < 0)


def _chosen(values: pa.Array, positions: Positions, missing: NDArray[np.bool_] | None = None) -> pa.Array:
    return pa.DictionaryArray.from_arrays(arrow.from_numpy(positions, missing), values)
