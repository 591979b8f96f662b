"""Working ahead on other cores. Arrow and NumPy let go of Python's lock while they work."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 4  # The thread that takes the results could not keep more busy.


def map_ahead(
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = _MOST_THREADS
) -> Iterator[Result]:
    """As `map`. An item's fault, or a fault in getting it, is raised in its turn.

    `ahead` is how many results may wait in memory.
    """
    threads = min(pa.cpu_count(), _MOST_THREADS)
    if threads == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for future in _submitted(pool, work, items):
            pending.append(future)
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _submitted(
    pool: ThreadPoolExecutor, work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    try:
        for item in items:
            yield pool.submit(work, item)
    except Exception as fault:
        failed: Future[Result] = Future()
        failed.set_exception(fault)
        yield failed
