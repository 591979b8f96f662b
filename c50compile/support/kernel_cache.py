"""Compiled kernels on disk.

Numba's own cache misses a change in a kernel's callees, and processes that fill it at once can leave
its index pointing at the wrong code. Here a file is named by all that went into it, and appears whole.
That takes parts of Numba that are not public, and only this module touches them. If they have changed,
importing it fails, and `kernels` falls back to Numba's own cache.
"""

import getpass
import hashlib
import inspect
import os
import pickle
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.cpu import CPUTargetOptions
from numba.core.runtime import rtsys

from c50compile.support.progress import log

_PACKAGE = Path(__file__).parents[1]


def require(owner: object, name: str, parameters: int | None = None) -> None:
    found = getattr(owner, name, None)
    if found is None or parameters not in (
        None,
        callable(found) and len(inspect.signature(found).parameters),
    ):
        raise ImportError(f"Numba's {name} has changed")


require(NullCache, "load_overload", 3)
require(NullCache, "save_overload", 3)
require(CompileResult, "_reduce", 1)
require(CompileResult, "_rebuild")
require(rtsys, "initialize", 1)
require(numba.njit(lambda: None), "_cache")
require(CPUTargetOptions, "_nrt")


def keep_on_disk(dispatcher: Any, options: dict[str, bool]) -> None:
    dispatcher._cache = KernelCache(dispatcher.py_func, options)


def is_on_disk(dispatcher: Any, signature: Any) -> bool:
    return any(path.is_file() for path in dispatcher._cache.paths(signature, dispatcher.targetctx))


class KernelCache(NullCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], options: dict[str, bool]) -> None:
        self._function, self._options = function, options
        self._name = f"{function.__module__}.{function.__name__}.{sys.implementation.cache_tag}"

    def paths(self, signature: Any, context: Any) -> Iterator[Path]:
        name = "-".join(self._name_parts(signature, context.codegen()))
        return (folder / name for folder in _folders())

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba's own cache loads all that compiling needs, SciPy included.
        for path in self.paths(signature, context):
            # A file that is absent or damaged, or names a class that has since moved, is compiled again.
            with suppress(OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError):
                return CompileResult._rebuild(context, *pickle.loads(path.read_bytes()))
        announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return  # It holds addresses that mean nothing to another process.
        name, version, variant = self._name_parts(signature, compiled.codegen)
        content = serialize.dumps(compiled._reduce())
        for folder in _folders():
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                scratch = folder / f"{name}-{version}-{variant}.{os.urandom(6).hex()}"
                try:
                    scratch.write_bytes(content)
                    scratch.replace(folder / f"{name}-{version}-{variant}")
                finally:
                    scratch.unlink(missing_ok=True)
                for file in folder.glob(f"{name}-*"):
                    if not file.name.startswith(f"{name}-{version}-"):
                        file.unlink(missing_ok=True)
                return

    def _name_parts(self, signature: Any, codegen: Any) -> tuple[str, str, str]:
        types = [_describe(argument) for argument in signature]
        return self._name, self._version, _digest(types, codegen.magic_tuple(), numba.config.BOUNDSCHECK)

    @cached_property
    def _version(self) -> str:
        return _digest(numba.__version__, np.__version__, self._options, *_ingredients(self._function))


@cache
def announce_compiling() -> None:
    log.info("Compiling for this machine, once for each learner. `c50compile warm` compiles them all.")


def _folders() -> Iterator[Path]:
    """Where kernels may be kept, best first. The later ones serve an install that is read-only."""
    install = _digest(_PACKAGE)
    if numba.config.CACHE_DIR:
        yield Path(numba.config.CACHE_DIR, "c50compile", install)
        return
    yield _PACKAGE / "__pycache__" / "kernels"
    user_cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    if (folder := Path(os.path.expanduser(user_cache))).is_absolute():
        yield folder / "c50compile" / install
    with suppress(OSError):
        user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
        folder = Path(tempfile.gettempdir(), f"c50compile-{user}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # What is loaded from here is run, so nobody else may be able to write to it.
        status = folder.lstat()
        if isinstance(user, str) or (status.st_uid == user and not status.st_mode & 0o077):
            yield folder / install


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _describe(argument: Any) -> object:
    """A Numba type, with the names of a named tuple's fields, which its text leaves out."""
    if isinstance(argument, numba.types.BaseNamedTuple):
        return argument.fields, [_describe(member) for member in argument.types]
    return str(argument)


def _ingredients(function: Callable[..., Any]) -> Iterator[object]:
    """The code of a kernel and of all that it calls, and the constants that Numba freezes into them."""
    pending: list[Any] = [function]
    seen = set()
    while pending:
        value = pending.pop()
        value = getattr(value, "__wrapped__", value)
        if isinstance(getattr(value, "__code__", None), CodeType):
            if value not in seen:
                seen.add(value)
                yield from _code_ingredients(value, pending)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, int | float | str | tuple | np.generic | np.dtype):
            yield value
        elif isinstance(value, type):
            yield value.__name__, getattr(value, "_fields", None)


def _code_ingredients(function: Any, referred: list[Any]) -> Iterator[object]:
    yield function.__defaults__
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield code.co_code, code.co_names, [c for c in code.co_consts if not isinstance(c, CodeType)]
        for value in (function.__globals__.get(name) for name in code.co_names):
            referred.append(value)
            if isinstance(value, ModuleType) and value.__name__.startswith("c50compile"):
                referred += [vars(value).get(name) for name in code.co_names]
    referred += [cell.cell_contents for cell in function.__closure__ or ()]
