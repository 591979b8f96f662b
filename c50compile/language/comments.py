"""Lifting comments out of a text, and handing each to the part that it is about."""

import re

from c50compile.ir.source import Source
from c50compile.language.places import Places
from c50compile.language.shapes import Arithmetic, Statement
from c50compile.language.spelling import QUOTED

_CODE = re.compile(rf'(?:[^"#]++|{QUOTED})*+')


class Comments:
    """Each comment is handed out once. `code` is the text without them, with all else where it was."""

    def __init__(self, text: str) -> None:
        self.code = text
        self._lines: list[str] = []
        self.waiting: dict[int, str] = {}
        if "#" in text:
            self._lines = text.split("\n")
            for index, line in enumerate(self._lines):
                if "#" in line and (code := _CODE.match(line)) and line.startswith("#", code.end()):
                    self._lines[index], self.waiting[index + 1] = code[0], line[code.end() :].rstrip()
            self.code = "\n".join(self._lines)
        self.places = Places(self.code)

    def source(self, first: int, last: int, closing: int | None = None) -> Source:
        """The place and comments of a part whose own words run between two offsets."""
        place = self.places.of(first)
        if not self.waiting:
            return place
        line, column = place.line, place.column
        above = self._above(line)
        own = self._take(range(line, self.places.of(last).line + 1))
        source = Source(line, column, above + own[:-1], own[-1] if own else None)
        if closing is None:
            return source
        end = self.places.of(closing).line
        if self._lines[end - 1].strip() != "}":  # The comments belong to what else is on that line.
            return source
        return source._replace(below=self._above(end), closing=self.waiting.pop(end, None))

    def of_statement(self, statement: Statement) -> Source:
        last = statement.formula or statement.details or statement.words[-1]
        while isinstance(last, Arithmetic):
            last = last.right
        return self.source(statement.keyword.offset, last.end)

    def left_over(self) -> tuple[str, ...]:
        return tuple(self.waiting.values())

    def _above(self, line: int) -> tuple[str, ...]:
        start = line
        while start > 1 and not self._lines[start - 2].strip():
            start -= 1
        return self._take(range(start, line))

    def _take(self, lines: range) -> tuple[str, ...]:
        return tuple(self.waiting.pop(line) for line in lines if line in self.waiting)
