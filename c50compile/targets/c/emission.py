"""From a plan and the options to files: which printer writes the code, and what goes around it."""

import re
from functools import cached_property, partial
from pathlib import PurePath

from c50compile import __version__
from c50compile.ir.arithmetic import TIE, VOTE_ROUNDING, VOTE_UNIT
from c50compile.ir.model import FULL_VOTE
from c50compile.ir.sums import GREATEST_EXPONENT
from c50compile.plan.plan import Plan
from c50compile.support.errors import C50Error
from c50compile.support.options import options_of
from c50compile.support.phrasing import flag, listed, option
from c50compile.support.templates import render
from c50compile.targets.base import Files
from c50compile.targets.c import spelling
from c50compile.targets.c.arrays import array_entry
from c50compile.targets.c.conditions import Compared
from c50compile.targets.c.footprint import Footprint, estimated, measured
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised.program import OptimisedProgram
from c50compile.targets.c.options import COptions
from c50compile.targets.c.plain.program import PlainProgram, can_be_plain
from c50compile.targets.c.program import Program
from c50compile.targets.c.restriction import restricted
from c50compile.targets.c.storage import Storage
from c50compile.targets.c.toolchains import CORES

_FOR_TEMPLATES = {
    "version": __version__,
    "comment": spelling.comment,
    "string": spelling.string,
    "strings": partial(map, spelling.string),
    "signed": spelling.signed,
    "unsigned": spelling.unsigned,
    "wrapped": spelling.wrapped,
    "listed": listed,
    "storage": Storage,
    "FULL_VOTE": FULL_VOTE,
    "GREATEST_EXPONENT": GREATEST_EXPONENT,
    "TIE": TIE,
    "VOTE_ROUNDING": VOTE_ROUNDING,
    "VOTE_UNIT": VOTE_UNIT,
}


class NeedsDouble(C50Error):
    """The chosen core's compiler has no 64-bit double, and the model's meaning needs one."""


class Emission:
    def __init__(self, options: COptions, plan: Plan, file: PurePath) -> None:
        self._options, self._file = options, file
        self._core = CORES[options.cpu] if options.cpu else None
        self._interface = interface = Interface(plan, spelling.prefix_of(file.stem), options)
        self._program = program = self._printed(restricted(plan, interface))
        if options.batch:
            program.add_batch()
        if options.self_test:
            from c50compile.targets.c.vectors import vectors  # It loads NumPy and Numba.

            rows, noise = vectors(plan, interface)
            program.code.add("self_test", vectors=rows, noise=noise)
        texts = [text for constants in interface.enumerations.values() for text in constants]
        texts += [
            level for field in interface.tested for level in field.input.levels if isinstance(level, str)
        ]
        self._values: dict[str, object] = _FOR_TEMPLATES | {
            "p": interface.prefix,
            "P": interface.upper,
            "row_type": interface.row_type,
            "interface": interface,
            "program": program,
            "conditions": program.conditions,
            "inline": program.inline,
            "options": options,
            "typed_options": _typed(options, plan),
            "outputs": plan.outputs,
            "result": interface.result_type,
            "array": array_entry(interface),
            "target": spelling.comment(plan.schema.target.name),
            "fingerprint": plan.fingerprint,
            "needs_double": self._need_of_doubles(),
            "has_overlong_text": any(map(spelling.is_overlong, texts)),
        }
        self._code: dict[str, str] = {}  # By linkage.

    def _printed(self, plan: Plan) -> Program:
        compared = {storage: self._compared(storage) for storage in (Storage.FLOAT, Storage.DOUBLE)}
        in_doubles, goal = compared[Storage.DOUBLE] is Compared.PLAINLY, self._options.optimize
        if goal is None and can_be_plain(plan, in_doubles):
            return PlainProgram(plan, self._interface, compared, in_doubles)
        if goal == "speed" and self._core and self._core.is_avr:
            goal = None  # Masks trade flash for time, and an AVR has none to spare.
        return OptimisedProgram(plan, self._interface, compared, goal, has_room=self._core is None)

    def _compared(self, storage: Storage) -> Compared:
        options = self._options
        if options.fpu is False:
            return Compared.AS_INTEGERS
        if options.optimize is not None:
            return Compared.EITHER
        has_fpu = options.fpu or self._core is None or self._core.fpu_bits >= storage.bits
        return Compared.PLAINLY if has_fpu else Compared.AS_INTEGERS

    def _need_of_doubles(self) -> str | None:
        """What to tell someone whose compiler has only a 32-bit double."""
        interface, program = self._interface, self._program
        narrow = option("numbers", "float32")
        has_double = any(field.storage is Storage.DOUBLE for field in interface.tested)
        if interface.derived:
            cure = "its derived inputs are doubles, so work them out yourself and make them inputs"
        elif program.computes_in_doubles and program.has_softmax:
            cure = "it cuts the probabilities of a softmax, so leave out its threshold, costs and bands"
        elif program.computes_in_doubles and program.scores_in_doubles:
            cure = f"emit it with {narrow} and {option('fpu', False)}"
        elif program.computes_in_doubles or (
            interface.result_type == "double" and self._options.numbers != "double"
        ):
            cure = (
                f"train with {option('missing', 'heaviest')} and no soft thresholds, and emit with {narrow}"
            )
            if interface.bands and program.committee:
                cure = "its decision tests a committee's mean, so decide on the prediction yourself"
            elif not any(tree.blending for tree in program.plan.trees):
                cure = "its numbers span too wide a range for any less, so rescale the target"
        elif interface.result_type == "double" or has_double:
            cure = f"emit it with {narrow}"
        else:
            return None
        if self._core and self._core.is_avr:
            raise NeedsDouble(f"this model needs a 64-bit double, which {self._options.cpu} lacks; {cure}")
        return f"this model needs a 64-bit double; {cure}"

    def files(self, form: str) -> Files:
        file, prefix = self._file, self._interface.prefix
        if form == "header":
            values = self._with_code("static inline ", file.name)
            return {str(file): render("c/header.h.j2", **values, footprint=self.footprint)}
        source, header = file, file.with_suffix(".h")
        if form == "arduino":
            library = file.with_suffix("") if file.suffix in (".c", ".h") else file
            source, header = library / "src" / f"{prefix}.c", library / "src" / f"{prefix}.h"
        if str(source).lower() == str(header).lower():  # Many file systems ignore case.
            raise C50Error(f"{file} is named as a header; name the source file, such as {file.stem}.c")
        if re.search(r"""["'\\\x00-\x1f]|\?\?""", header.name):
            raise C50Error(f"C cannot include a file named {header.name!r}; choose a plainer name")
        files = self._pair(source, header, self.footprint)
        if form == "arduino":
            values = self._with_code("", header.name)
            files[str(library / "library.properties")] = render("c/library.properties.j2", **values)
            files[str(library / "examples" / "Predict" / "Predict.ino")] = render("c/sketch.ino.j2", **values)
        return files

    def _pair(self, source: PurePath, header: PurePath, footprint: Footprint) -> Files:
        values = self._with_code("", header.name)
        return {
            str(source): render("c/source.c.j2", **values),
            str(header): render("c/header.h.j2", **values, footprint=footprint),
        }

    def _with_code(self, linkage: str, header: str) -> dict[str, object]:
        values = self._values | {"linkage": linkage, "header": header}
        if linkage not in self._code:
            self._code[linkage] = self._program.code.text(values)
        return values | {"code": self._code[linkage]}

    @cached_property
    def footprint(self) -> Footprint:
        core, cpu = self._core, self._options.cpu
        if not self._code:
            self._with_code("", "model.h")  # Which parts it has is known once they are written.
        if core is None or cpu is None:
            return estimated(self._program, f"name a core with {option('cpu')} to measure it")
        estimate = estimated(self._program, f"{core.tools}gcc is not installed")
        if not core.is_installed:
            return estimate
        return measured(
            self._pair(PurePath("model.c"), PurePath("model.h"), estimate), cpu, self._options.level
        )


def _typed(options: COptions, plan: Plan) -> str:
    """The options as `emit` takes them, however they were given."""
    given: dict[str, object] = {
        "proba": plan.outputs.probabilities or None,
        "reason": plan.outputs.reason or None,
        "factors": plan.outputs.factors or None,
    }
    for name, declared in options_of(COptions, "emit").items():
        given[name] = None if getattr(options, name) == declared.default else getattr(options, name)
    return " ".join(
        flag(name, value) + ("" if isinstance(value, bool) else f" {value}")
        for name, value in given.items()
        if value is not None
    )
