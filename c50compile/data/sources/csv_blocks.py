"""Cutting CSV text into blocks of whole rows, which pyarrow can split into cells on several cores.

pyarrow does not say which line a row is on, and takes any quote as it comes. So quoted cells are looked at
here: for the line breaks in them, for spaces before them, and for a stray quote that would swallow rows.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from c50compile.support.errors import LocatedError
from c50compile.support.limits import MAX_CELL_CHARACTERS

STAND_IN = "\x1f"  # For a separator that pyarrow cannot take. It is ASCII's own separator of cells.

_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'
_LINE_END = ord("\n")


class CsvBlock(NamedTuple):
    text: bytes  # It ends in a line end.
    first_line: int
    line_count: int
    inner_lines: list[int]  # Those that start inside a quoted cell, counted from 0.

    def row_lines(self, *, skip_blank: bool) -> NDArray[np.intp]:
        """The line that each row starts on."""
        ends = np.flatnonzero(np.frombuffer(self.text, np.uint8) == _LINE_END)
        starts_row = np.diff(ends, prepend=-1) > skip_blank
        starts_row[self.inner_lines] = False
        return self.first_line + np.flatnonzero(starts_row)


class BlockCutter:
    def __init__(self, separator: str, label: str) -> None:
        self._label, self._separator = label, separator
        self.delimiter = separator if separator.isascii() and separator != " " else STAND_IN
        edge = re.escape(self.delimiter) + r"\n"
        self._quoted_cell = re.compile(_QUOTED.encode())
        # All up to the next quote that follows a space, or opens a cell and does not close on its line.
        self._usual = re.compile(
            rf'[^"]*+(?:(?:(?<![^{edge}])"[^"\n]*+(?:""[^"\n]*+)*+"|(?<=[^{edge} ])")[^"]*+)*+'.encode()
        )

    def cut(self, start: str, text: TextIO, line: int, sizes: Iterator[int]) -> Iterator[CsvBlock]:
        """The blocks of `start` and then of `text`, of about `sizes` characters. The first is on `line`."""
        more, rest = start + _whole_lines(text, next(sizes)), b""
        while more:
            block, rest = self._whole_rows(rest + self._delimited(more, is_in_quotes=bool(rest)), line)
            if block.text:
                yield block
            line += block.line_count
            if len(rest) > 4 * MAX_CELL_CHARACTERS:  # A character takes up to four bytes.
                break
            more = _whole_lines(text, max(next(sizes), len(rest)))
        if rest:
            raise self._stray_quote(line)

    def _delimited(self, text: str, *, is_in_quotes: bool) -> bytes:
        """With a delimiter that pyarrow takes. As a separator, a run of spaces counts once."""
        if self.delimiter == self._separator:
            return text.encode()
        mark, opening = re.escape(self._separator), '"' * is_in_quotes
        cell = rf'(?<![^{mark}\n]) *+((?:{_QUOTED}|"[^"]*+(?:""[^"]*+)*+\Z)?[^{mark}\n]*+)({mark})?'
        cells = re.sub(cell, lambda found: found[1] + STAND_IN * bool(found[2]), opening + text)
        return cells.removeprefix(opening).encode()

    def _whole_rows(self, text: bytes, first_line: int) -> tuple[CsvBlock, bytes]:
        """The rows that end in this text, and the start of one that does not."""
        parts, inner_lines, edges = [], list[int](), self.delimiter.encode() + b"\n"
        at = 0 if b'"' in text else len(text)
        copied = counted = line = 0
        is_open = False
        while (at := self._usual.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            start = at
            while text[start - 1 : start] == b" ":
                start -= 1
            if text[start - 1 : start] not in edges:  # It is in the middle of a cell, and means nothing.
                at += 1
                continue
            parts.append(text[copied:start])
            line, copied, counted = line + text.count(b"\n", counted, at), at, at
            if is_open := (cell := self._quoted_cell.match(text, at)) is None:
                break
            assert cell is not None
            at = cell.end()
            if breaks := cell[0].count(b"\n"):
                # Text may follow a closing quote, but after several lines that is a stray quote's doing.
                if is_open := text[at] not in edges:
                    if _row_start(line, inner_lines):
                        break  # The rows above it go first, since they may have faults of their own.
                    raise self._stray_quote(first_line)
                inner_lines += range(line + 1, line + 1 + breaks)
        text = b"".join([*parts, text[copied:]]) if parts else text
        is_line_end = np.frombuffer(text, np.uint8) == _LINE_END
        if not is_open:
            return CsvBlock(text, first_line, int(np.count_nonzero(is_line_end)), inner_lines), b""
        count = _row_start(line, inner_lines)
        end = int(np.flatnonzero(is_line_end)[count - 1]) + 1 if count else 0
        return CsvBlock(text[:end], first_line, count, [at for at in inner_lines if at < count]), text[end:]

    def _stray_quote(self, line: int) -> LocatedError:
        problem = "a quote opens a cell here and does not close it; close it, or write it twice"
        return LocatedError(problem, self._label, line)


def _row_start(line: int, inner_lines: list[int]) -> int:
    for inner in reversed(inner_lines):
        if inner < line:
            break
        line = inner - 1
    return line


def _whole_lines(text: TextIO, size: int) -> str:
    lines = text.read(size)
    if lines and lines[-1] != "\n":
        lines += text.readline().removesuffix("\n") + "\n"
    return lines
