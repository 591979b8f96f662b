"""Making very many small objects at once."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 100_000


@contextmanager
def in_bulk() -> Iterator[None]:
    """Hold the cycle collector back. It would spend longer on a large tree's nodes than making them takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY and not gc.get_freeze_count():
                # This makes them old at no cost. Otherwise each generation's next pass would walk them all.
                gc.freeze()
                gc.unfreeze()
            gc.enable()
