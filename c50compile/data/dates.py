"""Dates and timestamps as people write them. A moment with a zone is converted to UTC."""

import math
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

import numpy as np

from c50compile.data.numerals import is_gap_word
from c50compile.data.table import Floats
from c50compile.ir.schema import EPOCH

DAY = 86_400_000_000  # In the microseconds of a timestamp's code.
ORDERS = ("dmy", "mdy")

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES, 1) for size in (3, 4, None)}
_LAST_SHORT_YEAR = 68  # As in POSIX: 68 is 2068, and 69 is 1969.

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
_ALL_ISO = re.compile(
    r"(?:(?:[1-9]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?Z?)?)?\n)*+", re.ASCII
)
_TIME_OF_DAY = re.compile(r"(\d\d?):([0-5]\d):([0-5]\d)", re.ASCII)


def _match(text: str) -> re.Match[str] | None:
    forms = (_YEAR_FIRST, _EITHER_ORDER, _DAY_NAME, _NAME_DAY, _COMPACT)
    return next(filter(None, (form.fullmatch(text) for form in forms)), None)


def moment_in(text: str, order: str) -> float | None:
    """The timestamp's code for a trimmed text; NaN for a gap, None for anything else."""
    if is_gap_word(text):
        return math.nan
    if (match := _match(text)) is None:
        return None
    year, day = int(match["year"]), int(match["day"])
    month = int(match["month"]) if match["month"].isdigit() else _MONTHS.get(match["month"].lower(), 0)
    if len(match["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if match.re is _EITHER_ORDER and order == "mdy":
        day, month = month, day
    hour, minute, second = (int(match[part] or 0) for part in ("hour", "minute", "second"))
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].upper() == "PM" else 0)
    microsecond = int((match["fraction"] or "")[:6].ljust(6, "0"))
    offset = timedelta(hours=int(match["zone_hours"] or 0), minutes=int(match["zone_minutes"] or 0))
    try:
        moment = datetime(year, month, day, hour, minute, second, microsecond)
        moment += offset if match["east"] == "-" else -offset
    except (ValueError, OverflowError):
        return None
    return float((moment - EPOCH) // timedelta(microseconds=1))


def moments_in(texts: Sequence[str], order: str) -> list[float | None] | Floats:
    """`moment_in` of each text. ISO dates, the usual case, are converted together."""
    if _ALL_ISO.fullmatch("\n".join(texts) + "\n"):
        try:
            moments = np.array([text.removesuffix("Z") for text in texts], "datetime64[us]")
            return np.where(np.isnat(moments), np.nan, moments.view(np.int64))
        except ValueError:
            pass
    return [moment_in(text, order) for text in texts]


def looks_like_date(text: str) -> bool:
    return not is_gap_word(text) and any(moment_in(text, order) is not None for order in ORDERS)


def has_short_year(text: str) -> bool:
    match = _match(text)
    return match is not None and len(match["year"]) == 2


def _by_order(texts: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """The dates that depend on the order of day and month, each with the orders that it can be read in."""
    for text in filter(_EITHER_ORDER.fullmatch, texts):
        moments = {order: moment_in(text, order) for order in ORDERS}
        if len(set(moments.values())) > 1:
            yield text, [order for order, moment in moments.items() if moment is not None]


def proven_order(texts: Sequence[str]) -> str | None:
    return next((orders[0] for _, orders in _by_order(texts) if len(orders) == 1), None)


def date_in_doubt(texts: Sequence[str]) -> str | None:
    return next((text for text, orders in _by_order(texts) if len(orders) == 2), None)


def seconds_in(text: str) -> float | None:
    """A time of day as seconds since midnight, which is how C5.0's models hold one."""
    match = _TIME_OF_DAY.fullmatch(text)
    return None if match is None else float(3600 * int(match[1]) + 60 * int(match[2]) + int(match[3]))
