"""Running emitted SQL on rows of ours, and reading its answers."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache
from operator import itemgetter
from typing import Any

from c50compile.engines.columns import Column
from c50compile.engines.engine import Engine, Result
from c50compile.ir.schema import Level, Row, Schema
from c50compile.support.errors import C50Error
from c50compile.targets.base import Answers, Score
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import refuse_unfit_columns
from c50compile.targets.sql.spelling import Spelling
from c50compile.verify.sql.emitted import Emitted
from c50compile.verify.sql.storage import storage_of

ROW_NUMBER = "c50_row_number"


def input_columns(schema: Schema, rows: Sequence[Row], types: Mapping[str, ColumnType] = {}) -> list[Column]:
    """`types` are those of the user's columns, by name."""
    stored = (storage_of(input, types.get(input.name, ColumnType.ANY)) for input in schema.inputs)
    return [
        Column(input.name, storage.type, [storage.cell(row[at]) for row in rows])
        for at, (input, storage) in enumerate(zip(schema.inputs, stored, strict=True))
    ]


def scorer(engine: Engine, emitted: Emitted, schema: Schema, types: Mapping[str, ColumnType]) -> Score:
    """The schema's inputs have the names of the columns that the SQL reads."""
    text = emitted.text.lower()
    named = {input.name for input in schema.inputs if _is_named(engine.dialect, input.name, text)}
    sql_for = cache(lambda table: emitted.query(table, f"t.{ROW_NUMBER}"))

    def score(rows: Sequence[Row]) -> Answers:
        columns = [column for column in input_columns(schema, rows, types) if column.name in named]
        result = engine.query_over([*columns, Column(ROW_NUMBER, "whole", range(len(rows)))], sql_for)
        result.rows.sort(key=itemgetter(result.columns.index(ROW_NUMBER)))
        return answers_in(result, schema, engine.version)

    return score


def _is_named(dialect: Dialect, name: str, text: str) -> bool:
    """An input that is never tested is left out, since it may have a name that the engine refuses."""
    spelling = Spelling(dialect)
    try:
        refuse_unfit_columns(dialect, [name])
        spellings = [spelling.name(name, qualified=qualified) for qualified in (True, False)]
    except C50Error:
        return False
    return any(release_breaks(spelled).lower() in text for spelled in (name, *spellings))


def answers_in(result: Result, schema: Schema, note: str) -> Answers:
    """The outputs are the columns after the row number."""
    first = result.columns.index(ROW_NUMBER) + 1
    names, classes = result.columns[first:], schema.target.classes
    has_reason = len(names) > 1 and len(names) != 1 + len(classes)
    if len(classes) == 1:
        has_reason = len(names) > 1 and names[-1].endswith("reason")
    probability_count = len(names) - 1 - has_reason
    if probability_count not in (0, len(classes)):
        raise C50Error(f"the query's outputs ({', '.join(names)}) are not those of this model")
    shares = slice(first + 1, first + 1 + probability_count)
    return Answers(
        [_prediction(row[first], classes) for row in result.rows],
        [row[shares] for row in result.rows] if probability_count else None,
        [row[-1] for row in result.rows] if has_reason else None,
        note,
    )


def _prediction(value: Any, classes: Sequence[Level]) -> Any:
    if not classes:
        return float(value) if isinstance(value, int | Decimal) else value
    # Several engines have only 0 and 1 for booleans.
    return bool(value) if isinstance(classes[0], bool) and value in (0, 1) else value
