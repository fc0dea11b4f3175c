"""Strict reading of dates and times from text. An order of day and month that the column leaves open is refused."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np

from .headers import plain
from .numbers import MISSING, Unreadable

_MONTH_NAMES = (
    "january januar janner janvier janv enero ene gennaio gen",
    "february februar fevrier fevr fev febrero febbraio",
    "march marz maerz mrz mars marzo",
    "april avril avr abril abr aprile",
    "may mai mayo maggio mag",
    "june juni juin junio giugno giu",
    "july juli juillet juil julio luglio lug",
    "august aout agosto ago",
    "september sept septembre septiembre settembre set",
    "october oktober okt octobre octubre ottobre ott",
    "november novembre noviembre",
    "december dezember dez decembre diciembre dic dicembre",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in [names[:3], *names.split()]}

_ZONE = r"(?:\s*(?P<utc>Z|UTC|GMT))?(?:\s*(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?"
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:h.]?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?:[.,]\d+)?)?)?(?:\s*(?P<half>[AP])\.?M\.?)?"
    + _ZONE
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
_PART = r"(\d{1,4}|[^\W\d_]{3,10})(?:st|nd|rd|th)?"
_GAP = r"([-/., 年月]+)"
_SPELT = re.compile(rf"{_WEEKDAY}{_PART}{_GAP}{_PART}{_GAP}(\d{{1,4}})[日.]?(?:[T_, ]+{_CLOCK}|Z)?", re.IGNORECASE)
_PACKED = re.compile(rf"(\d{{4}})()(\d\d)()(\d\d)(?:\.0|[T_ ]?{_CLOCK})?", re.IGNORECASE)
_CLOCK_ALONE = re.compile(_CLOCK, re.IGNORECASE)
_ISO_LINES = re.compile(r"(?:(?:1[789]|2[01])\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?\n)*", re.ASCII)
_NO_DATE = MISSING | {"-9999", "-999"}
_ORDERS = {"ymd": (0, 1, 2), "dmy": (2, 1, 0), "mdy": (2, 0, 1)}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)
_NOT_A_DATE = "is not a date. Write dates like 2024-02-01"


def parse_times(texts: Sequence[str], order: str | None = None) -> tuple[np.ndarray, np.ndarray]:
    """One column's stripped texts as datetime64[s], as written, and each one's offset from UTC in minutes, or NaN."""
    times, offsets = np.full(len(texts), np.datetime64("NaT"), "datetime64[s]"), np.full(len(texts), np.nan)
    places = [place for place, text in enumerate(texts) if text.lower() not in _NO_DATE]
    if _iso([texts[place] for place in places], places, times, offsets):
        return times, offsets
    parts, seconds = np.zeros((len(texts), 3), np.int64), np.zeros(len(texts), np.int64)
    open_order, dotted, dashed_short = np.zeros(len(texts), bool), True, False
    for place in places:
        found = _SPELT.fullmatch(texts[place]) or _PACKED.fullmatch(texts[place])
        try:
            if found is None or (not found[2] and found[1] < "1800"):
                moment, offsets[place] = _counted(texts[place])
                parts[place], seconds[place] = (moment.year, moment.month, moment.day), _second_of_day(moment)
                continue
            seconds[place], offsets[place] = _clock(found)
            parts[place], open_order[place] = _parts(found[1], found[3], found[5])
        except (KeyError, ValueError):
            raise Unreadable(place, _NOT_A_DATE) from None
        if open_order[place]:
            dotted &= "." in found[2]
            dashed_short |= "-" in found[2] and len(found[5]) <= 2
    # Nobody puts the month first between dots, or a short year first between slashes.
    orders = [order] if order else ["dmy"] if dotted else ["dmy", "mdy", *(["ymd"] if dashed_short else [])]
    readings = [_days(parts, open_order, one)[places] for one in orders]
    days = _only_reading(readings, places, bool(order), open_order)
    times[places] = days + seconds[places].astype("timedelta64[s]")
    return times, offsets


def parse_clocks(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Times of day (13:30, 1330, 1:30 PM) as seconds, and their offsets from UTC in minutes; NaN where missing."""
    seconds, offsets = np.full((2, len(texts)), np.nan)
    # In a column of 0, 30, 100 and 130, 30 is half past midnight.
    packed = any(text.isdigit() and len(text) > 2 for text in texts)
    for place, text in enumerate(texts):
        if text.lower() not in _NO_DATE:
            found = _CLOCK_ALONE.fullmatch(text.zfill(4) if packed and text.isdigit() else text)
            try:
                seconds[place], offsets[place] = _clock(found)
            except ValueError:
                raise Unreadable(place, "is not a time of day. Write times like 13:30") from None
    return seconds, offsets


def calendar_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """datetime64[D] from whole numbers; NaT where there is no such day."""
    first = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = first.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (days.astype("datetime64[M]") == first) & (month >= 1) & (month <= 12) & (year >= 1700) & (year < 2200)
    return np.where(real, days, np.datetime64("NaT", "D"))


def is_date(text: str) -> bool:
    return bool(_SPELT.fullmatch(text) or _PACKED.fullmatch(text))


def _iso(texts: list[str], places: list[int], times: np.ndarray, offsets: np.ndarray) -> bool:
    """The usual case, which numpy reads many times faster."""
    lines = "\n".join([*texts, ""])
    in_utc = lines.count("Z\n") == len(texts)
    lines = lines.replace(".000Z\n", "\n").replace("Z\n", "\n") if in_utc else lines
    if lines.count("\n") == len(texts) and _ISO_LINES.fullmatch(lines):
        with suppress(ValueError):
            times[places] = np.array(lines.splitlines(), "datetime64[s]")
            offsets[places] = 0.0 if in_utc else np.nan
            return True
    return False


def _parts(first: str, second: str, third: str) -> tuple[tuple[int, int, int], bool]:
    """Year, month and day; or the three numbers as written, and True, if their order is open."""
    if not first.isdigit():
        return (_year(third), MONTHS[plain(first)], int(second)), False
    month = int(second) if second.isdigit() else MONTHS[plain(second)]
    if len(first) == 4:
        return (int(first), month, int(third)), False
    if not second.isdigit():
        return (_year(third), month, int(first)), False
    if len(third) not in (2, 4):
        raise ValueError(third)
    return (int(first), month, int(third)), True


def _year(text: str) -> int:
    return int(_with_century(np.array(int(text))))


def _with_century(year: np.ndarray) -> np.ndarray:
    """Observations lie in the past, so a short year is the last one that ended so."""
    latest = date.today().year + 1
    return np.where(year < 100, latest - (latest - year) % 100, year)


def _days(parts: np.ndarray, open_order: np.ndarray, order: str) -> np.ndarray:
    year, month, day = np.where(open_order[:, None], parts[:, _ORDERS[order]], parts).T
    return calendar_days(np.where(open_order, _with_century(year), year), month, day)


def _only_reading(readings: list[np.ndarray], places: list[int], chosen: bool, open_order: np.ndarray) -> np.ndarray:
    possible = [days for days in readings if not np.isnat(days).any()]
    if not possible:
        place = places[int(np.isnat(min(readings, key=lambda days: np.isnat(days).sum())).argmax())]
        basis = "the chosen order (DATE_ORDER)" if chosen else "the order of the column's other dates"
        raise Unreadable(place, f"is not a date in {basis}. Correct it" if open_order[place] else _NOT_A_DATE)
    for other in possible[1:]:
        if (differing := np.flatnonzero(other != possible[0])).size:
            at = differing[0]
            raise Unreadable(
                places[at], f"could be {possible[0][at]} or {other[at]}. Choose the order of dates (DATE_ORDER)"
            )
    return possible[0]


def _clock(found: re.Match[str] | None) -> tuple[int, float]:
    if found is None:
        raise ValueError
    hour, minute, second = (int(found[name] or 0) for name in ("hour", "minute", "second"))
    if found["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + (12 if found["half"].upper() == "P" else 0)
    if minute > 59 or second > 60 or (hour, minute, second) > (24, 0, 0) or int(found["hours"] or 0) > 14:
        raise ValueError
    offset = 0.0 if found["utc"] else np.nan
    if found["sign"]:
        offset = (int(found["hours"]) * 60 + int(found["minutes"] or 0)) * (-1 if found["sign"] == "-" else 1)
    return hour * 3600 + minute * 60 + second, offset


def _counted(text: str) -> tuple[datetime, float]:
    """A year with its day's number, a spreadsheet's count of days, or Unix time."""
    if found := re.fullmatch(r"((?:19|20)\d\d)-?(\d{3})", text):
        moment = datetime(int(found[1]), 1, 1) + timedelta(int(found[2]) - 1)
        if moment.year == int(found[1]):
            return moment, np.nan
    if re.fullmatch(r"[1-6]\d{4}([.,]\d+)?", text):
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400)), np.nan
    if re.fullmatch(r"1\d{9}(000)?", text):
        return datetime(1970, 1, 1) + timedelta(seconds=int(text[:10])), 0.0
    raise ValueError(text)


def _second_of_day(moment: datetime) -> int:
    return moment.hour * 3600 + moment.minute * 60 + moment.second
