"""Loops over texts that lie in one array of bytes, each from `starts[i]` up to `ends[i]`.

Most texts are short, so they are taken eight bytes, a word, at a time: a loop over bytes would spend most
of its time on finding that it has ended.
"""

import numpy as np
from numpy.typing import NDArray

from c50compile.support.kernels import lean_kernel, subkernel

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Offsets = NDArray[np.int64]

WORD = 8
unsigned = np.uint64  # Such an index is not checked for being negative.
EACH_BYTE = unsigned(0x0101010101010101)
TOP_BITS = unsigned(0x80) * EACH_BYTE

_MIXER = unsigned(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Knuth's multiplicative hashing.
_LONG = unsigned(1 << 63)  # Set in a key that is only a hash.


@subkernel
def word_at(data: Bytes, at: int) -> np.uint64:
    """The first byte is the lowest. All eight must lie in `data`."""
    word = unsigned(0)
    for byte in range(WORD):  # This compiles to one load.
        word |= unsigned(data[unsigned(at + byte)]) << unsigned(8 * byte)
    return word


@subkernel
def word_from(data: Bytes, at: int) -> np.uint64:
    """The same up to the end of `data`, which is at least a word long. Bytes past it are arbitrary."""
    first = min(at, len(data) - WORD)
    return word_at(data, first) >> unsigned(8 * (at - first) & 63)


@lean_kernel
def copy_texts(data: Bytes, starts: Offsets, ends: Offsets, copy: Bytes, copy_starts: Offsets) -> None:
    """Up to a word after each text is written over too, so `copy_starts` must rise and leave that room."""
    for text in range(len(starts)):
        at, cursor = starts[text], copy_starts[text]
        while at < ends[text]:
            word = word_from(data, at)
            for byte in range(WORD):  # This compiles to one store.
                copy[unsigned(cursor + byte)] = word >> unsigned(8 * byte)
            at, cursor = at + WORD, cursor + WORD


@subkernel
def _mixed(key: np.uint64) -> np.uint64:
    return (key ^ key >> unsigned(29)) * _MIXER


@subkernel
def _key(data: Bytes, start: int, end: int) -> np.uint64:
    """A text shorter than a word is its own key, with its size in the last byte. Others have a hash."""
    size = unsigned(end - start)
    if size < WORD:
        own_bytes = (unsigned(1) << unsigned(8) * size) - unsigned(1)
        return (word_from(data, start) & own_bytes) | (size << unsigned(56))
    key = _mixed(word_at(data, start)) + size
    while start < end - WORD:
        start = min(start + WORD, end - WORD)
        key = _mixed(key + word_at(data, start))
    return key | _LONG


@subkernel
def _are_same(data: Bytes, start: int, end: int, other_start: int, other_end: int) -> bool:
    """Of texts that are at least a word long."""
    if end - start != other_end - other_start:
        return False
    while word_at(data, start) == word_at(data, other_end - (end - start)):
        if start == end - WORD:
            return True
        start = min(start + WORD, end - WORD)
    return False


@lean_kernel
def number_texts(
    data: Bytes,
    starts: Offsets,
    ends: Offsets,
    numbers: Offsets,
    firsts: Offsets,
    keys: Words,
    slots: NDArray[np.uint32],
) -> int:
    """Give each distinct text a number, and note in `firsts` where it first occurs.

    Returns their count, or -1 if `firsts` is too short. `slots` is an empty hash table, a power of 2 long.
    """
    count, mask = 0, unsigned(len(slots) - 1)
    for text in range(len(numbers)):
        start, end = starts[text], ends[text]
        key = _key(data, start, end)
        slot = _mixed(key) >> unsigned(32) & mask
        while slots[slot]:
            known = slots[slot] - unsigned(1)
            if keys[known] == key:
                first = unsigned(firsts[known])
                if key < _LONG or _are_same(data, start, end, starts[first], ends[first]):
                    break
            slot = slot + unsigned(1) & mask
        else:
            if count == len(firsts):
                return -1
            firsts[count], keys[count] = text, key
            count += 1
            slots[slot] = count
        numbers[text] = slots[slot] - 1
    return count
