"""How library code speaks to whoever is waiting, without knowing of terminals.

Notices go to `log`: `info` for what the command line always says, `warning` for what
a Python caller should see too.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_least_level = ContextVar("least_level", default=logging.NOTSET)

log = logging.getLogger("c50compile")
log.addFilter(lambda record: record.levelno >= _least_level.get())

Listener = Callable[[str, float], None]

_listeners: list[Listener] = []
_outermost: list[str] = []


def report(task: str, done: float) -> None:
    """Say what share of a long task, from 0 to 1, is done. Cheap, and safe from any thread."""
    if _outermost[:1] in ([], [task]):
        for listener in _listeners:
            listener(task, done)


@contextmanager
def only(task: str) -> Iterator[None]:
    """Hold back the progress of the steps that this task is made of."""
    _outermost.append(task)
    try:
        yield
    finally:
        _outermost.remove(task)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def is_heard() -> bool:
    """Whether a notice would reach anyone, and so is worth working out."""
    return log.isEnabledFor(logging.INFO) and _least_level.get() <= logging.INFO


@contextmanager
def hushed(*, but_for_warnings: bool = False) -> Iterator[None]:
    """Hold back the notices of work that is only a step of something else. Other threads' still pass."""
    level = logging.WARNING if but_for_warnings else logging.CRITICAL
    token = _least_level.set(max(level, _least_level.get()))
    try:
        yield
    finally:
        _least_level.reset(token)
