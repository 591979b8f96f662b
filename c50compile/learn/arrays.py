"""The types of the arrays that learners pass to kernels, and copying them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Ints = NDArray[np.int64]
Weights = NDArray[np.float32]
Mask = NDArray[np.bool_]
Records = NDArray[Any]  # A structured array. Kernels read its fields as attributes.

NONE = -1  # In place of an index.


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """NumPy copies records field by field, and bytes much faster."""
    return array.view(np.uint8)


def joined(arrays: Sequence[Records], dtype: np.dtype[Any]) -> Records:
    return np.concatenate([np.empty(0, np.uint8), *map(as_bytes, arrays)]).view(dtype)
