"""The shape of a file, before any of its words has a meaning. Whole numbers here are offsets."""

from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from c50compile.language.places import Word

T = TypeVar("T")


class ComparisonTest(NamedTuple):
    first: Word
    operator: Word
    value: Word


class Range(NamedTuple):
    first: Word
    first_operator: Word
    input: Word
    last_operator: Word
    last: Word


class Membership(NamedTuple):
    first: Word
    negated: bool
    values: tuple[Word, ...]
    layout: tuple[int, ...]  # Where each value stands, so that `{1,500}` is not taken for `{1, 500}`.


class MissingTest(NamedTuple):
    first: Word
    negated: bool


class Junction(NamedTuple):
    """`and` or `or` between parts. With no parts, `always` or `never`."""

    first: Word
    needs_all: bool
    parts: tuple["Test", ...]
    depth: int


Test = ComparisonTest | Range | Membership | MissingTest | Junction


class Remainder(NamedTuple):
    """`else` or `else declared`, and perhaps `or x is missing`."""

    first: Word
    is_declared: bool
    missing: MissingTest | None


class Arithmetic(NamedTuple):
    sign: str
    left: "Arithmetic | Word"
    right: "Arithmetic | Word"
    operations: int


class Statement(NamedTuple):
    """A line of the header, or one about a whole split: its keyword and the words after it."""

    keyword: Word
    words: list[Word]
    details: Word | None = None
    formula: Arithmetic | Word | None = None


@dataclass(slots=True)
class Block(Generic[T]):
    opening: int
    lines: list[T]
    closing: int = 0


@dataclass(slots=True)
class Answer:
    word: Word
    override: bool
    details: Word | None
    probabilities: Word | None = None


@dataclass(slots=True)
class Line:
    """A rule, a branch or `otherwise` (which has no test), and what it leads to.

    Lines with the same `spelling` share one test, whose words stand where it was first written.
    """

    start: int
    name: Word | None
    test: Test | Remainder | None
    outcome: "Answer | Block[Line | Statement] | Section"
    spelling: str | None = None


class Section(NamedTuple):
    """A tree, rules, a committee, a sum, costs or `decide`."""

    keyword: Word
    mode: Word | None
    details: Word | None
    block: Block[Any]
    outcomes: tuple[Word, ...] = ()
