"""The lines of a .tree or .rules file, each a series of `key="value"` fields."""

import io
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import cast

from c50compile.data.c50.items import decoded, number_in
from c50compile.ir.floats import FLOAT32_MAX
from c50compile.support.errors import LocatedError
from c50compile.support.limits import MAX_WEIGHT
from c50compile.support.phrasing import shown

_QUOTED = r'"((?:[^"\\]++|\\.)*+)"'
_FIELD = re.compile(rf"([a-z]++)={_QUOTED}((?:,{_QUOTED})*+)(?: ++|\Z)")
_VALUE = re.compile(_QUOTED)
_ESCAPE = re.compile(r"\\(.)")
_WHOLE = re.compile(r"[0-9]{1,9}")
_LARGEST = FLOAT32_MAX * (1 + 1e-8)  # Printing it to eight digits rounds up.


@dataclass(frozen=True, slots=True)
class Record:
    fields: dict[str, str]
    sets: list[list[str]]  # The `elts` fields, which hold lists and may be repeated.
    file: str
    line: int
    is_ended: bool  # Whether a line break follows it.

    def error(self, message: str) -> LocatedError:
        return LocatedError(message, self.file, self.line)

    def __contains__(self, key: str) -> bool:
        return key in self.fields

    def text(self, key: str) -> str:
        if key not in self.fields:
            raise self.error(f'this line lacks {key}="..."; the file is cut off or damaged')
        return self.fields[key]

    def whole(self, key: str) -> int:
        if not _WHOLE.fullmatch(self.text(key)):
            raise self.error(f"{key}={shown(self.text(key))} is not a whole number")
        return int(self.fields[key])

    def number(self, key: str) -> float:
        number = number_in(self.text(key))
        if number is None or abs(number) > _LARGEST:
            raise self.error(f"{shown(self.text(key))} in {key} is not a number that C5.0 could have written")
        return number

    def weight(self, key: str) -> float:
        (weight,) = self._weights(key, [self.text(key)])
        return weight

    def weights(self, key: str) -> tuple[float, ...]:
        return self._weights(key, self.text(key).split(","))

    def _weights(self, key: str, texts: list[str]) -> tuple[float, ...]:
        weights = tuple(map(_weight, texts))
        if None in weights:
            raise self.error(
                f"{shown(texts[weights.index(None)])} in {key} is not a number from 0 to {MAX_WEIGHT:g}"
            )
        return cast(tuple[float, ...], weights)

    def require_end(self) -> None:
        """For a line that would also make sense with its last fields lost."""
        if not self.is_ended:
            raise self.error(
                "the file stops before the end of this line, so it may be cut off; "
                "if it is whole, end it with a line break"
            )


class Records:
    def __init__(self, content: bytes, file: str, encoding: str) -> None:
        self._lines = ((n, line) for n, line in enumerate(io.BytesIO(content), 1) if not line.isspace())
        self._file, self._encoding, self._line = file, encoding, 1

    def next(self, wanted: str) -> Record:
        numbered = next(self._lines, None)
        if numbered is None:
            raise self._error(f"the file is cut off after this line: {wanted} should follow")
        self._line, raw = numbered
        try:
            text = decoded(raw.strip(), self._encoding)
        except ValueError as error:
            raise self._error(str(error)) from None
        record, position = Record({}, [], self._file, self._line, raw.endswith(b"\n")), 0
        while position < len(text):
            field = _FIELD.match(text, position)
            if field is None:
                rest = shown(text[position:])
                raise self._error(f'{rest} is not of the form key="value"; the file is cut off or damaged')
            if field[1] == "elts":
                record.sets.append([_unescaped(value) for value in (field[2], *_VALUE.findall(field[3]))])
            elif field[3] or field[1] in record:
                raise self._error(f"{field[1]} has more than one value")
            else:
                record.fields[field[1]] = _unescaped(field[2])
            position = field.end()
        return record

    def require_end(self) -> None:
        if (numbered := next(self._lines, None)) is not None:
            self._line = numbered[0]
            raise self._error("the model is complete before this line, but the file goes on")

    def _error(self, message: str) -> LocatedError:
        return LocatedError(message, self._file, self._line)


@lru_cache(1024)  # With many classes, nearly all are 0.
def _weight(text: str) -> float | None:
    number = number_in(text)
    return number if number is not None and 0 <= number <= MAX_WEIGHT else None


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text
