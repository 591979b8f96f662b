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
    named = [target] if options.weight is None else [target, str(options.weight)]
    roles = find_columns(named, source.names, source.label)
    if len(set(roles)) < len(roles):
        raise C50Error(f"{shown(target)} cannot be both the target and the weight")
    declared = _declarations(source, options)
    candidates = _candidates(source, {*roles}, options)
    _refuse_idle_declarations(source, declared.keys() - {*candidates, roles[0]})
    parser = ColumnParser(source, [*candidates, *roles], options)
    parser.batch = batch = all_rows(source, parser.positions)
    declaration = target_declaration(declared.get(roles[0]), options)
    answers = typed_answers(parser, roles[0], declaration)
    weights = keep_labelled_rows(parser, answers.codes, roles)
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
            f"{option('types')} has no effect on {name}, which is ignored or is the weight; leave it out"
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


def keep_labelled_rows(parser: ColumnParser, answers: NDArray[Any], roles: list[int]) -> Floats | None:
    """Narrow the parser's batch to the rows that count, and give their weights.

    `roles` are the positions of the target and of the weights, if any.
    """
    label, name = parser.source.label, parser.name(roles[0])
    if not len(answers):
        raise C50Error(f"{label} has a header but no rows")
    kept = ~np.isnan(answers)
    if not kept.any():
        raise C50Error(f"{label}: the target {name} is empty in every row")
    if not kept.all():
        log.warning(f"left out {counted(int((~kept).sum()), 'row')} with no {name}")
    weights = None
    if roles[1:]:
        weights = parser.codes(roles[1], Input("", Kind.NUMBER, decimal=None)).astype(np.float64)
        if len(wrong := np.flatnonzero(kept & ~((weights >= 0) & (weights < np.inf)))):
            places = listed([parser.place(row) for row in wrong[:3]], total=len(wrong))
            raise C50Error(
                f"{label}: the weight {parser.name(roles[1])} is negative, infinite or missing in {places}; "
                "give 0 to leave a row out"
            )
        if weightless := int((kept & (weights == 0)).sum()):
            log.info(f"left out {counted(weightless, 'row')} of weight zero")
        kept &= weights > 0
    if not kept.any():
        raise C50Error(f"{label} has no row with both a target and a weight above zero")
    if not kept.all():
        parser.batch = parser.batch.take(np.flatnonzero(kept))
    return None if weights is None else weights[kept]


def refuse_too_many_classes(target: Target) -> None:
    if len(target.classes) > limits.MAX_CLASSES:
        raise C50Error(
            f"the target {shown(target.name)} has {len(target.classes):,} different values, "
            f"and the limit is {limits.MAX_CLASSES:,} classes; is it the right column?"
        )
