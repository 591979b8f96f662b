"""Moving values between Arrow and NumPy or Python.

pyarrow's own `array`, `scalar` and `to_numpy` import pandas wherever it is installed, which takes longer
than reading most files. So does a Python value that is passed to a compute function. These do not.
"""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# With so many values, a quicker pass over them is worth a call more, or several.
_SOME, MANY = 2**11, 2**13

_DTYPES = map(np.dtype, ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"))
_NUMBER_TYPES = {pa.from_numpy_dtype(dtype).id: dtype for dtype in _DTYPES}
_arrow_type = cache(pa.from_numpy_dtype)
_AS_VIEWS = pc.CastOptions(pa.string_view())
_UNCHECKED = pc.TakeOptions(boundscheck=False)


def whole(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """In one piece."""
    if not isinstance(array, pa.ChunkedArray):
        return array
    if array.num_chunks < 2:
        return array.chunk(0) if array.num_chunks else pa.nulls(0, array.type)
    if array.type == pa.string() and array.nbytes >= 2**31:  # Too much for offsets of 32 bits.
        array = array.cast(pa.large_string())
    return array.combine_chunks()


def from_numpy(values: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> pa.Array:
    """Numbers or booleans, with a null wherever `missing` is true."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if missing is None else _bits(~missing)
    return pa.Array.from_buffers(_arrow_type(values.dtype), len(values), [validity, data])


def _bits(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_numpy(array: pa.Array, null: Any = None) -> NDArray[Any]:
    """Numbers or booleans, with `null` in place of each null. The result may share the array's memory."""
    dtype = _NUMBER_TYPES.get(array.type.id)
    if dtype is None:
        assert pa.types.is_boolean(array.type)
        values = _flags(array, 1)
    else:
        values = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), dtype.itemsize * array.offset)
    if null is None or not array.null_count:
        return values
    return np.where(_flags(array, 0), values, null)


def _flags(array: pa.Array, buffer: int) -> NDArray[np.bool_]:
    """The bits of a buffer. The first says which values are not null."""
    packed = np.frombuffer(array.buffers()[buffer] or b"", np.uint8)
    flags = np.unpackbits(packed, count=array.offset + len(array), bitorder="little")
    return flags[array.offset :].view(bool)


def texts(values: Sequence[str]) -> pa.Array:
    joined = "".join(values)
    sizes = map(len, values if joined.isascii() else map(str.encode, values))
    offsets = np.fromiter(chain([0], sizes), np.int64, len(values) + 1).cumsum()
    return _texts(offsets, pa.py_buffer(joined.encode()))


def _texts(offsets: NDArray[np.integer], data: pa.Buffer, validity: pa.Buffer | None = None) -> pa.Array:
    type, dtype = (pa.string(), np.int32) if offsets[-1] < 2**31 else (pa.large_string(), np.int64)
    return pa.Array.from_buffers(
        type, len(offsets) - 1, [validity, pa.py_buffer(offsets.astype(dtype)), data]
    )


def text(value: str) -> pa.Scalar:
    return texts([value])[0]


def utf8(array: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The bytes of an array of text, and the offsets at which each text starts and the last ends."""
    _, offset_bytes, text_bytes = array.buffers()
    dtype, size = (np.int32, 4) if pa.types.is_string(array.type) else (np.int64, 8)
    if not len(array):
        return np.empty(0, np.uint8), np.zeros(1, dtype)
    offsets = np.frombuffer(offset_bytes, dtype, len(array) + 1, size * array.offset)
    data = np.frombuffer(text_bytes or b"", np.uint8)[offsets[0] : offsets[-1]]
    return data, offsets - offsets[0] if offsets[0] else offsets


def longest(texts: pa.Array) -> int:
    """The size in bytes of the longest text."""
    return _longest(utf8(texts)[1])


def _longest(offsets: NDArray[Any]) -> int:
    return int((offsets[1:] - offsets[:-1]).max(initial=0))


def numbered(array: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct values, null among them, and each value's position among those."""
    encoded = array.dictionary_encode("encode")
    return encoded.dictionary, to_numpy(encoded.indices)


def numbered_texts(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """As `numbered`, but an empty text may come back as a null.

    Arrow hashes an integer three times as fast as a text, so texts that fit in one are numbered as such.
    """
    if len(texts) < _SOME:
        return numbered(texts)
    data, offsets = utf8(texts)
    size = _longest(offsets)
    if size in (1, 2, 4, 8) and len(data) == size * len(texts) and not texts.null_count:
        distinct, rows = numbered(from_numpy(data.view(f"u{size}")))
        ends = np.arange(0, size * len(distinct) + 1, size)
        return _texts(ends, distinct.buffers()[1]), rows
    if len(texts) < MANY or size > 8 or not data.min(initial=1):
        return numbered(texts)
    # A view is 16 bytes: the size in four, and then a short text itself, padded with zeros.
    views = pc.call_function("cast", [texts], _AS_VIEWS)
    keys = np.ndarray(len(views), np.uint64, views.buffers()[1], 16 * views.offset + 4, (16,))
    distinct, rows = numbered(from_numpy(keys * _flags(texts, 0) if texts.null_count else keys))
    padded = to_numpy(distinct).view("S8")
    sizes, joined = np.strings.str_len(padded), padded.tobytes().replace(b"\0", b"")
    return _texts(np.append(0, sizes.cumsum()), pa.py_buffer(joined), _bits(sizes > 0)), rows


def taken(values: NDArray[Any], positions: NDArray[np.integer]) -> NDArray[Any]:
    """`values[positions]`, where all are within bounds. NumPy would first copy narrow positions."""
    if len(positions) < _SOME:
        return values.take(positions)
    return to_numpy(pc.call_function("array_take", [from_numpy(values), from_numpy(positions)], _UNCHECKED))


def words(array: pa.Array) -> list[str]:
    """An array of text as Python's strings. A null is the empty one."""
    found: list[str] = array.to_pylist()
    return [word or "" for word in found] if array.null_count else found
