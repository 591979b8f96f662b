"""The shapes of texts, such as $1,111.11 or 11 Jan 1111, in which 1 stands for any digit.

Whether a text is a number or a date, and where its parts lie, depends only on its shape. A column has few
shapes, so each is matched once in Python, and the digits are then read for the whole column at once.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from c50compile.data import arrow

Flags = NDArray[np.bool_]

_ZERO, _ONE, _SPACE = b"01 "


class Shapes:
    def __init__(self, texts: pa.Array) -> None:
        """A zero that starts a run of digits is kept, since 0.125 cannot be thousands and 007 is a code."""
        if texts.null_count:  # A null may lie over any bytes.
            texts = pc.coalesce(texts, arrow.text("").cast(texts.type))
        self.texts = trimmed(texts)
        self.data, self.offsets = data, offsets = arrow.utf8(self.texts)
        is_digit = data - _ZERO < 10
        follows_digit = np.append(False, is_digit)
        follows_digit[offsets] = False
        changes = is_digit & (follows_digit[:-1] | (data != _ZERO))
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data - changes * (data - _ONE))]
        distinct, self.positions = arrow.numbered(pa.Array.from_buffers(texts.type, len(texts), buffers))
        self.distinct = arrow.words(distinct)

    def each(self, meaning: Callable[[str], Any], dtype: type = bool) -> NDArray[Any]:
        """For each text, what its shape means."""
        return np.array(list(map(meaning, self.distinct)), dtype).take(self.positions)


def may_have_spaces(texts: pa.Array) -> bool:
    """As signed bytes, those outside ASCII come before the space too."""
    return bool(arrow.utf8(texts)[0].view(np.int8).min(initial=_SPACE + 1) <= _SPACE)


def trimmed(texts: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(texts) if may_have_spaces(texts) else texts
