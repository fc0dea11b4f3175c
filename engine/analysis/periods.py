"""Months, water years and the periods of a snow season, which follow the hemisphere."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..io.dates import MONTHS
from ..io.seasons import month_of, water_year, water_year_start
from ..io.steps import step_of

# By months since the water year began. As in Wang et al. (2023): in the north, Sep–Nov, Dec–Feb and Mar–May.
_SNOW_PERIODS = np.repeat(["accumulation", "stable", "melt", "", "accumulation"], [2, 3, 3, 3, 1])
_WELL_COVERED = 0.7  # of the dates that a typical month has
_NAMES = {name.lower(): number for number, name in enumerate(MONTHS, 1)}


@dataclass(frozen=True)
class Period:
    """`kind` is what recurs each year, such as `Mar` or `melt`. `bands` are those of the stack that fall in it.

    `steps` is how many it would have without gaps, and `days` its length.
    """

    label: str
    kind: str
    water_year: int
    start: np.datetime64
    days: int
    steps: int
    bands: tuple[int, ...]

    @property
    def observed_share(self) -> float:
        return min(1.0, len(self.bands) / self.steps)


def snow_period(dates: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """`accumulation`, `stable` or `melt`; empty in summer."""
    months = np.asarray(dates, "datetime64[M]") - water_year_start(dates, lat).astype("datetime64[M]")
    return _SNOW_PERIODS[months.astype(int)]


def read_months(months: str | Sequence[int]) -> list[int]:
    """`3`, `11-3`, `12,1,2` or `Nov-Mar` as numbers."""
    chosen: list[int] = []
    text = months if isinstance(months, str) else ",".join(map(str, months))
    for part in re.split(r"[,;\s]+", re.sub(r"\s*(?:[-–]|\bto\b)\s*", "-", text.strip().lower())):
        ends = [int(word) if word.isdecimal() else _NAMES.get(word[:3], 0) for word in part.split("-")]
        if len(ends) > 2 or not all(1 <= end <= 12 for end in ends):
            raise InputError(f"The months {text!r} cannot be read. Write them as 3, 11-3, 12,1,2 or Nov-Mar.")
        chosen += [(ends[0] + step - 1) % 12 + 1 for step in range((ends[-1] - ends[0]) % 12 + 1)]
    return list(dict.fromkeys(chosen))


def season_months(dates: np.ndarray, lat: float, months: str | Sequence[int] | None) -> list[int]:
    """The chosen months, or those that the dates cover well, in the order of one season.

    A season starts after the longest break between its months; without a break, with the water year.
    """
    chosen = read_months(months) if months else _covered_months(dates)
    usual = int(month_of(water_year_start(dates[0], lat)))
    if len(chosen) == 12:
        first = chosen[0] if months else usual
    else:
        breaks = {month: min((month - other - 1) % 12 for other in chosen) for month in chosen}
        first = max(chosen, key=lambda month: (breaks[month], -((month - usual) % 12)))
    return sorted(chosen, key=lambda month: (month - first) % 12)


def _covered_months(dates: np.ndarray) -> list[int]:
    """A record that starts and stops on other days each winter would give its ragged ends a say in the yearly means."""
    every = np.arange(dates[0].astype("datetime64[M]"), dates[-1].astype("datetime64[M]") + 1)
    cover = np.bincount(month_of(dates), minlength=13) / np.maximum(np.bincount(month_of(every), minlength=13), 1)
    covered = cover >= _WELL_COVERED * np.median(cover[cover > 0])
    return np.flatnonzero(covered).tolist()


def months_left_out(dates: np.ndarray, season: Sequence[int]) -> list[tuple[str, str]]:
    """For a report, when the user chose no months."""
    others = [MONTHS[month - 1] for month in np.setdiff1d(month_of(dates), season)]
    why = "The stack has few of their dates. Choose the months to include them."
    return [(", ".join(others), why)] if others else []


def months_text(months: Sequence[int]) -> str:
    """As in `Nov to Mar`."""
    names = [MONTHS[month - 1] for month in months]
    unbroken = len(months) > 2 and (months[-1] - months[0]) % 12 == len(months) - 1
    return f"{names[0]} to {names[-1]}" if unbroken else ", ".join(names)


def split_periods(dates: np.ndarray, lat: float, by: str, months: Sequence[int]) -> list[Period]:
    """The periods that hold any of the sorted `dates`, by `month`, `water_year`, `snow_period` or `all`."""
    every = np.arange(dates[0].astype("datetime64[M]") - 12, dates[-1].astype("datetime64[M]") + 13)
    every = every[np.isin(month_of(every), months)]
    if by == "snow_period":
        every = every[snow_period(every, lat) != ""]
    if by == "all":
        every = every[(every >= dates[0].astype("datetime64[M]")) & (every <= dates[-1].astype("datetime64[M]"))]
    numbers = every.astype(int)
    keys = {"month": numbers, "snow_period": (numbers + 1) // 3, "water_year": (numbers + 1 - months[0]) // 12}
    groups = np.split(every, np.flatnonzero(np.diff(keys.get(by, 0 * numbers))) + 1)
    step, own, periods = step_of(dates), dates.astype("datetime64[M]"), []
    for group in groups:
        bands = np.flatnonzero(np.isin(own, group))
        if not bands.size:
            continue
        days = int(((group + 1).astype("datetime64[D]") - group.astype("datetime64[D]")).sum().astype(int))
        per_period = {"D": days, "M": group.size, "Y": -(-group.size // len(months))}[np.datetime_data(step.dtype)[0]]
        year = int(water_year(group[group.size // 2], lat))
        label, kind = _names(by, group, year, lat)
        start, steps = group[0].astype("datetime64[D]"), max(1, per_period // int(step.astype(int)))
        periods.append(Period(label, kind, year, start, days, steps, tuple(bands.tolist())))
    return periods


def _names(by: str, months: np.ndarray, year: int, lat: float) -> tuple[str, str]:
    if by == "month":
        return str(months[0]), MONTHS[int(month_of(months[0])) - 1]
    if by == "snow_period":
        kind = str(snow_period(months[0], lat))
        return f"{year} {kind}", kind
    return (str(year), "year") if by == "water_year" else (f"{months[0]} to {months[-1]}", "all")
