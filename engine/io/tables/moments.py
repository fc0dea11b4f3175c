"""When each record was taken, from one column, from a date and a time of day, or from year, month and day."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...errors import InputError
from .headers import matches, plain, recognised, words_in
from .numbers import MISSING
from .quantities import DATE, Quantity
from .table import Table, Texts
from .times import MONTHS, calendar_days, is_date


def _part(words: str) -> Quantity:
    return Quantity(words.split()[0], "DATE", words.split()[0], words, kind="text")


_CALENDAR = (
    _part("year yyyy yr jahr annee ano 年 y"),
    _part("month mon mo monat mois mes 月 mm m"),
    _part("day dy tag jour dia 日 dd d"),
)
_DAY_OF_YEAR = _part("doy dayofyear julianday jday")
_CLOCK = _part("time timeofday hhmm uhrzeit zeit heure hora hour hr hh stunde 时")
_MINUTE = _part("minute minutes")
_OFFSET_COLUMNS = ("utc_offset", "utc_offset_h", "utc_offset_hours")


class Moments(NamedTuple):
    """`times` are as written, and `offsets` from UTC in minutes, NaN where none is written."""

    times: np.ndarray
    offsets: np.ndarray
    headers: tuple[str, ...]


def find_moments(table: Table, quantity: Quantity) -> Moments | None:
    """For a quantity of the kind `date`, a separate time of day is not looked for."""
    chosen = table.reading.columns.get(quantity.name)
    dated = [found.header for found in matches(table.names, quantity) if _holds_dates(table, found.header)]
    if chosen or dated:
        match = None if chosen else recognised(dated, quantity, table.label)
        header = match.header if match else table.column(str(chosen))
        moments = Moments(*table.times(header), (header,))
    elif (assembled := _assembled(table)) is not None:
        moments = assembled
    else:
        # A column that is called a date but holds none is refused, with its first value.
        named = [found.header for found in matches(table.names, DATE) if found.rank <= 0]
        return Moments(*table.times(named[0]), (named[0],)) if named else None
    return with_clock(table, moments) if quantity.kind == "time" else moments


def states_zone(table: Table, moments: Moments) -> bool:
    """Whether the values, the header, a column of offsets or the user says how the times relate to UTC."""
    if table.reading.utc_offset_h is not None or table.named(*_OFFSET_COLUMNS):
        return True
    words = {word for header in moments.headers for word in words_in(header)}
    return bool({"utc", "gmt"} & words or np.isfinite(moments.offsets).any())


def in_utc(table: Table, moments: Moments) -> np.ndarray:
    """By the offsets in the values, else the user's, else a column of them. A time with none of these is in UTC."""
    offsets, lacking = moments.offsets, np.isnan(moments.offsets) & ~np.isnat(moments.times)
    if lacking.any():
        column = table.named(*_OFFSET_COLUMNS)
        if table.reading.utc_offset_h is not None:
            offsets = np.where(lacking, 60 * table.reading.utc_offset_h, offsets)
        elif column:
            offsets = np.where(lacking, 60 * table.numbers(column), offsets)
        elif np.isfinite(offsets).any() or any({"local", "lst"} & set(words_in(one)) for one in moments.headers):
            problem = "is a local time that does not say how far it is from UTC. Give the offset in hours (UTC_OFFSET)"
            raise table.refusal(int(lacking.argmax()), moments.headers[-1], problem)
        else:
            return moments.times
    return _later(moments.times, -60 * offsets)


def _later(times: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    shifted = times + np.nan_to_num(seconds).round().astype("timedelta64[s]")
    return np.where(np.isnan(seconds), np.datetime64("NaT", "s"), shifted)


def _holds_dates(table: Table, header: str) -> bool:
    """As against times of day, or days of the month."""
    column = table.columns[header]
    if isinstance(column, np.ndarray) and column.dtype.kind == "M":
        return True
    texts = [text for text in table.texts(header).distinct[:50] if text.lower() not in MISSING]
    return any(is_date(text) or (len(text) >= 5 and text[:4].isdigit()) for text in texts)


def _header(table: Table, part: Quantity, taken: tuple[str, ...] = ()) -> str | None:
    return next((found.header for found in matches(table.names, part) if found.header not in taken), None)


def _assembled(table: Table) -> Moments | None:
    year, month, day = (_header(table, part) for part in _CALENDAR)
    number = _header(table, _DAY_OF_YEAR)
    if year and month and day:
        headers: tuple[str, ...] = (year, month, day)
        parts = np.array([table.numbers(year), _months(table, month), table.numbers(day)])
        days = calendar_days(*np.clip(np.nan_to_num(parts), 0, 9999).astype(np.int64))
    elif year and number and len(year) > 1:
        headers, parts = (year, number), np.array([table.numbers(year), table.numbers(number)])
        years, counts = np.clip(np.nan_to_num(parts), 0, 9999).astype(np.int64)
        first = calendar_days(years, np.ones_like(years), np.ones_like(years))
        days = first + (counts - 1).astype("timedelta64[D]")
        days[days.astype("datetime64[Y]") != first.astype("datetime64[Y]")] = np.datetime64("NaT")
    else:
        return None
    wrong = np.isfinite(parts).all(axis=0) & (np.isnat(days) | (parts % 1 > 0).any(axis=0))
    if wrong.any():
        row = int(wrong.argmax())
        written = ", ".join(f"{header} {part[row]:g}" for header, part in zip(headers, parts, strict=True))
        raise InputError(f"{table.label}, {table.row_word} {table.lines[row]}: {written} is not a date. Correct it.")
    return Moments(days.astype("datetime64[s]"), np.full(len(table), np.nan), headers)


def _months(table: Table, header: str) -> np.ndarray:
    texts = table.texts(header)
    numbered = Texts(texts.codes, [str(MONTHS.get(plain(text), text)) for text in texts.distinct])
    return Table(table.label, {header: numbered}, table.lines, row_word=table.row_word).numbers(header)


def with_clock(table: Table, moments: Moments) -> Moments:
    """Dates with the time of day from a column of its own, if there is one."""
    clock, minute = _header(table, _CLOCK, moments.headers), _header(table, _MINUTE)
    if clock is None or _holds_dates(table, clock) or (moments.times.astype("datetime64[D]") < moments.times).any():
        return moments
    seconds, offsets = table.clocks(clock)
    if minute and not np.any(seconds % 3600 > 0):
        seconds = seconds + 60 * table.numbers(minute)
    headers = (*moments.headers, *([minute] if minute else []), clock)
    return Moments(_later(moments.times, seconds), np.where(np.isnan(offsets), moments.offsets, offsets), headers)
