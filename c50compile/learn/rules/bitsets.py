"""Sets of rows, 64 to a word. Row r is bit r % 64 of word r // 64, and the bits past the last row are 0."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from c50compile.learn.arrays import Mask

Words = NDArray[np.int64]


def packed(flags: Mask) -> Words:
    """Pack along the last axis."""
    octets = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*flags.shape[:-1], (flags.shape[-1] + 63) // 64), "<i8")
    words.view(np.uint8)[..., : octets.shape[-1]] = octets
    return words.astype(np.int64, copy=False)


def unpacked(words: Words, count: int) -> Mask:
    return np.unpackbits(words.astype("<i8").view(np.uint8), count=count, bitorder="little").view(np.bool_)


def _popcount(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.int64), generate


def _outside(context: Any, numbers: Any, start: Any, low: Any, high: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = ir.VectorType(context.get_value_type(numbers.dtype), 64)
        address = builder.gep(
            context.make_array(numbers)(context, builder, arguments[0]).data, [arguments[1]]
        )
        block = builder.load(builder.bitcast(address, lanes.as_pointer()), align=1)
        first = (builder.insert_element(lanes(None), bound, lanes.element(0)) for bound in arguments[2:])
        zeros = ir.VectorType(ir.IntType(32), 64)(None)
        lows, highs = (builder.shuffle_vector(vector, vector, zeros) for vector in first)
        flags = builder.icmp_unsigned(">", builder.sub(block, lows), builder.sub(highs, lows))
        return builder.bitcast(flags, ir.IntType(64))

    return numba.int64(numbers, numba.int64, numbers.dtype, numbers.dtype), generate


# The word of those among 64 adjacent integers that are below `low` or above `high`, for use inside kernels.
outside: Callable[[NDArray[Any], int, Any, Any], int] = intrinsic(_outside)
# How many rows a word holds: one instruction, for use inside kernels.
popcount: Callable[[int], int] = intrinsic(_popcount)
