"""From text to its shape: running lark's parser, within the limits on a file's size."""

import re
from itertools import islice
from typing import Any

from lark import Token, UnexpectedInput
from lark.parsers.lalr_interactive_parser import InteractiveParser

from c50compile.language.building import first_word, parser
from c50compile.language.mistakes import Mistake
from c50compile.language.places import Word, word_at
from c50compile.language.shapes import Answer, Arithmetic, Block, Line, Remainder, Section, Statement, Test
from c50compile.language.spelling import QUOTED
from c50compile.language.syntax_errors import explained
from c50compile.support.limits import MAX_DEPTH, MAX_INPUTS, MAX_MEMBERS, MAX_NESTING, MAX_NODES

_MODELS = frozenset(("TREE", "RULES", "COMMITTEE", "SUM"))
_LIMITED = _MODELS | {"INPUT", "DERIVE", "OPEN", "_OPEN_BRACKET", "_CLOSE_BRACKET"}
_BLANKS, _SPACES = re.compile(r"\s+"), re.compile(r"[^\S\n]+")
_NODE_OR_TEXT = re.compile(rf"(->|\{{[^\S\n]*+\n)|{QUOTED}")


def statements_in(code: str) -> list[Statement | Section]:
    """`code` is a text with its comments lifted out."""
    _refuse_too_many_nodes(code)
    statements: list[Statement | Section] = _Run(code).parse("file", code, 0)
    return statements


def test_in(spelling: str, offset: int, code: str) -> Test | Remainder:
    """`spelling` stands at that offset in `code`."""
    test: Test | Remainder = _Run(code).parse("test", spelling, offset)
    return test


def formula_in(text: str) -> Arithmetic | Word:
    formula: Arithmetic | Word = _Run(text).parse("terms", text, 0)
    return formula


def _refuse_too_many_nodes(code: str) -> None:
    """A rough count, which spares the wait of parsing them. Reading them makes the exact one."""
    if code.count("->") + code.count("{") > MAX_NODES:
        nodes = (found for found in _NODE_OR_TEXT.finditer(code) if found[1])
        for found in islice(nodes, MAX_NODES, None):
            raise Mistake(found.start(), f"this model is past the limit of {MAX_NODES:,} nodes and rules")


class _Run:
    """Hands lark's tokens to its parser one by one, to stop at a limit and to take coarse ones apart."""

    def __init__(self, code: str) -> None:
        self.code = code
        self.tests: dict[str, Test | Remainder] = {}  # By spelling. A large model repeats a few very often.
        self.inputs = self.brackets = 0
        self.models = [0]  # How many the file holds so far, and each brace that is open.
        self.model_depth = 0  # How many braces are round the latest model.

    def parse(self, rule: str, text: str, offset: int) -> Any:
        lark = parser().parse_interactive(text, rule)
        feed = lark.parser_state.feed_token
        try:
            for token in lark.lexer_thread.lex(lark.parser_state):
                token.start_pos += offset
                feed(token)
                if (kind := token.type) == "CLOSE":
                    self.models.pop()
                elif kind == "LEAF_LINE":
                    token.value = self._leaf_line(token)
                elif kind == "SPLIT_LINE":
                    token.value = self._split_line(token)
                elif kind in _LIMITED:
                    self._count(kind, token.start_pos)
            return lark.feed_token(Token("$END", "", len(text)))
        except UnexpectedInput as error:
            token = getattr(error, "token", None)
            at = token.end_pos - len(token) if token and token.end_pos else error.pos_in_stream or 0
            raise self._mistake(offset + at, lark, rule) from None

    def _leaf_line(self, token: Token) -> Line:
        spelling, _, answer = token.value.lstrip().partition("-> ")
        at = (token.end_pos or 0) - len(answer)
        word = first_word(answer, at)
        details = answer[len(word) + 1 :]
        outcome = Answer(word, False, word_at(at + len(word) + 1, details) if details else None)
        return self._line(spelling, at - len("-> ") - len(spelling), outcome)

    def _split_line(self, token: Token) -> Line:
        """The parser fills its block later."""
        spelling, opening = token[:-1].lstrip(), (token.end_pos or 0) - 1
        self._open(start := opening - len(spelling))
        return self._line(spelling, start, Block(opening, []))

    def _line(self, spelling: str, start: int, outcome: Answer | Block[Any]) -> Line:
        if (test := self.tests.get(spelling)) is None:
            test = self.parse("test", spelling.rstrip(), start)
            if not (isinstance(test, Remainder) and test.missing):
                self.tests[spelling] = test
        return Line(start, None, test, outcome, spelling)

    def _count(self, kind: str, offset: int) -> None:
        if kind == "OPEN":
            self._open(offset)
        elif kind in _MODELS:
            self.models[-1] += 1
            self.model_depth = len(self.models) - 1
            if (
                self.model_depth > MAX_NESTING + 1
            ):  # The members of the innermost committee are one further in.
                raise Mistake(
                    offset, f"models nest past the limit of {MAX_NESTING}; merge some of the rulesets"
                )
            if self.models[-1] > MAX_MEMBERS:
                raise Mistake(offset, f"these braces hold more than the limit of {MAX_MEMBERS:,}")
        elif kind in ("INPUT", "DERIVE"):
            self.inputs += 1
            if self.inputs > MAX_INPUTS + 100:  # Short of that, reading them names the first too many.
                raise Mistake(offset, f"this model is past the limit of {MAX_INPUTS:,} inputs")
        else:
            self.brackets += 1 if kind == "_OPEN_BRACKET" else -1
            if self.brackets > MAX_NESTING:
                raise Mistake(offset, f"brackets nest past the limit of {MAX_NESTING}; write several rules")

    def _open(self, offset: int) -> None:
        self.models.append(0)
        if len(self.models) - self.model_depth > MAX_DEPTH + 1:
            raise Mistake(offset, f"this tree is deeper than the limit of {MAX_DEPTH:,}")

    def _mistake(self, at: int, lark: InteractiveParser, rule: str) -> Mistake:
        """`at` is where the parser stopped, and `lark` has taken every token before it."""
        expected = lark.accepts()
        if rule == "test" and "$END" in expected:
            expected = expected - {"$END"} | {"_ARROW", "OPEN"}
        if self.code.startswith("\n", at) and "_NL" in expected:
            # A token took the end of the line before it along, and that much was right.
            lark.feed_token(Token("_NL", "\n"))
            return explained(self.code, _after(_BLANKS, self.code, at), lark.accepts())
        # A set can end on a later line.
        return explained(
            self.code, _after(_BLANKS if "_CLOSE_SET" in expected else _SPACES, self.code, at), expected
        )


def _after(pattern: re.Pattern[str], code: str, offset: int) -> int:
    found = pattern.match(code, offset)
    return found.end() if found else offset
