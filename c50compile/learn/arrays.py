"""The types of the arrays that learners pass to kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]
Ints = NDArray[np.int64]
Weights = NDArray[np.float32]
Mask = NDArray[np.bool_]
Records = NDArray[Any]  # A structured array. Kernels read its fields as attributes.

NONE = -1  # In place of an index.
