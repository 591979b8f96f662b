"""Reading the right answers for a model whose target is known."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from c50compile.data.options import ReadOptions
from c50compile.data.parsing.levels import level_codes
from c50compile.data.parsing.parser import ColumnParser
from c50compile.data.sources.base import RowSource, all_rows
from c50compile.data.table import Floats
from c50compile.ir.schema import Input, Kind, Level, Target, level_text
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import listed, shown
from c50compile.support.progress import log


def known_answers(parser: ColumnParser, position: int, target: Target) -> tuple[Target, NDArray[Any]]:
    """Classes that the model does not know are added after its own."""
    if target.is_regression:
        return target, parser.codes(position, Input(target.name, Kind.NUMBER, decimal=None))
    column = parser.spelled(position)
    expected = f"the model's classes ({_some_labels(target.classes)})"
    labels: list[Level | None]
    if isinstance(target.classes[0], bool):
        truths = parser.strictly(position, Input(target.name, Kind.BOOLEAN), column, expected).tolist()
        labels = [None if math.isnan(truth) else bool(truth) for truth in truths]
    else:
        labels = parser.levels(
            position, Input(target.name, Kind.CATEGORY, target.classes, decimal=None), column, expected
        )
    found = (label for label, rows in zip(labels, column.counts(), strict=True) if rows and label is not None)
    classes = tuple(dict.fromkeys((*target.classes, *found)))
    codes = level_codes(labels, Input(target.name, Kind.CATEGORY, classes))
    return replace(target, classes=classes), column.spread(codes)


def read_answers(source: RowSource, target: Target) -> tuple[Target, Floats]:
    """The `known_answers` of a frame of one column."""
    parser = ColumnParser(source, [0], ReadOptions())
    parser.batch = all_rows(source, [0])
    found, codes = known_answers(parser, 0, target)
    return found, np.array(codes, np.float64)


def _some_labels(labels: Sequence[Level]) -> str:
    return listed([shown(level_text(label)) for label in labels], 3)


def refuse_other_classes(table: str, known: Target, found: Target, answers: NDArray[Any]) -> None:
    """If no label is the model's, they are spelled otherwise, and every row would count as an error."""
    count = len(known.classes)
    if count and answers.min() >= count:
        theirs, ours = _some_labels(found.classes[count:]), _some_labels(known.classes)
        raise C50Error(
            f"{table}: no label in {shown(known.name)} is one of the model's classes; "
            f"it has {theirs}, and the model has {ours}; spell them as the model does"
        )


def warn_of_strangers(known: Target, found: Target) -> None:
    if strangers := found.classes[len(known.classes) :]:
        others = listed([shown(level_text(label)) for label in strangers], 3)
        log.warning(
            f"{shown(known.name)} has {others}, which the model lacks; those rows count as unlabelled"
        )
