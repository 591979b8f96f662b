"""Making a dataset of a table: its target, its weights, and the columns worth learning from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data import notices
from c50compile.data.column_types.declarations import Declaration, parse_declaration
from c50compile.data.column_types.inputs import typed_table
from c50compile.data.column_types.target import target_declaration, target_of, typed_answers
from c50compile.data.columns import Positions
from c50compile.data.names import find_columns
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.parser import ColumnParser
from c50compile.data.sources.base import RowSource, all_rows
from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.schema import Input, Kind, Target
from c50compile.support import limits
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, listed, option, shown
from c50compile.support.progress import log


def dataset_of(source: RowSource, target: str, options: ReadOptions) -> Dataset:
    roles = find_columns([target, *options.weighing_columns], source.names, source.label)
    declared = _declarations(source, options)
    candidates = _candidates(source, {*roles}, options)
    _refuse_idle_declarations(source, declared.keys() - {*candidates, roles[0]})
    parser = ColumnParser(source, [*candidates, *roles], options)
    parser.batch = batch = all_rows(source, parser.positions)
    declaration = target_declaration(declared.get(roles[0]), options)
    answers = typed_answers(parser, roles[0], declaration)
    weights = keep_labelled_rows(parser, answers.codes, roles, options)
    if parser.batch is not batch:
        answers = typed_answers(parser, roles[0], declaration)
    goal, codes = target_of(parser, answers, is_declared=declaration is not None)
    refuse_too_many_classes(goal)
    notices.report_near_levels(Input(goal.name, Kind.CATEGORY, goal.classes), codes, parser.place)
    table = typed_table(parser, candidates, declared)
    dataset = Dataset(table, goal, np.ascontiguousarray(codes, np.float64), weights)
    notices.report_types(dataset.schema)
    return dataset


def inputs_of(source: RowSource, rows: Positions | None, options: ReadOptions) -> Table:
    """The inputs of all rows, or of these, where the answers are given apart."""
    parser = ColumnParser(source, _candidates(source, set(), options), options)
    batch = all_rows(source, parser.positions)
    parser.batch = batch if rows is None else batch.take(rows)
    return typed_table(parser, parser.positions, _declarations(source, options))


def _declarations(source: RowSource, options: ReadOptions) -> dict[int, Declaration]:
    positions = find_columns(list(map(str, options.types)), source.names, source.label)
    pairs = zip(positions, options.types.items(), strict=True)
    return {position: parse_declaration(str(name), text) for position, (name, text) in pairs}


def _refuse_idle_declarations(source: RowSource, positions: set[int]) -> None:
    if positions:
        name = shown(source.names[min(positions)])
        raise C50Error(
            f"{option('types')} has no effect on {name}, which is ignored or weighs the rows; leave it out"
        )


def _candidates(source: RowSource, taken: set[int], options: ReadOptions) -> list[int]:
    names = source.names
    ignored = {str(name) for name in options.ignore}
    taken = taken | {*find_columns(sorted(ignored - {*names}), names, source.label)}
    positions = [at for at, name in enumerate(names) if at not in taken and name not in ignored]
    find_columns([names[at] for at in positions if names[at]], names, source.label)
    if len(positions) > limits.MAX_INPUTS:
        raise C50Error(
            f"{source.label} has {len(positions):,} columns, and the limit is {limits.MAX_INPUTS:,}"
        )
    return positions


def keep_labelled_rows(
    parser: ColumnParser, answers: NDArray[Any], roles: list[int], options: ReadOptions
) -> Floats | None:
    """Narrow the parser's batch to the rows that count, repeated by frequency, and give their weights.

    `roles` are the positions of the target and of the `weighing_columns`.
    """
    label, name = parser.source.label, parser.name(roles[0])
    if roles[0] in roles[1:]:
        raise C50Error(f"{name} cannot be both the target and the weight or frequency")
    if len(set(roles)) < len(roles):
        raise C50Error(f"{parser.name(roles[1])} cannot be both the weight and the frequency")
    if not len(answers):
        raise C50Error(f"{label} has a header but no rows")
    kept = ~np.isnan(answers)
    if not kept.any():
        raise C50Error(f"{label}: the target {name} is empty in every row")
    if not kept.all():
        log.warning(f"left out {counted(int((~kept).sum()), 'row')} with no {name}")
    weights = None if options.weight is None else _amounts(parser, roles[1], "weight", kept)
    counts = None if options.frequency is None else _amounts(parser, roles[-1], "frequency", kept)
    if counts is not None:
        rows = _repeated(parser, roles[-1], counts, kept)
        parser.batch = parser.batch.take(rows)
        return None if weights is None else weights[rows]
    if not kept.all():
        parser.batch = parser.batch.take(np.flatnonzero(kept))
    if weights is None:
        return None
    weights = weights[kept]
    if weights.max() > 1 and (weights == np.rint(weights)).all():
        log.info(
            f"{parser.name(roles[1])} holds whole numbers, and is taken as relative weights; "
            f"if it counts rows, give it as {option('frequency')}"
        )
    return np.asarray(weights)


def _amounts(parser: ColumnParser, position: int, role: str, kept: NDArray[np.bool_]) -> Floats:
    """A column of weights or frequencies. Rows that have 0 are no longer `kept`."""
    label = parser.source.label
    amounts = parser.codes(position, Input("", Kind.NUMBER, decimal=None)).astype(np.float64)
    if len(wrong := np.flatnonzero(kept & ~((amounts >= 0) & (amounts < np.inf)))):
        places = listed([parser.place(row) for row in wrong[:3]], total=len(wrong))
        raise C50Error(
            f"{label}: the {role} {parser.name(position)} is negative, infinite or missing in {places}; "
            "give 0 to leave a row out"
        )
    if weightless := int((kept & (amounts == 0)).sum()):
        log.info(f"left out {counted(weightless, 'row')} of {role} zero")
    kept &= amounts > 0
    if not kept.any():
        raise C50Error(f"{label} has no row with both a target and a {role} above zero")
    return amounts


def _repeated(parser: ColumnParser, position: int, counts: Floats, kept: NDArray[np.bool_]) -> Positions:
    """Only real copies give the same types, folds and boosting as the rows that they stand for."""
    about, (rows,) = f"{parser.source.label}: the frequency {parser.name(position)}", kept.nonzero()
    if len(wrong := rows[counts[rows] % 1 != 0]):
        places = listed([parser.place(row) for row in wrong[:3]], total=len(wrong))
        raise C50Error(f"{about} is not a whole number in {places}; for weights, use {option('weight')}")
    most = min(limits.MAX_REPEATED_ROWS, limits.MAX_REPEATED_CELLS // len(parser.positions))
    if counts[rows].max() > most or counts[rows].sum() > max(most, len(rows)):
        raise C50Error(
            f"{about} adds up to more than {most:,} rows, the limit for so many columns; "
            f"count a sample of the rows, or give it as {option('weight')}"
        )
    return rows.repeat(counts[rows].astype(np.intp))


def refuse_too_many_classes(target: Target) -> None:
    if len(target.classes) > limits.MAX_CLASSES:
        raise C50Error(
            f"the target {shown(target.name)} has {len(target.classes):,} different values, "
            f"and the limit is {limits.MAX_CLASSES:,} classes; is it the right column?"
        )
