"""Threads for kernels, which run without the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Self, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class Workers:
    """Runs short tasks side by side. No thread starts until there is more than one task."""

    def __init__(self, threads: int | None = 1) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.count = threads or cores or 1
        self._pool = ThreadPoolExecutor(self.count)
        self._is_stopping = False

    def map(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        """The calling thread takes part. Tasks are begun in order, so put the longest first."""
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

    def check_stop(self) -> None:
        """A long task calls this now and then, so that it ends soon after Ctrl-C."""
        if self._is_stopping:
            raise CancelledError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_stopping = True
        self._pool.shutdown(cancel_futures=True)
