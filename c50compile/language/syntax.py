"""From text to its shape, by the grammar. Nothing here knows what a word means."""

from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, v_args


class Block(NamedTuple):
    opening: Token
    lines: list[Any]
    closing: Token


class Statement(NamedTuple):
    """A line of the header, or one about a whole split: its keyword and the words after it."""

    keyword: Token
    words: list[Token]


class Section(NamedTuple):
    """A tree, rules, a committee or costs."""

    keyword: Token
    mode: Token | None
    details: Token | None
    block: Block


class Comparison(NamedTuple):
    first: Token
    operator: Token
    value: Token


class Range(NamedTuple):
    first: Token
    first_operator: Token
    input: Token
    last_operator: Token
    last: Token


class Membership(NamedTuple):
    first: Token
    negated: bool
    values: tuple[Token, ...]


class GapTest(NamedTuple):
    first: Token
    negated: bool


class Junction(NamedTuple):
    """`and` or `or` between parts. With no parts, `always` or `never`."""

    first: Token
    needs_all: bool
    parts: tuple["Test", ...]
    depth: int


class Remainder(NamedTuple):
    """`else`, or `else or x is missing`."""

    first: Token
    gap: GapTest | None


Test = Comparison | Range | Membership | GapTest | Junction


class Answer(NamedTuple):
    word: Token
    override: Token | None
    details: Token | None


class Line(NamedTuple):
    """A rule, a branch or `otherwise` (which has no test), and what it leads to."""

    first: Token
    name: Token | None
    test: Test | Remainder | None
    outcome: Answer | Block | Section


def statements_in(text: str) -> list[Statement | Section]:
    """`text` has had its comments lifted out. Raises lark's errors."""
    statements: Any = parser().parse(text)
    return list(statements)


@cache
def parser() -> Lark:
    grammar = files("c50compile.grammar").joinpath("c50.lark").read_text(encoding="utf-8")
    # A transformer given here runs as each rule is reduced, so nothing recurses.
    return Lark(grammar, parser="lalr", transformer=_Shapes())


def _junction(parts: tuple[Test, ...], *, needs_all: bool) -> Junction:
    depth = 1 + max(part.depth if isinstance(part, Junction) else 0 for part in parts)
    return Junction(parts[0].first, needs_all, parts, depth)


@v_args(inline=True)
class _Shapes(Transformer[Token, Any]):
    def start(self, *statements: Statement | Section) -> tuple[Statement | Section, ...]:
        return statements

    def words(self, *words: Token) -> list[Token]:
        return list(words)

    def version(self, keyword: Token, *words: Token) -> Statement:
        return Statement(keyword, list(words))

    missing = threshold = cost = counts = soft = version

    def target(self, keyword: Token, name: Token, classes: list[Token]) -> Statement:
        return Statement(keyword, [name, *classes])

    def input(self, keyword: Token, name: Token, kind: Token, levels: list[Token] | None) -> Statement:
        return Statement(keyword, [name, kind, *(levels or ())])

    def block(self, opening: Token, *rest: Any) -> Block:
        return Block(opening, list(rest[:-1]), rest[-1])

    member_block = cost_block = block

    def costs(self, keyword: Token, block: Block) -> Section:
        return Section(keyword, None, None, block)

    def tree(self, keyword: Token, details: Token | None, block: Block) -> Section:
        return Section(keyword, None, details, block)

    def rules(self, keyword: Token, mode: Token | None, details: Token | None, block: Block) -> Section:
        return Section(keyword, mode, details, block)

    committee = rules

    def decision(self, name: Token | None, test: Test | Remainder, *answer: Any) -> Line:
        return Line(name or test.first, name, test, Answer(*answer))

    def fork(self, name: Token | None, test: Test | Remainder, block: Block) -> Line:
        return Line(name or test.first, name, test, block)

    def default(self, name: Token | None, keyword: Token, *answer: Any) -> Line:
        return Line(name or keyword, name, None, Answer(*answer))

    def fallback(self, keyword: Token, model: Section) -> Line:
        return Line(keyword, None, None, model)

    def remainder(self, keyword: Token, gap: GapTest | None) -> Remainder:
        return Remainder(keyword, gap)

    def any_of(self, *parts: Test) -> Junction:
        return _junction(parts, needs_all=False)

    def all_of(self, *parts: Test) -> Junction:
        return _junction(parts, needs_all=True)

    def constant(self, word: Token) -> Junction:
        return Junction(word, word == "always", (), 0)

    def compare(self, *words: Token) -> Comparison:
        return Comparison(*words)

    def between(self, *words: Token) -> Range:
        return Range(*words)

    def member(self, input: Token, negation: Token | None, *values: Any) -> Membership:
        return Membership(input, negation is not None, tuple(word for word in values if word.type == "WORD"))

    def is_missing(self, input: Token, negation: Token | None, _missing: Token) -> GapTest:
        return GapTest(input, negation is not None)
