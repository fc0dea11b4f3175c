"""Brings a stack to the one value a year of which a trend is taken."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.blocks import run_blocks
from ..io.description import stack_tags, variable_text
from ..io.opening import open_raster
from ..io.seasons import month_of, water_year
from ..io.stack import Stack
from ..io.wording import counted
from ..io.writer import StackWriter
from ..progress import Progress
from .period_values import Reduction, usable_periods
from .periods import months_left_out, months_text, read_months, season_months, split_periods


@dataclass(frozen=True)
class Yearly:
    stack: Stack
    years: np.ndarray
    what: str
    left_out: Sequence[tuple[str, str]] = ()


def yearly_values(
    stack: Stack,
    months: str | Sequence[int] | None,
    statistic: str,
    min_observed: float,
    snow_above: float,
    min_years: int,
    folder: Path,
    progress: Progress,
) -> Yearly:
    """One band a year: the stack's own, or its statistic in a temporary file."""
    if months and np.all(np.diff(stack.dates) >= np.timedelta64(28, "D")):
        # Of monthly or seasonal values, the chosen months may leave just one a year.
        chosen = np.flatnonzero(np.isin(month_of(stack.dates), read_months(months)))
        stack = stack.select(chosen) if chosen.size else stack
    dates, lat, name = stack.dates, stack.grid.centre_lonlat[1], variable_text(stack) or "value"
    elapsed = np.rint((dates - dates[0]).astype(int) / 365.25).astype(int)
    if np.all(np.diff(elapsed) > 0) and (not months or np.isin(month_of(dates), read_months(months)).all()):
        if statistic == "snow_days":
            raise InputError(f"{stack.label} has one value a year, which gives no days with snow. Choose the mean.")
        # A value dated by the first of an autumn month stands for the winter that follows.
        opening = dates[0] == dates[0].astype("datetime64[M]")
        first = int(water_year(dates[0] + 30, lat)) if opening and lat >= 0 else dates[0].item().year
        _refuse_few(stack, dates.size, min_years)
        return Yearly(stack, first + elapsed, name)
    season = season_months(dates, lat, months)
    periods, sparse = usable_periods(stack, split_periods(dates, lat, "water_year", season), min_observed)
    _refuse_few(stack, len(periods), min_years)
    reduction, path = Reduction(stack, periods, min_observed, snow_above), folder / "yearly.tif"
    unit = "days" if statistic == "snow_days" else stack.unit
    with StackWriter(path, stack.grid, [one.start for one in periods], unit, tags=stack_tags(stack)) as writer:
        work = partial(reduction.values, [statistic])
        for block, values in run_blocks(work, reduction.blocks(), progress):
            writer.write(values[statistic], block)
    what = "number of days with snow" if statistic == "snow_days" else f"{statistic} {name}"
    sparse += [] if months else months_left_out(dates, season)
    years = np.array([period.water_year for period in periods])
    return Yearly(open_raster(path), years, f"{what} ({months_text(season)})", sparse)


def _refuse_few(stack: Stack, years: int, min_years: int) -> None:
    if years < min_years:
        raise InputError(
            f"{stack.label} gives {counted(years, 'year')} with enough dates, but a trend needs {min_years}. "
            "Add years, or choose the months that every year has."
        )
