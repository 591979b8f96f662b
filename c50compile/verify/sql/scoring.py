"""Running emitted SQL, on rows of ours or on a sample of the user's own table."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from operator import itemgetter
from typing import Any

from c50compile.data.conventions import TRUTHS
from c50compile.engines.columns import Column
from c50compile.engines.engine import Engine, Result
from c50compile.ir.schema import Input, Kind, Level, Row, Schema, Value, is_missing, level_text
from c50compile.support.errors import C50Error
from c50compile.targets.base import Answers, Score
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import release_breaks
from c50compile.targets.sql.naming import refuse_unfit_columns
from c50compile.targets.sql.readers import levels_for_booleans
from c50compile.targets.sql.spelling import Spelling
from c50compile.verify.sql.emitted import Emitted

_ROW = "c50_row_number"
_TRUTHS = TRUTHS | {"\1": 1, "\0": 0}  # MySQL's BIT comes as a byte.


def input_columns(schema: Schema, rows: Sequence[Row]) -> list[Column]:
    return [
        Column(input.name, _type(input), [row[at] for row in rows]) for at, input in enumerate(schema.inputs)
    ]


def _type(input: Input) -> str:
    if input.kind.has_levels:
        return "text" if input.is_text else "whole"
    return "double" if input.kind.is_floating else "whole" if input.kind is Kind.INTEGER else str(input.kind)


def scorer(engine: Engine, emitted: Emitted, schema: Schema) -> Score:
    named = {input.name for input in schema.inputs if _is_named(engine.dialect, input.name, emitted)}
    sql_for = cache(lambda table: emitted.query(table, f"t.{_ROW}"))

    def score(rows: Sequence[Row]) -> Answers:
        columns = [_with_plain_gaps(column) for column in input_columns(schema, rows) if column.name in named]
        result = engine.query_over([*columns, Column(_ROW, "whole", range(len(rows)))], sql_for)
        result.rows.sort(key=itemgetter(result.columns.index(_ROW)))
        return answers_in(result, schema, engine.version)

    return score


def _with_plain_gaps(column: Column) -> Column:
    """NaN is tried where the column can hold it, and so is the empty string."""
    own = {"double": float, "text": str}.get(column.type)
    values = [None if type(v) is not own and is_missing(v) else v for v in column.values]
    return column._replace(values=values)


def _is_named(dialect: Dialect, name: str, emitted: Emitted) -> bool:
    """An input that is never tested is left out, since it may have a name that the engine refuses."""
    spelling = Spelling(dialect)
    try:
        refuse_unfit_columns(dialect, [name])
        spellings = [spelling.name(name, qualified=qualified) for qualified in (True, False)]
    except C50Error:
        return False
    return f"t.{name}" in emitted.text or any(release_breaks(text) in emitted.text for text in spellings)


def answers_in(result: Result, schema: Schema, note: str) -> Answers:
    """The outputs are the columns after the row number."""
    first = result.columns.index(_ROW) + 1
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


def score_sample(
    engine: Engine, emitted: Emitted, schema: Schema, table: str, count: int
) -> tuple[list[Row], Answers]:
    """One query gives both the inputs and the outputs, so the table needs no key."""
    dialect, spelling = engine.dialect, Spelling(engine.dialect)
    read = [input for input in schema.inputs if _is_named(dialect, input.name, emitted)]
    fetched = [_fetched(dialect, input, f"t.{release_breaks(spelling.name(input.name))}") for input in read]
    engine.forbid_writes()
    rows = f"(SELECT * FROM {table} AS t LIMIT {count})"
    result = engine.query(emitted.query(rows, f"0 AS {_ROW}", "".join(f"{value}, " for value in fetched)))
    if not result.rows:
        raise C50Error("the table has no rows to check")
    places = {input.name: at for at, input in enumerate(read)}
    held = [
        tuple(
            _held(input, row[places[input.name]]) if input.name in places else None for input in schema.inputs
        )
        for row in result.rows
    ]
    return held, answers_in(result, schema, engine.version)


def _fetched(dialect: Dialect, input: Input, column: str) -> str:
    """A column with nothing lost on its way here: servers print a FLOAT with too few digits, and drivers
    move a zoned time to another zone."""
    match dialect.name, _type(input):
        case "sqlite", _:
            return column
        case _, "timestamp":
            return dialect.reading.timestamp.format(x=column)
        case "duckdb" | "postgres", "date":
            return dialect.reading.date.format(x=column)
        case "postgres", "double":
            return f"{column}::float8"
        case "postgres", "text":
            return f"{column}::text"  # The padding of a char(n) is no part of its value.
        case "mysql", "double":
            return f"IF(LENGTH({column}) > 0, {column} + 0e0, NULL)"
    return column


def _held(input: Input, cell: Any) -> Value | None:
    """A cell as the model means it, worked out here and not by the SQL that is being checked."""
    if isinstance(cell, bytes):
        cell = cell.decode(errors="replace")
    if is_missing(cell):
        return None
    try:
        match _type(input):
            case "text":
                levels = levels_for_booleans(input) if isinstance(cell, bool) else {}
                return levels.get(cell, level_text(cell))
            case "boolean":
                return bool(_TRUTHS[str(cell).lower()])
            case "date" | "timestamp":
                moment = datetime.fromisoformat(str(cell))
                moment = moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())
                return moment.date() if input.kind is Kind.DATE else moment
        return float(cell)
    except (ValueError, TypeError, KeyError):
        raise C50Error(
            f'the column "{input.name}" holds {cell!r}, which is not of the type {input.kind}'
        ) from None
