"""Reading back what an emitted header declares."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from c50compile.ir.schema import Input, Schema
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import flag
from c50compile.targets.c.interface import NARROWED
from c50compile.targets.c.spelling import comment

FIXED_CELLS = 6  # In the harness's reply, before the probabilities.
_ENUMS = ("class", "reason", "decision", "decision_reason", "factor")
_FUNCTIONS = (
    *("predict", "predict_proba", "predict_reason", "predict_score", "predict_factors", "predict_batch"),
    *("decide", "decide_reason"),
)
_STRUCT = re.compile(r"^typedef struct \{\n((?: .*\n)*)\} (\w+)_inputs;", re.MULTILINE)
_MEMBER = re.compile(r'^ +(\w+) (\w+); /\* "(.*)": ([^"]*) \*/$', re.MULTILINE)
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


@dataclass(frozen=True)
class Member:
    c_type: str
    name: str
    column: str  # As a comment spells it.
    note: str

    @property
    def is_floating(self) -> bool:
        return self.c_type in ("double", "float")


@dataclass(frozen=True)
class Header:
    path: Path
    source: Path | None  # None if the header holds everything.
    prefix: str
    members: tuple[Member, ...]
    result: str
    counts: Mapping[str, int]  # Of the constants of each enum that it has.
    functions: tuple[str, ...]  # Those that give answers.
    factor_ranks: int
    options: tuple[str, ...]  # The words of those that it was emitted with.

    @property
    def probability_count(self) -> int:
        return self.counts["class"] if "predict_proba" in self.functions else 0

    @property
    def reply_cells(self) -> int:
        """How many the harness gives for each row."""
        return FIXED_CELLS + self.probability_count + self.factor_ranks

    @property
    def entry_points(self) -> list[str]:
        return [f"{self.prefix}_{function}" for function in self.functions]

    @property
    def input_options(self) -> dict[str, Any]:
        """The options that decided what its inputs can hold."""
        return {
            "numbers": "float32" if any(NARROWED in member.note for member in self.members) else "double",
            "integers": dict(pairwise(self.options)).get(flag("integers")),
            "never_missing": flag("never_missing") in self.options,
        }

    def members_for(self, schema: Schema) -> list[tuple[int, Input, Member]]:
        """Each member, with its input and that input's position."""
        positions = {comment(input.name): at for at, input in enumerate(schema.given)}
        for member in self.members:
            if member.column not in positions:
                raise C50Error(
                    f'{self.path} has an input "{member.column}"; it was emitted from another model'
                )
        return [(at := positions[member.column], schema.inputs[at], member) for member in self.members]


def read_header(path: Path) -> Header:
    """From a source file, a header of either form, or an Arduino library's folder."""
    if path.is_dir():
        path = next(iter(sorted(path.glob("src/*.c"))), path)
    text, header = _text(path), path
    if not _STRUCT.search(text) and (included := _INCLUDE.search(text)):
        header = path.parent / included[1]
        text = _text(header)
    struct = _STRUCT.search(text)
    predict = struct and re.search(rf"^(static inline )?(\w+) {struct[2]}_predict\(.*\);", text, re.MULTILINE)
    if not struct or not predict:
        raise C50Error(f"{header} does not declare a model's inputs as c50compile writes them; emit it again")
    prefix = struct[2]

    def count(what: str) -> int:
        found = re.search(rf"^#define {prefix.upper()}_{what.upper()} (\d+)", text, re.MULTILINE)
        return int(found[1]) if found else 0

    def declares(function: str) -> bool:
        return re.search(rf"^[\w ]+ {prefix}_{function}\(", text, re.MULTILINE) is not None

    source = None if predict[1] else path if path != header else path.with_suffix(".c")
    members = tuple(Member(*found) for found in _MEMBER.findall(struct[1]))
    options = re.search(rf'^#define {prefix.upper()}_OPTIONS "(.*)"', text, re.MULTILINE)
    return Header(
        header,
        source,
        prefix,
        members,
        result=predict[2],
        counts={kind: found for kind in _ENUMS if (found := count(f"{kind}_count"))},
        functions=tuple(filter(declares, _FUNCTIONS)),
        factor_ranks=count("factor_ranks"),
        options=tuple(options[1].split()) if options else (),
    )


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise C50Error(f"cannot read {path}: {error.strerror}") from error
