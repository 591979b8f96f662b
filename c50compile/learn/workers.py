"""Threads for kernels, which run without the GIL."""

import copy
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from threading import Semaphore, local
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

Task = TypeVar("Task")
Result = TypeVar("Result")
Space = TypeVar("Space")

_FEW_ROWS = 2**18
_ROWS_AT_ONCE = 2**23


class Workers:
    """Runs short tasks side by side. No thread starts until there is more than one task."""

    def __init__(self, threads: int | None = 1) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = threads or cores or 1
        self.stop = np.zeros(1, np.bool_)  # Set after Ctrl-C or an error, where kernels can see it.
        self._pool = ThreadPoolExecutor(self.count)

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], *, slow: bool = False
    ) -> list[Result]:
        """The calling thread takes part, unless a task may be `slow`: it then stays free to notice Ctrl-C."""
        if slow:
            return list(self._pool.map(function, tasks))
        if self.count == 1 or len(tasks) < 2:
            return [function(task) for task in tasks]
        results: dict[int, Result] = {}
        waiting = iter(list(enumerate(tasks)))

        def work() -> None:
            for position, task in waiting:
                self.check_stop()
                results[position] = function(task)

        helpers = [self._pool.submit(work) for _ in range(min(self.count, len(tasks)) - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
        return [results[position] for position in range(len(tasks))]

    def alone(self) -> "Workers":
        """For work within a task: it uses no other thread, and stops with these."""
        single = copy.copy(self)
        single.count = 1
        return single

    def check_stop(self) -> None:
        """A long task calls this now and then, so that it ends soon after Ctrl-C."""
        if self.stop[0]:
            raise CancelledError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop[0] = True
        self._pool.shutdown(cancel_futures=True)


class PerThread(local, Generic[Space]):
    """A small workspace, made once in each thread that asks for it."""

    def __init__(self, make: Callable[[], Space]) -> None:
        self.own = make()


class Workspaces(Generic[Space]):
    """Workspaces for tasks to borrow. However many threads there are, few have room for all the rows."""

    def __init__(self, make: Callable[[int], Space], row_count: int) -> None:
        self._make, self._row_count = make, row_count
        self._small: list[Space] = []
        self._large: list[Space] = []
        self._large_left = Semaphore(max(2, _ROWS_AT_ONCE // max(1, row_count)))

    @contextmanager
    def borrow(self, sizes: NDArray[np.int64]) -> Iterator[Space]:
        """One with room for the largest of these numbers of rows."""
        is_large = self._row_count > _FEW_ROWS and sizes.max() > _FEW_ROWS
        free = self._large if is_large else self._small
        with self._large_left if is_large else nullcontext():
            try:
                space = free.pop()
            except IndexError:
                space = self._make(self._row_count if is_large else min(self._row_count, _FEW_ROWS))
            yield space
            free.append(space)
