"""A method for each rule of grammar/c50.lark, which makes its shape as soon as lark has parsed it."""

import re
from functools import cache
from itertools import islice
from typing import Any

from lark import Lark, Token, Transformer

from c50compile.language.grammar import parser_for
from c50compile.language.mistakes import Mistake
from c50compile.language.places import Word, word_at
from c50compile.language.shapes import (
    Answer,
    Arithmetic,
    Block,
    ComparisonTest,
    Junction,
    Line,
    Membership,
    MissingTest,
    Range,
    Remainder,
    Section,
    Statement,
)
from c50compile.language.words import is_number
from c50compile.support.limits import MAX_LEVELS, MAX_NESTING, MAX_OPERATIONS

Parts = list[Any]  # Those of a rule, in its order. None stands for one in [ ] that is absent.


@cache
def parser() -> Lark:
    return parser_for(_Shapes())


@cache
def _pattern(terminal: str) -> re.Pattern[str]:
    return re.compile(parser().get_terminal(terminal).pattern.to_regexp())


def first_word(text: str, offset: int) -> Word:
    """For taking a coarse token apart."""
    found = _pattern("WORD").match(text)
    assert found is not None
    return word_at(offset, found[0])


def _word(token: Token) -> Word:
    return word_at(token.start_pos or 0, token.value)


def _extended(words: list[Word], run: str, offset: int) -> list[Word]:
    """With the words of a coarse token, which stands at this offset."""
    matches = islice(_pattern("WORD").finditer(run), MAX_LEVELS + 1)
    words += [word_at(offset + found.start(), found[0]) for found in matches]
    if len(words) > MAX_LEVELS:
        raise Mistake(words[MAX_LEVELS], f"this list is past the limit of {MAX_LEVELS:,} values")
    return words


def _comparison_in(text: str, offset: int) -> ComparisonTest:
    input = first_word(text, offset)
    _, operator, value = text[len(input) :].split(" ", 2)
    at = offset + len(input) + 1
    return ComparisonTest(input, word_at(at, operator), word_at(at + len(operator) + 1, value))


def _membership_in(text: str, offset: int) -> Membership:
    input = first_word(text, offset)
    opening = text.index("{", len(input))
    return _membership(
        input, text.startswith(" not", len(input)), _extended([], text[opening:], offset + opening)
    )


def _membership(input: Word, negated: bool, values: list[Word]) -> Membership:
    return Membership(input, negated, tuple(values), tuple([word.offset - input.offset for word in values]))


def _statement(parts: Parts) -> Statement:
    return Statement(_word(parts[0]), parts[1:])


def _section(parts: Parts) -> Section:
    return Section(_word(parts[0]), *parts[1:])


def _block(opening: Token, lines: Parts, closing: Token) -> Block[Any]:
    return Block(opening.start_pos or 0, lines, _last_offset(closing))


def _last_offset(token: Token) -> int:
    return (token.start_pos or 0) + len(token) - 1


def _joined(parts: Parts, *, needs_all: bool) -> Junction:
    depth = 1 + max(part.depth if isinstance(part, Junction) else 0 for part in parts)
    if depth > MAX_NESTING:
        message = f"`and` and `or` nest past the limit of {MAX_NESTING}; write several rules"
        raise Mistake(parts[0].first, message)
    return Junction(parts[0].first, needs_all, tuple(parts), depth)


def _first_operand(formula: Arithmetic | Word) -> Word:
    while isinstance(formula, Arithmetic):
        formula = formula.left
    return formula


def _arithmetic(left: Arithmetic | Word, sign: str, right: Arithmetic | Word) -> Arithmetic:
    operations = 1 + sum(part.operations for part in (left, right) if isinstance(part, Arithmetic))
    if operations > MAX_OPERATIONS:
        message = f"this formula is past the limit of {MAX_OPERATIONS} operations; derive it in several steps"
        raise Mistake(_first_operand(right), message)
    return Arithmetic(sign, left, right, operations)


class _Shapes(Transformer[Token, Any]):
    """It holds no state, since all threads share it."""

    WORD = OPERATOR = DETAILS = SCORE = OPERAND = staticmethod(_word)
    version = event = monotone = missing = weights = budget = threshold = cost = staticmethod(_statement)
    counts = soft = prior = start = staticmethod(_statement)
    rules = committee = sum = staticmethod(_section)

    def file(self, statements: Parts) -> Parts:
        return statements

    def target(self, parts: Parts) -> Statement:
        keyword, name, classes = parts
        return Statement(_word(keyword), [name, *classes])

    def input(self, parts: Parts) -> Statement:
        keyword, name, type_word, rest, details = parts
        levels = [_word(rest)] if isinstance(rest, Token) else rest or []
        return Statement(_word(keyword), [name, type_word, *levels], details)

    def derive(self, parts: Parts) -> Statement:
        keyword, name, formula = parts
        return Statement(_word(keyword), [name], formula=formula)

    def operation(self, parts: Parts) -> Arithmetic:
        left, sign, right = parts
        return _arithmetic(left, sign[0], right)

    def negation(self, parts: Parts) -> Arithmetic | Word:
        minus, operand = parts
        if isinstance(operand, Word) and is_number(negative := f"-{operand}") and operand != "inf":
            return word_at(operand.offset - 1, negative)
        return _arithmetic(word_at(minus.start_pos, "-1"), "*", operand)

    def factor(self, parts: Parts) -> Statement:
        keyword, name, details = parts
        return Statement(_word(keyword), [name], details)

    def decide(self, parts: Parts) -> Section:
        keyword, outcomes, block = parts
        return Section(_word(keyword), None, None, block, tuple(outcomes))

    def words(self, parts: Parts) -> list[Word]:
        earlier, run = parts
        return _extended(earlier or [], run, run.start_pos)

    def costs(self, parts: Parts) -> Section:
        return _section([parts[0], None, None, parts[1]])

    def tree(self, parts: Parts) -> Section:
        return _section([parts[0], None, *parts[1:]])

    def member_block(self, parts: Parts) -> Block[Any]:
        return _block(parts[0], parts[1:-1], parts[-1])

    cost_block = member_block

    def block(self, parts: Parts) -> Block[Any]:
        return _block(*parts)

    def first_line(self, parts: Parts) -> Parts:
        return parts

    def next_line(self, parts: Parts) -> Any:
        parts[0].append(parts[1])
        return parts[0]

    def leaf_line(self, parts: Parts) -> Any:
        """The value of a coarse token is the Line that `syntax` has made of it."""
        parts[0].append(parts[1].value)
        return parts[0]

    def split_line(self, parts: Parts) -> Any:
        lines, token, inner, closing = parts
        block = token.value.outcome
        block.lines, block.closing = inner, closing.end_pos - 1
        lines.append(token.value)
        return lines

    def branch(self, parts: Parts) -> Line:
        name, test, outcome = parts
        return Line((name or test.first).offset, name, test, outcome)

    def default(self, parts: Parts) -> Line:
        name, keyword, answer = parts
        return Line(name.offset if name else keyword.start_pos, name, None, answer)

    def fallback(self, parts: Parts) -> Line:
        return Line(parts[0].start_pos, None, None, parts[1])

    def name(self, parts: Parts) -> Any:
        return parts[0]

    def answer(self, parts: Parts) -> Answer:
        word, override, details, probabilities = parts
        return Answer(word, override is not None, details, probabilities)

    def remainder(self, parts: Parts) -> Remainder:
        keyword, declared, missing = parts
        return Remainder(_word(keyword), declared is not None, missing)

    def any_of(self, parts: Parts) -> Junction:
        return _joined(parts, needs_all=False)

    def all_of(self, parts: Parts) -> Junction:
        return _joined(parts, needs_all=True)

    def comparison(self, parts: Parts) -> ComparisonTest:
        return ComparisonTest(*parts)

    def whole_comparison(self, parts: Parts) -> ComparisonTest:
        return _comparison_in(parts[0].value, parts[0].start_pos)

    def whole_conjunction(self, parts: Parts) -> Junction:
        (token,), tests, at = parts, [], 0
        while at < len(token):
            found = _pattern("COMPARISON").match(token, at) or _pattern("MEMBERSHIP").match(token, at)
            assert found is not None
            read = _membership_in if found[0].endswith("}") else _comparison_in
            tests.append(read(found[0], token.start_pos + at))
            at = found.end() + len(" and ")
        return Junction(tests[0].first, True, tuple(tests), 1)

    def range(self, parts: Parts) -> Range:
        return Range(*parts)

    def membership(self, parts: Parts) -> Membership:
        input, negation, values = parts
        return _membership(input, negation is not None, values or [])

    def whole_membership(self, parts: Parts) -> Membership:
        return _membership_in(parts[0].value, parts[0].start_pos)

    def is_missing(self, parts: Parts) -> MissingTest:
        return MissingTest(parts[0], parts[1] is not None)

    def constant(self, parts: Parts) -> Junction:
        return Junction(_word(parts[0]), parts[0] == "always", (), 0)
