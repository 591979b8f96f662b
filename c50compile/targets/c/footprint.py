"""How much flash and stack a model takes: measured with a cross compiler, or estimated from its shape."""

import heapq
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from c50compile.support.files import write_files
from c50compile.targets.base import Files
from c50compile.targets.c.headers import read_header
from c50compile.targets.c.interface import Storage
from c50compile.targets.c.program import Program
from c50compile.targets.c.toolchains import Core, execute, flash_bytes

# Thumb code for a Cortex-M0+ at -Os, with library routines, by the name that calls for it.
_CODE_BYTES = {
    "field": 60,
    "take": 20,
    "wide_field": 40,
    "passes": 60,
    "walk": 90,
    "holds": 90,
    "among": 60,
    "double_key": 90,
    "float_key": 40,
    "int64_key": 40,
    "double_raw": 200,
    "float_raw": 100,
    "times": 220,
    "over": 90,
    "to_float": 90,
    "to_double": 110,
    "conclude": 200,
    "best": 50,
    "tally": 120,
    "spread": 720,
    "take_soft_cut": 1900,
    "cost": 200,
    "cast": 60,
    "cast_counts": 900,
    "poll": 480,
    "finish": 50,
    "prior": 160,
    "lowest_bit": 200,
}
_SOFT_DOUBLE_BYTES = 6500
_TEST_BYTES = dict.fromkeys(Storage, 18) | {Storage.DOUBLE: 26, Storage.INT64: 36, Storage.LEVEL: 22}
_ACTION_BYTES = 16
_LOOKUP_BYTES = 28
_CALL_BYTES = 20
_FRAME_BYTES = 320  # Saved registers and scalars, over the deepest chain of calls.
_BLEND_FRAME_BYTES = 320
_PART_FRAME_BYTES = 64
_LIBRARY_STACK_BYTES = 96  # The compiler's own routines, whose frames it does not report.


@dataclass(frozen=True)
class Footprint:
    flash: int
    stack: int
    basis: str

    def __str__(self) -> str:
        return f"{self.flash:,} bytes of flash and at most {self.stack:,} of stack ({self.basis})"


def stack_bound(program: Program) -> int:
    """Every array that a prediction can have on the stack, and an allowance for the rest."""
    total = 4 if program.total_type == "uint32_t" else 8
    per_class = 8 * program.has_scores + total * bool(program.committee)
    if "tally" in program.used:
        per_class += total + 4 * program.has_ranks + 4 * program.has_reasons
    size = _FRAME_BYTES + program.masks.stack_bytes
    if program.blends:
        per_class += 8
        size += _BLEND_FRAME_BYTES + 32 * program.blends.depth
    # A compiler may keep each input, or its key, in a place of its own.
    spilled = 0 if program.packed else 8 * len(program.plan.tested)
    parts = program.branches.part_depth * (_PART_FRAME_BYTES + spilled)
    return size + spilled + parts + per_class * len(program.interface.classes)


def estimated(program: Program, why: str) -> Footprint:
    code = sum(size for name, size in _CODE_BYTES.items() if name in program.used)
    code += sum(_TEST_BYTES[storage] * count for storage, count in program.branches.tests.items())
    code += _ACTION_BYTES * sum(len(rules.ruleset.rules) for rules in program.rules if rules.parts)
    code += _LOOKUP_BYTES * len(program.tables.lookups)
    code += _CALL_BYTES * (2 + 2 * len(program.rules) + sum(map(len, program.trees.values())))
    code += _CALL_BYTES * sum(map(len, program.early_ends))
    code += _CALL_BYTES * sum(4 * len(rules.masked.searches) for rules in program.rules if rules.masked)
    code += _SOFT_DOUBLE_BYTES * program.computes_in_doubles
    arrays = [
        program.branches.sets,
        program.masks.array,
        *(program.batches.arrays if program.batches else ()),
    ]
    code += sum(array.byte_count for array in arrays)
    return Footprint(code + program.tables.byte_count, stack_bound(program), f"an estimate; {why}")


def measured(program: Program, files: Files, cpu: str, core: Core, level: str) -> Footprint:
    """Link the predicting functions and nothing else. `files` is a source and its header."""
    with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
        folder = Path(name)
        write_files({folder / file: content for file, content in files.items()})
        header = read_header(folder / next(iter(files)))
        assert header.source is not None
        offered = {"": True, "_proba": header.has_probabilities, "_reason": header.has_reason}
        offered["_batch"] = header.has_batch
        roots = [f"{header.prefix}_predict{suffix}" for suffix, present in offered.items() if present]
        failure = f"the C does not build for {cpu}"
        execute(
            [*core.compiler, level, "-fstack-usage", "-c", header.source, "-o", "model.o"], failure, folder
        )
        # With room for any size, so that a model too large for the chip is measured too.
        roomy = ["-Wl,--defsym=__TEXT_REGION_LENGTH__=0x800000"] * core.is_avr
        execute([*core.compiler, *core.linking(roots), *roomy, "model.o", "-o", "image"], failure, folder)
        stack = _stack((folder / "model.su").read_text(errors="replace"), program.branches.part_depth)
        return Footprint(flash_bytes(core, folder / "image"), stack, f"measured for {cpu} at {level}")


def _stack(report: str, part_depth: int) -> int:
    """Nothing recurses, so the sum of all frames is a bound. Trees and rulesets never call each other,
    and of their parts only the `part_depth` largest frames can be on the stack together."""
    frames: dict[str, int] = {}
    parts: list[int] = []
    for function, size in re.findall(r":([\w.]+)\t(\d+)\t", report):
        if re.search(r"_part_\d+\b", function):
            parts.append(int(size))
        elif not re.search(r"_(self_test|predict_batch|descend)\b", function):
            sibling = re.sub(
                r"_(tree|rules)_\d+\b.*|_predict(_proba|_reason)$", lambda m: f"_{bool(m[1])}", function
            )
            frames[sibling] = max(frames.get(sibling, 0), int(size))
    return sum(frames.values()) + sum(heapq.nlargest(part_depth, parts)) + _LIBRARY_STACK_BYTES
