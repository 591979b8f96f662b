"""Sets of rows, 64 to a word. Row r is bit r % 64 of word r // 64, and the bits past the last row are 0."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

Words = NDArray[np.int64]


def packed(flags: NDArray[np.bool_]) -> Words:
    """Pack along the last axis."""
    octets = np.packbits(flags, axis=-1, bitorder="little")
    words = np.zeros((*flags.shape[:-1], (flags.shape[-1] + 63) // 64), "<i8")
    words.view(np.uint8)[..., : octets.shape[-1]] = octets
    return words.astype(np.int64, copy=False)


def _popcount(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.int64), generate


# How many rows a word holds: one instruction, for use inside kernels.
popcount: Callable[[int], int] = intrinsic(_popcount)
