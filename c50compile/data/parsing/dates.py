"""Dates and timestamps as people write them. A moment with a zone is converted to UTC."""

import re
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from c50compile.data.conventions import is_missing_word
from c50compile.data.parsing.ambiguity import Evidence, Parsed
from c50compile.data.parsing.shapes import Flags, Shapes
from c50compile.data.table import Floats

DAY = 86_400_000_000  # In the microseconds of a timestamp's code.
ORDERS = ("dmy", "mdy")

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES, 1) for size in (3, 4, None)}
_LAST_SHORT_YEAR = 68  # As in POSIX: 68 is 2068, and 69 is 1969.

_FIELDS = ("year", "month", "day", "hour", "minute", "second", "fraction", "zone_hours", "zone_minutes")
_FRACTION_DIGITS = 6

_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r" ?(?P<half>[AP]M)? ?(?:Z|UTC|GMT|(?P<east>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?)?"
)
_YEAR_FIRST, _COMPACT, _DAY_NAME, _NAME_DAY, _EITHER_ORDER = (
    re.compile(form + _CLOCK, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)[- /](?P<month>[a-z]{3,9})\.?[- /](?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
        # 1.2.10 is likelier to be a version than a date.
        r"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<day>\d\d?)([-/.])(?P<month>\d\d?)\2(?P<year>\d{4}|\d\d)",
    )
)
_TIME_OF_DAY = re.compile(r"(\d\d?):([0-5]\d):([0-5]\d)", re.ASCII)


class _Layout(NamedTuple):
    """What a shape such as 11 Jan 1111 says of all the texts that have it."""

    spans: tuple[tuple[int, int], ...] = ((0, 0),) * len(_FIELDS)  # Of the fields that are digits.
    is_missing: bool = False
    is_either_order: bool = False
    has_short_year: bool = False
    named_month: int = 0
    half_day: int = -1  # 0 for AM and 1 for PM.
    fraction_unit: int = 0  # In microseconds.
    east: int = 1  # The sign of the zone.


def _layout(shape: str) -> _Layout:
    forms = (_YEAR_FIRST, _EITHER_ORDER, _DAY_NAME, _NAME_DAY, _COMPACT)
    if (match := next(filter(None, (form.fullmatch(shape) for form in forms)), None)) is None:
        return _Layout(is_missing=is_missing_word(shape))
    spans = [match.span(field) if (match[field] or "").isdigit() else (0, 0) for field in _FIELDS]
    return _Layout(
        tuple((start, min(end, start + _FRACTION_DIGITS)) for start, end in spans),
        is_either_order=match.re is _EITHER_ORDER,
        has_short_year=len(match["year"]) == 2,
        named_month=_MONTHS.get(match["month"].lower(), 0),
        half_day=("AM", "PM").index(match["half"].upper()) if match["half"] else -1,
        fraction_unit=10 ** max(0, _FRACTION_DIGITS - len(match["fraction"] or "")),
        east=-1 if match["east"] == "-" else 1,
    )


class Moments:
    """An array of texts, taken as dates."""

    def __init__(self, texts: pa.Array) -> None:
        self._shapes = Shapes(texts)
        self._layouts = list(map(_layout, self._shapes.distinct))
        self.has_short_year = any(layout.has_short_year for layout in self._layouts)
        self.has_either_order = any(layout.is_either_order for layout in self._layouts)
        fields = self._fields()
        year, month, self._day, hour, minute, second, fraction, zone_hours, zone_minutes = fields
        if self.has_short_year:
            year += self._each("has_short_year") * np.where(year <= _LAST_SHORT_YEAR, 2000, 1900)
        self._year, self._month = year, month + self._each("named_month")
        half_day = self._each("half_day")
        hour = np.where(half_day < 0, hour, hour % 12 + 12 * half_day)
        self._has_time = (hour < 24) & (minute < 60) & (second < 60)
        minutes = 60 * hour + minute - self._each("east") * (60 * zone_hours + zone_minutes)
        self._time = (60 * minutes + second) * np.int64(10**6) + fraction * self._each("fraction_unit")
        self._codes: dict[str, Floats] = {}

    def _fields(self) -> NDArray[np.int32]:
        """The whole number in each field of each text, as [fields, texts]."""
        shapes = self._shapes
        fields = np.zeros((len(_FIELDS), len(shapes.positions)), np.int32)
        for spans in {layout.spans for layout in self._layouts}:
            is_alike = np.array([layout.spans == spans for layout in self._layouts])
            chosen = np.flatnonzero(is_alike.take(shapes.positions))
            starts = shapes.offsets.take(chosen).astype(np.intp)
            for field, span in zip(fields, spans, strict=True):
                number = np.zeros(len(chosen), np.int32)
                for at in range(*span):
                    number = 10 * number + shapes.data[at:].take(starts) - ord("0")
                field[chosen] = number
        return fields

    def _each(self, field: str) -> NDArray[Any]:
        """A field of each text's layout; just one value if they all agree."""
        values = np.array([getattr(layout, field) for layout in self._layouts], np.int32)
        return values.take(self._shapes.positions) if (values != values[:1]).any() else values[:1]

    def codes(self, order: str) -> Floats:
        """Each timestamp's code, or NaN."""
        swaps = self._each("is_either_order") * (order == "mdy")
        if (key := order if swaps.any() else ORDERS[0]) not in self._codes:
            month, day = np.where(swaps, self._day, self._month), np.where(swaps, self._month, self._day)
            firsts, months = _firsts_of_months(), 12 * self._year + month - 13
            days = firsts.take(months, mode="clip") + day - 1
            is_date = (self._year > 0) & (month > 0) & (month <= 12) & (day > 0)
            is_date &= days < firsts.take(months + 1, mode="clip")
            codes = days * DAY + self._time
            is_date &= self._has_time & (codes >= firsts[0] * DAY) & (codes < firsts[-1] * DAY)
            self._codes[key] = np.where(is_date, codes, np.nan)
        return self._codes[key]

    def parsed(self, order: str) -> Parsed:
        codes = self.codes(order)
        return Parsed(codes, np.isnan(codes) & (self._each("is_missing") == 0))

    def evidence(self) -> Evidence:
        return Evidence.of(ORDERS, *map(self.codes, ORDERS)) if self.has_either_order else Evidence()


@cache
def _firsts_of_months() -> NDArray[np.int64]:
    """In days since 1970, from January of the year 1 to that of the year 10000."""
    months = np.arange(np.datetime64("0001-01"), np.datetime64("10000-02"))
    return months.astype("datetime64[D]").view(np.int64)


def look_like_dates(texts: pa.Array) -> Flags:
    day_first, month_first = map(Moments(texts).codes, ORDERS)
    return ~(np.isnan(day_first) & np.isnan(month_first))


def seconds_in(text: str) -> float | None:
    """A time of day as seconds since midnight, which is how C5.0's models hold one."""
    match = _TIME_OF_DAY.fullmatch(text)
    return None if match is None else float(3600 * int(match[1]) + 60 * int(match[2]) + int(match[3]))
