"""Names, constants and operators as a dialect writes them."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime
from fractions import Fraction
from functools import lru_cache

from c50compile.ir.schema import Level
from c50compile.support.errors import C50Error
from c50compile.targets.sql.dialect import Dialect
from c50compile.targets.sql.layout import any_of, hold_breaks

Constant = Level | float

INT32_MAX = 2**31 - 1
MOST_ARGUMENTS = 100  # SQLite takes 127, and SQL Server 254.
_SHORT_LIST = 4
_STEP = 2**62

# Control characters, which editors and clients change, and the signs of clients' variables.
_CONTROL = re.compile(r"([\x00-\x1f\x7f]|\$(?=[({]))")
_NEEDS_BACKSLASH = re.compile(r"[\x00-\x1f\x7f\\']|\$(?=\{)")
_BARE_NAME = re.compile(r"[a-z][a-z0-9_]*")
_PLAIN = re.compile(r"[ -%'-\[\]-~]*")  # Printable ASCII, but for & and the backslash.


class Spelling:
    def __init__(self, dialect: Dialect, *, is_terse: bool = False) -> None:
        """Terse text is for a model that would otherwise be too long for its engine."""
        self.dialect, self.is_terse = dialect, is_terse
        self._literals, self._operators = dialect.literals, dialect.operators

    def name(self, name: str, *, qualified: bool = True) -> str:
        """A column's name."""
        if found := re.search(self.dialect.names.forbidden or "\0", name):
            product = self.dialect.product
            raise C50Error(
                f"{product} allows no {found[0]!r} there in a name: {name!r}; rename it in the model"
            )
        if qualified and self.dialect.names.keywords_pass and _BARE_NAME.fullmatch(name):
            return name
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

    def double(self, number: float) -> str:
        """A constant whose type is double."""
        if self._literals.exact_parser or _survives_rough_parser(number):
            digits = self.numeral(number)
            is_double = "e" in digits or (self._literals.point_will_do and "." in digits)
            return self._literals.double.format(x=digits if is_double else digits + self._literals.exponent)
        moderate, scaling = _scaled(number)
        constant = self._literals.double.format(x=f"{moderate:.17e}")
        return f"({constant}{scaling})" if scaling else constant

    def number(self, number: float) -> str:
        """A constant that meets a double, and so need not be one itself if it becomes the right one."""
        digits, most = self.numeral(number), self._literals.decimal_digits
        return digits if _is_small_whole(number) or len(digits.lstrip("-")) <= most else self.double(number)

    def numeral(self, number: float) -> str:
        return repr(number + 0.0).removesuffix(".0")

    def moment(self, moment: date) -> str:
        if isinstance(moment, datetime):
            return self._literals.timestamp.format(x=moment.isoformat(" ", "microseconds"))
        return self._literals.date.format(x=moment.isoformat())

    def constant(self, value: Constant | None) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, bool):
            return self._literals.booleans[value]
        return str(value) if isinstance(value, int) else self.double(value)

    def constants(self, values: Sequence[Constant | None]) -> list[str]:
        """A column of probabilities or classes holds few values many times."""
        spelled = {key: self.constant(key[0]) for key in {(value, type(value)) for value in values}}
        return [spelled[value, type(value)] for value in values]

    def member(self, value: str, items: Sequence[str], *, negated: bool = False) -> str:
        if len(items) == 1:
            return f"{value} {'<>' if negated else '='} {items[0]}"
        operators = self._operators
        if operators.long_in and len(items) > _SHORT_LIST:
            return "NOT " * negated + operators.long_in.format(x=value, items=", ".join(items))
        size = operators.longest_list or len(items)
        pattern = operators.not_in if negated else "{x} IN ({items})"
        tests = [
            pattern.format(x=value, items=", ".join(items[at : at + size]))
            for at in range(0, len(items), size)
        ]
        return " AND ".join(tests) if negated else any_of(tests)

    def pick(self, key: str, numbers: Sequence[int]) -> str:
        """The `key`th of some whole numbers, from 1."""
        if self._operators.pick is not None:
            return self._operators.pick.format(key=key, items=", ".join(map(str, numbers)))
        whens = " ".join(f"WHEN {at} THEN {number}" for at, number in enumerate(numbers, 1) if number)
        return f"CASE {key} {whens} ELSE 0 END" if whens else "0"

    def greatest(self, values: Sequence[str]) -> str:
        """Engines disagree on a NULL among the values, so all must be NULL or none."""
        return _extreme(self._operators.greatest, values)

    def least(self, values: Sequence[str]) -> str:
        return _extreme(self._operators.least, values)

    def quotient(self, whole: str, divisor: int) -> str:
        return self._operators.quotient.format(x=whole, y=divisor)

    def remainder(self, whole: str, divisor: int) -> str:
        return self._operators.remainder.format(x=whole, y=divisor)

    def wide(self, whole: str) -> str:
        return self._operators.wide.format(x=whole)

    def floor(self, positive: str) -> str:
        return self._operators.floor.format(x=positive)


def _extreme(function: str, values: Sequence[str]) -> str:
    while len(values) > 1:
        groups = [values[at : at + MOST_ARGUMENTS] for at in range(0, len(values), MOST_ARGUMENTS)]
        values = [f"{function}({', '.join(group)})" if len(group) > 1 else group[0] for group in groups]
    return values[0]


def _is_small_whole(number: float) -> bool:
    return abs(number) <= INT32_MAX and number == int(number)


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
