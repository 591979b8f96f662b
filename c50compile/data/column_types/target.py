"""Whether the target of training data is a quantity or a class, and what its classes are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.column_types.declarations import Declaration
from c50compile.data.column_types.inference import Typed, declared_type, inferred_type, inferred_values
from c50compile.data.columns import prepared
from c50compile.data.options import ReadOptions
from c50compile.data.parsing.numbers import are_whole
from c50compile.data.parsing.parser import ColumnParser
from c50compile.ir.schema import Kind, Target
from c50compile.support import limits
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import option, shown

_FEW_CLASSES = 20
_ROWS_PER_CLASS = 5


def typed_answers(parser: ColumnParser, position: int, declaration: Declaration | None) -> Typed:
    column = parser.column(position)
    if declaration is not None:
        return declared_type(parser, position, column, declaration)
    return inferred_type(parser, position, inferred_values(parser, position, prepared(column)))


def target_declaration(declared: Declaration | None, options: ReadOptions) -> Declaration | None:
    if options.regression is None:
        return declared
    if declared is None:
        return Declaration(Kind.NUMBER if options.regression else Kind.CATEGORY)
    if declared.kind.is_discrete == options.regression:
        given = option("regression", options.regression)
        raise C50Error(f"the target is declared {declared.kind}, which contradicts {given}")
    return declared


def target_of(parser: ColumnParser, answers: Typed, *, is_declared: bool) -> tuple[Target, NDArray[Any]]:
    name, kind = answers.input.name, answers.input.kind
    if kind in (Kind.DATE, Kind.TIMESTAMP):
        raise C50Error(
            f"the target {shown(name)} holds dates; "
            f"to take each as a class, say {option('regression', False)}"
        )
    if not kind.is_discrete:
        if is_declared or _looks_continuous(answers.codes, parser.options.prefer_regression):
            if len(infinite := np.flatnonzero(np.isinf(answers.codes))):
                raise C50Error(
                    f"the target {shown(name)} is infinite in {parser.place(infinite[0])}; correct that"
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
