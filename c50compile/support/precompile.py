"""Compiling kernels on all cores. Numba compiles one function at a time, so that takes processes.

kernels.json records the kernels that each job calls, the slowest to compile first, with their argument types.
A job is an algorithm's name, "rules", "boosting", "scoring" or "other". A kernel that the record lacks is
compiled when it is called. After changing a kernel's name or argument types, run `make kernels`.
"""

import json
import os
import pkgutil
import subprocess
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba

from c50compile.support import progress
from c50compile.support.bulk import in_bulk
from c50compile.support.kernel_signatures import type_of
from c50compile.support.kernels import core_count, kernel_cache

RECORD = Path(__file__).with_name("kernels.json")
_MOST_PROCESSES = 8  # Each takes about 300 MB.

_prepared: set[str] = set()


def prepare(*jobs: str) -> None:
    """Compile what these jobs need and the disk lacks. Once that is so, it costs a look at some files."""
    if kernel_cache is None or numba.config.DISABLE_JIT or not (new := set(jobs) - _prepared):
        return
    _prepared.update(new)
    needed = [at for at, entry in enumerate(_record()["kernels"]) if new & set(entry["jobs"])]
    if absent := [at for at in needed if not _is_ready(at)]:
        kernel_cache.announce_compiling()
        _compile_together(absent)


def warm() -> int:
    """Compile every kernel, and say how many were not on the disk yet."""
    absent = [at for at in range(len(_record()["kernels"])) if not _is_ready(at)]
    _compile_together(absent)
    return len(absent)


@cache
def _record() -> Any:
    return json.loads(RECORD.read_bytes())


def _kernel(at: int) -> tuple[Any, tuple[Any, ...]]:
    entry, named = _record()["kernels"][at], _record()["types"]
    return pkgutil.resolve_name(entry["name"]), tuple(type_of(each, named) for each in entry["arguments"])


def _is_ready(at: int) -> bool:
    with _if_current():
        return kernel_cache is not None and kernel_cache.is_on_disk(*_kernel(at))
    return True


@in_bulk()  # The compiler makes very many small objects.
def _compile(at: int) -> None:
    with _if_current():
        kernel, signature = _kernel(at)
        kernel.compile(signature)


def _if_current() -> suppress:
    """Skips an entry that an edit has outdated. A fault in the kernel itself shows when it is called."""
    return suppress(ImportError, AttributeError, LookupError, TypeError, numba.NumbaError)


def _compile_together(kernels: list[int]) -> None:
    """This process takes its share. What a helper fails to do is compiled when it is called."""
    queue = deque(kernels)
    helper_count = min(core_count(), _MOST_PROCESSES, len(queue)) - 1
    with ThreadPoolExecutor() as feeders, ExitStack() as helpers:
        feedings = []
        for _ in range(helper_count):
            with suppress(OSError):
                helper = helpers.enter_context(_started_helper())
                helpers.callback(helper.kill)  # So that Ctrl-C need not wait for it.
                feedings.append(feeders.submit(_feed, helper, queue))
        while (at := _next(queue)) is not None:
            progress.report("compiling", 1 - (len(queue) + 1) / len(kernels))
            _compile(at)
        wait(feedings)
    progress.report("compiling", 1)


def _started_helper() -> "subprocess.Popen[bytes]":
    # A fresh interpreter: multiprocessing would run the caller's script again.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    pipes: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
    }
    return subprocess.Popen([sys.executable, "-P", "-m", __name__], bufsize=0, env=environment, **pipes)


def _next(queue: deque[int]) -> int | None:
    with suppress(IndexError):
        return queue.popleft()
    return None


def _feed(helper: "subprocess.Popen[bytes]", queue: deque[int]) -> None:
    """Give a helper a kernel each time that it says it is free."""
    assert helper.stdin and helper.stdout
    with suppress(OSError, ValueError):
        while helper.stdout.readline() and (at := _next(queue)) is not None:
            helper.stdin.write(b"%d\n" % at)


if __name__ == "__main__":
    print(flush=True)
    for line in sys.stdin:
        _compile(int(line))
        print(flush=True)
