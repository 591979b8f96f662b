"""Many texts at once, held as UTF-8 until they are looked at. Python's strings cost more than the work."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Offsets = NDArray[np.int64]

_HEAD = 200  # Most questions about a column are settled by its first texts.


class Run(NamedTuple):
    """Texts end to end."""

    sizes: NDArray[np.integer]
    data: bytes

    @classmethod
    def of(cls, strings: Sequence[str]) -> "Run":
        joined = "".join(strings)
        encoded = strings if joined.isascii() else [text.encode(errors="surrogatepass") for text in strings]
        return cls(
            np.fromiter(map(len, encoded), np.int32, len(strings)), joined.encode(errors="surrogatepass")
        )


class Texts(Sequence[str]):
    def __init__(self, data: bytes, starts: Offsets, ends: Offsets) -> None:
        self.data, self.starts, self.ends = data, starts, ends

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        return texts if isinstance(texts, cls) else cls.joining([Run.of(texts)])

    @classmethod
    def joining(cls, runs: Sequence[Run]) -> "Texts":
        offsets = np.concatenate([[0], *(run.sizes for run in runs)], dtype=np.int64)
        np.cumsum(offsets, out=offsets)
        return cls(b"".join([run.data for run in runs]), offsets[:-1], offsets[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, at: Any) -> Any:
        return self._strings[at]

    def __iter__(self) -> Iterator[str]:
        def parts() -> Iterator[list[str]]:
            yield self._head
            yield self._strings[_HEAD:]

        return chain.from_iterable(parts())

    @cached_property
    def _head(self) -> list[str]:
        return self._decoded(slice(_HEAD))

    @cached_property
    def _strings(self) -> list[str]:
        return self._head + self._decoded(slice(_HEAD, None))

    def _decoded(self, part: slice) -> list[str]:
        data, bounds = self.data, zip(self.starts[part].tolist(), self.ends[part].tolist(), strict=True)
        return [data[start:end].decode("utf-8", "surrogatepass") for start, end in bounds]

    def bytes_at(self, offsets: Offsets) -> NDArray[np.uint8]:
        """Outside `data` they are arbitrary."""
        return np.frombuffer(self.data or b"?", np.uint8).take(offsets, mode="clip")

    def picked(self, positions: NDArray[np.integer]) -> "Texts":
        return Texts(self.data, self.starts[positions], self.ends[positions])

    def blanking(self, chosen: NDArray[np.bool_]) -> "Texts":
        return Texts(self.data, self.starts, np.where(chosen, self.starts, self.ends))

    def trimmed(self) -> Sequence[str]:
        # As signed bytes, those outside ASCII come before the space too.
        if np.frombuffer(self.data, np.int8).min(initial=127) > ord(" "):
            return self
        edges = np.minimum(*(self.bytes_at(at).view(np.int8) for at in (self.starts, self.ends - 1)))
        return list(map(str.strip, self)) if (edges[self.starts < self.ends] <= ord(" ")).any() else self

    def equal_to(self, text: str) -> NDArray[np.intp]:
        """The positions that hold it."""
        wanted = text.encode(errors="surrogatepass")
        positions = np.flatnonzero(self.ends - self.starts == len(wanted))
        for at, byte in enumerate(wanted):
            positions = positions[self.bytes_at(self.starts[positions] + at) == byte]
        return positions

    def numbered(self, most: int | None = None) -> "tuple[Texts, NDArray[np.int32]] | None":
        """The distinct texts as they first occur, and each text's position among them. None past `most`."""
        found = numbered(self.data, self.starts, self.ends, len(self) if most is None else most)
        return found and (self.picked(found[0]), found[1])

    def numerals(self, mark: str) -> NDArray[np.float64]:
        """The numbers that are written with nothing but a sign, digits, this mark and an exponent; or NaN."""
        from c50compile.data.text_kernels import read_numerals

        numbers = np.empty(len(self))
        read_numerals(np.frombuffer(self.data, np.uint8), self.starts, self.ends, ord(mark), numbers)
        return numbers


def numbered(
    data: bytes | memoryview, starts: Offsets, ends: Offsets, most: int
) -> tuple[Offsets, NDArray[np.int32]] | None:
    """Where each distinct text first occurs, and each text's position among those. None past `most`."""
    from c50compile.data.text_kernels import number_texts, words_of

    rows, firsts, keys = np.empty(len(starts), np.int32), np.empty(most, np.int64), np.empty(most, np.uint64)
    slots = np.zeros(2 << most.bit_length(), np.int32)
    starts, ends = starts.view(), ends.view()
    starts.flags.writeable = ends.flags.writeable = False  # Or the kernel would be compiled for each case.
    count = number_texts(words_of(data), starts, ends, rows, firsts, keys, slots)
    return None if count < 0 else (firsts[:count], rows)
