"""The C target: emitting it, and running what was emitted."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePath
from typing import Any

from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.plan.plan import Plan
from c50compile.support import progress
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.options import byte_count
from c50compile.support.phrasing import option, shown
from c50compile.targets.base import Backend, Files, Narrowing, Score
from c50compile.targets.c.emission import Emission
from c50compile.targets.c.footprint import Footprint
from c50compile.targets.c.headers import read_header
from c50compile.targets.c.options import COptions
from c50compile.targets.c.restriction import is_scored_by_row
from c50compile.targets.c.storage import Storage, holding_of, holds_integers
from c50compile.targets.c.toolchains import CORES, host_compiler, words

_LONG_SOURCE_BYTES = 100_000  # Optimising more than this would keep `verify` waiting.


@dataclass(frozen=True)
class CBackend(COptions, Backend):
    suffix = ".c"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.cc is not None and self.cpu is not None:
            raise C50Error(
                f"{option('cc')} names a compiler for this machine, and {option('cpu')} has its own; "
                "give only one"
            )

    @property
    def title(self) -> str:
        return f"c ({self.cpu})" if self.cpu else "c"

    def narrowing(self, input: Input) -> Narrowing | None:
        if input.kind is not Kind.NUMBER:
            return None
        holding = holding_of(input, self)
        if holding.storage.is_integer:
            return partial(_nearest_whole, *holding.limits)
        return to_float32 if holding.storage is Storage.FLOAT else None

    def takes_missing(self, input: Input) -> bool:
        return holding_of(input, self).takes_missing

    def emit(self, plan: Plan, file_name: str) -> Files:
        if PurePath(file_name).name in ("", ".."):
            raise C50Error("name what to write, such as -o model.c, as the names in the C are made from that")
        self._refuse_idle_options(plan)
        emission = Emission(self._as_budgeted(plan), plan, PurePath(file_name))
        is_header = file_name.lower().endswith((".h", ".hpp"))
        files = emission.files(self.form or ("header" if is_header else "source"))
        self._refuse_too_large(emission.footprint)
        progress.log.info("The model takes %s.", emission.footprint)
        if plan.budget and self.max_flash is None and emission.footprint.flash > plan.budget.flash:
            progress.log.warning(f"that is more than the model's budget of {plan.budget.flash:,} bytes")
        return files

    def _as_budgeted(self, plan: Plan) -> "CBackend":
        """A model that was sized for a device is written as it was measured, unless told otherwise."""
        if plan.budget is None:
            return self
        cpu: Any = self.cpu or plan.budget.cpu
        if cpu not in (None, *CORES):
            raise C50Error(f"the model's budget names {shown(cpu)}; the cores are {', '.join(CORES)}")
        has_doubles = not plan.schema.target.classes or any(
            input.kind is Kind.NUMBER and not holds_integers(input) for input in plan.schema.given
        )
        numbers = "float32" if cpu and CORES[cpu].is_avr and has_doubles else self.numbers
        return replace(self, optimize=self.optimize or "size", cpu=cpu, numbers=numbers, cc=None)

    def _refuse_idle_options(self, plan: Plan) -> None:
        """Options that describe the device are judged by all the inputs, and so outlive a retraining."""
        inputs = plan.schema.given
        has_floats = any(input.kind.is_floating and not holds_integers(input) for input in inputs)
        if self.integers and not any(holds_integers(inputs[at]) for at in plan.given):
            idle, lack = option("integers"), "tests no integer input"
        elif self.numbers != "double" and not has_floats and plan.schema.target.classes:
            idle, lack = option("numbers"), "has no floating-point input"
        elif self.fpu is not None and not (has_floats or plan.derived or is_scored_by_row(plan)):
            idle, lack = option("fpu", self.fpu), "needs no floating point"
        else:
            return
        raise C50Error(f"{idle} has no effect, as the model {lack}; leave it out")

    def _refuse_too_large(self, footprint: Footprint) -> None:
        chip = CORES[self.cpu].chip if self.cpu else None
        if self.max_flash is not None and footprint.flash > byte_count(self.max_flash):
            limit = f"more than {option('max_flash', self.max_flash)}"
        elif chip is not None and (footprint.flash > chip.flash or footprint.stack > chip.ram):
            limit = f"but {self.cpu} has {chip.flash:,} bytes of flash and {chip.ram:,} of RAM"
        else:
            return
        first = "" if self.optimize == "size" else f"emit with {option('optimize', 'size')}, or "
        raise C50Error(f"the model takes {footprint}, {limit}; {first}train with {option('flash_budget')}")

    def footprint(self, plan: Plan) -> Footprint:
        """The flash and stack of the predicting functions, with the library routines that they need."""
        return Emission(self._as_budgeted(plan), plan, PurePath("model.c")).footprint

    def for_file(self, path: Path) -> "CBackend":
        return replace(self, **read_header(path).input_options)

    def started(self, path: Path, schema: Schema) -> AbstractContextManager[Score]:
        from c50compile.targets.c.running import Harness  # It loads NumPy.

        header = read_header(path)
        harness, flags = Harness(header, schema), words(self.cflags or "", option("cflags"))
        if self.cpu is None:
            size = sum(file.stat().st_size for file in (header.source, header.path) if file)
            level = "-O0" if size > _LONG_SOURCE_BYTES else "-O1"
            return harness.on_host(host_compiler(self.cc), [level, *flags])
        if CORES[self.cpu].emulated_as is None:
            raise Unavailable(
                f"{self.cpu} is not emulated; emit with {option('self_test', True)}, and run it on the board"
            )
        return harness.emulated(CORES[self.cpu], [self.level, *flags])


def _nearest_whole(least: int, greatest: int, value: float) -> float:
    """Rounded up, so that a value just above a whole cut stays above it."""
    return float(math.ceil(max(least, -(2**53), min(value, greatest, 2**53))))
