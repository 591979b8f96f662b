"""Threads for kernels."""

from threading import Barrier, Event

import pytest

from c50compile.learn.workers import Workers


def test_an_error_in_one_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError), Workers(3) as workers:
        workers.map(lambda number: 1 / number, range(-20, 20))


def test_a_thread_that_has_finished_helps_with_the_tasks_of_another():
    started, meeting = Barrier(2, timeout=30), Barrier(2, timeout=30)

    def task(is_long):
        started.wait()
        while is_long and workers.available == 1:
            Event().wait(0.001)
        return sorted(workers.map(lambda _: meeting.wait(), range(2 * is_long)))

    with Workers(2) as workers:
        assert workers.map(task, [True, False]) == [[0, 1], []]
        assert workers.map(task, [False, True]) == [[], [0, 1]]
        assert workers.available == 2
