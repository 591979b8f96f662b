"""The first step: each column that the model tests, converted to what the model takes."""

import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from c50compile.data.conventions import TRUTHS, is_missing_word
from c50compile.data.parsing.numerals import plain_numeral
from c50compile.ir.formulas import operands as operands_of
from c50compile.ir.schema import Input, Kind
from c50compile.plan.plan import Plan
from c50compile.targets.sql.column_types import ColumnType
from c50compile.targets.sql.conditions import InputValue
from c50compile.targets.sql.layout import case, filled
from c50compile.targets.sql.spelling import Spelling
from c50compile.targets.sql.steps import Holds, StepColumn, Steps, Topic

_INPUTS = Topic("x", "The inputs as the model takes them: NaN is missing, and text is compared exactly.")
_NUMBERS = Topic("numbers", "The inputs that must be whole numbers, before they are checked.")
INPUT_TOPICS = (_NUMBERS, _INPUTS)

WORDS_MARK = "\ud804"  # Stands for the list of the words that mean a missing value.

_NUMERAL = re.compile(r"\s*[-+]?[0-9.]+([eE][-+]?[0-9]+)?\s*")
_HOLD_NUMBERS = (ColumnType.DOUBLE, ColumnType.FLOAT, ColumnType.INTEGER, ColumnType.DECIMAL)
_HOLDS = {Kind.BOOLEAN: Holds.BOOLEAN, Kind.DATE: Holds.DATE, Kind.TIMESTAMP: Holds.TIMESTAMP}
_WANTED = {Kind.BOOLEAN: "a boolean", Kind.DATE: "an ISO date", Kind.TIMESTAMP: "an ISO timestamp"}


def read_inputs(
    plan: Plan, steps: Steps, columns: Sequence[str], types: Mapping[str, ColumnType], *, qualified: bool
) -> dict[int, InputValue]:
    """By position, for the inputs that the plan reads from `columns`. `types` are those that are known."""
    spelling, inputs = steps.spelling, plan.schema.inputs
    # Text needs no test for the empty string if that would go the way of a missing value anyway.
    telling_unseen = {
        position
        for position, values in plan.value_sets()
        if inputs[position].is_text and values.has_missing != values.has(len(inputs[position].levels))
    }
    operands = {name for at in plan.derived for name in operands_of(inputs[at].formula or 0.0)}
    values = {}
    for position in plan.given:
        input = inputs[position]
        column = "t." * qualified + spelling.name(columns[position], qualified=qualified)
        type = types.get(columns[position]) if spelling.dialect.reading.keeps_types else None
        conversion = _Conversion(spelling, input, column, type)
        if input.is_text:
            values[position] = conversion.text(position in telling_unseen)
        else:
            # Up to 2^53, an integer compares as its double does.
            is_compared = input.name not in operands and all(abs(x) < 2**53 for x in plan.edges[position])
            values[position] = conversion.value(is_compared)
        if input.kind is Kind.INTEGER and type is not ColumnType.INTEGER:
            number = steps.add(_NUMBERS, f"read_{input.name}", values[position], Holds.DOUBLE)
            values[position] = conversion.whole(number)
    readers = {}
    for position, value in values.items():
        input = inputs[position]
        holds = Holds.TEXT if input.is_text else _HOLDS.get(input.kind, Holds.DOUBLE)
        named = StepColumn(
            _INPUTS, input.name, value, holds, is_users=True, is_cast=columns[position] not in types
        )
        reference = steps.add_column(named)
        readers[position] = InputValue(spelling, input, reference)
    return readers


class _Conversion:
    """Where the column's type is not known, the SQL asks for it."""

    def __init__(self, spelling: Spelling, input: Input, column: str, type: ColumnType | None) -> None:
        self._spelling, self._reading = spelling, spelling.dialect.reading
        self._input, self._column, self._type = input, column, type
        self._text = filled(self._reading.text, x=column)

    def _filled(self, pattern: str, x: str, wanted: str, **more: str) -> str:
        reading, message = self._reading, self._spelling.text(f"{self._input.name} is not {wanted}")
        return filled(
            pattern,
            x=x,
            text=self._text,
            message=message,
            failure=filled(reading.failure, x=x, message=message),
            utc=filled(reading.utc or "", x=x),
            missing_words=WORDS_MARK,
            **more,
        )

    def value(self, is_only_compared: bool) -> str:
        reading, kind, column = self._reading, self._input.kind, self._column
        if kind not in _WANTED and is_only_compared and reading.compared_number is not None:
            return self._filled(reading.compared_number, column, "a number")
        if kind not in _WANTED:
            return self._number(column, self._type)
        if self._type is not None and self._type == kind.value:
            return column
        if kind is Kind.BOOLEAN and self._type in _HOLD_NUMBERS:
            return self._truth(self._number(column, self._type))
        if kind is Kind.BOOLEAN:
            return self._filled(reading.boolean, column, _WANTED[kind])
        timestamp = self._filled(
            (self._type is ColumnType.ZONED and reading.utc) or reading.timestamp, column, _WANTED[kind]
        )
        return (
            timestamp
            if kind is Kind.TIMESTAMP
            else self._filled(reading.date, column, _WANTED[kind], timestamp=timestamp)
        )

    def _number(self, x: str, type: ColumnType | None) -> str:
        reading = self._reading
        if type is ColumnType.BOOLEAN:
            return case(
                [(self._spelling.constant(truth), self._spelling.double(truth)) for truth in (False, True)],
                None,
                x,
            )
        if type not in _HOLD_NUMBERS and reading.number is not None:
            return self._filled(reading.number, x, "a number")
        double = x if type is ColumnType.DOUBLE else filled(reading.double, x=x)
        return double if type is ColumnType.INTEGER else filled(reading.not_nan, x=double)

    def _truth(self, number: str) -> str:
        checked = self._filled(self._reading.refusing, number, "a boolean", test=f"{number} NOT IN (0, 1)")
        return case([(str(int(x)), self._spelling.constant(x)) for x in (False, True)], None, checked)

    def whole(self, number: str) -> str:
        test = filled(self._reading.has_fraction, x=number)
        return self._filled(self._reading.refusing, number, "a whole number", test=test)

    def text(self, tells_empty: bool) -> str:
        """A level such as 007 or yes may have been loaded as a number or a boolean."""
        reading, type, column = self._reading, self._type, self._column
        text, is_known = column if type is ColumnType.TEXT else self._text, type is not None
        if not reading.keeps_types and not any(_NUMERAL.fullmatch(str(x)) for x in self._input.levels):
            text = column  # Whatever else it holds is no level, with or without a cast.
        whens = []
        if (type is ColumnType.BOOLEAN or not is_known) and (levels := self._of_booleans()):
            if is_known or reading.is_boolean is None:
                text = levels
            else:
                whens.append((filled(reading.is_boolean, x=column), levels))
        if (type in _HOLD_NUMBERS or not is_known) and (levels := self._of_numbers()):
            if is_known:
                text = levels
            elif reading.is_number is not None:
                whens.append((filled(reading.is_number, x=column), levels))
        text = filled(reading.exact, x=case(whens, text))
        return (
            filled(reading.not_empty, x=text, empty=self._spelling.text(reading.text_end))
            if tells_empty
            else text
        )

    def _of_booleans(self) -> str | None:
        texts, spell = self._reading.boolean_texts, self._spelling.text
        levels = [str(level) for level in self._input.levels]
        named = [[level for level in levels if level.lower() == word] for word in ("false", "true")]
        if not any(named):
            named = [[level for level in levels if TRUTHS.get(level.lower()) == truth] for truth in (0, 1)]
        if texts is None:
            return None
        if [len(words) for words in named] == [1, 1]:
            whens = [
                (spell(text), spell(word)) for text, (word,) in zip(texts, named, strict=True) if word != text
            ]
            return case(whens, self._text, self._text) if whens else None
        words = {word for words in named for word in words if word.isalpha()} - set(texts)
        if words and self._reading.guesses_booleans:
            return self._filled(self._reading.failure, self._column, "text, but was loaded as booleans")
        return None

    def _of_numbers(self) -> str | None:
        levels: dict[float, str] = {}
        for level in map(str, self._input.levels):
            numeral = None if is_missing_word(level) else plain_numeral(level, ".")
            # A longer code is not the same as any double, so only its own digits match it.
            if numeral is not None and Decimal(numeral).is_finite() and abs(Decimal(numeral)) < 2**53:
                levels.setdefault(float(numeral), level)
        if not levels:
            return None
        number = filled(self._reading.double, x=self._column if self._type else self._text)
        whens = [(self._spelling.number(x), self._spelling.text(level)) for x, level in levels.items()]
        return case(whens, self._text, number)
