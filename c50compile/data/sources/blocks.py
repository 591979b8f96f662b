"""Splitting regular lines of CSV with NumPy's reader, which makes no Python object of a cell."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.sources.sheets import Row
from c50compile.data.texts import Run
from c50compile.limits import MAX_CELL_CHARACTERS

_NARROWEST = 8
_MOST_PADDING = 64  # Bytes of fields for each one of text. A rare, long cell would take more.


class Block(NamedTuple):
    """The cells of some columns, one column after another."""

    sizes: NDArray[np.integer]  # [columns, rows]
    data: memoryview
    bounds: list[int]  # Of the columns in `data`.

    @classmethod
    def packed(cls, sizes: NDArray[np.integer], data: Any) -> "Block":
        bounds = [0, *np.cumsum(sizes.sum(axis=1, dtype=np.int64)).tolist()]
        return cls(sizes, memoryview(bytes(memoryview(data)[: bounds[-1]])), bounds)

    @classmethod
    def of(cls, rows: list[Row], positions: Sequence[int]) -> "Block":
        sizes, data = Run.of([row[position] for position in positions for row in rows])
        return cls.packed(sizes.reshape(len(positions), len(rows)), data)

    def column(self, slot: int) -> Run:
        return Run(self.sizes[slot], bytes(self.data[self.bounds[slot] : self.bounds[slot + 1]]))


class Splitter:
    """Reads cells into fields of fixed width, which are widened until they fit."""

    def __init__(self, header: Row, separator: str, positions: Sequence[int]) -> None:
        self._header = [cell.strip().encode() for cell in header]
        self._separator, self._positions = separator, np.array(positions, np.intp)
        self._set_widths(np.full(len(header), _NARROWEST))

    def _set_widths(self, widths: NDArray[np.int64]) -> None:
        self._widths, self._record = widths, np.dtype([("", f"S{width}") for width in widths.tolist()])

    def split(self, text: str) -> Block | None:
        """The cells at `positions`, if each line is one row of data that Python's csv would split alike."""
        from c50compile.data.text_kernels import pack_fields

        if not self._is_plain(text):
            return None
        content = text if text.isascii() else text.encode().decode("latin-1")  # A character for each byte.
        lines = content.removesuffix("\n").split("\n")
        while len(lines) * self._record.itemsize <= _MOST_PADDING * len(content):
            if (records := self._records(lines)) is None:
                return None
            sizes = np.empty((len(self._positions), len(lines)), np.int32)
            data, fields = np.empty(len(content), np.uint8), records.view(np.uint8).reshape(len(lines), -1)
            firsts = np.cumsum(self._widths) - self._widths
            pack_fields(fields, firsts[self._positions], self._widths[self._positions], sizes, data)
            if not len(narrow := self._positions[sizes.min(axis=1) < 0]):
                return Block.packed(sizes, data)
            self._widths[narrow] *= 2
            self._set_widths(self._widths)
        self._set_widths(np.full(len(self._header), _NARROWEST))
        return None

    def _is_plain(self, text: str) -> bool:
        separator = self._separator
        if separator == " " or not separator.isascii() or "\0" in text or len(text) > MAX_CELL_CHARACTERS:
            return False
        if '"' not in text or " " not in text:
            return True
        # A cell's leading spaces are dropped before a quote, and kept after one.
        text = "\n" + text
        before = ' "' in text and any(start + ' "' in text for start in (separator, "\n", " "))
        return not before and not ('" ' in text and any(start + '" ' in text for start in (separator, "\n")))

    def _records(self, lines: list[str]) -> NDArray[np.void] | None:
        if not lines[0]:
            return None
        try:
            # A quote left open on the last line shows by swallowing the one that is added.
            records = np.loadtxt(
                [*lines, lines[0]], self._record, None, self._separator, quotechar='"', ndmin=1
            )
        except ValueError:
            return None
        if len(records) != len(lines) + 1:
            return None
        is_data = not _may_have(records, self._header) and not _may_have(records, [b""] * len(self._header))
        return records[:-1] if is_data else None


def _may_have(records: NDArray[np.void], cells: list[bytes]) -> bool:
    """Whether some row starts each field as these cells do, apart from spaces round them."""
    first_bytes = records.view(np.uint8)[:: records.itemsize]
    rows = np.flatnonzero((first_bytes <= ord(" ")) | (first_bytes == (cells[0] or b" ")[0]))
    for name, cell in zip(records.dtype.names or (), cells, strict=True):
        if not len(rows):
            break
        found = np.strings.strip(records[name][rows])
        rows = rows[np.strings.startswith(cell, found) if cell else found == b""]
    return len(rows) > 0
