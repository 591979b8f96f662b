"""How much flash and stack a model takes: measured with a cross compiler, or estimated from its shape."""

import re
import tempfile
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path

from c50compile.support.files import write_files
from c50compile.targets.base import Files
from c50compile.targets.c.conditions import Compared
from c50compile.targets.c.headers import read_header
from c50compile.targets.c.program import Program
from c50compile.targets.c.storage import Storage
from c50compile.targets.c.toolchains import CORES, execute, flash_bytes

# Thumb code for a Cortex-M0+ at -Os, with library routines, by the part that calls for it.
_PART_BYTES = {
    "best": 50,
    "compare": 160,
    "conclude": 200,
    "exp": 300,
    "fire": 120,
    "least_cost": 400,
    "link": 200,
    "over": 90,
    "poll": 480,
    "ranked": 100,
    "scaled": 110,
    "settle": 160,
    "optimised/add_counts": 900,
    "optimised/add_votes": 60,
    "optimised/among": 60,
    "optimised/blend": 160,
    "optimised/cheapest": 200,
    "optimised/field": 60,
    "optimised/finish": 50,
    "optimised/holds": 90,
    "optimised/key": 50,
    "optimised/lowest_bit": 200,
    "optimised/passes": 60,
    "optimised/spread": 720,
    "optimised/take": 20,
    "optimised/take_soft_cut": 1900,
    "optimised/times": 220,
    "optimised/walk": 90,
    "optimised/wide_field": 40,
}
_SOFT_COMPARISON_BYTES = {Storage.FLOAT: 600, Storage.DOUBLE: 900}
_SOFT_ARITHMETIC_BYTES, _SOFT_DIVISION_BYTES = 5300, 3200
_TEST_BYTES = dict.fromkeys(Storage, 18) | {Storage.DOUBLE: 26, Storage.INT64: 36, Storage.LEVEL: 22}
_STATEMENT_BYTES = 16
_ENTRY_BYTES = 40
_FRAME_BYTES = 48  # Saved registers and scalars.
_SCORING_FRAME_BYTES = 272  # The same, over the calls that add up votes or read tables.
_PART_FRAME_BYTES = 64
_LIBRARY_STACK_BYTES = 96  # The compiler's own routines, whose frames it does not report.


@dataclass(frozen=True)
class Footprint:
    flash: int
    stack: int
    basis: str
    cpu: str | None = None  # What it was measured for, if it was.

    def __str__(self) -> str:
        return f"{self.flash:,} bytes of flash and at most {self.stack:,} of stack ({self.basis})"


def estimated(program: Program, why: str) -> Footprint:
    """For a Cortex-M0+. The program's code must have been written."""
    parts, conditions = program.code.parts, program.conditions
    flash = _ENTRY_BYTES + program.table_bytes + _STATEMENT_BYTES * program.statements
    flash += sum(_PART_BYTES.get(part, 0) for part, _ in parts)
    for storage, count in conditions.tests.items():
        flash += _TEST_BYTES[storage] * count
        if conditions.compared.get(storage) is Compared.PLAINLY:
            flash += _SOFT_COMPARISON_BYTES[storage]
    link, has_classes = program.link, bool(program.interface.classes)
    has_fractions = link and program.plan.outputs.points and link.points_type == "double"
    links_in_doubles = link and (("exp", "") in parts or has_fractions or not has_classes)
    concludes_in_doubles = program.scores_in_doubles and ("conclude", "") in parts
    if program.computes_in_doubles or links_in_doubles or concludes_in_doubles:
        divides = bool(has_classes or program.committee or link or program.interface.derived)
        flash += _SOFT_ARITHMETIC_BYTES + _SOFT_DIVISION_BYTES * divides
    return Footprint(flash, _stack_bound(program), f"an estimate for a Cortex-M0+; {why}")


def _stack_bound(program: Program) -> int:
    """Every array that a prediction can have on the stack, and an allowance for the rest."""
    parts = {part for part, _ in program.code.parts}
    total = 4 if program.total_type == "uint32_t" else 8
    per_class = 8 * ("conclude" in parts) + total * bool(program.committee) + 16 * bool(program.blend_stack)
    per_class += 8 * bool(program.link) + 16 * bool(program.stated_costs)
    if "fired" in parts:
        per_class += total + 4 * program.has_ranks + 4 * program.has_reasons
    size = _FRAME_BYTES + program.mask_stack + program.blend_stack + 8 * program.plan.outputs.factors
    size += 8 * len(program.interface.tested) + _LIBRARY_STACK_BYTES if program.interface.derived else 0
    size += _SCORING_FRAME_BYTES if per_class or parts & {"optimised/field", "link"} else 0
    # A compiler may keep each input, or its key, in a place of its own.
    spilled = 8 * len(program.plan.tested) if program.conditions.tests else 0
    size += spilled + program.branches.part_depth * (_PART_FRAME_BYTES + spilled)
    return size + per_class * len(program.interface.classes)


def measured(files: Files, cpu: str, level: str) -> Footprint:
    """Link the predicting functions and nothing else. `files` is a source and its header."""
    core, failure = CORES[cpu], f"the C does not build for {cpu}"
    with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
        folder = Path(name)
        write_files({folder / file: content for file, content in files.items()})
        header = read_header(folder / next(iter(files)))
        assert header.source is not None
        execute(
            [*core.compiler, level, "-fstack-usage", "-c", header.source, "-o", "model.o"], failure, folder
        )
        # With room for any size, so that a model too large for the chip is measured too.
        roomy = ["-Wl,--defsym=__TEXT_REGION_LENGTH__=0x800000"] * core.is_avr
        linking = core.linking(header.entry_points)
        execute([*core.compiler, *linking, *roomy, "model.o", "-o", "image"], failure, folder)
        listing = execute([f"{core.tools}objdump", "-d", "image"], failure, folder)
        stacks = _stacks((folder / "model.su").read_text(errors="replace"), listing)
        stack = max(stacks[entry] for entry in header.entry_points if not entry.endswith("_batch"))
        return Footprint(flash_bytes(core, folder / "image"), stack, f"measured for {cpu} at {level}", cpu)


def _stacks(report: str, listing: str) -> dict[str, int]:
    """Each function's frame, as gcc reports it, plus the most that any function which it calls takes."""

    def unnumbered(function: str) -> str:  # The report leaves out the numbers of a function's copies.
        return re.sub(r"\.\d+", "", function)

    frames: dict[str, int] = {}
    for function, size in re.findall(r":([\w.]+)\t(\d+)\t", report):
        frames[unnumbered(function)] = max(frames.get(unnumbered(function), 0), int(size))
    _, *pieces = re.split(r"^[0-9a-f]+ <(.+)>:$", listing, flags=re.MULTILINE)
    calls = {
        function: set(re.findall(r"\t(?:b|j|r?call|rjmp).* <([\w.]+)>$", body, re.MULTILINE)) - {function}
        for function, body in zip(pieces[::2], pieces[1::2], strict=True)
        if unnumbered(function) in frames
    }
    stacks: dict[str, int] = {}
    for function in TopologicalSorter(calls).static_order():
        deepest = max((stacks[callee] for callee in calls.get(function, ())), default=0)
        stacks[function] = frames.get(unnumbered(function), _LIBRARY_STACK_BYTES) + deepest
    return stacks
