"""Scoring a table of any size, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from c50compile.data.columns import Copied
from c50compile.data.names import find_columns
from c50compile.data.options import ReadOptions
from c50compile.data.reading import TableReader
from c50compile.data.sources.base import BATCH_CELLS, Source
from c50compile.data.table import Floats
from c50compile.data.writing import Columns
from c50compile.ir.schema import level_text
from c50compile.plan.plan import Plan, refuse_collisions
from c50compile.scoring.scorer import Scorer, Scores

_SQL_TYPES = {bool: "BOOLEAN", int: "BIGINT", str: "VARCHAR"}


class Scored(NamedTuple):
    names: list[str]
    types: list[str]  # In SQL.
    batches: Iterator[Columns]


@contextmanager
def scored(plan: Plan, data: Any, keep: Sequence[str], options: ReadOptions) -> Iterator[Scored]:
    """The kept columns of `data`, and then the plan's outputs."""
    scorer = Scorer(plan)
    reader = TableReader(plan.schema, options, tested=scorer.tested)
    outputs = plan.outputs.column_names(plan.schema)
    with reader.opened(data) as source:
        kept = list(dict.fromkeys(find_columns(keep, source.names, source.label)))
        names = [source.names[position] for position in kept]
        refuse_collisions(outputs, names)
        types = [*map(source.stored_type, kept), *_output_types(plan)]
        yield Scored(names + outputs, types, _batches(scorer, reader, source, kept, len(outputs)))


def _output_types(plan: Plan) -> list[str]:
    classes = plan.schema.target.classes
    return [
        _SQL_TYPES[type(classes[0])] if classes else "DOUBLE",
        *["DOUBLE"] * (len(classes) if plan.outputs.probabilities else 0),
        *(["VARCHAR"] if plan.outputs.reason else []),
    ]


def _batches(
    scorer: Scorer, reader: TableReader, source: Source, kept: list[int], output_count: int
) -> Iterator[Columns]:
    size = max(1, BATCH_CELLS // output_count)  # With many classes, the output is far wider than the input.
    labels, reasons = list(map(level_text, scorer.plan.schema.target.classes)), list(scorer.plan.reasons)
    for table, batch in reader.batches(source, kept):
        copies = [batch.exact(at) if batch.exact else Copied.of(batch.column(at)) for at in kept]
        for start in range(0, max(1, table.row_count), size):
            rows = slice(start, start + size)
            scores = scorer.score(table if table.row_count <= size else table.take(rows))
            outputs = _output_columns(scores, labels, reasons)
            yield [*(copy.take(rows) for copy in copies), *outputs]


def _output_columns(scores: Scores, labels: list[str], reasons: list[str]) -> Columns:
    columns: list[Copied | Floats] = [Copied(labels, scores.answers) if labels else scores.answers[:, None]]
    if scores.probabilities is not None:
        columns.append(scores.probabilities)
    if scores.reasons is not None:
        columns.append(Copied(reasons, scores.reasons).take(slice(None)))
    return columns
