"""How people spell dates and times."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .cells import LONGEST_VALUE, Flags, Group, Wholes

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
DAY = 86_400_000_000
"""In microseconds."""
FIRST_SHORT_YEAR = 1969

_FIRST_DAYS = np.arange("0000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
_MONTH_NAMES = (
    "january jan januar janvier janv enero ene",
    "february feb februar février févr febrero",
    "march mar märz mär mrz mars marzo",
    "april apr avril avr abril abr",
    "may mai mayo",
    "june jun juni juin junio",
    "july jul juli juillet juil julio",
    "august aug août agosto ago",
    "september sep sept septembre septiembre",
    "october oct oktober okt octobre octubre",
    "november nov novembre noviembre",
    "december dec dezember dez décembre déc diciembre dic",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?"
_NAME = r"(?P<name>[^\W\d]+)\.?"
_DAY = r"(?P<day>99?)(?:st|nd|rd|th|\.)?"
_TIME = (
    r"(?:(?:t|,? )(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:[.,](?P<fraction>9{1,9}))?)?(?: ?(?P<half>[ap])m)?"
    r"(?P<zone> ?(?:z|utc|gmt|(?:utc|gmt)?(?P<side>[-+])(?P<zone_hour>99)(?::?(?P<zone_minute>99))?))?)?"
)


def _patterns(*dates: str) -> tuple[re.Pattern[str], ...]:
    return tuple(re.compile(_WEEKDAY + date + _TIME) for date in dates)


_IN_ANY_ORDER = _patterns(
    r"(?P<year>9999)(?P<mark>[-/.])(?P<month>99?)(?P=mark)(?P<day>99?)",
    r"(?P<year>9999)[年년] ?(?P<month>99?)[月월] ?(?P<day>99?)[日일]",
    r"(?P<year>9999)(?P<mark>)(?P<month>99)(?P<day>99)",
    rf"{_DAY}(?:[-/ ]| de )?{_NAME}(?:[-/ ]|, | de )?(?P<year>9999|99)",
    rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?)(?P<year>9999)",
    rf"(?P<year>9999)[-/ ]{_NAME}[-/ ](?P<day>99?)",
)
_BY_ORDER = {
    "dmy": _patterns(r"(?P<day>99?)(?P<mark>[-/.]|\. )(?P<month>99?)(?P=mark)(?P<year>9999|99)"),
    "mdy": _patterns(r"(?P<month>99?)(?P<mark>[-/.])(?P<day>99?)(?P=mark)(?P<year>9999|99)"),
    "ymd": _patterns(r"(?P<year>99)(?P<mark>[-/.])(?P<month>99)(?P=mark)(?P<day>99)"),
}


@dataclass(frozen=True)
class DateShape:
    """Each range is the ranks of a part's digits among those of the shape."""

    year: range
    month: range
    day: range
    hour: range
    minute: range
    second: range
    fraction: range
    zone_hour: range
    zone_minute: range
    named_month: int
    half: str | None
    """`a` or `p`, on a twelve-hour clock."""
    zoned: bool
    west: bool
    ordered: bool
    """Whether the shape needs an order to be read."""
    code: bool
    """As likely a code as a date, as `10.11.12` and `20240131` are."""


@lru_cache(maxsize=4096)
def date_shape(shape: str, order: str) -> DateShape | None:
    """What cells of this shape say, if they are dates in that order."""
    if len(shape) > LONGEST_VALUE or "99" not in shape:
        return None
    text = " ".join(shape.lower().split())
    for pattern in (*_IN_ANY_ORDER, *_BY_ORDER[order]):
        if (match := pattern.fullmatch(text)) and match.groupdict().get("name", "may") in _MONTHS:
            return _described(match, ordered=pattern not in _IN_ANY_ORDER)
    return None


def _described(match: re.Match[str], *, ordered: bool) -> DateShape:
    parts = match.groupdict()

    def ranks(name: str) -> range:
        if not parts.get(name):
            return range(0)
        return range(*(match.string.count("9", 0, end) for end in match.span(name)))

    mark, short_year = parts.get("mark"), len(parts["year"]) == 2
    version = mark == "." and not ordered and len(parts["month"] + parts["day"]) < 4
    return DateShape(
        **{name: ranks(name) for name, type_ in DateShape.__annotations__.items() if type_ is range},
        named_month=_MONTHS.get(parts.get("name", ""), 0),
        half=parts["half"],
        zoned=bool(parts["zone"]),
        west=parts["side"] == "-",
        ordered=ordered,
        code=not parts["hour"] and (mark == "" or version or (short_year and mark not in ("/", None))),
    )


def moments(group: Group, date: DateShape, century: int) -> tuple[Wholes, Flags]:
    """Microseconds since 1970, in UTC if there is a zone, and which cells are on the calendar and the clock.

    Two-digit years are the hundred that start with `century`.
    """
    year, day = group.number(date.year), group.number(date.day)
    month = group.number(date.month) + date.named_month
    if len(date.year) == 2:
        year = (year - century) % 100 + century
    months = (year - 1970) * 12 + month - 1
    days = _first_day(months) + day - 1
    valid = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1) & (days < _first_day(months + 1))
    if not date.hour:
        return days * DAY, valid
    time, on_the_clock = _time(group, date)
    return days * DAY + time, valid & on_the_clock


def nanoseconds(group: Group, date: DateShape) -> Wholes:
    """Those past the microsecond that `moments` gives."""
    finer = date.fraction[6:]
    return group.number(finer) * int(10 ** (3 - len(finer)))


def _first_day(months: Wholes) -> Wholes:
    return _FIRST_DAYS.take(months + 1970 * 12, mode="clip")


def _time(group: Group, date: DateShape) -> tuple[Wholes, Flags]:
    hour, minute, second = map(group.number, (date.hour, date.minute, date.second))
    zone_hour, zone_minute = group.number(date.zone_hour), group.number(date.zone_minute)
    valid = (hour <= (12 if date.half else 23)) & (minute < 60) & (second < 60)
    valid &= (zone_hour <= 18) & (zone_minute < 60)
    if date.half:
        hour = hour % 12 + 12 * (date.half == "p")
    offset = (zone_hour * 60 + zone_minute) * (-1 if date.west else 1)
    kept = date.fraction[:6]
    seconds = (hour * 60 + minute - offset) * 60 + second
    return seconds * 1_000_000 + group.number(kept) * 10 ** (6 - len(kept)), valid
