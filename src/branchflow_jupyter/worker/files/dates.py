"""How people spell dates and times."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from .cells import LONGEST_VALUE, Flags, Group, Wholes

ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
DAY = 86_400_000_000
"""In microseconds."""
FIRST_SHORT_YEAR = 1969

_FIRST_DAYS = np.arange("0000-01", "10000-02", dtype="datetime64[M]").astype("datetime64[D]").astype(np.int64)
_MONTH_NAMES = """
    january jan januar janvier janv enero ene, february feb februar février févr febrero,
    march mar märz mär mrz mars marzo, april apr avril avr abril abr, may mai mayo, june jun juni juin junio,
    july jul juli juillet juil julio, august aug août agosto ago, september sep sept septembre septiembre,
    october oct oktober okt octobre octubre, november nov novembre noviembre,
    december dec dezember dez décembre déc diciembre dic"""
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES.split(","), 1) for name in names.split()}
_WEEKDAY = r"(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?,? )?"
_NAME = r"(?P<name>[^\W\d]+)\.?"
_DAY = r"(?P<day>99?)(?:st|nd|rd|th|\.)?"
_TIME = (
    r"(?:(?:t|,? )(?P<hour>99?):(?P<minute>99)(?::(?P<second>99)(?:[.,](?P<fraction>9{1,9}))?)?(?: ?(?P<half>[ap])m)?"
    r"(?P<zone> ?(?:z|utc|gmt|(?:utc|gmt)?(?P<side>[-+])(?P<zone_hour>99)(?::?(?P<zone_minute>99))?))?)?"
)
_IN_ANY_ORDER = (
    r"(?P<year>9999)(?P<mark>[-/.])(?P<month>99?)(?P=mark)(?P<day>99?)",
    r"(?P<year>9999)[年년] ?(?P<month>99?)[月월] ?(?P<day>99?)[日일]",
    r"(?P<packed>(?P<year>9999)(?P<month>99)(?P<day>99))",
    rf"{_DAY}(?:[-/ ]| de )?{_NAME}(?:[-/ ]|, | de )?(?P<year>9999|99)",
    rf"{_NAME}[-/ ]{_DAY}(?:[-/ ]|, ?)(?P<year>9999)",
    rf"(?P<year>9999)[-/ ]{_NAME}[-/ ](?P<day>99?)",
)
_BY_ORDER = {
    "dmy": r"(?P<day>99?)(?P<mark>[-/.]|\. )(?P<month>99?)(?P=mark)(?P<year>9999|99)",
    "mdy": r"(?P<month>99?)(?P<mark>[-/.])(?P<day>99?)(?P=mark)(?P<year>9999|99)",
    "ymd": r"(?P<year>99)(?P<mark>[-/.])(?P<month>99)(?P=mark)(?P<day>99)",
}


@dataclass(frozen=True)
class DateShape:
    parts: Mapping[str, str] = field(hash=False)
    """The shape of each part, by its name in the patterns. It is empty if there is no such part."""
    digits: Mapping[str, range] = field(hash=False)
    """The ranks of each part's digits among those of the whole shape."""
    ordered: bool
    """Whether the shape needs an order to be read."""

    @property
    def code(self) -> bool:
        """As likely a code as a date, as `10.11.12` and `20240131` are."""
        year, month, day, mark = (self.parts[name] for name in ("year", "month", "day", "mark"))
        version = mark == "." and not self.ordered and len(month + day) < 4
        short = len(year) == 2 and mark in ("-", ".", ". ")
        return not self.parts["hour"] and (bool(self.parts["packed"]) or version or short)


@lru_cache(maxsize=4096)
def date_shape(shape: str, order: str) -> DateShape | None:
    """What cells of this shape say, if they are dates in that order."""
    if len(shape) > LONGEST_VALUE or "99" not in shape:
        return None
    text = " ".join(shape.lower().split())
    for pattern in (*_IN_ANY_ORDER, _BY_ORDER[order]):
        match = re.fullmatch(_WEEKDAY + pattern + _TIME, text)
        if match and match.groupdict().get("name", "may") in _MONTHS:
            parts = dict.fromkeys(("name", "month", "mark", "packed"), "") | match.groupdict("")
            spans = {name: match.span(name) if part else (0, 0) for name, part in parts.items()}
            digits = {name: range(*(text.count("9", 0, end) for end in spans[name])) for name in parts}
            return DateShape(parts, digits, ordered=pattern not in _IN_ANY_ORDER)
    return None


def moments(group: Group, date: DateShape, century: int) -> tuple[Wholes, Flags]:
    """Microseconds since 1970, in UTC if there is a zone, and which cells are on the calendar and the clock.

    Two-digit years are the hundred that start with `century`.
    """
    year, month, day = (group.number(date.digits[name]) for name in ("year", "month", "day"))
    month += _MONTHS.get(date.parts["name"], 0)
    if len(date.parts["year"]) == 2:
        year = (year - century) % 100 + century
    first, following = (_FIRST_DAYS.take(year * 12 + month + step, mode="clip") for step in (-1, 0))
    valid = (year >= 1) & (month >= 1) & (month <= 12) & (day >= 1) & (first + day <= following)
    time, on_the_clock = _time(group, date) if date.parts["hour"] else (0, True)
    return (first + day - 1) * DAY + time, valid & on_the_clock


def nanoseconds(group: Group, date: DateShape) -> Wholes:
    """Those past the microsecond that `moments` gives."""
    finer = date.digits["fraction"][6:]
    return group.number(finer) * int(10 ** (3 - len(finer)))


def _time(group: Group, date: DateShape) -> tuple[Wholes, Flags]:
    names = ("hour", "minute", "second", "zone_hour", "zone_minute")
    hour, minute, second, zone_hour, zone_minute = (group.number(date.digits[name]) for name in names)
    valid = (hour <= 23) & (minute < 60) & (second < 60) & (zone_hour <= 18) & (zone_minute < 60)
    if half := date.parts["half"]:
        valid, hour = valid & (hour <= 12), hour % 12 + 12 * (half == "p")
    offset = (zone_hour * 60 + zone_minute) * (-1 if date.parts["side"] == "-" else 1)
    seconds, kept = (hour * 60 + minute - offset) * 60 + second, date.digits["fraction"][:6]
    return seconds * 1_000_000 + group.number(kept) * 10 ** (6 - len(kept)), valid
