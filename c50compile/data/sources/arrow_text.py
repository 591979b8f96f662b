"""Numbering the distinct texts of an Arrow array, which is how pandas holds text."""

from typing import Any

import numpy as np
import pyarrow

from c50compile.data.columns import Spelled
from c50compile.data.texts import numbered

_PANDAS_TEXT = pyarrow.large_string()
_MOST_CODES = 255


def from_arrow_text(array: Any) -> Spelled:
    if hasattr(array, "chunks") and array.num_chunks == 1:
        array = array.chunk(0)
    if (codes := _few_codes(array)) is not None:
        return codes
    array = array.dictionary_encode()
    array = array.combine_chunks() if hasattr(array, "chunks") else array
    rows = array.indices.fill_null(-1) if array.null_count else array.indices
    return Spelled([*array.dictionary.to_pylist(), ""], rows.to_numpy())


def _few_codes(array: Any) -> Spelled | None:
    """A few texts, which Arrow would take longer to number than a learner to use."""
    if not isinstance(array, pyarrow.Array) or array.null_count or array.type != _PANDAS_TEXT:
        return None
    _, offset_bytes, text_bytes = array.buffers()
    if text_bytes is None:
        return None
    offsets = np.ndarray(len(array) + 1, np.int64, offset_bytes, 8 * array.offset)
    data = memoryview(text_bytes)
    if (found := numbered(data, offsets[:-1], offsets[1:], _MOST_CODES)) is None:
        return None
    firsts, rows = found
    return Spelled([str(data[offsets[row] : offsets[row + 1]], "utf-8") for row in firsts.tolist()], rows)
