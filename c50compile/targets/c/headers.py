"""Reading back what an emitted header declares."""

import re
from dataclasses import dataclass
from pathlib import Path

from c50compile.ir.schema import Input, Schema
from c50compile.support.errors import C50Error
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

    @property
    def probability_count(self) -> int:
        return self.class_count if self.has_probabilities else 0

    @property
    def narrows(self) -> bool:
        """Whether it was emitted with `--numbers float32`."""
        return any("narrowed" in member.note for member in self.members)

    def members_for(self, schema: Schema) -> list[tuple[Input, Member]]:
        by_column = {member.column: member for member in self.members}
        for input in schema.inputs:
            if comment(input.name) not in by_column:
                raise C50Error(f'{self.path} has no input "{input.name}"; it was emitted from another model')
        return [(input, by_column[comment(input.name)]) for input in schema.inputs]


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
    functions = map(declares, ("predict_proba", "predict_reason", "predict_batch"))
    return Header(header, source, prefix, members, predict[2], count("CLASS"), count("REASON"), *functions)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise C50Error(f"cannot read {path}: {error.strerror}") from error
