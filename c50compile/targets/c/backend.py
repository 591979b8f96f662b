"""The C target: its options, and the files that it writes."""

import re
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from c50compile.ir.floats import to_float32
from c50compile.ir.schema import Input, Kind, Schema
from c50compile.plan.plan import Plan
from c50compile.support import progress
from c50compile.support.errors import C50Error, Unavailable, suggestion
from c50compile.support.templates import render
from c50compile.targets.base import Backend, Files, Narrowing, Score
from c50compile.targets.c import spelling
from c50compile.targets.c.footprint import Footprint, estimated, measured, stack_bound
from c50compile.targets.c.headers import read_header
from c50compile.targets.c.interface import Interface, Storage
from c50compile.targets.c.options import COptions
from c50compile.targets.c.program import Program
from c50compile.targets.c.toolchains import CORES, host_compiler, words

_CHOICES = {
    "optimize": ("size", "speed"),
    "numbers": ("double", "float32"),
    "integers": ("int64", "int32", "int16"),
    "form": ("source", "header", "arduino"),
    "cpu": tuple(CORES),
}
_LONG_SOURCE_BYTES = 100_000  # Optimising more than this would keep `verify` waiting.


class NeedsDouble(C50Error):
    """The chosen core's compiler has no 64-bit double, and the model's meaning needs one."""


@dataclass(frozen=True)
class CBackend(COptions, Backend):
    suffix = ".c"

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option)) is not None and value not in choices:
                hint = suggestion(str(value), choices) or f"; use one of {', '.join(choices)}"
                raise C50Error(f'"{value}" is no choice of --{option} for C{hint}')
        if self.cc is not None and self.cpu is not None:
            raise C50Error("--cc names a compiler for this machine, and --cpu has its own; give only one")

    @property
    def title(self) -> str:
        return f"c ({self.cpu})" if self.cpu else "c"

    def narrowing(self, input: Input) -> Narrowing | None:
        return to_float32 if self.numbers == "float32" and input.kind is Kind.NUMBER else None

    def emit(self, plan: Plan, file_name: str) -> Files:
        if PurePath(file_name).name in ("", ".."):
            raise C50Error("name what to write, such as -o model.c, as the names in the C are made from that")
        emission = _Emission(self, plan, PurePath(file_name))
        is_header = file_name.lower().endswith((".h", ".hpp"))
        files = emission.files(self.form or ("header" if is_header else "source"))
        if progress.is_heard():  # Measuring takes a while.
            progress.log.info("The model takes %s.", emission.footprint())
        return files

    def footprint(self, plan: Plan) -> Footprint:
        """The flash and stack of the predicting functions, with the library routines that they need."""
        return _Emission(replace(self, self_test=False), plan, PurePath("model.c")).footprint()

    def for_file(self, path: Path) -> "CBackend":
        return replace(self, numbers="float32" if read_header(path).narrows else "double")

    def started(self, path: Path, schema: Schema) -> AbstractContextManager[Score]:
        from c50compile.targets.c.running import Harness  # It loads NumPy.

        header = read_header(path)
        harness, flags = Harness(header, schema), words(self.cflags or "", "--cflags")
        if self.cpu is None:
            is_long = (
                sum(file.stat().st_size for file in (header.source, header.path) if file) > _LONG_SOURCE_BYTES
            )
            return harness.on_host(host_compiler(self.cc), ["-O0" if is_long else "-O1", *flags])
        if CORES[self.cpu].emulated_as is None:
            raise Unavailable(f"{self.cpu} is not emulated; emit with --self-test, and run that on the board")
        return harness.emulated(CORES[self.cpu], [self.level, *flags])

    @property
    def level(self) -> str:
        return "-O2" if self.optimize == "speed" else "-Os"


class _Emission:
    def __init__(self, options: CBackend, plan: Plan, file: PurePath) -> None:
        self._options, self._file = options, file
        prefix = spelling.prefix_of(file.stem)
        self._interface = interface = Interface(plan, prefix, options.numbers, options.integers)
        self._is_avr = options.cpu is not None and CORES[options.cpu].is_avr
        # Masks trade flash for time, and an AVR has none to spare.
        optimize = None if self._is_avr and options.optimize == "speed" else options.optimize
        self._program = program = Program(plan, interface, optimize, options.batch)
        texts = [*interface.class_texts, *plan.reasons]
        texts += [level for input in plan.schema.inputs for level in input.levels if isinstance(level, str)]
        self._values: dict[str, object] = {
            "p": prefix,
            "P": interface.upper,
            "interface": interface,
            "program": program,
            "outputs": plan.outputs,
            "result": interface.result_type,
            "target": spelling.comment(plan.schema.target.name),
            "fingerprint": spelling.comment(plan.fingerprint),
            "fpu": options.fpu,
            "vectors": None,
            "needs_double": self._need_of_doubles(),
            "has_overlong_text": any(map(spelling.is_overlong, texts)),
            "comment": spelling.comment,
            "string": spelling.string,
            "unsigned": spelling.unsigned,
            "take": program.tables.taking,
            "read": program.tables.reading,
        }
        if options.self_test:
            from c50compile.targets.c.vectors import vectors  # It loads NumPy and Numba.

            self._values["vectors"], self._values["noise"] = vectors(plan, interface)

    def _need_of_doubles(self) -> str | None:
        """What to tell someone whose compiler has only a 32-bit double."""
        interface, program = self._interface, self._program
        if program.computes_in_doubles or (
            interface.result_type == "double" and self._options.numbers != "double"
        ):
            cure = "train with --missing heaviest and no soft thresholds, and emit with --numbers float32"
            if program.blends is None:
                cure = "its numbers span too wide a range for any less, so rescale the target"
        elif interface.result_type == "double" or any(f.storage is Storage.DOUBLE for f in interface.tested):
            cure = "emit it with --numbers float32"
        else:
            return None
        if self._is_avr:
            raise NeedsDouble(f"this model needs a 64-bit double, which {self._options.cpu} lacks; {cure}")
        return f"this model needs a 64-bit double; {cure}"

    def files(self, form: str) -> Files:
        file, prefix = self._file, self._interface.prefix
        if form == "header":
            return {str(file): render("c/header.h.j2", **self._with_code("static inline ", file.name))}
        source, header = file, file.with_suffix(".h")
        if form == "arduino":
            library = file.with_suffix("") if file.suffix in (".c", ".h") else file
            source, header = library / "src" / f"{prefix}.c", library / "src" / f"{prefix}.h"
        if str(source).lower() == str(header).lower():  # Many file systems ignore case.
            raise C50Error(f"{file} is named as a header; name the source file, such as {file.stem}.c")
        if re.search(r"""["'\\\x00-\x1f]|\?\?""", header.name):
            raise C50Error(f"C cannot include a file named {header.name!r}; choose a plainer name")
        values = self._with_code("", header.name)
        files: Files = {
            str(source): render("c/source.c.j2", **values),
            str(header): render("c/header.h.j2", **values),
        }
        if form == "arduino":
            files[str(library / "library.properties")] = render("c/library.properties.j2", **values)
            files[str(library / "examples" / "Predict" / "Predict.ino")] = render("c/sketch.ino.j2", **values)
        return files

    def _with_code(self, linkage: str, header: str) -> dict[str, object]:
        values = self._values | {"linkage": linkage, "header": header}
        values["code"] = self._program.code(values)
        return values | {
            "stack_bytes": stack_bound(self._program),
            "batch_stack_bytes": self._program.batch_stack,
        }

    def footprint(self) -> Footprint:
        cpu = self._options.cpu
        if cpu is not None and CORES[cpu].is_installed:
            values = self._with_code("", "model.h")
            files: Files = {
                "model.c": render("c/source.c.j2", **values),
                "model.h": render("c/header.h.j2", **values),
            }
            return measured(self._program, files, cpu, CORES[cpu], self._options.level)
        if not self._program.used:
            self._with_code("", "model.h")
        why = (
            "name a core with --cpu to measure it"
            if cpu is None
            else f"{CORES[cpu].tools}gcc is not installed"
        )
        return estimated(self._program, why)
