"""Names, constants and operators as a dialect writes them."""

import json
import math
import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from fractions import Fraction
from functools import lru_cache
from typing import Any

from c50compile.ir.schema import Level
from c50compile.support.errors import C50Error
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import any_of, case, hold_breaks

Constant = Level | float

INT32_MAX = 2**31 - 1
_MOST_ARGUMENTS = 100  # SQLite takes 127, and SQL Server 254.
_SHORT_LIST = 4
_WIDEST_SEARCH = 16
_STEP = 2**62

# Control characters, which editors and clients change, and the signs of clients' variables.
_CONTROL = re.compile(r"([\x00-\x1f\x7f]|\$(?=[({]))")
_NEEDS_BACKSLASH = re.compile(r"[\x00-\x1f\x7f\\']|\$(?=\{)")
_PLAIN = re.compile(r"[ -%'-\[\]-~]*")  # Printable ASCII, but for & and the backslash.


class Spelling:
    def __init__(self, dialect: Dialect, *, readable: bool = True) -> None:
        """Text that is too long for anyone to read need not be `readable`, and is then shorter."""
        self.dialect, self.readable = dialect, readable
        self._literals, self._operators = dialect.literals, dialect.operators

    def name(self, name: str, *, qualified: bool = True) -> str:
        """A column's name."""
        if found := re.search(self.dialect.names.forbidden or "\0", name):
            product = self.dialect.product
            raise C50Error(
                f"{product} allows no {found[0]!r} there in a name: {name!r}; rename it in the model"
            )
        return self.quoted_name(name, qualified=qualified)

    def quoted_name(self, name: str, *, qualified: bool = True) -> str:
        names = self.dialect.names
        if "\0" in name:
            raise C50Error(f"a name in SQL cannot hold a NUL character, as {name!r} does; rename it")
        opening, closing = tuple(names.quotes if qualified else names.unqualified_quotes or names.quotes)
        if names.backslashes:
            name = name.replace("\\", "\\\\").replace(closing, "\\" + closing).replace("\n", "\\n")
        else:
            name = name.replace(closing, closing * 2)
        return hold_breaks(opening + name + closing)

    def text(self, text: str) -> str:
        literals = self._literals
        if "\0" in text and self.dialect.name == "postgres":
            raise C50Error(f"PostgreSQL's text cannot hold a NUL character, as {text!r} does; rename it")
        if literals.escaping == "backslash":
            escaped = _NEEDS_BACKSLASH.sub(self._backslashed, text)
            return (literals.text if escaped == text else literals.encoded).format(x=escaped)
        if literals.escaping == "joined":
            pieces = [
                literals.character.format(x=ord(piece)) if at % 2 else self._quoted(piece)
                for at, piece in enumerate(_CONTROL.split(text))
                if piece or not text
            ]
            return pieces[0] if len(pieces) == 1 else f"({literals.concatenation.join(pieces)})"
        if _PLAIN.fullmatch(text):
            return self._quoted(text)
        if literals.escaping == "utf-8":
            return literals.encoded.format(x=text.encode().hex())
        return literals.encoded.format(x="\\" + text.encode("utf-16-be").hex("\\", -2))

    def _quoted(self, text: str) -> str:
        return self._literals.text.format(x=text.replace("'", "''"))

    def _backslashed(self, found: re.Match[str]) -> str:
        if found[0] == "'":
            # PostgreSQL can be set to refuse \', and elsewhere '' is two strings.
            return "''" if self.dialect.name == "postgres" else "\\'"
        return "\\\\" if found[0] == "\\" else f"\\u{ord(found[0]):04x}"

    def whole(self, number: int) -> str:
        return str(number) if abs(number) <= INT32_MAX else self.wide(str(number))

    def double(self, number: float) -> str:
        """A constant whose type is double."""
        if math.isinf(number):  # Only SQLite's walk needs one.
            return "9e999" if number > 0 else "-9e999"
        if self._literals.exact_parser or _survives_rough_parser(number):
            digits = self._numeral(number)
            is_double = "e" in digits or (self._literals.point_will_do and "." in digits)
            return self._literals.double.format(x=digits if is_double else digits + self._literals.exponent)
        moderate, scaling = _scaled(number)
        constant = self._literals.double.format(x=f"{moderate:.17e}")
        return f"({constant}{scaling})" if scaling else constant

    def number(self, number: float) -> str:
        """A constant that meets a double, and so can be written as a whole number if it is one."""
        is_bare = _is_small_whole(number) and (self.readable or not self._literals.converts_slowly)
        return str(int(number)) if is_bare else self.double(number)

    def _numeral(self, number: float) -> str:
        digits = repr(number + 0.0).removesuffix(".0")
        return digits if self.readable or not digits.startswith("0.") else digits[1:]

    def bound(self, number: float) -> str:
        """A constant that a double is compared with, or that is cast to one."""
        if self.dialect.name == "postgres":  # It makes a double of the decimal, once and exactly.
            return self._numeral(number)
        return self.number(number)

    def moment(self, moment: date) -> str:
        if isinstance(moment, datetime):
            return self._literals.timestamp.format(x=moment.isoformat(" ", "microseconds"))
        return self._literals.date.format(x=moment.isoformat())

    def constant(self, value: Constant) -> str:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bool):
            return self._literals.booleans[value]
        return self.whole(value) if isinstance(value, int) else self.double(value)

    def constants(self, values: Sequence[Constant]) -> list[str]:
        """Of values that are all of one type."""
        return _each_distinct(self.constant, values)

    def compare(self, value: str, operator: str, constant: str | int) -> str:
        # PostgreSQL would read `<-` as one operator.
        is_spaced = self.readable or str(constant).startswith("-")
        return f"{value} {operator} {constant}" if is_spaced else f"{value}{operator}{constant}"

    def either(self, test: str, value: str, otherwise: str) -> str:
        pattern = self._operators.two_way or "CASE WHEN {test} THEN {x} ELSE {y} END"
        return pattern.format(test=test, x=value, y=otherwise)

    def member(self, value: str, items: Sequence[str], *, negated: bool = False) -> str:
        if len(items) == 1:
            return self.compare(value, "<>" if negated else "=", items[0])
        operators, between = self._operators, ", " if self.readable else ","
        if operators.long_in and len(items) > _SHORT_LIST:
            pattern = operators.whole_list if all(map(str.isdecimal, items)) else "[{items}]"
            return "NOT " * negated + operators.long_in.format(
                x=value, list=pattern.format(items=between.join(items))
            )
        size = operators.longest_list or len(items)
        pattern = operators.not_in if negated else "{x} IN ({items})"
        tests = [
            pattern.format(x=value, items=between.join(items[at : at + size]))
            for at in range(0, len(items), size)
        ]
        return " AND ".join(tests) if negated else any_of(tests)

    def pick(self, key: str, values: Sequence[Constant]) -> str:
        """The `key`th of some constants, from 1; NULL for any other key."""
        kind = type(values[0])
        if kind in self._operators.long_picks and len(values) > _WIDEST_SEARCH:
            packed = json.dumps(list(values), ensure_ascii=False, separators=(",", ":"))
            return self._operators.long_picks[kind].format(key=key, json=self.text(packed))
        if self._operators.pick is None:
            return _search(key, self.constants(values), 1)
        is_cast = kind is float and float in self._operators.typed_picks
        items = _each_distinct(self._numeral, values) if is_cast else self.constants(values)
        pattern = self._operators.typed_picks.get(kind, self._operators.pick)
        return pattern.format(key=key, items=(", " if self.readable else ",").join(items))

    def pick_or_zero(self, key: str, numbers: Sequence[float]) -> str:
        """As `pick`, but shortest, for a key that is in range and a result that meets a double."""
        operators = self._operators
        whens = [(str(at), self.number(number)) for at, number in enumerate(numbers, 1) if number]
        ways = [case(whens, self.number(0), key)]
        if operators.pick and len(numbers) < 10 * len(whens):
            pattern = operators.typed_picks.get(float, operators.pick)
            ways.append(pattern.format(key=key, items=",".join(map(self.bound, numbers))))
        return min(ways, key=len)

    def greatest(self, values: Sequence[str]) -> str:
        """Engines disagree on a NULL among the values, so all must be NULL or none."""
        if len(values) == 1:
            return f"({values[0]})"  # It may be a sum, and the result is used as an operand.
        while len(values) > 1:
            groups = [values[at : at + _MOST_ARGUMENTS] for at in range(0, len(values), _MOST_ARGUMENTS)]
            values = [f"{self._operators.greatest}({', '.join(g)})" if len(g) > 1 else g[0] for g in groups]
        return values[0]

    def quotient(self, whole: str, divisor: int | str) -> str:
        return self._operators.quotient.format(x=whole, y=divisor)

    def remainder(self, whole: str, divisor: int | str) -> str:
        divisor = self.whole(divisor) if isinstance(divisor, int) else divisor
        return self._operators.remainder.format(x=whole, y=divisor)

    def wide(self, whole: str) -> str:
        return self._operators.wide.format(x=whole)

    def floor(self, positive: str) -> str:
        return self._operators.floor.format(x=positive)


def _each_distinct(spell: Callable[[Any], str], values: Sequence[Constant]) -> list[str]:
    """With many classes, a column of probabilities holds few values many times."""
    spelled = {value: spell(value) for value in set(values)}
    return [spelled[value] for value in values]


def _is_small_whole(number: float) -> bool:
    return abs(number) <= INT32_MAX and number == int(number)


def _search(key: str, items: Sequence[str], first: int) -> str:
    if len(items) <= _WIDEST_SEARCH:
        return case([(str(first + at), item) for at, item in enumerate(items)], None, key)
    size = max(_WIDEST_SEARCH // 2, -(-len(items) // _WIDEST_SEARCH))
    starts = range(0, len(items), size)
    return case(
        [(f"{key} < {first + at + size}", _search(key, items[at : at + size], first + at)) for at in starts]
    )


@lru_cache(maxsize=2**12)
def _survives_rough_parser(number: float) -> bool:
    """Whether the shortest numeral is well clear of halfway to the next double."""
    if number == 0 or _is_small_whole(number):
        return True
    if not 1e-60 < abs(number) < 1e60:
        return False
    spacing = abs(number) - math.nextafter(abs(number), 0)
    return abs(float(Fraction(repr(number)) - Fraction(number))) < 0.48 * spacing


def _scaled(number: float) -> tuple[float, str]:
    """A number of moderate size, and the powers of two, which lose nothing, that scale it to this one."""
    scaling = ""
    while abs(number) <= 1e-60:
        number, scaling = number * _STEP, f"{scaling} / {_STEP}"
    while abs(number) >= 1e60:
        number, scaling = number / _STEP, f"{scaling} * {_STEP}"
    return number, scaling
