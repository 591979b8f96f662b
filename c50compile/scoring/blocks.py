"""A table as blocks: C-ordered arrays with one line of codes, a *slot*, for each input that is tested."""

from collections.abc import Iterator, Sequence

import numpy as np

from c50compile.data.table import Floats

_CELLS = 2**17  # So that a block and the work on it stay in the processor's cache.
_FEWEST_ROWS = 1024


def blocks(columns: Sequence[Floats], count: int, scratch: int) -> Iterator[tuple[slice, Floats]]:
    """`scratch` is how many more numbers the caller holds for each row."""
    size = max(_FEWEST_ROWS, _CELLS // (len(columns) + scratch + 1))
    for start in range(0, count, size):
        rows = slice(start, min(count, start + size))
        block = np.empty((len(columns), rows.stop - start))
        for slot, column in enumerate(columns):
            block[slot] = column[rows]
        yield rows, block
