"""Making inputs of the columns of training data, and leaving out those with nothing to learn from."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from c50compile.data import notices
from c50compile.data.column_types.declarations import Declaration
from c50compile.data.column_types.inference import (
    Typed,
    declared_type,
    inferred_type,
    inferred_values,
)
from c50compile.data.columns import Column, Measured, Spelled, prepared
from c50compile.data.parsing.numbers import are_whole
from c50compile.data.parsing.parser import ColumnParser
from c50compile.data.table import Table
from c50compile.data.threads import map_ahead
from c50compile.ir.schema import Input, IntegerType, Kind
from c50compile.support import limits
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, option, shown
from c50compile.support.progress import log

_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|key|uuid)|id[\W_].*|index|idx|row(?:[\W_]?(?:num|number|no|id|names?))?"
    r"|unnamed: \d+)|.*[a-z](?:Id|ID)|__index_level_\d+__"
)
_FEWEST_ID_ROWS, _MANY_IDS = 10, 2_000
_ID_SHARE = 0.9  # Of rows that have a value of their own.
_MANY_SHEET_ROWS, _MANY_TYPED_ROWS = 2**12, 2**16  # For threads. A typed source has no numerals to parse.
_GROUP_CELLS, _FEWEST_GROUPS = 2**18, 4


def typed_table(parser: ColumnParser, positions: Sequence[int], declared: Mapping[int, Declaration]) -> Table:
    source, left_out = parser.source, dict[str, list[str]]()
    kept: dict[int, Typed] = {}
    for position, column in zip(positions, _prepared_columns(parser, positions), strict=True):
        if not source.names[position]:
            if any(map(str.strip, column.spelled().texts)):
                left_out.setdefault("without a name", []).append(f"column {position + 1}")
            continue
        if position in declared:
            found: Typed | str = declared_type(parser, position, column, declared[position])
        else:
            found = _undeclared(parser, position, column)
        if isinstance(found, str):
            left_out.setdefault(found, []).append(parser.name(position))
        else:
            kept[position] = _finished(*found)
    reports = [f"left out {listed(names)} ({flaw})" for flaw, names in left_out.items()]
    if not kept:
        raise C50Error("; ".join([f"{source.label} has no column to learn from", *reports]))
    for report in reports:
        log.warning(report)
    inputs = tuple(parser.with_record(position, typed.input) for position, typed in kept.items())
    if parser.options.numbers == "integer" and not any(input.kind is Kind.INTEGER for input in inputs):
        raise C50Error(
            f"{option('numbers', 'integer')} has no effect, since no input holds only whole numbers"
        )
    for input, codes in kept.values():
        notices.report_near_levels(input, codes, parser.place)
    notices.report_quantities_read_as_text([typed.input for at, typed in kept.items() if at not in declared])
    return Table(inputs, tuple(typed.codes for typed in kept.values()), len(parser.batch.places))


def _prepared_columns(parser: ColumnParser, positions: Sequence[int]) -> Iterator[Column]:
    """Short columns go in groups, since each step is quicker when it is taken many times running."""

    def prepare(group: Sequence[int]) -> list[Column]:
        return list(map(prepared, list(map(parser.column, group))))

    row_count = len(parser.batch.places)
    size = max(1, min(_GROUP_CELLS // max(1, row_count), len(positions) // _FEWEST_GROUPS))
    groups = [positions[start : start + size] for start in range(0, len(positions), size)]
    is_worth_threads = row_count >= (_MANY_SHEET_ROWS if parser.source.is_sheet else _MANY_TYPED_ROWS)
    return chain.from_iterable((map_ahead if is_worth_threads else map)(prepare, groups))


def _undeclared(parser: ColumnParser, position: int, column: Column) -> Typed | str:
    """The input that a column makes, or why it makes none."""
    must_stay = parser.source.unnamed  # An array's columns are known by position.
    values = inferred_values(parser, position, column)
    like_an_id = f"like an id; to keep it, give its type with {option('types')}"
    if not must_stay and isinstance(values, Spelled) and _has_too_many_to_list(values):
        return like_an_id
    input, codes = inferred_type(parser, position, values)
    if not must_stay and codes[0] != codes[0] and np.isnan(codes).all():
        return "empty in every row"
    if not must_stay and _is_like_an_id(input, codes):
        return like_an_id
    if input.kind is Kind.NUMBER:
        assert isinstance(values, Measured)
        input = _narrowed(input, values, parser.options.numbers)
    return Typed(input, codes)


def _narrowed(input: Input, values: Measured, numbers: str | None) -> Input:
    """The option decides, or failing that the type that the numbers were stored in."""
    wanted = numbers or values.dtype
    if wanted == "float32":
        return replace(input, kind=Kind.FLOAT32)
    if wanted == "integer" and are_whole(values.codes):
        return replace(input, kind=Kind.INTEGER)
    return replace(input, width=cast(IntegerType, wanted)) if wanted in get_args(IntegerType) else input


def _finished(input: Input, codes: NDArray[Any]) -> Typed:
    if len(input.levels) > limits.MAX_LEVELS:
        raise C50Error(
            f"{shown(input.name)} has {len(input.levels):,} levels, and the limit is "
            f"{limits.MAX_LEVELS:,}; leave it out with {option('ignore')}"
        )
    if input.kind.has_levels and not input.levels:
        input = Input(input.name, Kind.NUMBER)
    if input.width is not None:
        input = replace(input, nullable=bool(np.isnan(codes).any()))
    return Typed(input, np.ascontiguousarray(codes, np.float64))


def _has_too_many_to_list(column: Spelled) -> bool:
    """Making a level of each of a long file's ids would take longer than all the rest."""
    if column.rows is None or isinstance(column.spellings, list):
        return False
    return len(column.spellings) > max(_MANY_IDS, _ID_SHARE * len(column.rows) + 1)


def _is_like_an_id(input: Input, codes: NDArray[Any]) -> bool:
    if input.kind is Kind.CATEGORY and len(input.levels) >= _FEWEST_ID_ROWS:
        return len(input.levels) > _ID_SHARE * int(np.count_nonzero(codes == codes))
    # Values that all differ are usual among measurements, so here the name has to agree.
    return (
        input.kind in (Kind.NUMBER, Kind.CATEGORY)
        and _ID_NAME.fullmatch(input.name) is not None
        and are_whole(codes)
        and len(np.unique(codes)) > _ID_SHARE * len(codes)
    )
