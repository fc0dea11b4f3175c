"""Times as the CF conventions state them: a number of steps since an epoch, in a calendar."""

from __future__ import annotations

import re

import numpy as np

from ..errors import InputError

_STEP_MS = {"millisecond": 1, "ms": 1, "microsecond": 1e-3, "nanosecond": 1e-6}
_STEP_MS |= {"second": 1e3, "sec": 1e3, "s": 1e3, "minute": 6e4, "min": 6e4, "hour": 3.6e6, "hr": 3.6e6, "h": 3.6e6}
_STEP_MS |= {"day": 8.64e7, "d": 8.64e7}
_MONTHS = {"month": 1, "year": 12}
_DAY_MS = 86_400_000
_UNIT = re.compile(
    r"(\w+) +since +(\d{1,4})-(\d\d?)(?:-(\d\d?))?(?:[ t]+(\d\d?)(?::(\d\d?))?(?::([\d.]+))?)?"
    r" *(?:z|utc|gmt)? *(?:([+-]?)(\d\d?)(?::?(\d\d))?)? *(?:\(?utc\)?)?"
)
_REAL = ("standard", "gregorian", "proleptic_gregorian", "")
_NO_LEAP = ("noleap", "365_day")


def decode_times(numbers: np.ndarray, unit: str, calendar: str, what: str) -> np.ndarray:
    """datetime64[ms] in UTC, NaT for NaN. `what` names the variable in errors."""
    found, calendar = _UNIT.fullmatch(unit.strip().lower()), calendar.strip().lower()
    step = found and (found[1] if found[1] in _STEP_MS else found[1].removesuffix("s"))
    if not found or step not in _STEP_MS | _MONTHS:
        raise InputError(f"{what} has the unit {unit!r}, which is not a time such as 'days since 1970-01-01'.")
    if calendar not in _REAL + _NO_LEAP:
        raise InputError(f"{what} uses the {calendar} calendar, whose days are not real dates. Convert it first.")
    year, month, day = int(found[2]), int(found[3]), int(found[4] or 1)
    hours, minutes, seconds, zone_hours, zone_minutes = (float(found[at] or 0) for at in (5, 6, 7, 9, 10))
    zone_s = (zone_hours * 3600 + zone_minutes * 60) * (-1 if found[8] == "-" else 1)
    into_month_ms = ((day - 1) * 86_400 + hours * 3600 + minutes * 60 + seconds - zone_s) * 1000
    known = np.isfinite(numbers)
    numbers = np.where(known, numbers, 0)
    if step in _MONTHS:
        times = _month(year, month + np.floor(numbers * _MONTHS[step])) + _milliseconds(into_month_ms)
    elif calendar in _NO_LEAP:
        into_year_ms = (_month(1970, month) - _month(1970, 1)).astype(float) + into_month_ms
        years, rest_ms = np.divmod(numbers * _STEP_MS[step] + into_year_ms, 365 * _DAY_MS)
        march_on = rest_ms >= 59 * _DAY_MS
        times = _month(year + years, 1 + 2 * march_on) + _milliseconds(rest_ms - march_on * 59 * _DAY_MS)
    else:
        if year < 1583 and calendar != "proleptic_gregorian":
            # The standard calendar is Julian before October 1582, as in NCEP's "hours since 1-1-1".
            centuries = (year - (month < 3)) // 100
            into_month_ms += ((year, month, day) < (1582, 10, 15)) * (centuries - centuries // 4 - 2) * _DAY_MS
        times = _month(year, month) + _milliseconds(numbers * _STEP_MS[step] + into_month_ms)
    return np.where(known, times, np.datetime64("NaT", "ms"))


def _month(year: float | np.ndarray, month: float | np.ndarray) -> np.ndarray:
    return np.asarray((year - 1970) * 12 + month - 1).astype(np.int64).astype("datetime64[M]").astype("datetime64[ms]")


def _milliseconds(count: float | np.ndarray) -> np.ndarray:
    return np.asarray(np.rint(count)).astype(np.int64).astype("timedelta64[ms]")
