"""The options of the C target."""

# ruff: noqa: RUF009
from dataclasses import dataclass
from typing import Literal

from c50compile.support.options import Options, declare

Cpu = Literal["cortex-m0", "cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m7", "atmega328p"]


@dataclass(frozen=True)
class COptions(Options):
    optimize: Literal["size", "speed"] | None = declare(None, "What to favour over readability.")
    numbers: Literal["double", "float32"] = declare("double", "The type of `number` inputs.")
    integers: Literal["int64", "int32", "int16"] = declare(
        "int64", "The width of integer inputs. Narrow ones are clamped, and cannot wrap."
    )
    form: Literal["source", "header", "arduino"] | None = declare(
        None, "By default a source and its header, unless the file is named as a header.", "FORM"
    )
    cpu: Cpu | None = declare(
        None, "The core to measure flash and stack for, or to verify on in an emulator.", "CORE"
    )
    fpu: bool | None = declare(
        None, "Compare numbers in hardware, or as integers. By default the compiler's target decides."
    )
    batch: bool = declare(False, "Add a function that scores many rows.")
    self_test: bool = declare(
        False, "Add a function that checks built-in rows on the board.", commands=("emit",)
    )
    cc: str | None = declare(None, "The compiler, by default $CC or cc.", "COMMAND", commands=("verify",))
    cflags: str | None = declare(
        None, 'More flags for the compiler, such as "-O3 -ffast-math".', "FLAGS", commands=("verify",)
    )
