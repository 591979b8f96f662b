"""From text to its shape, by recursive descent through the rules of grammar/c50.lark."""

import re
from collections.abc import Callable
from itertools import islice
from typing import TypeVar

from c50compile.language import tokens
from c50compile.language.mistakes import Mistake
from c50compile.language.places import Word, word_at
from c50compile.language.shapes import (
    Answer,
    Block,
    Comparison,
    GapTest,
    Junction,
    Line,
    Membership,
    Range,
    Remainder,
    Section,
    Statement,
    Test,
)
from c50compile.language.spelling import QUOTED
from c50compile.language.syntax_errors import explained
from c50compile.support.limits import MAX_DEPTH, MAX_INPUTS, MAX_LEVELS, MAX_MEMBERS, MAX_NESTING, MAX_NODES

T = TypeVar("T")

_MODELS = ("tree", "rules", "committee")
_MOST_STATEMENTS = MAX_INPUTS + 100
_NODE_OR_TEXT = re.compile(rf"(->|\{{[^\S\n]*+\n)|{QUOTED}")
_UP_TO_OUTCOME = re.compile(r"(?:[^\n{-]++|-(?!>)|\{(?!\n))++(?=->|\{\n)")
_LONGEST_SHARED = 2000  # Characters of a test.


def statements_in(code: str) -> list[Statement | Section]:
    """`code` is a text with its comments lifted out."""
    _refuse_too_many_nodes(code)
    return _Parser(code, len(code) - len(code.lstrip())).file()


def test_at(code: str, offset: int) -> Test:
    return _Parser(code, offset).any_of()


def _refuse_too_many_nodes(code: str) -> None:
    """A rough count, which spares the wait of parsing them. Reading them makes the exact one."""
    if code.count("->") + code.count("{") > MAX_NODES:
        nodes = (found for found in _NODE_OR_TEXT.finditer(code) if found[1])
        for found in islice(nodes, MAX_NODES, None):
            raise Mistake(found.start(), f"this model is past the limit of {MAX_NODES:,} nodes and rules")


class _Parser(tokens.Cursor):
    def __init__(self, code: str, offset: int) -> None:
        super().__init__(code, offset)
        self._tests: dict[str, Test] = {}  # By their spelling. A large model repeats a few very often.

    def mistake(self, *also_expected: str) -> Mistake:
        return explained(self.code, self.offset, [*self.expected, *also_expected])

    def need(self, found: T | None) -> T:
        if not found:
            raise self.mistake()
        return found

    def word(self) -> Word:
        return self.need(self.take(tokens.WORD))

    def file(self) -> list[Statement | Section]:
        statements: list[Statement | Section] = [
            Statement(self.need(self.take_keyword("c50")), [self.word()])
        ]
        while self.skip(tokens.LINE_END) and (statement := self.statement()):
            statements.append(statement)
            if len(statements) > _MOST_STATEMENTS:
                raise Mistake(statement.keyword, f"this model is past the limit of {MAX_INPUTS:,} inputs")
        self.need(self.skip(tokens.FILE_END))
        return statements

    def statement(self) -> Statement | Section | None:
        keyword = self.take_keyword("target", "input", "missing", "threshold", "costs")
        if keyword is None:
            return self.model(0)
        if keyword == "costs":
            return Section(keyword, None, None, self.block_of(self.cost))
        words = [self.word()]
        if keyword == "threshold":
            words += [self.need(self.take(tokens.OPERATOR)), self.word()]
        elif keyword != "missing":
            self.need(self.skip(tokens.COLON))
            words += self.need(self.words()) if keyword == "target" else [self.word(), *self.words()]
        return Statement(keyword, words, self.take(tokens.DETAILS) if keyword == "input" else None)

    def words(self, *, may_end_in_comma: bool = False) -> list[Word]:
        """None or more, with commas between."""
        words: list[Word] = []
        has_comma = False
        while found := tokens.LISTED.match(self.code, self.offset):
            words.append(word_at(self.offset, found[1]))
            if len(words) > MAX_LEVELS:
                raise Mistake(words[-1], f"this list is past the limit of {MAX_LEVELS:,} values")
            self.offset, has_comma = found.end(), found.lastindex == 2
            if not has_comma:
                break
        self.expected = [(tokens.COMMA if words and not has_comma else tokens.WORD).description]
        self.need(may_end_in_comma or not has_comma)
        return words

    def cost(self) -> Statement:
        keyword, predicted = self.need(self.take_keyword("predicted")), self.word()
        self.need(self.skip(tokens.COMMA) and self.take_keyword("actual"))
        actual = self.word()
        self.need(self.skip(tokens.COLON))
        return Statement(keyword, [predicted, actual, self.word()])

    def model(self, nesting: int) -> Section | None:
        if (keyword := self.take_keyword(*_MODELS)) is None:
            return None
        if nesting > MAX_NESTING + 1:  # The members of the innermost committee are one further in.
            raise Mistake(keyword, f"models nest past the limit of {MAX_NESTING}; merge some of the rulesets")
        mode = None if keyword == "tree" else self.take(tokens.WORD)
        details = self.take(tokens.DETAILS)
        if keyword != "committee":
            return Section(keyword, mode, details, self.block(nesting))
        members = self.block_of(lambda: self.need(self.model(nesting + 1)), MAX_MEMBERS)
        return Section(keyword, mode, details, members)

    def block_of(self, line: Callable[[], T], most: int = MAX_NODES) -> Block[T]:
        block: Block[T] = Block(self.offset, [])
        self.need(self.skip(tokens.OPEN))
        while not self.closes(block):
            if len(block.lines) == most:
                raise Mistake(self.offset, f"these braces hold more than the limit of {most:,}")
            block.lines.append(line())
        return block

    def closes(self, block: Block[T]) -> bool:
        """Go on to the block's next line, or past its closing brace."""
        found = tokens.BETWEEN_LINES.match(self.code, self.offset)
        assert found is not None
        if block.lines and not found.lastindex:
            raise self.mistake(tokens.LINE_END.description, tokens.CLOSE.description)
        self.offset, block.closing = found.end(), found.start(2)
        self.expected.clear()
        return block.closing >= 0

    def block(self, nesting: int) -> Block[Line | Statement]:
        """With all the blocks inside it, which can be too deep to recurse over."""
        outermost: Block[Line | Statement] = Block(self.offset, [])
        self.need(self.skip(tokens.OPEN))
        path = [outermost]
        while path:
            if self.closes(path[-1]):
                path.pop()
                continue
            line = self.line(nesting)
            path[-1].lines.append(line)
            if type(line) is Line and type(line.outcome) is Block:
                if len(path) >= MAX_DEPTH:
                    raise Mistake(line.start, f"this tree is deeper than the limit of {MAX_DEPTH:,}")
                path.append(line.outcome)
        return outermost

    def line(self, nesting: int) -> Line | Statement:
        start = self.offset
        spelling = _UP_TO_OUTCOME.match(self.code, start, start + _LONGEST_SHARED)
        if spelling and (known := self._tests.get(spelling[0])):
            self.offset = spelling.end()
            return Line(start, None, known, self.outcome())
        if keyword := self.take(tokens.COUNTS):
            return Statement(keyword, [self.need(self.take(tokens.DETAILS))])
        if keyword := self.take(tokens.SOFT):
            low = self.word()
            self.need(self.take_keyword("to"))
            return Statement(keyword, [low, self.word()])
        name = self.take(tokens.NAME)
        keyword = self.take_keyword("otherwise", "else")
        if keyword == "otherwise":
            return Line(start, name, None, self.otherwise(nesting, is_named=name is not None))
        if keyword == "else":
            return Line(start, name, self.remainder(), self.outcome())
        test = self.any_of()
        if spelling and spelling.end() == self.offset and name is None:
            self._tests[spelling[0]] = test
        return Line(start, name, test, self.outcome())

    def outcome(self) -> Answer | Block[Line | Statement]:
        """A block is left open, for the caller to fill."""
        if self.skip(tokens.ARROW):
            return self.answer()
        opening = self.offset
        self.need(self.skip(tokens.OPEN))
        return Block(opening, [])

    def answer(self) -> Answer:
        if (found := tokens.ANSWER.match(self.code, self.offset)) is None:
            raise self.mistake(tokens.WORD.description)
        word, override, details = found.groups()
        self.offset = found.end()
        self.expected = [] if details else [tokens.DETAILS.description, *([] if override else ["`override`"])]
        figures = word_at(found.start(3), details) if details else None
        return Answer(word_at(found.start(), word), bool(override), figures)

    def otherwise(self, nesting: int, *, is_named: bool) -> Answer | Section:
        self.skip(tokens.ARROW)
        if is_named:
            return self.answer()
        if self.skip(tokens.LINE_END):
            return self.need(self.model(nesting + 1))
        return self.model(nesting + 1) or self.answer()

    def remainder(self) -> Remainder:
        is_declared = self.take_keyword("declared") is not None
        if not self.skip(tokens.OR):
            return Remainder(is_declared, None)
        input = self.word()
        self.need(self.take_keyword("is"))
        return Remainder(is_declared, self.is_missing(input))

    def any_of(self, brackets: int = 0) -> Test:
        parts = [self.all_of(brackets)]
        while self.skip(tokens.OR):
            parts.append(self.all_of(brackets))
        return _joined(parts, needs_all=False)

    def all_of(self, brackets: int) -> Test:
        parts = [self.atom(brackets)]
        while self.skip(tokens.AND):
            parts.append(self.atom(brackets))
        return _joined(parts, needs_all=True)

    def atom(self, brackets: int) -> Test:
        if (first := self.take(tokens.WORD)) is None:
            return self.bracketed(brackets + 1)
        if first in ("always", "never"):
            return Junction(first, first == "always", (), 0)
        if operator := self.take(tokens.OPERATOR):
            second = self.word()
            if last_operator := self.take(tokens.OPERATOR):
                return Range(first, operator, second, last_operator, self.word())
            return Comparison(first, operator, second)
        keyword = self.need(self.take_keyword("is", "in", "not"))
        return self.is_missing(first) if keyword == "is" else self.member(first, negated=keyword == "not")

    def bracketed(self, brackets: int) -> Test:
        opening = self.offset
        self.need(self.skip(tokens.OPEN_BRACKET))
        if brackets > MAX_NESTING:
            raise Mistake(opening, f"brackets nest past the limit of {MAX_NESTING}; write several rules")
        test = self.any_of(brackets)
        self.need(self.skip(tokens.CLOSE_BRACKET))
        return test

    def is_missing(self, input: Word) -> GapTest:
        negation = self.take_keyword("not")
        self.need(self.take_keyword("missing"))
        return GapTest(input, negation is not None)

    def member(self, input: Word, *, negated: bool) -> Membership:
        self.need((not negated or self.take_keyword("in")) and self.skip(tokens.OPEN))
        values = self.words(may_end_in_comma=True)
        self.skip(tokens.LINE_END)
        self.need(self.skip(tokens.CLOSE))
        return Membership(input, negated, tuple(values))


def _joined(parts: list[Test], *, needs_all: bool) -> Test:
    if len(parts) == 1:
        return parts[0]
    depth = 1 + max(part.depth if isinstance(part, Junction) else 0 for part in parts)
    if depth > MAX_NESTING:
        message = f"`and` and `or` nest past the limit of {MAX_NESTING}; write several rules"
        raise Mistake(parts[0].first, message)
    return Junction(parts[0].first, needs_all, tuple(parts), depth)
