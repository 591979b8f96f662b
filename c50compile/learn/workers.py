"""Threads for kernels, which run without the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from threading import Lock, Semaphore, local
from typing import Generic, Self, TypeVar

import numpy as np

from c50compile.learn.arrays import Records
from c50compile.support.kernels import core_count

Task = TypeVar("Task")
Result = TypeVar("Result")
Space = TypeVar("Space")

_POOLED_PER_THREAD = 4  # Those that wait for helpers hold places in the pool.
_FEW_ROWS = 2**18
_ROWS_AT_ONCE = 2**23


class Workers:
    """Runs short tasks side by side. No thread starts until there is more than one task.

    A task may hand out tasks of its own. So a thread that has finished helps those that have not.
    """

    def __init__(self, threads: int | None = 1) -> None:
        self.count = threads or core_count()
        self.stop = np.zeros(1, np.bool_)  # Set after Ctrl-C or an error, where kernels can see it.
        self._pool = ThreadPoolExecutor(_POOLED_PER_THREAD * self.count)
        self._running, self._lock = 1, Lock()  # A thread that waits for its helpers is not running.

    @property
    def available(self) -> int:
        """How many threads `map` would use now, the caller included."""
        return max(1, self.count - self._running + 1)

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], *, slow: bool = False
    ) -> list[Result]:
        """The calling thread takes part, unless a task may be `slow`: it then stays free to notice Ctrl-C."""
        if not slow and (len(tasks) < 2 or self.available == 1):
            return list(map(function, tasks))
        results: dict[int, Result] = {}
        waiting = iter(list(enumerate(tasks)))

        def work() -> None:
            try:
                for position, task in waiting:
                    self.check_stop()
                    results[position] = function(task)
            finally:
                self._add_running(-1)

        with self._lock:
            helper_count = min(self.available, len(tasks)) - (not slow)
            self._running += helper_count - slow
        helpers = [self._pool.submit(work) for _ in range(helper_count)]
        if not slow:
            work()
        for helper in helpers:
            if not slow and helper.cancel():
                self._add_running(-1)
            else:
                helper.result()
        self._add_running(1)
        return [results[position] for position in range(len(tasks))]

    def _add_running(self, change: int) -> None:
        with self._lock:
            self._running += change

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

    def lend(self, spans: Records, work: Callable[[Space], Result]) -> Result:
        """Call `work` with one that has room for the largest of these nodes."""
        if self._row_count <= _FEW_ROWS or spans["size"].max() <= _FEW_ROWS:
            return self._lend_from(self._small, min(self._row_count, _FEW_ROWS), work)
        with self._large_left:
            return self._lend_from(self._large, self._row_count, work)

    def _lend_from(self, free: list[Space], row_count: int, work: Callable[[Space], Result]) -> Result:
        try:
            space = free.pop()
        except IndexError:
            space = self._make(row_count)
        result = work(space)
        free.append(space)
        return result
