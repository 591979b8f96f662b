"""Reading back what an emitted header declares."""

import re
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from c50compile.ir.schema import Input, Schema
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import flag
from c50compile.targets.c.interface import NARROWED
from c50compile.targets.c.spelling import comment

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
    class_count: int
    reason_count: int
    has_probabilities: bool
    has_reason: bool
    has_batch: bool
    options: tuple[str, ...]  # The words of those that it was emitted with.

    @property
    def probability_count(self) -> int:
        return self.class_count if self.has_probabilities else 0

    @property
    def entry_points(self) -> list[str]:
        offered = {
            "": True,
            "_proba": self.has_probabilities,
            "_reason": self.has_reason,
            "_batch": self.has_batch,
        }
        return [f"{self.prefix}_predict{suffix}" for suffix, present in offered.items() if present]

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
        positions = {comment(input.name): at for at, input in enumerate(schema.inputs)}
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
        found = re.search(rf"^#define {prefix.upper()}_{what}_COUNT (\d+)", text, re.MULTILINE)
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
        class_count=count("CLASS"),
        reason_count=count("REASON"),
        has_probabilities=declares("predict_proba"),
        has_reason=declares("predict_reason"),
        has_batch=declares("predict_batch"),
        options=tuple(options[1].split()) if options else (),
    )


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise C50Error(f"cannot read {path}: {error.strerror}") from error
