"""Moving values between Arrow and NumPy or Python.

pyarrow's own `array`, `scalar` and `to_numpy` import pandas wherever it is installed, which takes longer
than reading most files. So does a Python value that is passed to a compute function. These do not.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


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
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def _bits(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def to_numpy(array: pa.Array, null: Any = None) -> NDArray[Any]:
    """Numbers or booleans, with `null` in place of each null. The result may share the array's memory."""
    if array.type == pa.bool_():
        values = _flags(array, array.buffers()[1])
    else:
        kind = "f" if pa.types.is_floating(array.type) else "ui"[pa.types.is_signed_integer(array.type)]
        size = array.type.byte_width
        values = np.frombuffer(array.buffers()[1] or b"", f"{kind}{size}", len(array), size * array.offset)
    if null is None or not array.null_count:
        return values
    return np.where(_flags(array, array.buffers()[0]), values, null)


def _flags(array: pa.Array, bits: pa.Buffer | None) -> NDArray[np.bool_]:
    packed = np.frombuffer(bits or b"", np.uint8)
    return np.unpackbits(packed, count=array.offset + len(array), bitorder="little")[array.offset :].view(
        bool
    )


def texts(values: Sequence[str]) -> pa.Array:
    joined = "".join(values)
    sizes = map(len, values if joined.isascii() else map(str.encode, values))
    offsets = np.fromiter(chain([0], sizes), np.int64, len(values) + 1).cumsum()
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode())]
    array = pa.Array.from_buffers(pa.large_string(), len(values), buffers)
    return array.cast(pa.string()) if offsets[-1] < 2**31 else array


def text(value: str) -> pa.Scalar:
    return texts([value])[0]


def utf8(array: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """The bytes of an array of text, and the offsets at which each text starts and the last ends."""
    _, offset_bytes, text_bytes = array.buffers()
    dtype = np.dtype(np.int32 if array.type == pa.string() else np.int64)
    if not len(array):
        return np.empty(0, np.uint8), np.zeros(1, dtype)
    offsets = np.frombuffer(offset_bytes, dtype, len(array) + 1, dtype.itemsize * array.offset)
    data = np.frombuffer(text_bytes or b"", np.uint8)[offsets[0] : offsets[-1]]
    return data, offsets - offsets[0] if offsets[0] else offsets


def numbered(array: pa.Array) -> tuple[pa.Array, NDArray[np.int32]]:
    """The distinct values, null among them, and each value's position among those."""
    encoded = array.dictionary_encode("encode")
    return encoded.dictionary, to_numpy(encoded.indices)


def words(array: pa.Array) -> list[str]:
    """An array of text as Python's strings. A null is the empty one."""
    found: list[str] = array.to_pylist()
    return [word or "" for word in found] if array.null_count else found
