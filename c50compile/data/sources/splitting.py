"""Splitting lines of CSV into cells, as Python's csv module does with `skipinitialspace`.

That module makes a Python string of every cell, which takes far longer than all the rest of reading.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from c50compile.data.text_kernels import EACH_BYTE, TOP_BITS, WORD, Bytes, Offsets, unsigned, word_at
from c50compile.data.texts import Texts
from c50compile.support.kernels import lean_kernel, signed, subkernel, trailing_zeros

_SPACE, _QUOTE, _LINE_END = b' "\n'
_SIZE_BITS = 28  # A cell's start and size share a word, which halves the memory that is written.


def _pairs_that_start_text() -> NDArray[np.bool_]:
    """By its first two bytes, whether a cell surely starts with something other than a space."""
    table = np.ones((256, 256), bool)
    for space in filter(str.isspace, map(chr, range(ord("\u3000") + 1))):
        table[tuple(space.encode()[:2])] = False
    return table


_STARTS_TEXT = _pairs_that_start_text()


class Block:
    """The first rows of some whole lines of UTF-8. It ends before a row with a quote that does not close."""

    def __init__(
        self, pieces: Sequence[bytes], separator: str, width: int, positions: Sequence[int], most_rows: int
    ) -> None:
        """Only the cells at `positions` are kept, of the `width` that a row should have."""
        self._size = size = sum(map(len, pieces))
        # After the text comes as much room again, for the cells that have to be rewritten.
        self._data = np.empty(2 * size + WORD, np.uint8)
        np.concatenate([np.frombuffer(piece, np.uint8) for piece in pieces], out=self._data[:size])
        self._slots = np.full(width + 1, -1)  # The last is for any cells too many.
        self._slots[positions] = range(len(positions))
        most_rows = min(most_rows, size) | 1  # Columns a power of 2 apart would compete for the cache.
        self._cells = np.empty((len(positions), most_rows), np.int64)
        offsets, lines = np.empty((2, most_rows + 1), np.int64)
        is_odd = np.empty(most_rows, bool)
        mark = np.frombuffer(separator.encode(), np.uint8)
        self.count = _split(self._data, mark, self._slots, self._cells, offsets, lines, is_odd)
        self.offsets = offsets[: self.count + 1]  # Where each row starts, and then where the rest does.
        self.lines = lines[: self.count + 1]  # The same in lines, counted from 0.
        self.is_odd = is_odd[: self.count]  # Rows that have another width, or may hold only spaces.

    def cells(self, position: int, rows: NDArray[np.intp] | slice) -> Texts:
        cells = self._cells[self._slots[position], : self.count][rows]
        starts = cells >> _SIZE_BITS
        return Texts(self._data, starts, starts + (cells & (2**_SIZE_BITS - 1)))

    def written(self, rows: NDArray[np.intp]) -> Texts:
        return Texts(self._data, self.offsets[rows], self.offsets[rows + 1])

    def rest(self) -> bytes:
        return self._data[self.offsets[-1] : self._size].tobytes()


@lean_kernel
def _split(
    data: Bytes,
    separator: Bytes,
    slots: Offsets,
    cells: Offsets,
    offsets: Offsets,
    lines: Offsets,
    is_odd: NDArray[np.bool_],
) -> int:
    """Fill in what `Block` describes, and return the number of rows."""
    size, width = (len(data) - WORD) // 2, len(slots) - 1
    offsets[0] = lines[0] = at = line = row = signed(0)
    while at < size and row < len(is_odd):
        position, has_text, is_strict = 0, False, True
        while True:
            while data[unsigned(at)] == _SPACE:
                at += 1
            if data[unsigned(at)] != _QUOTE:
                start = at
                at = end = _cell_end(data, at, separator)
            else:
                start, end = at + 1, _next(data, at + 1, signed(_QUOTE))
                at = end + 1
                # Unless the quote that comes next ends the cell, its text has to be put together.
                if data[unsigned(end)] != _QUOTE or _cell_end(data, at, separator) > at:
                    end, at, line = _unquote(data, start, line)
                    if at == size:
                        return row
                    start, stop = start + size, _cell_end(data, at, separator)
                    while at < stop:
                        data[unsigned(end)], is_strict = data[unsigned(at)], False
                        at, end = at + 1, end + 1
            slot = slots[unsigned(min(position, width))]
            if slot >= 0:
                cells[unsigned(slot), unsigned(row)] = start << _SIZE_BITS | end - start
            has_text = has_text or (start < end and _STARTS_TEXT[data[start], data[start + 1]])
            position += 1
            if data[unsigned(at)] == _LINE_END:
                break
            at += len(separator)
        # Text may follow a closing quote, but over several lines that is a stray quote swallowing rows.
        if line > lines[row] and not is_strict:
            return row
        is_odd[row] = position != width or not has_text
        at, line, row = at + 1, line + 1, row + 1
        offsets[row], lines[row] = at, line
    return row


@subkernel
def _unquote(data: Bytes, at: int, line: int) -> tuple[int, int, int]:
    """Copy quoted text to the same place in the room after all the text, making doubled quotes single.

    Gives where the copy ends, and the offset and the line that come after the closing quote.
    """
    size = (len(data) - WORD) // 2
    end = at + size
    while at < size:
        byte = data[unsigned(at)]
        at += 1
        if byte == _QUOTE:
            if data[unsigned(at)] != _QUOTE:
                break
            at += 1
        data[unsigned(end)] = byte
        end, line = end + 1, line + (byte == _LINE_END)
    return end, at, line


@subkernel
def _cell_end(data: Bytes, at: int, separator: Bytes) -> int:
    """Where the next separator or line end is. A separator outside ASCII is several bytes."""
    while True:
        at, matched = _next(data, at, signed(separator[0])), 1
        if len(separator) == 1 or data[unsigned(at)] == _LINE_END:
            return at
        while matched < len(separator) and data[unsigned(at + matched)] == separator[matched]:
            matched += 1
        if matched == len(separator):
            return at
        at += 1


@subkernel
def _next(data: Bytes, at: int, byte: int) -> int:
    """Where this byte or a line end next occurs."""
    while True:
        word = word_at(data, at)
        found = _first_equal(word, unsigned(byte)) | _first_equal(word, unsigned(_LINE_END))
        if found != 0:
            return at + (trailing_zeros(signed(found)) >> 3)
        at += WORD


@subkernel
def _first_equal(word: np.uint64, byte: np.uint64) -> np.uint64:
    """Its lowest bit, if any, lies in the first such byte of the word (Warren, Hacker's Delight, 6-1)."""
    differences = word ^ EACH_BYTE * byte
    return (differences - EACH_BYTE) & ~differences & TOP_BITS
