"""Making very many small objects at once."""

import gc
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

_MANY = 100_000
_MOST_AGEINGS = 3  # Between two full passes of the collector. One command seldom needs more.

_ageings = deque[int](maxlen=_MOST_AGEINGS)  # For each of the latest, how many full passes came before it.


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
                _age()
            gc.enable()


def _age() -> None:
    """Make every object old at no cost. Otherwise each generation's next pass would walk the new ones.

    Garbage grows old too, and brings no full pass nearer, so a loop that always did this would never free it.
    """
    full_passes = gc.get_stats()[-1]["collections"]
    if _ageings.count(full_passes) < _MOST_AGEINGS:
        _ageings.append(full_passes)
        gc.freeze()
        gc.unfreeze()
