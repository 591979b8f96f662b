"""Universal Binary JSON (ubjson.org), as far as XGBoost writes it. XGBoost's own reader crashes on damage."""

from typing import Any

import numpy as np

_NUMBERS = {b"i": ">i1", b"U": ">u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def decoded(content: bytes) -> Any:
    """Raises ValueError or LookupError if it is cut off or damaged."""
    reader = _Reader(content)
    value = reader.value()
    if reader.at < len(content):
        raise ValueError("bytes follow its end")
    return value


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._content, self.at = content, 0

    def value(self) -> Any:
        match marker := self._bytes(1):
            case b"{":
                members = {}
                while not self._skips(b"}"):
                    name = self._text()
                    members[name] = self.value()
                return members
            case b"[":
                item_marker = self._bytes(1) if self._skips(b"$") else None
                if not self._skips(b"#"):
                    raise ValueError("an array has no length")
                count = self._length()
                return (
                    self._numbers(item_marker, count) if item_marker else [self.value() for _ in range(count)]
                )
            case b"S":
                return self._text()
        return _CONSTANTS[marker] if marker in _CONSTANTS else self._numbers(marker, 1)[0]

    def _numbers(self, marker: bytes, count: int) -> list[Any]:
        dtype = np.dtype(_NUMBERS[marker])
        numbers = np.frombuffer(self._bytes(count * dtype.itemsize), dtype)
        # A float32 becomes its shortest decimal, so that this file gives the same model as the JSON.
        return list(map(float, numbers.astype(str)) if marker == b"d" else numbers.tolist())

    def _length(self) -> int:
        (length,) = self._numbers(self._bytes(1), 1)
        if not isinstance(length, int) or length < 0:
            raise ValueError("a length is no whole number")
        return length

    def _text(self) -> str:
        return self._bytes(self._length()).decode()

    def _skips(self, marker: bytes) -> bool:
        is_next = self._content.startswith(marker, self.at)
        self.at += is_next
        return is_next

    def _bytes(self, count: int) -> bytes:
        if self.at + count > len(self._content):
            raise ValueError("it is cut off")
        self.at += count
        return self._content[self.at - count : self.at]
