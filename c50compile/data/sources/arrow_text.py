"""Numbering the distinct texts of an Arrow array, which is how pandas holds text."""

from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray

from c50compile.data.columns import Spelled
from c50compile.kernels import lean_kernel

Words = NDArray[np.uint64]
Numbers = NDArray[np.int32]

_PANDAS_TEXT = pyarrow.large_string()
_SLOT_BITS = 10
_MOST_CODES = 255
_MIXER = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, as in Knuth's multiplicative hashing.


def from_arrow_text(array: Any) -> Spelled:
    if hasattr(array, "chunks") and array.num_chunks == 1:
        array = array.chunk(0)
    if (codes := _short_codes(array)) is not None:
        return codes
    array = array.dictionary_encode()
    array = array.combine_chunks() if hasattr(array, "chunks") else array
    rows = array.indices.fill_null(-1) if array.null_count else array.indices
    return Spelled([*array.dictionary.to_pylist(), ""], rows.to_numpy())


def _short_codes(array: Any) -> Spelled | None:
    """A few texts of up to seven bytes, which Arrow would take longer to number than a learner to use."""
    if not isinstance(array, pyarrow.Array) or array.null_count or array.type != _PANDAS_TEXT:
        return None
    _, offset_bytes, text_bytes = array.buffers()
    if text_bytes is None or text_bytes.size <= 8:
        return None
    offsets = np.ndarray(len(array) + 1, np.int64, offset_bytes, 8 * array.offset)
    words = np.ndarray(text_bytes.size - 7, np.uint64, text_bytes, strides=(1,))
    offsets.flags.writeable = words.flags.writeable = False  # Or the kernel would be compiled for each case.
    rows, keys = np.empty(len(array), np.int32), np.empty(_MOST_CODES + 1, np.uint64)
    count = _number_codes(offsets, words, rows, keys, np.zeros(2**_SLOT_BITS, np.int32))
    if count < 0:
        return None
    return Spelled(
        [key.to_bytes(8, "little")[: key >> 56].decode() for key in keys[1 : count + 1].tolist()], rows
    )


@lean_kernel
def _number_codes(
    offsets: NDArray[np.int64], words: Words, rows: Numbers, keys: Words, slots: Numbers
) -> int:
    """Fill `rows` and give the number of texts, or -1 if they are too long or too many.

    `words[i]` is the eight bytes from byte i. A text's key is its bytes, with its length in the eighth.
    Keys are counted from 1, so that 0 is an empty slot.
    """
    count, one = 0, np.uint64(1)
    for row in range(len(rows)):
        size = np.uint64(offsets[row + 1] - offsets[row])
        if size > 7:
            return -1
        at = min(offsets[row], len(words) - 1)  # The last texts lie further into the last word.
        word = words[np.uint64(at)] >> np.uint64(8 * (offsets[row] - at) & 63)
        key = word & ((one << np.uint64(8) * size) - one) | size << np.uint64(56)
        slot = key * np.uint64(_MIXER) >> np.uint64(64 - _SLOT_BITS)
        while slots[slot] and keys[np.uint64(slots[slot])] != key:
            slot = (slot + one) & np.uint64(2**_SLOT_BITS - 1)
        if not slots[slot]:
            if count == _MOST_CODES:
                return -1
            count += 1
            slots[slot], keys[count] = count, key
        rows[row] = slots[slot] - 1
    return count
