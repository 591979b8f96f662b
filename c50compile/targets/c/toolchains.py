"""Compilers, and the cores that they build for."""

import os
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from c50compile.support.errors import C50Error, Unavailable, lack_of_room
from c50compile.support.phrasing import option

_MOST_LINES = 6


class Chip(NamedTuple):
    flash: int
    ram: int


@dataclass(frozen=True)
class Core:
    tools: str  # What the names of its gcc and binutils start with.
    flags: tuple[str, ...]
    packages: str  # Debian's.
    emulated_as: str | None = None  # Unicorn's name.
    fpu_bits: int = 0  # Of the widest floating-point type that it has instructions for.
    chip: Chip | None = None  # If its name is that of a whole chip.

    @property
    def is_avr(self) -> bool:
        return self.tools == "avr-"

    @property
    def is_installed(self) -> bool:
        return shutil.which(f"{self.tools}gcc") is not None

    @property
    def compiler(self) -> list[str]:
        if not self.is_installed:
            raise Unavailable(f"{self.tools}gcc is not installed; on Debian, install {self.packages}")
        alone = ["-ffreestanding"] * (not self.has_library)
        return [f"{self.tools}gcc", *self.flags, *alone, "-ffunction-sections", "-fdata-sections"]

    @cached_property
    def has_library(self) -> bool:
        """Debian packages newlib apart from the ARM compiler, and has none for RISC-V."""
        asking = [f"{self.tools}gcc", "-print-file-name=nano.specs"]
        return self.is_avr or os.path.isabs(execute(asking, "the compiler does not run"))

    def linking(self, roots: Sequence[str]) -> list[str]:
        """Flags for an image of these functions and all that they need, library routines included."""
        if self.has_library:
            library = [] if self.is_avr else ["--specs=nano.specs"]
        else:
            memory = files("c50compile.templates") / "c" / "memory.c.j2"
            library = ["-nolibc", "-x", "c", str(memory), "-x", "none"]
        kept = [f"-Wl,-u,{root}" for root in roots]
        return [*library, "-nostartfiles", "-Wl,--gc-sections", f"-Wl,-e,{roots[0]}", *kept]


def _cortex(name: str, emulated_as: str, fpu: str | None = None) -> Core:
    floats = ("-mfloat-abi=hard", f"-mfpu={fpu}") if fpu else ("-mfloat-abi=soft",)
    flags, bits = (f"-mcpu={name}", "-mthumb", *floats), 0 if fpu is None else 32 if "-sp-" in fpu else 64
    return Core("arm-none-eabi-", flags, "gcc-arm-none-eabi", f"ARM_{emulated_as}", bits)


def _rv32(name: str, emulated_as: str) -> Core:
    has_fpu = "f" in name
    flags = (f"-march={name}", f"-mabi=ilp32{'f' * has_fpu}")
    return Core(
        "riscv64-unknown-elf-", flags, "gcc-riscv64-unknown-elf", f"RISCV32_{emulated_as}", 32 * has_fpu
    )


CORES = {
    "cortex-m0": _cortex("cortex-m0", "CORTEX_M0"),
    "cortex-m0plus": _cortex("cortex-m0plus", "CORTEX_M0"),
    "cortex-m3": _cortex("cortex-m3", "CORTEX_M3"),
    "cortex-m4": _cortex("cortex-m4", "CORTEX_M4", "fpv4-sp-d16"),
    "cortex-m7": _cortex("cortex-m7", "CORTEX_M7", "fpv5-d16"),
    "cortex-m33": _cortex("cortex-m33", "CORTEX_M33", "fpv5-sp-d16"),
    "rv32imc": _rv32("rv32imc", "SIFIVE_E31"),
    "rv32imac": _rv32("rv32imac", "SIFIVE_E31"),
    "rv32imafc": _rv32("rv32imafc", "SIFIVE_U34"),
    "atmega328p": Core("avr-", ("-mmcu=atmega328p",), "gcc-avr and avr-libc", chip=Chip(32_768, 2_048)),
}


def words(text: str, what: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise Unavailable(f"cannot read {what}: {error}") from error


def host_compiler(named: str | None) -> list[str]:
    if chosen := words(named or os.environ.get("CC", ""), "the compiler's name"):
        if shutil.which(chosen[0]) is None:
            raise Unavailable(f'the C compiler "{chosen[0]}" was not found')
        return chosen
    for name in ("cc", "gcc", "clang"):
        if shutil.which(name):
            return [name]
    raise Unavailable(f"no C compiler was found; install gcc or clang, or name one with {option('cc')}")


def execute(command: Sequence[str | Path], failure: str, folder: Path | None = None) -> str:
    """A program's output. If it fails, the error starts with `failure` and quotes its first complaints."""
    done = subprocess.run(
        command, capture_output=True, text=True, errors="replace", cwd=folder, stdin=subprocess.DEVNULL
    )
    if done.returncode:
        if lack_of_room(done.stderr):
            raise Unavailable("the compiler has no space left for its files; free some, or set TMPDIR")
        lines = done.stderr.splitlines()
        complaints = [line for line in lines if "error" in line.lower()] or lines
        detail = "\n".join(complaints[:_MOST_LINES]) or f"exit status {done.returncode}"
        raise C50Error(f"{failure}: {detail}")
    return done.stdout


def require_working(command: Sequence[str], folder: Path, *, hosted: bool) -> None:
    """A mistyped flag or a missing C library is no fault of the model's code."""
    source, header = folder / "empty.c", "stdio.h" if hosted else "stdint.h"
    source.write_text(f"#include <{header}>\nint main(void);\nint main(void) {{ return 0; }}\n")
    try:
        execute([*command, source, "-o", folder / "empty"], "the compiler fails even on an empty program")
    except C50Error as failure:
        raise Unavailable(str(failure)) from None


def version(compiler: Sequence[str]) -> str:
    number = execute([*compiler, "-dumpversion"], "the compiler does not run").strip()
    return f"{Path(compiler[0]).name} {number}"


def flash_bytes(core: Core, image: Path) -> int:
    """Code, constants, and the first values of variables."""
    text, data, *_ = execute([f"{core.tools}size", image], "cannot measure the image").splitlines()[1].split()
    return int(text) + int(data)
