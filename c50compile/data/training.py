"""Making a dataset of a table: its target, its weights, and the columns worth learning from."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data import notices
from c50compile.data.columns import Positions, Spelled, are_whole
from c50compile.data.declarations import Declaration, parse_declaration
from c50compile.data.inference import Typed, measured_values, typed
from c50compile.data.interpreter import Interpreter
from c50compile.data.names import find_columns
from c50compile.data.options import ReadOptions
from c50compile.data.sources.base import Source, all_rows
from c50compile.data.table import Dataset, Floats, Table
from c50compile.data.texts import Texts
from c50compile.ir.schema import Input, Kind, Target
from c50compile.support import limits
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, listed, shown
from c50compile.support.progress import log

_ID_NAME = re.compile(
    r"(?i:(?:.*[\W_])?(?:id|key|uuid)|id[\W_].*|index|idx|row(?:[\W_]?(?:num|number|no|id|names?))?"
    r"|unnamed: \d+)|.*[a-z](?:Id|ID)|__index_level_\d+__"
)
_LIKE_AN_ID = "like an id; to keep it, give its type with --types"
_FEWEST_ID_ROWS = 10
_ID_SHARE = 0.9  # Of rows that have a value of their own.
_FEW_CLASSES = 20
_ROWS_PER_CLASS = 5


def dataset_of(source: Source, target: str, options: ReadOptions) -> Dataset:
    named = [target] if options.weight is None else [target, str(options.weight)]
    roles = find_columns(named, source.names, source.label)
    if len(set(roles)) < len(roles):
        raise C50Error(f"{shown(target)} cannot be both the target and the weight")
    declared = _declarations(source, options)
    candidates = _candidates(source, {*roles}, options)
    with all_rows(source, [*candidates, *roles]) as batch:
        reader = Interpreter(source, [*candidates, *roles], options)
        reader.batch = batch
        declaration = _target_declaration(declared.get(roles[0]), options)
        answers = typed(reader, roles[0], reader.column(roles[0]), declaration)
        weights = keep_labelled_rows(reader, answers.codes, roles)
        if reader.batch is not batch:
            answers = typed(reader, roles[0], reader.column(roles[0]), declaration)
        goal, codes = _target(reader, roles[0], answers, declaration)
        table = _table(reader, candidates, declared)
    dataset = Dataset(table, goal, np.ascontiguousarray(codes, np.float64), weights)
    notices.report_types(dataset.schema)
    return dataset


def inputs_of(source: Source, rows: Positions | None, options: ReadOptions) -> Table:
    """The inputs of all rows, or of these, where the answers are given apart."""
    candidates = _candidates(source, set(), options)
    with all_rows(source, candidates) as batch:
        reader = Interpreter(source, candidates, options)
        reader.batch = batch if rows is None else batch.take(rows)
        return _table(reader, candidates, _declarations(source, options))


def _declarations(source: Source, options: ReadOptions) -> dict[int, Declaration]:
    positions = find_columns(list(map(str, options.types)), source.names, source.label)
    pairs = zip(positions, options.types.items(), strict=True)
    return {position: parse_declaration(str(name), text) for position, (name, text) in pairs}


def _candidates(source: Source, taken: set[int], options: ReadOptions) -> list[int]:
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


def keep_labelled_rows(reader: Interpreter, answers: NDArray[Any], roles: list[int]) -> Floats | None:
    """Narrow the reader to the rows that count, and give their weights.

    `roles` are the positions of the target and of the weights, if any.
    """
    label, name = reader.source.label, reader.name(roles[0])
    if not len(answers):
        raise C50Error(f"{label} has a header but no rows")
    kept = ~np.isnan(answers)
    if not kept.any():
        raise C50Error(f"{label}: the target {name} is empty in every row")
    if not kept.all():
        log.warning(f"left out {counted(int((~kept).sum()), 'row')} with no {name}")
    weights = None
    if roles[1:]:
        weights = reader.codes(roles[1], Input("", Kind.NUMBER)).astype(np.float64)
        if len(wrong := np.flatnonzero(kept & ~((weights >= 0) & (weights < np.inf)))):
            places = listed([reader.place(row) for row in wrong[:3]], total=len(wrong))
            raise C50Error(
                f"{label}: the weight {reader.name(roles[1])} is negative, infinite or missing in {places}; "
                "give 0 to leave a row out"
            )
        if weightless := int((kept & (weights == 0)).sum()):
            log.info(f"left out {counted(weightless, 'row')} of weight zero")
        kept &= weights > 0
    if not kept.any():
        raise C50Error(f"{label} has no row with both a target and a weight above zero")
    if not kept.all():
        reader.batch = reader.batch.take(np.flatnonzero(kept))
    return None if weights is None else weights[kept]


def _target_declaration(declared: Declaration | None, options: ReadOptions) -> Declaration | None:
    if options.regression is None:
        return declared
    if declared is None:
        return Declaration(Kind.NUMBER if options.regression else Kind.CATEGORY)
    if declared.kind.is_discrete == options.regression:
        flag = "--regression" if options.regression else "--classification"
        raise C50Error(f"the target is declared {declared.kind}, which contradicts {flag}")
    return declared


def _target(
    reader: Interpreter, position: int, answers: Typed, declaration: Declaration | None
) -> tuple[Target, NDArray[Any]]:
    name, kind = answers.input.name, answers.input.kind
    if kind in (Kind.DATE, Kind.TIMESTAMP):
        raise C50Error(f"the target {shown(name)} holds dates; to take each as a class, say --classification")
    if not kind.is_discrete:
        if declaration is not None or _looks_continuous(answers.codes, reader.options.prefer_regression):
            if len(infinite := np.flatnonzero(np.isinf(answers.codes))):
                raise C50Error(
                    f"the target {shown(name)} is infinite in {reader.place(infinite[0])}; correct that"
                )
            return Target(name), answers.codes
        numbers = np.unique(answers.codes)
        goal, codes = Target(name, tuple(map(int, numbers))), np.searchsorted(numbers, answers.codes)
    else:
        goal, codes = _classes(answers)
    if len(goal.classes) < 2:
        raise C50Error(
            f"the target {shown(name)} has only one class, {shown(str(goal.classes[0]))}; "
            "give rows of at least two"
        )
    refuse_too_many_classes(goal)
    notices.report_doubtful_levels(name, goal.classes, declared=True)
    return goal, codes


def _classes(answers: Typed) -> tuple[Target, NDArray[Any]]:
    """The levels that occur, as classes."""
    input, codes = answers.input, answers.codes.astype(np.intp)
    occurs = np.bincount(codes) > 0
    levels = input.levels if input.kind.has_levels else (False, True)
    classes = tuple(levels[code] for code in np.flatnonzero(occurs))
    if {*classes} == {"false", "true"}:
        classes = tuple(label == "true" for label in classes)
    return Target(input.name, classes), answers.codes if occurs.all() else (np.cumsum(occurs) - 1)[codes]


def refuse_too_many_classes(target: Target) -> None:
    if len(target.classes) > limits.MAX_CLASSES:
        raise C50Error(
            f"the target {shown(target.name)} has {len(target.classes):,} different values, "
            f"and the limit is {limits.MAX_CLASSES:,} classes; is it the right column?"
        )


def _looks_continuous(numbers: NDArray[Any], prefer_regression: bool) -> bool:
    """Whole numbers are labels if they are few or recur often. Ages could be either."""
    if not are_whole(numbers):
        return True
    distinct = np.unique(numbers).astype(np.float64)
    count = len(distinct)
    if count <= _FEW_CLASSES:
        is_sparse = distinct[-1] - distinct[0] > 2 * count
        return bool(is_sparse and count > max(_ROWS_PER_CLASS, len(numbers) / 2))
    is_numbering = distinct[0] in (0, 1) and distinct[-1] < 1.1 * count
    if count > limits.MAX_CLASSES or (count * _ROWS_PER_CLASS > len(numbers) and not is_numbering):
        return True
    return prefer_regression


def _table(reader: Interpreter, positions: list[int], declared: dict[int, Declaration]) -> Table:
    """Type the columns, and leave out those that there is nothing to learn from."""
    inputs, columns, left_out = [], [], dict[str, list[str]]()
    for position in positions:
        column, declaration = reader.column(position), declared.get(position)
        if not reader.source.names[position]:
            if any(column.spelled().trimmed):
                left_out.setdefault("without a name", []).append(f"column {position + 1}")
            continue
        # An array's columns are known by position, so all of them have to stay.
        is_wanted = declaration is not None or reader.source.unnamed
        if not is_wanted and isinstance(column, Spelled) and column.in_order:
            # Making a level of each of a long file's ids would take longer than all the rest.
            column = measured_values(reader, position, column) or column
            if isinstance(column, Spelled) and _mostly_differ(column.bare):
                left_out.setdefault(_LIKE_AN_ID, []).append(reader.name(position))
                continue
        input, codes = typed(reader, position, column, declaration)
        if not is_wanted and (flaw := _flaw(input, codes)):
            left_out.setdefault(flaw, []).append(shown(input.name))
            continue
        if len(input.levels) > limits.MAX_LEVELS:
            raise C50Error(
                f"{shown(input.name)} has {len(input.levels):,} levels, and the limit is "
                f"{limits.MAX_LEVELS:,}; leave it out with --ignore"
            )
        if input.kind.has_levels and not input.levels:
            input = Input(input.name, Kind.NUMBER)
        if input.kind is Kind.NUMBER and declaration is None and reader.options.numbers == "float32":
            input = replace(input, kind=Kind.FLOAT32)
        is_chosen = declaration is not None or getattr(column, "declared", None) is not None
        notices.report_doubtful_levels(input.name, input.levels, declared=is_chosen)
        inputs.append(input)
        columns.append(np.ascontiguousarray(codes, np.float64))
    reports = [f"left out {listed(names)} ({flaw})" for flaw, names in left_out.items()]
    if not inputs:
        raise C50Error("; ".join([f"{reader.source.label} has no column to learn from", *reports]))
    for report in reports:
        log.warning(report)
    return Table(tuple(inputs), tuple(columns), len(reader.batch.places))


def _mostly_differ(cells: Texts) -> bool:
    filled = cells.picked(np.flatnonzero(cells.starts < cells.ends))
    return len(filled) > _FEWEST_ID_ROWS and not filled.numbered_within(int(_ID_SHARE * len(filled)))


def _flaw(input: Input, codes: NDArray[Any]) -> str | None:
    if codes[0] != codes[0] and np.isnan(codes).all():
        return "empty in every row"
    if input.kind is Kind.CATEGORY and len(input.levels) >= _FEWEST_ID_ROWS:
        is_id = len(input.levels) > _ID_SHARE * int(np.count_nonzero(codes == codes))
    else:
        # Values that all differ are usual among measurements, so here the name has to agree.
        is_id = (
            input.kind in (Kind.NUMBER, Kind.CATEGORY)
            and _ID_NAME.fullmatch(input.name) is not None
            and are_whole(codes)
            and len(np.unique(codes)) > _ID_SHARE * len(codes)
        )
    return _LIKE_AN_ID if is_id else None
