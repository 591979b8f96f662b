"""ARFF, the format of Weka and OpenML. SciPy's reader takes neither text attributes nor sparse rows."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

import numpy as np

from c50compile.data.conversion import categorical
from c50compile.data.sources.frames import Frame
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.phrasing import shown

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(\w+))", re.IGNORECASE)
_CELL = re.compile(rf"((?:{_QUOTED}|[^,%])*+)(,|%.*|$)")
_SPARSE = re.compile(r"\{(.*)\}")
_NUMERIC, _TEXTUAL = ("numeric", "real", "integer"), ("string", "date")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    is_numeric: bool
    levels: dict[str, int]  # Of a nominal attribute.

    def value(self, cell: str | None) -> Any:
        """A sparse row leaves out zeros and first levels. Raises ValueError, for the caller to place."""
        if cell is None:
            return 0 if self.is_numeric or self.levels else None
        if cell == "?":
            return None
        text = _unquoted(cell)
        try:
            if self.is_numeric:
                return int(text) if text.lstrip("-").isdigit() else float(text)
            return self.levels[text] if self.levels else text
        except (KeyError, ValueError):
            allowed = "a number" if self.is_numeric else "one of its declared values"
            raise ValueError(f"{shown(self.name)} has {shown(text)}, which is not {allowed}") from None

    def column(self, values: list[Any]) -> Any:
        if not self.levels:
            return values
        return categorical(
            [*self.levels], np.array([-1 if code is None else code for code in values], np.int32)
        )


def read_arff(text: TextIO, label: str) -> Frame:
    attributes, rows, is_data = list[_Attribute](), list[list[Any]](), False
    for place, line in _lines(text):
        try:
            if is_data:
                rows.append(list(map(_Attribute.value, attributes, _row(line, len(attributes)))))
            elif line.lower().startswith("@data"):
                is_data = True
            elif not line.lower().startswith("@relation"):
                attributes.append(_attribute(line))
        except ValueError as error:
            raise LocatedError(str(error), label, place) from None
    if not is_data:
        raise C50Error(f"{label} has no @data line; is the file cut off?")
    names = [attribute.name for attribute in attributes]
    frame = Frame(names, len(rows), lambda at: attributes[at].column([row[at] for row in rows]))
    frame.label = label
    return frame


def _lines(text: TextIO) -> Iterator[tuple[int, str]]:
    stripped = enumerate((line.strip().lstrip("\ufeff") for line in text), 1)
    return ((place, line) for place, line in stripped if line and not line.startswith("%"))


def _attribute(line: str) -> _Attribute:
    found = _ATTRIBUTE.match(line)
    type = (found[3] or "").lower() if found else ""
    if not found or not (found[2] or type in _NUMERIC + _TEXTUAL):
        raise ValueError("expected @attribute NAME, and then numeric, string, date or {its, values}")
    levels = dict.fromkeys(map(_unquoted, _cells(found[2])) if found[2] else ())
    return _Attribute(_unquoted(found[1]), type in _NUMERIC, {level: at for at, level in enumerate(levels)})


def _row(line: str, width: int) -> list[str] | list[str | None]:
    if not (sparse := _SPARSE.fullmatch(line)):
        if len(cells := _cells(line)) != width:
            raise ValueError(f"this row has {len(cells)} values, but there are {width} attributes")
        return cells
    row: list[str | None] = [None] * width
    for cell in filter(None, _cells(sparse[1])):
        position, *value = cell.split(None, 1)
        if not (value and position.isdecimal() and int(position) < width):
            raise ValueError(f"{shown(cell)} is not a position from 0 to {width - 1} and a value")
        row[int(position)] = value[0]
    return row


def _cells(line: str) -> list[str]:
    if not any(mark in line for mark in "'\"%"):
        return [cell.strip() for cell in line.split(",")]
    cells = []
    for found in _CELL.finditer(line):
        cells.append(found[1].strip())
        if found[2] != ",":
            break
    return cells


def _unquoted(cell: str) -> str:
    if len(cell) < 2 or cell[0] not in "'\"" or cell[-1] != cell[0]:
        return cell
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), cell[1:-1])
