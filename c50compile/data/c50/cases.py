"""The .data, .test and .cases files: rows without a header, described by the .names file beside them."""

import math
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from c50compile.data.c50.items import (
    NOT_APPLICABLE,
    SKIPPED,
    UNKNOWN,
    beside,
    item_pattern,
    item_text,
    line_at,
    number_in,
    read_bytes,
)
from c50compile.data.c50.names import Attribute, Form, NamesFile, read_names_beside
from c50compile.data.names import folded
from c50compile.data.table import Dataset, Floats, Table
from c50compile.ir.schema import Input, Kind, Target, Value
from c50compile.support import limits, progress
from c50compile.support.errors import C50Error, LocatedError, suggestion
from c50compile.support.phrasing import shown

_SKIPPED = re.compile(SKIPPED)
_ITEM = re.compile(item_pattern(b",") + b"(" + SKIPPED + b")")
_PLAIN_LINE = re.compile(rb"((?:[^\n|.\\]++|\.(?![ \t\r\n|]|\Z))*+)\.?[ \t\r]*+(?:\n|\Z)" + SKIPPED)
_DATE = r"([0-9]{4})[-/]([0-9]{1,2})[-/]([0-9]{1,2})"
_TIME = r"([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})"
_ROWS_AT_ONCE = 20_000

_KINDS: dict[Form, Kind] = {
    "continuous": Kind.NUMBER,
    "date": Kind.DATE,
    "time": Kind.INTEGER,  # Seconds since midnight.
    "timestamp": Kind.TIMESTAMP,
    "listed": Kind.CATEGORY,
    "discrete": Kind.CATEGORY,
    "ordered": Kind.ORDERED,
}
_EXAMPLES: dict[Form, str] = {
    "continuous": "a number",
    "date": "a date such as 2024/01/31",
    "time": "a time such as 13:05:00",
    "timestamp": "a timestamp such as 2024/01/31 13:05:00",
}


@dataclass(frozen=True)
class _Column:
    """Each distinct spelling is interpreted once."""

    attribute: Attribute
    values: list[Value | None]
    rows: NDArray[np.int32]  # Positions in `values`.

    def codes(self, code_of: Callable[[Value | None], float]) -> Floats:
        return np.array([code_of(value) for value in self.values], dtype=np.float64)[self.rows]


def is_c50_cases(path: Path) -> bool:
    return path.suffix.lower() in (".data", ".test", ".cases") and beside(path, ".names").is_file()


def read_c50_dataset(path: Path, encoding: str = "utf-8") -> Dataset:
    """Training data, with the target, types, weights and exclusions that its .names file states."""
    names = read_names_beside(path, encoding)
    for attribute in names.attributes:
        if attribute.form == "formula" and (attribute.name == names.target or not attribute.excluded):
            raise C50Error(
                f"{names.file}: {shown(attribute.name)} is defined by a formula, which training cannot use; "
                'make it a column of the data, or list it under "attributes excluded:"'
            )
    columns = _read_columns(path, names, encoding)
    predictors = [columns[attribute.name] for attribute in names.predictors]
    inputs = tuple(_input(names, column) for column in predictors)
    codes = tuple(column.codes(input.encode) for input, column in zip(inputs, predictors, strict=True))
    answers = _answers(names, columns)
    weights = next((c.codes(_as_float) for c in columns.values() if c.attribute.is_weight), None)
    target = Target(names.class_column, tuple(map(names.label, names.classes)))
    dataset = Dataset(Table(inputs, codes, len(answers)), target, answers, weights)

    kept = ~np.isnan(answers)
    if not kept.all():
        progress.log.info(f"left out {np.count_nonzero(~kept):,} rows of unknown class")
    if weights is not None:
        if not (weights[kept] >= 0).all():
            row = np.flatnonzero(kept & ~(weights >= 0))[0] + 1
            raise C50Error(f"{path}: the weight of case {row} is negative or missing; give it 0 or more")
        kept &= weights > 0
    if not kept.any():
        raise C50Error(f"{path} has no case with a known class to learn from")
    return dataset if kept.all() else dataset.take(kept)


def read_c50_columns(path: Path, encoding: str = "utf-8") -> dict[str, list[str | None]]:
    """Every column as text, the class among them, spelled as in a CSV file. Missing values are None."""
    names = read_names_beside(path, encoding)
    columns = _read_columns(path, names, encoding)
    cells: dict[str, list[str | None]] = {}
    for name, column in columns.items():
        texts = [None if value is None else str(value) for value in column.values]
        cells[names.column(name)] = [texts[position] for position in column.rows.tolist()]
    if (names.target or names.class_column) in columns:
        labels = [names.label(label) for label in names.classes]
        answers = _answers(names, columns).tolist()
        cells[names.class_column] = [None if math.isnan(code) else labels[int(code)] for code in answers]
    return cells


def _as_float(value: Value | None) -> float:
    return value if isinstance(value, float) else math.nan


def _answers(names: NamesFile, columns: dict[str, _Column]) -> Floats:
    positions: dict[Value | None, int] = {label: position for position, label in enumerate(names.classes)}

    def position_of(value: Value | None) -> float:
        if isinstance(value, float):
            return bisect_left(names.thresholds, value)
        return positions.get(value, math.nan)

    return columns[names.target or names.class_column].codes(position_of)


def _input(names: NamesFile, column: _Column) -> Input:
    attribute, kind = column.attribute, _KINDS[column.attribute.form]
    if attribute.form == "time":
        progress.log.info(f"{shown(attribute.name)} is taken as seconds since midnight")
    if not kind.has_levels:
        return Input(names.column(attribute.name), kind)
    found = [value for value in column.values if isinstance(value, str)]
    first = [NOT_APPLICABLE] if NOT_APPLICABLE in found else []
    levels = tuple(dict.fromkeys([*first, *attribute.values, *found]))
    if len(levels) > limits.MAX_LEVELS:
        raise C50Error(f"{shown(attribute.name)} has over {limits.MAX_LEVELS:,} values; declare it as ignore")
    return Input(names.column(attribute.name), kind, levels)


def _read_columns(path: Path, names: NamesFile, encoding: str) -> dict[str, _Column]:
    attributes = [attribute for attribute in names.attributes if attribute.form != "formula"]
    if names.target is None:
        attributes.append(Attribute(names.class_column, "listed", names.classes))
    content = read_bytes(path)
    spellings, rows, starts = _split(content, str(path), len(attributes))

    columns = {}
    for attribute, written, positions in zip(attributes, spellings, rows, strict=True):
        interpret, values = _interpreter(attribute, names), list[Value | None]()
        for spelling in written:
            try:
                values.append(interpret(item_text(spelling, encoding)))
            except ValueError as error:
                case = int(np.argmax(positions == len(values)))
                problem = f"{shown(attribute.name)}: {error}"
                if case == 0 and _is_header([next(iter(cells)) for cells in spellings], attributes):
                    problem = (
                        f"this line is a header, but {Path(names.file).name} already names the columns; "
                        "delete the line, or end the file's name in .csv to read it without the .names file"
                    )
                raise LocatedError(problem, str(path), line_at(content, starts[case])) from None
        columns[attribute.name] = _Column(attribute, values, positions)
    return columns


def _is_header(case: list[bytes], attributes: list[Attribute]) -> bool:
    """Whether it has the attributes' own names, or else a word in place of each of several numbers."""
    cells = [cell.decode(errors="replace").strip(' "') for cell in case]
    pairs = list(zip(cells, attributes, strict=True))
    if 2 * sum(folded(cell) == folded(attribute.name) for cell, attribute in pairs) >= len(pairs):
        return True
    measures = [cell for cell, attribute in pairs if attribute.form in _EXAMPLES]
    return len(measures) > 1 and all(cell[:1].isalpha() for cell in measures)


def _split(
    content: bytes, file: str, width: int
) -> tuple[list[dict[bytes, int]], list[NDArray[np.int32]], list[int]]:
    """Each column's distinct spellings, each row's position among them, and where each case starts."""
    spellings: list[dict[bytes, int]] = [{} for _ in range(width)]
    batches = [[np.empty(0, np.int32)] for _ in range(width)]
    starts: list[int] = []
    heading = _SKIPPED.match(content)
    position = heading.end() if heading else 0
    while position < len(content):
        cases: list[list[bytes]] = []
        while position < len(content) and len(cases) < _ROWS_AT_ONCE:
            starts.append(position)
            case, position = _case(content, position, width)
            if len(case) != width:
                raise LocatedError(
                    f"this case has {len(case)} values, but the .names file describes {width}",
                    file,
                    line_at(content, starts[-1]),
                )
            cases.append(case)
        for known, batch, cells in zip(spellings, batches, zip(*cases, strict=True), strict=True):
            batch.append(np.array([known.setdefault(cell, len(known)) for cell in cells], np.int32))
        progress.report("reading", position / len(content))
    return spellings, [np.concatenate(batch) for batch in batches], starts


def _case(content: bytes, position: int, width: int) -> tuple[list[bytes], int]:
    """One case, and where the next starts. It ends with its line, unless that is broken after a comma.

    C5.0 only counts values, so there a short line would silently shift every later column.
    """
    if plain := _PLAIN_LINE.match(content, position):
        case = plain[1].split(b",")
        if case[-1].strip():
            return case, plain.end()
    case = []
    for item in _ITEM.finditer(content, position):
        case.append(item[1])
        if item.end() == len(content) or (b"\n" in item[3] and (item[2] != b"," or len(case) >= width)):
            break
    return case, item.end()


def _interpreter(attribute: Attribute, names: NamesFile) -> Callable[[str], Value | None]:
    declared = set(attribute.values)
    is_class = attribute.name == (names.target or names.class_column)

    def interpret(text: str) -> Value | None:
        if not text:
            raise ValueError(f"a value is empty; write {UNKNOWN} for one that is not known")
        if text == UNKNOWN:
            return None
        if attribute.form in _EXAMPLES:
            return _not_applicable(attribute) if text == NOT_APPLICABLE else _measure(text, attribute.form)
        if declared and text not in declared and (is_class or text != NOT_APPLICABLE):
            hint = suggestion(text, attribute.values)
            raise ValueError(f"the value {shown(text)} is not listed in {names.file}{hint}")
        return text

    return interpret


def _not_applicable(attribute: Attribute) -> Value | None:
    progress.log.warning(f"{shown(attribute.name)}: {NOT_APPLICABLE} is no number, and is read as missing")
    return None


def _measure(text: str, form: Form) -> Value:
    try:
        if form == "continuous" and (number := number_in(text)) is not None:
            return number
        if form == "date" and (parts := re.fullmatch(_DATE, text)):
            return date(int(parts[1]), int(parts[2]), int(parts[3]))
        if form == "time" and (parts := re.fullmatch(_TIME, text)):
            clock = time(int(parts[1]), int(parts[2]), int(parts[3]))
            return (clock.hour * 60 + clock.minute) * 60 + clock.second
        if form == "timestamp" and (parts := re.fullmatch(f"{_DATE} {_TIME}", text)):
            year, month, day, hour, minute, second = map(int, parts.groups())
            return datetime(year, month, day, hour, minute, second)
    except ValueError:
        pass  # No such day or hour.
    raise ValueError(f"{shown(text)} is not {_EXAMPLES[form]}")
