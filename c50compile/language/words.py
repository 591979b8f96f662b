"""Reading one word as a name, a number, a date or a choice; and the pairs in brackets."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date, datetime
from typing import TypeVar

from c50compile.language import requirements
from c50compile.language.mistakes import Mistake, refuse
from c50compile.language.places import Word, word_at
from c50compile.language.spelling import QUOTED
from c50compile.support.errors import suggestion
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import shown

Choice = TypeVar("Choice", bound=str)

WHOLE = re.compile(r"0|-?[1-9][0-9]{0,18}")
_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|inf)")
PLAIN_AMOUNT = re.compile(r"[0-9]{1,20}(?:\.[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
MOMENT = re.compile(_DATE.pattern + r"(?:[T ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]{1,6})?)?)?")
_DETAIL = re.compile(rf'{QUOTED}|[^\s,"]++|,')
_SCORE = re.compile(r"(probability|model)\s+")


def is_quoted(word: str) -> bool:
    return word[0] == '"'


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word) is not None


def score_words(word: Word) -> tuple[str, Word] | None:
    """The two words of `probability CLASS` or `model score`; None for any other word."""
    if (found := _SCORE.match(word)) is None:
        return None
    return found[1], word_at(word.offset + found.end(), word[found.end() :])


def text_of(word: Word) -> str:
    if not is_quoted(word):
        return str(word)
    try:
        text: str = json.loads(word, strict=False)
    except ValueError:
        raise Mistake(word, r"this text has a \ that escapes nothing; write a backslash as \\") from None
    refuse(word, requirements.of_text(text))
    return text


def shown_word(word: Word) -> str:
    return shown(text_of(word))


def listing(words: Sequence[str], most: int = 8) -> str:
    if len(words) > most:
        return f"{', '.join(words[:most])} or one of {len(words) - most:,} more"
    return " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def choice_of(word: Word, choices: Sequence[Choice], what: str) -> Choice:
    if word in choices:
        return choices[choices.index(word)]
    advice = suggestion(text_of(word), choices) or f"; write {listing(choices, most=len(choices))}"
    raise Mistake(word, f"{shown_word(word)} is not {what}{advice}")


def number_of(word: Word, what: str) -> float:
    if not _NUMBER.fullmatch(word):
        text = text_of(word)
        if _NUMBER.fullmatch(text):
            raise Mistake(word, f"{what} is a number, but {shown(text)} is text; remove the quotes")
        raise Mistake(word, f"{what} is a number, but {shown(text)} is not; write one such as 12 or -0.5")
    number = float(word)
    if math.isinf(number) and not word.endswith("inf"):
        raise Mistake(word, f"{shown(word)} is too large for a number; write inf for infinity")
    return number


def amount_of(word: Word, what: str) -> float:
    amount = number_of(word, what)
    refuse(word, requirements.of_amount(amount, what))
    return amount


def integer_of(word: Word, what: str) -> int:
    number = int(word) if WHOLE.fullmatch(word) else number_of(word, what)
    if abs(number) > MAX_INTEGER:
        raise Mistake(word, f"{what} is an integer, which can be at most {MAX_INTEGER:,} either side of 0")
    if number != int(number):
        whole = f"{math.floor(number)} or {math.ceil(number)}"
        raise Mistake(word, f"{what} is an integer, but {number} is not; write {whole}, or make it a number")
    return int(number)


def date_of(word: Word, what: str) -> date:
    return _moment(word, _DATE, f"{what} is a date", "2024-01-31").date()


def timestamp_of(word: Word, what: str) -> datetime:
    return _moment(word, MOMENT, f"{what} is a timestamp", "2024-01-31T17:30:00, with no zone")


def _moment(word: Word, form: re.Pattern[str], claim: str, example: str) -> datetime:
    text = text_of(word)
    if not form.fullmatch(text):
        raise Mistake(word, f"{claim}, but {shown(text)} is not; write one such as {example}")
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        raise Mistake(word, f"{claim}, but {shown(text)} is not: {error}") from None


def pairs_in(details: Word, example: str) -> list[tuple[Word, Word]]:
    """The pairs in `(name value, name value)`, each word with its own place."""
    groups: list[list[Word]] = [[]]
    for found in _DETAIL.finditer(details, 1, len(details) - 1):
        if found[0] == ",":
            groups.append([])
        else:
            groups[-1].append(word_at(details.offset + found.start(), found[0]))
    for group in groups:
        if len(group) != 2:
            raise Mistake(group[0] if group else details, f"write pairs with commas between: {example}")
    return [(name, value) for name, value in groups]


def options_in(details: Word | None, names: Sequence[str], owner: str, example: str) -> dict[str, Word]:
    options: dict[str, Word] = {}
    for name, value in pairs_in(details, example) if details else ():
        if choice_of(name, names, f"something that {owner} can state") in options:
            raise Mistake(name, f"{name} is stated twice; remove one")
        options[str(name)] = value
    return options
