"""Giving each column a type, and each of its cells a condition."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime

from c50compile.data.conventions import TRUTHS
from c50compile.data.names import folded
from c50compile.exchange.tables.cells import ANY, CellFault, Constant, Interval, UnaryComparison, UnaryTests
from c50compile.exchange.tables.table import Entry, TableColumn, reading
from c50compile.ir.conditions import And, Between, Compare, Condition, In, IsMissing, Or, one_of, or_missing
from c50compile.ir.schema import Input, Kind, Level, Value, level_text
from c50compile.ir.values import KNOWN, values_of
from c50compile.ir.wording import condition_for
from c50compile.support.errors import suggestion
from c50compile.support.limits import MAX_INTEGER
from c50compile.support.phrasing import shown
from c50compile.support.progress import log

# Text without quotes that was more likely meant as a test: 18-25, 65+, over 18, 1/2/2024, $500, a or b.
_LIKE_A_TEST = re.compile(
    r"[\d.]++ ?(?:(?:[-–—]|to) ?[\d.]++|\+|(?:and|or) \w+)|(?:over|under|above|below|up to|from) [\d.]++"
    r"|\d++[/.]\d++[/.]\d++|[$€£] ?[\d.]++|[\d.]++ ?[$€£]|\d{1,3}(?:[ \xa0']\d{3})++|.+? or .+|.*;.*|missing",
    re.IGNORECASE,
)
_EXAMPLES = {
    Kind.BOOLEAN: "true or false",
    Kind.INTEGER: "a whole number, or a test such as < 18 or [18..65)",
    Kind.DATE: "a date such as 2024-01-31",
    Kind.TIMESTAMP: "a time such as 2024-01-31T17:30:00",
}


def input_of(column: TableColumn, entries: Sequence[Entry]) -> Input:
    entries = list({entry.cell: entry for entry in reversed(entries)}.values())[::-1]
    kind = column.kind or _likeliest_kind([entry.cell for entry in entries])
    if not kind.has_levels:
        return Input(column.name, kind)
    if column.kind is None:
        _question_words(entries)
    used = [] if column.is_closed else [constant for entry in entries for constant in entry.cell.constants]
    return Input(column.name, kind, levels_of([*column.levels, *used]))


def levels_of(constants: Sequence[Constant]) -> tuple[Level, ...]:
    """Integers if all of them are, and otherwise text."""
    known = [constant for constant in constants if constant.value is not None]
    are_whole = all(_whole(constant.value) is not None for constant in known)
    return tuple(dict.fromkeys(level_of(constant, is_text=not are_whole) for constant in known))


def level_of(constant: Constant, *, is_text: bool) -> Level:
    if not is_text and (whole := _whole(constant.value)) is not None:
        return whole
    return constant.word or str(constant.value)


def _whole(value: Value | None) -> int | None:
    return (
        int(value) if isinstance(value, float) and value.is_integer() and abs(value) <= MAX_INTEGER else None
    )


def _likeliest_kind(cells: Sequence[UnaryTests]) -> Kind:
    """Tests of order decide if there are any, so that a stray word among them is a mistake."""
    ordering = [cell for cell in cells if cell.has_order]
    constants = [c for cell in ordering or cells for c in cell.constants if c.value is not None]
    types = {type(constant.value) for constant in constants}
    if ordering and types - {str}:
        types -= {str}
    if types <= {float}:
        return Kind.NUMBER
    if types <= {date, datetime}:
        has_times = any(isinstance(c.value, datetime) for cell in cells for c in cell.constants)
        return Kind.TIMESTAMP if has_times else Kind.DATE
    if bool in types and all((constant.word or "").casefold() in TRUTHS for constant in constants):
        return Kind.BOOLEAN
    return Kind.NUMBER if ordering and float in types else Kind.CATEGORY


def _question_words(entries: Sequence[Entry]) -> None:
    """Of a column that is text only because of what its cells hold."""
    texts = [(c, entry.place) for entry in entries for c in entry.cell.constants if isinstance(c.value, str)]
    known = {constant.value for constant, _ in texts}
    for (_, word), place in texts:
        if word and (_LIKE_A_TEST.fullmatch(word) or (word[:4].casefold() == "not " and word[4:] in known)):
            with reading(place):
                raise CellFault(
                    f"{shown(word)} could be a test or a category; write a test as [18..25], >= 65, "
                    '"a", "b", not("a"), null or 2024-01-31, and put quotes round a category'
                )
    warn_of_spellings([(str(constant.value), place) for constant, place in texts])


def warn_of_spellings(texts: Sequence[tuple[str, str]]) -> None:
    """Each text comes with its place."""
    spellings: dict[str, list[str]] = {}
    for text, place in texts:
        if text not in (alike := spellings.setdefault(folded(text).rstrip("."), [])):
            if alike:
                log.warning(f"{place}: {shown(text)} is not the same as {shown(alike[0])}; is that meant?")
            alike.append(text)


def condition_of(cell: UnaryTests, input: Input, column: TableColumn) -> Condition:
    """As in DMN, a missing value equals `null` and nothing else, and has no order."""
    if cell == ANY:
        return And(())
    parts = list(_alternatives(cell, input, column))
    either = parts[0] if len(parts) == 1 else Or(tuple(parts))
    if not cell.negated:
        return either
    listed = values_of(either, input)
    takes_missing = not (listed.has_missing or cell.has_order)
    match parts:
        case [Compare(name, "=", value)] | [Compare(name, "=", value), IsMissing(negated=False)]:
            known: Condition = Compare(name, "!=", value)
        case [In(name, values)] | [In(name, values), IsMissing(negated=False)]:
            known = In(name, values, negated=True)
        case _:
            return condition_for((KNOWN - listed).with_missing(takes_missing), input)
    return or_missing(input.name, known) if takes_missing else known


def _alternatives(cell: UnaryTests, input: Input, column: TableColumn) -> Iterator[Condition]:
    if cell.has_order and input.kind in (Kind.CATEGORY, Kind.BOOLEAN):
        raise CellFault(f"only numbers and dates have an order; list the values of {shown(input.name)}")
    equal: list[Value] = []
    others: list[Condition] = []
    takes_missing = False
    for test in cell.tests:
        match test:
            case UnaryComparison("=", Constant(None)):
                takes_missing = True
            case UnaryComparison("!=", Constant(None)):
                others.append(IsMissing(input.name, negated=True))
            case UnaryComparison("=", constant):
                equal.append(_value(constant, input, column))
            case UnaryComparison(operator, constant):
                others.append(Compare(input.name, operator, _value(constant, input, column)))
                takes_missing |= operator == "!="
            case Interval(low, high, includes_low, includes_high):
                ends = _value(low, input, column), _value(high, input, column)
                if input.encode(ends[0]) > input.encode(ends[1]):
                    raise CellFault("this range runs backward; put its lower end first")
                others.append(Between(input.name, *ends, includes_low, includes_high))
    if equal:
        yield one_of(input.name, tuple(dict.fromkeys(equal)))
    yield from others
    if takes_missing:
        yield IsMissing(input.name)


def _value(constant: Constant, input: Input, column: TableColumn) -> Value:
    value, kind = constant.value, input.kind
    if value is None:
        raise CellFault("null has no order; list it beside the test, as in < 18, null")
    if kind.has_levels:
        if (level := level_of(constant, is_text=input.is_text)) not in input.positions:
            raise CellFault(unlisted(level, input.levels, column))
        return level
    word = constant.word or str(value)
    if kind is Kind.BOOLEAN and constant.word and word.casefold() in TRUTHS:
        return bool(TRUTHS[word.casefold()])
    if kind is Kind.INTEGER and (whole := _whole(value)) is not None:
        return whole
    if kind is Kind.TIMESTAMP and isinstance(value, date):
        return datetime.fromisoformat(value.isoformat())
    if (kind.is_floating and type(value) is float) or (kind is Kind.DATE and type(value) is date):
        return value
    wanted = _EXAMPLES.get(kind, "a number, or a test such as < 18 or [18..65)")
    raise CellFault(f"{shown(input.name)} has the type {kind}, which {shown(word)} has not; write {wanted}")


def unlisted(level: Level, levels: Sequence[Level], column: TableColumn) -> str:
    advice = suggestion(level_text(level), map(level_text, levels)) or "."
    return (
        f"{shown(level_text(level))} is not a value of {shown(column.name)}{advice} "
        f"If it is new, add it to the list at {column.place}"
    )
