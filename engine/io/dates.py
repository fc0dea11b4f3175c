"""Dates in file names."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from ..errors import InputError

EARLIEST, LATEST = datetime(1800, 1, 1), datetime(2301, 1, 1)
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_YEAR, _WORD = r"(?P<year>19\d\d|20\d\d)", f"(?P<word>{'|'.join(MONTHS)})[a-z]*"


def _patterns(*texts: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<!\d){text}(?!\d)", re.IGNORECASE) for text in texts]


_CERTAIN = _patterns(
    rf"{_YEAR}(?P<gap>[-_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d\d){{0,3}}",
    rf"{_YEAR}[-_ ]?{_WORD}[-_ ]?(?P<day>\d\d?)",
    rf"(?P<day>\d\d?)[-_ ]?{_WORD}[-_ ]?{_YEAR}",
    rf"{_WORD}[-_ ]?(?P<day>\d\d?)[-_, ]+{_YEAR}",
    rf"{_YEAR}(?:[-_.]?(?:doy)?)(?P<ordinal>\d{{3}})",
)
_DAY_FIRST, _MONTH_FIRST = (
    _patterns(
        rf"(?P<{first}>\d\d?)(?P<gap>[-_. ])(?P<{second}>\d\d?)(?P=gap){_YEAR}",
        rf"(?P<{first}>\d\d)(?P<{second}>\d\d){_YEAR}",
    )
    for first, second in (("day", "month"), ("month", "day"))
)
_PERIODS = (
    _patterns(rf"{_YEAR}[-_.]?(?P<month>\d\d)", rf"{_YEAR}[-_ ]?{_WORD}", rf"{_WORD}[-_ ]?{_YEAR}"),
    _patterns(_YEAR),
)


class DatedName(NamedTuple):
    time: datetime
    rest: str


def date_in_name(name: str) -> datetime | None:
    """The first whole date that can be read in only one way."""
    found = _first(name, _CERTAIN)
    return found.time if found else None


def dates_in_names(names: Sequence[str], strict: bool = True) -> list[DatedName | None]:
    """Names of one series, read together.

    Day and month before the year are taken in the order that fits them all; if both fit, that is refused when
    `strict`. A bare month or year counts only among several names, none of which has a whole date.
    """
    dated = [_first(name, _CERTAIN) for name in names]
    readings = [
        [found or _first(name, order) for name, found in zip(names, dated, strict=True)]
        for order in (_DAY_FIRST, _MONTH_FIRST)
    ]
    if any(readings[0]) or any(readings[1]):
        either = [first or second for first, second in zip(*readings, strict=True)]
        fitting = [one for one in readings if [*map(bool, one)] == [*map(bool, either)]]
        if len(fitting) == 1 or readings[0] == readings[1]:
            return fitting[0]
        if not strict:
            return dated
        name = next(name for name, first, second in zip(names, *readings, strict=True) if first != second)
        raise InputError(
            f"The date in the name {name} is ambiguous: the names do not show whether day or month comes first. "
            "Rename the files with dates such as 2024-02-01."
        )
    for patterns in _PERIODS:
        periods = [_first(name, patterns) for name in names]
        # 2010-11 may be a winter, so months count only if every name with a year has one.
        complete = all(found or not _first(name, _PERIODS[1]) for name, found in zip(names, periods, strict=True))
        if complete and len({found.time for found in periods if found}) > 1 and not _are_winters(periods):
            return periods
    return dated


def _are_winters(periods: Sequence[DatedName | None]) -> bool:
    times = [found.time for found in periods if found]
    return len({time.month for time in times}) > 1 and all(time.month == (time.year + 1) % 100 for time in times)


def _first(name: str, patterns: Sequence[re.Pattern[str]]) -> DatedName | None:
    matches = sorted((found for pattern in patterns for found in pattern.finditer(name)), key=re.Match.start)
    for found in matches:
        parts = found.groupdict()
        month = MONTHS.index(parts["word"].title()) + 1 if "word" in parts else int(parts.get("month", 1))
        with suppress(ValueError):
            time = datetime(int(parts["year"]), month, int(parts.get("day", 1)))
            time += timedelta(int(parts.get("ordinal", 1)) - 1)
            if time.year == int(parts["year"]):
                return DatedName(time, f"{name[: found.start()]} {name[found.end() :]}")
    return None
