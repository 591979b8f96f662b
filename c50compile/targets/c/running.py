"""Compiling an emitted model with a small harness, and scoring rows with it on the host or in an emulator."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np

from c50compile.ir.schema import EPOCH, Input, Kind, Level, Row, Schema, is_missing, level_text
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.templates import render
from c50compile.targets.base import Answers, Score
from c50compile.targets.c.emulator import Emulator
from c50compile.targets.c.headers import FIXED_CELLS, Header, Member
from c50compile.targets.c.interface import has_whole_levels
from c50compile.targets.c.spelling import bytes_text, text_bytes
from c50compile.targets.c.toolchains import Core, execute, require_working, version

_CELL = 8
_MISSING = -(2**63)
_EMULATED_ROWS = 300  # In one call, between which Ctrl-C is heard.
_COUNTED_ROWS = 100


class Harness:
    def __init__(self, header: Header, schema: Schema) -> None:
        self._header, self._schema = header, schema
        self._members = header.members_for(schema)
        if ("class" in header.counts) == schema.target.is_regression:
            raise C50Error(
                f"{header.path} predicts another kind of target; it was emitted from another model"
            )

    @contextmanager
    def on_host(self, compiler: Sequence[str], flags: Sequence[str]) -> Iterator[Score]:
        with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
            folder = Path(name)
            program, note = self._compiled([*compiler, *flags], folder, hosted=True), version(compiler)

            def score(rows: Sequence[Row]) -> Answers:
                request = self._request(rows)
                (folder / "in").write_bytes(request)
                size = str(self._buffer_bytes(request, len(rows)))
                execute([program, folder / "in", folder / "out", size], "the compiled model failed")
                return self._answers([((folder / "out").read_bytes(), len(rows))], note)

            yield score

    @contextmanager
    def emulated(self, core: Core, flags: Sequence[str]) -> Iterator[Score]:
        entries = ["c50compile_harness_score", "c50compile_harness_predict"]
        with tempfile.TemporaryDirectory(prefix="c50compile-") as name:
            image = self._compiled([*core.compiler, *flags, *core.linking(entries)], Path(name), hosted=False)
            yield lambda rows: self._emulate(core, image, rows)

    def _emulate(self, core: Core, image: Path, rows: Sequence[Row]) -> Answers:
        chunks = [rows[at : at + _EMULATED_ROWS] for at in range(0, len(rows) or 1, _EMULATED_ROWS)]
        # Last come rows from all over the list, to count instructions on.
        chunks.append(rows[:: len(rows) // _COUNTED_ROWS + 1])
        requests = list(map(self._request, chunks))
        size = self._buffer_bytes(max(requests, key=len), _EMULATED_ROWS)
        emulator = Emulator(core, image, 3 * size)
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
            note += f", {stack:,} bytes of stack with its caller's frame"
        return self._answers(replies[:-1], note)

    def _compiled(self, command: Sequence[str], folder: Path, *, hosted: bool) -> Path:
        header = self._header
        loads = [
            self._load(input, member, f"cells[{at}]") for at, (_, input, member) in enumerate(self._members)
        ]
        harness = render(
            "c/harness.c.j2", header=header, p=header.prefix, loads=loads, hosted=hosted, fixed=FIXED_CELLS
        )
        (folder / "harness.c").write_text(harness, encoding="utf-8")
        sources = [] if header.source is None else [header.source.absolute()]
        files = [header.path.absolute(), folder / "harness.c", *sources]
        try:
            execute([*command, "-include", *files, "-o", folder / "program"], "the C does not compile")
        except C50Error:
            require_working(command, folder, hosted=hosted)
            raise
        return folder / "program"

    def _load(self, input: Input, member: Member, cell: str) -> str:
        """The statement that fills in one input, by the header's own lookups. It starts out missing."""
        prefix, to = self._header.prefix, f"row->{member.name}"
        if input.kind.is_floating != member.is_floating and input.width is None:
            raise C50Error(
                f'{self._header.path} takes "{input.name}" as {member.c_type}, but it is a {input.kind}'
            )
        if member.is_floating:
            return f"{to} = {cell}.{'number' if member.c_type == 'double' else 'single'};"
        if has_whole_levels(input):
            value = f"{prefix}_{member.name}_from_number({cell}.whole)"
        elif input.kind.has_levels:
            value = f"{prefix}_{member.name}_from_text(texts + (size_t){cell}.whole)"
        elif member.c_type == f"{prefix}_integer":
            value = f"{prefix}_integer_of({cell}.whole)"
        else:
            value = f"({member.c_type}){cell}.whole"
        return f"if ({cell}.whole != MISSING) {to} = {value};"

    def _request(self, rows: Sequence[Row]) -> bytes:
        """The count of rows, their cells, and the texts that cells point into."""
        cells, texts = np.empty((len(rows), len(self._members)), "<i8"), bytearray()
        for at, (position, input, member) in enumerate(self._members):
            values = [row[position] for row in rows]
            if member.is_floating:
                is_double = member.c_type == "double"
                with np.errstate(over="ignore"):  # NumPy takes None for NaN.
                    numbers = np.array(values, "<f8" if is_double else "<f4")
                cells[:, at] = numbers.view("<i8" if is_double else "<u4")
            else:
                wholes = {value: _whole_cell(input, value, texts) for value in dict.fromkeys(values)}
                cells[:, at] = list(map(wholes.__getitem__, values))
        return len(rows).to_bytes(_CELL, "little") + cells.tobytes() + texts

    def _buffer_bytes(self, request: bytes, count: int) -> int:
        """Enough for the request, for the rows with a prediction each, or for the reply and its names."""
        cells = count * (len(self._header.members) + self._header.reply_cells)
        return (len(request) + self._header.path.stat().st_size) // _CELL * _CELL + (cells + 2) * _CELL

    def _answers(self, replies: Sequence[tuple[bytes, int]], note: str) -> Answers:
        """Each reply comes with its count of rows. The harness's template gives the layout."""
        header, width = self._header, self._header.reply_cells
        cells = np.concatenate([np.frombuffer(data, "<i8", count * width) for data, count in replies])
        cells = cells.reshape(-1, width)
        singles = cells.view("<f4")[:, ::2]
        data, count = replies[0]
        texts = map(bytes_text, data[count * width * _CELL :].split(b"\0"))
        names = {kind: dict(enumerate(islice(texts, size))) for kind, size in header.counts.items()}

        def named(kind: str, column: int) -> list[str | None]:
            return [names[kind].get(constant) or None for constant in cells[:, column].tolist()]

        predictions: list[Level | float | None]
        if labels := {level_text(label): label for label in self._schema.target.classes}:
            classes = {at: labels.get(name, name) for at, name in names["class"].items()}
            predictions = list(map(classes.get, cells[:, 0].tolist()))
        else:
            predictions = (singles if header.result == "float" else cells.view("<f8"))[:, 0].tolist()
        for inconsistent in np.flatnonzero(cells[:, 1] == 0).tolist():
            predictions[inconsistent] = None
        first_factor, functions = FIXED_CELLS + header.probability_count, header.functions
        factors = [named("factor", column) for column in range(first_factor, width)]
        return Answers(
            predictions,
            singles[:, FIXED_CELLS:first_factor] if "predict_proba" in functions else None,
            named("reason", 2) if "predict_reason" in functions else None,
            note,
            decisions=named("decision", 3) if "decide" in functions else None,
            decision_reasons=named("decision_reason", 4) if "decide_reason" in functions else None,
            factors=list(zip(*factors, strict=True)) if factors else None,
            points=cells.view("<f8")[:, 5].tolist() if "predict_score" in functions else None,
        )


def _whole_cell(input: Input, value: Any, texts: bytearray) -> int:
    """The cell of a value that is not floating point. Text is added to `texts`, and its cell says where."""
    if is_missing(value):
        return _MISSING
    if input.is_text:
        start = len(texts)
        texts += text_bytes(str(value)) + b"\0"
        return start
    if input.kind is Kind.TIMESTAMP:
        return int((value - EPOCH) // timedelta(microseconds=1))
    if input.kind is Kind.DATE:
        return int(input.encode(value))
    if input.kind.has_levels:
        return int(value if value in input.positions else input.unseen_level)
    return int(max(_MISSING + 1, min(value, -_MISSING - 1)))
