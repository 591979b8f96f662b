"""Reading the lines that declare things: the target, inputs, costs, the threshold and the like."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

from c50compile.ir.model import Costs, FlashBudget, Threshold
from c50compile.ir.schema import Input, IntegerType, Kind, Level, Target
from c50compile.ir.source import Source
from c50compile.language import requirements
from c50compile.language.mistakes import Mistake, Mistakes, refuse
from c50compile.language.places import Word
from c50compile.language.shapes import Section, Statement
from c50compile.language.spelling import DECIMAL_MARKS, has_date_order, has_decimal_mark
from c50compile.language.vocabulary import Vocabulary
from c50compile.language.words import (
    WHOLE,
    amount_of,
    choice_of,
    integer_of,
    is_quoted,
    number_of,
    options_in,
    shown_word,
    text_of,
)
from c50compile.support.limits import MAX_CLASSES

_WIDTHS: tuple[IntegerType, ...] = get_args(IntegerType)
_DATE_ORDERS: tuple[Literal["dmy", "mdy"], ...] = ("dmy", "mdy")
# What people call the types in other languages.
_OTHER_NAMES = {
    **dict.fromkeys(("text", "string", "str", "factor", "enum", "nominal"), "category, and list its levels"),
    **dict.fromkeys(("float", "float64", "double", "real", "decimal", "numeric", "continuous"), "number"),
    "int": "integer",
    "datetime": "timestamp",
}


def read_target(statement: Statement, source: Source) -> Target:
    name, *words = statement.words
    if words == ["number"]:
        return Target(text_of(name), (), source)
    if all(word in ("false", "true") for word in words):
        _refuse_repeats(words, "class")
        return Target(text_of(name), tuple(word == "true" for word in words), source)
    if len(words) == 1 and not is_quoted(words[0]) and not WHOLE.fullmatch(words[0]):
        advice = "list its classes (such as `no, yes` or `false, true`), or write `number` for regression"
        raise Mistake(words[0], f"the target cannot be just {shown_word(words[0])}; {advice}")
    if len(words) > MAX_CLASSES:
        raise Mistake(words[MAX_CLASSES], f"this class is past the limit of {MAX_CLASSES:,}; merge some")
    return Target(text_of(name), _levels(words, "class"), source)


def read_input(statement: Statement, source: Source) -> Input:
    name, type_word, *words = statement.words
    if type_word in _OTHER_NAMES:
        raise Mistake(type_word, f'"{type_word}" is not a type; write {_OTHER_NAMES[type_word]}')
    type_name = choice_of(type_word, [*Kind, *_WIDTHS], "a type")
    width = next((width for width in _WIDTHS if width == type_name), None)
    kind = Kind.NUMBER if width else Kind(type_name)
    if nullable := bool(words) and words[0].split() == ["or", "missing"]:
        if not width:
            raise Mistake(words[0], f"any {kind} can be missing; remove `or missing`")
        words = []
    if words and not kind.has_levels:
        raise Mistake(words[0], f"only category and ordered inputs list levels; end the line at {type_name}")
    if words and all(word in ("false", "true") for word in words):
        raise Mistake(type_word, "make this input a boolean or, if its levels are text, put them in quotes")
    input = Input(text_of(name), kind, _levels(words, "level"), source, width=width, nullable=nullable)
    return _with_spelling(input, statement.details)


def _with_spelling(input: Input, details: Word | None) -> Input:
    options = options_in(details, ("decimal", "order"), "an input", "(decimal comma), or (order dmy)")
    if mark := options.get("decimal"):
        if not has_decimal_mark(input):
            raise Mistake(mark, "only numbers have a decimal mark; remove it")
        input = replace(input, decimal=DECIMAL_MARKS[choice_of(mark, list(DECIMAL_MARKS), "a decimal mark")])
    if order := options.get("order"):
        if not has_date_order(input):
            raise Mistake(order, "only dates and timestamps have an order of day and month; remove it")
        input = replace(input, date_order=choice_of(order, _DATE_ORDERS, "an order of day and month"))
    return input


def _levels(words: Sequence[Word], what: str) -> tuple[Level, ...]:
    """Integers if all are written as integers, and otherwise text."""
    _refuse_repeats(words, what)
    if all(WHOLE.fullmatch(word) for word in words):
        return tuple(integer_of(word, f"this {what}") for word in words)
    return tuple(map(text_of, words))


def _refuse_repeats(words: Sequence[Word], what: str) -> None:
    for position, fault in requirements.of_levels(list(map(text_of, words)), what):
        raise Mistake(words[position], fault)


def read_outcomes(words: Sequence[Word]) -> tuple[str, ...]:
    if len(words) > MAX_CLASSES:
        raise Mistake(words[MAX_CLASSES], f"this outcome is past the limit of {MAX_CLASSES:,}; merge some")
    _refuse_repeats(words, "outcome")
    return tuple(map(text_of, words))


def read_event(statement: Statement, vocabulary: Vocabulary) -> int:
    refuse(statement.keyword, requirements.of_event(vocabulary.target))
    return vocabulary.label(statement.words[0])


def read_class_weights(statement: Statement, vocabulary: Vocabulary) -> tuple[float, ...]:
    refuse(statement.keyword, requirements.of_classes(vocabulary.target, "these weights"))
    return vocabulary.by_class(statement.words[0], lambda word: amount_of(word, "a weight"), absent=1.0)


def read_budget(statement: Statement, vocabulary: Vocabulary) -> FlashBudget:
    size, *core = statement.words
    if (flash := integer_of(size, "a budget")) < 1:
        raise Mistake(size, "a budget is a number of bytes above 0")
    return FlashBudget(flash, text_of(core[0]) if core else None)


def read_threshold(statement: Statement, vocabulary: Vocabulary) -> Threshold:
    label, operator, word = statement.words
    refuse(statement.keyword, requirements.of_threshold_target(vocabulary.target))
    if operator != ">=":
        raise Mistake(operator, "a threshold is the least probability that gives its class; write >=")
    probability = number_of(word, "a threshold")
    refuse(word, requirements.of_threshold(probability))
    return Threshold(vocabulary.label(label), probability)


def read_costs(
    section: Section, vocabulary: Vocabulary, mistakes: Mistakes
) -> tuple[Costs, dict[tuple[int, int], Statement]]:
    """The costs, and the line that states each."""
    refuse(section.keyword, requirements.of_costs_target(vocabulary.target))
    labels = range(len(vocabulary.target.classes))
    costs = [[float(predicted != actual) for actual in labels] for predicted in labels]
    stated: dict[tuple[int, int], Statement] = {}

    def read_cost(line: Statement) -> None:
        predicted, actual = map(vocabulary.label, line.words[:2])
        cost = amount_of(line.words[2], "a cost")
        refuse(line.keyword, requirements.of_cost(predicted, actual, cost))
        if (earlier := stated.setdefault((predicted, actual), line)) is not line:
            stated_on = mistakes.place(earlier.keyword).line
            raise Mistake(line.keyword, f"line {stated_on} states this cost too; remove one")
        costs[predicted][actual] = cost

    for line in section.block.lines:
        mistakes.attempt(read_cost, line)
    return tuple(map(tuple, costs)), stated
