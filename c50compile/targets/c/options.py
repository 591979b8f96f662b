"""The options of the C target."""

# ruff: noqa: RUF009
from dataclasses import dataclass
from typing import Literal

from c50compile.support.options import BYTES, Options, declare

Cpu = Literal[
    "cortex-m0",
    "cortex-m0plus",
    "cortex-m3",
    "cortex-m4",
    "cortex-m7",
    "cortex-m33",
    "rv32imc",
    "rv32imac",
    "rv32imafc",
    "atmega328p",
]


@dataclass(frozen=True)
class COptions(Options):
    optimize: Literal["size", "speed"] | None = declare(None, "What to favour over readability.")
    numbers: Literal["double", "float32"] = declare("double", "The type of `number` inputs.")
    integers: Literal["int64", "int32", "int16", "int8", "uint32", "uint16", "uint8"] | None = declare(
        None, "One type for all integer inputs. Values are clamped to it, and cannot wrap.", "TYPE"
    )
    never_missing: bool = declare(False, "No input is ever missing, so the code need not check.")
    form: Literal["source", "header", "arduino"] | None = declare(
        None, "By default a source and its header, unless the file is named as a header.", "FORM"
    )
    cpu: Cpu | None = declare(
        None, "The core to write for, to measure flash and stack on, or to verify in an emulator.", "CORE"
    )
    fpu: bool | None = declare(None, "Whether to leave floating point to the compiler, or use only integers.")
    batch: bool = declare(False, "Add a function that scores many rows.")
    self_test: bool = declare(
        False, "Add a function that checks built-in rows on the board.", commands=("emit",)
    )
    max_flash: str | int | None = declare(
        None, "Fail if the model takes more flash than this, such as 8kB.", "BYTES", BYTES, commands=("emit",)
    )
    cc: str | None = declare(None, "The compiler, by default $CC or cc.", "COMMAND", commands=("verify",))
    cflags: str | None = declare(
        None, 'More flags for the compiler, such as "-O3 -flto".', "FLAGS", commands=("verify",)
    )

    @property
    def level(self) -> str:
        """How a cross compiler is told to optimise."""
        return "-O2" if self.optimize == "speed" else "-Os"
