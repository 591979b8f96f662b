"""Many texts at once, held as UTF-8 until they are looked at. Python's strings cost more than the work."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from c50compile.data.digit_kernels import read_numerals
from c50compile.data.text_kernels import WORD, Bytes, Offsets, copy_texts, number_texts

_HEAD = 16  # Most questions about a column are settled by its first texts.
_CHUNK = 512
_FILLER = np.full(WORD, ord("_"), np.uint8)  # Kernels need a word of data, however short the texts are.
_BREAK = 0xFF  # No UTF-8 holds it.


class Numerals(NamedTuple):
    """The numbers that are written with nothing but a sign, digits, a decimal mark and an exponent."""

    numbers: NDArray[np.float64]  # NaN for any other text.
    read: int
    empty: int
    has_leading_zero: bool  # Some text is two or more digits, of which the first is 0.


class Texts(Sequence[str]):
    """Text i lies in `data` from `starts[i]` up to `ends[i]`. Other bytes may lie between."""

    def __init__(self, data: Bytes, starts: Offsets, ends: Offsets) -> None:
        self.data = data if len(data) >= WORD else np.concatenate([data, _FILLER])
        self.starts, self.ends = starts, ends
        self._numerals: dict[str, Numerals] = {}

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        if isinstance(texts, cls):
            return texts
        joined = "".join(texts)
        encoded = texts if joined.isascii() else [text.encode(errors="surrogatepass") for text in texts]
        offsets = np.fromiter(chain([0], map(len, encoded)), np.int64, len(texts) + 1).cumsum()
        return cls(
            np.frombuffer(bytearray(joined, "utf-8", "surrogatepass"), np.uint8), offsets[:-1], offsets[1:]
        )

    @classmethod
    def joining(cls, parts: Sequence["Texts"]) -> "Texts":
        shifts = np.cumsum([0, *(len(part.data) for part in parts[:-1])])
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts + shift for part, shift in zip(parts, shifts, strict=True)]),
            np.concatenate([part.ends + shift for part, shift in zip(parts, shifts, strict=True)]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, at: Any) -> Any:
        return self._decoded(at) if isinstance(at, slice) else self._decoded([at])[0]

    def __iter__(self) -> Iterator[str]:
        chunks = (self[start : start + _CHUNK] for start in range(_HEAD, len(self), _CHUNK))
        return chain(self._head, chain.from_iterable(chunks))

    @cached_property
    def _head(self) -> list[str]:
        return self._decoded(slice(_HEAD))

    def _decoded(self, part: slice | list[int]) -> list[str]:
        data, bounds = self.data.data, zip(self.starts[part].tolist(), self.ends[part].tolist(), strict=True)
        return [data[start:end].tobytes().decode("utf-8", "surrogatepass") for start, end in bounds]

    def bytes_at(self, offsets: Offsets) -> Bytes:
        """Outside `data` they are arbitrary."""
        return self.data.take(offsets, mode="clip")

    def picked(self, positions: NDArray[np.integer]) -> "Texts":
        return Texts(self.data, self.starts.take(positions), self.ends.take(positions))

    def blanking(self, chosen: NDArray[np.bool_]) -> "Texts":
        return Texts(self.data, self.starts, np.where(chosen, self.starts, self.ends))

    def packed(self, spacing: int = 0) -> "Texts":
        """A copy whose data holds nothing but these texts, with so many bytes left free after each."""
        offsets = np.zeros(len(self) + 1, np.int64)
        np.add.accumulate(self.ends - self.starts + spacing, out=offsets[1:])
        data = np.empty(offsets[-1] + WORD, np.uint8)
        copy_texts(self.data, self.starts, self.ends, data, offsets)
        return Texts(data[:-WORD], offsets[:-1], offsets[1:] - spacing)

    def translated(self, table: bytes | None, delete: bytes = b"") -> "Texts":
        """What `bytes.translate` makes of each."""
        packed = self.packed(spacing=1)
        packed.data[packed.ends] = _BREAK
        data = np.frombuffer(bytearray(packed.data).translate(table, delete), np.uint8)
        if not delete:
            return Texts(data, packed.starts, packed.ends)
        ends = np.flatnonzero(data == _BREAK)
        return Texts(data, np.append(0, ends + 1)[:-1], ends)

    def trimmed(self) -> Sequence[str]:
        # As signed bytes, those outside ASCII come before the space too.
        if self.data.view(np.int8).min() > ord(" "):
            return self
        edges = np.minimum(*(self.bytes_at(at).view(np.int8) for at in (self.starts, self.ends - 1)))
        return list(map(str.strip, self)) if (edges[self.starts < self.ends] <= ord(" ")).any() else self

    def equal_to(self, text: str) -> NDArray[np.intp]:
        """The positions that hold it."""
        wanted = text.encode(errors="surrogatepass")
        positions = np.flatnonzero(self.ends - self.starts == len(wanted))
        for at, byte in enumerate(wanted):
            if len(positions):
                positions = positions[self.bytes_at(self.starts[positions] + at) == byte]
        return positions

    def numbered(self) -> "tuple[Texts, Offsets]":
        """The distinct texts as they first occur, and each text's position among them."""
        found = self.numbered_within(len(self))
        assert found is not None
        return found

    def numbered_within(self, most: int) -> "tuple[Texts, Offsets] | None":
        """The same, unless more than `most` are distinct."""
        most = min(most, len(self))
        numbers, firsts = np.empty(len(self), np.int64), np.empty(most, np.int64)
        keys, slots = np.empty(most, np.uint64), np.zeros(2 << most.bit_length(), np.uint32)
        count = number_texts(self.data, self.starts, self.ends, numbers, firsts, keys, slots)
        return None if count < 0 else (self.picked(firsts[:count]), numbers)

    def numerals(self, mark: str) -> Numerals:
        if mark not in self._numerals:
            numbers = np.empty(len(self))
            counts = read_numerals(self.data, self.starts, self.ends, ord(mark), numbers)
            self._numerals[mark] = Numerals(numbers, *counts)
        return self._numerals[mark]
