"""Where things stand in a text. An *offset* counts characters from its start."""

import re
from bisect import bisect_right

from c50compile.ir.source import Source


class Word(str):
    """A piece of the text, as it was written."""

    __slots__ = ("offset",)
    offset: int

    @property
    def end(self) -> int:
        return self.offset + len(self)


def word_at(offset: int, text: str) -> Word:
    word = Word(text)
    word.offset = offset
    return word


class Places:
    def __init__(self, text: str) -> None:
        self._line_starts = [0, *map(re.Match.end, re.finditer("\n", text))]

    def of(self, offset: int) -> Source:
        line = bisect_right(self._line_starts, offset)
        return Source(line, offset - self._line_starts[line - 1] + 1)
