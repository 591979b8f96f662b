"""Running emitted SQL on rows of ours, and reading its answers."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import Any

from c50compile.engines.columns import TableColumn
from c50compile.engines.engine import Engine, Result
from c50compile.ir.schema import Level, Row, Schema
from c50compile.support.errors import C50Error
from c50compile.targets.base import Answers, Score
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import refuse_unfit_columns
from c50compile.targets.sql.spelling import Spelling
from c50compile.verify.answer_key import OneOutput
from c50compile.verify.sql.emitted import Emitted
from c50compile.verify.sql.storage import storage_of

ROW_NUMBER = "c50_row_number"


def input_columns(
    schema: Schema, rows: Sequence[Row], types: Mapping[str, ColumnType] = {}
) -> list[TableColumn]:
    """`types` are those of the user's columns, by name."""
    stored = (storage_of(input, types.get(input.name, ColumnType.ANY)) for input in schema.given)
    return [
        TableColumn(input.name, storage.type, [storage.cell(row[at]) for row in rows])
        for at, (input, storage) in enumerate(zip(schema.given, stored, strict=True))
    ]


def scorer(engine: Engine, emitted: Emitted, schema: Schema, types: Mapping[str, ColumnType]) -> Score:
    """The schema's inputs have the names of the columns that the SQL reads."""
    text, gives = emitted.text.lower(), emitted.gives(schema)
    named = {input.name for input in schema.given if _is_named(engine.dialect, input.name, text)}
    sql_for = cache(lambda table: emitted.query(table, f"t.{ROW_NUMBER}"))

    def score(rows: Sequence[Row]) -> Answers:
        columns = [column for column in input_columns(schema, rows, types) if column.name in named]
        result = engine.query_over([*columns, TableColumn(ROW_NUMBER, "whole", range(len(rows)))], sql_for)
        result.rows.sort(key=itemgetter(result.columns.index(ROW_NUMBER)))
        return answers_in(result, schema, engine.version, gives)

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


def answers_in(result: Result, schema: Schema, note: str, gives: str | None = None) -> Answers:
    """The outputs are the columns after the row number. `gives` names the one of an expression."""
    first, classes = result.columns.index(ROW_NUMBER) + 1, schema.target.classes
    if gives is not None:
        return OneOutput([row[first] for row in result.rows], note=note, name=gives)
    names = [name.lower() for name in result.columns[first:]]
    prefix = names[0].removesuffix("prediction")
    places = {name.removeprefix(prefix): first + at for at, name in enumerate(names[1:], 1)}
    factors = [at for name, at in places.items() if re.fullmatch(r"factor_\d+", name)]
    shares = [first + at for at, name in enumerate(names) if name.startswith(f"{prefix}p_")]
    others = places.keys() & {"score", "reason", "decision", "decision_reason"}
    if len(shares) not in (0, len(classes)) or 1 + len(shares) + len(factors) + len(others) != len(names):
        raise C50Error(
            f"the query's outputs ({', '.join(result.columns[first:])}) are not those of this model"
        )

    def column(name: str) -> list[Any] | None:
        return [row[places[name]] for row in result.rows] if name in others else None

    def columns(chosen: list[int]) -> list[list[Any]] | None:
        return [[row[at] for at in chosen] for row in result.rows] if chosen else None

    return Answers(
        [_prediction(row[first], classes) for row in result.rows],
        columns(shares),
        column("reason"),
        note,
        column("decision"),
        column("decision_reason"),
        columns(factors),
        column("score"),
    )


def _prediction(value: Any, classes: Sequence[Level]) -> Any:
    # Several engines have only 0 and 1 for booleans.
    return bool(value) if classes and isinstance(classes[0], bool) and value in (0, 1) else value
