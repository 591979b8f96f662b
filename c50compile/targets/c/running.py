"""Compiling an emitted model with a small harness, and scoring rows with it on the host or in an emulator."""

import math
import struct
import tempfile
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import median_low
from typing import Any

from c50compile import progress
from c50compile.errors import C50Error
from c50compile.ir.floats import to_float32
from c50compile.ir.schema import EPOCH, Input, Kind, Level, Row, Schema, Value, is_gap, level_text
from c50compile.rendering import render
from c50compile.targets.base import Answers
from c50compile.targets.c.emulator import Emulator
from c50compile.targets.c.headers import Header, Member
from c50compile.targets.c.interface import has_whole_levels
from c50compile.targets.c.spelling import bytes_text, text_bytes
from c50compile.targets.c.toolchains import Core, execute, version

_CELL = 8
_GAP = -(2**63)
_EMULATED_ROWS = 300  # In one call, between which Ctrl-C is heard.
_COUNTED_ROWS = 100


class Harness:
    def __init__(self, header: Header, schema: Schema) -> None:
        self._header, self._schema = header, schema
        self._members = header.members_for(schema)
        if bool(header.class_count) == schema.target.is_regression:
            raise C50Error(
                f"{header.path} predicts another kind of target; it was emitted from another model"
            )

    def on_host(self, compiler: Sequence[str], flags: Sequence[str], rows: Sequence[Row]) -> Answers:
        with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
            folder = Path(name)
            program = self._compiled([*compiler, *flags], folder, hosted=True)
            request = self._request(rows)
            (folder / "in").write_bytes(request)
            size = str(self._buffer_bytes(request, len(rows)))
            execute([program, folder / "in", folder / "out", size], "the compiled model failed")
            return self._answers([((folder / "out").read_bytes(), len(rows))], version(compiler))

    def emulated(self, core: Core, flags: Sequence[str], rows: Sequence[Row]) -> Answers:
        chunks = [rows[at : at + _EMULATED_ROWS] for at in range(0, len(rows), _EMULATED_ROWS)]
        # Last come rows from all over the list, to count instructions on.
        chunks.append(rows[:: len(rows) // _COUNTED_ROWS + 1])
        requests = list(map(self._request, chunks))
        size = self._buffer_bytes(max(requests, key=len), _EMULATED_ROWS)
        with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
            command = [
                *core.compiler,
                *flags,
                *core.linking(["c50compile_harness_score", "c50compile_harness_predict"]),
            ]
            emulator = Emulator(core, self._compiled(command, Path(name), hosted=False), 3 * size)
        given, structs, answered = (emulator.ram + at * size for at in range(3))
        replies = []
        for chunk, request in zip(chunks, requests, strict=True):
            emulator.write(given, request)
            written = emulator.call("c50compile_harness_score", given, structs, answered)
            replies.append((emulator.read(answered, written), len(chunk)))
            progress.report("emulating", len(replies) / len(chunks))
        note = f"{version(core.compiler)} in Unicorn"
        if rows:
            calls: list[tuple[int, ...]] = [(structs, at, answered) for at in range(len(chunks[-1]))]
            instructions, stack = emulator.measure("c50compile_harness_predict", calls)
            # Rows that are blended take far longer than the usual one, and would swamp a mean.
            note += f", {median_low(instructions):,} instructions a row (at most {max(instructions):,})"
            note += f", {stack:,} bytes of stack"
        return self._answers(replies[:-1], note)

    def _compiled(self, command: Sequence[str], folder: Path, *, hosted: bool) -> Path:
        header = self._header
        loads = [
            self._load(input, member, f"cells[{at}]") for at, (input, member) in enumerate(self._members)
        ]
        harness = render("c/harness.c.j2", header=header, p=header.prefix, loads=loads, hosted=hosted)
        (folder / "harness.c").write_text(harness, encoding="utf-8")
        sources = [] if header.source is None else [header.source.absolute()]
        files = [header.path.absolute(), folder / "harness.c", *sources]
        execute([*command, "-include", *files, "-o", folder / "program"], "the C does not compile")
        return folder / "program"

    def _load(self, input: Input, member: Member, cell: str) -> str:
        """The statement that fills in one input, by the header's own lookups. It starts out as a gap."""
        prefix, to = self._header.prefix, f"row->{member.name}"
        if input.kind.is_floating != (member.c_type in ("double", "float")):
            raise C50Error(
                f'{self._header.path} takes "{input.name}" as {member.c_type}, but it is a {input.kind}'
            )
        if input.kind.is_floating:
            return f"{to} = {cell}.{'number' if member.c_type == 'double' else 'single'};"
        if has_whole_levels(input):
            value = f"{prefix}_{member.name}_from_number({cell}.whole)"
        elif input.kind.has_levels:
            value = f"{prefix}_{member.name}_from_text(texts + (size_t){cell}.whole)"
        elif member.c_type == f"{prefix}_integer":
            value = f"{prefix}_integer_of({cell}.whole)"
        else:
            value = f"({member.c_type}){cell}.whole"
        return f"if ({cell}.whole != GAP) {to} = {value};"

    def _request(self, rows: Sequence[Row]) -> bytes:
        texts = bytearray()
        starts: dict[Value, int] = {}

        def text_start(value: Value) -> int:
            if value not in starts:
                starts[value] = len(texts)
                texts.extend(text_bytes(str(value)) + b"\0")
            return starts[value]

        layout, columns = "<", []
        for position, (input, member) in enumerate(self._members):
            code, convert = _conversion(input, member, text_start)
            gap = math.nan if input.kind.is_floating else _GAP
            layout += code
            columns.append([gap if is_gap(row[position]) else convert(row[position]) for row in rows])
        cells = b"".join(map(struct.Struct(layout).pack, *columns)) if columns else b""
        return struct.pack("<q", len(rows)) + cells + texts

    def _buffer_bytes(self, request: bytes, count: int) -> int:
        """Enough for the request, for the rows with a prediction each, or for the reply and its names."""
        cells = count * (len(self._header.members) + 3 + self._header.probability_count)
        return (len(request) + self._header.path.stat().st_size) // _CELL * _CELL + (cells + 2) * _CELL

    def _answers(self, replies: Sequence[tuple[bytes, int]], note: str) -> Answers:
        header = self._header
        first = {"double": "d", "float": "f4x"}.get(header.result, "q")
        record = struct.Struct(f"<{first}qq" + "f4x" * header.probability_count)
        records = [
            found for data, count in replies for found in record.iter_unpack(data[: count * record.size])
        ]
        names = [
            bytes_text(name)
            for data, count in replies[:1]
            for name in data[count * record.size :].split(b"\0")
        ]
        labels = {level_text(label): label for label in self._schema.target.classes}
        classes = {at: labels.get(name, name) for at, name in enumerate(names[: header.class_count])}
        reasons = dict(enumerate(names[header.class_count :]))
        predictions: list[Level | float | None] = [
            None if not consistent else classes.get(answer) if labels else answer
            for answer, consistent, *_ in records
        ]
        return Answers(
            predictions,
            [found[3:] for found in records] if header.has_probabilities else None,
            [reasons.get(found[2]) for found in records] if header.has_reason else None,
            note,
        )


def _conversion(
    input: Input, member: Member, text_start: Callable[[Value], int]
) -> tuple[str, Callable[[Any], float]]:
    """A cell's code for `struct`, and how a known value becomes its content."""
    if member.c_type == "float":
        return "f4x", to_float32
    if member.c_type == "double":
        return "d", float
    if input.kind.has_levels and not has_whole_levels(input):
        return "q", text_start
    if input.kind is Kind.TIMESTAMP:
        return "q", lambda moment: (moment - EPOCH) // timedelta(microseconds=1)
    if input.kind is Kind.DATE:
        return "q", lambda day: int(input.encode(day))
    if input.kind.has_levels:
        return "q", lambda level: level if level in input.positions else int(input.unseen_level)
    return "q", lambda number: int(max(_GAP + 1, min(number, -_GAP - 1)))
