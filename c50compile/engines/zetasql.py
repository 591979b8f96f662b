"""Calling ZetaSQL, Google's analyser and evaluator of SQL, which the `zetasql` package has as WebAssembly.

The package's own client compiles the module in every process, which takes minutes. Here it is compiled once.
"""

import ctypes
import os
from contextlib import suppress
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

from c50compile.engines.engine import driver
from c50compile.support.errors import C50Error
from c50compile.support.files import write_files
from c50compile.support.progress import log

_package = driver("zetasql.wasi")
wasmtime = driver("wasmtime")

_POINTER_BYTES = 4


class Refusal(Exception):
    """ZetaSQL's own message."""


class Service:
    def __init__(self) -> None:
        config = wasmtime.Config()
        config.shared_memory = True
        config.cranelift_opt_level = "none"  # Optimising would take longer than any query does.
        engine = wasmtime.Engine(config)
        self._linker, self._module = wasmtime.Linker(engine), _compiled(engine)
        self._linker.define_wasi()
        self._start()

    def _start(self) -> None:
        system = wasmtime.WasiConfig()  # It sees no other file, and no network.
        system.preopen_dir(str(files("tzdata") / "zoneinfo"), "/usr/share/zoneinfo")
        self._store = wasmtime.Store(self._linker.engine)
        self._store.set_wasi(system)
        self._exports = self._linker.instantiate(self._store, self._module).exports(self._store)
        self._run("_initialize")

    def call(self, method: str, request: Any) -> bytes:
        """A method of ZetaSQL's local service. The request and the response are protocol buffers."""
        try:
            return self._call(method, request.SerializeToString())
        except wasmtime.Trap as trap:
            self._start()  # Its memory can no longer be trusted.
            raise Refusal(str(trap).strip().rpartition("\n")[2].strip()) from None

    def _call(self, method: str, request: bytes) -> bytes:
        size_at = self._run("wasm_malloc", _POINTER_BYTES + len(request))
        request_at = size_at + _POINTER_BYTES
        self._memory(request_at, len(request))[:] = request
        response_at = self._run(f"ZetaSqlLocalService_{method}", request_at, len(request), size_at)
        size = int.from_bytes(self._memory(size_at, _POINTER_BYTES), "little")
        self._run("wasm_free", size_at)
        if not response_at:
            message = self._memory(self._run("wasm_get_last_error"), self._run("wasm_get_last_error_size"))
            raise Refusal(str(message, errors="replace"))
        response = bytes(self._memory(response_at, size))
        self._run("wasm_free", response_at)
        return response

    def _run(self, function: str, *arguments: int) -> Any:
        return self._exports[function](self._store, *arguments)

    def _memory(self, start: int, size: int) -> memoryview:
        """An address comes back as a signed number."""
        address = ctypes.addressof(self._exports["memory"].data_ptr().contents) + start % 2**32
        return memoryview((ctypes.c_ubyte * size).from_address(address)).cast("B")


def _compiled(engine: Any) -> Any:
    folder = _private_folder()
    kept = folder and folder / f"zetasql-{version('zetasql')}.cwasm"
    if kept and kept.is_file():
        with suppress(wasmtime.WasmtimeError):  # It is for another processor, or another release of wasmtime.
            return wasmtime.Module.deserialize_file(engine, str(kept))
    log.info("Compiling ZetaSQL for this machine. This takes up to a minute, once.")
    module = wasmtime.Module.from_file(engine, str(_package.get_wasm_path()))
    if kept:
        with suppress(C50Error):
            write_files({kept: bytes(module.serialize())})
    return module


def _private_folder() -> Path | None:
    """What is kept here is machine code, so nobody else may be able to write to it."""
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    folder = Path(os.path.expanduser(cache), "c50compile", "zetasql")
    with suppress(OSError):
        if folder.is_absolute():
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            if os.name == "nt" or (status.st_uid == os.getuid() and not status.st_mode & 0o077):
                return folder
    return None
